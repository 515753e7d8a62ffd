//! What sound parsers may differ on, and where a document has it.

use crate::damage::document::{Node, ValueType};
use crate::damage::judge::is_near;
use crate::damage::{Damage, Document};
use crate::json::{canonical, has_fraction};
use crate::parse::RepairKind;
use crate::sort::sort_by_key;
use std::collections::BTreeSet;
use std::ops::Range;

/// Every parser must take this many levels. json-c, whose limit is the lowest in common use,
/// refuses more.
const LEAST_DEPTH: usize = 31;
/// Every parser must take this many bytes.
pub(super) const LEAST_SIZE: usize = 16 << 10;

named_enum! {
    /// The subject of a design choice, or of a disagreement between two parsers.
    #[derive(PartialOrd, Ord)]
    pub enum Topic {
        /// An object has a key twice.
        DuplicateKeys = "duplicate_keys",
        /// A number that a double does not hold.
        BigNumbers = "big_numbers",
        /// An escape of a UTF-16 surrogate.
        Surrogates = "surrogates",
        /// Deep nesting.
        Depth = "depth",
        /// A long input.
        Size = "size",
        /// Bytes that are not UTF-8.
        NotUtf8 = "not_utf8",
        /// `NaN` or `Infinity`.
        NotFinite = "not_finite",
        /// A `null` stands for a value that was cut.
        Placeholders = "placeholders",
        /// Damage that has more than one fair reading.
        Ambiguous = "ambiguous",
        /// The program warned that its answer is in doubt.
        Warned = "warned",
        /// Any other cut input.
        Cut = "cut",
        /// Any other damaged input.
        Damaged = "damaged",
        /// Any other valid input.
        Valid = "valid",
    }
}

