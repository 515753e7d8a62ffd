import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

test("nothing has to be freed, even in a loop that never yields", () => {
  const script = `
    import { Live } from "json-suture";
    const [kept, text] = [new Live(), '["' + "x".repeat(1 << 20)];
    kept.feed('["still ');
    let peak = 0;
    for (let round = 0; round < 400; round++) {
      new Live().feed(text);
      peak = Math.max(peak, process.memoryUsage.rss());
    }
    kept.feed('here"]');
    console.log(JSON.stringify([kept.value[0], peak >> 20]));`;
  const printed = execFileSync(process.execPath, ["--input-type=module", "-e", script]);
  const [text, megabytes] = JSON.parse(printed);
  assert.equal(text, "still here");
  // Each round takes over 2 MB.
  assert.ok(megabytes < 600, `${megabytes} MB`);
});
