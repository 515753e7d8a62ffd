// `json-suture/gate`: checks a tool call, and asks a model for what was lost.

import { RepairError } from "./errors.js";
import type {
  Answer,
  Checked,
  CheckOptions,
  Outcome,
  Places,
  Preview,
  Prompt,
  PromptOptions,
  RecoverOptions,
  Reply,
  Typed,
  TypedOutcome,
} from "./gate-types.js";
import { compile } from "./generated/gate-wasm.js";
import { type Convert, conversion, jsonText, stringify } from "./json.js";
import { type Exports, loader, type Native } from "./native.js";
import { readRecovery } from "./recovery.js";
import { type SchemaLike, schemaText, standardOf } from "./schema.js";
import { isText, replaceSurrogates } from "./text.js";
import type { Call, Text } from "./types.js";

export { RulesError, SchemaError, SutureError } from "./errors.js";
export type * from "./gate-types.js";
export type {
  ConcernKind,
  Decision,
  DefectClass,
  DefectKind,
  Formats,
  PromptKind,
  Risk,
  Role,
} from "./generated/names.js";

type GateExports = Exports<
  | `check${"" | "_admit"}`
  | "tool_names"
  | "session_places"
  | `session_${"new" | "reply" | "respond" | "fail" | "invalid" | "audit_record" | "outcome"}`,
  "session"
>;

const gate = /* @__PURE__ */ loader<GateExports>(compile);

/** A provider's response, or a message, has one of these. */
const RESPONSE_KEYS = ["choices", "role", "output", "candidates"];

function settingsText(settings: object): string {
  return stringify(settings, (item) => (typeof item === "string" ? replaceSurrogates(item) : item));
}

/** A length that passes the checker's size limit, if `text` does. Such a text is never copied. */
function excess(native: Native<GateExports>, checker: number, text: Text): number | undefined {
  try {
    native.admit(text, native.exports.check_admit, checker);
    return undefined;
  } catch (error) {
    if (error instanceof RepairError) return error.offset + 1;
    throw error;
  }
}

/** Calls an export that takes a checker, the settings for one call, and the call. */
function start(
  native: Native<GateExports>,
  name: "check" | "session_new",
  call: Text | Call,
  { schema, rules, facts, largeIntegers: _, ...options }: CheckOptions,
  settings: object,
): number {
  const isUpdate = typeof call === "object" && call !== null && !isText(call);
  const rulesText = rules === undefined ? undefined : jsonText(rules);
  const checker = native.config(schemaText(schema), settingsText({ ...options, rules: rulesText }));
  const given = isUpdate ? call.text : (call as Text);
  const unread = excess(native, checker, given);
  const text = unread ? "" : given;
  // The gate reads an update's text again, so it needs neither form of the value.
  const input = isUpdate ? stringify({ ...call, text, value: undefined, json: undefined }) : text;
  const split = native.write(settingsText({ ...settings, facts, unread }));
  return native.call(native.exports[name], native.write(input, split), checker, split, +isUpdate);
}

/** Says what is wrong with a call: its text, or a call from the decoder. Gate on `passed`. */
export function check(call: Text | Call, options: CheckOptions = {}): Checked {
  const [native, convert] = [gate(), conversion(options.largeIntegers)];
  start(native, "check", call, options, {});
  const checked = native.json<Checked>(convert);
  if (native.hasMore()) checked.recovery = readRecovery(native, convert);
  return checked;
}

/** The library's recovery of one call, which does no I/O. */
class Session {
  /** What to ask next. There is none once the call is decided. */
  prompt: Prompt | undefined;
  readonly free: () => void;
  readonly #native = gate();
  readonly #address: number;
  readonly #convert: Convert;

