//! A reply as a list of parts, alike for every format, so that it can be written out again.

use super::fields::{at, with};
use crate::json::{Json, Object, Raw, Tape, ToJson, array, object};

/// Each event searches the parts, so their number has a limit.
const MAX_PARTS: usize = 2048;

/// The form of a reply's body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Whole,
    /// Gemini's stream without `alt=sse`.
    Array,
    Events,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    /// A function call that the client is to run.
    Call,
    /// Anything else for the client to run, such as a shell call. It cannot be continued.
    Action,
    /// Reasoning, a hosted tool's call, or something unknown. It is only carried along.
    Other,
}

/// How much of a part has been read, or passed on to the client.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    pub(super) is_started: bool,
    /// Bytes of its text.
    pub(super) len: usize,
    pub(super) is_closed: bool,
}

/// A content block, an output item or a tool call.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub(super) kind: Kind,
    /// The provider's own JSON for it, with ids and signatures. Its text there may be out of date.
    pub(super) shell: String,
    /// Its text, or a call's arguments.
    pub(super) text: String,
    /// The number by which a stream's events refer to it.
    pub(super) position: Option<usize>,
    pub(super) is_closed: bool,
    pub(super) sent: Progress,
}

impl Part {
    pub(super) fn progress(&self) -> Progress {
        Progress { is_started: true, len: self.text.len(), is_closed: self.is_closed }
    }

    pub(super) fn sent_text(&self) -> &str {
        &self.text[..self.sent.len]
    }

    pub(super) fn unsent_text(&self) -> &str {
        &self.text[self.sent.len..]
    }

    /// The string at `path` in its shell, unless that is empty.
    pub(super) fn word(&self, path: &str) -> Option<String> {
        let tape = Tape::new(&self.shell);
        at(tape.root(), path).as_str().filter(|word| !word.is_empty()).map(Into::into)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Reply {
    /// The whole body, or the event that has the reply's id and model.
    pub(super) envelope: String,
    pub(super) parts: Vec<Part>,
    /// The provider's usage object, or nothing.
    pub(super) usage: String,
    /// The parts that the last event changed.
    pub(super) touched: Vec<usize>,
    /// What comes from here on must wait for the verdict, as the stop reason does.
    pub(super) must_wait: bool,
    /// It has something that its parts do not show, such as a second choice, so it cannot be rewritten.
    pub(super) is_opaque: bool,
    /// The provider paused the turn, and the client is to send it back for the rest.
    pub(super) is_paused: bool,
    /// The next number for an event, where a format numbers them.
    pub(super) sequence: usize,
}

impl Reply {
    /// Drops the parts at `places`, which are in ascending order.
    pub(super) fn remove(&mut self, places: &[usize]) {
        places.iter().rev().for_each(|place| drop(self.parts.remove(*place)));
    }

    pub(super) fn open(&mut self, kind: Kind, shell: String, position: Option<usize>) -> &mut Part {
        let (text, sent) = (String::new(), Progress::default());
        self.must_wait |= kind == Kind::Action;
        if self.parts.len() >= MAX_PARTS {
            self.give_up_rewriting();
            self.parts.pop();
        }
        self.parts.push(Part { kind, shell, text, position, is_closed: false, sent });
        self.touch(self.parts.len() - 1)
    }

    /// The last part that `is_meant`, about to be changed.
    pub(super) fn find(&mut self, is_meant: impl Fn(&Part) -> bool) -> Option<&mut Part> {
        self.parts.iter().rposition(is_meant).map(|index| self.touch(index))
    }

    pub(super) fn touch(&mut self, index: usize) -> &mut Part {
        self.touched.push(index);
        &mut self.parts[index]
    }

    pub(super) fn give_up_rewriting(&mut self) {
        (self.is_opaque, self.must_wait) = (true, true);
    }

    pub(super) fn has_call(&self) -> bool {
        self.parts.iter().any(|part| matches!(part.kind, Kind::Call | Kind::Action))
    }

    /// Takes the counts in `usage`, and keeps those that it lacks.
    pub(super) fn update_usage(&mut self, usage: Json<'_>) {
        if usage.is_object() {
            let known = usage.members().filter(|(_, value)| !value.is_null());
            let known: Vec<_> = known
                .map(|(key, value)| (crate::json::pointer::child("", &key), value.text))
                .collect();
            self.usage = with(&self.usage, known.iter().map(|(path, value)| (&**path, *value)));
        }
    }
}

/// Two usage objects added up, count by count, whatever the provider calls them.
pub(super) fn add_usage(first: &str, second: &str) -> String {
    let (first, second) = (Tape::new(first), Tape::new(second));
    sum(first.root(), second.root(), 4)
}

fn sum(a: Json<'_>, b: Json<'_>, depth: usize) -> String {
    if let (Ok(a), Ok(b)) = (a.text.parse::<u64>(), b.text.parse()) {
        a.saturating_add(b).to_json()
    } else if let (Ok(a), Ok(b)) = (a.text.parse::<f64>(), b.text.parse::<f64>()) {
        serde_json::Value::from(a + b).to_json()
    } else if a.is_object() && b.is_object() && depth > 0 {
        let put = |members: &mut Object<'_>| {
            let only_in_b = b.members().filter(|(key, _)| a.child(key).is_none());
            for (key, _) in a.members().chain(only_in_b) {
                let (x, y) = (a.child(&key).unwrap_or_default(), b.child(&key).unwrap_or_default());
                members.put_escaped(&key, Raw(&sum(x, y, depth - 1)));
            }
        };
        object(put).to_json()
    } else if a.is_array() && b.is_array() {
        // Gemini lists its counts by modality, and Anthropic by iteration.
        array(a.items().chain(b.items())).to_json()
    } else {
        (if a.exists() && !a.is_null() || !b.exists() { a } else { b }).text.into()
    }
}
