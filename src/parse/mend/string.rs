//! Strings that the machine cannot read alone.

use super::doubt::{ends_in_separator, last_line};
use super::escaping::Way;
use super::lookahead::{
    Gap, Quote, before, end_of_input, is_newline, quote_mark, text_while, through, upcoming,
};
use super::outside::starts_object;
use super::quote::QuoteRole;
use super::split::after_word;
use super::window::{Decided, Miss, Peeked, Window};
use super::{Done, Mode, Pass};
use crate::json::unescape;
use crate::parse::machine::tail;
use crate::parse::marker::GEMMA_QUOTE;
use crate::parse::omission::{self, Omission};
use crate::parse::{BAD_BYTE, REACH, RepairKind as Kind, State};
use crate::scan;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::tag;
use nom::combinator::value;

/// How a string is delimited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Plain(Quote),
    /// By a run of marks: `\"`, `""`, or Python's three.
    Run(&'static str),
}

pub(super) const DOUBLE: Style = Style::Plain(Quote::Double);
pub(super) const ESCAPED: Style = Style::Run("\\\"");
const GEMMA: Style = Style::Run(GEMMA_QUOTE);

/// What is known about the string under way.
#[derive(Clone, Copy, Debug)]
pub(super) struct OpenString {
    pub(super) style: Style,
    /// A quote inside it has been taken as text.
    pub(super) mended: bool,
    /// The last of those began a quotation, which has not ended.
    pub(super) quoting: bool,
    /// There is only one, and it stands where the next string could start.
    pub(super) may_open_next: bool,
    /// As `quoting`, for double quotes in a string of another kind.
    pub(super) quoting_other: bool,
    /// One of them began or ended no quotation, or could have closed the string.
    pub(super) unsure: bool,
    /// Openers less closers, in the first `counted` bytes of the machine's text.
    pub(super) brackets: isize,
    pub(super) counted: usize,
    /// Where its first raw control character is.
    pub(super) control: Option<usize>,
    /// Its line breaks have a second reading.
    pub(super) doubtful_lines: bool,
    /// A tool removed some of it, and left a notice.
    pub(super) spliced: bool,
    /// Where its first backslash is that starts no escape.
    pub(super) stray_backslash: Option<usize>,
    /// How it is escaped, if a prefix says so.
    pub(super) way: Option<Way>,
}

impl OpenString {
    pub(super) fn new(style: Style) -> Self {
        Self {
            style,
            mended: false,
            quoting: false,
            may_open_next: false,
            quoting_other: false,
            unsure: false,
            brackets: 0,
            counted: 0,
            control: None,
            doubtful_lines: false,
            spliced: false,
            stray_backslash: None,
            way: None,
        }
    }
}

pub(super) fn bracket_balance(text: &[u8]) -> isize {
    let weight = |byte: &u8| match byte {
        b'{' | b'[' | b'(' => 1,
        b'}' | b']' | b')' => -1,
        _ => 0,
    };
    text.iter().map(weight).sum()
}

