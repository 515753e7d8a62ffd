// `json-suture/lite`: for a page that only shows a stream, at a tenth of the core's size.

import { Follower, type LiveExports, type ShowOptions } from "./follower.js";
import { compile } from "./generated/lite-wasm.js";
import { loader } from "./native.js";
import type { PartialValue } from "./typed.js";
import type { Text } from "./types.js";

export { RepairError, SutureError } from "./errors.js";
export { applyPatch } from "./patch.js";
export type { Json, Patch } from "./types.js";
export type { PartialValue, ShowOptions as LiveOptions };

const instance = /* @__PURE__ */ loader<LiveExports>(compile);

/**
 * A value that fills in as its text arrives: what the core's `Live` shows under `strict: true`.
 *
 * It repairs nothing and gives no verdict. For text that may be malformed or inside a fence, for a
 * schema, and to act on the result, use the core. `T` is the type of the whole value, unchecked.
 */
// biome-ignore lint/suspicious/noExplicitAny: so that a `Live` of any type is also a plain `Live`
export class Live<T = any> {
  readonly #follower: Follower;

  constructor(options?: ShowOptions) {
    const { largeIntegers, onPatch, ...rest } = options ?? {};
    const other = Object.entries(rest).find(([, value]) => value !== undefined);
    if (other) throw new TypeError(`json-suture/lite has no option ${other[0]}`);
    const native = instance();
    const address = native.call(native.exports.live_new);
    this.#follower = new Follower(native, address, { largeIntegers, onPatch });
  }

  /** The value so far, which is `null` until one begins. Later deltas change it in place. */
  get value(): PartialValue<T> | null {
    return this.#follower.mirror.root as PartialValue<T> | null;
  }

  /** The value so far, which later deltas leave alone. See `snapshot` of the core's `Live`. */
  readonly snapshot = (): PartialValue<T> | null =>
    this.#follower.mirror.snapshot() as PartialValue<T> | null;

  /**
   * Takes the next delta, which may be empty or end inside a character.
   *
   * @throws {RepairError} If the text is not the start of valid JSON, or passes a default limit.
   */
  feed(delta: Text): void {
    this.#follower.feed(delta);
  }

  /** Whether the value at a JSON Pointer has arrived whole. */
  isComplete(pointer = ""): boolean {
    return this.#follower.mirror.hasEnded(pointer);
  }
}
