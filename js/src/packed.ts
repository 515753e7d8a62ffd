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

const CODE_SECTION = 10;

// The kinds of byte.
const REST = 0;
const OPCODE = 1;
const LOCAL_READ = 2;
const LOCAL_WRITTEN = 3;
const OFFSET = 4;
const CALLEE = 5;
const CONSTANT = 6;
const LABEL = 7;
const RARE = 8;

/**
 * Goes through a module of `length` bytes. `take` is told each byte's kind, and gives the byte.
 * An instruction that is misread here only costs compression.
 */
export function walk(length: number, take: (kind: number) => number): void {
  let at = 0;
  let end = length;
  const bytes = (kind: number, count: number): void => {
    for (let left = count; left > 0 && at < end; left--, at++) take(kind);
  };
  const number = (kind: number): number => {
    let value = 0;
    for (let shift = 0, byte = 128; byte > 127 && at < end; shift += 7, at++) {
      byte = take(kind);
      value |= (byte & 127) << shift;
    }
    return value;
  };
  /** Stops at `end`, whatever it takes the last bytes for. */
  const instructions = (): void => {
    while (at < end) {
      const opcode = take(OPCODE);
      at++;
      if (opcode === 0x20) number(LOCAL_READ);
      else if (opcode === 0x41) number(CONSTANT);
      else if (opcode === 0x21 || opcode === 0x22) number(LOCAL_WRITTEN);
      else if (opcode >= 0x28 && opcode <= 0x3e) {
        number(OPCODE); // The alignment, which the opcode predicts.
        number(OFFSET);
      } else if (opcode >= 0x0c && opcode <= 0x0e) {
        const label = number(LABEL);
        if (opcode === 0x0e) bytes(LABEL, label + 1);
      } else if (opcode === 0x10) number(CALLEE);
      else if (opcode === 0x42) number(RARE);
      else if (opcode === 0xfd && number(OPCODE) >> 1 === 6) bytes(RARE, 16); // A vector.
    }
  };
  bytes(REST, 8);
  while (at < length) {
    const [section, size] = [number(REST), number(REST)];
    if (section !== CODE_SECTION) bytes(REST, size);
    else {
      for (let left = number(REST); left > 0; left--) {
        end = number(RARE) + at;
        bytes(RARE, 2 * number(RARE)); // The function's locals.
        instructions();
        end = length;
      }
    }
  }
}

/** `table` has the 256 bytes by how common they are, and `strings` have their places in it. */
export function unpack(
  length: number,
  table: readonly number[],
  strings: readonly string[],
): Uint8Array<ArrayBuffer> {
  const digits = new Uint8Array(128);
  for (let digit = 0; digit < ALPHABET.length; digit++) digits[ALPHABET.charCodeAt(digit)] = digit;
  const bytes = new Uint8Array(length);
  const positions = new Int32Array(strings.length);
  let written = 0;
  walk(length, (kind) => {
    const string = strings[kind] as string;
    let place = digits[string.charCodeAt((positions[kind] as number)++)] as number;
    if (place >= SINGLES) {
      const second = digits[string.charCodeAt((positions[kind] as number)++)] as number;
      place = SINGLES + (place - SINGLES) * ALPHABET.length + second;
    }
    const byte = table[place] as number;
    bytes[written++] = byte;
    return byte;
  });
  return bytes;
}
