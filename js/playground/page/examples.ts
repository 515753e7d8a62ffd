import type { Draft } from "./drafts.js";

/** Its text has `✂` where it is cut at first. */
type Example = Omit<Draft, "cut" | "tool">;

const WRITTEN: Example[] = [
  {
    name: "A cut payment",
    text: `{
  "to": "acct_7f3a",
  'memo': 'March rent',
  "currency": "EUR",
  "cents": 12✂5000,
  "version": 2
}`,
    schema: `{
  "type": "object",
  "properties": {
    "to": {"type": "string"},
    "memo": {"type": "string"},
    "currency": {"enum": ["EUR", "GBP", "USD"]},
    "cents": {"type": "integer", "minimum": 1},
    "version": {"const": 2}
  },
  "required": ["to", "currency", "cents", "version"]
}`,
    query: "Pay acct_7f3a 125000 euro cents for rent.",
  },
  {
    name: "A dangerous command",
    text: `{"cwd": "/srv/app", "command": "rm -r build✂/tmp/cache"}`,
    schema: "",
    query: "Clear build/tmp/cache in /srv/app.",
  },
  {
    name: "An OpenAI tool call",
    text: `{
  "id": "call_9x",
  "type": "function",
  "function": {
    "name": "book_train",
    "arguments": "{\\"to\\": \\"Oslo\\", \\"fare\\": \\"fl"
  }
}✂`,
    schema: `[
  {"name": "book_train", "parameters": {
    "properties": {
      "to": {"type": "string"},
      "fare": {"enum": ["flex", "flex_plus", "saver"]}
    },
    "required": ["to", "fare"]
  }},
  {"name": "cancel_trip", "parameters": {
    "properties": {"booking": {"type": "string"}},
    "required": ["booking"]
  }}
]`,
    query: "Book me a flex_plus ticket to Oslo.",
  },
  {
    name: "Forced by the schema",
    text: `{"city": "Lisbon", "days": 3, "unit": "cel✂sius"}`,
    schema: `{
  "type": "object",
  "properties": {
    "city": {"type": "string"},
    "days": {"type": "integer", "minimum": 1, "maximum": 7},
    "unit": {"enum": ["celsius", "fahrenheit"]}
  },
  "required": ["city", "days", "unit"],
  "additionalProperties": false
}`,
    query: "The weather in Lisbon for 3 days, in celsius.",
  },
  {
    name: "Sloppy, inside prose",
    text: `Sure! Here is the ticket:

\`\`\`json
{
  title: 'Login fails on Safari',
  "urgent": True, // reported twice
  "labels": ["bug", "auth",],
}
\`\`\`✂`,
    schema: "",
    query: "File a ticket about the Safari login.",
  },
  {
    name: "A list of rows",
    text: `[
  {"invoice": 9007199254740993, "total": 120.50},
  {"invoice": 9007199254740995, "total": 89.00},
  {"invoice": 9007199254740997, "total": 14✂70.25},
  {"invoice": 9007199254740999, "total": 15.75}
]`,
    schema: "",
    query: "List the open invoices.",
  },
];

export const EXAMPLES = WRITTEN.map(({ text, ...rest }) => ({
  ...rest,
  text: text.replace("✂", ""),
  cut: text.indexOf("✂"),
  tool: "",
})) as [Draft, ...Draft[]];
