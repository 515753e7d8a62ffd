//! The reader's steps between calls: prose, reasoning, markers, and JSON that has no marker.

use super::state::{Found, Mode, Opening, TextReader, Unanswered, no_call_after};
use crate::call::header::{self, BareHeader};
use crate::call::input::{Input, NeedsMore, Parsed};
use crate::call::json::JsonSpan;
use crate::call::prefix::JsonPrefix;
use crate::call::text_call::{TextCall, arguments_in, unwrapped};
use crate::call::xml;
use crate::parse::after_whitespace;
use crate::parse::marker::{
    Marker, Role, STARTS, any_tag, harmony_fields, is_harmony, marker, starts_bare_reasoning,
};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::{tag, take};
use nom::character::streaming::{char, multispace0, none_of, one_of};
use nom::combinator::{opt, peek, recognize, verify};
use nom::sequence::preceded;

/// The name under which reasoning without markers counts as an open tag.
const BARE: &str = "bare reasoning";

/// A marker, or whatever else is shaped like a tag. `a < b` is ruled out at once.
fn tag_or_marker(input: &str) -> Parsed<'_, Marker<'_>> {
    preceded(peek((take(1_u8), none_of(" =0123456789"))), alt((marker, any_tag))).parse(input)
}

impl TextReader {
    /// The start of the text, which may be in the middle of a header that the prompt began.
    pub(super) fn start(&mut self, input: Input<'_>) -> Result<(), NeedsMore> {
        let space = input.rest.len()
            - input.rest.trim_start_matches(['\u{feff}', ' ', '\n', '\r', '\t']).len();
        if space > 0 {
            self.gap = Some(0..self.take(space).end);
            return Ok(());
        }
        let recipient = input.look(|text| preceded(peek(tag("to=")), harmony_fields).parse(text));
        let bare = input.look(|text| header::bare_header(true, text))?;
        if let Some((len, header)) = bare {
            self.take_bare_header("", len, header);
            return Ok(());
        } else if let Some((len, header)) = recipient? {
            return self.take_marker("", input, len, header).map(|()| self.leave_start());
        }
        let mut word =
            (alt((tag("analysis"), tag("thought"))), recognize((multispace0, take(1_u8))));
        let opening = input.look(|text| word.parse(text))?;
        self.mode = Mode::Prose;
        if let Some((_, (word, _))) = opening.filter(|_| starts_bare_reasoning(input.rest)) {
            // Nothing may show where it ends, so it counts as a tag that is open.
            self.tags.any = true;
            self.tags.open(BARE, true, 0);
            self.is_bare_harmony = word == "analysis";
            if self.is_bare_harmony && !input.skip(word.len()).rest.starts_with(char::is_whitespace)
            {
                (self.is_bare_reasoning, self.gap) = (true, None);
                self.take(word.len());
            }
        }
        Ok(())
    }

    fn leave_start(&mut self) {
        if matches!(self.mode, Mode::Start) {
            self.mode = Mode::Prose;
        }
    }

    fn take_bare_header(&mut self, before: &str, len: usize, header: BareHeader<'_>) {
        self.tags.close(BARE, self.calls.len());
        (self.mode, self.is_bare_harmony, self.is_bare_reasoning) = (Mode::Prose, true, false);
        self.check_quoting();
        match header {
            BareHeader::Call(name, is_guess) => {
                self.opening = Opening { is_marked: true, is_guess, ..Opening::default() };
                // `json` may have followed the name with no space.
                let short = name
                    .strip_suffix("json")
                    .filter(|short| self.knows(short) && !self.knows(name));
                self.begin_named(before, len, (short.unwrap_or(name), None));
            }
            BareHeader::Analysis => {
                self.tags.open(BARE, true, self.calls.len());
                (self.is_bare_reasoning, self.gap) = (true, None);
                self.take(len);
            }
            BareHeader::Answer => self.at += len,
        }
    }

    pub(super) fn prose(&mut self, text: &str, input: Input<'_>) -> Result<(), NeedsMore> {
        let is_bare = self.is_bare_harmony;
        let is_stop = |c| matches!(c, '{' | '=') || STARTS.contains(&c) || is_bare && c == 'a';
        let plain = input.rest.find(is_stop).unwrap_or(input.rest.len());
        if plain > 0 {
            self.say(&input.rest[..plain]);
            return Ok(());
        }
        let before = &text[..self.at];
        let first = input.rest.chars().next().unwrap_or_default();
        let header = match first {
            'a' => input.look(|text| header::bare_header(false, text))?,
            // Nothing earlier showed that this is gpt-oss, so the channel went out as text.
            '=' if before.ends_with("commentary to") => input
                .look(|text| preceded(char('='), header::bare_recipient).parse(text))?
                .map(|(len, name)| (len, BareHeader::Call(name, false))),
            _ => None,
        };
        if let Some((len, header)) = header {
            self.take_bare_header(before, len, header);
            return Ok(());
        }
        // Llama may leave out this tag's `>`, so it is not always a marker.
        if let Some((len, _)) = input.look(|text| tag("<function=").parse(text))? {
            return self.open_call(before, input, len, None);
        }
        if STARTS.contains(&first)
            && let Some((len, found)) = input.look(tag_or_marker)?
        {
            return self.take_marker(before, input, len, found);
        }
        if matches!(first, '{' | '[') {
            return self.unmarked(before, input);
        }
        self.say(&input.rest[..first.len_utf8()]);
        Ok(())
    }

