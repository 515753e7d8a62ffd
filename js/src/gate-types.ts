// The options and reports of the gate. Reports have the keys that the `suture` command prints.

import type {
  ConcernKind,
  Decision,
  DefectClass,
  DefectKind,
  Ending,
  Formats,
  PromptKind,
  Risk,
  Status,
} from "./generated/names.js";
import type { Json, Optional, Options, Recovery, Unknown } from "./types.js";

export type CheckOptions = Options &
  Optional<{
    /** A rules file, as an object or as JSON text. */
    rules: object | string;
    /** What the application knows, which rules read as `facts`. No model is shown it. */
    facts: object;
    /** How strictly the keyword `format` is held to. `"strict"` by default. */
    formats: Formats;
    /** Refuses a call with more values than this; a million by default. */
    maxValues: number;
  }>;

/** One thing that is wrong with a call. Its `message` is worded to go back to a model. */
export interface Defect {
  class: DefectClass;
  kind: DefectKind;
  path: string;
  message: string;
  offset?: number;
  schema_path?: string;
  rule?: string;
  fields?: string[];
}

/** A rule that could not be evaluated. It is no defect, but the call has not passed. */
export interface Unevaluated {
  rule: string;
  class: DefectClass;
  fields: string[];
  message: string;
}

export interface Findings {
  /** The call has no defect, and every rule could be evaluated. */
  passed: boolean;
  /** The earliest class that has a defect. */
  primary: DefectClass | null;
  defects: Defect[];
  unevaluated: Unevaluated[];
}

/** What is wrong with a call, if anything. */
export interface Checked extends Findings {
  /** The recovery of the call's text, if a value could be read. */
  recovery?: Recovery;
}

type Part = { type: "text"; text: string } | { type: "image_url"; image_url: { url: string } };
type ToolCall = { id: string; type: "function"; function: { name: string; arguments: string } };

/** One turn of a chat, in the form of OpenAI's Chat Completions. */
export type Message =
  | { role: "system"; content: string }
  | { role: "user"; content: string | Part[] }
  | { role: "assistant"; content: string; tool_calls?: ToolCall[] }
  | { role: "tool"; content: string; tool_call_id: string };

/** A tool, in the form of OpenAI's Chat Completions. */
export interface Tool {
  type: "function";
  function: { name: string; description?: string; parameters: { [keyword: string]: Json } };
}

/**
 * What to ask a model: send `messages` and `schema`, or just `text`. If it has `tools`, it is best
 * to send those with `conversation` instead. No earlier prompt is needed.
 */
export interface Prompt {
  kind: PromptKind;
  /** The whole prompt as one user message. */
  text: string;
  /** The prompt as a chat. With the option `prefill`, the last may be the start of the reply. */
  messages: Message[];
  /** A JSON Schema for the reply to `text`. Do not send it with a prefill. */
  schema: { [keyword: string]: Json } | null;
  /** The start of the reply, if the last message is one. */
  prefill: string | null;
  /** For a second answer, the tool that was called. */
  tools: Tool[] | null;
  /** The user's own conversation, to send with `tools`. */
  conversation: Message[];
  /** Whether it is for the fallback model. */
  fallback: boolean;
}

/** A model's answer, where its text alone is not enough. */
export type Reply = { text: string | null | undefined } & Optional<{
  /** It stopped at a token limit. */
  cut: boolean;
  /** How it ended, where `cut` is not enough. Nothing from a `"failed"` reply is executed. */
  ending: Ending;
  /** The prompt's `text` was sent, and not its prefill. */
  withoutPrefill: boolean;
  /** The model's name, for the audit record. */
  model: string;
}>;

/** A provider's whole response, or a chat message, which may have tool calls. */
export type ProviderResponse =
  { choices: unknown } | { role: unknown } | { output: unknown } | { candidates?: unknown };

export type Answer = Reply | ProviderResponse | string | null | undefined;

