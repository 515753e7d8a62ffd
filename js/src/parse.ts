import { ValidationError } from "./errors.js";
import { pointerOf, stepsOf, valueAt } from "./json.js";
import { repair } from "./repair.js";
import { guideText } from "./schema.js";
import type { Issue, StandardSchema, Validated } from "./typed.js";
import type { Json, Options, Recovery, Text } from "./types.js";

/** The options of `repair`, but `require` is `"repaired"` by default. */
export type ParseOptions = Omit<Options, "schema" | "tool">;

/** So many issues are named in an error's message. */
const NAMED = 3;

function start<T>(text: Text, schema?: StandardSchema<unknown, T>, options?: ParseOptions) {
  if (schema !== undefined && typeof schema?.["~standard"]?.validate !== "function") {
    throw new TypeError(
      "expected a zod or Standard Schema; for a JSON Schema, use `check` from json-suture/gate",
    );
  }
  const require = options?.require ?? "repaired";
  const recovery = repair(text, { ...options, require, schema: guideText(schema) || undefined });
  // Found first, since a library may validate a value in place.
  const lost = recovery.unknown.filter(({ path }) => valueAt(recovery.value, path) === null);
  const result = schema?.["~standard"].validate(recovery.value) ?? { value: recovery.value as T };
  const conclude = (validated: Validated<T>): T => {
    if (validated.issues) throw rejection(validated.issues, recovery);
    // `z.coerce` would make 0, "null" or 1970 of the `null` that stands for a lost value.
    const invented = lost.filter(({ path }) => valueAt(validated.value as Json, path) != null);
    if (invented.length === 0) return validated.value;
    const issues = invented.map(({ path }) => ({
      message: "the value was lost, and the schema would make one up from null",
      path: stepsOf(path),
    }));
    throw rejection(issues, recovery);
  };
  return { result, conclude };
}

function rejection(issues: readonly Issue[], recovery: Recovery): ValidationError {
  const named = Array.from(issues.slice(0, NAMED), ({ message, path }) => {
    const keys = Array.from(path ?? [], (step) =>
      String(typeof step === "object" ? step.key : step),
    );
    return `at ${keys.length > 0 ? JSON.stringify(pointerOf(keys)) : "the root"}: ${message}`;
  });
  if (issues.length > NAMED) named.push(`and ${issues.length - NAMED} more`);
  return new ValidationError(`the schema rejects the value ${named.join("; ")}`, issues, recovery);
}

/**
 * The value in `text`, repaired if need be, and then validated and transformed by `schema`.
 *
 * @example
 * const { to, cents } = parse("{to: 'ada', cents: 1250}", z.object({ to: z.string(), cents: z.int() }));
 *
 * @throws {StatusError} If anything was guessed or lost, unless `require` allows it.
 * @throws {ValidationError} If the schema rejects the value.
 * @throws {RepairError} If there is no JSON in the text, or it passes a limit.
 */
export function parse<T>(text: Text, schema: StandardSchema<unknown, T>, options?: ParseOptions): T;
export function parse(text: Text, schema?: undefined, options?: ParseOptions): Json;
export function parse(text: Text, schema?: StandardSchema, options?: ParseOptions): unknown {
  const { result, conclude } = start(text, schema, options);
  if (!("then" in result)) return conclude(result);
  // Nobody will wait for it, and a rejection that nobody handles ends a Node process.
  result.then(undefined, () => {});
  throw new TypeError("the schema is asynchronous, or threw: use parseAsync");
}

/** As {@link parse}, for a schema with an asynchronous refinement or transform. */
export async function parseAsync<T>(
  text: Text,
  schema: StandardSchema<unknown, T>,
  options?: ParseOptions,
): Promise<T> {
  const { result, conclude } = start(text, schema, options);
  return conclude(await result);
}
