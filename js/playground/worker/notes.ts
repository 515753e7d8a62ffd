// The marked places of a call, in plain words.

import type { Unknown } from "json-suture";
import type { Defect, Preview } from "json-suture/gate";
import type { Note } from "../protocol.js";
import { clip, jsonOf, tail } from "../text.js";

const MAX_CHOICES = 12;

const spaced = (name: string): string => name.replaceAll("_", " ");

function listed(items: string[]): string {
  const shown = items.slice(0, MAX_CHOICES).map((item) => clip(item, 60));
  const more = items.length - shown.length;
  return shown.join(", ") + (more > 0 ? ` and ${more} more` : "");
}

function whyUnknown({ reason, raw, candidates }: Unknown): string {
  const quoted = raw && `“${tail(raw, 32)}”`;
  const why = {
    missing: "never arrived",
    cut: quoted ? `cut after ${quoted}` : "cut",
    not_finite: `JSON has no number for ${quoted ?? "it"}`,
  }[reason];
  return candidates ? `${why}; candidates: ${listed(candidates.map(jsonOf))}` : why;
}

/** The other defects only say that the text is damaged, which the status and the marks show. */
export function isAboutValue({ kind }: Defect): boolean {
  return kind !== "syntax" && kind !== "cut" && kind !== "unreadable";
}

/** One note for each path and label, the gravest first. */
export function notesOf({ unknown, defects, repairs, inferred, open }: Preview): Note[] {
  const notes = new Map<string, Note & { details: Set<string> }>();
  const add = (path: string, label: Note["label"], detail: string): void => {
    const details = (notes.get(label + path)?.details ?? new Set<string>()).add(detail);
    notes.set(label + path, { path, label, details, detail: [...details].join(", ") });
  };
  for (const entry of unknown) add(entry.path, "unknown", whyUnknown(entry));
  for (const { path, schema_path, message } of defects.filter(isAboutValue)) {
    if (schema_path?.endsWith("/required")) add(path, "missing", "the schema requires it");
    else add(path, "invalid", clip(message, 200));
  }
  for (const { path, kind, guess } of repairs) if (guess) add(path, "guessed", spaced(kind));
  for (const { path, by } of inferred) {
    const source = by === "literal" ? "JSON’s grammar" : `the schema’s ${spaced(by)}`;
    add(path, "inferred", `from ${source}`);
  }
  for (const { path, may_lack } of open) {
    add(path, "open", may_lack.length > 0 ? `may lack ${listed(may_lack)}` : "may have had more");
  }
  for (const { path, kind, guess } of repairs) {
    // A `NaN` is listed as unknown already.
    if (!guess && kind !== "not_finite") add(path, "repaired", spaced(kind));
  }
  return [...notes.values()].map(({ path, label, detail }) => ({ path, label, detail }));
}
