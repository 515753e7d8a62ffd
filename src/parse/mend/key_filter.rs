//! A fast path for the search for repeated keys: a Bloom filter that hears the keys as the machine
//! reads them. Reading a small call a second time took a quarter of its repair.

use crate::parse::limits::REACH;
use crate::parse::machine::{Container, Halt, Machine, Sink, shared};
use crate::scan::FAST_PATHS;

#[derive(Clone, Debug, Default)]
pub(super) struct KeyFilter {
    bits: [u64; 16],
    /// A byte for each of the eight innermost containers, from the lowest: its number in the value.
    numbers: u64,
    opened: u8,
    depth: u8,
    /// A key may have come twice, or may have been missed.
    unsure: bool,
}

impl KeyFilter {
    /// A filter that has missed `text`, the start of the value.
    #[inline]
    pub(super) fn after(text: &str) -> Self {
        Self { unsure: !matches!(text, "" | "{" | "{ " | "["), ..Self::default() }
    }

    /// Whether it is still worth giving it the machine's events.
    #[inline]
    pub(super) fn is_useful(&self) -> bool {
        FAST_PATHS && !self.unsure
    }

    /// Says that it will miss events, or that the machine's text is being edited.
    #[inline]
    pub(super) fn give_up(&mut self) {
        self.unsure = true;
    }

    /// Feeds `machine`, and listens if that is of use. A long text is skimmed, which gives no events.
    #[inline]
    pub(super) fn feed(&mut self, machine: &mut Machine, text: &str) -> (usize, Halt) {
        if self.is_useful() && text.len() <= REACH {
            return machine.accept(text, shared(self));
        }
        self.give_up();
        machine.feed(text, &mut ())
    }

    /// Whether no object in `json`, the text that it heard, has a key twice.
    #[inline]
    pub(super) fn shows_no_repeat(&self, json: &str) -> bool {
        // Only these escapes let one key have two spellings.
        let respells = |at: usize| matches!(json.as_bytes().get(at + 1), Some(b'u' | b'/'));
        self.is_useful() && !memchr::memchr_iter(b'\\', json.as_bytes()).any(respells)
    }
}

impl Sink for KeyFilter {
    #[inline(always)]
    fn open(&mut self, _: Container) {
        (self.opened, self.depth) = (self.opened.wrapping_add(1), self.depth.saturating_add(1));
        self.numbers = self.numbers << 8 | u64::from(self.opened);
        self.unsure |= self.depth >= 8;
    }

    #[inline(always)]
    fn close(&mut self, _: Container) {
        (self.numbers, self.depth) = (self.numbers >> 8, self.depth.saturating_sub(1));
    }

    #[inline(always)]
    fn key(&mut self, body: &str) {
        let (key, len) = (body.as_bytes(), body.len());
        let byte = |at: usize| key.get(at).copied().unwrap_or(0);
        let sample = [
            byte(0),
            byte(len / 2),
            byte(len.wrapping_sub(1)),
            len as u8,
            self.numbers as u8,
            0,
            0,
            0,
        ];
        let hash = u64::from_le_bytes(sample).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let (word, bit) = (&mut self.bits[(hash >> 60) as usize], 1 << (hash >> 54 & 63));
        self.unsure |= *word & bit != 0;
        *word |= bit;
    }

    #[inline(always)]
    fn escaped(&mut self, _: Option<char>) {}
}
