//! The frames in which Docker's API sends a container's output.
//!
//! A header is the stream (1 or 2), three NULs, and the length of the text in four bytes. Those may
//! be anything, a newline or a brace among them, so frames are taken apart before lines are.

/// The length of a header.
pub(in crate::logs) const FRAME_HEADER: usize = 8;
/// The first byte of the length is taken to be zero too. Docker's frames have 32 KiB at most.
const MAX_TEXT: usize = 1 << 24;

/// Whether `bytes` start with a header, or `None` if that takes more of them.
pub(in crate::logs) fn is_framed(bytes: &[u8]) -> Option<bool> {
    match bytes {
        [1 | 2, 0, 0, 0, 0, ..] => Some(true),
        [] => None,
        [1 | 2, rest @ ..] if rest.len() < 4 && rest.iter().all(|byte| *byte == 0) => None,
        _ => Some(false),
    }
}

/// The stream of the frame that `bytes` start with, from zero, and the length that its header gives.
fn header(bytes: &[u8]) -> Option<(usize, usize)> {
    let [stream @ (1 | 2), 0, 0, 0, 0, high, middle, low] = *bytes.first_chunk()? else {
        return None;
    };
    Some((usize::from(stream - 1), u32::from_be_bytes([0, high, middle, low]) as usize))
}

/// The stream and the text of a frame, and whether all of the text is there.
pub(super) fn parse(frame: &[u8]) -> Option<(usize, &[u8], bool)> {
    let (stream, len) = header(frame)?;
    Some((stream, &frame[FRAME_HEADER..], frame.len() == FRAME_HEADER + len))
}

/// The length of the frame, or of the line outside any, that `bytes` start with. It is `None` if
/// that takes more bytes, and they have not `ended`.
///
/// Text has no NULs, so a header within a frame shows that the frame was cut.
pub(in crate::logs) fn frame_len(bytes: &[u8], ended: bool) -> Option<usize> {
    let (from, end) = match header(bytes) {
        Some((_, len)) => (FRAME_HEADER, FRAME_HEADER + len),
        None if bytes.is_empty() => return None,
        None if is_framed(bytes) != Some(false) => return ended.then_some(bytes.len()),
        None => (0, MAX_TEXT),
    };
    let text = &bytes[from..end.min(bytes.len())];
    let line_end = if from == 0 { b'\n' } else { 1 };
    for at in memchr::memchr3_iter(1, 2, line_end, text).map(|at| from + at) {
        match is_framed(&bytes[at..]) {
            _ if bytes[at] == b'\n' => return Some(at + 1),
            Some(true) => return Some(at),
            None if !ended => return None,
            _ => {}
        }
    }
    (ended || bytes.len() >= end).then_some(end.min(bytes.len()))
}
