//! The inputs of a run. Starting a program is slow, so a few hundred must cover a lot: the known
//! hard cases take turns with drawn ones.

use super::case::{Case, Form};
use super::topic::Topic;
use crate::damage::dice::Dice;
use crate::damage::spell::{LONE_SURROGATES, NUMBERS, NUMBERS_OUT_OF_RANGE, PIECES};
use crate::damage::{Damage, Damaged, Document, Instances, seeded_bytes};
use crate::parse::RepairKind;
use arbitrary::Unstructured;
use std::collections::VecDeque;

/// How often a draw is repeated that gave nothing of use.
const DRAWS: usize = 16;
/// Between the limits of common parsers.
const DEEP: usize = 2000;
/// Enough levels to overflow the stack of a parser that recurses without a limit.
const ABYSS: usize = 200_000;

/// The first is the first input of a run, which any parser takes.
const VALID: &[&str] = &[
    r#"{"id":7,"tags":["a","b"]}"#,
    r#"{"a":1,"a":2}"#,
    "[9007199254740993]",
    r#"["\ud800"]"#,
    r#"[true,false,null,0,-1,0.5,-12.25,1e3,2E-2,"",[],{}]"#,
    r#"{"t":true,"f":false,"n":null,"z":0,"m":-1,"x":0.5,"s":"","l":[],"o":{},"":1}"#,
    r#"["\"\\\/\b\f\n\r\t","\u00e9\u0000\u001F\uFFFF","\ud83d\ude00","é日😀"]"#,
    r#"[[1,[2]],{"a":{"b":[{"c":"d"}]}},[1,1,1],["b","a","b"]]"#,
    r#"["12","-1.5","true","null"," a ","A","[]","{}","2020-01-02"]"#,
    r#"{"a":1,"A":2," a":3,"é":4,"e\u0301":5,"1":6,"0":7,"a/b":8,"a.b":9}"#,
    r#"{"__proto__":{"a":1},"constructor":2,"toString":3}"#,
    " \t\r\n[ 1 ,\r\n{ \"a\" : 2 }\t]\n",
    r#"{"a":{"b":1},"\u0061":{"c":2}}"#,
    r#"{"\udc00":1}"#,
    r#""a""#,
    "12",
    "null",
    "true",
    "[]",
    "{}",
];

/// Has each kind of token, and is cut at every place.
const EVERY_TOKEN: &str =
    r#"{"ab":[-12.5e+3,true,null,"é\n\ud83d\ude00x"],"c":{"d":false},"e":10}"#;

#[rustfmt::skip]
const NOISE: &[&[u8]] = &[
    b"[\"\xff\"]", b"", b"[\"\xc0\xaf\"]", b"[\"\0\"]", b"[\"\xed\xa0\x80\"]", b" ", b"{\"\xe2\x82\":1}",
    br#"["\u12"]"#, b"[-]", b"[1e]", b"]", b"{:}", b"\"", b"[1]\0", b"/*",
];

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

