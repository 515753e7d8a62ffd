//! Reading and writing JSON text that is known to be valid.
//!
//! Everything here works on text, never through `serde_json::Value`, so that numbers keep their
//! spelling and members their order. Deciding whether text is valid is the job of `parse`.
#![cfg_attr(
    not(all(feature = "cli", feature = "check", feature = "logs", feature = "fuzz")),
    allow(dead_code, unused_imports, reason = "some of it serves only a feature")
)]

mod body;
mod brackets;
mod compare;
mod cursor;
pub(crate) mod derived;
mod digits;
pub(crate) mod edit;
mod float;
#[cfg(feature = "cli")]
mod indent;
mod number;
pub(crate) mod pointer;
mod string;
mod tape;
mod write;

pub(crate) use body::Body;
pub use body::Buffer;
pub(crate) use brackets::{Brackets, after_comma};
pub(crate) use compare::{children, repeats};
pub(crate) use cursor::Cursor;
pub use digits::Number;
pub(crate) use digits::{KEEPS_DIGITS, number_value};
pub(crate) use float::nearest_float;
#[cfg(feature = "cli")]
pub(crate) use indent::Indented;
pub(crate) use number::{Decimal, canonical, has_fraction};
pub(crate) use string::{
    Quoted, begins_char, floor_boundary, needs_escapes, push_escaped, push_unescaped, quoted_len,
    unescape, unescape_embedded,
};
pub(crate) use tape::{Json, Members, Siblings, Tape, to_object};
pub(crate) use write::{Compact, Object, Punctuated, Raw, ToJson, array, key, object};
