//! Finds the tool calls in a reply's text.
//!
//! The text is read once, from marker to marker. Reasoning is skipped, and so are JSON values, so
//! that a marker inside a string does not count. Every new family of models brings its own mark for
//! reasoning, so a call that an unknown tag may have made a draft is a guess.

use super::arguments::{Arguments, json_len, keyword_arguments};
use super::prefix::JsonPrefix;
use super::text_call::{
    TextCall, arguments_after_name, arguments_in, identifier, name_and_id, without_namespace,
};
use crate::json::Brackets;
use crate::parse::marker::{
    Marker, Role, STARTS, any_tag, harmony_fields, is_harmony, marker, starts_bare_reasoning,
};
use crate::schema::Schema;
use nom::Parser;
use nom::character::streaming::{char, multispace0};
use nom::sequence::preceded;
use std::collections::HashMap;

/// What a reply's text has in it.
#[derive(Debug, Default)]
pub(crate) struct TextReading {
    pub(crate) calls: Vec<TextCall>,
    /// A message about a call's marker that no call could be read from.
    pub(crate) unreadable: Option<String>,
    /// The same for a weaker sign of a call, which matters only if the reply gives nothing else.
    pub(crate) promised: Option<String>,
    /// Outside reasoning and JSON, there is a tag or special token that is in no table.
    has_unknown_tag: bool,
}

/// Reads `text`. A call with no marker counts if it names one of `tools`.
pub(crate) fn read_text(text: &str, tools: Option<&Schema>) -> TextReading {
    let mut finder = CallFinder { text, tools, ..CallFinder::default() };
    let mut rest = text.trim_start();
    if starts_bare_reasoning(rest) {
        // Nothing shows where it ends, so it counts as a tag that is never closed.
        finder.found.has_unknown_tag = true;
        finder.open_tags.insert("bare reasoning", (0, true));
    }
    if let Some(Ok((after, header))) = rest.starts_with("to=").then(|| harmony_fields(rest)) {
        rest = finder.take_marker(rest, header, after);
    }
    while let Some(at) = rest.find(|c| c == '{' || STARTS.contains(&c)) {
        let (before, is_in_json) = (finder.found.calls.len(), finder.is_in_json(&rest[at..]));
        rest = finder.step(&rest[at..]);
        if is_in_json {
            finder.enclose(before);
        }
    }
    finder.finish()
}

/// Whether the JSON in `text` may be only a draft, for all that its markers show.
#[cfg(feature = "check")]
pub(crate) fn may_be_draft(text: &str) -> bool {
    let found = read_text(text, None);
    let is_sure = |call: &TextCall| call.is_marked && !call.arguments.is_guess;
    found.has_unknown_tag && (found.calls.is_empty() || !found.calls.iter().all(is_sure))
}

impl TextCall {
    /// The calls in text that a provider quotes in an error, as what it could not take for a call.
    /// Text that is no call at all is given as the arguments of one without a name.
    pub(crate) fn in_attempt(text: &str, tools: Option<&Schema>) -> Vec<Self> {
        let mut finder = CallFinder { text, tools, ..CallFinder::default() };
        let prefix = JsonPrefix::read(text);
        let first = prefix.root().items().next().unwrap_or(prefix.root());
        if first.get("name").exists() && arguments_in(first).exists() {
            finder.envelopes(text.trim_start());
            return finder.found.calls;
        }
        let mut calls = read_text(text, tools).calls;
        if calls.is_empty() && !text.is_empty() {
            let arguments = Arguments { text: text.into(), ..Arguments::default() };
            calls.push(Self { arguments, ..Self::default() });
        }
        calls
    }
}

/// A call's opening marker that has given no call so far.
struct Unanswered<'t> {
    marker: &'t str,
    /// The text after it.
    rest: &'t str,
    /// It reads as a word in a sentence: "write `<tool_call>` tags".
    is_mention: bool,
}

/// The methods that take text add the calls at its start, and give the text after them.
#[derive(Default)]
struct CallFinder<'t> {
    text: &'t str,
    tools: Option<&'t Schema>,
    found: TextReading,
    unanswered: Option<Unanswered<'t>>,
    /// The last marker for any number of calls, and how many came before it.
    section: Option<(&'t str, usize)>,
    /// For each unknown tag that is open: how many calls came before it, and if it starts a line.
    open_tags: HashMap<&'t str, (usize, bool)>,
    /// Where the last damaged JSON seems to end. A marker before that may be in one of its strings.
    json_end: usize,
    /// The calls from the first to the last one that was inside an unknown tag or such JSON.
    enclosed: Option<(usize, usize)>,
}

