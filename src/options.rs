//! The settings of a recovery.

use crate::parse::{Family, Syntax};
use crate::schema::Schema;

named_enum! {
    /// How far a recovered value can be trusted. Better compares as greater.
    #[derive(PartialOrd, Ord)]
    pub enum Status {
        /// Something is unknown, or may have been lost. There may be a guess too.
        Partial = "partial",
        /// Nothing is known to be lost, but the text had more than one reading.
        Guessed = "guessed",
        /// Whole: mended in the only sensible way, or completed as was forced.
        Repaired = "repaired",
        /// Valid JSON as given.
        Intact = "intact",
    }
}

impl Status {
    /// Whether nothing was lost or guessed, so that the value can be acted on.
    pub fn is_whole(self) -> bool {
        self >= Self::Repaired
    }
}

named_enum! {
    /// What stands in the output for a value that could not be recovered. It is reported either way.
    #[derive(Default)]
    pub enum Cut {
        /// A member becomes `null`, and an array element is dropped.
        #[default]
        Null = "null",
        /// A cut string keeps its text, up to its last whole character. The rest is as for `Null`.
        Keep = "keep",
        /// The member or element is left out.
        Drop = "drop",
        /// The unfinished element of the outermost open array is left out whole, so that each
        /// element that stays was received whole. With no array open, this is as `Null`.
        Item = "item",
    }
}

/// How to read and complete an input. Cheap to clone.
///
/// ```
/// use json_suture::{Options, Schema, Status};
///
/// let schema = Schema::parse(r#"{"name":"switch","parameters":{"properties":{"state":{"enum":["on","off"]}}}}"#)?;
/// let recovery = Options::new().schema(schema).repair(r#"{"state":"of"#)?;
/// assert_eq!(recovery.json(), r#"{"state":"off"}"#);
/// assert_eq!(recovery.status(), Status::Repaired);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Options {
    pub(crate) syntax: Syntax,
    pub(crate) schema: Option<Schema>,
    pub(crate) cut: Cut,
    pub(crate) ended: bool,
    pub(crate) use_defaults: bool,
    pub(crate) coerce: bool,
    pub(crate) proposals: usize,
    pub(crate) require: Option<Status>,
}

impl Default for Options {
    fn default() -> Self {
        Self::new()
    }
}

impl Options {
    /// The default of [`max_depth`](Self::max_depth).
    pub const DEFAULT_MAX_DEPTH: usize = 512;
    /// The default of [`max_size`](Self::max_size): 1 GiB.
    pub const DEFAULT_MAX_SIZE: usize = 1 << 30;

    /// No schema, every repair allowed, and the default limits.
    pub const fn new() -> Self {
        Self {
            syntax: Syntax {
                max_depth: Self::DEFAULT_MAX_DEPTH,
                max_size: Self::DEFAULT_MAX_SIZE,
                refused: 0,
                ignore_final_newline: false,
                keeps_anchors: false,
            },
            schema: None,
            cut: Cut::Null,
            ended: false,
            use_defaults: false,
            coerce: false,
            proposals: 0,
            require: None,
        }
    }

    /// Completes what `schema` forces, and reports the members that it says are missing.
    pub fn schema(mut self, schema: Schema) -> Self {
        self.schema = Some(schema);
        self
    }

    /// Makes a result below this status an error, whose [`recovery`](crate::Error::recovery) has it.
    ///
    /// [`from_str`](Self::from_str) and its like require [`Repaired`](Status::Repaired) by default.
    /// Requiring only [`Guessed`](Status::Guessed) or [`Partial`](Status::Partial) is also how to
    /// let a guess through [`Recovery::deserialize`](crate::Recovery::deserialize).
    ///
    /// ```
    /// use json_suture::{Options, Status};
    ///
    /// let error = Options::new().require(Status::Repaired).repair(r#"{"cents":12"#).unwrap_err();
    /// assert_eq!(error.recovery().unwrap().unknown()[0].path, "/cents");
    /// ```
    pub fn require(mut self, least: Status) -> Self {
        self.require = Some(least);
        self
    }

    /// The status that is required, if `status` is below it.
    pub(crate) fn unmet(&self, status: Status) -> Option<Status> {
        self.require.filter(|least| status < *least)
    }

    /// Whether the caller has said that a guess will do.
    pub(crate) fn allows_guess(&self) -> bool {
        self.require.is_some_and(|least| !least.is_whole())
    }

    /// Sets what stands in for a value that could not be recovered.
    pub fn cut(mut self, cut: Cut) -> Self {
        self.cut = cut;
        self
    }

    /// Says that the producer finished, so that a last number is whole and closers were only
    /// forgotten. An input that stops inside a string or a member is still cut.
    pub fn ended(mut self, ended: bool) -> Self {
        self.ended = ended;
        self
    }

    /// Fills the absent members of a cut object from the schema's `default`. That is a guess, so
    /// the status is then [`Guessed`](crate::Status::Guessed) at best.
    pub fn use_defaults(mut self, use_defaults: bool) -> Self {
        self.use_defaults = use_defaults;
        self
    }

    /// Converts each value that the schema rejects as it stands and accepts one reading of, such as
    /// `"42"` for an integer. Each is a [`Coerced`](crate::RepairKind::Coerced) repair. Putting a
    /// value in a list, or taking it out of one, is a guess. Without a schema this does nothing.
    ///
    /// ```
    /// use json_suture::{Options, Schema};
    ///
    /// let schema = Schema::parse(r#"{"properties":{"n":{"type":"integer"}}}"#)?;
    /// let recovery = Options::new().schema(schema).coerce(true).repair(r#"{"n":"42"}"#)?;
    /// assert_eq!(recovery.json(), r#"{"n":42}"#);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn coerce(mut self, coerce: bool) -> Self {
        self.coerce = coerce;
        self
    }

    /// Asks for up to `count` [`proposals`](crate::Recovery::proposals).
    pub fn proposals(mut self, count: usize) -> Self {
        self.proposals = count;
        self
    }

    /// Refuses containers that nest deeper than `depth`.
    pub fn max_depth(mut self, depth: usize) -> Self {
        self.syntax.max_depth = depth;
        self
    }

    /// Refuses an input of more than `bytes`.
    pub fn max_size(mut self, bytes: usize) -> Self {
        self.syntax.max_size = bytes;
        self
    }

    /// Allows cuts only: switches every [`Family`] of repair off, or back on. That leaves
    /// [`coerce`](Self::coerce), which is not about syntax, as it is.
    pub fn strict(mut self, strict: bool) -> Self {
        self.syntax.refused = if strict { !Family::Coercion.bit() } else { 0 };
        self
    }

    /// Makes input that needs a repair of this family an error, or allows the family again.
    pub fn refuse(mut self, family: Family, refuse: bool) -> Self {
        self.syntax.refused &= !family.bit();
        if refuse {
            self.syntax.refused |= family.bit();
        }
        self
    }

    /// Ignores one final line ending when deciding what was cut, since `echo` and editors add one.
    pub fn ignore_final_newline(mut self, ignore: bool) -> Self {
        self.syntax.ignore_final_newline = ignore;
        self
    }
}
