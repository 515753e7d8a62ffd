// Hosts other than Node and browsers. Each gets the package as npm would install it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after, test } from "node:test";
import { build } from "vite";
import { chatChunks, SEND, sse } from "./common.js";

const require = createRequire(import.meta.url);
const source = dirname(require.resolve("json-suture/package.json"));
const app = mkdtempSync(join(tmpdir(), "json-suture-"));
after(() => rmSync(app, { recursive: true }));
const installed = join(app, "node_modules/json-suture");
for (const name of ["package.json", "dist"]) {
  cpSync(join(source, name), join(installed, name), { recursive: true });
}
writeFileSync(join(app, "package.json"), "{}");

/** A quick build has no gate. */
const hasGate = existsSync(join(installed, "dist/wasm/gate.wasm"));
const ENTRIES = { core: "", lite: "/lite", wrapper: "/fetch", ...(hasGate && { gate: "/gate" }) };
const eachEntry = (line) =>
  Object.entries(ENTRIES)
    .map(([name, path]) => line(name, `"json-suture${path}"`))
    .join("\n");

/** Runs in the host, and uses every module. */
async function use({ core, lite, wrapper, gate }, { cut, whole, request }) {
  const [live, shown] = [new core.Live({ onPatch() {} }), new lite.Live()];
  for (const one of [live, shown]) one.feed('["a long string from Zürich');
  const results = [core.parse("{to: 'zoë'}"), live.snapshot(), shown.value];
  for await (const update of core.decode(cut)) {
    if (update.event === "call") results.push(update.value);
  }
  const replies = [cut, whole];
  const headers = { "content-type": "text/event-stream" };
  const finished = wrapper.finishing({
    fetch: async () => new Response(replies.shift(), { headers }),
    log: false,
  });
  const init = { method: "POST", body: request, signal: new AbortController().signal };
  for await (const update of core.decode(finished("http://127.0.0.1/v1/chat/completions", init))) {
    if (update.event === "call") results.push(update.value);
  }
  if (gate) results.push((await gate.recover("{}", { schema: { required: ["a"] } })).decision);
  return JSON.stringify(results);
}

const BODIES = JSON.stringify({
  cut: sse(chatChunks(['{"to":"a","cents":12'], "length")),
  whole: sse(chatChunks(['{"to":"a","cents":1250}'], "tool_calls")),
  request: JSON.stringify({ model: "m", messages: [], tools: [SEND], stream: true }),
});
const CALL = `(${use})({ ${Object.keys(ENTRIES)} }, ${BODIES})`;
const SHOWN = ["a long string from Zürich"];
const RESULTS = [{ to: "zoë" }, SHOWN, SHOWN, { to: "a", cents: null }, { to: "a", cents: 1250 }];
const EXPECTED = JSON.stringify(JSON.stringify(hasGate ? [...RESULTS, "escalate"] : RESULTS));

function run(program, ...args) {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: app, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
  return stdout + stderr;
}

test("it loads under Jest with no settings, also without the globals that jsdom hides", () => {
  const spec = `${eachEntry((name, path) => `const ${name} = require(${path});`)}
    test("works", async () => expect(await ${CALL}).toBe(${EXPECTED}));`;
  const hide =
    "globalThis.TextEncoder = globalThis.TextDecoder = globalThis.structuredClone = undefined;";
  writeFileSync(join(app, "plain.test.js"), spec);
  writeFileSync(join(app, "hidden.test.js"), hide + spec);
  assert.match(run(process.execPath, require.resolve("jest/bin/jest")), /Tests: +2 passed/);
});

test("it runs in workerd, from .wasm files that its export condition chooses", async () => {
  writeFileSync(
    join(app, "worker.mjs"),
    `${eachEntry((name, path) => `import * as ${name} from ${path};`)}
    export default {
      async test() {
        const results = await ${CALL};
        if (results !== ${EXPECTED}) throw new Error(results);
      },
    };`,
  );
  // As Wrangler does, this bundles the scripts and leaves each .wasm file a module of its own.
  const files = new Set();
  const resolveId = (path) => {
    const [name] = /\w+\.wasm$/.exec(path) ?? [];
    return name && files.add(name) && { id: name, external: true };
  };
  const output = { entryFileNames: "worker.js", codeSplitting: false };
  await build({
    root: app,
    configFile: false,
    logLevel: "error",
    plugins: [{ name: "wasm", enforce: "pre", resolveId }],
    ssr: { noExternal: true, resolve: { conditions: ["workerd", "worker", "browser"] } },
    build: { ssr: "worker.mjs", outDir: "out", rolldownOptions: { output } },
  });
  assert.equal(files.size, hasGate ? 5 : 4);
  const modules = [...files].map(
    (name) => `(name = "${name}", wasm = embed "node_modules/json-suture/dist/wasm/${name}")`,
  );
  // Workers have had FinalizationRegistry since May 2025. These get no socket and no network.
  const services = ["2024-01-01", "2026-01-01"].map(
    (date) => `(name = "${date}", worker = (
      modules = [(name = "worker.js", esModule = embed "out/worker.js"), ${modules}],
      compatibilityDate = "${date}",
    ))`,
  );
  writeFileSync(
    join(app, "config.capnp"),
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (services = [(name = "internet", network = (allow = [])), ${services}]);`,
  );
  const printed = run(require("workerd").default, "test", "--verbose", "config.capnp");
  assert.equal(printed.match(/\[ PASS \]/g)?.length, 2, printed);
});
