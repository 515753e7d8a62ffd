// JavaScript gives the verdicts that the commands and Python are held to.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Live, repair } from "json-suture";
import { Decoder } from "json-suture/decoder";
import { assertAgreement, chatChunks, corpus, ROOT, read } from "./common.js";

function throughLive(input) {
  const live = new Live();
  for (let at = 0; at < input.length; at++) live.feed(input.slice(at, at + 1));
  return live.finish();
}

test("repair gives the expected verdicts", () => assertAgreement(repair));
test("Live gives the expected verdicts", () => assertAgreement(throughLive));

test("each kind of repair has the report that the library's snapshot holds", () => {
  const names = readdirSync(join(ROOT, "corpus/repairs")).filter((name) => name.endsWith(".txt"));
  assert.ok(names.length > 30);
  for (const name of names) {
    const snapshot = read(`corpus/repairs/${name.replace(".txt", ".snap")}`);
    const input = readFileSync(join(ROOT, "corpus/repairs", name));
    const { json: _, ...report } = repair(input, { largeIntegers: "number" });
    assert.deepEqual(report, JSON.parse(snapshot.trim().split("\n").at(-1)), name);
  }
});

// A recovery crosses from WebAssembly entry by entry, and a decoder's call as the library's report.
test("a recovery has everything that the library's report has", () => {
  const many = { required: Array.from({ length: 150 }, (_, index) => `key${index}`) };
  const cases = [
    ...corpus("completions.jsonl"),
    { text: '{"a":1,', schema: many },
    { text: `{"a":"${"long ".repeat(500)}`, schema: many },
    { text: '{"a":1} {"b":2}' },
  ];
  for (const { text, schema } of cases) {
    const decoder = new Decoder({ schema, proposals: 3 });
    const updates = [...chatChunks([text], "length").flatMap((chunk) => decoder.feed(chunk))];
    const call = [...updates, ...decoder.finish()].find(({ event }) => event === "call");
    const { event, index, choice, source, id, name, stop_reason, ending, ...rest } = call;
    const { text: _, violation, concern, cause, ...report } = rest;
    const recovery = repair(text, { schema, proposals: 3 });
    assert.deepEqual(JSON.parse(JSON.stringify(recovery)), report, text);
  }
});
