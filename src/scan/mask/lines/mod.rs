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
use super::tile::{Masks, Tile, ones};
use super::tokens::Tokens;
use grammar::{Grammar, Places};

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
    /// Unless this is `end`, it is a quote. If the line is a prefix of valid JSON through that, it
    /// is one up to `end` too, and all that follows the quote is in one string, with no escape.
    pub(crate) string: usize,
    /// From here up to `end` there is no newline or backslash, and no string starts with an
    /// underscore. For most lines this is their start.
    pub(crate) plain_from: usize,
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
        let mut places = Places::new();
        let mut lines = 0;
        let (mut tokens, mut grammar) =
            (Tokens::<V, false>::new(false), Grammar::new(max_depth, self.deep > 0));
        for offset in (0..longest).step_by(64 * STEPS) {
            let mut blocks = [&blank; MAX_LANES];
            for (lane, padded) in padded.iter_mut().enumerate().take(V::COUNT) {
                let rest = text[starts[lane]..starts[lane + 1]].get(offset..).unwrap_or_default();
                if let Some(whole) = rest.as_chunks().0.first_chunk() {
                    blocks[lane] = whole;
                } else if !rest.is_empty() {
                    // Spaces after a part's last newline end no line, so nothing is said of them.
                    padded.as_flattened_mut()[..rest.len()].copy_from_slice(rest);
                    blocks[lane] = padded;
                }
            }
            let place = |slot: usize| starts[slot % V::COUNT] + offset + slot / V::COUNT * 64;
            tokens.check(&mut tile, |index, lane| &blocks[lane][index], (text, place));
            let Some(has_doubt) = grammar.check(&mut tile) else { return false };
            lines += count_newlines(&tile);
            if has_doubt {
                grammar.judge(&tile, &mut places);
                self.note::<V>(&mut places, (text, place));
            }
        }
        (self.lines, self.has_return) = (lines, tokens.saw_return());
        true
    }

    /// Lists a tile's doubts. `place` says where in `text` a slot starts.
    #[inline(always)]
    fn note<V: Lanes>(
        &mut self,
        places: &mut Places,
        (text, place): (&[u8], impl Fn(usize) -> usize),
    ) {
        for (slot, word) in places.ends.take_words() {
            for bit in ones(word) {
                // Only this tile is searched, which has all of most lines.
                let comma = places.commas.last_before::<V>(slot, bit);
                let stop = places.stops.last_before::<V>(slot, bit);
                let (end, outside) =
                    (place(slot) + bit, places.outside.last_before::<V>(slot, bit));
                let string = outside.map_or(end, |(slot, bit)| place(slot) + bit + 1);
                let plain_from =
                    stop.map_or(place(slot % V::COUNT), |(slot, bit)| place(slot) + bit + 1);
                let is_plain = (text[string] == b'"') & (plain_from <= string);
                self.doubtful[slot % V::COUNT].push(Doubt {
                    end,
                    comma: comma.map_or(0, |(slot, bit)| place(slot) + bit),
                    string: std::hint::select_unpredictable(is_plain, string, end),
                    plain_from,
                });
            }
        }
    }
}

#[inline(always)]
fn count_newlines<V: Lanes>(tile: &Tile<V>) -> usize {
    let mut counts = V::zero();
    for step in tile {
        for (count, word) in counts.words_mut().iter_mut().zip(step.newline.words()) {
            *count += u64::from(word.count_ones());
        }
    }
    counts.words().iter().sum::<u64>() as usize
}

#[cfg(test)]
mod tests;
