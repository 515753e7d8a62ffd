// Connects the controls to the current draft, and the draft to the result.

import { Decoration, type ViewUpdate, WidgetType } from "@codemirror/view";
import { Cutter } from "./cutter.js";
import { byId, element } from "./dom.js";
import { type Draft, Drafts } from "./drafts.js";
import { Editor } from "./editor.js";
import { Engine } from "./engine.js";
import { EXAMPLES } from "./examples.js";
import { showSchema } from "./schema.js";
import { ValueView } from "./value.js";
import { LOAD_FAILURE, VerdictView } from "./verdict.js";

class CutLine extends WidgetType {
  toDOM(): HTMLElement {
    return element("span", "cut-line");
  }
}

const CUT_LINE = Decoration.widget({ widget: new CutLine(), side: 1 });
const LOST = Decoration.mark({ class: "lost" });

const text = new Editor("text", {
  hint: "Paste JSON, a tool call or a provider’s whole reply here: cut, sloppy or inside prose.",
  onEdit: editText,
});
const schema = new Editor("schema", {
  hint: "With a JSON Schema, a tool or a list of tools, more is inferred and missing members are named.",
  onEdit: () => edit({ schema: schema.text }),
});
const query = byId<HTMLInputElement>("query");
const tool = byId<HTMLSelectElement>("tool");
const [value, verdict] = [new ValueView(), new VerdictView()];
const drafts = new Drafts(open);

const cutter = new Cutter(() => {
  drafts.current.cut = cutter.offset;
  showCut(true);
  ask();
});

const engine = new Engine({
  onAnswer(answer) {
    verdict.show(answer.verdict, answer.prompt);
    value.show(answer);
    showSchema(answer, drafts.current);
  },
  onBusy(isBusy) {
    byId("result").ariaBusy = byId("request").ariaBusy = `${isBusy}`;
  },
  onFailure() {
    verdict.show(LOAD_FAILURE, "");
    this.onBusy(false);
  },
});

function ask(): void {
  const { text, cut, schema, tool, query } = drafts.current;
  engine.ask({ text: text.slice(0, cut), isStreaming: cutter.isReplaying, schema, tool, query });
}

function showCut(reveal: boolean): void {
  const { cut } = drafts.current;
  const end = text.text.length;
  const ranges = cut < end ? [CUT_LINE.range(cut), LOST.range(cut, end)] : [];
  text.decorate(Decoration.set(ranges, true), reveal ? cut : undefined);
}

function open(draft: Draft): void {
  text.load(draft.text);
  schema.load(draft.schema);
  query.value = draft.query;
  cutter.load(draft.text, draft.cut);
  showCut(true);
  ask();
}

function edit(change: Partial<Draft>): void {
  drafts.edit(change);
  ask();
}

function editText({ changes }: ViewUpdate): void {
  const { cut } = drafts.current;
  // Text that is typed at or after the cut would have no effect, so the cut goes to the end.
  const moved = changes.touchesRange(cut, changes.length) ? text.text.length : changes.mapPos(cut);
  cutter.load(text.text, moved);
  changes.iterChangedRanges((from, to) => to - from === changes.length && dropExample());
  edit({ text: text.text, cut: cutter.offset });
  showCut(false);
}

/** An example's schema and request would misjudge another text, so they go when it is replaced. */
function dropExample(): void {
  const draft = drafts.current;
  if (EXAMPLES.some((example) => example.schema === draft.schema)) {
    draft.schema = "";
    schema.load("");
  }
  if (EXAMPLES.some((example) => example.query === draft.query)) draft.query = query.value = "";
}

query.addEventListener("input", () => edit({ query: query.value }));
tool.addEventListener("change", () => {
  drafts.current.tool = tool.value;
  ask();
});
byId("schema-sign").addEventListener("click", () => schema.focus());
open(drafts.current);
