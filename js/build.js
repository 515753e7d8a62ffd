// Builds the WebAssembly modules, and compiles the package to dist/.
// `node build.js core` builds that module alone, and keeps the others as they are.
// With `--quick` nothing is optimised, which is enough for tests.
//
// dist/ has ES modules with the WebAssembly inside. dist/workerd/ and dist/cjs/ have the same code
// for hosts that load the files of dist/wasm/, and the conditions in package.json choose among them.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { shrink } from "./tools/shrink.js";

const TARGET = "wasm32-unknown-unknown";
/** An optimised build fails if an entry adds more than its `limit` to a page, in gzipped bytes. */
const MODULES = {
  lite: { profile: "release", stack: 1 << 20, entry: "lite", limit: 50_000 },
  core: { profile: "release", stack: 1 << 20, entry: "index", limit: 200_000 },
  decoder: { profile: "release", stack: 1 << 20, entry: "decoder" },
  fetch: { profile: "release", stack: 1 << 20, entry: "fetch" },
  // The parser of rules and the validator recurse.
  gate: { profile: "gate", stack: 8 << 20, entry: "gate" },
};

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

/** Compiles a library of this workspace, and gives the path of its module. */
async function cargo(library, profile, selection, flags) {
  // Built for size, even slicing would be a call. More inlining takes a third off the parser's time.
  // Strength reduction makes loops longer here, and no quicker.
  const llvm = "-inline-threshold=45 -inlinecold-threshold=0 -disable-lsr";
  const tuning = profile === "release" ? [`-Cllvm-args=${llvm}`] : [];
  const args = ["--locked", `--target=${TARGET}`, `--profile=${profile}`, ...selection];
  const env = { ...process.env, CARGO_ENCODED_RUSTFLAGS: rustFlags.join("\x1f") };
  await run("cargo", ["rustc", ...args, "--", ...flags, ...tuning], env);
  return join(targetDirectory, TARGET, profile, `${library}.wasm`);
}

/** Builds the module that unpacks the others, and gives it in base64. */
async function generateUnpacker() {
  const path = await cargo("unpack", "release", ["--package=json-suture-unpack"], []);
  const base64 = (await shrink(path)).toString("base64");
  writeFileSync("dist/generated/unpack-wasm.js", `export const UNPACKER = "${base64}";\n`);
  return base64;
}

/** Compiles one module, and gives its bytes. */
async function compile(name, profile) {
  const features = ["--no-default-features", `--features=${name}`];
  const flags = [`-Clink-arg=-zstack-size=${MODULES[name].stack}`];
  const path = await cargo("suture", profile, features, flags);
  // For the gate, shrinking would take minutes, and matters less.
  return profile === "release" ? shrink(path) : readFileSync(path);
}

async function compileScripts() {
  const tsc = (...args) => run(process.execPath, ["node_modules/typescript/bin/tsc", ...args]);
  await tsc();
  await tsc("--module", "commonjs", "--verbatimModuleSyntax", "false", "--outDir", "dist/cjs");
  writeFileSync("dist/cjs/package.json", '{ "type": "commonjs", "sideEffects": false }\n');
  // Jest's jsdom hides these two globals.
  const codecs = 'const { TextDecoder, TextEncoder } = require("node:util");';
  const native = readFileSync("dist/cjs/native.js", "utf8");
  writeFileSync("dist/cjs/native.js", native.replace("\n", `\n${codecs}\n`));
  for (const directory of ["", "generated/"]) {
    const names = readdirSync(`dist/${directory}`).filter((name) =>
      /(?<!-wasm)\.[jt]s$/.test(name),
    );
    for (const name of names)
      copyFileSync(`dist/${directory}${name}`, `dist/workerd/${directory}${name}`);
  }
}

/** The modules of one profile have one output file, so they are built in turn. */
async function generate(profile, names) {
  const { embedded, imported, required } = await import("./tools/pack.js");
  for (const name of names) {
    const bytes = await compile(name, profile);
    writeFileSync(`dist/wasm/${name}.wasm`, bytes);
    writeFileSync(
      `dist/generated/${name}-wasm.js`,
      embedded(bytes, unpacker, profile === "quick" ? 1 : 9),
    );
    writeFileSync(`dist/workerd/generated/${name}-wasm.js`, imported(name));
    writeFileSync(`dist/cjs/generated/${name}-wasm.js`, required(name));
  }
}

async function checkSize(name) {
  const { pageSize } = await import("./tools/size.js");
  const { entry, limit } = MODULES[name];
  const size = await pageSize(`dist/${entry}.js`);
  console.log(`${name}: ${size} bytes, bundled and gzipped`);
  if (size > limit) throw new Error(`${name} passes its limit of ${limit} bytes`);
}

if (positionals.length === 0) rmSync("dist", { recursive: true, force: true });
for (const directory of ["wasm", "generated", "workerd/generated", "cjs/generated"]) {
  mkdirSync(`dist/${directory}`, { recursive: true });
}
await compileScripts();
const unpacker = await generateUnpacker();
const profileOf = (name) => (values.quick ? "quick" : MODULES[name].profile);
await Promise.all(
  [...new Set(chosen.map(profileOf))].map((profile) =>
    generate(
      profile,
      chosen.filter((name) => profileOf(name) === profile),
    ),
  ),
);
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../${licence}`, licence);
if (!values.quick) for (const name of chosen) await checkSize(name);
