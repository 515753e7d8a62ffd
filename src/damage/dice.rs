//! Choices drawn from a fuzzer's bytes, or from a seed.

use arbitrary::Unstructured;
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// `len` bytes that depend only on `seed`, to drive the generators without a fuzzer.
///
/// ```
/// use json_suture::damage::{Document, arbitrary::Unstructured, seeded_bytes};
///
/// let document: Document = Unstructured::new(&seeded_bytes(7, 256)).arbitrary()?;
/// assert_eq!(json_suture::repair(document.text())?.json(), document.text());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn seeded_bytes(seed: u64, len: usize) -> Vec<u8> {
    let mut generator = SplitMix64::seed_from_u64(seed);
    std::iter::repeat_with(|| generator.next_u64()).flat_map(u64::to_le_bytes).take(len).collect()
}

/// Draws that cannot fail. Once the bytes run out each gives its first choice, so a generator
/// puts its simplest case first, and ends.
pub(super) trait Dice {
    /// A number in `0..bound`, or 0 if there is none.
    fn below(&mut self, bound: usize) -> usize;

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) + 1 == odds
    }

    /// One of `choices`, which must not be empty.
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn one_of<T>(&mut self, choices: impl IntoIterator<Item = T>) -> Option<T> {
        let mut choices: Vec<T> = choices.into_iter().collect();
        (!choices.is_empty()).then(|| choices.swap_remove(self.below(choices.len())))
    }
}

impl Dice for Unstructured<'_> {
    fn below(&mut self, bound: usize) -> usize {
        self.int_in_range(0..=bound.saturating_sub(1)).unwrap_or(0)
    }
}
