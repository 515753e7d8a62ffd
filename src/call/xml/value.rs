//! The value of one XML element as JSON.
//!
//! Strings have no quotes, so only the tool's schema can tell `4` from `"4"`, unless the tag says.
//! Text is passed on as soon as its type is known.

use crate::call::prefix::embedded_machine;
use crate::call::text_call::TextCall;
use crate::complete::Status;
use crate::json::{ToJson, push_escaped};
use crate::options::Options;
use crate::parse::{Halt, Machine, RepairKind};
use crate::schema::Subschemas;

/// The first bytes of each type of JSON value other than a string, and the type's names.
const TYPES: [(&str, &[&str]); 5] = [
    ("{", &["object"]),
    ("[", &["array"]),
    ("tf", &["boolean"]),
    ("n", &["null"]),
    ("-0123456789", &["number", "integer"]),
];

#[derive(Clone, Debug)]
pub(super) struct Value {
    /// As it was written.
    text: String,
    is_padded: bool,
    /// Which of [`TYPES`] the schema takes, whether it takes a string, and whether it has a `type`.
    takes: [bool; 5],
    takes_string: bool,
    is_typed: bool,
    /// The tag says that it is JSON, so even a quote starts JSON.
    is_declared_json: bool,
    /// Where it starts in the call's text.
    start: usize,
    /// How much of `text` has been read as JSON, or written as a string.
    done: usize,
    /// Reads the text for as long as it may be JSON.
    machine: Option<Machine>,
    is_string: bool,
}

impl Value {
    pub(super) fn new(
        schema: &Subschemas<'_>,
        is_string: Option<bool>,
        is_padded: bool,
        call: &TextCall,
    ) -> Self {
        let lists = |strings: bool| schema.choices().any(|choice| choice.is_string() == strings);
        let takes = TYPES.map(|(_, names)| match is_string {
            Some(is_string) => !is_string,
            None => names.iter().any(|name| schema.has_type(name)) || lists(false),
        });
        Self {
            text: String::new(),
            is_padded,
            takes,
            takes_string: is_string.unwrap_or_else(|| schema.has_type("string") || lists(true)),
            is_typed: schema.has("type"),
            is_declared_json: is_string == Some(false),
            start: call.text.len(),
            done: 0,
            machine: Some(embedded_machine()),
            is_string: false,
        }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// Where the value is in `text`, without the template's line breaks.
    fn unpadded(&self) -> std::ops::Range<usize> {
        let start = usize::from(self.is_padded && self.text.starts_with('\n'));
        let end = self.text.len() - usize::from(self.is_padded && self.text.ends_with('\n'));
        start..end.max(start)
    }

    /// Whether the schema takes JSON of the type that starts with `first`.
    fn takes_json(&self, first: Option<char>) -> bool {
        let starts = |(starts, _): &(&str, _)| first.is_none_or(|first| starts.contains(first));
        self.is_declared_json
            || TYPES.iter().zip(self.takes).any(|(one, takes)| takes && starts(one))
    }

    pub(super) fn push(&mut self, piece: &str, call: &mut TextCall) {
        self.text.push_str(piece);
        if !self.is_string {
            self.find_type(call);
        }
        if self.is_string {
            let range = self.unpadded();
            push_escaped(
                &mut call.text,
                &self.text[self.done.clamp(range.start, range.end)..range.end],
            );
            self.done = range.end;
            call.settled = call.text.len();
        }
    }

    /// Starts a string once it can be nothing else, and passes on a container while it is JSON.
    fn find_type(&mut self, call: &mut TextCall) {
        let Some(machine) = &mut self.machine else { return };
        if machine.text().is_empty() {
            self.done = self.text.len() - self.text[self.done..].trim_ascii_start().len();
        }
        let before = machine.text().len();
        let (len, halt) = machine.feed(&self.text[self.done..], &mut ());
        let first = machine.text().chars().next();
        self.done += len;
        let is_json = halt == Halt::Hungry;
        let is_container = matches!(first, Some('{' | '['));
        if is_container && !self.takes_string && self.takes_json(first) {
            let accepted = self.machine.as_ref().map_or("", Machine::text);
            call.push(&accepted[before..]);
        } else if self.takes_string && first.is_some() && !self.takes_json(first)
            || !is_json && (self.takes_string || !self.is_typed)
        {
            call.text.push('"');
            (self.is_string, self.done) = (true, 0);
        }
        self.machine.take_if(|_| !is_json || self.is_string);
    }

    /// Ends the value, at its closing tag if it `is_whole` and otherwise at a cut.
    pub(super) fn end(&mut self, is_whole: bool, call: &mut TextCall) {
        if self.is_string {
            return call.push(if is_whole { "\"" } else { "" });
        }
        let value = &self.text[self.unpadded()];
        // The space shows that a number is whole.
        let json = [value.trim_ascii(), if is_whole { " " } else { "" }].concat();
        let mut machine = embedded_machine();
        let (len, halt) = machine.feed(&json, &mut ());
        let is_json = halt == Halt::Hungry && (len == json.len() && machine.is_done() || !is_whole);
        let takes_json = self.takes_json(json.trim_ascii().chars().next());
        let is_ambiguous = is_json && takes_json == self.takes_string;
        call.is_guess |= is_whole && is_ambiguous;
        let passed_on = call.text.split_off(self.start);
        let is_literal = is_whole && !self.takes_string && self.is_typed;
        if is_ambiguous && !is_whole {
            // With its type unknown, even its start is.
        } else if is_json && (takes_json || !self.takes_string) {
            let is_same = !passed_on.is_empty();
            call.text.push_str(if is_same { &passed_on } else { &json });
        } else if !is_whole {
            call.text.push('"');
            push_escaped(&mut call.text, value);
        } else if let Some(json) = is_literal.then(|| python_literal(value)).flatten() {
            call.text.push_str(&json);
        } else {
            value.write(&mut call.text);
        }
        call.is_rewritten |= !call.text[self.start..].starts_with(&passed_on);
        call.settled = call.text.len();
    }
}

/// `True`, `None` or `['a']` as JSON. Some templates print values as Python does.
fn python_literal(value: &str) -> Option<String> {
    let recovery = Options::new().ended(true).repair(value).ok()?;
    let is_python = |kind| matches!(kind, RepairKind::ForeignLiteral | RepairKind::SingleQuotes);
    let is_literal = recovery.repairs().iter().all(|repair| is_python(repair.kind));
    (is_literal && recovery.status() == Status::Repaired && !recovery.truncated())
        .then(|| recovery.json().into())
}
