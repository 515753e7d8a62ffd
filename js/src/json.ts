// JSON text to values and back, without rounding an integer.

import type { Json, LargeIntegers } from "./types.js";

export type Container = Json[] | { [key: string]: Json };
export type Key = string | number;

/** Starts the string that stands in for an integer while `JSON` handles the rest of a text. */
const MARK = `#${Math.random().toString(36).slice(2)}:`;

/** In a `for...in` loop, engines make this free, which they do not for `Object.hasOwn`. */
const isOwn = Object.prototype.hasOwnProperty;

const CONVERSIONS = { bigint: BigInt, string: String, number: Number };

export type Convert = (digits: string) => Json;

export function conversion(name: LargeIntegers = "bigint"): Convert {
  if (Object.hasOwn(CONVERSIONS, name)) return CONVERSIONS[name];
  throw new TypeError("option largeIntegers: expected one of bigint, string, number");
}

export function isContainer(value: Json | undefined): value is Container {
  return typeof value === "object" && value !== null;
}

/**
 * Parses valid JSON, which is in two parts because joining them would copy it once more.
 * `spans` has the start and end of each integer that `convert` is to read.
 */
export function parseExactly(head: string, tail: string, spans: number[], convert: Convert): Json {
  const slice = (start: number, end: number): string =>
    head.slice(start, end) +
    tail.slice(Math.max(start - head.length, 0), Math.max(end - head.length, 0));
  let marked = "[";
  let from = 0;
  for (let index = 0; index < spans.length; index += 2) {
    const [start, end] = [spans[index] as number, spans[index + 1] as number];
    marked += `${slice(from, start)}"${MARK}${slice(start, end)}"`;
    from = end;
  }
  const holder: Json[] = JSON.parse(`${marked}${slice(from, Infinity)}]`);
  // A walk is several times as fast as a reviver, and no depth can overflow the stack.
  const waiting: Container[] = [holder];
  const visit = (container: Container, key: Key, item: Json | undefined): void => {
    if (isContainer(item)) waiting.push(item);
    else if (typeof item === "string" && item.charCodeAt(0) === 0x23 && item.startsWith(MARK)) {
      put(container, key, convert(item.slice(MARK.length)));
    }
  };
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    if (Array.isArray(next)) {
      for (let at = 0; at < next.length; at++) visit(next, at, next[at]);
    } else {
      for (const key in next) if (isOwn.call(next, key)) visit(next, key, next[key]);
    }
  }
  return holder[0] as Json;
}

/** As `JSON.stringify`, but writes a `bigint` as its digits. */
export function stringify(value: unknown, replace = (item: unknown): unknown => item): string {
  let hasMarks = false;
  const json = JSON.stringify(value, function (this: Record<string, unknown>, key, item) {
    // `item` has been through `toJSON`, which applications often add to `BigInt`.
    const given = this[key];
    if (typeof given === "bigint") {
      hasMarks = true;
      return `${MARK}${given}`;
    }
    const replaced = replace(given);
    return replaced === given ? item : replaced;
  });
  if (json === undefined) throw new TypeError(`${typeof value} cannot be written as JSON`);
  return hasMarks ? json.replace(new RegExp(`"${MARK}(-?\\d+)"`, "g"), "$1") : json;
}

/** A string as it is, and anything else as JSON. */
export function jsonText(value: unknown): string {
  return typeof value === "string" ? value : stringify(value);
}

/** A container's own member or element, and never something of its prototype. */
export function get(container: Container, key: Key): Json | undefined {
  return Object.hasOwn(container, key) ? (container as Record<Key, Json>)[key] : undefined;
}

/** Sets a member or element. As in `JSON.parse`, `__proto__` is a key like any other. */
export function put(container: Container, key: Key, value: Json): void {
  if (key !== "__proto__") (container as Record<Key, Json>)[key] = value;
  else {
    const member = { value, writable: true, enumerable: true, configurable: true };
    Object.defineProperty(container, key, member);
  }
}

export function shallowCopy(container: Container): Container {
  return Array.isArray(container) ? container.slice() : { ...container };
}

/** `structuredClone` would do, but some test environments lack it. */
export function deepCopy(value: Json): Json {
  if (!isContainer(value)) return value;
  const copy = shallowCopy(value);
  for (const [key, item] of Object.entries(value)) put(copy, key, deepCopy(item));
  return copy;
}

/** The steps of a JSON Pointer, which is empty or starts with a slash. */
export function stepsOf(pointer: string): string[] {
  const [, ...steps] = pointer.split("/");
  return steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** The key that a step stands for, if `container` can have it. */
export function keyIn(container: Container, step: string): Key | undefined {
  if (!Array.isArray(container)) return step;
  return /^(0|[1-9]\d*)$/.test(step) && +step <= container.length ? +step : undefined;
}

export function isPointer(text: string): boolean {
  return text === "" || text.startsWith("/");
}

/** The value at a JSON Pointer, if there is one. */
export function valueAt(root: Json, pointer: string): Json | undefined {
  let value = isPointer(pointer) ? root : undefined;
  for (const step of stepsOf(pointer)) {
    const key = isContainer(value) ? keyIn(value, step) : undefined;
    value = key === undefined ? undefined : get(value as Container, key);
  }
  return value;
}

export function pointerOf(keys: readonly Key[]): string {
  return keys.map((key) => `/${`${key}`.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}
