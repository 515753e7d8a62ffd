import { isText } from "./text.js";
import type { Chunk, DecoderOptions, Update } from "./types.js";

/** A `fetch` response or its body, an SDK's stream, any iterable of chunks, or one whole reply. */
export type ChunkSource = AsyncIterable<Chunk> | Iterable<Chunk> | Chunk;

/** Not every browser can iterate over a `ReadableStream`. */
async function* read(stream: ReadableStream<Chunk>): AsyncGenerator<Chunk> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    // This closes the connection if the caller stopped early. A stream that failed has thrown.
    reader.cancel().catch(() => {});
  }
}

function chunksOf(source: ChunkSource): AsyncIterable<Chunk> | Iterable<Chunk> {
  if (isText(source) || typeof source !== "object" || source === null) return [source];
  if ("getReader" in source) return read(source as ReadableStream<Chunk>);
  if (Symbol.asyncIterator in source) return source as AsyncIterable<Chunk>;
  if (Symbol.iterator in source) return source as Iterable<Chunk>;
  if ("bodyUsed" in source) return chunksOf((source as Response).body ?? []);
  return [source];
}

/**
 * Decodes a provider's reply. If the source throws, as when the connection drops, the calls that
 * were open are delivered first. Leaving the loop early cancels the source.
 */
export async function* decode(
  source: ChunkSource | PromiseLike<ChunkSource>,
  options?: DecoderOptions,
): AsyncGenerator<Update, void, undefined> {
  const chunks = chunksOf(await source);
  // The providers' formats are a module of their own, which only those who decode have to load.
  const { Decoder } = await import("./decoder.js");
  const decoder = new Decoder(options);
  try {
    for await (const chunk of chunks) {
      for (const update of decoder.feed(chunk)) yield update;
      if (decoder.isFinished) break;
    }
  } catch (error) {
    yield* decoder.finish();
    throw error;
  }
  yield* decoder.finish();
}
