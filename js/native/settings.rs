//! Hands JavaScript's options, which arrive as JSON, to the library's settings.

use crate::error::Error;
use json_suture::settings::{Configure, from_json};
use json_suture::{Options, Schema};
use serde_json::{Map, Value};

/// Options that nothing has taken yet.
pub struct Settings(Map<String, Value>);

/// JavaScript's spelling of a setting's name.
fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_ascii_uppercase() + &word[1..])
}

impl Settings {
    pub fn parse(json: &[u8]) -> Result<Self, Error> {
        match from_json(json) {
            Ok(Value::Object(members)) => Ok(Self(members)),
            Ok(_) => Err(Error::argument("options: expected an object")),
            Err(error) => Err(Error::argument(format_args!("options: {error}"))),
        }
    }

    /// Gives `target` the options that are its own.
    pub fn configure<T: Configure>(&mut self, target: T) -> Result<T, Error> {
        T::NAMES.iter().try_fold(target, |target, name| {
            let key = camel_case(name);
            let blame = |error| Error::argument(format_args!("option {key}: {error}"));
            target.set(name, self.take(&key)).map_err(blame)
        })
    }

    /// An option of the binding's own, or `null`.
    pub fn take(&mut self, key: &str) -> Value {
        self.0.remove(key).unwrap_or_default()
    }

    /// Refuses the options that nothing took.
    pub fn finish(self) -> Result<(), Error> {
        let unknown = |name| Err(Error::argument(format_args!("unknown option {name}")));
        self.0.keys().next().map_or(Ok(()), unknown)
    }

    /// Takes the options that every function has. `schema` is JSON text, or empty.
    pub fn options(&mut self, schema: &[u8]) -> Result<Options, Error> {
        let options = self.configure(Options::new())?;
        Ok(match (schema, self.take("tool")) {
            ([], Value::Null) => options,
            ([], _) => return Err(Error::argument("option tool: it needs a schema")),
            (schema, Value::Null) => options.schema(Schema::parse(schema)?),
            (schema, Value::String(tool)) => options.schema(Schema::parse(schema)?.tool(&tool)?),
            _ => return Err(Error::argument("option tool: expected a string")),
        })
    }
}
