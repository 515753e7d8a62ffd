// JavaScript's strings may hold half of a surrogate pair, which UTF-8 cannot.

import type { Text } from "./types.js";

const LONE_SURROGATE = /\p{Surrogate}/gu;

/** Spells each lone surrogate as JSON's escape, which keeps it where an encoder would lose it. */
export function escapeSurrogates(text: string): string {
  if (text.isWellFormed?.()) return text;
  return text.replace(LONE_SURROGATE, (half) => `\\u${half.charCodeAt(0).toString(16)}`);
}

/** Replaces lone surrogates in text that is not JSON, as an encoder would. */
export function replaceSurrogates(text: string): string {
  return text.replace(LONE_SURROGATE, "\ufffd");
}

/** Holds back the first half of a pair at the end of a chunk, until the next one comes. */
export class Joiner {
  #held = "";

  join(chunk: string): string {
    const text = this.#held === "" ? chunk : this.flush() + chunk;
    if (text === "" || (text.charCodeAt(text.length - 1) & 0xfc00) !== 0xd800) return text;
    this.#held = text.slice(-1);
    return text.slice(0, -1);
  }

  /** What was held back, if anything. */
  flush(): string {
    const held = this.#held;
    this.#held = "";
    return held;
  }
}

/** The bytes of a buffer or a view, also of one from another realm, as under a test runner. */
export function asBytes(input: unknown): Uint8Array | undefined {
  if (input instanceof Uint8Array) return input;
  if (ArrayBuffer.isView(input)) {
    return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  }
  const isBuffer = Object.prototype.toString.call(input) === "[object ArrayBuffer]";
  return isBuffer ? new Uint8Array(input as ArrayBuffer) : undefined;
}

export function isText(input: unknown): input is Text {
  return typeof input === "string" || asBytes(input) !== undefined;
}
