//! The insides of tokens: escapes, UTF-8, numbers and literals. Each check gives the bytes at fault.

use super::lanes::{Carry, Lanes};
use super::planes::Planes;

/// Switches a check off while nothing needs it. It stays on for a while after it was needed, which
/// lets its carries run out and keeps the branch predictable.
#[derive(Default)]
struct Lately(u32);

impl Lately {
    #[inline(always)]
    fn needed(&mut self, now: bool) -> bool {
        self.0 = if now { 24 } else { self.0.saturating_sub(1) };
        self.0 > 0
    }
}

pub(super) struct Escapes<V> {
    lately: Lately,
    /// Whether the next block's first byte is escaped.
    escaped: V,
    hex: [Carry<V>; 4],
}

impl<V: Lanes> Escapes<V> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { lately: Lately::default(), escaped: V::zero(), hex: [Carry(V::zero()); 4] }
    }

    /// The escaped bytes, and the faults.
    #[inline(always)]
    pub(super) fn check(&mut self, bytes: &Planes<V>) -> (V, V) {
        let backslash = bytes.is(b'\\');
        if !self.lately.needed(backslash.any()) {
            return (V::zero(), V::zero());
        }
        // The subtraction borrows along each run of backslashes, which marks every other one of
        // them, and the byte after a run of odd length.
        let odd = V::splat(0xaaaa_aaaa_aaaa_aaaa);
        let free = backslash & !self.escaped;
        let alternate = (free.up::<1>() | odd).minus(free) ^ odd;
        let escaped = alternate ^ (backslash | self.escaped);
        self.escaped = (alternate & backslash).down::<63>();

        let unicode = escaped & bytes.is(b'u');
        let known = (backslash | bytes.is(b'"') | bytes.is(b'/'))
            | (bytes.row(b'b') & (bytes.column(b'b') | bytes.column(b'f') | bytes.column(b'n')))
            | (bytes.row(b'r') & (bytes.column(b'r') | bytes.column(b't')));
        let mut digits = V::zero();
        for carry in &mut self.hex {
            digits = carry.after(unicode | digits);
        }
        (escaped, (escaped & !(known | unicode)) | (digits & !bytes.hex_digit()))
    }
}

pub(super) struct Utf8<V> {
    lately: Lately,
    carries: [Carry<V>; 7],
}

impl<V: Lanes> Utf8<V> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { lately: Lately::default(), carries: [Carry(V::zero()); 7] }
    }

    #[inline(always)]
    pub(super) fn check(&mut self, bytes: &Planes<V>) -> V {
        let [b0, b1, b2, b3, b4, b5, b6, b7] = bytes.0;
        if !self.lately.needed(b7.any()) {
            return V::zero();
        }
        let [second, third, fourth, e0, ed, f0, f4] = &mut self.carries;
        let lead = b7 & b6;
        let (lead3, lead4) = (lead & b5, lead & b5 & b4);
        let continued = second.after(lead | third.after(lead3 | fourth.after(lead4)));
        let overlong = (bytes.row(0xc0) & !(b3 | b2 | b1))
            | (e0.after(bytes.is(0xe0)) & !b5)
            | (f0.after(bytes.is(0xf0)) & !(b5 | b4));
        let surrogate = ed.after(bytes.is(0xed)) & b5;
        let too_high = (lead4 & (b3 | (b2 & (b1 | b0)))) | (f4.after(bytes.is(0xf4)) & (b5 | b4));
        (continued ^ (b7 & !b6)) | overlong | surrogate | too_high
    }
}

pub(super) struct Scalars<V> {
    lately: Lately,
    decimal: [Carry<V>; 5],
    exponent: [Carry<V>; 3],
    literal: [Carry<V>; 10],
}

impl<V: Lanes> Scalars<V> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        let none = Carry(V::zero());
        Self {
            lately: Lately::default(),
            decimal: [none; 5],
            exponent: [none; 3],
            literal: [none; 10],
        }
    }

    /// `scalar` is every byte outside strings that is no punctuation or space, and `first` is the
    /// start of each run of them.
    #[inline(always)]
    pub(super) fn check(&mut self, bytes: &Planes<V>, scalar: V, first: V) -> V {
        let [digits, minus, points, zeros, fraction] = &mut self.decimal;
        let digit = scalar & bytes.digit();
        let after_digit = digits.after(digit);
        let negative = first & bytes.is(b'-');
        let after_negative = minus.after(negative);
        let point = after_digit & bytes.is(b'.');
        let leading_zero = (first | after_negative) & bytes.is(b'0');
        let mut faults = ((points.after(point) | after_negative) & !digit)
            | (zeros.after(leading_zero) & digit)
            | (fraction.after_run(point, digit) & point);
        let mut rest = scalar & !(digit | negative | point);
        if self.lately.needed(rest.any()) {
            let [letter, signs, power] = &mut self.exponent;
            let e = after_digit & bytes.is_either(b'e');
            let after_e = letter.after(e);
            let sign = after_e & (bytes.is(b'+') | bytes.is(b'-'));
            faults = faults
                | ((after_e ^ sign | signs.after(sign)) & !digit)
                | (power.after_run(e, digit | sign) & scalar);
            let (letters, misspelt) = self.literals(bytes, scalar, first);
            faults = faults | misspelt;
            rest = rest & !(e | sign | letters);
        }
        faults | rest
    }

    /// The letters of `true`, `false` and `null`, and the faults.
    #[inline(always)]
    fn literals(&mut self, bytes: &Planes<V>, scalar: V, first: V) -> (V, V) {
        let [c0, c1, c2, c3, c4, c5, c6, c7, c8, c9] = &mut self.literal;
        let (t, f, n) = (first & bytes.is(b't'), first & bytes.is(b'f'), first & bytes.is(b'n'));
        let (tr, fa, nu) = (c0.after(t), c1.after(f), c2.after(n));
        let (tru, fal, nul) = (c3.after(tr), c4.after(fa), c5.after(nu));
        let (fals, null) = (c6.after(fal), c7.after(nul));
        let e = c8.after(tru | fals);
        let (u, l) = (tru | nu, fal | nul | null);
        let misspelt = ((tr & !bytes.is(b'r')) | (fa & !bytes.is(b'a')))
            | ((u & !bytes.is(b'u')) | (l & !bytes.is(b'l')))
            | ((fals & !bytes.is(b's')) | (e & !bytes.is(b'e')))
            | (c9.after(e | null) & scalar);
        ((t | f | n) | (tr | fa) | (u | l) | (fals | e), misspelt)
    }
}
