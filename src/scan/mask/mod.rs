//! Bitmask passes, which find out ahead of the parser how much of a text is sound.
//!
//! Each step turns 64 bytes for each 64-bit lane of a vector into eight bit planes, and checks
//! JSON's grammar on them with logic and additions. The same code runs on a `u64`, which is the
//! reference, and on NEON and AVX2.
//!
//! A pass never accepts what the parser would not. It may doubt what is valid, which only costs time.

#[cfg(target_arch = "x86_64")]
mod avx2;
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

pub(crate) use document::{Level, Skim};
#[cfg(feature = "logs")]
pub(crate) use lines::{Doubt, Survey};

/// The most lanes that any vector has.
const MAX_LANES: usize = 4;
