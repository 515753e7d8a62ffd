//! A beam search for the cheapest reading of the text ahead.
//!
//! Each reading remembers its first move, since only that is made. The one that has read least goes
//! on next, so that readings are compared at about the same place. Two that reach the same place in
//! the same state have the same future, and the dearer one is from then on only a rival's cost. The
//! search ends when one first move is left, or the window or its budget is used up.

use super::costs::{self, Cost, Edit, Habits, ROWS, Row};
use super::place::Place;
use super::shape::{Flank, Shape, is_odd_key, starts_oddly};
use crate::parse::RepairKind as Kind;
use crate::parse::machine::{Container, State, tail};
use crate::parse::mend::lookahead::{
    Gap, Quote, before, is_newline, member, text_while, through, upcoming,
};
use crate::parse::mend::token::{DOUBLE, ESCAPED, Style, Token, gap, opening, token};
use crate::parse::mend::window::{Decided, Lookahead, Window};
use nom::Input;
use nom::bytes::streaming::tag;
use nom::sequence::preceded;

/// How many characters of a string one step reads, so that a stream need not wait for its end.
const STRIDE: usize = 32;
/// How many closers in a row may have been forgotten.
const MAX_FORGOTTEN: usize = 8;

/// What to do where the machine is stuck.
#[derive(Clone, Copy, Debug)]
pub(in crate::parse::mend) enum Move {
    /// The quote ends its string.
    Close,
    /// The quote is text.
    Inner,
    /// A plus follows the quote, and then a string of `style`, whose text starts at `text_at`.
    Join {
        style: Style,
        text_at: usize,
    },
    /// The string's last `tail` bytes are JSON, and the quote opens the next string.
    Split {
        tail: usize,
    },
    /// As `Split`, where all of the string is JSON, or a repeat of the brace before it.
    Unquote,
    /// The key that the quote ends is more of the string before it.
    Rejoin,
    Row(&'static Row),
}

/// The first move of the cheapest reading.
#[derive(Clone, Copy)]
pub(in crate::parse::mend) struct Choice {
    pub(in crate::parse::mend) first: Move,
    /// That move is unlikely, or a reading with another costs about the same.
    pub(in crate::parse::mend) guess: bool,
    /// How many steps the search took.
    pub(in crate::parse::mend) steps: usize,
}

impl Choice {
    /// A move that needed no search.
    pub(in crate::parse::mend) fn certain(first: Move) -> Self {
        Self { first, guess: false, steps: 0 }
    }
}

/// A string that a reading is in.
#[derive(Clone, Copy, Debug)]
pub(in crate::parse::mend) struct Text {
    pub(in crate::parse::mend) style: Style,
    pub(in crate::parse::mend) shape: Shape,
    pub(in crate::parse::mend) has_raw_quotes: bool,
    pub(in crate::parse::mend) has_raw_lines: bool,
}

impl Text {
    pub(in crate::parse::mend) fn new(style: Style) -> Self {
        Self { style, shape: Shape::default(), has_raw_quotes: false, has_raw_lines: false }
    }
}

#[derive(Clone, Copy)]
enum Within {
    Structure(Last),
    /// `start` is where the string's text comes into view.
    Text {
        text: Text,
        start: usize,
    },
    /// The text after the value.
    Prose,
}

/// What the last token was, as far as that bears on the next.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    String,
    /// A bare key or value, which can go on, and can end in a quote.
    Word,
    /// Removed text, which can go on.
    Stray,
    Other,
}

const BETWEEN: Within = Within::Structure(Last::Other);
const IN_WORD: Within = Within::Structure(Last::Word);
const AFTER_STRING: Within = Within::Structure(Last::String);

/// A token, and what is around it.
#[derive(Clone, Copy)]
struct Seen {
    token: Token,
    gap: Gap,
    /// Where it ends.
    at: usize,
    /// It opens a string that starts as the text between two quotations does: `" -f1"`.
    opens_oddly: bool,
}

#[derive(Clone, Copy)]
struct Reading {
    /// How far it has read, as an offset in the input. `usize::MAX` once it has no more to read.
    at: usize,
    place: Place,
    within: Within,
    habits: Habits,
    cost: Cost,
    /// The number of its first move, once it has made one.
    first: Option<usize>,
    /// How much more the cheapest reading costs that merged into this one, and began otherwise.
    lead: Cost,
}

