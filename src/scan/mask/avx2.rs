//! Four lanes in an AVX2 register.

use super::Skim;
use super::lanes::{Lanes, logic, planes_of_columns};
use std::arch::x86_64::*;

/// Takes the survey if the CPU has AVX2, and says whether it did.
#[cfg(feature = "logs")]
pub(super) fn survey(survey: &mut super::Survey, text: &[u8], max_depth: usize) -> bool {
    #[target_feature(enable = "avx2")]
    fn take(survey: &mut super::Survey, text: &[u8], max_depth: usize) {
        survey.take_with::<Avx2, { Avx2::STEPS }>(text, max_depth);
    }
    let supported = is_x86_feature_detected!("avx2");
    if supported {
        // SAFETY: the CPU was just found to have AVX2.
        unsafe { take(survey, text, max_depth) };
    }
    supported
}

#[inline]
pub(super) fn can_skim() -> bool {
    is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("popcnt")
}

/// Skims if the CPU can, and says whether it did.
pub(super) fn skim(skim: &mut Skim, text: &[u8]) -> bool {
    #[target_feature(enable = "avx2,bmi1,popcnt")]
    fn run(skim: &mut Skim, text: &[u8]) {
        skim.run_with::<Avx2, { Avx2::STEPS }>(text);
    }
    let supported = can_skim();
    if supported {
        // SAFETY: the CPU was just found to have all three.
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

/// Sixteen bytes of each block, with byte `n` next to byte `n + 8`.
#[inline(always)]
fn paired(low: &[u8; 64], high: &[u8; 64], quarter: usize) -> __m256i {
    let (low, high) = (&low.as_chunks::<16>().0[quarter], &high.as_chunks::<16>().0[quarter]);
    // SAFETY: as for `vector!`, and the unaligned loads read exactly `low` and `high`.
    let bytes = unsafe { _mm256_loadu2_m128i(high.as_ptr().cast(), low.as_ptr().cast()) };
    let (first, second) = (0x0b03_0a02_0901_0800, 0x0f07_0e06_0d05_0c04);
    vector!(_mm256_shuffle_epi8(bytes, _mm256_setr_epi64x(first, second, first, second)))
}

/// The columns of two blocks, one block in each half: columns 0 and 1, 2 and 3, and so on.
#[inline(always)]
fn column_pairs(low: &[u8; 64], high: &[u8; 64]) -> [__m256i; 4] {
    let (a, b) = (paired(low, high, 0), paired(low, high, 1));
    let (c, d) = (paired(low, high, 2), paired(low, high, 3));
    vector!({
        let (left_top, right_top) = (_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b));
        let (left, right) = (_mm256_unpacklo_epi16(c, d), _mm256_unpackhi_epi16(c, d));
        [
            _mm256_unpacklo_epi32(left_top, left),
            _mm256_unpackhi_epi32(left_top, left),
            _mm256_unpacklo_epi32(right_top, right),
            _mm256_unpackhi_epi32(right_top, right),
        ]
    })
}

impl Lanes for Avx2 {
    const COUNT: usize = 4;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        Self(vector!(_mm256_set1_epi64x(word as i64)))
    }

    #[inline(always)]
    fn planes<'a>(block: impl Fn(usize) -> &'a [u8; 64]) -> [Self; 8] {
        let (even, odd) = (column_pairs(block(0), block(2)), column_pairs(block(1), block(3)));
        let mut columns = [Self::zero(); 8];
        for pair in 0..4 {
            columns[2 * pair] = Self(vector!(_mm256_unpacklo_epi64(even[pair], odd[pair])));
            columns[2 * pair + 1] = Self(vector!(_mm256_unpackhi_epi64(even[pair], odd[pair])));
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
    fn rotate(self) -> Self {
        Self(vector!(_mm256_permute4x64_epi64::<0b10_01_00_11>(self.0)))
    }

    #[inline(always)]
    fn first_then(self, rest: Self) -> Self {
        Self(vector!(_mm256_blend_epi32::<0b11>(rest.0, self.0)))
    }

    #[inline(always)]
    fn signs(self) -> u64 {
        vector!(_mm256_movemask_pd(_mm256_castsi256_pd(self.0))) as u64
    }

    #[inline(always)]
    fn spread(bits: u64) -> Self {
        let each = Self(vector!(_mm256_setr_epi64x(1, 2, 4, 8)));
        (Self::splat(bits) & each).equals(each)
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