    /// Acts on the marker that is the first `len` bytes of `input`.
    fn take_marker(
        &mut self,
        before: &str,
        input: Input<'_>,
        len: usize,
        found: Marker<'_>,
    ) -> Result<(), NeedsMore> {
        let spelling = &input.rest[..len];
        // `<answer>` may be the reply's own HTML, but a special token is never meant to be shown.
        let is_token = !spelling.starts_with('<') || spelling.contains(['|', '｜']);
        match (found.role, found.closes) {
            (Role::Reasoning, _)
                if before.ends_with('`') && input.skip(len).peek()? == Some('`') =>
            {
                self.say(spelling);
            }
            (Role::Reasoning, false) => {
                if found.starts_result() {
                    self.prose.begin_result();
                }
                self.tags.go_on();
                let (name, is_harmony) = (found.name().into(), is_harmony(found.inside));
                self.mode = Mode::Reasoning { name, is_harmony, has_draft: false };
                self.take(len);
            }
            (Role::Reasoning, true) => self.restart_after_reasoning(len),
            // Without a name, this is as likely to be documentation's tag.
            (Role::Call, false) if found.inside == "function" => self.say(spelling),
            (Role::Call, false) => return self.open_call(before, input, len, Some(found)),
            (Role::Call | Role::Calls, true) => self.close_call(len),
            (Role::Calls, false) if is_mention(before, input.skip(len))? => self.say(spelling),
            (Role::Calls, false) => {
                self.check_quoting();
                (self.section, self.is_in_section) =
                    (Some((spelling.into(), self.calls.len())), true);
                self.skip(len);
            }
            (Role::Unknown, _) => {
                let is_mention = is_mention(before, input.skip(len))?;
                if found.starts_result() && (!is_mention || !self.calls.is_empty()) {
                    self.prose.begin_result();
                }
                let mut words =
                    found.name().split(|c: char| !c.is_alphabetic()).map(str::to_lowercase);
                if words.any(|word| matches!(&*word, "tool" | "action")) && !is_mention {
                    self.promised.get_or_insert_with(|| no_call_after(spelling));
                }
                self.say(spelling);
                self.tags.take(found, starts_line(before), self.calls.len());
            }
            (role, closes) => {
                let has_calls = self.calls.last().is_some_and(|call| !call.is_draft);
                let is_result =
                    matches!(found.name(), "result" | "output" | "response") && !is_token;
                if found.starts_result()
                    || has_calls && !closes && (role == Role::Turn || is_result)
                {
                    self.prose.begin_result();
                }
                // Another message follows, so the one before may have been reasoning.
                self.tags.any |= has_calls && found.starts_message() && role != Role::Turn;
                match is_token || role == Role::Turn {
                    true => self.at += len,
                    false => self.show(len),
                }
            }
        }
        Ok(())
    }

    /// The opening tag was in the prompt, so everything so far was reasoning.
    fn restart_after_reasoning(&mut self, len: usize) {
        let mut calls = std::mem::take(&mut self.calls);
        calls
            .iter_mut()
            .rev()
            .take_while(|call| !call.is_draft)
            .for_each(|call| call.is_draft = true);
        *self = Self {
            calls,
            found: std::mem::take(&mut self.found),
            keeps_found: self.keeps_found,
            tools: self.tools.take(),
            at: self.at + len,
            mode: Mode::Prose,
            ..Self::default()
        };
    }

