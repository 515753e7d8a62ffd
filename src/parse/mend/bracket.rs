//! Closing containers, and the parentheses and braces that stand for other brackets.

use super::lookahead::{element, member, single_argument, upcoming};
use super::pass::{Done, Pass};
use super::state::Paren;
use super::window::{Miss, Peeked, Window};
use crate::error::Error;
use crate::parse::kind::RepairKind as Kind;
use crate::parse::limits::REACH;
use crate::parse::machine::{Container, State};
use nom::Parser;
use nom::bytes::streaming::tag;

/// After a comma in braces, an element that is no key: the ` 2}` of `{1, 2}`.
pub(super) fn set_item(input: Window<'_>) -> Peeked<'_> {
    let (rest, _) = upcoming(input)?;
    match member(true).parse(rest) {
        Err(nom::Err::Error(Miss::Other)) => element(rest),
        Err(nom::Err::Incomplete(needed)) => Err(nom::Err::Incomplete(needed)),
        _ => Err(nom::Err::Error(Miss::Other)),
    }
}

impl<'a> Pass<'a> {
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

    /// Whether `{"a",` goes on as a Python set.
    pub(super) fn is_set(&self, after: Window<'a>) -> Done<bool> {
        let first = self.machine.stack().last().is_some_and(|object| object.index == 0);
        if !first
            || self.mender.value.habits.has(Kind::UnquotedKey)
            || self.last_short_string().is_none()
        {
            return Ok(false);
        }
        let opening = self.machine.text()[..self.machine.token_start()]
            .bytes()
            .rev()
            .take(REACH)
            .any(|byte| byte == b'{');
        Ok(opening && after.sees(set_item)?)
    }

    pub(super) fn make_set(&mut self) -> Done {
        let first = self.machine.rewind(self.sink);
        self.begin_set(self.mender.value.token_at)?;
        self.put(&first)
    }

    pub(super) fn begin_set(&mut self, at: usize) -> Done {
        self.machine.rewind_opener(self.sink);
        self.note(Kind::Tuple.at(at).guess(true))?;
        self.put("[")?;
        self.push_paren(Paren::Set)
    }

    /// `{[{"a":1}]}`, whose last brace will be one too many.
    pub(super) fn braces_around_array(&mut self, after: Window<'a>) -> Done {
        self.machine.rewind_opener(self.sink);
        self.note(Kind::StrayText.at(self.mender.value.start).removing("{").guess(true))?;
        self.put("[")?;
        self.reach(after);
        Ok(())
    }

    /// A brace after a brace, doubled for a template as in `{{"a":1}}`. The root's closer will be one
    /// too many.
    pub(super) fn doubled_brace(&mut self, after: Window<'a>) -> Done {
        let (value, depth) = (&mut self.mender.value, self.machine.stack().len());
        value.template |= depth == 1;
        if value.template && depth > value.doubled_braces.last().map_or(1, |depth| *depth) {
            value.doubled_braces.push(depth);
        }
        self.remove(Kind::StrayText, after, true)
    }
}
