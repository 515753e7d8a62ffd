//! One tool or bare schema, compiled when it is first used, and the rule for undeclared members.
//!
//! A bare schema closes an object with `additionalProperties: false`, `unevaluatedProperties:
//! false`, a `propertyNames` that lists the names, or a `maxProperties` that has been reached. In a
//! union, every branch that is still possible must be closed.
//!
//! A tool's or a type's object with `properties` is taken to be closed, unless another member was
//! seen, or it or a container around it has a keyword that could allow more, such as
//! `patternProperties`, `if` or a dynamic reference. Below the root, an empty `properties` means a
//! free-form object. All this concerns completion only: a check refuses an undeclared member only
//! if a keyword forbids it.

use super::guide::Guide;
use super::table::RootTable;
use super::{Resolved, SchemaError, compile};
use crate::parse::whole_value;
use serde_json::Value;
use std::sync::{Arc, OnceLock};

/// What to assume of an object whose schema lists `properties`, and is silent about other members.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Undeclared {
    /// It may have others, as JSON Schema says. So a cut object may have lost some.
    Possible,
    /// It has no others. That holds for a tool's arguments, and for the fields of a type.
    Absent,
}

pub(super) struct Tool {
    pub(super) name: Option<String>,
    /// The limit on output tokens of the request that it came in.
    pub(super) token_limit: Option<usize>,
    undeclared: Undeclared,
    source: Arc<Source>,
    /// One of the source's guides. A cut finds it here with one cache miss fewer.
    guide: OnceLock<Arc<Guide>>,
    /// All that most cuts need of the guide, for the same reason.
    pub(super) root: OnceLock<RootTable>,
}

/// What a model was shown of a tool, beyond what its schema means.
#[derive(Default)]
#[cfg_attr(not(feature = "check"), allow(dead_code, reason = "only `recover` offers tools"))]
pub(crate) struct Written {
    pub(crate) description: Option<Box<str>>,
    /// The schema with its members in their author's order.
    pub(crate) schema: Box<str>,
}

/// What every use of a definition shares.
struct Source {
    /// The schema as JSON, if it has not been resolved from the start, and its place in the file.
    text: Box<str>,
    path: Box<str>,
    #[cfg_attr(not(feature = "check"), allow(dead_code, reason = "only `recover` offers tools"))]
    written: Written,
    budget: usize,
    resolved: OnceLock<Box<(Resolved, Option<SchemaError>)>>,
    /// By [`Undeclared`].
    guides: [OnceLock<Arc<Guide>>; 2],
}

/// A tool whose schema is refused keeps its name, and infers nothing.
fn resolve(json: Result<Value, SchemaError>, path: &str) -> Box<(Resolved, Option<SchemaError>)> {
    let resolved = json.and_then(|json| Resolved::new(json).map_err(|error| error.below(path)));
    Box::new(resolved.map_or_else(|error| (Resolved::anything(), Some(error)), |one| (one, None)))
}

impl Tool {
    fn new(name: Option<String>, undeclared: Undeclared, source: Arc<Source>) -> Self {
        let (guide, root) = Default::default();
        Self { name, token_limit: None, undeclared, source, guide, root }
    }

    /// A file's only schema.
    pub(super) fn alone(
        name: Option<String>,
        json: Result<Value, SchemaError>,
        path: &str,
        undeclared: Undeclared,
        written: Written,
    ) -> Self {
        let resolved = resolve(json, path);
        let undeclared = if resolved.0.is_marked_closed { Undeclared::Absent } else { undeclared };
        let (text, path, guides) = Default::default();
        let source = Source {
            text,
            path,
            written,
            budget: compile::BUDGET,
            resolved: resolved.into(),
            guides,
        };
        Self::new(name, undeclared, Arc::new(source))
    }

    /// One of a list of `count` tools. It stays text until it is used, since most never are.
    pub(super) fn listed(
        name: Option<String>,
        text: Result<String, SchemaError>,
        path: String,
        count: usize,
        written: Written,
    ) -> Self {
        let (text, resolved) = match text {
            Ok(text) => (text, OnceLock::new()),
            Err(error) => (String::new(), resolve(Err(error), "").into()),
        };
        // A budget that the tools shared would make a result depend on which were called before.
        let budget = compile::BUDGET.min(compile::BUDGET / count + text.len().saturating_mul(8));
        let (text, path, guides) = (text.into(), path.into(), Default::default());
        let source = Arc::new(Source { text, path, written, budget, resolved, guides });
        Self::new(name, Undeclared::Absent, source)
    }

    /// The same schema under `name`, for a call's arguments or a type's fields.
    pub(super) fn closed(&self, name: Option<String>) -> Self {
        let closed = Self::new(name, Undeclared::Absent, Arc::clone(&self.source));
        Self { token_limit: self.token_limit, ..closed }
    }

    fn outcome(&self) -> &(Resolved, Option<SchemaError>) {
        let Source { text, path, resolved, .. } = &*self.source;
        resolved.get_or_init(|| resolve(whole_value(text).map_err(SchemaError::not_json), path))
    }

    #[cfg(feature = "check")]
    pub(super) fn written(&self) -> &Written {
        &self.source.written
    }

    pub(super) fn resolved(&self) -> &Resolved {
        &self.outcome().0
    }

    pub(super) fn problem(&self) -> Option<&SchemaError> {
        self.outcome().1.as_ref()
    }

    #[inline]
    pub(super) fn guide(&self) -> &Arc<Guide> {
        self.guide.get_or_init(|| {
            let compile = || compile::compile(self.resolved(), self.undeclared, self.source.budget);
            let shared = &self.source.guides[self.undeclared as usize];
            Arc::clone(shared.get_or_init(|| Arc::new(compile())))
        })
    }
}
