// Writes the scripts that load a WebAssembly module: one for each kind of host.

import assert from "node:assert/strict";
import { ALPHABET, SINGLES, unpack, walk } from "../dist/packed.js";

function spell(place) {
  if (place < SINGLES) return ALPHABET[place];
  const [rest, base] = [place - SINGLES, ALPHABET.length];
  return ALPHABET[SINGLES + Math.floor(rest / base)] + ALPHABET[rest % base];
}

/** After its header, a module is a list of sections, each with an id and a size. */
function layoutOf(bytes) {
  const CODE = 10;
  for (let at = 8; at < bytes.length; ) {
    const id = bytes[at++];
    let size = 0;
    for (let shift = 0, byte = 128; byte > 127; shift += 7) {
      byte = bytes[at++];
      size |= (byte & 127) << shift;
    }
    if (id === CODE) return [at, at + size, bytes.length];
    at += size;
  }
  throw new Error("the module has no code");
}

/** A script that holds the module. `src/packed.ts` describes the format. */
export function embedded(bytes) {
  const counts = Array(256).fill(0);
  for (const byte of bytes) counts[byte]++;
  const table = [...counts.keys()].sort((a, b) => counts[b] - counts[a]);
  const spellings = counts.map((_, byte) => spell(table.indexOf(byte)));
  const kinds = [];
  const layout = layoutOf(bytes);
  walk(layout, (kind, at) => {
    kinds[kind] ??= [];
    kinds[kind].push(spellings[bytes[at]]);
    return bytes[at];
  });
  const strings = Array.from(kinds, (kind = []) => kind.join(""));
  assert.ok(bytes.equals(unpack(layout, table, strings)), "packing lost something");
  const args = [layout, table, strings].map((arg) => JSON.stringify(arg));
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
