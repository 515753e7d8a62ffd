// Writes the names of the library's enums as TypeScript unions, so that the types follow it.
// It reads the source, so that checking types needs no Rust. A test compares the compiled names.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";

/** The enums of each file. `A=B` gives the enum `B` the name `A`. */
const ENUMS = {
  "options.rs": "Cut Status",
  "error.rs": "ErrorKind",
  "parse/kind.rs": "Family RepairKind",
  "complete/entries.rs": "InferredBy Reason",
  "provider/update.rs": "Cause Ending FailureKind Format Source",
  "schema/watch.rs": "ViolationKind",
  "check/defect.rs": "DefectClass=Class DefectKind",
  "check/formats.rs": "Formats",
  "check/rules/mod.rs": "Risk",
  "recover/entries.rs": "ConcernKind Decision",
  "recover/prompt.rs": "PromptKind",
  "recover/message.rs": "Role",
};

function union(file, entry) {
  const [name, rustName = name] = entry.split("=");
  const source = readFileSync(new URL(`../src/${file}`, import.meta.url), "utf8");
  // The kinds of repair are declared by a macro, which groups them by family.
  const [start, end] =
    name === "RepairKind" ? ["\nrepair_kinds! {", "\n}"] : [`pub enum ${rustName} {`, "\n    }"];
  const body = source.split(start)[1]?.split(end)[0] ?? "";
  const names = [...body.matchAll(/^ *\w+ = ("[\w-]+")/gm)].map((match) => match[1]);
  if (names.length === 0) throw new Error(`src/${file} has no names for ${rustName}`);
  return `export type ${name} = ${names.join(" | ")};\n`;
}

const unions = Object.entries(ENUMS).flatMap(([file, entries]) =>
  entries.split(" ").map((entry) => union(file, entry)),
);
mkdirSync(new URL("src/generated", import.meta.url), { recursive: true });
writeFileSync(new URL("src/generated/names.ts", import.meta.url), unions.join(""));
