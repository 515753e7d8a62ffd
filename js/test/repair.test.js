import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import {
  isComplete,
  Live,
  RepairError,
  repair,
  repairAll,
  SchemaError,
  StatusError,
} from "json-suture";
import * as v from "valibot";
import { z } from "zod";
import * as mini from "zod/mini";
import { corpus, SEND } from "./common.js";

test("a cut number is unknown, and the result is plain data", () => {
  assert.deepEqual(repair('{"to":"zoë","cents":12'), {
    status: "partial",
    truncated: true,
    value: { to: "zoë", cents: null },
    json: '{"to":"zoë","cents":null}',
    unknown: [{ path: "/cents", reason: "cut", raw: "12" }],
    inferred: [],
    open: [{ path: "", may_lack: [] }],
    repairs: [],
    completion: { keep: 21, append: "null}" },
  });
});

test("a string and its bytes give the same at every cut", () => {
  const texts = corpus("hard-calls.jsonl").map(
    (call) => call.text ?? JSON.stringify(call.arguments),
  );
  for (const text of [
    ...texts,
    '{"é":"\ufeff😀日本","n":[9007199254740993,"😀😀😀😀😀😀😀😀"]} \n',
  ]) {
    let prefix = "";
    for (const character of text) {
      prefix += character;
      assert.deepEqual(repair(prefix), repair(Buffer.from(prefix)), prefix);
    }
  }
});

test("the lists of a long cut string are there however the result is used", () => {
  const raw = "é😀\n".repeat(1000);
  const text = `{"path":"a","content":${JSON.stringify(raw).slice(0, -1)}`;
  const eager = { ...repair(Buffer.from(text)), unlisted: undefined };
  assert.deepEqual(eager.unknown, [{ path: "/content", reason: "cut", raw }]);
  const options = { cut: "null" };
  const first = repair(text, options);
  options.maxSize = 1;
  repair("[1]");
  for (const copy of [first, { ...repair(text) }, structuredClone(repair(text))]) {
    assert.deepEqual(copy, eager);
  }
  assert.equal(JSON.stringify(repair(text)), JSON.stringify(eager));
  assert.equal(new Proxy(repair(text), {}).unknown[0].raw, raw);
});

test("no integer is rounded unless that is asked for", () => {
  const text = '{"safe":9007199254740991,"id":9007199254740993,"list":[-9007199254740992,1e21]}';
  const value = (largeIntegers) => repair(text, { largeIntegers }).value;
  const safe = 9007199254740991;
  assert.deepEqual(value(), { safe, id: 9007199254740993n, list: [-9007199254740992n, 1e21] });
  assert.deepEqual(value("string"), {
    safe,
    id: "9007199254740993",
    list: ["-9007199254740992", 1e21],
  });
  assert.deepEqual(value("number"), JSON.parse(text));
  assert.equal(repair(text).json, text);
  assert.equal(repair("12345678901234567890", { ended: true }).value, 12345678901234567890n);
  assert.deepEqual(repair("[1,2] [12345678901234567890]").value, [1, 2]);
});

test("large integers are told from digits in strings, fractions and exponents, at any offset", () => {
  const digits = "12345678901234567";
  const lookalikes = [`"a: ${digits},"`, `"\\" ${digits} \\\\"`, `0.${digits}`, `${digits}.5`];
  lookalikes.push(`${digits}e2`, `1e-0000000000000000001`, `"😀 ${digits} é"`, `{"${digits}":1}`);
  for (let spaces = 0; spaces < 20; spaces++) {
    for (const other of lookalikes) {
      const text = `[${" ".repeat(spaces)}${other},${digits},${other},-${digits},9007199254740993]`;
      const [plain, large] = [JSON.parse(other), BigInt(digits)];
      assert.deepEqual(repair(text).value, [plain, large, plain, -large, 9007199254740993n], text);
    }
  }
  const odd = repair(`{"__proto__":${digits},"a":${digits},"a":1}`).value;
  assert.deepEqual(Object.entries(odd), [
    ["__proto__", BigInt(digits)],
    ["a", 1],
  ]);
});

