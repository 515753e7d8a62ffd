// Makes a WebAssembly module smaller.

import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";

/** The mangled names of the functions of `core` that start a panic. */
const PANICS =
  /4core(9panicking|3str16slice_error_fail|5slice5index16slice_index_fail|6(option|result)13(unwrap|expect)_failed)/;

/**
 * Clears the places in the source that panics would have named. Each is four words, of which the
 * first two are the address and length of a path that ends in `.rs` and a NUL.
 */
function eraseLocations(bytes, module) {
  const segment = module.getDataSegment(".rodata");
  if (!segment) return;
  const { offset, data } = module.getDataSegmentInfo(segment);
  const constants = Buffer.from(data);
  const start = bytes.indexOf(constants);
  for (let at = 0; at + 16 <= constants.length; at += 4) {
    const path = constants.readUInt32LE(at) - offset;
    const end = path + constants.readUInt32LE(at + 4);
    if (path < 0 || !/^[ -~]*\/\w+\.rs\0$/.test(constants.toString("latin1", path, end + 1)))
      continue;
    bytes.fill(0, start + at, start + at + 16).fill(0, start + path, start + end);
  }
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
  const trapping = Buffer.from(module.emitBinary());
  eraseLocations(trapping, module);
  return trapping;
}

/** Gives the bytes of a smaller form of the module at `path`. */
export async function shrink(path) {
  const smaller = `${path}.small`;
  writeFileSync(smaller, await trapOnPanic(readFileSync(path)));
  // Rebuilding the control flow takes out blocks that LLVM leaves, and needs flat code.
  // Inlining and the default order both put similar code far apart, where it compresses worse.
  const passes = [
    "--flatten",
    "--rereloop",
    "-Oz",
    "-Oz",
    "--skip-pass=inlining-optimizing",
    "--reorder-functions-by-name",
  ];
  const args = [...passes, "--strip-producers", "--strip-target-features", smaller, "-o", smaller];
  await promisify(execFile)(process.execPath, ["node_modules/binaryen/bin/wasm-opt", ...args]);
  return readFileSync(smaller);
}
