//! What each fuzz target asserts. `fuzz/fuzz_targets` and `tests/fuzz_corpus.rs` both call these.

#[cfg(feature = "check")]
mod decisions;
mod input;
#[cfg(feature = "logs")]
mod log_lines;
mod parser;
mod schemas;
mod streams;

#[cfg(feature = "check")]
pub use decisions::recover;
#[cfg(feature = "logs")]
pub use log_lines::logs;
pub use parser::{agreement, any_bytes, chunking, cuts, mending, skimming};
pub use schemas::guidance;
pub use streams::providers;
