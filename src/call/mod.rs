//! What a tool call looks like, whoever delivers it.
//!
//! A call is a tool's name and its arguments. `envelope` finds the two in JSON such as
//! `{"name": "add", "arguments": {"a": 4}}`. `text` finds calls that a model wrote into its reply
//! and the server did not pick out, such as `<tool_call>…</tool_call>`, and `text_call` reads one
//! of them. `arguments` and `xml` turn the syntaxes of their arguments into JSON text.

mod arguments;
#[cfg(feature = "check")]
pub(crate) mod envelope;
mod lookup;
mod prefix;
mod text;
mod text_call;
mod xml;

pub(crate) use prefix::JsonPrefix;
#[cfg(feature = "check")]
pub(crate) use text::may_be_draft;
pub(crate) use text::read_text;
pub(crate) use text_call::TextCall;
