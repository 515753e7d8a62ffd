//! Values written sloppily on purpose, so that the right answer is known.

mod common;

use common::bytes::chunking;
use common::{child_path, seeded};
use json_suture::{Parser, Recovery, Status, repair};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

fn values() -> impl Strategy<Value = Value> {
    let word = select(
        &[
            "a",
            "été",
            "x y",
            ",",
            ":",
            "{",
            "]",
            "//",
            "#",
            "```",
            "'",
            "\"",
            "\\",
            "\n",
            "None",
            "</tool_call>",
            "1",
        ][..],
    );
    let scalar = prop_oneof![
        select(vec![Value::Null, true.into(), false.into(), 0.into(), (-1250).into(), 2.5.into()]),
        vec(word, 0..4).prop_map(|words| words.concat().into()),
    ];
    let object = |inner| {
        btree_map("[a-z][a-z_0-9]{0,4}", inner, 0..4)
            .prop_map(|map| Value::Object(map.into_iter().collect()))
    };
    object(
        scalar
            .prop_recursive(3, 16, 4, move |inner| {
                prop_oneof![vec(inner.clone(), 0..4).prop_map(Value::Array), object(inner)].boxed()
            })
            .boxed(),
    )
}

/// Habits that each have one reading, whatever they are mixed with.
#[derive(Clone, Debug)]
struct Writer {
    single_quotes: bool,
    bare_keys: bool,
    python_literals: bool,
    trailing_commas: bool,
    comma: &'static str,
    around: (&'static str, &'static str),
}

fn writers() -> impl Strategy<Value = Writer> {
    let comma = select(
        &[",", ", ", ",\r\n  ", ", /* it's {x} */ ", ", // note\n", ", # note\n", ",\u{a0}", "\n"]
            [..],
    );
    let around = select(
        &[
            ("", ""),
            ("\u{feff}", "\n"),
            ("Per [RFC] and {this}:\n```json\n", "\n```\nDone [ok]."),
            ("<think>Maybe {\"x\": 1}.</think>\n<tool_call>", "</tool_call>"),
            ("callback(", ");"),
        ][..],
    );
    (any::<[bool; 4]>(), comma, around).prop_map(
        |([single_quotes, bare_keys, python_literals, trailing_commas], comma, around)| Writer {
            single_quotes,
            bare_keys,
            python_literals,
            trailing_commas,
            comma,
            around,
        },
    )
}

impl Writer {
    fn write(&self, value: &Value) -> String {
        let list = |open, items: Vec<String>, close| {
            let last = if self.trailing_commas && !items.is_empty() { "," } else { "" };
            format!("{open}{}{last}{close}", items.join(self.comma))
        };
        match value {
            Value::Object(members) => {
                let key =
                    |key: &str| if self.bare_keys { key.into() } else { self.write(&key.into()) };
                list(
                    '{',
                    members
                        .iter()
                        .map(|(name, item)| format!("{}: {}", key(name), self.write(item)))
                        .collect(),
                    '}',
                )
            }
            Value::Array(items) => {
                list('[', items.iter().map(|item| self.write(item)).collect(), ']')
            }
            Value::String(text) if self.single_quotes => {
                format!(
                    "'{}'",
                    text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n")
                )
            }
            Value::Null if self.python_literals => "None".into(),
            Value::Bool(flag) if self.python_literals => {
                if *flag { "True" } else { "False" }.into()
            }
            _ => value.to_string(),
        }
    }
}

/// The first path at which `got` holds something that `sent` does not, and the report is silent.
fn unreported(
    got: &Value,
    sent: Option<&Value>,
    path: &str,
    recovery: &Recovery,
) -> Option<String> {
    let child = |key: &str, got, sent| unreported(got, sent, &child_path(path, key), recovery);
    match (got, sent) {
        (Value::Null, _) if recovery.unknown().iter().any(|entry| entry.path == path) => None,
        (Value::Object(got), Some(Value::Object(sent))) => {
            got.iter().find_map(|(key, got)| child(key, got, sent.get(key)))
        }
        (Value::Array(got), Some(Value::Array(sent))) => got
            .iter()
            .enumerate()
            .find_map(|(index, got)| child(&index.to_string(), got, sent.get(index))),
        _ => (Some(got) != sent).then(|| path.into()),
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn sloppy_text_gives_its_value_in_any_chunking(value in values(), writer in writers(), chunking in chunking()) {
        let text = [writer.around.0, &writer.write(&value), writer.around.1].concat();
        let recovery = repair(&text)?;
        prop_assert_eq!(&recovery.json().parse::<Value>()?, &value, "{}", text);
        let in_sentence = value == serde_json::json!({}) && writer.around.0.ends_with('(');
        // What is removed after a string that stops in mid-expression may be more of that string.
        let doubted = recovery.repairs().iter().filter(|repair| repair.kind == json_suture::RepairKind::DoubtfulEnd);
        let doubts_string = doubted.filter_map(|repair| value.pointer(&repair.path)?.as_str())
            .any(|text| text.contains(['"', '=', '(', '[', '{']) || text.ends_with(' ') || text.trim_end().ends_with(','));
        prop_assert!(recovery.status() >= Status::Repaired || in_sentence || doubts_string, "{}\n{:?}", text, recovery);
        let mut parser = Parser::new();
        for chunk in chunking.split(text.as_bytes()) {
            parser.feed(chunk)?;
        }
        prop_assert_eq!(&parser.finish()?, &recovery, "{}", text);
        let again = repair(recovery.json())?;
        prop_assert_eq!((again.json(), again.status()), (recovery.json(), Status::Intact));
    }

    #[test]
    fn a_cut_of_sloppy_text_is_never_whole_or_wrong(value in values(), writer in writers()) {
        let (before, body) = (writer.around.0, writer.write(&value));
        for end in 1..body.len() {
            let text = [before.as_bytes(), &body.as_bytes()[..end]].concat();
            let shown = String::from_utf8_lossy(&text);
            // A bare key with no colon yet is not told from prose.
            let Ok(recovery) = repair(&text) else {
                prop_assert!(!before.is_empty() && !body[..].get(..end).unwrap_or_default().contains(':'), "{}", shown);
                continue;
            };
            prop_assert_eq!(recovery.status(), Status::Partial, "{}\n{:?}", shown, recovery);
            prop_assert_eq!(unreported(&recovery.json().parse::<Value>()?, Some(&value), "", &recovery), None, "{}\n{:?}", shown, recovery);
        }
    }
}
