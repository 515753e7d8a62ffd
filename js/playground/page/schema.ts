// What the page says of the schema: the sign above the text, the choice of tool, and any problem.

import type { Answer } from "../protocol.js";
import { byId, changeDetector, counted, setText } from "./dom.js";
import type { Draft } from "./drafts.js";

const hasNewTools = changeDetector();

function signOf({ tools, tool, schemaProblem }: Answer, { schema }: Draft): [string, string] {
  if (schemaProblem) return ["bad", "Schema has an error"];
  if (tool !== null && tools.includes(tool)) return ["set", `Schema: ${tool}`];
  if (tools.length > 1) return ["set", `Schema: ${counted(tools.length, "tool")}`];
  return schema.trim() ? ["set", "Schema is set"] : ["", "No schema"];
}

export function showSchema(answer: Answer, draft: Draft): void {
  const { tools, schemaProblem } = answer;
  const [state, sign] = signOf(answer, draft);
  byId("schema-sign").className = state;
  setText("schema-sign", sign);
  setText("schema-error", schemaProblem && `This schema cannot be used: ${schemaProblem}`);

  const choice = byId<HTMLSelectElement>("tool");
  if (hasNewTools(tools)) {
    const options = tools.map((name) => new Option(name, name));
    choice.replaceChildren(new Option("The one that the call names", ""), ...options);
  }
  choice.value = tools.includes(draft.tool) ? draft.tool : "";
  byId("tool-field").hidden = tools.length < 2;
}
