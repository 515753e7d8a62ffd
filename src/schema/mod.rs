//! A JSON Schema or tool definition, compiled to a guide.

mod budget;
mod coerce;
mod compile;
mod dialect;
mod ending;
mod envelope;
mod guidance;
mod guide;
mod listed;
mod names;
#[cfg(feature = "check")]
mod nesting;
mod pattern;
mod request;
mod resolve;
#[cfg_attr(not(feature = "check"), expect(dead_code, reason = "most of it serves `check`"))]
mod subschemas;
mod table;
mod tool;
mod tools;
mod track;
mod uri;
mod viable;
mod watch;

pub(crate) use coerce::{Coerced, Coercible};
use ending::Finish;
pub(crate) use ending::{ForcedBy, Prefix};
pub(crate) use envelope::{ARGUMENT_KEYS, EnvelopeKey, NAME_KEYS, WRAPPER_KEYS};
pub(crate) use guidance::Guidance;
pub(crate) use listed::{Candidates, Endings};
pub(crate) use names::{Name, NameSpan, Names};
pub(crate) use subschemas::Subschemas;
pub(crate) use table::TableTracker;
pub(crate) use track::Tracker;
pub(crate) use watch::Watch;
pub use watch::{Violation, ViolationKind};

#[cfg(feature = "check")]
pub(crate) use uri::fragment;

use crate::json::ToJson;
use crate::parse::{Unreadable, valid_json};
use guide::Guide;
pub(crate) use resolve::Resolved;
use serde_json::Value;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use tool::Tool;
use tools::Definitions;

/// Why a schema was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// The text is longer than the limit.
    #[error("the schema passes the schema size limit of {limit} bytes")]
    #[non_exhaustive]
    TooLarge {
        /// The limit, in bytes.
        limit: usize,
    },
    /// The text is not JSON.
    #[error("the schema cannot be read as JSON: {0}")]
    NotJson(String),
    /// The JSON is not a schema, a tool definition or a list of them.
    #[error("invalid schema at {}: {problem}", place(path))]
    #[non_exhaustive]
    Invalid {
        /// A JSON Pointer into what was given.
        path: String,
        /// What is wrong there.
        problem: String,
    },
    /// A `$ref` leads out of the schema. Nothing is ever fetched.
    #[error(
        "remote $ref {reference:?} at {}: nothing is fetched, so copy it into $defs",
        place(path)
    )]
    #[non_exhaustive]
    RemoteRef {
        /// A JSON Pointer into what was given.
        path: String,
        /// The value of the `$ref`.
        reference: String,
    },
    /// No tool has the name that was asked for.
    #[error("no tool is named {name:?}; the schema has {}", names(known))]
    #[non_exhaustive]
    UnknownTool {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
}

fn place(path: &str) -> String {
    if path.is_empty() { "its root".into() } else { path.escape_debug().to_string() }
}

fn names(known: &[String]) -> String {
    match known.len() {
        0 => "no tool names".into(),
        1..=20 => format!("{known:?}"),
        count => format!("{:?} and {} more", &known[..20], count - 20),
    }
}

impl SchemaError {
    fn not_json(Unreadable(problem): Unreadable) -> Self {
        Self::NotJson(problem)
    }

    fn invalid(path: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::Invalid { path: path.into(), problem: problem.into() }
    }

    /// Turns a path inside a tool's schema into one inside the whole file.
    fn below(mut self, prefix: &str) -> Self {
        if let Self::Invalid { path, .. } | Self::RemoteRef { path, .. } = &mut self {
            path.insert_str(0, prefix);
        }
        self
    }
}

/// A compiled JSON Schema, tool definition, or list of tool definitions. Cheap to clone.
///
/// With a list, an input of the form `{"name": ..., "arguments": ...}` picks its own tool. Each
/// tool is compiled when it is first used.
///
/// Under a bare schema an object may have undeclared members unless the schema closes it, so a cut
/// one may have lost some. A tool's arguments are taken to have only those that are declared.
#[derive(Clone)]
pub struct Schema(Arc<Contents>);

enum Contents {
    One(Tool),
    List(List),
}

struct List {
    tools: Vec<Schema>,
    /// The index of each tool, by its name.
    places: HashMap<String, usize>,
    /// The guide for an envelope that has not yet named a tool.
    unnamed: OnceLock<Arc<Guide>>,
}

impl std::fmt::Debug for Schema {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &*self.0 {
            Contents::One(tool) => f.debug_tuple("Schema").field(&tool.name).finish(),
            Contents::List(list) => f.debug_list().entries(&list.tools).finish(),
        }
    }
}

impl Schema {
    /// The limit of [`parse`](Self::parse): 4 MiB.
    pub const DEFAULT_MAX_SIZE: usize = 4 << 20;

