//! The mender's ways into the machine. Each leaves the text a prefix of valid JSON.

use super::run::{Container, Machine, Sink, State};
use crate::json::{floor_boundary, push_escaped, quoted_len, unescape};
use crate::parse::limits::{REACH, tail};
use crate::scan::{Delta, Phase, append};

/// A machine that sheds its text still holds a value or a string whole up to this length, since a
/// string's escapes and an object's keys are judged together.
const HELD: usize = 64 * 1024;

/// Where the string starts whose escaped body ends `json`. Inside it, each quote has a backslash.
pub(in crate::parse) fn opening_quote(json: &str) -> Option<usize> {
    let bytes = json.as_bytes();
    memchr::memrchr_iter(b'"', bytes).find(|at| *at > 0 && bytes[at - 1] != b'\\')
}

impl Machine {
    pub(in crate::parse) fn in_string(&self) -> bool {
        matches!(self.state, State::InKey | State::InString)
    }

    /// Whether the last thing accepted, whitespace aside, is a comma.
    pub(in crate::parse) fn after_comma(&self) -> bool {
        self.state == State::Key
            || self.state == State::Value && self.container() == Some(Container::Array)
    }

    /// Adds text to the string or key under way.
    pub(in crate::parse) fn push_text(&mut self, text: &str, sink: &mut (impl Sink + ?Sized)) {
        push_escaped(&mut self.text, text);
        if self.state == State::InString && !text.is_empty() {
            sink.text(text);
        }
    }

    /// As [`push_text`](Self::push_text), for text with nothing to escape.
    #[inline]
    pub(in crate::parse) fn push_plain(&mut self, text: &str, sink: &mut (impl Sink + ?Sized)) {
        append(&mut self.text, text);
        if self.state == State::InString && !text.is_empty() {
            sink.text(text);
        }
    }

    /// As [`push_text`](Self::push_text), for text that is known to be `spelled` so in JSON.
    #[inline]
    pub(in crate::parse) fn push_spelled(
        &mut self,
        spelled: &str,
        text: &str,
        sink: &mut dyn Sink,
    ) {
        self.text.push_str(spelled);
        if self.state == State::InString {
            sink.text(text);
        }
    }

    /// Adds a short chunk that only lengthens the string or key under way.
    #[inline(always)]
    pub(in crate::parse) fn push_delta(&mut self, delta: Delta) {
        delta.push_to(&mut self.text);
    }

    /// Drops the whitespace after a whole value.
    pub(in crate::parse) fn trim_end(&mut self) {
        self.text.truncate(self.text.trim_ascii_end().len());
    }

    /// Adds a whole key or string, whichever is due, with nothing to escape in `body`.
    #[inline(always)]
    pub(in crate::parse) fn push_string(&mut self, body: &str, sink: &mut (impl Sink + ?Sized)) {
        self.token = self.text.len();
        self.text.push('"');
        if let (State::Key | State::FirstKey, Some(frame)) = (self.state, self.stack.last_mut()) {
            frame.key = self.token;
            append(&mut self.text, body);
            sink.key(body);
            self.state = State::Colon;
        } else {
            sink.string_start();
            self.state = State::InString;
            self.push_plain(body, sink);
            sink.string_end();
            self.state = State::Next;
        }
        self.text.push('"');
    }

