import { core, required } from "./core.js";
import { conversion } from "./json.js";
import { type Lists, readLists, readRecovery } from "./recovery.js";
import { schemaText } from "./schema.js";
import type { Options, Recovery, Text } from "./types.js";

/** The options as they are now, in the form that the module and its answers need. */
function prepare({ schema, largeIntegers, ...rest }: Options) {
  return {
    schema: schemaText(schema),
    options: JSON.stringify(rest),
    convert: conversion(largeIntegers),
  };
}

const DEFAULTS = /* @__PURE__ */ prepare({});

/**
 * Recovers the JSON in `text`, and says what could not be recovered.
 *
 * @throws {RepairError} If there is no JSON in it, or it passes a limit.
 */
export function repair(text: Text, given?: Options): Recovery {
  const { schema, options, convert } = given ? prepare(given) : DEFAULTS;
  const native = core();
  const config = native.config(schema, options);
  native.admit(text, native.exports.repair_admit, config);
  native.call(native.exports.repair, native.write(text), config, +(typeof text === "string"));
  const lists = (): Lists => {
    const later = core();
    const config = later.config(schema, options);
    later.call(later.exports.repair_lists, later.write(text), config);
    return readLists(later, convert);
  };
  return required(readRecovery(native, convert, lists), native.string());
}

/** Recovers every JSON value in `text`, where {@link repair} would choose one. */
export function repairAll(text: Text, given?: Options): Recovery[] {
  const { schema, options, convert } = given ? prepare(given) : DEFAULTS;
  const native = core();
  const config = native.config(schema, options);
  native.admit(text, native.exports.repair_admit, config);
  native.call(native.exports.repair_all, native.write(text), config);
  const all = [];
  while (native.hasMore()) all.push(required(readRecovery(native, convert), native.string()));
  return all;
}
