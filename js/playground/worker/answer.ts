// Puts a request to json-suture, with the settings that `suture recover` has.

import { Live, type Options, repair, SchemaError, SutureError } from "json-suture";
import { preview, toolNames } from "json-suture/gate";
import type { Answer, Request } from "../protocol.js";
import { layOut } from "./layout.js";
import { notesOf } from "./notes.js";
import { clip, jsonOf } from "./text.js";
import { EMPTY, STREAMING, unjudged, verdictOf } from "./verdict.js";

const BLANK: Answer = {
  verdict: EMPTY,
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

function judge(text: string, options: Options, query: string): Partial<Answer> {
  const found = preview(text, { ...options, ...PASTED, query: query || undefined });
  const verdict = verdictOf(found);
  if (found.status === "failed") return { verdict };
  const { json, marks } = layOut(found.json, notesOf(found));
  const isCut = found.defects.some(({ kind }) => kind === "cut");
  const cut = found.unknown.find(({ reason }) => reason === "cut");
  const cutAt = marks.find(({ path }) => path === cut?.path)?.to ?? json.length;
  return {
    verdict,
    json,
    marks,
    hasUnlisted: found.unlisted,
    focus: isCut ? cutAt : marks[0]?.from,
    others: found.others.map((other) => clip(jsonOf(other), 500)),
    prompt: "prompt" in found ? found.prompt.text : "",
    tool: found.tool,
  };
}

export function answer(request: Request): Answer {
  const { text, isStreaming, query } = request;
  let tools: string[] = [];
  try {
    const schema = readSchema(request.schema);
    tools = schema === undefined ? [] : toolNames(schema);
    const options = { schema, tool: tools.find((name) => name === request.tool) };
    const found = isStreaming ? stream(text, options) : judge(text, options, query);
    return { ...BLANK, ...(text || isStreaming ? found : {}), tools };
  } catch (error) {
    const { message } = error as Error;
    if (!(error instanceof SchemaError)) {
      return { ...BLANK, tools, verdict: unjudged("The text cannot be read.", message) };
    }
    const verdict = unjudged("The schema cannot be used. Correct it, or clear it.", message);
    return { ...BLANK, tools, verdict, schemaProblem: message };
  }
}
