import { Live, repair, SchemaError, SutureError } from "json-suture";
import { EXAMPLES, type Example } from "./examples.js";
import { rowsOf, textOf } from "./value.js";
import { MEANINGS, notesOf } from "./words.js";

const DELTA_MS = 70;
/** A long text gets longer deltas, so that no replay has more than this many. */
const MAX_DELTAS = 100;

const byId = <T = HTMLElement>(id: string): T => document.getElementById(id) as T;
const text = byId<HTMLTextAreaElement>("text");
const schemaText = byId<HTMLTextAreaElement>("schema");
const query = byId<HTMLInputElement>("query");
const slider = byId<HTMLInputElement>("cut");
const replayButton = byId("replay");

/** The timer of the replay under way. */
let replaying: number | undefined;
/** Counts the changes, so that a prompt that comes late is not shown for a newer input. */
let revision = 0;

/** The input up to the slider, which never splits a character. */
function received(): string {
  const end = slider.valueAsNumber;
  return text.value.slice(0, (text.value.codePointAt(end - 1) ?? 0) > 0xffff ? end + 1 : end);
}

/** The schema, if there is one and it can be used. Otherwise the page says why not. */
function usableSchema(): string | undefined {
  const schema = schemaText.value.trim() || undefined;
  let complaint = "";
  try {
    repair("{}", { schema });
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    complaint = `This schema is not used: ${error.message}`;
  }
  byId("schema-error").textContent = complaint;
  schemaText.ariaInvalid = `${complaint !== ""}`;
  return complaint ? undefined : schema;
}

function showCut(length: number): void {
  const position = `${length} of ${text.value.length} characters`;
  byId("received").textContent = text.value.slice(0, length);
  byId("lost").textContent = text.value.slice(length);
  byId("position").textContent = position;
  slider.ariaValueText = position;
}

function showVerdict(status: string, meaning: string): void {
  const verdict = byId("verdict");
  // A screen reader reads this out whenever it is set.
  if (verdict.dataset.tone === status && byId("meaning").textContent === meaning) return;
  verdict.dataset.tone = status;
  byId("status").textContent = `${status.charAt(0).toUpperCase()}${status.slice(1)}.`;
  byId("meaning").textContent = meaning;
}

function showPrompt(content: string, isPrompt: boolean): void {
  byId("prompt").textContent = content;
  byId("prompt").classList.toggle("none", !isPrompt);
}

async function findPrompt(call: string, schema: string | undefined): Promise<[string, boolean]> {
  try {
    // The gate is several times the size of the core, so the verdict does not wait for it.
    const { firstPrompt, recover } = await import("json-suture/gate");
    const options = { schema, query: query.value };
    const prompt = firstPrompt(call, options);
    if (prompt) return [prompt.text, true];
    const { decision, concerns } = await recover(call, options);
    const why = concerns[0] ? `: ${concerns[0].message}` : "";
    return [`No model would be asked. The decision is “${decision}”${why}.`, false];
  } catch (error) {
    return [`There is no prompt: ${(error as Error).message}.`, false];
  }
}

function update(): void {
  clearInterval(replaying);
  replaying = undefined;
  replayButton.textContent = "Replay as a stream";
  const [call, schema] = [received(), usableSchema()];
  showCut(call.length);
  try {
    const recovery = repair(call, { schema });
    const unlisted = recovery.unlisted ? " Only the first places are marked." : "";
    showVerdict(recovery.status, MEANINGS[recovery.status] + unlisted);
    byId("value").replaceChildren(...rowsOf(recovery.json, notesOf(recovery)));
  } catch (error) {
    if (!(error instanceof SutureError)) throw error;
    showVerdict("failed", `Nothing can be recovered: ${error.message}.`);
    byId("value").replaceChildren();
  }
  const current = ++revision;
  findPrompt(call, schema).then((found) => current === revision && showPrompt(...found));
}

function replay(): void {
  const call = received();
  const live = new Live({ schema: usableSchema() });
  const step = Math.max(3, Math.ceil(call.length / MAX_DELTAS));
  let fed = 0;
  const feed = (): void => {
    live.feed(call.slice(fed, fed + step));
    fed = Math.min(fed + step, call.length);
    showCut(fed);
    const rows = live.value === null ? [] : rowsOf(textOf(live.value), []);
    byId("value").replaceChildren(...rows);
    byId("value").scrollTop = byId("value").scrollHeight;
  };
  revision++;
  replayButton.textContent = "Stop";
  showVerdict("streaming", "Strings grow as they arrive. A number appears only when it is whole.");
  showPrompt("There is no prompt until the stream ends.", false);
  replaying = setInterval(() => {
    try {
      if (fed < call.length) feed();
      else update();
    } catch {
      // The same text fails again, and then the page says why.
      update();
    }
  }, DELTA_MS);
}

function cutAt(length: number): void {
  slider.max = `${text.value.length}`;
  slider.value = `${length}`;
  update();
}

function choose(chosen: Example | undefined): void {
  for (const [index, button] of buttons.entries()) {
    button.ariaPressed = `${EXAMPLES[index] === chosen}`;
  }
  if (!chosen) return;
  text.value = chosen.text.replace("✂", "");
  schemaText.value = chosen.schema;
  query.value = chosen.query;
  cutAt(chosen.text.indexOf("✂"));
}

const buttons = EXAMPLES.map((example) => {
  const button = document.createElement("button");
  button.textContent = example.name;
  button.addEventListener("click", () => choose(example));
  return button;
});
byId("examples").append(...buttons);

// An example's schema would misjudge another text, so it goes when the text is replaced.
text.addEventListener("beforeinput", () => {
  if (text.selectionEnd - text.selectionStart < text.value.length) return;
  if (EXAMPLES.some((example) => example.schema === schemaText.value)) schemaText.value = "";
  if (EXAMPLES.some((example) => example.query === query.value)) query.value = "";
});
text.addEventListener("input", () => {
  choose(undefined);
  cutAt(text.value.length);
});
for (const input of [slider, schemaText, query]) input.addEventListener("input", update);
replayButton.addEventListener("click", () => (replaying === undefined ? replay() : update()));

// On a phone the schema would push the result off the screen.
byId<HTMLDetailsElement>("schema-panel").open = matchMedia("(min-width: 861px)").matches;
choose(EXAMPLES[0]);
