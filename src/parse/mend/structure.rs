//! What to do where the machine is stuck between tokens.

use super::boundary::Boundary;
use super::doubt::{ends_in_separator, may_be_unfinished, starts_oddly};
use super::elision::notice;
use super::lookahead::{
    Gap, bare_scalar, before, comment_start, element, ellipsis, escaped_blank, is_blank,
    is_name_char, is_newline, is_quote, member, name, quote_mark, quoted, spaces, upcoming,
};
use super::string::DOUBLE;
use super::window::{Miss, Peeked, Window, satisfy};
use super::{Done, Mode, Paren, Pass};
use crate::json::Brackets;
use crate::parse::machine::tail;
use crate::parse::{BAD_BYTE, Container, REACH, RepairKind as Kind, State};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::tag;
use nom::combinator::{recognize, value};

/// After a comma in braces, an element that is no key: the ` 2}` of `{1, 2}`.
fn set_item(input: Window<'_>) -> Peeked<'_> {
    let (rest, _) = upcoming(input)?;
    match member(true).parse(rest) {
        Err(nom::Err::Error(Miss::Other)) => element(rest),
        Err(nom::Err::Incomplete(needed)) => Err(nom::Err::Incomplete(needed)),
        _ => Err(nom::Err::Error(Miss::Other)),
    }
}

impl<'a> Pass<'a> {
    pub(super) fn stuck(&mut self) -> Done {
        if self.machine.in_string() {
            self.enter_string(DOUBLE);
            return Ok(());
        }
        if self.machine.stack().is_empty() {
            return self.stuck_at_root();
        }
        if self.bracket_was_mark()?
            || self.bracket_was_prose()?
            || self.quote_was_misplaced()?
            || self.key_was_text()?
            || self.token_goes_on()?
        {
            return Ok(());
        }
        self.machine.end_number(self.sink);
        self.mender.value.settled = true;

        let mut after = self.look();
        let Some(c) = after.next()? else { return Ok(()) };
        if self.aside(c, after)? {
            return Ok(());
        }
        let in_object = self.machine.container() == Some(Container::Object);
        match (self.machine.state(), c) {
            (_, '}' | ']') => self.closer(c, after),
            (_, ')') if self.paren().is_some() => self.close_paren(after),
            (State::Colon, ',') if self.is_set(after)? => self.make_set(),
            (State::FirstKey, '0'..='9' | '-')
                if self.look().sees((bare_scalar, tag(","), set_item))? =>
            {
                self.begin_set(self.at)
            }
            (State::FirstKey, '[')
                if self.machine.stack().len() == 1 && { after }.read(upcoming)? == Some('{') =>
            {
                self.braces_around_array(after)
            }
            (State::Colon | State::Value, ',') if in_object => self.missing_value(),
            // In an array, JavaScript reads a hole.
            (_, ',') => {
                self.remove(Kind::ExtraComma, after, !in_object && self.machine.after_comma())
            }
            (State::Next, ';' | '，') => self.replace(after, ","),
            (State::Colon, '=' | '：') => {
                after.eat(tag(">"))?;
                self.replace(after, ":")
            }
            (State::Next, ':') if !in_object && self.last_short_string().is_some() => {
                self.key_in_array()
            }
            (_, ':' | ')') => self.remove(Kind::StrayText, after, true),
            (State::Colon, _) => {
                // The quote may be the key's own end, as in `'a'':`.
                let guess = self.look().sees((quote_mark, before(":")))?;
                self.note(Kind::MissingColon.at(self.at).guess(guess))?;
                self.put(":")
            }
            (State::Next | State::Key | State::FirstKey, '{') if in_object => {
                self.brace_for_key(after)
            }
            (State::Next, _) => self.missing_comma(c, in_object),
            (State::Value | State::FirstItem, '(') => self.open_paren(after),
            _ => self.loose_token(c, after),
        }
    }

    /// Handles what may stand anywhere: spaces, comments, ellipses, and the end of a fence or tag.
    fn aside(&mut self, c: char, after: Window<'a>) -> Done<bool> {
        let mut look = self.look();
        match c {
            '[' | '(' | '<' | '*' | '_' | '.' | '…' if look.eat(notice)? => {
                self.ellipsis(look)?
            }
            '/' | '#' => {
                let value_can_come =
                    matches!(self.machine.state(), State::Value | State::FirstItem);
                let value_can_come = value_can_come && !self.machine.text().ends_with(['\n', '\t']);
                let Ok(end) = look.attempt(comment_start(value_can_come))? else {
                    return Ok(false);
                };
                self.begin_comment(end, look);
            }
            '`' | '<' => match self.boundary(&mut look)? {
                Some(boundary) if boundary.closes() => self.producer_ended()?,
                Some(Boundary::Fence { .. } | Boundary::Call | Boundary::Unknown { .. }) => {
                    self.tear()?
                }
                _ => return Ok(false),
            },
            '.' | '…' => {
                if !look.eat(ellipsis)?
                    || look.peek()?.is_some_and(char::is_alphanumeric) && self.in_member_value()
                {
                    return Ok(false);
                }
                self.ellipsis(look)?;
            }
            // Line breaks that were escaped along with the quotes. A bare value may be `\new\file`.
            '\\' if look.eat(escaped_blank)?
                && (!self.in_member_value()
                    || look.may_see((spaces, alt((element, escaped_blank))))?) =>
            {
                self.remove(Kind::StrayText, look, false)?;
            }
            _ if is_blank(c) => self.remove(Kind::UnicodeSpace, after, false)?,
            _ if c.is_control() => self.remove(Kind::StrayText, after, true)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn in_member_value(&self) -> bool {
        self.machine.state() == State::Value && self.machine.container() == Some(Container::Object)
    }

    pub(super) fn remove(&mut self, kind: Kind, up_to: Window<'_>, guess: bool) -> Done {
        let note = kind.at(self.at).in_container().guess(guess);
        let text = self.take_text(up_to);
        self.note(note.removing(&text))
    }

    fn replace(&mut self, up_to: Window<'_>, json: &str) -> Done {
        let note = Kind::WrongSeparator.at(self.at).in_container();
        self.put(json)?;
        let text = self.take_text(up_to);
        self.note(note.removing(&text))
    }

    pub(super) fn missing_value(&mut self) -> Done {
        self.note(Kind::MissingValue.at(self.at))?;
        self.put(if self.machine.state() == State::Colon { ":null" } else { "null" })
    }

    fn missing_comma(&mut self, c: char, in_object: bool) -> Done {
        let starts = match in_object {
            true => {
                self.look().may_see(member(true))? || is_quote(c) && self.look().may_see(element)?
            }
            false => {
                is_name_char(c) || matches!(c, '{' | '[' | '(') || self.opens_string()?.is_some()
            }
        };
        if !starts {
            self.begin(Mode::Stray);
            return self.buffer_char();
        }
        if in_object && self.next_key_repeats()? {
            return self.records_run_together();
        }
        // A sign may be arithmetic, and quotes that touch may be inside one string.
        let gap = self.gap().map(|(_, gap)| gap).unwrap_or_default();
        let opens_element = !in_object && !gap.newline && is_quote(c);
        let doubled = opens_element && !gap.space && self.machine.text().ends_with('"');
        // So may quotes around a space, as in `"split(" ")"` and `"cut -d" " -f1"`.
        let odd_start = (quote_mark, satisfy(|c| u8::try_from(c).is_ok_and(starts_oddly)));
        let splits = opens_element
            && (self.string_tail().is_some_and(may_be_unfinished)
                || self.look().sees(odd_start)?);
        // After `"a, "`, what comes without a quote may be the text of the next string.
        let inside_out = !is_quote(c) && self.string_tail().is_some_and(ends_in_separator);
        let guess = doubled || splits || inside_out || !gap.newline && matches!(c, '+' | '-');
        self.note(Kind::MissingComma.at(self.at).in_container().guess(guess))?;
        self.put(",")
    }

    /// Whether the innermost object has, within reach, a member with the key that is next.
    fn next_key_repeats(&self) -> Done<bool> {
        let Ok(key) = self.look().attempt(recognize(alt((quoted, value((), name)))))? else {
            return Ok(false);
        };
        let key = format!("\"{}\"", key.rest.trim_matches(|c| c == '\\' || is_quote(c)));
        let near = tail(self.machine.text());
        // How deep this place is in the object of a member, unless that object has closed.
        let depth_in = |member: &str| {
            let mut brackets = Brackets::inside(1);
            let stays_open = member.bytes().all(|byte| {
                brackets.take(byte);
                brackets.depth > 0
            });
            stays_open.then_some(brackets.depth)
        };
        let after_keys = near.rmatch_indices(&key).map(|(at, _)| &near[at + key.len()..]);
        let mut members = after_keys.filter(|rest| rest.trim_ascii_start().starts_with(':'));
        Ok(members.find_map(depth_in) == Some(1))
    }

    /// `[{"id":1 "id":2}]`: a comma would make one member hide another, so more may be missing.
    fn records_run_together(&mut self) -> Done {
        let parent = self.machine.stack().iter().rev().nth(1);
        let in_array = parent.is_some_and(|parent| parent.container == Container::Array);
        let kind = if in_array { Kind::MissingCloser } else { Kind::MissingComma };
        self.note(kind.at(self.at).in_container().guess(true))?;
        if !in_array {
            return self.put(",");
        }
        self.put("},")?;
        self.note(Kind::MissingOpener.at(self.at).guess(true))?;
        self.put("{")
    }

    fn loose_token(&mut self, c: char, after: Window<'a>) -> Done {
        if let Some((style, after)) = self.opens_string()? {
            return self.begin_string(style, after);
        }
        if c == ';' || c == '=' {
            return self.remove(Kind::StrayText, after, true);
        }
        self.begin_word(String::new(), self.at);
        Ok(())
    }

    /// The body of the last token, if that is a string that can still be taken back.
    pub(super) fn last_short_string(&self) -> Option<&str> {
        (self.machine.last_token().len() <= REACH).then(|| self.machine.last_string())?
    }

    /// `["a","k":1`: either the array should have ended, or an object should have begun.
    fn key_in_array(&mut self) -> Done {
        let stack = self.machine.stack();
        let in_member =
            stack.iter().rev().nth(1).is_some_and(|parent| parent.container == Container::Object);
        let closes = in_member && stack.last().is_some_and(|array| array.index > 0);
        let key = self.machine.rewind(self.sink);
        let kind = if closes { Kind::MissingCloser } else { Kind::MissingOpener };
        self.note(kind.at(self.mender.value.token_at).in_container().guess(true))?;
        if closes {
            self.machine.drop_comma();
        }
        self.put(if closes { "]," } else { "{" })?;
        self.put(&key)
    }

    /// A brace where a key should be.
    fn brace_for_key(&mut self, after: Window<'a>) -> Done {
        if self.machine.state() == State::FirstKey {
            // Doubled for a template, as in `{{"a":1}}`. The root's closer will be one too many.
            let (value, depth) = (&mut self.mender.value, self.machine.stack().len());
            value.template |= depth == 1;
            if value.template && depth > value.doubled_braces.last().map_or(1, |depth| *depth) {
                value.doubled_braces.push(depth);
            }
            return self.remove(Kind::StrayText, after, true);
        }
        let parent = self.machine.stack().iter().rev().nth(1);
        if parent.is_none_or(|parent| parent.container == Container::Object) {
            return self.tear();
        }
        self.note(Kind::MissingCloser.at(self.at).in_container().guess(true))?;
        self.machine.drop_comma();
        self.put("},")
    }

    /// Whether `{"a",` goes on as a Python set.
    fn is_set(&self, after: Window<'a>) -> Done<bool> {
        let first = self.machine.stack().last().is_some_and(|object| object.index == 0);
        if !first || self.mender.value.bare_keys || self.last_short_string().is_none() {
            return Ok(false);
        }
        let opening = self.machine.text()[..self.machine.token_start()]
            .bytes()
            .rev()
            .take(REACH)
            .any(|byte| byte == b'{');
        Ok(opening && after.sees(set_item)?)
    }

    fn make_set(&mut self) -> Done {
        let first = self.machine.rewind(self.sink);
        self.begin_set(self.mender.value.token_at)?;
        self.put(&first)
    }

    fn begin_set(&mut self, at: usize) -> Done {
        self.machine.rewind_opener(self.sink);
        self.note(Kind::Tuple.at(at).guess(true))?;
        self.put("[")?;
        self.push_paren(Paren::Set)
    }

    /// `{[{"a":1}]}`, whose last brace will be one too many.
    fn braces_around_array(&mut self, after: Window<'a>) -> Done {
        self.machine.rewind_opener(self.sink);
        self.note(Kind::StrayText.at(self.mender.value.start).removing("{").guess(true))?;
        self.put("[")?;
        self.reach(after);
        Ok(())
    }

    pub(super) fn begin_comment(&mut self, end: &'static str, after: Window<'_>) {
        self.begin(Mode::Comment(end));
        self.make_room();
        let opener = self.reach(after);
        self.mender.buffer.push_str(opener);
    }

    pub(super) fn comment(&mut self, end: &'static str) -> Done {
        let block = end != "\n";
        let bytes = self.rest.as_bytes();
        let stops = |at: &usize| match bytes[*at] {
            b'*' => block && bytes.get(at + 1).is_none_or(|next| *next == b'/'),
            b'\n' | b'\r' => !block,
            byte => byte == BAD_BYTE as u8,
        };
        let run = self.advance((0..bytes.len()).find(stops).unwrap_or(bytes.len()));
        self.mender.buffer.push_str(run);
        let mut look = self.look();
        let ends = if block { look.eat(tag(end))? } else { look.peek()?.is_some_and(is_newline) };
        if ends { self.end_comment(look) } else { self.buffer_char() }
    }

    pub(super) fn stray(&mut self) -> Done {
        let stops = |byte| matches!(byte, b',' | b'}' | b']' | b'\n' | b'"' | b'`' | b'<');
        let run = self.run_until(stops);
        self.mender.buffer.push_str(run);
        match self.look().peek()? {
            Some(c) if u8::try_from(c).is_ok_and(stops) => self.end_removal(Kind::StrayText, true),
            _ => self.buffer_char(),
        }
    }

    pub(super) fn end_removal(&mut self, kind: Kind, guess: bool) -> Done {
        self.mender.mode = if self.machine.started() { Mode::Json } else { Mode::Outside };
        self.note_buffer(kind, guess)
    }

    /// What the machine accepted after the last token, if that is short and has no colon.
    pub(super) fn gap(&self) -> Option<(usize, Gap)> {
        let recent = self.machine.text().bytes().rev().take(REACH);
        let mut gap = Gap::default();
        for (len, byte) in recent.enumerate() {
            match byte {
                b',' => gap.comma = true,
                b'\n' | b'\r' => (gap.newline, gap.space) = (true, true),
                b' ' | b'\t' => gap.space = true,
                b':' => return None,
                _ => return Some((len, gap)),
            }
        }
        None
    }

    /// Takes the last token up again if it only seemed to have ended, and says whether it did.
    pub(super) fn token_goes_on(&mut self) -> Done<bool> {
        let state = self.machine.state();
        if state == State::InNumber {
            return self.scalar_goes_on(Gap::default());
        }
        if self.mender.value.settled || !matches!(state, State::Next | State::Key | State::Colon) {
            return Ok(false);
        }
        match (self.gap(), self.machine.last_token().as_bytes().first()) {
            (Some((len, gap)), Some(b'"')) => self.string_goes_on(len, gap),
            (_, Some(b'}' | b']')) => Ok(false),
            (Some(_), _) if state == State::Key => self.number_has_groups(),
            (Some((_, gap)), _)
                if state == State::Next
                    && !gap.newline
                    && self.machine.last_token().len() <= REACH =>
            {
                self.scalar_goes_on(gap)
            }
            _ => Ok(false),
        }
    }
}
