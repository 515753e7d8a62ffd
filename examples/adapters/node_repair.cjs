// Runs jsonrepair or partial-json, as installed in the current directory.
//
// suture fuzz --batch --whole-characters -- node node_repair.cjs jsonrepair

const { createRequire } = require("node:module");
const { createInterface } = require("node:readline");

const name = process.argv[2];
const library = createRequire(`${process.cwd()}/`)(name);
const repair = {
  // An answer is one line. A tab is valid JSON in just the places where a line break is.
  jsonrepair: (text) => library.jsonrepair(text).replaceAll("\n", "\t"),
  "partial-json": (text) => JSON.stringify(library.parse(text)),
}[name];

createInterface({ input: process.stdin }).on("line", (line) => {
  const text = Buffer.from(line.replaceAll(",", ""), "hex").toString();
  try {
    console.log(repair(text));
  } catch (error) {
    // This is a bug and not a refusal. It ends the process, and is reported as a crash.
    if (error instanceof TypeError) throw error;
    console.log();
  }
});
