//! Numbers and strings within their bounds, and often right at them.

use super::{All, DRAWS};
use crate::damage::dice::Dice;
use crate::damage::spell::awkward_text;
use arbitrary::Unstructured;
use regex_syntax::hir::{Capture, Class, Hir, HirKind};
use serde_json::{Number, Value};

/// Starts the name of a group that stands for a look-around, and so matches no text.
const LOOK_AROUND: &str = "__look_around";

/// Some begin others, so that a cut in the longer one looks whole.
const FORMATS: &[(&str, &[&str])] = &[
    ("date", &["2026-03-09", "2024-02-29"]),
    ("date-time", &["2026-03-09T19:30:00Z", "2026-03-09T19:30:00.25+05:30"]),
    ("time", &["19:30:00Z", "19:30:00.5-08:00"]),
    ("duration", &["P1D", "P1DT12H"]),
    ("uuid", &["123e4567-e89b-12d3-a456-426614174000"]),
    ("email", &["a@example.com", "a@example.com.test"]),
    ("idn-email", &["a@example.com"]),
    ("hostname", &["example.com", "example.com.test"]),
    ("idn-hostname", &["example.com"]),
    ("ipv4", &["192.0.2.1", "192.0.2.10"]),
    ("ipv6", &["2001:db8::1", "2001:db8::10"]),
    ("uri", &["https://example.com/a", "https://example.com/a?b=c"]),
    ("iri", &["https://example.com/é"]),
    ("uri-reference", &["a/b", "#c"]),
    ("iri-reference", &["a/é"]),
    ("uri-template", &["/a/{b}"]),
    ("json-pointer", &["/a", "/a/0"]),
    ("relative-json-pointer", &["0", "1/a"]),
    ("regex", &["^a+$"]),
];

pub(super) fn number(all: &All<'_>, integer: bool, u: &mut Unstructured<'_>) -> Option<Value> {
    let given = |keyword| all.each(keyword).filter_map(Value::as_f64);
    let multiple = given("multipleOf").reduce(f64::max);
    let step = match multiple {
        Some(step) if !integer || step.fract() == 0.0 => step,
        _ if integer => 1.0,
        _ => u.pick(&[0.5, 0.125, 1.0, 1.0 / 1024.0, 1e-9]),
    };
    // The bounds, counted in steps.
    let lows = given("minimum").map(|bound| (bound / step).ceil());
    let lows = lows.chain(given("exclusiveMinimum").map(|bound| (bound / step).floor() + 1.0));
    let highs = given("maximum").map(|bound| (bound / step).floor());
    let highs = highs.chain(given("exclusiveMaximum").map(|bound| (bound / step).ceil() - 1.0));
    let (low, high) = (lows.fold(f64::MIN, f64::max), highs.fold(f64::MAX, f64::min));
    let reach = u.pick(&[3, 30, 3000, 3_000_000]);
    let distance = u.below(reach) as f64;
    let steps = match u.below(4) {
        0 if low > f64::MIN => low + distance % (high - low + 1.0),
        1 if high < f64::MAX => high - distance % (high - low + 1.0),
        2 => -distance,
        _ => distance,
    };
    let number = steps.max(low).min(high) * step;
    let whole = Number::from_i128(number as i128).filter(|_| number.fract() == 0.0);
    whole.map(Value::Number).or((!integer).then(|| number.into()))
}

