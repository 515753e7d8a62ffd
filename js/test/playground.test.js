// Uses the playground in headless Chromium, as a newcomer would.

import assert from "node:assert/strict";
import { test } from "node:test";
import { firstPrompt, recover } from "json-suture/gate";
import { browser, open, site } from "./chromium.js";
import { read, SEND } from "./common.js";

const playground = await site("../playground");

const WEATHER = {
  name: "weather",
  parameters: {
    properties: { city: { type: "string" }, days: { type: "integer" }, unit: { enum: ["c", "f"] } },
    required: ["city", "days", "unit"],
  },
};
const PHONE = { viewport: { width: 375, height: 667 } };

const shows = (page, selector, hasText) => page.locator(selector, { hasText }).first().waitFor();
const settled = (page) => page.locator("#result[aria-busy=false]").waitFor();
const places = (page) => page.locator("#place-list li").allTextContents();
const pick = (page, name) => page.getByRole("button", { name, exact: true }).click();
const linesOf = (page, id) => page.locator(`#${id} .cm-line`).allTextContents();
const clipboard = (page) => page.evaluate(() => navigator.clipboard.readText());

async function start(t, options) {
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = await open(t, playground, { permissions, ...options });
  await settled(page);
  return page;
}

async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
  await settled(page);
}

/** Replaces the text of a box, through the clipboard. */
async function paste(page, id, content) {
  const text = typeof content === "string" ? content : JSON.stringify(content);
  await page.evaluate((text) => navigator.clipboard.writeText(text), text);
  await page.focus(`#${id} .cm-content`);
  await press(page, "ControlOrMeta+a", "ControlOrMeta+v");
}

async function copied(page, id) {
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await page.click(`#copy-${id}`);
  await page.waitForFunction(() => navigator.clipboard.readText());
  return clipboard(page);
}

async function assertVerdict(page, title, tone) {
  assert.equal(await page.textContent("#status"), `${title}.`);
  assert.equal(await page.getAttribute("#verdict", "class"), tone);
}

/** Waits until something that `selector` matches is inside the visible part of the box `id`. */
function inView(page, id, selector) {
  const isInside = ([id, selector]) => {
    const box = document.getElementById(id).getBoundingClientRect();
    return [...document.querySelectorAll(`#${id} ${selector}`)].some((found) => {
      const { top, bottom } = found.getBoundingClientRect();
      return top >= box.top && bottom <= box.bottom;
    });
  };
  return page.waitForFunction(isInside, [id, selector]);
}

const rows = (count) =>
  Array.from({ length: count }, (_, id) => `{"id":${id},"name":"customer ${id}","total":${id}.50}`);

test("it opens on an example, and each example has its verdict", async (t) => {
  const page = await start(t);
  assert.deepEqual(await places(page), [
    "unknown /cents cut after “12”",
    "inferred /version from the schema’s const",
    "repaired /memo single quotes",
  ]);
  assert.deepEqual(await page.locator("#value mark").allTextContents(), [
    '"March rent"',
    "null",
    "2",
  ]);
  const titles = [];
  for (const button of await page.locator("nav button").all()) {
    await button.click();
    await settled(page);
    titles.push(await page.textContent("#status"));
  }
  assert.equal(titles.join(" "), "Partial. Partial. Partial. Repaired. Repaired. Partial.");
  assert.match(await copied(page, "value"), /"invoice": 9007199254740993,\s+"total": 120\.50/);
});

test("a final line ending does not make a cut number whole", async (t) => {
  const page = await start(t);
  await paste(page, "schema", SEND.function.parameters);
  for (const ending of ["\n", "\r\n"]) {
    await paste(page, "text", `{"to":"ada","cents":12${ending}`);
    await assertVerdict(page, "Partial", "bad");
    assert.deepEqual(await places(page), ["unknown /cents cut after “12”"]);
    assert.match(await copied(page, "prompt"), /cents/);
  }
});

