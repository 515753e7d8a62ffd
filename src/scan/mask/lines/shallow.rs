//! The nesting of lines that go no deeper than most records do, without a turn for each bracket.
//!
//! The depth inside a line's own object is counted in two bit planes, by prefix parity, or by one
//! subtraction where it is at most one. Then one addition for each level spreads the kind of each
//! container over its bytes.

use crate::scan::mask::carry::Carry;
use crate::scan::mask::lanes::Lanes;
use crate::scan::mask::tile::Tile;

/// The deepest that a line can be here, with its own object.
pub(super) const MAX_DEPTH: usize = 4;

pub(super) struct Shallow<V> {
    /// The two bits of the depth at which the next step starts.
    depth: [Carry<V, false>; 2],
    arrays: [Carry<V, false>; MAX_DEPTH - 1],
}

impl<V: Lanes> Shallow<V> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { depth: [Carry::new(false); 2], arrays: [Carry::new(false); MAX_DEPTH - 1] }
    }

    /// Does what the grammar's walk does to each step. Says `false` if a line goes too deep, and
    /// the tile is then of no use.
    #[inline(always)]
    pub(super) fn nest(&mut self, tile: &mut Tile<V>) -> bool {
        // The bits of the depth before each byte are kept in `at_root` and in `scalar`, which has
        // served.
        if self.count_to_one(tile) {
            return self.containers(tile, |one, _| [one]);
        }
        self.count_to_three(tile);
        self.containers(
            tile,
            #[inline(always)]
            |one, two| [one | two, two, one & two],
        )
    }

    /// Says `false`, and keeps its state, if one container is in another.
    #[inline(always)]
    fn count_to_one(&mut self, tile: &mut Tile<V>) -> bool {
        let [mut ones, Carry(mut nested)] = self.depth;
        for step in tile {
            // Each opener borrows from the next end. A line's own closer is left as it is.
            let (open, ends) = (step.rest, step.close | step.newline);
            let borrowed = ends.minus(open).minus(ones.0);
            ones.0 = (borrowed & !ends).down::<63>();
            step.at_root = (borrowed ^ ends ^ open) & !step.newline;
            nested = nested | (open & !borrowed);
        }
        if !nested.any() {
            self.depth[0] = ones;
        }
        !nested.any()
    }

    #[inline(always)]
    fn count_to_three(&mut self, tile: &mut Tile<V>) {
        let [mut ones, mut twos] = self.depth;
        // A line's own closer is left out where it is seen to be last, or else wraps around.
        for index in 0..tile.len() {
            let next = tile.get(index + 1).map_or(V::zero(), |next| next.newline);
            let step = &mut tile[index];
            let last = step.newline.down::<1>() | next.up::<63>();
            let brackets = step.rest | (step.close & !last);
            let one = ones.between_in_line(brackets, step.newline);
            (step.at_root, step.scalar) = (one ^ brackets, brackets & (step.rest ^ one));
        }
        for step in tile {
            step.scalar = step.scalar ^ twos.between_in_line(step.scalar, step.newline);
        }
        self.depth = [ones, twos];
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
            let (open, levels) = (step.rest, levels(step.at_root, step.scalar));
            let (mut in_array, mut outer) = (V::zero(), !V::zero());
            for (carry, level) in arrays.iter_mut().zip(levels) {
                let openers = open & !step.bytes.0[5] & outer & !level;
                let swept = carry.sweep(openers, level | openers);
                (in_array, outer) = (level.select(!swept, in_array), level);
            }
            too_deep = too_deep | (open & outer);
            (step.rest, step.at_root) = (!in_array, !levels[0]);
        }
        self.arrays = arrays;
        !too_deep.any()
    }
}
