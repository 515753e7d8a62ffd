import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { Decoder } from "json-suture/decoder";
import { check, firstPrompt, RulesError, recover, SchemaError } from "json-suture/gate";
import { z } from "zod";
import { assertAgreement, SEND } from "./common.js";

const CUT = '{"to":"acct_7","cents":12';
const asked = { schema: SEND, query: "Send 1250 cents to acct_7" };
const replying = (answer) => async () => setImmediate(answer);

test("check classifies defects by schema, rules and facts", () => {
  const rules = { rules: [{ class: "authority", expr: "args.cents <= facts.limit" }] };
  const primary = (text, limit) => check(text, { schema: SEND, rules, facts: { limit } }).primary;
  assert.equal(primary('{"to":"a","cents":5}', 10), null);
  assert.equal(primary('{"to":"a","cents":5}', 4n), "authority");
  assert.equal(primary('{"to":1,"cents":5}', 10), "schema");
  assert.equal(primary(CUT, 10), "parse");
  const schema = z.object({ at: z.iso.date(), to: z.email() });
  assert.ok(check('{"at":"2026-03-01","to":"ada@example.com"}', { schema }).passed);
  assert.equal(check('{"at":"soon","to":"ada@example.com"}', { schema }).defects[0].path, "/at");
});

test("check gives the verdicts that every front end does", () => {
  assertAgreement((input) => check(input).recovery);
});

test("formats and the limit on values can be set", () => {
  const schema = { properties: { at: { type: "string", format: "date-time" } } };
  const passes = (at, formats) => check(JSON.stringify({ at }), { schema, formats }).passed;
  assert.deepEqual(
    [undefined, "lenient", "off"].map((how) => [
      passes("2026-03-01T10:00", how),
      passes("soon", how),
    ]),
    [
      [false, false],
      [true, false],
      [true, true],
    ],
  );
  const list = { schema: { type: "array" } };
  assert.ok(check("[1,2,3]", list).passed);
  assert.equal(check("[1,2,3]", { ...list, maxValues: 2 }).defects[0].kind, "unreadable");
});

test("a long string is continued in rounds from a prefill, and each seam is reported", async () => {
  const parameters = { properties: { text: { type: "string" } }, required: ["text"] };
  const text = Array.from({ length: 120 }, (_, line) => `This is line ${line}.`).join(" ");
  const whole = JSON.stringify({ text });
  const model = ({ prefill, messages }) => {
    assert.deepEqual(messages.at(-1), { role: "assistant", content: prefill });
    const from = prefill.length;
    return { text: whole.slice(from, from + 700), cut: from + 700 < whole.length };
  };
  const options = { schema: parameters, query: "Write", authored: ["/text"], prefill: true, model };
  const outcome = await recover(whole.slice(0, 600), options);
  assert.deepEqual([outcome.decision, outcome.json], ["execute", whole]);
  assert.deepEqual(
    outcome.seams.map(({ path, proved }) => [path, proved]),
    Array(3).fill(["/text", true]),
  );
  const stopped = await recover(whole.slice(0, 600), { ...options, maxRounds: 1 });
  assert.ok(stopped.concerns.some(({ kind }) => kind === "rounds_used"));
});

test("the prompt has a schema for its reply", () => {
  const { messages, text, schema, prefill } = firstPrompt(CUT, asked);
  assert.deepEqual([messages, prefill], [[{ role: "user", content: text }], null]);
  assert.ok(check('{"cents":1250}', { schema }).passed);
  assert.ok(!check('{"cents":"many"}', { schema }).passed);
});

test("the deepest rules, schemas and calls that are allowed fit the stack", () => {
  const expr = (depth) => `${"(".repeat(depth)}args.a${")".repeat(depth)} == 1`;
  assert.ok(check('{"a":1}', { rules: { rules: [{ expr: expr(12) }] } }).passed);
  for (const bad of [expr(1000), `${"[".repeat(2000)}`, `${"1+".repeat(1000)}1`, "args."]) {
    assert.throws(() => check("{}", { rules: { rules: [{ expr: bad }] } }), RulesError);
  }
  const schema = { type: "array", items: { $ref: "#" } };
  assert.ok(check(`${"[".repeat(127)}${"]".repeat(127)}`, { schema }).passed);
  assert.equal(check("[".repeat(10_000), { schema }).defects[0].kind, "unreadable");
});

test("recover asks the model for what was cut, and audits it", async () => {
  const [prompts, records] = [[], []];
  const model = async (prompt) => {
    prompts.push(prompt);
    return { text: '{"cents": 1250}', model: "small" };
  };
  const before = Date.now();
  const outcome = await recover(CUT, { ...asked, model, audit: (line) => records.push(line) });
  assert.deepEqual([outcome.decision, outcome.json], ["execute", '{"to":"acct_7","cents":1250}']);
  assert.deepEqual([prompts[0], prompts[1].kind], [firstPrompt(CUT, asked), "confirm"]);
  const record = JSON.parse(records[0]);
  assert.equal(record.exchanges[0].model, "small");
  assert.ok(record.time_ms >= before && record.time_ms <= Date.now());
});

