import { SchemaError } from "./errors.js";
import { stringify } from "./json.js";
import type { StandardSchema } from "./typed.js";

/**
 * A JSON Schema, a tool definition or a list of tools, as an object or as JSON text. A zod 4
 * schema, or any other that implements Standard JSON Schema, may stand for a JSON Schema.
 */
export type SchemaLike = object | string | boolean;

type Standard = StandardSchema["~standard"] & {
  jsonSchema?: { input(options: { target: string; libraryOptions: object | undefined }): object };
};

/** How each library is told to allow any value where JSON Schema has no word for its type. */
const LENIENT: Record<string, object> = {
  zod: { unrepresentable: "any" },
  valibot: { errorMode: "ignore" },
  arktype: { fallback: ({ base }: { base: object }) => base },
};

/** How to get a schema that has a JSON Schema, where a library's own may have none. */
const REMEDIES: Record<string, string> = {
  zod: 'z.toJSONSchema(schema, { io: "input" }), which needs zod 4',
  valibot: "toStandardJsonSchema(schema), from @valibot/to-json-schema",
};

export function standardOf(item: unknown): Standard | undefined {
  if (Object(item) !== item) return undefined;
  // What `z.toJSONSchema` returns also has this member, but is plain JSON Schema already.
  const { $schema, "~standard": standard } = item as { $schema?: string; "~standard"?: Standard };
  return $schema === undefined && standard?.vendor ? standard : undefined;
}

/** A model writes a schema's input, so defaults are optional and transforms have not run. */
function toJsonSchema(item: unknown): unknown {
  const standard = standardOf(item);
  if (!standard) return item;
  if (standard.jsonSchema) {
    const options = { target: "draft-2020-12", libraryOptions: LENIENT[standard.vendor] };
    // The keyword tells the library that this is a type, and not a bare schema.
    return { ...standard.jsonSchema.input(options), "x-suture-closed": true };
  }
  const remedy = REMEDIES[standard.vendor] ?? "a JSON Schema in its place";
  throw new Error(
    `this ${standard.vendor} schema can only validate, and gives no JSON Schema. Pass ${remedy}.` +
      " To validate with it as it is, use `parse`",
  );
}

/** Only schemas that cannot change are remembered. A plain object may be edited between calls. */
const converted = new WeakMap<object, string>();

/** The JSON text of a schema, which is empty if there is none. */
export function schemaText(schema: SchemaLike | undefined): string {
  if (schema === undefined || schema === null) return "";
  if (schema === "") throw new SchemaError("the schema is empty");
  if (typeof schema === "string") return schema;
  let text = converted.get(schema as object);
  try {
    text ??= stringify(schema, toJsonSchema);
  } catch (cause) {
    const reason = cause instanceof Error ? cause.message : String(cause);
    throw new SchemaError(`the schema cannot be read: ${reason}`, { cause });
  }
  if (standardOf(schema)) converted.set(schema as object, text);
  return text;
}

const unconvertible = new WeakSet<object>();

/** As `schemaText`, for a caller that can use a Standard Schema which gives no JSON Schema. */
export function guideText(schema: SchemaLike | undefined): string {
  if (unconvertible.has(schema as object)) return "";
  try {
    return schemaText(schema);
  } catch (error) {
    if (!standardOf(schema)) throw error;
    unconvertible.add(schema as object);
    return "";
  }
}
