//! Whether the model made a call in its text, or only wrote about it.
//!
//! A call is made when the template's marker opens it in the reply's own voice: not in code, in a
//! quotation, in the middle of a sentence, or after a tool's result. A call without a marker, or in
//! a code fence, is made only when the reply says nothing else.

use super::text_call::TextCall;
use crate::json::floor_boundary;

const QUOTED: &str =
    "the call is in a code block or a quotation, so the model may not have made it";
const AFTER_RESULT: &str = "the call follows a tool's result, or a turn, that the model made up";
const IN_PROSE: &str = "the call is part of the reply's prose, so the model may not have made it";

/// Words that add a doubt, in the sentence that leads into a call or in the text after it.
const REFUSALS: [&str; 6] =
    [" will not ", " won't ", " not going to ", " refuse ", " not run ", " not execute "];
/// The same, only in that sentence, whose end is `$`.
const INTRODUCTIONS: [&str; 8] = [
    " for example ",
    " for instance ",
    " example $",
    " example of ",
    " example call ",
    " like this ",
    " would be ",
    " would call ",
];
/// How a line starts when a model that has no tag for a tool's result makes one up.
const RESULT_LABELS: [&str; 7] =
    ["observation:", "result:", "output:", "tool result", "tool response", "tool output", "user:"];

/// Where a call is in the prose.
#[derive(Clone, Copy, Debug)]
struct Place {
    call: usize,
    offset: usize,
    needs_silence: bool,
    is_in_sentence: bool,
}

/// The reply's text without its reasoning, calls and markers.
#[derive(Clone, Debug, Default)]
pub(super) struct Prose {
    text: String,
    /// How much of it the fields below describe.
    seen: usize,
    line: Line,
    /// The character and the length of the code fence that is open.
    fence: Option<(char, usize)>,
    has_words: bool,
    /// Where a tool's result begins.
    result: Option<usize>,
    places: Vec<Place>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Line {
    has_begun: bool,
    is_quotation: bool,
    is_in_code: bool,
    /// It has words, and no full stop has followed them.
    is_in_sentence: bool,
}

impl Prose {
    #[inline]
    pub(super) fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Notes that a tool's result, or another turn, begins here.
    pub(super) fn begin_result(&mut self) {
        self.result.get_or_insert(self.text.len());
    }

    /// Why a call that began here would not be made, if that is plain already.
    pub(super) fn quoting(&mut self) -> Option<&'static str> {
        self.catch_up();
        let is_quoted = self.line.is_in_code
            || self.line.is_quotation
            || self.fence.is_some() && self.has_words;
        self.result.map(|_| AFTER_RESULT).or(is_quoted.then_some(QUOTED))
    }

    /// Notes that the call numbered `call` begins here.
    pub(super) fn place(&mut self, call: usize, is_announced: bool) {
        self.catch_up();
        self.places.push(Place {
            call,
            offset: self.text.len(),
            needs_silence: !is_announced || self.fence.is_some(),
            is_in_sentence: self.line.is_in_sentence,
        });
    }

    fn catch_up(&mut self) {
        while self.seen < self.text.len() {
            let (start, rest) = (self.seen, &self.text[self.seen..]);
            let whole = rest.split_inclusive('\n').next().unwrap_or(rest);
            self.seen += whole.len();
            let mut part = whole.trim();
            if !part.is_empty() && !std::mem::replace(&mut self.line.has_begun, true) {
                self.line.is_quotation =
                    self.fence.is_none() && part.starts_with("> ") || part == ">";
                let has_label = |label: &&str| {
                    let line = part.trim_start_matches(['*', '#', ' ']);
                    line.get(..label.len()).is_some_and(|start| start.eq_ignore_ascii_case(label))
                };
                if !self.places.is_empty() && RESULT_LABELS.iter().any(has_label) {
                    self.result.get_or_insert(start);
                }
                part = after_fence(part, &mut self.fence);
            }
            let ticks = part.split(|c| c != '`').filter(|run| !run.is_empty()).count();
            self.line.is_in_code ^= self.fence.is_none() && ticks % 2 == 1;
            let has_words = part.contains(char::is_alphanumeric);
            self.has_words |= has_words;
            self.line.is_in_sentence |= has_words;
            self.line.is_in_sentence &= !part.ends_with(['.', '!', '?', '。', '！', '？']);
            if whole.ends_with('\n') {
                self.line = Line::default();
            }
        }
    }

    /// Marks the calls that the text around them, now that it is all there, shows were not made.
    pub(super) fn judge(&mut self, calls: &mut [TextCall]) {
        self.catch_up();
        let groups: Vec<_> = self.places.chunk_by(|a, b| a.offset == b.offset).collect();
        for (at, group) in groups.iter().enumerate() {
            let Place { offset, is_in_sentence, .. } = group[0];
            let start = at.checked_sub(1).map_or(0, |before| groups[before][0].offset);
            let next = groups.get(at + 1).map(|next| next[0].offset);
            let end = next.into_iter().chain(self.result).min().unwrap_or(self.text.len());
            let (before, after) = (&self.text[start..offset], &self.text[offset..end.max(offset)]);
            let line_goes_on = after.split('\n').next().is_some_and(|rest| !rest.trim().is_empty());
            let is_told =
                is_in_sentence && line_goes_on || is_disowned(before, after, is_in_sentence);
            for place in *group {
                if is_told || place.needs_silence && self.has_words {
                    calls[place.call].not_made.get_or_insert(IN_PROSE);
                }
            }
        }
    }
}

/// Opens or closes the code fence that `line` starts with, and gives the rest of the line.
fn after_fence<'a>(line: &'a str, fence: &mut Option<(char, usize)>) -> &'a str {
    let Some(mark) = line.chars().next().filter(|c| matches!(c, '`' | '~')) else { return line };
    let rest = line.trim_start_matches(mark);
    let len = line.len() - rest.len();
    match *fence {
        None if len >= 3 && !rest.contains('`') => *fence = Some((mark, len)),
        Some((open, least)) if open == mark && len >= least && rest.is_empty() => *fence = None,
        _ => return line,
    }
    // The language is no word of the reply.
    rest.trim_start().trim_start_matches(|c: char| !c.is_whitespace())
}

/// Whether the words around a call say that it is an example, or one that the model will not make.
fn is_disowned(before: &str, after: &str, is_in_sentence: bool) -> bool {
    const REACH: usize = 240;
    let before = before.trim_end();
    let leads_in = is_in_sentence || before.ends_with(':');
    let near = &before[floor_boundary(before, before.len().saturating_sub(REACH))..];
    let sentence = near.rsplit('\n').next().and_then(|line| line.rsplit(". ").next());
    let lead = words(sentence.filter(|_| leads_in).unwrap_or_default()) + "$";
    let sequel = words(&after[..floor_boundary(after, REACH)]);
    REFUSALS.iter().chain(&INTRODUCTIONS).any(|phrase| lead.contains(phrase))
        || REFUSALS.iter().chain(&[" an example "]).any(|phrase| sequel.contains(phrase))
}

/// The words of `text` in lower case, with one space on each side of each.
fn words(text: &str) -> String {
    let words =
        text.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    words.fold(" ".into(), |all, word| all + &word.to_lowercase().replace('’', "'") + " ")
}
