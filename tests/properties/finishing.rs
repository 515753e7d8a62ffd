//! Cut replies that are finished in the model's own conversation.

use super::input::{checks_part, is_json, show};
use super::streams::calls;
use super::wire::Api;
use json_suture::Status;
use json_suture::damage::arbitrary::Unstructured;
use json_suture::finish::{Action, Finisher, Outcome, Step};
use json_suture::stream::Decoder;
use serde_json::{Value, json};

/// Stands between the first reply and each response to a follow-up.
const SEPARATOR: u8 = 0x1e;
/// The client's token limit.
const LIMIT: usize = 1000;
const MAX_ROUNDS: usize = 5;
#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", " ", "é", "😀", "\"", "\\", "\"}", "],", "\t", "total += 1", " and a few more words",
];

/// What a client gets is the reply as it came, or the call that the model meant, or no call that
/// could run. Says whether a call was finished.
pub fn finish(data: &[u8]) -> bool {
    if matches!(data, [b'{' | b'[' | b'd' | b'e', ..]) && checks_part(data, 0, 2) {
        any_replies(data)
    } else {
        known_call(&mut Unstructured::new(data))
    }
}

/// The URL and body of the client's request.
fn request(api: Api) -> (&'static str, String) {
    const SCHEMA: &str =
        r#"{"type":"object","properties":{"a":{},"b":{},"c":{}},"required":["a","b"]}"#;
    let (url, body) = match api {
        Api::Chat => (
            "/v1/chat/completions",
            r#"{"messages":[{"role":"user","content":"Go."}],"max_tokens":1000,"tools":[{"type":"function","function":{"name":"send","parameters":@}}]}"#,
        ),
        Api::Responses => (
            "/v1/responses",
            r#"{"input":[{"role":"user","content":"Go."}],"max_output_tokens":1000,"tools":[{"type":"function","name":"send","parameters":@}]}"#,
        ),
        Api::Anthropic => (
            "/v1/messages",
            r#"{"messages":[{"role":"user","content":"Go."}],"max_tokens":1000,"tools":[{"name":"send","input_schema":@}]}"#,
        ),
        Api::Gemini => (
            "/v1/models/m:streamGenerateContent?alt=sse",
            r#"{"contents":[{"role":"user","parts":[{"text":"Go."}]}],"generationConfig":{"maxOutputTokens":1000},"tools":[{"functionDeclarations":[{"name":"send","parameters":@}]}]}"#,
        ),
    };
    (url, body.replace('@', SCHEMA))
}

/// Gives the outcome, and all that the client got. `respond` gets each follow-up, and gives the
/// status and body of its response.
fn exchange(
    api: Api,
    can_raise_limit: bool,
    chunk: usize,
    first: &[u8],
    mut respond: impl FnMut(&str) -> (u16, Vec<u8>),
) -> (Outcome, Vec<u8>) {
    // A short call is continued, and not asked for again, only if the budget allows no higher limit.
    let tokens = if can_raise_limit { Finisher::DEFAULT_MAX_TOKENS } else { LIMIT };
    let (url, body) = request(api);
    let budget = Finisher::new().max_rounds(MAX_ROUNDS).max_tokens(tokens);
    let mut exchange = budget.start(url, body).unwrap();
    let (mut reply, mut got) = (first.to_vec(), Vec::new());
    for _ in 0..=MAX_ROUNDS {
        for chunk in reply.chunks(chunk) {
            exchange.feed(chunk);
            got.extend(exchange.pull());
        }
        match exchange.end() {
            Step::Send { body, .. } => {
                assert!(is_json(&body), "{} gave the follow-up {body}", show(first));
                got.extend(exchange.pull());
                let status;
                (status, reply) = respond(&body);
                exchange.head(status, []);
            }
            Step::Done(outcome) => {
                got.extend(outcome.body());
                let is_changed = outcome.action() == Action::Passed && got != first;
                assert!(!is_changed, "{} passed as {}", show(first), show(&got));
                return (*outcome, got);
            }
        }
    }
    panic!("{} got more follow-ups than the budget has", show(first))
}