test("half of a surrogate pair is kept", () => {
  const { status, value, json } = repair('{"a":"x\ud83d","b":"\ude00"}');
  assert.deepEqual([status, value], ["intact", { a: "x\ud83d", b: "\ude00" }]);
  assert.equal(json, '{"a":"x\\ud83d","b":"\\ude00"}');
  assert.equal(repair('["a real \ufffd stays"]').json, '["a real \ufffd stays"]');
});

test("a schema may be JSON Schema, its text, a tool, a list of tools, or zod", () => {
  const zod = z.object({ to: z.string(), cents: z.int(), note: z.string().default("") });
  const { parameters } = SEND.function;
  const schemas = [
    parameters,
    JSON.stringify(parameters),
    SEND,
    zod,
    z.toJSONSchema(zod, { io: "input" }),
  ];
  schemas.push({ name: "send", inputSchema: zod });
  for (const options of [
    ...schemas.map((schema) => ({ schema })),
    { schema: [SEND], tool: "send" },
  ]) {
    const { value, unknown } = repair('{"to":"ada"', options);
    assert.deepEqual(value, { to: "ada", cents: null });
    assert.deepEqual(unknown, [{ path: "/cents", reason: "missing" }]);
  }
  const unit = z.object({ unit: z.enum(["celsius", "fahrenheit"]) });
  assert.deepEqual(repair('{"unit":"cel', { schema: unit }).inferred, [
    { path: "/unit", by: "enum" },
  ]);
});

test("a schema that is edited is compiled again, however many there are", () => {
  const schema = { properties: { a: { enum: [] } } };
  for (let round = 0; round < 200; round++) {
    schema.properties.a.enum = [`x${round % 90}`];
    assert.deepEqual(repair('{"a":"x', { schema }).value, { a: `x${round % 90}` });
  }
});

test("options reach the library", () => {
  assert.deepEqual(repair('{"a":"b', { cut: "keep" }).value, { a: "b" });
  assert.deepEqual(repair('{"a":"b', { cut: "drop", schema: undefined }).value, {});
  assert.equal(repair('{"a":12', { ended: true }).status, "repaired");
  assert.equal(repair('{"a":12\n', { ignoreFinalNewline: true }).value.a, null);
  const schema = { properties: { a: { default: 3 } }, required: ["a"] };
  assert.deepEqual(repair("{", { schema, useDefaults: true }).value, { a: 3 });
  assert.throws(() => repair("{'a':1}", { strict: true }), { kind: "syntax" });
  assert.throws(() => repair("{'a':1}", { refuse: ["quotes"] }), { kind: "syntax" });
  assert.throws(() => repair("[[[", { maxDepth: 2 }), { kind: "depth", offset: 2 });
  assert.throws(() => repair("[1,2]", { maxSize: 4 }), { kind: "size" });
  assert.deepEqual(
    repairAll('{"a":1} [2,').map(({ status }) => status),
    ["intact", "partial"],
  );
});

test("whole rows can be kept, and any path asked about", () => {
  const text = '[{"é/":9007199254740993},{"n":2,"tags":["b"';
  assert.deepEqual(repair(text, { cut: "item" }).value, [{ "é/": 9007199254740993n }]);
  const paths = ["/0", "/0/é~1", "/1/n", "/1/tags/0", "", "/1", "/1/tags", "/2", "0"];
  for (const recovery of [repair(text), structuredClone(repair(text))]) {
    const complete = paths.filter((path) => isComplete(recovery, path));
    assert.deepEqual(complete, paths.slice(0, 4));
  }
  const long = repair(`{"a":1,"b":"${"x".repeat(2000)}`, { cut: "keep" });
  assert.deepEqual([isComplete(long, "/a"), isComplete(long, "/b")], [true, false]);
  assert.ok(isComplete(repair("{a: 1}")));
  for (const other of [null, text, { json: "[" }])
    assert.throws(() => isComplete(other), TypeError);
});

test("what depends on a guess is not complete", () => {
  for (const text of ['{"a":1,"x":len("abc")}', '{"a":1,"x":len("abc"),"y":12']) {
    const live = new Live();
    live.feed(text);
    const recovery = repair(text);
    for (const ask of [(path) => isComplete(recovery, path), (path) => live.isComplete(path)]) {
      assert.deepEqual(["", "/a", "/x"].map(ask), [false, true, false]);
    }
  }
  const unlisted = repair(`[${"'a',".repeat(150)}007,`);
  assert.deepEqual([unlisted.unlisted.guesses, isComplete(unlisted, "/150")], [1, false]);
});