test("what a second answer does not agree with is not executed", async () => {
  const decide = async (options) => (await recover(CUT, { ...asked, ...options })).decision;
  const model = replying('{"cents": 1250}');
  const calling = (cents) => (prompt) => {
    if (!prompt.tools) return '{"cents": 1250}';
    assert.deepEqual(prompt.conversation, [{ role: "user", content: asked.query }]);
    const call = { name: prompt.tools[0].function.name, arguments: `{"cents":${cents}}` };
    const message = { role: "assistant", tool_calls: [{ id: "c", function: call }] };
    return { choices: [{ message, finish_reason: "tool_calls" }] };
  };
  assert.equal(await decide({ model: calling(1250) }), "execute");
  assert.equal(await decide({ model: calling(1299) }), "review");
  assert.equal(await decide({ model: replying('{"cents": null}') }), "clarify");
  assert.equal(await decide({ model, risk: "medium" }), "review");
  assert.equal(await decide({}), "escalate");
  assert.equal(await decide({ bind: { "/cents": 1250n } }), "execute");
  assert.equal(
    await decide({ model, query: "Pay \ud83d", context: [{ content: "1250" }] }),
    "execute",
  );
  const answers = [{ question: "How much?", answer: "1250" }];
  assert.equal(await decide({ model, query: "Pay", answers }), "execute");
});

test("a model that throws gives way to the fallback, and its message stays out of the record", async () => {
  const error = new RangeError("bad key sk-secret");
  const throwing = () => Promise.reject(error);
  let record;
  const audit = (line) => {
    record = line;
  };
  const fallback = replying('{"cents": 1250}');
  const outcome = await recover(CUT, { ...asked, model: throwing, fallback, audit });
  assert.deepEqual([outcome.decision, outcome.errors[0]], ["execute", error]);
  assert.match(record, /threw RangeError/);
  assert.doesNotMatch(record, /secret/);
  const unaudited = await recover(CUT, { ...asked, model: fallback, audit: throwing });
  assert.deepEqual([unaudited.decision, unaudited.concerns[0].kind], ["review", "unaudited"]);
});

test("recoveries may run side by side", async () => {
  const amounts = Array.from({ length: 80 }, (_, index) => 1200 + index);
  const one = (cents) => {
    const schema = { ...SEND.function, description: `${cents}` };
    const query = `Send ${cents} cents to acct_7`;
    return recover(CUT, { schema, query, model: replying(`{"cents":${cents}}`) });
  };
  const outcomes = await Promise.all(amounts.map(one));
  assert.deepEqual(
    outcomes.map((outcome) => outcome.arguments.cents),
    amounts,
  );
});

test("wrong arguments are refused by name", async () => {
  assert.throws(() => check("{}", { schema: { type: 3 } }), SchemaError);
  assert.throws(() => check({ to: "ada" }), /a call from the decoder/);
  assert.throws(() => check("{}", { facts: [] }), /option facts/);
  await assert.rejects(recover(CUT, { qeury: "" }), /unknown option qeury/);
  await assert.rejects(recover(CUT, { model: "small" }), /option model/);
  await assert.rejects(
    recover(CUT, { ...asked, model: () => ({ cents: 1 }) }),
    /the model must give/,
  );
});

test("a zod schema gives typed arguments", async () => {
  const to = z.string().refine((id) => id.startsWith("acct_"), "no such account");
  const type = z.object({ to, cents: z.int().transform(BigInt) });
  const model = replying('{"cents": 1250}');
  for (const schema of [type, { name: "send", parameters: type }]) {
    const outcome = await recover(CUT, { ...asked, schema, model });
    assert.deepEqual(outcome.arguments, { to: "acct_7", cents: 1250n });
  }
  const refused = await recover('{"to":"ada","cents":1}', { schema: type });
  assert.equal(refused.decision, "escalate");
  assert.match(refused.concerns[0].message, /no such account/);
});

test("a call past the size limit gets its verdict without being copied", () => {
  const script = `
    import { check, recover } from "json-suture/gate";
    // Untouched zeros take no memory.
    const huge = new Uint8Array(2 ** 30);
    const [{ passed, defects }, { decision }] = [check(huge), await recover(huge)];
    const megabytes = process.resourceUsage().maxRSS >> 10;
    console.log(JSON.stringify({ passed, offset: defects[0].offset, decision, megabytes }));`;
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script]);
  const { megabytes, ...rest } = JSON.parse(printed);
  assert.deepEqual(rest, { passed: false, offset: 128e6, decision: "escalate" });
  assert.ok(megabytes < 500, `${megabytes} MB`);
});

test("the verdict on a call that is too long is the same whether or not it is copied", async () => {
  const textOf = (length) => JSON.stringify({ to: "a".repeat(length), cents: 1 });
  const updateOf = (length) => {
    const call = { id: "c1", function: { name: "send", arguments: textOf(length) } };
    const decoder = new Decoder();
    const choices = [{ message: { tool_calls: [call] }, finish_reason: "tool_calls" }];
    return [...decoder.feed({ choices }), ...decoder.finish()][0];
  };
  const options = { schema: SEND, maxSize: 100 };
  for (const callOf of [textOf, updateOf]) {
    const [short, long] = [callOf(200), callOf(200_000)];
    assert.match(check(long, options).defects[0].message, /size limit of 100 bytes/);
    assert.deepEqual(check(long, options), check(short, options));
    assert.deepEqual(await recover(long, options), await recover(short, options));
    assert.ok(check(long, { ...options, maxSize: textOf(200_000).length }).passed);
  }
});
