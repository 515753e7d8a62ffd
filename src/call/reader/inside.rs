//! The reader's steps from a call's name to its end.

use super::state::{Found, Mode, Syntax, TextReader};
use crate::call::header::{self, NameAndId};
use crate::call::input::{Input, NeedsMore};
use crate::call::json::{JsonArguments, JsonSpan};
use crate::call::keywords::Keywords;
use crate::call::prefix::JsonPrefix;
use crate::call::text_call::TextCall;
use crate::call::xml::XmlArguments;
use crate::schema::EnvelopeKey;
use nom::Parser;
use nom::bytes::streaming::{tag, take_while};
use nom::character::streaming::{char, multispace0};
use nom::combinator::peek;

impl TextReader {
    /// Begins a call whose header is the next `len` bytes.
    pub(super) fn begin_named(&mut self, text: &str, len: usize, (name, id): NameAndId<'_>) {
        self.begin_call(text, TextCall::named(name, id));
        self.skip(len);
        self.mode = Mode::Named;
    }

    /// Finds out which syntax the arguments have.
    pub(super) fn named(&mut self, input: Input<'_>) -> Result<(), NeedsMore> {
        let (len, separators) = input.look(header::separators)?.unwrap_or_default();
        let syntax = match input.skip(len).peek()? {
            Some('{') => Syntax::Json(JsonArguments::new(false, self.opening.has_escape_quotes)),
            Some('(') => Syntax::Keywords(Keywords::default()),
            _ => {
                let name = self.calls.last().and_then(|call| call.name.as_deref());
                let tool = self.tools.as_ref().and_then(|tools| tools.arguments_of(name));
                Syntax::Xml(Box::new(XmlArguments::new(tool)))
            }
        };
        self.opening.is_fenced |= separators.contains('`');
        self.skip(len + usize::from(matches!(syntax, Syntax::Keywords(_))));
        self.mode = Mode::Arguments(syntax);
        Ok(())
    }

    /// Reads the envelope at `start` up to its arguments, if its members are in the usual order.
    pub(super) fn named_envelope(
        &mut self,
        text: &str,
        input: Input<'_>,
        start: usize,
    ) -> Result<(), NeedsMore> {
        let has_begun = self.at > start;
        if !has_begun && let Some((len, (name, id))) = input.look(header::envelope_name)? {
            self.begin_call(text, TextCall::named(name, id));
            self.skip(len);
        } else if has_begun && let Some((len, id)) = input.look(header::envelope_arguments)? {
            if let Some((call, id)) = self.calls.last_mut().zip(id) {
                call.id = Some(id.into());
            }
            self.skip(len);
            self.mode = Mode::Arguments(Syntax::Json(JsonArguments::new(true, false)));
        } else {
            let mut span = JsonSpan::new();
            span.advance(Input { rest: &text[start..self.at], is_last: false, is_finished: false });
            self.mode = Mode::Envelope { span, start, has_begun };
        }
        Ok(())
    }

    #[inline]
    pub(super) fn arguments(&mut self, text: &str, input: Input<'_>) -> Result<(), NeedsMore> {
        let (Mode::Arguments(syntax), Some(call)) = (&mut self.mode, self.calls.last_mut()) else {
            return Err(NeedsMore);
        };
        let progress = match syntax {
            Syntax::Json(json) => json.advance(input, call),
            Syntax::Keywords(keywords) => keywords.advance(input, call),
            Syntax::Xml(xml) => xml.advance(input, call),
        };
        self.skip(progress.len);
        if !progress.is_over {
            self.add_call(Found::Call);
            return Err(NeedsMore);
        }
        match &self.mode {
            Mode::Arguments(Syntax::Json(json)) if json.span.is_damaged => {
                let start = self.at - json.len;
                self.end_damaged(text, start);
            }
            Mode::Arguments(Syntax::Json(json)) if json.is_in_envelope => {
                self.add_call(Found::Call);
                self.mode = Mode::EnvelopeEnd { span: JsonSpan::after_member(), start: self.at };
            }
            _ => self.end_call(),
        }
        Ok(())
    }

