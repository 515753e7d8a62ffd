import assert from "node:assert/strict";
import { test } from "node:test";
import { repair } from "json-suture";
import { z } from "zod";

test("a zod type has only its fields, and a bare schema may have more", () => {
  const status = (schema) => repair('{"to":"ada"', { schema }).status;
  const shape = { to: z.string() };
  assert.equal(status(z.object(shape)), "repaired");
  assert.equal(status(z.looseObject(shape)), "partial");
  assert.equal(status(z.any()), "partial");
  assert.equal(status({ properties: { to: {} } }), "partial");
  assert.equal(status({ name: "send", parameters: { properties: { to: {} } } }), "repaired");
});
