import { type Core, core, required } from "./core.js";
import { Follower, type ShowOptions } from "./follower.js";
import { deepCopy } from "./json.js";
import { readRecovery } from "./recovery.js";
import { guideText, type SchemaLike } from "./schema.js";
import type { PartialValue, StandardSchema } from "./typed.js";
import type { Optional, Options, Recovery, Text, Violation } from "./types.js";

export type LiveOptions<T = unknown> = Omit<Options, "schema"> &
  ShowOptions &
  Optional<{
    /** As for `repair`. A zod or Standard Schema also gives the value its type. */
    schema: StandardSchema<T, unknown> | SchemaLike;
  }>;

/**
 * A value that fills in as its text arrives, with work only for the new text.
 *
 * Strings grow as they arrive. A number, a literal or a key appears only when it is whole. The
 * value is for showing: act on a path that `isComplete`, or on what `finish` gives. It has
 * the type of the schema's input, but is not validated.
 */
// biome-ignore lint/suspicious/noExplicitAny: so that a `Live` of any type is also a plain `Live`
export class Live<T = any> {
  readonly #native: Core = core();
  readonly #address: number;
  readonly #follower: Follower;
  #isFinished = false;

  constructor(options?: LiveOptions<T>) {
    const { schema, largeIntegers, onPatch, ...rest } = options ?? {};
    const native = this.#native;
    const config = native.config(guideText(schema), JSON.stringify(rest));
    this.#address = native.call(native.exports.live_new, 0, config);
    this.#follower = new Follower(native, this.#address, { largeIntegers, onPatch });
  }

  /** The value so far, which is `null` until one begins. Later deltas change it in place. */
  get value(): PartialValue<T> | null {
    return this.#follower.mirror.root as PartialValue<T> | null;
  }

  /**
   * The value so far, which later deltas leave alone. Each part that has not changed is the same
   * object as in the last snapshot, and so is the whole if nothing has. Treat it as read-only.
   *
   * It is plain data, with one exception that keeps its cost bounded. An unfinished array of over
   * 4,096 elements, or object of over 1,024 members, is a proxy if little has changed since the
   * last snapshot. It reads like a copy, but `structuredClone` and `postMessage` refuse it.
   */
  readonly snapshot = (): PartialValue<T> | null =>
    this.#follower.mirror.snapshot() as PartialValue<T> | null;

  /** The first byte after which no JSON can obey the schema, if the input has come to one. */
  get violation(): Violation | undefined {
    const native = this.#native;
    native.call(native.exports.live_violation, 0, this.#address);
    return native.hasMore() ? native.json<Violation>(this.#follower.convert) : undefined;
  }

  /**
   * Takes the next delta, which may be empty or end inside a character.
   *
   * @throws {RepairError} If the input passes a limit, or needs a repair that is not allowed.
   */
  feed(delta: Text): void {
    if (this.#isFinished) throw new TypeError("the input has been finished");
    this.#follower.feed(delta);
  }

  /** Whether the value at a JSON Pointer has arrived whole, and depends on no guess. */
  isComplete(pointer = ""): boolean {
    const native = this.#native;
    return native.call(native.exports.live_is_complete, native.write(pointer), this.#address) > 0;
  }

  /** What `finish` would give now, even below `require`. It costs as much as the text so far. */
  recovery(): Recovery {
    this.#native.call(this.#native.exports.live_recovery, 0, this.#address);
    return readRecovery(this.#native, this.#follower.convert);
  }

  /** Ends the input, and gives what `repair` gives for it. `value` becomes the recovered value. */
  finish({ ended }: Optional<{ ended: boolean }> = {}): Recovery {
    const native = this.#native;
    this.#follower.flush();
    this.#isFinished = true;
    if (ended !== undefined) native.call(native.exports.live_set_ended, 0, this.#address, +ended);
    const recovery = this.recovery();
    const complaint = native.string();
    if (this.#follower.mirror.settle(recovery.value)) {
      this.#follower.onPatch?.({ op: "set", path: "", value: deepCopy(recovery.value) });
    }
    return required(recovery, complaint);
  }
}
