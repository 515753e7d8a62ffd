//! The operations that the pass needs of a vector of 64-bit words, and their portable form.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// The most steps that any vector's tile has.
const MAX_STEPS: usize = 16;

/// Independent 64-bit words. In a mask, bit `n` of a word stands for byte `n` of its lane's block.
pub(super) trait Lanes:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    const COUNT: usize;
    /// The steps of a tile. One bit for each lane of each step fits in a word.
    const STEPS: usize = if Self::COUNT * MAX_STEPS > 64 { 64 / Self::COUNT } else { MAX_STEPS };

    fn splat(word: u64) -> Self;
    /// Mask `n` holds bit `n` of each byte of each lane's `block`.
    fn planes<'a>(block: impl Fn(usize) -> &'a [u8; 64]) -> [Self; 8];
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn up<const BITS: i32>(self) -> Self;
    fn down<const BITS: i32>(self) -> Self;
    /// All ones in the lanes that are equal, and zero in the rest.
    fn equals(self, other: Self) -> Self;
    fn any(self) -> bool;
    /// A bit for each lane that is not zero.
    fn occupied(self) -> u64;
    fn words(&self) -> &[u64];
    fn words_mut(&mut self) -> &mut [u64];

    #[inline(always)]
    fn word(&self, lane: usize) -> u64 {
        self.words()[lane % Self::COUNT]
    }

    /// The first [`COUNT`](Self::COUNT) of `words`.
    #[inline(always)]
    fn load(words: &[u64]) -> Self {
        let mut lanes = Self::zero();
        lanes.words_mut().copy_from_slice(&words[..Self::COUNT]);
        lanes
    }

    /// Each word in the next lane, and the last of `earlier` in the first.
    #[inline(always)]
    fn following(mut self, earlier: Self) -> Self {
        self.words_mut().rotate_right(1);
        self.words_mut()[0] = earlier.word(Self::COUNT - 1);
        self
    }

    /// The top bit of each lane.
    #[inline(always)]
    fn signs(self) -> u64 {
        self.down::<63>().occupied()
    }

    /// All ones in each lane whose bit is set, and zero in the rest.
    #[inline(always)]
    fn spread(bits: u64) -> Self {
        let mut lanes = Self::zero();
        for (lane, word) in lanes.words_mut().iter_mut().enumerate() {
            *word = (bits >> lane & 1).wrapping_neg();
        }
        lanes
    }

    /// Each bit becomes the parity of those in its word up to and including it.
    #[inline(always)]
    fn parity(mut self) -> Self {
        self = self ^ self.up::<1>();
        self = self ^ self.up::<2>();
        self = self ^ self.up::<4>();
        self = self ^ self.up::<8>();
        self = self ^ self.up::<16>();
        self ^ self.up::<32>()
    }

    #[inline(always)]
    fn zero() -> Self {
        Self::splat(0)
    }

    /// `yes` where `self` has a one, and `no` elsewhere.
    #[inline(always)]
    fn select(self, yes: Self, no: Self) -> Self {
        (self & yes) | (!self & no)
    }
}

/// One step of a transposition: the `mask` bits of `words[high]` change places with those that are
/// `BITS` further up in `words[low]`.
#[inline(always)]
fn exchange<V: Lanes, const BITS: i32>(words: &mut [V; 8], pairs: [(usize, usize); 4], mask: u64) {
    for (low, high) in pairs {
        let differing = (words[low].down::<BITS>() ^ words[high]) & V::splat(mask);
        words[high] = words[high] ^ differing;
        words[low] = words[low] ^ differing.up::<BITS>();
    }
}

const FOUR_APART: [(usize, usize); 4] = [(0, 4), (1, 5), (2, 6), (3, 7)];
const TWO_APART: [(usize, usize); 4] = [(0, 2), (1, 3), (4, 6), (5, 7)];
const ONE_APART: [(usize, usize); 4] = [(0, 1), (2, 3), (4, 5), (6, 7)];

/// The bit planes, given words of which number `r` holds bytes `r`, `r + 8`, ... `r + 56` of its
/// lane's block, lowest first.
#[inline(always)]
pub(super) fn planes_of_columns<V: Lanes>(mut words: [V; 8]) -> [V; 8] {
    exchange::<V, 4>(&mut words, FOUR_APART, 0x0f0f_0f0f_0f0f_0f0f);
    exchange::<V, 2>(&mut words, TWO_APART, 0x3333_3333_3333_3333);
    exchange::<V, 1>(&mut words, ONE_APART, 0x5555_5555_5555_5555);
    words
}

impl Lanes for u64 {
    const COUNT: usize = 1;

    #[inline(always)]
    fn splat(word: u64) -> Self {
        word
    }

    #[inline(always)]
    fn planes<'a>(block: impl Fn(usize) -> &'a [u8; 64]) -> [Self; 8] {
        let mut words = std::array::from_fn(|row| u64::from_le_bytes(block(0).as_chunks().0[row]));
        exchange::<_, 32>(&mut words, FOUR_APART, 0x0000_0000_ffff_ffff);
        exchange::<_, 16>(&mut words, TWO_APART, 0x0000_ffff_0000_ffff);
        exchange::<_, 8>(&mut words, ONE_APART, 0x00ff_00ff_00ff_00ff);
        planes_of_columns(words)
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self.wrapping_sub(other)
    }

    #[inline(always)]
    fn up<const BITS: i32>(self) -> Self {
        self << BITS
    }

    #[inline(always)]
    fn down<const BITS: i32>(self) -> Self {
        self >> BITS
    }

    #[inline(always)]
    fn equals(self, other: Self) -> Self {
        u64::from(self == other).wrapping_neg()
    }

    #[inline(always)]
    fn any(self) -> bool {
        self != 0
    }

    #[inline(always)]
    fn occupied(self) -> u64 {
        u64::from(self != 0)
    }

    #[inline(always)]
    fn words(&self) -> &[u64] {
        std::slice::from_ref(self)
    }

    #[inline(always)]
    fn words_mut(&mut self) -> &mut [u64] {
        std::slice::from_mut(self)
    }
}

/// Implements the four logical operators for a wrapper of a vector, with its module's `vector!`.
#[allow(unused_macros)]
macro_rules! logic {
    ($name:ident: $($trait:ident $method:ident $intrinsic:ident),+) => {
        $(impl std::ops::$trait for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(vector!($intrinsic(self.0, other.0)))
            }
        })+

        impl std::ops::Not for $name {
            type Output = Self;

            #[inline(always)]
            fn not(self) -> Self {
                self ^ Self::splat(u64::MAX)
            }
        }
    };
}
#[allow(unused_imports)]
pub(super) use logic;
