export { type ChunkSource, decode } from "./decode.js";
export { RepairError, SchemaError, StatusError, SutureError, ValidationError } from "./errors.js";
export type {
  Cause,
  Cut,
  Ending,
  ErrorKind,
  FailureKind,
  Family,
  Format,
  InferredBy,
  Reason,
  RepairKind,
  Source,
  Status,
  ViolationKind,
} from "./generated/names.js";
export { Live, type LiveOptions } from "./live.js";
export { type ParseOptions, parse, parseAsync } from "./parse.js";
export { applyPatch } from "./patch.js";
export { isComplete } from "./paths.js";
export { repair, repairAll } from "./repair.js";
export type { SchemaLike } from "./schema.js";
export type { Issue, PartialValue, StandardSchema } from "./typed.js";
export type * from "./types.js";