    /// Adds a colon or a comma, and a space, if that is the one that is due.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(in crate::parse) fn push_separator(&mut self, separator: u8) -> bool {
        match (self.state, separator, self.stack.last_mut()) {
            (State::Colon, b':', _) => {
                self.text.push_str(": ");
                self.state = State::Value;
            }
            (State::Next, b',', Some(frame)) => {
                self.text.push_str(", ");
                frame.index += 1;
                self.state =
                    if frame.container == Container::Object { State::Key } else { State::Value };
            }
            _ => return false,
        }
        true
    }

    /// Adds a valid escape, as it was spelled, to the string or key under way.
    pub(in crate::parse) fn push_escape(
        &mut self,
        spelled: &str,
        decoded: Option<char>,
        sink: &mut (impl Sink + ?Sized),
    ) {
        self.text.push_str(spelled);
        if self.state == State::InString {
            sink.escaped(decoded);
        }
    }

    /// Adds `body`, which is escaped as JSON, to the string or key under way.
    pub(in crate::parse) fn push_body(&mut self, body: &str, sink: &mut dyn Sink) {
        self.text.push_str(body);
        if self.state == State::InString && sink.listens() && !body.is_empty() {
            sink.text(&unescape(body));
        }
    }

    /// Ends a whole number without waiting for a delimiter.
    pub(in crate::parse) fn end_number(&mut self, sink: &mut (impl Sink + ?Sized)) {
        if self.state == State::InNumber && self.phase.is_whole() {
            sink.number(self.last_token());
            self.state = State::Next;
        }
    }

    /// Takes back the last comma, if nothing but whitespace has followed it.
    pub(in crate::parse) fn drop_comma(&mut self) {
        if self.after_comma()
            && let Some(frame) = self.stack.last_mut()
        {
            if let Some(before) = self.text.trim_ascii_end().strip_suffix(',') {
                let comma = before.len();
                self.text.remove(comma);
                // The last token is past the comma if it has been taken back.
                self.token = self.token.min(comma);
            }
            frame.index -= 1;
            self.state = State::Next;
        }
    }

    /// Takes back the last token, a scalar or a key, and gives its text and what followed it.
    pub(in crate::parse) fn rewind(&mut self, sink: &mut (impl Sink + ?Sized)) -> String {
        match self.state {
            State::Colon => sink.retract_key(),
            State::InKey | State::InNumber => {}
            _ => sink.retract(),
        }
        let first = self.stack.last().is_some_and(|frame| frame.index == 0);
        self.state = match (self.state, first) {
            (State::Colon | State::InKey, true) => State::FirstKey,
            (State::Colon | State::InKey, false) => State::Key,
            _ => self.before_value(),
        };
        self.text.split_off(self.token)
    }

    /// Makes all the text from `start` on, and then `rest`, one unfinished token in the container at
    /// `depth`. That is only for completion to drop: the machine can take no more.
    pub(crate) fn widen_token(&mut self, depth: usize, start: usize, rest: &str) {
        if self.state != State::InString || self.token != start {
            // A number is the token that is quoted as it is spelled.
            (self.state, self.phase) = (State::InNumber, Phase::Start);
        }
        self.text.push_str(rest);
        self.stack.truncate(depth);
        self.token = start;
    }

    /// Takes back the opening of the innermost container, which has no child yet.
    pub(in crate::parse) fn rewind_opener(&mut self, sink: &mut dyn Sink) {
        if matches!(self.state, State::FirstKey | State::FirstItem)
            && let Some(at) = self.text.rfind(['{', '['])
            && let Some(frame) = self.stack.pop()
        {
            self.text.truncate(at);
            self.token = at;
            self.state = self.before_value();
            sink.close(frame.container);
            sink.retract();
        }
    }

    fn before_value(&self) -> State {
        match self.stack.last() {
            Some(frame) if frame.container == Container::Array && frame.index == 0 => {
                State::FirstItem
            }
            _ => State::Value,
        }
    }

    /// Takes back the quote that closed the last string or key, and gives the `gap` bytes after it.
    pub(in crate::parse) fn reopen(
        &mut self,
        gap: usize,
        sink: &mut (impl Sink + ?Sized),
    ) -> String {
        let after = self.text.split_off(self.text.len() - gap);
        self.text.pop();
        if self.state == State::Colon {
            sink.retract_key();
            self.state = State::InKey;
        } else {
            if self.after_comma()
                && let Some(frame) = self.stack.last_mut()
            {
                frame.index -= 1;
            }
            sink.reopen();
            self.state = State::InString;
        }
        after
    }

    /// Makes the last key, and the comma before it, part of the string value before those:
    /// `"k":"a","b"` becomes `"k":"a\",\"b"`. Says `false` if that member starts out of reach.
    pub(in crate::parse) fn join_key_to_string(&mut self, sink: &mut dyn Sink) -> bool {
        let near = tail(&self.text);
        let from = self.text.len() - near.len();
        let find = || {
            let closing = near.get(..self.token.checked_sub(from)?)?.rfind('"')?;
            let value = opening_quote(&near[..closing])?;
            let key_end = near[..value].rfind('"')?;
            Some((opening_quote(&near[..key_end])?, key_end, value, closing))
        };
        let (Some((key, key_end, value, closing)), Some(end)) = (find(), near.rfind('"')) else {
            return false;
        };
        let between = &self.text[from + closing..=self.token];
        let text = [between, &unescape(&self.text[self.token + 1..from + end])].concat();
        let after = near[end..].to_owned();
        sink.retract_key();
        sink.key(&near[key + 1..key_end]);
        sink.reopen();
        self.text.truncate(from + closing);
        if let Some(frame) = self.stack.last_mut() {
            (frame.index, frame.key) = (frame.index - 1, from + key);
        }
        (self.state, self.token) = (State::InString, from + value);
        self.push_text(&text, sink);
        self.accept(&after, sink);
        true
    }

    /// The body, still escaped, of the last token if that is a string, closed or not.
    pub(in crate::parse) fn last_string(&self) -> Option<&str> {
        let token = self.last_token();
        let body = token.strip_prefix('"')?;
        if self.in_string() { Some(body) } else { quoted_len(token).map(|len| &token[1..len - 1]) }
    }

    /// Drops the text that the mender cannot look back at, after which it is no longer JSON. Gives
    /// whether it holds the last token, and the length of one that had to stay whole, if any.
    pub(in crate::parse) fn shed(&mut self) -> (bool, usize) {
        let before = self.text.len();
        let whole = matches!(self.state, State::InKey | State::Colon | State::InNumber);
        let mut kept_from = self.kept_from.unwrap_or(0);
        // Of a long string, or a long gap after a token, the first byte says what the token was.
        let tail = floor_boundary(&self.text, before.saturating_sub(2 * REACH));
        if !whole && tail > self.token + 1 && (kept_from > self.token || before - self.token > HELD)
        {
            self.text.drain(self.token + 1..tail);
            kept_from = self.token + 1;
        }
        if kept_from > 0 || before > HELD {
            let head = floor_boundary(&self.text, self.token.saturating_sub(2 * REACH));
            self.text.drain(..head);
            self.token -= head;
            kept_from = kept_from.saturating_sub(head).max(usize::from(head > 0 || kept_from > 0));
        }
        self.kept_from = Some(kept_from);
        (self.holds(self.token), if whole { self.last_token().len() } else { 0 })
    }

    /// Whether the text from `start` on is all there. Text that [`shed`](Self::shed) would have
    /// dropped by now counts as dropped, so that the answer does not depend on when it was called.
    pub(in crate::parse) fn holds(&self, start: usize) -> bool {
        self.kept_from.is_none_or(|from| from <= start && self.text.len() - start <= HELD)
    }
}
