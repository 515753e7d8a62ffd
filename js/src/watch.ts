// Drives an exchange from inside the response's body, so that a client which stops reading stops
// the follow-ups too.

import type { Bytes, Ending, Exchange, FinishedCall } from "./exchange.js";
import { finalizer } from "./finalizer.js";

/** What is told of an intervention. `FinishingOptions` describes each. */
export interface Observers {
  onCall: ((call: FinishedCall) => unknown) | undefined;
  audit: ((record: string) => unknown) | undefined;
  log: ((line: string) => unknown) | undefined;
}

/** Sends the client's request again, with another body. */
export type FollowUp = (body: string, signal: AbortSignal) => Promise<Response>;

interface Source {
  read(): Promise<{ done?: boolean | undefined; value?: Uint8Array | undefined }>;
  cancel(reason?: unknown): Promise<unknown>;
}

const ignore = (): void => {};

function sourceOf({ body }: Response): Source | undefined {
  if (!body || body.getReader) return body?.getReader();
  // node-fetch gives one of Node's own streams.
  const stream = body as unknown as AsyncIterable<Uint8Array> & { destroy(): void };
  const chunks = stream[Symbol.asyncIterator]();
  return { read: () => chunks.next(), cancel: async () => stream.destroy() };
}

/** Waits for `work`, or throws as soon as `signal` is aborted, even if the work ignores it. */
export function until<T>(signal: AbortSignal | null | undefined, work: T): Promise<Awaited<T>> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    signal?.addEventListener("abort", abort);
    if (signal?.aborted) abort();
    Promise.resolve(work)
      .then(resolve, reject)
      .then(() => signal?.removeEventListener("abort", abort));
  });
}

/**
 * What a watch holds that must be given back. The client's signal may outlive many responses, so
 * it refers to this and not to the watch, which can then be collected if nobody reads it.
 */
class Lease {
  source: Source | undefined;
  readonly #controller = new AbortController();
  /** Aborted once the lease has ended. */
  readonly signal = this.#controller.signal;
  readonly #client: AbortSignal | null | undefined;
  readonly #free: () => void;

  constructor(client: AbortSignal | null | undefined, free: () => void) {
    this.#client = client;
    this.#free = free;
    client?.addEventListener("abort", this);
  }

  handleEvent(): void {
    this.end(this.#client?.reason);
  }

  end(reason?: unknown): void {
    this.#client?.removeEventListener("abort", this);
    this.source?.cancel(reason).catch(ignore);
    this.source = undefined;
    this.#controller.abort(reason);
    this.#free();
  }
}

const unread = /* @__PURE__ */ finalizer<Lease>((lease) => lease.end());

export class Watch {
  readonly #exchange: Exchange;
  readonly #followUp: FollowUp;
  readonly #observers: Observers;
  readonly #lease: Lease;
  /** Why the last body stopped early, if it did. */
  #broken: { error: unknown } | undefined;

