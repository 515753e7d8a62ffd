//! Settings by name, for a front end that gets them as data.
//!
//! The command and both bindings set the library up through these tables, so that a setting has one
//! name, type and meaning everywhere. Each name is that of the method which it calls.
//!
//! ```
//! use json_suture::{Options, settings::Configure};
//!
//! let options = Options::new().set("cut", "drop".into())?.set("max_depth", 8.into())?;
//! assert_eq!(options.repair(r#"{"a":1,"b":"x"#)?.json(), r#"{"a":1}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use crate::finish::Finisher;
use crate::json::ToJson;
use crate::named::NameError;
use crate::options::Options;
use crate::parse::{valid_json, whole_value};
use crate::provider::Decoder;
use serde_json::Value;
use std::fmt::Display;
use std::str::FromStr;

/// Something whose settings can be given by name.
pub trait Configure: Sized {
    /// The names of its settings.
    const NAMES: &[&str];

    /// Changes one setting. `null` leaves it as it is.
    ///
    /// # Errors
    /// If there is no such setting, or it cannot have that value.
    fn set(self, name: &str, value: Value) -> Result<Self, SettingError>;
}

/// Why a setting was refused. The message leaves out its name, which each front end spells its own way.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SettingError {
    /// The name is not among [`Configure::NAMES`].
    #[error("there is no such setting")]
    Unknown,
    /// The value is of the wrong type.
    #[error("{0}")]
    Type(String),
    /// The value is of the right type, but is not allowed.
    #[error("{0}")]
    Value(String),
}

/// Reads settings that arrive as JSON text.
///
/// # Errors
/// If it is not valid JSON, or nests deeper than 128 levels.
pub fn from_json(text: &[u8]) -> Result<Value, SettingError> {
    valid_json(text).and_then(whole_value).map_err(|unreadable| SettingError::Value(unreadable.0))
}

/// `value` is not `expected`. Its text is left out, since a secret may be in the wrong place.
fn wrong_type(expected: &str, value: &Value) -> SettingError {
    let found = match value {
        Value::String(_) => "a string",
        Value::Array(_) => "a list",
        Value::Object(_) => "an object",
        scalar => &scalar.to_json(),
    };
    SettingError::Type(format!("expected {expected}, not {found}"))
}

fn not_allowed(error: impl Display) -> SettingError {
    SettingError::Value(error.to_string())
}

fn flag(value: Value) -> Result<bool, SettingError> {
    value.as_bool().ok_or_else(|| wrong_type("a boolean", &value))
}

fn text(value: Value) -> Result<String, SettingError> {
    let Value::String(text) = value else { return Err(wrong_type("a string", &value)) };
    Ok(text)
}

fn list(value: Value) -> Result<Vec<Value>, SettingError> {
    let Value::Array(items) = value else { return Err(wrong_type("a list", &value)) };
    Ok(items)
}

/// One of the library's enums.
fn named<T: FromStr<Err = NameError>>(value: Value) -> Result<T, SettingError> {
    text(value)?.parse().map_err(not_allowed)
}

/// A limit beyond the address space is no limit.
fn count(value: Value) -> Result<usize, SettingError> {
    let count = value.as_u64().ok_or_else(|| wrong_type("a whole number from 0 up", &value))?;
    Ok(count.try_into().unwrap_or(usize::MAX))
}

/// Implements [`Configure`] from a table of names, each with the expression that applies it.
macro_rules! settings {
    ($type:ty, |$target:ident, $value:ident| { $($name:literal => $apply:expr,)+ }) => {
        impl Configure for $type {
            const NAMES: &[&str] = &[$($name),+];

            fn set(self, name: &str, $value: Value) -> Result<Self, SettingError> {
                let $target = self;
                Ok(match name {
                    _ if $value.is_null() && Self::NAMES.contains(&name) => $target,
                    $($name => $apply,)+
                    _ => return Err(SettingError::Unknown),
                })
            }
        }
    };
}

settings!(Finisher, |finisher, value| {
    "max_rounds" => finisher.max_rounds(count(value)?),
    "max_tokens" => finisher.max_tokens(count(value)?),
});

