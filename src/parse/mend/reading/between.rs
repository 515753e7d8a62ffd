//! How a reading goes on between tokens.

use super::beam::{AFTER_STRING, BETWEEN, IN_WORD, Last, Move, Reading, Search, Text, Within};
use super::costs::{self, Cost, Edit, ROWS};
use super::place::Place;
use super::shape::starts_oddly;
use crate::parse::kind::RepairKind as Kind;
use crate::parse::machine::{Container, State};
use crate::parse::mend::lookahead::{Gap, before, through};
use crate::parse::mend::token::{Token, gap, token};
use crate::parse::mend::window::{Decided, Window};
use nom::Input;

/// How many closers in a row may have been forgotten.
const MAX_FORGOTTEN: usize = 8;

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

impl<'a> Search<'a> {
    /// Goes on with each row for the token that the window starts with, after `gap`.
    pub(super) fn start_at_token(&mut self, gap: Gap, after_string: bool) -> Decided<()> {
        let within = if after_string { AFTER_STRING } else { BETWEEN };
        if let Some(seen) = self.see(self.window, gap, true)? {
            self.try_rows(Reading { within, ..self.start }, seen);
        }
        Ok(())
    }

    fn see(&self, mut look: Window<'a>, gap: Gap, value_can_come: bool) -> Decided<Option<Seen>> {
        let Ok(token) = look.attempt(token(self.fenced, value_can_come))? else { return Ok(None) };
        let next =
            if matches!(token, Token::Quote(_) | Token::Symbol) { look.first(1)? } else { &[] };
        let opens_oddly = token != Token::Symbol && next.iter().any(|byte| starts_oddly(*byte));
        Ok(Some(Seen { token, gap, at: look.at, opens_oddly }))
    }

    pub(super) fn step_structure(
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
                let quoted = if may_end_string { costs::QUOTE_IN_COMMENT } else { 0 };
                (place, BETWEEN, costs::COMMENT + touching + quoted)
            }
            (Token::FrameEnd, container) => {
                let is_fence = self.window.rest[..at - self.window.at].ends_with('`');
                let cost =
                    if container.is_some() { costs::EARLY_FRAME + tidy_cost(place) } else { 0 };
                let unopened =
                    if is_fence && !self.fenced { cost.min(costs::EARLY_FRAME) } else { 0 };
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
        let is_value =
            reading.place.state == State::Colon && token != Token::Name && token.starts_item();
        let touches = after_string && !gap.space && !is_value && (is_word || token.starts_item());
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
                next.oddness += if touches { 0 } else { costs::TOUCHING };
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
    pub(super) fn step_prose(&mut self, reading: Reading, mut look: Window<'a>) -> Decided<()> {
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

/// What it costs to put the last child in order, so that its container can close.
fn tidy_cost(place: Place) -> Cost {
    match place.state {
        _ if place.lacks_value() => costs::MISSING_VALUE,
        State::Key | State::Value => costs::TRAILING_COMMA,
        _ => 0,
    }
}