/// The inputs of one seed. A longer run starts with those of a shorter one.
pub(super) struct Inputs<'a> {
    seed: u64,
    schema: Option<&'a Instances>,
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
    pub(super) fn new(seed: u64, schema: Option<&'a Instances>) -> Self {
        let hard = if schema.is_some() { Default::default() } else { hard_cases() };
        let decks = hard.map(|hard| Deck { hard, is_hard: false, drawn: 0 });
        Self { seed, schema, taken: 0, decks }
    }

    /// The next input, unless this draw found no instance of the schema, or no place to damage.
    pub(super) fn draw(&mut self) -> Option<Case> {
        let (index, turn) = (self.taken, TURNS[self.taken % TURNS.len()]);
        let Deck { hard, is_hard, drawn } = &mut self.decks[turn as usize];
        self.taken += 1;
        *is_hard ^= true;
        if *is_hard && !hard.is_empty() {
            return hard.pop_front();
        }
        let round = *drawn;
        *drawn += 1;
        let dice = seeded_bytes(self.seed.rotate_left(32) ^ index as u64, 1024);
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

    fn document(&self, turn: Turn, u: &mut Unstructured<'_>) -> Option<Document> {
        if let Some(schema) = self.schema {
            return schema.generate(u).ok();
        }
        let mut documents = (0..DRAWS).flat_map(|_| match (u.below(6), turn) {
            (0..2, _) => Document::plain(u),
            (2, Turn::Valid) => u.arbitrary(),
            // The fewer choices an input leaves, the more of its answer is known.
            (_, Turn::Damaged) | (3, _) => Document::portable(u)
                .map(|drawn| Topic::BigNumbers.remove_from(&Topic::Depth.remove_from(&drawn))),
            _ => Document::portable(u),
        });
        documents.find(|document| document.nodes.len() > 2)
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

/// For each kind of turn.
fn hard_cases() -> [VecDeque<Case>; 4] {
    let document = |text: &str| Document::new(text).expect("the hard cases are valid");
    let list = |items: Vec<String>| format!("[{}]", items.join(","));
    let arrays = |levels: usize| "[".repeat(levels) + "1" + &"]".repeat(levels);
    let objects = |levels: usize| r#"{"a":"#.repeat(levels) + "1" + &"}".repeat(levels);
    let members = |count| (0..count).map(|at| format!(r#""k{at}":{at}"#)).collect::<Vec<_>>();
    let alone = |number: &&str| format!("[{number}]");
    let (big, small): (Vec<_>, Vec<_>) =
        NUMBERS.iter().map(alone).partition(|text| Topic::BigNumbers.is_in(&document(text)));

    let mut valid: Vec<String> = VALID.iter().map(|text| text.to_string()).collect();
    let built = [
        arrays(500),
        list(small),
        list(PIECES.iter().map(|piece| serde_json::Value::from(*piece).to_string()).collect()),
        list((0..20).map(|at| at.to_string()).collect()),
        format!("{{{}}}", members(20).join(",")),
        arrays(12),
        objects(31),
        arrays(31),
        format!(r#"{{"{}":"{}"}}"#, "k".repeat(300), "é".repeat(2500)),
        list((0..1100).map(|at| (at % 10).to_string()).collect()),
        format!("{{{}}}", members(300).join(",")),
        format!(r#"["{}"]"#, "a".repeat(70_000)),
        arrays(70),
        objects(140),
        format!("[{}]", "9".repeat(400)),
    ];
    // So that a short run has some of each list.
    for (index, text) in built.into_iter().enumerate() {
        valid.insert(4 + 2 * index, text);
    }
    valid.extend(NUMBERS_OUT_OF_RANGE.iter().map(alone).chain(big));
    valid.extend(LONE_SURROGATES[1..].iter().map(|escape| format!(r#"["{escape}"]"#)));

    let len = EVERY_TOKEN.len();
    // In strides, for the same reason.
    let places = (0..7).flat_map(|start| (start..len).step_by(7));
    let cuts = places.filter_map(|at| Case::cut(document(EVERY_TOKEN), at));

    // Those that parsers most often differ on, each in as short a text as will show it.
    let damaged = [
        (RepairKind::NotFinite, "[1]"),
        (RepairKind::InvalidUtf8, r#"["é"]"#),
        (RepairKind::TrailingComma, "[1]"),
        (RepairKind::RepeatedValue, "[1]"),
        (RepairKind::MissingValue, r#"{"a":1}"#),
    ];
    let damaged = damaged.into_iter().filter_map(|(kind, text)| {
        Damaged::new(&document(text), Damage::Needs(kind), &mut Unstructured::new(&[]))
    });

    let mut valid: VecDeque<_> = valid.iter().map(|text| Case::whole(document(text))).collect();
    valid.insert(9, Case::deep(document("[0]"), DEEP));
    valid.insert(13, Case::deep(document("[0]"), ABYSS));
    valid.push_back(Case::deep(document(r#"{"":0}"#), ABYSS));

    let noise = NOISE.iter().map(|bytes| (document("[]"), Form::Noise(bytes.to_vec())));
    [
        valid,
        cuts.collect(),
        damaged.map(|damaged| Case::damaged(damaged, 0)).collect(),
        noise.map(|(original, form)| Case { original, form }).collect(),
    ]
}
