//! The masks of some steps in a row.
//!
//! Each check is a short loop over a tile. One loop for all of them runs out of registers, and was
//! measured at little more than half the speed.

use super::lanes::Lanes;
use super::planes::Planes;

/// The most [steps](Lanes::STEPS) that any vector's tile has.
pub(super) const MAX_STEPS: usize = 16;

pub(super) type Tile<V> = [Masks<V>];

/// The masks of 64 bytes in each lane.
#[derive(Clone, Copy)]
pub(super) struct Masks<V> {
    pub(super) bytes: Planes<V>,
    /// The bytes that break a rule. In the end, the newlines of the lines that have any.
    pub(super) faults: V,
    pub(super) backslash: V,
    /// Those that are not escaped.
    pub(super) quote: V,
    /// From each opening quote up to its closing one.
    pub(super) string: V,
    pub(super) newline: V,
    // The rest are outside strings.
    pub(super) open: V,
    pub(super) close: V,
    /// In a document, the closers that do not touch their opener.
    pub(super) filled_close: V,
    pub(super) comma: V,
    pub(super) colon: V,
    pub(super) space: V,
    /// Numbers, literals, and whatever else is none of the above.
    pub(super) scalar: V,
    pub(super) scalar_start: V,
    /// What a check hands on to the one that is only sometimes needed after it.
    pub(super) rest: V,
    /// The commas of a line's own object that no fault comes before.
    pub(super) sound_commas: V,
    /// Those of the last step before this one that had any, and its offset.
    pub(super) last_commas: V,
    pub(super) last_commas_at: V,
}

impl<V: Lanes> Masks<V> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        let none = V::zero();
        Self {
            bytes: Planes([none; 8]),
            faults: none,
            backslash: none,
            quote: none,
            string: none,
            newline: none,
            open: none,
            close: none,
            filled_close: none,
            comma: none,
            colon: none,
            space: none,
            scalar: none,
            scalar_start: none,
            rest: none,
            sound_commas: none,
            last_commas: none,
            last_commas_at: none,
        }
    }

    /// The first byte of each key and value.
    #[inline(always)]
    pub(super) fn starts(&self) -> V {
        (self.quote & self.string) | self.open | self.scalar_start
    }
}

/// A few bytes of a tile, to be visited one by one without a branch for each empty word.
pub(super) struct Marks<V> {
    masks: [V; MAX_STEPS],
    occupied: u64,
    /// The word that is being visited, and what is left of it.
    slot: usize,
    word: u64,
}

impl<V: Lanes> Marks<V> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { masks: [V::zero(); MAX_STEPS], occupied: 0, slot: 0, word: 0 }
    }

    #[inline(always)]
    pub(super) fn add(&mut self, step: usize, mask: V) {
        self.masks[step] = mask;
        self.occupied |= mask.occupied() << (step * V::COUNT);
    }

    /// The step, lane and bit of the next.
    #[inline(always)]
    pub(super) fn next(&mut self) -> Option<(usize, usize, usize)> {
        if self.word == 0 {
            self.slot = std::num::NonZero::new(self.occupied)?.trailing_zeros() as usize;
            self.occupied &= self.occupied - 1;
            self.word = self.masks[self.slot / V::COUNT % V::STEPS].word(self.slot);
        }
        let bit = self.word.trailing_zeros() as usize % 64;
        self.word &= self.word.wrapping_sub(1);
        Some((self.slot / V::COUNT % V::STEPS, self.slot % V::COUNT, bit))
    }
}
