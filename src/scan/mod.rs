//! Bytes to tokens. Nothing here knows about nesting.

#[allow(unsafe_code)]
mod delta;
pub(crate) mod grammar;
#[allow(unsafe_code)]
#[cfg_attr(not(feature = "logs"), allow(dead_code, reason = "only lines need some masks"))]
pub(crate) mod mask;
#[allow(unsafe_code)]
mod short;
mod token;
#[allow(unsafe_code)]
mod vector;

/// Whether any fast path runs. `--cfg json_suture_plain` turns them all off, which leaves the machine
/// with the nom parsers of [`grammar`] alone. Results must not depend on it.
pub(crate) const FAST_PATHS: bool = !cfg!(json_suture_plain);

/// A table that says of each byte whether it is one of `members`.
pub(crate) const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [byte, rest @ ..] = members {
        (set[*byte as usize], members) = (true, rest);
    }
    set
}

pub(crate) use delta::{Delta, Stops};
pub(crate) use grammar::{Literal, Phase};
pub(crate) use short::{append, append_quoting, starts_with};
pub(crate) use token::{escape, is_space, literal, loose_run, number, peek, short_key, string_run};
pub(crate) use vector::utf8_prefix;
