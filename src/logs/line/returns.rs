//! Lines that end in a carriage return alone.
//!
//! A return is also white space in JSON, and turns up raw in strings. So it ends a line unless a
//! record is seen to go on past it.

use super::same_length_text;
use crate::parse::Machine;
use std::ops::Range;

/// How many times its length a text may be searched for records that span returns.
const PASSES: usize = 8;

/// Whether `line` has a return other than its last byte.
#[inline]
pub(in crate::logs) fn has_inner_return(line: &[u8]) -> bool {
    memchr::memchr(b'\r', line).is_some_and(|at| at + 1 < line.len())
}

/// The lines of `text`, each with its return.
#[cold]
pub(super) fn lines(text: &[u8], max_depth: usize) -> Vec<Range<usize>> {
    let spaced = same_length_text(text).replace('\r', " ");
    let (mut machine, mut budget) = (Machine::new(max_depth), PASSES * text.len());
    // Where the valid record ends that the line from `start` to `end` opens.
    let mut record_end = |start: usize, end: usize| {
        let opener = memchr::memchr(b'{', &text[start..end]).filter(|_| text[start] != b'[');
        let opener =
            start + opener.or((text[start] == b'[').then_some(0)).filter(|_| budget > 0)?;
        let mut whole = |from: usize| {
            machine.restart();
            budget = budget.saturating_sub(machine.feed(&spaced[from..], &mut ()).0);
            machine.is_done().then(|| from + machine.token_start())
        };
        // A bracket may be a prefix's, as in `[INFO] {`.
        let brace = memchr::memchr(b'{', &text[start..end]).map(|at| start + at);
        whole(opener).max(brace.filter(|brace| *brace > opener).and_then(whole))
    };
    let (mut lines, mut start, mut inside) = (Vec::new(), 0, None);
    let mut content = 0;
    for at in memchr::memchr_iter(b'\r', text) {
        let record = *inside.get_or_insert_with(|| record_end(start, at).unwrap_or(0));
        if content <= at {
            content = text.len() - text[at..].trim_ascii_start().len();
        }
        let goes_on =
            matches!(text.get(content), None | Some(b'"' | b'\'' | b'}' | b']' | b',' | b':'));
        if at > record && !goes_on || at == start && content < text.len() {
            lines.push(start..at + 1);
            (start, inside) = (at + 1, None);
        }
    }
    lines.push(start..text.len());
    lines
}
