//! A schema, rules and facts, compiled once and applied to many calls.

use super::contract::Contract;
use super::formats::Formats;
use super::{
    CallFindings, Checked, Class, Defect, DefectKind, Gaps, Origin, Rules, call, rounding, value,
};
use crate::error::Error;
use crate::json::{Json, Tape};
use crate::options::{Cut, Options};
use crate::provider::Call;
use crate::schema::{Schema, SchemaError};
use crate::sort::sort_by_key;
use serde_json::{Map, Value};
use std::sync::{Arc, OnceLock};

/// Checks calls. Cheap to clone, and can be shared between threads.
///
/// A call is bare arguments, or an envelope such as `{"name": ..., "arguments": ...}`, whose
/// arguments may be a JSON string. Paths in defects and rules are relative to the arguments.
#[derive(Clone, Debug)]
#[must_use]
pub struct Checker {
    pub(crate) options: Options,
    /// One for each of the schema's tools, compiled when the tool is first called.
    contracts: Arc<[LazyContract]>,
    formats: Formats,
    pub(crate) max_values: usize,
    pub(crate) rules: Rules,
    facts: Arc<Value>,
}

type LazyContract = Arc<OnceLock<Result<Box<Contract>, SchemaError>>>;

impl Default for Checker {
    fn default() -> Self {
        Self::new()
    }
}

impl Checker {
    /// The default of [`max_values`](Self::max_values).
    pub const DEFAULT_MAX_VALUES: usize = 1_000_000;

    /// A checker with no schema, rules or facts, which finds only `parse` defects.
    pub fn new() -> Self {
        Self {
            options: Options::new().max_depth(value::MAX_DEPTH),
            contracts: Arc::new([]),
            formats: Formats::Strict,
            max_values: Self::DEFAULT_MAX_VALUES,
            rules: Rules::new(),
            facts: Arc::new(Map::new().into()),
        }
    }

    /// A checker that reads calls with `options`, and takes their schema, if they have one, as
    /// [`schema`](Self::schema) does. A cut value is always `null`, and nesting is limited to 128
    /// levels at most.
    ///
    /// # Errors
    /// As for [`schema`](Self::schema).
    pub fn with_options(mut options: Options) -> Result<Self, SchemaError> {
        let schema = options.schema.take();
        let depth = options.syntax.max_depth.min(value::MAX_DEPTH);
        let checker = Self { options: options.cut(Cut::Null).max_depth(depth), ..Self::new() };
        schema.into_iter().try_fold(checker, Self::schema)
    }

    /// Validates against `schema`, formats included. With a list, each call names its tool. Even
    /// under a bare schema, a cut call is taken to have had only declared members.
    ///
    /// # Errors
    /// If the validator refuses the schema, as for a `pattern` that is no regular expression. In
    /// a list of several, such a tool is no error, but no call to it passes.
    pub fn schema(mut self, schema: Schema) -> Result<Self, SchemaError> {
        self.contracts = schema.tools().iter().map(|_| LazyContract::default()).collect();
        self.options.schema = Some(schema.closed());
        self.compile_if_alone()
    }

    /// With no other tool to serve, a schema that the validator refuses is an error at once.
    fn compile_if_alone(self) -> Result<Self, SchemaError> {
        if matches!(self.tools(), [only] if only.problem().is_none()) {
            self.contract(0).map_err(SchemaError::clone)?;
        }
        Ok(self)
    }

    fn contract(&self, at: usize) -> Result<&Contract, &SchemaError> {
        let compile = || Contract::compile(&self.tools()[at], self.formats).map(Box::new);
        self.contracts[at].get_or_init(compile).as_deref()
    }

    /// Sets how strictly the keyword `format` is held to.
    pub fn formats(mut self, formats: Formats) -> Self {
        if std::mem::replace(&mut self.formats, formats) != formats {
            self.contracts = self.tools().iter().map(|_| LazyContract::default()).collect();
        }
        self
    }

    /// Refuses a call with more than `count` values, since validation needs them all as a tree.
    /// A call may also be only 128 MB long, and that limit rises in step with this one.
    pub fn max_values(mut self, count: usize) -> Self {
        self.max_values = count;
        self
    }

    /// The length in bytes of the longest call that is read under a limit of `max_values`.
    pub(crate) fn size_limit(max_values: usize) -> usize {
        max_values.max(Self::DEFAULT_MAX_VALUES).saturating_mul(128)
    }

    /// Narrows a list of tools to the one called `name`, without compiling it again.
    ///
    /// # Errors
    /// If there is no such tool, or its schema cannot be used.
    pub fn tool(mut self, name: &str) -> Result<Self, SchemaError> {
        let unknown = || SchemaError::UnknownTool { name: name.into(), known: Vec::new() };
        let tool = self.options.schema.as_ref().ok_or_else(unknown)?.tool(name)?;
        self.contracts =
            self.position(Some(name)).map(|at| self.contracts[at].clone()).into_iter().collect();
        self.options.schema = Some(tool);
        self.compile_if_alone()
    }

