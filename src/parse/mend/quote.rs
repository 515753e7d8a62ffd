//! Whether a quote ends its string, judged by what follows it.

use super::lookahead::{
    Gap, Quote, before, blanks, element, ellipsis, end_of_input, is_name_char, is_quote, member,
    one_of, quote_mark, string_rest, text_while, through, upcoming,
};
use super::string::{OpenString, Style, bracket_balance, opening};
use super::window::{Decided, Lookahead, Miss, Peeked, Window, satisfy};
use super::{Done, Mode, Pass};
use crate::json::unescape;
use crate::parse::{Container, Machine, RepairKind as Kind, State};
use nom::branch::alt;
use nom::bytes::streaming::{tag, take_while1};
use nom::combinator::{opt, peek, value, verify};
use nom::sequence::{preceded, terminated};
use nom::{Input, Parser};

pub(super) enum QuoteRole<'a> {
    Closes,
    /// A plus follows, and then a string of this style, whose text starts here.
    Joins(Style, Window<'a>),
    /// It is text. A close call is followed by something that could be structure.
    Inner {
        close_call: bool,
    },
}

impl<'a> Pass<'a> {
    /// `look` is past the quote, and past `gap`.
    pub(super) fn verdict(
        &self,
        text: &OpenString,
        mut look: Window<'a>,
        mut gap: Gap,
    ) -> Decided<QuoteRole<'a>> {
        let start = look;
        gap = look.read(blanks(gap))?;
        let next = look.peek()?;
        if next == Some('+') && !gap.comma && !text.quoting {
            let mut after = look;
            after.next()?;
            if after.read(upcoming)?.is_none() && after.at_end() {
                return Ok(QuoteRole::Joins(text.style, after));
            }
            if let Ok(style) = after.attempt(opening)? {
                return Ok(QuoteRole::Joins(style, after));
            }
        }
        let close_call = gap.comma || next.is_some_and(|c| matches!(c, ',' | ':' | '}' | ']'));
        let is_key = matches!(self.machine.state(), State::InKey | State::Colon);
        let closes = match self.machine.container() {
            // Inside both a quotation and brackets, as in embedded JSON or a call.
            _ if text.quoting && text.brackets > 0 => false,
            None => self.ends_root(text, look, gap)?,
            Some(_) if is_key => self.ends_key(text, look)?,
            Some(container) => {
                while look.eat(one_of(",，;"))? {
                    gap.comma = true;
                    gap = look.read(blanks(gap))?;
                }
                self.ends_value(text, container, look, gap)?
                    || !text.mended && (gap.space || gap.comma) && start.sees(junk_to_the_end)?
            }
        };
        Ok(if closes { QuoteRole::Closes } else { QuoteRole::Inner { close_call } })
    }

    fn ends_root(&self, text: &OpenString, mut look: Window<'a>, gap: Gap) -> Decided<bool> {
        let next = look.peek()?;
        if text.mended {
            return Ok(next.is_none() && !text.quoting);
        }
        if gap.newline || next.is_none_or(|c| !c.is_alphanumeric()) || !look.sees_end()? {
            return Ok(true);
        }
        // Only an input that is one quotation from end to end is read as a string.
        let rest = look.read(text_while(|c| !matches!(c, '{' | '[' | '\n')))?.trim_end();
        Ok(!look.rest.trim().is_empty()
            || !rest.ends_with(|c| Quote::of(c).map(Style::Plain) == Some(text.style)))
    }

    fn ends_key(&self, text: &OpenString, mut look: Window<'a>) -> Decided<bool> {
        let Some(next) = look.peek()? else { return Ok(!text.mended) };
        if matches!(next, ':' | '=' | '：') {
            return Ok(true);
        }
        if text.mended {
            return Ok(false);
        }
        if self.last_short_string().is_some_and(|key| self.split_key(&unescape(key)).is_some()) {
            return Ok(false);
        }
        // The colon or the value may be what is missing, unless a later quote has the colon.
        if is_quote(next) {
            return Ok(true);
        }
        let passed = look.read(text_while(|c| !":,{}[]\n".contains(c)))?;
        Ok(!(look.rest.starts_with(':') && passed.trim_end().ends_with(is_quote)))
    }

    fn ends_value(
        &self,
        text: &OpenString,
        container: Container,
        look: Window<'a>,
        gap: Gap,
    ) -> Decided<bool> {
        let sure = !text.mended;
        // The input's last quote never closes a string whose inner quotes were mended.
        let Some(next) = look.peek()? else { return Ok(sure || !look.at_end()) };
        let separated = gap.comma || gap.newline;
        let mut ahead = look;
        match next {
            '}' | ']' => return if sure { Ok(true) } else { self.closers_fit(look) },
            ')' if self.paren().is_some() => return Ok(!text.quoting),
            '`' | '<' if self.ends_here(ahead)? => {
                return Ok(!text.quoting);
            }
            '.' | '…' if ahead.eat(ellipsis)? => {
                return Ok(separated || sure && ahead.sees(before(",}]"))?);
            }
            '.' | '('
                if sure && container == Container::Object && look.sees(aside_before_member)? =>
            {
                return Ok(true);
            }
            '\\' if sure && ahead.eat(tag("\\n"))? => {
                return Ok(separated || ahead.sees(before("}]"))?);
            }
            ':' => {
                return Ok(sure
                    && container == Container::Array
                    && !gap.comma
                    && self.last_short_string().is_some());
            }
            '\0' => return Ok(sure),
            _ => {}
        }
        let quoted = look.sees(opening)?;
        if sure && gap.comma && (quoted || container == Container::Array) {
            return Ok(true);
        }
        let found = match container {
            // The start of another object, after this one was torn or left unclosed.
            Container::Object if next == '{' && sure => {
                return look.sees((tag("{"), upcoming, member(false)));
            }
            Container::Object => match { look }.attempt(member(self.mender.value.bare_keys))? {
                Err(Miss::Other) if sure && separated && look.sees(member(true))? => Ok(()),
                found => found.map(drop),
            },
            Container::Array => { look }.attempt(element)?,
        };
        let apart =
            gap.comma || !text.quoting && (gap.space || quoted && sure || sure && next == '{');
        Ok(match found {
            Err(Miss::Other) => false,
            Err(Miss::Cut) => separated && !text.quoting && (sure || quoted),
            Ok(()) => apart && (sure || separated || container == Container::Object),
        })
    }

    /// Whether a run of closers, and what follows it, suits the open containers.
    fn closers_fit(&self, mut look: Window<'a>) -> Decided<bool> {
        let mut open = self.machine.stack().iter().rev().map(|frame| frame.container).peekable();
        while let Some(&container) = open.peek() {
            match look.read(upcoming)? {
                Some(c) if c == container.closer() => open.next(),
                Some(',') => {
                    look.next()?;
                    return Ok(match (look.read(upcoming)?, container) {
                        (None, _) => false,
                        (Some('}' | ']'), _) => true,
                        (_, Container::Object) => {
                            look.may_see(member(self.mender.value.bare_keys))?
                        }
                        (_, Container::Array) => look.may_see(element)?,
                    });
                }
                _ => return Ok(self.ends_here(look)?),
            };
            look.next()?;
        }
        // The root would end here, unless a later quote on the line ends it better.
        if look.sees(before("{[<`"))? {
            return Ok(true);
        }
        let line = look.read(text_while(|c| c != '\n'))?;
        Ok(!["\"}", "\"]", "\",\"", "\", \""].iter().any(|ending| line.contains(ending))
            && !line.starts_with('"'))
    }

    /// Whether a quote of another kind closes a string that began with `own`.
    pub(super) fn other_quote_closes(
        &self,
        text: &OpenString,
        own: Quote,
        after: Window<'a>,
    ) -> Decided<bool> {
        if text.quoting_other || self.machine.stack().is_empty() || !after.sees(before(",:}]"))? {
            return Ok(false);
        }
        // The string's own quote wins, unless the next one opens something or there is none.
        let mut ahead = after;
        let lost = match ahead.attempt(string_rest(own))?.and_then(|closed| closed) {
            Ok(()) => ahead.peek()?.is_some_and(char::is_alphanumeric),
            Err(Miss::Cut) => {
                after.rest.trim_end().ends_with(self.machine.stack()[0].container.closer())
            }
            Err(Miss::Other) => {
                after.rest[..ahead.at - after.at].ends_with('\n') && ahead.sees(before("\"'“}]"))?
            }
        };
        Ok(lost && self.surely_closes(text, after)?)
    }

    /// Whether the quote that `after` is past would close the string even if it were in doubt.
    pub(super) fn surely_closes(&self, text: &OpenString, after: Window<'a>) -> Decided<bool> {
        let doubtful = OpenString { mended: true, ..*text };
        Ok(matches!(self.verdict(&doubtful, after, Gap::default())?, QuoteRole::Closes))
    }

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
        if text.quoting || text.brackets > 1 || self.machine.stack().is_empty() {
            return Ok(false);
        }
        let wanted = match (self.machine.state(), { after }.attempt(after_word(quote))?.ok()) {
            (State::InKey, _) => None,
            (_, Some(':')) => Some(State::InKey),
            (_, Some(',' | ']')) => Some(State::InString),
            _ => return Ok(false),
        };
        let Some(body) = self.last_short_string().map(|body| unescape(body).into_owned()) else {
            return Ok(false);
        };
        let split = match wanted {
            None => self.split_key(&body),
            Some(state) => self.split_value(&body, "\"", |probe| probe.state() == state),
        };
        let Some((own, tail)) = split else { return Ok(false) };
        self.close_early(text, own, &tail)?;
        self.machine.push_text(between, self.sink);
        self.mender.value.token_at = after.at - between.len() - 1;
        self.mender.mode = Mode::Text(OpenString::new(text.style));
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
    fn split_key<'b>(&self, body: &'b str) -> Option<(&'b str, String)> {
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
            if last == '"' && !text.mended && text.style == Style::Plain(Quote::Double) {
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

/// A full stop or a remark in parentheses, and then the next member: `(roughly), "unit":`.
fn aside_before_member(input: Window<'_>) -> Peeked<'_> {
    let remark = (tag("("), text_while(|c| c.is_alphanumeric() || " .-%/".contains(c)), tag(")"));
    let stop = (opt(remark), opt(tag(".")), opt(tag(",")), take_while1(char::is_whitespace));
    value((), (stop, member(false))).parse(input)
}

/// The rest of the input, if it ends in a closer and has no quote that could end a string: `junk}`.
fn junk_to_the_end(input: Window<'_>) -> Peeked<'_, &str> {
    let junk = terminated(text_while(|c| !is_quote(c)), end_of_input);
    verify(junk, |junk: &str| junk.trim_end().ends_with(['}', ']'])).parse(input)
}
