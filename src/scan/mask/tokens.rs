//! Bytes to tokens, and what is inside them: escapes, UTF-8, numbers and literals.

use super::MAX_LANES;
use super::carry::{Carry, Parity};
use super::lanes::Lanes;
use super::planes::Planes;
use super::tile::{Marks, Masks};

/// The carries of a check that only runs on the tiles that need it.
struct Sometimes<V, const N: usize, const JOINED: bool>([Carry<V, JOINED>; N]);

impl<V: Lanes, const N: usize, const JOINED: bool> Sometimes<V, N, JOINED> {
    #[inline(always)]
    fn new() -> Self {
        Self([Carry::new(false); N])
    }

    #[inline(always)]
    fn is_needed(&self, mut seen: V) -> bool {
        for carry in &self.0 {
            seen = seen | carry.0;
        }
        seen.any()
    }
}

/// If `JOINED`, the lanes are consecutive parts of one document, which is known to be UTF-8.
/// Otherwise each has lines of its own.
pub(super) struct Tokens<V, const JOINED: bool> {
    escaped: Sometimes<V, 1, JOINED>,
    hex: Sometimes<V, 4, JOINED>,
    short_characters: Sometimes<V, 1, JOINED>,
    long_characters: Sometimes<V, 6, JOINED>,
    exponents: Sometimes<V, 3, JOINED>,
    /// All ones if the next step starts inside a string.
    in_string: V,
    scalars: [Carry<V, JOINED>; 7],
    returns: V,
}

impl<V: Lanes, const JOINED: bool> Tokens<V, JOINED> {
    #[inline(always)]
    pub(super) fn new(in_string: bool) -> Self {
        Self {
            escaped: Sometimes::new(),
            hex: Sometimes::new(),
            short_characters: Sometimes::new(),
            long_characters: Sometimes::new(),
            exponents: Sometimes::new(),
            in_string: V::zero().minus(V::splat(in_string.into())),
            scalars: [Carry::new(false); 7],
            returns: V::zero(),
        }
    }

    #[inline(always)]
    pub(super) fn in_string(&self) -> bool {
        self.in_string.any()
    }

    #[inline(always)]
    pub(super) fn saw_return(&self) -> bool {
        self.returns.any()
    }

