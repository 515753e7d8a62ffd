//! The ways in which a writer says that something was left out.

use super::lookahead::{before, text_while};
use super::window::{Peeked, Window};
use super::{Done, Pass, literal};
use crate::parse::{RepairKind as Kind, State};
use nom::Parser;
use nom::combinator::{peek, verify};
use nom::sequence::terminated;

const ELLIPSES: [&str; 2] = ["...", "…"];
/// How `// more items...` and its like begin. Other remarks may merely trail off.
const MORE: &str = "more other others rest remaining additional etc and add continue continued";

/// Whether a comment stands for members or elements that were not written.
pub(super) fn elides(comment: &str) -> bool {
    if !comment.bytes().any(|byte| byte == b'.' || !byte.is_ascii()) {
        return false;
    }
    let body = comment.trim_matches(|c: char| c.is_whitespace() || "/*#()[]".contains(c));
    let first = || body.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    ELLIPSES.iter().any(|dots| {
        body.starts_with(dots)
            || body.ends_with(dots)
                && MORE.split(' ').any(|word| word.eq_ignore_ascii_case(first()))
    })
}

pub(super) fn without_ellipsis(word: &str) -> &str {
    ELLIPSES.iter().find_map(|dots| word.strip_suffix(dots)).unwrap_or(word)
}

/// The words that go with an ellipsis, as in `... 98 more items` or `...rest`.
fn remark(input: Window<'_>) -> Peeked<'_, &str> {
    let words =
        verify(text_while(|c| c.is_alphanumeric() || " _-.()".contains(c)), |text: &str| {
            text.contains(char::is_alphabetic) && !literal::is_scalar(text.trim())
        });
    terminated(words, peek(before(",}]\r\n"))).parse(input)
}

impl<'a> Pass<'a> {
    /// Removes the ellipsis that `after` is past.
    pub(super) fn ellipsis(&mut self, mut after: Window<'a>) -> Done {
        if self.in_member_value() || self.machine.state() == State::Colon {
            self.missing_value()?;
            return self.remove(Kind::Ellipsis, after, false);
        }
        if !self.mender.value.bare_values {
            after.eat(remark)?;
        }
        // Its comma goes with it, unless that is the only one between its neighbours.
        if self.machine.state() != State::Next {
            after.eat(before(","))?;
        }
        self.remove(Kind::Ellipsis, after, false)
    }
}
