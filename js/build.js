// Builds the WebAssembly modules, and compiles the package to dist/.
// `node build.js core` builds that module alone, and keeps the others as they are.
// With `--quick` nothing is optimised, which is enough for tests.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";

const TARGET = "wasm32-unknown-unknown";
const MODULES = {
  core: { profile: "release", stack: 1 << 20 },
  decoder: { profile: "release", stack: 1 << 20 },
  fetch: { profile: "release", stack: 1 << 20 },
  // The parser of rules and the validator recurse.
  gate: { profile: "gate", stack: 8 << 20 },
};

/** The mangled names of the functions of `core` that start a panic. */
const PANICS =
  /4core(9panicking|3str16slice_error_fail|5slice5index16slice_index_fail|6(option|result)13(unwrap|expect)_failed)/;

const { values, positionals } = parseArgs({
  options: { quick: { type: "boolean" } },
  allowPositionals: true,
});
const chosen = positionals.length > 0 ? positionals : Object.keys(MODULES);

process.chdir(dirname(fileURLToPath(import.meta.url)));
const targetDirectory = resolve(process.env.CARGO_TARGET_DIR ?? "target");
const rustFlags = [
  "-Ctarget-feature=+simd128",
  '--cfg=getrandom_backend="custom"',
  // Source paths end up in the modules, and the builder's own directories are nobody's business.
  `--remap-path-prefix=${process.env.CARGO_HOME ?? join(homedir(), ".cargo")}=cargo`,
  `--remap-path-prefix=${resolve("..")}=json-suture`,
];

/** Runs a program, and fails if it does. */
async function run(program, args, env = process.env) {
  const [status] = await once(spawn(program, args, { stdio: "inherit", env }), "exit");
  if (status !== 0) throw new Error(`${program} failed`);
}

/** Compiles one module, and gives its bytes. */
async function compile(name, profile) {
  const selection = [`--target=${TARGET}`, `--profile=${profile}`];
  const features = ["--no-default-features", `--features=${name}`];
  const flags = [`-Clink-arg=-zstack-size=${MODULES[name].stack}`];
  // Built for size, even slicing would be a call. This takes a third off the parser's time.
  if (profile === "release") flags.push("-Cllvm-args=-inline-threshold=50");
  await run("cargo", ["rustc", "--locked", ...selection, ...features, "--", ...flags], {
    ...process.env,
    CARGO_ENCODED_RUSTFLAGS: rustFlags.join("\x1f"),
  });
  const path = join(targetDirectory, TARGET, profile, "suture.wasm");
  // For the gate, shrinking would take minutes, and matters less.
  return readFileSync(profile === "release" ? await shrink(path) : path);
}

/** A panic here formats a message, has nowhere to print it, and traps. So it may trap at once. */
async function trapOnPanic(bytes) {
  const { default: binaryen } = await import("binaryen");
  const module = binaryen.readBinary(bytes);
  for (let index = 0; index < module.getNumFunctions(); index++) {
    const func = module.getFunctionByIndex(index);
    if (PANICS.test(binaryen.Function.getName(func))) {
      binaryen.Function.setBody(func, module.unreachable());
    }
  }
  // The names decide the order of the functions later.
  binaryen.setDebugInfo(true);
  return module.emitBinary();
}

/** Gives the path of a smaller module. */
async function shrink(path) {
  const smaller = `${path}.small`;
  writeFileSync(smaller, await trapOnPanic(readFileSync(path)));
  // Inlining and the default order both put similar code far apart, where gzip cannot match it.
  const passes = ["-Oz", "--skip-pass=inlining-optimizing", "--reorder-functions-by-name"];
  const args = [...passes, "--strip-producers", smaller, "-o", smaller];
  await run(process.execPath, ["node_modules/binaryen/bin/wasm-opt", ...args]);
  return smaller;
}

/**
 * A script that holds `bytes` as a string, one character for each, so that no bundler or server
 * has to know about WebAssembly. The commonest bytes get the characters that are one byte long and
 * need no escape. Gzipped, that is 3% larger than the bytes, and base64 is 34%.
 *
 * The string starts with the character of each of the 256 bytes.
 */
function script(bytes) {
  const counts = Array(256).fill(0);
  for (const byte of bytes) counts[byte]++;
  const byCount = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
  const characters = Array.from({ length: 512 }, (_, code) => String.fromCharCode(code));
  const plain = characters.filter((one) => /[ -~\u0100-\u01ff]/.test(one) && !/["$\\`]/.test(one));
  const spellings = counts.map((_, byte) => plain[byCount.indexOf(byte)]);
  const body = Array.from(bytes, (byte) => spellings[byte]).join("");
  return `export const wasm = "${spellings.join("")}${body}";\n`;
}

/** The modules of one profile have one output file, so they are built in turn. */
async function generate(profile, names) {
  for (const name of names) {
    const bytes = await compile(name, profile);
    const text = script(bytes);
    writeFileSync(`dist/generated/${name}-wasm.js`, text);
    console.log(`${name}: ${bytes.length} bytes; ${gzipSync(text).length} as a gzipped script`);
  }
}

if (positionals.length === 0) rmSync("dist", { recursive: true, force: true });
mkdirSync("dist/generated", { recursive: true });
const profileOf = (name) => (values.quick ? "quick" : MODULES[name].profile);
await Promise.all(
  [...new Set(chosen.map(profileOf))].map((profile) =>
    generate(
      profile,
      chosen.filter((name) => profileOf(name) === profile),
    ),
  ),
);
await run(process.execPath, ["node_modules/typescript/bin/tsc", "-p", "."]);
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../${licence}`, licence);
