//! Inputs and timing shared by the benches.

// Each bench uses only some of them.
#![allow(dead_code)]

pub mod calls;
pub mod documents;
pub mod race;
pub mod rng;
