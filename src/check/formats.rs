//! How strictly the keyword `format` is held to.
//!
//! A lenient format rewrites the text into the strict form that it stands for, and leaves the
//! verdict to the validator. So `2026-02-30T10:00` is refused either way.

use super::instance::{OnTape, Validator, with_string};
use jsonschema::{Retrieve, ValidationOptions};
use nom::character::complete::{char, digit1, one_of};
use nom::combinator::{all_consuming, opt, verify};
use nom::{IResult, Parser};
use serde_json::json;
use std::sync::{Arc, LazyLock};

named_enum! {
    /// How strictly the keyword `format` is held to.
    #[derive(Default)]
    pub enum Formats {
        /// As JSON Schema defines each format.
        #[default]
        Strict = "strict",
        /// Also what Pydantic and zod write: times without an offset or seconds, any ISO 8601
        /// duration, and URLs and addresses that are not ASCII.
        Lenient = "lenient",
        /// Any string has every format.
        Off = "off",
    }
}

type Rewrite = fn(&str) -> String;

const REWRITES: [(&str, Rewrite); 6] = [
    ("time", full_time),
    ("date-time", full_date_time),
    ("uri", ascii_url),
    ("uri-reference", ascii_url),
    ("email", ascii),
    ("hostname", ascii),
];

/// A validator for each of [`REWRITES`].
static STRICT: LazyLock<[Option<Validator>; REWRITES.len()]> = LazyLock::new(|| {
    REWRITES.map(|(name, _)| Formats::Strict.options().build(&json!({"format": name})).ok())
});

impl Formats {
    /// The validator's options. It fetches nothing.
    pub(super) fn options<'i>(self) -> ValidationOptions<'i, Arc<dyn Retrieve>, OnTape> {
        let mut options =
            jsonschema::options_for().offline().should_validate_formats(self != Self::Off);
        // The validator has no check of its own for these, without tables of Unicode.
        for (name, plain) in [("idn-email", "email"), ("idn-hostname", "hostname")] {
            options = options.with_format(name, move |text| is_lenient(plain, text));
        }
        if self == Self::Lenient {
            options = options.with_format("duration", is_duration);
            for (name, _) in REWRITES {
                options = options.with_format(name, move |text| is_lenient(name, text));
            }
        }
        options
    }
}

/// Whether `text` has the format, once it is rewritten.
fn is_lenient(format: &str, text: &str) -> bool {
    let found = REWRITES.iter().zip(&*STRICT).find(|((name, _), _)| *name == format);
    let Some(((_, rewrite), Some(strict))) = found else { return false };
    with_string(&rewrite(text), |text| strict.is_valid(text))
}

/// `14:30` as `14:30:00Z`, and `+0100` as `+01:00`.
fn full_time(text: &str) -> String {
    let (clock, offset) = text.split_at(text.find(['Z', 'z', '+', '-']).unwrap_or(text.len()));
    let seconds = if clock.len() == "14:30".len() { ":00" } else { "" };
    match offset.split_at_checked("+01".len()) {
        Some((hours, minutes)) if minutes.len() == 2 => {
            format!("{clock}{seconds}{hours}:{minutes}")
        }
        _ => format!("{clock}{seconds}{}", if offset.is_empty() { "Z" } else { offset }),
    }
}

fn full_date_time(text: &str) -> String {
    let (date, time) = text.split_once(['T', 't', ' ']).unwrap_or((text, ""));
    format!("{date}T{}", full_time(time))
}

/// Puts a letter for each visible character that is not ASCII.
fn ascii(text: &str) -> String {
    let is_kept = |c: char| c.is_ascii() || c.is_whitespace() || c.is_control();
    text.chars().map(|c| if is_kept(c) { c } else { 'a' }).collect()
}

/// After the host, browsers also leave some punctuation unescaped, as in `?ids[]=1|2`.
fn ascii_url(text: &str) -> String {
    let text = ascii(text);
    let host = text.find("//").map_or(0, |at| at + 2);
    let path = text[host..].find(['/', '?', '#']).map_or(text.len(), |at| host + at);
    text[..path].to_owned() + &text[path..].replace(['[', ']', '{', '}', '|', '^'], "_")
}

/// ISO 8601, which unlike RFC 3339 has a sign and fractions, and may skip a unit: `-P1Y2DT1.5S`.
fn is_duration(text: &str) -> bool {
    let time = verify((char('T'), amounts("HMS")), |(_, count)| *count > 0);
    let duration = (opt(one_of("+-")), char('P'), amounts("YMWD"), opt(time));
    let parsed = all_consuming(duration).parse(text);
    parsed.is_ok_and(|(_, (.., date, time))| date > 0 || time.is_some())
}

/// Numbers with some of `units`, in that order. Gives how many there were.
fn amounts<'a>(units: &'static str) -> impl Fn(&'a str) -> IResult<&'a str, usize, ()> {
    move |input| {
        units.chars().try_fold((input, 0), |(input, count), unit| {
            let amount = (digit1, opt((one_of(".,"), digit1)), char(unit));
            opt(amount).map(|found| count + usize::from(found.is_some())).parse(input)
        })
    }
}
