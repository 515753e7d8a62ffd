//! Finds the integers that `JSON.parse` would round. Node 20 gives a reviver no source text.

use crate::count;
use std::ops::Range;

/// `Number.MAX_SAFE_INTEGER`.
const MAX_SAFE: &[u8] = b"9007199254740991";

/// Calls `found` with the span of each such integer in valid JSON, in order.
pub fn each_large(json: &str, mut found: impl FnMut(Range<usize>)) {
    let bytes = json.as_bytes();
    let (mut at, mut searched, mut in_string) = (0, 0, false);
    // A run of digits that is long enough cannot lie between two probes.
    while let Some(probe) = bytes.get(at) {
        if probe.is_ascii_digit() {
            let (span, end) = large_integer_at(bytes, at);
            if let Some(span) = span {
                in_string ^= has_odd_quotes(&bytes[searched..span.start]);
                searched = span.end;
                if !in_string {
                    found(span);
                }
            }
            at = end;
        }
        at += MAX_SAFE.len();
    }
}

/// The span of the digits around `at` with their sign, if they are such an integer or a string
/// holds what looks like one. Also where the digits end.
fn large_integer_at(bytes: &[u8], at: usize) -> (Option<Range<usize>>, usize) {
    let is_other = |byte: &u8| !byte.is_ascii_digit();
    let start = bytes[..at].iter().rposition(is_other).map_or(0, |before| before + 1);
    let end = bytes[at..].iter().position(is_other).map_or(bytes.len(), |len| at + len);
    let digits = &bytes[start..end];
    let start = start - usize::from(bytes[..start].ends_with(b"-"));
    let stands_alone = bytes[..start].last().is_none_or(|byte| b":,[ \t\r\n".contains(byte))
        && !matches!(bytes.get(end), Some(b'.' | b'e' | b'E'));
    let is_large = stands_alone && (digits.len(), digits) > (MAX_SAFE.len(), MAX_SAFE);
    (is_large.then_some(start..end), end)
}

/// Whether `bytes`, which do not start inside an escape, open or close a string on balance.
fn has_odd_quotes(bytes: &[u8]) -> bool {
    let (mut quotes, mut rest) = (count::quotes(bytes), bytes);
    while let Some(at) = memchr::memchr(b'\\', rest) {
        quotes -= usize::from(rest.get(at + 1) == Some(&b'"'));
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    quotes % 2 == 1
}
