import { type Core, core } from "./core.js";
import { stringify } from "./json.js";
import type { Recovery } from "./types.js";

/** The library's form of each recovery that has been asked about. */
const restored = new WeakMap<Recovery, { native: Core; address: number }>();

function restore(recovery: Recovery): { native: Core; address: number } {
  if (typeof recovery?.json !== "string") throw new TypeError("expected a recovery");
  const { status, truncated, unknown, inferred, open, repairs, unlisted, completion, json } =
    recovery;
  const native = core();
  const report = { status, truncated, unknown, inferred, open, repairs, unlisted, completion };
  const split = native.write(stringify(report));
  const address = native.call(native.exports.recovery_new, native.write(json, split), split);
  native.own(recovery, address, native.exports.recovery_free);
  restored.set(recovery, { native, address });
  return { native, address };
}

/**
 * Whether the value at a JSON Pointer can be acted on: it is there, nothing in it is unknown,
 * inferred or open, and it depends on no guess. The first call reads the whole recovery, and later
 * ones only follow the path.
 */
export function isComplete(recovery: Recovery, pointer = ""): boolean {
  const { native, address } = restored.get(recovery) ?? restore(recovery);
  return native.call(native.exports.recovery_is_complete, native.write(pointer), address) > 0;
}
