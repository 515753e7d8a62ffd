//! Lines and columns, worked out from byte offsets.

use std::fmt;

use crate::encoding::Encoding;
use crate::error::{Error, ErrorKind};

/// A place in a text. Lines and columns count from 1; columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub offset: usize,
    pub line: usize,
    pub column: usize,
}

impl Position {
    pub const START: Self = Self { offset: 0, line: 1, column: 1 };

    /// The position after `bytes`, which start here.
    pub fn after(mut self, mut bytes: &[u8]) -> Self {
        self.offset += bytes.len();
        if let Some(last) = memchr::memrchr(b'\n', bytes) {
            self.line += memchr::memchr_iter(b'\n', bytes).count();
            self.column = 1;
            bytes = &bytes[last + 1..];
        }
        // Summing bytes, in runs too short to overflow one, vectorises far better than `count`.
        let starts =
            |run: &[u8]| run.iter().map(|&b| u8::from(b & 0xC0 != 0x80)).fold(0, u8::wrapping_add);
        self.column += bytes.chunks(192).map(|run| usize::from(starts(run))).sum::<usize>();
        self
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}

/// Whether an error is about one place, rather than about the whole input.
pub fn has_place(error: &Error) -> bool {
    !matches!(error.kind(), ErrorKind::Empty | ErrorKind::NoJson | ErrorKind::Size)
}

/// Follows a text as it streams past, to place errors without keeping it.
pub struct Locator {
    next: Position,
    /// Offsets in UTF-16 input count the decoded text, which is not at hand.
    is_utf16: bool,
}

impl Locator {
    pub fn new() -> Self {
        Self { next: Position::START, is_utf16: false }
    }

    /// Moves past a block that held no error.
    pub fn pass(&mut self, block: &[u8]) {
        self.is_utf16 = self.is_utf16(block);
        self.next = self.next.after(block);
    }

    /// Where `error` is, if it lies in `block`, which follows the blocks passed so far.
    pub fn locate(&self, error: &Error, block: &[u8]) -> Option<Position> {
        let before = block.get(..error.offset().checked_sub(self.next.offset)?)?;
        (has_place(error) && !self.is_utf16(block)).then(|| self.next.after(before))
    }

    fn is_utf16(&self, block: &[u8]) -> bool {
        self.is_utf16
            || self.next.offset == 0
                && matches!(Encoding::by_bom(block, true), Some(Encoding::Utf16(_)))
    }
}
