//! Text that has to be valid JSON as it stands, such as a schema.
//!
//! serde_json could read it, but rounds some floats otherwise than the input's are rounded, and
//! would be a second parser in the WebAssembly core.

use super::machine::Machine;
use crate::json::{Json, Tape, number_value};
use crate::position::Position;
use crate::scan::utf8_prefix;
use serde_json::Value;

/// The deepest nesting of a `Value`, which is also serde_json's. Whatever takes one may recurse.
pub(crate) const VALUE_DEPTH: usize = 128;

/// Why a text was refused, and where.
pub(crate) struct Unreadable(pub(crate) String);

impl Unreadable {
    #[cold]
    fn at(text: &str, offset: usize, problem: &str) -> Self {
        let Position { line, column, .. } = Position::START.after(&text.as_bytes()[..offset]);
        Self(format!("{problem} at line {line} column {column}"))
    }
}

/// `bytes` as text, if they are one whole value. It may have any depth, and whitespace around it.
pub(crate) fn valid_json(bytes: &[u8]) -> Result<&str, Unreadable> {
    let (text, mut machine) = (utf8_prefix(bytes), Machine::new(usize::MAX));
    let (used, _) = machine.feed(text, &mut ());
    let problem = match used < text.len() {
        true => format!("expected {}", machine.expected()),
        false if used < bytes.len() => "invalid UTF-8".into(),
        false if machine.is_done() => return Ok(text),
        false => "the text ends too soon".into(),
    };
    Err(Unreadable::at(text, used, &problem))
}

/// The value of the valid JSON `text`.
pub(crate) fn whole_value(text: &str) -> Result<Value, Unreadable> {
    value_in(Tape::new(text).root(), text)
}

/// The value of `json`, which is a part of `text`.
pub(crate) fn value_in(json: Json<'_>, text: &str) -> Result<Value, Unreadable> {
    refuse_lossy(json, text, 0)?;
    Ok(json.to_value(number_value))
}

/// Refuses what a `Value` cannot hold.
fn refuse_lossy(json: Json<'_>, text: &str, depth: usize) -> Result<(), Unreadable> {
    let problem = if json.has_lone_surrogate() {
        "half of a surrogate pair"
    } else if json.is_number() && number_value(json.text).is_none() {
        "a number beyond the range of a 64-bit float"
    } else if json.is_container() && depth == VALUE_DEPTH {
        &format!("nesting deeper than {VALUE_DEPTH} levels")
    } else {
        return json.parts().try_for_each(|part| refuse_lossy(part, text, depth + 1));
    };
    Err(Unreadable::at(text, json.span_in(text).start, problem))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &[u8]) -> Result<Value, String> {
        valid_json(text).and_then(whole_value).map_err(|unreadable| unreadable.0)
    }

    #[test]
    fn a_refusal_names_the_cause_and_the_place() {
        let deep = ["[".repeat(129), "]".repeat(129)].concat();
        for (text, message) in [
            (&b""[..], "the text ends too soon at line 1 column 1"),
            (b"{\"a\":\r\n [1,", "the text ends too soon at line 2 column 5"),
            ("{\"é\": 1,}".as_bytes(), "expected a quoted key at line 1 column 9"),
            (b"{} {}", "expected the end of the input at line 1 column 4"),
            (b"[\"a\xff\"]", "invalid UTF-8 at line 1 column 4"),
            (b"{}\xff", "invalid UTF-8 at line 1 column 3"),
            (br#"{"\ud800": 1}"#, "half of a surrogate pair at line 1 column 2"),
            (b"[0, -1e999]", "a number beyond the range of a 64-bit float at line 1 column 5"),
            (deep.as_bytes(), "nesting deeper than 128 levels at line 1 column 129"),
        ] {
            assert_eq!(read(text), Err(message.into()));
        }
        assert!(read(&deep.as_bytes()[1..deep.len() - 1]).is_ok());
    }

    #[test]
    fn a_value_is_the_one_that_serde_json_gives() {
        let text = r#" {"a": [1, -2, 1.5, 1e3, -0, 18446744073709551616, true, false, null],
            "b\n": {"": "\ud83d\ude00"}, "a": {"twice": []}, "c": [0.1, "", {}]} "#;
        for text in [text, &text.replacen(r#""a""#, r#""d""#, 1), "12", "null"] {
            assert_eq!(read(text.as_bytes()).ok(), serde_json::from_str(text).ok());
        }
    }
}
