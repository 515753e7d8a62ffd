// The options of the core, and what JavaScript adds to the reports, whose types are generated.

import type { Cut, ErrorKind, Family, Format, Status } from "./generated/names.js";
import type * as reports from "./generated/reports.js";
import type { SchemaLike } from "./schema.js";

export type {
  Head,
  Inferred,
  Open,
  Patch,
  Repair,
  Unknown,
  Violation,
} from "./generated/reports.js";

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

/**
 * Valid JSON, and an account of everything in it that was not received whole.
 * Paths are JSON Pointers, and offsets count bytes of UTF-8.
 */
export interface Recovery extends reports.RecoveryReport {
  /** The value as text, in which numbers keep their spelling and members their order. */
  json: string;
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

/** Arguments in which no JSON was found, or that passed a limit. */
export interface Failed {
  status: "failed";
  error: { kind: ErrorKind; message: string; offset: number };
}

/** A call's arguments, or the JSON in a reply's text, once nothing more can come. */
export type Call = Extract<reports.Update, reports.CallReport> & (Recovery | Failed);

/** One thing that a provider's stream has brought. */
export type Update = Call | Exclude<reports.Update, reports.CallReport>;
