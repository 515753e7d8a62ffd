// Puts a request to json-suture, with the settings that `suture recover` has.

import { Live, type Options, repair, SchemaError, SutureError } from "json-suture";
import { type Preview, type PromptOptions, preview, toolNames } from "json-suture/gate";
import type { Answer, Request } from "../protocol.js";
import { clip, jsonOf } from "../text.js";
import { layOut } from "./layout.js";
import { notesOf } from "./notes.js";
import { type Reply, replyIn } from "./reply.js";
import { EMPTY, noCall, STREAMING, unjudged, verdictOf } from "./verdict.js";

const BLANK: Answer = {
  verdict: EMPTY,
  origin: "",
  json: "",
  marks: [],
  hasUnlisted: false,
  focus: undefined,
  others: [],
  prompt: "",
  tools: [],
  tool: null,
  schemaProblem: "",
};

/** A paste often ends in a line ending that the model never wrote, as a file does. */
const PASTED = { ignoreFinalNewline: true };

/** A reply nearly always shows in so much of its start. To decode all of a long list is slow. */
const PROBE = 1 << 16;

/** The schema as valid JSON. Its syntax may be mended, but not guessed at. */
function readSchema(text: string): string | undefined {
  if (!text.trim()) return undefined;
  try {
    return repair(text, { ...PASTED, require: "repaired" }).json;
  } catch (error) {
    throw error instanceof SutureError ? new SchemaError(error.message) : error;
  }
}

function stream(text: string, options: Options): Partial<Answer> {
  const live = new Live(options);
  live.feed(text);
  const json = live.value === null ? "" : layOut(jsonOf(live.value), []).json;
  return { verdict: STREAMING, json, focus: json.length };
}

const isCut = ({ defects }: Preview): boolean => defects.some(({ kind }) => kind === "cut");
const mayRun = (found: Preview): boolean => "decision" in found && found.decision === "execute";

function show(found: Preview): Partial<Answer> {
  const verdict = verdictOf(found);
  if (found.status === "failed") return { verdict };
  const { json, marks } = layOut(found.json, notesOf(found));
  const cut = found.unknown.find(({ reason }) => reason === "cut");
  const cutAt = marks.find(({ path }) => path === cut?.path)?.to ?? json.length;
  return {
    verdict,
    json,
    marks,
    hasUnlisted: found.unlisted,
    focus: isCut(found) ? cutAt : marks[0]?.from,
    others: found.others.map((other) => clip(jsonOf(other), 500)),
    prompt: "prompt" in found ? found.prompt.text : "",
    tool: found.tool,
  };
}

/** Shows the call that most needs a look, so that the banner is green only if all may run. */
function showReply({ calls, errors, source }: Reply, options: PromptOptions): Partial<Answer> {
  const judged = calls.map((call) => ({ name: call.name, found: preview(call, options) }));
  const chosen =
    judged.find(({ found }) => isCut(found)) ??
    judged.find(({ found }) => !mayRun(found)) ??
    judged[0];
  if (!chosen) return { verdict: noCall(errors), origin: source };
  const shown = show(chosen.found);
  const others = judged
    .filter((call) => call !== chosen)
    .map(({ name, found }) => `${verdictOf(found).title}: ${name ?? ""} ${clip(found.json, 500)}`);
  const place = judged.length > 1 ? `, call ${judged.indexOf(chosen) + 1} of ${judged.length}` : "";
  return {
    ...shown,
    origin: `${chosen.name === null ? "JSON" : clip(chosen.name, 60)}${place}. ${source}`,
    others: [...(shown.others ?? []), ...others],
  };
}

function read({ text, isStreaming, query }: Request, options: Options): Partial<Answer> {
  const asked = { ...options, query: query || undefined };
  const judge = (): Preview => preview(text, { ...asked, ...PASTED });
  const isProbed = !isStreaming && text.length > PROBE;
  const found = isProbed && !replyIn(text.slice(0, PROBE), options) ? judge() : undefined;
  // Whatever the rest of the text is, this verdict is true of it.
  if (found?.status === "partial") return show(found);

  const reply = replyIn(text, options);
  if (isStreaming) return stream(reply ? (reply.calls.at(-1)?.text ?? "") : text, options);
  return reply ? showReply(reply, asked) : show(found ?? judge());
}

export function answer(request: Request): Answer {
  const { text, isStreaming } = request;
  let tools: string[] = [];
  try {
    const schema = readSchema(request.schema);
    tools = schema === undefined ? [] : toolNames(schema);
    const options = { schema, tool: tools.find((name) => name === request.tool) };
    const found = read(request, options);
    return { ...BLANK, tool: options.tool ?? null, ...(text || isStreaming ? found : {}), tools };
  } catch (error) {
    const { message } = error as Error;
    if (!(error instanceof SchemaError)) {
      return { ...BLANK, tools, verdict: unjudged("The text cannot be read.", message) };
    }
    const verdict = unjudged("The schema cannot be used. Correct it, or clear it.", message);
    return { ...BLANK, tools, verdict, schemaProblem: message };
  }
}
