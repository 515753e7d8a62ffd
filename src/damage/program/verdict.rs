//! Which outcomes are faults, which are design choices, and which two are the same.

use super::case::{Case, Class, Form};
use super::topic::{self, Keep, Topic};
use crate::damage::harness::Outcome;
use crate::damage::judge::Tolerance;
use crate::damage::{Answer, Damage, Document, Fault, Mistake};
use crate::parse::RepairKind;
use serde::de::IgnoredAny;
use serde_json::Deserializer;

/// What is wrong with an outcome.
#[derive(Default)]
pub(super) struct Verdict {
    pub(super) mistakes: Vec<Mistake>,
    /// The design choice that accounts for what else would be a mistake.
    pub(super) choice: Option<Topic>,
}

impl Case {
    /// `heeds_warnings` says whether an answer's doubt counts.
    pub(super) fn judge(&self, outcome: &Outcome, heeds_warnings: bool) -> Verdict {
        let chosen = |topic| Verdict { mistakes: Vec::new(), choice: Some(topic) };
        let failed = |fault| Verdict { mistakes: vec![Mistake::of(fault)], choice: None };
        match (outcome, &self.form) {
            // A reader of several values may find none in noise, as jq does in blank input.
            (Outcome::Answer(answer), Form::Noise(_)) if answer.json.trim_ascii().is_empty() => {
                Verdict::default()
            }
            (Outcome::Answer(answer), Form::Noise(_) | Form::Deep(..)) => {
                let is_json = is_loosely_json(&answer.json, Topic::Ambiguous);
                if is_json { Verdict::default() } else { failed(Fault::Invalid) }
            }
            (Outcome::Answer(answer), _) => {
                self.judge_answer(&answer.json, heeds_warnings && answer.doubts() == Some(true))
            }
            (Outcome::Refusal, Form::Whole) => {
                let size = Some(self.topic()).filter(|topic| *topic == Topic::Size);
                let raised = Topic::OF_VALID.into_iter().filter(|topic| self.raises(*topic));
                match raised.chain(size).collect::<Vec<_>>()[..] {
                    [] => failed(Fault::Refused),
                    [topic] => chosen(topic),
                    // Any of them may be the reason.
                    _ => Verdict::default(),
                }
            }
            (Outcome::Refusal | Outcome::Failure(Fault::Hang, _), Form::Deep(..)) => {
                chosen(Topic::Depth)
            }
            // A strict parser is sound.
            (Outcome::Refusal, _) => Verdict::default(),
            (Outcome::Failure(fault, _), _) => failed(*fault),
        }
    }

    /// Whether the original leaves a parser a choice about `topic`. A whole surrogate pair does not.
    fn raises(&self, topic: Topic) -> bool {
        match topic {
            Topic::Surrogates => topic::has_lone_surrogate(&self.original),
            _ => topic.is_in(&self.original),
        }
    }

    /// Judges strictly, and then allows one design choice after another.
    fn judge_answer(&self, json: &[u8], is_warned: bool) -> Verdict {
        let (expected, received, damage) = match &self.form {
            // A program may trim its input, and then cannot know that a last number is whole.
            Form::Cut(_) => (&self.original, self.input().trim_ascii_end().len(), None),
            Form::Damaged(damaged, _) => (damaged.expected(), usize::MAX, Some(damaged.damage())),
            _ => (&self.original, usize::MAX, None),
        };
        let (mut answer, mut tolerance) = (Answer::from(json.to_vec()), Tolerance::USUAL);
        let mut verdict = Verdict { mistakes: expected.judge(received, &answer), choice: None };
        if verdict.mistakes.is_empty() {
            return verdict;
        }
        if self.raises(Topic::BigNumbers) {
            if verdict.is_invalid() {
                answer = with_finite_numbers(json).into();
            }
            tolerance.same_number = topic::fits_double;
            verdict.allow(Topic::BigNumbers, expected.judge_within(tolerance, received, &answer));
        }
        if self.class() == Class::Cut {
            tolerance.placeholders = true;
            verdict.allow(Topic::Placeholders, expected.judge_within(tolerance, received, &answer));
        }
        if self.raises(Topic::DuplicateKeys) && self.class() == Class::Valid {
            for keep in [Keep::First, Keep::Last] {
                let read = topic::without_duplicates(expected, keep);
                let mistakes = read.judge_within(tolerance, received, &answer);
                if mistakes.is_empty() {
                    verdict.allow(Topic::DuplicateKeys, mistakes);
                }
            }
        }
        // A validator may take a byte order mark, and then print its input.
        if matches!(damage, Some(Damage::Needs(RepairKind::Bom | RepairKind::Utf16)))
            && json.trim_ascii() == self.input().trim_ascii()
        {
            verdict.allow(Topic::Ambiguous, Vec::new());
        }
        // A parser may stop after one value, which in `"a":1}` is the key.
        if damage.is_some()
            && let Some(first) = first_value(self.input())
            && first.judge_within(tolerance, usize::MAX, &answer).is_empty()
        {
            verdict.allow(Topic::Ambiguous, Vec::new());
        }
        let unsettled = damage
            .and_then(Topic::of_damage)
            .or(self.raises(Topic::Surrogates).then_some(Topic::Surrogates));
        match unsettled {
            Some(topic) if is_loosely_json(json, topic) => verdict.allow(topic, Vec::new()),
            // A warning excuses any mend, but of a cut only the unfinished value.
            _ if is_warned && !verdict.is_invalid() => {
                let mut mistakes = verdict.mistakes.clone();
                mistakes.retain(|mistake| damage.is_none() && mistake.fault != Fault::Unfinished);
                verdict.allow(Topic::Warned, mistakes);
            }
            _ => {}
        }
        verdict
    }
}