    /// Fills `tile` from the `block` of each step and lane. `rests` is each lane's text from there on. Says
    /// `false` if it is all inside one string of a document, and then only `faults` are filled in.
    #[inline(always)]
    pub(super) fn check<'a>(
        &mut self,
        tile: &mut [Masks<V>],
        block: impl Fn(usize, usize) -> &'a [u8; 64],
        rests: [&[u8]; MAX_LANES],
    ) -> bool {
        let (mut backslashes, mut high) = (V::zero(), V::zero());
        for (index, step) in tile.iter_mut().enumerate() {
            let bytes = Planes(V::planes(
                #[inline(always)]
                |lane| block(index, lane),
            ));
            (step.bytes, step.faults) = (bytes, V::zero());
            (step.quote, step.backslash) = (bytes.is(b'"'), bytes.is(b'\\'));
            (backslashes, high) = (backslashes | step.backslash, high | bytes.0[7]);
        }
        let unicode = if self.escaped.is_needed(backslashes) { self.escapes(tile) } else { None };
        if self.hex.is_needed(unicode.unwrap_or(V::zero())) {
            self.hex_digits(tile, unicode.is_some());
        }
        if !JOINED {
            if self.short_characters.is_needed(high) || self.long_characters.is_needed(high) {
                self.utf8(tile);
            }
            self.strings_in_lines(tile);
        } else if self.in_string() && tile.iter().all(|step| !step.quote.any()) {
            for step in tile {
                step.faults = step.faults | step.bytes.control();
            }
            return false;
        } else {
            self.strings(tile);
        }
        self.punctuation(tile);
        let (rest, literals) = self.numbers(tile);
        if self.exponents.is_needed(rest) {
            self.exponent(tile);
        }
        check_literals(tile, literals, rests, if JOINED { 64 * V::COUNT } else { 64 });
        true
    }

    /// Leaves the `u` of each `\u` in `rest`, and gives them all in one mask.
    #[inline(always)]
    fn escapes(&mut self, tile: &mut [Masks<V>]) -> Option<V> {
        let ([mut carry], mut seen) = (self.escaped.0, V::zero());
        for step in tile {
            let (bytes, backslash) = (&step.bytes, step.backslash);
            // What a word hands on depends on what it gets only if it is all backslashes.
            let known_first = if JOINED { V::zero() } else { carry.0 };
            let first = carry.pass((alternate(backslash, known_first) & backslash).down::<63>());
            let doubt = if JOINED { backslash.equals(!V::zero()) } else { V::zero() };
            let escaped = alternate(backslash, first) ^ (backslash | first);

            let unicode = escaped & bytes.is(b'u');
            let known = (backslash | step.quote | bytes.is(b'/'))
                | (bytes.row(b'b')
                    & (bytes.column(b'b') | bytes.column(b'f') | bytes.column(b'n')))
                | (bytes.row(b'r') & (bytes.column(b'r') | bytes.column(b't')));
            step.faults = doubt | (escaped & !(known | unicode));
            (step.quote, step.rest, seen) = (step.quote & !escaped, unicode, seen | unicode);
        }
        self.escaped.0 = [carry];
        Some(seen)
    }

    #[inline(always)]
    fn hex_digits(&mut self, tile: &mut [Masks<V>], has_escapes: bool) {
        let mut carries = self.hex.0;
        for step in tile {
            let (unicode, mut digits) =
                (if has_escapes { step.rest } else { V::zero() }, V::zero());
            for carry in &mut carries {
                digits = carry.after(unicode | digits);
            }
            step.faults = step.faults | (digits & !step.bytes.hex_digit());
        }
        self.hex.0 = carries;
    }

    #[inline(always)]
    fn utf8(&mut self, tile: &mut [Masks<V>]) {
        let mut long = V::zero();
        for step in tile.iter_mut() {
            let [.., b5, b6, b7] = step.bytes.0;
            (long, step.rest) = (long | (b7 & b6 & b5), V::zero());
        }
        if self.long_characters.is_needed(long) {
            let [mut third, mut fourth, mut e0, mut ed, mut f0, mut f4] = self.long_characters.0;
            for step in tile.iter_mut() {
                let (bytes, [b0, b1, b2, b3, b4, b5, b6, b7]) = (&step.bytes, step.bytes.0);
                let (lead3, lead4) = (b7 & b6 & b5, bytes.row(0xf0));
                step.rest = third.after(lead3 | fourth.after(lead4));
                let overlong =
                    (e0.after(bytes.is(0xe0)) & !b5) | (f0.after(bytes.is(0xf0)) & !(b5 | b4));
                let surrogate = ed.after(bytes.is(0xed)) & b5;
                let too_high =
                    (lead4 & (b3 | (b2 & (b1 | b0)))) | (f4.after(bytes.is(0xf4)) & (b5 | b4));
                step.faults = step.faults | overlong | surrogate | too_high;
            }
            self.long_characters.0 = [third, fourth, e0, ed, f0, f4];
        }
        let [mut continued] = self.short_characters.0;
        for step in tile {
            let [_, b1, b2, b3, b4, b5, b6, b7] = step.bytes.0;
            let lead = b7 & b6;
            let overlong = lead & !(b5 | b4 | b3 | b2 | b1);
            step.faults = step.faults | overlong | (continued.after(lead | step.rest) ^ b7 ^ lead);
        }
        self.short_characters.0 = [continued];
    }

    #[inline(always)]
    fn strings(&mut self, tile: &mut [Masks<V>]) {
        let mut in_string = Parity(self.in_string());
        for step in tile {
            step.string = in_string.between(step.quote);
            step.faults = step.faults | (step.string & step.bytes.control());
        }
        self.in_string = V::zero().minus(V::splat(in_string.0.into()));
    }

    #[inline(always)]
    fn strings_in_lines(&mut self, tile: &mut [Masks<V>]) {
        let mut in_string = self.in_string;
        for step in tile {
            let mut string = step.quote.parity() ^ in_string;
            let (newline, mut faults) = (step.bytes.is(b'\n'), step.faults);
            // A newline ends a string. Cut lines come at random, so the first takes no branch.
            loop {
                let inside = string & newline;
                let negated = V::zero().minus(inside);
                faults = faults | (inside & negated);
                string = string ^ (inside | negated);
                if !(string & newline).any() {
                    break;
                }
            }
            in_string = V::zero().minus(string.down::<63>());
            step.faults = faults | (string & step.bytes.control());
            (step.string, step.newline) = (string, newline);
        }
        self.in_string = in_string;
    }

    #[inline(always)]
    fn punctuation(&mut self, tile: &mut [Masks<V>]) {
        let mut returns = self.returns;
        for step in tile {
            let (bytes, outside) = (step.bytes, !(step.string | step.quote));
            step.open = outside & bytes.is_either(b'{');
            step.close = outside & bytes.is_either(b'}');
            (step.comma, step.colon) = (outside & bytes.is(b','), outside & bytes.is(b':'));
            let blank = bytes.is(b' ') | bytes.is(b'\r') | bytes.is(b'\t');
            let newline = if JOINED { bytes.is(b'\n') } else { step.newline };
            step.space = outside & if JOINED { blank | newline } else { blank };
            let marks = (step.open | step.close) | (step.comma | step.colon);
            step.scalar = outside & !(marks | newline | blank);
            returns = returns | bytes.is(b'\r');
        }
        self.returns = returns;
    }

    /// Leaves what is neither a decimal number nor a word in `rest`. Gives all of that in one mask,
    /// and the starts of the words.
    #[inline(always)]
    fn numbers(&mut self, tile: &mut [Masks<V>]) -> (V, Marks<V>) {
        let [mut scalars, mut digits, mut minus, mut points, mut zeros, mut fraction, mut words] =
            self.scalars;
        let (mut seen, mut literals) = (V::zero(), Marks::new());
        for (index, step) in tile.iter_mut().enumerate() {
            let (bytes, scalar) = (&step.bytes, step.scalar);
            let first = scalar & !scalars.after(scalar);
            let digit = scalar & bytes.digit();
            let negative = first & bytes.is(b'-');
            let after_negative = minus.after(negative);
            let point = digits.after(digit) & bytes.is(b'.');
            let leading_zero = (first | after_negative) & bytes.is(b'0');
            step.faults = (step.faults | ((points.after(point) | after_negative) & !digit))
                | (zeros.after(leading_zero) & digit)
                | (fraction.after_run(point, digit) & point);
            let word = first & bytes.0[6];
            literals.add(index, word);
            step.rest = words.sweep(word, scalar) & scalar & !(digit | negative | point);
            (step.scalar_start, seen) = (first, seen | step.rest);
        }
        self.scalars = [scalars, digits, minus, points, zeros, fraction, words];
        (seen, literals)
    }

    #[inline(always)]
    fn exponent(&mut self, tile: &mut [Masks<V>]) {
        let [mut letter, mut signs, mut power] = self.exponents.0;
        for step in tile {
            let (bytes, digit) = (&step.bytes, step.scalar & step.bytes.digit());
            // It follows a digit: a first letter is a word's, and a point or a sign wants a digit.
            let e = step.rest & bytes.is_either(b'e');
            let after_e = letter.after(e);
            let sign = after_e & (bytes.is(b'+') | bytes.is(b'-'));
            step.faults = (step.faults | (step.rest & !(e | sign)))
                | (((after_e ^ sign) | signs.after(sign)) & !digit)
                | (power.after_run(e, digit | sign) & step.scalar);
        }
        self.exponents.0 = [letter, signs, power];
    }
}

