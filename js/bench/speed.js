// Times the package against its peers, from text to JavaScript values, and prints a table.
// The contenders take turns in short rounds, and each keeps its best: noise only ever adds time.
// The clock is the process's CPU time. An argument picks the rows whose names match it.

import assert from "node:assert/strict";
import { Live, parse, repair } from "json-suture";
import { Live as LiteLive } from "json-suture/lite";
import { jsonrepair } from "jsonrepair";
import { parse as jsonriver } from "jsonriver";
import { parse as partialJson } from "partial-json";
import { z } from "zod";
import { below, call, documents, fileWrite, rows } from "./inputs.js";

const ROUND_MS = 5;
const ROW_MS = 3000;
const MIN_ROUNDS = 6;
const WANTED = new RegExp(process.argv[2] ?? "");

function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** A flat string, as text from the network is. A slice would be slower for the peers to index. */
const fresh = (text) => Buffer.from(text).toString();

function readable(ms) {
  if (ms >= 1) return `${ms.toFixed(2)} ms`;
  return ms >= 1e-3 ? `${(ms * 1e3).toFixed(1)} µs` : `${(ms * 1e6).toFixed(0)} ns`;
}

/** Prints a row. One run of a contender handles `items` inputs, and ours comes first. */
async function race(name, items, contenders) {
  const entries = Object.entries(contenders).map(([name, run]) => ({ name, run, best: Infinity }));
  const end = cpuMs() + ROW_MS;
  for (let round = 0; round < MIN_ROUNDS || cpuMs() < end; round++) {
    for (const entry of entries) {
      // Reading the CPU's clock is a system call, so the wall clock ends the round.
      const [start, until] = [cpuMs(), performance.now() + ROUND_MS];
      let runs = 0;
      for (; runs === 0 || performance.now() < until; runs++) await entry.run();
      entry.best = Math.min(entry.best, (cpuMs() - start) / runs / items);
    }
  }
  const [ours, ...peers] = entries;
  peers.sort((a, b) => a.best - b.best);
  const others = peers.map((peer) => `${peer.name} ${readable(peer.best)}`).join("; ");
  const ratio = (peers[0].best / ours.best).toFixed(1);
  console.log(`| ${name} | ${readable(ours.best)} | ${others} | ${ratio}x |`);
}

const PEERS = { "partial-json": partialJson, jsonrepair: (text) => JSON.parse(jsonrepair(text)) };

function accepts(text, read) {
  try {
    read(text);
    return true;
  } catch {
    return false;
  }
}

/** Texts that a peer throws on are left out, since throwing is slow. */
async function cut(name, given, suture = (text) => repair(text).value) {
  if (!WANTED.test(name)) return;
  const isFair = (text) => Object.values(PEERS).every((read) => accepts(text, read));
  const texts = given.map(fresh).filter(isFair);
  for (const text of texts) {
    const { status, completion, json } = repair(text);
    assert.equal(status, "partial");
    assert.equal(`${Buffer.from(text).subarray(0, completion.keep)}${completion.append}`, json);
  }
  const all = Object.entries({ suture, ...PEERS });
  const runs = all.map(([name, read]) => [name, () => texts.map((text) => read(text))]);
  await race(name, texts.length, Object.fromEntries(runs));
}

/** Both contenders take the deltas from the same kind of async iterator, and show each value. */
async function stream(name, text, { Class = Live, hasSnapshots = false } = {}) {
  if (!WANTED.test(name)) return;
  const deltas = text.match(/.{1,4}/gsu).map(fresh);
  async function* source() {
    for (const delta of deltas) yield delta;
  }
  const contenders = {
    async suture() {
      const live = new Class();
      let value;
      for await (const delta of source()) {
        live.feed(delta);
        value = hasSnapshots ? live.snapshot() : live.value;
      }
      return value;
    },
    async jsonriver() {
      let value;
      for await (value of jsonriver(source()));
      return value;
    },
  };
  for (const run of Object.values(contenders)) assert.deepEqual(await run(), JSON.parse(text));
  await race(name, deltas.length, contenders);
}

/** Both contenders repair a sloppy call, and validate it with the same schema. */
async function typed(name) {
  if (!WANTED.test(name)) return;
  const schema = z.object({ to: z.string(), cents: z.int(), tags: z.array(z.string()) });
  const texts = calls.map((_, at) => fresh(`{to: 'acct_${at}', cents: ${at}, tags: ['a', 'b',]}`));
  const contenders = {
    suture: () => texts.map((text) => parse(text, schema)),
    jsonrepair: () => texts.map((text) => schema.parse(PEERS.jsonrepair(text))),
  };
  assert.deepEqual(contenders.suture(), contenders.jsonrepair());
  await race(name, texts.length, contenders);
}

const KEEP = { cut: "keep" };
const most = (text) => [text.slice(0, text.length * 0.9)];
const calls = Array.from({ length: 1000 }, () => call(150));

console.log("| Work | json-suture | Peers, fastest first | Ratio |\n|---|--:|---|--:|");
for (const [name, text] of documents()) await cut(`${name} cut at 90%`, most(text));
const file = most(fileWrite(16 << 10));
await cut("16 KB file write cut at 90%", file);
await cut("16 KB file write, keeping the cut text", file, (text) => repair(text, KEEP).value);
await cut("16 KB file write, reading `unknown`", file, (text) => repair(text).unknown);
await cut(
  "150-byte call cut at random",
  calls.map((text) => text.slice(0, 1 + below(text.length - 1))),
);
await stream("4-character delta of a 16 KB file write", fileWrite(16 << 10));
await stream("4-character delta of a 1 MB file write", fileWrite(1 << 20));
await stream("4-character delta of 16 KB of rows", rows(16 << 10));
await stream("4-character delta of 1 MB of rows", rows(1 << 20));
await stream("4-character delta of 16 KB of rows, lite", rows(16 << 10), { Class: LiteLive });
// jsonriver has no snapshots, so here it does less.
const many = JSON.stringify(Array.from({ length: 30_000 }, (_, id) => ({ id, name: `row ${id}` })));
await stream("4-character delta of 30,000 rows, and a snapshot", many, { hasSnapshots: true });
await typed("small sloppy call to a zod type");
