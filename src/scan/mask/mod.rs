//! Bitmask passes, which find out ahead of the parser how much of a text is valid JSON.
//!
//! A *mask* has one bit for each of 64 bytes. A *lane* is one 64-bit word of a vector, a *step*
//! takes 64 bytes for each lane, and a *tile* is a run of steps. The same code runs on a `u64`,
//! which is the reference, and on NEON, AVX2 and AVX-512. For the text below it works out:
//!
//! ```text
//! text         {"a,b":12,}
//! quote        .1...1.....   planes: one mask for each bit of a byte, combined into classes
//! string       .1111......   tokens: the running parity of the quotes that are not escaped
//! comma        .........1.   tokens: only those outside strings
//! after comma  ..........1   carry: shifted by one, and by an addition past any spaces
//! faults       ..........1   grammar: a closer may not follow a comma
//! ```
//!
//! `document` skims the middle of one long text, and hands back to the parser before the first tile
//! with a fault. `lines` says which lines of a log have none. A pass never accepts what the parser
//! would not. It may doubt what is valid, which only costs time. `unescape` borrows their
//! rule for backslashes, to give the text of a long string.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod carry;
mod document;
mod lanes;
#[cfg(feature = "logs")]
mod lines;
#[cfg(all(
    feature = "logs",
    target_arch = "aarch64",
    target_feature = "neon",
    target_endian = "little"
))]
mod neon;
mod planes;
mod tile;
mod tokens;
#[cfg(target_arch = "x86_64")]
mod unescape;

pub(crate) use document::{Level, Skim};
#[cfg(feature = "logs")]
pub(crate) use lines::{Doubt, Survey};
#[cfg(target_arch = "x86_64")]
pub(crate) use unescape::unescape_start;

/// The most lanes that any vector has.
#[cfg(feature = "logs")]
const MAX_LANES: usize = 8;
