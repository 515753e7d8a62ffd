//! Random seeds for the validator's hash tables, which WebAssembly has no way to get by itself.

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    fn random(address: *mut u8, len: usize);
}

/// The name that getrandom's `custom` backend calls.
#[unsafe(no_mangle)]
unsafe extern "Rust" fn __getrandom_v03_custom(
    address: *mut u8,
    len: usize,
) -> Result<(), getrandom::Error> {
    // SAFETY: getrandom passes a buffer of `len` bytes, and the host fills exactly those.
    unsafe { random(address, len) };
    Ok(())
}
