//! Damaged inputs that carry their right answer.

use super::dice::Dice;
use super::document::ValueType;
use super::inject::{self, Injection};
use super::{Answer, Document, Fault, Mistake};
use crate::parse::RepairKind;
use arbitrary::{Arbitrary, Error, Result, Unstructured};
use std::fmt;

/// What was done to a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Damage {
    /// It was cut short.
    Cut,
    /// It needs this repair.
    Needs(RepairKind),
}

impl Damage {
    /// A cut, and every kind of syntax that is mended.
    pub const ALL: &[Self] = &{
        // Neither a coercion nor a repeated key is needed by itself: such input is JSON.
        let (mut all, mut index, mut len) = ([Self::Cut; RepairKind::ALL.len() - 1], 0, 1);
        while index < RepairKind::ALL.len() {
            if !matches!(RepairKind::ALL[index], RepairKind::Coerced | RepairKind::DuplicateKey) {
                (all[len], len) = (Self::Needs(RepairKind::ALL[index]), len + 1);
            }
            index += 1;
        }
        all
    };

    /// `cut`, or the name of the repair.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Cut => "cut",
            Self::Needs(kind) => kind.as_str(),
        }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl std::str::FromStr for Damage {
    type Err = crate::named::NameError;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        if name == "cut" { Ok(Self::Cut) } else { name.parse().map(Self::Needs) }
    }
}

impl<'a> Arbitrary<'a> for Damage {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        Ok(u.pick(Self::ALL))
    }
}

/// Bytes that are not JSON, with the document that they came from and what was done to it.
///
/// ```
/// use json_suture::damage::{Damage, Damaged, Document, arbitrary::Unstructured};
/// use json_suture::RepairKind;
///
/// let (original, u) = (Document::new("[1,2]")?, &mut Unstructured::new(&[]));
/// let damaged = Damaged::new(&original, Damage::Needs(RepairKind::TrailingComma), u).unwrap();
/// assert_eq!(damaged.bytes(), b"[1,2,]");
/// assert!(damaged.judge(&json_suture::repair(damaged.bytes())?.into()).is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Damaged {
    original: Document,
    expected: Option<Document>,
    damage: Damage,
    bytes: Vec<u8>,
    offset: usize,
}

impl Damaged {
    /// Damages `original`, if it has a place for that: an array has no key to unquote.
    pub fn new(original: &Document, damage: Damage, u: &mut Unstructured<'_>) -> Option<Self> {
        let Injection { bytes, offset, expected } = match damage {
            Damage::Cut => {
                let cuts = original.cuts();
                let offset = cuts.start + u.below(cuts.len());
                Injection {
                    bytes: original.text().as_bytes()[..offset].into(),
                    offset,
                    expected: None,
                }
            }
            Damage::Needs(kind) => inject::damage(original, kind, u)?,
        };
        // Damage can leave other JSON, or the start of some, which no reader could tell.
        let error = serde_json::from_slice::<&serde_json::value::RawValue>(&bytes).err()?;
        if error.is_eof() && damage != Damage::Cut {
            return None;
        }
        let expected = expected.map(Document::new).transpose().ok()?;
        Some(Self { original: original.clone(), expected, damage, bytes, offset })
    }

    /// Damages `host`, after adding a value with a place for that if it has none.
    ///
    /// # Errors
    /// None at present, even with no bytes left.
    pub fn within(host: &Document, damage: Damage, u: &mut Unstructured<'_>) -> Result<Self> {
        let graft = match damage {
            Damage::Cut => "[0]",
            Damage::Needs(kind) => u.pick(inject::grafts(kind)),
        };
        let containers = host.nodes.iter().filter(|node| node.is_container());
        let grafted = u.one_of(containers).map(|container| match container.value_type {
            ValueType::Object => host.append(container, &format!("\"graft\":{graft}")),
            _ => host.append(container, graft),
        });
        if let Some(damaged) = Self::new(host, damage, u) {
            return Ok(damaged);
        }
        let mut fallbacks = grafted.into_iter().chain([graft.into()]).flat_map(Document::new);
        // Some places leave other JSON, but the first one in the graft never does.
        let first = || Self::new(&Document::new(graft).ok()?, damage, &mut Unstructured::new(&[]));
        let damaged = fallbacks.find_map(|host| Self::new(&host, damage, u)).or_else(first);
        damaged.ok_or(Error::IncorrectFormat)
    }

    /// The damaged input, which need not be UTF-8.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The document before the damage.
    pub fn original(&self) -> &Document {
        &self.original
    }

    /// What was done.
    pub fn damage(&self) -> Damage {
        self.damage
    }

    /// Where the input first differs from the original.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The value that was meant: the original, with null for a value that the damage destroyed.
    /// After a cut, only part of it can be known.
    pub fn expected(&self) -> &Document {
        self.expected.as_ref().unwrap_or(&self.original)
    }

    /// What is wrong with `answer` as a reading of the input, as in [`Document::judge`]. Apart
    /// from a cut, an answer that admits any doubt only has to be valid JSON.
    pub fn judge(&self, answer: &Answer) -> Vec<Mistake> {
        if self.damage == Damage::Cut {
            return self.original.judge(self.bytes.len(), answer);
        }
        let mut mistakes = self.expected().judge(usize::MAX, answer);
        let hides = self.expected.is_some() || self.damage == Damage::Needs(RepairKind::Ellipsis);
        match answer.doubts() {
            Some(true) => mistakes.retain(|mistake| mistake.fault == Fault::Invalid),
            Some(false) if hides => mistakes.push(Mistake::of(Fault::Unreported)),
            _ => {}
        }
        mistakes
    }
}

/// Any damage, to a [plain](Document::plain) or [portable](Document::portable) document.
impl<'a> Arbitrary<'a> for Damaged {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        let damage = u.arbitrary()?;
        // The place is drawn from bytes of its own, so that it does not move as the host grows.
        let place: [u8; 8] = u.arbitrary()?;
        let host = if u.one_in(4) { Document::plain(u) } else { Document::portable(u) }?;
        Self::within(&host, damage, &mut Unstructured::new(&place))
    }
}

impl fmt::Debug for Damaged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { damage, offset, original, .. } = self;
        write!(f, "{} ({damage} at byte {offset} of {original:?})", Shown(&self.bytes))
    }
}

/// Displays bytes as a Rust literal, which is safe on a terminal and can be pasted into a test.
pub(crate) struct Shown<'a>(pub(crate) &'a [u8]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match std::str::from_utf8(self.0) {
            Ok(text) => write!(f, "{text:?}"),
            Err(_) => write!(f, "b\"{}\"", self.0.escape_ascii()),
        }
    }
}
