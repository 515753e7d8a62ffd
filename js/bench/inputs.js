// Inputs from a fixed seed, like those of the Rust benches.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const WORDS =
  "table window order north invoice please evening report café draft Zürich the for two";
const KEYS = "query user_id location start_date limit unit dry_run tags amount notes options path";

let state = 1;

/** A number from 0 up to `bound`, from Lehmer's generator. */
export function below(bound) {
  state = (state * 48271) % 2147483647;
  return state % bound;
}

const pick = (choices) => choices[below(choices.length)];
const words = (most) =>
  Array.from({ length: 1 + below(most) }, () => pick(WORDS.split(" "))).join(" ");

const text = () => `"${words(5)}"`;
const VALUES = [
  ...[text, text, text, text],
  () => `"${words(2)}\\n\\"${words(2)}\\""`,
  () => `${below(10_000)}`,
  () => (below(50_000) / 100).toFixed(2),
  () => pick(["true", "false", "null"]),
  () => `["${words(1)}", "${words(2)}"]`,
  () => `{"mode": "${words(1)}", "depth": ${below(9)}}`,
];

/** Arguments of about `size` bytes, spaced as models write them. */
export function call(size) {
  const keys = KEYS.split(" ");
  const members = [];
  for (let at = below(keys.length); members.join(", ").length + 15 < size; at++) {
    members.push(`"${keys[at % keys.length]}": ${pick(VALUES)()}`);
  }
  return `{${members.join(", ")}}`;
}

/** A call that writes about `size` bytes of code, with an escape or two on each line. */
export function fileWrite(size) {
  let content = "";
  while (content.length < (size * 15) / 16) {
    const name = words(3).replaceAll(" ", "_");
    const assignment = `let ${name} = ${words(1)}(${words(4).replaceAll(" ", ", ")});`;
    const line = pick([`log("${words(6)}", ${name});`, `// ${words(12)}`, assignment, assignment]);
    content += `${"    ".repeat(below(3))}${line}\n`;
  }
  return `{"path": "src/orders.rs", "content": ${JSON.stringify(content)}}`;
}

/** A list of about `size` bytes of small calls. */
export function rows(size) {
  return `[${Array.from({ length: size / 150 }, () => call(150)).join(", ")}]`;
}

/** The three usual documents by name, or a generated list if they are not at hand. */
export function documents() {
  const named = process.env.SUTURE_BENCH_DOCUMENTS;
  const directory =
    named ?? fileURLToPath(new URL("../../../shared/data/documents", import.meta.url));
  if (!named && !existsSync(directory)) return [["1 MB of generated rows", rows(1 << 20)]];
  const read = (name) => [name, readFileSync(join(directory, `${name}.json`), "utf8")];
  return ["twitter", "citm_catalog", "canada"].map(read);
}
