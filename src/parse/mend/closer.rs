//! Closers that do not fit, and parentheses.

use super::lookahead::{Quote, member, quote_mark, string_rest, upcoming};
use super::window::{Decided, Miss, Peeked, Window, satisfy};
use super::{Done, Paren, Pass};
use crate::error::Error;
use crate::parse::{Container, Frame, RepairKind as Kind, State};
use crate::sort::sort_by_key;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::tag;
use nom::combinator::{not, opt};

/// The readings of a closer of the wrong kind, the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reading {
    /// The right one was forgotten before it.
    Forgotten,
    Mistyped,
    Extra,
}

/// How far the text agrees with `open`, the containers of one reading, and whether it closes them.
fn agreement(mut look: Window<'_>, mut open: &[Frame]) -> Decided<(usize, bool)> {
    let mut inner = Vec::new();
    loop {
        let Some(top) = inner.last().copied().or(open.last().map(|frame| frame.container)) else {
            let more = look.read(upcoming)?.is_some_and(|c| matches!(c, ',' | '}' | ']'));
            return Ok(if more { (look.at, false) } else { (usize::MAX, true) });
        };
        let at = look.at;
        match look.next()? {
            None => return Ok((usize::MAX, false)),
            Some('{') => inner.push(Container::Object),
            Some('[') => inner.push(Container::Array),
            Some(c @ ('}' | ']')) if c != top.closer() => return Ok((at, false)),
            Some('}' | ']') if inner.pop().is_none() => open = &open[..open.len() - 1],
            Some(',') if look.read(upcoming)?.is_some_and(|c| !matches!(c, '}' | ']')) => {
                let key = { look }.attempt(member(true))?;
                if key != Err(Miss::Cut) && key.is_ok() != (top == Container::Object) {
                    return Ok((look.at, false));
                }
            }
            Some(c @ ('"' | '\'')) => {
                look.eat(string_rest(if c == '"' { Quote::Double } else { Quote::Single }))?;
            }
            Some(_) => {}
        }
    }
}

impl<'a> Pass<'a> {
    pub(super) fn closer(&mut self, c: char, after: Window<'a>) -> Done {
        let stack = self.machine.stack();
        let Some((top, outer)) = stack.split_last() else { return Ok(()) };
        if c == top.container.closer() {
            // The machine will take it, once the last member is in order.
            return self.tidy(false);
        }
        if c == '}' && self.paren() == Some(Paren::Set) {
            return self.close_paren(after);
        }
        // One closer may be forgotten, or a few in a row.
        let matching = outer.iter().rev().take(8).position(|frame| frame.container.closer() == c);
        let readings = [
            matching.map(|skipped| (Reading::Forgotten, &outer[..outer.len() - skipped - 1])),
            Some((Reading::Mistyped, outer)),
            Some((Reading::Extra, stack)),
        ];
        let mut scored = Vec::with_capacity(3);
        for (reading, open) in readings.into_iter().flatten() {
            scored.push((agreement(after, open)?, reading));
        }
        sort_by_key(&mut scored, |(score, _)| std::cmp::Reverse(*score));
        let guess = scored[0].0.0 != usize::MAX || scored[0].0.0 == scored[1].0.0;
        match scored[0].1 {
            Reading::Extra => self.remove(Kind::ExtraCloser, after, guess),
            Reading::Forgotten => {
                self.tidy(false)?;
                self.note(Kind::MissingCloser.at(self.at).in_container().guess(guess))?;
                self.close()
            }
            Reading::Mistyped => {
                self.tidy(false)?;
                self.remove(Kind::MismatchedCloser, after, guess)?;
                self.close()
            }
        }
    }

    /// Removes the second closer of an object that began with `{{`, and has just been closed.
    pub(super) fn second_brace(&mut self) -> Done {
        let mut after = self.look();
        if after.eat(tag("}"))? {
            self.locate();
            self.mender.value.verbatim = 0;
            self.remove(Kind::ExtraCloser, after, true)?;
        }
        self.mender.value.doubled_braces.pop();
        Ok(())
    }