impl Reading {
    fn then(self, at: usize, place: Place, within: Within, cost: Cost) -> Self {
        Self { at, place, within, cost: self.cost + cost, ..self }
    }

    fn end(self, cost: Cost) -> Self {
        self.then(usize::MAX, self.place, Within::Prose, cost)
    }

    fn meets(&self, other: &Self) -> bool {
        let alike = || match (self.within, other.within) {
            (Within::Text { text: one, .. }, Within::Text { text: other, .. }) => {
                (one.style, one.shape.quoting) == (other.style, other.shape.quoting)
            }
            (Within::Structure(one), Within::Structure(other)) => one == other,
            (Within::Prose, Within::Prose) => true,
            _ => false,
        };
        self.at == other.at && (self.at == usize::MAX || self.place == other.place && alike())
    }
}

pub(in crate::parse::mend) struct Search<'a> {
    window: Window<'a>,
    fenced: bool,
    budget: usize,
    start: Reading,
    live: Vec<Reading>,
    /// The first moves, and whether each is unlikely in itself.
    moves: Vec<(Move, bool)>,
}

impl<'a> Search<'a> {
    /// A search of `window` from `place`, in at most `budget` steps. `fenced` says that a fence is open.
    pub(in crate::parse::mend) fn new(
        window: Window<'a>,
        place: Place,
        habits: Habits,
        fenced: bool,
        budget: usize,
    ) -> Self {
        let start = Reading {
            at: window.at,
            place,
            within: BETWEEN,
            habits,
            cost: 0,
            first: None,
            lead: Cost::MAX,
        };
        Self { window, fenced, budget, start, live: Vec::with_capacity(8), moves: Vec::new() }
    }

    /// Chooses a row for the token that the window starts with, after `gap`.
    pub(in crate::parse::mend) fn at_token(
        mut self,
        gap: Gap,
        after_string: bool,
    ) -> Decided<Option<Choice>> {
        let Some(seen) = self.see(self.window, gap, true)? else { return Ok(None) };
        let within = if after_string { AFTER_STRING } else { BETWEEN };
        self.try_rows(Reading { within, ..self.start }, seen);
        self.run()
    }

    /// Chooses what `quote` is, which the window is just past. `source` is the text of its string.
    pub(in crate::parse::mend) fn at_quote(
        mut self,
        text: Text,
        source: &str,
        quote: char,
    ) -> Decided<Option<Choice>> {
        self.try_quote(self.start, text, source, quote, self.window)?;
        self.run()
    }

    /// Adds the reading that the key which ends here is more of the string before it. That gives
    /// `text`, and has cost `cost` so far.
    pub(in crate::parse::mend) fn or_rejoin(&mut self, text: Text, cost: Cost) -> Decided<()> {
        self.moves.push((Move::Rejoin, true));
        let place = self.start.place.with(State::InString);
        let reading = Reading { place, cost, first: Some(self.moves.len() - 1), ..self.start };
        self.try_quote(reading, text, "", '"', self.window)
    }

    fn run(mut self) -> Decided<Option<Choice>> {
        let mut steps = 0;
        while steps < self.budget && self.live.iter().any(|one| one.first != self.live[0].first) {
            let Some(next) = (0..self.live.len()).min_by_key(|at| self.live[*at].at) else { break };
            let reading = self.live.remove(next);
            if self.live.iter().all(|other| reading.cost <= other.cost + costs::BEAM) {
                self.step(reading)?;
                steps += 1;
            }
        }
        for reading in std::mem::take(&mut self.live) {
            self.add(reading.end(0));
        }
        Ok(self.live.first().and_then(|best| {
            let (first, unlikely) = self.moves[best.first?];
            Some(Choice { first, guess: unlikely || best.lead <= costs::MARGIN, steps })
        }))
    }

    fn add(&mut self, new: Reading) {
        let Some(old) = self.live.iter_mut().find(|old| old.meets(&new)) else {
            return self.live.push(new);
        };
        let (mut best, other) =
            if (new.cost, new.first) < (old.cost, old.first) { (new, *old) } else { (*old, new) };
        let behind = other.cost - best.cost;
        let rival =
            if other.first == best.first { behind.saturating_add(other.lead) } else { behind };
        best.lead = best.lead.min(rival);
        *old = best;
    }

