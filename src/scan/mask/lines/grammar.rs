//! Which token may follow which, and the nesting.
//!
//! Every rule gives the bytes that break it. What a damaged line leaves in a carry can only add
//! faults to the next line: strings and nesting start afresh at each newline.

use super::shallow::{self, Shallow};
use crate::scan::mask::lanes::Lanes;
use crate::scan::mask::tile::{Marks, Masks, Tile};

type Carry<V> = crate::scan::mask::carry::Carry<V, false>;

/// The stack inside a line's own object.
const ROOT: u64 = 1;

/// The bytes of a tile that its doubts are made from.
pub(super) struct Places {
    /// The newlines of the lines that have a fault.
    pub(super) ends: Marks,
    /// The commas of a line's own object that no fault comes before.
    pub(super) commas: Marks,
    /// Every fault, and every byte that is in no string.
    pub(super) outside: Marks,
    /// Every newline, every backslash, and every underscore that starts a string.
    pub(super) stops: Marks,
}

impl Places {
    #[inline(always)]
    pub(super) fn new() -> Self {
        let [ends, commas, outside, stops] = [(); 4].map(|()| Marks::new());
        Self { ends, commas, outside, stops }
    }
}

pub(super) struct Grammar<V> {
    /// Takes the place of the stack, if no line is expected to need that.
    shallow: Option<Shallow<V>>,
    /// A bit for each open container, the innermost lowest: one for an object.
    stack: V,
    /// The bits that the stack must not reach.
    too_deep: V,
    line_start: Carry<V>,
    neighbours: [Carry<V>; 2],
    members: [Carry<V>; 2],
    /// The line under way has had a fault.
    in_doubt: Carry<V>,
}

impl<V: Lanes> Grammar<V> {
    #[inline(always)]
    pub(super) fn new(max_depth: usize, deep: bool) -> Self {
        Self {
            shallow: (!deep && max_depth >= shallow::MAX_DEPTH).then_some(Shallow::new()),
            stack: V::splat(ROOT),
            too_deep: V::splat(u64::MAX << max_depth.min(63)),
            line_start: Carry::new(true),
            neighbours: [Carry::new(false); 2],
            members: [Carry::new(false); 2],
            in_doubt: Carry::new(false),
        }
    }

    /// Says whether the tile has a fault, or is in a line that had one. Nothing if it must all be
    /// done again, as `deep`.
    #[inline(always)]
    pub(super) fn check(&mut self, tile: &mut Tile<V>) -> Option<bool> {
        self.neighbours(tile);
        if let Some(shallow) = &mut self.shallow {
            shallow.nest(tile).then_some(())?;
        } else {
            for step in tile.iter_mut() {
                self.walk(step);
            }
        }
        Some((self.members(tile) | self.in_doubt.0).any())
    }

    /// The rules that hold in any container. Leaves the openers that do not start a line in `rest`.
    #[inline(always)]
    fn neighbours(&mut self, tile: &mut Tile<V>) {
        let ([mut values, mut separators], mut lines) = (self.neighbours, self.line_start);
        for step in tile {
            let Masks { open, close, space, .. } = *step;
            let (line_start, separator) = (lines.after(step.newline), step.comma | step.colon);
            let after_value = values.after_run(step.ends(), space);
            step.faults = (step.faults | (line_start & !(open & step.bytes.0[5])))
                | after_value.select(step.starts(), separator)
                | (separators.sweep_after(separator, space) & close);
            (step.rest, step.empty_close) = (open & !line_start, close & !after_value);
        }
        (self.neighbours, self.line_start) = ([values, separators], lines);
    }

    /// Visits the brackets and newlines in order, in all lanes at once. A newline stands in for the
    /// opener after it and any closer just before it, so a flat record takes one turn.
    ///
    /// Leaves the bytes whose innermost container is an object in `rest`, and those where that is
    /// the line's own in `at_root`. A closer is inside what it closes.
    #[inline(always)]
    fn walk(&mut self, step: &mut Masks<V>) {
        let (zero, root) = (V::zero(), V::splat(ROOT));
        let Masks { rest: open, close, newline, .. } = *step;
        let mut events = open | (close & !newline.down::<1>()) | newline;
        let (mut stack, mut reached) = (self.stack, self.stack);
        let (mut in_object, mut at_root) = (zero.minus(stack & root), stack.equals(root));
        loop {
            let negated = zero.minus(events);
            let (event, beyond) = (events & negated, events ^ negated);
            events = events ^ event;
            let pushed = stack.up::<1>().minus((event & step.bytes.0[5]).equals(event));
            stack = (event & close).equals(zero).select(stack, stack.down::<1>());
            stack = (event & open).equals(zero).select(stack, pushed);
            let same_line = (event & newline).equals(zero);
            stack = same_line.select(stack, root);
            in_object = beyond.select(zero.minus(stack & root), in_object);
            at_root = beyond.select(stack.equals(root), at_root);
            reached = reached | stack;
            if !events.any() {
                break;
            }
        }
        self.stack = stack;
        step.faults = step.faults | (step.open & !(reached & self.too_deep).equals(zero));
        (step.rest, step.at_root) = (in_object, at_root);
    }

    /// The rules that depend on the container. Gives all the faults of the tile in one mask.
    #[inline(always)]
    fn members(&mut self, tile: &mut Tile<V>) -> V {
        let ([mut keys, mut roots], mut seen) = (self.members, V::zero());
        for step in tile {
            let Masks { close, space, newline, rest: in_object, at_root, .. } = *step;
            let curly = step.bytes.0[5];
            let before_key = (step.open & curly) | (step.comma & in_object);
            let after_key = keys.after_run(before_key, step.key_run());
            step.faults = (step.faults | (close & (in_object ^ curly)))
                | ((after_key & !step.empty_close) ^ step.colon)
                | (roots.after_run(close & at_root, space) ^ newline);
            seen = seen | step.faults;
        }
        self.members = [keys, roots];
        seen
    }

    /// Fills `places` from a tile that has been checked.
    #[inline(always)]
    pub(super) fn judge(&mut self, tile: &Tile<V>, places: &mut Places) {
        let Places { ends, commas, outside, stops } = places;
        commas.clear();
        outside.clear();
        stops.clear();
        let mut in_doubt = self.in_doubt;
        for (index, step) in tile.iter().enumerate() {
            let Masks { faults, newline, .. } = *step;
            let swept = in_doubt.sweep(faults & !newline, !newline);
            ends.add(index, (swept | faults) & newline);
            commas.add(index, step.comma & step.at_root & swept & !faults);
            outside.add(index, faults | !step.string);
            // The byte before a word is not at hand, so it may be a quote.
            let underscore = step.bytes.is(b'_') & (step.quote.up::<1>() | V::splat(1));
            stops.add(index, newline | underscore | step.bytes.is(b'\\'));
        }
        self.in_doubt = in_doubt;
    }
}
