// A verdict in plain words. Its colour follows the gate's decision, and only `execute` is green.

import type { Decision, Preview } from "json-suture/gate";
import type { Verdict } from "../protocol.js";
import { clip } from "../text.js";
import { isAboutValue } from "./notes.js";

type Headline = [title: string, meaning: string];

const MAX_REASONS = 3;

const STATUSES: Record<Preview["status"], Headline> = {
  intact: ["Intact", "This is valid JSON, and nothing is missing."],
  repaired: ["Repaired", "Nothing is missing. There was only one way to mend or finish it."],
  guessed: ["Guessed", "It can be read in more than one way."],
  partial: ["Partial", "Data was lost, or may have been."],
  failed: ["Failed", "Nothing can be recovered."],
};

const DECISIONS: Record<Decision, string> = {
  execute: "the call may run.",
  review: "check the call before it runs.",
  clarify: "ask the user.",
  regenerate: "ask the model for the whole call again.",
  reject: "the call must not run.",
  escalate: "hand the call to a person.",
};

function headlineOf(found: Preview, decision: Decision | undefined): Headline {
  const isWhole = found.status === "intact" || found.status === "repaired";
  if (!isWhole || decision === "execute") return STATUSES[found.status];
  // Whole JSON can still be a bad call, and then "Intact" would be the wrong thing to lead with.
  if (decision === "review") return ["Doubtful", "The JSON can be read, but there is a concern."];
  return ["Invalid", "The JSON can be read, but the call is not valid."];
}

function reasonsOf(found: Preview): string[] {
  const causes = "concerns" in found ? found.concerns : [];
  const messages = [...causes, ...found.defects.filter(isAboutValue)].map(({ message }) => message);
  const reasons = [...new Set(messages)].map((message) => clip(message, 300));
  const more = reasons.length - MAX_REASONS;
  return more > 1 ? [...reasons.slice(0, MAX_REASONS), `and ${more} more`] : reasons;
}

export function verdictOf(found: Preview): Verdict {
  const decision = "decision" in found ? found.decision : undefined;
  const [title, meaning] = headlineOf(found, decision);
  const tone = decision === "execute" ? "good" : decision === "review" ? "doubt" : "bad";
  const next = decision
    ? `The decision is “${decision}”: ${DECISIONS[decision]}`
    : "Do not run it yet: ask the model first.";
  return { tone, title, meaning, reasons: reasonsOf(found), next };
}

export function unjudged(meaning: string, reason: string): Verdict {
  const reasons = [clip(reason, 300)];
  return { tone: "bad", title: "No verdict", meaning, reasons, next: "Nothing is decided." };
}

export function noCall(errors: string[]): Verdict {
  const reasons = errors.slice(0, MAX_REASONS).map((message) => clip(message, 300));
  const meaning = "The reply has no tool call and no JSON.";
  return { tone: "bad", title: "No call", meaning, reasons, next: "There is nothing to run." };
}

export const EMPTY: Verdict = {
  tone: "neutral",
  title: "No text",
  meaning: "Paste what a model wrote, or pick an example.",
  reasons: [],
  next: "Nothing is decided.",
};

export const STREAMING: Verdict = {
  tone: "neutral",
  title: "Streaming",
  meaning: "Strings grow as they arrive. A number appears when it is whole.",
  reasons: [],
  next: "Nothing is decided until the stream ends.",
};