test("the cut is marked in arguments that came as a string, or in an envelope", async (t) => {
  const page = await start(t);
  await paste(page, "schema", SEND.function.parameters);
  const cut = `{"to":'ada',"cents":12`;
  const call = { id: "call_1", type: "function", function: { name: "send", arguments: cut } };
  for (const text of [call, `{"name":"send","arguments":${cut}`]) {
    await paste(page, "text", text);
    await assertVerdict(page, "Partial", "bad");
    assert.deepEqual(await places(page), [
      "unknown /cents cut after “12”",
      "repaired /to single quotes",
    ]);
    assert.deepEqual(JSON.parse(await copied(page, "value")), { to: "ada", cents: null });
  }
});

const CUT = '{"to":"ada","cents":12';

function chatReply(finish_reason, ...texts) {
  const tool_calls = texts.map((text, at) => ({
    id: `call_${at}`,
    type: "function",
    function: { name: "send", arguments: text },
  }));
  return { choices: [{ message: { role: "assistant", tool_calls }, finish_reason }] };
}

test("the cut is marked in a provider's whole reply", async (t) => {
  const page = await start(t);
  await paste(page, "schema", [SEND, WEATHER]);
  const chat = JSON.stringify(chatReply("length", CUT), null, 2);
  const item = { type: "function_call", call_id: "c", name: "send", arguments: CUT };
  const incomplete = { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } };
  for (const [format, reply] of [
    ["openai-chat", `${chat}\n`],
    ["openai-chat", chat.slice(0, chat.indexOf("12") + 2)],
    ["openai-chat", `${chat.slice(0, chat.indexOf("12") + 2)}\n`],
    ["openai-responses", { object: "response", ...incomplete, output: [item] }],
    [
      "openai-responses",
      { id: "r".repeat(1e5), object: "response", ...incomplete, output: [item] },
    ],
  ]) {
    await paste(page, "text", reply);
    await shows(page, "#origin", `send. Format: ${format}.`);
    await assertVerdict(page, "Partial", "bad");
    assert.equal((await places(page))[0], "unknown /cents cut after “12”", format);
    assert.deepEqual(JSON.parse(await copied(page, "value")), { to: "ada", cents: null });
  }
});

test("a call that a server closed at the token limit is doubted", async (t) => {
  const page = await start(t);
  await paste(page, "schema", SEND);
  const input = { to: "ada", cents: 12 };
  const content = [{ type: "tool_use", id: "c", name: "send", input }];
  const parts = [{ functionCall: { name: "send", args: input } }];
  const message = { tool_calls: [{ function: { name: "send", arguments: input } }] };
  for (const [format, reply] of Object.entries({
    anthropic: { type: "message", role: "assistant", content, stop_reason: "max_tokens" },
    gemini: { candidates: [{ content: { parts }, finishReason: "MAX_TOKENS" }] },
    ollama: { message, done: true, done_reason: "length" },
  })) {
    await paste(page, "text", reply);
    await shows(page, "#origin", `send. Format: ${format}.`);
    await assertVerdict(page, "Doubtful", "doubt");
    await shows(page, "#reasons", "token limit");
  }
});

test("a captured stream can be cut and replayed, with its request as the schema", async (t) => {
  const page = await start(t);
  await paste(page, "schema", read("corpus/streams/08-messages-tool-cut.request.json"));
  const stream = read("corpus/streams/08-messages-tool-cut.sse");
  await paste(page, "text", stream);
  await shows(page, "#origin", "Stop reason: max_tokens.");
  await shows(page, "#place-list", "unknown /days never arrived");
  await page.fill("#cut", `${stream.indexOf("Francisco") + 4}`);
  await shows(page, "#place-list", "unknown /city cut after “San");
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.fill("#cut", `${stream.length}`);
  await page.click("#replay");
  await page.clock.runFor(6500);
  await settled(page);
  await assertVerdict(page, "Streaming", "neutral");
  await shows(page, "#value", '"city": "San Francisco"');
});

