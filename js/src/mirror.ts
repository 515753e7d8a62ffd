import {
  type Container,
  get,
  isContainer,
  type Key,
  put,
  shallowCopy,
  stepsOf,
  valueAt,
} from "./json.js";
import type { Json } from "./types.js";
import { arrayView, History } from "./view.js";

/** A snapshot may copy this many elements of a container, and `PER_CHANGE` more for each change. */
const ALWAYS = 4096;
const PER_CHANGE = 64;
/** An object's member costs several times as much to copy as an element. */
const MEMBER = 4;

/**
 * JavaScript objects that follow a live value's changes, which come in the order of the text.
 *
 * So only the containers around the latest value can change. They are changed in place, and a
 * snapshot copies them and shares the rest. Copying a wide one after each small change would take
 * quadratic time, so there the snapshot gets a view.
 */
export class Mirror {
  /** How many values have begun and not ended. They are the first on the spine, from the root. */
  unfinished = 0;

  /** The containers around the latest value, then that value. The first holds the root. */
  readonly #spine: Json[] = [[null], null];
  /** The step from each of those containers to the next. */
  readonly #keys: Key[] = [0];
  /** How many entries each has been given. */
  readonly #sizes: number[] = [0];
  /** Only objects that have needed a view have one. */
  readonly #histories: (History | undefined)[] = [];
  /** The depth of the latest value. */
  #depth = 0;

  /** The spine as the last snapshot has it. */
  readonly #shown: Json[] = [null, null];
  /** The place on it of the innermost view, or 0. */
  #lastView = 0;
  /** How many changes there have been since. */
  #changes = 0;

  get root(): Json {
    return this.#spine[1] as Json;
  }

  /** The steps to the latest value. */
  get keys(): Key[] {
    return this.#keys.slice(1, this.#depth + 1);
  }

  /** Whether there is a value at a JSON Pointer, and it is not one of the unfinished. */
  hasEnded(pointer: string): boolean {
    const steps = stepsOf(pointer);
    const isLatest = steps.every((step, at) => step === `${this.#keys[at + 1]}`);
    if (isLatest && steps.length < this.unfinished) return false;
    return this.#sizes[0] !== 0 && valueAt(this.root, pointer) !== undefined;
  }

  snapshot(): Json {
    // A container that has ended is always plain data.
    if (this.#changes > 0 || this.#lastView > this.unfinished) {
      const last = this.#changes > 0 ? this.#depth + 1 : this.#lastView;
      const budget = ALWAYS + PER_CHANGE * this.#changes;
      this.#changes = this.#lastView = 0;
      for (let at = last; at > 0; at--) this.#shown[at] = this.#show(at, budget);
    }
    return this.#shown[1] as Json;
  }

  #show(at: number, budget: number): Json {
    const own = this.#spine[at] as Json;
    if (!isContainer(own)) return own;
    if (at > this.#depth) return shallowCopy(own);
    const [key, child] = [this.#keys[at] as Key, this.#shown[at + 1] as Json];
    const cost = (this.#sizes[at] as number) * (Array.isArray(own) ? 1 : MEMBER);
    if (cost > budget && at <= this.unfinished) {
      this.#lastView ||= at;
      if (Array.isArray(own)) return arrayView(own, child);
      this.#histories[at] ??= new History(own);
      return this.#histories[at].view(key, child);
    }
    const copy = shallowCopy(own);
    put(copy, key, child);
    return copy;
  }

  set(depth: number, key: Key, value: Json): void {
    if (depth <= this.#depth) {
      if (this.#changes === 0) this.#adopt(depth + 1);
      this.#histories[depth]?.add(this.#keys[depth] as Key, this.#spine[depth + 1] as Json);
      (this.#sizes[depth] as number)++;
    } else {
      this.#histories[depth] = undefined;
      this.#sizes[depth] = 1;
    }
    this.#keys[depth] = key;
    this.#depth = depth;
    this.#place(depth, value);
    this.#changes++;
  }

  append(text: string): void {
    this.#place(this.#depth, (this.#spine[this.#depth + 1] as string) + text);
    this.#changes++;
  }

  /** Makes the root equal to `value`, keeping the parts that already are. Says if it changed. */
  settle(value: Json): boolean {
    if (this.#changes === 0) this.#adopt(1);
    const merged = reuse(this.root, value);
    const isChanged = !Object.is(merged, this.root);
    this.#place(0, merged);
    this.#shown[1] = merged;
    this.#depth = this.#changes = this.#lastView = 0;
    return isChanged;
  }

  /**
   * The spine from `at` on will not change again. The last snapshot's copy takes its place, so
   * that later snapshots have the same objects.
   */
  #adopt(at: number): void {
    const plain = Math.max(at, this.#lastView + 1);
    this.#place(plain - 1, this.#shown[plain] as Json);
  }

  #place(depth: number, value: Json): void {
    put(this.#spine[depth] as Container, this.#keys[depth] as Key, value);
    this.#spine[depth + 1] = value;
  }
}

/** `next`, with the parts of `old` in place of their equals. A live value is at most 512 deep. */
function reuse(old: Json | undefined, next: Json): Json {
  if (!isContainer(old) || !isContainer(next) || Array.isArray(old) !== Array.isArray(next)) {
    return next;
  }
  const keys = Object.keys(next);
  let isSame = keys.length === Object.keys(old).length;
  for (const key of keys) {
    const child = reuse(get(old, key), get(next, key) as Json);
    put(next, key, child);
    isSame &&= Object.is(child, get(old, key));
  }
  return isSame ? old : next;
}