    pub(super) fn reasoning(&mut self, input: Input<'_>) -> Result<(), NeedsMore> {
        let plain = input.rest.find(STARTS).unwrap_or(input.rest.len());
        let found = if plain == 0 { input.look(marker)? } else { None };
        let Mode::Reasoning { name, is_harmony, has_draft } = &mut self.mode else { return Ok(()) };
        if input.rest.is_empty() {
            if *has_draft {
                let message =
                    "the reply ended inside its reasoning, so the call in that is only a draft";
                self.promised = Some(message.into());
            }
            self.mode = Mode::Prose;
        } else if let Some((len, end)) = found.filter(|(_, found)| found.ends_reasoning()) {
            // After `<think>`, a `</reasoning>` may be part of the thought.
            let is_another = match end.role {
                Role::Reasoning => {
                    end.inside.starts_with('/') && !end.name().eq_ignore_ascii_case(name)
                }
                _ => !*is_harmony,
            };
            if is_another {
                self.tags.open(name, true, self.calls.len());
            }
            self.mode = Mode::Prose;
            self.take(len);
        } else {
            *has_draft |= found.is_some_and(|(_, found)| found.role == Role::Call);
            let len = plain.max(input.rest.chars().next().map_or(0, char::len_utf8));
            let range = self.take(len);
            self.add(Found::Reasoning(range));
        }
        Ok(())
    }

    /// Reads the start of the call whose opening marker is the first `len` bytes of `input`.
    fn open_call(
        &mut self,
        before: &str,
        input: Input<'_>,
        len: usize,
        opener: Option<Marker<'_>>,
    ) -> Result<(), NeedsMore> {
        let attribute = |key| opener.and_then(|tag| tag.attribute(key));
        let recipient = attribute("to").map(header::without_namespace);
        let after = input.skip(len);
        let head = match recipient.or(attribute("name")).or(attribute("tool")) {
            Some(name) => Some(Head::Named(0, (name, None))),
            None => head_after(after, opener.is_none())?,
        };
        let is_mention = head.is_none() && is_mention(before, after)?;
        if self.unanswered.as_ref().is_some_and(|outer| !outer.is_outer) {
            self.report_unanswered(false);
        }
        let (spelling, is_outer) = (&input.rest[..len], matches!(head, Some(Head::Opener)));
        self.unanswered = Some(Unanswered { marker: spelling.into(), is_mention, is_outer });
        let inside = opener.map_or("", |tag| tag.inside);
        self.opening = Opening {
            is_marked: true,
            // gpt-oss can address a tool from the channel that it reasons in.
            is_guess: inside.contains("<|channel|>analysis"),
            has_escape_quotes: inside == "start_function_call",
            ..Opening::default()
        };
        self.check_quoting();
        match head {
            None => self.say(spelling),
            Some(Head::Opener) => self.skip(len),
            Some(Head::Named(more, name)) => self.begin_named(before, len + more, name),
            Some(Head::Python(more, name)) => {
                self.opening.is_list = true;
                self.begin_named(before, len + more, (name, None));
            }
            Some(Head::Envelopes(more, start)) => {
                (self.opening.is_envelope, self.opening.is_list) = (true, start.contains('['));
                self.opening.is_fenced = start.contains('`');
                self.skip(len + more);
                self.mode = Mode::NamedEnvelope { start: self.at };
            }
        }
        Ok(())
    }

    fn close_call(&mut self, len: usize) {
        let is_markup =
            self.unanswered.is_none() && (self.unclosed.is_some() || self.gap.is_some());
        self.report_unanswered(true);
        // Words between the arguments and the closing marker may be more of the arguments.
        if let (Some(true), Some(call)) = (self.unclosed.take(), self.calls.last_mut()) {
            call.is_guess |= call.is_marked && call.not_made.is_none();
        }
        if is_markup { self.skip(len) } else { self.show(len) }
    }

    /// A bracket with no marker before it. It starts a call only if that names a known tool, or if
    /// a marker announced calls.
    fn unmarked(&mut self, before: &str, input: Input<'_>) -> Result<(), NeedsMore> {
        let is_announced = self.is_in_section;
        let has_tools =
            self.tools.iter().flat_map(|all| all.tools()).any(|tool| tool.name().is_some());
        let mut is_held = false;
        if has_tools || is_announced {
            let python = input.look(|text| header::python_name('[', text))?;
            let list = recognize(opt((char('['), multispace0)));
            let mut usual = (list, header::envelope_name, header::envelope_arguments);
            let envelope = input.look(|text| usual.parse(text))?;
            is_held = input.look(header::envelope_key)?.is_some();
            let is_call = |name| is_announced || self.knows(name);
            let python = python.filter(|(_, name)| is_call(name));
            let list =
                envelope.filter(|(_, (_, (name, _), _))| is_call(name)).map(|(_, (list, ..))| list);
            let is_list = input.rest.starts_with('[');
            self.opening = Opening {
                is_announced,
                is_list,
                is_envelope: python.is_none(),
                ..Opening::default()
            };
            if let Some((len, name)) = python {
                self.check_quoting();
                self.begin_named(before, len, (name, None));
                return Ok(());
            } else if let Some(list) = list {
                self.check_quoting();
                self.skip(list.len());
                self.mode = Mode::NamedEnvelope { start: self.at };
                return Ok(());
            }
        }
        self.mode = Mode::Value { span: JsonSpan::new(), start: self.at, read: self.at, is_held };
        Ok(())
    }

