//! Bytes as eight masks, one for each of their bits, and the classes of byte that follow from them.

use super::lanes::Lanes;

/// Classes are built from the same few pairs of planes, so the compiler works each pair out once.
#[derive(Clone, Copy)]
pub(super) struct Planes<V>(pub(super) [V; 8]);

/// What the bytes outside strings are.
#[derive(Clone, Copy)]
pub(super) struct Classes<V> {
    pub(super) open: V,
    pub(super) close: V,
    pub(super) comma: V,
    pub(super) colon: V,
    /// With every control character.
    pub(super) space: V,
    /// All that is none of the above.
    pub(super) scalar: V,
    pub(super) digit: V,
    pub(super) zero: V,
    pub(super) minus: V,
    pub(super) point: V,
    /// Of the scalar bytes, the letters and some that no valid token has. It says nothing of others.
    pub(super) letter: V,
    /// The control characters that are in a string or are not whitespace.
    pub(super) bad_control: V,
}

impl<V: Lanes> Planes<V> {
    /// Every step pays for this, so the terms are shared by hand, which takes a third fewer
    /// operations than testing for each byte.
    #[inline(always)]
    pub(super) fn classes(&self, in_string: V) -> Classes<V> {
        let [b0, b1, b2, b3, b4, b5, b6, b7] = self.0;
        let excluded = in_string | b7;
        // `[`, `]`, `{` and `}` are 01x1_1xx1.
        let bracket = b6 & !excluded & b4 & b3 & b0 & (b1 ^ b2);
        let below_64 = !(excluded | b6);
        let (control, printed) = (below_64 & !b5, below_64 & b5);
        let (row_2, row_3) = (printed & !b4, printed & b4);
        let (over_1, one_low_bit) = (b2 | b1, b1 ^ b0);
        let not_column_0 = over_1 | b0 | b3;
        let over_9 = row_3 & b3 & over_1;
        // `,`, `-`, `.` and `/` are 0010_11xx.
        let last_four = row_2 & b3 & b2;
        let (comma, colon) = (last_four & !(b1 | b0), over_9 & !(b2 | b0));
        let space = (row_2 & !not_column_0) | control;
        // Tab, line feed and carriage return are 0x09, 0x0a and 0x0d.
        let blank = control & b3 & !b4 & one_low_bit & !(b2 & b1);
        Classes {
            open: bracket & b1,
            close: bracket & b2,
            comma,
            colon,
            space,
            scalar: !(in_string | space | bracket | comma | colon),
            digit: row_3 ^ over_9,
            zero: row_3 & !not_column_0,
            minus: last_four & one_low_bit & b0,
            point: last_four & one_low_bit & b1,
            letter: b6,
            bad_control: !(b7 | b6 | b5 | blank),
        }
    }

    /// The bytes that agree with `byte` in bits `low` and `low + 1`.
    #[inline(always)]
    fn pair(&self, byte: u8, low: usize) -> V {
        let (first, second) = (self.0[low], self.0[low + 1]);
        match byte >> low & 3 {
            0 => !(first | second),
            1 => first & !second,
            2 => second & !first,
            _ => first & second,
        }
    }

    /// The bytes with the same low four bits as `byte`.
    #[inline(always)]
    pub(super) fn column(&self, byte: u8) -> V {
        self.pair(byte, 0) & self.pair(byte, 2)
    }

    #[inline(always)]
    pub(super) fn row(&self, byte: u8) -> V {
        self.pair(byte, 4) & self.pair(byte, 6)
    }

    #[inline(always)]
    pub(super) fn is(&self, byte: u8) -> V {
        self.row(byte) & self.column(byte)
    }

    /// `byte`, which is from 0x40 to 0x7f, with or without bit 5: either case, or either bracket.
    #[inline(always)]
    pub(super) fn is_either(&self, byte: u8) -> V {
        let half = if byte & 0x10 == 0 { !self.0[4] } else { self.0[4] };
        (self.pair(byte, 6) & half) & self.column(byte)
    }

    #[inline(always)]
    pub(super) fn control(&self) -> V {
        self.pair(0, 6) & !self.0[5]
    }

    #[inline(always)]
    pub(super) fn digit(&self) -> V {
        self.row(b'0') & !(self.0[3] & (self.0[2] | self.0[1]))
    }

    #[inline(always)]
    pub(super) fn hex_digit(&self) -> V {
        let [b0, b1, b2, b3, b4, ..] = self.0;
        self.digit() | (self.pair(b'a', 6) & !(b4 | b3) & ((b0 ^ b1) | (b1 ^ b2)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_has_its_classes() {
        for (byte, in_string) in (0..=255).flat_map(|byte| [(byte, false), (byte, true)]) {
            let block = [byte; 64];
            let of = Planes(u64::planes(|_| &block)).classes(u64::from(in_string));
            let is = |listed: &[u8]| !in_string && listed.contains(&byte);
            let is_space = !in_string && byte <= b' ';
            for (index, (mask, wanted)) in [
                (of.open, is(b"[{")),
                (of.close, is(b"]}")),
                (of.comma, is(b",")),
                (of.colon, is(b":")),
                (of.space, is_space),
                (of.scalar, !(in_string || is_space || is(b"[]{},:"))),
                (of.digit, is(b"0123456789")),
                (of.zero, is(b"0")),
                (of.minus, is(b"-")),
                (of.point, is(b".")),
                (of.bad_control, byte < b' ' && !is(b"\t\n\r")),
            ]
            .into_iter()
            .enumerate()
            {
                assert_eq!(mask & 1 == 1, wanted, "class {index} of {byte:#x}");
            }
        }
    }
}
