//! The nesting of lines that go no deeper than most records do, without a turn for each bracket.
//!
//! The depth inside a line's own object is counted in two bit planes, by prefix parity. Then one
//! addition for each level spreads the kind of each container over its bytes.

use crate::scan::mask::carry::Carry;
use crate::scan::mask::lanes::Lanes;
use crate::scan::mask::tile::Tile;

/// The deepest that a line can be here, with its own object.
pub(super) const MAX_DEPTH: usize = 4;

pub(super) struct Shallow<V> {
    /// All ones for each bit that is set in the depth at which the next step starts.
    depth: [V; 2],
    arrays: [Carry<V, false>; MAX_DEPTH - 1],
}

impl<V: Lanes> Shallow<V> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { depth: [V::zero(); 2], arrays: [Carry::new(false); MAX_DEPTH - 1] }
    }

    /// Does what the grammar's walk does to each step, and counts the newlines. Says `false` if a
    /// line goes too deep, and the tile is then of no use.
    #[inline(always)]
    pub(super) fn nest(&mut self, tile: &mut Tile<V>, lines: &mut V) -> bool {
        let ([mut ones, mut twos], mut count) = (self.depth, *lines);
        let mut reaches_two = twos;
        // Each parity is a long chain, and only those of short loops overlap. The depth before each
        // byte is kept where `members` later puts commas. A line's own closer wraps it around.
        for step in tile.iter_mut() {
            let brackets = step.rest | (step.close & !step.newline.down::<1>());
            let one = count_bit(brackets, step.newline, &mut ones);
            (step.sound_commas, step.last_commas) = (one ^ brackets, brackets & (step.rest ^ one));
            reaches_two = reaches_two | step.last_commas;
            let mut left = step.newline;
            loop {
                count = count.minus(!left.equals(V::zero()));
                left = left & left.minus(V::splat(1));
                if !left.any() {
                    break;
                }
            }
        }
        let is_shallow = if reaches_two.any() {
            for step in tile.iter_mut() {
                let carries = step.last_commas;
                step.last_commas = carries ^ count_bit(carries, step.newline, &mut twos);
            }
            self.containers(
                tile,
                #[inline(always)]
                |one, two| [one | two, two, one & two],
            )
        } else {
            self.containers(tile, |one, _| [one])
        };
        (self.depth, *lines) = ([ones, twos], count);
        is_shallow
    }

    /// `levels` gives the bytes that are at least one deep, at least two deep and so on. Says
    /// whether that was all of them.
    #[inline(always)]
    fn containers<const N: usize>(
        &mut self,
        tile: &mut Tile<V>,
        levels: impl Fn(V, V) -> [V; N],
    ) -> bool {
        let (mut arrays, mut too_deep) = (self.arrays, V::zero());
        for step in tile {
            let (open, levels) = (step.rest, levels(step.sound_commas, step.last_commas));
            let (mut in_array, mut outer) = (V::zero(), !V::zero());
            for (carry, level) in arrays.iter_mut().zip(levels) {
                let openers = open & !step.bytes.0[5] & outer & !level;
                let swept = carry.sweep(openers, level | openers);
                (in_array, outer) = (level.select(!swept, in_array), level);
            }
            too_deep = too_deep | (open & outer);
            (step.rest, step.sound_commas) = (!in_array, !levels[0]);
        }
        self.arrays = arrays;
        !too_deep.any()
    }
}

/// A bit that each of `toggles` flips and each newline clears.
#[inline(always)]
fn count_bit<V: Lanes>(toggles: V, newline: V, carry: &mut V) -> V {
    let mut bit = toggles.parity() ^ *carry;
    // Cut lines come at random, so the first takes no branch.
    loop {
        let set = bit & newline;
        bit = bit ^ (set | V::zero().minus(set));
        if !(bit & newline).any() {
            break;
        }
    }
    *carry = V::zero().minus(bit.down::<63>());
    bit
}
