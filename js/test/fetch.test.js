import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { getEventListeners } from "node:events";
import { Readable } from "node:stream";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { finishing } from "json-suture/fetch";
import { modulesOf } from "./common.js";
import { start } from "./scripted.js";

const URL_ = "http://127.0.0.1/v1/chat/completions";
const requestFor = (name, limit, rest) =>
  JSON.stringify({
    messages: [],
    tools: [{ type: "function", function: { name } }],
    max_tokens: limit,
    ...rest,
  });
const POST = { method: "POST", body: requestFor("pay", 9) };
const STREAM = { headers: { "content-type": "text/event-stream" } };
const CUT = ['{"cents":12', "length"];
const WHOLE = ['{"cents":12345678901234567890}', "tool_calls"];
const TEXT = 'data: {"id":"r","choices":[{"index":0,"delta":{"content":"Paying."}}]}\n\n';

function reply([text, reason], key = "message") {
  const call = { index: 0, id: "c1", type: "function", function: { name: "pay", arguments: text } };
  const choice = { index: 0, [key]: { tool_calls: [call] }, finish_reason: reason };
  return JSON.stringify({ id: "r", choices: [choice] });
}

const event = (call) => `data: ${reply(call, "delta")}\n\n`;
const argumentsOf = async (response) =>
  (await response.json()).choices[0].message.tool_calls[0].function.arguments;

/** A response whose body has these pieces. An error breaks it off, and `null` leaves it open. */
function streamed(...pieces) {
  const pull = (controller) => {
    const piece = pieces.shift();
    if (piece === null) return new Promise(() => {});
    if (piece instanceof Error) throw piece;
    return piece === undefined ? controller.close() : controller.enqueue(Buffer.from(piece));
  };
  const cancel = () => {
    response.isCancelled = true;
  };
  const response = new Response(new ReadableStream({ pull, cancel }, { highWaterMark: 0 }), STREAM);
  return response;
}

/** A finishing `fetch` on a mock that gives the answers in turn, and ignores signals. */
function mocked(answers, options) {
  const sent = [];
  const own = async (...args) => {
    const answer = answers[sent.push(args) - 1];
    if (answer instanceof Error) throw answer;
    return typeof answer === "string" ? new Response(answer) : answer;
  };
  return Object.assign(finishing({ fetch: own, log: false, ...options }), { sent });
}

const busy = (headers, status = 429) => new Response("{}", { status, headers });

test("a cut reply is finished, logged and audited", async (t) => {
  const printed = t.mock.method(console, "error", () => {});
  const [calls, records] = [[], []];
  const options = { onCall: (call) => void calls.push(call), audit: (one) => records.push(one) };
  const send = mocked([reply(CUT), reply(WHOLE)], { ...options, log: undefined });
  const headers = { Authorization: "secret", "Idempotency-Key": "once", "Content-Length": "9" };
  const init = { ...POST, headers, dispatcher: "mine" };
  assert.equal(await argumentsOf(await send(URL_, init)), WHOLE[0]);
  const cents = 12345678901234567890n;
  assert.deepEqual(calls, [{ name: "pay", id: "c1", arguments: { cents }, json: WHOLE[0] }]);
  const [{ action, time_ms }] = records.map(JSON.parse);
  assert.deepEqual([action, Math.abs(time_ms - Date.now()) < 6e5], ["finished", true]);
  assert.equal(printed.mock.callCount(), 1);
  assert.match(printed.mock.calls[0].arguments[1], /^json-suture: finished a reply/);
  assert.equal(send.sent[0][1], init);
  assert.deepEqual(send.sent[1][1].headers, { authorization: "secret" });
  assert.equal(send.sent[1][1].dispatcher, "mine");
});

test("other requests and errors are not touched", async () => {
  for (const [args, status] of [
    [[URL_], 200],
    [[new Request("http://127.0.0.1/v1/embeddings", POST)], 200],
    [[URL_, { method: "POST", body: '{"messages":[]}' }], 200],
    [[URL_, { method: "POST", body: new FormData() }], 200],
    [[URL_, { method: "POST" }], 200],
    [[URL_, POST], 429],
  ]) {
    const answer = new Response(reply(CUT), { status });
    const send = mocked([answer]);
    assert.equal(await send(...args), answer);
    assert.ok(args.every((given, at) => send.sent[0][at] === given && !given.bodyUsed));
    assert.equal(await answer.text(), reply(CUT));
  }
});

