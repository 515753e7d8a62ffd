//! Two lanes in a NEON register.

use super::lanes::{Lanes, logic, planes_of_columns};
use std::arch::aarch64::*;

#[derive(Clone, Copy)]
pub(super) struct Neon(uint64x2_t);

/// Runs intrinsics that touch no memory.
macro_rules! vector {
    ($call:expr) => {
        // SAFETY: this module is only built for targets that have NEON.
        unsafe { $call }
    };
}

logic!(Neon: BitAnd bitand vandq_u64, BitOr bitor vorrq_u64, BitXor bitxor veorq_u64);

/// Every fourth byte of `block`, from each of its first four.
#[inline(always)]
fn fourths(block: &[u8; 64]) -> [uint8x16_t; 4] {
    // SAFETY: as for `vector!`, and the load reads exactly `block`.
    let uint8x16x4_t(a, b, c, d) = unsafe { vld4q_u8(block.as_ptr()) };
    [a, b, c, d]
}

impl Lanes for Neon {
    const COUNT: usize = 2;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        Self(vector!(vdupq_n_u64(word)))
    }

    #[inline(always)]
    fn planes<'a>(block: impl Fn(usize) -> &'a [u8; 64]) -> [Self; 8] {
        let (first, second) = (fourths(block(0)), fourths(block(1)));
        let mut columns = [Self::zero(); 8];
        for column in 0..4 {
            let (first, second) = (first[column], second[column]);
            columns[column] = Self(vector!(vreinterpretq_u64_u8(vuzp1q_u8(first, second))));
            columns[column + 4] = Self(vector!(vreinterpretq_u64_u8(vuzp2q_u8(first, second))));
        }
        planes_of_columns(columns)
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(vector!(vaddq_u64(self.0, other.0)))
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        Self(vector!(vsubq_u64(self.0, other.0)))
    }

    #[inline(always)]
    fn up<const BITS: i32>(self) -> Self {
        Self(vector!(vshlq_n_u64::<BITS>(self.0)))
    }

    #[inline(always)]
    fn down<const BITS: i32>(self) -> Self {
        Self(vector!(vshrq_n_u64::<BITS>(self.0)))
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        Self(vector!(vceqq_u64(self.0, other.0)))
    }

    #[inline(always)]
    fn any(self) -> bool {
        vector!(vmaxvq_u32(vreinterpretq_u32_u64(self.0))) != 0
    }

    #[inline(always)]
    fn occupied(self) -> u64 {
        u64::from(self.word(0) != 0) | u64::from(self.word(1) != 0) << 1
    }

    #[inline(always)]
    fn words(&self) -> &[u64] {
        // SAFETY: the vector is 2 words of plain data, and is aligned at least as they are.
        unsafe { &*(&raw const self.0).cast::<[u64; 2]>() }
    }

    #[inline(always)]
    fn words_mut(&mut self) -> &mut [u64] {
        // SAFETY: as for `words`, and any bits make a valid vector.
        unsafe { &mut *(&raw mut self.0).cast::<[u64; 2]>() }
    }
}
