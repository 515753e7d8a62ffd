// Calls into a WebAssembly module. `native/io.rs` is the other side.

import { exception, SutureError } from "./errors.js";
import { finalizer, HAS_FINALIZERS } from "./finalizer.js";
import { type Convert, parseExactly } from "./json.js";
import { asBytes, escapeSurrogates } from "./text.js";
import type { Json, Text } from "./types.js";

/** Takes the address of the buffers and the length of the input, then arguments of its own. */
type Export = (io: number, length: number, ...rest: (number | undefined)[]) => number;

interface Common {
  memory: WebAssembly.Memory;
  io_new(): number;
  io_reserve(io: number, length: number): number;
  io_has_replacement: Export;
  config_new: Export;
  config_free(address: number): void;
}

/** The exports of a module: those that give answers, and those that free an object. */
export type Exports<Calls extends string, Objects extends string> = Common &
  Record<Calls, Export> &
  Record<`${Objects}_free`, (address: number) => void>;

/**
 * WebAssembly's memory never shrinks. So an instance that has grown past this size takes no new
 * work, and is collected with the last object that lives in it. Without finalizers nothing else
 * frees such an object, and a Cloudflare Worker has only 128 MB.
 */
const RETIRE_AT = HAS_FINALIZERS ? 64 << 20 : 16 << 20;
/** An input of up to this length always has room. */
const SMALL = 1 << 16;
/** From this length on, a string's bytes are counted before room is made for them. */
const HUGE = 1 << 24;
const MAX_CONFIGS = 64;
/** Up to this length, a loop is quicker than a call to the encoder or decoder. */
const SHORT = 12;

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder("utf-8", { ignoreBOM: true });

/** Gives the instance for new work. The module is compiled when it is first needed. */
export function loader<E extends Common>(compile: () => WebAssembly.Module): () => Native<E> {
  let module: WebAssembly.Module | undefined;
  let current: Native<E> | undefined;
  return () => {
    module ??= compile();
    current ??= new Native<E>(module, (retired) => {
      if (current === retired) current = undefined;
    });
    return current;
  };
}

/** The part of an instance that reads the answer to its last call. */
export type Answer = Pick<Native<Common>, "written" | "word" | "string" | "json">;

/** An instance. Write the input, make a call, then read its answer before any other call. */
export class Native<E extends Common> {
  readonly exports: E;
  /** The string that was last written, as the module got it. */
  written = "";

  readonly #retire: (native: object) => void;
  readonly #io: number;
  /** By the schema's text, then by the options' text. */
  readonly #configs = new Map<string, Map<string, number>>();
  #configCount = 0;
  readonly #finalizer = finalizer<() => void>((release) => release());
  #fault: SutureError | undefined;

  #bytes = new Uint8Array(0);
  #words = new Uint32Array(0);
  #input = 0;
  #capacity = 0;

  #text = "";
  #textAt = 0;
  #wordAt = 0;
  #wordEnd = 0;

  constructor(module: WebAssembly.Module, retire: (native: object) => void) {
    const random = (address: number, length: number): void => {
      crypto.getRandomValues(new Uint8Array(this.exports.memory.buffer, address >>> 0, length));
    };
    this.exports = new WebAssembly.Instance(module, { host: { random } }).exports as unknown as E;
    this.#retire = retire;
    this.#io = this.exports.io_new();
    this.#reserve(SMALL);
  }

