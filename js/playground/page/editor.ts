// A text box. CodeMirror draws only the lines in view, so a megabyte is as quick as a line.

import { history, historyKeymap, standardKeymap } from "@codemirror/commands";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightSpecialChars,
  keymap,
  placeholder,
  type ViewUpdate,
} from "@codemirror/view";
import { byId } from "./dom.js";

const decorate = StateEffect.define<DecorationSet>();

const decorations = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update: (old, { effects, changes }) =>
    effects.find((effect) => effect.is(decorate))?.value ?? old.map(changes),
  provide: (field) => EditorView.decorations.from(field),
});

const COMMON: Extension = [
  // Otherwise each "\r\n" would become "\n", and the verdict be about other bytes.
  EditorState.lineSeparator.of("\n"),
  EditorView.lineWrapping,
  highlightSpecialChars(),
  keymap.of([...standardKeymap, ...historyKeymap]),
  decorations,
];

const READ_ONLY: Extension = [
  EditorState.readOnly.of(true),
  EditorView.contentAttributes.of({ inputmode: "none" }),
];

/** How many code units two texts share at their start. */
function sharedLength(a: string, b: string): number {
  const block = 4096;
  let at = 0;
  while (at < a.length && a.slice(at, at + block) === b.slice(at, at + block)) at += block;
  while (at < a.length && a[at] === b[at]) at++;
  return Math.min(at, a.length);
}

interface Settings {
  hint?: string;
  /** Without this the box is read-only. */
  onEdit?: (update: ViewUpdate) => void;
}

export class Editor {
  readonly #view: EditorView;
  readonly #extensions: Extension;
  #text = "";

  /** Fills the element `id`. The element `id-label` names the box. */
  constructor(id: string, { hint, onEdit }: Settings = {}) {
    const listener = EditorView.updateListener.of((update) => {
      if (!update.docChanged) return;
      this.#text = update.state.doc.toString();
      onEdit?.(update);
    });
    this.#extensions = [
      COMMON,
      EditorView.contentAttributes.of({ "aria-labelledby": `${id}-label` }),
      hint ? placeholder(hint) : [],
      onEdit ? [history(), listener] : READ_ONLY,
    ];
    this.#view = new EditorView({ parent: byId(id), extensions: this.#extensions });
  }

  get text(): string {
    return this.#text;
  }

  /** Starts afresh with another text, and no undo history. */
  load(text: string): void {
    this.#text = text;
    this.#view.setState(EditorState.create({ doc: text, extensions: this.#extensions }));
  }

  /** Changes a read-only box's text, and keeps its scroll position. */
  show(text: string): void {
    if (text === this.#text) return;
    const from = sharedLength(this.#text, text);
    this.#view.dispatch({ changes: { from, to: this.#text.length, insert: text.slice(from) } });
    this.#text = text;
  }

  focus(): void {
    this.#view.focus();
    this.#view.dom.closest("section")?.scrollIntoView({ block: "nearest" });
  }

  lineAt(offset: number): { from: number; to: number } {
    return this.#view.state.doc.lineAt(offset);
  }

  /** Replaces the decorations, and brings the offset `reveal` into view. */
  decorate(set: DecorationSet, reveal?: number): void {
    const scroll = reveal === undefined ? [] : [EditorView.scrollIntoView(reveal, { y: "center" })];
    this.#view.dispatch({ effects: [decorate.of(set), ...scroll] });
  }
}
