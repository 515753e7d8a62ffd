// `json-suture/fetch`: a `fetch` that finishes the replies that a token limit cuts.

import { type Bytes, Exchange, type FinishedCall, setUp, watches } from "./exchange.js";
import { type FollowUp, until, Watch } from "./watch.js";

export type { FinishedCall };

export interface FinishingOptions {
  /** Sends every request, follow-ups included. By default, the global `fetch` as it is now. */
  fetch?: typeof fetch | undefined;
  /** The most follow-ups for one reply. */
  maxRounds?: number | undefined;
  /** The most tokens that the follow-ups for one reply may write together. */
  maxTokens?: number | undefined;
  /**
   * Sees each finished call before the client can run it, and no call that arrived whole. It may be
   * async. If it throws, or gives `false` or another falsy value but `undefined`, the client gets
   * an error in place of the reply.
   */
  onCall?: ((call: FinishedCall) => unknown) | undefined;
  /**
   * Stores the audit record of each intervention, which is JSON with no line ending. It may be async.
   * If it throws, the client gets an error in place of the reply.
   */
  audit?: ((record: string) => unknown) | undefined;
  /** Takes one line for each intervention. By default it is `console.error`; `false` is silent. */
  log?: ((line: string) => unknown) | false | undefined;
}

/**
 * Gives a `fetch` for a model's SDK. A reply that is cut inside a tool call or structured output
 * arrives as if it had never been cut, or else as the provider's kind of error. Everything else
 * passes as it is.
 *
 * @example
 * const openai = createOpenAI({ fetch: finishing() });
 */
export function finishing(options: FinishingOptions = {}): typeof fetch {
  if (typeof options !== "object" || options === null) {
    throw new TypeError("expected an object of options, such as { fetch }");
  }
  const { fetch: send = fetch, onCall, audit, log: given = toConsole, ...budget } = options;
  const log = given === false ? undefined : given;
  for (const [name, value] of Object.entries({ fetch: send, onCall, audit, log })) {
    if (value !== undefined && typeof value !== "function") {
      throw new TypeError(`option ${name}: expected a function`);
    }
  }
  const setup = setUp(budget);

  async function watch(url: string, input: RequestInfo | URL, own: RequestInit | undefined) {
    const request = isRequest(input) ? input : undefined;
    // The caller may change these while the reply is under way.
    const [init, headers] = [{ ...own }, new Headers(own?.headers ?? request?.headers)];
    const signal = init.signal === undefined ? request?.signal : init.signal;
    const body = await until(signal, read(init.body ?? request?.clone().body));
    const isUsedUp = body !== undefined && isStream(init.body);
    const response = await send(input, isUsedUp ? { ...init, body } : own);
    const exchange = body && response.ok && response.body && Exchange.start(url, body, setup);
    if (!exchange) return response;

    for (const name of setup.bodyHeaders) headers.delete(name);
    const followUp: FollowUp = (body, signal) => {
      // A plain object, since many a wrapper of `fetch` spreads the headers.
      const changes = { body, signal, headers: Object.fromEntries(headers) };
      const Class = request?.constructor as typeof Request;
      return send(request ? new Class(request, changes) : url, { ...init, ...changes });
    };
    const observers = { onCall, audit, log };
    return new Watch(exchange, followUp, observers, signal).respond(response, setup.bodyHeaders);
  }

  return (...args) => {
    const [input, init] = args;
    const [url, method] = isRequest(input) ? [input.url, input.method] : [String(input), "GET"];
    const isWatched = (init?.method ?? method).toUpperCase() === "POST" && watches(url);
    return isWatched ? watch(url, input, init) : send(...args);
  };
}

function toConsole(line: string): void {
  console.error("%s", line);
}

/** Not `instanceof`, since packages such as undici have a class of their own. */
function isRequest(input: RequestInfo | URL): input is Request {
  return typeof input === "object" && input !== null && "url" in input;
}

/** Whether reading `body` uses it up. */
function isStream(body: unknown): boolean {
  return body instanceof ReadableStream || Symbol.asyncIterator in Object(body);
}

/** The content of a request's body, unless it is a form, which is never JSON. */
async function read(body: BodyInit | null | undefined): Promise<string | Bytes | undefined> {
  if (typeof body === "string") return body;
  if (!body || "getAll" in Object(body)) return undefined;
  return new Uint8Array(await new Response(body).arrayBuffer());
}
