//! The objects of options that JavaScript passes, which arrive as JSON.

use crate::error::Error;
use json_suture::{NameError, Options, Schema};
use serde_json::{Map, Value};
use std::str::FromStr;

/// Options that have not been read yet. Each is taken by name, so what is left over is unknown.
pub struct Settings(Map<String, Value>);

/// What an option can be read as.
pub trait Setting: Sized {
    /// The error says what was expected.
    fn read(value: Value) -> Result<Self, String>;
}

/// One of the library's enums, by its name.
pub struct Named<T>(pub T);

impl Setting for bool {
    fn read(value: Value) -> Result<Self, String> {
        value.as_bool().ok_or_else(|| "expected true or false".into())
    }
}

impl Setting for usize {
    fn read(value: Value) -> Result<Self, String> {
        // A limit beyond the address space is no limit.
        let count = value.as_u64().map(|count| count.try_into().unwrap_or(Self::MAX));
        count.ok_or_else(|| "expected a whole number that is not negative".into())
    }
}

impl Setting for String {
    fn read(value: Value) -> Result<Self, String> {
        let Value::String(text) = value else { return Err("expected a string".into()) };
        Ok(text)
    }
}

impl Setting for Map<String, Value> {
    fn read(value: Value) -> Result<Self, String> {
        let Value::Object(members) = value else { return Err("expected an object".into()) };
        Ok(members)
    }
}

impl<T: Setting> Setting for Vec<T> {
    fn read(value: Value) -> Result<Self, String> {
        let Value::Array(items) = value else { return Err("expected an array".into()) };
        items.into_iter().map(T::read).collect()
    }
}

impl<T: FromStr<Err = NameError>> Setting for Named<T> {
    fn read(value: Value) -> Result<Self, String> {
        String::read(value)?.parse().map(Self).map_err(|error| error.to_string())
    }
}

impl Settings {
    pub fn parse(json: &[u8]) -> Result<Self, Error> {
        let value = serde_json::from_slice(json).map_err(|error| error.to_string());
        let members = value.and_then(Map::read);
        members.map(Self).map_err(|error| Error::argument(format_args!("options: {error}")))
    }

    pub fn take<T: Setting>(&mut self, name: &str) -> Result<Option<T>, Error> {
        let blame = |error| Error::argument(format_args!("option {name}: {error}"));
        self.0.remove(name).map(T::read).transpose().map_err(blame)
    }

    /// Calls a builder's method with the option `name`, if it was given.
    pub fn apply<B, T: Setting>(
        &mut self,
        builder: B,
        name: &str,
        set: impl FnOnce(B, T) -> B,
    ) -> Result<B, Error> {
        Ok(match self.take(name)? {
            Some(value) => set(builder, value),
            None => builder,
        })
    }

    /// Refuses the options that nothing took.
    pub fn finish(self) -> Result<(), Error> {
        let unknown = |name| Err(Error::argument(format_args!("unknown option {name}")));
        self.0.keys().next().map_or(Ok(()), unknown)
    }

    /// Takes the options that every function has. `schema` is JSON text, or empty.
    pub fn options(&mut self, schema: &[u8]) -> Result<Options, Error> {
        let mut options = Options::new();
        options = self.apply(options, "cut", |options, Named(cut)| options.cut(cut))?;
        options = self.apply(options, "ended", Options::ended)?;
        options = self.apply(options, "useDefaults", Options::use_defaults)?;
        options = self.apply(options, "coerce", Options::coerce)?;
        options = self.apply(options, "proposals", Options::proposals)?;
        options = self.apply(options, "maxDepth", Options::max_depth)?;
        options = self.apply(options, "maxSize", Options::max_size)?;
        options = self.apply(options, "ignoreFinalNewline", Options::ignore_final_newline)?;
        // `strict` resets every family, so it goes first.
        options = self.apply(options, "strict", Options::strict)?;
        for Named(family) in self.take::<Vec<_>>("refuse")?.unwrap_or_default() {
            options = options.refuse(family, true);
        }
        Ok(match (schema, self.take::<String>("tool")?) {
            ([], None) => options,
            ([], Some(_)) => return Err(Error::argument("option tool: it needs a schema")),
            (schema, None) => options.schema(Schema::parse(schema)?),
            (schema, Some(tool)) => options.schema(Schema::parse(schema)?.tool(&tool)?),
        })
    }
}
