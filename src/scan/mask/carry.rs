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
        if !JOINED {
            return std::mem::replace(&mut self.0, out);
        }
        let rotated = out.rotate();
        std::mem::replace(&mut self.0, rotated).first_then(rotated)
    }

    /// The bytes just after `marks`.
    #[inline(always)]
    pub(super) fn after(&mut self, marks: V) -> V {
        marks.up::<1>() | self.pass(marks.down::<63>())
    }

    /// The first byte after each of `marks` that is not in `run`. No mark is in `run`.
    #[inline(always)]
    pub(super) fn after_run(&mut self, marks: V, run: V) -> V {
        self.add(marks.up::<1>(), marks, run) & !run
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
        let (before, full) = (*self, sum.equals(!V::zero()));
        let mut out = (marks | (run & !sum)).down::<63>();
        let mut incoming = self.pass(out);
        // A run seldom covers a whole word.
        if (full & incoming).any() {
            for _ in 0..V::COUNT {
                (*self, out) = (before, out | (full & incoming));
                incoming = self.pass(out);
            }
        }
        sum.plus(incoming)
    }
}

/// Whether an odd number of marks has gone by, in lanes that are consecutive parts of one text.
#[derive(Clone, Copy)]
pub(super) struct Parity(pub(super) bool);

impl Parity {
    /// The bytes from each odd mark up to the next.
    #[inline(always)]
    pub(super) fn between<V: Lanes>(&mut self, marks: V) -> V {
        let within = marks.parity();
        let mut before = within.signs() << 1 | u64::from(self.0);
        before ^= before << 1;
        before ^= before << 2;
        before ^= before << 4;
        if V::COUNT >= 8 {
            before ^= before << 8;
        }
        self.0 = before >> V::COUNT & 1 == 1;
        within ^ V::spread(before)
    }
}
