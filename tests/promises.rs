//! The library's promises as properties, with serde_json as the reference.

mod common;

use std::collections::BTreeMap;

use common::bytes::{Chunking, chunking, hostile};
use common::documents::{Document, any_valid, portable};
use common::{child_path, is_json, schemas, seeded};
use json_suture::{Cut, Error, Options, Parser, Recovery, Schema, Status};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestCaseResult;
use serde_json::Value;

fn any_options() -> impl Strategy<Value = Settings> {
    (select(&[Cut::Null, Cut::Keep, Cut::Drop][..]), any::<[bool; 4]>()).prop_map(
        |(cut, [ended, strict, use_defaults, ignore_final_newline])| Settings {
            cut,
            ended,
            strict,
            use_defaults,
            ignore_final_newline,
        },
    )
}

#[derive(Clone, Debug)]
struct Settings {
    cut: Cut,
    ended: bool,
    strict: bool,
    use_defaults: bool,
    ignore_final_newline: bool,
}

impl Settings {
    fn options(&self) -> Options {
        Options::new()
            .cut(self.cut)
            .ended(self.ended)
            .strict(self.strict)
            .use_defaults(self.use_defaults)
            .ignore_final_newline(self.ignore_final_newline)
            .proposals(3)
    }
}

fn compile(schema: &Value) -> Schema {
    Schema::from_value(schema).unwrap_or_else(|error| panic!("{error}: {schema}"))
}

/// Everything that a caller can see of a result.
fn seen(result: Result<Recovery, Error>) -> (Option<String>, String) {
    match result {
        Ok(recovery) => (Some(recovery.json().into()), recovery.report()),
        Err(error) => (None, error.report()),
    }
}

fn nodes(value: &Value) -> BTreeMap<String, &Value> {
    let (mut found, mut todo) = (BTreeMap::new(), vec![(String::new(), value)]);
    while let Some((path, value)) = todo.pop() {
        todo.extend(children(&path, value));
        found.insert(path, value);
    }
    found
}

fn children<'a>(path: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    match value {
        Value::Object(members) => {
            members.iter().map(|(key, value)| (child_path(path, key), value)).collect()
        }
        Value::Array(elements) => {
            (0..).zip(elements).map(|(i, value)| (format!("{path}/{i}"), value)).collect()
        }
        _ => Vec::new(),
    }
}

/// Promise 2.
fn check_valid(result: &Result<Recovery, Error>) -> TestCaseResult {
    match result {
        Ok(recovery) => {
            let (compact, report) = (recovery.compact(), recovery.report());
            let proposals =
                recovery.proposals().iter().chain(recovery.others()).map(String::as_str);
            for json in [recovery.json(), &compact, &report].into_iter().chain(proposals) {
                prop_assert!(is_json(json), "not JSON: {:?}", json);
            }
            prop_assert!(
                !compact.contains('\n') && !report.contains('\n'),
                "not one line: {}",
                report
            );
        }
        Err(error) => prop_assert!(is_json(&error.report()), "not JSON: {}", error.report()),
    }
    Ok(())
}

/// Promise 3, at every cut: nothing wrong, nothing lost, and no gap without a mention.
fn check_honest(document: &Document, options: &Options) -> TestCaseResult {
    let original = document.value();
    let sent = nodes(&original);
    for length in document.cuts() {
        let prefix = &document.text.as_bytes()[..length];
        let recovery = options.repair(prefix)?;
        let context =
            || format!("{:?} gave {}", String::from_utf8_lossy(prefix), recovery.report());
        let value: Value = serde_json::from_str(recovery.json())?;
        let got = nodes(&value);
        let unknown = |path: &str| recovery.unknown().iter().any(|entry| entry.path == path);
        let open = |path: &str| recovery.open().iter().any(|entry| entry.path == path);

        let has_gaps = !recovery.unknown().is_empty() || !recovery.open().is_empty();
        prop_assert_eq!(recovery.status() == Status::Partial, has_gaps, "{}", context());
        prop_assert!(has_gaps || value == original, "called whole: {}", context());
        for (path, &value) in &got {
            match (value, sent.get(path)) {
                (Value::Null, Some(_)) if unknown(path) => {}
                (Value::Object(_), Some(whole @ Value::Object(_)))
                | (Value::Array(_), Some(whole @ Value::Array(_))) => {
                    let accounted = children(path, whole)
                        .iter()
                        .all(|(child, _)| got.contains_key(child) || unknown(child));
                    prop_assert!(
                        accounted || open(path),
                        "silent gap in {:?}: {}",
                        path,
                        context()
                    );
                }
                (_, whole) => {
                    prop_assert!(whole == Some(&value), "wrong value at {:?}: {}", path, context())
                }
            }
        }
        for (path, _) in document.scalars.iter().filter(|(_, known_from)| *known_from <= length) {
            prop_assert!(
                got.get(path) == sent.get(path) && !unknown(path),
                "lost {:?}: {}",
                path,
                context()
            );
        }
    }
    Ok(())
}

