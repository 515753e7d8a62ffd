// Snapshots of containers that are too wide to copy after each delta.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect, types } from "node:util";
import { Live } from "json-suture";

const WIDE = 5000;
const range = (length, item) => Array.from({ length }, (_, at) => item(at));

/** The last snapshots after each of `deltas`, which follow `head`, and what each should be. */
function follow(head, deltas) {
  const live = new Live();
  live.feed(head);
  live.snapshot();
  const taken = deltas.map((delta) => {
    live.feed(delta);
    return [live.snapshot(), structuredClone(live.value)];
  });
  return { live, taken };
}

const ROWS = `{"rows":[${range(WIDE, (at) => `{"n":${at}}`)}`;

test("a wide array is not copied, and each snapshot still stays as it was", () => {
  const { taken } = follow(ROWS, [',{"s":"a', "b", '"},7', ",[", '"c"]', ",8,"]);
  for (const [{ rows }, expected] of taken) {
    assert.ok(types.isProxy(rows) && Array.isArray(rows));
    assert.equal(rows.length, expected.rows.length);
    assert.deepEqual(
      [rows.at(-1), rows[1], rows[rows.length], rows["01"], rows[-1]],
      [expected.rows.at(-1), { n: 1 }, undefined, undefined, undefined],
    );
    assert.deepEqual([0 in rows, rows.length in rows], [true, false]);
    assert.deepEqual(rows.slice(-3), expected.rows.slice(-3));
    assert.deepEqual([[...rows], rows.map((row) => row)], [expected.rows, expected.rows]);
    assert.equal(JSON.stringify(rows), JSON.stringify(expected.rows));
    assert.equal(inspect(rows), inspect(expected.rows));
    assert.deepEqual(Object.freeze(rows), expected.rows);
    assert.equal(rows[0], taken[0][0].rows[0]);
  }
});

test("so does that of a wide object, also when a key comes again", () => {
  const head = `{${range(WIDE, (at) => `"k${at}":${at}`)},"a":"`;
  const { taken } = follow(head, [
    "x",
    '","k1":[',
    '1],"__proto__":2,',
    '"k1":3,"a":null,',
    '"z":0,',
  ]);
  for (const [snapshot, expected] of taken) {
    assert.ok(types.isProxy(snapshot));
    for (const key of ["k0", "k1", "a", "z", "__proto__", "toString"]) {
      assert.deepEqual([snapshot[key], key in snapshot], [expected[key], key in expected], key);
    }
    assert.deepEqual(Object.keys(snapshot), Object.keys(expected));
    assert.deepEqual(snapshot, expected);
  }
});

test("it is plain data once it has ended, or if snapshots are rare", () => {
  const many = `${range(100, (at) => `,${at}`).join("")},`;
  for (const [delta, isFinished] of [["]"], ["]}"], ['],"a":1,'], [many], ["", true]]) {
    const { live, taken } = follow(ROWS, [',{"s":"a"}']);
    live.feed(delta);
    if (isFinished) live.finish();
    const snapshot = live.snapshot();
    assert.deepEqual(structuredClone(snapshot), structuredClone(live.value));
    assert.equal(live.snapshot(), snapshot);
    assert.equal(snapshot.rows[WIDE], taken[0][0].rows[WIDE]);
  }
});

test("keeping a snapshot of each of 30,000 rows does not keep a copy of each", () => {
  const live = new Live();
  live.feed("[");
  const before = process.memoryUsage().heapUsed;
  const all = range(30_000, (at) => {
    live.feed(`{"n":${at}},`);
    return live.snapshot();
  });
  // Copies would take 3.6 GB.
  assert.ok(process.memoryUsage().heapUsed - before < 400 << 20);
  assert.ok(all.every((rows, at) => rows.length === at + 1 && rows[at].n === at));
});