/// The arguments of the calls that a client could run.
fn runnable(body: &[u8]) -> Vec<String> {
    let standing = calls(Decoder::new(), body).filter(|call| call.concern.is_none());
    let certain =
        standing.flat_map(|call| call.recovery).filter(|it| it.status() >= Status::Repaired);
    certain.map(|recovery| recovery.into_json()).collect()
}

fn any_replies(data: &[u8]) -> bool {
    let mut replies = data.split(|byte| *byte == SEPARATOR);
    let first = replies.next().unwrap_or_default();
    let words = [("choices", Api::Chat), ("candidates", Api::Gemini), ("output", Api::Responses)];
    let text = String::from_utf8_lossy(first);
    let api = words.iter().find(|(word, _)| text.contains(word)).map_or(Api::Anthropic, |it| it.1);
    let respond = |_: &str| replies.next().map_or((401, Vec::new()), |reply| (200, reply.into()));
    let (outcome, got) = exchange(api, data.len() % 4 < 2, 16 << (data.len() % 7), first, respond);

    let context = || format!("{} gave {} and {outcome:?}", show(data), show(&got));
    assert!(is_json(outcome.audit_record(std::time::UNIX_EPOCH)), "{}", context());
    assert!(outcome.calls().iter().all(|call| is_json(&call.arguments)), "{}", context());
    if outcome.action() == Action::Withheld {
        assert!(runnable(&got).is_empty(), "{}", context());
    }
    outcome.action() == Action::Finished
}

/// A model means one call. Any of its replies may be cut, dropped or an error, and it may skip
/// text where it goes on.
fn known_call(u: &mut Unstructured<'_>) -> bool {
    let [form, width, chunk]: [u8; 3] = u.arbitrary().unwrap();
    let (first_cut, turns): (u16, [(u8, u8); MAX_ROUNDS]) = u.arbitrary().unwrap();
    let (api, is_streamed) = (Api::ALL[usize::from(form % 4)], form & 4 > 0);
    let meant = arguments(u);
    // Gemini and Anthropic's whole replies have no cut text to go on from.
    let has_text = api != Api::Gemini && (is_streamed || api != Api::Anthropic);
    let reply = |arguments: &Value, cut: Option<usize>| {
        let mut text = arguments.to_string();
        let len = cut.map_or(text.len(), |cut| text.len() - 1 - cut % text.len());
        text.truncate((0..=len).rfind(|at| text.is_char_boundary(*at)).unwrap());
        match is_streamed {
            true => api.stream(&text, cut.is_some(), usize::from(width) + text.len() / 4),
            false => api.reply(&text, cut.is_some()),
        }
        .into_bytes()
    };

    let (first, mut turns) = (reply(&meant, Some(first_cut.into())), turns.into_iter());
    let (mut replies, chunk) = (Vec::new(), 64 + 16 * usize::from(chunk));
    let (outcome, got) = exchange(api, form & 24 == 24 || !has_text, chunk, &first, |follow_up| {
        let (turn, amount) = turns.next().map(|(turn, n)| (turn % 16, usize::from(n))).unwrap();
        let overlap = if turn == 15 { -1 - amount as isize % 8 } else { 48 + amount as isize };
        let answer = shown(api, follow_up).map(|shown| rest(&shown, &meant, overlap));
        let is_cut = matches!(turn, 8..12);
        let mut body = reply(answer.as_ref().unwrap_or(&meant), is_cut.then_some(amount));
        if turn == 12 {
            body.truncate(body.len() * amount / 256);
        }
        let response = match turn {
            13 => (429, Vec::new()),
            14 => (400, Vec::new()),
            _ => (200, body),
        };
        replies.push(response.clone());
        response
    });

    let context = || {
        let replies = replies.iter().map(|(status, body)| format!("\n{status} {}", show(body)));
        let replies: String = replies.collect();
        format!("{meant} as {}, then{replies}\ngave {} and {outcome:?}", show(&first), show(&got))
    };
    let calls: Vec<Value> = runnable(&got).iter().map(|json| json.parse().unwrap()).collect();
    let is_finished = outcome.action() == Action::Finished;
    assert!(is_finished || outcome.action() == Action::Withheld, "{}", context());
    assert_eq!(calls.iter().collect::<Vec<_>>(), &[&meant][..is_finished.into()], "{}", context());
    is_finished
}