  constructor(call: Text | Call, options: PromptOptions, models: number) {
    const { query, context, answers, bind, templates, ...others } = options;
    const { risk, attempts, judge, maxPromptSize, maxRounds, prefill, authored, ...rest } = others;
    this.#convert = conversion(options.largeIntegers);
    this.#address = start(this.#native, "session_new", call, rest, {
      ...{ query, risk, attempts, judge, maxPromptSize, maxRounds, prefill, authored },
      context: context === undefined ? undefined : jsonText(context),
      answers: answers?.map(({ question, answer }) => [question, answer]),
      bind: Object.entries(bind ?? {}).map(([path, value]) => [path, stringify(value)]),
      templates,
      model: models > 0,
      fallback: models > 1,
    });
    this.free = this.#native.own(this, this.#address, this.#native.exports.session_free);
    this.#readPrompt();
  }

  reply(answer: Answer): void {
    const native = this.#native;
    const reply = typeof answer === "string" || answer == null ? { text: answer } : answer;
    if (typeof reply === "object" && RESPONSE_KEYS.some((key) => key in reply)) {
      native.call(native.exports.session_respond, native.write(stringify(reply)), this.#address);
      this.#readPrompt();
      return;
    }
    if (typeof reply !== "object" || !("text" in reply)) {
      throw new TypeError("the model must give a string, an object with its `text`, or a response");
    }
    const { text, cut, ending, withoutPrefill, model } = reply as Reply;
    const split = native.write(settingsText({ cut, ending, withoutPrefill, model }));
    const length = native.write(text ?? "", split);
    native.call(native.exports.session_reply, length, this.#address, split);
    this.#readPrompt();
  }

  /** An error's message may hold a key, so only the name of its class goes into the report. */
  fail(who: string, error: unknown): void {
    const native = this.#native;
    const reason = `${who} threw ${error instanceof Error ? error.constructor.name : typeof error}`;
    native.call(native.exports.session_fail, native.write(reason), this.#address);
    this.#readPrompt();
  }

  invalid(problem: string): void {
    const native = this.#native;
    native.call(native.exports.session_invalid, native.write(problem), this.#address);
  }

  auditRecord(): string {
    this.#native.call(this.#native.exports.session_audit_record, 0, this.#address, Date.now());
    return this.#native.string();
  }

  outcome(errors: unknown[]): Outcome {
    const native = this.#native;
    native.call(native.exports.session_outcome, 0, this.#address);
    return { ...native.json<Outcome>(this.#convert), json: native.string(), errors };
  }

  places(): Places {
    this.#native.call(this.#native.exports.session_places, 0, this.#address);
    return this.#native.json<Places>(this.#convert);
  }

  #readPrompt(): void {
    this.prompt = this.#native.hasMore() ? this.#native.json<Prompt>(this.#convert) : undefined;
  }
}

/** The zod schema that `schema` is, or that it has for the arguments of `tool`. */
function typeOf(schema: unknown, tool: string | null): ReturnType<typeof standardOf> {
  const inTools = [schema].flat().flatMap((item) => {
    const definition = Object(Object(item).function ?? item);
    return definition.name === tool ? Object.values(definition) : [];
  });
  return [schema, ...inTools].map(standardOf).find((type) => type?.validate);
}

/** The first prompt that {@link recover} would send, if it would ask a model at all. */
export function firstPrompt(call: Text | Call, options: PromptOptions = {}): Prompt | undefined {
  const session = new Session(call, options, 1);
  session.free();
  return session.prompt;
}

/** All that {@link recover} knows before it asks a model: its decision, or else its prompt. */
export function preview(call: Text | Call, options: PromptOptions = {}): Preview {
  const session = new Session(call, options, 1);
  try {
    const { prompt } = session;
    if (prompt) session.fail("it", undefined);
    const { decision, concerns, status, tool, json, unknown, defects } = session.outcome([]);
    const next = prompt ? { prompt } : { decision, concerns };
    return { ...next, status, tool, json, unknown, defects, ...session.places() };
  } finally {
    session.free();
  }
}

/** The names of the tools that a schema defines, for the option `tool`. */
export function toolNames(schema: SchemaLike): string[] {
  const [native, names] = [gate(), [] as string[]];
  native.call(native.exports.tool_names, native.write(schemaText(schema)));
  while (native.hasMore()) names.push(native.string());
  return names;
}

/**
 * Decides what to do with a call, and asks the model only for what cannot be inferred.
 * Run the call only if the decision is `execute`.
 */
export async function recover<Arguments>(
  call: Text | Call,
  options: RecoverOptions & { schema: Typed<Arguments> },
): Promise<TypedOutcome<Arguments>>;
export async function recover(call: Text | Call, options?: RecoverOptions): Promise<Outcome>;
export async function recover(call: Text | Call, options: RecoverOptions = {}): Promise<Outcome> {
  const { model, fallback, audit, ...rest } = options;
  for (const [name, given] of Object.entries({ model, fallback, audit })) {
    if (given !== undefined && typeof given !== "function") {
      throw new TypeError(`option ${name}: expected a function`);
    }
  }
  const models = [model, fallback].filter((given) => given !== undefined);
  const session = new Session(call, rest, models.length);
  const errors: unknown[] = [];
  const fail = (who: string, error: unknown): void => {
    errors.push(error);
    session.fail(who, error);
  };
  try {
    while (session.prompt) {
      let answer: Answer;
      try {
        answer = await models[+session.prompt.fallback]?.(session.prompt);
      } catch (error) {
        fail("it", error);
        continue;
      }
      session.reply(answer);
    }
    const plain = session.outcome(errors);
    const hasPassed = plain.decision === "execute" || plain.decision === "review";
    const type = hasPassed ? typeOf(options.schema, plain.tool) : undefined;
    const parsed = await type?.validate?.(plain.arguments);
    if (parsed?.issues) session.invalid(parsed.issues.map(({ message }) => message).join("; "));
    try {
      await audit?.(session.auditRecord());
    } catch (error) {
      fail("audit", error);
    }
    const outcome = session.outcome(errors);
    if (parsed && !parsed.issues) outcome.arguments = parsed.value as Outcome["arguments"];
    return outcome;
  } finally {
    session.free();
  }
}
