//! How a reading goes on inside a string, and what it can make of a quote.

use super::beam::{AFTER_STRING, Move, Reading, Search, Text, Within};
use super::costs;
use super::shape::{Flank, is_odd_key};
use crate::parse::kind::RepairKind as Kind;
use crate::parse::limits::tail;
use crate::parse::machine::{Container, State};
use crate::parse::mend::lookahead::{Quote, is_newline, next_member, through, upcoming};
use crate::parse::mend::token::{DOUBLE, ESCAPED, Style, gap, opening};
use crate::parse::mend::window::{Decided, Window};
use nom::bytes::streaming::tag;

/// How many characters of a string one step reads, so that a stream need not wait for its end.
const STRIDE: usize = 32;

impl<'a> Search<'a> {
    pub(super) fn step_text(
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
    pub(super) fn try_quote(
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
        let mut closed = reading.then(after.at, place.past_item(), AFTER_STRING, end_cost);
        if is_own && !text.has_raw_quotes {
            closed.oddness += end_cost;
        }
        self.branch(closed, Move::Close, !is_own || shape.quoting && text.has_raw_quotes);

        let (flank, mut inner, mut longer) = (flank(after, quote)?, reading, text);
        let cost = if is_own { shape.inner_cost(flank, own) } else { costs::OTHER_INNER_QUOTE };
        if is_own && !std::mem::replace(&mut longer.has_raw_quotes, true) {
            inner.cost += inner.habits.pay(Kind::InnerQuote, costs::UNESCAPED_QUOTES);
            inner.cost += if is_key { costs::QUOTES_IN_KEY } else { 0 };
        }
        let bare_keys = reading.habits.has(Kind::UnquotedKey);
        let is_new = (is_own || shape.escaped) && !shape.has_members || is_own && !shape.quoting;
        let swallows_member = is_new && after.sees(next_member(bare_keys))?;
        if swallows_member {
            inner.cost += costs::BEFORE_MEMBER;
            longer.shape.has_members = true;
        }
        longer.shape.take(quote, flank.next, own);
        let inner = inner.then(after.at, place, Within::Text { text: longer, start }, cost);
        // An element needs no key, so a separator alone may show that one follows.
        let is_before_element = flank.next.is_some_and(|c| matches!(c, ',' | ';' | ..=' '))
            && place.container() == Some(Container::Array);
        let may_end = swallows_member || is_own && !text.has_raw_quotes && is_before_element;
        self.branch(inner, Move::Inner, cost >= costs::UNPAIRED || may_end);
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
                self.branch(
                    reading.then(ahead.at, place, within, cost),
                    made,
                    !spaced || text.has_raw_lines,
                );
            }
        }

        let next = Within::Text { text: Text::new(text.style), start: after.at };
        if let Some((tail, place)) = split {
            let escaped =
                if source[source.len() - tail..].contains('\\') { costs::ESCAPED_BLANK } else { 0 };
            let cost = costs::MISSING_QUOTE
                + escaped
                + if shape.quoting { costs::OPEN_QUOTATION } else { 0 };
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

fn flank(mut after: Window<'_>, quote: char) -> Decided<Flank> {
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
    let mut own = near;
    loop {
        own = own.trim_end_matches(|c: char| c.is_ascii_whitespace() || ",{}[]".contains(c));
        // The writer may have escaped the line break after a comma too.
        match ["\\n", "\\r", "\\r\\n"]
            .iter()
            .filter_map(|end| own.strip_suffix(end))
            .find(|before| before.ends_with(','))
        {
            Some(before) => own = before,
            None => break,
        }
    }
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

/// `json`, with the comma that a line break alone stands for, and no escaped line break.
pub(in crate::parse::mend) fn completed(json: &str) -> std::borrow::Cow<'_, str> {
    if json.contains('\n') && json.trim().is_empty() {
        format!(",{json}").into()
    } else if json.contains('\\') {
        json.replace("\\n", "").replace("\\r", "").into()
    } else {
        json.into()
    }
}
