//! `json_suture::damage::mutate` behind the C functions that libFuzzer and AFL++ look for.
//! `include/json_suture_mutator.h` says what each does, and what a caller must give it.
#![allow(clippy::missing_safety_doc, reason = "the header has the contracts")]

mod afl;

use json_suture::damage::{byte_mutator, cross_over, mutate};
use std::ffi::c_uint;
use std::slice;

type MutateBytes = unsafe extern "C" fn(data: *mut u8, size: usize, max_size: usize) -> usize;

unsafe extern "C" {
    /// libFuzzer's own mutation, if the program has it.
    safe fn json_suture_libfuzzer_mutate() -> Option<MutateBytes>;
}

/// `data` must have `size` bytes, or be null, as C's empty buffers often are.
unsafe fn bytes<'a>(data: *const u8, size: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if data.is_null() { &[] } else { unsafe { slice::from_raw_parts(data, size) } }
}

/// As [`bytes`], and nothing else may use them meanwhile.
unsafe fn buffer<'a>(data: *mut u8, size: usize) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    if data.is_null() { &mut [] } else { unsafe { slice::from_raw_parts_mut(data, size) } }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn json_suture_mutate(
    data: *mut u8,
    size: usize,
    max_size: usize,
    seed: c_uint,
    mutate_bytes: Option<MutateBytes>,
) -> usize {
    // SAFETY: the header asks for room for both sizes.
    let data = unsafe { buffer(data, size.max(max_size)) };
    match mutate_bytes {
        Some(theirs) => mutate(data, size, max_size, seed, |bytes, size, room| {
            // SAFETY: `mutate` gives a buffer of `room` bytes.
            unsafe { theirs(bytes.as_mut_ptr(), size, room) }
        }),
        None => mutate(data, size, max_size, seed, byte_mutator(seed)),
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerCustomMutator(
    data: *mut u8,
    size: usize,
    max_size: usize,
    seed: c_uint,
) -> usize {
    // SAFETY: the contracts are the same.
    unsafe { json_suture_mutate(data, size, max_size, seed, json_suture_libfuzzer_mutate()) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn LLVMFuzzerCustomCrossOver(
    first: *const u8,
    first_size: usize,
    second: *const u8,
    second_size: usize,
    out: *mut u8,
    max_size: usize,
    seed: c_uint,
) -> usize {
    // SAFETY: the header asks for buffers of these sizes, and an `out` that overlaps neither input.
    let (first, second, out) =
        unsafe { (bytes(first, first_size), bytes(second, second_size), buffer(out, max_size)) };
    cross_over(first, second, out, seed)
}
