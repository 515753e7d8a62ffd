//! Recovers cut and damaged JSON, and never passes off a guess as data.
//!
//! ```
//! use json_suture::Status;
//!
//! // The amount may have been 1250, so it is not given as 12.
//! let recovery = json_suture::repair(r#"{"currency":"EUR","cents":12"#)?;
//! assert_eq!(recovery.json(), r#"{"currency":"EUR","cents":null}"#);
//! assert_eq!(recovery.status(), Status::Partial);
//! assert_eq!(recovery.unknown()[0].path, "/cents");
//! # Ok::<(), json_suture::Error>(())
//! ```
//!
//! [`from_str`] reads a value of your own type, and fails if anything was lost or guessed.
//! [`Options`] adds a [`Schema`], which completes what it forces, and sets the limits. [`Parser`]
//! takes the input in chunks, and [`Live`] keeps a value up to date as they arrive.
//!
//! | Module | For | Features |
//! |---|---|---|
//! | [`stream`] | events, patches and providers' streams | none; adapters in `futures` and `tokio` |
//! | [`settings`] | setting any of these up from data, as a binding does | none |
//! | [`finish`] | finishing a cut reply in its own conversation | none |
//! | `check`, `recover` | gating a tool call, and asking a model for what was lost | `check`, `http` |
//! | `logs` | damaged logs to JSON Lines | `logs`, `gzip`, `zstd`, `xz`, `bzip2` |
//! | `damage` | damaged JSON with known answers, for fuzzers | `damage`, `fuzz` |
//!
//! The default features are for the command, which also has `cli` and `proxy`. A library mostly
//! wants `default-features = false`. The feature `schemars` makes a [`Schema`] from a Rust type.
//!
//! Each report implements serde's `Serialize`, so it can be a field of your own type. With serde_json
//! its numbers keep their spelling, and other formats get the nearest integer or float.
//!
//! ```
//! #[derive(serde::Serialize)]
//! struct Event {
//!     request: u32,
//!     recovery: json_suture::Recovery,
//! }
//!
//! let event = Event { request: 7, recovery: json_suture::repair("[1.50]")? };
//! assert!(serde_json::to_string(&event)?.contains(r#""value":[1.50]"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[macro_use]
mod named;

mod call;
mod complete;
mod encoding;
mod error;
mod json;
mod options;
mod parse;
mod position;
mod provider;
mod scan;
mod schema;
mod serialize;
mod sort;
mod typed;

#[cfg(feature = "check")]
pub mod check;
#[cfg(feature = "cli")]
pub mod cli;
#[cfg(feature = "damage")]
pub mod damage;
pub mod finish;
#[cfg(feature = "logs")]
pub mod logs;
#[cfg(feature = "check")]
pub mod recover;
pub mod settings;
pub mod stream;

pub use complete::{
    Completion, Counts, Inferred, InferredBy, Open, Parser, Reason, Recovery, Repair, Status,
    Unknown,
};
pub use error::{Error, ErrorKind};
pub use named::NameError;
pub use options::{Cut, Options};
pub use parse::{Family, RepairKind};
pub use schema::{Schema, SchemaError};
pub use stream::Live;
pub use typed::{from_reader, from_slice, from_str};

/// What the Python package builds its objects with. It is no part of the API.
#[doc(hidden)]
pub use typed::build;

/// Recovers the JSON in `input`, with the default [`Options`].
///
/// # Errors
/// If the input has no JSON in it, or passes a limit.
pub fn repair(input: impl AsRef<[u8]>) -> Result<Recovery, Error> {
    Parser::run_default(input.as_ref())
}

/// The samples of today's manual and of the last release's, as doctests.
#[cfg(all(doctest, feature = "http", feature = "gzip", feature = "fuzz"))]
mod manual {
    macro_rules! pages {
        ($($name:ident = $path:literal,)+) => { $(#[doc = include_str!($path)] mod $name {})+ };
    }

    pages! {
        readme = "../README.md",
        documents = "../docs/documents.md",
        fuzzing = "../docs/fuzzing.md",
        streaming = "../docs/streaming.md",
        released_readme = "../corpus/release/README.md",
        released_check = "../corpus/release/check.md",
        released_fuzzing = "../corpus/release/fuzzing.md",
        released_logs = "../corpus/release/logs.md",
        released_providers = "../corpus/release/providers.md",
        released_recover = "../corpus/release/recover.md",
        released_streaming = "../corpus/release/streaming.md",
        released_values = "../corpus/release/values.md",
    }
}
