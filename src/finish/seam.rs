//! Finds where a continuation joins what was received.
//!
//! A model is asked to begin by repeating the end of what we have. If `...the quick bro` is followed
//! by `the quick brown fox`, the repeated part shows that nothing was skipped or doubled, and the
//! seam is proved. That takes enough repeated text, and only one way to line it up.

use crate::json::{Json, floor_boundary, repeats};
use std::cell::LazyCell;

/// How many repeated bytes prove a seam.
const PROOF: usize = 32;
/// A shorter match may be chance, as when `hel` is followed by `lo`, and is not dropped.
const LIKELY_REPEAT: usize = 8;
/// The least and the most that a model is asked to repeat, in bytes.
const TAIL: (usize, usize) = (48, 1000);

/// How a continuation lines up with what was received.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Alignment {
    /// How many bytes or elements at the start of the continuation are not new.
    pub(crate) repeated: usize,
    pub(crate) proved: bool,
}

/// The length of each end of `received` that `given` starts with, longest first. This is the
/// Knuth-Morris-Pratt search, so repetitive input takes no longer than any other.
fn overlaps<T: Copy>(received: &[T], given: &[T], same: impl Fn(T, T) -> bool) -> Vec<usize> {
    let given = &given[..given.len().min(received.len())];
    // `border[n]` is the longest proper prefix of `given[..n]` that is also its suffix.
    let mut border = vec![0; given.len() + 1];
    let step = |mut matched: usize, next: T, border: &[usize]| loop {
        if given.get(matched).is_some_and(|expected| same(*expected, next)) {
            return matched + 1;
        } else if matched == 0 {
            return 0;
        }
        matched = border[matched];
    };
    for end in 1..given.len() {
        border[end + 1] = step(border[end], given[end], &border);
    }
    let end = &received[received.len() - given.len()..];
    let longest = end.iter().fold(0, |matched, next| step(matched, *next, &border));
    std::iter::successors(Some(longest), |length| Some(border[*length]))
        .take_while(|length| *length > 0)
        .collect()
}

fn text_overlaps(received: &str, given: &str) -> Vec<usize> {
    overlaps(received.as_bytes(), given.as_bytes(), |a, b| a == b)
}

/// The overlaps that are long enough to prove a seam, counting any blank that a server put first.
fn proofs(received: &str, given: &str) -> Vec<usize> {
    let after = |blank: usize| {
        let all = text_overlaps(received, &given[blank..]).into_iter();
        let long = all.filter(|length| *length >= PROOF.min(received.len()));
        Some(long.map(|length| blank + length).collect::<Vec<_>>()).filter(|long| !long.is_empty())
    };
    let blanks = [given, given.trim_start_matches(['\r', '\n']), given.trim_start()];
    blanks.into_iter().find_map(|rest| after(given.len() - rest.len())).unwrap_or_default()
}

/// Whether `given` starts with enough of the end of `received` to be meant as its continuation.
pub(crate) fn repeats_end(received: &str, given: &str) -> bool {
    !proofs(received, given).is_empty()
}

/// `text` up to its last whole line, since a model that is given half a word takes it for a whole
/// one. Something is always dropped, so that a model which only closes the text shows itself. If
/// the line is longer than `reach` bytes, or the only one, this goes back to a whole word.
pub(crate) fn whole_lines(text: &str, reach: usize) -> &str {
    let written = text.trim_end();
    let floor = floor_boundary(written, text.len().saturating_sub(reach));
    let last = written.char_indices().next_back().map_or(0, |(at, _)| at);
    let after = |gap: char| written[floor..].rfind(gap).map(|at| floor + at + 1);
    &text[..after('\n').or_else(|| after(' ')).unwrap_or(last)]
}

/// The end of `text` that a model is asked to repeat. It starts at a line or a word if it can, and
/// reaches back until it occurs only once.
pub(crate) fn tail(text: &str) -> &str {
    let from = |length: usize| {
        let at = floor_boundary(text, text.len().saturating_sub(length));
        let near = floor_boundary(text, at.saturating_sub(TAIL.0));
        let gap = text[near..at].rfind('\n').or(text[near..at].rfind(' ').filter(|_| near > 0));
        &text[gap.map_or(if near == 0 { 0 } else { at }, |gap| near + gap + 1)..]
    };
    let is_clear = |tail: &&str| {
        text.find(*tail) == Some(text.len() - tail.len())
            && proofs(text, tail).len() == 1
            && !tail.starts_with(['`', '"'])
    };
    (TAIL.0..TAIL.1).step_by(TAIL.0).map(from).find(is_clear).unwrap_or(from(TAIL.0))
}

/// Lines up a continuation of a string. Without proof, it makes the likeliest join.
pub(crate) fn align_text(received: &str, given: &str) -> Alignment {
    let proofs = proofs(received, given);
    let tail = LazyCell::new(|| tail(received));
    // If lines end alike, a short overlap may as well be the end of an earlier one.
    let is_placed = |length: usize| {
        let repeated = given[..length].trim_start();
        received.find(repeated) == Some(received.len() - repeated.len())
            || repeated.len() >= tail.trim_start().len()
    };
    if let [only] = proofs[..]
        && is_placed(only)
    {
        return unless_restarted(received, given, only);
    }
    let tail = *tail;
    let repeated = match proofs[..] {
        [longest, ..] => {
            if proofs.contains(&tail.len()) {
                tail.len()
            } else {
                longest
            }
        }
        // A remark may come before the tail.
        [] => given.find(tail).filter(|_| tail.len() >= PROOF).map_or_else(
            || {
                let line = received.len() - received.rfind('\n').map_or(0, |at| at + 1);
                let is_likely = |length: &usize| *length >= LIKELY_REPEAT || *length == line;
                text_overlaps(received, given).into_iter().find(is_likely).unwrap_or(0)
            },
            |at| at + tail.len(),
        ),
    };
    Alignment { repeated, proved: false }
}

