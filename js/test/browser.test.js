// Builds an application and the playground with Vite, and drives them in headless Chromium.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";
import { build, preview } from "vite";

const candidates = process.env.PATH.split(delimiter).map((path) => join(path, "chromium"));
const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

async function site(directory) {
  const outDir = mkdtempSync(join(tmpdir(), "json-suture-"));
  const root = fileURLToPath(new URL(directory, import.meta.url));
  const config = { root, logLevel: "error", build: { outDir, emptyOutDir: true } };
  await build(config);
  const server = await preview({ ...config, preview: { host: "127.0.0.1", port: 0 } });
  after(() => server.close().then(() => rmSync(outDir, { recursive: true })));
  return { url: server.resolvedUrls.local[0], assets: join(outDir, "assets") };
}

const [app, playground] = await Promise.all([site("app"), site("../playground")]);

/** Opens a page. The test fails if it logs an error, or asks for anything but its own files. */
async function open(t, { url }, options) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (line) => line.type() === "error" && faults.push(line.text()));
  page.on("request", (request) => {
    const isOwn = request.url() === url || request.url().startsWith(`${url}assets/`);
    if (!isOwn || request.method() !== "GET") faults.push(request.url());
  });
  t.after(() => page.close().then(() => assert.deepEqual(faults, [])));
  await page.goto(url);
  return page;
}

const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();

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

test("the playground opens on an example, with each kind of place marked", async (t) => {
  const page = await open(t, playground);
  await shows(page, "#status", "Partial");
  await shows(page, "#value div:has(mark[data-tone=unknown])", /"cents": null.*cut after “12”/);
  await shows(page, "#value div:has(mark[data-tone=inferred])", '"version": 2');
  await shows(page, "#value div:has(mark[data-tone=repaired])", "single quotes");
  await shows(page, "#prompt:not(.none)", "March rent");
  const statuses = [];
  for (const button of await page.locator("nav button").all()) {
    await button.click();
    statuses.push(await page.locator("#verdict").getAttribute("data-tone"));
  }
  assert.deepEqual(statuses, ["partial", "partial", "repaired", "repaired", "partial"]);
  await shows(page, "#value", '"invoice": 9007199254740995');
  await shows(page, "#value", '"total": 120.50');
});

test("the playground works by keyboard alone", async (t) => {
  const page = await open(t, playground);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Tab", "Tab", "Enter", "Tab", "Tab", "Tab", "Tab", "Tab", "ArrowLeft");
  await shows(page, "#value", "cut after “rm -r buil”");
  await press("End");
  await shows(page, "#status", "Intact");
  await shows(page, "#prompt", "execute");
  await press("Tab", "Enter");
  await shows(page, "#status", "Streaming");
  await shows(page, "#value", /"command": "rm[^"]*"/);
  await shows(page, "#status", "Intact");
  await press("Shift+Tab", "Home");
  await shows(page, "#status", "Failed");
});

test("the playground shows text as text, and fits a phone", async (t) => {
  const page = await open(t, playground, { viewport: { width: 340, height: 700 } });
  const markup = "<img src=x onerror=alert(1)>";
  await page.fill("#text", `{"${markup}": "${"w".repeat(400)}", "list": [1, "${markup}`);
  await shows(page, "#value .key", markup);
  await shows(page, "#value small", `cut after “${markup}”`);
  await shows(page, "#prompt", markup);
  await page.click("#schema-panel summary");
  assert.equal(await page.inputValue("#schema"), "");
  await page.fill("#schema", `{"$ref": "${markup}"}`);
  await shows(page, "#schema-error", markup);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 340);
});
