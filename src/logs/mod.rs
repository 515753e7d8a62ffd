//! Turns damaged logs into clean JSON Lines, and accounts for every byte.
//!
//! ```
//! use json_suture::logs::LogOptions;
//!
//! // The writer crashed in the second record, and the next run appended to the same line.
//! let log = "{\"n\":1}\n{\"n\":2,\"msg\":\"shutt{\"n\":3}\n";
//! let mut clean = Vec::new();
//! let stats = LogOptions::new().mark(false).run(log.as_bytes(), &mut clean)?;
//! assert_eq!(clean, b"{\"n\":1}\n{\"n\":2,\"msg\":\"shutt\"}\n{\"n\":3}\n");
//! assert_eq!((stats.records.intact, stats.records.partial), (2, 1));
//! # Ok::<(), json_suture::logs::LogError>(())
//! ```
//!
//! [`LogOptions::records`] is an iterator over any reader. [`LogOptions::writer`] uses every core,
//! and takes several inputs, byte ranges and a place for rejects. [`LogOptions::line`] is for lines
//! that something else has already split. A [`Job`] goes from files to files, and can follow them.
//!
//! # Where a record ends
//!
//! - A lone carriage return ends a line, unless a record goes on past it. Byte order marks, colour
//!   codes and 0x1E are dropped.
//! - By default, lines are joined only if they form one valid object that starts unindented. So a
//!   cut line never absorbs an intact one, and a damaged record of several lines is read line by
//!   line, unless the format is `multiline`. Nothing is joined across lost input.
//! - A cut number before a space counts as whole, unless a marker or a record follows.
//! - The remainder of a torn record that starts at a nested object gives that object, as a guess.
//! - A pretty-printed array element that is torn inside a string absorbs the next.
//!
//! A line may have 100,000 mended records, or one for each 32 bytes if that is more. Concatenated
//! records may fill a line of any length, unless it starts with a digit as CRI's do. Other lines
//! are held in memory. Arrays, indented lines and nesting past 63 levels take the slower parser.

mod atomic;
mod batch;
mod block;
mod carry;
mod chunk;
mod detect;
mod entry;
mod error;
pub(crate) mod job;
mod join;
mod line;
pub(crate) mod loss;
mod options;
mod records;
mod source;
mod span;
mod stats;
mod writer;

pub use atomic::AtomicFile;
pub use carry::Carry;
pub use entry::{Entry, Record, RecordStatus, Reject, RejectAction, RejectReason};
pub use error::LogError;
pub use job::error::{FileRole, JobError};
pub use job::records::JobRecords;
pub use job::spec::{Job, Progress, SkipLimit};
pub use options::{Format, LogOptions, Marking};
pub use records::Records;
pub use stats::{ByteCounts, RecordCounts, Stats};
pub use writer::Writer;
