//! Decides what to do with a tool call, and asks a model only for what cannot be inferred.
//!
//! Nothing here does I/O or runs a tool. [`Recoverer::start`] gives a [`Step`]: either a prompt for
//! your own client, sync or async, or the [`Outcome`]. [`Recoverer::run`] is that loop for a closure.
//!
//! ```
//! use json_suture::Schema;
//! use json_suture::check::Checker;
//! use json_suture::recover::{Request, Decision, Recoverer, Step};
//!
//! let schema = Schema::parse(r#"{"properties":{"to":{},"cents":{"type":"integer"}}}"#)?;
//! let recoverer = Recoverer::new(Checker::new().schema(schema)?);
//! let request = Request::new(r#"{"to":"acct_7","cents":12"#).query("Send 1250 cents to acct_7");
//!
//! let mut step = recoverer.start(request);
//! let outcome = loop {
//!     step = match step {
//!         // Send `pending.prompt()` to a model here.
//!         Step::Ask(pending) => pending.reply(r#"{"cents": 1250}"#),
//!         Step::Done(outcome) => break outcome,
//!     };
//! };
//! assert_eq!(outcome.decision(), Decision::Execute);
//! assert_eq!(outcome.arguments(), r#"{"to":"acct_7","cents":1250}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Prompts and replies
//!
//! **Short values** get the `fill` prompt, with one line for each missing field. It leaves out the
//! tool's JSON Schema, because small models copy that back. The reply schema has the fields' types
//! and choices but not their limits, since a server that forced a value into range would hide the
//! mistake. The reply may be a call of the tool, all the arguments or only the missing ones, and
//! its keys may be JSON Pointers. It may add `confidence` or `clarification_question`. A `null`
//! leads to `clarify`, unless the field is optional or may be `null`.
//!
//! **A string or list** that is authored or has more than 200 bytes, or a list at the root, gets
//! the `continue` prompt. The reply may be raw text, a fenced block or JSON. Raw text does not mark
//! its end, so it is a guess unless a later round marks one. A cut element of more than 1,000 bytes
//! is finished before its list. A `fill` template without `{{fields}}` is used here too, unless
//! there is a `continue` template.
//!
//! **A schema or domain defect** gets the `repair` prompt, which never shows authority rules or
//! facts. The reply is the corrected arguments and a `confidence`, or `_confidence` if the tool has
//! an argument of that name. It may also have the members `status` (`repaired`,
//! `needs_clarification` or `unrepairable`), `corrected_arguments`, `changes_made`,
//! `clarification_question` and `confidence`. It is refused if it adds a field that the schema
//! lacks, or removes one that no violation requires it to. A value that was fixed never counts as
//! authored.
//!
//! **The second answer** gets the `confirm` prompt, once, unless the call would be reviewed anyway.
//! Its conversation lacks the cut call, and any other call without a result. Leaving an optional
//! member out is the same as giving `null` or its `default`.
//!
//! **The judge** answers `{"drift": true or false, "reason": "..."}`, and can only turn `execute`
//! into `review`.

// Design. Follow `{"to":"acct_7","cents":12` and the query "Send 1250 cents to acct_7".
//
// 1. `case` has the checker read the text, and `draft` makes a `tree` of it: `to` was received, and
//    `cents` is a gap that starts with `12`.
// 2. A gap calls for a `fill` prompt; a defect would call for `repair`. `target` picks the gap,
//    `wording` words the question, and the caller, who does all the I/O, brings back `{"cents": 1250}`.
// 3. `reading` finds the arguments in that text, and `merge` puts them into a copy of the tree, as
//    supplied. The copy is checked like any call, and a reply that fails goes back to the model.
// 4. A supplied value is only one model's word. So the model is asked for the whole call, in the
//    user's `conversation` and without sight of the cut one, and `agree` holds that against the tree.
// 5. Neither that nor the `guards` raise a concern, so `session` decides `execute`.
//
// Had the cut been in a long string or a list, step 2 would ask for its rest, and step 3 would find
// the seam where the reply joins on. A reply that is cut too leaves a later gap, and the steps repeat
// in rounds. No two answers would agree on a value that the model composes, so for one that is
// authored, a further round that adds nothing takes the place of step 4.

mod agree;
mod answer;
mod audit;
mod case;
mod context;
mod conversation;
mod draft;
mod entries;
mod evidence;
mod fence;
mod fields;
mod guards;
#[cfg(feature = "http")]
pub mod http;
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the command reads lines"))]
pub(crate) mod input;
mod merge;
mod message;
mod outcome;
mod outline;
mod prefill;
mod prompt;
mod reading;
mod recoverer;
mod repair;
mod reply;
mod report;
mod request;
mod session;
mod step;
mod target;
mod template;
mod tree;
mod wording;

pub use entries::{Change, Concern, ConcernKind, Decision, Filled, Seam};
pub use message::{EarlierCall, Message, Role};
pub use outcome::Outcome;
pub use prompt::{Prompt, PromptKind};
pub use recoverer::{PointerError, Recoverer};
pub use reply::{Reply, ResponseError};
pub use request::{BindError, Request};
pub use step::{Pending, Step};
pub use template::{Template, TemplateError};
