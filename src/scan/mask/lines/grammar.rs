//! Which token may follow which, and the nesting.
//!
//! Every rule gives the bytes that break it. What a damaged line leaves in a carry can only add
//! faults to the next line: strings and nesting start afresh at each newline.

use super::shallow::{self, Shallow};
use crate::scan::mask::lanes::Lanes;
use crate::scan::mask::tile::{Masks, Tile};

type Carry<V> = crate::scan::mask::carry::Carry<V, false>;

/// The stack inside a line's own object.
const ROOT: u64 = 1;

pub(super) struct Grammar<V> {
    /// Takes the place of the stack, if no line is expected to need that.
    shallow: Option<Shallow<V>>,
    /// A bit for each open container, the innermost lowest: one for an object.
    stack: V,
    /// The bits that the stack must not reach.
    too_deep: V,
    lines: V,
    line_start: Carry<V>,
    neighbours: [Carry<V>; 2],
    members: [Carry<V>; 4],
    last_commas: (V, V),
}

impl<V: Lanes> Grammar<V> {
    #[inline(always)]
    pub(super) fn new(max_depth: usize, deep: bool) -> Self {
        Self {
            shallow: (!deep && max_depth >= shallow::MAX_DEPTH).then_some(Shallow::new()),
            stack: V::splat(ROOT),
            too_deep: V::splat(u64::MAX << max_depth.min(63)),
            lines: V::zero(),
            line_start: Carry::new(true),
            neighbours: [Carry::new(false); 2],
            members: [Carry::new(false); 4],
            last_commas: (V::zero(), V::zero()),
        }
    }

    #[inline(always)]
    pub(super) fn lines(&self) -> usize {
        self.lines.words().iter().sum::<u64>() as usize
    }

    /// Leaves only the newlines that end doubtful lines in `faults`. The tile starts at `offset`.
    /// Says `false` if it must all be done again, as `deep`.
    #[inline(always)]
    pub(super) fn check(&mut self, tile: &mut Tile<V>, offset: usize) -> bool {
        self.neighbours(tile);
        if let Some(shallow) = &mut self.shallow {
            if !shallow.nest(tile, &mut self.lines) {
                return false;
            }
        } else {
            for step in tile.iter_mut() {
                self.walk(step);
            }
        }
        self.members(tile, offset);
        true
    }

    /// The rules that hold in any container. Leaves the openers that do not start a line in `rest`.
    #[inline(always)]
    fn neighbours(&mut self, tile: &mut Tile<V>) {
        let ([mut values, mut separators], mut lines) = (self.neighbours, self.line_start);
        for step in tile {
            let Masks { quote, string, open, close, space, .. } = *step;
            let (line_start, separator) = (lines.after(step.newline), step.comma | step.colon);
            let after_value = values.after_run((quote & !string) | close | step.scalar, space);
            step.faults = (step.faults | (line_start & !(open & step.bytes.0[5])))
                | (after_value & step.starts())
                | (separator & !after_value)
                | (separators.after_run(separator, space) & close);
            step.rest = open & !line_start;
        }
        (self.neighbours, self.line_start) = ([values, separators], lines);
    }

    /// Visits the brackets and newlines in order, in all lanes at once. A newline stands in for the
    /// opener after it and any closer just before it, so a flat record takes one turn.
    ///
    /// Leaves the bytes whose innermost container is an object in `rest`, and those where that is
    /// the line's own in `sound_commas`. A closer is inside what it closes.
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
            self.lines = self.lines.minus(!same_line);
            in_object = beyond.select(zero.minus(stack & root), in_object);
            at_root = beyond.select(stack.equals(root), at_root);
            reached = reached | stack;
            if !events.any() {
                break;
            }
        }
        self.stack = stack;
        step.faults = step.faults | (step.open & !(reached & self.too_deep).equals(zero));
        (step.rest, step.sound_commas) = (in_object, at_root);
    }

    /// The rules that depend on the container, and then the verdict on each line.
    #[inline(always)]
    fn members(&mut self, tile: &mut Tile<V>, offset: usize) {
        let [mut keys, mut key_ends, mut roots, mut lines] = self.members;
        let (mut commas, mut commas_at) = self.last_commas;
        let mut at = V::splat(offset as u64);
        for step in tile {
            let Masks { close, space, newline, rest: in_object, sound_commas: at_root, .. } = *step;
            let (curly, opening_quote) = (step.bytes.0[5], step.quote & step.string);
            let key = keys.after_run((step.open & curly) | (step.comma & in_object), space);
            let key_run = step.quote | step.string | space;
            let after_key = key_ends.sweep(key & opening_quote, key_run) & !key_run;
            let faults = (step.faults | (close & (in_object ^ curly)))
                | (key & !(opening_quote | close))
                | (after_key ^ step.colon)
                | (roots.after_run(close & at_root, space) ^ newline);
            let swept = lines.sweep(faults & !newline, !newline);
            step.faults = (swept | faults) & newline;
            step.sound_commas = step.comma & at_root & swept & !faults;
            (step.last_commas, step.last_commas_at) = (commas, commas_at);
            let none = step.sound_commas.equals(V::zero());
            (commas, commas_at) = ((none & commas) | step.sound_commas, none.select(commas_at, at));
            at = at.plus(V::splat(64));
        }
        (self.members, self.last_commas) = ([keys, key_ends, roots, lines], (commas, commas_at));
    }
}
