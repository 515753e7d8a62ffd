//! A scripted model, and a client that talks to it through an `Exchange`.

use crate::wire::{Api, Seen, Turn};
use json_suture::finish::{Finisher, Outcome, Step, Way};
use serde_json::{Value, json};

/// Gives the reply to a follow-up, from the JSON that it shows and the JSON that is right.
pub type Answer = fn(&Value, &Value) -> Turn;

#[derive(Clone)]
pub struct Model {
    pub schema: Value,
    /// What it says when nothing cuts it. With no calls, the text is structured output.
    pub meant: Turn,
    /// The client's token limit. A token is four bytes.
    pub limit: usize,
    /// The server refuses a higher limit than this.
    pub cap: usize,
    pub answer: Answer,
    pub finisher: Finisher,
}

pub struct Run {
    pub outcome: Outcome,
    /// All that the client got.
    pub body: String,
    /// How much of that it had before the first reply ended.
    pub early: usize,
    pub seen: Seen,
}

impl Run {
    pub fn ways(&self) -> Vec<Way> {
        self.outcome.attempts()[1..].iter().map(|attempt| attempt.way).collect()
    }
}

pub fn call(arguments: impl ToString) -> Turn {
    Turn { text: String::new(), calls: vec![("f".into(), arguments.to_string())] }
}

pub fn file_text(lines: usize) -> String {
    (0..lines).map(|n| format!("{n}: \"é\" \\ 😀 is worth {}\n", n * 7919 % 1009)).collect()
}

pub fn rows(count: usize) -> Value {
    (0..count)
        .map(|n| json!({"id": n, "name": format!("row {n}"), "price": n * 37 % 100}))
        .collect()
}

/// `meant`, less what is `shown`, but for the end of that.
pub fn rest(shown: &Value, meant: &Value) -> Value {
    match (shown, meant) {
        (Value::String(shown), Value::String(meant)) if shown != meant => {
            meant[shown.char_indices().rev().nth(90).map_or(0, |(at, _)| at)..].into()
        }
        (Value::Array(shown), Value::Array(meant)) if shown != meant && !shown.is_empty() => {
            let last = shown.len() - 1;
            std::iter::once(rest(&shown[last], &meant[last]))
                .chain(meant[last + 1..].iter().cloned())
                .collect()
        }
        (Value::Object(shown), Value::Object(meant)) => {
            let member = |(key, value): (&String, &Value)| match shown.get(key) {
                Some(old) if old == value && old.to_string().len() > 200 => {
                    (key.clone(), "".into())
                }
                Some(old) => (key.clone(), rest(old, value)),
                None => (key.clone(), value.clone()),
            };
            Value::Object(meant.iter().map(member).collect())
        }
        _ => meant.clone(),
    }
}

impl Model {
    /// One that makes a call with these arguments, all of which its schema requires.
    pub fn calling(arguments: Value, limit: usize) -> Self {
        let keys: Vec<_> = arguments.as_object().unwrap().keys().cloned().collect();
        let properties: serde_json::Map<_, _> =
            keys.iter().map(|key| (key.clone(), json!({}))).collect();
        let schema = json!({"type": "object", "properties": properties, "required": keys});
        let answer = |shown: &_, meant: &_| call(rest(shown, meant));
        Self {
            schema,
            meant: call(arguments),
            limit,
            cap: usize::MAX,
            answer,
            finisher: Finisher::new(),
        }
    }

    /// One that writes 30 KB, and is cut at 8.
    pub fn writing() -> Self {
        Self::calling(json!({"file": "a.txt", "text": file_text(1000)}), 2000)
    }

    pub fn capped(self) -> Self {
        Self { cap: self.limit, ..self }
    }

    pub fn answering(self, answer: Answer) -> Self {
        Self { answer, ..self }
    }

    /// Gives its arguments as structured output instead.
    pub fn structured(mut self) -> Self {
        self.meant.text = self.meant.calls.remove(0).1;
        self
    }

    pub fn request(&self, api: Api, stream: bool) -> Value {
        api.request(&self.schema, self.meant.calls.is_empty(), self.limit, stream)
    }

    pub fn respond(&self, api: Api, request: &Value) -> (u16, String) {
        let limit = request.pointer(api.limit()).unwrap().as_u64().unwrap() as usize;
        if limit > self.cap {
            return (400, json!({"error": {"message": "the limit is too high"}}).to_string());
        }
        let shown = api.shown(request);
        let mut turn = shown.last().map_or(self.meant.clone(), |last| {
            let meant =
                self.meant.calls.get(shown.len() - 1).map_or(&self.meant.text, |call| &call.1);
            (self.answer)(last, &serde_json::from_str(meant).unwrap())
        });
        if self.meant.calls.is_empty() {
            turn.text.extend(turn.calls.drain(..).map(|call| call.1));
        }
        let (mut room, mut is_cut) = (limit * 4, false);
        let mut fit = |text: &mut String| {
            let had_room = !is_cut;
            is_cut |= text.len() >= room;
            text.truncate(
                (0..=room.min(text.len())).rfind(|at| text.is_char_boundary(*at)).unwrap(),
            );
            room -= text.len();
            had_room
        };
        fit(&mut turn.text);
        turn.calls.retain_mut(|call| fit(&mut call.1));
        let tokens = if is_cut { limit } else { (limit * 4 - room) / 4 };
        (200, api.reply(&turn, is_cut, tokens, request["stream"] == true))
    }

    pub fn run(&self, api: Api, stream: bool) -> Run {
        self.run_with(api, stream, |_, request| self.respond(api, request))
    }

    /// `respond` also gets the number of the request. A status of 0 is no response.
    pub fn run_with(
        &self,
        api: Api,
        stream: bool,
        mut respond: impl FnMut(usize, &Value) -> (u16, String),
    ) -> Run {
        let original = self.request(api, stream);
        let mut exchange = self.finisher.start(api.path(), original.to_string()).unwrap();
        let (mut request, mut body, mut early) = (original.clone(), Vec::new(), 0);
        for number in 0.. {
            let (status, reply) = respond(number, &request);
            if number > 0 && status > 0 {
                exchange.head(status, [("Retry-After", "3")]);
            }
            for chunk in reply.as_bytes().chunks(333) {
                exchange.feed(chunk);
                body.extend(exchange.pull());
            }
            early = if number == 0 { body.len() } else { early };
            match exchange.end() {
                Step::Send { body: text, .. } => request = serde_json::from_str(&text).unwrap(),
                Step::Done(outcome) => {
                    let body = String::from_utf8([&body, outcome.body()].concat()).unwrap();
                    return Run { outcome: *outcome, seen: api.read(&body), body, early };
                }
            }
            body.extend(exchange.pull());
            assert_only_appends(api, &original, request.clone());
        }
        unreachable!()
    }
}

fn assert_only_appends(api: Api, original: &Value, mut follow_up: Value) {
    follow_up[api.history()].as_array_mut().unwrap().truncate(1);
    *follow_up.pointer_mut(api.limit()).unwrap() = original.pointer(api.limit()).unwrap().clone();
    follow_up["stream"] = original["stream"].clone();
    assert_eq!(&follow_up, original);
}
