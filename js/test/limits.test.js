import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { Live, repair } from "json-suture";

test("an input past the size limit is refused before it is copied", () => {
  const script = `
    import { Live, parse, repair, repairAll } from "json-suture";
    import { Decoder } from "json-suture/decoder";
    import * as lite from "json-suture/lite";
    const kindOf = (run) => { try { run(); } catch ({ kind, offset }) { return [kind, offset]; } };
    // Untouched zeros take no memory.
    const huge = new Uint8Array(2 ** 30 + 1);
    const [live, shown] = [new Live(), new lite.Live()];
    const runs = [repair, repairAll, parse, (text) => live.feed(text), (text) => shown.feed(text)];
    const refusals = runs.map((run) => kindOf(() => run(huge)));
    refusals.push(kindOf(() => live.finish()), kindOf(() => shown.feed("1")));
    const wide = kindOf(() => repair("é".repeat(2 ** 25), { maxSize: 2 ** 26 - 1 }));
    const decoder = new Decoder({ maxEventSize: 100 });
    decoder.feed("data: ");
    decoder.feed(huge);
    const megabytes = process.resourceUsage().maxRSS >> 10;
    console.log(JSON.stringify({ refusals, wide, isFinished: decoder.isFinished, megabytes }));`;
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script]);
  const { megabytes, ...rest } = JSON.parse(printed);
  const refusals = Array(7).fill(["size", 2 ** 30]);
  assert.deepEqual(rest, { refusals, wide: ["size", 2 ** 26 - 1], isFinished: true });
  assert.ok(megabytes < 400, `${megabytes} MB`);
});

test("the size limit counts bytes, and all of a stream's deltas", () => {
  const text = `"${"é".repeat(1 << 17)}"`;
  const maxSize = Buffer.byteLength(text);
  assert.equal(repair(Buffer.from(text), { maxSize }).status, "intact");
  assert.throws(() => repair(text, { maxSize: maxSize - 1 }), { kind: "size" });
  const live = new Live({ maxSize });
  live.feed(" ");
  assert.throws(() => live.feed(Buffer.from(text)), { kind: "size", offset: maxSize });
});