test("a reply that is passed keeps its status, headers, url and bytes", async () => {
  const headers = { etag: "1", "content-length": "7", "x-id": "7" };
  const bytes = Buffer.concat([Buffer.from(`\ufeff${reply(WHOLE)}`), Buffer.from("\r\n")]);
  const answer = new Response(bytes, { status: 201, statusText: "Made", headers });
  Object.defineProperty(answer, "url", { value: URL_ });
  const passed = (await mocked([answer], { log: assert.fail })(URL_, POST)).clone();
  assert.deepEqual([passed.status, passed.statusText, passed.url], [201, "Made", URL_]);
  assert.deepEqual(Object.fromEntries(passed.headers), headers);
  assert.deepEqual(Buffer.from(await passed.arrayBuffer()), bytes);

  const pieces = [Buffer.from(": \xff\n\n", "latin1"), TEXT, event(WHOLE), "data: [DONE]\n\n"];
  const stream = await mocked([streamed(...pieces)])(URL_, POST);
  assert.deepEqual(
    Buffer.from(await stream.arrayBuffer()),
    Buffer.concat(pieces.map((one) => Buffer.from(one))),
  );
});

test("every kind of request is finished, by the real fetch", async () => {
  const run = await start("write");
  const [url, text] = [`${run.url}/chat/completions`, requestFor("write_file", run.limit)];
  const bytes = new TextEncoder().encode(text);
  const init = (body) => ({ method: "post", body, duplex: "half" });
  const sized = (body) => ({ ...init(body), headers: { "content-length": bytes.length } });
  for (const args of [
    [new URL(url), init(text)],
    [url, init(bytes)],
    [url, init(bytes.buffer)],
    [url, init(new Blob([text]))],
    [url, init(new Blob([text]).stream())],
    [url, init(Readable.from([bytes]))],
    [new Request(url, init(text))],
    [new Request(url, sized(new Blob([text]).stream()))],
    [new Request(url, init("{}")), { body: text }],
  ]) {
    const response = await finishing({ log: false })(...args);
    assert.equal(response.url, url);
    assert.equal(response.headers.get("content-length"), null);
    assert.deepEqual(JSON.parse(await argumentsOf(response)), run.calls[0].arguments);
  }
});

test("a body that is one of Node's own streams is read", async () => {
  const answer = (call) => ({
    ...{ ok: true, status: 200, headers: new Headers() },
    body: Readable.from([Buffer.from(reply(call))]),
  });
  assert.equal(await argumentsOf(await mocked([answer(CUT), answer(WHOLE)])(URL_, POST)), WHOLE[0]);
});

test("a veto, or a budget that runs out, fails closed", async () => {
  const fail = () => assert.fail("no");
  for (const [options, cause] of [
    [{ onCall: () => false }, "vetoed"],
    [{ onCall: async () => false }, "vetoed"],
    [{ onCall: fail }, "vetoed"],
    [{ onCall: async () => fail() }, "vetoed"],
    [{ audit: fail }, "vetoed"],
    [{ audit: async () => fail(), log: fail }, "vetoed"],
    [{ maxRounds: 0 }, "budget"],
    [{ maxTokens: 0 }, "budget"],
  ]) {
    const whole = await mocked([reply(CUT), reply(WHOLE)], options)(URL_, POST);
    assert.equal(whole.status, 422);
    const stream = await mocked([streamed(event(CUT)), streamed(event(WHOLE))], options)(
      URL_,
      POST,
    );
    for (const text of [await whole.text(), await stream.text()]) {
      assert.ok(text.includes(`json_suture_${cause}`) && !text.includes("cents"), text);
    }
  }
});

test("a follow-up is sent again after an error, or gives its status to the client", async () => {
  const answers = [reply(CUT), new TypeError("refused"), busy({ "retry-after-ms": "1" })];
  assert.equal(await argumentsOf(await mocked([...answers, reply(WHOLE)])(URL_, POST)), WHOLE[0]);
  const failed = await mocked([reply(CUT), busy({ "retry-after": "900" }, 503)])(URL_, POST);
  assert.deepEqual([failed.status, failed.headers.get("retry-after")], [503, "900"]);
});

test("a broken connection is finished in a call, and thrown in text", async () => {
  const error = new TypeError("reset");
  const send = mocked([streamed(event([CUT[0], null]), error), streamed(event(WHOLE))]);
  assert.match(await (await send(URL_, POST)).text(), /12345678901234567890/);
  const reader = (await mocked([streamed(TEXT, error)])(URL_, POST)).body.getReader();
  assert.equal(Buffer.from((await reader.read()).value).toString(), TEXT);
  await assert.rejects(reader.read(), error);
});