test("a reply is green only if it has calls and all of them may run", async (t) => {
  const page = await start(t);
  await paste(page, "schema", SEND);
  const [whole, other] = ['{"to":"bo","cents":1}', '{"to":"cy","cents":2}'];
  const said = (content) => ({ choices: [{ message: { content }, finish_reason: "stop" }] });
  for (const [reply, title, tone] of [
    [chatReply("tool_calls", whole, other), "Intact", "good"],
    [chatReply("tool_calls", whole, '{"to":"cy"}'), "Invalid", "bad"],
    [chatReply("length", whole), "Doubtful", "doubt"],
    [said("Hello."), "No call", "bad"],
    [chatReply("length", '{"to":"bo"}', CUT), "Partial", "bad"],
  ]) {
    await paste(page, "text", reply);
    await assertVerdict(page, title, tone);
  }
  await shows(page, "#origin", "send, call 2 of 2");
  await shows(page, "#other-list", 'Invalid: send {"to":"bo"}');

  await paste(page, "schema", {});
  await paste(page, "text", said(CUT));
  await shows(page, "#place-list", "unknown /cents cut after “12”");
});

test("a reply that is cut before any call is red, and plain JSON with its keys is not", async (t) => {
  const page = await start(t);
  await paste(page, "schema", {});
  const chunk = JSON.stringify({ choices: [{ index: 0, delta: { role: "assistant" } }] });
  const ollama = { model: "m", message: { role: "assistant", content: "Hi" }, done: false };
  for (const text of [`data: ${chunk}\n\n`, `data: ${chunk}\n\ndata: {"ch`, chunk, ollama]) {
    await paste(page, "text", text);
    await assertVerdict(page, "No call", "bad");
    await shows(page, "#reasons", "the stream was dropped");
  }
  for (const value of [{ choices: ["a", "b"] }, { status: "draft", steps: [{ type: "build" }] }]) {
    await paste(page, "text", value);
    await assertVerdict(page, "Intact", "good");
    assert.equal(await page.isVisible("#origin"), false);
  }
  await paste(page, "text", '{"choices":[{"text":"a');
  await assertVerdict(page, "Partial", "bad");
  await paste(page, "text", 'event: ping\ndata: {"type":"ping"}\n\n');
  await assertVerdict(page, "Doubtful", "doubt");
});

test("the members that a whole call lacks are named", async (t) => {
  const page = await start(t);
  await paste(page, "schema", WEATHER);
  await paste(page, "text", "{'city':'Oslo',}");
  await assertVerdict(page, "Invalid", "bad");
  assert.deepEqual(await page.locator("#reasons li").allTextContents(), [
    "/days is required, but missing",
    "/unit is required, but missing",
  ]);
  await shows(page, "#value .tag", "missing /days");
});

test("a list of tools offers a choice, unless the call names one", async (t) => {
  const page = await start(t);
  assert.equal(await page.isVisible("#tool"), false);
  await paste(page, "schema", [SEND, WEATHER]);
  await paste(page, "text", { to: "ada", cents: 5 });
  await shows(page, "#reasons", "the call names no tool");
  const choices = await page.locator("#tool option").allTextContents();
  assert.deepEqual(choices.slice(1), ["send", "weather"]);
  await page.selectOption("#tool", "weather");
  await shows(page, "#reasons", "/city is required");
  await page.selectOption("#tool", "send");
  await shows(page, "#status", "Intact");
  await page.selectOption("#tool", "");
  await paste(page, "text", { name: "weather", arguments: {} });
  assert.equal(await page.textContent("#schema-sign"), "Schema: weather");
});

test("a sloppy schema is mended, and a broken one gives no verdict", async (t) => {
  const page = await start(t);
  await paste(page, "text", "{}");
  await paste(page, "schema", "{required: ['a'],}");
  await shows(page, "#reasons", "/a is required");
  for (const schema of ['{"required": ["a"]', '{"type": 5}']) {
    await paste(page, "schema", schema);
    await assertVerdict(page, "No verdict", "bad");
    await shows(page, "#schema-error", "cannot be used");
  }
});

