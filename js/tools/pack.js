// Writes the scripts that load a WebAssembly module: one for each kind of host.

import assert from "node:assert/strict";
import { compress } from "lzma1";
import { prepare, unpack } from "../dist/packed.js";

/** The settings and the size, which the loader knows already. */
const LZMA_HEADER = 13;
/** How many kinds the unpacker sorts bytes into. */
const KINDS = 10;

/** The bytes of a module, in one buffer for each kind. */
function sortByKind(bytes, unpacker) {
  const starts = Array.from({ length: KINDS }, (_, kind) => kind * bytes.length);
  const room = KINDS * bytes.length;
  const { layout, spare, run } = prepare(unpacker, [bytes.length, ...starts], bytes, room);
  run("sort", room);
  return starts.map((start, kind) => spare.subarray(start, layout.at(kind - KINDS)));
}

/** A script that holds the module, packed with an `effort` from 1 to 9. `unpacker` is base64. */
export function embedded(bytes, unpacker, effort) {
  const kinds = sortByKind(bytes, unpacker);
  const starts = kinds.map((_, kind) => Buffer.concat(kinds.slice(0, kind)).length);
  const layout = [bytes.length, ...starts];
  const compressed = Buffer.from(compress(Buffer.concat(kinds), effort));
  const packed = compressed.subarray(LZMA_HEADER).toString("base64");
  assert.ok(bytes.equals(unpack(unpacker, layout, packed)), "packing lost something");
  return `import { unpack } from "../packed.js";
import { UNPACKER } from "./unpack-wasm.js";
export const compile = () =>
  new WebAssembly.Module(unpack(UNPACKER, ${JSON.stringify(layout)}, "${packed}"));
`;
}

/** Cloudflare Workers compile only the `.wasm` files that a script imports. */
export const imported = (name) => `import compiled from "../../wasm/${name}.wasm";
export const compile = () => compiled;
`;

/** For `require` in Jest, and in a Node that cannot require an ES module. */
export const required = (name) => `const { readFileSync } = require("node:fs");
exports.compile = () => new WebAssembly.Module(readFileSync(\`\${__dirname}/../../wasm/${name}.wasm\`));
`;