    /// Adds a reading that has made a move, which may be its first.
    fn branch(&mut self, mut reading: Reading, made: Move, unlikely: bool) {
        if reading.first.is_none() {
            reading.first = Some(self.moves.len());
            self.moves.push((made, unlikely));
        }
        self.add(reading);
    }

    fn step(&mut self, reading: Reading) -> Decided<()> {
        let look = self.window.take_from(reading.at - self.window.at);
        match reading.within {
            Within::Structure(last) => self.step_structure(reading, last, look),
            Within::Text { text, start } => self.step_text(reading, text, start, look),
            Within::Prose => self.step_prose(reading, look),
        }
    }

    fn see(&self, mut look: Window<'a>, gap: Gap, value_can_come: bool) -> Decided<Option<Seen>> {
        let Ok(token) = look.attempt(token(self.fenced, value_can_come))? else { return Ok(None) };
        let next =
            if matches!(token, Token::Quote(_) | Token::Symbol) { look.first(1)? } else { &[] };
        let opens_oddly = token != Token::Symbol && next.iter().any(|byte| starts_oddly(*byte));
        Ok(Some(Seen { token, gap, at: look.at, opens_oddly }))
    }

    fn step_structure(
        &mut self,
        reading: Reading,
        last: Last,
        mut look: Window<'a>,
    ) -> Decided<()> {
        let (place, gap) = (reading.place, look.read(gap)?);
        let Some(seen @ Seen { token, at, .. }) =
            self.see(look, gap, place.wants_value() && !gap.newline)?
        else {
            let is_cut = look.at_end() && place.container().is_some();
            self.add(reading.end(if is_cut { costs::CUT } else { 0 }));
            return Ok(());
        };
        let touching = if gap.space { 0 } else { costs::TOUCHING };
        let goes_on = match token {
            Token::Name
            | Token::Scalar
            | Token::Symbol
            | Token::OpenParen
            | Token::CloseParen
            | Token::Semicolon => true,
            Token::Colon | Token::Equals => place.state != State::Colon,
            _ => false,
        };
        if matches!(last, Last::Word | Last::Stray) && goes_on && !gap.newline {
            self.add(reading.then(at, place, reading.within, costs::WORD_GOES_ON));
        } else if last == Last::Word && !gap.space && matches!(token, Token::Quote(_)) {
            self.add(reading.then(at, place, BETWEEN, costs::QUOTE_AFTER_WORD));
        }
        let habits = reading.habits;
        let (place, within, cost) = match (token, place.container()) {
            (Token::Comment { may_end_string }, _) => {
                let touching = if last == Last::String { 2 * touching } else { 0 };
                (
                    place,
                    BETWEEN,
                    costs::COMMENT
                        + touching
                        + if may_end_string { costs::QUOTE_IN_COMMENT } else { 0 },
                )
            }
            (Token::FrameEnd, container) => {
                let is_fence = self.window.rest[..at - self.window.at].ends_with('`');
                let cost = if container.is_some() { costs::EARLY_FRAME } else { 0 };
                let unopened = if is_fence && !self.fenced { cost } else { 0 };
                (place.outermost(), Within::Prose, cost + unopened)
            }
            (Token::Close(_), None) => (place, BETWEEN, costs::EXTRA_CLOSER),
            (Token::Open(_), None) => {
                self.add(reading.end(costs::PROSE_BESIDE));
                return Ok(());
            }
            (Token::Comma | Token::Colon, None) => (place, Within::Prose, costs::CONTINUATION),
            (_, None) if gap.newline => (place, Within::Prose, costs::PROSE_BELOW),
            (_, None) => (place, Within::Prose, costs::PROSE_BESIDE + touching),
            // It may be the first half of a comment's mark.
            (Token::Symbol, _) if self.window.take_from(at - self.window.at).at_end() => {
                (place, BETWEEN, 0)
            }
            (Token::EscapedBlank, _) => (place, BETWEEN, costs::ESCAPED_BLANK),
            (Token::Omission, _) if place.state == State::Next => {
                (place, BETWEEN, costs::OMISSION + touching)
            }
            (Token::Omission, _) => (place.with(State::Next), IN_WORD, costs::OMISSION),
            (Token::CloseParen, Some(Container::Array)) if habits.has(Kind::Tuple) => {
                (place.close(), BETWEEN, 0)
            }
            (Token::CloseParen, _) if habits.has(Kind::Wrapper) => (place, BETWEEN, 0),
            _ => {
                match fit(reading, token, at) {
                    Some(next) => self.add(next),
                    None => self.try_rows(reading, seen),
                }
                return Ok(());
            }
        };
        self.add(reading.then(at, place, within, cost));
        Ok(())
    }

