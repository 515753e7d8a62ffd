import { decode, Live, repair } from "json-suture";

const live = new Live();
for (const delta of '["a😀'.split("")) live.feed(delta);
const result = { repaired: repair('{"to":"zoë","cents":12').value, live: live.value };

async function finish() {
  const tool_calls = [{ index: 0, id: "1", function: { name: "f", arguments: '{"a":1,"b":2' } }];
  const body = `data: ${JSON.stringify({ choices: [{ index: 0, delta: { tool_calls } }] })}\n\n`;
  for await (const update of decode(new Response(body))) {
    if (update.event === "call") result.decoded = update.value;
  }

  const shown = new (await import("json-suture/lite")).Live();
  shown.feed('{"note":"see y');
  result.shown = shown.value;

  const { recover } = await import("json-suture/gate");
  const outcome = await recover('{"cents":12', {
    schema: { properties: { cents: { type: "integer" } }, required: ["cents"] },
    rules: { rules: [{ expr: "args.cents > 0" }] },
    query: "Send 1250 cents",
    model: async () => '{"cents":1250}',
  });
  result.decision = outcome.decision;
  document.body.appendChild(document.createElement("output")).append(JSON.stringify(result));
}

finish();
