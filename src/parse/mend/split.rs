//! Strings that ran on into the structure after them, because a quote is missing or misplaced.

use super::lookahead::{
    Quote, element, is_name_char, is_quote, one_of, quote_mark, string_rest, text_while, through,
    upcoming,
};
use super::string::{DOUBLE, OpenString, Style, bracket_balance};
use super::window::{Lookahead, Window, satisfy};
use super::{Done, Pass};
use crate::json::unescape;
use crate::parse::{Container, Machine, REACH, RepairKind as Kind, State};
use nom::branch::alt;
use nom::bytes::streaming::tag;
use nom::combinator::{peek, verify};
use nom::sequence::{preceded, terminated};
use nom::{Input, Parser};

impl<'a> Pass<'a> {
    /// If the string lacks its closing quote, so that this one opens the next, splits it there.
    pub(super) fn opens_next(&mut self, text: OpenString, after: Window<'a>) -> Done<bool> {
        self.opens_next_after(text, after, "")
    }

    /// As [`opens_next`](Self::opens_next), where the machine had taken `between` after the quote.
    pub(super) fn opens_next_after(
        &mut self,
        text: OpenString,
        after: Window<'a>,
        between: &str,
    ) -> Done<bool> {
        let Style::Plain(quote) = text.style else { return Ok(false) };
        let may_be_word =
            self.machine.state() == State::InKey || !after.rest.starts_with(['"', ' ', ',']);
        if !may_be_word || text.quoting || text.brackets > 1 || self.machine.stack().is_empty() {
            return Ok(false);
        }
        if self.machine.last_token().len() > REACH {
            return Ok(false);
        }
        let mark = { after }.attempt(after_word(quote))?.ok();
        let wanted = match (self.machine.state(), mark) {
            (State::InKey, _) => None,
            (_, Some(':')) => Some(State::InKey),
            (_, Some(',' | ']')) => Some(State::InString),
            _ => return Ok(false),
        };
        let Some(body) = self.last_short_string().map(|body| unescape(body).into_owned()) else {
            return Ok(false);
        };
        let first = self.machine.stack().last().is_some_and(|object| object.index == 0);
        let split = match wanted {
            None => self.split_key(&body),
            Some(state) => self.split_value(&body, "\"", |probe| probe.state() == state),
        };
        if let Some((own, tail)) = split {
            self.close_early(text, own, &tail)?;
        } else if wanted.is_none() && first && mark == Some(':') && body.trim() == "{" {
            // `{"{"a":1}`, where a prompt had begun the object and the model began it again.
            let (at, stray) = (self.mender.value.token_at, format!("\"{body}"));
            self.machine.rewind(self.sink);
            self.note(Kind::StrayText.at(at).in_container().removing(&stray).guess(true))?;
            self.put("\"")?;
        } else {
            return Ok(false);
        }
        self.machine.push_text(between, self.sink);
        self.mender.value.token_at = after.at - between.len() - 1;
        self.enter_string(text.style);
        Ok(true)
    }