  /** Views of memory are emptied whenever it grows. */
  #refresh(): void {
    const { buffer } = this.exports.memory;
    this.#bytes = new Uint8Array(buffer);
    this.#words = new Uint32Array(buffer);
    if (buffer.byteLength > RETIRE_AT) this.#retire(this);
  }

  /** A trap leaves the module's state half changed, so nothing in this instance is used again. */
  #enter(run: Export, length: number, a?: number, b?: number, c?: number): number {
    if (this.#fault) throw this.#fault;
    let result: number;
    try {
      result = run(this.#io, length, a, b, c) >>> 0;
    } catch (cause) {
      const message = "json-suture ran out of memory or stack, or met a fault of its own";
      this.#fault = new SutureError(message, { cause });
      this.#retire(this);
      throw this.#fault;
    }
    if (this.#words.length === 0) this.#refresh();
    return result;
  }

  #reserve(length: number): void {
    if (length <= this.#capacity) return;
    this.#input = this.#enter(this.exports.io_reserve, Math.min(length, 2 ** 32 - 1));
    this.#capacity = length;
  }

  /** Has the object at `address` refuse an input past its size limit, before that is copied. */
  admit(input: Text, check: Export, address: number): void {
    const isString = typeof input === "string";
    // A string has at least as many bytes as units.
    const least = isString ? input.length : input?.byteLength;
    if (!(least > SMALL)) return;
    this.call(check, 0, address, Math.min(least, 2 ** 32 - 1));
    if (isString && least > HUGE) this.call(check, 0, address, this.#countBytes(input));
  }

  #countBytes(text: string): number {
    const room = this.#bytes.subarray(this.#input, this.#input + SMALL);
    let length = 0;
    for (let at = 0; at < text.length; ) {
      // The room is full before the slice ends, so no pair is split.
      const { read, written } = encoder.encodeInto(text.slice(at, at + SMALL + 1), room);
      at += read;
      length += written;
    }
    return Math.min(length, 2 ** 32 - 1);
  }

  /** Writes input after its first `start` bytes, and gives the length of all of it. */
  write(input: Text, start = 0): number {
    if (typeof input === "string") return this.#writeString(input, start);
    const bytes = asBytes(input);
    if (!bytes) {
      throw new TypeError(
        `expected a string or bytes, not ${input === null ? null : typeof input}`,
      );
    }
    this.#reserve(start + bytes.length);
    this.#bytes.set(bytes, this.#input + start);
    return start + bytes.length;
  }

  #writeString(text: string, start: number): number {
    this.written = text;
    this.#reserve(start + text.length);
    if (text.length <= SHORT) {
      const bytes = this.#bytes;
      const address = this.#input + start;
      let all = 0;
      for (let at = 0; at < text.length; at++) {
        const code = text.charCodeAt(at);
        bytes[address + at] = code;
        all |= code;
      }
      if (all < 0x80) return start + text.length;
    }
    const end = this.#encode(text, start);
    // Searching the bytes is far quicker than searching the string for a lone surrogate.
    if (!this.exports.io_has_replacement(this.#io, end)) return end;
    this.written = escapeSurrogates(text);
    return this.written === text ? end : this.#encode(this.written, start);
  }

  #encode(text: string, start: number): number {
    let rest = text;
    for (let end = start; ; this.#reserve(end + 3 * rest.length)) {
      const room = new Uint8Array(this.#bytes.buffer, this.#input + end, this.#capacity - end);
      const { read, written } = encoder.encodeInto(rest, room);
      end += written;
      if (read === rest.length) return end;
      rest = rest.slice(read);
    }
  }

  /** Calls an export on `length` bytes of input, and throws if it fails. */
  call(run: Export, length = 0, a?: number, b?: number, c?: number): number {
    const result = this.#enter(run, length, a, b, c);
    const words = this.#words;
    const header = this.#io >>> 2;
    this.#text = this.#decode(words[header + 1] as number, words[header + 2] as number);
    this.#textAt = 0;
    this.#wordAt = (words[header + 3] as number) >>> 2;
    this.#wordEnd = this.#wordAt + (words[header + 4] as number);
    if (words[header]) throw exception(this.string(), this.string());
    return result;
  }

  #decode(address: number, length: number): string {
    const bytes = this.#bytes;
    if (length <= SHORT) {
      let text = "";
      let all = 0;
      for (let at = address; at < address + length; at++) {
        text += String.fromCharCode(bytes[at] as number);
        all |= bytes[at] as number;
      }
      if (all < 0x80) return text;
    }
    return decoder.decode(bytes.subarray(address, address + length));
  }

  /** Whether any of the answer is unread. */
  hasMore(): boolean {
    return this.#wordAt < this.#wordEnd;
  }

  word(): number {
    return this.#words[this.#wordAt++] as number;
  }

  string(): string {
    const start = this.#textAt;
    this.#textAt += this.word();
    return this.#text.slice(start, this.#textAt);
  }

  /** Parses the next string, after any `head`. Its large integers are listed next. */
  json<T = Json>(convert: Convert, tail = this.string(), head = ""): T {
    let length = this.word();
    if (length === 0) return JSON.parse(head + tail);
    const spans = [];
    for (; length > 0; length = this.word()) {
      const start = this.word();
      spans.push(start, start + length);
    }
    return parseExactly(head, tail, spans, convert) as T;
  }

  /** The address of the compiled form of a schema and options. It lasts until the next of these. */
  config(schema: string, options: string): number {
    let address = this.#configs.get(schema)?.get(options);
    if (address !== undefined) return address;
    const split = this.write(options);
    address = this.call(this.exports.config_new, this.write(schema, split), split);
    if (++this.#configCount > MAX_CONFIGS) {
      for (const byOptions of this.#configs.values()) {
        for (const old of byOptions.values()) this.exports.config_free(old);
      }
      this.#configs.clear();
      this.#configCount = 1;
    }
    this.#configs.set(schema, (this.#configs.get(schema) ?? new Map()).set(options, address));
    return address;
  }

  /** Frees the object at `address` once `owner` is collected, or when the result is called. */
  own(owner: object, address: number, free: (address: number) => void): () => void {
    let isFreed = false;
    const release = (): void => {
      if (!isFreed && !this.#fault) free(address);
      isFreed = true;
    };
    this.#finalizer?.register(owner, release);
    return release;
  }
}
