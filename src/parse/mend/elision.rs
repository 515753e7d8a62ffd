//! Comments, and the ellipses and notices between tokens that [`omission`] recognizes.

use super::lookahead::{before, is_newline, upcoming};
use super::pass::{Done, Pass};
use super::state::Mode;
use super::token::{may_end_string, notice_rest, placeholder, remark};
use super::window::Window;
use crate::parse::decode::BAD_BYTE;
use crate::parse::kind::RepairKind as Kind;
use crate::parse::machine::State;
use crate::parse::omission::{self, Omission};
use nom::bytes::streaming::tag;

impl<'a> Pass<'a> {
    /// The machine has taken a `[` and is stuck. Says whether that began a mark of lost data.
    pub(super) fn bracket_was_mark(&mut self) -> Done<bool> {
        let mut look = self.look();
        let opener = match (self.machine.state(), self.machine.last_token()) {
            (State::FirstItem, "[") => "[",
            (State::FirstItem, "[ ") => "[ ",
            _ => return Ok(false),
        };
        // Measured: most arrays that stop the machine here start with a quote.
        if look.starts_with(|byte| matches!(byte, b'\'' | b'\\' | b'(')) {
            return Ok(false);
        }
        let is_value = opener == "[" && look.eat(placeholder)?;
        if !is_value && !look.eat(notice_rest)? {
            return Ok(false);
        }
        if self.machine.stack().len() == 1 {
            return self.demote().map(|()| true);
        }
        // Even the comma that goes with a notice must be seen before anything is changed.
        let mut past_comma = look;
        past_comma.eat(before(","))?;
        self.machine.rewind_opener(self.sink);
        let at = self.at - opener.len();
        if is_value || self.in_member_value() {
            let text = format!("{opener}{}", self.take_text(look));
            self.note(Kind::MissingValue.at(at).removing(&text))?;
            self.put("null")?;
        } else {
            let text = format!("{opener}{}", self.take_text(past_comma));
            self.note(Kind::Ellipsis.at(at).in_container().removing(&text))?;
        }
        Ok(true)
    }

    /// Drops a number that runs into an ellipsis or a notice, since `12...` may have been 1250. Its
    /// text `digits` has left the machine, and the mark ends at `after`.
    pub(super) fn cut_number(&mut self, digits: &str, at: usize, after: Window<'a>) -> Done {
        let text = [digits, &self.take_text(after)].concat();
        if self.in_member_value() {
            self.note(Kind::MissingValue.at(at))?;
            self.put("null")?;
        }
        self.note(Kind::Ellipsis.at(at).in_container().removing(&text))
    }

    /// Moves `after`, which is past an ellipsis, over the words and the comma that go with it.
    pub(super) fn past_remark(&self, mut after: Window<'a>, is_item: bool) -> Done<Window<'a>> {
        if !self.has_bare_values() {
            after.eat(remark)?;
        }
        if is_item {
            after.eat(before(","))?;
        }
        Ok(after)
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

    /// Ends the comment in the buffer. `look` is past it.
    pub(super) fn end_comment(&mut self, look: Window<'a>) -> Done {
        let omission = omission::in_comment(&self.mender.buffer);
        let omission = omission.filter(|_| !self.machine.stack().is_empty());
        // In any language, a comment where the last item should be may stand for it.
        let own_line = self.gap().is_some_and(|(_, gap)| gap.newline);
        let in_place = matches!(self.machine.state(), State::FirstKey | State::FirstItem)
            || self.machine.after_comma() && (own_line || look.at > self.at);
        let is_last = in_place && matches!({ look }.read(upcoming)?, Some('}' | ']'));
        let end = self.reach(look);
        self.mender.buffer.push_str(end);
        let guess = self.comment_may_be_text();
        match omission {
            Some(Omission::Sure) => self.end_removal(Kind::Ellipsis, guess),
            _ => self.end_removal(Kind::Comment, guess || omission.is_some() || is_last),
        }
    }

    /// Whether the comment in the buffer may be part of a string: it touches one, or has an odd quote.
    pub(super) fn comment_may_be_text(&self) -> bool {
        let touches = self.machine.text().ends_with('"') && self.machine.state() == State::Next;
        touches && !self.has_bare_values()
            || self.machine.started() && may_end_string(&self.mender.buffer)
    }

    /// Removes the ellipsis or notice that `after` is past.
    pub(super) fn ellipsis(&mut self, after: Window<'a>) -> Done {
        if self.in_member_value() || self.machine.state() == State::Colon {
            self.missing_value()?;
            return self.remove(Kind::Ellipsis, after, false);
        }
        // Its comma goes with it, unless that is the only one between its neighbours.
        let after = self.past_remark(after, self.machine.state() != State::Next)?;
        self.remove(Kind::Ellipsis, after, false)
    }
}
