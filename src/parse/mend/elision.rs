//! The ways in which a writer says that something was left out.

use super::look::{Look, Match, Seen};
use super::{Done, Step, literal};
use crate::parse::{RepairKind as Kind, Sink, State};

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

/// Moves past the words that go with an ellipsis, as in `... 98 more items` or `...rest`.
fn remark(look: &mut Look<'_>) -> Seen<()> {
    let mut after = *look;
    let text = after.eat_while(|c| c.is_alphanumeric() || " _-.()".contains(c))?;
    if text.contains(char::is_alphabetic)
        && !literal::is_scalar(text.trim())
        && after.before(",}]\r\n")? == Match::Yes
    {
        *look = after;
    }
    Ok(())
}

impl<'a, S: Sink> Step<'a, S> {
    /// Removes the ellipsis that `after` is past.
    pub(super) fn ellipsis(&mut self, mut after: Look<'a>) -> Done {
        if self.in_member_value() || self.machine.state() == State::Colon {
            self.missing_value()?;
            return self.remove(Kind::Ellipsis, after, false);
        }
        if !self.mender.value.bare_values {
            remark(&mut after)?;
        }
        // Its comma goes with it, unless that is the only one between its neighbours.
        if self.machine.state() != State::Next {
            let mut beyond = after;
            beyond.spaces()?;
            if beyond.eat(",")? {
                after = beyond;
            }
        }
        self.remove(Kind::Ellipsis, after, false)
    }
}
