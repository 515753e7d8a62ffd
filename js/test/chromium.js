// Builds pages with Vite, and opens them in headless Chromium.

import assert from "node:assert/strict";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { build, preview } from "vite";

const candidates = process.env.PATH.split(delimiter).map((path) => join(path, "chromium"));
const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
const args = ["--disable-background-networking", "--disable-component-update", "--disable-sync"];
export const browser = await chromium.launch({ executablePath, args });
after(() => browser.close());

/** Builds the page in `directory`, and serves it on loopback until the tests end. */
export async function site(directory) {
  const outDir = mkdtempSync(join(tmpdir(), "json-suture-"));
  const root = fileURLToPath(new URL(directory, import.meta.url));
  const config = { root, logLevel: "error", build: { outDir, emptyOutDir: true } };
  await build(config);
  const server = await preview({ ...config, preview: { host: "127.0.0.1", port: 0 } });
  after(() => server.close().then(() => rmSync(outDir, { recursive: true })));
  return { url: server.resolvedUrls.local[0], assets: join(outDir, "assets") };
}

/** Opens a page. The test fails if it logs an error, or asks for anything but its own files. */
export async function open(t, { url }, options) {
  const page = await browser.newPage(options);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error));
  page.on("console", (line) => line.type() === "error" && faults.push(line.text()));
  page.on("request", (request) => {
    const own = [`${url}assets/`, `blob:${url}`];
    const isOwn = request.url() === url || own.some((start) => request.url().startsWith(start));
    if (!isOwn || request.method() !== "GET") faults.push(request.url());
  });
  t.after(() => page.close().then(() => assert.deepEqual(faults, [])));
  await page.goto(url);
  return page;
}
