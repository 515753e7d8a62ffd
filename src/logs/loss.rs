//! What an input has that its output lacks. A file is replaced only if that is nothing.

use crate::parse::RepairKind;
use crate::scan::utf8_prefix;

/// Content of an input that would be gone if the output took its place.
#[derive(Debug, thiserror::Error)]
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) enum Loss {
    #[error("part of it would be lost ({})", .0.description())]
    Repair(RepairKind),
    #[error("part of it would be lost (it is cut or incomplete, which the output would not show)")]
    Incomplete,
    #[error("its meaning may be lost (bare words in brackets may be TOML or Markdown, not JSON)")]
    BareWords,
    #[error(
        "part of it would be lost (text near byte {0} is in no record, and there is no file of rejects)"
    )]
    NotInRecords(u64),
    #[error(
        "part of it would be lost (there is binary data near byte {0}, which may be compressed records)"
    )]
    Binary(u64),
    #[error("part of it would be lost (the CRI or Docker envelope at byte {0})")]
    Envelope(u64),
    #[error("part of it would be lost ({0})")]
    Undecoded(String),
}

#[cfg(feature = "cli")]
impl Loss {
    /// What a document would lose if it were replaced by the JSON of `recovery`.
    pub(crate) fn of(recovery: &crate::complete::Recovery) -> Option<Self> {
        use crate::complete::Status;
        let best_doubtful = if recovery.truncated() { Status::Guessed } else { Status::Partial };
        let is_incomplete = recovery.status() <= best_doubtful || recovery.drops_cut_text();
        let is_bare = !recovery.json().contains('{')
            && recovery.repairs().iter().any(|repair| repair.kind == RepairKind::UnquotedValue);
        (recovery.dropped_by().map(Self::Repair))
            .or(is_incomplete.then_some(Self::Incomplete))
            .or(is_bare.then_some(Self::BareWords))
    }
}

/// Where in a log each kind of loss is first met.
#[derive(Clone, Copy, Default)]
pub(super) struct Losses {
    /// Content that only a reject has.
    pub(super) not_in_records: Option<u64>,
    /// The rejects leave out the bytes that looked like line endings, so they cannot restore this.
    pub(super) binary: Option<u64>,
    /// The envelope of an intact record is in no reject.
    pub(super) envelope: Option<u64>,
}

impl Losses {
    /// Looks for binary data in `bytes`, which were mended or skipped.
    pub(super) fn check_text(&mut self, bytes: &[u8], offset: u64) {
        let is_control = |byte: &u8| *byte < b' ' && !b"\t\r\n\x1b".contains(byte);
        if utf8_prefix(bytes).len() < bytes.len() && bytes.iter().any(is_control) {
            self.binary.get_or_insert(offset);
        }
    }

    pub(super) fn merge(&mut self, later: Self) {
        self.not_in_records = self.not_in_records.or(later.not_in_records);
        self.binary = self.binary.or(later.binary);
        self.envelope = self.envelope.or(later.envelope);
    }

    /// A loss, if there is any. `warnings` are those of decompression.
    pub(super) fn any(self, warnings: &[String], keeps_rejects: bool) -> Option<Loss> {
        (warnings.first().cloned().map(Loss::Undecoded))
            .or(self.binary.map(Loss::Binary))
            .or(self.envelope.map(Loss::Envelope))
            .or(self.not_in_records.filter(|_| !keeps_rejects).map(Loss::NotInRecords))
    }
}
