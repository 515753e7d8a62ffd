import { type Container, get, isContainer, type Key, put, shallowCopy } from "./json.js";
import type { Json } from "./types.js";

/**
 * JavaScript objects that follow a live value's changes, which come in the order of the text.
 * They are changed in place, except that a container in a snapshot is copied first.
 */
export class Mirror {
  /** The containers around the latest value, then that value. The first holds the root. */
  readonly #spine: Json[] = [[null], null];
  /** The step from each of those containers to the next. */
  readonly #keys: Key[] = [0];
  /** The depth of the latest value. */
  #depth = 0;
  /** The containers on the spine down to this depth are in no snapshot. */
  #owned = 0;

  get root(): Json {
    return this.#spine[1] as Json;
  }

  /** The JSON Pointer of the latest value. */
  get path(): string {
    const step = (key: Key): string => `/${`${key}`.replaceAll("~", "~0").replaceAll("/", "~1")}`;
    const keys = this.#keys.slice(1, this.#depth + 1);
    return keys.map(step).join("");
  }

  snapshot(): Json {
    this.#owned = 0;
    return this.root;
  }

  set(depth: number, key: Key, value: Json): void {
    while (this.#owned < depth) {
      this.#place(this.#owned, shallowCopy(this.#spine[this.#owned + 1] as Container));
      this.#owned++;
    }
    this.#keys[depth] = key;
    this.#place(depth, value);
    this.#depth = depth;
    this.#owned = depth + 1;
  }

  append(text: string): void {
    const depth = this.#depth;
    this.set(depth, this.#keys[depth] as Key, (this.#spine[depth + 1] as string) + text);
  }

  /** Makes the root equal to `value`, keeping the parts that already are. Says if it changed. */
  settle(value: Json): boolean {
    const merged = reuse(this.root, value);
    if (Object.is(merged, this.root)) return false;
    this.set(0, 0, merged);
    return true;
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
