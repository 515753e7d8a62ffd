//! The bounds that keep time and memory linear.

use crate::json::floor_boundary;

/// How far ahead or back, in bytes, any decision of the mender looks.
pub(super) const REACH: usize = 1024;

/// The last [`REACH`] bytes of `text`, which are all that a repair may look back at.
pub(super) fn tail(text: &str) -> &str {
    &text[floor_boundary(text, text.len().saturating_sub(REACH))..]
}

/// Makes room for `len` more bytes in a huge `text`, which doubling could take far past the size limit.
#[inline]
pub(super) fn make_room(text: &mut String, len: usize) {
    if text.len() > 64 << 20 && text.capacity() - text.len() < 8 * len {
        text.reserve_exact(text.len() / 8);
    }
}
