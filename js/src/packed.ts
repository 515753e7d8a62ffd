// A WebAssembly module as a string in a script, so that no bundler or server has to know about it.
//
// The string is base64, whose waste a server's gzip takes back, and the script is then a third
// smaller than the gzipped module. `unpack/src/lib.rs` has the format, and `tools/pack.js` writes it.

/** Takes the addresses of the layout, the input and the spare room, and a length. */
type Step = (layout: number, input: number, spare: number, length: number) => void;

const PAGE = 1 << 16;

function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

/** A new instance of the unpacker, with `layout` and `input` in its memory, and `room` bytes twice. */
export function prepare(unpacker: string, layout: number[], input: Uint8Array, room: number) {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(fromBase64(unpacker)));
  const memory = exports.memory as WebAssembly.Memory;
  const start = memory.grow(Math.ceil((2 * room) / PAGE) + 1) * PAGE;
  const buffers = {
    layout: new Uint32Array(memory.buffer, start, layout.length),
    input: new Uint8Array(memory.buffer, start + PAGE, room),
    spare: new Uint8Array(memory.buffer, start + PAGE + room, room),
  };
  buffers.layout.set(layout);
  buffers.input.set(input);
  const run = (name: "unpack" | "sort", length: number): void =>
    (exports[name] as Step)(start, start + PAGE, start + PAGE + room, length);
  return { ...buffers, run };
}

/** The bytes of a module. `unpacker` and `packed` are base64. */
export function unpack(
  unpacker: string,
  layout: number[],
  packed: string,
): Uint8Array<ArrayBuffer> {
  const bytes = fromBase64(packed);
  const { input, run } = prepare(unpacker, layout, bytes, layout[0] as number);
  run("unpack", bytes.length);
  return input;
}
