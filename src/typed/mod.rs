//! Text to a value of the caller's type.
//!
//! Most input is valid, so the type is first read straight from it. That attempt accepts only what
//! the parser would call intact. If it fails for any reason, the parser gives its verdict, and the
//! type is read from the recovered text. If that fails too, each token is traced back to the input,
//! which lets a `&str` borrow from there, and gives an error its place.

mod access;
pub mod build;
mod deserializer;
mod fault;
mod recovered;
mod text;

use crate::complete::Origins;
use crate::error::Error;
use crate::options::{Options, Status};
use crate::scan::{FAST_PATHS, utf8_prefix};
use deserializer::{Deserializer, Lender};
use serde::de::{Deserialize, DeserializeOwned};
use std::io::Read;
use std::ops::Range;

static DEFAULT: Options = Options::new();

/// Reads a `T` from JSON that may need repair. It fails if anything was lost or guessed.
///
/// ```
/// #[derive(Debug, serde::Deserialize)]
/// struct Payment<'a> {
///     to: &'a str,
///     cents: u32,
/// }
///
/// let payment: Payment = json_suture::from_str("{to: 'ada', cents: 1250,}")?;
/// assert_eq!((payment.to, payment.cents), ("ada", 1250));
///
/// // The amount may have been 1250.
/// let error = json_suture::from_str::<Payment>(r#"{"to":"ada","cents":12"#).unwrap_err();
/// assert_eq!(error.recovery().unwrap().unknown()[0].path, "/cents");
///
/// let error = json_suture::from_str::<Payment>("{to: 'ada',\n cents: 'all'}").unwrap_err();
/// assert_eq!((error.line(), error.column()), (2, 9));
/// # Ok::<(), json_suture::Error>(())
/// ```
///
/// A type is read as serde_json reads it, and a float is always the nearest one. A `&str` needs a
/// string that stands in the input as it is, without escapes. `T::deserialize` may run up to three
/// times on input that is not a valid `T`.
///
/// # Errors
/// As for [`Options::from_str`].
#[inline]
pub fn from_str<'a, T: Deserialize<'a>>(input: &'a str) -> Result<T, Error> {
    DEFAULT.from_str(input)
}

/// As [`from_str`], for UTF-8, or UTF-16 with a byte order mark.
///
/// # Errors
/// As for [`Options::from_str`].
#[inline]
pub fn from_slice<'a, T: Deserialize<'a>>(input: &'a [u8]) -> Result<T, Error> {
    DEFAULT.from_slice(input)
}

/// As [`from_slice`], for all that `reader` gives. It needs no buffering.
///
/// # Errors
/// As for [`Options::from_reader`].
pub fn from_reader<R: Read, T: DeserializeOwned>(reader: R) -> Result<T, Error> {
    DEFAULT.from_reader(reader)
}

impl Options {
    /// As [`from_str`], with these options. Unless [`require`](Self::require) says otherwise, the
    /// status must be at least [`Repaired`](Status::Repaired).
    ///
    /// ```
    /// use json_suture::{Cut, Options, Status};
    ///
    /// let whole_rows = Options::new().cut(Cut::Item).require(Status::Partial);
    /// let rows: Vec<(u8, u8)> = whole_rows.from_str("[[1, 2], [3, 4], [5,")?;
    /// assert_eq!(rows, [(1, 2), (3, 4)]);
    /// # Ok::<(), json_suture::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`repair`](Self::repair) come first. Then it is a [`Type`](crate::ErrorKind::Type)
    /// error if the value is no `T`, and a [`Depth`](crate::ErrorKind::Depth) error if `T` follows
    /// it deeper than the default limit, since serde recurses. Each error has a
    /// [`line`](Error::line) and a [`column`](Error::column) in `input`.
    #[inline]
    pub fn from_str<'a, T: Deserialize<'a>>(&self, input: &'a str) -> Result<T, Error> {
        let may_change = self.coerce && self.schema.is_some();
        if FAST_PATHS && !may_change && input.len() <= self.syntax.max_size {
            let mut valid = Deserializer::new(input, Lender::Text(input), self.syntax.max_depth);
            if let Ok(value) = valid.read()
                && !valid.is_broken
            {
                return Ok(value);
            }
        }
        self.recover_as(input.as_bytes())
    }

    /// As [`from_slice`], with these options.
    ///
    /// # Errors
    /// As for [`from_str`](Self::from_str).
    #[inline]
    pub fn from_slice<'a, T: Deserialize<'a>>(&self, input: &'a [u8]) -> Result<T, Error> {
        let text = utf8_prefix(&input[..input.len().min(self.syntax.max_size)]);
        if text.len() == input.len() { self.from_str(text) } else { self.recover_as(input) }
    }

    /// As [`from_reader`], with these options. It stops reading past [`max_size`](Self::max_size).
    ///
    /// # Errors
    /// As for [`from_str`](Self::from_str), or [`Io`](crate::ErrorKind::Io) if the reader fails.
    /// What came before a failure is not taken for a cut.
    pub fn from_reader<R: Read, T: DeserializeOwned>(&self, reader: R) -> Result<T, Error> {
        let (mut input, most) = (Vec::new(), (self.syntax.max_size as u64).saturating_add(1));
        match reader.take(most).read_to_end(&mut input) {
            Ok(_) => self.from_slice(&input),
            Err(error) => Err(Error::io(input.len(), error).placed_in(&input)),
        }
    }

    #[inline(never)]
    fn recover_as<'a, T: Deserialize<'a>>(&self, input: &'a [u8]) -> Result<T, Error> {
        let placed = |error: Error| error.placed_in(input);
        let options = self.clone().require(self.require.unwrap_or(Status::Repaired));
        let recovery = options.repair(input).map_err(placed)?;
        let json = recovery.json();
        let read = |lend: &dyn Fn(Range<usize>) -> Option<&'a str>| {
            let mut recovered = Deserializer::new(json, Lender::Other(lend), usize::MAX);
            recovered.read().map_err(|fault| (fault, recovered.place))
        };
        if let Ok(value) = read(&|_| None) {
            return Ok(value);
        }
        let origins = Origins::trace(self, input, json).map_err(placed)?;
        read(&|span| find_near(input, origins.of(span.start.saturating_sub(1)), &json[span]))
            .map_err(|(fault, place)| placed(fault.into_error(json, place, &origins)))
    }
}

/// `text` as it stands in `input` at about `offset`. Its quotes may be wider than JSON's, or missing.
fn find_near<'a>(input: &'a [u8], offset: usize, text: &str) -> Option<&'a str> {
    const SLACK: usize = 8;
    let starts = offset.saturating_sub(SLACK)..=offset + SLACK;
    let mut near = starts.filter_map(|start| input.get(start..)?.get(..text.len()));
    str::from_utf8(near.find(|bytes| *bytes == text.as_bytes())?).ok()
}