test("the banner and the prompt's box give the gate's verdict", async (t) => {
  const page = await start(t);
  const limited = { properties: { n: { type: "integer", maximum: 99 } }, required: ["n"] };
  const hidden = { calls: [{ name: "send", arguments: '{"to":"a' }] };
  for (const [text, schema, title, tone] of [
    ['{"to":"a","cents":1}', SEND, "Intact", "good"],
    ['{"cents":1,"to":"a"', SEND, "Repaired", "good"],
    ['{"to":"a","cents":"1"}', SEND, "Invalid", "bad"],
    ['{"name":"pay","arguments":{}}', [SEND, WEATHER], "Invalid", "bad"],
    [JSON.stringify(hidden), {}, "Invalid", "bad"],
    ['{"n":12', limited, "Doubtful", "doubt"],
    ['{"a":1} {"b":2}', {}, "Guessed", "doubt"],
    ['{"to":"a', SEND, "Partial", "bad"],
    ["No JSON here.", SEND, "Failed", "bad"],
  ]) {
    await paste(page, "schema", schema);
    await paste(page, "text", text);
    await assertVerdict(page, title, tone);
    const [next, prompt] = [await page.textContent("#next"), firstPrompt(text, { schema })];
    assert.equal(await page.isVisible("#no-prompt"), !prompt, text);
    if (prompt) {
      assert.equal(await copied(page, "prompt"), prompt.text);
      assert.match(next, /ask the model first/);
    } else {
      assert.match(next, new RegExp(`“${(await recover(text, { schema })).decision}”`));
      assert.equal(await page.textContent("#no-prompt"), `There is no prompt. ${next}`);
    }
  }
});

test("candidates and other values are shown", async (t) => {
  const page = await start(t);
  await pick(page, "An OpenAI tool call");
  await shows(page, "#place-list", 'cut after “fl”; candidates: "flex", "flex_plus"');
  await paste(page, "text", '{"a":1} {"id":9007199254740993} [2]');
  const others = await page.locator("#other-list li").allTextContents();
  assert.deepEqual(others, ['{"id":9007199254740993}', "[2]"]);
});

test("what is copied is the JSON alone, by the button or by selecting it", async (t) => {
  const page = await start(t);
  const value = { to: "acct_7f3a", memo: "March rent", currency: "EUR", cents: null, version: 2 };
  assert.deepEqual(JSON.parse(await copied(page, "value")), value);
  await page.evaluate(() => navigator.clipboard.writeText(""));
  await page.focus("#value .cm-content");
  await press(page, "x", "ControlOrMeta+a", "ControlOrMeta+c");
  assert.deepEqual(JSON.parse(await clipboard(page)), value);
});

test("marks find their places among odd keys and strings", async (t) => {
  const page = await start(t);
  await paste(page, "text", String.raw`{"a/b~": [{}, [], "]\\\",", {"": NaN}], "\u00e9": 'x'}`);
  assert.deepEqual(await page.locator("#value mark").allTextContents(), ["null", '"x"']);
  const value = { "a/b~": [{}, [], ']\\",', { "": null }], é: "x" };
  assert.deepEqual(JSON.parse(await copied(page, "value")), value);
});

test("a marked place among 300 rows is listed, and a click shows it", async (t) => {
  const page = await start(t);
  const damaged = rows(300).with(149, '{"total":NaN}').with(280, "{'id':280}");
  await paste(page, "text", `[${damaged.join(",\n")}]`);
  assert.deepEqual(await places(page), [
    "unknown /149/total JSON has no number for “NaN”",
    "repaired /280/id single quotes",
  ]);
  await inView(page, "value", "mark.unknown");
  await page.click("#place-list li:last-child button");
  await inView(page, "value", ".chosen mark.repaired");
  await paste(page, "text", `[${Array(300).fill("NaN")}]`);
  await shows(page, "#places-label", "more that are not listed");
});

