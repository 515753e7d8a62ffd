//! One input for a program: what is known of its answer, and the smaller inputs that are like it.

use super::topic::{self, Keep, LEAST_SIZE, Topic};
use crate::damage::harness::Outcome;
use crate::damage::judge::Tolerance;
use crate::damage::shrink::{Edit, parts, shrinks, slivers};
use crate::damage::{Answer, Damage, Damaged, Document, Fault, Mistake};
use crate::parse::RepairKind;
use crate::sort::sort_by_key;
use arbitrary::Unstructured;
use serde::de::IgnoredAny;

/// At how many places a smaller document gets the damage that a larger one had.
const PLACES: u8 = 4;

named_enum! {
    /// The rows of the table.
    #[derive(PartialOrd, Ord)]
    pub enum Class {
        /// JSON, however awkward.
        Valid = "valid",
        /// The start of some JSON.
        Cut = "cut",
        /// Anything else.
        Damaged = "damaged",
    }
}

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub(super) original: Document,
    pub(super) form: Form,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    Whole,
    /// The first so many bytes.
    Cut(usize),
    /// With the byte that chose the style of the damage.
    Damaged(Box<Damaged>, u8),
    /// Bytes with no known answer, which must only do no harm.
    Noise(Vec<u8>),
    /// The original nested in itself more times than a [`Document`] can be. It too must only do no
    /// harm, and a sound parser may be slow on it.
    Deep(Vec<u8>, usize),
}

/// What is wrong with an outcome.
#[derive(Default)]
pub(super) struct Verdict {
    pub(super) mistakes: Vec<Mistake>,
    /// The design choice that accounts for what else would be a mistake.
    pub(super) choice: Option<Topic>,
}

impl Case {
    pub(super) fn whole(original: Document) -> Self {
        Self { original, form: Form::Whole }
    }

    /// There is none of a lone scalar, since the start of a number is valid JSON too.
    pub(super) fn cut(original: Document, len: usize) -> Option<Self> {
        let is_cut = original.nodes[0].is_container() && original.cuts().contains(&len);
        is_cut.then_some(Self { original, form: Form::Cut(len) })
    }

    pub(super) fn damaged(damaged: Damaged, style: u8) -> Self {
        Self { original: damaged.original().clone(), form: Form::Damaged(damaged.into(), style) }
    }

    /// `original` is a container with one value in it, which is 0.
    pub(super) fn deep(original: Document, levels: usize) -> Self {
        let (open, close) = original.text().split_once('0').unwrap_or_default();
        let text = open.repeat(levels) + "0" + &close.repeat(levels);
        Self { original, form: Form::Deep(text.into(), levels) }
    }

    pub(super) fn input(&self) -> &[u8] {
        match &self.form {
            Form::Whole => self.original.text().as_bytes(),
            Form::Cut(len) => &self.original.text().as_bytes()[..*len],
            Form::Damaged(damaged, _) => damaged.bytes(),
            Form::Noise(bytes) | Form::Deep(bytes, _) => bytes,
        }
    }

    pub(super) fn class(&self) -> Class {
        match self.form {
            Form::Whole | Form::Deep(..) => Class::Valid,
            Form::Cut(_) => Class::Cut,
            Form::Damaged(..) | Form::Noise(_) => Class::Damaged,
        }
    }

    pub(super) fn is_deep(&self) -> bool {
        matches!(self.form, Form::Deep(..))
    }

    /// What a disagreement is about, as far as the input shows without a look at its values.
    pub(super) fn topic(&self) -> Topic {
        match &self.form {
            Form::Whole if self.input().len() > LEAST_SIZE => Topic::Size,
            Form::Whole => Topic::Valid,
            Form::Deep(..) => Topic::Depth,
            Form::Cut(_) => Topic::Cut,
            _ if std::str::from_utf8(self.input()).is_err() => Topic::NotUtf8,
            Form::Damaged(damaged, _) => Topic::of_damage(damaged.damage())
                .filter(|topic| *topic != Topic::Ambiguous)
                .unwrap_or(Topic::Damaged),
            Form::Noise(_) => Topic::Damaged,
        }
    }