test("a refused result has its whole report", () => {
  for (const run of [repair, repairAll]) {
    assert.throws(
      () => run(`{"a":"${"x".repeat(2000)}`, { require: "repaired" }),
      (error) => error instanceof StatusError && error.recovery.unknown[0].path === "/a",
    );
  }
});

test("coercion converts what the schema rejects, also before a cut", () => {
  const options = { schema: SEND, coerce: true };
  const whole = repair('{"to":"é","cents":"9007199254740993"}', options);
  assert.deepEqual(whole.value, { to: "é", cents: 9007199254740993n });
  assert.deepEqual([whole.status, whole.repairs[0].kind], ["repaired", "coerced"]);
  assert.deepEqual(repair('{"cents":"5","to":"a', options).value, { cents: 5, to: null });
  assert.equal(repair('{"to":"a","cents":"5"}', { schema: SEND }).value.cents, "5");
});

test("errors are ordinary exceptions that name the cause", () => {
  assert.throws(() => repair(" "), RepairError);
  assert.throws(() => repair(""), { name: "RepairError", kind: "empty" });
  assert.throws(
    () => repair("[1", { require: "repaired" }),
    (error) => error instanceof StatusError && error.recovery.status === "partial",
  );
  const cyclic = {};
  cyclic.items = cyclic;
  for (const schema of ["{", "", 3, cyclic, { $ref: "other.json" }]) {
    assert.throws(() => repair("[]", { schema }), SchemaError);
  }
  assert.throws(() => repair("[]", { schema: [SEND], tool: "other" }), SchemaError);
  for (const [options, message] of [
    [{ cut: "half" }, /option cut: expected one of null, keep/],
    [{ max_depth: 3 }, /unknown option max_depth/],
    [{ maxDepth: -1 }, /option maxDepth/],
    [{ tool: "send" }, /needs a schema/],
    [{ largeIntegers: "toString" }, /option largeIntegers/],
  ]) {
    assert.throws(() => repair("[]", options), { name: "TypeError", message });
  }
  for (const input of [undefined, null, 12, {}]) assert.throws(() => repair(input), TypeError);
  assert.equal(repair("[]").status, "intact");
});

test("a Standard Schema that gives no JSON Schema is refused, with its library's remedy", () => {
  const other = { "~standard": { vendor: "yup", validate: (value) => ({ value }) } };
  for (const [type, message] of [
    [mini.object({}), /zod schema .* gives no JSON Schema. Pass z\.toJSONSchema.*use `parse`/],
    [v.object({}), /valibot schema .* Pass toStandardJsonSchema/],
    [other, /yup schema .* Pass a JSON Schema in its place/],
  ]) {
    for (const schema of [type, [{ name: "send", parameters: type }]]) {
      assert.throws(() => repair("{}", { schema }), { name: "SchemaError", message });
    }
  }
  const schema = z.toJSONSchema(mini.object({ n: mini.int() }), { io: "input" });
  assert.deepEqual(repair("{", { schema }).value, { n: null });
});

test("bytes may be a view, a buffer, or from another realm", () => {
  const view = new TextEncoder().encode("xx[1]x").subarray(2, 5);
  for (const bytes of [
    view,
    view.slice().buffer,
    runInNewContext("new Uint8Array([91, 49, 93])"),
  ]) {
    assert.deepEqual(repair(bytes).value, [1]);
  }
});

test("deep nesting does not overflow the stack", () => {
  const text = `${"[".repeat(200_000)}12345678901234567890,`;
  assert.equal(repair(text, { maxDepth: 1e6 }).unlisted.open, 200_000 - 100);
});

test("a schema's floats are read exactly, though WebAssembly has its own way to read them", () => {
  for (const float of [0.1, 5e-324, 1.23456789012345e-300, -8.91234567e-250, 2.5e-22]) {
    const schema = { properties: { x: { const: float } }, required: ["x"], maxProperties: 1 };
    const { status, value } = repair('{"x":', { schema });
    assert.deepEqual({ status, value }, { status: "repaired", value: { x: float } });
  }
});
