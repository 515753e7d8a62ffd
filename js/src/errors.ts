import type { ErrorKind } from "./generated/names.js";
import type { Issue } from "./typed.js";
import type { Failed, Recovery } from "./types.js";

/** The base of this package's errors. A wrong argument is a `TypeError` instead. */
export class SutureError extends Error {
  override name = "SutureError";
}

/** No JSON was found, a repair was not allowed, or a limit was passed. */
export class RepairError extends SutureError {
  override name = "RepairError";
  readonly kind: ErrorKind;
  /** The place, in bytes of UTF-8. */
  readonly offset: number;

  constructor({ message, kind, offset }: Failed["error"]) {
    super(message);
    this.kind = kind;
    this.offset = offset;
  }
}

/** A value was recovered, with a status below the option `require`. */
export class StatusError extends SutureError {
  override name = "StatusError";
  readonly recovery: Recovery;

  constructor(message: string, recovery: Recovery) {
    super(message);
    this.recovery = recovery;
  }
}

/** A value was recovered, and the schema given to `parse` rejects it. */
export class ValidationError extends SutureError {
  override name = "ValidationError";
  /** As the schema's library gave them. */
  readonly issues: readonly Issue[];
  readonly recovery: Recovery;

  constructor(message: string, issues: readonly Issue[], recovery: Recovery) {
    super(message);
    this.issues = issues;
    this.recovery = recovery;
  }
}

/** The schema was refused, or has no such tool. */
export class SchemaError extends SutureError {
  override name = "SchemaError";
}

/** The rules were refused. */
export class RulesError extends SutureError {
  override name = "RulesError";
}

/** The exception that `native/error.rs` describes. */
export function exception(name: string, detail: string): Error {
  if (name === "RepairError") return new RepairError((JSON.parse(detail) as Failed).error);
  if (name === "SchemaError") return new SchemaError(detail);
  if (name === "RulesError") return new RulesError(detail);
  return new TypeError(detail);
}
