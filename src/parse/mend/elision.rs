//! Ellipses and notices between tokens, which [`omission`] recognizes.

use super::lookahead::{before, one_of, text_while, upcoming};
use super::window::{Peeked, Window};
use super::{Done, Pass, literal};
use crate::parse::omission::{self, Omission, is_decoration};
use crate::parse::{RepairKind as Kind, State};
use nom::Parser;
use nom::bytes::streaming::tag;
use nom::combinator::{peek, verify};
use nom::sequence::{preceded, terminated};

/// The words that go with an ellipsis, as in `... 98 more items` or `...rest`.
fn remark(input: Window<'_>) -> Peeked<'_, &str> {
    let words =
        verify(text_while(|c| c.is_alphanumeric() || " _-.()".contains(c)), |text: &str| {
            text.contains(char::is_alphabetic) && !literal::is_scalar(text.trim())
        });
    terminated(words, peek(before(",}]\r\n"))).parse(input)
}

/// The rest of what Node prints for a value that it does not show, after the `[`: `Object]`.
fn placeholder(input: Window<'_>) -> Peeked<'_, &str> {
    let inside = text_while(|c| c.is_alphanumeric() || " :*()_$/".contains(c));
    terminated(verify(inside, omission::is_placeholder), tag("]")).parse(input)
}

/// The rest of a notice, after its opening bracket: `output truncated] ...`.
fn notice_rest(input: Window<'_>) -> Peeked<'_, Omission> {
    let words = text_while(omission::is_notice_char).map_opt(omission::in_notice);
    terminated(words, (one_of("])>"), text_while(is_decoration))).parse(input)
}

/// A notice that text was removed: `[truncated]`, `... (12 lines omitted) ...`, `*[cut to fit]*`.
pub(super) fn notice(input: Window<'_>) -> Peeked<'_, Omission> {
    preceded((text_while(is_decoration), one_of("[(<")), notice_rest).parse(input)
}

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
        if !self.mender.value.bare_values {
            after.eat(remark)?;
        }
        if is_item {
            after.eat(before(","))?;
        }
        Ok(after)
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
        match omission {
            Some(Omission::Sure) => self.end_removal(Kind::Ellipsis, false),
            _ => self.end_removal(Kind::Comment, omission.is_some() || is_last),
        }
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
