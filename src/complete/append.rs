//! The text that a completion adds.

use crate::scan::utf8_prefix;

/// A string that allocates only when it outgrows a typical completion, such as `null}]}`.
#[derive(Debug, Default)]
pub(super) struct Append {
    /// One word, since reading back bytes that were written one by one stalls the CPU.
    short: [u8; 8],
    len: usize,
    long: String,
}

impl Append {
    #[inline(always)]
    pub(super) fn push_str(&mut self, text: &str) {
        if self.len + text.len() <= 8 {
            let word = text.bytes().rev().fold(0, |word, byte| word << 8 | u64::from(byte));
            self.short = (u64::from_le_bytes(self.short) | word.wrapping_shl(8 * self.len as u32))
                .to_le_bytes();
        } else {
            self.spill(text);
        }
        self.len += text.len();
    }

    #[cold]
    fn spill(&mut self, text: &str) {
        if self.long.is_empty() {
            self.long = self.as_str().into();
        }
        self.long.push_str(text);
    }

    #[inline(always)]
    pub(super) fn as_str(&self) -> &str {
        // The unused bytes are zeros, and checking a fixed length takes no branches.
        utf8_prefix(&self.short).get(..self.len).unwrap_or(&self.long)
    }
}
