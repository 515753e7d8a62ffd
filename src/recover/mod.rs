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

// Design. Follow `{"to":"acct_7","cents":12` and the query "Send 1250 cents to acct_7".
//
// 1. `session` has the checker read the text, and makes a `Draft`: the arguments
//    `{"to":"acct_7","cents":null}`, with one gap, at `/cents`, where `12` was received.
// 2. A gap calls for a `fill` prompt; a defect would call for `repair`. `target` picks the gap,
//    `asking` and `prompt` word the question, and the caller, who does all the I/O, brings back
//    `{"cents": 1250}`.
// 3. `exchange` has `reading` find the arguments in that text, and `fill` merge them into a copy of
//    the draft. A reply may fill gaps, but never changes what was received. The copy is checked like
//    any call, and a reply that fails goes back to the model with the reason.
// 4. `guards` look for reasons to have a person see the call, such as a value that `evidence`
//    cannot find in the query. 1250 is there. No concern is left, so `session` decides `execute`.
//
// Had the cut been in a long string or a list, step 2 would ask for its rest, and step 3 would have
// `seam` find where the reply joins on. A reply that is cut too leaves a draft with a later gap, and
// the steps repeat in rounds.

mod asking;
mod audit;
pub(crate) mod compare;
mod context;
mod doubt;
mod draft;
mod entries;
mod evidence;
mod exchange;
mod fence;
mod fields;
mod fill;
mod guards;
#[cfg(feature = "http")]
pub mod http;
#[cfg_attr(not(feature = "cli"), allow(dead_code, reason = "only the command reads lines"))]
pub(crate) mod input;
mod message;
mod outcome;
mod parsed;
mod prefill;
mod prompt;
mod reading;
mod recoverer;
mod repair;
mod reply;
mod request;
mod session;
mod settle;
mod target;
mod template;
mod wording;

pub use entries::{Change, Concern, ConcernKind, Decision, Filled, Seam};
pub use message::{EarlierCall, Message, Role};
pub use outcome::Outcome;
pub use prompt::{Prompt, PromptKind};
pub use recoverer::{Pending, PointerError, Recoverer, Step};
pub use reply::Reply;
pub use request::{BindError, Request};
pub use template::{Template, TemplateError};
