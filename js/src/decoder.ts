// `json-suture/decoder`: the decoder behind `decode`, for those who push chunks themselves.

import { compile } from "./generated/decoder-wasm.js";
import { type Convert, conversion, stringify } from "./json.js";
import { type Exports, loader } from "./native.js";
import { schemaText } from "./schema.js";
import { asBytes, Joiner } from "./text.js";
import type { Chunk, DecoderOptions, Recovery, Text, Update } from "./types.js";

type DecoderExports = Exports<`decoder_${"new" | "feed" | "finish"}`, "decoder">;

const BLOCK = 1 << 20;

const instance = /* @__PURE__ */ loader<DecoderExports>(compile);

/**
 * Decodes one reply of a provider, streamed or not, into tool calls. From a list of tools, each
 * call gets the schema of the one that it names. A fault in the stream is an update and not an
 * exception, so that it loses no call.
 */
export class Decoder {
  readonly #native = instance();
  readonly #address: number;
  readonly #free: () => void;
  readonly #convert: Convert;
  readonly #joiner = new Joiner();
  #isFinished = false;

  constructor(options?: DecoderOptions) {
    const { schema, largeIntegers, ...given } = options ?? {};
    const { format, events, cumulative, maxEventSize, maxOpenCalls, ...rest } = given;
    const own = JSON.stringify({ format, events, cumulative, maxEventSize, maxOpenCalls });
    const native = this.#native;
    this.#convert = conversion(largeIntegers);
    const config = native.config(schemaText(schema), JSON.stringify(rest));
    this.#address = native.call(native.exports.decoder_new, native.write(own), config);
    this.#free = native.own(this, this.#address, native.exports.decoder_free);
  }

  /** Whether `finish` was called or a limit was passed. Later chunks are ignored. */
  get isFinished(): boolean {
    return this.#isFinished;
  }

  /** Takes the next chunk, and gives the updates that it brings. */
  feed(chunk: Chunk): Update[] {
    const text = typeof chunk === "string" ? chunk : asBytes(chunk);
    if (text !== undefined && text.length > BLOCK) return this.#feedBlocks(text);
    if (typeof text === "string") return this.#feed(this.#joiner.join(text), false);
    if (text) return [...this.#flush(), ...this.#feed(text, false)];
    if (typeof chunk === "object" && chunk !== null) return this.#feed(stringify(chunk), true);
    throw new TypeError("expected a string, bytes or an event as an object");
  }

  /**
   * Ends the input, and gives the calls that were open. Call it after a failure too.
   * `stopReason`, such as `"length"`, says why a model's raw text ended.
   */
  finish(stopReason?: string | null): Update[] {
    const updates = this.#flush();
    if (this.#isFinished) return updates;
    const native = this.#native;
    const length = native.write(stopReason ?? "");
    return [
      ...updates,
      ...this.#read(native.call(native.exports.decoder_finish, length, this.#address)),
    ];
  }

  /** What follows a limit is never copied. */
  #feedBlocks(text: string | Uint8Array): Update[] {
    const updates = [];
    for (let at = 0; at < text.length && !this.#isFinished; at += BLOCK) {
      const end = at + BLOCK;
      updates.push(
        this.feed(typeof text === "string" ? text.slice(at, end) : text.subarray(at, end)),
      );
    }
    return updates.flat();
  }

  #flush(): Update[] {
    const held = this.#joiner.flush();
    return held ? this.#feed(held, false) : [];
  }

  #feed(text: Text, isEvent: boolean): Update[] {
    if (this.#isFinished) return [];
    const native = this.#native;
    const length = native.write(text);
    return this.#read(native.call(native.exports.decoder_feed, length, this.#address, +isEvent));
  }

  #read(isFinished: number): Update[] {
    const native = this.#native;
    const updates = [];
    this.#isFinished = isFinished > 0;
    if (this.#isFinished) this.#free();
    while (native.hasMore()) {
      const update = native.json<Update>(this.#convert);
      const json = native.string();
      if (json) (update as Recovery).json = json;
      updates.push(update);
    }
    return updates;
  }
}
