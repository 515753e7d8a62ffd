//! Bytes to tokens, and what is inside them: escapes, UTF-8, numbers and literals.

use super::carry::{Carry, Parity};
use super::lanes::Lanes;
use super::planes::Classes;
use super::tile::{Marks, Masks, ones};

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
    escaped: Carry<V, JOINED>,
    /// Those of the last step.
    backslashes: V,
    hex: Sometimes<V, 4, JOINED>,
    short_characters: Sometimes<V, 1, JOINED>,
    long_characters: Sometimes<V, 6, JOINED>,
    exponents: Sometimes<V, 3, JOINED>,
    /// Whether the next step starts inside a string: of a document, and of each lane's line.
    in_string: (Parity, Carry<V, false>),
    scalars: [Carry<V, JOINED>; 4],
    words: Marks,
    returns: V,
}

impl<V: Lanes, const JOINED: bool> Tokens<V, JOINED> {
    #[inline(always)]
    pub(super) fn new(in_string: bool) -> Self {
        Self {
            escaped: Carry::new(false),
            backslashes: V::zero(),
            hex: Sometimes::new(),
            short_characters: Sometimes::new(),
            long_characters: Sometimes::new(),
            exponents: Sometimes::new(),
            in_string: (Parity::new(in_string), Carry::new(false)),
            scalars: [Carry::new(false); 4],
            words: Marks::new(),
            returns: V::zero(),
        }
    }

    #[inline(always)]
    pub(super) fn in_string(&self) -> bool {
        self.in_string.0.is_odd()
    }

    #[inline(always)]
    pub(super) fn saw_return(&self) -> bool {
        self.returns.any()
    }

