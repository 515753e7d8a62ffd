// Values as short texts.

import type { Json } from "json-suture";

/** As `JSON.stringify`, which refuses a `bigint`. */
export function jsonOf(value: Json): string {
  if (typeof value === "bigint") return `${value}`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(jsonOf)}]`;
  return `{${Object.entries(value).map(([key, item]) => `${jsonOf(key)}:${jsonOf(item)}`)}}`;
}

/** The start of a text, with no character split. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/\p{Surrogate}$/u, "")}…`;
}

/** The end of a text, with no character split. */
export function tail(text: string, length: number): string {
  return text.length <= length ? text : `…${text.slice(-length).replace(/^\p{Surrogate}/u, "")}`;
}