    fn try_rows(&mut self, reading: Reading, Seen { token, gap, at, opens_oddly }: Seen) {
        let after_string = matches!(reading.within, Within::Structure(Last::String));
        let is_word = matches!(token, Token::Name | Token::Scalar | Token::Symbol);
        // Compact JSON has no space after a colon.
        let may_touch =
            reading.place.state == State::Colon && matches!(token, Token::Scalar | Token::Quote(_));
        let touches = after_string
            && !gap.space
            && !may_touch
            && (is_word || matches!(token, Token::Quote(_)));
        for row in ROWS.iter().filter(|row| (row.on)(token)) {
            let (mut next, place) = (reading, reading.place);
            let mut cost = next.habits.pay(row.kind, row.price);
            if row.kind == Kind::MissingComma
                && gap.newline
                && !(opens_oddly && place.container() == Some(Container::Object))
            {
                cost -= costs::AT_LINE_END;
            } else if touches || after_string && opens_oddly && row.edit != Edit::RemoveQuote {
                cost += costs::TOUCHING;
            }
            let edited = match row.edit {
                Edit::Insert(json) => {
                    // A comma before a missing closer goes after it.
                    let place = if json.starts_with('}') && place.state == State::Key {
                        place.with(State::Next)
                    } else {
                        place
                    };
                    place
                        .after(json)
                        .and_then(|place| fit(next.then(at, place, BETWEEN, cost), token, at))
                }
                Edit::Replace(json) => {
                    place.after(json).map(|place| next.then(at, place, BETWEEN, cost))
                }
                Edit::Remove if is_word || token == Token::OpenParen => {
                    Some(next.then(at, place, Within::Structure(Last::Stray), cost))
                }
                Edit::Remove => Some(next.then(at, place, BETWEEN, cost)),
                Edit::RemoveQuote => {
                    (after_string && !gap.space).then(|| next.then(at, place, BETWEEN, cost))
                }
                Edit::RemoveComma => {
                    (!place.lacks_value()).then(|| next.then(at, place, BETWEEN, cost))
                }
                Edit::InsertClosers => {
                    let outer =
                        std::iter::successors(Some(place.close()), |place| Some(place.close()));
                    outer.take(MAX_FORGOTTEN).zip(cost + tidy_cost(place)..).find_map(
                        |(place, cost)| fit(next.then(at, place, BETWEEN, cost), token, at),
                    )
                }
                Edit::ReplaceCloser => {
                    Some(next.then(at, place.close(), BETWEEN, cost + tidy_cost(place)))
                }
                Edit::BeforeKey(json) => {
                    let is_element = after_string
                        && place.state == State::Next
                        && place.container() == Some(Container::Array);
                    let before =
                        if json.starts_with(']') { place } else { place.with(State::Value) };
                    let key = before.after(json).filter(|key| is_element && key.wants_key());
                    key.map(|key| next.then(at, key.with(State::Value), BETWEEN, cost))
                }
            };
            if let Some(edited) = edited {
                self.branch(edited, Move::Row(row), cost >= costs::UNLIKELY);
            }
        }
    }

    /// After the value, only a quote that could end a string counts.
    fn step_prose(&mut self, reading: Reading, mut look: Window<'a>) -> Decided<()> {
        let next = match look.read(through("\""))? {
            true if look.sees(before(",}]"))? => {
                reading.then(look.at, reading.place, Within::Prose, costs::CONTINUATION)
            }
            true => Reading { at: look.at, ..reading },
            false => reading.end(0),
        };
        self.add(next);
        Ok(())
    }