/** Each leaves the exchange waiting for something else. */
const STALLS = {
  "the reply": () => [[streamed(TEXT, null)]],
  "a follow-up's response": () => [[streamed(TEXT, event(CUT)), new Promise(() => {})]],
  "a follow-up's body": () => [[streamed(TEXT, event(CUT)), streamed(null)]],
  "the time to try again": () => [[streamed(TEXT, event(CUT)), busy({ "retry-after": "30" })]],
  "the hook": () => [
    [streamed(TEXT, event(CUT)), streamed(event(WHOLE))],
    { onCall: () => new Promise(() => {}) },
  ],
};

for (const [what, stall] of Object.entries(STALLS)) {
  for (const how of ["aborting", "cancelling"]) {
    test(`${how} ends the wait for ${what}`, async () => {
      const [answers, options] = stall();
      const [send, controller] = [mocked(answers, options), new AbortController()];
      const reader = (await send(URL_, { ...POST, signal: controller.signal })).body.getReader();
      assert.equal(Buffer.from((await reader.read()).value).toString(), TEXT);
      const [reading, reason] = [reader.read(), new Error("stop")];
      do await sleep(5);
      while (send.sent.length < answers.length);
      if (how === "aborting") {
        controller.abort(reason);
        await assert.rejects(reading, reason);
      } else {
        await reader.cancel();
      }
      await sleep(5);
      assert.equal(send.sent.length, answers.length);
      assert.ok(send.sent.slice(1).every(([, { signal }]) => signal.aborted));
      assert.equal(answers.at(-1).isCancelled ?? false, /reply|body/.test(what));
      assert.deepEqual(getEventListeners(controller.signal, "abort"), []);
      assert.ok(!process.getActiveResourcesInfo().includes("Timeout"));
    });
  }
}

test("a wrong option is named", () => {
  assert.throws(() => finishing({ maxRound: 1 }), /unknown option maxRound/);
  assert.throws(() => finishing({ onCal() {} }), /unknown option onCal/);
  assert.throws(() => finishing({ maxTokens: -1 }), /option maxTokens: /);
  assert.throws(() => finishing({ audit: "audit.jsonl" }), /option audit: expected a function/);
  assert.throws(() => finishing(fetch), /expected an object of options/);
});

test("it loads only its own module, and the unpacker", () => {
  assert.deepEqual(modulesOf("json-suture/fetch"), ["fetch-wasm", "unpack-wasm"]);
});

test("no way of ending leaks the module's memory", () => {
  const script = `
    const [memories, { Instance }] = [[], WebAssembly];
    WebAssembly.Instance = function (...args) {
      const instance = new Instance(...args);
      memories.push(instance.exports.memory);
      return instance;
    };
    const { finishing } = await import("json-suture/fetch");
    const [cut, whole] = ${JSON.stringify([event(CUT), event(WHOLE)])};
    const body = ${JSON.stringify(POST.body)} + " ".repeat(1 << 17);
    const lasting = new AbortController().signal;
    const post = (answers, options, signal = lasting) => {
      const fetch = async () => new Response(answers.shift(), ${JSON.stringify(STREAM)});
      return finishing({ fetch, log: false, ...options })("${URL_}", { method: "POST", body, signal });
    };
    const ways = {
      passed: async () => (await post([whole])).text(),
      finished: async () => (await post([cut, whole])).text(),
      vetoed: async () => (await post([cut, whole], { onCall: () => false })).text(),
      cancelled: async () => (await post([cut])).body.cancel(),
      aborted: async (own = new AbortController()) => own.abort(await post([cut], {}, own.signal)),
      async dropped() {
        await post([cut]);
        for (let pass = 0; pass < 2; pass++) await new Promise((next) => setTimeout(next, 0, gc()));
      },
    };
    const [growth, size] = [{}, () => memories.at(-1).buffer.byteLength];
    await ways.finished();
    for (const [name, way] of Object.entries(ways)) {
      const before = size();
      for (let round = 0; round < 16; round++) await way();
      growth[name] = size() - before;
    }
    if ((await import("node:events")).getEventListeners(lasting, "abort").length > 2) throw growth;
    console.log(JSON.stringify(growth));`;
  const printed = execFileSync(process.execPath, [
    "--expose-gc",
    "--input-type=module",
    "-e",
    script,
  ]);
  // Each exchange holds its request, so a leak would be 2 MB.
  for (const bytes of Object.values(JSON.parse(printed))) assert.ok(bytes < 1 << 20, `${printed}`);
});
