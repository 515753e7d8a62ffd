// Reads what `native/recovery.rs` writes.

import type { InferredBy, Reason, RepairKind, Status } from "./generated/names.js";
import type { Convert } from "./json.js";
import type { Answer } from "./native.js";
import type { Inferred, Json, Open, Recovery, Repair, Unknown } from "./types.js";

const LISTS = ["unknown", "inferred", "open", "repairs", "unlisted"] as const;

export type Lists = Pick<Recovery, (typeof LISTS)[number]>;

function readList<T>(answer: Answer, convert: Convert, read: (a: Answer, c: Convert) => T): T[] {
  const list = [];
  for (let left = answer.word(); left > 0; left--) list.push(read(answer, convert));
  return list;
}

function readString(answer: Answer): string {
  return answer.string();
}

function readValue(answer: Answer, convert: Convert): Json {
  return answer.json(convert);
}

function readUnknown(answer: Answer, convert: Convert): Unknown {
  const unknown: Unknown = { path: answer.string(), reason: answer.string() as Reason };
  if (answer.word()) unknown.raw = answer.string();
  const candidates = readList(answer, convert, readValue);
  if (candidates.length > 0) unknown.candidates = candidates;
  return unknown;
}

function readInferred(answer: Answer): Inferred {
  return { path: answer.string(), by: answer.string() as InferredBy };
}

function readOpen(answer: Answer, convert: Convert): Open {
  return { path: answer.string(), may_lack: readList(answer, convert, readString) };
}

function readRepair(answer: Answer): Repair {
  const kind = answer.string() as RepairKind;
  const repair: Repair = { kind, offset: answer.word(), path: answer.string() };
  if (answer.word()) repair.text = answer.string();
  if (answer.word()) repair.guess = true;
  return repair;
}

export function readLists(answer: Answer, convert: Convert, lists = {} as Lists): Lists {
  lists.unknown = readList(answer, convert, readUnknown);
  lists.inferred = readList(answer, convert, readInferred);
  lists.open = readList(answer, convert, readOpen);
  lists.repairs = readList(answer, convert, readRepair);
  for (let count = answer.word(); count > 0; count = answer.word()) {
    lists.unlisted = { ...lists.unlisted, [answer.string()]: count };
  }
  return lists;
}

const LOAD = Symbol("lists");

type Deferred = { [LOAD]: () => Lists };

/** Own and enumerable, so that such a recovery is copied and compared like any other. */
const ACCESSORS = LISTS.map((name) => ({
  name,
  get(this: Deferred) {
    return this[LOAD]()[name];
  },
  set(this: Deferred, list: unknown) {
    Object.assign(this[LOAD](), { [name]: list });
  },
  enumerable: true,
  configurable: true,
}));

/** Gives `recovery` lists that are loaded when one is first read. */
function defer(recovery: Recovery, load: () => Lists): void {
  let lists: Lists | undefined;
  Object.defineProperty(recovery, LOAD, { value: () => (lists ??= load()) });
  for (const accessor of ACCESSORS) Object.defineProperty(recovery, accessor.name, accessor);
}

/** `load` is needed if the module was told that the input is a string. */
export function readRecovery(answer: Answer, convert: Convert, load?: () => Lists): Recovery {
  const input = answer.written;
  const head = input.slice(0, answer.word() ? input.length - answer.word() : answer.word());
  const tail = answer.string();
  const json = head + tail;
  const value = answer.json(convert, tail, head);
  const status = answer.string() as Status;
  const recovery = { status, truncated: answer.word() > 0, value, json } as Recovery;
  if (answer.word()) defer(recovery, load as () => Lists);
  else readLists(answer, convert, recovery);
  const others = readList(answer, convert, readValue);
  if (others.length > 0) recovery.others = others;
  const proposals = readList(answer, convert, readValue);
  if (proposals.length > 0) recovery.proposals = proposals;
  if (answer.word()) recovery.completion = { keep: answer.word(), append: answer.string() };
  return recovery;
}