    /// Mends a quote that is one too many or on the wrong side of a colon, and says if it was.
    pub(super) fn quote_was_misplaced(&mut self) -> Done<bool> {
        let due = self.machine.state() == State::Colon || self.machine.last_token() == "\"{\"";
        if !due || self.mender.value.settled {
            return Ok(false);
        }
        let Some(body) = self.last_short_string() else { return Ok(false) };
        let (mut look, at) = (self.look(), self.mender.value.token_at);
        let spaced = self.machine.text().ends_with(' ');
        match self.machine.state() {
            // `"key"": 1`
            State::Colon if !spaced && !body.is_empty() && look.sees(tag("\":"))? => {
                look = look.take_from(1);
                self.remove(Kind::StrayText, look, true)?;
                self.mender.value.settled = true;
            }
            // `"key:" 1`
            State::Colon if spaced && body.ends_with(':') && look.sees(element)? => {
                let key = format!("\"{}\":", &body[..body.len() - 1]);
                self.machine.rewind(self.sink);
                self.put(&key)?;
                self.note(Kind::MissingColon.at(self.at).guess(true))?;
            }
            // `[{"a":1},"{"a":2}]`
            State::Next
                if self.machine.last_token() == "\"{\""
                    && self.machine.container() == Some(Container::Array)
                    && { look }.attempt(after_word(Quote::Double))?.ok() == Some(':')
                    && { look }.read(through("}"))?
                    && !look.read(through("}\""))? =>
            {
                self.machine.rewind(self.sink);
                self.note(Kind::StrayText.at(at).in_container().removing("\"").guess(true))?;
                self.put("{\"")?;
                self.mender.value.token_at = at + 2;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Splits a key that ran on through its colon, as `name: ` in `{"name: "Ada"}` did.
    pub(super) fn split_key<'b>(&self, body: &'b str) -> Option<(&'b str, String)> {
        let (key, rest) = body.split_at(body.find(':')?);
        let tail = format!("{rest}\"");
        self.machine.probe(State::Colon, &tail)?.in_string().then_some((key, tail))
    }

    /// Splits the structure off the end of a value's text, if that and `then` leave the machine as `wanted`.
    pub(super) fn split_value<'b>(
        &self,
        body: &'b str,
        then: &str,
        wanted: impl Fn(&Machine) -> bool,
    ) -> Option<(&'b str, String)> {
        let mut own =
            body.trim_end_matches(|c: char| c.is_ascii_whitespace() || ",{}[]".contains(c));
        // The text's own closers stay with it.
        let mut unclosed = bracket_balance(own.as_bytes());
        while unclosed > 0 {
            own = &body[..own.len() + body[own.len()..].find(['}', ']'])? + 1];
            unclosed -= 1;
        }
        let tail = &body[own.len()..];
        let comma = if tail.contains('\n') && tail.trim().is_empty() { "," } else { "" };
        let tail = format!("{comma}{tail}{then}");
        wanted(&self.machine.probe(State::Next, &tail)?).then_some((own, tail))
    }

    /// Replaces the string under way with `own`, and goes on with `tail` as JSON.
    pub(super) fn close_early(&mut self, text: OpenString, mut own: &str, tail: &str) -> Done {
        let (mut kind, mut backslash) = (Kind::MissingQuote, "");
        if let Some(last) = own.chars().next_back().filter(|c| is_quote(*c))
            && own.matches(last).count() % 2 == 1
            && !own.contains(['“', '‘'])
        {
            (own, kind) = (&own[..own.len() - last.len_utf8()], Kind::MismatchedQuote);
            if last == '"' && !text.mended && text.style == DOUBLE {
                // It was the closing quote after all, and its backslash was text.
                (kind, backslash) = (Kind::InvalidEscape, "\\");
            }
        }
        self.machine.rewind(self.sink);
        self.put("\"")?;
        self.machine.push_text(own, self.sink);
        self.machine.push_text(backslash, self.sink);
        if own.contains(|c| c < ' ') {
            self.note_control(text)?;
        }
        if let Some(at) = text.stray_backslash {
            self.note(Kind::InvalidEscape.at(at).guess(true))?;
        }
        self.note(kind.at(self.at.saturating_sub(tail.len())).guess(true))?;
        self.put("\"")?;
        self.put(tail)
    }
}

/// The rest of a short string that starts like a word, and the mark after it: `city":` gives `:`.
/// A comma counts only if a quote follows it.
pub(super) fn after_word<'a>(quote: Quote) -> impl Lookahead<'a, char> {
    move |input| {
        let string = (peek(satisfy(is_name_char)), verify(string_rest(quote), Result::is_ok));
        let comma = terminated(one_of(","), (upcoming, quote_mark));
        let mark = alt((comma, satisfy(|c| c != ',')));
        preceded((string, text_while(char::is_whitespace)), mark).parse(input)
    }
}
