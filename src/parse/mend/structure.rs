//! What to do where the machine is stuck between the tokens of a container.

use super::boundary::Boundary;
use super::bracket::set_item;
use super::lookahead::{
    Gap, bare_scalar, comment_start, element, ellipsis, escaped_blank, is_blank, is_quote, name,
    quoted, spaces, upcoming,
};
use super::pass::{Done, Pass};
use super::reading::beam::{Choice, Move};
use super::reading::costs::{Edit, Row};
use super::reading::place::Place;
use super::state::{Mode, Paren};
use super::token::{DOUBLE, Token, notice, token};
use super::window::Window;
use crate::json::Brackets;
use crate::parse::kind::RepairKind as Kind;
use crate::parse::limits::{REACH, tail};
use crate::parse::machine::{Container, State};
use nom::branch::alt;
use nom::bytes::streaming::tag;
use nom::combinator::{recognize, value};

impl<'a> Pass<'a> {
    pub(super) fn stuck(&mut self) -> Done {
        if self.machine.in_string() {
            self.enter_string(DOUBLE);
            return Ok(());
        }
        if self.bracket_was_mark()? || self.bracket_was_prose()? || self.token_goes_on()? {
            return Ok(());
        }
        self.machine.end_number(self.sink);
        self.mender.value.settled = true;

        let mut after = self.look();
        let Some(c) = after.next()? else { return Ok(()) };
        if self.aside(c, after)? {
            return Ok(());
        }
        let (stack, container) = (self.machine.stack(), self.machine.container());
        let in_array_element =
            stack.iter().rev().nth(1).is_some_and(|parent| parent.container == Container::Array);
        match (self.machine.state(), c) {
            // The machine will take it, once the last child is in order.
            _ if container.is_some_and(|container| c == container.closer()) => self.tidy(false),
            (_, '}') if self.paren() == Some(Paren::Set) => self.close_paren(after),
            (_, ')') if self.paren().is_some() => self.close_paren(after),
            (State::Colon, ',') if self.is_set(after)? => self.make_set(),
            (State::FirstKey, '0'..='9' | '-')
                if self.look().sees((bare_scalar, tag(","), set_item))? =>
            {
                self.begin_set(self.at)
            }
            (State::FirstKey, '[')
                if stack.len() == 1 && { after }.read(upcoming)? == Some('{') =>
            {
                self.braces_around_array(after)
            }
            (State::FirstKey, '{') => self.doubled_brace(after),
            (State::Next | State::Key, '{')
                if container == Some(Container::Object) && !in_array_element =>
            {
                self.tear()
            }
            (State::Value | State::FirstItem, '(') => self.open_paren(after),
            (State::Next | State::Colon, _)
            | (_, ',' | ':' | ';' | '=' | ')' | '{' | '}' | ']') => self.misfit(after),
            _ => self.begin_item(),
        }
    }

    /// Begins a string or a bare word.
    pub(super) fn begin_item(&mut self) -> Done {
        match self.opens_string()? {
            Some((style, after)) => self.begin_string(style, after)?,
            None => self.begin_word(String::new(), self.at),
        }
        Ok(())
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
                // After a string with such breaks of its own, this may be one more of them.
                let has_lines = self.machine.last_token().starts_with('"')
                    && !self.mender.value.habits.has(Kind::EscapedQuotes)
                    && tail(self.machine.last_token()).contains("\\n");
                self.remove(Kind::StrayText, look, has_lines)?;
            }
            _ if is_blank(c) => self.remove(Kind::UnicodeSpace, after, false)?,
            _ if c.is_control() => self.remove(Kind::StrayText, after, true)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Gets past a token that does not fit, by the row of the cheapest reading. `next` is past its
    /// first character.
    fn misfit(&mut self, next: Window<'a>) -> Done {
        let (look, mut after) = (self.look(), self.look());
        let token = after.attempt(token(self.mender.around.fenced, true))?;
        let gap = self.gap().map(|(_, gap)| gap).unwrap_or_default();
        let after_string = self.machine.last_token().starts_with('"');
        let choice = self.search(look, Place::of(self.machine)).at_token(gap, after_string)?;
        let Some(Choice { first: Move::Row(row), mut guess, steps }) = choice else {
            return self.remove(Kind::StrayText, next, true);
        };
        let repeats_key = row.kind == Kind::MissingComma && self.next_key_repeats()?;
        self.mender.search_steps += steps;
        if repeats_key {
            return self.records_run_together();
        }
        // A sign may be arithmetic.
        guess |=
            row.kind == Kind::MissingComma && !gap.newline && self.rest.starts_with(['+', '-']);
        // After a scalar, it may as well be the opener that is missing: `{"a": 1]}`.
        guess |=
            row.kind == Kind::ExtraCloser && !self.machine.last_token().starts_with(['}', ']']);
        match token {
            Ok(Token::Name | Token::Scalar | Token::Symbol | Token::OpenParen)
                if row.edit == Edit::Remove =>
            {
                self.begin(Mode::Stray);
                let text = self.take_text(after);
                self.mender.buffer.push_str(&text);
                Ok(())
            }
            _ => self.apply(row, after, guess),
        }
    }