/// What opens a string: any quote, `\"`, Python's three single quotes, or Gemma's token.
pub(super) fn opening(input: Window<'_>) -> Peeked<'_, Style> {
    // Measured: most calls see a letter or a digit.
    if input.starts_with(|byte| byte.is_ascii_alphanumeric()) {
        return Err(nom::Err::Error(Miss::Other));
    }
    let triple = value(Style::Run("'''"), tag("'''"));
    let runs = alt((value(ESCAPED, tag("\\\"")), triple, value(GEMMA, tag(GEMMA_QUOTE))));
    alt((runs, quote_mark.map(Style::Plain))).parse(input)
}

impl<'a> Pass<'a> {
    pub(super) fn opens_string(&self) -> Decided<Option<(Style, Window<'a>)>> {
        let mut look = self.look();
        Ok(look.attempt(opening)?.ok().map(|style| (style, look)))
    }

    pub(super) fn begin_string(&mut self, style: Style, after: Window<'_>) -> Done {
        self.put("\"")?;
        self.mender.value.token_at = self.at;
        self.note_style(style)?;
        self.reach(after);
        self.enter_string(style);
        Ok(())
    }

    /// Takes over the string that the machine is in. Its source is kept in the buffer.
    pub(super) fn enter_string(&mut self, style: Style) {
        self.begin(Mode::Text(OpenString::new(style)));
        self.mender.buffer.push_str(&self.machine.last_token()[1..]);
    }

    fn note_style(&mut self, style: Style) -> Done {
        let kind = match style {
            Style::Plain(Quote::Double) => return Ok(()),
            Style::Plain(quote) if quote.is_typographic() => Kind::CurlyQuotes,
            Style::Plain(_) | Style::Run("'''") => Kind::SingleQuotes,
            GEMMA => Kind::Tag,
            Style::Run(_) => Kind::EscapedQuotes,
        };
        self.mender.value.single_quotes |= kind == Kind::SingleQuotes;
        self.note(kind.at(self.mender.value.token_at))
    }

    pub(super) fn text(&mut self, mut text: OpenString) -> Done {
        if text.style == GEMMA {
            return self.raw_text(text);
        }
        // Other quotes count only in a string that began with one.
        let bytes = self.rest.as_bytes();
        let run =
            if text.style == DOUBLE { scan::string_run(bytes) } else { scan::loose_run(bytes) };
        let run = self.advance(bytes.len() - run.map_or(0, |(rest, _)| rest.len()));
        self.machine.push_plain(run, self.sink);
        self.mender.buffer.push_str(run);
        let mut after = self.look();
        if let Style::Run(marks) = text.style
            && after.eat(tag(marks))?
        {
            return self.close_string(text, after);
        }
        let Some(c) = after.next()? else { return Ok(()) };
        match (c, Quote::of(c), text.style) {
            ('\\', ..) => return self.escape(text),
            (_, Some(quote), Style::Plain(own)) if quote == own => {
                return self.own_quote(text, c, after);
            }
            (_, Some(other), Style::Plain(own))
                if own != Quote::Double && other != Quote::Backtick =>
            {
                let in_container = !self.machine.stack().is_empty();
                if !text.quoting_other && in_container && after.sees(before(",:}]"))? {
                    if self.own_quote_is_lost(own, after)? && self.surely_closes(&text, after)? {
                        self.note(Kind::MismatchedQuote.at(self.at).guess(true))?;
                        return self.close_string(text, after);
                    }
                    if own.is_typographic() {
                        self.note(Kind::InnerQuote.at(self.at).guess(true))?;
                    }
                }
                text.quoting_other ^=
                    matches!(other, Quote::Double | Quote::CurlyDouble | Quote::Fullwidth);
            }
            // Only the opening quote may have been escaped.
            ('"', _, ESCAPED) => {
                if !text.quoting_other && self.surely_closes(&text, after)? {
                    self.note(Kind::MismatchedQuote.at(self.at).guess(true))?;
                    return self.close_string(text, after);
                }
                text.quoting_other = !text.quoting_other;
            }
            _ if c < ' ' && (c != BAD_BYTE || self.rest.starts_with(c)) => {
                text.control = text.control.or(Some(self.at));
                if c == '\n' {
                    self.raw_line_break(&mut text);
                }
            }
            _ => {}
        }
        self.push_char(c);
        self.reach(after);
        self.mender.mode = Mode::Text(text);
        Ok(())
    }

    /// A string in which nothing is escaped, so that only its closing token ends it.
    fn raw_text(&mut self, text: OpenString) -> Done {
        let run = self.run_until(|byte| byte == b'<');
        self.machine.push_text(run, self.sink);
        let mut after = self.look();
        if after.eat(tag(GEMMA_QUOTE))? {
            return self.close_string(text, after);
        }
        after.next()?.into_iter().for_each(|c| self.push_char(c));
        self.reach(after);
        Ok(())
    }

    /// Looks at the line that a raw line break is about to end.
    fn raw_line_break(&self, text: &mut OpenString) {
        let body = self.string_tail().unwrap_or_default();
        // A reply that was continued closes its fence, or opens it again, in mid-string.
        let line = body.strip_suffix("\\r").unwrap_or(body);
        let fence = line.ends_with("```json")
            || line.strip_suffix("```").is_some_and(|before| {
                self.mender.around.fenced || last_line(before).contains(char::is_alphanumeric)
            });
        text.doubtful_lines |= fence;
        self.weigh_line(text, true);
        text.quoting = false;
    }

    /// Looks for a tool's notice in the string's last line, if a raw break is before or after it.
    fn weigh_line(&self, text: &mut OpenString, break_follows: bool) {
        let near = tail(&self.mender.buffer);
        let line = match near.rsplit_once('\n') {
            Some((_, line)) => line,
            None if break_follows => near,
            None => return,
        };
        if let Some(omission) = omission::in_line(line.trim_end_matches('\r')) {
            text.spliced |= omission == Omission::Sure;
            text.doubtful_lines = true;
        }
    }

    pub(super) fn push_char(&mut self, c: char) {
        let mut bytes = [0; 4];
        let text = c.encode_utf8(&mut bytes);
        self.mender.buffer.push(c);
        match c {
            '"' => self.machine.push_spelled("\\\"", text, self.sink),
            '\n' => self.machine.push_spelled("\\n", text, self.sink),
            _ => self.machine.push_text(text, self.sink),
        }
    }

    /// Brings the count of brackets up to date, which only a doubt about a quote needs.
    pub(super) fn count_brackets(&self, text: &mut OpenString) {
        let len = self.machine.text().len();
        let from =
            text.counted.max(self.machine.token_start()).max(len.saturating_sub(REACH)).min(len);
        text.brackets += bracket_balance(&self.machine.text().as_bytes()[from..]);
        text.counted = len;
    }

    fn own_quote(&mut self, mut text: OpenString, c: char, after: Window<'a>) -> Done {
        if text.mended {
            self.count_brackets(&mut text);
        }
        match self.verdict(&text, after, Gap::default())? {
            QuoteRole::Closes => {
                self.mender.value.ends_in_apostrophe = matches!(c, '\'' | '’')
                    && self.in_word()
                    && after.sees((text_while(|c| c == ' '), end_of_input))?;
                self.close_string(text, after)
            }
            QuoteRole::Joins { style, after, guess } => self.join(text, style, after, guess),
            QuoteRole::Inner { close_call } => {
                let at = self.at;
                if !self.opens_next(text, after)? {
                    self.inner_quote(text, c, at, close_call)?;
                }
                self.reach(after);
                Ok(())
            }
        }
    }

    fn join(&mut self, text: OpenString, style: Style, after: Window<'_>, guess: bool) -> Done {
        let (at, plus) = (self.at, self.take_text(after));
        self.note(Kind::Concatenation.at(at).removing(&plus).guess(guess))?;
        self.mender.mode = Mode::Text(OpenString { style, ..text });
        Ok(())
    }

    fn inner_quote(&mut self, mut text: OpenString, c: char, at: usize, close_call: bool) -> Done {
        let in_word = self.in_word();
        // An apostrophe inside a word has only one reading.
        let apostrophe = in_word && c != '"' && !close_call;
        if !apostrophe {
            text.unsure |= close_call || in_word && !text.quoting;
            text.quoting = !text.quoting && !in_word;
        }
        // In `\\"`, the quote may have been escaped twice.
        text.unsure |= self.machine.text().ends_with('\\');
        text.unsure |= !text.mended && self.follows_odd_key(at);
        text.may_open_next = !text.mended && self.string_tail().is_some_and(ends_in_separator);
        text.mended = true;
        self.note(Kind::InnerQuote.at(at).guess(text.unsure))?;
        self.push_char(c);
        self.mender.mode = Mode::Text(text);
        Ok(())
    }

    fn in_word(&self) -> bool {
        self.machine.text().ends_with(char::is_alphanumeric) && !self.after_escape()
    }

    /// Whether the string so far ends in an escape such as `\n`, whose letter is no letter.
    fn after_escape(&self) -> bool {
        self.machine.text().bytes().rev().nth(1) == Some(b'\\')
    }

    pub(super) fn close_string(&mut self, mut text: OpenString, after: Window<'_>) -> Done {
        if text.control.is_some() {
            self.weigh_line(&mut text, false);
        }
        self.settle_escapes(text)?;
        if text.quoting || text.may_open_next && !text.unsure {
            // A quotation that never ends may have been cut, with this quote its end.
            self.note(Kind::MissingQuote.at(self.at).guess(true))?;
        }
        if self.machine.state() == State::InKey {
            self.weigh_key();
        }
        self.reach(after);
        self.mender.mode = Mode::Json;
        if !text.spliced {
            return self.put("\"");
        }
        // What was removed may have held the string's end, and more members.
        self.note(Kind::Ellipsis.at(self.at).in_container())?;
        if self.machine.state() == State::InKey {
            return self.put("\"");
        }
        let (at, pieces) = (self.mender.value.token_at, self.machine.rewind(self.sink));
        self.note(Kind::MissingValue.at(at).removing(&unescape(&pieces[1..])))?;
        self.put("null")
    }

    pub(super) fn note_control(&mut self, text: OpenString) -> Done {
        text.control.map_or(Ok(()), |at| {
            self.note(Kind::ControlCharacter.at(at).guess(text.doubtful_lines))
        })
    }

    /// The machine closed a string, took `len` more bytes and is stuck. Says whether that quote
    /// was no closing one after all.
    pub(super) fn string_goes_on(&mut self, len: usize, gap: Gap) -> Done<bool> {
        let mut text = OpenString::new(DOUBLE);
        let look = self.look();
        if self.machine.last_token() == "\"\"" && self.opens_with_run(look)? {
            return Ok(true);
        }
        let verdict = self.verdict(&text, look, gap)?;
        let close_call = match verdict {
            QuoteRole::Closes => return Ok(false),
            QuoteRole::Joins { style, after, guess } => {
                self.machine.reopen(len, self.sink);
                self.enter_string(DOUBLE);
                return self.join(text, style, after, guess).map(|()| true);
            }
            QuoteRole::Inner { close_call } => close_call,
        };
        // The choice below must not wait once the string has been reopened.
        look.sees(after_word(Quote::Double))?;
        let between = self.machine.reopen(len, self.sink);
        self.enter_string(DOUBLE);
        if len > 0 && self.machine.state() != State::InKey
            || !self.opens_next_after(text, look, &between)?
        {
            let at = self.at - len - 1;
            self.inner_quote(text, '"', at, close_call)?;
            if let (Mode::Text(now), Some(index)) =
                (self.mender.mode, between.find(|c| is_newline(c) || c == '\t'))
            {
                text = OpenString { control: Some(at + 1 + index), ..now };
                if between.contains('\n') {
                    self.raw_line_break(&mut text);
                }
                self.mender.mode = Mode::Text(text);
            }
            self.machine.push_text(&between, self.sink);
            self.mender.buffer.push_str(&between);
        }
        Ok(true)
    }

    /// After `""`: Python's triple quotes, or quotes that were doubled as in CSV.
    fn opens_with_run(&mut self, mut look: Window<'a>) -> Done<bool> {
        let is_key = self.machine.state() == State::Colon;
        let marks = if look.eat(tag("\""))? {
            "\"\"\""
        } else if is_key && look.peek()?.is_some_and(char::is_alphanumeric)
            || self.mender.value.doubled_quotes
        {
            "\"\""
        } else {
            return Ok(false);
        };
        let mut inside = look;
        if self.machine.stack().is_empty()
            && inside.eat((upcoming, tag("{")))?
            && starts_object(inside)?
        {
            // They stand for a fence.
            return self.demote().map(|()| true);
        }
        let mut ahead = look;
        let closed = ahead.read(through(marks))?;
        // Four quotes are a string that starts with a docstring, unless the next three end a value.
        let docstring =
            marks.len() == 3 && look.sees(tag("\""))? && !(closed && ahead.sees(before(",}]"))?);
        if docstring || !closed && (ahead.at_end() || marks.len() == 2) {
            return Ok(false);
        }
        let begins_doubling = marks.len() == 2 && !self.mender.value.doubled_quotes;
        // CSV doubles every quote. Next to single ones, the inner pair may be text.
        let single_next =
            begins_doubling && ahead.read(through("\""))? && !ahead.sees(tag("\""))?;
        self.mender.value.doubled_quotes |= begins_doubling;
        self.machine.reopen(0, self.sink);
        if single_next || begins_doubling && self.before_token().contains('"') {
            self.note(Kind::InnerQuote.at(self.at - 1).guess(true))?;
        }
        self.note_style(Style::Run(marks))?;
        self.reach(look);
        self.enter_string(Style::Run(marks));
        Ok(true)
    }
}
