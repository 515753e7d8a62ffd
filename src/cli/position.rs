//! The places of errors in a text that streams past.

use crate::encoding::Encoding;
use crate::error::Error;
use crate::position::Position;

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
        (error.has_place() && !self.is_utf16(block)).then(|| self.next.after(before))
    }

    fn is_utf16(&self, block: &[u8]) -> bool {
        self.is_utf16
            || self.next.offset == 0
                && matches!(Encoding::by_bom(block, true), Some(Encoding::Utf16(_)))
    }
}