for (const [shape, separator] of [
  ["many lines", ",\n"],
  ["one line", ","],
]) {
  test(`of 1 MB in ${shape}, only the part around the cut is drawn`, async (t) => {
    const page = await start(t);
    const text = `[${rows(20_000).join(separator)}`;
    assert.ok(text.length > 1e6);
    await paste(page, "text", text);
    await press(page, ",", "7");
    await shows(page, "#place-list", "/20000 cut after “7”");
    await inView(page, "value", "mark.unknown");
    for (const row of [10_000, 300, 17_000]) {
      await page.fill("#cut", `${text.indexOf(`customer ${row}"`) + 4}`);
      await shows(page, "#place-list", `/${row}/name cut after “cust”`);
      await inView(page, "text", ".cut-line");
      await inView(page, "value", "mark.unknown");
    }
    assert.ok(await page.evaluate(() => document.body.textContent.length < 100_000));
  });
}

test("the cut is in view inside a string of 1 MB", async (t) => {
  const page = await start(t);
  const text = JSON.stringify({
    file: rows(20_000).join("\n").replaceAll('"', "") + "😀".repeat(1e5),
  });
  await paste(page, "text", text);
  for (const row of [10_000, 300, 17_000]) {
    await page.fill("#cut", `${text.indexOf(`customer ${row},`) + 4}`);
    await shows(page, "#place-list", `id:${row},name:cust”`);
    await inView(page, "text", ".cut-line");
  }
  const cut = text.slice(0, text.indexOf("customer 17000,") + 4);
  assert.ok((await copied(page, "prompt")) === firstPrompt(cut).text);
  assert.ok(await page.evaluate(() => document.body.textContent.length < 100_000));
});

test("typed text can be had back after an example, Back, or another page", async (t) => {
  const page = await start(t);
  const state = async () => {
    await settled(page);
    return {
      boxes: [await linesOf(page, "text"), await linesOf(page, "schema")],
      fields: await Promise.all(["#cut", "#tool", "#query"].map((id) => page.inputValue(id))),
      pressed: await page.locator("[aria-pressed=true]").allTextContents(),
      result: await page.textContent("#result"),
    };
  };
  await paste(page, "text", { to: "ada", cents: 1250 });
  await paste(page, "schema", [SEND, WEATHER]);
  await page.selectOption("#tool", "send");
  await page.fill("#query", "Pay Ada");
  await page.fill("#cut", "22");
  const own = await state();
  assert.deepEqual(own.pressed, ["Your text"]);

  await pick(page, "A list of rows");
  const example = await state();
  await page.goBack();
  assert.deepEqual(await state(), own);
  await page.goForward();
  assert.deepEqual(await state(), example);

  await paste(page, "text", "[1]");
  await pick(page, "Your text");
  assert.deepEqual(await state(), own);
  await page.goto("about:blank");
  await page.goBack();
  assert.deepEqual(await state(), own);
  await pick(page, "Your text 2");
  assert.deepEqual(await linesOf(page, "text"), ["[1]"]);
});

test("an edit before the cut keeps it, and a new text drops the example's schema", async (t) => {
  const page = await start(t);
  await page.focus("#text .cm-content");
  await press(page, "ControlOrMeta+Home", "Space");
  await shows(page, "#place-list", "cut after “12”");
  assert.equal(await page.textContent("#schema-sign"), "Schema is set");
  await paste(page, "text", "[1]");
  await assertVerdict(page, "Intact", "good");
  assert.equal(await page.textContent("#schema-sign"), "No schema");
  assert.equal(await page.inputValue("#query"), "");
});

test("the slider moves by whole characters", async (t) => {
  const page = await start(t);
  const characters = ["😀", "👩‍👩‍👧", "e\u0301", "🇳🇴"];
  await paste(page, "text", `["a${characters.join("")}`);
  assert.equal(await page.textContent("#position"), "7 of 7 characters");
  await page.focus("#cut");
  while (characters.pop()) {
    await press(page, "ArrowLeft");
    assert.equal((await places(page))[0], `unknown /0 cut after “a${characters.join("")}”`);
  }
});

test("the slider follows a replay, and stays where it is stopped", async (t) => {
  const page = await start(t);
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 60_000);
  await paste(page, "text", { note: "see you at the station" });
  await page.click("#replay");
  await page.clock.runFor(300);
  await shows(page, "#value", '"note": "see"');
  await assertVerdict(page, "Streaming", "neutral");
  assert.equal(await page.inputValue("#cut"), "12");
  await pick(page, "Stop");
  await shows(page, "#place-list", "cut after “see”");
  await page.click("#replay");
  await page.clock.runFor(1000);
  await settled(page);
  await assertVerdict(page, "Partial", "bad");
  assert.equal(await page.inputValue("#cut"), "12");
});

