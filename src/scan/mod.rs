//! Bytes to tokens. Nothing here knows about nesting.

#[allow(unsafe_code)]
mod delta;
pub(crate) mod grammar;
#[allow(unsafe_code)]
#[cfg_attr(not(feature = "logs"), allow(dead_code, reason = "only lines need some masks"))]
pub(crate) mod mask;
mod token;
#[allow(unsafe_code)]
mod vector;

pub(crate) use delta::{Delta, Stops};
pub(crate) use grammar::Literal;
pub(crate) use token::{
    Phase, escape, is_space, literal, loose_run, number, peek, short_key, string_run,
};
pub(crate) use vector::utf8_prefix;
