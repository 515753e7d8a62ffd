// Times the playground in Chromium, from a key to the painted answer, with 1 MB of text.
// Run it with `node bench/playground.js`, after `node build.js`.

import { test } from "node:test";
import { open, site } from "../test/chromium.js";

const [WARM_UP, KEYS] = [4, 15];

const playground = await site("../playground");
const rows = Array.from(
  { length: 22_000 },
  (_, id) => `{"id":${id},"name":"customer ${id}","n":1.50}`,
);
const file = JSON.stringify({ file: rows.join("\n") }).slice(0, -2);
const call = { id: "c", type: "function", function: { name: "write", arguments: file } };
const TEXTS = {
  "rows on many lines": `[${rows.join(",\n")},"`,
  "rows on one line": `[${rows.join(",")},"`,
  "one string": file,
  "a provider's reply": JSON.stringify({ choices: [{ message: { tool_calls: [call] } }] }).slice(
    0,
    -8,
  ),
};

/** Runs in the page. Keeps how long the next key takes. */
function timeNextKey() {
  const result = document.getElementById("result");
  const next = (name) =>
    new Promise((resolve) => addEventListener(name, resolve, { once: true, capture: true }));
  globalThis.elapsed = next("keydown").then(async ({ timeStamp }) => {
    await new Promise((resolve) => {
      const observer = new MutationObserver(
        () => result.ariaBusy === "false" && resolve(observer.disconnect()),
      );
      observer.observe(result, { attributeFilter: ["aria-busy"] });
    });
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - timeStamp;
  });
}

for (const [name, text] of Object.entries(TEXTS)) {
  test(name, async (t) => {
    const page = await open(t, playground, { permissions: ["clipboard-write"] });
    const settled = () => page.locator("#result[aria-busy=false]").waitFor();
    await settled();
    await page.evaluate((text) => navigator.clipboard.writeText(text), text);
    for (const [box, key] of [
      ["schema", "Delete"],
      ["text", "ControlOrMeta+v"],
    ]) {
      await page.focus(`#${box} .cm-content`);
      await page.keyboard.press("ControlOrMeta+a");
      await page.keyboard.press(key);
      await settled();
    }
    const times = [];
    while (times.length < WARM_UP + KEYS) {
      await page.evaluate(timeNextKey);
      await page.keyboard.press("x");
      times.push(await page.evaluate(() => globalThis.elapsed));
    }
    const median = times.slice(WARM_UP).sort((a, b) => a - b)[KEYS >> 1];
    t.diagnostic(
      `${text.length} characters: ${Math.round(median)} ms, first ${Math.round(times[0])} ms`,
    );
  });
}
