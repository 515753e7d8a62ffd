import assert from "node:assert/strict";
import { test } from "node:test";
import { compile } from "./compile.js";

test("parse and Live have the schema's types", (t) => {
  const source = `
    import { type Json, Live, parse, parseAsync } from "json-suture";
    import * as lite from "json-suture/lite";
    import * as v from "valibot";
    import { z } from "zod";
    type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

    const schema = z.object({
      at: z.coerce.date(),
      unit: z.enum(["celsius", "kelvin"]),
      size: z.string().transform((text) => text.length),
      rows: z.array(z.object({ n: z.int(), isDone: z.boolean().optional() })),
    });
    const [parsed, later] = [parse("", schema), parseAsync("", schema)];
    true satisfies Same<typeof parsed, z.output<typeof schema>>;
    true satisfies Same<typeof later, Promise<z.output<typeof schema>>>;
    const [number, plain] = [parse("", v.number()), parse("")];
    true satisfies Same<[typeof number, typeof plain], [number, Json]>;
    // @ts-expect-error
    parse("", { type: "object" });

    type Row = { n?: number | null; isDone?: boolean | null };
    type Shown = { at?: Json; unit?: string | null; size?: string | null; rows?: Row[] | null } | null;
    const live = new Live({ schema });
    const [snapshot, small] = [live.snapshot(), new lite.Live<z.input<typeof schema>>().value];
    true satisfies Same<[typeof live.value, typeof snapshot, typeof small], [Shown, Shown, Shown]>;
    live.value satisfies Json;
    const simple = new Live({ schema: schema.omit({ at: true }) });
    simple satisfies Live;

    const [bare, guided] = [new Live().value, new Live({ schema: { type: "object" } }).value];
    true satisfies Same<[typeof bare, typeof guided], [Json, Json]>;
    type Tree = { name: string; children: Tree[] };
    new lite.Live<Tree>().value?.children?.[0]?.children?.[0]?.name?.length;`;
  compile(t, [source]);
  const wrong = 'import { Live } from "json-suture"; new Live<{ a: 1 }>().value?.b;';
  assert.throws(() => compile(t, [wrong]), /Property 'b' does not exist/);
});
