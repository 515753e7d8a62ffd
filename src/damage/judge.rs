//! Compares what a function gave with what was sent.

use super::Document;
use super::document::{Node, ValueType, decode};
use crate::complete::{Recovery, Status};
use crate::sort::sort_by_key;

named_enum! {
    /// What can be wrong with an [`Answer`].
    #[derive(PartialOrd, Ord)]
    pub enum Fault {
        /// The function panicked.
        Panic = "panic",
        /// A signal ended the program. Only `suture fuzz` can see this.
        Crash = "crash",
        /// The program did not finish. Only `suture fuzz` can see this.
        Hang = "hang",
        /// Its output is not JSON.
        Invalid = "invalid",
        /// A value or key that was never sent, and is not the start of one that was.
        Wrong = "wrong",
        /// A value that had arrived whole is missing, null or called unknown.
        Lost = "lost",
        /// The output depends on how the input was split.
        Chunking = "chunking",
        /// The value or key that the cut fell in is given as far as it got, or as a placeholder,
        /// with no flag. Parsers made for display do this by design.
        Unfinished = "unfinished",
        /// The answer has a report, and something is missing that it does not mention.
        Unreported = "unreported",
        /// The function gave nothing.
        Refused = "refused",
    }
}

/// A [`Fault`] of one answer, and a place that has it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mistake {
    /// What is wrong.
    pub fault: Fault,
    /// The JSON Pointer of the place, which is empty for the answer as a whole.
    pub path: String,
}

impl Mistake {
    pub(super) fn of(fault: Fault) -> Self {
        Self { fault, path: String::new() }
    }
}

impl std::fmt::Display for Mistake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at {:?}", self.fault, self.path)
    }
}

/// What a function under test gave: JSON text, and any doubts that it reported.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Answer {
    pub(crate) json: Vec<u8>,
    /// Functions that report are held to it; the others are not blamed for each gap.
    report: Option<Doubts>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Doubts {
    unknown: Vec<String>,
    open: Vec<String>,
    guessed: bool,
    /// The lists are not complete.
    unlisted: bool,
}

impl Answer {
    /// Flags the value at a JSON Pointer as not received whole.
    pub fn unknown(mut self, path: impl Into<String>) -> Self {
        self.report.get_or_insert_default().unknown.push(path.into());
        self
    }

    /// Flags the container at a JSON Pointer as one that may have had more in it.
    pub fn open(mut self, path: impl Into<String>) -> Self {
        self.report.get_or_insert_default().open.push(path.into());
        self
    }

    /// Says whether damaged text had more than one reading.
    pub fn guessed(mut self, guessed: bool) -> Self {
        self.report.get_or_insert_default().guessed = guessed;
        self
    }

    /// Whether it admits any doubt, if it can.
    pub(super) fn doubts(&self) -> Option<bool> {
        self.report.as_ref().map(|doubts| *doubts != Doubts::default())
    }

    fn flags(&self, path: &str, list: impl Fn(&Doubts) -> &[String]) -> bool {
        let listed = |doubts: &Doubts| list(doubts).iter().any(|flagged| flagged == path);
        self.report.as_ref().is_some_and(listed)
    }
}

impl From<Vec<u8>> for Answer {
    fn from(json: Vec<u8>) -> Self {
        Self { json, report: None }
    }
}

impl From<String> for Answer {
    fn from(json: String) -> Self {
        json.into_bytes().into()
    }
}

impl From<&str> for Answer {
    fn from(json: &str) -> Self {
        json.to_owned().into()
    }
}

impl From<serde_json::Value> for Answer {
    fn from(value: serde_json::Value) -> Self {
        value.to_string().into()
    }
}

impl From<Recovery> for Answer {
    fn from(recovery: Recovery) -> Self {
        (&recovery).into()
    }
}

impl From<&Recovery> for Answer {
    fn from(recovery: &Recovery) -> Self {
        let (unknown, open, counts) = (recovery.unknown(), recovery.open(), recovery.counts());
        let doubts = Doubts {
            unknown: unknown.iter().map(|entry| entry.path.clone()).collect(),
            open: open.iter().map(|entry| entry.path.clone()).collect(),
            guessed: recovery.status() == Status::Guessed,
            unlisted: counts.unknown > unknown.len() || counts.open > open.len(),
        };
        Self { json: recovery.json().into(), report: Some(doubts) }
    }
}

impl Document {
    /// What is wrong with `answer` as a reading of this document's first `received` bytes: each
    /// fault once, the gravest first.
    ///
    /// Spelling and the order of members do not count. Integers of up to 18 digits must be equal,
    /// and other numbers as near as an `f64` reader gets.
    pub fn judge(&self, received: usize, answer: &Answer) -> Vec<Mistake> {
        self.judge_within(Tolerance::USUAL, received, answer)
    }

    pub(super) fn judge_within(
        &self,
        tolerance: Tolerance,
        received: usize,
        answer: &Answer,
    ) -> Vec<Mistake> {
        let Some(got) = &Self::from_bytes(&answer.json) else {
            return vec![Mistake::of(Fault::Invalid)];
        };
        let mut judge =
            Judge { sent: self, got, received, answer, tolerance, mistakes: Vec::new() };
        let mut pairs = vec![(0, 0)];
        while let Some((sent, got)) = pairs.pop() {
            judge.compare(sent, got, &mut pairs);
        }
        sort_by_key(&mut judge.mistakes, |mistake| mistake.fault);
        judge.mistakes
    }
}

