import { SutureError } from "./errors.js";
import {
  type Container,
  get,
  isContainer,
  isPointer,
  type Key,
  keyIn,
  put,
  shallowCopy,
  stepsOf,
} from "./json.js";
import type { Json, Patch } from "./types.js";

/**
 * The value after a patch, or after several. Start from `null`. Nothing is changed in place: each
 * container on a patch's path is copied, once for each call, and the rest is shared.
 *
 * @throws {SutureError} If a patch does not fit the value, as when an earlier one was left out.
 */
export function applyPatch(root: Json | undefined, patches: Patch | Iterable<Patch>): Json {
  const holder: Json[] = [root ?? null];
  const copies = new Set<Container>();
  for (const { op, path, value } of Symbol.iterator in patches ? patches : [patches]) {
    const misfit = (): Error =>
      new SutureError(`the patch at ${JSON.stringify(path)} does not fit the value`);
    if (!isPointer(path)) throw misfit();
    let parent: Container = holder;
    let key: Key | undefined = 0;
    for (const step of stepsOf(path)) {
      const child = get(parent, key);
      if (!isContainer(child)) throw misfit();
      const copy = copies.has(child) ? child : shallowCopy(child);
      copies.add(copy);
      put(parent, key, copy);
      parent = copy;
      key = keyIn(copy, step);
      if (key === undefined) throw misfit();
    }
    const old = get(parent, key);
    if (op === "set") put(parent, key, value);
    else if (op === "append" && typeof old === "string") put(parent, key, old + value);
    else throw misfit();
  }
  return holder[0] as Json;
}
