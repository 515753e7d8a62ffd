//! The one-pass walk gives what the parser would.

use crate::common::{bytes, documents, seeded};
use crate::verdicts::{by_serde_json, is_close};
use crate::{damaged, sample};
use json_suture::build::{Buffer, Build, Number, Source};
use json_suture::{Cut, Options};
use proptest::prelude::*;
use serde_json::{Value, json};

#[derive(Default)]
struct Values(Vec<Value>);

impl Build for Values {
    type Value = Value;

    fn literal(&mut self, literal: Option<bool>) -> Value {
        literal.into()
    }

    fn number(&mut self, number: Number<'_>) -> Option<Value> {
        match number {
            Number::Unsigned(value) => Some(value.into()),
            Number::Negative(value) => Some(value.into()),
            Number::Spelled(text) => text.parse().ok(),
            Number::Float(value) => value.is_finite().then(|| value.into()),
        }
    }

    fn string(&mut self, text: &str) -> Option<Value> {
        Some(text.into())
    }

    fn key(&mut self, text: &str) -> Option<Value> {
        Some(text.into())
    }

    fn object(&mut self) -> Option<Value> {
        Some(json!({}))
    }

    fn insert(&mut self, object: &mut Value, key: Value, value: Value) -> Option<()> {
        object[key.as_str()?] = value;
        Some(())
    }

    fn push(&mut self, element: Value) {
        self.0.push(element);
    }

    fn array(&mut self, len: usize) -> Option<Value> {
        Some(self.0.split_off(self.0.len() - len).into())
    }
}

fn build(source: Source<'_>) -> Option<Value> {
    source.build(Values::default(), &mut Buffer::default())
}

/// Whether the walk gave a value, with each way of treating a cut that it takes.
#[track_caller]
fn is_built(input: &[u8]) -> bool {
    let built = [Cut::Null, Cut::Keep].map(|cut| {
        let (options, shown) = (Options::new().cut(cut), input.escape_ascii());
        let Some(value) = Source::unparsed(input, &options).and_then(build) else { return false };
        let recovery = options.repair(input).unwrap();
        assert!(recovery.repairs().is_empty(), "{shown}");
        let wanted = by_serde_json(recovery.json()).unwrap();
        assert!(is_close(&value, &wanted), "{shown} gave {value}");
        let as_json = build(Source::json(str::from_utf8(input).unwrap()));
        assert_eq!(as_json.is_none(), recovery.truncated(), "{shown}");
        true
    });
    built == [true; 2]
}

#[test]
fn takes_every_cut_at_a_whole_character() {
    let text = sample();
    for end in 1..=text.len() {
        let is_taken = text.is_char_boundary(end) && !cfg!(json_suture_plain);
        assert_eq!(is_built(&text.as_bytes()[..end]), is_taken, "{end}");
    }
}

#[test]
fn takes_no_damage() {
    for input in damaged(&sample()) {
        is_built(&input);
    }
    for input in damaged(r#"{"a":[1.5,"\ud83d\ude00\n",true],"b":null}"#) {
        (0..input.len()).for_each(|end| _ = is_built(&input[..end]));
    }
}

#[test]
fn leaves_other_options_to_the_parser() {
    let plain = Options::new;
    let partial = plain().require(json_suture::Status::Partial);
    for options in [plain().ended(true), plain().max_depth(1), plain().max_size(3), partial] {
        assert!(Source::unparsed(b"[[12", &options).is_none(), "{options:?}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn agrees_on_any_bytes(input in bytes::hostile()) {
        is_built(&input);
    }

    #[test]
    fn agrees_on_every_cut(document in documents::any_valid()) {
        document.cuts().for_each(|end| _ = is_built(&document.text.as_bytes()[..end]));
    }
}
