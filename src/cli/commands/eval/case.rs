//! One line of a golden set.

use std::collections::BTreeMap;

use json_suture::Schema;
use json_suture::check::{Checker, Rules};
use json_suture::recover::Request;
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
    query: String,
    #[serde(default)]
    context: String,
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
        let request = Request::new(self.text()).query(&self.query).context(&self.context);
        Ok((
            checker,
            self.bind
                .iter()
                .try_fold(request, |request, (path, json)| request.bind(path, json.get()))?,
        ))
    }

    /// The case with its text cut after at least one character, at a place that `random` picks.
    pub fn cut(&self, random: u64) -> Self {
        let places: Vec<_> = self.text().char_indices().skip(1).map(|(at, _)| at).collect();
        let end = places.get((random % places.len().max(1) as u64) as usize).copied().unwrap_or(0);
        Self { text: Some(self.text()[..end].into()), ..self.clone() }
    }

    /// Whether `arguments` are the intended ones.
    pub fn is_met_by(&self, arguments: &str) -> bool {
        match (serde_json::from_str(self.arguments.get()), serde_json::from_str(arguments)) {
            (Ok(Value::Null), _) => false,
            (Ok(intended), Ok(given)) => same(&intended, &given),
            _ => false,
        }
    }
}

/// Equality in which `1` and `1.0` are one number.
fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(x), Value::Number(y)) if x.is_f64() || y.is_f64() => {
            x.as_f64() == y.as_f64()
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}
