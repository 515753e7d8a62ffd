//! The state at the cut, and a guide, to a [`Recovery`].

mod append;
mod choose;
mod details;
mod entries;
mod parser;
mod plan;
mod recovery;
mod report;

pub(crate) use details::push_pointer_key;
pub use entries::{
    Completion, Counts, Inferred, InferredBy, Open, Reason, Repair, Status, Unknown,
};
pub use parser::Parser;
pub use recovery::Recovery;
