//! One input for a program: where it came from, and the smaller inputs that are like it.

use super::topic::{LEAST_SIZE, Topic};
use crate::damage::shrink::{Edit, parts, shrinks, slivers};
use crate::damage::{Damage, Damaged, Document};
use crate::sort::sort_by_key;
use arbitrary::Unstructured;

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
    /// Bytes that are not JSON and have no known answer. Any JSON will do for one.
    Noise(Vec<u8>),
    /// The original nested in itself more times than a [`Document`] can be. Any JSON will do for an
    /// answer here too, and a sound parser may be slow on it.
    Deep(Vec<u8>, usize),
}

impl Case {
    pub(super) fn whole(original: Document) -> Self {
        Self { original, form: Form::Whole }
    }

    /// A lone scalar is never cut, since the start of a number is valid JSON too.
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
            Form::Noise(_) => Box::new(
                self.smaller_noise().filter(|case| Document::from_bytes(case.input()).is_none()),
            ),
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

/// Where the place `at` of a text is after `edit`.
fn moved(at: usize, Edit { old, kept }: &Edit) -> usize {
    let before = at.min(old.start);
    let inside = at.clamp(kept.start, kept.end) - kept.start;
    before + inside + at.saturating_sub(old.end)
}

/// `document` with the damage that a larger one had.
fn redo(document: &Document, damage: Damage, style: u8, place: u8) -> Option<Case> {
    let damaged = Damaged::new(document, damage, &mut Unstructured::new(&[style, place, place]))?;
    Some(Case::damaged(damaged, style))
}
