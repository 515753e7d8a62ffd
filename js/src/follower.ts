import { exception } from "./errors.js";
import { type Convert, conversion, deepCopy, pointerOf } from "./json.js";
import { Mirror } from "./mirror.js";
import type { Exports, Native } from "./native.js";
import { Joiner } from "./text.js";
import type { LargeIntegers, Optional, Patch, Text } from "./types.js";

export type ShowOptions = Optional<{
  /** `"bigint"` by default. */
  largeIntegers: LargeIntegers;
  /** Gets each change to the value, for keeping a copy elsewhere with `applyPatch`. */
  onPatch: (patch: Patch) => void;
}>;

export type LiveExports = Exports<`live_${"new" | "admit" | "feed"}`, "live">;

// `Change` in `native/changes.rs`.
const APPEND_DELTA = 0;
const APPEND = 1;
const SET_ROOT = 2;
const SET_MEMBER = 3;
const FAILURE = 5;

/** Feeds the parser at `address`, which it owns, and applies the changes to a mirror. */
export class Follower {
  readonly mirror = new Mirror();
  readonly convert: Convert;
  readonly onPatch: ShowOptions["onPatch"];
  readonly #native: Native<LiveExports>;
  readonly #address: number;
  readonly #joiner = new Joiner();

  constructor(native: Native<LiveExports>, address: number, options: ShowOptions) {
    native.own(this, address, native.exports.live_free);
    this.#native = native;
    this.#address = address;
    this.convert = conversion(options.largeIntegers);
    this.onPatch = options.onPatch;
  }

  feed(delta: Text): void {
    this.#native.admit(delta, this.#native.exports.live_admit, this.#address);
    if (typeof delta === "string") {
      this.#feed(this.#joiner.join(delta));
    } else {
      this.flush();
      this.#feed(delta);
    }
  }

  /** Feeds half of a surrogate pair, if one was waiting for the other. */
  flush(): void {
    const held = this.#joiner.flush();
    if (held) this.#feed(held);
  }

  #feed(delta: Text): void {
    const native = this.#native;
    const { mirror } = this;
    const isString = +(typeof delta === "string");
    const length = native.write(delta);
    mirror.unfinished = native.call(native.exports.live_feed, length, this.#address, isString);
    // The listener may use this package, so it waits until the whole answer has been read.
    const patches: Patch[] | undefined = this.onPatch && [];
    let failure: Error | undefined;
    while (native.hasMore()) {
      const change = native.word();
      if (change === APPEND_DELTA || change === APPEND) {
        const value = change === APPEND ? native.string() : native.written;
        mirror.append(value);
        patches?.push({ op: "append", path: pointerOf(mirror.keys), value });
      } else if (change === FAILURE) {
        failure = exception("RepairError", native.string());
      } else {
        const key =
          change === SET_ROOT ? 0 : change === SET_MEMBER ? native.string() : native.word();
        const depth = native.word();
        const value = native.json(this.convert);
        mirror.set(depth, key, value);
        patches?.push({ op: "set", path: pointerOf(mirror.keys), value: deepCopy(value) });
      }
    }
    if (patches) for (const patch of patches) this.onPatch?.(patch);
    if (failure) throw failure;
  }
}