    /// Steps over JSON that has no marker, up to its end or its first error.
    pub(super) fn value(&mut self, text: &str, input: Input<'_>) -> Result<(), NeedsMore> {
        let Mode::Value { span, start, read, is_held } = &mut self.mode else { return Ok(()) };
        let progress = span.advance_valid(Input { rest: &text[*read..], ..input });
        *read += progress.len;
        let (start, read, is_held, is_damaged) = (*start, *read, *is_held, span.is_damaged);
        // The bracket of a marker may look like one more array.
        let end = text[..read].strip_suffix('[').map_or(read, str::len).max(self.at);
        if !progress.is_over {
            self.say(if is_held { "" } else { &text[self.at..end] });
            return Err(NeedsMore);
        }
        // Only JSON's own whitespace, since text past the error may not have arrived.
        let inside = text[start..].strip_prefix('{').unwrap_or_default();
        if is_damaged && after_whitespace(inside).starts_with(['"', '\'']) {
            self.note_loose_json(text, start);
        }
        let has_calls =
            !is_damaged && self.tools.is_some() && self.take_envelopes(text, start..read, is_held);
        if !has_calls {
            self.say(&text[self.at..end.max(start + 1)]);
        }
        self.mode = Mode::Prose;
        Ok(())
    }

    /// Takes the envelopes in a value, if one names a tool. That shows that a list is of calls, so
    /// none of the others is left out.
    fn take_envelopes(&mut self, text: &str, range: std::ops::Range<usize>, is_held: bool) -> bool {
        let prefix = JsonPrefix::read(&text[range.clone()]);
        let all = std::iter::once(prefix.root()).chain(prefix.root().items());
        let envelopes = all.filter(|one| arguments_in(unwrapped(*one)).exists());
        let calls: Vec<_> =
            envelopes.map(TextCall::of_envelope).filter(|call| call.name.is_some()).collect();
        if !calls.iter().filter_map(|call| call.name.as_deref()).any(|name| self.knows(name)) {
            return false;
        }
        if !is_held {
            self.say(&text[self.at..range.end]);
        }
        self.check_quoting();
        self.is_quoted |= !is_held;
        for call in calls {
            self.begin_call(text, call);
            self.end_call();
        }
        self.skip(range.end - self.at);
        true
    }
}

/// What follows a call's opening marker, and the length up to the end of that.
enum Head<'a> {
    Named(usize, header::NameAndId<'a>),
    Python(usize, &'a str),
    /// One envelope or a list of them, and the text before the first.
    Envelopes(usize, &'a str),
    /// Another opening marker.
    Opener,
}

/// A name counts if it `is_sure`, or if arguments follow it.
fn head_after(input: Input<'_>, is_sure: bool) -> Result<Option<Head<'_>>, NeedsMore> {
    let list = opt((char('['), multispace0));
    let mut start =
        (recognize((multispace0, opt(header::fence), multispace0, list)), peek(char('{')));
    if let Some((len, (start, _))) = input.look(|text| start.parse(text))? {
        return Ok(Some(Head::Envelopes(len, start)));
    } else if let Some((len, name)) = input.look(|text| header::python_name('[', text))? {
        return Ok(Some(Head::Python(len, name)));
    } else if input.look(|text| (multispace0, inner_opener).parse(text))?.is_some() {
        return Ok(Some(Head::Opener));
    }
    let Some((len, name)) =
        input.look(|text| preceded(multispace0, header::name_and_id).parse(text))?
    else {
        return Ok(None);
    };
    let xml = alt((xml::parameter.map(drop), xml::call_end.map(drop)));
    let arguments = (header::separators, alt((one_of("{(").map(drop), xml)));
    let mut sign = alt(((multispace0, header::token).map(drop), arguments.map(drop)));
    let after = input.skip(len);
    let is_call = is_sure
        || after.look(|text| sign.parse(text))?.is_some()
        || after.ends_in(|text| sign.parse(text));
    Ok(is_call.then_some(Head::Named(len, name)))
}

fn inner_opener(input: &str) -> Parsed<'_, ()> {
    let opener = verify(marker, |found| found.role == Role::Call && !found.closes);
    alt((tag("<function=").map(drop), opener.map(drop))).parse(input)
}

fn starts_line(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with('\n')
}

/// Whether a marker reads as a word in a sentence.
fn is_mention(before: &str, after: Input<'_>) -> Result<bool, NeedsMore> {
    Ok(!starts_line(before) && after.peek()?.is_some_and(|next| " `.,;)\"'".contains(next)))
}
