// A provider's response or stream, as the library's decoder reads it.

import type { Call, Options } from "json-suture";
import { Decoder } from "json-suture/decoder";
import { clip } from "../text.js";

export interface Reply {
  /** The calls that are the user's to run or, if there are none, the JSON in the reply's text. */
  calls: Call[];
  errors: string[];
  /** Its format and stop reason, in words. */
  source: string;
}

/** The reply that `text` is, if it is one. */
export function replyIn(text: string, options: Options): Reply | undefined {
  const decoder = new Decoder(options);
  const updates = [...decoder.feed(text), ...decoder.finish()];
  const end = updates.find((update) => update.event === "end");
  if (!end?.format) return undefined;
  const own = updates.filter(({ event }) => event === "call" || event === "other_call");
  const content = updates.filter(({ event }) => event === "content");
  return {
    calls: (own.length > 0 ? own : content) as Call[],
    errors: updates.flatMap((update) => (update.event === "error" ? update.error.message : [])),
    source: `Format: ${end.format}. Stop reason: ${clip(end.stop_reason ?? "none", 60)}.`,
  };
}