    /// Fills `tile` from the `block` of each step and lane. `place` says where in `text` the block
    /// of a [slot](Marks) starts. Says `false` if the tile is all inside one string of a document,
    /// and then only `faults` are filled in.
    #[inline(always)]
    pub(super) fn check<'a>(
        &mut self,
        tile: &mut [Masks<V>],
        block: impl Fn(usize, usize) -> &'a [u8; 64],
        (text, place): (&[u8], impl Fn(usize) -> usize),
    ) -> bool {
        // A loop of its own was measured to gain 3% on lines, and to lose up to 6% on documents.
        if !JOINED {
            for (index, step) in tile.iter_mut().enumerate() {
                step.fill(index, &block);
            }
        }
        let (mut backslashes, mut with_escapes) = (self.backslashes, 0);
        let (mut high, mut long) = (V::zero(), V::zero());
        for (index, step) in tile.iter_mut().enumerate() {
            if JOINED {
                step.fill(index, &block);
            }
            let bytes = step.bytes;
            step.quote = bytes.is(b'"');
            let earlier = std::mem::replace(&mut backslashes, bytes.is(b'\\'));
            with_escapes |= u64::from((backslashes | earlier.down::<63>()).any()) << index;
            let [.., b5, b6, b7] = bytes.0;
            (high, long) = (high | b7, long | (b7 & b6 & b5));
        }
        self.backslashes = backslashes;
        let unicode = self.escapes(tile, with_escapes);
        if self.hex.is_needed(unicode) {
            self.hex_digits(tile);
        }
        if !JOINED {
            let has_long = self.long_characters.is_needed(long);
            if has_long {
                self.long_characters(tile);
            }
            if has_long || self.short_characters.is_needed(high) {
                self.continuations(tile);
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
        let rest = self.outside_strings(tile);
        if self.exponents.is_needed(rest) {
            self.exponent(tile);
        }
        // Words are few, so each is compared with the text.
        self.words.take_unordered(
            #[inline(always)]
            |slot, bit| {
                if !is_literal(text, place(slot) + bit) {
                    tile[slot / V::COUNT].faults.words_mut()[slot % V::COUNT] |= 1 << bit;
                }
            },
        );
        true
    }

    /// Checks the `steps` whose bit is set. Leaves the `u` of each `\u` in `rest`, and gives them
    /// all in one mask.
    #[inline(always)]
    fn escapes(&mut self, tile: &mut [Masks<V>], steps: u64) -> V {
        let (mut carry, mut seen) = (self.escaped, V::zero());
        for index in ones(steps) {
            let step = &mut tile[index];
            let (bytes, backslash) = (&step.bytes, step.bytes.is(b'\\'));
            let doubt = if JOINED { backslash.equals(!V::zero()) } else { V::zero() };
            let escaped = escaped(&mut carry, backslash);

            let unicode = escaped & bytes.is(b'u');
            let known = (backslash | step.quote | bytes.is(b'/'))
                | (bytes.row(b'b')
                    & (bytes.column(b'b') | bytes.column(b'f') | bytes.column(b'n')))
                | (bytes.row(b'r') & (bytes.column(b'r') | bytes.column(b't')));
            step.faults = doubt | (escaped & !(known | unicode));
            (step.quote, step.rest, seen) = (step.quote & !escaped, unicode, seen | unicode);
        }
        self.escaped = carry;
        seen
    }

    /// Leaves nothing in `rest`.
    #[inline(always)]
    fn hex_digits(&mut self, tile: &mut [Masks<V>]) {
        let mut carries = self.hex.0;
        for step in tile {
            let (unicode, mut digits) = (std::mem::replace(&mut step.rest, V::zero()), V::zero());
            for carry in &mut carries {
                digits = carry.after(unicode | digits);
            }
            step.faults = step.faults | (digits & !step.bytes.hex_digit());
        }
        self.hex.0 = carries;
    }

    /// Leaves the bytes that must be followed by a third or a fourth in `rest`.
    #[inline(always)]
    fn long_characters(&mut self, tile: &mut [Masks<V>]) {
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

    #[inline(always)]
    fn continuations(&mut self, tile: &mut [Masks<V>]) {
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
        let mut in_string = self.in_string.0;
        for step in tile {
            let within = step.quote.parity();
            step.string = within ^ in_string.before(within);
        }
        self.in_string.0 = in_string;
    }

    /// A newline ends a string. The grammar doubts that line, which does not end with its closer.
    /// Control characters are checked here too.
    #[inline(always)]
    fn strings_in_lines(&mut self, tile: &mut [Masks<V>]) {
        let (mut in_string, mut others) = (self.in_string.1, V::zero());
        for step in tile.iter_mut() {
            let ([b0, b1, b2, b3, b4, ..], control) = (step.bytes.0, step.bytes.control());
            step.newline = control & b3 & b1 & !(b4 | b2 | b0);
            step.string = in_string.between_in_line(step.quote, step.newline);
            others = others | (control ^ step.newline);
        }
        self.in_string.1 = in_string;
        // Most logs have no other control character.
        if others.any() {
            for step in tile {
                step.faults = step.faults | step.bytes.classes(step.string).bad_control;
                self.returns = self.returns | step.bytes.is(b'\r');
            }
        }
    }

    /// Finds the punctuation, and checks decimal numbers. Notes where words start, and leaves what
    /// only an exponent can explain in `rest`. Gives all of that in one mask.
    #[inline(always)]
    fn outside_strings(&mut self, tile: &mut [Masks<V>]) -> V {
        let [mut scalars, mut digits, mut demands, mut fractions] = self.scalars;
        let mut seen = V::zero();
        for (index, step) in tile.iter_mut().enumerate() {
            let classes = step.bytes.classes(step.string | step.quote);
            let Classes { scalar, digit, letter, .. } = classes;
            (step.open, step.close) = (classes.open, classes.close);
            (step.comma, step.colon, step.scalar) = (classes.comma, classes.colon, scalar);
            step.space = if JOINED { classes.space } else { classes.space & !step.newline };

            let (first, after_digit) = (scalar & !scalars.after(scalar), digits.after(digit));
            let (negative, point) = (first & classes.minus, after_digit & classes.point);
            let not_fraction = fractions.sweep_after(point, digit);
            let leading_zero = classes.zero & not_fraction & !after_digit;
            // A digit must follow a sign or a point, and must not follow a leading zero.
            let wrong = demands.after(negative | point | leading_zero) & !(after_digit ^ digit);
            let bad_control = if JOINED { classes.bad_control } else { V::zero() };
            step.faults = (step.faults | bad_control) | (wrong & !digit) | (not_fraction & point);
            // A letter after a letter is judged with the first of them.
            let judged = digit | negative | point | (letter & !after_digit);
            step.rest = (scalar & !judged) | (wrong & digit);
            self.words.add(index, first & letter);
            (step.scalar_start, seen) = (first, seen | step.rest);
        }
        self.scalars = [scalars, digits, demands, fractions];
        seen
    }

    #[inline(always)]
    fn exponent(&mut self, tile: &mut [Masks<V>]) {
        let [mut letter, mut signs, mut power] = self.exponents.0;
        for step in tile {
            let (bytes, digit) = (&step.bytes, step.scalar & step.bytes.digit());
            // No letter is left in `rest` unless it follows a digit.
            let e = step.rest & bytes.is_either(b'e');
            let after_e = letter.after(e);
            let sign = after_e & (bytes.is(b'+') | bytes.is(b'-'));
            let (run, not_power) = (digit | sign, power.sweep_after(e, digit | sign));
            step.faults = (step.faults | (step.rest & !(e | (run & !not_power))))
                | (((after_e ^ sign) | signs.after(sign)) & !digit)
                | (not_power & !run & step.scalar);
        }
        self.exponents.0 = [letter, signs, power];
    }
}

/// The bytes that a backslash escapes. If `JOINED`, it is wrong after a word of only backslashes.
#[inline(always)]
fn escaped<V: Lanes, const JOINED: bool>(carry: &mut Carry<V, JOINED>, backslash: V) -> V {
    // What a word hands on depends on what it gets only if it is all backslashes.
    let known_first = if JOINED { V::zero() } else { carry.0 };
    let first = carry.pass((alternate(backslash, known_first) & backslash).down::<63>());
    alternate(backslash, first) ^ (backslash | first)
}

/// Every other backslash of each run, and the byte after a run of odd length, which a subtraction
/// marks as it borrows along the run. `first` is set if the first byte is escaped.
#[inline(always)]
pub(super) fn alternate<V: Lanes>(backslash: V, first: V) -> V {
    let (odd, free) = (V::splat(0xaaaa_aaaa_aaaa_aaaa), backslash & !first);
    (free.up::<1>() | odd).minus(free) ^ odd
}

/// Whether `true`, `false` or `null` is at `start`, and then a byte that may follow a value.
#[inline(always)]
fn is_literal(text: &[u8], start: usize) -> bool {
    const ENDS_VALUE: [bool; 256] = crate::scan::byte_set(b",]} \t\r\n");
    /// Each with its length in bits, by bits 3 and 4 of its first letter.
    const LITERALS: [(u64, u32); 4] = [
        (u64::from_le_bytes(*b"false\0\0\0"), 40),
        (u64::from_le_bytes(*b"null\0\0\0\0"), 32),
        (u64::from_le_bytes(*b"true\0\0\0\0"), 32),
        (0, 32),
    ];
    let word = match text.get(start..start + 8).and_then(<[u8]>::first_chunk) {
        Some(eight) => u64::from_le_bytes(*eight),
        None => last_word(text, start),
    };
    let (literal, bits) = LITERALS[word as usize >> 3 & 3];
    word & !(u64::MAX << bits) == literal && ENDS_VALUE[usize::from((word >> bits) as u8)]
}

/// The last few bytes of `text`, from `start` on.
#[inline(always)]
fn last_word(text: &[u8], start: usize) -> u64 {
    text.iter().skip(start).rfold(0, |word, byte| word << 8 | u64::from(*byte))
}
