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
use crate::named::NameError;
use crate::options::Options;
use crate::provider::Decoder;
use serde::de::DeserializeOwned;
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

fn read<T: DeserializeOwned>(value: Value) -> Result<T, SettingError> {
    serde_json::from_value(value).map_err(|error| SettingError::Type(error.to_string()))
}

fn not_allowed(error: impl Display) -> SettingError {
    SettingError::Value(error.to_string())
}

/// One of the library's enums.
fn named<T: FromStr<Err = NameError>>(value: Value) -> Result<T, SettingError> {
    read::<String>(value)?.parse().map_err(not_allowed)
}

/// A limit beyond the address space is no limit.
fn count(value: Value) -> Result<usize, SettingError> {
    Ok(read::<u64>(value)?.try_into().unwrap_or(usize::MAX))
}

/// Calls `add` with each item of the list or map `value`, which is read as a `C`.
fn each<C: DeserializeOwned + IntoIterator, T>(
    target: T,
    value: Value,
    add: impl FnMut(T, C::Item) -> Result<T, SettingError>,
) -> Result<T, SettingError> {
    read::<C>(value)?.into_iter().try_fold(target, add)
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
    "ended" => options.ended(read(value)?),
    "use_defaults" => options.use_defaults(read(value)?),
    "coerce" => options.coerce(read(value)?),
    "proposals" => options.proposals(count(value)?),
    "max_depth" => options.max_depth(count(value)?),
    "max_size" => options.max_size(count(value)?),
    "ignore_final_newline" => options.ignore_final_newline(read(value)?),
    // These two only ever add to the refused families, so that their order does not matter.
    "strict" => {
        let (refused, mut options) = (options.syntax.refused, options.strict(read(value)?));
        options.syntax.refused |= refused;
        options
    },
    "refuse" => each::<Vec<Value>, _>(options, value, |options, family| {
        Ok(options.refuse(named(family)?, true))
    })?,
});

settings!(Decoder, |decoder, value| {
    "format" => decoder.format(named(value)?),
    "events" => decoder.events(read(value)?),
    "cumulative" => decoder.cumulative(read(value)?),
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
            None => read::<bool>(value).map(Marking::from),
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
        "at" => log.at(&read::<String>(value)?),
        "mark" => log.mark(marking(value)?),
        "keep_text" => log.keep_text(read(value)?),
        "keep_envelope" => log.keep_envelope(read(value)?),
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
    use std::collections::BTreeMap;

    type Pairs = Vec<(String, String)>;

    settings!(Checker, |checker, value| {
        "formats" => checker.formats(named(value)?),
        "max_values" => checker.max_values(count(value)?),
        "facts" => checker.facts(read(value)?),
    });

    settings!(Recoverer, |recoverer, value| {
        "risk" => recoverer.risk(named(value)?),
        "attempts" => recoverer.attempts(count(value)?),
        "max_rounds" => recoverer.max_rounds(count(value)?),
        "max_prompt_size" => recoverer.max_prompt_size(count(value)?),
        "prefill" => recoverer.prefill(read(value)?),
        "fallback" => recoverer.fallback(read(value)?),
        "judge" => recoverer.judge(read(value)?),
        "authored" => each::<Vec<String>, _>(recoverer, value, |recoverer, path| {
            recoverer.authored(&path).map_err(not_allowed)
        })?,
        "templates" => each::<BTreeMap<String, String>, _>(recoverer, value, |recoverer, entry| {
            let template = Template::parse(named(entry.0.into())?, &entry.1);
            Ok(recoverer.template(template.map_err(not_allowed)?))
        })?,
    });

    settings!(Request, |request, value| {
        "query" => request.query(read::<String>(value)?),
        "context" => request.context(read::<String>(value)?),
        "answers" => each::<Pairs, _>(request, value, |request, (question, answer)| {
            Ok(request.answer(question, answer))
        })?,
        "bind" => each::<Pairs, _>(request, value, |request, (path, json)| {
            request.bind(&path, &json).map_err(not_allowed)
        })?,
    });

    settings!(Reply, |reply, value| {
        "cut" => if read(value)? { reply.cut(true) } else { reply },
        "ending" => reply.ending(named(value)?),
        "model" => reply.model(read::<String>(value)?),
        "without_prefill" => if read(value)? { reply.without_prefill() } else { reply },
    });
}
