// Writes the scripts that load a WebAssembly module: one for each kind of host.

import assert from "node:assert/strict";
import { ALPHABET, SINGLES, unpack, walk } from "../dist/packed.js";

function spell(place) {
  if (place < SINGLES) return ALPHABET[place];
  const [rest, base] = [place - SINGLES, ALPHABET.length];
  return ALPHABET[SINGLES + Math.floor(rest / base)] + ALPHABET[rest % base];
}

/** A script that holds the module. `src/packed.ts` describes the format. */
export function embedded(bytes) {
  const counts = Array(256).fill(0);
  for (const byte of bytes) counts[byte]++;
  const table = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
  const spellings = counts.map((_, byte) => spell(table.indexOf(byte)));
  const kinds = [];
  let at = 0;
  walk(bytes.length, (kind) => {
    kinds[kind] ??= [];
    kinds[kind].push(spellings[bytes[at]]);
    return bytes[at++];
  });
  const strings = Array.from(kinds, (kind = []) => kind.join(""));
  assert.ok(bytes.equals(unpack(bytes.length, table, strings)), "packing lost something");
  const args = [bytes.length, table, strings].map((arg) => JSON.stringify(arg));
  return `import { unpack } from "../packed.js";
export const compile = () => new WebAssembly.Module(unpack(${args.join(", ")}));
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
