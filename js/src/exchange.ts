// The library's `Exchange` and its outcome. `native/finish.rs` is the other side.

import { compile } from "./generated/fetch-wasm.js";
import { conversion } from "./json.js";
import { type Exports, loader, type Native } from "./native.js";
import type { Json } from "./types.js";

type FinishExports = Exports<
  | `finish_${"setup" | "watches"}`
  | `exchange_${"new" | "head" | "feed" | "end"}`
  | `outcome_${"summary" | "veto" | "audit" | "response"}`,
  "exchange"
>;

const instance = /* @__PURE__ */ loader<FinishExports>(compile);

export type Bytes = Uint8Array<ArrayBuffer>;

/** A call, or structured output, that was not whole in the model's first reply. */
export interface FinishedCall {
  /** The tool. Structured output has none. */
  name: string | null;
  /** The id that the client gets. */
  id: string | null;
  /** An integer that a number cannot hold is a `bigint`. */
  arguments: Json;
  /** The arguments, as the model spelled them. */
  json: string;
}

/** What the client still lacks. A status, with its headers, replaces the provider's. */
export interface Ending {
  body: Bytes;
  isPassed: boolean;
  error?: { status: number; headers: [string, string][] };
}

export interface Setup {
  /** The options of the budget, as JSON. */
  budget: string;
  /** The headers that describe one body, and so no other. */
  bodyHeaders: string[];
}

/** Checks the options of the budget. */
export function setUp(budget: object): Setup {
  const native = instance();
  // JSON would leave a function out, and a hook with a misspelt name must not go unnoticed.
  const json = JSON.stringify(budget, (_, value) =>
    typeof value === "function" ? "a function" : value,
  );
  native.call(native.exports.finish_setup, native.write(json));
  const setup: Setup = { budget: json, bodyHeaders: [] };
  while (native.hasMore()) setup.bodyHeaders.push(native.string());
  return setup;
}

/** Whether a POST to `url` may have a reply to finish. */
export function watches(url: string): boolean {
  const native = instance();
  return native.call(native.exports.finish_watches, native.write(url)) > 0;
}

export class Exchange {
  /** Frees it. This function does not keep the exchange from being collected. */
  readonly free: () => void;
  readonly #native: Native<FinishExports>;
  readonly #address: number;

  /** There is none for a request without tools or structured output. */
  static start(url: string, request: string | Bytes, setup: Setup): Exchange | undefined {
    const native = instance();
    const urlAt = native.write(setup.budget);
    const requestAt = native.write(url, urlAt);
    const length = native.write(request, requestAt);
    const address = native.call(native.exports.exchange_new, length, urlAt, requestAt);
    return address === 0 ? undefined : new Exchange(native, address);
  }

  private constructor(native: Native<FinishExports>, address: number) {
    this.#native = native;
    this.#address = address;
    this.free = native.own(this, address, native.exports.exchange_free);
  }

  head({ status, headers }: Response): void {
    let lines = "";
    headers.forEach((value, name) => {
      lines += `${name}:${value}\n`;
    });
    this.#call("exchange_head", lines, status);
  }

  /** Gives the bytes that the client may have now. */
  feed(chunk: string | Uint8Array): Bytes {
    this.#call("exchange_feed", chunk);
    return this.#bytes();
  }

  /** Gives a follow-up and the milliseconds to wait before it, or nothing once there is an outcome. */
  end(): { body: string; wait: number } | undefined {
    if (this.#call("exchange_end")) return undefined;
    return { body: this.#native.string(), wait: this.#native.word() };
  }

  summary(): { action: string; line: string; calls: FinishedCall[] } {
    const native = this.#native;
    this.#call("outcome_summary");
    const optional = (): string | null => (native.word() ? native.string() : null);
    const summary = { action: native.string(), line: native.string(), calls: [] as FinishedCall[] };
    while (native.hasMore()) {
      const [name, id, json] = [optional(), optional(), native.string()];
      summary.calls.push({ name, id, arguments: native.json(conversion(), json), json });
    }
    return summary;
  }

  veto(reason: string): void {
    this.#call("outcome_veto", reason);
  }

  auditRecord(): string {
    this.#call("outcome_audit", "", Date.now());
    return this.#native.string();
  }

  ending(): Ending {
    const native = this.#native;
    this.#call("outcome_response");
    const isPassed = native.string() === "passed";
    const body = this.#bytes();
    if (!native.hasMore()) return { body, isPassed };
    const error = { status: native.word(), headers: [] as [string, string][] };
    while (native.hasMore()) error.headers.push([native.string(), native.string()]);
    return { body, isPassed, error };
  }

  #call(
    name: `exchange_${"head" | "feed" | "end"}` | Extract<keyof FinishExports, `outcome_${string}`>,
    input: string | Uint8Array = "",
    argument?: number,
  ): number {
    const native = this.#native;
    return native.call(native.exports[name], native.write(input), this.#address, argument);
  }

  /** Copies the bytes whose place is next in the answer. */
  #bytes(): Bytes {
    const native = this.#native;
    return new Uint8Array(native.exports.memory.buffer, native.word(), native.word()).slice();
  }
}
