import { findClusterBreak } from "@codemirror/state";

/** No code unit below this joins the character before it. */
const FIRST_COMBINING = 0x300;

/** Counts a text as its reader does, to whom an emoji or an accented letter is one character. */
export class Characters {
  readonly count: number;
  /** The offset after each number of characters. */
  readonly #offsets: Uint32Array;

  constructor(text: string) {
    this.#offsets = new Uint32Array(text.length + 1);
    let count = 0;
    for (let at = 0; at < text.length; ) {
      at = text.charCodeAt(at + 1) >= FIRST_COMBINING ? findClusterBreak(text, at) : at + 1;
      this.#offsets[++count] = at;
    }
    this.count = count;
  }

  offsetAfter(count: number): number {
    return this.#offsets[count] as number;
  }

  /** How many characters start before `offset`. */
  countBefore(offset: number): number {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.offsetAfter(middle) < offset) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