/// As [`align_text`], but the last line of `received` is proof enough if it is like no other. That
/// holds only if the model was shown nothing after that line, and so cannot have started there by
/// any other instruction.
pub(super) fn align_lines(received: &str, given: &str) -> Alignment {
    let aligned = align_text(received, given);
    let start = received.strip_suffix('\n').and_then(|rest| rest.rfind('\n')).map(|at| at + 1);
    let is_proof = |start: &usize| {
        let line = &received[*start..];
        line.len() >= LIKELY_REPEAT
            && line.len() == aligned.repeated
            && received.find(line) == Some(*start)
            && given.starts_with(line)
    };
    match start.filter(is_proof) {
        Some(_) if !aligned.proved => unless_restarted(received, given, aligned.repeated),
        _ => aligned,
    }
}

/// Proves the seam after `repeated` bytes, unless the model starts again there: with all that was
/// `received`, or with the tail once more.
fn unless_restarted(received: &str, given: &str, repeated: usize) -> Alignment {
    let (added, tail) = (&given[repeated..], tail(received).trim_start());
    let after_all = added.find(received).map(|at| &added[at + received.len()..]);
    let after_tail = added.trim_start().strip_prefix(tail).filter(|_| tail.len() >= LIKELY_REPEAT);
    match after_all.filter(|_| received.len() >= PROOF).or(after_tail) {
        Some(rest) => Alignment { repeated: given.len() - rest.len(), proved: false },
        None => Alignment { repeated, proved: true },
    }
}

/// Lines up the text that followed a prefill, which is exact. But a server that ignores prefills
/// lets its model repeat the tail, which would be doubled.
pub(crate) fn align_prefilled(received: &str, added: &str) -> Alignment {
    // Text that repeats itself may well go on with what it ends in.
    let is_periodic = |end: &str| {
        received.find(end) < Some(received.len().saturating_sub(end.len()))
            || text_overlaps(end, end)
                .iter()
                .any(|length| (end.len() / 2..end.len()).contains(length))
    };
    match proofs(received, added)[..] {
        [repeated] if repeated >= LIKELY_REPEAT && !is_periodic(added[..repeated].trim_start()) => {
            Alignment { repeated, proved: false }
        }
        [] => unless_restarted(received, added, 0),
        _ => Alignment { repeated: 0, proved: true },
    }
}

/// Lines up a continuation of a list with its `whole` elements. Repeats are dropped only here, at
/// the seam, since a list may well have equal elements.
pub(crate) fn align_list(whole: &[Json<'_>], given: &[Json<'_>]) -> Alignment {
    let given = &given[..given.iter().take_while(|item| item.is_whole).count()];
    let all = overlaps(whole, given, repeats);
    let longest = all.first().copied().unwrap_or(0);
    // In a run of equal elements, the likeliest is the one repeat that was asked for.
    let repeated = if all.len() == longest { longest.min(1) } else { longest };
    Alignment { repeated, proved: all.len() == 1 }
}

/// Lines up the elements that followed a prefill. A model that writes the last row again may have
/// meant that, so the row is kept, but only a list that repeated rows before is believed.
pub(crate) fn align_prefilled_list(whole: &[Json<'_>], added: &[Json<'_>]) -> Alignment {
    let is_echo = whole
        .last()
        .zip(added.first())
        .is_some_and(|(last, next)| last.is_container() && next.is_whole && repeats(*next, *last));
    let proved = !is_echo || whole.windows(2).any(|pair| repeats(pair[0], pair[1]));
    Alignment { repeated: 0, proved }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlaps_are_those_of_a_plain_search() {
        let word =
            |bits: usize, length: usize| (0..length).map(|at| bits >> at & 1).collect::<Vec<_>>();
        for (received, given) in
            (0..64).flat_map(|a| (0..128).map(move |b| (word(a, 6), word(b, 7))))
        {
            let plain: Vec<_> =
                (1..=6).rev().filter(|n| received.ends_with(&given[..*n])).collect();
            assert_eq!(overlaps(&received, &given, |a, b| a == b), plain);
        }
    }

    #[test]
    fn a_short_last_line_proves_the_seam_only_if_it_is_like_no_other() {
        let proved = |received| align_lines(received, "Mars,4,2\nJupiter,5,95\n").proved;
        assert!(proved("name,order,moons\nVenus,2,0\nEarth,3,1\nMars,4,2\n"));
        assert!(!proved("name,order,moons\nMars,4,2\nEarth,3,1\nMars,4,2\n"));
    }

    #[test]
    fn an_ending_that_other_lines_share_proves_no_seam() {
        let ending = "and a few more words, as on every line\n";
        let text: String = (0..9).map(|n| format!("entry {n} {ending}")).collect();
        assert!(!align_text(&text, &format!("{ending}entry 8 and a")).proved);
        assert!(align_text(&text, &format!("8 {ending}entry 9 and a")).proved);
    }

    #[test]
    fn repeating_the_tail_proves_the_seam_wherever_the_cut_is() {
        let text: String =
            (0..40).map(|n| format!("é{n} = [\n{}]\n", "  0, 0, 0,\n".repeat(n % 9))).collect();
        for (cut, _) in text.char_indices().skip(1) {
            let repeated = tail(&text[..cut]).len();
            assert_eq!(
                align_text(&text[..cut], &text[cut - repeated..]),
                Alignment { repeated, proved: true },
                "{cut}"
            );
        }
    }
}
