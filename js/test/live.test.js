import assert from "node:assert/strict";
import { test } from "node:test";
import { applyPatch, Live, repair, StatusError, SutureError } from "json-suture";
import { Decoder } from "json-suture/decoder";
import { chatChunks, corpus } from "./common.js";

function deepFreeze(value) {
  if (typeof value === "object" && value !== null) Object.values(value).forEach(deepFreeze);
  return Object.freeze(value);
}

test("strings grow in place, and numbers appear when whole", () => {
  const live = new Live();
  assert.equal(live.value, null);
  live.feed('{"to":"ada","note":"see y');
  const { value } = live;
  assert.deepEqual(value, { to: "ada", note: "see y" });
  assert.deepEqual([live.isComplete("/to"), live.isComplete("/note")], [true, false]);
  live.feed('ou","id":9007199254740993,"cents":12');
  assert.deepEqual(value, { to: "ada", note: "see you", id: 9007199254740993n });
  assert.equal(live.recovery().status, "partial");
  assert.equal(live.finish({ ended: true }).status, "repaired");
  assert.equal(live.value.cents, 12);
  assert.throws(() => live.feed("}"), TypeError);
});

test("any split of a string or its bytes gives the same, also inside a surrogate pair", () => {
  const text = '{"😀":"a😀\ufeffé\\ud83d\\ude00\\n","b":[true,"😀';
  for (const input of [text, Buffer.from(text)]) {
    for (let at = 0; at <= input.length; at++) {
      const live = new Live();
      for (const part of [input.slice(0, at), input.slice(0, 0), input.slice(at)]) {
        live.feed(part);
        assert.doesNotMatch(JSON.stringify(live.value), /\ufffd|\\ud/);
      }
      assert.deepEqual(live.value, { "😀": "a😀\ufeffé😀\n", b: [true, "😀"] });
      assert.deepEqual(live.finish(), repair(text));
    }
  }
  const live = new Live();
  live.feed('["a\ud83d');
  assert.deepEqual(live.finish(), repair('["a\ud83d'));
});

test("a snapshot never changes, and shares what did not", () => {
  const live = new Live();
  const after = (delta) => {
    live.feed(delta);
    return deepFreeze(live.snapshot());
  };
  const first = after('{"rows":[{"a":[1]},{"b":"x');
  const second = after("y");
  assert.deepEqual([first.rows[1], second.rows[1]], [{ b: "x" }, { b: "xy" }]);
  assert.equal(first.rows[0], second.rows[0]);
  assert.equal(after('"}],"n":1'), second);
  assert.equal(after(',"s":"cu').rows, second.rows);
  live.finish();
  assert.deepEqual(live.snapshot(), { rows: second.rows, n: 1, s: null });
  assert.equal(live.snapshot().rows, second.rows);
});

// The decoder's patches have the library's own paths, and `Live` works its paths out.
test("on sloppy text too, the value is what the library's patches build", () => {
  const texts = corpus("sloppy.jsonl").map(({ text }) => text);
  for (const text of [...texts, '{"a/b":{"~":["x"]},"__proto__":{"c":"d"},"e":1,"e":[2]}']) {
    let [own, theirs] = [null, null];
    const onPatch = (patch) => {
      own = deepFreeze(applyPatch(own, patch));
    };
    const [live, decoder] = [new Live({ onPatch }), new Decoder({ events: true })];
    const pieces = text.match(/.{1,3}/gsu) ?? [];
    const [head, ...chunks] = chatChunks(pieces);
    decoder.feed(head);
    for (const [index, piece] of pieces.entries()) {
      live.feed(piece);
      theirs = applyPatch(
        theirs,
        decoder.feed(chunks[index]).filter(({ event }) => event === "patch"),
      );
      assert.deepEqual(index % 2 ? deepFreeze(live.snapshot()) : live.value, theirs, text);
      assert.deepEqual(own, theirs, text);
    }
  }
  assert.equal({}.c, undefined);
});

test("the last patch brings a copy to the recovered value, and a listener may use the package", () => {
  const patches = [];
  const live = new Live({ onPatch: (patch) => patches.push(repair(JSON.stringify(patch)).value) });
  live.feed('{"a":[1,2],"note":"see y');
  live.finish();
  assert.deepEqual(applyPatch(null, patches), { a: [1, 2], note: null });
});

test("a patch that does not fit is refused, and none reaches a prototype", () => {
  for (const patch of [
    { op: "set", path: "/__proto__/polluted", value: 1 },
    { op: "set", path: "/constructor/prototype/polluted", value: 1 },
    { op: "set", path: "/list/2", value: 1 },
    { op: "set", path: "/list/length", value: 0 },
    { op: "set", path: "list", value: 0 },
    { op: "append", path: "/list/0", value: "x" },
  ]) {
    assert.throws(() => applyPatch({ list: [1] }, patch), SutureError);
  }
  assert.equal({}.polluted, undefined);
});

test("violations, limits and a required status", () => {
  const guided = new Live({ schema: { properties: { unit: { enum: ["celsius"] } } } });
  guided.feed('{"unit":"ce');
  assert.equal(guided.violation, undefined);
  guided.feed("n");
  assert.deepEqual(guided.violation, { kind: "value", offset: 11, path: "/unit" });

  const limited = new Live({ maxDepth: 2 });
  assert.throws(() => limited.feed("[1,[[["), { name: "RepairError", kind: "depth" });
  assert.deepEqual(limited.value, [1, []]);
  assert.throws(() => limited.finish(), { kind: "depth" });

  const strict = new Live({ require: "repaired" });
  strict.feed("[1");
  assert.throws(() => strict.finish(), StatusError);
});
