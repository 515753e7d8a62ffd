//! What each fuzz target asserts. `fuzz/fuzz_targets` and `tests/fuzz_corpus.rs` both call these.

mod input;
mod parser;
mod schemas;

pub use parser::{agreement, any_bytes, chunking, cuts, mending};
pub use schemas::guidance;