impl<'t> CallFinder<'t> {
    fn step(&mut self, text: &'t str) -> &'t str {
        // Llama may leave out this tag's `>`, so it is not always a marker.
        if let Some(rest) = text.strip_prefix("<function=") {
            return self.marked(text, None, rest);
        }
        match marker(text).or_else(|_| any_tag(text)) {
            Ok((rest, found)) => self.take_marker(text, found, rest),
            Err(_) => self.python_list(text).unwrap_or_else(|| self.unmarked(text)),
        }
    }

    /// Acts on the marker that `text` starts with, and that `rest` follows.
    fn take_marker(&mut self, text: &'t str, found: Marker<'t>, rest: &'t str) -> &'t str {
        match (found.role, found.closes) {
            (Role::Reasoning, false) => return self.reasoning(found, rest),
            // The opening tag was in the prompt, so everything so far was reasoning.
            (Role::Reasoning, true) => {
                *self = Self { text: self.text, tools: self.tools, ..Self::default() };
            }
            // Without a name, this is as likely to be documentation's tag.
            (Role::Call, false) if found.inside == "function" => {}
            (Role::Call, false) => return self.marked(text, Some(found), rest),
            (Role::Call, true) => self.report_unanswered(true),
            (Role::Calls, false) if !self.is_mention(text, rest) => {
                self.section = Some((&text[..text.len() - rest.len()], self.found.calls.len()));
            }
            // Another message follows, so the one before may have been reasoning.
            (Role::Turn | Role::Wrapper, false) if found.starts_message() => {
                self.found.has_unknown_tag |= !self.found.calls.is_empty() && !rest.is_empty();
            }
            (Role::Unknown, _) => self.unknown_tag(text, found, rest),
            _ => {}
        }
        rest
    }

    /// Skips to the end of the reasoning. If there is none, all the text was reasoning.
    fn reasoning(&mut self, opener: Marker<'t>, text: &'t str) -> &'t str {
        let mut has_draft = false;
        for (rest, found) in text.match_indices(STARTS).flat_map(|(at, _)| marker(&text[at..])) {
            if found.ends_reasoning() {
                // After `<think>`, a `</reasoning>` may be part of the thought.
                let is_another = match found.role {
                    Role::Reasoning => {
                        found.inside.starts_with('/')
                            && !found.name().eq_ignore_ascii_case(opener.name())
                    }
                    _ => !is_harmony(opener.inside),
                };
                if is_another {
                    self.open_tags.entry(opener.name()).or_insert((self.found.calls.len(), true));
                }
                return rest;
            }
            has_draft |= found.role == Role::Call;
        }
        if has_draft {
            let message =
                "the reply ended inside its reasoning, so the call in that is only a draft";
            self.found.promised = Some(message.into());
        }
        ""
    }

    /// The call of the opening marker that `text` starts with, and that `rest` follows.
    fn marked(&mut self, text: &'t str, opener: Option<Marker<'t>>, rest: &'t str) -> &'t str {
        // Openers may be nested, as in `<tool_call><function=add>`.
        if self.unanswered.as_ref().is_some_and(|outer| outer.rest.trim_start().len() > text.len())
        {
            self.report_unanswered(false);
        }
        let (before, body) = (self.found.calls.len(), rest.trim_start());
        let body = body.strip_prefix("```json").unwrap_or(body).trim_start();
        let recipient = opener.and_then(|tag| tag.attribute("to")).map(without_namespace);
        let after = match recipient.or(opener.and_then(|tag| tag.attribute("name"))) {
            Some(name) => self.named(name, None, rest, true),
            None if body.starts_with(['{', '[']) && marker(body).is_err() => {
                Some(self.envelopes(body))
            }
            None => name_and_id(body)
                .ok()
                .and_then(|(after, (name, id))| self.named(name, id, after, opener.is_none())),
        };
        // gpt-oss can address a tool from the channel that it reasons in.
        let is_in_analysis = opener.is_some_and(|tag| tag.inside.contains("<|channel|>analysis"));
        for call in &mut self.found.calls[before..] {
            call.is_marked = true;
            call.arguments.is_guess |= is_in_analysis;
        }
        if self.found.calls[before..].last().is_some_and(|call| !call.arguments.is_closed) {
            let read = &rest[..rest.len() - after.unwrap_or(rest).len()];
            read.find('{').into_iter().for_each(|at| self.note_json(&rest[at..]));
        }
        let (marker, is_mention) = (&text[..text.len() - rest.len()], self.is_mention(text, rest));
        self.unanswered =
            (self.found.calls.len() == before).then_some(Unanswered { marker, rest, is_mention });
        after.unwrap_or(rest)
    }

    /// The arguments after a name. If none follow, it is a call only when the name `is_sure`.
    fn named(
        &mut self,
        name: &str,
        id: Option<&str>,
        text: &'t str,
        is_sure: bool,
    ) -> Option<&'t str> {
        let tool = self.tools.and_then(|tools| tools.arguments_of(Some(name)));
        let (rest, arguments) = match arguments_after_name(text, tool.as_ref()) {
            Ok(found) => found,
            Err(nom::Err::Incomplete(_)) => ("", Arguments::default()),
            Err(_) => is_sure.then(|| (text, Arguments::default()))?,
        };
        self.found
            .calls
            .push(TextCall { id: id.map(String::from), ..TextCall::named(name, arguments) });
        Some(rest)
    }

    /// `{"name": …, "arguments": …}`, or a list of them.
    fn envelopes(&mut self, text: &'t str) -> &'t str {
        let calls = &mut self.found.calls;
        let prefix = JsonPrefix::read(text);
        let (json, len) = (prefix.root(), json_len(text, &prefix));
        let last = json.items().last().unwrap_or(json);
        calls.extend(json.items().filter(|item| item.is_whole).map(TextCall::of_envelope));
        if prefix.is_damaged && !last.is_whole {
            let body = text[last.span_in(text).start..len].trim_end();
            let body = if json.is_array() { body.trim_end_matches(']') } else { body };
            calls.push(TextCall::of_damaged_envelope(body, last));
        } else if json.is_object() || !last.is_whole {
            calls.push(TextCall::of_envelope(last));
        }
        // Llama puts a semicolon between calls, and others nothing at all.
        let mut rest = &text[len..];
        loop {
            let next = rest.trim_start_matches([';', ',', ' ', '\n', '\r']);
            let prefix = JsonPrefix::read(if next.starts_with('{') { next } else { "" });
            if prefix.is_damaged || !prefix.root().get("name").exists() {
                return rest;
            }
            calls.push(TextCall::of_envelope(prefix.root()));
            rest = &next[prefix.len..];
        }
    }

    /// JSON with no marker before it. It is a call only if it has arguments and a known name.
    fn unmarked(&mut self, text: &'t str) -> &'t str {
        let prefix = JsonPrefix::read(text);
        let json = prefix.root();
        let envelopes = || {
            let all = std::iter::once(json).chain(json.items());
            all.filter(|one| arguments_in(*one).exists())
                .filter_map(|one| Some((one, one.get("name").word()?)))
        };
        // One known name shows that a list is of calls, so none of them is left out.
        if !prefix.is_damaged && envelopes().any(|(_, name)| self.knows(&name)) {
            self.found.calls.extend(envelopes().map(|(one, _)| TextCall::of_envelope(one)));
            self.unanswered = None;
        }
        let after_brace = text.strip_prefix('{').map(str::trim_start);
        if prefix.is_damaged && after_brace.is_some_and(|key| key.starts_with(['"', '\''])) {
            self.note_json(text);
        }
        // The bracket of a marker may look like one more array.
        match json.text.strip_suffix('[').unwrap_or(json.text).len() {
            0 => text.strip_prefix(|_| true).unwrap_or_default(),
            len => &text[len..],
        }
    }

    /// Llama's `[add(a=4), now()]`, if the first is a known tool or a marker announced calls.
    fn python_list(&mut self, text: &'t str) -> Option<&'t str> {
        let name_after =
            |separator| preceded((multispace0, char(separator), multispace0), identifier);
        let before = self.text[..self.text.len() - text.len()].trim_end();
        let is_announced = self.section.is_some_and(|(marker, _)| before.ends_with(marker));
        name_after('[').parse(text).ok().filter(|(_, name)| is_announced || self.knows(name))?;
        let (mut rest, mut separator) = (text, '[');
        while let Ok((after, (name, arguments))) =
            (name_after(separator), keyword_arguments).parse(rest)
        {
            self.found.calls.push(TextCall::named(name, arguments));
            (rest, separator, self.unanswered) = (after, ',', None);
        }
        (separator == ',').then_some(rest)
    }

    /// Notes how far the JSON at the start of `text` goes, by its brackets alone.
    fn note_json(&mut self, text: &str) {
        if !self.is_in_json(text) {
            let len = Brackets::default().end_in(text.as_bytes()).unwrap_or(text.len());
            self.json_end = self.text.len() - text.len() + len;
        }
    }

    fn is_in_json(&self, text: &str) -> bool {
        self.text.len() - text.len() < self.json_end
    }

    fn knows(&self, name: &str) -> bool {
        self.tools.is_some_and(|all| all.tools().iter().any(|tool| tool.name() == Some(name)))
    }

    fn starts_line(&self, text: &str) -> bool {
        let before = self.text[..self.text.len() - text.len()].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }

    fn is_mention(&self, text: &str, rest: &str) -> bool {
        !self.starts_line(text) && rest.starts_with([' ', '`', '.', ',', ';', ')', '"', '\''])
    }

    /// Reports the last opener if it gave no call. With its closing tag, it was no mere mention.
    fn report_unanswered(&mut self, is_closed: bool) {
        if let Some(opener) = self.unanswered.take().filter(|open| is_closed || !open.is_mention) {
            self.found.unreadable = Some(no_call_after(opener.marker));
        }
    }

    fn unknown_tag(&mut self, text: &'t str, tag: Marker<'t>, rest: &'t str) {
        self.found.has_unknown_tag = true;
        // Special tokens have no rule for which closes which, so any closes any.
        let name = if tag.inside.contains(['|', '｜']) { "" } else { tag.name() };
        let mut words = tag.name().split(|c: char| !c.is_alphabetic()).map(str::to_lowercase);
        if words.any(|word| matches!(&*word, "tool" | "action")) && !self.is_mention(text, rest) {
            let promised = || no_call_after(&text[..text.len() - rest.len()]);
            self.found.promised.get_or_insert_with(promised);
        }
        if !tag.closes {
            let place = (self.found.calls.len(), self.starts_line(text));
            self.open_tags.entry(name).or_insert(place);
        } else if let Some((first, _)) = self.open_tags.remove(name) {
            self.enclose(first);
        } else if !rest.trim_start().is_empty() {
            // Its opening tag was in the prompt. At the very end, it only ends the turn.
            self.enclose(0);
        }
    }

    fn enclose(&mut self, first: usize) {
        let end = self.found.calls.len();
        if first < end {
            self.enclosed = Some((self.enclosed.map_or(first, |(old, _)| old.min(first)), end));
        }
    }

    fn finish(mut self) -> TextReading {
        self.report_unanswered(false);
        let TextReading { calls, promised, unreadable, .. } = &mut self.found;
        if let Some((marker, _)) = self.section.filter(|(_, before)| *before == calls.len()) {
            // With no call at all, the JSON after it may still be the reply's content.
            let message = if calls.is_empty() { promised } else { unreadable };
            message.get_or_insert_with(|| no_call_after(marker));
        }
        // Within a line, a tag that never closes is more likely prose, as in `Vec<String>`.
        let unclosed = self.open_tags.values().filter(|(_, starts_line)| *starts_line);
        if let Some(first) = unclosed.map(|(first, _)| *first).min() {
            self.enclose(first);
        }
        let (first, end) = self.enclosed.unwrap_or_default();
        for (index, call) in self.found.calls.iter_mut().enumerate() {
            call.arguments.is_guess |=
                (first..end).contains(&index) || self.found.has_unknown_tag && !call.is_marked;
        }
        self.found
    }
}

fn no_call_after(marker: &str) -> String {
    let marker: String = marker.chars().take(100).collect();
    format!("no call could be read after {marker} in the reply's text")
}