/** Sends a prompt to a model. If it throws, the recovery goes on without its answer. */
export type Model = (prompt: Prompt) => Answer | PromiseLike<Answer>;

export type PromptOptions = CheckOptions &
  Optional<{
    /** What the user asked for. */
    query: string;
    /** The conversation, as text or as messages. */
    context: unknown;
    /** What the user answered after each `clarify`. */
    answers: readonly { question: string; answer: string }[];
    /** Arguments that the application knows, by JSON Pointer. No model can set them. */
    bind: Readonly<Record<string, Json>>;
    /** `"low"` by default. At `"medium"`, no model's answer is executed. */
    risk: Risk;
    /** For each model; 3 by default. */
    attempts: number;
    /** How many cut replies may be joined on, which use no attempt; 16 by default. */
    maxRounds: number;
    /** Ends the messages with the call so far, for servers that let a model go on from there. */
    prefill: boolean;
    /** Pointers to what the model composes and does not quote, such as a file. `""` is the root. */
    authored: readonly string[];
    /** Asks in a separate prompt for drift from the user's intent. */
    judge: boolean;
    /** Replaces the built-in templates. */
    templates: Partial<Record<PromptKind, string>>;
    /** Escalates instead of sending more; 1 MiB by default. */
    maxPromptSize: number;
  }>;

export type RecoverOptions = PromptOptions &
  Optional<{
    /** Without one, a call that needs a model's help is `escalate`. */
    model: Model;
    /** Is asked once the attempts of `model` are used up. */
    fallback: Model;
    /** Stores the audit record, one line of JSON. If it throws, `execute` becomes `review`. */
    audit: (record: string) => unknown;
  }>;

/** A reason why the decision is not `execute`. */
export interface Concern {
  kind: ConcernKind;
  path: string;
  message: string;
}

/** A decision and its arguments. The findings are those of the call as it came. */
export interface Outcome extends Findings {
  decision: Decision;
  arguments: Json;
  /** The arguments as text, in which numbers keep their spelling. */
  json: string;
  /** The values that are still unknown. */
  unknown: Unknown[];
  /** The values that a model supplied, and whether each was found in the conversation. */
  filled: { path: string; value: Json; found: boolean }[];
  changes: { path: string; from?: Json; to?: Json }[];
  concerns: Concern[];
  /** Where a string or a list was continued, and whether each join is certain. */
  seams: { path: string; offset: number; repeated: number; proved: boolean }[];
  /** How many cut replies were joined on. */
  rounds: number;
  authored: string[];
  /** What to ask the user, after `clarify`. */
  question: string | null;
  ruled_out: string[];
  bound: string[];
  answers: { question: string; answer: string }[];
  /** How often a model was asked. */
  attempts: number;
  tool: string | null;
  /** The id of a call from the decoder. */
  id?: string;
  namespace?: string;
  risk: Risk;
  status: Status | "failed";
  /** What `model`, `fallback` and `audit` threw. */
  errors: unknown[];
}

/** What was not received as it stands. A repair to the text around the arguments is at the root. */
export interface Places extends Pick<Recovery, "inferred" | "open" | "repairs"> {
  /** The other values in the text. */
  others: Json[];
  /** Whether any of these lists, or `unknown`, leaves entries out. */
  unlisted: boolean;
}

/** A call before any model is asked. Paths are into the arguments, which are `json`. */
export type Preview = Pick<Outcome, "status" | "tool" | "json" | "unknown" | "defects"> &
  Places &
  ({ prompt: Prompt } | Pick<Outcome, "decision" | "concerns">);

/** An outcome under a zod schema, whose arguments are parsed by it if they passed. */
export type TypedOutcome<Arguments> =
  | (Omit<Outcome, "arguments"> & { decision: "execute" | "review"; arguments: Arguments })
  | (Outcome & { decision: Exclude<Decision, "execute" | "review"> });

/** A zod schema, or any other that implements Standard Schema. */
export interface Typed<Arguments> {
  "~standard": { types?: { output: Arguments } | undefined };
}
