//! Every command gives the same verdict on the same input. `python/tests/test_agreement.py` holds
//! Python to the same cases, which `corpus/README.md` describes.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::common::command::suture;

/// Text stays as it was spelled, since a Rust string cannot hold a lone surrogate.
#[derive(Deserialize)]
struct Case {
    id: String,
    text: Option<Box<RawValue>>,
    hex: Option<String>,
    expected: Verdict,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Verdict {
    status: String,
    json: Option<String>,
    #[serde(default)]
    unknown: Vec<String>,
}

impl Case {
    fn bytes(&self) -> Vec<u8> {
        let Some(hex) = &self.hex else {
            let text = self.text.as_ref().expect("a case has text or hex");
            return serde_json::from_str::<String>(text.get()).unwrap().into();
        };
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        (0..hex.len()).step_by(2).map(byte).collect()
    }
}

fn cases() -> impl Iterator<Item = Case> {
    let lines = include_str!("../../corpus/agreement.jsonl").lines();
    lines.map(|line| serde_json::from_str(line).unwrap())
}

/// The verdict in the first line of a command's reports.
fn reported(stdout: &str) -> Verdict {
    #[derive(Deserialize)]
    struct Report {
        status: String,
        value: Option<Box<RawValue>>,
        #[serde(default)]
        unknown: Vec<Value>,
    }
    let Report { status, value, unknown } =
        serde_json::from_str(stdout.lines().next().unwrap()).expect(stdout);
    let unknown = unknown.iter().map(|entry| entry["path"].as_str().unwrap().into()).collect();
    Verdict { status, json: value.map(|value| value.get().into()), unknown }
}

#[test]
fn repair() {
    for case in cases() {
        let run = suture(&["repair", "--report"], case.bytes());
        assert_eq!(reported(&run.stdout), case.expected, "{}", case.id);
    }
}

#[test]
fn batch() {
    for Case { id, text, expected, .. } in cases() {
        let Some(text) = text else { continue };
        let run = suture(&["batch"], format!(r#"{{"text":{text}}}"#));
        assert_eq!(reported(&run.stdout), expected, "{id}");
    }
}

#[test]
fn stream() {
    for Case { id, text, expected, .. } in cases() {
        let Some(text) = text else { continue };
        let call = json!({"index": 0, "id": "a", "function": {"name": "f", "arguments": "TEXT"}});
        let choice = json!({"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"});
        let event = json!({"choices": [choice]}).to_string().replace(r#""TEXT""#, text.get());
        let run = suture(&["stream"], format!("data: {event}\n\ndata: [DONE]\n\n"));
        assert_eq!(reported(&run.stdout), expected, "{id}");
    }
}

/// `check` prints defects and no value: only intact JSON has none, and only a failure is unreadable.
#[cfg(feature = "check")]
#[test]
fn check() {
    for case in cases() {
        let report = suture(&["check"], case.bytes()).json();
        let defects = report["defects"].as_array().unwrap();
        let has = |kind| defects.iter().any(|defect| defect["kind"] == kind);
        let status = &*case.expected.status;
        let found = (has("syntax") || has("cut"), has("unreadable"));
        let damaged = !matches!(status, "intact" | "failed");
        assert_eq!(found, (damaged, status == "failed"), "{}: {report}", case.id);
    }
}

#[cfg(feature = "logs")]
#[test]
fn logs() {
    #[derive(Deserialize)]
    struct Record {
        _suture: Option<Verdict>,
    }
    for case in cases() {
        let logs = |flags: &[&str]| {
            suture(&[&["logs", "--cut", "null"], flags].concat(), case.bytes()).stdout
        };
        let (marked, plain) = (logs(&[]), logs(&["--no-mark"]));
        let bare = |status: &str| Verdict { status: status.into(), json: None, unknown: vec![] };
        let found = match plain.strip_suffix('\n') {
            None => bare("failed"),
            Some(json) => {
                let mark = serde_json::from_str::<Record>(&marked).expect(&marked)._suture;
                Verdict { json: Some(json.into()), ..mark.unwrap_or(bare("intact")) }
            }
        };
        assert_eq!(found, case.expected, "{}", case.id);
    }
}
