//! Strings that the machine cannot read alone.

use super::doubt::{self, Evidence};
use super::lookahead::{
    Quote, bare_scalar, before, end_of_input, is_blank, is_quote, member, name, next_member,
    one_of, quote_mark, starts_object, text_while, through, upcoming,
};
use super::pass::{Done, Pass};
use super::reading::beam::{Choice, Move, Text};
use super::reading::costs;
use super::reading::place::Place;
use super::reading::quotes::completed;
use super::reading::shape::{Shape, is_odd_key};
use super::state::{Mode, OpenString};
use super::token::{DOUBLE, ESCAPED, GEMMA, Style, gap, opening};
use super::window::{Decided, Peeked, Window};
use crate::json::{floor_boundary, unescape};
use crate::parse::decode::BAD_BYTE;
use crate::parse::kind::RepairKind as Kind;
use crate::parse::limits::{REACH, tail};
use crate::parse::machine::{Container, State};
use crate::parse::marker::GEMMA_QUOTE;
use crate::parse::omission::{self, Omission};
use crate::scan;
use nom::bytes::streaming::tag;
use nom::combinator::not;
use nom::sequence::preceded;
use nom::{Input, Parser};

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
        if !self.mender.buffer.is_empty() {
            self.mender.buffer_at = self.mender.value.token_at + 1;
        }
    }

    fn note_style(&mut self, style: Style) -> Done {
        style.repair().map_or(Ok(()), |kind| self.note(kind.at(self.mender.value.token_at)))
    }

    pub(super) fn text(&mut self, mut string: OpenString) -> Done {
        let style = string.text.style;
        if style == GEMMA {
            return self.raw_text(string);
        }
        // Other quotes count only in a string that began with one.
        let bytes = self.rest.as_bytes();
        let run = if style == DOUBLE { scan::string_run(bytes) } else { scan::loose_run(bytes) };
        let run = self.advance(bytes.len() - run.map_or(0, |(rest, _)| rest.len()));
        self.machine.push_plain(run, self.sink);
        self.mender.buffer.push_str(run);
        let mut after = self.look();
        if let Style::Run(marks) = style
            && after.eat(tag(marks))?
        {
            self.reach(after);
            return self.close_string(string);
        }
        let Some(c) = after.next()? else { return Ok(()) };
        let may_close = match (Quote::of(c), style) {
            // A writer that does not escape backslashes may end a string in one.
            (None, DOUBLE) if c == '\\' && after.sees(tag("\""))? => {
                let (beyond, habits) = (after.take_from(1), self.mender.value.habits);
                match string.stray_backslash {
                    Some(_) => beyond.sees(before(",}]\r\n"))?,
                    None => beyond.sees(next_member(habits.has(Kind::UnquotedKey)))?,
                }
            }
            (Some(quote), Style::Plain(own)) if quote == own => true,
            // Only the opening quote may have been escaped, or of another kind.
            (Some(Quote::Double), ESCAPED) => after.sees(before(",:}]"))?,
            (Some(quote), Style::Plain(_)) => {
                quote != Quote::Backtick && after.sees(before(",:}]"))?
            }
            _ => false,
        };
        if may_close
            && (self.machine.container().is_some() || Quote::of(c).map(Style::Plain) == Some(style))
        {
            return self.quote(string, c, after);
        }
        if c == '\\' {
            return self.escape(string);
        }
        if c != BAD_BYTE || self.rest.starts_with(c) {
            self.push_source(&mut string, c, self.at);
        } else {
            self.push_char(c);
        }
        self.reach(after);
        self.mender.mode = Mode::Text(string);
        Ok(())
    }

    /// A string in which nothing is escaped, so that only its closing token ends it.
    fn raw_text(&mut self, string: OpenString) -> Done {
        let run = self.run_until(|byte| byte == b'<');
        self.machine.push_text(run, self.sink);
        self.mender.buffer.push_str(run);
        let mut after = self.look();
        if after.eat(tag(GEMMA_QUOTE))? {
            self.reach(after);
            return self.close_string(string);
        }
        after.next()?.into_iter().for_each(|c| self.push_char(c));
        self.reach(after);
        Ok(())
    }

    /// Adds `c`, which is at `at` in the input and may be a control character, to the string.
    fn push_source(&mut self, string: &mut OpenString, c: char, at: usize) {
        if c < ' ' {
            string.control.get_or_insert(at);
        }
        if c == '\n' {
            self.weigh_line(string, true);
            string.text.has_raw_lines = true;
            self.mender.value.habits.add(Kind::ControlCharacter);
        }
        self.push_char(c);
    }

    /// Looks for a fence or a tool's notice in the string's last line, if a raw break is before or
    /// after it.
    fn weigh_line(&self, string: &mut OpenString, break_follows: bool) {
        let near = tail(&self.mender.buffer);
        let line = match near.rsplit_once('\n') {
            Some((_, line)) => line.trim_end_matches('\r'),
            None if break_follows => near.trim_end_matches('\r'),
            None => return,
        };
        // A reply that was continued closes its fence, or opens it again, in mid-string.
        let closes_fence =
            |before: &str| self.mender.around.fenced || before.contains(char::is_alphanumeric);
        let fence = line.ends_with("```json") || line.strip_suffix("```").is_some_and(closes_fence);
        let omission = omission::in_line(line);
        string.spliced |= omission == Some(Omission::Sure);
        string.doubtful_lines |= omission.is_some() || fence && break_follows;
    }

    /// Brings the shape of `string` up to the end of its `source`.
    fn follow(string: &mut OpenString, source: &str) {
        let from = string.followed.max(floor_boundary(source, source.len().saturating_sub(REACH)));
        if from > string.followed {
            string.text.shape = Shape::default();
        }
        string.text.shape.follow(source.get(from..).unwrap_or_default(), string.text.style.quote());
        string.followed = source.len();
    }

    /// Takes `c`, a quote or the backslash before one, which may end the string. `after` is past it.
    fn quote(&mut self, mut string: OpenString, mut c: char, mut after: Window<'a>) -> Done {
        let style = string.text.style;
        let is_own = Quote::of(c).map(Style::Plain) == Some(style);
        let is_last = after.sees((text_while(is_blank), end_of_input))?;
        Self::follow(&mut string, &self.mender.buffer);
        let choice = if is_own && self.closes_plainly(string.text, after)? {
            Choice::certain(Move::Close)
        } else if is_own && self.is_plainly_text(string.text, c, after)? {
            Choice::certain(Move::Inner)
        } else if is_last
            && is_own
            && string.text.has_raw_quotes
            && self.machine.container().is_some()
        {
            // The input may have been cut just after an inner quote.
            self.push_char(c);
            self.reach(after);
            self.mender.mode = Mode::Text(OpenString { has_last_quote: true, ..string });
            return Ok(());
        } else {
            let mut text = string.text;
            if c == '\\' {
                (text.shape.escaped, c, after) = (true, '"', after.take_from(1));
            }
            match is_own || !text.shape.quoting_other {
                true => self.choose(text, &self.mender.buffer, c, after, None)?,
                false => Choice::certain(Move::Inner),
            }
        };
        self.mender.search_steps += choice.steps;
        self.mender.value.ends_in_apostrophe = is_last
            && matches!(c, '\'' | '’')
            && self.mender.buffer.ends_with(char::is_alphanumeric);
        let at = self.at;
        match (choice.first, self.rest.starts_with('\\')) {
            (Move::Close, true) => {
                self.push_char('\\');
                self.note(Kind::InvalidEscape.at(at).guess(true))?;
            }
            (Move::Close, _) if !is_own => self.note(Kind::MismatchedQuote.at(at).guess(true))?,
            (_, true) => {
                if choice.guess {
                    self.note(Kind::InvalidEscape.at(at).guess(true))?;
                }
                self.mender.mode = Mode::Text(string);
                return self.escape(string);
            }
            _ if !is_own => {
                // No language writes curly quotes, so their writer may mix them with others anywhere.
                if choice.guess
                    || style.quote().is_typographic() && !string.text.shape.quoting_other
                {
                    self.note(Kind::InnerQuote.at(at).guess(true))?;
                }
                self.push_char(c);
                self.reach(after);
                self.mender.mode = Mode::Text(string);
                return Ok(());
            }
            _ => {}
        }
        self.reach(after);
        self.make(Choice { guess: choice.guess && is_own, ..choice }, string, (c, at), "")
    }

    /// Whether the quote that `after` is past is followed by just what its language would have there.
    /// If its string has no unescaped quote, it then closes it with no search, as it does for the
    /// machine. So well-formed Python and JavaScript are never read in another way.
    fn closes_plainly(&self, text: Text, mut after: Window<'_>) -> Decided<bool> {
        let is_key = matches!(self.machine.state(), State::InKey | State::Colon);
        let Some(container) = self.machine.container() else { return Ok(false) };
        // The machine has taken the comma too, and a child or a closer of another language is next.
        let look = self.look();
        // The first bare key may be code that a quotation is in: `"f({a: \"b", c: 1})"`.
        let may_be_code = text.shape.quoting
            && !self.mender.value.habits.has(Kind::UnquotedKey)
            && look.starts_with(|byte| byte != b'\'');
        let is_foreign = match self.machine.state() {
            State::Key => look.sees(tag("}"))? || !may_be_code && look.sees(foreign_key)?,
            State::Value => look.sees(one_of("]'“‘/#"))? || look.sees(bare_scalar)?,
            _ => false,
        };
        if is_foreign {
            return Ok(true);
        }
        if text.has_raw_quotes || text.style == DOUBLE && text.shape.end_cost() > 0 {
            return Ok(false);
        }
        if is_key {
            return after.sees(tag(":"));
        }
        let gap = after.read(gap)?;
        if !after.eat(tag(","))? && !gap.newline {
            return Ok(after.peek()? == Some(container.closer()));
        }
        Ok(match after.read(upcoming)? {
            None => true,
            Some(next) if next == container.closer() || text.style.ends_at(next) => true,
            Some(next) if container == Container::Array => !gap.newline && next != '\\',
            Some(_) => after.may_see(member(true))?,
        })
    }

    /// Whether `quote`, in a value that has unescaped quotes already, has no other reading worth a
    /// search: it opens a quotation that starts with a word, or is deep in a run of quotes.
    fn is_plainly_text(&self, text: Text, quote: char, mut after: Window<'_>) -> Decided<bool> {
        if !text.has_raw_quotes
            || self.machine.state() == State::InKey
            || self.machine.stack().is_empty()
        {
            return Ok(false);
        }
        let source = &self.mender.buffer;
        Ok(match after.next()? {
            Some(next) if next == quote => {
                source.chars().rev().take_while(|c| *c == quote).nth(3).is_some()
                    && after.peek()? == Some(quote)
            }
            Some(next) if next.is_alphabetic() => {
                let before = source.strip_suffix(' ').unwrap_or(source);
                !text.shape.quoting
                    && before.ends_with(|c: char| c.is_alphanumeric() || "=(:".contains(c))
            }
            _ => false,
        })
    }

    /// Chooses what `quote` is, which `after` is past. `joined` is the string before this key, had
    /// that gone on, and what it would have cost.
    fn choose(
        &self,
        text: Text,
        source: &str,
        quote: char,
        after: Window<'_>,
        joined: Option<(Text, costs::Cost)>,
    ) -> Decided<Choice> {
        if self.machine.stack().is_empty() {
            return choose_at_root(text, after);
        }
        let is_key = matches!(self.machine.state(), State::InKey | State::Colon);
        let place =
            Place::of(self.machine).with(if is_key { State::InKey } else { State::InString });
        let mut search = self.search(after, place);
        if let Some((text, cost)) = joined {
            search.or_rejoin(text, cost)?;
        }
        let choice = search.at_quote(text, source, quote)?.unwrap_or(Choice::certain(Move::Close));
        // A string can only be shortened while the machine has all of it.
        let shortens = matches!(choice.first, Move::Split { .. })
            && !self.machine.holds(self.machine.token_start());
        Ok(if shortens { Choice { first: Move::Inner, ..choice } } else { choice })
    }

    /// Makes the move of `choice` for a quote and its offset. The quote has been passed, and so has
    /// the text `between` it and the rest of the input.
    fn make(
        &mut self,
        choice: Choice,
        mut string: OpenString,
        (quote, at): (char, usize),
        between: &str,
    ) -> Done {
        match choice.first {
            Move::Inner => {
                // In `\\"`, the quote may have been escaped twice.
                let guess = choice.guess || self.mender.buffer.ends_with('\\');
                self.note(Kind::InnerQuote.at(at).guess(guess))?;
                self.push_char(quote);
                (string.text.has_raw_quotes, string.odd_quotes) = (true, !string.odd_quotes);
            }
            Move::Join { style, text_at } => {
                let (at, plus) =
                    (self.at, self.take_text(self.look().take_from(text_at - self.at)));
                self.note(Kind::Concatenation.at(at).removing(&plus).guess(choice.guess))?;
                string.text.style = style;
                self.mender.mode = Mode::Text(string);
                return Ok(());
            }
            Move::Split { tail } => {
                self.close_early(string, tail, 0)?;
                self.put("\"")?;
                string = self.next_string(string, at);
            }
            Move::Unquote => {
                let (is_key, opened_at) =
                    (self.machine.state() == State::InKey, self.mender.value.token_at);
                let stray = self.machine.rewind(self.sink);
                let stray = if is_key { &stray } else { "\"" };
                let note = Kind::StrayText.at(opened_at).removing(stray).guess(true);
                self.note(if is_key { note.in_container() } else { note })?;
                self.put(if is_key { "\"" } else { "{\"" })?;
                string = self.next_string(string, at);
            }
            _ => {
                if choice.guess {
                    self.note(Kind::DoubtfulEnd.at(at).guess(true))?;
                }
                return self.close_string(string);
            }
        }
        for (index, c) in between.char_indices() {
            self.push_source(&mut string, c, at + 1 + index);
        }
        self.mender.mode = Mode::Text(string);
        Ok(())
    }

    /// The string that the quote at `at` has just opened, in the style of the `last`.
    fn next_string(&mut self, last: OpenString, at: usize) -> OpenString {
        self.mender.value.token_at = at;
        self.enter_string(last.text.style);
        OpenString::new(last.text.style)
    }

    /// Ends the string under way, whose closing quote is missing, before the last `json` and then
    /// `dropped` bytes of its source. Goes on with the first of those as JSON.
    pub(super) fn close_early(
        &mut self,
        mut string: OpenString,
        json: usize,
        dropped: usize,
    ) -> Done {
        let source = &mut self.mender.buffer;
        let mut tail = source.split_off(source.len() - json - dropped);
        tail.truncate(json);
        let mut kind = Kind::MissingQuote;
        if let Some(last) = source.chars().next_back().filter(|c| is_quote(*c))
            && source.matches(last).count() % 2 == 1
            && !source.contains(['“', '‘'])
            && !string.text.has_raw_quotes
        {
            source.pop();
            // That was the closing quote after all, of another kind or after a backslash.
            kind = if source.ends_with('\\') { Kind::InvalidEscape } else { Kind::MismatchedQuote };
        }
        string.control = string.control.filter(|_| source.contains(|c| c < ' '));
        self.settle_escapes(string, true)?;
        self.note(kind.at(self.at.saturating_sub(json + dropped + 1)).guess(true))?;
        self.mender.mode = Mode::Json;
        self.put("\"")?;
        self.put(&completed(&tail))
    }

    /// Ends the string under way, whose closing quote has been passed.
    pub(super) fn close_string(&mut self, mut string: OpenString) -> Done {
        if string.text.has_raw_lines {
            self.weigh_line(&mut string, false);
        }
        let is_key = self.machine.state() == State::InKey;
        let is_odd = is_key && is_odd_key(tail(&self.mender.buffer));
        if is_odd {
            self.doubt_strings(self.mender.value.token_at, Evidence::Fair);
        }
        // It may be a whole member that lacks its colon, and the next key.
        if string.text.has_raw_quotes && (is_odd || is_key && self.mender.buffer.contains(',')) {
            self.note(Kind::InnerQuote.at(self.mender.value.token_at).guess(true))?;
        }
        // One of its own two quotes may have been typed twice.
        let (source, is_own) = (&self.mender.buffer, |c| string.text.style.ends_at(c));
        let ends_raw = source.strip_suffix(is_own).is_some_and(|rest| !rest.ends_with('\\'));
        if string.odd_quotes && (source.starts_with(is_own) || ends_raw) {
            self.note(Kind::DoubtfulEnd.at(self.at - 1).guess(true))?;
        }
        self.settle_escapes(string, false)?;
        self.mender.mode = Mode::Json;
        self.mender.value.odd_quotes = string.odd_quotes;
        if !string.spliced {
            return self.put("\"");
        }
        // What was removed may have held the string's end, and more members.
        self.note(Kind::Ellipsis.at(self.at).in_container())?;
        if is_key {
            return self.put("\"");
        }
        let (at, pieces) = (self.mender.value.token_at, self.machine.rewind(self.sink));
        self.note(Kind::MissingValue.at(at).removing(&unescape(&pieces[1..])))?;
        self.put("null")
    }

    /// The machine closed a string, took `len` more bytes and is stuck. Reads that quote again, and
    /// says whether the next step must start afresh.
    pub(super) fn string_goes_on(&mut self, len: usize) -> Done<bool> {
        let look = self.look();
        if self.machine.last_token() == "\"\"" && self.opens_with_run(look)? {
            return Ok(true);
        }
        let token = self.machine.last_token();
        let (body, between) = token[1..].split_at(token.len() - len - 1);
        let Some(source) = body.strip_suffix('"') else { return Ok(false) };
        let text = Text { shape: doubt::shape_of(source), ..Text::new(DOUBLE) };
        let joined = [between, look.rest].concat();
        let after = look.widened(&joined);
        let choice = match self.closes_plainly(text, after)? {
            true => Choice::certain(Move::Close),
            false => self.choose(text, source, '"', after, self.as_more_of_last_string())?,
        };
        self.mender.search_steps += choice.steps;
        let at = self.at.saturating_sub(len + 1);
        match choice.first {
            Move::Rejoin if self.machine.join_key_to_string(self.sink) => {
                self.note(Kind::InnerQuote.at(self.mender.value.token_at).guess(true))?;
            }
            Move::Close | Move::Rejoin => {
                if self.machine.stack().is_empty() {
                    return Ok(false);
                }
                self.mender.value.settled = true;
                if choice.guess {
                    self.doubt_last_token(at)?;
                }
            }
            _ => {
                let between = self.machine.reopen(len, self.sink);
                self.enter_string(DOUBLE);
                self.make(choice, OpenString::new(DOUBLE), ('"', at), &between)?;
            }
        }
        Ok(true)
    }

    /// Reports that the last key or string, which is closed, may have gone on.
    fn doubt_last_token(&mut self, at: usize) -> Done {
        if self.machine.state() == State::Colon {
            return self.note(Kind::DoubtfulEnd.at(at).guess(true));
        }
        self.doubt_strings(at, Evidence::Strong);
        Ok(())
    }

    /// If the last token is a key after a string and a comma, reads the three as one string so far:
    /// `"split(",")"`. Gives that, and how much more it costs.
    fn as_more_of_last_string(&self) -> Option<(Text, costs::Cost)> {
        let (json, key) = (self.machine.text(), self.machine.token_start());
        let (start, end) =
            doubt::last_string(&json[..key]).filter(|_| self.machine.state() == State::Colon)?;
        let key_end = json.trim_ascii_end().len() - 1;
        if json[end + 1..key].trim_ascii() != "," || key_end - end > REACH {
            return None;
        }
        let mut shape = doubt::shape_of(&json[start.map_or(0, |at| at + 1)..end]);
        let saved = shape.end_cost();
        let cost = costs::first_raw_quote(self.mender.value.habits)
            + doubt::go_on(&mut shape, &json[end..key_end]);
        Some((Text { shape, has_raw_quotes: true, ..Text::new(DOUBLE) }, cost - saved))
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
        if single_next
            || begins_doubling
                && tail(&self.machine.text()[..self.machine.token_start()]).contains('"')
        {
            self.note(Kind::InnerQuote.at(self.at - 1).guess(true))?;
        }
        self.note_style(Style::Run(marks))?;
        self.reach(look);
        self.enter_string(Style::Run(marks));
        Ok(true)
    }
}

