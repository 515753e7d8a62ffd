//! The state at the cut, and a guide, to a [`Recovery`].

mod choose;
mod coerce;
#[cfg(feature = "logs")]
mod cuts;
mod details;
mod entries;
mod guided;
mod item;
#[cfg(feature = "logs")]
mod loss;
mod notes;
mod origin;
mod parser;
mod parts;
mod paths;
mod plan;
mod recovery;
mod remarks;
mod report;
mod require;
mod restore;
mod room;

pub use crate::options::Status;
#[cfg(feature = "logs")]
pub(crate) use cuts::{Closed, Cuts};
pub use entries::{Completion, Counts, Inferred, InferredBy, Open, Reason, Repair, Unknown};
pub(crate) use origin::Origins;
pub use parser::Parser;
pub use recovery::Recovery;
#[cfg(feature = "logs")]
pub(crate) use room::has_room;
