//! One line of a golden set.

use std::collections::BTreeMap;

use crate::check::{Checker, Rules};
use crate::json::Tape;
use crate::recover::Request;
use crate::recover::compare::repeats;
use crate::schema::Schema;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

#[derive(Clone, serde::Deserialize)]
pub struct Case {
    #[serde(default)]
    pub id: Value,
    /// The call as it came. Without it, the call is `arguments`.
    text: Option<String>,
    /// What the user meant. `null` says that nothing may be executed.
    arguments: Box<RawValue>,
    #[serde(alias = "schema")]
    tool: Option<Value>,
    rules: Option<Value>,
    #[serde(default)]
    facts: Map<String, Value>,
    #[serde(default)]
    pub query: String,
    /// Text, or messages.
    context: Option<Box<RawValue>>,
    #[serde(default)]
    bind: BTreeMap<String, Box<RawValue>>,
}

impl Case {
    pub fn parse(line: &[u8]) -> Result<Self, String> {
        let case: Self = serde_json::from_slice(line).map_err(|error| error.to_string())?;
        case.prepare().map(|_| case)
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or(self.arguments.get())
    }

    pub fn prepare(&self) -> Result<(Checker, Request), String> {
        self.try_prepare().map_err(|error| error.to_string())
    }

    fn try_prepare(&self) -> Result<(Checker, Request), Box<dyn std::error::Error>> {
        let mut checker = Checker::new().facts(self.facts.clone());
        if let Some(tool) = &self.tool {
            checker = checker.schema(Schema::from_value(tool)?)?;
        }
        if let Some(rules) = &self.rules {
            checker = checker.rules(Rules::from_value(rules)?);
        }
        let context = self.context.as_ref().map_or("", |context| context.get());
        let context = serde_json::from_str(context).unwrap_or_else(|_| String::from(context));
        let request = Request::new(self.text()).query(&self.query).context(context);
        let mut binds = self.bind.iter();
        let request =
            binds.try_fold(request, |request, (path, json)| request.bind(path, json.get()));
        Ok((checker, request?))
    }

    /// The case with its text cut after at least one character, at a place that `random` picks.
    pub fn cut(&self, random: u64) -> Self {
        let places: Vec<_> = self.text().char_indices().skip(1).map(|(at, _)| at).collect();
        let end = places.get((random % places.len().max(1) as u64) as usize).copied().unwrap_or(0);
        Self { text: Some(self.text()[..end].into()), ..self.clone() }
    }

    /// Whether `arguments` are the intended ones.
    pub fn is_met_by(&self, arguments: &str) -> bool {
        let (intended, given) = (Tape::new(self.arguments.get()), Tape::new(arguments));
        !intended.root().is_null() && repeats(given.root(), intended.root())
    }
}