/// A key and its colon as Python or JavaScript writes them: `'city':`, `city:`.
fn foreign_key(input: Window<'_>) -> Peeked<'_, char> {
    preceded((not(tag("\\")), not(preceded(name, quote_mark))), member(true)).parse(input)
}

/// What a quote is in a string that is a whole value, where no structure can tell. `after` is past it.
fn choose_at_root(text: Text, after: Window<'_>) -> Decided<Choice> {
    let mut look = after;
    let gap = look.read(gap)?;
    let next = look.peek()?;
    if !text.has_raw_quotes && look.eat((tag("+"), upcoming))? {
        let style = if look.at_end() { Ok(text.style) } else { look.attempt(opening)? };
        let first = style.map_or(Move::Close, |style| Move::Join { style, text_at: look.at });
        let guess = style.is_ok() && (!gap.space || text.shape.end_cost() > costs::MARGIN);
        return Ok(Choice { guess, ..Choice::certain(first) });
    }
    let closes = if text.has_raw_quotes {
        next.is_none() && !text.shape.quoting
    } else if gap.newline || next.is_none_or(|c| !c.is_alphanumeric()) || !look.sees_end()? {
        true
    } else {
        // Only an input that is one quotation from end to end is read as a string.
        let rest = look.read(text_while(|c| !matches!(c, '{' | '[' | '\n')))?.trim_end();
        !look.rest.trim().is_empty()
            || !rest.ends_with(|c| Quote::of(c).map(Style::Plain) == Some(text.style))
    };
    let is_doubtful = next.is_some_and(|c| ",:}]".contains(c))
        || !text.shape.quoting && gap.space && next.is_some();
    Ok(Choice {
        guess: !closes && is_doubtful,
        ..Choice::certain(if closes { Move::Close } else { Move::Inner })
    })
}
