// Measures what an entry adds to a page.

import { gzipSync } from "node:zlib";
import { build } from "vite";

/**
 * The bytes that a page loads for all that `entry` exports, WebAssembly included, once bundled,
 * minified and gzipped. A module that is loaded only on demand does not count.
 */
export async function pageSize(entry) {
  const plugins = [{ name: "on-demand", resolveDynamicImport: () => false }];
  const rolldownOptions = { input: entry, preserveEntrySignatures: "strict", plugins };
  const options = { write: false, modulePreload: false, rolldownOptions };
  const { output } = await build({ configFile: false, logLevel: "error", build: options });
  return output.reduce((size, { code }) => size + gzipSync(code).length, 0);
}
