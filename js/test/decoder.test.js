import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { applyPatch, decode } from "json-suture";
import { Decoder } from "json-suture/decoder";
import { check, recover } from "json-suture/gate";
import OpenAI from "openai";
import { chatChunks, collect, MIXED_REPLY, read, SEND, serve, sse } from "./common.js";

const CUT = ['{"to":"acct', '_7","cents":12'];
const EVENTS = { "content-type": "text/event-stream" };
const messages = [{ role: "user", content: "Send 1250 cents to acct_7" }];

const clientOf = (baseURL) => new OpenAI({ baseURL, apiKey: "none", maxRetries: 0 });

test("a cut call from the openai SDK is finished by a model through the same SDK", async (t) => {
  const url = await serve(t, (request, response) => {
    if (request.stream) {
      response.writeHead(200, EVENTS).end(`${sse(chatChunks(CUT, "length"))}data: [DONE]\n\n`);
    } else {
      const message = { role: "assistant", content: '{"cents": 1250}' };
      response.writeHead(200, { "content-type": "application/json" });
      response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason: "stop" }] }));
    }
  });
  const { completions } = clientOf(url).chat;
  const stream = completions.create({ model: "m", messages, tools: [SEND], stream: true });
  const [call, ...rest] = await collect(decode(stream, { schema: [SEND] }));
  assert.deepEqual(
    rest.map(({ event }) => event),
    ["end"],
  );
  assert.deepEqual([call.event, call.name, call.ending], ["call", "send", "cut"]);
  assert.deepEqual(
    [call.value, call.json],
    [{ to: "acct_7", cents: null }, '{"to":"acct_7","cents":null}'],
  );

  const model = async ({ messages }) =>
    (await completions.create({ model: "m", messages })).choices[0].message.content;
  const outcome = await recover(call, { schema: [SEND], query: messages[0].content, model });
  assert.deepEqual([outcome.decision, outcome.id], ["execute", "call_1"]);
  assert.deepEqual(outcome.arguments, { to: "acct_7", cents: 1250 });
});

test("the openai SDK's Responses events give what their bytes do", async (t) => {
  const body = read("corpus/streams/10-responses-tool-cut.sse");
  const url = await serve(t, (_, response) => response.writeHead(200, EVENTS).end(body));
  const stream = await clientOf(url).responses.create({ model: "m", input: "", stream: true });
  const updates = await collect(decode(stream));
  assert.equal(updates[0].status, "partial");
  assert.deepEqual(updates, await collect(decode(body)));
});

test("when the connection drops, the cut call comes before the error", async (t) => {
  let drop;
  const url = await serve(t, (_, response) => {
    response.writeHead(200, EVENTS).write(sse(chatChunks(CUT)));
    drop = () => response.destroy();
  });
  const sources = [
    () => fetch(url),
    async () => (await fetch(url)).body,
    () => clientOf(url).chat.completions.create({ model: "m", messages, stream: true }),
  ];
  for (const source of sources) {
    const calls = [];
    await assert.rejects(async () => {
      for await (const update of decode(source(), { events: true })) {
        if (update.event === "patch" && update.value === "_7") drop();
        if (update.event === "call") calls.push([update.ending, update.value]);
      }
    }, /terminated/);
    assert.deepEqual(calls, [["dropped", { to: "acct_7", cents: null }]]);
  }
});

test("leaving the loop at a violation closes the connection", async (t) => {
  let closed;
  const url = await serve(t, (_, response) => {
    closed = once(response, "close");
    response.writeHead(200, EVENTS).write(sse(chatChunks(['{"to":7'])));
  });
  for await (const update of decode(fetch(url), { schema: [SEND] })) {
    assert.deepEqual([update.event, update.path], ["violation", "/to"]);
    break;
  }
  await closed;
});