impl Verdict {
    fn is_invalid(&self) -> bool {
        self.mistakes.iter().any(|mistake| mistake.fault == Fault::Invalid)
    }

    /// Takes the mistakes that are left if a choice about `topic` is allowed.
    fn allow(&mut self, topic: Topic, left: Vec<Mistake>) {
        if left != self.mistakes {
            *self = Self { mistakes: left, choice: Some(topic) };
        }
    }
}

/// What is wrong with the outcome of an input in chunks, given that of the input in one piece.
pub(super) fn split_fault(split: &Outcome, whole: &Outcome) -> Option<Fault> {
    let fault = split.split_fault(whole)?;
    // The order of a hash map's members may differ from one answer to the next.
    let is_respelled = matches!((split, whole), (Outcome::Answer(a), Outcome::Answer(b))
        if a.doubts() == b.doubts() && agree(split, whole));
    (!is_respelled).then_some(fault)
}

/// Whether two outcomes differ in spelling at most.
pub(super) fn agree(a: &Outcome, b: &Outcome) -> bool {
    let (a, b) = match (a, b) {
        _ if a == b => return true,
        (Outcome::Answer(a), Outcome::Answer(b)) => (&a.json, &b.json),
        (Outcome::Failure(a, _), Outcome::Failure(b, _)) => return a == b,
        _ => return false,
    };
    let exact = Tolerance { same_number: topic::is_same_number, placeholders: false };
    let same =
        |a: Document, b: Document| a.judge_within(exact, usize::MAX, &b.text().into()).is_empty();
    let dense = |json: &[u8]| json.split(u8::is_ascii_whitespace).collect::<Vec<_>>().concat();
    match (Document::from_bytes(a), Document::from_bytes(b)) {
        (Some(a), Some(b)) => same(a, b),
        (None, None) => match [a, b].map(|json| Document::new(with_finite_numbers(json))) {
            [Ok(a), Ok(b)] => same(a, b),
            _ => dense(a) == dense(b),
        },
        _ => false,
    }
}

/// Output with Python's and JavaScript's names for numbers spelled as JSON.
fn with_finite_numbers(json: &[u8]) -> String {
    String::from_utf8_lossy(json).replace("Infinity", "1e999").replace("NaN", "null")
}

/// Whether output is JSON, apart from what an input about `topic` may pass on to it: bytes that
/// are not UTF-8, numbers that are not finite, or several values.
fn is_loosely_json(json: &[u8], topic: Topic) -> bool {
    let text = with_finite_numbers(json);
    let values: Result<Vec<IgnoredAny>, _> = Deserializer::from_str(&text).into_iter().collect();
    values.is_ok_and(|values| values.len() == 1 || values.len() > 1 && topic == Topic::Ambiguous)
}

/// The whole value that `input` starts with, if it starts with one.
fn first_value(input: &[u8]) -> Option<Document> {
    let mut values = Deserializer::from_slice(input).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    Document::from_bytes(&input[..values.byte_offset()])
}
