//! Answers "which of these lines are intact?", a block of lines at a time.
//!
//! The block is split at line ends into one part for each lane, so lanes never exchange anything.
//!
//! It doubts some valid lines: arrays, indented lines, nesting deeper than 63, and a line after one
//! cut in an escape.

mod grammar;
mod shallow;

use super::MAX_LANES;
use super::lanes::Lanes;
use super::tile::{Marks, Masks, Tile};
use super::tokens::Tokens;
use grammar::Grammar;

/// How many blocks are expected to have deep lines after one did. Finding out costs up to a pass.
const DEEP_BLOCKS: usize = 32;

/// A line that is left to the parser.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Doubt {
    /// Where its newline is.
    pub(crate) end: usize,
    /// If this is past the line's start, it is a comma of the line's own object, and the line is a
    /// prefix of valid JSON up to there.
    pub(crate) comma: usize,
}

/// What the pass found in a block of lines.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    doubtful: [Vec<Doubt>; MAX_LANES],
    pub(crate) lines: usize,
    /// Whether there is a carriage return anywhere.
    pub(crate) has_return: bool,
    /// How many more blocks are expected to have deep lines.
    deep: usize,
}

impl Survey {
    /// Surveys `text`, which ends with a newline.
    pub(crate) fn take(&mut self, text: &[u8], max_depth: usize) {
        #[cfg(target_arch = "x86_64")]
        if super::avx512::survey(self, text, max_depth) {
            return;
        }
        self.take_without_avx512(text, max_depth);
    }

    fn take_without_avx512(&mut self, text: &[u8], max_depth: usize) {
        #[cfg(target_arch = "x86_64")]
        if super::avx2::survey(self, text, max_depth) {
            return;
        }
        #[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
        type Baseline = super::neon::Neon;
        #[cfg(not(all(
            target_arch = "aarch64",
            target_feature = "neon",
            target_endian = "little"
        )))]
        type Baseline = u64;
        self.take_with::<Baseline, { Baseline::STEPS }>(text, max_depth);
    }

    /// The lines that may not be one valid JSON object, in order.
    pub(crate) fn doubtful(&self) -> impl Iterator<Item = Doubt> + Clone {
        self.doubtful.iter().flatten().copied()
    }

    #[inline(always)]
    pub(super) fn take_with<V: Lanes, const STEPS: usize>(
        &mut self,
        text: &[u8],
        max_depth: usize,
    ) {
        const { assert!(STEPS == V::STEPS) };
        self.deep = self.deep.saturating_sub(1);
        while !self.try_with::<V, STEPS>(text, max_depth) {
            self.deep = DEEP_BLOCKS;
        }
    }

    /// Says `false` if a line is deeper than was expected.
    #[inline(always)]
    fn try_with<V: Lanes, const STEPS: usize>(&mut self, text: &[u8], max_depth: usize) -> bool {
        self.doubtful.iter_mut().for_each(Vec::clear);
        let mut starts = [text.len(); MAX_LANES + 1];
        starts[0] = 0;
        for (lane, start) in starts.iter_mut().enumerate().take(V::COUNT).skip(1) {
            let from = text.len() / V::COUNT * lane;
            *start = memchr::memchr(b'\n', &text[from..]).map_or(text.len(), |at| from + at + 1);
        }
        let longest = starts.windows(2).map(|part| part[1] - part[0]).max().unwrap_or(0);
        let (blank, mut padded) = ([[b' '; 64]; STEPS], [[[b' '; 64]; STEPS]; MAX_LANES]);
        let mut tile = [Masks::<V>::new(); STEPS];
        let (mut tokens, mut grammar) =
            (Tokens::<V, false>::new(false), Grammar::new(max_depth, self.deep > 0));
        for offset in (0..longest).step_by(64 * STEPS) {
            let mut rests: [&[u8]; MAX_LANES] = [&[]; MAX_LANES];
            let mut blocks = [&blank; MAX_LANES];
            for (lane, padded) in padded.iter_mut().enumerate().take(V::COUNT) {
                let rest = text[starts[lane]..starts[lane + 1]].get(offset..).unwrap_or_default();
                rests[lane] = rest;
                if let Some(whole) = rest.as_chunks().0.first_chunk() {
                    blocks[lane] = whole;
                } else if !rest.is_empty() {
                    // Spaces after a part's last newline end no line, so nothing is said of them.
                    padded.as_flattened_mut()[..rest.len()].copy_from_slice(rest);
                    blocks[lane] = padded;
                }
            }
            tokens.check(&mut tile, |index, lane| &blocks[lane][index], rests);
            if !grammar.check(&mut tile, offset) {
                return false;
            }
            self.note(&tile, &starts, offset);
        }
        (self.lines, self.has_return) = (grammar.lines(), tokens.saw_return());
        true
    }

    #[inline(always)]
    fn note<V: Lanes>(&mut self, tile: &Tile<V>, starts: &[usize], offset: usize) {
        let mut ends = Marks::new();
        for (index, step) in tile.iter().enumerate() {
            ends.add(index, step.faults);
        }
        while let Some((index, lane, bit)) = ends.next() {
            let (step, base) = (&tile[index], offset + index * 64);
            let here = step.sound_commas.word(lane) & !(u64::MAX << bit);
            let earlier = (step.last_commas.word(lane), step.last_commas_at.word(lane) as usize);
            let (commas, at) = if here == 0 { earlier } else { (here, base) };
            self.doubtful[lane].push(Doubt {
                end: starts[lane] + base + bit,
                comma: starts[lane] + at + (commas | 1).ilog2() as usize,
            });
        }
    }
}

#[cfg(test)]
mod tests;