/// Every other backslash of each run, and the byte after a run of odd length, which a subtraction
/// marks as it borrows along the run. `first` is set if the first byte is escaped.
#[inline(always)]
fn alternate<V: Lanes>(backslash: V, first: V) -> V {
    let (odd, free) = (V::splat(0xaaaa_aaaa_aaaa_aaaa), backslash & !first);
    (free.up::<1>() | odd).minus(free) ^ odd
}

/// Words are few, so each is compared with the text.
#[inline(always)]
fn check_literals<V: Lanes>(
    tile: &mut [Masks<V>],
    mut words: Marks<V>,
    rests: [&[u8]; MAX_LANES],
    stride: usize,
) {
    const ENDS_VALUE: [bool; 256] = {
        let (mut ends, mut bytes) = ([false; 256], b",]} \t\r\n".as_slice());
        while let [byte, rest @ ..] = bytes {
            (ends[*byte as usize], bytes) = (true, rest);
        }
        ends
    };
    while let Some((step, lane, bit)) = words.next() {
        // A valid line has two bytes after even the shortest, and a skim leaves a margin.
        let text = rests[lane].get(step * stride + bit..).and_then(<[u8]>::first_chunk::<6>);
        let is_literal = text.is_some_and(|&[a, b, c, d, e, f]| {
            let short = ([a, b, c, d] == *b"true") | ([a, b, c, d] == *b"null");
            let long = ([a, b, c, d] == *b"fals") & (e == b'e');
            (short & ENDS_VALUE[usize::from(e)]) | (long & ENDS_VALUE[usize::from(f)])
        });
        if !is_literal {
            tile[step].faults.words_mut()[lane] |= 1 << bit;
        }
    }
}
