//! What each fuzz target asserts. `fuzz/fuzz_targets` and `tests/fuzz_corpus.rs` both call these.
//!
//! A property whose main assertion needs some result, such as `execute`, says whether it got one.
//! The replay puts a floor under how often that is, so that giving up on everything does not pass.

mod calls;
mod coercion;
#[cfg(feature = "check")]
mod decisions;
mod finishing;
mod front_ends;
mod input;
#[cfg(feature = "logs")]
mod log_lines;
mod parser;
mod raw_text;
#[cfg(feature = "fuzz")]
mod schemas;
#[cfg(feature = "check")]
mod seams;
mod streams;
mod wire;

pub use calls::text_calls;
#[cfg(feature = "check")]
pub use calls::withdrawals;
pub use coercion::coercion;
#[cfg(feature = "check")]
pub use decisions::recover;
pub use finishing::finish;
pub use front_ends::front_ends;
#[cfg(feature = "logs")]
pub use log_lines::logs;
pub use parser::{agreement, any_bytes, chunking, cuts, mending, skimming};
pub use raw_text::raw_text;
#[cfg(feature = "fuzz")]
pub use schemas::guidance;
#[cfg(feature = "check")]
pub use seams::seams;
pub use streams::providers;
