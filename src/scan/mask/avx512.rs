//! Eight lanes in an AVX-512 register, on CPUs from Ice Lake and Zen 4 on.
//!
//! Older ones have AVX-512 without GFNI and VBMI, and slow their clock for it, so they use AVX2.
//! So does a build with `--cfg json_suture_no_avx512`, which is how the benches measure AVX2.

use super::Skim;
use super::lanes::{Lanes, logic};
use std::arch::x86_64::*;

/// Runs `$work`, which takes `$arguments`, if the CPU has every feature used here. Says whether it did.
macro_rules! if_supported {
    (($($argument:ident: $type:ty),+) $work:block) => {{
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vbmi,gfni,vpclmulqdq,bmi1,bmi2,lzcnt,popcnt")]
        fn work($($argument: $type),+) $work
        let supported = is_supported();
        if supported {
            // SAFETY: the CPU was just found to have each of those features.
            unsafe { work($($argument),+) };
        }
        supported
    }};
}

fn is_supported() -> bool {
    !cfg!(json_suture_no_avx512)
        && is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512dq")
        && is_x86_feature_detected!("avx512vbmi")
        && is_x86_feature_detected!("gfni")
        && is_x86_feature_detected!("vpclmulqdq")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
}

/// Takes the survey if the CPU can, and says whether it did.
#[cfg(feature = "logs")]
pub(super) fn survey(survey: &mut super::Survey, text: &[u8], max_depth: usize) -> bool {
    if_supported!((survey: &mut super::Survey, text: &[u8], max_depth: usize) {
        survey.take_with::<Avx512, { Avx512::STEPS }>(text, max_depth);
    })
}

/// Skims if the CPU can, and says whether it did.
pub(super) fn skim(skim: &mut Skim, text: &[u8]) -> bool {
    if_supported!((skim: &mut Skim, text: &[u8]) {
        skim.run_with::<Avx512, { Avx512::STEPS }>(text);
    })
}

/// Private to this module, so that only the functions above can run its methods.
#[derive(Clone, Copy)]
struct Avx512(__m512i);

/// Runs intrinsics that touch no memory.
macro_rules! vector {
    ($call:expr) => {
        // SAFETY: `Avx512` is only used once the CPU has been found to have its features.
        unsafe { $call }
    };
}

logic!(Avx512: BitAnd bitand _mm512_and_si512, BitOr bitor _mm512_or_si512, BitXor bitxor _mm512_xor_si512);

#[inline(always)]
fn load(bytes: &[u8; 64]) -> __m512i {
    // SAFETY: as for `vector!`, and the unaligned load reads exactly `bytes`.
    unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) }
}

/// The eight bit planes of one block, a word each.
#[inline(always)]
fn planes_of(block: &[u8; 64]) -> __m512i {
    const ORDERS: [[u8; 64]; 2] = {
        let (mut orders, mut at) = ([[0; 64]; 2], 0);
        while at < 64 {
            (orders[0][at], orders[1][at]) = (at as u8 ^ 7, (at % 8 * 8 + at / 8) as u8);
            at += 1;
        }
        orders
    };
    let (block, reversed, transposed) = (load(block), load(&ORDERS[0]), load(&ORDERS[1]));
    // Multiplying by the identity transposes each word as 8x8 bits, but takes its bytes last first.
    // Byte `n` of each word then belongs to plane `n`.
    vector!({
        let identity = _mm512_set1_epi64(0x8040_2010_0804_0201_u64 as i64);
        let bits =
            _mm512_gf2p8affine_epi64_epi8::<0>(identity, _mm512_shuffle_epi8(block, reversed));
        _mm512_permutexvar_epi8(transposed, bits)
    })
}

/// The even and the odd quarters of `a` and then of `b`.
#[inline(always)]
fn unzip(a: __m512i, b: __m512i) -> (__m512i, __m512i) {
    vector!((
        _mm512_shuffle_i64x2::<0b10_00_10_00>(a, b),
        _mm512_shuffle_i64x2::<0b11_01_11_01>(a, b)
    ))
}

impl Lanes for Avx512 {
    const COUNT: usize = 8;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        Self(vector!(_mm512_set1_epi64(word as i64)))
    }

    #[inline(always)]
    fn planes<'a>(block: impl Fn(usize) -> &'a [u8; 64]) -> [Self; 8] {
        // A transposition of 8x8 words, from a block in each register to a plane in each.
        let mut pairs = [[Self::zero().0; 4]; 2];
        let [evens, odds] = &mut pairs;
        for (pair, (even, odd)) in evens.iter_mut().zip(odds).enumerate() {
            let (a, b) = (planes_of(block(2 * pair)), planes_of(block(2 * pair + 1)));
            (*even, *odd) = vector!((_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b)));
        }
        let mut planes = [Self::zero(); 8];
        for (odd, [a, b, c, d]) in pairs.into_iter().enumerate() {
            let (low, high) = (unzip(a, b), unzip(c, d));
            (planes[odd].0, planes[odd + 4].0) = unzip(low.0, high.0);
            (planes[odd + 2].0, planes[odd + 6].0) = unzip(low.1, high.1);
        }
        planes
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self(vector!(_mm512_add_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        Self(vector!(_mm512_sub_epi64(self.0, other.0)))
    }

    #[inline(always)]
    fn up<const BITS: i32>(self) -> Self {
        Self(vector!(_mm512_sll_epi64(self.0, _mm_cvtsi32_si128(BITS))))
    }

    #[inline(always)]
    fn down<const BITS: i32>(self) -> Self {
        Self(vector!(_mm512_srl_epi64(self.0, _mm_cvtsi32_si128(BITS))))
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        Self(vector!(_mm512_movm_epi64(_mm512_cmpeq_epi64_mask(self.0, other.0))))
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.occupied() != 0
    }

    #[inline(always)]
    fn occupied(self) -> u64 {
        vector!(_mm512_test_epi64_mask(self.0, self.0)).into()
    }

    #[inline(always)]
    fn following(self, earlier: Self) -> Self {
        Self(vector!(_mm512_alignr_epi64::<7>(self.0, earlier.0)))
    }

    #[inline(always)]
    fn signs(self) -> u64 {
        vector!(_mm512_movepi64_mask(self.0)).into()
    }

    #[inline(always)]
    fn spread(bits: u64) -> Self {
        Self(vector!(_mm512_movm_epi64(bits as u8)))
    }

    #[inline(always)]
    fn parity(self) -> Self {
        // A carry-less product with all ones, of the even words and of the odd.
        let ones = Self::splat(u64::MAX).0;
        Self(vector!(_mm512_unpacklo_epi64(
            _mm512_clmulepi64_epi128::<0>(self.0, ones),
            _mm512_clmulepi64_epi128::<1>(self.0, ones)
        )))
    }

    #[inline(always)]
    fn words(&self) -> &[u64] {
        // SAFETY: the vector is 8 words of plain data, and is aligned at least as they are.
        unsafe { &*(&raw const self.0).cast::<[u64; 8]>() }
    }

    #[inline(always)]
    fn words_mut(&mut self) -> &mut [u64] {
        // SAFETY: as for `words`, and any bits make a valid vector.
        unsafe { &mut *(&raw mut self.0).cast::<[u64; 8]>() }
    }
}
