//! Why a run could not go on. Damage in a log is never one of these.

use std::io;

/// A failure to read or write, or a request that the input's format rules out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// The input could not be read.
    #[error("cannot read the log: {0}")]
    Read(#[source] io::Error),
    /// The records could not be written.
    #[error("cannot write the records: {0}")]
    Write(#[source] io::Error),
    /// The rejects could not be written.
    #[error("cannot write the rejects: {0}")]
    Rejects(#[source] io::Error),
    /// The input can only be read from its start.
    #[error("cannot be split by byte offset: {reason}")]
    #[non_exhaustive]
    Unsplittable {
        /// What rules it out.
        reason: String,
    },
}

impl LogError {
    pub(super) fn unsplittable(reason: impl std::fmt::Display) -> Self {
        Self::Unsplittable { reason: reason.to_string() }
    }
}
