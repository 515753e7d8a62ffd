//! The ways in which a writer or a tool says that something was left out.

use super::lookahead::{before, ellipsis, one_of, text_while};
use super::window::{Miss, Peeked, Window};
use super::{Done, Pass, literal};
use crate::parse::{RepairKind as Kind, State};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::tag;
use nom::combinator::{opt, peek, recognize, value, verify};
use nom::sequence::{delimited, preceded, terminated};

const ELLIPSES: [&str; 2] = ["...", "…"];
/// How `// more items...` and its like begin. Other remarks may merely trail off.
const MORE: &str = "more other others rest remaining additional etc and add continue continued";

/// What Node puts in brackets in place of a value.
const PLACEHOLDERS: &str = "Object Array Function AsyncFunction GeneratorFunction class Circular Getter Setter \
    Map Set WeakMap WeakSet Promise Buffer ArrayBuffer Uint8Array";
/// The words that make a remark in brackets a notice of removed text.
const REMOVED: &str = "truncated omitted elided snipped";
const PERHAPS_REMOVED: &str =
    "cut more skipped trimmed clipped removed hidden continued empty redacted snip";

pub(super) fn may_mean_removed(word: &str) -> bool {
    PERHAPS_REMOVED.split(' ').any(|known| known == word)
}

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

/// The rest of what Node's `inspect` prints for a value that it does not show, after the `[`:
/// `Object]`, `Function: main]`, `Circular *1]`.
fn placeholder(input: Window<'_>) -> Peeked<'_> {
    let kind = text_while(|c| c.is_ascii_alphanumeric());
    let kind = verify(kind, |kind: &str| PLACEHOLDERS.split(' ').any(|known| known == kind));
    let detail = (one_of(" :/"), text_while(|c| c.is_alphanumeric() || " :*()_$".contains(c)));
    value((), (alt((tag("object Object"), recognize(kind))), opt(detail), tag("]"))).parse(input)
}

/// The words of a notice that text was removed: `output truncated`. Says whether they can mean
/// nothing else, which is not so for `cut to fit` or `3 more`.
fn notice_words(input: Window<'_>) -> Peeked<'_, bool> {
    let words = text_while(|c| c.is_alphanumeric() || " .…,:;-_%/".contains(c));
    let mut words = words.map_opt(|text: &str| {
        let has = |list: &str| {
            let mut words = text.split(|c: char| !c.is_alphabetic());
            words.any(|word| list.split(' ').any(|known| known.eq_ignore_ascii_case(word)))
        };
        // `[cut, copy]` is a list.
        let phrase = text.contains(' ') && !text.contains(", ");
        let certain = has(REMOVED) && (phrase || !text.contains(','));
        (certain || phrase && has(PERHAPS_REMOVED)).then_some(certain)
    });
    words.parse(input)
}

/// The rest of a notice, after its opening bracket: `output truncated] ...`.
fn notice_rest(input: Window<'_>) -> Peeked<'_, bool> {
    terminated(notice_words, (one_of("])>"), text_while(is_decoration))).parse(input)
}

fn is_decoration(c: char) -> bool {
    matches!(c, '.' | '…' | '*' | '_' | '-' | '=' | ' ')
}

/// A notice that text was removed: `[truncated]`, `... (12 lines omitted) ...`, `*[cut to fit]*`.
pub(super) fn notice(input: Window<'_>) -> Peeked<'_, bool> {
    preceded((text_while(is_decoration), one_of("[(<")), notice_rest).parse(input)
}

/// After a line break in a string, a line that a tool spliced in where it removed text. It is a
/// notice, or the words of one after an ellipsis or a rule: `... 200 lines truncated ...`. Says
/// whether it can be nothing else.
pub(super) fn spliced_line(input: Window<'_>) -> Peeked<'_, bool> {
    // Measured: most lines start with a word.
    if input
        .rest
        .bytes()
        .find(|byte| *byte != b' ')
        .is_some_and(|byte| byte.is_ascii_alphanumeric())
    {
        return Err(nom::Err::Error(Miss::Other));
    }
    let dotted = preceded(ellipsis, notice_words);
    let ruled = delimited(
        alt((tag("--"), tag("=="), tag("**"))),
        (text_while(is_decoration), notice_words),
        text_while(is_decoration),
    );
    terminated(alt((notice, dotted, value(false, ruled))), one_of("\r\n\"'")).parse(input)
}

impl<'a> Pass<'a> {
    /// The machine has taken a `[` and is stuck. Says whether that began a mark of lost data.
    pub(super) fn bracket_was_mark(&mut self) -> Done<bool> {
        let mut look = self.look();
        let opener = match (self.machine.state(), self.machine.last_token()) {
            (State::FirstItem, "[") => "[",
            (State::FirstItem, "[ ") => "[ ",
            _ => return Ok(false),
        };
        // Measured: most arrays that stop the machine here start with a quote.
        if look.starts_with(|byte| matches!(byte, b'\'' | b'\\' | b'(')) {
            return Ok(false);
        }
        let is_value = opener == "[" && look.eat(placeholder)?;
        if !is_value && !look.eat(notice_rest)? {
            return Ok(false);
        }
        if self.machine.stack().len() == 1 {
            return self.demote().map(|()| true);
        }
        // Even the comma that goes with a notice must be seen before anything is changed.
        let mut past_comma = look;
        past_comma.eat(before(","))?;
        self.machine.rewind_opener(self.sink);
        let at = self.at - opener.len();
        if is_value || self.in_member_value() {
            let text = format!("{opener}{}", self.take_text(look));
            self.note(Kind::MissingValue.at(at).removing(&text))?;
            self.put("null")?;
        } else {
            let text = format!("{opener}{}", self.take_text(past_comma));
            self.note(Kind::Ellipsis.at(at).in_container().removing(&text))?;
        }
        Ok(true)
    }

    /// Removes the ellipsis or notice that `after` is past.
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
