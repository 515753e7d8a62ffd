//! Answers "which of these lines are intact?" ahead of the parser, a block of lines at a time.
//!
//! The block is split at line ends into one part for each 64-bit lane of a vector. Each step turns
//! the next 64 bytes of every part into eight bit planes, and checks all of JSON's grammar on them
//! with logic and additions. Lanes never exchange anything, so the same code runs on a `u64`, which
//! is the reference, and on NEON and AVX2.
//!
//! It never passes a line that the parser would not. It does doubt some valid lines, which only
//! costs time: arrays, indented lines, and nesting deeper than 63.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod grammar;
mod lanes;
#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
mod neon;
mod planes;
mod tokens;

use grammar::Grammar;
use lanes::Lanes;
use planes::Planes;

/// The most lanes that any vector has.
const MAX_LANES: usize = 4;

/// What the pass found in a block of lines.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    /// For each lane, the positions of the newlines that end its doubtful lines.
    doubtful: [Vec<usize>; MAX_LANES],
    pub(crate) lines: usize,
    /// Whether there is a carriage return anywhere.
    pub(crate) has_return: bool,
}

impl Survey {
    /// Surveys `text`, which ends with a newline.
    pub(crate) fn take(&mut self, text: &[u8], max_depth: usize) {
        #[cfg(target_arch = "x86_64")]
        if avx2::survey(self, text, max_depth) {
            return;
        }
        #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
        type Baseline = neon::Neon;
        #[cfg(not(all(
            target_arch = "aarch64",
            target_feature = "neon",
            target_endian = "little"
        )))]
        type Baseline = u64;
        self.take_with::<Baseline>(text, max_depth);
    }

    /// The ends of the lines that may not be one valid JSON object, in order.
    pub(crate) fn doubtful(&self) -> impl Iterator<Item = usize> {
        self.doubtful.iter().flatten().copied()
    }

    #[inline(always)]
    fn take_with<V: Lanes>(&mut self, text: &[u8], max_depth: usize) {
        self.doubtful.iter_mut().for_each(Vec::clear);
        let mut starts = [text.len(); MAX_LANES + 1];
        starts[0] = 0;
        for (lane, start) in starts.iter_mut().enumerate().take(V::COUNT).skip(1) {
            let from = text.len() / V::COUNT * lane;
            *start = memchr::memchr(b'\n', &text[from..]).map_or(text.len(), |at| from + at + 1);
        }
        // Spaces after a part's last newline end no line, so nothing is reported for them.
        let mut tails = [[b' '; 64]; MAX_LANES];
        let mut whole: [&[[u8; 64]]; MAX_LANES] = [&[]; MAX_LANES];
        let mut steps = 0;
        for lane in 0..V::COUNT {
            let (blocks, tail) = text[starts[lane]..starts[lane + 1]].as_chunks();
            tails[lane][..tail.len()].copy_from_slice(tail);
            whole[lane] = blocks;
            steps = steps.max(blocks.len() + 1);
        }
        let mut grammar = Grammar::<V>::new(max_depth);
        for step in 0..steps {
            let mut blocks = [&[b' '; 64]; MAX_LANES];
            for lane in 0..V::COUNT {
                if let Some(block) = whole[lane].get(step) {
                    blocks[lane] = block;
                } else if step == whole[lane].len() {
                    blocks[lane] = &tails[lane];
                }
            }
            let doubtful = grammar.step(&Planes::of(blocks));
            if doubtful.any() {
                self.note(doubtful.words(), &starts, step * 64);
            }
        }
        (self.lines, self.has_return) = (grammar.lines(), grammar.saw_return());
    }

    #[inline(always)]
    fn note(&mut self, words: [u64; MAX_LANES], starts: &[usize], offset: usize) {
        let mut lanes = 0u32;
        for (lane, word) in words.iter().enumerate() {
            lanes |= u32::from(*word != 0) << lane;
        }
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize % MAX_LANES;
            let mut word = words[lane];
            while word != 0 {
                self.doubtful[lane].push(starts[lane] + offset + word.trailing_zeros() as usize);
                word &= word - 1;
            }
            lanes &= lanes - 1;
        }
    }
}

#[cfg(test)]
mod tests;
