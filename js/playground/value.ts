// Draws JSON with notes beside it. Users' text only ever becomes text nodes.

import type { Json } from "json-suture";
import type { Note } from "./words.js";

/** More lines than this are slow to draw for each move of the slider. */
const MAX_LINES = 1000;
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]|[^\s[\]{},:]+/g;

interface Line {
  depth: number;
  path: string;
  /** The key as it was spelled, if it is a member. */
  key?: string;
  token: string;
  comma?: boolean;
}

const isOpener = (token: string): boolean => token === "{" || token === "[";
const isCloser = (token: string): boolean => token === "}" || token === "]";

/** Works on the text and not the value, so that numbers keep their spelling and keys their order. */
function linesOf(json: string): Line[] {
  const lines: Line[] = [];
  const parents: { path: string; isArray: boolean; count: number }[] = [];
  let key = "";
  for (const [token] of json.matchAll(TOKEN)) {
    const parent = parents.at(-1);
    if (token === ",") {
      (lines.at(-1) as Line).comma = true;
    } else if (parent && isCloser(token)) {
      parents.pop();
      lines.push({ depth: parents.length, path: parent.path, token });
    } else if (parent && !parent.isArray && !key) {
      key = token;
    } else if (token !== ":") {
      const step = key
        ? JSON.parse(key).replaceAll("~", "~0").replaceAll("/", "~1")
        : parent?.count;
      const path = parent ? `${parent.path}/${step}` : "";
      lines.push({ depth: parents.length, path, key, token });
      if (parent) parent.count++;
      if (isOpener(token)) parents.push({ path, isArray: token === "[", count: 0 });
      key = "";
    }
  }
  return lines;
}

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function toned(made: HTMLElement, { label }: Note): HTMLElement {
  made.dataset.tone = label;
  return made;
}

function row({ depth, key, token, comma }: Line, notes: Note[]): HTMLElement {
  const made = element("div", "");
  made.style.setProperty("--depth", `${depth}`);
  if (key) made.append(element("bdi", "key", key), ": ");
  const text = element("bdi", "", token);
  made.append(notes[0] ? toned(element("mark", "", text), notes[0]) : text, comma ? "," : "");
  for (const note of notes) {
    made.append(toned(element("small", "", element("b", "", note.label), ` ${note.detail}`), note));
  }
  return made;
}

/** The rows that show `json`. A note on what is not in the value gets a row of its own. */
export function rowsOf(json: string, notes: Note[]): HTMLElement[] {
  const lines = linesOf(json);
  const paths = new Set(lines.map((line) => line.path));
  const closers = new Set(lines.filter(({ token }) => isCloser(token)).map(({ path }) => path));
  const beside = new Map<string, Note[]>();
  const inside = new Map<string, Note[]>();
  for (const note of notes) {
    let { path } = note;
    const isAbsent = note.label === "open" || !paths.has(path);
    while (isAbsent && path && !closers.has(path)) path = path.slice(0, path.lastIndexOf("/"));
    const places = isAbsent && closers.has(path) ? inside : beside;
    places.set(path, [...(places.get(path) ?? []), note]);
  }

  const draw = (line: Line): HTMLElement[] => {
    if (!isCloser(line.token)) return [row(line, beside.get(line.path) ?? [])];
    const gap = { depth: line.depth + 1, path: line.path, token: "…" };
    return [...(inside.get(line.path) ?? []).map((note) => row(gap, [note])), row(line, [])];
  };
  if (lines.length <= MAX_LINES) return lines.flatMap(draw);
  return [
    ...lines.slice(0, MAX_LINES / 2).flatMap(draw),
    element("div", "remark", `${lines.length - MAX_LINES} lines are not shown.`),
    ...lines.slice(-MAX_LINES / 2).flatMap(draw),
  ];
}

/** `JSON.stringify`, which refuses a `bigint`. */
export function textOf(value: Json): string {
  if (typeof value === "bigint") return `${value}`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(textOf)}]`;
  return `{${Object.entries(value).map(([key, item]) => `${textOf(key)}:${textOf(item)}`)}}`;
}
