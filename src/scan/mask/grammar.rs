//! Which token may follow which, and the nesting.
//!
//! Every rule gives the bytes that break it. What a damaged line leaves in a carry can only add
//! faults to the next line: strings and nesting start afresh at each newline.

use super::lanes::{Carry, Lanes};
use super::planes::Planes;
use super::tokens::{Escapes, Scalars, Utf8};

pub(super) struct Grammar<V> {
    escapes: Escapes<V>,
    utf8: Utf8<V>,
    scalars: Scalars<V>,
    nesting: Nesting<V>,
    /// All ones if the next block starts inside a string.
    in_string: V,
    line_start: Carry<V>,
    carries: [Carry<V>; 7],
    returns: V,
}

impl<V: Lanes> Grammar<V> {
    #[inline(always)]
    pub(super) fn new(max_depth: usize) -> Self {
        Self {
            escapes: Escapes::new(),
            utf8: Utf8::new(),
            scalars: Scalars::new(),
            nesting: Nesting {
                stack: V::splat(ROOT),
                too_deep: V::splat(u64::MAX << max_depth.min(63)),
                lines: V::zero(),
            },
            in_string: V::zero(),
            line_start: Carry(V::splat(1)),
            carries: [Carry(V::zero()); 7],
            returns: V::zero(),
        }
    }

    #[inline(always)]
    pub(super) fn lines(&self) -> usize {
        self.nesting.lines.words().iter().sum::<u64>() as usize
    }

    #[inline(always)]
    pub(super) fn saw_return(&self) -> bool {
        self.returns.any()
    }

    /// Takes the next block of each lane, and gives the newlines that end doubtful lines.
    #[inline(always)]
    pub(super) fn step(&mut self, bytes: &Planes<V>) -> V {
        let (escaped, mut faults) = self.escapes.check(bytes);
        faults = faults | self.utf8.check(bytes);
        let (newline, carriage_return) = (bytes.is(b'\n'), bytes.is(b'\r'));
        self.returns = self.returns | carriage_return;
        let quote = bytes.is(b'"') & !escaped;
        let (string, unclosed) = self.strings(quote, newline);
        faults = faults | unclosed | (string & bytes.control());

        let outside = !(string | quote);
        let (open, close) = (outside & bytes.is_either(b'{'), outside & bytes.is_either(b'}'));
        let (comma, colon) = (outside & bytes.is(b','), outside & bytes.is(b':'));
        let space = outside & (bytes.is(b' ') | carriage_return | bytes.is(b'\t'));
        let separator = comma | colon;
        let scalar = outside & !((open | close) | (separator | newline) | space);
        let [scalars, values, separators, keys, key_ends, roots, lines] = &mut self.carries;
        let scalar_start = scalar & !scalars.after(scalar);
        faults = faults | self.scalars.check(bytes, scalar, scalar_start);

        let curly = bytes.0[5];
        let line_start = self.line_start.after(newline);
        let (opening_quote, closing_quote) = (quote & string, quote & !string);
        let after_value = values.after_run(closing_quote | close | scalar, space);
        faults = faults
            | (line_start & !(open & curly))
            | (after_value & (opening_quote | open | scalar_start))
            | (separator & !after_value)
            | (separators.after_run(separator, space) & close);

        let walk = self.nesting.walk(open & !line_start, close, curly, newline);
        let key = keys.after_run((open & curly) | (comma & walk.in_object), space);
        let after_key = key_ends.end_of_run(key & opening_quote, !outside | space);
        faults = faults
            | (walk.too_deep & open)
            | (close & (walk.in_object ^ curly))
            | (key & !(opening_quote | close))
            | (after_key ^ colon)
            | (roots.after_run(walk.root_close, space) ^ newline);
        lines.end_of_run(faults & !newline, !newline) | (faults & newline)
    }

    /// The bytes from each opening quote up to its closing one, and the newlines inside strings.
    #[inline(always)]
    fn strings(&mut self, quote: V, newline: V) -> (V, V) {
        let mut string = quote ^ quote.up::<1>();
        string = string ^ string.up::<2>();
        string = string ^ string.up::<4>();
        string = string ^ string.up::<8>();
        string = string ^ string.up::<16>();
        string = string ^ string.up::<32>() ^ self.in_string;
        let mut unclosed = V::zero();
        // Cut lines come at random, so the first is dealt with without a branch.
        loop {
            let inside = string & newline;
            let negated = V::zero().minus(inside);
            unclosed = unclosed | (inside & negated);
            string = string ^ (inside | negated);
            if !(string & newline).any() {
                break;
            }
        }
        self.in_string = V::zero().minus(string.down::<63>());
        (string, unclosed)
    }
}

/// The stack inside a line's own object.
const ROOT: u64 = 1;

struct Nesting<V> {
    /// A bit for each open container, the innermost lowest: one for an object.
    stack: V,
    /// The bits that the stack must not reach.
    too_deep: V,
    lines: V,
}

struct Walk<V> {
    /// The bytes whose innermost container is an object. A closer is inside what it closes.
    in_object: V,
    root_close: V,
    /// All ones in a lane that nested too deeply.
    too_deep: V,
}

impl<V: Lanes> Nesting<V> {
    /// Visits the brackets and newlines in order, in all lanes at once. A newline stands in for the
    /// opener after it and any closer just before it, so a flat record takes one turn.
    #[inline(always)]
    fn walk(&mut self, open: V, close: V, curly: V, newline: V) -> Walk<V> {
        let (zero, one) = (V::zero(), V::splat(1));
        let last_close = close & newline.down::<1>();
        let mut events = open | (close ^ last_close) | newline;
        let mut stack = self.stack;
        let mut in_object = zero.minus(stack & one);
        let (mut at_root, mut reached) = (zero, stack);
        loop {
            let negated = zero.minus(events);
            let (event, beyond) = (events & negated, events ^ negated);
            events = events ^ event;
            at_root = at_root | (event & stack.equals(V::splat(ROOT)));
            let pushed = (stack.up::<1>() | one).plus((event & curly).equals(zero));
            let mut next = (event & close).equals(zero).select(stack, stack.down::<1>());
            next = (event & open).equals(zero).select(next, pushed);
            let same_line = (event & newline).equals(zero);
            next = same_line.select(next, V::splat(ROOT));
            self.lines = self.lines.minus(!same_line);
            in_object = in_object ^ (beyond & zero.minus((stack ^ next) & one));
            stack = next;
            reached = reached | stack;
            if !events.any() {
                break;
            }
        }
        self.stack = stack;
        Walk {
            in_object,
            root_close: (close & at_root) | (last_close & at_root.down::<1>()),
            too_deep: !(reached & self.too_deep).equals(zero),
        }
    }
}
