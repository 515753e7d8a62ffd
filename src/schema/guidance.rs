//! The questions that a completion asks of a schema.

use super::names::Name;
use super::{Endings, Prefix};
use crate::scan::Literal;

/// A schema's view of a value at its cut. The calls follow the text: first the token at the cut,
/// then each open container from the inside out.
///
/// The defaults are the answers without a schema, which `()` gives.
#[allow(unused_variables)]
pub(crate) trait Guidance {
    /// If not, the caller can save the work of asking.
    const HAS_SCHEMA: bool = true;

    /// Whether the text of the string at the cut could matter. If not, it need not be decoded.
    fn reads_string(&self) -> bool {
        Self::HAS_SCHEMA
    }

    /// Takes the value at the cut, and gives the ways to finish it. With a `choice`, only that one
    /// of them, counting from the shortest.
    fn cut_value(&mut self, start: Prefix<'_>, choice: Option<usize>) -> Endings<'_> {
        Endings::Unlisted
    }

    /// Takes a cut key, and gives the member that it must be, or else how many declared ones fit.
    /// If it is not forced, this takes the `choice`, and assumes that one of them.
    fn cut_key(
        &mut self,
        start: Prefix<'_>,
        choice: &mut Option<usize>,
    ) -> Result<Name<'_>, usize> {
        Err(0)
    }

    /// Takes a cut `true`, `false` or `null`.
    fn cut_literal(&mut self, literal: Literal) {}

    /// The `default` of the member whose key came last, as JSON.
    fn default_value(&mut self) -> Option<String> {
        None
    }

    /// Takes the next element of the innermost array, if it must come and can have one value.
    fn forced_element(&mut self) -> Option<String> {
        None
    }

    /// Leaves the innermost container. Visits its absent members, the required ones first and then
    /// the rest by name, and says whether they are all that it could still have had.
    fn finish_container(&mut self, use_defaults: bool, visit: impl FnMut(Absent<'_>)) -> bool {
        false
    }
}

impl Guidance for () {
    const HAS_SCHEMA: bool = false;
}

/// A declared member that a cut object does not have.
pub(crate) struct Absent<'a> {
    pub(crate) name: Name<'a>,
    pub(crate) is_required: bool,
    /// Its value as JSON, if it is required and can have only one.
    pub(crate) sole_value: Option<&'a str>,
    /// Otherwise its `default`, if that was asked for.
    pub(crate) default: Option<&'a str>,
}
