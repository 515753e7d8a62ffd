//! A seeded generator, so that every run and machine measures the same inputs.

const WORDS: &[&str] = &[
    "table", "window", "order", "north", "invoice", "please", "evening", "report", "café", "draft",
    "Zürich", "the", "for", "two",
];

/// SplitMix64.
pub struct Rng(pub u64);

impl Rng {
    /// A number in `0..bound`.
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    /// From one to `most` words, with nothing that JSON must escape.
    pub fn words(&mut self, most: usize) -> String {
        (0..=self.below(most)).map(|_| self.pick(WORDS)).collect::<Vec<_>>().join(" ")
    }
}