    /// Sets the rules.
    pub fn rules(mut self, rules: Rules) -> Self {
        self.rules = rules;
        self
    }

    /// Sets what the application knows, which rules read as `facts`.
    pub fn facts(mut self, facts: Map<String, Value>) -> Self {
        self.facts = Arc::new(facts.into());
        self
    }

    /// Overrides [`Options::ended`], which differs from call to call, with nothing compiled again.
    pub fn ended(mut self, ended: bool) -> Self {
        self.options.ended = ended;
        self
    }

    /// Checks one call.
    pub fn check(&self, call: impl AsRef<[u8]>) -> Checked {
        self.check_from(call.as_ref(), None)
    }

    /// Checks a call that a [`Decoder`](crate::stream::Decoder) gave, as a call to the tool that it names.
    /// The decoder's guesses and a reply that failed are `parse` defects. As in the decoder,
    /// [`Options::ended`] is ignored.
    pub fn check_streamed(&self, call: &Call) -> Checked {
        self.check_from(call.text.as_bytes(), Some(&Origin::of(call)))
    }

    /// The verdict on a call of `len` bytes, if that passes the size limit. Such a call then need
    /// not be copied or read.
    pub fn check_length(&self, len: usize) -> Option<Checked> {
        let limit = Self::size_limit(self.max_values).min(self.options.syntax.max_size);
        (len > limit).then(|| self.unreadable(Error::too_long(limit), CallFindings::default()))
    }

    fn unreadable(&self, error: Error, mut findings: CallFindings) -> Checked {
        let (message, offset) = (format!("the call cannot be read: {error}"), error.offset());
        findings.defects.push(Defect::parse(DefectKind::Unreadable, "", message, Some(offset)));
        let coerces = self.options.coerce;
        Checked { received: Err(error), has_arguments: false, findings, coerces }
    }

    pub(crate) fn check_from(&self, text: &[u8], origin: Option<&Origin>) -> Checked {
        if let Some(refused) = self.check_length(text.len()) {
            return refused;
        }
        let (mut findings, coerces) = (CallFindings::default(), self.options.coerce);
        let read = match origin {
            None => call::read(self, text, &mut findings),
            Some(origin) => call::read_streamed(self, text, origin, &mut findings),
        };
        let (received, has_arguments) = match read {
            Ok(read) => read,
            Err(error) => return self.unreadable(error, findings),
        };
        Checked { received: Ok(received), has_arguments, findings, coerces }
    }

    /// Adds the findings of the schema and the rules on the arguments of the tool called `name`.
    pub(crate) fn judge(
        &self,
        name: Option<&str>,
        args: Json<'_>,
        gaps: &Gaps,
        out: &mut CallFindings,
    ) {
        self.apply(name, args, gaps, out);
        if out.passed() {
            out.defects.extend(rounding::doubt(args, |moved| {
                let mut findings = CallFindings::default();
                self.apply(name, Tape::new(moved).root(), gaps, &mut findings);
                findings.passed()
            }));
        }
    }

    fn apply(&self, name: Option<&str>, args: Json<'_>, gaps: &Gaps, out: &mut CallFindings) {
        match self.position(name).map(|at| self.contract(at)) {
            Some(Ok(contract)) => contract.check(args, gaps, &mut out.defects),
            Some(Err(error)) => {
                let message = format!("the call cannot be checked: {error}");
                out.defects.push(Defect::new(Class::Schema, DefectKind::UnusableTool, "", message));
            }
            None => {}
        }
        self.rules.check(self.tool_name(name), args, &self.facts, gaps, out);
        sort_by_key(&mut out.defects, |defect| defect.class);
    }

    pub(crate) fn tools(&self) -> &[Schema] {
        self.options.schema.as_ref().map_or(&[], Schema::tools)
    }

    /// The tool that a call with this name, or with none, is for.
    pub(crate) fn tool_named(&self, name: Option<&str>) -> Option<&Schema> {
        self.position(name).map(|at| &self.tools()[at])
    }

    /// The name that the call gives, or else that of the only tool.
    pub(crate) fn tool_name<'a>(&'a self, name: Option<&'a str>) -> Option<&'a str> {
        name.or_else(|| self.tool_named(None)?.name())
    }

    fn position(&self, name: Option<&str>) -> Option<usize> {
        match self.tools() {
            [only] if name.is_none() || only.name().is_none() => Some(0),
            _ => self.options.schema.as_ref()?.position(name?),
        }
    }
}
