// A WebAssembly module as strings in a script, so that no bundler or server has to know about it.
//
// Instructions mix opcodes with numbers of several kinds, which gzip models badly. With a string for
// each kind, a gzipped script is an eighth smaller than the gzipped module, where base64 is a third
// larger. `tools/pack.js` writes the strings, and follows the same `walk`.

/** ASCII that needs no escape in a string, a template or a `<script>` element. */
export const ALPHABET =
  " !#%&'()*+,-./0123456789:;=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]^_abcdefghijklmnopqrstuvwxyz{|}~";
/** So many characters stand for a byte. Each of the other two starts a pair. */
export const SINGLES = 88;

// The kinds of byte.
const REST = 0;
const OPCODE = 1;
const LOCAL_READ = 2;
const LOCAL_WRITTEN = 3;
const OFFSET = 4;
const CALLEE = 5;
const CONSTANT = 6;
const LABEL = 7;
const LONG_CONSTANT = 8;

/** Where the code starts and ends in a module, and where the module ends. */
export type Layout = readonly [start: number, end: number, length: number];

/**
 * Goes through a module. `take` is told each byte's kind and place, and gives the byte. Rare
 * instructions and the heads of functions are misread, which only costs a little compression.
 */
export function walk(
  [start, end, length]: Layout,
  take: (kind: number, at: number) => number,
): void {
  // The kinds of the numbers after each opcode, in four bits each.
  const operands = new Uint8Array(256)
    .fill(LABEL, 0x0c, 0x0f)
    .fill(CALLEE, 0x10, 0x11)
    .fill(LOCAL_READ, 0x20, 0x21)
    .fill(LOCAL_WRITTEN, 0x21, 0x23)
    .fill(OPCODE | (OFFSET << 4), 0x28, 0x3f) // The opcode predicts the alignment.
    .fill(CONSTANT, 0x41, 0x42)
    .fill(LONG_CONSTANT, 0x42, 0x43)
    .fill(OPCODE, 0x02, 0x05)
    .fill(OPCODE, 0xfc, 0xfe);
  for (let at = 0, waiting = 0; at < length; at++) {
    const byte = take(at < start || at >= end ? REST : waiting & 15 || OPCODE, at);
    if (waiting === 0) waiting = operands[byte] as number;
    else if (byte < 128) waiting >>= 4;
  }
}

/** `table` has the 256 bytes by how common they are, and `strings` have their places in it. */
export function unpack(
  layout: Layout,
  table: readonly number[],
  strings: readonly string[],
): Uint8Array<ArrayBuffer> {
  const digits = new Uint8Array(128);
  for (let digit = 0; digit < ALPHABET.length; digit++) digits[ALPHABET.charCodeAt(digit)] = digit;
  const text = new TextEncoder().encode(strings.join(""));
  const positions = Int32Array.from(strings, (_, kind) =>
    strings.slice(0, kind).reduce((sum, { length }) => sum + length, 0),
  );
  const bytes = new Uint8Array(layout[2]);
  walk(layout, (kind, at) => {
    let place = digits[text[(positions[kind] as number)++] as number] as number;
    if (place >= SINGLES) {
      const second = digits[text[(positions[kind] as number)++] as number] as number;
      place = SINGLES + (place - SINGLES) * ALPHABET.length + second;
    }
    bytes[at] = table[place] as number;
    return bytes[at] as number;
  });
  return bytes;
}
