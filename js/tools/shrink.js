// Makes a WebAssembly module smaller.

import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";

/** The mangled names of the functions of `core` that start a panic. */
const PANICS =
  /4core(9panicking|3str16slice_error_fail|5slice5index16slice_index_fail|6(option|result)13(unwrap|expect)_failed)/;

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

/** Gives the bytes of a smaller form of the module at `path`. */
export async function shrink(path) {
  const smaller = `${path}.small`;
  writeFileSync(smaller, await trapOnPanic(readFileSync(path)));
  // Inlining and the default order both put similar code far apart, where gzip cannot match it.
  const passes = ["-Oz", "--skip-pass=inlining-optimizing", "--reorder-functions-by-name"];
  const args = [...passes, "--strip-producers", smaller, "-o", smaller];
  await promisify(execFile)(process.execPath, ["node_modules/binaryen/bin/wasm-opt", ...args]);
  return readFileSync(smaller);
}
