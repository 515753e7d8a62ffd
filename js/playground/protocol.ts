// What the page asks of the worker, and what it gets back. Only the worker loads json-suture.

export interface Request {
  /** The text up to the cut. */
  text: string;
  /** Whether more text is coming, as in a replay. */
  isStreaming: boolean;
  schema: string;
  /** The tool to pick from a list, or "" for the one that the call names. */
  tool: string;
  query: string;
}

export interface Verdict {
  tone: "good" | "doubt" | "bad" | "neutral";
  title: string;
  meaning: string;
  reasons: string[];
  /** What happens to the call. The banner and the prompt's box both show this one sentence. */
  next: string;
}

/** What there is to say about one place in the value. */
export interface Note {
  path: string;
  label: "unknown" | "missing" | "invalid" | "guessed" | "inferred" | "open" | "repaired";
  detail: string;
}

/** A note, and the part of the indented JSON that it is about. */
export interface Mark extends Note {
  from: number;
  to: number;
  /** The value has nothing at the path, so the mark is on what would have held it. */
  isAbsent: boolean;
}

export interface Answer {
  verdict: Verdict;
  /** Where the call was, if the text is a provider's reply. Otherwise "". */
  origin: string;
  /** Indented, or "" if there is no value. */
  json: string;
  marks: Mark[];
  hasUnlisted: boolean;
  /** The offset in `json` to bring into view, if any. */
  focus: number | undefined;
  others: string[];
  prompt: string;
  /** The names of the schema's tools. */
  tools: string[];
  /** The tool that the call was judged by. */
  tool: string | null;
  /** Why the schema cannot be used, or "". */
  schemaProblem: string;
}