    fn step_text(
        &mut self,
        mut reading: Reading,
        mut text: Text,
        start: usize,
        mut look: Window<'a>,
    ) -> Decided<()> {
        let cut = |look: Window<'_>| if look.at_end() { costs::CUT_IN_STRING } else { 0 };
        if let Style::Run(marks) = text.style {
            let next = match look.read(through(marks))? {
                true => reading.then(look.at, reading.place.past_item(), AFTER_STRING, 0),
                false => reading.end(cut(look)),
            };
            self.add(next);
            return Ok(());
        }
        let own = text.style.quote();
        for _ in 0..STRIDE {
            let source = &self.window.rest[start - self.window.at..look.at - self.window.at];
            let Some(c) = look.next()? else {
                self.add(reading.end(cut(look)));
                return Ok(());
            };
            if Quote::of(c) == Some(own) && !text.shape.escaped {
                return self.try_quote(reading, text, source, c, look);
            }
            if is_newline(c) && !std::mem::replace(&mut text.has_raw_lines, true) {
                reading.cost += reading.habits.pay(Kind::ControlCharacter, costs::RAW_LINES);
            }
            text.shape.take(c, look.peek()?, own);
        }
        self.add(Reading { at: look.at, within: Within::Text { text, start }, ..reading });
        Ok(())
    }

    /// Goes on with each thing that `quote`, which `after` is past, could be.
    fn try_quote(
        &mut self,
        reading: Reading,
        text: Text,
        source: &str,
        quote: char,
        after: Window<'a>,
    ) -> Decided<()> {
        let (place, shape, own) = (reading.place, text.shape, text.style.quote());
        let is_key = place.state == State::InKey;
        let is_own = Quote::of(quote) == Some(own) && text.style != ESCAPED && !shape.escaped;
        let start = match reading.within {
            Within::Text { start, .. } => start,
            _ => after.at,
        };

        // The text's own last comma or bracket may come before the JSON.
        let longest = json_tail(source, is_key);
        let shortest = longest.rfind(',').filter(|_| !is_key).map(|comma| &longest[comma..]);
        let split = [longest].into_iter().chain(shortest).find_map(|json| {
            Some((json.len(), place.past_item().after(&completed(json))?.quote()?))
        });
        let mut end_cost = shape.end_cost();
        if reading.first.is_some() && !text.has_raw_quotes {
            end_cost = end_cost.min(costs::UNFINISHED_AHEAD);
        }
        end_cost += match is_own {
            true if is_key && (is_odd_key(source) || split.is_some()) => costs::ODD_KEY,
            true => 0,
            false if shape.escaped => costs::ESCAPED_CLOSING_QUOTE,
            false => costs::OTHER_CLOSING_QUOTE,
        };
        // A fence after it may be the one that closes the string's own.
        let mut ahead = after;
        if shape.is_fenced() && ahead.read(upcoming)? == Some('`') {
            end_cost += costs::UNFINISHED;
        }
        let closed = reading.then(after.at, place.past_item(), AFTER_STRING, end_cost);
        self.branch(closed, Move::Close, !is_own || shape.quoting && text.has_raw_quotes);

        let (flank, mut inner, mut longer) = (flank(after, quote)?, reading, text);
        let cost = if is_own { shape.inner_cost(flank, own) } else { costs::OTHER_INNER_QUOTE };
        if is_own && !std::mem::replace(&mut longer.has_raw_quotes, true) {
            inner.cost += inner.habits.pay(Kind::InnerQuote, costs::UNESCAPED_QUOTES);
            inner.cost += if is_key { costs::QUOTES_IN_KEY } else { 0 };
        }
        let bare_keys = reading.habits.has(Kind::UnquotedKey);
        if is_own && !shape.has_members && after.sees(next_member(bare_keys))? {
            inner.cost += costs::BEFORE_MEMBER;
            longer.shape.has_members = true;
        }
        longer.shape.take(quote, flank.next, own);
        let inner = inner.then(after.at, place, Within::Text { text: longer, start }, cost);
        self.branch(inner, Move::Inner, cost >= costs::UNPAIRED);
        if !is_own {
            return Ok(());
        }

        let mut ahead = after;
        let spaced = ahead.read(gap)?.space;
        if !text.has_raw_quotes && ahead.eat((tag("+"), upcoming))? {
            let style = if ahead.at_end() { Ok(text.style) } else { ahead.attempt(opening)? };
            if let Ok(style) = style {
                let cost =
                    end_cost + costs::CONCATENATION + if spaced { 0 } else { costs::TOUCHING };
                let within = Within::Text { text: Text::new(style), start: ahead.at };
                let made = Move::Join { style, text_at: ahead.at };
                self.branch(reading.then(ahead.at, place, within, cost), made, !spaced);
            }
        }

        let next = Within::Text { text: Text::new(text.style), start: after.at };
        if let Some((tail, place)) = split {
            let cost = costs::MISSING_QUOTE + if shape.quoting { costs::OPEN_QUOTATION } else { 0 };
            self.branch(reading.then(after.at, place, next, cost), Move::Split { tail }, true);
        }
        if source.len() <= STRIDE
            && source.trim() == "{"
            && text.style == DOUBLE
            && (is_key || place.container() == Some(Container::Array))
        {
            let place =
                if is_key { place } else { place.open(Container::Object).with(State::InKey) };
            self.branch(
                reading.then(after.at, place, next, costs::STRAY_QUOTE),
                Move::Unquote,
                true,
            );
        }
        Ok(())
    }
}

