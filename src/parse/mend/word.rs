//! Keys and values without quotes.

use super::escaping::Way;
use super::literal;
use super::lookahead::{
    Gap, before, comment_start, element, ellipsis, is_blank, is_name_char, is_newline, is_quote,
    member, quote_mark, single_argument, spaces, text_while,
};
use super::pass::{Done, Pass};
use super::state::{BareWord, Mode, Paren};
use super::token::{notice, opening};
use super::window::{Decided, Peeked, Window, satisfy};
use crate::parse::kind::RepairKind as Kind;
use crate::parse::limits::REACH;
use crate::parse::machine::{Container, State};
use crate::parse::omission::{before_ellipsis, may_mean_removed};
use nom::Parser;
use nom::bytes::streaming::tag;
use nom::combinator::{not, peek};
use nom::sequence::preceded;

/// Calls whose one argument is their value, in the shells of MongoDB and Python.
const WRAPPERS: &str = "ObjectId ISODate NumberLong NumberInt NumberDecimal Decimal128 Long Int32 Double UUID Decimal Date \
    np.float64 np.float32 np.int64 np.int32 np.str_";

/// After a comma, digits that are no key: the `250` of `1,250`.
fn digit_group(input: Window<'_>) -> Peeked<'_, char> {
    preceded(not(member(true)), satisfy(|c| c.is_ascii_digit())).parse(input)
}

impl<'a> Pass<'a> {
    pub(super) fn begin_word(&mut self, sofar: String, at: usize) {
        self.begin(Mode::Word(BareWord::default()));
        self.mender.buffer.push_str(&sofar);
        self.mender.buffer_at = at;
    }

    /// The machine is stuck after a number or a literal. Says whether that only began a word.
    pub(super) fn scalar_goes_on(&mut self, gap: Gap) -> Done<bool> {
        if self.machine.state() == State::InNumber
            && let Some(after) = self.mark_after_number(self.machine.last_token())?
        {
            let digits = self.machine.rewind(self.sink);
            return self.cut_number(&digits, self.mender.value.token_at, after).map(|()| true);
        }
        if self.machine.after_value() && self.scalar_ends(self.look(), gap.space)? {
            return Ok(false);
        }
        let sofar = self.machine.rewind(self.sink);
        self.begin_word(sofar, self.mender.value.token_at);
        Ok(true)
    }

    /// Where the ellipsis or notice ends that touches `number`, which may hold its first dots.
    fn mark_after_number(&self, number: &str) -> Done<Option<Window<'a>>> {
        let (mut look, digits) = (self.look(), number.trim_end_matches('.'));
        let is_number = digits.len() <= REACH && !digits.starts_with(char::is_alphabetic);
        if !is_number
            || look.peek()?.is_none_or(|c| c.is_ascii_alphanumeric())
            || self.machine.stack().is_empty()
            || !literal::is_scalar(digits)
        {
            return Ok(None);
        }
        let dots = number.len() - digits.len() + look.read(text_while(|c| c == '.'))?.len();
        let dotted = dots >= 3 || look.eat(ellipsis)?;
        let noticed = (dotted || !look.rest.starts_with(' ')) && look.eat(notice)?;
        // `1...9` is a range.
        if !noticed && (!dotted || look.peek()?.is_some_and(char::is_alphanumeric)) {
            return Ok(None);
        }
        self.past_remark(look, !self.in_member_value()).map(Some)
    }

    /// Whether what is at `look` is no part of the number or literal before it.
    fn scalar_ends(&self, mut look: Window<'a>, spaced: bool) -> Decided<bool> {
        let Some(next) = look.peek()? else { return Ok(true) };
        let starts_next = |look: Window<'_>| match self.machine.container() {
            Some(Container::Object) => look.sees(member(true)),
            _ => look.may_see(element),
        };
        Ok(match next {
            '/' | '#' => look.sees(comment_start(false))?,
            '.' | '…' => spaced && look.eat(ellipsis)?,
            '`' | '<' => self.boundary(&mut look)?.is_some(),
            '\\' => look.sees(tag("\\n"))? || look.sees(tag("\\r"))?,
            ')' => self.paren().is_some(),
            ',' | '}' | ']' | '{' | '[' | ';' | '，' => true,
            _ if is_quote(next) => spaced || starts_next(look)? && !self.closes_word(look)?,
            _ => is_blank(next) || next.is_control() || spaced && starts_next(look)?,
        })
    }

    /// Whether the quote at `look` is the closing one of a string that lacks its opening one.
    fn closes_word(&self, mut look: Window<'a>) -> Decided<bool> {
        look.next()?;
        look.sees(before(if self.word_is_key() { ":" } else { ",}]\r\n" }))
    }

    fn word_is_key(&self) -> bool {
        matches!(self.machine.state(), State::Key | State::FirstKey)
    }

    pub(super) fn word(&mut self, mut word: BareWord) -> Done {
        let run = self.run_until(|byte| {
            !(byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'))
        });
        self.mender.buffer.push_str(run);
        let (look, mut after) = (self.look(), self.look());
        let Some(c) = after.next()? else { return Ok(()) };
        // A word always takes its first character, so that there is progress.
        let begun = !self.mender.buffer.is_empty();
        let free = word.depth == 0 && begun;
        let is_key = self.word_is_key();
        if !is_key && let Some(after) = self.mark_after_number(&self.mender.buffer)? {
            let digits = std::mem::take(&mut self.mender.buffer);
            self.mender.mode = Mode::Json;
            return self.cut_number(&digits, self.mender.buffer_at, after);
        }
        let ends = match c {
            _ if is_newline(c) || c == '\0' => begun,
            ',' if free => is_key || !self.comma_is_text(after)?,
            '}' | ']' if free => true,
            ':' | '=' | '：' | '{' if free && is_key => true,
            ')' if free && self.paren().is_some() => true,
            '`' | '<' if free && self.ends_here(look)? => true,
            '(' if free && !is_key && self.unwraps(after)? => return Ok(()),
            _ if !free => false,
            _ if is_blank(c) => {
                after.eat(spaces)?;
                if is_key && after.sees((peek(quote_mark), member(false)))? {
                    // A remark before the real key.
                    return self.end_removal(Kind::StrayText, true);
                }
                self.word_ends_before(after)?
            }
            _ if is_quote(c) && !word.quoting => {
                if self.closes_word(look)? {
                    return self.end_word(Some(after));
                }
                if !is_key && matches!(&*self.mender.buffer, "u" | "b" | "r" | "f") {
                    return self.prefixed_string(look);
                }
                is_key && c == '"' || self.is_scalar_before(look)?
            }
            '/' => after.sees(tag("*"))? || self.is_scalar_before(look)?,
            _ => self.is_scalar_before(look)?,
        };
        if ends {
            return self.end_word(None);
        }
        match c {
            '(' | '[' | '{' => word.depth += 1,
            ')' | ']' | '}' => word.depth = word.depth.saturating_sub(1),
            '"' | '“' | '”' => word.quoting = !word.quoting,
            _ => {}
        }
        let passed = self.take_text(after);
        self.mender.buffer.push_str(&passed);
        self.mender.mode = Mode::Word(word);
        Ok(())
    }

    fn word_is_scalar(&self) -> bool {
        self.mender.buffer.len() <= 64
            && !self.word_is_key()
            && literal::is_scalar(&self.mender.buffer)
    }

    fn is_scalar_before(&self, look: Window<'a>) -> Decided<bool> {
        Ok(self.word_is_scalar() && self.scalar_ends(look, false)?)
    }

    /// Whether a comma in a member's bare value has more of that value after it, and no key.
    fn comma_is_text(&self, mut after: Window<'a>) -> Decided<bool> {
        if self.machine.container() != Some(Container::Object) {
            return Ok(false);
        }
        let word = &self.mender.buffer;
        if word.len() <= 64 && literal::is_value(word) {
            return Ok(!word.starts_with(char::is_alphabetic) && after.sees(digit_group)?);
        }
        after.eat(spaces)?;
        let text = after.read(text_while(|c| c == ' ' || is_name_char(c)))?;
        let starts_word = text.starts_with(char::is_alphanumeric);
        Ok(starts_word
            && (after.sees(before(",}\r\n"))?
                || after.sees(tag("\""))? && self.closes_word(after)?))
    }

    /// `{"n":1,250}` is not 1. Says whether the number and comma just taken began such a word.
    pub(super) fn number_has_groups(&mut self) -> Done<bool> {
        let token = self.machine.last_token();
        let is_number = token.starts_with(|c: char| c.is_ascii_digit() || c == '-');
        if !(is_number
            && token.len() <= REACH
            && token.ends_with(',')
            && self.look().sees(digit_group)?)
        {
            return Ok(false);
        }
        self.machine.drop_comma();
        let sofar = self.machine.rewind(self.sink) + ",";
        self.begin_word(sofar, self.mender.value.token_at);
        Ok(true)
    }

    /// Whether the word ends at spaces that `look` is past.
    fn word_ends_before(&self, look: Window<'a>) -> Decided<bool> {
        let Some(next) = look.peek()? else { return Ok(self.word_is_scalar()) };
        if look.sees(comment_start(true))? || self.machine.stack().is_empty() {
            return Ok(true);
        }
        if self.word_is_key() {
            return Ok(matches!(next, '"' | '\'' | '“' | '[') && !self.closes_word(look)?);
        }
        if self.word_is_scalar() {
            return self.scalar_ends(look, true);
        }
        Ok(match self.machine.container() {
            Some(Container::Object) => look.sees(member(false))? && is_quote(next),
            _ => matches!(next, '{' | '['),
        })
    }

    /// Python's `u"..."` and its like. Only that prefix leaves the meaning as it is.
    fn prefixed_string(&mut self, mut look: Window<'a>) -> Done {
        let Ok(style) = look.attempt(opening)? else { return self.buffer_char() };
        let prefix = std::mem::take(&mut self.mender.buffer);
        self.note(
            Kind::ForeignLiteral.at(self.mender.buffer_at).removing(&prefix).guess(prefix != "u"),
        )?;
        self.begin_string(style, look)?;
        if let (Mode::Text(text), "r") = (&mut self.mender.mode, &*prefix) {
            text.way = Some(Way::Verbatim);
        }
        Ok(())
    }

    /// Drops the call around a value, as in `ObjectId("...")`, and says whether there was one.
    fn unwraps(&mut self, after: Window<'a>) -> Done<bool> {
        let call = self.mender.buffer.as_str();
        let name = call.strip_prefix("new ").unwrap_or(call);
        if name.len() > 64 || !name.chars().all(is_name_char) {
            return Ok(false);
        }
        let known = WRAPPERS.split(' ').any(|wrapper| wrapper.eq_ignore_ascii_case(name));
        if !known && !after.sees(before("\"'{["))? || !after.may_see(single_argument)? {
            return Ok(false);
        }
        let call = std::mem::take(&mut self.mender.buffer) + "(";
        self.note(Kind::Wrapper.at(self.mender.buffer_at).removing(&call).guess(!known))?;
        self.reach(after);
        self.mender.mode = Mode::Json;
        self.push_paren(Paren::Wrapper).map(|()| true)
    }

    /// `quote` is past a closing quote whose opening one is missing.
    pub(super) fn end_word(&mut self, quote: Option<Window<'a>>) -> Done {
        let buffer = std::mem::take(&mut self.mender.buffer);
        let (word, at) = (buffer.trim_end_matches(is_blank), self.mender.buffer_at);
        let is_key = self.word_is_key();
        self.mender.mode = Mode::Json;
        self.mender.value.token_at = at;
        let whole = before_ellipsis(word).unwrap_or(word);
        if let Some((json, kind)) = literal::read(whole).filter(|_| !is_key && quote.is_none()) {
            let kept = whole.len();
            if let Some(kind) = kind {
                self.note(kind.at(at).removing(whole))?;
            }
            self.put(&json)?;
            self.machine.end_number(self.sink);
            if kept < word.len() {
                self.note(Kind::Ellipsis.at(at + kept).in_container().removing(&word[kept..]))?;
            }
        } else {
            // `[Date]` and `[REDACTED]` may stand for a value that is not shown.
            let may_be_mark = self.machine.text().ends_with('[')
                && self.rest.starts_with(']')
                && (word.starts_with(char::is_uppercase) || may_mean_removed(word));
            self.open_word(word)?;
            let plain =
                !may_be_mark && word.chars().all(|c| is_name_char(c) || "/:#%~*".contains(c));
            self.note(match quote {
                Some(_) => Kind::MissingQuote.at(at).guess(!is_key),
                None if is_key => Kind::UnquotedKey.at(at).guess(!plain),
                None if literal::has_leading_zeros(word) => Kind::LeadingZeros.at(at).guess(true),
                None => Kind::UnquotedValue.at(at).guess(!plain || literal::may_not_be_text(word)),
            })?;
            self.put("\"")?;
        }
        if let Some(after) = quote {
            self.reach(after);
        }
        self.mender.buffer = buffer;
        self.mender.buffer.clear();
        Ok(())
    }

    fn open_word(&mut self, word: &str) -> Done {
        self.put("\"")?;
        self.machine.push_text(word, self.sink);
        Ok(())
    }

    /// The input ends in the word. Says whether it is left cut, and may have been no string.
    pub(super) fn cut_word(&mut self, ended: bool) -> Done<bool> {
        let is_key = self.word_is_key();
        let word = &self.mender.buffer;
        let named = word.ends_with(char::is_alphabetic)
            && word.starts_with(char::is_alphabetic)
            && self.word_is_scalar();
        if !is_key && (ended || self.machine.stack().is_empty() || named && !self.has_bare_values())
        {
            return self.end_word(None).map(|()| false);
        }
        let (word, at) = (std::mem::take(&mut self.mender.buffer), self.mender.buffer_at);
        self.mender.value.token_at = at;
        self.open_word(&word)?;
        self.note(if is_key { Kind::UnquotedKey } else { Kind::UnquotedValue }.at(at))?;
        Ok(!is_key && literal::may_become_scalar(&word))
    }
}
