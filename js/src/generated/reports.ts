// Generated from the library's types by src/serialize/bindings.rs. Do not edit.

import type { Message, Tool } from "../gate-types.js";
import type { Json } from "../types.js";
import type {
  Cause,
  ConcernKind,
  Decision,
  DefectClass,
  DefectKind,
  Ending,
  FailureKind,
  Format,
  InferredBy,
  PromptKind,
  Reason,
  RepairKind,
  Risk,
  Source,
  Status,
  ViolationKind,
} from "./names.js";

/**
 * A call's arguments, or the JSON in a reply's text, once nothing more can come.
 *
 * To check or recover it, give all of it to `Checker::check_streamed` or `Request::streamed`. Its
 * `text` alone lacks the tool's name, and what only the stream could show.
 */
export type CallReport = {
  /** The provider's stop reason, in its own words. */
  stop_reason: string | null,
  /** What that reason amounts to. */
  ending: Ending,
  /**
   * Why it must not run, however whole it is: the provider took it back, say, or gave a stop
   * reason that is not known to be safe. A check never passes such a call.
   */
  concern?: string,
  /** What the concern is about, if there is one. */
  cause?: Cause,
  /** The first place where the text broke the tool's schema. Having none is no proof of validity. */
  violation?: Violation,
  /**
   * The text that was recovered from. Arguments that arrived parsed, and may have been cut,
   * lack their last brace, so that whatever reads this text again comes to the same verdict.
   */
  text: string,
  /** The decoder's own number for it, from 0. Patches and violations quote it. */
  index: number,
  /** Which of the reply's choices or candidates it is in. */
  choice: number,
  /** Where it was. */
  source: Source,
  /** The id that a tool's result must quote, if there is one. */
  id: string | null,
  /** The tool's name, if it arrived whole. */
  name: string | null,
  /** The group of tools that the name is in, if the provider gave one. */
  namespace?: string,
  /** For `Source::Other`, the provider's type for it, such as `shell_call`. */
  type?: string,
};

/** One difference that a repair makes, as we computed it. */
export type Change = {
  /** Where it is. */
  path: string,
  /** The value before, as JSON, unless it was added. */
  from?: Json,
  /** The value after, as JSON, unless it was removed. */
  to?: Json,
};

/** What is wrong with one call, if anything. */
export type Checked = {
  /** With the option `coerce`, the values that were converted. */
  coerced?: Array<Repair>,
  /** With the option `coerce`, the converted arguments: run these, and not the call as it came. */
  arguments?: Json,
  /** The earliest class that has a defect. */
  primary: DefectClass | null,
  defects: Array<Defect>,
  unevaluated: Array<Unevaluated>,
  /** The call has no defect, and every rule could be evaluated. */
  passed: boolean,
};

/** The edit that turns the input into the output, when the cut is the only damage. */
export type Completion = {
  /** How many of the input's bytes to keep: all the leading characters that it shares. */
  keep: number,
  /** What follows them. */
  append: string,
};

/** A reason why the decision is not `execute`. */
export type Concern = {
  /** What it is about. */
  kind: ConcernKind,
  /** The value that it is about; empty for the whole call. */
  path: string,
  /** The reason, for people. */
  message: string,
};

/** One thing that is wrong with a call. */
export type Defect = {
  class: DefectClass,
  kind: DefectKind,
  path: string,
  /** It is worded to go back to a model. */
  message: string,
  offset?: number,
  schema_path?: string,
  rule?: string,
  /** The fields that the rule is about, if there is a rule. */
  fields?: Array<string>,
};

/** The end of the input. */
export type End = {
  /** The format of the events, if any was recognized. */
  format: Format | null,
  /** The last reply's stop reason. */
  stop_reason: string | null,
  /** How that reply ended. */
  ending: Ending,
  /** The tokens that the provider says it generated. */
  output_tokens: number | null,
};

/** Something that went wrong with the stream. The calls so far are still delivered. */
export type Failure = {
  stop_reason: string | null,
  status: "failed",
  error: FailureDetails,
};

export type FailureDetails = {
  kind: FailureKind,
  message: string,
  code?: string,
  offset: number,
};