/// The reading after `token`, which ends `at`, if that needs no edit.
fn fit(mut reading: Reading, token: Token, at: usize) -> Option<Reading> {
    let (place, habits) = (reading.place, &mut reading.habits);
    let (place, within, cost) = match token {
        Token::Comma => (place.after(",")?, BETWEEN, 0),
        Token::Colon => (place.after(":")?, BETWEEN, 0),
        Token::Close(container) if place.container() == Some(container) => {
            (place.close(), BETWEEN, tidy_cost(place))
        }
        Token::Quote(style) => (
            place.quote()?,
            Within::Text { text: Text::new(style), start: at },
            habits.pay_for_quotes(style),
        ),
        Token::Name | Token::Scalar if place.wants_key() => {
            (place.past_item(), IN_WORD, habits.pay(Kind::UnquotedKey, costs::BARE_KEY))
        }
        _ if !place.wants_value() => return None,
        Token::Open(container) => (place.open(container), BETWEEN, 0),
        Token::OpenParen => {
            (place.open(Container::Array), BETWEEN, habits.pay(Kind::Tuple, costs::PARENTHESIS))
        }
        Token::Scalar => (place.past_item(), IN_WORD, 0),
        Token::Name | Token::Symbol => {
            (place.past_item(), IN_WORD, habits.pay(Kind::UnquotedValue, costs::BARE_VALUE))
        }
        _ => return None,
    };
    Some(reading.then(at, place, within, cost))
}

/// After a value, the key of the next member, in this object or the next: `, "b":` or `}, {"b":`.
fn next_member<'a>(bare: bool) -> impl Lookahead<'a, char> {
    let run =
        |marks: &'static str| text_while(move |c| c.is_ascii_whitespace() || marks.contains(c));
    preceded((run("}]"), tag(","), run("{[")), member(bare))
}

/// What it costs to put the last child in order, so that its container can close.
fn tidy_cost(place: Place) -> Cost {
    match place.state {
        _ if place.lacks_value() => costs::MISSING_VALUE,
        State::Key | State::Value => costs::TRAILING_COMMA,
        _ => 0,
    }
}

pub(in crate::parse::mend) fn flank(mut after: Window<'_>, quote: char) -> Decided<Flank> {
    let next = after.next()?;
    let more_quotes = match next == Some(quote) {
        true => 1 + u8::from(after.peek()? == Some(quote)),
        false => 0,
    };
    Ok(Flank { next, more_quotes })
}

/// The end of a string's `source` that would be JSON if the string had lost its closing quote: a
/// key's from its colon on, and a value's brackets and commas.
pub(in crate::parse::mend) fn json_tail(source: &str, is_key: bool) -> &str {
    let near = tail(source);
    if is_key {
        return near.find(':').map_or("", |colon| &near[colon..]);
    }
    let mut own = near.trim_end_matches(|c: char| c.is_ascii_whitespace() || ",{}[]".contains(c));
    if near[own.len()..].contains(['}', ']']) {
        // The text's own closers stay with it.
        let count = |marks: [char; 2]| own.matches(marks).count();
        for _ in count(['}', ']'])..count(['{', '[']) {
            let Some(closer) = near[own.len()..].find(['}', ']']) else { break };
            own = &near[..own.len() + closer + 1];
        }
    }
    &near[own.len()..]
}

/// `json`, with the comma that a line break alone stands for.
pub(in crate::parse::mend) fn completed(json: &str) -> std::borrow::Cow<'_, str> {
    if json.contains('\n') && json.trim().is_empty() {
        format!(",{json}").into()
    } else {
        json.into()
    }
}
