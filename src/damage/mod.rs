//! Damaged JSON with known answers, to harden a parser or the code behind one.
//!
//! | To | Use |
//! |---|---|
//! | check a repair or streaming function in a test | [`Harness`] |
//! | check a program in any language | the command `suture fuzz` |
//! | write a fuzz target with a known answer | [`Document`], [`Damaged`] and [`Chunking`], which are [`Arbitrary`](arbitrary::Arbitrary), and their `judge` methods |
//! | generate calls that obey a schema | [`Instances`] |
//! | make calls with one defect each | `Fixtures`, with the feature `check` |
//! | get a fuzzer past a JSON parser | [`mutate`] |
//!
//! ```
//! use json_suture::damage::{Fault, Harness};
//!
//! // Closing whatever is open passes off the start of a number as the whole of it.
//! let findings = Harness::new().generated(20).cuts(|input| Some([input, b"]"].concat()));
//! assert!(findings.get(Fault::Unfinished).is_some(), "{findings}");
//! ```
//!
//! The same bytes or seed give the same output within one version, and may not in the next.

mod chunking;
mod damaged;
mod dice;
mod document;
mod findings;
#[cfg(all(feature = "check", feature = "fuzz"))]
mod fixtures;
mod harness;
mod inject;
#[cfg(feature = "fuzz")]
mod instance;
mod judge;
mod mutator;
#[cfg(all(unix, feature = "cli", feature = "fuzz"))]
pub(crate) mod program;
mod shrink;
mod spell;

pub use arbitrary;
pub use chunking::Chunking;
pub use damaged::{Damage, Damaged};
pub use dice::seeded_bytes;
pub use document::Document;
pub use findings::{Finding, Findings};
#[cfg(all(feature = "check", feature = "fuzz"))]
pub use fixtures::{Fixture, Fixtures, FixturesError};
pub use harness::Harness;
#[cfg(feature = "fuzz")]
pub use instance::{Instances, InstancesError};
pub use judge::{Answer, Fault, Mistake};
pub use mutator::{byte_mutator, cross_over, mutate};
