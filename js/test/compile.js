import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const TSC = join(createRequire(import.meta.url).resolve("typescript/package.json"), "../bin/tsc");

/** Compiles the sources strictly, beside these tests, and gives the directory of the scripts. */
export function compile(t, sources) {
  const directory = mkdtempSync(fileURLToPath(new URL("scratch-", import.meta.url)));
  t.after(() => rmSync(directory, { recursive: true }));
  for (const [index, source] of sources.entries()) {
    writeFileSync(join(directory, `${index}.ts`), source);
  }
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    target: "es2022",
    skipLibCheck: true,
  };
  writeFileSync(join(directory, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  const { status, stdout } = spawnSync(process.execPath, [TSC, "-p", directory]);
  assert.equal(status, 0, stdout.toString().slice(0, 4000));
  return directory;
}
