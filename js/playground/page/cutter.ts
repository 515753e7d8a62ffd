// The slider that cuts the text, and the replay that moves it.

import { Characters } from "./characters.js";
import { byId, counted, setText } from "./dom.js";

const DELTA_MS = 70;
const MIN_DELTA = 3;
/** A long text gets longer deltas, so that no replay has more than this many. */
const MAX_DELTAS = 100;

export class Cutter {
  readonly #slider = byId<HTMLInputElement>("cut");
  readonly #button = byId<HTMLButtonElement>("replay");
  readonly #onMove: () => void;
  #characters = new Characters("");
  #timer: number | undefined;

  constructor(onMove: () => void) {
    this.#onMove = onMove;
    this.#slider.addEventListener("input", () => this.#rest());
    this.#button.addEventListener("click", () => (this.isReplaying ? this.#rest() : this.#play()));
  }

  get isReplaying(): boolean {
    return this.#timer !== undefined;
  }

  /** Where the text is cut, in UTF-16 code units. */
  get offset(): number {
    return this.#characters.offsetAfter(this.#slider.valueAsNumber);
  }

  /** Takes a new text, which ends any replay. */
  load(text: string, offset: number): void {
    this.#characters = new Characters(text);
    this.#slider.max = `${this.#characters.count}`;
    this.#slider.disabled = this.#button.disabled = text === "";
    this.#stop();
    this.#show(this.#characters.countBefore(offset));
  }

  #show(count: number): void {
    const position = `${count.toLocaleString("en")} of ${counted(this.#characters.count, "character")}`;
    this.#slider.valueAsNumber = count;
    this.#slider.ariaValueText = position;
    setText("position", position);
    setText("replay", this.isReplaying ? "Stop" : "Replay as a stream");
  }

  #moveTo(count: number): void {
    this.#show(count);
    this.#onMove();
  }

  #stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** Leaves the cut at `count`, or where the slider is. */
  #rest(count = this.#slider.valueAsNumber): void {
    this.#stop();
    this.#moveTo(count);
  }

  #play(): void {
    const end = this.#slider.valueAsNumber || this.#characters.count;
    const delta = Math.max(MIN_DELTA, Math.ceil(end / MAX_DELTAS));
    this.#timer = setInterval(() => {
      const next = this.#slider.valueAsNumber + delta;
      if (next < end) this.#moveTo(next);
      else this.#rest(end);
    }, DELTA_MS);
    this.#moveTo(0);
  }
}
