//! The masks of some steps in a row.
//!
//! The checks are a few loops over a tile. One loop for all of them runs out of registers, and was
//! measured at little more than half the speed.

use super::lanes::Lanes;
use super::planes::Planes;

pub(super) type Tile<V> = [Masks<V>];

/// The masks of 64 bytes in each lane.
#[derive(Clone, Copy)]
pub(super) struct Masks<V> {
    pub(super) bytes: Planes<V>,
    /// The bytes that break a rule.
    pub(super) faults: V,
    /// Those that are not escaped.
    pub(super) quote: V,
    /// From each opening quote up to its closing one.
    pub(super) string: V,
    pub(super) newline: V,
    // The rest are outside strings.
    pub(super) open: V,
    pub(super) close: V,
    /// The closers that a later check passes over: in a document those that touch their opener,
    /// and in lines those that follow no value.
    pub(super) empty_close: V,
    pub(super) comma: V,
    pub(super) colon: V,
    pub(super) space: V,
    /// Numbers, literals, and whatever else is none of the above.
    pub(super) scalar: V,
    pub(super) scalar_start: V,
    /// What a check hands on to the one that is only sometimes needed after it.
    pub(super) rest: V,
    /// The bytes of a line whose innermost container is its own object.
    pub(super) at_root: V,
}

impl<V: Lanes> Masks<V> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        let none = V::zero();
        Self {
            bytes: Planes([none; 8]),
            faults: none,
            quote: none,
            string: none,
            newline: none,
            open: none,
            close: none,
            empty_close: none,
            comma: none,
            colon: none,
            space: none,
            scalar: none,
            scalar_start: none,
            rest: none,
            at_root: none,
        }
    }

    /// Starts on step `index`, given the `block` of each step and lane.
    #[inline(always)]
    pub(super) fn fill<'a>(&mut self, index: usize, block: &impl Fn(usize, usize) -> &'a [u8; 64]) {
        self.bytes = Planes(V::planes(
            #[inline(always)]
            |lane| block(index, lane),
        ));
        (self.faults, self.rest) = (V::zero(), V::zero());
    }

    /// The last byte of each key and value, and the other bytes of a number or literal.
    #[inline(always)]
    pub(super) fn ends(&self) -> V {
        (self.quote & !self.string) | self.close | self.scalar
    }

    /// What stands between an object's opener or comma and the next colon.
    #[inline(always)]
    pub(super) fn key_run(&self) -> V {
        self.quote | self.string | self.space
    }

    /// The first byte of each key and value.
    #[inline(always)]
    pub(super) fn starts(&self) -> V {
        (self.quote & self.string) | self.open | self.scalar_start
    }
}

/// A few bytes of a tile, to be visited one by one without a branch for each empty word.
///
/// A *slot* is the number of a word in the tile: its step times the number of lanes, plus its lane.
pub(super) struct Marks {
    words: [u64; 64],
    /// A bit for each slot that has a mark.
    occupied: u64,
}

impl Marks {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { words: [0; 64], occupied: 0 }
    }

    #[inline(always)]
    pub(super) fn add<V: Lanes>(&mut self, step: usize, mask: V) {
        self.words[step * V::COUNT..][..V::COUNT].copy_from_slice(mask.words());
        self.occupied |= mask.occupied() << (step * V::COUNT);
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.occupied = 0;
    }

    /// The slot and bit of the last mark before `bit` of `slot`, in that slot's lane.
    #[inline(always)]
    pub(super) fn last_before<V: Lanes>(&self, slot: usize, bit: usize) -> Option<(usize, usize)> {
        let lane = (u64::MAX / ((1 << V::COUNT) - 1)) << (slot % V::COUNT);
        let here = self.words[slot] & !(u64::MAX << bit);
        let slots = (self.occupied & lane & !(u64::MAX << slot)) | u64::from(here != 0) << slot;
        let last = slots.checked_ilog2()? as usize;
        let word = std::hint::select_unpredictable(last == slot, here, self.words[last]);
        Some((last, (word | 1).ilog2() as usize))
    }

    /// Takes out each word that has a mark, in order, and gives it with its slot.
    #[inline(always)]
    pub(super) fn take_words(&mut self) -> impl Iterator<Item = (usize, u64)> {
        ones(std::mem::take(&mut self.occupied)).map(|slot| (slot, self.words[slot]))
    }

    /// Takes out each mark, and gives its slot and bit. It goes in rounds of one from each word,
    /// since the number in a word is hard to predict.
    #[inline(always)]
    pub(super) fn take_unordered(&mut self, mut visit: impl FnMut(usize, usize)) {
        while self.occupied != 0 {
            for slot in ones(std::mem::take(&mut self.occupied)) {
                let word = self.words[slot];
                self.words[slot] = word & word.wrapping_sub(1);
                self.occupied |= u64::from(self.words[slot] != 0) << slot;
                visit(slot, word.trailing_zeros() as usize);
            }
        }
    }
}

/// The places of the bits that are set, lowest first.
#[inline(always)]
pub(super) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = std::num::NonZero::new(word)?.trailing_zeros() as usize;
        word &= word - 1;
        Some(bit)
    })
}
