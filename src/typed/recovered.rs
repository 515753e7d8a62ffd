//! A recovery as a value of the caller's type, read as [`from_str`](crate::from_str) reads one.

use super::deserializer::{Deserializer, Lender};
use crate::complete::Recovery;
use serde::de::{Deserialize, Error as _};

impl Recovery {
    /// The recovered JSON as a value.
    ///
    /// # Errors
    /// As for [`deserialize`](Self::deserialize).
    pub fn to_value(&self) -> Result<serde_json::Value, serde_json::Error> {
        self.deserialize()
    }

    /// The recovered JSON as a `T`, read as [`from_str`](crate::from_str) reads it. A lost value is
    /// `null`, unless [`Options::require`](crate::Options::require) refused it.
    ///
    /// # Errors
    /// If it has a guess that `require` did not allow, or is no `T`. Also if `T` follows it deeper
    /// than the default limit, or takes a lone surrogate or a number beyond `f64`. The line and
    /// column are those in [`json`](Self::json).
    pub fn deserialize<'a, T: Deserialize<'a>>(&'a self) -> Result<T, serde_json::Error> {
        let json = self.unguessed_json().map_err(serde_json::Error::custom)?;
        let mut recovered = Deserializer::new(json, Lender::Text(json), usize::MAX);
        recovered.read().map_err(|fault| fault.into_serde_json(json, recovered.place))
    }
}
