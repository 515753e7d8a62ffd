//! Follows the brackets, one by one.

use crate::scan::mask::lanes::Lanes;
use crate::scan::mask::tile::{Marks, Masks};

/// How many levels are followed.
pub(super) const WINDOW: usize = 32;

/// An open container, and its latest child.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Level {
    pub(crate) is_object: bool,
    /// The child's position among the elements or members.
    pub(crate) index: usize,
    /// Where the child's value starts, or its key if it got no further. Nothing if that was before
    /// the text.
    pub(crate) child: Option<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct Nesting {
    levels: [Level; WINDOW],
    innermost: usize,
}

/// Where the last key or value in a tile starts.
#[inline(always)]
pub(super) fn last_start<V: Lanes>(tile: &[Masks<V>]) -> Option<usize> {
    for (index, step) in tile.iter().enumerate().rev() {
        let starts = step.starts();
        if let Some(lane) = starts.occupied().checked_ilog2() {
            let bit = (starts.word(lane as usize) | 1).ilog2();
            return Some((index * V::COUNT + lane as usize) * 64 + bit as usize);
        }
    }
    None
}

impl Nesting {
    pub(super) fn new(open: impl Iterator<Item = Level>) -> Self {
        let mut levels = [Level { is_object: false, index: 0, child: None }; WINDOW];
        let count = levels.iter_mut().zip(open).map(|(slot, level)| *slot = level).count();
        Self { levels, innermost: count.saturating_sub(1) }
    }

    #[inline(always)]
    pub(super) fn levels(&self) -> &[Level] {
        &self.levels[..=self.innermost]
    }

    #[inline(always)]
    pub(super) fn copy(&mut self, other: &Self) {
        self.innermost = other.innermost;
        self.levels[..=other.innermost].copy_from_slice(other.levels());
    }

    #[inline(always)]
    fn settle(&mut self, depth: usize, innermost: Level) {
        (self.innermost, self.levels[depth % WINDOW]) = (depth, innermost);
    }
}

/// How many brackets of a word are listed at a time, whether it has so many or not.
const BATCH: usize = 4;

/// Takes the nesting through one tile after another.
///
/// It lists a tile's brackets and then goes through the list, so that its branches follow the shape
/// of the document, which repeats, and not the way that shape falls across words.
pub(super) struct Walk {
    nesting: Nesting,
    /// The nesting at the last key or value that a tile had.
    pub(super) at_start: Nesting,
    /// How many levels it may hold.
    room: usize,
    brackets: Marks,
    places: [u16; 64 * 64 + BATCH],
    /// For each [slot](Marks), its commas, and how many the tile has before it.
    commas: [u64; 64],
    commas_before: [u16; 64],
    /// For each slot, the bytes after which the kind of container is not the one that it starts in.
    changed: [u64; 64],
}

impl Walk {
    #[inline(always)]
    pub(super) fn new(nesting: &Nesting, room: usize) -> Self {
        Self {
            nesting: nesting.clone(),
            at_start: nesting.clone(),
            room,
            brackets: Marks::new(),
            places: [0; _],
            commas: [0; _],
            commas_before: [0; _],
            changed: [0; _],
        }
    }

    #[inline(always)]
    pub(super) fn changed<V: Lanes>(&self, step: usize) -> V {
        V::load(&self.changed[step * V::COUNT..])
    }

    /// Goes through a tile, unless it leaves the window or the room. The tile begins `text`, which
    /// is at `offset`, and has its last key or value at `start`.
    #[inline(always)]
    pub(super) fn follow<V: Lanes>(
        &mut self,
        tile: &mut [Masks<V>],
        (text, offset): (&[u8], usize),
        start: Option<usize>,
    ) -> bool {
        let (len, commas) = self.list(tile);
        let Self { nesting, places, changed, .. } = self;
        let commas_before = |place: usize| {
            let here = self.commas[place / 64 % 64] & !(u64::MAX << (place % 64));
            usize::from(self.commas_before[place / 64 % 64]) + here.count_ones() as usize
        };
        let mut depth = nesting.innermost;
        // The innermost index is the count of the tile's commas so far, plus this.
        let Level { mut is_object, index: mut bias, .. } = nesting.levels[depth % WINDOW];
        let is_later = |place: &&u16| start.is_none_or(|start| usize::from(**place) >= start);
        let later = places[..len].iter().rev().take_while(is_later).count();
        let (earlier, later) = places[..len].split_at(len - later);
        for (places, stop) in [(earlier, start), (later, None)] {
            for place in places.iter().map(|place| usize::from(*place)) {
                let (count, was_object) = (commas_before(place), is_object);
                if let byte @ (b'[' | b'{') = text[place] {
                    let (index, child) = (count.wrapping_add(bias), Some(offset + place));
                    nesting.levels[depth % WINDOW] = Level { is_object, index, child };
                    (depth, is_object, bias) = (depth + 1, byte == b'{', count.wrapping_neg());
                } else {
                    depth = depth.wrapping_sub(1);
                    let level = &nesting.levels[depth % WINDOW];
                    (is_object, bias) = (level.is_object, level.index.wrapping_sub(count));
                }
                if depth >= self.room {
                    return false;
                }
                if is_object != was_object {
                    changed[place / 64 % 64] ^= u64::MAX << (place % 64);
                }
            }
            let Some(stop) = stop else { continue };
            let (index, child) = (commas_before(stop).wrapping_add(bias), Some(offset + stop));
            nesting.settle(depth, Level { is_object, index, child });
            self.at_start.copy(nesting);
        }
        nesting.settle(depth, Level { is_object, index: commas.wrapping_add(bias), child: None });
        true
    }

    /// Lists the places of the tile's brackets. Gives how many it has of those, and of commas.
    #[inline(always)]
    fn list<V: Lanes>(&mut self, tile: &mut [Masks<V>]) -> (usize, usize) {
        let mut commas = 0;
        for (index, step) in tile.iter_mut().enumerate() {
            let slots = index * V::COUNT..(index + 1) * V::COUNT;
            self.commas[slots.clone()].copy_from_slice(step.comma.words());
            self.changed[slots.clone()].fill(0);
            for (before, word) in self.commas_before[slots].iter_mut().zip(step.comma.words()) {
                (*before, commas) = (commas as u16, commas + word.count_ones() as usize);
            }
            // An empty container changes nothing, and needs no more checks.
            let curly = step.bytes.0[5];
            step.empty_close = step.close & step.open.up::<1>() & !(curly ^ curly.up::<1>());
            let filled = (step.open | step.close) ^ step.empty_close ^ step.empty_close.down::<1>();
            self.brackets.add(index, filled);
        }
        let mut len = 0;
        for (slot, mut word) in self.brackets.take_words() {
            let end = len + word.count_ones() as usize;
            loop {
                for place in &mut self.places[len..len + BATCH] {
                    *place = (slot * 64) as u16 + word.trailing_zeros() as u16;
                    word &= word.wrapping_sub(1);
                }
                if word == 0 {
                    break;
                }
                len += BATCH;
            }
            len = end;
        }
        (len, commas)
    }
}
