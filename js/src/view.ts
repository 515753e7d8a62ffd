// Views of a container that is too wide to copy for each snapshot.

import { type Container, type Key, put } from "./json.js";
import type { Json } from "./types.js";

/** Node shows a proxy's target, without asking its handler. */
const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** The methods that visit every element, which is far quicker on a copy than through a proxy. */
const VISITS = /^(Symbol\(Symbol.iterator\)|entries|filter|flatMap|forEach|map|reduce|values)$/;

/**
 * A proxy that acts as what `copy` gives. `read` gives one entry or the length, with no copy.
 * `target` is empty, and is filled in only for the uses that the language checks against it.
 */
function view(
  target: Container,
  read: (name: string) => Json | undefined,
  copy: () => Container,
): Container {
  let isFilled = false;
  const filled = (): Container => {
    if (isFilled) return target;
    isFilled = Reflect.deleteProperty(target, INSPECT);
    for (const [key, value] of Object.entries(copy())) put(target, key, value);
    return target;
  };
  const get = (_: Container, name: string | symbol): unknown => {
    const own = isFilled || typeof name === "symbol" ? undefined : read(name);
    if (own !== undefined) return own;
    const other = Reflect.get(target, name);
    const visits = !isFilled && Array.isArray(target) && VISITS.test(name.toString());
    return visits ? (...args: unknown[]) => other.apply(copy(), args) : other;
  };
  return new Proxy(Object.assign(target, { [INSPECT]: copy }), {
    get,
    has: (_, name) => get(target, name) !== undefined,
    ownKeys: () => Reflect.ownKeys(filled()),
    getOwnPropertyDescriptor: (_, name) => Reflect.getOwnPropertyDescriptor(filled(), name),
    defineProperty: (_, name, member) => Reflect.defineProperty(filled(), name, member),
    deleteProperty: (_, name) => Reflect.deleteProperty(filled(), name),
    preventExtensions: () => Reflect.preventExtensions(filled()),
  });
}

/** `array` as it is now, with `last` as its last element. Only that one can still change. */
export function arrayView(array: Json[], last: Json): Container {
  const { length } = array;
  const read = (name: string): Json | undefined => {
    if (name === "length") return length;
    if (`${+name}` !== name || !(+name < length)) return undefined;
    return +name === length - 1 ? last : array[+name];
  };
  const copy = (): Json[] => array.slice(0, length).fill(last, -1);
  return view([], read, copy);
}

/** The members that an object has had, in order. The object forgets one whose key comes again. */
export class History {
  /** Each has the position of the one before it with the same key. */
  readonly #members: [key: Key, value: Json, earlier: number][] = [];
  /** The position of each key's last member. */
  readonly #positions = new Map<Key, number>();

  constructor(object: Container) {
    for (const [key, value] of Object.entries(object)) this.add(key, value);
  }

  add(key: Key, value: Json): void {
    const length = this.#members.push([key, value, this.#positions.get(key) ?? -1]);
    this.#positions.set(key, length - 1);
  }

  /** The object as it is now, with `value` at `key`. */
  view(key: Key, value: Json): Container {
    const count = this.#members.length;
    const copy = (): Container =>
      Object.fromEntries([...this.#members.slice(0, count), [key, value]]);
    const read = (name: string): Json | undefined => {
      if (name === key) return value;
      let at = this.#positions.get(name) ?? -1;
      while (at >= count) at = this.#members[at]?.[2] ?? -1;
      return this.#members[at]?.[1];
    };
    return view({}, read, copy);
  }
}
