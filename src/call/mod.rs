//! What a tool call looks like, whoever delivers it.
//!
//! A call is a tool's name and its arguments. `envelope` finds the two in JSON such as
//! `{"name": "add", "arguments": {"a": 4}}`. `text` finds calls that a model wrote into its reply
//! and the server did not pick out, such as `<tool_call>…</tool_call>`, and `arguments` turns the
//! syntaxes that those use into JSON text.

mod arguments;
#[cfg(feature = "check")]
pub(crate) mod envelope;
mod lookup;
mod prefix;
mod text;

pub(crate) use prefix::JsonPrefix;
pub(crate) use text::{TextCall, calls_in_text};
