//! What comes out of a log: records, and the original bytes of what was mended or skipped.

use crate::complete::Status;
use crate::json::{ToJson, object};
use base64::prelude::{BASE64_STANDARD, Engine};

/// One thing found in a log. A mended record is followed by the [`Reject`] that has its bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Entry {
    /// A line of the output.
    Record(Record),
    /// Input that was mended or skipped.
    Reject(Reject),
}

/// A line of the output.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Record {
    /// Valid JSON with no newline in it, and with its mark if it has one.
    pub json: String,
    /// How far it can be trusted.
    pub status: RecordStatus,
    /// Where its text starts in the decompressed input, with any prefix or envelope.
    pub offset: u64,
    /// JSON Pointers to the values that were cut or are missing, as the mark lists them.
    pub unknown: Vec<String>,
}

named_enum! {
    /// How far a [`Record`] can be trusted.
    pub enum RecordStatus {
        /// Valid JSON as given.
        Intact = "intact",
        /// Whole: mended in the only sensible way, or freed of a prefix.
        Repaired = "repaired",
        /// Whole, but the text had more than one reading.
        Guessed = "guessed",
        /// Something is unknown, or may have been lost.
        Partial = "partial",
        /// Not JSON, and kept by [`keep_text`](super::LogOptions::keep_text).
        Text = "text",
    }
}

impl From<Status> for RecordStatus {
    fn from(status: Status) -> Self {
        match status {
            Status::Intact => Self::Intact,
            Status::Repaired => Self::Repaired,
            Status::Guessed => Self::Guessed,
            Status::Partial => Self::Partial,
        }
    }
}

/// Input that was mended or skipped. Rejects never overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reject {
    /// Where it starts in the decompressed input.
    pub offset: u64,
    /// The bytes as they were. Long runs of NULs and oversized lines come in parts of up to 1 MiB.
    pub bytes: Vec<u8>,
    /// What was wrong.
    pub reason: RejectReason,
    /// What became of it.
    pub action: RejectAction,
    /// The name of its input, if that was given one.
    pub file: Option<String>,
}

named_enum! {
    /// What became of a [`Reject`].
    pub enum RejectAction {
        /// It is in the output, as one or more records that are not intact.
        Mended = "mended",
        /// Some or all of it was left out of the output.
        Skipped = "skipped",
    }
}

named_enum! {
    /// What was wrong with a [`Reject`].
    pub enum RejectReason {
        /// The record stops before its end.
        Cut = "cut",
        /// The record is not valid JSON in UTF-8.
        Syntax = "syntax",
        /// The record is valid, and has a prefix or other text around it.
        Surroundings = "surroundings",
        /// The envelope around the record is damaged, or broke a character in two.
        Envelope = "envelope",
        /// It is text, or a part of a record without its start.
        NotJson = "not_json",
        /// It is a run of NUL bytes, which stands for lost data.
        Nul = "nul",
        /// It passes [`max_record_size`](super::LogOptions::max_record_size), or follows more than
        /// 100,000 damaged records in its line.
        TooLong = "too_long",
        /// It passes [`max_depth`](crate::Options::max_depth).
        TooDeep = "too_deep",
        /// It is outside the array at [`at`](super::LogOptions::at).
        Outside = "outside",
        /// The record is valid, and comes from compressed data that failed its checksum.
        Checksum = "checksum",
    }
}

/// Bytes of a log that are stored in JSON.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Base64(pub(super) Vec<u8>);

impl From<Base64> for String {
    fn from(bytes: Base64) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

impl TryFrom<String> for Base64 {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

impl Reject {
    /// Its line in a rejects file, without the newline.
    pub fn report(&self) -> String {
        let report = object(|members| {
            members.put("version", 1_u32).put_some("file", self.file.as_ref());
            members.put("offset", self.offset).put("length", self.bytes.len());
            members.put("action", self.action).put("reason", self.reason);
            match std::str::from_utf8(&self.bytes) {
                Ok(text) => members.put("text", text),
                Err(_) => members.put("base64", BASE64_STANDARD.encode(&self.bytes)),
            };
        });
        report.to_json()
    }
}
