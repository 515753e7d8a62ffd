//! The bitmask pass.