/// A string of about `room` bytes at most.
pub(super) fn string(all: &All<'_>, room: usize, u: &mut Unstructured<'_>) -> Option<String> {
    let given = |keyword| all.each(keyword).find_map(Value::as_str);
    let samples = FORMATS.iter().find(|(name, _)| Some(*name) == given("format"));
    if let Some((_, samples)) = samples.filter(|_| given("pattern").is_none() || u.one_in(2)) {
        return Some(u.pick(samples).into());
    }
    let (min, max) = all.lengths("minLength", "maxLength");
    if let Some(pattern) = given("pattern") {
        let room = room.min(max.saturating_mul(4).saturating_add(64));
        let mut fitting = |pattern: &str| {
            let mut drawn = (0..DRAWS).map_while(|_| matching(pattern, min, room, u));
            drawn.find(|text| (min..=max).contains(&text.chars().count()))
        };
        // Back-references are not generated, and look-around only by luck, so an example is better.
        let examples = all.each("examples").filter_map(Value::as_array).flatten();
        let mut examples = examples.chain(all.each("default")).filter_map(Value::as_str);
        return fitting(pattern)
            .or_else(|| examples.next().map(String::from))
            .or_else(|| fitting(&with_look_around_named(pattern)));
    }
    let text = awkward_text(u);
    let len = if max <= 64 && u.one_in(2) { max } else { text.chars().count().max(min).min(max) };
    (len <= room).then(|| text.chars().chain("xé".chars().cycle()).take(len).collect())
}

/// `pattern` with a named group in place of each look-around, which the regex parser refuses.
fn with_look_around_named(pattern: &str) -> String {
    let mut parts = pattern.split("(?");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.enumerate().fold(start, |text, (index, part)| {
        match ["=", "!", "<=", "<!"].iter().find_map(|mark| part.strip_prefix(mark)) {
            Some(rest) => format!("{text}(?<{LOOK_AROUND}{index}>{rest}"),
            None => format!("{text}(?{part}"),
        }
    })
}

/// A string that a regular expression matches, drawn out to `least` characters. If that took
/// padding, it matches only a pattern that is open at its end.
pub(super) fn matching(
    pattern: &str,
    least: usize,
    room: usize,
    u: &mut Unstructured<'_>,
) -> Option<String> {
    let hir = regex_syntax::parse(pattern).ok().filter(|_| least <= room)?;
    let mut text = Vec::new();
    // Steps are counted, not bytes: a repetition can repeat nothing.
    spell(&hir, least, &mut text, &mut room.saturating_mul(4), u)?;
    let text = String::from_utf8(text).ok()?;
    let padding = "x".repeat(least.saturating_sub(text.chars().count()));
    Some(text + &padding)
}

fn spell(
    hir: &Hir,
    least: usize,
    text: &mut Vec<u8>,
    steps: &mut usize,
    u: &mut Unstructured<'_>,
) -> Option<()> {
    *steps = steps.checked_sub(1)?;
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => {
            *steps = steps.checked_sub(literal.0.len())?;
            text.extend(&literal.0);
        }
        HirKind::Class(Class::Bytes(class)) => text.push(u.one_of(class.ranges())?.start()),
        HirKind::Class(Class::Unicode(class)) => {
            // `\d` and `\w` are ASCII in JSON Schema, and wider in this parser.
            let printable = |range: &regex_syntax::hir::ClassUnicodeRange| {
                range.start().max(' ')..=range.end().min('~')
            };
            let ascii = u.one_of(class.iter().flat_map(printable));
            let c = ascii.or(class.ranges().first().map(|range| range.start()))?;
            text.extend(c.encode_utf8(&mut [0; 4]).bytes());
        }
        HirKind::Repetition(repetition) => {
            let spare = u.pick(&[0, 1, 2, 3, 5, 8, 13, 21]);
            let wanted = repetition.min.saturating_add(spare);
            for count in 0..repetition.max.unwrap_or(u32::MAX) {
                if count >= wanted && text.len() >= least {
                    break;
                }
                spell(&repetition.sub, least, text, steps, u)?;
            }
        }
        HirKind::Capture(Capture { name: Some(name), .. }) if name.starts_with(LOOK_AROUND) => {}
        HirKind::Capture(capture) => spell(&capture.sub, least, text, steps, u)?,
        HirKind::Concat(parts) => {
            parts.iter().try_for_each(|part| spell(part, least, text, steps, u))?
        }
        HirKind::Alternation(branches) => spell(u.one_of(branches)?, least, text, steps, u)?,
    }
    Some(())
}
