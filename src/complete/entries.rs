//! What a report is made of. Every path is a JSON Pointer into the recovered value.

use crate::parse::RepairKind;

named_enum! {
    /// Why a value is [`Unknown`].
    pub enum Reason {
        /// The input ends inside it.
        Cut = "cut",
        /// Its key was given, or the schema requires it, but none of it was.
        Missing = "missing",
        /// It was NaN or an infinity, which JSON cannot hold.
        NotFinite = "not_finite",
    }
}

named_enum! {
    /// What a value was [`Inferred`] from.
    pub enum InferredBy {
        /// Only one of `true`, `false` and `null` starts that way.
        Literal = "literal",
        /// Only one `enum` or `const` member fits what was received of it.
        Enum = "enum",
        /// None of it was received, but the schema allows only one value.
        Const = "const",
        /// It is a whole `date`, `date-time` or `uuid`.
        Format = "format",
        /// The string is at its `maxLength`.
        MaxLength = "max_length",
        /// No further digit keeps the integer in range.
        Range = "range",
        /// It is the schema's `default`, which is a guess.
        Default = "default",
    }
}

impl InferredBy {
    /// Whether the only evidence is a limit of the schema's, which a model may well overstep.
    pub(crate) fn is_only_a_limit(self) -> bool {
        matches!(self, Self::MaxLength | Self::Range)
    }
}

/// A value that could not be recovered.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[non_exhaustive]
pub struct Unknown {
    /// Where it is, or would have been.
    pub path: String,
    /// Why it is not known.
    pub reason: Reason,
    /// What was received of it. A string's text is decoded, up to its last whole character.
    /// Of an element that [`Cut::Item`](crate::Cut::Item) left out, it is the JSON as it came.
    pub raw: Option<String>,
    /// The values that the schema leaves, as JSON, if it lists them: the 100 shortest.
    #[cfg_attr(test, ts(optional, type = "Array<Json>"))]
    pub candidates: Vec<String>,
}

/// A value that was not received whole, but that the grammar or the schema forces.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Inferred {
    /// Where it is.
    pub path: String,
    /// What forced it.
    pub by: InferredBy,
}

/// A container that may have had more in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Open {
    /// Where it is.
    pub path: String,
    /// The first 100 optional members that the schema declares and that were not seen.
    pub may_lack: Vec<String>,
}

/// A change to text that was not JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[non_exhaustive]
pub struct Repair {
    /// What was wrong.
    pub kind: RepairKind,
    /// Where, in bytes from the start of the input. UTF-16 input is counted as UTF-8.
    pub offset: usize,
    /// The value or container that it is in.
    pub path: String,
    /// The text that was removed or replaced.
    pub text: Option<String>,
    /// Whether another reader could have taken it differently.
    #[cfg_attr(test, ts(optional, type = "true"))]
    pub guess: bool,
}

/// The edit that turns the input into the output, when the cut is the only damage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Completion<'a> {
    /// How many of the input's bytes to keep: all the leading characters that it shares.
    pub keep: usize,
    /// What follows them.
    pub append: &'a str,
}

/// How many entries of each sort there are in all. The lists hold the first 100.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Values that could not be recovered.
    pub unknown: usize,
    /// Values that were forced.
    pub inferred: usize,
    /// Containers that may have had more in them.
    pub open: usize,
    /// Changes to text that was not JSON.
    pub repairs: usize,
    /// Other values in the input.
    pub others: usize,
    /// Guesses that no listed repair or inferred value shows.
    pub unlisted_guesses: usize,
}
