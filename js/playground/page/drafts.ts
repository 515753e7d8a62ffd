// The examples and the user's own texts. Each one that is picked gets an entry in the browser's
// history. An edit to an example starts a new draft, so nothing that was typed is overwritten.

import { byId, element } from "./dom.js";
import { EXAMPLES } from "./examples.js";

export interface Draft {
  name: string;
  text: string;
  /** The offset at which the text is cut. */
  cut: number;
  schema: string;
  tool: string;
  query: string;
}

const STORAGE_KEY = "json-suture drafts";

/** A browser may forbid storage, and then the page starts with no drafts. */
function restore(): Draft[] {
  try {
    return JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "[]");
  } catch {
    return [];
  }
}

export class Drafts {
  readonly #own = restore();
  readonly #onOpen: (draft: Draft) => void;
  readonly #buttons = new Map<string, HTMLElement>();
  #current: Draft;

  constructor(onOpen: (draft: Draft) => void) {
    this.#onOpen = onOpen;
    this.#current = this.#find(history.state);
    for (const { name } of [...EXAMPLES, ...this.#own]) this.#addButton(name);
    this.#markCurrent();
    addEventListener("popstate", ({ state }) => state !== null && this.#open(state));
    // A phone may discard a hidden tab with no other event.
    document.addEventListener("visibilitychange", () => this.#save());
    addEventListener("beforeunload", (event) => this.#save() || event.preventDefault());
  }

  /** Set its `cut` and `tool` freely. Those are not worth a draft of their own. */
  get current(): Draft {
    return this.#current;
  }

  edit(change: Partial<Draft>): void {
    Object.assign(this.#current, change);
    if (this.#own.includes(this.#current)) return;
    const number = this.#own.push(this.#current);
    this.#current.name = number === 1 ? "Your text" : `Your text ${number}`;
    this.#addButton(this.#current.name);
    this.#markCurrent();
  }

  #find(name: unknown): Draft {
    const isWanted = (draft: Draft): boolean => draft.name === name;
    return this.#own.find(isWanted) ?? { ...(EXAMPLES.find(isWanted) ?? EXAMPLES[0]) };
  }

  #open(name: unknown): void {
    this.#current = this.#find(name);
    this.#markCurrent();
    this.#onOpen(this.#current);
  }

  #addButton(name: string): void {
    const button = element("button", "", name);
    button.addEventListener("click", () => {
      if (name !== this.#current.name) history.pushState(name, "");
      this.#open(name);
    });
    this.#buttons.set(name, button);
    const isExample = EXAMPLES.some((example) => example.name === name);
    byId("drafts")[isExample ? "append" : "prepend"](button);
  }

  #markCurrent(): void {
    history.replaceState(this.#current.name, "");
    for (const [name, button] of this.#buttons) {
      button.ariaPressed = `${name === this.#current.name}`;
      // On a phone the row scrolls sideways.
      if (name === this.#current.name) byId("drafts").scrollLeft = button.offsetLeft - 40;
    }
  }

  /** Keeps the drafts for as long as the tab is open. Says whether they are safe. */
  #save(): boolean {
    if (this.#own.length === 0) return true;
    try {
      sessionStorage.setItem(STORAGE_KEY, JSON.stringify(this.#own));
      return true;
    } catch {
      return false;
    }
  }
}
