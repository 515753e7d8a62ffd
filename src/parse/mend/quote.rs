//! Whether a quote ends its string, judged by what follows it.

use super::look::{Gap, Look, Match, Quote, Seen, is_name_char};
use super::string::{Style, Text, bracket_balance, opening};
use super::{Done, Mode, Step};
use crate::parse::{Container, RepairKind as Kind, Sink, State};
use crate::scan::unescape;

pub(super) enum Verdict<'a> {
    Closes,
    /// A plus follows, and then a string of this style, whose text starts here.
    Joins(Style, Look<'a>),
    /// It is text. A close call is followed by something that could be structure.
    Inner {
        close_call: bool,
    },
}

impl<'a, S: Sink> Step<'a, S> {
    /// `look` is past the quote, and past `gap`.
    pub(super) fn verdict(
        &self,
        text: &Text,
        mut look: Look<'a>,
        mut gap: Gap,
    ) -> Seen<Verdict<'a>> {
        let start = look;
        look.blanks(&mut gap)?;
        let next = look.peek()?;
        if next == Some('+') && !gap.comma && !text.quoting {
            let mut after = look;
            after.next()?;
            if after.solid()?.is_none() && after.at_end() {
                return Ok(Verdict::Joins(text.style, after));
            }
            if let Some(style) = opening(&mut after)? {
                return Ok(Verdict::Joins(style, after));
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
                while look.eat_if(|c| matches!(c, ',' | '，' | ';'))?.is_some() {
                    gap.comma = true;
                    look.blanks(&mut gap)?;
                }
                self.ends_value(text, container, look, gap)?
                    || !text.mended && (gap.space || gap.comma) && only_junk_is_left(start)?
            }
        };
        Ok(if closes { Verdict::Closes } else { Verdict::Inner { close_call } })
    }

    fn ends_root(&self, text: &Text, mut look: Look<'a>, gap: Gap) -> Seen<bool> {
        let next = look.peek()?;
        if text.mended {
            return Ok(next.is_none() && !text.quoting);
        }
        if gap.newline || next.is_none_or(|c| !c.is_alphanumeric()) || !look.sees_end()? {
            return Ok(true);
        }
        // Only an input that is one quotation from end to end is read as a string.
        let rest = look.eat_while(|c| !matches!(c, '{' | '[' | '\n'))?.trim_end();
        Ok(!look.rest.trim().is_empty()
            || !rest.ends_with(|c| Quote::of(c).map(Style::Plain) == Some(text.style)))
    }

    fn ends_key(&self, text: &Text, mut look: Look<'a>) -> Seen<bool> {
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
        if Quote::of(next).is_some() {
            return Ok(true);
        }
        look.eat_while(|c| !matches!(c, ':' | ',' | '{' | '}' | '[' | ']' | '\n')).map(|passed| {
            !(look.rest.starts_with(':') && passed.trim_end().ends_with(|c| Quote::of(c).is_some()))
        })
    }

    fn ends_value(
        &self,
        text: &Text,
        container: Container,
        look: Look<'a>,
        gap: Gap,
    ) -> Seen<bool> {
        let sure = !text.mended;
        // The input's last quote never closes a string whose inner quotes were mended.
        let Some(next) = look.peek()? else { return Ok(sure || !look.at_end()) };
        let separated = gap.comma || gap.newline;
        let mut ahead = look;
        match next {
            '}' | ']' => return if sure { Ok(true) } else { self.closers_fit(look) },
            ')' if self.paren().is_some() => return Ok(!text.quoting),
            '`' | '<' if self.marker(&mut ahead)?.is_some_and(|marker| marker.ends_value()) => {
                return Ok(!text.quoting);
            }
            '.' | '…' if ahead.ellipsis()? => {
                return Ok(separated || sure && ahead.before(",}]")? == Match::Yes);
            }
            '.' | '(' if sure && container == Container::Object && aside_before_member(look)? => {
                return Ok(true);
            }
            '\\' if sure && ahead.eat("\\n")? => {
                return Ok(separated || ahead.before("}]")? == Match::Yes);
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
        let quoted = opening(&mut { look })?.is_some();
        if sure && gap.comma && (quoted || container == Container::Array) {
            return Ok(true);
        }
        let found = match container {
            // The start of another object, after this one was torn or left unclosed.
            Container::Object if next == '{' && sure => {
                ahead.next()?;
                ahead.solid()?;
                return Ok(ahead.member(false)? == Match::Yes);
            }
            Container::Object => match look.member(self.mender.value.bare_keys)? {
                Match::No if sure && separated && look.member(true)? == Match::Yes => Match::Yes,
                found => found,
            },
            Container::Array => look.element()?,
        };
        let apart =
            gap.comma || !text.quoting && (gap.space || quoted && sure || sure && next == '{');
        Ok(match found {
            Match::No => false,
            Match::Cut => separated && !text.quoting && (sure || quoted),
            Match::Yes => apart && (sure || separated || container == Container::Object),
        })
    }

    /// Whether a run of closers, and what follows it, suits the open containers.
    fn closers_fit(&self, mut look: Look<'a>) -> Seen<bool> {
        let mut open = self.machine.stack().iter().rev().map(|frame| frame.container).peekable();
        while let Some(&container) = open.peek() {
            match look.solid()? {
                Some(c) if c == container.closer() => open.next(),
                Some(',') => {
                    look.next()?;
                    return Ok(match (look.solid()?, container) {
                        (None, _) => false,
                        (Some('}' | ']'), _) => true,
                        (_, Container::Object) => {
                            look.member(self.mender.value.bare_keys)? != Match::No
                        }
                        (_, Container::Array) => look.element()? != Match::No,
                    });
                }
                _ => return Ok(self.marker(&mut look)?.is_some_and(|marker| marker.ends_value())),
            };
            look.next()?;
        }
        // The root would end here, unless a later quote on the line ends it better.
        if look.before("{[<`")? == Match::Yes {
            return Ok(true);
        }
        let line = look.eat_while(|c| c != '\n')?;
        Ok(!["\"}", "\"]", "\",\"", "\", \""].iter().any(|ending| line.contains(ending))
            && !line.starts_with('"'))
    }

    /// Whether a quote of another kind closes a string that began with `own`.
    pub(super) fn other_quote_closes(
        &self,
        text: &Text,
        own: Quote,
        after: Look<'a>,
    ) -> Seen<bool> {
        if text.quoting_other
            || self.machine.stack().is_empty()
            || after.before(",:}]")? != Match::Yes
        {
            return Ok(false);
        }
        // The string's own quote wins, unless the next one opens something or there is none.
        let mut ahead = after;
        let lost = match ahead.string_rest(own)? {
            Match::Yes => ahead.peek()?.is_some_and(char::is_alphanumeric),
            Match::Cut => {
                after.rest.trim_end().ends_with(self.machine.stack()[0].container.closer())
            }
            Match::No => {
                after.rest[..ahead.at - after.at].ends_with('\n')
                    && ahead.before("\"'“}]")? == Match::Yes
            }
        };
        Ok(lost && self.surely_closes(text, after)?)
    }

    /// Whether the quote that `after` is past would close the string even if it were in doubt.
    pub(super) fn surely_closes(&self, text: &Text, after: Look<'a>) -> Seen<bool> {
        let doubtful = Text { mended: true, ..*text };
        Ok(matches!(self.verdict(&doubtful, after, Gap::default())?, Verdict::Closes))
    }

    /// What follows the string whose text starts at `look`, if that is a short one.
    pub(super) fn next_token_ends(&self, mut look: Look<'a>, quote: Quote) -> Seen<Option<char>> {
        if !look.peek()?.is_some_and(is_name_char) || look.string_rest(quote)? != Match::Yes {
            return Ok(None);
        }
        look.eat_while(char::is_whitespace)?;
        match look.next()? {
            Some(',') => Ok(look.solid()?.and_then(Quote::of).map(|_| ',')),
            other => Ok(other),
        }
    }

    /// If the string lacks its closing quote, so that this one opens the next, splits it there.
    pub(super) fn opens_next(&mut self, text: Text, after: Look<'a>) -> Done<bool> {
        self.opens_next_after(text, after, "")
    }

    /// As [`opens_next`](Self::opens_next), where the machine had taken `between` after the quote.
    pub(super) fn opens_next_after(
        &mut self,
        text: Text,
        after: Look<'a>,
        between: &str,
    ) -> Done<bool> {
        let Style::Plain(quote) = text.style else { return Ok(false) };
        if text.quoting || text.brackets > 1 || self.machine.stack().is_empty() {
            return Ok(false);
        }
        let wanted = match (self.machine.state(), self.next_token_ends(after, quote)?) {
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
        self.mender.mode = Mode::Text(Text::new(text.style));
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
            State::Colon if !spaced && !body.is_empty() && look.starts("\":")? => {
                look.skip(1);
                self.remove(Kind::StrayText, look, true)?;
                self.mender.value.settled = true;
            }
            // `"key:" 1`
            State::Colon if spaced && body.ends_with(':') && look.element()? == Match::Yes => {
                let key = format!("\"{}\":", &body[..body.len() - 1]);
                self.machine.rewind(self.sink);
                self.put(&key)?;
                self.note(Kind::MissingColon.at(self.at).guess(true))?;
            }
            // `[{"a":1},"{"a":2}]`
            State::Next
                if self.machine.last_token() == "\"{\""
                    && self.machine.container() == Some(Container::Array)
                    && self.next_token_ends(look, Quote::Double)? == Some(':')
                    && { look }.eat_through("}")?
                    && !look.eat_through("}\"")? =>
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
        wanted: impl Fn(&crate::parse::Machine) -> bool,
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
    pub(super) fn close_early(&mut self, text: Text, mut own: &str, tail: &str) -> Done {
        let (mut kind, mut backslash) = (Kind::MissingQuote, "");
        if let Some(last) = own.chars().next_back().filter(|c| Quote::of(*c).is_some())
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

/// Whether a full stop or a remark in parentheses is all that comes before the next member.
fn aside_before_member(mut look: Look<'_>) -> Seen<bool> {
    if look.eat("(")? {
        look.eat_while(|c| c.is_alphanumeric() || " .-%/".contains(c))?;
        if !look.eat(")")? {
            return Ok(false);
        }
    }
    look.eat(".")?;
    look.eat(",")?;
    Ok(!look.eat_while(char::is_whitespace)?.is_empty() && look.member(false)? == Match::Yes)
}

/// Whether the input ends in a closer with no quote before it, so that no string can go on.
fn only_junk_is_left(mut look: Look<'_>) -> Seen<bool> {
    let rest = look.eat_while(|c| Quote::of(c).is_none())?;
    Ok(look.at_end() && rest.trim_end().ends_with(['}', ']']))
}
