//! Where the machine is stuck outside any container, and the end of the input.

use super::doubt::Evidence;
use super::literal;
use super::lookahead::{
    before, comment_start, element, is_blank, is_name_char, one_of, text_while, upcoming,
};
use super::pass::{Done, Pass};
use super::reading::place::Place;
use super::reading::quotes::json_tail;
use super::state::{Mode, OpenString};
use super::token::DOUBLE;
use super::window::Window;
use crate::parse::kind::RepairKind as Kind;
use crate::parse::limits::tail;
use crate::parse::machine::State;
use crate::parse::marker::marker;
use nom::branch::alt;
use nom::bytes::streaming::tag;

impl Pass<'_> {
    pub(super) fn stuck_at_root(&mut self) -> Done {
        if !self.machine.started() {
            self.machine.restart();
            self.begin(Mode::Outside);
            return Ok(());
        }
        let mut look = self.look();
        let first = self.machine.last_token().bytes().next();
        if matches!(first, Some(b'}' | b']')) {
            // In `"}"`, the closer may have been text.
            let quoted =
                self.machine.last_token().len() == 1 && look.sees(alt((tag("\""), tag("\\\""))))?;
            let next = look.peek()?.filter(|_| quoted);
            self.end_value()?;
            if let Some(c) = next {
                self.mender.around.continues = true;
                self.prose_char(c)?;
            }
            return Ok(());
        }
        if first == Some(b'"') {
            if self.token_goes_on()? {
                return Ok(());
            }
            if look.sees(tag(":"))?
                && self.last_short_string().is_some()
                && self.has_member_value()?
            {
                return self.headless();
            }
        }
        // A scalar is a value only if no sentence goes on from it.
        let gap = self.gap().map(|(_, gap)| gap).unwrap_or_default();
        let touching = !gap.space && !self.mender.value.settled && first != Some(b'"');
        if touching && look.peek()?.is_some_and(is_name_char) {
            let word = [self.machine.last_token(), look.read(text_while(is_name_char))?].concat();
            if literal::is_value(&word) && look.may_see(before("\r\n`"))? {
                return self
                    .scalar_goes_on(gap)
                    .and_then(|goes_on| if goes_on { Ok(()) } else { self.demote() });
            }
            return self.demote();
        }
        let alone = gap.newline
            || self.mender.value.settled
            || look.sees(comment_start(false))?
            || self.boundary(&mut look)?.is_some()
            || look.sees(before(if self.mender.around.called { ")" } else { "{[" }))?
            || self.list_goes_on(look)?
            || self.starts_scalar(look)?;
        if alone && self.machine.after_value() { self.end_value() } else { self.demote() }
    }

    /// Whether a separator is next, and then another scalar or the end.
    fn list_goes_on(&self, mut look: Window<'_>) -> Done<bool> {
        Ok(look.eat(one_of(",;"))?
            && (look.read(upcoming)?.is_none() || self.starts_scalar(look)?))
    }

    /// Whether the colon here has JSON after it, and not the rest of a sentence.
    fn has_member_value(&self) -> Done<bool> {
        let mut look = self.look();
        look.next()?;
        Ok(look.read(upcoming)?.is_some_and(|c| c == '"') || look.may_see(element)?)
    }

    /// `"a": 1}`: the members of an object that lacks its opening brace, and maybe more.
    fn headless(&mut self) -> Done {
        let key = self.machine.rewind(self.sink);
        self.note(Kind::MissingOpener.at(self.mender.value.start).guess(true))?;
        self.put("{")?;
        self.put(&key)
    }

    pub(super) fn end_input(&mut self, partial: Vec<u8>, ended: bool) -> Done {
        let mut bare = false;
        match self.mender.mode {
            Mode::Json => {
                self.locate();
                if partial.is_empty() && self.mender.around.framed && self.machine.in_string() {
                    self.enter_string(DOUBLE);
                    self.last_quote_is_missing(OpenString::new(DOUBLE))?;
                }
            }
            Mode::Text(string)
                if string.has_last_quote
                    && ended
                    && self.machine.holds(self.machine.token_start()) =>
            {
                self.close_at_last_quote(string)?
            }
            Mode::Text(string) => {
                if !(partial.is_empty() && self.last_quote_is_missing(string)?) {
                    self.settle_escapes(string, false)?;
                }
            }
            Mode::Word(_) => bare = self.cut_word(ended)?,
            Mode::Comment(_) => self.end_removal(Kind::Comment, self.comment_may_be_text())?,
            Mode::Stray => self.end_removal(Kind::StrayText, true)?,
            Mode::Outside => self.end_prose()?,
            Mode::Reasoning => self.end_removal(Kind::Reasoning, false)?,
        }
        // `{'a': 'it'` may have been cut from `{'a': 'it's'}`.
        if self.mender.value.ends_in_apostrophe && !ended && !self.machine.is_done() {
            self.doubt_strings(self.at, Evidence::Strong);
        }
        if self.machine.started() || !partial.is_empty() {
            let found = self.take_value(false);
            (found.partial, found.bare) = (partial, bare);
        }
        Ok(())
    }

    /// The producer finished, so the input's last quote, which was taken as text, ends its string.
    fn close_at_last_quote(&mut self, mut string: OpenString) -> Done {
        let source = &mut self.mender.buffer;
        source.truncate(source.trim_end_matches(is_blank).len());
        source.pop();
        string.control = string.control.filter(|_| source.contains(|c| c < ' '));
        self.settle_escapes(string, true)?;
        self.put("\"")
    }

    /// Closes a string or key that ran on through the closers of the whole value, and says if it did.
    /// Something must show that the input was not cut: a line for the closers, a closed fence or
    /// tag, or earlier keys that lacked their closing quote too.
    fn last_quote_is_missing(&mut self, string: OpenString) -> Done<bool> {
        let held = self.machine.holds(self.machine.token_start());
        if string.text.has_raw_quotes || !held || self.machine.stack().is_empty() {
            return Ok(false);
        }
        let near = tail(&self.mender.buffer);
        let ends_frame = |at: &usize| {
            near[*at..].starts_with("```") && self.mender.around.fenced
                || marker(&near[*at..]).is_ok_and(|(_, found)| found.closes)
        };
        let end = near.match_indices(['`', '<']).map(|(at, _)| at).find(ends_frame);
        let (body, frame) = near.split_at(end.unwrap_or(near.len()));
        let body = body.trim_end().trim_end_matches('`');
        let is_key = self.machine.state() == State::InKey;
        let json = json_tail(body, is_key);
        let own_line = json.starts_with(['\n', '\r']);
        let shown = match is_key {
            true => string.text.style == DOUBLE,
            false => !body[..body.len() - json.len()].contains('\n') && (own_line || end.is_some()),
        };
        let place = Place::of(self.machine).past_item();
        if !shown || place.after(json) != Some(place.outermost()) {
            return Ok(false);
        }
        let (frame, at) = (frame.trim_end().to_owned(), self.at.saturating_sub(frame.len()));
        self.close_early(string, json.len(), near.len() - body.len())?;
        if !frame.is_empty() {
            let kind = if frame.starts_with('`') { Kind::Fence } else { Kind::Tag };
            self.note(kind.at(at).outside().removing(&frame))?;
        }
        Ok(true)
    }
}
