//! Turns an input into requests: it is either one call's text, or the lines of `suture stream`.

use super::request::Request;
use crate::check::Checker;
use crate::check::value::limit_values;
use crate::json::Tape;
use crate::options::Options;
use crate::provider::{Call, Source};
use crate::schema::Subschemas;
use serde_json::value::RawValue;

/// Members that together mark a line of a stream: a call, the end, or an error.
const MARKS: [&[&str]; 3] =
    [&["event", "text", "stop_reason"], &["event", "ending"], &["event", "error", "status"]];

/// Whether `input` is lines of `suture stream`. It is not if the tool declares the members that
/// would mark it as such. The error says that the tool explains only part of such a line.
pub(crate) fn is_stream(input: &[u8], checker: &Checker) -> Result<bool, &'static str> {
    let tool = Subschemas::of(checker.tool_named(None));
    let mut is_unclear = false;
    for text in lines(input, checker).map_while(Result::ok) {
        let tape = Tape::new(text);
        let line = tape.root();
        let is = |key, word: &str| line.child(key).is_some_and(|value| value.body() == Some(word));
        let marks = match () {
            () if Call::from_report(text, &Options::new()).is_some() => MARKS[0],
            () if is("event", "end") => MARKS[1],
            () if is("event", "error") && is("status", "failed") => MARKS[2],
            () => continue,
        };
        if marks.iter().all(|key| tool.declares(key)) {
            is_unclear |= line.members().any(|(key, _)| !tool.declares(&key));
        } else if marks.iter().all(|key| line.child(key).is_some()) {
            return Ok(true);
        }
    }
    if is_unclear {
        Err("it could be the tool's arguments or a line of a stream")
    } else {
        Ok(false)
    }
}

/// A request for each call in the lines of a stream. With no call, the one request is empty.
pub(crate) fn stream_requests(input: &[u8], checker: &Checker) -> Result<Vec<Request>, String> {
    let mut calls = Vec::new();
    for (index, line) in lines(input, checker).enumerate() {
        let line = line?;
        if Tape::new(line).root().child("event").is_none() {
            return Err(format!(r#"value {} has no "event""#, index + 1));
        }
        calls.extend(Call::from_report(line, &Options::new()));
    }
    calls.retain(|call| is_for_client(call.head.source, checker));
    if calls.iter().any(|call| call.head.source != Source::Content) {
        calls.retain(|call| call.head.source != Source::Content);
    }
    let empty = calls.is_empty().then(|| Request::new(""));
    Ok(calls.iter().map(Request::streamed).chain(empty).collect())
}

/// Whether JSON from this part of a reply is for the client to run. The provider runs its own
/// calls, and JSON in the reply's text is no call if the model had a tool to call.
pub(super) fn is_for_client(source: Source, checker: &Checker) -> bool {
    let has_tools = checker.tools().iter().any(|tool| tool.name().is_some());
    source != Source::Server && (source != Source::Content || !has_tools)
}

/// Each top-level value. One with far more values than a call may have is refused unread.
fn lines<'a>(input: &'a [u8], checker: &Checker) -> impl Iterator<Item = Result<&'a str, String>> {
    // A line holds a call and its report.
    let limit = checker.max_values.max(Checker::DEFAULT_MAX_VALUES).saturating_mul(2);
    serde_json::Deserializer::from_slice(input).into_iter().map(move |line| {
        let line = line.map(RawValue::get).map_err(|error| error.to_string())?;
        limit_values(line, limit).map(|()| line).map_err(|error| error.to_string())
    })
}
