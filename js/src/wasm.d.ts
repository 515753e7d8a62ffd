/** `build.js` writes these. */
declare module "*-wasm.js" {
  /** A WebAssembly module, with one character for each byte. */
  export const wasm: string;
}
