// Real SDKs run an agent whose calls are cut, with the lines of the manual.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { finishing } from "json-suture/fetch";
import OpenAI from "openai";
import { z } from "zod";
import { start } from "./scripted.js";

globalThis.AI_SDK_LOG_WARNINGS = false;

const ASK = { role: "user", content: "Do the work." };
const TURNS = 6;
const TABLE = z.object({
  table: z.string(),
  rows: z.array(z.object({ id: z.number(), name: z.string() })),
});
const SCHEMAS = Object.entries({
  write_file: z.object({ path: z.string(), content: z.string(), overwrite: z.boolean() }),
  insert_rows: TABLE,
});
const FUNCTIONS = SCHEMAS.map(([name, schema]) => ({ name, parameters: z.toJSONSchema(schema) }));

const settings = (run) => ({ baseURL: run.url, apiKey: "none", fetch: finishing({ log: false }) });

const MODELS = {
  chat: (run) => createOpenAI(settings(run)).chat("m"),
  responses: (run) => createOpenAI(settings(run)).responses("m"),
  anthropic: (run) => createAnthropic(settings(run))("claude-sonnet-4-5"),
  google: (run) => createGoogleGenerativeAI(settings(run))("m"),
};

async function generate(model, run, stream, request) {
  const all = { model: model(run), messages: [ASK], maxOutputTokens: run.limit };
  if (!stream) return generateText({ ...all, ...request });
  const errors = [];
  const onError = ({ error }) => errors.push(error);
  const result = streamText({ ...all, ...request, onError });
  await result.consumeStream({ onError: (error) => errors.push(error) });
  if (errors.length > 0) throw new Error(errors[0].message ?? JSON.stringify(errors[0]));
  return result;
}

const vercel = (model) => async (run, stream) => {
  const tools = SCHEMAS.map(([name, inputSchema]) => [
    name,
    tool({ inputSchema, execute: (input) => run.call(name, input) }),
  ]);
  const request = { tools: Object.fromEntries(tools), stopWhen: stepCountIs(TURNS) };
  return (await generate(model, run, stream, request)).text;
};

function openaiChat(run, stream) {
  const tools = FUNCTIONS.map((one) => ({
    type: "function",
    function: { ...one, parse: JSON.parse, function: (input) => run.call(one.name, input) },
  }));
  const request = { model: "m", messages: [ASK], max_tokens: run.limit, tools, stream };
  return new OpenAI(settings(run)).chat.completions.runTools(request).finalContent();
}

async function openaiResponses(run, stream) {
  const { responses } = new OpenAI(settings(run));
  const tools = FUNCTIONS.map((one) => ({ type: "function", ...one }));
  const request = { model: "m", input: [ASK], max_output_tokens: run.limit, tools };
  for (let turn = 0; turn < TURNS; turn++) {
    const pending = stream ? responses.stream(request).finalResponse() : responses.create(request);
    const { output } = await pending;
    const calls = output.filter(({ type }) => type === "function_call");
    if (calls.length === 0) return output[0].content[0].text;
    request.input.push(...output);
    for (const call of calls) {
      const result = run.call(call.name, JSON.parse(call.arguments));
      request.input.push({ type: "function_call_output", call_id: call.call_id, output: result });
    }
  }
}

async function anthropicRunner(run, stream, more = { thread: false }) {
  const tools = SCHEMAS.map(([name, inputSchema]) =>
    betaZodTool({ name, description: name, inputSchema, run: (input) => run.call(name, input) }),
  );
  const request = { model: "m", messages: [ASK], max_tokens: run.limit, tools, stream };
  const runner = new Anthropic(settings(run)).beta.messages.toolRunner({ ...request, ...more });
  return (await runner.runUntilDone()).content[0].text;
}

async function anthropicMessages(run, stream) {
  const { messages } = new Anthropic(settings(run));
  const tools = FUNCTIONS.map(({ name, parameters }) => ({ name, input_schema: parameters }));
  const request = { model: "m", messages: [ASK], max_tokens: run.limit, tools };
  for (let turn = 0; turn < TURNS; turn++) {
    const pending = stream ? messages.stream(request).finalMessage() : messages.create(request);
    const { content } = await pending;
    const results = content
      .filter(({ type }) => type === "tool_use")
      .map(({ id, name, input }) => ({
        type: "tool_result",
        tool_use_id: id,
        content: run.call(name, input),
      }));
    if (results.length === 0) return content[0].text;
    request.messages.push({ role: "assistant", content }, { role: "user", content: results });
  }
}

const AGENTS = {
  ...Object.fromEntries(Object.entries(MODELS).map(([name, one]) => [`ai ${name}`, vercel(one)])),
  "openai chat": openaiChat,
  "openai responses": openaiResponses,
  "anthropic runner": anthropicRunner,
  "anthropic messages": anthropicMessages,
};
const WITHHELD = /json-suture withheld the model's reply \(unfinished\)/;

for (const stream of [false, true]) {
  const form = stream ? "streamed" : "whole";
  for (const [name, agent] of Object.entries(AGENTS)) {
    // Gemini sends nothing of a cut call, so there is no text to continue.
    const isRetriedOnly = name === "ai google";
    for (const mode of isRetriedOnly ? ["raisable"] : ["raisable", "capped"]) {
      test(`${name}, ${form}, ${mode}: cut calls come out exact`, async () => {
        const run = await start("agent", mode);
        assert.equal(await agent(run, stream), "Done.");
        await run.assertExact();
      });
    }
    for (const script of ["stuck-short", "stuck-long", ...(isRetriedOnly ? ["agent"] : [])]) {
      test(`${name}, ${form}, ${script}: a call that cannot be finished runs nothing`, async () => {
        const run = await start(script, script === "agent" ? "capped" : "raisable");
        await assert.rejects(agent(run, stream), WITHHELD);
        assert.deepEqual(run.ran, []);
        // The SDK did not send its own request again.
        const isOwn = ({ limit, history }) => limit === run.limit && history.length === 0;
        assert.equal((await run.requests()).filter(isOwn).length, 1);
      });
    }
  }
  for (const script of ["write", "cut-second"]) {
    test(`anthropic runner, ${form}, ${script}: a cut call in a thread runs nothing`, async () => {
      const run = await start(script);
      await assert.rejects(anthropicRunner(run, stream, {}), /\(unsupported\).*`thread`/);
      assert.deepEqual(run.ran, run.calls.slice(0, -1));
    });
  }
  for (const [name, model] of Object.entries(MODELS)) {
    for (const mode of ["raisable", "capped"]) {
      test(`ai ${name}, ${form}, ${mode}: structured output comes out exact`, async () => {
        const run = await start("structured", mode);
        const output = Output.object({ schema: TABLE });
        const result = await generate(model, run, stream, { output });
        assert.deepEqual(await result.output, run.calls[0].arguments);
        assert.equal(await result.finishReason, "stop");
      });
    }
  }
}