    /// Makes the edit of `row` for the token that `after` is past.
    fn apply(&mut self, row: &Row, after: Window<'a>, guess: bool) -> Done {
        let note = row.kind.at(self.at).guess(guess);
        match row.edit {
            Edit::Insert(json) => {
                let of_child = matches!(row.kind, Kind::MissingColon | Kind::MissingValue);
                let moved_colon = row.kind == Kind::MissingColon && self.take_colon_from_key()?;
                // A key with a colon or a quote in it may have run on past its own end.
                let ran_on = row.kind == Kind::MissingColon
                    && self.last_short_string().is_some_and(|key| key.contains([':', '"']));
                self.note(if of_child {
                    note.guess(guess || moved_colon || ran_on)
                } else {
                    note.in_container()
                })?;
                if json.starts_with('}') {
                    self.machine.drop_comma();
                }
                self.put(json)
            }
            Edit::Replace(json) => {
                self.remove(row.kind, after, guess)?;
                self.put(json)
            }
            Edit::Remove | Edit::RemoveComma | Edit::RemoveQuote => {
                self.remove(row.kind, after, guess)
            }
            Edit::InsertClosers => {
                self.tidy(false)?;
                self.note(note.in_container())?;
                self.close()
            }
            Edit::ReplaceCloser => {
                self.tidy(false)?;
                self.remove(row.kind, after, guess)?;
                self.close()
            }
            // The machine can no longer take back a string that is too long for a key.
            Edit::BeforeKey(_) if self.last_short_string().is_none() => {
                self.remove(Kind::StrayText, after, true)
            }
            Edit::BeforeKey(json) => {
                let key = self.machine.rewind(self.sink);
                self.note(row.kind.at(self.mender.value.token_at).in_container().guess(guess))?;
                if json.starts_with(']') {
                    self.machine.drop_comma();
                }
                self.put(json)?;
                self.put(&key)
            }
        }
    }

    /// In `"key:" 1`, the colon is on the wrong side of the quote. Says whether the last key had one.
    fn take_colon_from_key(&mut self) -> Done<bool> {
        let Some(key) = self.last_short_string().and_then(|key| key.strip_suffix(':')) else {
            return Ok(false);
        };
        let key = format!("\"{key}\"");
        self.machine.rewind(self.sink);
        self.put(&key).map(|()| true)
    }

    /// Whether the innermost object has, within reach, a member with the key that is next.
    fn next_key_repeats(&self) -> Done<bool> {
        if self.machine.container() != Some(Container::Object) {
            return Ok(false);
        }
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

    pub(super) fn stray(&mut self) -> Done {
        let stops = |byte| matches!(byte, b',' | b'}' | b']' | b'\n' | b'"' | b'`' | b'<');
        let run = self.run_until(stops);
        self.mender.buffer.push_str(run);
        match self.look().peek()? {
            Some(c) if u8::try_from(c).is_ok_and(stops) => self.end_removal(Kind::StrayText, true),
            _ => self.buffer_char(),
        }
    }

    /// Takes the last token up again if it only seemed to have ended, and says whether it did.
    pub(super) fn token_goes_on(&mut self) -> Done<bool> {
        let state = self.machine.state();
        if state == State::InNumber {
            return self.scalar_goes_on(Gap::default());
        }
        if self.mender.value.settled
            || !(matches!(state, State::Next | State::Colon) || self.machine.after_comma())
        {
            return Ok(false);
        }
        match (self.gap(), self.machine.last_token().as_bytes().first()) {
            (Some((len, _)), Some(b'"')) => self.string_goes_on(len),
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
