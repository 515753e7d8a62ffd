//! A seeded generator, so that every run and machine measures the same inputs.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

const WORDS: &[&str] = &[
    "table", "window", "order", "north", "invoice", "please", "evening", "report", "café", "draft",
    "Zürich", "the", "for", "two",
];

pub struct Rng(SplitMix64);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(SplitMix64::seed_from_u64(seed))
    }

    /// A number in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    /// From one to `most` words, with nothing that JSON must escape.
    pub fn words(&mut self, most: usize) -> String {
        (0..=self.below(most)).map(|_| self.pick(WORDS)).collect::<Vec<_>>().join(" ")
    }
}