settings!(Options, |options, value| {
    "require" => options.require(named(value)?),
    "cut" => options.cut(named(value)?),
    "ended" => options.ended(flag(value)?),
    "use_defaults" => options.use_defaults(flag(value)?),
    "coerce" => options.coerce(flag(value)?),
    "proposals" => options.proposals(count(value)?),
    "max_depth" => options.max_depth(count(value)?),
    "max_size" => options.max_size(count(value)?),
    "ignore_final_newline" => options.ignore_final_newline(flag(value)?),
    // These two only ever add to the refused families, so that their order does not matter.
    "strict" => {
        let (refused, mut options) = (options.syntax.refused, options.strict(flag(value)?));
        options.syntax.refused |= refused;
        options
    },
    "refuse" => list(value)?.into_iter().try_fold(options, |options, family| {
        Ok(options.refuse(named(family)?, true))
    })?,
});

settings!(Decoder, |decoder, value| {
    "format" => decoder.format(named(value)?),
    "events" => decoder.events(flag(value)?),
    "cumulative" => decoder.cumulative(flag(value)?),
    "max_event_size" => decoder.max_event_size(count(value)?),
    "max_open_calls" => decoder.max_open_calls(count(value)?),
});

#[cfg(feature = "logs")]
mod logs {
    use super::*;
    use crate::logs::{LogOptions, Marking};

    fn marking(value: Value) -> Result<Marking, SettingError> {
        match value.as_str() {
            Some("always") => Ok(Marking::Always),
            Some(other) => {
                Err(not_allowed(format_args!("expected a bool or \"always\", not {other:?}")))
            }
            None => flag(value).map(Marking::from),
        }
    }

    /// Changes one of the options that each record is recovered with.
    fn for_records(
        mut log: LogOptions,
        name: &str,
        value: Value,
    ) -> Result<LogOptions, SettingError> {
        log.core = log.core.set(name, value)?;
        Ok(log)
    }

    settings!(LogOptions, |log, value| {
        "format" => log.format(named(value)?),
        "at" => log.at(&text(value)?),
        "mark" => log.mark(marking(value)?),
        "keep_text" => log.keep_text(flag(value)?),
        "keep_envelope" => log.keep_envelope(flag(value)?),
        "max_record_size" => log.max_record_size(count(value)?),
        "cut" => for_records(log, "cut", value)?,
        "max_depth" => for_records(log, "max_depth", value)?,
    });
}

#[cfg(feature = "check")]
mod gate {
    use super::*;
    use crate::check::Checker;
    use crate::recover::{Recoverer, Reply, Request, Template};
    use serde_json::Map;

    fn members(value: Value) -> Result<Map<String, Value>, SettingError> {
        let Value::Object(members) = value else { return Err(wrong_type("an object", &value)) };
        Ok(members)
    }

    fn pair(value: Value) -> Result<(String, String), SettingError> {
        let wrong = |_| SettingError::Type("expected a pair of strings".into());
        let [first, second] = list(value)?.try_into().map_err(wrong)?;
        Ok((text(first)?, text(second)?))
    }

    settings!(Checker, |checker, value| {
        "formats" => checker.formats(named(value)?),
        "max_values" => checker.max_values(count(value)?),
        "facts" => checker.facts(members(value)?),
    });

    settings!(Recoverer, |recoverer, value| {
        "risk" => recoverer.risk(named(value)?),
        "attempts" => recoverer.attempts(count(value)?),
        "max_rounds" => recoverer.max_rounds(count(value)?),
        "max_prompt_size" => recoverer.max_prompt_size(count(value)?),
        "prefill" => recoverer.prefill(flag(value)?),
        "fallback" => recoverer.fallback(flag(value)?),
        "judge" => recoverer.judge(flag(value)?),
        "authored" => list(value)?.into_iter().try_fold(recoverer, |recoverer, path| {
            recoverer.authored(&text(path)?).map_err(not_allowed)
        })?,
        "templates" => members(value)?.into_iter().try_fold(recoverer, |recoverer, (name, body)| {
            let template = Template::parse(named(name.into())?, &text(body)?);
            Ok(recoverer.template(template.map_err(not_allowed)?))
        })?,
    });

    settings!(Request, |request, value| {
        "query" => request.query(text(value)?),
        "context" => request.context(text(value)?),
        "answers" => list(value)?.into_iter().try_fold(request, |request, item| {
            let (question, answer) = pair(item)?;
            Ok(request.answer(question, answer))
        })?,
        "bind" => list(value)?.into_iter().try_fold(request, |request, item| {
            let (path, json) = pair(item)?;
            request.bind(&path, &json).map_err(not_allowed)
        })?,
    });

    settings!(Reply, |reply, value| {
        "cut" => if flag(value)? { reply.cut(true) } else { reply },
        "ending" => reply.ending(named(value)?),
        "model" => reply.model(text(value)?),
        "without_prefill" => if flag(value)? { reply.without_prefill() } else { reply },
    });
}