    /// `heeds_warnings` says whether an answer's doubt counts.
    pub(super) fn judge(&self, outcome: &Outcome, heeds_warnings: bool) -> Verdict {
        let chosen = |topic| Verdict { mistakes: Vec::new(), choice: Some(topic) };
        match (outcome, &self.form) {
            (Outcome::Answer(_), Form::Noise(_) | Form::Deep(..)) => Verdict::default(),
            (Outcome::Answer(answer), _) => {
                self.judge_answer(&answer.json, heeds_warnings && answer.doubts() == Some(true))
            }
            (Outcome::Refusal, Form::Whole) => {
                let size = Some(self.topic()).filter(|topic| *topic == Topic::Size);
                let raised = Topic::OF_VALID.into_iter().filter(|topic| self.raises(*topic));
                match raised.chain(size).collect::<Vec<_>>()[..] {
                    [] => Verdict { mistakes: vec![Mistake::of(Fault::Refused)], choice: None },
                    [topic] => chosen(topic),
                    // Any of them may be the reason.
                    _ => Verdict::default(),
                }
            }
            (Outcome::Refusal | Outcome::Failure(Fault::Hang, _), Form::Deep(..)) => {
                chosen(Topic::Depth)
            }
            _ => Verdict { mistakes: outcome.mistakes(|_| Vec::new()), choice: None },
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
        let open = damage
            .and_then(Topic::of_damage)
            .or(self.raises(Topic::Surrogates).then_some(Topic::Surrogates));
        match open {
            Some(topic) if is_loosely_json(json, topic) => verdict.allow(topic, Vec::new()),
            _ if is_warned && !verdict.is_invalid() => {
                let mut mistakes = verdict.mistakes.clone();
                mistakes.retain(|mistake| damage.is_none() && mistake.fault != Fault::Unfinished);
                verdict.allow(Topic::Warned, mistakes);
            }
            _ => {}
        }
        verdict
    }

    /// Smaller inputs of the same class, roughly the smallest first.
    pub(super) fn smaller(&self) -> Box<dyn Iterator<Item = Self>> {
        let original = self.original.clone();
        match &self.form {
            Form::Whole => Box::new(shrinks(&original).map(|(smaller, _)| Self::whole(smaller))),
            &Form::Cut(len) => {
                let edited = shrinks(&original)
                    .filter_map(move |(smaller, edit)| Self::cut(smaller, moved(len, &edit)));
                Box::new(
                    edited.chain((1..len).filter_map(move |at| Self::cut(original.clone(), at))),
                )
            }
            &Form::Damaged(ref damaged, style) => {
                let damage = damaged.damage();
                Box::new(shrinks(&original).flat_map(move |(smaller, _)| {
                    (0..PLACES).filter_map(move |place| redo(&smaller, damage, style, place))
                }))
            }
            Form::Noise(_) => Box::new(self.smaller_noise()),
            &Form::Deep(_, levels) => {
                let fewer = (1..5).map(move |halvings| levels - (levels >> halvings));
                Box::new(fewer.map(move |levels| Self::deep(original.clone(), levels)))
            }
        }
    }

    /// The input with some bytes left out, for a fault that needs no known answer.
    pub(super) fn smaller_noise(&self) -> impl Iterator<Item = Self> + use<> {
        let (original, input) = (self.original.clone(), self.input().to_vec());
        let len = input.len();
        let mut removals: Vec<_> = parts(0..len).chain(slivers(len)).collect();
        sort_by_key(&mut removals, |range| len - range.len());
        removals.into_iter().map(move |range| {
            let bytes = [&input[..range.start], &input[range.end..]].concat();
            Self { original: original.clone(), form: Form::Noise(bytes) }
        })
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

/// Whether two programs made the same of an input.
pub(super) fn agree(a: &Outcome, b: &Outcome) -> bool {
    let (a, b) = match (a, b) {
        (Outcome::Answer(a), Outcome::Answer(b)) => (&a.json, &b.json),
        (Outcome::Failure(a, _), Outcome::Failure(b, _)) => return a == b,
        _ => return a == b,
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
    let values: Result<Vec<IgnoredAny>, _> =
        serde_json::Deserializer::from_str(&text).into_iter().collect();
    values.is_ok_and(|values| values.len() == 1 || values.len() > 1 && topic == Topic::Ambiguous)
}

/// Where the place `at` of a text is after `edit`.
fn moved(at: usize, Edit { old, kept }: &Edit) -> usize {
    let before = at.min(old.start);
    let inside = at.clamp(kept.start, kept.end) - kept.start;
    before + inside + at.saturating_sub(old.end)
}

fn redo(document: &Document, damage: Damage, style: u8, place: u8) -> Option<Case> {
    let damaged = Damaged::new(document, damage, &mut Unstructured::new(&[style, place, place]))?;
    Some(Case::damaged(damaged, style))
}
