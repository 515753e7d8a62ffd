import { type Core, core, required } from "./core.js";
import { type Convert, conversion } from "./json.js";
import { Mirror } from "./mirror.js";
import { readRecovery } from "./recovery.js";
import { schemaText } from "./schema.js";
import { Joiner } from "./text.js";
import type { Json, Optional, Options, Patch, Recovery, Text, Violation } from "./types.js";

export type LiveOptions = Options &
  Optional<{
    /** Gets each change to the value, for keeping a copy elsewhere with `applyPatch`. */
    onPatch: (patch: Patch) => void;
  }>;

// `Change` in `native/live.rs`.
const APPEND_DELTA = 0;
const APPEND = 1;
const SET_ROOT = 2;
const SET_MEMBER = 3;

/**
 * A value that fills in as its text arrives, with work only for the new text.
 *
 * Strings grow as they arrive. A number, a literal or a key appears only when it is whole. The
 * value is for showing: act on a path that `isComplete`, or on what `finish` gives.
 */
export class Live {
  readonly #native: Core = core();
  readonly #address: number;
  readonly #convert: Convert;
  readonly #onPatch: LiveOptions["onPatch"];
  readonly #mirror = new Mirror();
  readonly #joiner = new Joiner();
  #isFinished = false;

  constructor(options?: LiveOptions) {
    const { schema, largeIntegers, onPatch, ...rest } = options ?? {};
    const native = this.#native;
    this.#convert = conversion(largeIntegers);
    this.#onPatch = onPatch;
    const config = native.config(schemaText(schema), JSON.stringify(rest));
    this.#address = native.call(native.exports.live_new, 0, config);
    native.own(this, this.#address, native.exports.live_free);
  }

  /** The value so far, which is `null` until one begins. Later deltas change it in place. */
  get value(): Json {
    return this.#mirror.root;
  }

  /**
   * The value so far, which later deltas leave alone. Each part that has not changed is the same
   * object as in the last snapshot, and so is the whole if nothing has. Treat it as read-only.
   */
  readonly snapshot = (): Json => this.#mirror.snapshot();

  /** The first byte after which no JSON can obey the schema, if the input has come to one. */
  get violation(): Violation | undefined {
    const native = this.#native;
    native.call(native.exports.live_violation, 0, this.#address);
    return native.hasMore() ? native.json<Violation>(this.#convert) : undefined;
  }

  /**
   * Takes the next delta, which may be empty or end inside a character.
   *
   * @throws {RepairError} If the input passes a limit, or needs a repair that is not allowed.
   */
  feed(delta: Text): void {
    if (this.#isFinished) throw new TypeError("the input has been finished");
    if (typeof delta === "string") {
      this.#feed(this.#joiner.join(delta));
    } else {
      this.#flush();
      this.#feed(delta);
    }
  }

  /** Whether the value at a JSON Pointer has arrived whole, and depends on no guess. */
  isComplete(pointer = ""): boolean {
    const native = this.#native;
    return native.call(native.exports.live_is_complete, native.write(pointer), this.#address) > 0;
  }

  /** What `finish` would give now, even below `require`. It costs as much as the text so far. */
  recovery(): Recovery {
    this.#native.call(this.#native.exports.live_recovery, 0, this.#address);
    return readRecovery(this.#native, this.#convert);
  }

  /** Ends the input, and gives what `repair` gives for it. `value` becomes the recovered value. */
  finish({ ended }: Optional<{ ended: boolean }> = {}): Recovery {
    const native = this.#native;
    this.#flush();
    this.#isFinished = true;
    if (ended !== undefined) native.call(native.exports.live_set_ended, 0, this.#address, +ended);
    const recovery = this.recovery();
    const complaint = native.string();
    if (this.#mirror.settle(recovery.value)) {
      this.#onPatch?.({ op: "set", path: "", value: structuredClone(recovery.value) });
    }
    return required(recovery, complaint);
  }

  #flush(): void {
    const held = this.#joiner.flush();
    if (held) this.#feed(held);
  }

  #feed(delta: Text): void {
    const native = this.#native;
    const mirror = this.#mirror;
    const isString = +(typeof delta === "string");
    const failed = native.call(
      native.exports.live_feed,
      native.write(delta),
      this.#address,
      isString,
    );
    // The listener may use this package, so it waits until the whole answer has been read.
    const patches: Patch[] | undefined = this.#onPatch && [];
    while (native.hasMore()) {
      const change = native.word();
      if (change === APPEND_DELTA || change === APPEND) {
        const value = change === APPEND ? native.string() : native.written;
        mirror.append(value);
        patches?.push({ op: "append", path: mirror.path, value });
      } else {
        const key =
          change === SET_ROOT ? 0 : change === SET_MEMBER ? native.string() : native.word();
        const depth = native.word();
        const value = native.json(this.#convert);
        mirror.set(depth, key, value);
        patches?.push({ op: "set", path: mirror.path, value: structuredClone(value) });
      }
    }
    if (patches) for (const patch of patches) this.#onPatch?.(patch);
    // The parser keeps its error, and asking for the recovery throws it.
    if (failed) this.recovery();
  }
}