    /// Compiles a schema from JSON text.
    ///
    /// # Errors
    /// As for [`from_value`](Self::from_value), or if the text is too long or not JSON.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, SchemaError> {
        Self::parse_with_limit(text, Self::DEFAULT_MAX_SIZE)
    }

    /// As [`parse`](Self::parse), with another limit on the text's size in bytes.
    ///
    /// # Errors
    /// As for [`parse`](Self::parse).
    pub fn parse_with_limit(text: impl AsRef<[u8]>, limit: usize) -> Result<Self, SchemaError> {
        let text = text.as_ref();
        if text.len() > limit {
            return Err(SchemaError::TooLarge { limit });
        }
        Self::of_definitions(valid_json(text).map_err(SchemaError::not_json)?)
    }

    /// Compiles a bare JSON Schema, any provider's tool definition, or a list of definitions,
    /// alone or inside a request or an MCP reply.
    ///
    /// # Errors
    /// If the value is none of those, misuses a keyword, or has a `$ref` that is not local. A list
    /// is refused only if that holds for all of its tools. Otherwise such a tool stays in the list,
    /// where it guides nothing and no call to it passes a check.
    pub fn from_value(value: &Value) -> Result<Self, SchemaError> {
        tools::limit_depth(value)?;
        Self::of_definitions(&value.to_json())
    }

    fn of_definitions(text: &str) -> Result<Self, SchemaError> {
        let token_limit = request::token_limit(text);
        let limited = |mut tool: Tool| {
            tool.token_limit = token_limit;
            Self::of_tool(tool)
        };
        let tools = match tools::definitions(text)? {
            Definitions::One(tool) => return limited(tool).usable(),
            Definitions::List(mut tools) if tools.iter().all(|tool| tool.problem().is_some()) => {
                return Self::of_tool(tools.swap_remove(0)).usable();
            }
            Definitions::List(tools) | Definitions::BuiltIn(tools) => tools,
        };
        let places =
            tools.iter().enumerate().filter_map(|(at, tool)| Some((tool.name.clone()?, at)));
        let (places, tools) = (places.collect(), tools.into_iter().map(limited).collect());
        Ok(Self(Arc::new(Contents::List(List { tools, places, unnamed: OnceLock::new() }))))
    }

    fn of_tool(tool: Tool) -> Self {
        Self(Arc::new(Contents::One(tool)))
    }

    /// This schema for a call or a type, whose objects have only the members that they declare.
    #[cfg(any(feature = "check", feature = "schemars"))]
    pub(crate) fn closed(self) -> Self {
        match self.single() {
            Some(tool) => Self::of_tool(tool.closed(tool.name.clone())),
            None => self,
        }
    }

    /// This bare schema as the tool `name`, so that it guides the arguments inside an envelope.
    #[cfg(feature = "check")]
    pub(crate) fn as_tool(&self, name: &str) -> Option<Self> {
        Some(Self::of_tool(self.single()?.closed(Some(name.into()))))
    }

    /// The limit on output tokens, if this was made from a request that has one.
    pub(crate) fn token_limit(&self) -> Option<usize> {
        self.tools().first()?.single()?.token_limit
    }

    /// Why this tool of a list cannot be used.
    pub(crate) fn problem(&self) -> Option<&SchemaError> {
        self.single()?.problem()
    }

    fn usable(self) -> Result<Self, SchemaError> {
        self.problem().cloned().map_or(Ok(self), Err)
    }

    /// Compiles the schema of a Rust type. As with a tool, an object has only its declared members.
    ///
    /// # Errors
    /// As for [`from_value`](Self::from_value), which a derived schema does not cause.
    #[cfg(feature = "schemars")]
    pub fn of<T: schemars::JsonSchema + ?Sized>() -> Result<Self, SchemaError> {
        Self::from_value(
            schemars::SchemaGenerator::default().into_root_schema_for::<T>().as_value(),
        )
        .map(Self::closed)
    }

    /// The schema of a call to `name`, for arguments that are known to have no envelope. A bare
    /// schema serves for every name.
    pub(crate) fn arguments_of(&self, name: Option<&str>) -> Option<Self> {
        let bare = self.single().filter(|tool| tool.name.is_none());
        let tool = bare.or_else(|| self.named(name?)?.single())?;
        Some(Self::of_tool(tool.closed(None)))
    }

    /// Where the tool called `name` is in [`tools`](Self::tools).
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        match &*self.0 {
            Contents::One(tool) => (tool.name.as_deref() == Some(name)).then_some(0),
            Contents::List(list) => list.places.get(name).copied(),
        }
    }

    fn named(&self, name: &str) -> Option<&Self> {
        self.position(name).map(|at| &self.tools()[at])
    }

    /// The tool called `name`.
    ///
    /// # Errors
    /// If there is none, or its schema was refused.
    pub fn tool(&self, name: &str) -> Result<Self, SchemaError> {
        let unknown = || SchemaError::UnknownTool {
            name: name.into(),
            known: self.tools().iter().filter_map(Self::name).map(String::from).collect(),
        };
        self.named(name).cloned().ok_or_else(unknown)?.usable()
    }

    /// The members of a list, or else this schema alone.
    pub fn tools(&self) -> &[Self] {
        match &*self.0 {
            Contents::One(_) => std::slice::from_ref(self),
            Contents::List(list) => &list.tools,
        }
    }

    /// The tool's name. A bare schema and a list have none.
    pub fn name(&self) -> Option<&str> {
        self.single()?.name.as_deref()
    }

    /// The arguments' schema as standard JSON Schema, whatever dialect it came in. A list has none.
    pub fn as_json(&self) -> Option<&Value> {
        self.single().map(|tool| &tool.resolved().json)
    }

    #[cfg(any(feature = "check", feature = "fuzz"))]
    pub(crate) fn resolved(&self) -> Option<&Resolved> {
        self.single().map(Tool::resolved)
    }

    #[cfg(feature = "check")]
    pub(crate) fn written(&self) -> Option<&tool::Written> {
        self.single().map(Tool::written)
    }

    fn single(&self) -> Option<&Tool> {
        match &*self.0 {
            Contents::One(tool) => Some(tool),
            Contents::List(..) => None,
        }
    }
}
