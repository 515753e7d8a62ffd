// The scripted model, and a guard that keeps every library on loopback.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Socket } from "node:net";
import { join } from "node:path";
import { after } from "node:test";
import { ROOT } from "./common.js";

/** The other hosts that were asked for. A library may hide the error, so they are noted too. */
const tried = [];
const { connect } = Socket.prototype;
Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = first.host ?? second;
  if (host === "127.0.0.1") return connect.apply(this, args);
  tried.push(host);
  throw new Error(`the tests may not reach ${host}`);
};

const program = join(ROOT, "python/tests/scripted_model");
const model = spawn("python3", ["-B", program], { stdio: ["pipe", "pipe", "inherit"] });
const base = String(await once(model.stdout, "data")).trim();
// It stops when this process does, which closes its input.
for (const handle of [model, model.stdin, model.stdout]) handle.unref();
after(() => assert.deepEqual(tried, []));

let count = 0;

/** One conversation with the model. `scripted_model/__main__.py` has the protocol. */
export async function start(script, mode = "raisable") {
  const url = `${base}/${mode}/${script}/${count++}`;
  const report = async () => (await fetch(url)).json();
  const { limit, calls, history } = await report();
  const ran = [];
  const requests = async () => (await report()).requests;
  return {
    url,
    limit,
    calls,
    ran,
    requests,
    /** Is every tool. */
    call(name, input) {
      ran.push({ name, arguments: input });
      return "ran-ok";
    },
    /** The tools got the script's calls, and the history shows no trace of a cut. */
    async assertExact() {
      assert.deepEqual(ran, calls);
      const all = await requests();
      assert.deepEqual(all.at(-1), { limit, history });
      assert.ok(all.length > (mode === "capped" ? 4 : 2) * history.length);
    },
  };
}
