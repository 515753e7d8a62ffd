//! Python's strings for short texts that come again, such as keys.
//!
//! A string that is found here needs no allocation, and a key has its hash already.

use pyo3::prelude::*;
use pyo3::types::PyString;

const SLOT_BITS: u32 = 11;
/// The longest text that [`Print`] tells from all others.
const MAX_LEN: usize = 32;

/// A short text as words that compare at once: its length, and loads that overlap to cover it.
#[derive(Clone, Copy, Default)]
struct Print([u64; 5]);

impl Print {
    #[inline(always)]
    fn of(text: &[u8]) -> Self {
        let len = text.len() as u64;
        let word = |eight: &[u8; 8]| u64::from_le_bytes(*eight);
        let half = |four: &[u8; 4]| u64::from(u32::from_le_bytes(*four));
        let halves = |wide: &[u8; 16]| {
            (u128::from_le_bytes(*wide) as u64, (u128::from_le_bytes(*wide) >> 64) as u64)
        };
        Self(if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
            match text.first_chunk().map(halves).zip(text.last_chunk().map(halves)) {
                Some(((_, second), (third, _))) => [len, word(first), word(last), second, third],
                None => [len, word(first), word(last), 0, 0],
            }
        } else if let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) {
            [len, half(first), half(last), 0, 0]
        } else {
            [len, text.iter().fold(0, |all, byte| all << 8 | u64::from(*byte)), 0, 0, 0]
        })
    }

    #[inline(always)]
    fn slot(&self) -> usize {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let [len, first, last, second, third] = self.0;
        let mixed = (first ^ second.rotate_left(17)).wrapping_mul(ODD) ^ last ^ third << 7 ^ len;
        (mixed.wrapping_mul(ODD) >> (64 - SLOT_BITS)) as usize
    }

    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        let differ = |at: usize| self.0[at] ^ other.0[at];
        differ(0) | differ(1) | differ(2) | differ(3) | differ(4) == 0
    }
}

/// Each text has one slot, and takes it from whatever was there.
pub struct Strings(Vec<Option<(Print, Py<PyString>)>>);

impl Strings {
    /// Keeps nothing.
    pub const NONE: Self = Self(Vec::new());

    pub fn new() -> Self {
        Self(std::iter::repeat_with(|| None).take(1 << SLOT_BITS).collect())
    }

    /// `None` if Python is out of memory.
    #[inline(always)]
    pub fn get<'py>(&mut self, py: Python<'py>, text: &str) -> Option<Bound<'py, PyString>> {
        if text.len() > MAX_LEN {
            return make(py, text);
        }
        let print = Print::of(text.as_bytes());
        match self.0.get_mut(print.slot()) {
            Some(Some((held, string))) if held.is(&print) => Some(string.bind(py).clone()),
            Some(slot) => {
                let string = make(py, text)?;
                if let Some((_, old)) = slot.replace((print, string.clone().unbind())) {
                    old.drop_ref(py);
                }
                Some(string)
            }
            None => make(py, text),
        }
    }
}

#[inline(never)]
fn make<'py>(py: Python<'py>, text: &str) -> Option<Bound<'py, PyString>> {
    PyString::from_bytes(py, text.as_bytes()).ok()
}
