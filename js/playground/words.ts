// A report in plain words.

import type { Recovery, Status, Unknown } from "json-suture";

export const MEANINGS: Record<Status, string> = {
  intact: "This is valid JSON, and comes back byte for byte.",
  repaired: "Nothing is missing. There was only one way to mend or finish it.",
  guessed: "Nothing is known to be missing, but it can be read in more than one way. Check it.",
  partial: "Part of the value was lost. Do not act on it as it is.",
};

/** What to say beside one place in the value. */
export interface Note {
  path: string;
  label: "unknown" | "inferred" | "repaired" | "guessed" | "open";
  detail: string;
}

const spaced = (name: string): string => name.replaceAll("_", " ");

function whyUnknown({ reason, raw, candidates }: Unknown): string {
  const end = [...(raw ?? "").slice(-80)];
  const quoted = `“${end.length > 32 ? "…" : ""}${end.slice(-32).join("")}”`;
  const choices = candidates ? `; ${candidates.length} values fit` : "";
  if (reason === "missing") return `never arrived${choices}`;
  if (reason === "cut") return `${raw ? `cut after ${quoted}` : "cut"}${choices}`;
  return raw ? `${spaced(reason)}: ${quoted}` : spaced(reason);
}

/** One note for each path and label, the gravest first. */
export function notesOf({ unknown, inferred, repairs, open }: Recovery): Note[] {
  const notes = new Map<string, Note & { details: Set<string> }>();
  const add = (path: string, label: Note["label"], detail: string): void => {
    const details = (notes.get(label + path)?.details ?? new Set<string>()).add(detail);
    notes.set(label + path, { path, label, details, detail: [...details].join(", ") });
  };
  for (const entry of unknown) add(entry.path, "unknown", whyUnknown(entry));
  for (const { path, kind, guess } of repairs) if (guess) add(path, "guessed", spaced(kind));
  for (const { path, by } of inferred) {
    add(
      path,
      "inferred",
      by === "literal" ? "only one literal fits" : `from the schema’s ${spaced(by)}`,
    );
  }
  for (const { path, kind, guess } of repairs) if (!guess) add(path, "repaired", spaced(kind));
  for (const { path, may_lack } of open) {
    add(
      path,
      "open",
      may_lack.length > 0 ? `may lack ${may_lack.join(", ")}` : "may have had more",
    );
  }
  return [...notes.values()];
}