/** A value that a model supplied. */
export type Filled = {
  /** Where it is. */
  path: string,
  /** The value, as JSON. */
  value: Json,
  /** Whether all of it is found, as whole tokens, in the query, the context or an answer. */
  found: boolean,
};

/** What a check found. */
export type Findings = {
  /** The earliest class that has a defect. */
  primary: DefectClass | null,
  defects: Array<Defect>,
  unevaluated: Array<Unevaluated>,
  /** The call has no defect, and every rule could be evaluated. */
  passed: boolean,
};

/** Which call, or which content, an update is about. */
export type Head = {
  /** The decoder's own number for it, from 0. Patches and violations quote it. */
  index: number,
  /** Which of the reply's choices or candidates it is in. */
  choice: number,
  /** Where it was. */
  source: Source,
  /** The id that a tool's result must quote, if there is one. */
  id: string | null,
  /** The tool's name, if it arrived whole. */
  name: string | null,
  /** The group of tools that the name is in, if the provider gave one. */
  namespace?: string,
  /** For `Source::Other`, the provider's type for it, such as `shell_call`. */
  type?: string,
};

/** A value that was not received whole, but that the grammar or the schema forces. */
export type Inferred = {
  /** Where it is. */
  path: string,
  /** What forced it. */
  by: InferredBy,
};

/** A container that may have had more in it. */
export type Open = {
  /** Where it is. */
  path: string,
  /** The first 100 optional members that the schema declares and that were not seen. */
  may_lack: Array<string>,
};

/** A decision, the arguments that it is about, and how it was reached. */
export type Outcome = {
  decision: Decision,
  /** Only after `execute` or `review` have they passed. */
  arguments: Json,
  /** The values that are still unknown. */
  unknown: Array<Unknown>,
  /** The values that a model supplied. */
  filled: Array<Filled>,
  /** How often a model was asked. */
  attempts: number,
  /** What to ask the user, after `clarify`. */
  question: string | null,
  concerns: Array<Concern>,
  changes: Array<Change>,
  ruled_out: Array<string>,
  /** Where a string or a list was continued. */
  seams: Array<Seam>,
  /** How many cut replies were joined on. */
  rounds: number,
  authored: Array<string>,
  bound: Array<string>,
  answers: Array<UserAnswer>,
  tool: string | null,
  /** The id of a call from the decoder. */
  id?: string,
  namespace?: string,
  risk: Risk,
  status: Status | "failed",
  /** With the option `coerce`, the values that were converted. */
  coerced?: Array<Repair>,
  /** The earliest class that has a defect. */
  primary: DefectClass | null,
  defects: Array<Defect>,
  unevaluated: Array<Unevaluated>,
  /** The call has no defect, and every rule could be evaluated. */
  passed: boolean,
};

/** One change to a `Live` value. Applied in order to `null`, they rebuild it. */
export type Patch = {
  "op": "set",
  /** The place that changes. */
  path: string,
  /** The value, as JSON, so that a number keeps its spelling. */
  value: Json,
} | {
  "op": "append",
  /** The place that changes. */
  path: string,
  /** The text, decoded. */
  value: string,
};

/**
 * What to ask a model: send the `messages` and the `schema`, or just the `text`. If it has `tools`,
 * it is best to send those with the `conversation` instead. No earlier prompt is needed.
 */
export type Prompt = {
  kind: PromptKind,
  /** The whole prompt as one user message. */
  text: string,
  /** The prompt as a chat. With the option `prefill`, the last may be the start of the reply. */
  messages: Array<Message>,
  /** A JSON Schema for the reply to `text`. Do not send it with a prefill. */
  schema: {
    [keyword: string]: Json
  } | null,
  /** The start of the reply, if the last message is one. */
  prefill: string | null,
  /** For a second answer, the tool that was called. */
  tools: Array<Tool> | null,
  /** The user's own conversation, to send with `tools`. */
  conversation: Array<Message>,
  /** Whether it is for the fallback model. */
  fallback: boolean,
};

