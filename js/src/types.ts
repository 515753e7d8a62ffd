// The options and reports of the core. Reports have the keys that the `suture` command prints.

import type {
  Cause,
  Cut,
  Ending,
  ErrorKind,
  FailureKind,
  Family,
  Format,
  InferredBy,
  Reason,
  RepairKind,
  Source,
  Status,
  ViolationKind,
} from "./generated/names.js";
import type { SchemaLike } from "./schema.js";

/** A JSON value. An integer that a `number` cannot hold exactly is a `bigint`. */
export type Json = null | boolean | number | bigint | string | Json[] | { [key: string]: Json };

/** A string, or its bytes. */
export type Text = string | Uint8Array | ArrayBuffer;

/** What an integer beyond `Number.MAX_SAFE_INTEGER` becomes. Only `"number"` rounds. */
export type LargeIntegers = "bigint" | "string" | "number";

/** Every member may be left out, or be `undefined`. */
export type Optional<T> = { [K in keyof T]?: T[K] | undefined };

/** How to read and complete an input. */
export type Options = Optional<{
  /** Completes what it forces, and reports the members that it says are missing. */
  schema: SchemaLike;
  /** Picks a tool from a list. */
  tool: string;
  /** Refuses any lower status, such as with a `StatusError`. */
  require: Status;
  /** What stands in for a value that could not be recovered. `"null"` by default. */
  cut: Cut;
  /** The producer finished, so a last number is whole and closers were only forgotten. */
  ended: boolean;
  /** Allows cuts only: any other damage is an error. */
  strict: boolean;
  /** The families of repair that are errors. */
  refuse: readonly Family[];
  /** Fills absent members from the schema's `default`, which is a guess. */
  useDefaults: boolean;
  /** Converts a value that the schema rejects and has one reading of, such as `"42"` for 42. */
  coerce: boolean;
  /** How many other completions to list. */
  proposals: number;
  /** 512 levels by default. */
  maxDepth: number;
  /** 1 GiB of UTF-8 by default. */
  maxSize: number;
  /** Ignores one final line ending when deciding what was cut. */
  ignoreFinalNewline: boolean;
  /** `"bigint"` by default. */
  largeIntegers: LargeIntegers;
}>;

/** A value that could not be recovered. */
export interface Unknown {
  path: string;
  reason: Reason;
  /** What was received of it. */
  raw?: string;
  /** The values that the schema leaves. */
  candidates?: Json[];
}

/** A value that was not received whole, but that the grammar or the schema forces. */
export interface Inferred {
  path: string;
  by: InferredBy;
}

/** A container that may have had more in it. */
export interface Open {
  path: string;
  /** The optional members that were not seen. */
  may_lack: string[];
}

/** A change to text that was not JSON. */
export interface Repair {
  kind: RepairKind;
  offset: number;
  path: string;
  /** What was removed or replaced. */
  text?: string;
  /** The text had another reading. */
  guess?: true;
}

/**
 * Valid JSON, and an account of everything in it that was not received whole.
 * Paths are JSON Pointers, and offsets count bytes of UTF-8.
 */
export interface Recovery {
  status: Status;
  /** Whether the input ended before the value did. */
  truncated: boolean;
  value: Json;
  /** The value as text, in which numbers keep their spelling and members their order. */
  json: string;
  unknown: Unknown[];
  inferred: Inferred[];
  open: Open[];
  repairs: Repair[];
  /** The other values in the input, if there are any. */
  others?: Json[];
  /** Other completions, if the option `proposals` asked for them and there are any. */
  proposals?: Json[];
  /** How many entries each list leaves out, after its first 100, and how many guesses. */
  unlisted?:
    | { [list in "unknown" | "inferred" | "open" | "repairs" | "others" | "guesses"]?: number }
    | undefined;
  /** If the cut is the only damage: `json` is the first `keep` bytes of the input, then `append`. */
  completion?: { keep: number; append: string };
}

/** One change to a live value. A `set` at an array's length adds an element. */
export type Patch =
  { op: "set"; path: string; value: Json } | { op: "append"; path: string; value: string };

/** The first byte after which no JSON can obey the schema. */
export interface Violation {
  kind: ViolationKind;
  offset: number;
  path: string;
}

/** Part of a response's body, split anywhere, or one event as an SDK's object. */
export type Chunk = Text | object;

export type DecoderOptions = Options &
  Optional<{
    /** Detected from the events by default. */
    format: Format;
    /** Adds the updates `start`, `patch` and `text`, for showing progress. */
    events: boolean;
    /** The server resends all the arguments so far in each event. */
    cumulative: boolean;
    /** 16 MiB by default. */
    maxEventSize: number;
    /** 1,024 by default. */
    maxOpenCalls: number;
  }>;

/** Which call, or which JSON in the reply's text, an update is about. */
export interface Head {
  /** The decoder's own number for it, which patches and violations quote. */
  index: number;
  choice: number;
  source: Source;
  id: string | null;
  name: string | null;
  /** The group of tools that the name is in, if the provider gave one. */
  namespace?: string;
  /** For an `other_call`, the provider's type for it, such as `shell_call`. */
  type?: string;
}

/** Arguments in which no JSON was found, or that passed a limit. */
export interface Failed {
  status: "failed";
  error: { kind: ErrorKind; message: string; offset: number };
}

/** A call's arguments, or the JSON in a reply's text, once nothing more can come. */
export type Call = Head &
  (Recovery | Failed) & {
    /** Only a `call` is one of the client's tools. An `other_call` needs the client's own code. */
    event: "call" | "server_call" | "other_call" | "content";
    stop_reason: string | null;
    ending: Ending;
    /** Why the call must not run, however whole it is. The gate never passes such a call. */
    concern?: string;
    /** What the concern is about. */
    cause?: Cause;
    violation?: Violation;
    /** The text that was recovered from. */
    text: string;
  };

/** One thing that a provider's stream has brought. */
export type Update =
  | Call
  | ({ event: "start" } & Head)
  | ({ event: "patch"; index: number } & Patch)
  | { event: "text"; choice: number; text: string }
  | { event: "reasoning"; text: string }
  | { event: "arguments"; index: number; text: string }
  | ({ event: "violation"; index: number } & Violation)
  | {
      event: "error";
      status: "failed";
      stop_reason: string | null;
      error: { kind: FailureKind; message: string; code?: string; offset: number };
    }
  | {
      event: "end";
      format: Format | null;
      stop_reason: string | null;
      ending: Ending;
      output_tokens: number | null;
    };
