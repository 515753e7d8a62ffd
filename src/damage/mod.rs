//! Generators with known answers.
