//! Finds the whitespace between the tokens of valid JSON, 64 bytes at a time.
//!
//! It needs only three classes of byte, so it compares for them and does without planes.

use super::carry::Carry;
use super::lanes::Lanes;
use super::tokens::escaped;
use std::arch::x86_64::*;

/// Calls `keep` with the range of each run of `json` that has no whitespace outside strings, and
/// that is not empty. Says `false` and does nothing if `json` is too short for a vector.
#[inline(always)]
pub(crate) fn between_spaces(json: &[u8], mut keep: impl FnMut(usize, usize)) -> bool {
    let Some(last) = json.len().checked_sub(16).filter(|_| crate::scan::FAST_PATHS) else {
        return false;
    };
    let (mut escapes, mut in_string, mut from) = (Carry::<u64, false>::new(false), 0, 0);
    for base in (0..json.len()).step_by(64) {
        let mut masks = [0; 3];
        for place in [0, 16, 32, 48] {
            // Near the end a vector overlaps the one before it, which takes no branch.
            let start = last.min(base + place);
            let Some(block) = json[start..].first_chunk() else { continue };
            for (mask, bits) in masks.iter_mut().zip(classes(block)) {
                *mask |= u64::from(bits) >> (base + place - start) << place;
            }
        }
        let [quote, backslash, blank] = masks;
        let string = (quote & !escaped(&mut escapes, backslash)).parity() ^ in_string;
        in_string = (string >> 63).wrapping_neg();
        let mut spaces = blank & !string;
        while spaces != 0 {
            let start = spaces.trailing_zeros() as usize;
            if from < base + start {
                keep(from, base + start);
            }
            let len = (spaces >> start).trailing_ones() as usize;
            (from, spaces) = (base + start + len, spaces & spaces.wrapping_add(1 << start));
        }
    }
    if from < json.len() {
        keep(from, json.len());
    }
    true
}

/// The quotes, the backslashes, and the bytes up to a space.
#[inline(always)]
fn classes(block: &[u8; 16]) -> [u16; 3] {
    // SAFETY: SSE2 is enabled for this target, and the unaligned load reads exactly `block`.
    unsafe {
        let bytes = _mm_loadu_si128(block.as_ptr().cast());
        let equal = |other| _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, other)) as u16;
        let each = |byte: u8| _mm_set1_epi8(byte as i8);
        [equal(each(b'"')), equal(each(b'\\')), equal(_mm_min_epu8(bytes, each(b' ')))]
    }
}
