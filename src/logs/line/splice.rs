//! The timestamps that `docker logs --timestamps` puts inside a long line.
//!
//! Docker stores a line in pieces of 16 KiB, and prints the timestamp before each piece.

use std::ops::Range;

const PIECE: usize = 16 << 10;
/// `0` is any digit. Docker pads the nanoseconds, so the length never varies.
const STAMP: &[u8] = b"0000-00-00T00:00:00.000000000Z ";
/// The most that comes before the first timestamp, as Compose's name does, or after each, with `--details`.
const MAX_PREFIX: usize = 1024;
const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

/// What Docker put inside a line.
#[derive(Default)]
pub(super) struct Splices {
    pub(super) ranges: Vec<Range<usize>>,
    /// One of them is in the middle of a character, which Docker replaced.
    pub(super) garbled: bool,
}

impl Splices {
    #[inline]
    pub(super) fn find(line: &[u8]) -> Self {
        if line.len() < PIECE + 2 * STAMP.len() { Self::default() } else { Self::search(line) }
    }

    #[cold]
    fn search(line: &[u8]) -> Self {
        let mut splices = Self::default();
        let prefix = memchr::memchr(b'{', &line[..MAX_PREFIX]).unwrap_or(MAX_PREFIX);
        let Some(mut stamp) = (0..prefix).find(|at| is_stamp(&line[*at..])) else { return splices };
        while let Some(range) = next_stamp(line, stamp + STAMP.len()) {
            splices.garbled |= line[..range.start].ends_with(REPLACEMENT)
                && line[range.end..].starts_with(REPLACEMENT);
            stamp = range.start;
            splices.ranges.push(range);
        }
        splices
    }

    /// How many of their bytes are within `range`.
    pub(super) fn len_in(&self, range: &Range<usize>) -> usize {
        let from = self.ranges.partition_point(|splice| splice.start < range.start);
        self.ranges[from..]
            .iter()
            .take_while(|splice| splice.end <= range.end)
            .map(Range::len)
            .sum()
    }
}

fn is_stamp(bytes: &[u8]) -> bool {
    let fits = |(byte, model): (&u8, &u8)| {
        if *model == b'0' { byte.is_ascii_digit() } else { byte == model }
    };
    bytes.len() >= STAMP.len() && bytes.iter().zip(STAMP).all(fits)
}

/// The timestamp, with any details, that is one piece after the one that ends at `start`.
fn next_stamp(line: &[u8], start: usize) -> Option<Range<usize>> {
    let piece = line.get(start..start + PIECE)?;
    // Each byte that was not UTF-8 has become three.
    let swelling = || 2 * (memchr::memmem::find_iter(piece, REPLACEMENT).count() + 2);
    (0..MAX_PREFIX).find_map(|extra| {
        let at = start + PIECE + extra;
        let after = line.get(at..).filter(|rest| is_stamp(rest))?.get(STAMP.len()..)?;
        let details = &line[start..start + extra];
        let is_swollen =
            || extra <= swelling() && memchr::memmem::find(&line[start..at], REPLACEMENT).is_some();
        match extra == 0 || details.ends_with(b" ") && after.starts_with(details) {
            true => Some(at..at + STAMP.len() + extra),
            false => is_swollen().then_some(at..at + STAMP.len()),
        }
    })
}
