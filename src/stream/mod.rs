//! Streaming.

/// A value that is updated in place.
pub struct Live;
