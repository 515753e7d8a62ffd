//! The places in a line that no record reaches across. They need no context, so the chunker and the
//! workers agree on them however the input was read.

use crate::logs::batch::Out;
use crate::logs::entry::RejectReason;
use crate::logs::join::ContainerLine;
use crate::logs::options::Format;

/// Starts each record of json-seq. Like a NUL, it is never part of JSON.
pub(in crate::logs) const RECORD_SEPARATOR: u8 = 0x1e;
/// How far past a seam must be seen to know it for one.
pub(in crate::logs) const SEAM_LOOKAHEAD: usize = 2;
/// How long a segment gets before a seam may end it.
const STRETCH: usize = 256 << 10;

/// The first byte that no record reaches across.
pub(in crate::logs) fn find_boundary(bytes: &[u8]) -> Option<usize> {
    memchr::memchr3(b'\n', 0, RECORD_SEPARATOR, bytes)
}

/// Where a long segment gives way to the next, so that records with no newline between them are
/// read a stretch at a time. No valid JSON has `}{"a` in it, even inside a string, nor a
/// word after a brace and a carriage return.
///
/// There is known to be none before `from`.
pub(in crate::logs) fn find_seam(segment: &[u8], from: usize, limit: usize) -> Option<usize> {
    let stretch = STRETCH.min(limit / 2);
    let from = from.max(stretch);
    let window = segment.get(from..segment.len().min(limit.saturating_add(1)))?;
    // It may be a CRI line, whose envelope speaks for all of it.
    let may_be_cri = segment.first()?.is_ascii_digit();
    if may_be_cri && ContainerLine::parse(&segment[..stretch], Format::Cri).is_some() {
        return None;
    }
    memchr::memchr2_iter(b'{', b'\r', window).map(|at| from + at).find(|at| {
        let (before, after) = segment.split_at(*at);
        match after {
            [b'{', b'"', b'@'..=b'Z' | b'a'..=b'z' | b'0'..=b'9' | b'_', ..] => {
                !may_be_cri && before.trim_ascii_end().ends_with(b"}")
            }
            [b'\r', b'A'..=b'[' | b'a'..=b'z' | b'0'..=b'9' | b'<', ..] => before.ends_with(b"}"),
            _ => false,
        }
    })
}

/// Accounts for NULs, record separators and text of more than `limit` bytes, and gives `read` the rest.
pub(in crate::logs) fn each_segment(
    mut bytes: &[u8],
    mut offset: u64,
    limit: usize,
    out: &mut Out,
    mut read: impl FnMut(&[u8], u64, &mut Out),
) {
    // How far it is to the next NUL or separator, once that has been looked for.
    let mut text = 0;
    while let Some(first) = bytes.first() {
        let len = match *first {
            0 => bytes.iter().take_while(|byte| **byte == 0).count(),
            RECORD_SEPARATOR => 1,
            _ => {
                if text == 0 {
                    text = memchr::memchr2(0, RECORD_SEPARATOR, bytes).unwrap_or(bytes.len());
                }
                let len = find_seam(&bytes[..text], 0, limit).unwrap_or(text);
                text -= len;
                len
            }
        };
        let (segment, rest) = bytes.split_at(len);
        match *first {
            0 => out.skip_run(RejectReason::Nul, segment, offset),
            RECORD_SEPARATOR => out.framing(1),
            _ if len > limit => out.skip_run(RejectReason::TooLong, segment, offset),
            _ => read(segment, offset, out),
        }
        (bytes, offset) = (rest, offset + len as u64);
    }
}
