import assert from "node:assert/strict";
import { test } from "node:test";
import { Live, parse, parseAsync, repair, StatusError, ValidationError } from "json-suture";
import * as v from "valibot";
import { z } from "zod";
import * as mini from "zod/mini";

const Send = z.object({
  to: z.string(),
  cents: z.int().refine((cents) => cents > 0, "too little"),
});

test("the value is repaired, validated and transformed", () => {
  const schema = Send.extend({ note: z.string().default("-"), to: z.string().toUpperCase() });
  const value = parse("```json\n{to: 'ada', cents: 5, other: 1,}\n```", schema);
  assert.deepEqual(value, { to: "ADA", cents: 5, note: "-" });
  assert.deepEqual(parse(Buffer.from("[1, 2,]")), [1, 2]);
});

test("the schema completes what it forces", () => {
  assert.deepEqual(parse('{"unit":"cel', z.object({ unit: z.enum(["celsius", "kelvin"]) })), {
    unit: "celsius",
  });
  assert.deepEqual(parse('{"cents":5,"to":"ada"', Send), { cents: 5, to: "ada" });
});

test("a loss or a guess fails, unless `require` allows it", () => {
  const schema = z.object({ a: z.int(), b: z.string().nullable().default("filled") });
  for (const text of ['{"a":1,"b":"x', '{"a":1,', '{"a":007}']) {
    for (const options of [undefined, {}, { require: undefined }]) {
      assert.throws(() => parse(text, schema, options), StatusError, text);
    }
  }
  assert.deepEqual(parse('{"a":1,"b":"x', schema, { require: "partial" }), { a: 1, b: null });
  assert.equal(parse('{"a":1,"b":"x', schema, { require: "partial", cut: "keep" }).b, "x");
  assert.throws(() => parse("{a:1}", schema, { require: "intact" }), StatusError);
  assert.throws(() => parse("no", schema), { name: "RepairError" });
});

test("a lost value is never coerced into data", () => {
  for (const type of [z.coerce.number(), z.coerce.date(), z.coerce.string(), z.coerce.boolean()]) {
    const schema = z.object({ "a/b": z.array(z.object({ c: type })) });
    assert.throws(() => parse('{"a/b":[{"c":12', schema, { require: "partial" }), {
      name: "ValidationError",
      message: /at "\/a~1b\/0\/c": the value was lost/,
    });
  }
});

test("a rejection names each place, and has the issues and the recovery", () => {
  assert.throws(
    () => parse("{to: 'ada', cents: -5}", Send),
    (error) => {
      assert.ok(error instanceof ValidationError);
      assert.equal(error.message, 'the schema rejects the value at "/cents": too little');
      assert.deepEqual([error.issues[0].code, error.recovery.status], ["custom", "repaired"]);
      return true;
    },
  );
  assert.throws(() => parse("[1,2,3,4,5]", z.array(z.string())), /"\/2": [^;]*; and 2 more$/);
  assert.throws(() => parse("[]", Send), /at the root: /);
  assert.throws(() => parse("[9007199254740993]", z.array(z.number())), ValidationError);
});

test("types that JSON Schema has no word for are left to the validator", () => {
  const schema = z.object({ at: z.coerce.date(), id: z.bigint(), unit: z.enum(["celsius"]) });
  const value = parse('{"at":"2027-01-02","id":9007199254740993,"unit":"c', schema);
  assert.deepEqual(value, { at: new Date("2027-01-02"), id: 9007199254740993n, unit: "celsius" });
  assert.throws(() => parse('{"at":"never","id":1,"unit":"celsius"}', schema), ValidationError);
  const others = [z.date(), z.map(z.string(), z.int()), z.set(z.int()), z.custom(), z.nan()];
  for (const type of [...others, z.symbol(), z.undefined(), z.void(), z.instanceof(URL)]) {
    const options = { schema: z.object({ a: type }) };
    assert.equal(repair('{"a":"x', options).status, "partial");
    new Live(options).feed('{"a":"x');
  }
});

test("a Standard Schema that gives no JSON Schema still validates", () => {
  for (const schema of [v.object({ n: v.number() }), mini.object({ n: mini.number() })]) {
    assert.deepEqual(parse("{n: 1}", schema), { n: 1 });
    assert.throws(() => parse('{"n":"1"}', schema), /at "\/n": /);
    assert.throws(() => parse('{"n":1', schema), StatusError);
    const live = new Live({ schema });
    live.feed('{"n":1,');
    assert.deepEqual(live.value, { n: 1 });
  }
});

test("an asynchronous schema needs parseAsync, and a JSON Schema the gate", async () => {
  const schema = z.array(z.int()).refine(async (list) => list.length > 1);
  assert.throws(() => parse("[1,2]", schema), { name: "TypeError", message: /parseAsync/ });
  assert.deepEqual(await parseAsync("[1,2,]", schema), [1, 2]);
  await assert.rejects(parseAsync("[1]", schema), ValidationError);
  await assert.rejects(parseAsync("[1,2", schema), StatusError);
  for (const other of [{ type: "array" }, "{}", null, { require: "partial" }]) {
    assert.throws(() => parse("[]", other), { name: "TypeError", message: /Standard Schema/ });
  }
});
