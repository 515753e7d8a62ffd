//! How the record of a cut line ends, remembered for the lines that are cut in the same place.
//!
//! Only a line's *stub* decides that: the text from the last comma of its own object up to the
//! cut, without the body of a cut string. The stub of `{"n":1,"user":"ad` is `,"user":"`. A log has
//! few keys, so most stubs come again, and their lines need no parser.

use super::mark::{UNKNOWN_AT, write_closing, write_lists};
use crate::complete::Cuts;
use crate::logs::options::LogOptions;

/// A longer stub has other values in it, and so seldom comes again.
const MAX_STUB: usize = 40;
const SLOT_BITS: u32 = 9;
/// Room for the text of most endings, which then takes one allocation.
const USUAL_LEN: usize = 128;

/// A short stub as words that compare at once: its bytes, padded with zeros, and its length.
#[derive(Clone, Copy, Default)]
pub(in crate::logs) struct Stub([u64; MAX_STUB / 8], usize);

impl Stub {
    /// The first `len` bytes of `text`, unless they are many, or too near its end to load at once.
    #[inline(always)]
    pub(in crate::logs) fn new(text: &[u8], len: usize) -> Option<Self> {
        const MASKS: [[u8; MAX_STUB]; 2] = [[0xff; MAX_STUB], [0; MAX_STUB]];
        let mask = MASKS.as_flattened()[MAX_STUB.checked_sub(len)?..].first_chunk()?;
        let word = |all: &[u8; MAX_STUB], at: usize| u64::from_le_bytes(all.as_chunks().0[at]);
        let text = text.first_chunk()?;
        Some(Self(std::array::from_fn(|at| word(text, at) & word(mask, at)), len))
    }

    #[inline(always)]
    fn slot(&self) -> usize {
        let mixed = self.0.iter().fold(0, |all: u64, word| all.rotate_left(23) ^ word);
        (mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
    }

    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        let words = self.0.iter().zip(other.0);
        words.fold((self.1 ^ other.1) as u64, |differ, (a, b)| differ | (a ^ b)) == 0
    }
}

/// What follows the kept part of a line in its record, but for the line's own place and marker.
#[derive(Clone, Default)]
pub(super) struct Ending {
    stub: Stub,
    /// How much is kept from the start of the stub.
    pub(super) keep: usize,
    /// The closing, and then the lists.
    text: String,
    closing_len: usize,
    unknown_len: Option<usize>,
}

impl Ending {
    /// The end of the JSON, and any mark up to its offset. Empty if the line is intact.
    #[inline]
    pub(super) fn closing(&self) -> &str {
        &self.text[..self.closing_len]
    }

    /// The mark's lists of paths.
    #[inline]
    pub(super) fn lists(&self) -> &str {
        &self.text[self.closing_len..]
    }

    /// The path of the value that was lost.
    pub(super) fn unknown(&self) -> Option<&str> {
        self.unknown_len.map(|len| &self.lists()[UNKNOWN_AT..][..len])
    }
}

pub(super) struct Endings {
    cuts: Cuts,
    /// Each short stub has one slot, and takes it from whatever was there. They are made on demand.
    slots: Vec<Option<Box<Ending>>>,
    /// For any other line.
    other: Ending,
}

impl Endings {
    pub(super) fn new(options: &LogOptions) -> Self {
        Self { cuts: Cuts::new(&options.core), slots: Vec::new(), other: Ending::default() }
    }

    /// The ending of `json`, if [`Cuts::read`] gives one. `stub` is its text from `comma` on.
    /// `options` must be those that this was made with.
    #[inline(always)]
    pub(super) fn of(
        &mut self,
        json: &[u8],
        (comma, stub): (usize, Option<Stub>),
        options: &LogOptions,
    ) -> Option<&Ending> {
        // A line that starts with a comma has no record, though it looks like a stub.
        if let Some(stub) = stub.filter(|_| json.starts_with(b"{"))
            && let Some(Some(ending)) = self.slots.get(stub.slot())
            && ending.stub.is(&stub)
        {
            return self.slots[stub.slot()].as_deref();
        }
        self.make(json, (comma, stub), options)
    }

    #[inline(never)]
    fn make(
        &mut self,
        json: &[u8],
        (comma, stub): (usize, Option<Stub>),
        options: &LogOptions,
    ) -> Option<&Ending> {
        let closed = self.cuts.read(json, comma, &options.core)?;
        let ending = match stub {
            Some(stub) => {
                self.slots.resize(1 << SLOT_BITS, None);
                &mut **self.slots[stub.slot()].get_or_insert_default()
            }
            None => &mut self.other,
        };
        (ending.stub, ending.keep) = (stub.unwrap_or_default(), closed.keep - comma);
        ending.unknown_len = closed.unknown.map(str::len);
        ending.text.clear();
        ending.closing_len = 0;
        if !closed.append.is_empty() {
            ending.text.reserve(USUAL_LEN);
            write_closing(&mut ending.text, &json[..closed.keep], &closed, options.marks());
            ending.closing_len = ending.text.len();
            write_lists(&mut ending.text, &closed);
        }
        Some(ending)
    }
}
