//! The state at the cut, and a guide, to a [`Recovery`].

mod buffers;
mod choose;
#[cfg(feature = "logs")]
mod cuts;
mod details;
mod entries;
mod guided;
mod notes;
mod parser;
mod plan;
mod recovery;
mod report;

#[cfg(feature = "logs")]
pub(crate) use cuts::{Closed, Cuts};
pub use entries::{
    Completion, Counts, Inferred, InferredBy, Open, Reason, Repair, Status, Unknown,
};
pub use parser::Parser;
pub use recovery::Recovery;