  constructor(
    exchange: Exchange,
    followUp: FollowUp,
    observers: Observers,
    signal: AbortSignal | null | undefined,
  ) {
    this.#exchange = exchange;
    this.#followUp = followUp;
    this.#observers = observers;
    this.#lease = new Lease(signal, exchange.free);
    unread?.register(this, this.#lease);
    if (signal?.aborted) this.#lease.end(signal.reason);
  }

  /** The response for the client, in place of the provider's. */
  async respond(response: Response, bodyHeaders: string[]): Promise<Response> {
    let { status, statusText } = response;
    const headers = new Headers(response.headers);
    // A stream's status is final. Any other may change until the client can have a first byte.
    const isStream = /^text\/event-stream/i.test(headers.get("content-type") ?? "");
    const first = await this.#guarded(async () => {
      this.#lease.source = sourceOf(response);
      this.#lease.signal.throwIfAborted();
      return isStream ? undefined : this.#next();
    });
    const ending = first instanceof Uint8Array ? undefined : first;
    if (!ending?.isPassed) for (const name of bodyHeaders) headers.delete(name);
    if (ending?.error) {
      [status, statusText] = [ending.error.status, ""];
      for (const [name, value] of ending.error.headers) headers.set(name, value);
    }
    return withOrigin(new Response(this.#body(first), { status, statusText, headers }), response);
  }

  #body(first: Bytes | Ending | undefined): ReadableStream<Bytes> {
    let [ready, isOver] = [first, false];
    const pull = async (controller: ReadableStreamDefaultController<Bytes>): Promise<void> => {
      if (!isOver) {
        const next = ready ?? (await this.#guarded(() => this.#next()));
        ready = undefined;
        if (next instanceof Uint8Array) return controller.enqueue(next);
        isOver = true;
        if (!next.isPassed) this.#broken = undefined;
        if (next.body.length > 0) return controller.enqueue(next.body);
      }
      // A reply that broke off and is passed as it is must break off for the client too.
      if (this.#broken) throw this.#broken.error;
      controller.close();
    };
    const cancel = (reason: unknown): void => this.#lease.end(reason);
    return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
  }

  async #guarded<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      this.#lease.end(error);
      throw error;
    }
  }

  /** The exchange, which is freed once the lease has ended. So take it anew after each `await`. */
  get #live(): Exchange {
    this.#lease.signal.throwIfAborted();
    return this.#exchange;
  }

  async #next(): Promise<Bytes | Ending> {
    const lease = this.#lease;
    for (;;) {
      let chunk: Uint8Array | undefined;
      try {
        chunk = (await lease.source?.read())?.value;
      } catch (error) {
        this.#broken = { error };
      }
      if (!chunk) {
        lease.source = undefined;
        const step = this.#live.end();
        if (!step) return this.#conclude();
        await this.#send(step.body, step.wait);
      }
      const bytes = this.#live.feed(chunk ?? "");
      if (bytes.length > 0) return bytes;
    }
  }

  async #send(body: string, wait: number): Promise<void> {
    const lease = this.#lease;
    if (wait > 0) {
      let timer: ReturnType<typeof setTimeout> | undefined;
      const waited = new Promise((resolve) => {
        timer = setTimeout(resolve, wait);
      });
      await until(lease.signal, waited).finally(() => clearTimeout(timer));
    }
    const send = async (): Promise<void> => {
      const response = await this.#followUp(body, lease.signal);
      lease.source = sourceOf(response);
      if (lease.signal.aborted) lease.end();
      this.#live.head(response);
    };
    // The exchange takes the lack of a response for a failed connection, and may try again.
    await until(lease.signal, send().catch(ignore));
  }

  async #conclude(): Promise<Ending> {
    const { onCall, audit, log } = this.#observers;
    const { signal } = this.#lease;
    const { action, calls } = this.#live.summary();
    if (action !== "passed") {
      try {
        for (const call of onCall ? calls : []) {
          const answer = await until(signal, onCall?.(call));
          if (answer || answer === undefined) continue;
          this.#live.veto("it was cut off, and `onCall` refused a finished call");
          break;
        }
      } catch (error) {
        this.#live.veto(`it was cut off, and \`onCall\` threw ${error}`);
      }
      try {
        await until(signal, audit?.(this.#live.auditRecord()));
      } catch (error) {
        this.#live.veto(`its audit record could not be written: ${error}`);
      }
      const { line } = this.#live.summary();
      // A log that fails must not cost the reply.
      (async () => log?.(`json-suture: ${line}`))().catch(ignore);
    }
    const ending = this.#live.ending();
    this.#lease.end();
    return ending;
  }
}

/** Gives `response` the properties of `origin` that a constructor cannot set. */
function withOrigin(response: Response, origin: Response): Response {
  const { url, redirected, type } = origin;
  const clone = (): Response => withOrigin(Response.prototype.clone.call(response), response);
  for (const [name, value] of Object.entries({ url, redirected, type, clone })) {
    Object.defineProperty(response, name, { value, configurable: true, writable: true });
  }
  return response;
}
