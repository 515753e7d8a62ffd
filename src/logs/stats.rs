//! The account of a run.

use super::entry::RecordStatus;
use crate::json::derived::{serialize_as, to_line};
use crate::parse::LISTED;
use serde::Serialize;

/// What became of the input.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The records that came out.
    pub records: RecordCounts,
    /// The bytes that went in.
    pub bytes: ByteCounts,
    /// How many rejects were skipped, rather than mended.
    pub skipped: u64,
    /// The first 100 faults in the compression or the encoding. Bytes that could not be
    /// decompressed are counted only here.
    pub warnings: Vec<String>,
}

/// Records, by [`RecordStatus`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RecordCounts {
    /// Valid JSON as given.
    pub intact: u64,
    /// Mended in the only sensible way.
    pub repaired: u64,
    /// Mended in one of several ways.
    pub guessed: u64,
    /// With something lost.
    pub partial: u64,
    /// Made from text that is not JSON.
    pub text: u64,
}

/// Decompressed input. The last four add up to the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ByteCounts {
    /// All that was read.
    pub input: u64,
    /// In intact records, with their envelopes.
    pub intact: u64,
    /// In rejects that were mended.
    pub mended: u64,
    /// In rejects that were skipped.
    pub skipped: u64,
    /// Between records and without meaning: line endings, spaces, separators, BOMs, colour codes.
    pub framing: u64,
}

impl RecordCounts {
    /// How many records there are in all.
    pub fn total(&self) -> u64 {
        self.intact + self.repaired + self.guessed + self.partial + self.text
    }

    pub(super) fn count(&mut self, status: RecordStatus) {
        *match status {
            RecordStatus::Intact => &mut self.intact,
            RecordStatus::Repaired => &mut self.repaired,
            RecordStatus::Guessed => &mut self.guessed,
            RecordStatus::Partial => &mut self.partial,
            RecordStatus::Text => &mut self.text,
        } += 1;
    }
}

impl Stats {
    /// Adds the account of another input or range.
    pub fn merge(&mut self, other: &Self) {
        self.records.intact += other.records.intact;
        self.records.repaired += other.records.repaired;
        self.records.guessed += other.records.guessed;
        self.records.partial += other.records.partial;
        self.records.text += other.records.text;
        self.bytes.input += other.bytes.input;
        self.bytes.intact += other.bytes.intact;
        self.bytes.mended += other.bytes.mended;
        self.bytes.skipped += other.bytes.skipped;
        self.bytes.framing += other.bytes.framing;
        self.skipped += other.skipped;
        let room = LISTED.saturating_sub(self.warnings.len());
        self.warnings.extend(other.warnings.iter().take(room).cloned());
    }

    /// The account as one line of JSON.
    pub fn report(&self) -> String {
        to_line(self)
    }
}

#[derive(Serialize)]
struct StatsReport<'a> {
    version: u32,
    records: TotalledCounts,
    bytes: ByteCounts,
    skipped: u64,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct TotalledCounts {
    total: u64,
    #[serde(flatten)]
    counts: RecordCounts,
}

serialize_as!(Stats, StatsReport);

impl<'a> From<&'a Stats> for StatsReport<'a> {
    fn from(stats: &'a Stats) -> Self {
        let Stats { records, bytes, skipped, ref warnings } = *stats;
        let records = TotalledCounts { total: records.total(), counts: records };
        Self { version: 1, records, bytes, skipped, warnings }
    }
}
