import assert from "node:assert/strict";
import { test } from "node:test";
import { Live as Core } from "json-suture";
import { applyPatch, Live, RepairError } from "json-suture/lite";
import { corpus, modulesOf } from "./common.js";

/** Every pointer into `value`, and some that lead nowhere. */
function pointers(value, path = "") {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  const step = (key) => `${path}/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`;
  const nowhere = ["length", "00", "-", "toString"].map(step);
  return [
    path,
    ...nowhere,
    ...entries.slice(-3).flatMap(([key, item]) => pointers(item, step(key))),
  ];
}

/** All that a caller can see after each delta. */
function trace(Class, options, input, size) {
  const seen = [];
  const live = new Class({ ...options, onPatch: (patch) => seen.push(patch) });
  for (let at = 0, failures = 0; at < input.length && failures < 2; at += size) {
    try {
      live.feed(input.slice(at, at + size));
    } catch (error) {
      assert.ok(error instanceof RepairError, error);
      failures++;
      seen.push([error.kind, error.offset, error.message]);
    }
    const complete = [...pointers(live.value), "a"].filter((path) => live.isComplete(path));
    seen.push(live.snapshot(), complete);
  }
  return seen;
}

test("it shows and refuses exactly what the core does under `strict`", () => {
  const cases = ["agreement.jsonl", "completions.jsonl"].flatMap((name) => corpus(name));
  const inputs = [
    ...cases.map(({ text, hex }) => text ?? Buffer.from(hex, "hex")),
    ' {"a/~":["x\\n\\ud83d\\ude00\\ud83d",true,null,{},[],-1.5e3],"":9007199254740993,"a/~":"é"} ',
    '{"__proto__":{"😀":"😀"}}',
    '["\ud83d"]',
    "null",
    "\ufeff[1]",
    Buffer.from("\ufeff[1]", "utf16le"),
    Buffer.from("[1]", "utf16le"),
    Buffer.from([0x5b, 0x22, 0x5c, 0xff]),
  ];
  // The core is slower to call a number beyond a double complete, since Rust cannot hold it.
  for (const input of inputs.filter((one) => one.length < 400 && !/e\+?\d{3}/i.test(one))) {
    for (const [given, size] of [
      [input, 7],
      [input, 1000],
      [Buffer.from(input), 1],
    ]) {
      const expected = trace(Core, { strict: true }, given, size);
      assert.deepEqual(trace(Live, {}, given, size), expected, `${input}`);
    }
  }
});

test("a stream is shown, and its patches rebuild it", () => {
  let copy = null;
  const onPatch = (patch) => {
    copy = applyPatch(copy, patch);
  };
  const live = new Live({ onPatch, largeIntegers: "string" });
  live.feed('{"id":9007199254740993,"note":"see y');
  assert.deepEqual(live.value, { id: "9007199254740993", note: "see y" });
  assert.deepEqual(copy, live.value);
  assert.deepEqual(
    ["", "/id", "/note"].map((path) => live.isComplete(path)),
    [false, true, false],
  );
});

test("what only the core can do is refused", () => {
  assert.throws(() => new Live({ schema: {} }), /json-suture\/lite has no option schema/);
  assert.throws(() => new Live().feed("{a: 1}"), { kind: "syntax", offset: 1 });
  assert.throws(() => new Live().feed("[".repeat(1e5)), { kind: "depth", offset: 512 });
  assert.throws(() => new Live().feed(12), TypeError);
});

test("it loads only its own module, and the unpacker", () => {
  assert.deepEqual(modulesOf("json-suture/lite"), ["lite-wasm", "unpack-wasm"]);
});
