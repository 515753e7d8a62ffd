//! What a tool call looks like, whoever delivers it.
//!
//! A call is a tool's name and its arguments. `envelope` finds the two in JSON such as
//! `{"name": "add", "arguments": {"a": 4}}`, and `markup` finds a chat template's tags in arguments.
//!
//! `reader` splits a model's raw text into prose, reasoning and calls while it arrives. It reads
//! the start of a call with `header`, and the arguments with `json`, `keywords` or `xml`. `prose`
//! and `tags` then judge whether the model made the call, or only wrote about it.

#[cfg(feature = "check")]
pub(crate) mod envelope;
mod header;
mod input;
mod json;
mod keywords;
mod lookup;
mod markup;
mod prefix;
mod prose;
mod reader;
mod tags;
mod text_call;
mod xml;

pub(crate) use markup::leaked_markup;
pub(crate) use prefix::JsonPrefix;
pub(crate) use reader::{Found, TextReader};
pub(crate) use text_call::TextCall;
