// Indents JSON and finds the places that notes are about. It works on the text and not the value,
// so that numbers keep their spelling and members their order.

import type { Mark, Note } from "../protocol.js";

/** Deeper levels are not indented further, so that the output stays in proportion to the input. */
const MAX_INDENT = 16;
const BREAKS = Array.from({ length: MAX_INDENT + 1 }, (_, depth) => `\n${"  ".repeat(depth)}`);

type Span = [from: number, to: number];

/** A node of the tree of noted paths. Values outside that tree cost no lookup. */
class Place {
  readonly children = new Map<string, Place>();
  /** A scalar, or a container's opening bracket. */
  start: Span | undefined;
  closer: Span | undefined;

  /** This place, and each one on the way down to `pointer`. */
  trail(pointer: string): Place[] {
    const trail: Place[] = [this];
    for (const step of pointer.split("/").slice(1)) {
      const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
      const { children } = trail.at(-1) as Place;
      const child = children.get(key) ?? new Place();
      children.set(key, child);
      trail.push(child);
    }
    return trail;
  }
}

/** Copies compact JSON, and adds whitespace. */
class Indenter {
  readonly #json: string;
  #at = 0;
  /** The output for the input before `#copied`. */
  #output = "";
  #copied = 0;

  constructor(json: string) {
    this.#json = json;
  }

  indent(root: Place): string {
    this.#value(root, 0);
    this.#insert("");
    return this.#output;
  }

  get #offset(): number {
    return this.#output.length + this.#at - this.#copied;
  }

  #insert(space: string): void {
    this.#output += this.#json.slice(this.#copied, this.#at) + space;
    this.#copied = this.#at;
  }

  #break(depth: number): void {
    this.#insert(BREAKS[Math.min(depth, MAX_INDENT)] as string);
  }

  #value(place: Place | undefined, depth: number): void {
    const [first, from] = [this.#json[this.#at], this.#offset];
    const isContainer = first === "{" || first === "[";
    if (isContainer) this.#at++;
    else if (first === '"') this.#string();
    else while (!this.#isAtEnd() && this.#json[this.#at] !== ",") this.#at++;
    if (place) place.start = [from, this.#offset];
    if (isContainer) this.#contents(place, depth, first === "{");
  }

  #contents(place: Place | undefined, depth: number, isObject: boolean): void {
    let count = 0;
    for (; !this.#isAtEnd(); count++) {
      if (count > 0) this.#at++;
      this.#break(depth + 1);
      this.#value(isObject ? this.#key(place) : place?.children.get(`${count}`), depth + 1);
    }
    if (count > 0) this.#break(depth);
    if (place) place.closer = [this.#offset, this.#offset + 1];
    this.#at++;
  }

  #key(parent: Place | undefined): Place | undefined {
    const from = this.#at;
    this.#string();
    const place = parent?.children.get(JSON.parse(this.#json.slice(from, this.#at)));
    this.#at++;
    this.#insert(" ");
    return place;
  }

  #string(): void {
    const json = this.#json;
    let at = this.#at + 1;
    while (at < json.length && json[at] !== '"') at += json[at] === "\\" ? 2 : 1;
    this.#at = at + 1;
  }

  #isAtEnd(): boolean {
    const next = this.#json[this.#at];
    return next === "}" || next === "]" || next === undefined;
  }
}

/** `compact` is valid JSON, with no whitespace between its tokens. */
export function layOut(compact: string, notes: Note[]): { json: string; marks: Mark[] } {
  const root = new Place();
  const trails = notes.map((note) => ({ note, trail: root.trail(note.path) }));
  const json = new Indenter(compact).indent(root);
  const marks = trails.map(({ note, trail }) => {
    const place = trail.findLast(({ start }) => start) ?? root;
    const isAbsent = place !== trail.at(-1);
    const closer = isAbsent || note.label === "open" ? place.closer : undefined;
    const [from, to] = closer ?? (place.start as Span);
    return { ...note, from, to, isAbsent };
  });
  return { json, marks };
}
