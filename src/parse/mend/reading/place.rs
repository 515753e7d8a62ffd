//! The machine's state in a few words, so that many readings can each have one.

use crate::parse::machine::{Container, Machine, State};
use crate::parse::mend::lookahead::{after_whitespace, is_name_char};
use crate::scan::grammar::is_number;

/// The most marks and scalars that [`Place::after`] takes, which keeps it within the known containers.
const MAX_TOKENS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::parse::mend) struct Place {
    pub(in crate::parse::mend) state: State,
    /// A bit for each of the 64 innermost containers, from the lowest, which is set for an object.
    objects: u64,
    depth: usize,
}

impl Place {
    pub(in crate::parse::mend) fn of(machine: &Machine) -> Self {
        let stack = machine.stack();
        let near = stack[stack.len().saturating_sub(64)..].iter();
        let objects =
            near.fold(0, |bits, frame| bits << 1 | u64::from(frame.container == Container::Object));
        Self { state: machine.state(), objects, depth: stack.len() }
    }

    pub(in crate::parse::mend) fn with(self, state: State) -> Self {
        Self { state, ..self }
    }

    pub(super) fn container(self) -> Option<Container> {
        (self.depth > 0).then_some(if self.objects & 1 == 1 {
            Container::Object
        } else {
            Container::Array
        })
    }

    pub(super) fn wants_key(self) -> bool {
        matches!(self.state, State::Key | State::FirstKey)
    }

    pub(super) fn wants_value(self) -> bool {
        matches!(self.state, State::Value | State::FirstItem)
    }

    /// Whether a member has its key, and no value yet.
    pub(super) fn lacks_value(self) -> bool {
        matches!(self.state, State::Colon | State::Value)
            && self.container() == Some(Container::Object)
    }

    pub(super) fn open(self, container: Container) -> Self {
        let is_object = container == Container::Object;
        let state = if is_object { State::FirstKey } else { State::FirstItem };
        Self { state, objects: self.objects << 1 | u64::from(is_object), depth: self.depth + 1 }
    }

    /// After the innermost container, whatever its last child lacks.
    pub(super) fn close(self) -> Self {
        Self { state: State::Next, objects: self.objects >> 1, depth: self.depth.saturating_sub(1) }
    }

    /// After the whole value.
    pub(in crate::parse::mend) fn outermost(self) -> Self {
        Self { state: State::Next, objects: 0, depth: 0 }
    }

    /// After the key or value that is due, or under way.
    pub(in crate::parse::mend) fn past_item(self) -> Self {
        self.with(if self.wants_key() || self.state == State::InKey {
            State::Colon
        } else {
            State::Next
        })
    }

    /// Inside the string or key that starts here.
    pub(super) fn quote(self) -> Option<Self> {
        (self.wants_key() || self.wants_value())
            .then(|| self.with(if self.wants_key() { State::InKey } else { State::InString }))
    }

    /// After `json`, if the machine would accept it. It has no strings.
    pub(in crate::parse::mend) fn after(mut self, mut json: &str) -> Option<Self> {
        for _ in 0..=MAX_TOKENS {
            json = after_whitespace(json);
            let Some(c) = json.chars().next() else { return Some(self) };
            let len = json.find(|c| !is_name_char(c)).unwrap_or(json.len());
            let may_close = matches!(self.state, State::Next | State::FirstKey | State::FirstItem);
            self = match (c, self.state, self.container()) {
                ('{', ..) if self.wants_value() => self.open(Container::Object),
                ('[', ..) if self.wants_value() => self.open(Container::Array),
                (_, _, Some(container)) if c == container.closer() && may_close => self.close(),
                (',', State::Next, Some(Container::Object)) => self.with(State::Key),
                (',', State::Next, Some(_)) | (':', State::Colon, _) => self.with(State::Value),
                _ if self.wants_value() && is_json_scalar(&json[..len]) => self.past_item(),
                _ => return None,
            };
            json = &json[len.max(1)..];
        }
        None
    }
}

fn is_json_scalar(word: &str) -> bool {
    matches!(word, "true" | "false" | "null") || is_number(word)
}
