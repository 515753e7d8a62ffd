//! Answers "how far does this go on as valid JSON?" for the middle of a large document.
//!
//! It starts after a comma, and stops at a place from which the parser can go on as though it had
//! read all before it. The lanes are consecutive, so nothing is assumed about where strings are.
//!
//! It also stops short of the root's end, of nesting that leaves its window, and of 64 backslashes.

mod nesting;

use super::carry::{Carry, Parity};
use super::lanes::Lanes;
use super::tile::Masks;
use super::tokens::Tokens;
pub(crate) use nesting::Level;
use nesting::{Nesting, WINDOW, Walk};

/// Left to the parser, which holds back half of a surrogate pair at the end of its input.
const MARGIN: usize = 16;

/// The innermost containers at the start of a text, and then where the pass stopped in it.
#[derive(Clone, Debug)]
pub(crate) struct Skim {
    /// As they were at the start of the last key or value.
    nesting: Nesting,
    /// How many levels the window may hold.
    room: usize,
    /// Where the parser goes on: at the start of that key or value, or inside it if it is a string.
    pub(crate) end: usize,
    pub(crate) in_string: bool,
}

impl Skim {
    /// The most open containers that a skim starts with, which leaves room to go deeper.
    pub(crate) const LEVELS: usize = WINDOW / 2;

    /// Whether this CPU is known to skim faster than it parses.
    #[inline]
    pub(crate) fn pays() -> bool {
        #[cfg(target_arch = "x86_64")]
        return super::avx2::is_supported();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// For a text after a comma, which may be `in_string` if that is a value. There is at least one
    /// of `levels`, and `deeper` more are allowed, which is at least one too.
    pub(crate) fn new(levels: impl Iterator<Item = Level>, deeper: usize, in_string: bool) -> Self {
        let nesting = Nesting::new(levels);
        // One level is kept for the empty containers, which are not followed.
        let room = (nesting.levels().len().saturating_add(deeper) - 1).min(WINDOW);
        Self { nesting, room, end: 0, in_string }
    }

    /// The containers that are open at `end`, from the first of those that it started with.
    pub(crate) fn levels(&self) -> &[Level] {
        self.nesting.levels()
    }

    /// Goes through `text`, which is UTF-8.
    pub(crate) fn run(&mut self, text: &[u8]) {
        #[cfg(target_arch = "x86_64")]
        if super::avx512::skim(self, text) || super::avx2::skim(self, text) {
            return;
        }
        self.run_portable(text);
    }

    /// Every way to [`run`](Self::run) that this CPU has.
    #[cfg(test)]
    pub(crate) fn each_run() -> Vec<fn(&mut Self, &[u8])> {
        let mut runs: Vec<fn(&mut Self, &[u8])> = vec![Self::run, Self::run_portable];
        #[cfg(target_arch = "x86_64")]
        if super::avx2::is_supported() {
            runs.push(|skim, text| assert!(super::avx2::skim(skim, text)));
        }
        runs
    }

    fn run_portable(&mut self, text: &[u8]) {
        self.run_with::<u64, { u64::STEPS }>(text);
    }

    #[inline(always)]
    pub(super) fn run_with<V: Lanes, const STEPS: usize>(&mut self, text: &[u8]) {
        const { assert!(STEPS == V::STEPS) };
        let stride = 64 * V::COUNT;
        let mut tile = [Masks::<V>::new(); STEPS];
        let mut tokens = Tokens::<V, true>::new(self.in_string);
        let in_object = self.levels().last().is_some_and(|level| level.is_object);
        let mut grammar = DocumentGrammar::new(in_object, self.in_string);
        let mut walk = Walk::new(&self.nesting, self.room);
        let mut offset = 0;
        loop {
            let rest = &text[offset..];
            // Tiles start small, since all the work on one with a fault is lost.
            let steps = (offset / stride).clamp(if V::COUNT < 8 { 2 } else { 1 }, STEPS);
            let tile = &mut tile[..steps.min(rest.len().saturating_sub(MARGIN) / stride)];
            if tile.is_empty() {
                return;
            }
            let blocks = rest.as_chunks::<64>().0;
            let block = |index: usize, lane: usize| &blocks[index * V::COUNT..][..V::COUNT][lane];
            let (mut start, mut faults) = (None, V::zero());
            if tokens.check(tile, block, (rest, |slot| slot * 64)) {
                start = nesting::last_start(tile);
                if !walk.follow(tile, (rest, offset), start) {
                    return;
                }
                faults = grammar.check(tile, &walk);
            } else {
                tile.iter().for_each(|step| faults = faults | step.faults);
            }
            if faults.any() {
                return;
            }
            if let Some(start) = start {
                self.nesting.copy(&walk.at_start);
                (self.end, self.in_string) = (offset + start, false);
            }
            offset += tile.len() * stride;
            if tokens.in_string() {
                let body = self.end + usize::from(start.is_some());
                self.end = body + between_characters(&text[body..], offset - body);
                self.in_string = true;
            }
        }
    }
}

/// `at`, in a string's body, or the start of a character or of escapes that it may be in.
fn between_characters(text: &[u8], at: usize) -> usize {
    let (before, near) = text[..at].split_at(at.saturating_sub(5));
    match near.iter().position(|byte| *byte == b'\\') {
        Some(0) => before.iter().rposition(|byte| *byte != b'\\').map_or(0, |at| at + 1),
        Some(at) => before.len() + at,
        None => text[..=at].iter().rposition(|byte| byte & 0xc0 != 0x80).unwrap_or(0),
    }
}

/// Which token may follow which.
struct DocumentGrammar<V> {
    carries: [Carry<V, true>; 3],
    in_object: Parity,
}

impl<V: Lanes> DocumentGrammar<V> {
    #[inline(always)]
    fn new(in_object: bool, in_string: bool) -> Self {
        let (none, separator) = (Carry::new(false), Carry::new(!in_string));
        let key = Carry::new(in_object && !in_string);
        Self { carries: [none, separator, key], in_object: Parity::new(in_object) }
    }

    /// Gives all the faults of the tile in one mask.
    #[inline(always)]
    fn check(&mut self, tile: &[Masks<V>], walk: &Walk) -> V {
        let [mut values, mut separators, mut keys] = self.carries;
        let (mut objects, mut faults) = (self.in_object, V::zero());
        for (index, step) in tile.iter().enumerate() {
            let Masks { close, space, comma, colon, .. } = *step;
            let (changed, curly) = (walk.changed::<V>(index), step.bytes.0[5]);
            // A closer is inside what it closes.
            let in_object = changed.up::<1>() ^ objects.before(changed);
            let after_value = values.after_run(step.ends(), space);
            let after_key =
                keys.after_run((step.open & curly) | (comma & in_object), step.key_run());
            faults = (faults | step.faults)
                | after_value.select(step.starts(), comma | colon)
                | (separators.sweep_after(comma | colon, space) & close)
                | (close & !step.empty_close & (in_object ^ curly))
                | ((after_key & !(close & !after_value)) ^ colon);
        }
        (self.carries, self.in_object) = ([values, separators, keys], objects);
        faults
    }
}