test("a body may be split anywhere, and its patches build the call's value", async () => {
  const body = sse(
    chatChunks(['{"to":"😀\ud83d', '\ude00","cents":90071992547', "40993}"], "tool_calls"),
  );
  const bytes = [...Buffer.from(body)].map((byte) => Uint8Array.of(byte));
  for (const chunks of [bytes, body.split("")]) {
    const updates = await collect(decode(chunks, { events: true }));
    const value = { to: "😀😀", cents: 9007199254740993n };
    assert.deepEqual(updates.find(({ event }) => event === "call").value, value);
    assert.deepEqual(
      applyPatch(
        null,
        updates.filter(({ event }) => event === "patch"),
      ),
      value,
    );
    assert.equal(updates.at(-1).format, "openai-chat");
  }
});

test("a whole reply may be an object, and a fault is an update", async () => {
  const reply = JSON.parse(read("corpus/streams/11-chat-nonstream-tool-cut.response.json"));
  assert.equal((await collect(decode(reply)))[0].status, "partial");
  const [failure] = await collect(decode(sse(chatChunks(CUT)), { maxEventSize: 10 }));
  assert.equal(failure.error.kind, "event_size");

  const decoder = new Decoder();
  assert.throws(() => decoder.feed(3), TypeError);
  decoder.finish();
  assert.deepEqual([decoder.feed("data: {}"), decoder.finish()], [[], []]);
  assert.throws(() => new Decoder({ format: "morse" }), /option format/);
  assert.throws(() => new Decoder({ require: "most" }), /option require/);
});

test("a call that must not run says why, and the gate does not let it", async () => {
  const body = sse(chatChunks(['{"to":"ada","cents":5}'], "content_filter"));
  const call = (await collect(decode(body))).find(({ event }) => event === "call");
  assert.deepEqual([call.status, typeof call.concern], ["intact", "string"]);
  assert.equal(check(call, { schema: [SEND] }).passed, false);
  assert.notEqual((await recover(call, { schema: [SEND] })).decision, "execute");
});

test("namespaces, and items that are not function calls, are passed on", async () => {
  const [named, other] = await collect(decode(MIXED_REPLY));
  assert.deepEqual([named.event, named.namespace, named.concern], ["call", "bank", undefined]);
  assert.deepEqual(
    [other.event, other.type, other.value],
    ["other_call", "custom_tool_call", "ls"],
  );
  assert.equal((await recover(named, { schema: [SEND] })).namespace, "bank");
  assert.equal(check(other).passed, false);
});

test("an AWS SDK's Bedrock events are decoded", async () => {
  const block = { contentBlockIndex: 0 };
  const [call] = await collect(
    decode([
      { contentBlockStart: { ...block, start: { toolUse: { toolUseId: "t", name: "send" } } } },
      ...CUT.map((input) => ({ contentBlockDelta: { ...block, delta: { toolUse: { input } } } })),
      { messageStop: { stopReason: "max_tokens" } },
    ]),
  );
  assert.deepEqual([call.name, call.value], ["send", { to: "acct_7", cents: null }]);
});

test("raw text streams as deltas, and the server says why it ended", () => {
  const text = '<think>Hm.</think>Yes.<function=send>{"to":"é😀","cents":12}</function>';
  for (const [reason, cause] of [
    [undefined, undefined],
    ["length", "token_limit"],
  ]) {
    const decoder = new Decoder({ format: "text" });
    const early = text.split("").flatMap((unit) => decoder.feed(unit));
    const joined = (event) =>
      early.flatMap((one) => (one.event === event ? one.text : [])).join("");
    assert.deepEqual(["reasoning", "text", "arguments"].map(joined), [
      "Hm.",
      "Yes.",
      '{"to":"é😀","cents":12}',
    ]);
    const [call] = decoder.finish(reason);
    assert.deepEqual([call.name, call.status, call.cause], ["send", "intact", cause]);
  }
});

test("a request as the schema gives its token limit", async () => {
  const usage = { choices: [], usage: { completion_tokens: 9 } };
  const chunks = [...chatChunks(['{"to":"acct_7","cents":12}'], "tool_calls"), usage];
  for (const [limit, cause] of [
    [9, "token_limit"],
    [10, undefined],
  ]) {
    const [call] = await collect(decode(chunks, { schema: { tools: [SEND], max_tokens: limit } }));
    assert.equal(call.cause, cause);
  }
});
