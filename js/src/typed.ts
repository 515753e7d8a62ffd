// The types that a zod schema, or any other Standard Schema, gives to values.

import type { Json } from "./types.js";

/** Why a schema rejects a value. */
export interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

export type Validated<Output> =
  { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

/** A schema of zod, Valibot, ArkType or any other library that implements Standard Schema. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly vendor: string;
    readonly validate: (value: unknown) => Validated<Output> | Promise<Validated<Output>>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

/**
 * A `T` that is still arriving. Any member may be absent, and after `finish` one that was lost is
 * `null`. A string may be only the start of an enum's name. What JSON cannot hold, such as a `Date`,
 * is whatever JSON was sent for it.
 */
export type PartialValue<T> = unknown extends T
  ? Json
  : [Json] extends [T]
    ? Json
    : T extends string
      ? string
      : T extends bigint
        ? number | bigint
        : T extends number | boolean | null | undefined
          ? Exclude<T, undefined>
          : T extends readonly (infer Item)[]
            ? PartialValue<Item>[]
            : T extends Date | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
              ? Json
              : { [Key in keyof T]?: PartialValue<T[Key]> | null };
