/** `build.js` writes these, in one form for each kind of host. */
declare module "*-wasm.js" {
  export function compile(): WebAssembly.Module;
}
