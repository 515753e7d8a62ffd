//! Damaged logs to records.
