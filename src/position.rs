//! Lines and columns, worked out from byte offsets.

use crate::encoding::{Encoding, without_bom};
use std::fmt;

/// A place in a text. Lines and columns count from 1; columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position {
    pub(crate) offset: usize,
    pub(crate) line: usize,
    pub(crate) column: usize,
}

impl Position {
    pub(crate) const START: Self = Self { offset: 0, line: 1, column: 1 };

    /// The place in `input` of one of the parser's offsets, which count UTF-16 as UTF-8.
    pub(crate) fn of(input: &[u8], offset: usize) -> Self {
        let up_to_offset = |text: &[u8]| Self::START.after(&text[..offset.min(text.len())]);
        let Some(Encoding::Utf16(mut utf16)) = Encoding::by_bom(input, true) else {
            return up_to_offset(input);
        };
        let chars = utf16.decode(&input[2..]).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER));
        up_to_offset(chars.collect::<String>().as_bytes())
    }

    /// The position after `bytes`, which start here. A byte order mark takes up no column.
    pub(crate) fn after(mut self, mut bytes: &[u8]) -> Self {
        let is_start = self == Self::START;
        self.offset += bytes.len();
        if let Some(last) = memchr::memrchr(b'\n', bytes) {
            self.line += memchr::memchr_iter(b'\n', bytes).count();
            self.column = 1;
            bytes = &bytes[last + 1..];
        } else if is_start {
            bytes = without_bom(bytes);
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