/// Promise 4, at every cut, and the completion edit that goes with it.
fn check_only_cut(document: &Document, options: &Options) -> TestCaseResult {
    for length in document.cuts() {
        let prefix = &document.text.as_bytes()[..length];
        // Part of a lone number can be valid JSON itself.
        if std::str::from_utf8(prefix).is_ok_and(is_json) {
            continue;
        }
        let result = options.repair(prefix);
        check_valid(&result)?;
        let recovery = result?;
        let context =
            || format!("{:?} gave {}", String::from_utf8_lossy(prefix), recovery.report());
        prop_assert!(recovery.truncated(), "{}", context());
        prop_assert!(
            matches!(recovery.status(), Status::Repaired | Status::Partial),
            "{}",
            context()
        );
        prop_assert!(
            recovery.repairs().is_empty() && recovery.others().is_empty(),
            "{}",
            context()
        );
        let strict = options.clone().strict(true).repair(prefix)?;
        prop_assert_eq!(strict.report(), recovery.report());

        let Some(edit) = recovery.completion() else {
            return Err(TestCaseError::fail(format!("no completion: {}", context())));
        };
        let (kept, replaced) = prefix.split_at(edit.keep);
        prop_assert!(
            [kept, edit.append.as_bytes()].concat() == recovery.json().as_bytes(),
            "{}",
            context()
        );
        if let Some(first) = edit.append.chars().next() {
            prop_assert!(
                !replaced.starts_with(first.to_string().as_bytes()),
                "not minimal: {}",
                context()
            );
        }
    }
    Ok(())
}

