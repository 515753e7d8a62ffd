//! The inputs of a run. Starting a program is slow, so a few hundred must cover a lot: the known
//! hard cases take turns with drawn ones.

use super::case::{Case, Form};
use super::hard;
use super::topic::{self, Topic};
use crate::damage::dice::Dice;
use crate::damage::document::ValueType;
use crate::damage::{Damage, Damaged, Document, Instances, seeded_bytes};
use arbitrary::Unstructured;
use std::collections::VecDeque;

/// How often a draw is repeated that gave nothing of use.
const DRAWS: usize = 16;
#[derive(Clone, Copy)]
enum Turn {
    Valid,
    Cut,
    Damaged,
    Noise,
}

const TURNS: [Turn; 10] = {
    use Turn::*;
    [Valid, Cut, Valid, Damaged, Cut, Valid, Noise, Valid, Damaged, Cut]
};

/// The inputs of one seed, without end. A longer run starts with those of a shorter one.
pub(super) struct Inputs<'a> {
    seed: u64,
    /// With the last instance that was found, which stands in when a draw finds none.
    schema: Option<(&'a Instances, Document)>,
    /// How many turns were taken.
    taken: usize,
    /// For each kind of turn.
    decks: [Deck; 4],
}

struct Deck {
    /// The hard cases that are left.
    hard: VecDeque<Case>,
    /// Whether the last turn was for a hard case.
    is_hard: bool,
    /// How many turns drew an input.
    drawn: usize,
}

impl<'a> Inputs<'a> {
    /// Gives `None` if no instance of the schema is found.
    pub(super) fn new(seed: u64, schema: Option<&'a Instances>) -> Option<Self> {
        let (schema, hard) = match schema {
            Some(schema) => {
                let draw = |index| schema.generate(&mut Unstructured::new(&dice(seed, index))).ok();
                (Some((schema, (0..DRAWS).find_map(draw)?)), Default::default())
            }
            None => (None, [hard::valid(), hard::cut(), hard::damaged(), hard::noise()]),
        };
        let decks = hard.map(|hard| Deck { hard, is_hard: false, drawn: 0 });
        Some(Self { seed, schema, taken: 0, decks })
    }

    /// The input of the next turn, unless its document has no place to cut or damage.
    fn take_turn(&mut self) -> Option<Case> {
        let (index, turn) = (self.taken, TURNS[self.taken % TURNS.len()]);
        let Deck { hard, is_hard, drawn } = &mut self.decks[turn as usize];
        self.taken += 1;
        *is_hard ^= true;
        if *is_hard && !hard.is_empty() {
            return hard.pop_front();
        }
        let round = *drawn;
        *drawn += 1;
        let dice = dice(self.seed, index);
        let (place, dice) = dice.split_at(64);
        let (style, place) = (place[0], &mut Unstructured::new(place));
        let document = self.document(turn, &mut Unstructured::new(dice))?;
        match turn {
            Turn::Valid => Some(Case::whole(document)),
            Turn::Cut => {
                // By value and not by byte, so that long strings do not get most of the cuts.
                let node = &document.nodes[place.below(document.nodes.len())];
                let len = node.start() + place.below(node.span.end + 2 - node.start());
                let cuts = document.cuts();
                Case::cut(document, len.min(cuts.end - 1).max(cuts.start))
            }
            Turn::Damaged => {
                let kinds = &Damage::ALL[1..];
                let damage = kinds[(round + (self.seed % 1000) as usize) % kinds.len()];
                let damaged = match self.schema {
                    // Adding a place for the damage would leave the schema.
                    Some(_) => Damaged::new(&document, damage, place),
                    None => Damaged::within(&document, damage, place).ok(),
                };
                Some(Case::damaged(damaged?, style))
            }
            Turn::Noise => {
                let bytes = garble(document.text(), place);
                let is_json = Document::from_bytes(&bytes).is_some();
                (!is_json).then_some(Case { original: document, form: Form::Noise(bytes) })
            }
        }
    }

    fn document(&mut self, turn: Turn, u: &mut Unstructured<'_>) -> Option<Document> {
        if let Some((schema, last)) = &mut self.schema {
            if let Ok(instance) = schema.generate(u) {
                *last = instance;
            }
            return Some(last.clone());
        }
        let mut documents = (0..DRAWS).flat_map(|_| match (u.below(6), turn) {
            (0, _) => Document::plain(u),
            (1, _) => Document::plain(u).map(|drawn| with_any_numbers(&drawn, u)),
            (2, Turn::Valid) => u.arbitrary(),
            // The fewer choices an input leaves, the more of its answer is known.
            (_, Turn::Damaged) | (3, _) => Document::portable(u)
                .map(|drawn| Topic::BigNumbers.remove_from(&Topic::Depth.remove_from(&drawn))),
            (4, _) => Document::portable(u).map(|drawn| with_any_numbers(&drawn, u)),
            _ => Document::portable(u),
        });
        documents.find(|document| document.nodes.len() > 2)
    }
}

impl Iterator for Inputs<'_> {
    type Item = Case;

    fn next(&mut self) -> Option<Case> {
        std::iter::repeat_with(|| self.take_turn()).flatten().next()
    }
}

fn dice(seed: u64, index: usize) -> Vec<u8> {
    seeded_bytes(seed.rotate_left(32) ^ index as u64, 1024)
}

/// `document` with numbers of any shape in place of its own, which come from a short list.
fn with_any_numbers(document: &Document, u: &mut Unstructured<'_>) -> Document {
    let numbers = document.nodes.iter().filter(|node| node.value_type == ValueType::Number);
    topic::replace(document, numbers.map(|node| (node.span.clone(), any_number(u))).collect())
}

/// A number of at most 15 digits, which a double holds.
fn any_number(u: &mut Unstructured<'_>) -> String {
    let mut digits = |most: usize| -> String {
        (0..=u.below(most)).map(|_| char::from(u.pick(b"000123456789"))).collect()
    };
    let (long, short, fraction, power) = (digits(15), digits(3), digits(9), digits(1));
    let integer = |digits: &str| digits.parse::<u64>().unwrap_or(0);
    let (sign, exponent) = (u.pick(&["", "", "-"]), u.pick(&["e", "E", "e-", "E+", "e-0"]));
    match u.below(5) {
        0 => format!("{sign}{}", integer(&long)),
        1 => format!("{sign}0.{fraction}"),
        2 => format!("{sign}{}.{fraction}", integer(&short)),
        3 => format!("{sign}{}{exponent}{power}", integer(&short)),
        _ => format!("{sign}{}.{fraction}{exponent}{power}", integer(&short)),
    }
}

/// `text` with a few bytes replaced, added, dropped or copied.
fn garble(text: &str, u: &mut Unstructured<'_>) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..=u.below(3) {
        let at = u.below(bytes.len());
        let end = bytes.len().min(at + u.below(3));
        let new = match u.below(4) {
            0 => Vec::new(),
            1 => vec![u.below(256) as u8],
            2 => vec![u.pick(b"{}[]\",:\\-+.eEu0'/*\0\n")],
            _ => bytes[u.below(bytes.len())..].iter().copied().take(8).collect(),
        };
        bytes.splice(at..end, new);
    }
    bytes
}