test("it says that it is loading, and if it cannot load", async (t) => {
  const context = await browser.newContext();
  t.after(() => context.close());
  const page = await context.newPage();
  let arrive;
  const worker = new Promise((resolve) => {
    arrive = resolve;
  });
  await context.route(/assets\/worker/, arrive);
  await page.goto(playground.url);
  const route = await worker;
  await assertVerdict(page, "Loading", "loading");
  await shows(page, "#text", "March rent");
  await route.abort();
  await shows(page, "#status", "Not loaded");
});

test("the worker, which has the text, can make no connection", async (t) => {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(playground.url);
  await settled(page);
  const [worker] = page.workers();
  await assert.rejects(
    worker.evaluate((url) => fetch(url), playground.url),
    /Failed to fetch/,
  );
});

test("it works by keyboard alone, and each control has a name", async (t) => {
  const page = await start(t);
  await press(page, "Tab", "Tab", "Enter", ...Array(7).fill("Tab"), "ArrowLeft");
  await shows(page, "#place-list", "cut after “rm -r buil”");
  await press(page, "End");
  await assertVerdict(page, "Intact", "good");
  await press(page, "Home");
  await assertVerdict(page, "No text", "neutral");
  await press(page, "Tab", "Enter");
  await shows(page, "#status", "Streaming");
  await shows(page, "#status", "Intact");
  await pick(page, "An OpenAI tool call");
  await settled(page);
  for (const role of ["textbox", "button", "slider", "combobox"]) {
    const named = await page.getByRole(role, { name: /\w/ }).count();
    assert.ok(named > 0 && named === (await page.getByRole(role).count()), role);
  }
});

test("a phone shows the slider, the verdict and the sign of a schema at once", async (t) => {
  const page = await start(t, PHONE);
  assert.equal(await page.textContent("#schema-sign"), "Schema is set");
  for (const selector of ["#schema-sign", "#cut", "#verdict", "#value .cm-line >> nth=0"]) {
    const { y, height } = await page.locator(selector).boundingBox();
    assert.ok(y >= 0 && y + height <= PHONE.viewport.height, selector);
  }
  await page.focus("#cut");
  await press(page, "ArrowLeft");
  await inView(page, "value", "mark.unknown");
  assert.equal(await page.evaluate(() => scrollY), 0);
  await page.click("#schema-sign");
  assert.equal(await page.locator("#schema .cm-content:focus").count(), 1);
});

test("text stays text, and never widens the page", async (t) => {
  const page = await start(t, PHONE);
  const markup = "<img src=x onerror=alert(1)>";
  const long = "w".repeat(400);
  await paste(page, "text", `{"${markup}": "${long}", "${long}": [1, "${markup}`);
  await shows(page, "#place-list", `cut after “${markup}”`);
  assert.ok((await copied(page, "prompt")).includes(markup));
  await paste(page, "schema", [{ name: markup }, { name: long }]);
  await page.selectOption("#tool", long);
  await shows(page, "#schema-sign", long);
  assert.equal(await page.locator("img[src=x]").count(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375);
  await paste(page, "schema", { $ref: markup });
  await shows(page, "#schema-error", markup);
  assert.equal(await page.locator("img[src=x]").count(), 0);
});
