//! Four lanes in an AVX2 register.

use super::Skim;
use super::lanes::{Lanes, logic, planes_of_columns};
use std::arch::x86_64::*;

/// Takes the survey if the CPU can, and says whether it did.
#[cfg(feature = "logs")]
pub(super) fn survey(survey: &mut super::Survey, text: &[u8], max_depth: usize) -> bool {
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn take(survey: &mut super::Survey, text: &[u8], max_depth: usize) {
        survey.take_with::<Avx2, { Avx2::STEPS }>(text, max_depth);
    }
    let supported = is_supported();
    if supported {
        // SAFETY: the CPU was just found to have each of those features.
        unsafe { take(survey, text, max_depth) };
    }
    supported
}

#[inline]
pub(super) fn is_supported() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("popcnt")
}

/// Skims if the CPU can, and says whether it did.
pub(super) fn skim(skim: &mut Skim, text: &[u8]) -> bool {
    #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
    fn run(skim: &mut Skim, text: &[u8]) {
        skim.run_with::<Avx2, { Avx2::STEPS }>(text);
    }
    let supported = is_supported();
    if supported {
        // SAFETY: the CPU was just found to have each of those features.
        unsafe { run(skim, text) };
    }
    supported
}

/// Private to this module, so that only the functions above can run its methods.
#[derive(Clone, Copy)]
struct Avx2(__m256i);

/// Runs intrinsics that touch no memory.
macro_rules! vector {
    ($call:expr) => {
        // SAFETY: `Avx2` is only used once the CPU has been found to have AVX2.
        unsafe { $call }
    };
}

logic!(Avx2: BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, BitXor bitxor _mm256_xor_si256);

/// Sixteen bytes of `low`, and the same of `high`.
#[inline(always)]
fn quarters(low: &[u8; 64], high: &[u8; 64], quarter: usize) -> __m256i {
    let (low, high) = (&low.as_chunks::<16>().0[quarter], &high.as_chunks::<16>().0[quarter]);
    // SAFETY: as for `vector!`, and the unaligned loads read exactly `low` and `high`.
    unsafe { _mm256_loadu2_m128i(high.as_ptr().cast(), low.as_ptr().cast()) }
}

/// Interleaves the bytes of each two rows whose numbers differ only in `bit`. That bit of a byte's
/// row becomes the lowest of its place in a half, and the highest of that place goes to the row.
#[inline(always)]
fn interleave(rows: &mut [__m256i; 8], bit: usize) {
    for low in 0..8 {
        if low & bit == 0 {
            let (a, b) = (rows[low], rows[low | bit]);
            (rows[low], rows[low | bit]) =
                vector!((_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)));
        }
    }
}

impl Lanes for Avx2 {
    const COUNT: usize = 4;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        Self(vector!(_mm256_set1_epi64x(word as i64)))
    }

    #[inline(always)]
    fn planes<'a>(block: impl Fn(usize) -> &'a [u8; 64]) -> [Self; 8] {
        let (mut rows, mut columns) = ([Self::zero().0; 8], [Self::zero(); 8]);
        for (index, row) in rows.iter_mut().enumerate() {
            *row = quarters(block(index / 4), block(index / 4 + 2), index % 4);
        }
        // The lane goes in, and then bits 5, 4 and 3 of the offset. Bits 3 to 0 come out.
        interleave(&mut rows, 4);
        interleave(&mut rows, 2);
        interleave(&mut rows, 1);
        interleave(&mut rows, 4);
        for (index, row) in rows.into_iter().enumerate() {
            columns[index % 4 * 2 + index / 4] = Self(row);
        }
        planes_of_columns(columns)
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(vector!(_mm256_add_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        Self(vector!(_mm256_sub_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn up<const BITS: i32>(self) -> Self {
        Self(vector!(_mm256_slli_epi64::<BITS>(self.0)))
    }

    #[inline(always)]
    fn down<const BITS: i32>(self) -> Self {
        Self(vector!(_mm256_srli_epi64::<BITS>(self.0)))
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        Self(vector!(_mm256_cmpeq_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn any(self) -> bool {
        vector!(_mm256_testz_si256(self.0, self.0)) == 0
    }

    #[inline(always)]
    fn occupied(self) -> u64 {
        self.equals(Self::zero()).signs() ^ 0xf
    }

    #[inline(always)]
    fn following(self, earlier: Self) -> Self {
        let halves = vector!(_mm256_permute2x128_si256::<0x21>(earlier.0, self.0));
        Self(vector!(_mm256_alignr_epi8::<8>(self.0, halves)))
    }

    #[inline(always)]
    fn signs(self) -> u64 {
        vector!(_mm256_movemask_pd(_mm256_castsi256_pd(self.0))) as u64
    }

    #[inline(always)]
    fn spread(bits: u64) -> Self {
        const SPREAD: [[u64; 4]; 16] = {
            let (mut table, mut at) = ([[0; 4]; 16], 0);
            while at < 64 {
                table[at / 4][at % 4] = ((at as u64 / 4) >> (at % 4) & 1).wrapping_neg();
                at += 1;
            }
            table
        };
        Self::load(&SPREAD[bits as usize % 16])
    }

    #[inline(always)]
    fn words(&self) -> &[u64] {
        // SAFETY: the vector is 4 words of plain data, and is aligned at least as they are.
        unsafe { &*(&raw const self.0).cast::<[u64; 4]>() }
    }

    #[inline(always)]
    fn words_mut(&mut self) -> &mut [u64] {
        // SAFETY: as for `words`, and any bits make a valid vector.
        unsafe { &mut *(&raw mut self.0).cast::<[u64; 4]>() }
    }
}
