import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { RepairError } from "json-suture";

/** The checkout. `.ci/js` runs a copy of these tests outside it, against the packed package. */
export const ROOT = process.env.SUTURE_ROOT ?? fileURLToPath(new URL("../..", import.meta.url));

export const read = (path) => readFileSync(join(ROOT, path), "utf8");

export const corpus = (name) => read(`corpus/${name}`).trim().split("\n").map(JSON.parse);

function verdict(recover, input) {
  let recovery;
  try {
    recovery = recover(input);
  } catch (error) {
    if (!(error instanceof RepairError)) throw error;
  }
  if (!recovery) return { status: "failed" };
  const { status, json, unknown } = recovery;
  return { status, json, ...(unknown.length > 0 && { unknown: unknown.map(({ path }) => path) }) };
}

/** Holds a front end to the verdicts that all of them must give, on strings and on bytes. */
export function assertAgreement(recover) {
  for (const { id, text, hex, expected } of corpus("agreement.jsonl")) {
    const bytes = hex === undefined ? Buffer.from(text) : Buffer.from(hex, "hex");
    for (const input of text === undefined ? [bytes] : [text, bytes]) {
      assert.deepEqual(verdict(recover, input), expected, id);
    }
  }
}

export const SEND = {
  type: "function",
  function: {
    name: "send",
    parameters: {
      type: "object",
      properties: { to: { type: "string" }, cents: { type: "integer" } },
      required: ["to", "cents"],
    },
  },
};

/** A whole reply of OpenAI's Responses, with a call in a namespace and a custom tool's call. */
export const MIXED_REPLY = {
  object: "response",
  status: "completed",
  output: [
    {
      type: "function_call",
      call_id: "1",
      name: "send",
      namespace: "bank",
      arguments: '{"to":"ada","cents":5}',
    },
    { type: "custom_tool_call", call_id: "2", name: "shell", input: "ls" },
  ],
};

/** The chunks of a Chat Completions stream that calls `send` with these pieces of arguments. */
export function chatChunks(pieces, finishReason) {
  const chunk = (delta, finish_reason = null) => ({
    id: "chat_1",
    object: "chat.completion.chunk",
    choices: [{ index: 0, delta, finish_reason }],
  });
  const head = { index: 0, id: "call_1", type: "function", function: { name: "send" } };
  return [
    chunk({ role: "assistant", tool_calls: [head] }),
    ...pieces.map((piece) => chunk({ tool_calls: [{ index: 0, function: { arguments: piece } }] })),
    ...(finishReason ? [chunk({}, finishReason)] : []),
  ];
}

export const sse = (chunks) => chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("");

/** Serves on loopback until the test ends, and gives the URL. `handle` gets the request's JSON. */
export async function serve(t, handle) {
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    handle(body ? JSON.parse(body) : undefined, response);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

export async function collect(updates) {
  const all = [];
  for await (const update of updates) all.push(update);
  return all;
}

/** The WebAssembly modules that importing `entry` loads. */
export function modulesOf(entry) {
  const files = new Set([import.meta.resolve(entry)]);
  for (const file of files) {
    const imports = readFileSync(new URL(file), "utf8").matchAll(
      /^(?:import|export) .* from "(.*)";$/gm,
    );
    for (const [, path] of imports) files.add(new URL(path, file).href);
  }
  return [...files].join().match(/\w+-wasm/g);
}