    /// Readies the innermost container for its closer. A comma before one that was not written
    /// may have promised more.
    pub(super) fn tidy(&mut self, closer_missing: bool) -> Done {
        self.machine.end_number(self.sink);
        if self.machine.after_comma() {
            self.note(
                Kind::TrailingComma
                    .at(self.mender.value.comma_at)
                    .in_container()
                    .guess(closer_missing),
            )?;
            self.machine.drop_comma();
        } else if matches!(self.machine.state(), State::Colon | State::Value) {
            self.missing_value()?;
        }
        Ok(())
    }

    pub(super) fn close(&mut self) -> Done {
        let depth = self.machine.stack().len();
        let parens = &mut self.mender.value.parens;
        parens.truncate(parens.partition_point(|(at, _)| *at < depth));
        self.put(if self.machine.container() == Some(Container::Object) { "}" } else { "]" })
    }

    /// What a `)` would close here.
    pub(super) fn paren(&self) -> Option<Paren> {
        let (parens, depth) = (&self.mender.value.parens, self.machine.stack().len());
        // The machine closes containers without telling, which leaves deeper entries behind.
        let (at, paren) = *parens[..parens.partition_point(|(at, _)| *at <= depth)].last()?;
        let fits = paren == Paren::Wrapper || self.machine.container() == Some(Container::Array);
        (at == depth && fits).then_some(paren)
    }

    fn forget_closed_parens(&mut self) {
        let (parens, depth) = (&mut self.mender.value.parens, self.machine.stack().len());
        parens.truncate(parens.partition_point(|(at, _)| *at <= depth));
    }

    pub(super) fn push_paren(&mut self, paren: Paren) -> Done {
        self.forget_closed_parens();
        if self.mender.value.parens.len() >= self.syntax.max_depth {
            return Err(Error::too_deep(self.at, self.syntax.max_depth).into());
        }
        self.mender.value.parens.push((self.machine.stack().len(), paren));
        Ok(())
    }

    pub(super) fn open_paren(&mut self, after: Window<'a>) -> Done {
        if after.sees(single_argument)? {
            // Python reads `(1)` as 1, but its writer may have meant a tuple.
            self.remove(Kind::Wrapper, after, true)?;
            return self.push_paren(Paren::Wrapper);
        }
        self.note(Kind::Tuple.at(self.at))?;
        self.put("[")?;
        self.reach(after);
        self.push_paren(Paren::Tuple)
    }

    pub(super) fn close_paren(&mut self, after: Window<'a>) -> Done {
        if self.paren() == Some(Paren::Wrapper) {
            self.forget_closed_parens();
            self.mender.value.parens.pop();
        } else {
            self.tidy(false)?;
            self.close()?;
        }
        self.reach(after);
        Ok(())
    }
}

/// After an opening parenthesis, one thing and then the closing one: `"5f1")`, but not `1, 2)`.
pub(super) fn single_argument(input: Window<'_>) -> Peeked<'_> {
    let (mut rest, _) = (upcoming, not(tag(")"))).parse(input)?;
    let mut depth = 0usize;
    // Deep nesting is left unanswered, so that a run of openers is not read again for each.
    while depth < 8 {
        let string = quote_mark.flat_map(string_rest).map(|_| '"');
        // Past the lookahead, the closing parenthesis may still come.
        let (after, Some(c)) = opt(alt((string, satisfy(|_| true)))).parse(rest)? else {
            return Err(nom::Err::Error(Miss::Cut));
        };
        match c {
            '(' | '[' | '{' => depth += 1,
            ')' if depth == 0 => return Ok((after, ())),
            ',' | ']' | '}' if depth == 0 => break,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        rest = after;
    }
    Err(nom::Err::Error(Miss::Other))
}
