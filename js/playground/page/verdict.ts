// The banner and the prompt's box, which are drawn together from one verdict.

import type { Verdict } from "../protocol.js";
import { clip, tail } from "../text.js";
import { copyOnClick } from "./copy.js";
import { byId, changeDetector, element, setText } from "./dom.js";
import { Editor } from "./editor.js";

export const LOAD_FAILURE: Verdict = {
  tone: "bad",
  title: "Not loaded",
  meaning: "The parser could not be started. Reload the page to try again.",
  reasons: ["It needs a browser with WebAssembly SIMD and module workers."],
  next: "Nothing is decided.",
};

/** So much of each end of a long prompt is shown. Its middle only quotes the text. */
const SHOWN = 10_000;

/** CodeMirror draws all of a box that it has not yet measured, as this one below the fold. */
function abridged(prompt: string): string {
  if (prompt.length <= 3 * SHOWN) return prompt;
  const note = "[The middle is not shown. “Copy prompt” copies all of it.]";
  return `${clip(prompt, SHOWN)}\n\n${note}\n\n${tail(prompt, SHOWN)}`;
}

export class VerdictView {
  readonly #editor = new Editor("prompt");
  #prompt = "";
  readonly #hasNewReasons = changeDetector();

  constructor() {
    copyOnClick("copy-prompt", () => this.#prompt);
  }

  show({ tone, title, meaning, reasons, next }: Verdict, prompt: string): void {
    byId("verdict").className = tone;
    setText("status", `${title}.`);
    setText("meaning", meaning);
    setText("next", next);
    if (this.#hasNewReasons(reasons)) {
      byId("reasons").replaceChildren(...reasons.map((reason) => element("li", "", reason)));
    }

    setText("no-prompt", `There is no prompt. ${next}`);
    byId("no-prompt").hidden = prompt !== "";
    byId("prompt").hidden = prompt === "";
    byId<HTMLButtonElement>("copy-prompt").disabled = prompt === "";
    this.#prompt = prompt;
    this.#editor.show(abridged(prompt));
  }
}