/// How far an answer may be from what was sent.
#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    /// Whether the second text, which can be any JSON value, will do for the first, a number.
    pub(super) same_number: fn(&str, &str) -> bool,
    /// Whether an unflagged `null` may stand for a value that was cut.
    pub(super) placeholders: bool,
}

impl Tolerance {
    pub(super) const USUAL: Self = Self { same_number: is_near, placeholders: false };
}

struct Judge<'a> {
    sent: &'a Document,
    got: &'a Document,
    received: usize,
    answer: &'a Answer,
    tolerance: Tolerance,
    mistakes: Vec<Mistake>,
}

impl Judge<'_> {
    fn blame(&mut self, fault: Fault, document: &Document, index: usize) {
        let excused = matches!(fault, Fault::Unfinished | Fault::Unreported)
            && self.answer.report.as_ref().is_some_and(|doubts| doubts.unlisted);
        if !excused && self.mistakes.iter().all(|known| known.fault != fault) {
            self.mistakes.push(Mistake { fault, path: document.path(index) });
        }
    }

    fn is_unknown(&self, sent: usize) -> bool {
        self.answer.report.as_ref().is_some_and(|doubts| !doubts.unknown.is_empty())
            && self.answer.flags(&self.sent.path(sent), |doubts| &doubts.unknown)
    }

    /// A number is not known to be whole until something follows it.
    fn is_whole(&self, node: &Node) -> bool {
        self.received >= self.sent.text().len()
            || self.received >= node.span.end + usize::from(node.value_type == ValueType::Number)
    }

    /// Whether it is whole, or has anything whole in it.
    fn has_arrived(&self, node: &Node) -> bool {
        let mut firsts = std::iter::successors(Some(node), |node| self.sent.children(node).next());
        firsts.any(|node| self.is_whole(node))
    }

    fn compare(&mut self, sent_at: usize, got_at: usize, pairs: &mut Vec<(usize, usize)>) {
        let (sent, got) = (&self.sent.nodes[sent_at], &self.got.nodes[got_at]);
        if sent.is_container() && sent.value_type == got.value_type {
            return self.compare_children(sent_at, got_at, pairs);
        }
        let (sent_text, got_text) = (self.sent.spelling(sent), self.got.spelling(got));
        let same = sent_text == got_text
            || match (sent.value_type, got.value_type) {
                (ValueType::String, ValueType::String) => decode(sent_text) == decode(got_text),
                (ValueType::Number, _) => (self.tolerance.same_number)(sent_text, got_text),
                _ => false,
            };
        let fault = if self.has_arrived(sent) {
            match same {
                // A duplicate key shares its path with the member that was cut.
                true if !self.is_unknown(sent_at) || !self.sent.is_portable() => return,
                false if got_text != "null" => Fault::Wrong,
                _ => Fault::Lost,
            }
        } else {
            let begun = self.received > sent.span.start;
            let unfinished = match (sent.value_type, got.value_type) {
                _ if same || self.tolerance.placeholders && got_text == "null" => return,
                (ValueType::String, ValueType::String) => {
                    decode(sent_text).starts_with(&decode(got_text))
                }
                (ValueType::Number, ValueType::Number) => begun,
                _ => got_text == "null" || !begun && got_text == "\"\"",
            };
            match unfinished {
                true if self.is_unknown(sent_at) => return,
                true => Fault::Unfinished,
                false => Fault::Wrong,
            }
        };
        self.blame(fault, self.sent, sent_at);
    }

    fn compare_children(&mut self, sent_at: usize, got_at: usize, pairs: &mut Vec<(usize, usize)>) {
        let (sent, got) = (self.sent, self.got);
        // Elements have no key, so they pair up in order, as duplicate keys do.
        let mut unpaired = std::collections::BTreeMap::<_, Vec<usize>>::new();
        for child in got.nodes[got_at].children.clone().rev() {
            unpaired.entry(got.key(&got.nodes[child])).or_default().push(child);
        }
        let (mut gap, mut cut_key) = (false, None);
        for child in sent.nodes[sent_at].children.clone() {
            let node = &sent.nodes[child];
            if let Some(twin) = unpaired.get_mut(&sent.key(node)).and_then(Vec::pop) {
                pairs.push((child, twin));
            } else if self.has_arrived(node) {
                self.blame(Fault::Lost, sent, child);
            } else {
                gap = gap || !self.is_unknown(child);
                if node.key.as_ref().is_some_and(|key| key.contains(&self.received)) {
                    cut_key = sent.key(node);
                }
            }
        }
        if gap
            && self.answer.report.is_some()
            && !self.answer.flags(&sent.path(sent_at), |doubts| &doubts.open)
        {
            self.blame(Fault::Unreported, sent, sent_at);
        }
        for (key, extras) in unpaired {
            let begins = key.zip(cut_key.as_ref()).is_some_and(|(key, cut)| cut.starts_with(&key));
            if let Some(&extra) = extras.first() {
                self.blame(if begins { Fault::Unfinished } else { Fault::Wrong }, got, extra);
            }
        }
    }
}

pub(super) fn is_near(a: &str, b: &str) -> bool {
    let integer =
        |text: &str| text.parse::<i64>().ok().filter(|n| n.unsigned_abs() < 10u64.pow(18));
    match (integer(a).zip(integer(b)), a.parse::<f64>(), b.parse::<f64>()) {
        (Some((a, b)), ..) => a == b,
        // serde_json may be off in the last bits.
        (None, Ok(a), Ok(b)) => a == b || (a - b).abs() / a.abs() <= 4.0 * f64::EPSILON,
        _ => false,
    }
}
