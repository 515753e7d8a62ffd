//! Classifies what is wrong with a tool call, before anything runs it.
//!
//! ```
//! use json_suture::Schema;
//! use json_suture::check::{Checker, Class, Rules};
//!
//! let schema = Schema::parse(r#"{"properties":{"quantity":{"type":"integer"}}}"#)?;
//! let rules = Rules::parse(r#"{"rules":[{"name":"positive","expr":"args.quantity > 0"}]}"#)?;
//! let checker = Checker::new().schema(schema)?.rules(rules);
//!
//! assert!(checker.check(r#"{"quantity":2}"#).passed());
//! assert_eq!(checker.check(r#"{"quantity":2"#).primary(), Some(Class::Parse));
//! assert_eq!(checker.check(r#"{"quantity":[2]}"#).primary(), Some(Class::Schema));
//! assert_eq!(checker.check(r#"{"quantity":-2}"#).primary(), Some(Class::Domain));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Under `anyOf` or `oneOf`, a defect points to where the closest branch fails. If no single branch
//! is closest, it points to the union, and its message has each branch's reason.
//! `unevaluatedProperties` and `unevaluatedItems` are reported only once the rest of their schema
//! is satisfied. The first 100 defects are listed.

mod call;
mod checked;
mod checker;
mod contract;
mod defect;
mod explain;
mod formats;
mod gaps;
mod instance;
mod keyword;
mod lint;
mod origin;
mod parts;
mod places;
mod rounding;
mod rules;
mod summary;
pub(crate) mod text;
pub(crate) mod value;

pub(crate) use call::Received;
pub use checked::Checked;
pub(crate) use checked::{CallFindings, Findings};
pub use checker::Checker;
pub use defect::{Class, Defect, DefectKind, Unevaluated};
pub use formats::Formats;
pub(crate) use gaps::Gaps;
#[cfg(feature = "fuzz")]
pub(crate) use instance::ValueValidator;
pub(crate) use lint::words;
pub use lint::{Lint, LintKind, lint};
pub(crate) use origin::Origin;
pub use places::Places;
pub use rules::{Risk, Rule, Rules, RulesError, Ruling};
pub use summary::Summary;
