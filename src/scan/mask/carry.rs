//! What a mask hands on to the 64 bytes after it.

use super::lanes::Lanes;

/// One bit for each word. If `JOINED`, the lanes are consecutive parts of one text, and each hands
/// on to the next. Otherwise each hands on to itself, a step later.
#[derive(Clone, Copy)]
pub(super) struct Carry<V, const JOINED: bool>(pub(super) V);

impl<V: Lanes, const JOINED: bool> Carry<V, JOINED> {
    #[inline(always)]
    pub(super) fn new(set: bool) -> Self {
        Self(V::splat(set.into()))
    }

    /// The bit that comes into each word, given those that go `out`.
    #[inline(always)]
    pub(super) fn pass(&mut self, out: V) -> V {
        let earlier = std::mem::replace(&mut self.0, out);
        if JOINED { out.following(earlier) } else { earlier }
    }

    /// The bytes just after `marks`.
    #[inline(always)]
    pub(super) fn after(&mut self, marks: V) -> V {
        marks.up::<1>() | self.pass(marks.down::<63>())
    }

    /// The first byte after each of `marks` that is not in `run`. No mark is in `run`.
    #[inline(always)]
    pub(super) fn after_run(&mut self, marks: V, run: V) -> V {
        self.sweep_after(marks, run) & !run
    }

    /// As [`sweep`](Self::sweep), from the byte after each of `marks`. No mark is in `run`.
    #[inline(always)]
    pub(super) fn sweep_after(&mut self, marks: V, run: V) -> V {
        self.add(marks.up::<1>(), marks, run)
    }

    /// `run`, cleared from each of `marks` to its end, and with the byte after that set. Every mark
    /// is in `run`. A second mark in one run stays set.
    #[inline(always)]
    pub(super) fn sweep(&mut self, marks: V, run: V) -> V {
        self.add(marks, marks, run)
    }

    #[inline(always)]
    fn add(&mut self, starts: V, marks: V, run: V) -> V {
        let mut sum = starts.plus(run);
        if !JOINED {
            sum = sum.plus(self.0);
            self.0 = (marks | (run & !sum)).down::<63>();
            return sum;
        }
        let (before, mut out) = (*self, (marks | (run & !sum)).down::<63>());
        let mut total = sum.plus(self.pass(out));
        // A run seldom covers a whole word, which then hands on what it gets.
        if (sum & !total).signs() != 0 {
            for _ in 0..V::COUNT {
                (*self, out) = (before, out | (sum & !total).down::<63>());
                total = sum.plus(self.pass(out));
            }
        }
        total
    }
}

/// Whether an odd number of marks has gone by, in lanes that are consecutive parts of one text.
#[derive(Clone, Copy)]
pub(super) struct Parity(u64);

impl Parity {
    #[inline(always)]
    pub(super) fn new(is_odd: bool) -> Self {
        Self(u64::from(is_odd).wrapping_neg())
    }

    #[inline(always)]
    pub(super) fn is_odd(self) -> bool {
        self.0 != 0
    }

    /// All ones in each word that an odd number of marks comes before, given the
    /// [parity](Lanes::parity) `within` each word.
    #[inline(always)]
    pub(super) fn before<V: Lanes>(&mut self, within: V) -> V {
        let mut through = within.signs();
        through ^= through << 1;
        through ^= through << 2;
        if V::COUNT >= 8 {
            through ^= through << 4;
        }
        let before = through << 1 ^ self.0;
        self.0 ^= (through >> (V::COUNT - 1) & 1).wrapping_neg();
        V::spread(before)
    }
}

impl<V: Lanes> Carry<V, false> {
    /// The bytes from each odd one of `marks` up to the next, counting afresh in each line. No
    /// `newline` is among them.
    #[inline(always)]
    pub(super) fn between_in_line(&mut self, marks: V, newline: V) -> V {
        let parity = marks.parity();
        // A subtraction borrows from the start of each line that starts odd up to its newline.
        let inverted = newline.minus((parity & newline).up::<1>()).minus(self.0);
        let between = (parity ^ inverted) & !newline;
        self.0 = between.down::<63>();
        between
    }
}
