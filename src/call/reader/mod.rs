//! Splits a model's raw text into prose, reasoning and tool calls, while it arrives.
//!
//! The text is read once. Each step decides within a bounded window before it acts, so a step that
//! must wait for more text has changed nothing, and the chunks do not matter. JSON values are
//! stepped over, so that a marker inside a string does not count.
//!
//! `state` has what the reader knows, `outside` its steps between calls, and `inside` those in one.

mod inside;
mod outside;
mod state;

pub(crate) use state::{Found, TextReader};

use super::header::identifier;
use super::input::{Input, NeedsMore};
use super::keywords::Keywords;
use super::prefix::JsonPrefix;
use super::text_call::{TextCall, arguments_in};
use crate::schema::Schema;
use nom::Parser;
use nom::bytes::complete::tag;
use nom::character::complete::{char, multispace0};
use nom::combinator::opt;
use nom::sequence::{delimited, terminated};
use state::{Mode, Syntax, no_call_after};

impl TextReader {
    /// Reads all of `text`. `is_finished` says that the model ended it, and not a cut.
    pub(crate) fn read(text: &str, tools: Option<&Schema>, is_finished: bool) -> Self {
        let mut reader = Self::new(tools);
        reader.keeps_found = false;
        reader.run(text, true, is_finished);
        reader.conclude();
        reader
    }

    /// Takes the next piece of the text, and adds to [`found`](Self::found).
    #[inline]
    pub(crate) fn feed(&mut self, piece: &str) {
        let mut text = std::mem::take(&mut self.text);
        text.push_str(piece);
        self.run(&text, false, false);
        self.text = text;
    }

    /// The length of the open call's arguments, if they are valid JSON that ends inside a string,
    /// and all the text has been read.
    #[inline]
    pub(crate) fn open_string(&self) -> Option<usize> {
        let Mode::Arguments(Syntax::Json(json)) = &self.mode else { return None };
        (json.span.is_in_string() && self.at == self.text.len()).then_some(json.len)
    }

    /// Ends the text that was fed, and judges its calls.
    pub(crate) fn finish(&mut self, is_finished: bool) {
        let text = std::mem::take(&mut self.text);
        self.run(&text, true, is_finished);
        self.text = text;
        self.conclude();
    }

    fn run(&mut self, text: &str, is_last: bool, is_finished: bool) {
        while self.at < text.len() || is_last && !matches!(self.mode, Mode::Prose) {
            let input = Input { rest: &text[self.at..], is_last, is_finished };
            let step = match self.mode {
                Mode::Start => self.start(input),
                Mode::Prose => self.prose(text, input),
                Mode::Reasoning { .. } => self.reasoning(input),
                Mode::Value { .. } => self.value(text, input),
                Mode::Named => self.named(input),
                Mode::NamedEnvelope { start } => self.named_envelope(text, input, start),
                Mode::Arguments(_) => self.arguments(text, input),
                Mode::Envelope { .. } => self.envelope(text, input),
                Mode::EnvelopeEnd { .. } => self.envelope_end(text, input),
                Mode::AfterCall => self.after_call(text, input),
            };
            if let Err(NeedsMore) = step {
                return;
            }
        }
    }

    fn conclude(&mut self) {
        self.ends_in_opener = self.unanswered.as_ref().is_some_and(|opener| !opener.is_mention);
        self.report_unanswered(false);
        if let Some((marker, _)) =
            self.section.take().filter(|(_, before)| *before == self.calls.len())
        {
            // With no call at all, the JSON after it may still be the reply's content.
            let has_calls = self.calls.iter().any(|call| !call.is_draft);
            let message = if has_calls { &mut self.unreadable } else { &mut self.promised };
            message.get_or_insert_with(|| no_call_after(&marker));
        }
        self.tags.judge(&mut self.calls);
        self.prose.judge(&mut self.calls);
    }

    /// Whether the JSON in `text` may be only a draft or an example, for all that its markers show.
    #[cfg(feature = "check")]
    pub(crate) fn may_be_draft(text: &str) -> bool {
        let reader = Self::read(text, None, true);
        let calls = || reader.calls.iter().filter(|call| !call.is_draft);
        let are_sure =
            calls().next().is_some() && calls().all(|call| call.is_marked && !call.is_guess);
        reader.tags.any && !are_sure || calls().any(|call| call.not_made.is_some())
    }
}

impl TextCall {
    /// The calls in text that a provider quotes in an error, as what it could not take for a call.
    /// Text that is no call at all is given as the arguments of one without a name.
    pub(crate) fn in_attempt(text: &str, tools: Option<&Schema>) -> Vec<Self> {
        let prefix = JsonPrefix::read(text);
        let first = prefix.root().items().next().unwrap_or(prefix.root());
        let is_envelope = first.get("name").exists() && arguments_in(first).exists();
        let marked = [if is_envelope { "<tool_call>" } else { "" }, text].concat();
        let mut calls = TextReader::read(&marked, tools, false).calls;
        calls.retain(|call| !call.is_draft);
        if calls.is_empty() && !text.is_empty() {
            calls.push(Self { text: text.into(), ..Self::default() });
        }
        calls
    }

    /// The attempt in Gemini's message about a malformed call: `print(default_api.add(a=4))`.
    pub(crate) fn in_gemini_message(message: &str) -> Option<Self> {
        let before = terminated(tag("Malformed function call:"), multispace0);
        let before = (before, opt(tag("print(")), opt(tag("default_api.")));
        let (rest, name) = delimited(before, identifier, char('(')).parse(message).ok()?;
        let mut call = Self { is_guess: true, ..Self::named(name, None) };
        Keywords::default().advance(Input { rest, is_last: true, is_finished: false }, &mut call);
        Some(call)
    }
}
