//! A tiny module that unpacks the others. In JavaScript the same work takes several times as long,
//! since it is over before the engine has optimised it. `src/packed.ts` is the caller.
//!
//! Instructions mix opcodes with numbers of several kinds, which compress far better apart. So a
//! module's bytes are sorted by kind, and then compressed with LZMA. `tools/pack.js` does that.
#![cfg_attr(target_family = "wasm", no_std)]

mod lzma;
mod walk;

use core::slice::{from_raw_parts, from_raw_parts_mut};
use walk::{Places, walk};

#[cfg(target_family = "wasm")]
#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

#[repr(C)]
struct Layout {
    /// Of the module.
    len: usize,
    places: Places,
}

/// Unpacks `packed_len` bytes at `input`, and puts the module there.
///
/// # Safety
/// `input` must have room for `packed_len` bytes and for the module, and `spare` for the module.
#[unsafe(no_mangle)]
unsafe extern "C" fn unpack(
    layout: &mut Layout,
    input: *mut u8,
    spare: *mut u8,
    packed_len: usize,
) {
    // SAFETY: the caller gives both lengths, and the packed bytes are done with before the module starts.
    unsafe {
        let sorted = from_raw_parts_mut(spare, layout.len);
        lzma::decompress(from_raw_parts(input, packed_len), sorted);
        walk(from_raw_parts_mut(input, layout.len), sorted, &mut layout.places, false);
    }
}

/// For the build: sorts the module at `input` into `spare`, each kind from its place on.
///
/// # Safety
/// `input` must hold the module, and `spare` have `spare_len` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn sort(layout: &mut Layout, input: *mut u8, spare: *mut u8, spare_len: usize) {
    // SAFETY: the caller gives both lengths.
    let (module, sorted) =
        unsafe { (from_raw_parts_mut(input, layout.len), from_raw_parts_mut(spare, spare_len)) };
    walk(module, sorted, &mut layout.places, true);
}