impl Topic {
    /// The topics that valid JSON can raise, and that [`remove_from`](Self::remove_from) knows.
    /// Removing one leaves the later ones in place.
    pub(super) const OF_VALID: [Self; 4] =
        [Self::BigNumbers, Self::DuplicateKeys, Self::Surrogates, Self::Depth];

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::DuplicateKeys => "duplicate keys",
            Self::BigNumbers => "big numbers",
            Self::NotUtf8 => "bytes that are not UTF-8",
            Self::NotFinite => "NaN and Infinity",
            Self::Placeholders => "null for a cut value",
            Self::Ambiguous => "damage with several readings",
            Self::Warned => "answers with a warning",
            Self::Cut => "cut input",
            Self::Damaged => "damaged input",
            Self::Valid => "other valid input",
            Self::Surrogates | Self::Depth | Self::Size => self.as_str(),
        }
    }

    /// Why `damage` has no one right answer, if it has none.
    pub(super) fn of_damage(damage: Damage) -> Option<Self> {
        use RepairKind::*;
        let Damage::Needs(kind) = damage else { return None };
        match kind {
            InvalidUtf8 => Some(Self::NotUtf8),
            NotFinite => Some(Self::NotFinite),
            // The text holds several values: one may be taken, or all.
            RepeatedValue | OtherValue | Reasoning | Prose | Continuation
            // A mark of omission may be data.
            | MissingValue | Ellipsis
            // Languages differ on `\d`, `012` and `ObjectId("a")`.
            | InvalidEscape | LeadingZeros | Wrapper
            // Nothing shows where the string ends.
            | InnerQuote | DoubtfulEnd | MissingQuote | MismatchedQuote | Concatenation => Some(Self::Ambiguous),
            _ => None,
        }
    }

    pub(super) fn is_in(self, document: &Document) -> bool {
        !self.sites(document).is_empty()
    }

    /// `document` with something harmless in each place that raises this topic.
    pub(super) fn remove_from(self, document: &Document) -> Document {
        replace(document, self.sites(document))
    }

    fn sites(self, document: &Document) -> Vec<(Range<usize>, String)> {
        let nodes = document.nodes.iter();
        let zero = |node: &Node| (node.span.clone(), "0".into());
        let renamed = |span: Range<usize>| (span.clone(), format!("\"at byte {}\"", span.start));
        match self {
            Self::DuplicateKeys => {
                let repeats = repeated_members(document, Keep::First).into_iter();
                repeats.filter_map(|at| document.nodes[at].key.clone()).map(renamed).collect()
            }
            Self::BigNumbers => {
                let numbers = nodes.filter(|node| node.value_type == ValueType::Number);
                numbers.filter(|node| is_big(document.spelling(node))).map(zero).collect()
            }
            Self::Surrogates => strings(document)
                .filter(|span| has_surrogate(&document.text()[span.clone()]))
                .map(renamed)
                .collect(),
            Self::Depth => {
                let mut depths = Vec::new();
                let too_deep = nodes.filter(|node| {
                    let depth = node.parent.map_or(0, |parent| depths[parent] + 1);
                    depths.push(depth);
                    depth == LEAST_DEPTH && node.is_container()
                });
                too_deep.map(zero).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Which of the members with one key a parser keeps.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    First,
    Last,
}

/// `document` as a parser reads it that keeps one member for each key.
pub(super) fn without_duplicates(document: &Document, keep: Keep) -> Document {
    let nodes = &document.nodes;
    // Each goes with the comma on the side of the member that is kept.
    let span = |at: usize| match keep {
        Keep::First => nodes[at - 1].span.end..nodes[at].span.end,
        Keep::Last => nodes[at].start()..nodes[at + 1].start(),
    };
    let repeats = repeated_members(document, keep).into_iter();
    replace(document, repeats.map(|at| (span(at), String::new())).collect())
}

/// The nodes of the members that are not kept.
fn repeated_members(document: &Document, keep: Keep) -> Vec<usize> {
    let mut members: Vec<usize> = (0..document.nodes.len()).collect();
    if keep == Keep::Last {
        members.reverse();
    }
    let mut seen = BTreeSet::new();
    members.retain(|at| {
        let node = &document.nodes[*at];
        document.key(node).is_some_and(|key| !seen.insert((node.parent, key)))
    });
    members
}

/// Makes the replacements, other than those inside another.
pub(super) fn replace(document: &Document, mut sites: Vec<(Range<usize>, String)>) -> Document {
    sort_by_key(&mut sites, |(span, _)| span.start);
    let (old, mut text, mut done) = (document.text(), String::new(), 0);
    for (span, new) in sites {
        if span.start >= done {
            text.extend([&old[done..span.start], &new]);
            done = span.end;
        }
    }
    Document::new(text + &old[done..]).expect("whole values and members were replaced")
}

/// Where the keys and string values are.
fn strings(document: &Document) -> impl Iterator<Item = Range<usize>> {
    document.nodes.iter().flat_map(|node| {
        let value = (node.value_type == ValueType::String).then(|| node.span.clone());
        node.key.clone().into_iter().chain(value)
    })
}

fn has_surrogate(quoted: &str) -> bool {
    let escapes = quoted.replace(r"\\", "");
    let mut units = escapes.split(r"\u").skip(1).flat_map(|hex| u16::from_str_radix(&hex[..4], 16));
    units.any(|unit| (0xd800..0xe000).contains(&unit))
}

/// Whether it has half a surrogate pair, to which RFC 8259 gives no meaning.
pub(super) fn has_lone_surrogate(document: &Document) -> bool {
    strings(document).any(|span| serde_json::from_str::<String>(&document.text()[span]).is_err())
}

/// Whether a number has more range or precision than RFC 8259 expects of a parser.
fn is_big(number: &str) -> bool {
    let size = number.parse::<f64>().unwrap_or(0.0).abs();
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default().replace(['-', '.'], "");
    let digits = mantissa.trim_matches('0').len();
    size >= 2f64.powi(53)
        || digits > 0 && size < f64::MIN_POSITIVE
        || digits > f64::DIGITS as usize && has_fraction(number)
}

/// Whether `got` is the number `sent`, or what parsers make of it if it is big: a double, its
/// digits in a string, or null past the range of doubles.
pub(super) fn fits_double(sent: &str, got: &str) -> bool {
    let rounds = || match (sent.parse::<f64>(), got.parse::<f64>()) {
        (Ok(sent), Ok(got)) => {
            let [sent, got] = [sent, got].map(|value| value.clamp(f64::MIN, f64::MAX));
            // Some print only 15 digits, and some read the tiniest numbers as zero.
            (sent - got).abs() <= sent.abs() * 1e-14 + f64::MIN_POSITIVE
        }
        (Ok(value), _) => got.trim_matches('"') == sent || value.is_infinite() && got == "null",
        _ => false,
    };
    is_near(sent, got) || is_big(sent) && rounds()
}

/// Whether two parsers that print `a` and `b` read the same number. A double may be printed with
/// more digits than it needs, but the digits of an integer are its value.
pub(super) fn is_same_number(a: &str, b: &str) -> bool {
    let is_float = |number: &str| number.contains(['.', 'e', 'E']);
    let (Ok(x), Ok(y)) = (a.parse::<f64>(), b.parse::<f64>()) else { return false };
    canonical(a) == canonical(b) || x == y && is_float(a) && is_float(b)
}
