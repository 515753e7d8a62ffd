//! A tiny module that unpacks the others. In JavaScript the same work takes several times as long,
//! since it is over before the engine has optimised it. `src/packed.ts` is the caller.
//!
//! Instructions mix opcodes with numbers of several kinds, which compress far better apart. So a
//! module's bytes are sorted by kind, and then compressed with LZMA. `tools/pack.js` does that.
#![cfg_attr(target_family = "wasm", no_std)]

mod lzma;

use core::slice::{from_raw_parts, from_raw_parts_mut};

#[cfg(target_family = "wasm")]
#[panic_handler]
fn trap(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}

// The kinds of byte.
const REST: u8 = 0;
const OPCODE: u8 = 1;
const LOCAL_READ: u8 = 2;
const LOCAL_WRITTEN: u8 = 3;
const OFFSET: u8 = 4;
const CALLEE: u8 = 5;
const CONSTANT: u8 = 6;
const LABEL: u8 = 7;
const LONG_CONSTANT: u8 = 8;
const KINDS: usize = 9;

/// The kinds of the numbers after an opcode, in four bits each. Rare instructions and the heads of
/// functions are misread, which only costs a little compression.
#[inline(always)]
fn operands(opcode: u8) -> u8 {
    match opcode {
        0x20 => LOCAL_READ,
        0x21 | 0x22 => LOCAL_WRITTEN,
        0x41 => CONSTANT,
        // The opcode predicts the alignment.
        0x28..=0x3e => OPCODE | OFFSET << 4,
        0x0c..=0x0e => LABEL,
        0x10 => CALLEE,
        0x42 => LONG_CONSTANT,
        0x02..=0x04 | 0xfc | 0xfd => OPCODE,
        _ => 0,
    }
}

#[repr(C)]
struct Layout {
    /// Where the code starts and ends in the module, and where the module ends.
    code_start: usize,
    code_end: usize,
    len: usize,
    /// Where the next byte of each kind is among the sorted ones.
    places: [usize; KINDS],
}

/// Copies each byte from its place in `sorted` to `module`, or the other way if `sorts`.
#[inline(never)]
fn walk(layout: &mut Layout, module: &mut [u8], sorted: &mut [u8], sorts: bool) {
    const I32_ADD: u8 = 0x6a;
    let mut waiting = 0;
    for at in 0..module.len() {
        let is_code = (layout.code_start..layout.code_end).contains(&at);
        let kind = if is_code { (waiting & 15).max(OPCODE) } else { REST };
        let place = &mut layout.places[usize::from(kind)];
        let byte = if sorts { module[at] } else { sorted[*place] };
        (module[at], sorted[*place]) = (byte, byte);
        *place += 1;
        if waiting == 0 && is_code {
            waiting = operands(byte);
            let next_opcode = || match sorts {
                true => module[at + 1..].iter().skip_while(|byte| **byte >= 128).nth(1),
                false => sorted.get(layout.places[usize::from(OPCODE)]),
            };
            // What is added to an address is an offset too.
            if waiting == CONSTANT && next_opcode() == Some(&I32_ADD) {
                waiting = OFFSET;
            }
        } else if byte < 128 {
            waiting >>= 4;
        }
    }
}

/// Unpacks `packed_len` bytes at `input`, and gives the module there.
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
        walk(layout, from_raw_parts_mut(input, sorted.len()), sorted, false);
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
    walk(layout, module, sorted, true);
}