/// Promise 5, with a look at the recovery after every chunk, and without.
fn check_chunked(bytes: &[u8], options: &Options, chunking: &Chunking) -> TestCaseResult {
    let expected = seen(options.repair(bytes));
    for (chunking, look) in [(chunking, false), (chunking, true), (&Chunking::bytewise(), false)] {
        let mut parser = Parser::with_options(options.clone());
        let (mut fed, mut failure) = (0, None);
        for chunk in chunking.split(bytes) {
            fed += chunk.len();
            if let Err(error) = parser.feed(chunk) {
                failure = Some(error);
                break;
            }
            if look {
                prop_assert_eq!(
                    seen(parser.recovery()),
                    seen(options.repair(&bytes[..fed])),
                    "after {} bytes",
                    fed
                );
            }
        }
        let result = failure.map_or_else(|| parser.finish(), Err);
        prop_assert_eq!(
            &seen(result),
            &expected,
            "{:?} in {:?}",
            String::from_utf8_lossy(bytes),
            chunking
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(1024))]

    #[test]
    fn valid_json_comes_back_byte_for_byte(document in any_valid(), settings in any_options()) {
        let recovery = settings.options().repair(&document.text)?;
        prop_assert_eq!(recovery.json(), &document.text);
        prop_assert_eq!(recovery.status(), Status::Intact);
        prop_assert!(!recovery.truncated() && recovery.repairs().is_empty());
    }

    #[test]
    fn any_bytes_give_valid_json_or_an_error(bytes in hostile(), settings in any_options()) {
        let result = settings.options().repair(&bytes);
        check_valid(&result)?;
        let intact = result.as_ref().is_ok_and(|recovery| recovery.status() == Status::Intact);
        prop_assert_eq!(intact, std::str::from_utf8(&bytes).is_ok_and(is_json), "{:?}", seen(result));
    }

    #[test]
    fn repairing_twice_changes_nothing(bytes in hostile(), settings in any_options()) {
        if let Ok(first) = settings.options().repair(&bytes) {
            let second = settings.options().repair(first.json())?;
            prop_assert_eq!((second.status(), second.json()), (Status::Intact, first.json()));
        }
    }

    #[test]
    fn chunking_does_not_matter(bytes in hostile(), settings in any_options(), chunking in chunking()) {
        check_chunked(&bytes, &settings.options(), &chunking)?;
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn no_schema_changes_valid_json(
        document in portable(),
        (_, schema) in schemas::with_document(),
        settings in any_options(),
    ) {
        let recovery = settings.options().schema(compile(&schema)).repair(&document.text)?;
        prop_assert_eq!((recovery.status(), recovery.json()), (Status::Intact, &*document.text));
        prop_assert_eq!(serde_json::from_str::<Value>(&recovery.compact())?, document.value());
    }

    #[test]
    fn any_bytes_under_any_schema_give_valid_json_or_an_error(
        bytes in hostile(),
        (_, schema) in schemas::with_document(),
        settings in any_options(),
    ) {
        check_valid(&settings.options().schema(compile(&schema)).repair(&bytes))?;
    }

    #[test]
    fn every_cut_is_honest(document in portable(), cut in select(&[Cut::Null, Cut::Drop][..])) {
        check_honest(&document, &Options::new().cut(cut))?;
    }

    #[test]
    fn every_cut_is_honest_under_a_schema(
        (document, schema) in schemas::with_document(),
        cut in select(&[Cut::Null, Cut::Drop][..]),
    ) {
        check_honest(&document, &Options::new().cut(cut).schema(compile(&schema)))?;
    }

    #[test]
    fn a_kept_string_starts_the_original_and_is_reported(document in portable()) {
        let original = document.value();
        for length in document.cuts() {
            let recovery = Options::new().cut(Cut::Keep).repair(&document.text.as_bytes()[..length])?;
            let value: Value = serde_json::from_str(recovery.json())?;
            for (path, got) in nodes(&value) {
                let (Value::String(_) | Value::Number(_)) = got else { continue };
                let sent = original.pointer(&path);
                let starts = sent.and_then(Value::as_str).zip(got.as_str()).is_some_and(|(sent, got)| sent.starts_with(got));
                let reported = recovery.unknown().iter().any(|entry| entry.path == path);
                prop_assert!(sent == Some(got) || (starts && reported), "{}", recovery.report());
            }
        }
    }

    #[test]
    fn a_prefix_is_only_a_cut(document in any_valid(), cut in select(&[Cut::Null, Cut::Keep, Cut::Drop][..])) {
        check_only_cut(&document, &Options::new().cut(cut))?;
    }

    #[test]
    fn a_prefix_is_only_a_cut_under_a_schema((document, schema) in schemas::with_document()) {
        check_only_cut(&document, &Options::new().schema(compile(&schema)).proposals(3))?;
    }

    #[test]
    fn chunking_does_not_matter_under_a_schema(
        (document, schema) in schemas::with_document(),
        cut in any::<Index>(),
        settings in any_options(),
        chunking in chunking(),
    ) {
        let prefix = &document.text.as_bytes()[..cut.index(document.text.len() + 1)];
        check_chunked(prefix, &settings.options().schema(compile(&schema)), &chunking)?;
    }
}

#[test]
fn a_report_does_not_repeat_a_huge_key_for_each_entry() {
    let key = "k".repeat(400_000);
    for (tail, repairs) in [("[".repeat(90), 0), (format!("[{}", "None,".repeat(90)), 90)] {
        let recovery = json_suture::repair(format!("{{\"{key}\":{tail}")).unwrap();
        assert!(recovery.report().len() < 6 * key.len() && !recovery.open().is_empty());
        assert_eq!(recovery.counts().repairs, repairs);
        assert_eq!(recovery.counts().open, if repairs == 0 { 91 } else { 2 });
    }
}