/** The report of a recovery. Paths are JSON Pointers, and offsets count bytes of UTF-8. */
export type RecoveryReport = {
  status: Status,
  /** Whether the input ended before the value did. */
  truncated: boolean,
  value: Json,
  unknown: Array<Unknown>,
  inferred: Array<Inferred>,
  open: Array<Open>,
  repairs: Array<Repair>,
  /** The other values in the input, if there are any. */
  others?: Array<Json>,
  /** Other completions, if the option `proposals` asked for them and there are any. */
  proposals?: Array<Json>,
  /** How many entries each list leaves out, after its first 100, and how many guesses. */
  unlisted?: Unlisted | undefined,
  /** If the cut is the only damage: the output is the first `keep` bytes of the input, then `append`. */
  completion?: Completion,
};

/** A change to text that was not JSON. */
export type Repair = {
  /** What was wrong. */
  kind: RepairKind,
  /** Where, in bytes from the start of the input. UTF-16 input is counted as UTF-8. */
  offset: number,
  /** The value or container that it is in. */
  path: string,
  /** The text that was removed or replaced. */
  text?: string,
  /** Whether another reader could have taken it differently. */
  guess?: true,
};

/** A place where a model's reply was joined on to a cut string or list. */
export type Seam = {
  /** The string or the list. */
  path: string,
  /** How much of it there was before: bytes of the decoded string, or whole elements. */
  offset: number,
  /** How many bytes or elements at the start of the reply were dropped as a repeat. */
  repeated: number,
  /** Whether the join is certain, by a prefill or by a repeat that lines up in only one way. */
  proved: boolean,
};

/** A rule that could not be evaluated. It is no violation, but the call has not passed. */
export type Unevaluated = {
  /** The rule's name. */
  rule: string,
  /** The class that a violation would have had. */
  class: DefectClass,
  /** The fields that the rule is about. */
  fields: Array<string>,
  /** What stood in the way. */
  message: string,
};

/** A value that could not be recovered. */
export type Unknown = {
  /** Where it is, or would have been. */
  path: string,
  /** Why it is not known. */
  reason: Reason,
  /**
   * What was received of it. A string's text is decoded, up to its last whole character.
   * Of an element that `Cut::Item` left out, it is the JSON as it came.
   */
  raw?: string,
  /** The values that the schema leaves, as JSON, if it lists them: the 100 shortest. */
  candidates?: Array<Json>,
};

/** The counts of what a report's lists leave out. */
export type Unlisted = {
  unknown?: number,
  inferred?: number,
  open?: number,
  repairs?: number,
  others?: number,
  guesses?: number,
};

/** One thing that a stream has brought. */
export type Update = {
  "event": "start"
} & Head | {
  "event": "patch",
  /** The `Head::index` of the value. */
  index: number,
} & ({
  "op": "set",
  /** The place that changes. */
  path: string,
  /** The value, as JSON, so that a number keeps its spelling. */
  value: Json,
} | {
  "op": "append",
  /** The place that changes. */
  path: string,
  /** The text, decoded. */
  value: string,
}) | {
  "event": "text",
  /** Which of the reply's choices or candidates it is in. */
  choice: number,
  /** The piece. */
  text: string,
} | {
  "event": "reasoning",
  /** The piece. */
  text: string,
} | {
  "event": "arguments",
  /** The `Head::index` of the call. */
  index: number,
  /** The piece. */
  text: string,
} | {
  "event": "violation",
  /** The `Head::index` of the value. */
  index: number,
  /** What is wrong. */
  kind: ViolationKind,
  /** The first byte that no valid text has, counted from the start of the input. */
  offset: number,
  /** A JSON Pointer to the value; for a key or a count, to the container. */
  path: string,
} | {
  "event": "call"
} & CallReport | {
  "event": "server_call"
} & CallReport | {
  "event": "other_call"
} & CallReport | {
  "event": "content"
} & CallReport | {
  "event": "error"
} & Failure | {
  "event": "end"
} & End;

/** What the user answered after a `clarify`. */
export type UserAnswer = {
  question: string,
  answer: string,
};

/** The place where an input lost its last way to obey the schema. */
export type Violation = {
  /** What is wrong. */
  kind: ViolationKind,
  /** The first byte that no valid text has, counted from the start of the input. */
  offset: number,
  /** A JSON Pointer to the value; for a key or a count, to the container. */
  path: string,
};