/// A call with a text, a list or a table in it. Its entries may all end alike, so that an answer
/// can seem to go on from the wrong one.
fn arguments(u: &mut Unstructured<'_>) -> Value {
    let [shape, count]: [u8; 2] = u.arbitrary().unwrap();
    // Only a call of over 2 KB is passed on before it is whole.
    let (count, padding) = (8 + usize::from(count % 8), if count >= 240 { 16 } else { 1 });
    let lines = (0..count).map(|n| {
        let padding: String = (0..padding).map(|m| format!(" is worth {}", n * 97 + m)).collect();
        let [first, second] = [0; 2].map(|_| u.choose(PIECES).unwrap());
        match shape >= 128 {
            true => format!("entry {n}{padding}: {first} and a few more words, like all the rest"),
            false => format!("entry {n}{padding}: {first} ({n}) {second} ({n})"),
        }
    });
    let long: Value = match shape % 5 {
        0 => lines.map(|line| line + "\n").collect::<String>().into(),
        1 => lines.collect(),
        2 => lines.enumerate().map(|(id, line)| json!({"id": id, "text": line})).collect(),
        3 => lines.enumerate().map(|(id, line)| (format!("k{id:02}"), line)).collect(),
        _ => json!([{"name": "x", "text": lines.collect::<Vec<_>>().join("\n")}]),
    };
    let mut call = json!({"a": "notes.txt"});
    call["b"] = long;
    if shape >= 128 {
        call["c"] = 1250.into();
    }
    call
}

/// The arguments that a follow-up shows as the model's own. A retry has none.
fn shown(api: Api, follow_up: &str) -> Option<Value> {
    let path = match api {
        Api::Chat => "/messages/1/tool_calls/0/function/arguments",
        Api::Responses => "/input/1/arguments",
        Api::Anthropic => "/messages/1/content/0/input",
        Api::Gemini => "/contents/1/parts/0/functionCall/args",
    };
    let shown = follow_up.parse::<Value>().unwrap().pointer_mut(path)?.take();
    Some(shown.as_str().map(|text| text.parse().unwrap()).unwrap_or(shown))
}

/// `meant`, less what is `shown`, but for `overlap` bytes or one element of that. With a negative
/// `overlap`, a text skips bytes instead.
fn rest(shown: &Value, meant: &Value, overlap: isize) -> Value {
    match (shown, meant) {
        (Value::String(shown), Value::String(meant)) if shown != meant && !shown.is_empty() => {
            let from = shown.len().saturating_add_signed(-overlap);
            meant[(0..=from).rfind(|at| meant.is_char_boundary(*at)).unwrap()..].into()
        }
        (Value::Array(shown), Value::Array(meant)) if shown != meant && !shown.is_empty() => {
            let last = shown.len() - 1;
            let later = meant[last + 1..].iter().cloned();
            [rest(&shown[last], &meant[last], overlap)].into_iter().chain(later).collect()
        }
        (Value::Object(shown), Value::Object(meant)) => {
            let rest = |key, value| shown.get(key).map(|old| rest(old, value, overlap));
            let members = meant.iter().map(|(key, value)| (key, rest(key, value), value));
            members.map(|(key, rest, whole)| (key, rest.unwrap_or_else(|| whole.clone()))).collect()
        }
        _ => meant.clone(),
    }
}
