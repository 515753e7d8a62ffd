// The declarations are checked against what the package really gives, and so is the manual.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { decode, repair } from "json-suture";
import { check, firstPrompt, recover } from "json-suture/gate";
import {
  chatChunks,
  collect,
  corpus,
  MIXED_REPLY,
  ROOT,
  read,
  SEND,
  serve,
  sse,
} from "./common.js";
import { compile } from "./compile.js";

test("every report has exactly its declared type", async (t) => {
  const cases = [
    ...corpus("completions.jsonl"),
    ...corpus("sloppy.jsonl").filter(({ value }) => value),
  ];
  const streams = readdirSync(join(ROOT, "corpus/streams")).filter((name) => name.endsWith(".sse"));
  const bodies = [
    ...streams.map((name) => read(`corpus/streams/${name}`)),
    MIXED_REPLY,
    "data: {",
    '{"error":{"code":"x"}}',
  ];
  const updates = bodies.map((body) => collect(decode(body, { events: true, schema: SEND })));
  const rules = { rules: [{ expr: "args.cents > 0" }] };
  const asked = { schema: SEND, rules, query: "Send 5 cents to ada", authored: ["/to"] };
  const calls = [
    '{"to":"ada","cents":',
    '{"to":"ada","cents":-5}',
    '{"to":1}',
    "no",
    `{"cents":5,"to":"${"a ".repeat(200)}`,
  ];
  const model = () =>
    '{"cents":5,"status":"repaired","corrected_arguments":{"to":"ada","cents":5}}';
  const reports = {
    Recovery: cases.map(({ text, schema }) => repair(text, { schema, proposals: 2 })),
    Update: (await Promise.all(updates)).flat(),
    Checked: calls.map((call) => check(call, { schema: SEND, rules })),
    Prompt: calls.flatMap((call) => firstPrompt(call, asked) ?? []),
    Outcome: await Promise.all(calls.map((call) => recover(call, { ...asked, model }))),
  };
  const literal = (_, item) => (typeof item === "bigint" ? 0 : item);
  const lines = Object.entries(reports).flatMap(([type, all]) =>
    all.map((report) => `(${JSON.stringify(report, literal)}) satisfies ${type};`),
  );
  const source = `
    import { type Recovery, repair, type Update } from "json-suture";
    import type { Checked, Outcome, Prompt } from "json-suture/gate";
    // @ts-expect-error
    repair("", { cut: "half" });
    // @ts-expect-error
    repair("").status === "failed";
    ${lines.join("\n")}`;
  compile(t, [source]);
});

test("the manual's samples, and the last release's, print what their comments say", async (t) => {
  const released = readdirSync(join(ROOT, "corpus/release")).map((one) => `corpus/release/${one}`);
  const pages = ["js/README.md", "docs/javascript.md", ...released].map((page) => read(page));
  const samples = [...pages.join("").matchAll(/```ts\n(.*?)```/gs)];
  const blocks = [...new Set(samples.map((match) => match[1]))];
  assert.ok(blocks.length >= 4);
  const url = await serve(t, (request, response) => {
    if (request.stream)
      return response.end(sse(chatChunks(['{"to":"acct_7","cents":12'], "length")));
    response.setHeader("content-type", "application/json");
    response.end(JSON.stringify({ choices: [{ message: { content: '{"cents":1250}' } }] }));
  });
  const directory = compile(t, blocks);
  const env = { ...process.env, OPENAI_BASE_URL: url, OPENAI_API_KEY: "none" };
  for (const [index, block] of blocks.entries()) {
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [join(directory, `${index}.js`)],
      { env },
    );
    const said = [...block.matchAll(/console\.log\(.*\); \/\/ (.*)/g)].map(
      (match) => `${match[1]}\n`,
    );
    assert.equal(stdout, said.join(""), block);
  }
});
