//! Flags that several subcommands share, and the library options they stand for.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::{Serialize, Serializer};
use serde_json::Value;
use std::str::FromStr;

use crate::cli::size::Size;
use crate::named::NameError;
use crate::options::{Cut, Options};
use crate::parse::Family;
use crate::settings::Configure;

/// Gives each of `flags` to the library's setting of the same name.
fn configure(options: Options, flags: &impl Serialize) -> Options {
    let Ok(Value::Object(flags)) = serde_json::to_value(flags) else {
        unreachable!("flags are a struct")
    };
    let set = |options: Options, (name, value): (String, Value)| options.set(&name, value);
    flags.into_iter().try_fold(options, set).expect("each flag has its setting's name and type")
}

fn in_bytes<S: Serializer>(size: &Size, serializer: S) -> Result<S::Ok, S::Error> {
    size.0.serialize(serializer)
}

/// Reads one of the library's enums by name, and lists the names in help and completions.
pub fn one_of<T>(
    all: &[T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> + use<T>
where
    T: FromStr<Err = NameError> + Copy + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(|name| name.parse())
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Recovery")]
pub struct RecoveryFlags {
    /// What a cut value becomes (`item` leaves out a list's unfinished element); it is reported either way
    #[arg(long, value_name = "MODE", default_value_t = Cut::Null)]
    #[arg(value_parser = one_of(Cut::ALL, Cut::as_str))]
    cut: Cut,

    /// The producer finished: a last number is whole, and closers were only forgotten
    #[arg(long)]
    ended: bool,

    /// Fill in the schema's defaults; the status is then `guessed` at best
    #[arg(long)]
    use_defaults: bool,

    /// Convert values that the schema rejects and has one reading of, such as "42" for an integer
    #[arg(long)]
    pub coerce: bool,

    #[command(flatten)]
    #[serde(flatten)]
    refusal: RefusalFlags,

    /// Give up to N alternative completions, where several enum members or keys fit
    #[arg(long, value_name = "N")]
    pub proposals: Option<usize>,
}

impl RecoveryFlags {
    pub fn apply(&self, options: Options) -> Options {
        configure(options, self)
    }
}

#[derive(clap::Args, Serialize)]
pub struct RefusalFlags {
    /// Accept cuts only, and fail on any other damage
    #[arg(long)]
    strict: bool,

    /// Fail on damage that needs these families of repair
    #[arg(long, value_name = "FAMILY,...", value_delimiter = ',')]
    #[arg(value_parser = one_of(Family::ALL, Family::as_str))]
    refuse: Vec<Family>,
}

impl RefusalFlags {
    pub fn apply(&self, options: Options) -> Options {
        configure(options, self)
    }
}

#[derive(clap::Args, Serialize)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// Refuse deeper nesting; a call that is checked may have 128 levels at most
    #[arg(long, value_name = "N", default_value_t = Options::DEFAULT_MAX_DEPTH)]
    max_depth: usize,

    /// Refuse a larger document; sizes are in bytes, or K, M or G
    #[arg(long, value_name = "SIZE", default_value_t = Size(Options::DEFAULT_MAX_SIZE))]
    #[serde(serialize_with = "in_bytes")]
    pub max_size: Size,
}

impl LimitFlags {
    pub fn apply(&self, options: Options) -> Options {
        configure(options, self)
    }
}
