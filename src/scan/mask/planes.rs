//! Bytes as eight masks, one for each of their bits, and the classes of byte that follow from them.

use super::lanes::Lanes;

/// Classes are built from the same few pairs of planes, so the compiler works each pair out once.
#[derive(Clone, Copy)]
pub(super) struct Planes<V>(pub(super) [V; 8]);

impl<V: Lanes> Planes<V> {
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
