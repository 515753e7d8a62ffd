// The recovered value, and the list of its marked places. The marks are drawn over the text and
// are no part of it, so what is copied is only JSON.

import { Decoration, WidgetType } from "@codemirror/view";
import type { Answer, Mark } from "../protocol.js";
import { copyOnClick } from "./copy.js";
import { byId, changeDetector, counted, element, setText } from "./dom.js";
import { Editor } from "./editor.js";

/** The label at the end of a marked line. */
class Tag extends WidgetType {
  readonly #label: string;
  readonly #text: string;

  constructor({ label, path, isAbsent }: Mark) {
    super();
    this.#label = label;
    this.#text = isAbsent ? `${label} ${path}` : label;
  }

  override eq(other: Tag): boolean {
    return this.#text === other.#text;
  }

  toDOM(): HTMLElement {
    return element("bdi", `tag ${this.#label}`, this.#text);
  }
}

export class ValueView {
  readonly #editor = new Editor("value");
  readonly #hasNewPlaces = changeDetector();
  #marks: Mark[] = [];

  constructor() {
    copyOnClick("copy-value", () => this.#editor.text);
  }

  show({ origin, json, marks, focus, hasUnlisted, others }: Answer): void {
    setText("origin", origin);
    this.#marks = marks;
    this.#editor.show(json);
    this.#draw(focus);
    byId<HTMLButtonElement>("copy-value").disabled = json === "";

    const more = hasUnlisted ? ", and more that are not listed" : "";
    setText("places-label", counted(marks.length, "marked place") + more);
    byId("places").hidden = marks.length === 0;
    if (this.#hasNewPlaces(marks.map(({ label, path, detail }) => [label, path, detail]))) {
      byId("place-list").replaceChildren(...marks.map((mark, index) => this.#item(mark, index)));
    }

    setText("others-label", `${counted(others.length, "other value")} in the text`);
    byId("others").hidden = others.length === 0;
    byId("other-list").replaceChildren(...others.map((other) => element("li", "", other)));
  }

  #item({ label, path, detail }: Mark, index: number): HTMLElement {
    const place = path ? element("bdi", "path", path) : element("span", "", "the root");
    const parts = [element("b", label, label), " ", place, " ", element("bdi", "detail", detail)];
    const button = element("button", "", ...parts);
    button.addEventListener("click", () => this.#draw(this.#marks[index]?.from, true));
    return element("li", "", button);
  }

  #draw(focus: number | undefined, isChosen = false): void {
    const editor = this.#editor;
    // The gravest note on a token gives it its colour.
    const gravest = new Map(this.#marks.toReversed().map((mark) => [mark.from, mark]));
    const ranges = [...gravest.values()].map(({ label, from, to }) =>
      Decoration.mark({ tagName: "mark", class: label }).range(from, to),
    );
    for (const [index, mark] of this.#marks.entries()) {
      const tag = Decoration.widget({ widget: new Tag(mark), side: index + 1 });
      ranges.push(tag.range(editor.lineAt(mark.to).to));
    }
    if (isChosen && focus !== undefined) {
      ranges.push(Decoration.line({ class: "chosen" }).range(editor.lineAt(focus).from));
    }
    editor.decorate(Decoration.set(ranges, true), focus);
  }
}
