// Builds an application with Vite, and runs it in headless Chromium.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { open, site } from "./chromium.js";

const app = await site("app");

test("a bundled application works with no set-up", async (t) => {
  const page = await open(t, app);
  assert.deepEqual(JSON.parse(await page.locator("output").textContent()), {
    repaired: { to: "zoë", cents: null },
    live: ["a😀"],
    decoded: { a: 1, b: null },
    shown: { note: "see y" },
    decision: "execute",
  });
});

test("what a bundled page loads at first is under 300 KB gzipped", () => {
  const page = readFileSync(join(app.assets, "../index.html"), "utf8");
  const scripts = readdirSync(app.assets).filter((name) => page.includes(name));
  const sizes = scripts.map((name) => gzipSync(readFileSync(join(app.assets, name))).length);
  const size = sizes.reduce((sum, one) => sum + one);
  console.log(`The bundle with the core is ${size} bytes gzipped.`);
  assert.ok(size < 300_000);
});