    /// Ends a call whose JSON, from `start`, was damaged, and so ran on to the next marker.
    fn end_damaged(&mut self, text: &str, start: usize) {
        self.note_loose_json(text, start);
        let opening = self.opening;
        if let Some(call) = self.calls.last_mut() {
            call.is_guess |= !opening.is_marked && !opening.is_announced;
        }
        self.end_call();
        self.mode = Mode::Prose;
    }

    /// Reads an envelope whose members are in another order, or whose arguments are in a string.
    pub(super) fn envelope(&mut self, text: &str, input: Input<'_>) -> Result<(), NeedsMore> {
        let Mode::Envelope { span, start, has_begun } = &mut self.mode else { return Ok(()) };
        let progress = span.advance(input);
        let (start, has_begun, is_damaged) = (*start, *has_begun, span.is_damaged);
        self.skip(progress.len);
        if !progress.is_over {
            return Err(NeedsMore);
        }
        let body = &text[start..self.at];
        let prefix = JsonPrefix::read(body);
        let whole = match is_damaged {
            true => TextCall::of_damaged_envelope(body, prefix.root()),
            false => TextCall::of_envelope(prefix.root()),
        };
        match self.calls.last_mut().filter(|_| has_begun) {
            Some(call) => {
                (call.id, call.text, call.is_closed) = (whole.id, whole.text, whole.is_closed)
            }
            None => self.begin_call(text, whole),
        }
        if is_damaged {
            self.end_damaged(text, start)
        } else {
            self.end_call()
        }
        Ok(())
    }

    /// Reads what follows the arguments in an envelope. Anything but an id or the like may be an
    /// argument that slipped out of them.
    pub(super) fn envelope_end(&mut self, text: &str, input: Input<'_>) -> Result<(), NeedsMore> {
        let Mode::EnvelopeEnd { span, start } = &mut self.mode else { return Ok(()) };
        let progress = span.advance(input);
        if progress.is_over
            && let Some(call) = self.calls.last_mut()
        {
            let (valid, rest) =
                (JsonPrefix::read(span.valid()), &text[*start..self.at + progress.len]);
            let is_metadata = |key: &str| EnvelopeKey::of(key) == Some(EnvelopeKey::Metadata);
            call.id = valid.root().get("id").word().map(String::from).or(call.id.take());
            call.is_guess |= valid.root().members().skip(1).any(|(key, _)| !is_metadata(&key))
                || span.is_damaged && rest.contains(char::is_alphanumeric);
            call.is_closed = true;
        }
        self.skip(progress.len);
        progress.is_over.then(|| self.end_call()).ok_or(NeedsMore)
    }

    /// Takes the next call of a list, or the end of the list and of its fence.
    pub(super) fn after_call(&mut self, text: &str, input: Input<'_>) -> Result<(), NeedsMore> {
        let opening = self.opening;
        // Llama puts a semicolon between calls, and others nothing at all.
        let between = || take_while(|c| matches!(c, ';' | ',' | ' ' | '\n' | '\r' | '\t'));
        let next = match (opening.is_envelope, opening.is_list) {
            (true, true) => {
                input.look(|text| (between(), peek(char('{'))).map(drop).parse(text))?
            }
            (true, false) => {
                let named =
                    input.look(|text| (between(), peek(header::envelope_name)).parse(text))?;
                let is_call = |name| opening.is_marked || self.knows(name);
                named.filter(|(_, (_, (name, _)))| is_call(name)).map(|(len, _)| (len, ()))
            }
            (false, _) => None,
        };
        let is_python = opening.is_list && !opening.is_envelope;
        if let Some((len, ())) = next {
            self.skip(len);
            self.mode = Mode::NamedEnvelope { start: self.at };
        } else if is_python
            && let Some((len, name)) = input.look(|text| header::python_name(',', text))?
        {
            self.begin_named(text, len, (name, None));
        } else if opening.is_list || opening.is_fenced {
            let end = if opening.is_list { "]" } else { "```" };
            let len =
                input.look(|text| (multispace0, tag(end)).parse(text))?.map_or(0, |(len, _)| len);
            self.skip(len);
            (self.opening.is_list, self.opening.is_envelope) = (false, false);
            self.opening.is_fenced &= opening.is_list;
        } else {
            self.mode = Mode::Prose;
        }
        Ok(())
    }
}
