//! AFL++'s custom-mutator functions.

use crate::bytes;
use json_suture::damage::{byte_mutator, cross_over, mutate};
use std::ffi::{c_char, c_uint, c_void};

/// AFL++ starts each mutant from a queue entry, where libFuzzer mutates its last mutant again. So
/// edits are stacked here, from one to this many.
const MAX_EDITS: u32 = 4;
/// One mutant in this many starts with a graft from another entry. It is prime to [`MAX_EDITS`].
const GRAFT_EVERY: u32 = 5;

pub struct State {
    seed: u32,
    mutants: u32,
    /// AFL++ reads the mutant from here, until the next call.
    out: Vec<u8>,
}

impl State {
    fn next_seed(&mut self) -> u32 {
        self.seed = self.seed.wrapping_add(1);
        self.seed
    }

    fn fuzz(&mut self, input: &[u8], other: &[u8], max_size: usize) -> usize {
        self.mutants = self.mutants.wrapping_add(1);
        self.out.resize(self.out.len().max(max_size).max(input.len()), 0);
        let mut size = if !other.is_empty() && self.mutants.is_multiple_of(GRAFT_EVERY) {
            let seed = self.next_seed();
            cross_over(input, other, &mut self.out[..max_size], seed)
        } else {
            self.out[..input.len()].copy_from_slice(input);
            input.len()
        };
        for _ in 0..=self.mutants % MAX_EDITS {
            let seed = self.next_seed();
            size = mutate(&mut self.out, size, max_size, seed, byte_mutator(seed));
        }
        size
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn afl_custom_init(_afl: *mut c_void, seed: c_uint) -> Box<State> {
    Box::new(State { seed, mutants: 0, out: Vec::new() })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn afl_custom_fuzz(
    state: &mut State,
    input: *const u8,
    input_size: usize,
    out: &mut *mut u8,
    other: *const u8,
    other_size: usize,
    max_size: usize,
) -> usize {
    // SAFETY: AFL++ gives buffers of its own, of these sizes.
    let (input, other) = unsafe { (bytes(input, input_size), bytes(other, other_size)) };
    let size = state.fuzz(input, other, max_size);
    *out = state.out.as_mut_ptr();
    size
}

/// Goes into the file name of each input that this mutator found.
#[unsafe(no_mangle)]
pub extern "C" fn afl_custom_describe(_state: *mut c_void, _max_len: usize) -> *const c_char {
    c"json_suture".as_ptr()
}

#[unsafe(no_mangle)]
pub extern "C" fn afl_custom_deinit(_state: Option<Box<State>>) {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mutants_are_json_of_any_input_and_keep_to_the_limit() {
        let (mut state, mut grafts) = (afl_custom_init(std::ptr::null_mut(), 1), 0);
        for round in 0..3000 {
            let input = [&br#"{"a":[1,2],"b":"some text"}"#[..], b"{a:1", b"\xff", b""][round % 4];
            let max_size = 1 + round % 61;
            let size = state.fuzz(input, b"[31337]", max_size);
            let mutant = json_suture::repair(&state.out[..size]).unwrap();
            assert!(size <= max_size && mutant.status() == json_suture::Status::Intact);
            grafts += usize::from(mutant.json().contains("31337"));
        }
        assert!(grafts > 100, "{grafts}");
    }
}
