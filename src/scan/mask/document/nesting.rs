//! Follows the brackets, one by one.

use crate::scan::mask::lanes::Lanes;
use crate::scan::mask::tile::Masks;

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

    /// Goes through a tile that starts at `offset`, unless it leaves the window or passes `room`
    /// levels. Leaves the brackets that change the kind of container in `rest`, and the nesting at
    /// `start` in `at_start`.
    #[inline(always)]
    pub(super) fn walk<V: Lanes>(
        &mut self,
        tile: &mut [Masks<V>],
        offset: usize,
        room: usize,
        start: Option<usize>,
        at_start: &mut Self,
    ) -> bool {
        let (mut commas, mut before, mut occupied) = (0, [0; 64], 0);
        for (index, step) in tile.iter_mut().enumerate() {
            for lane in 0..V::COUNT {
                before[(index * V::COUNT + lane) % 64] = commas;
                commas += step.comma.word(lane).count_ones() as usize;
            }
            // An empty container changes nothing, and needs no more checks.
            let curly = step.bytes.0[5];
            let empty = step.open & step.close.down::<1>() & !(curly ^ curly.down::<1>());
            step.filled_close = step.close & !empty.up::<1>();
            step.rest = (step.open & !empty) | step.filled_close;
            occupied |= step.rest.occupied() << (index * V::COUNT);
        }
        let start = start.map_or(usize::MAX, |start| start - offset);
        if start != usize::MAX {
            occupied |= 1 << (start / 64);
        }
        let mut depth = self.innermost;
        // The innermost index is the count of the tile's commas so far, plus this.
        let Level { mut is_object, index: mut bias, .. } = self.levels[depth % WINDOW];
        while occupied != 0 {
            let word = occupied.trailing_zeros() as usize;
            occupied &= occupied - 1;
            let (step, lane) = (&mut tile[word / V::COUNT], word % V::COUNT);
            let (open, comma) = (step.open.word(lane), step.comma.word(lane));
            let (curly, earlier) = (step.bytes.0[5].word(lane), before[word % 64]);
            let count = |bit: u64| earlier + (comma & (bit - 1)).count_ones() as usize;
            let (mut left, mut changes) = (step.rest.word(lane), 0);
            // The word with the start is taken in two parts.
            let mut stop = if word == start / 64 { 1 << (start % 64) } else { 0u64 };
            loop {
                let mut brackets = left & stop.wrapping_sub(1);
                left ^= brackets;
                while brackets != 0 {
                    let (bit, was_object) = (brackets & brackets.wrapping_neg(), is_object);
                    if open & bit != 0 {
                        let child = Some(offset + word * 64 + brackets.trailing_zeros() as usize);
                        let index = count(bit).wrapping_add(bias);
                        self.levels[depth % WINDOW] = Level { is_object, index, child };
                        depth += 1;
                        (is_object, bias) = (curly & bit != 0, count(bit).wrapping_neg());
                    } else {
                        depth = depth.wrapping_sub(1);
                        let level = self.levels[depth % WINDOW];
                        (is_object, bias) = (level.is_object, level.index.wrapping_sub(count(bit)));
                    }
                    if depth >= room {
                        return false;
                    }
                    changes |= if is_object == was_object { 0 } else { bit };
                    brackets ^= bit;
                }
                if stop == 0 {
                    break;
                }
                let (index, child) = (count(stop).wrapping_add(bias), Some(offset + start));
                self.settle(depth, Level { is_object, index, child });
                at_start.copy(self);
                stop = 0;
            }
            step.rest.words_mut()[lane] = changes;
        }
        self.settle(depth, Level { is_object, index: commas.wrapping_add(bias), child: None });
        true
    }

    #[inline(always)]
    fn settle(&mut self, depth: usize, innermost: Level) {
        (self.innermost, self.levels[depth % WINDOW]) = (depth, innermost);
    }
}
