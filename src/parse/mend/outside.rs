//! Finding the values in the text around them.
//!
//! - Reasoning is skipped. A `</think>` with no opening tag discards the values before it, as a
//!   guess.
//! - A value next to an unknown special token, or in an unknown tag with prose, is a guess, since
//!   either may mark reasoning.
//! - A closing fence or tag outside a string shows that the producer finished, so missing closers
//!   are added.
//! - Text that looks like more of the value, as in `b", "opts": {}` or `f(opts={})`, makes it a
//!   guess.
//! - If the root's braces are doubled, as in a prompt template, so are those inside it.

use super::boundary::Boundary;
use super::doubt::{name_strings, string_before_closers};
use super::key_filter::KeyFilter;
use super::literal;
use super::lookahead::{
    Quote, bare_scalar, before, comment_start, element, end_of_input, is_blank, is_name_char,
    is_quote, member, name, quoted, single_argument, spaces, starts_object, text_while, upcoming,
};
use super::pass::{Done, Pass};
use super::reading::costs;
use super::state::{Doubt, Mender, Mode, RawQuotes, ValueState};
use super::window::{Decided, Peeked, Window, satisfy};
use crate::parse::found::Likelihood;
use crate::parse::kind::RepairKind as Kind;
use crate::parse::limits::{REACH, tail};
use crate::parse::marker;
use crate::scan;
use nom::branch::alt;
use nom::bytes::streaming::tag;
use nom::combinator::{not, peek, value, verify};
use nom::sequence::terminated;
use nom::{Input, Parser};

/// The bytes at which prose needs a closer look. The last is the first of `◁`.
pub(super) const ENDS_PROSE: [bool; 256] = {
    let (mut table, mut marks) = ([false; 256], b"{[}]\"<`\xe2".as_slice());
    while let [mark, rest @ ..] = marks {
        (table[*mark as usize], marks) = (true, rest);
    }
    table
};

/// Whether an array's elements start here.
fn starts_array(mut look: Window<'_>) -> Decided<bool> {
    // Only a few levels, so that a run of brackets is not read again for each.
    for _ in 0..4 {
        let touching = look.sees(tag("]"))?;
        match look.read(upcoming)? {
            None => return Ok(true),
            // `[ ]` is a check box.
            Some(']') => return Ok(touching),
            Some('{') => return starts_object(look.take_from(1)),
            Some('[' | '(') => look = look.take_from(1),
            Some(c) if is_quote(c) => return Ok(!look.sees(quoted)? || look.may_see(element)?),
            Some(_) => {
                return look.sees((bare_scalar, upcoming, not(satisfy(|c| !",]".contains(c)))));
            }
        }
    }
    Ok(true)
}

/// Whether the value after `prose` is only one member of an object, or one argument of a call.
fn leads_in(prose: &str) -> bool {
    let near = (prose.len().saturating_sub(REACH / 2)..).find_map(|at| prose.get(at..));
    let near = near.unwrap_or_default().trim_end();
    if near.ends_with('=') {
        return near.rfind('(') > near.rfind(')');
    }
    let key = near.strip_suffix(':').and_then(|key| key.trim_end().strip_suffix('"'));
    key.and_then(|key| key.rsplit_once('"'))
        .is_some_and(|(before, _)| before.trim_end().ends_with(',') && before.contains('"'))
}

/// The single quotes that a shell or Python writes before an object, as in `'{"a": 1}'`.
fn quotes_before_object(input: Window<'_>) -> Peeked<'_, &str> {
    let object = (text_while(|c| c == '[' || is_blank(c)), tag("{"), upcoming, member(false));
    terminated(text_while(|c| c == '\''), peek(object)).parse(input)
}

/// The `cb(` of `cb(2);`, a JSONP call of one scalar that is the whole input.
fn scalar_call(input: Window<'_>) -> Peeked<'_> {
    let argument = (peek(element), alt((quoted, value((), name))), tag(")"));
    let end = (text_while(|c| c == ';' || is_blank(c)), end_of_input);
    value((), (name, tag("("), peek((argument, end)))).parse(input)
}

impl<'a> Pass<'a> {
    pub(super) fn outside(&mut self) -> Done {
        if self.mender.buffer.is_empty() {
            self.pass_whitespace();
            self.mender.buffer_at = self.at;
            if self.between()? {
                return Ok(());
            }
        } else {
            let run = self.run_until(|byte| ENDS_PROSE[usize::from(byte)]);
            self.mender.buffer.push_str(run);
            let (words, around) = (run.trim_end(), &mut self.mender.around);
            let ends_line = run.as_bytes()[words.len()..].contains(&b'\n');
            around.inline = !ends_line && (around.inline || !words.is_empty());
        }
        let (mut look, mut after) = (self.look(), self.look());
        let Some(c) = after.next()? else { return Ok(()) };
        if (c == '`' || marker::STARTS.contains(&c))
            && let Some(marker) = self.boundary(&mut look)?
        {
            self.end_prose()?;
            let at = self.at;
            let text = self.take_text(look);
            return self.pass_boundary(marker, at, &text);
        }
        let around = &self.mender.around;
        let expected =
            self.mender.buffer.is_empty() && (around.framed || around.values == 0 && !around.prose);
        let prose = &self.mender.buffer;
        let indexes = || prose.ends_with(|c: char| c.is_alphanumeric() || "_])".contains(c));
        let starts = match c {
            '{' => expected || starts_object(after)?,
            '[' => expected || starts_array(after)? && (!indexes() || after.sees(before("{"))?),
            _ => false,
        };
        if starts {
            self.mender.around.continues |= leads_in(&self.mender.buffer);
            return self.begin_value();
        }
        self.prose_char(c)
    }

    /// Takes `c`, which is next, as prose.
    pub(super) fn prose_char(&mut self, c: char) -> Done {
        let around = &self.mender.around;
        // `more text"}` ends as the value before it did, and so may be the rest of its last string.
        let ends_again = !around.continues
            && match c {
                '}' | ']' => around.unclosed == 0 && self.mender.buffer.ends_with('"'),
                _ => c == '"' && around.after_quotes != RawQuotes::None,
            };
        if around.after_value || ends_again && around.values > 0 {
            self.mender.around.continues |= ends_again;
            self.prose_follows_value();
        }
        let around = &mut self.mender.around;
        match c {
            '{' | '[' => around.unclosed += 1,
            '}' | ']' if around.unclosed > 0 => around.unclosed -= 1,
            '}' | ']' => around.continues |= around.values > 0,
            _ => {}
        }
        (around.prose, around.inline, around.framed, around.after_value) =
            (true, c != '\n', false, false);
        self.buffer_char()
    }

    /// Doubts the last string of the value before this prose: `"s = "} and more` may be one string.
    fn prose_follows_value(&mut self) {
        let Mender { latest: Some(found), around, log, .. } = &mut *self.mender else { return };
        let json = found.machine.text();
        let closed = string_before_closers(json).filter(|_| json.ends_with(['}', ']']));
        let Some((end, shape)) = closed else { return };
        let prose_cost = if around.inline { costs::PROSE_BESIDE } else { costs::PROSE_BELOW };
        // Code indents a closer on a line of its own. JSON does only if its members have lines too.
        let ends_as_code = matches!(json.as_bytes(), [.., b' ' | b'\t', _])
            && json[end..].contains('\n')
            && !tail(&json[..end]).contains('\n');
        if shape.end_cost() + prose_cost >= costs::DOUBTFUL_PROSE
            || ends_as_code
            || around.continues
            || around.after_quotes == RawQuotes::Loose
        {
            around.continues = true;
            name_strings(&found.machine, &[Doubt { end, offset: self.at }], log);
        }
    }

    fn pass_whitespace(&mut self) {
        let blanks = self.run_until(|byte| !scan::is_space(byte));
        self.mender.around.inline &= blanks.bytes().all(|byte| byte != b'\n');
    }

    /// Handles what can stand between values without being prose, and says whether that was next.
    fn between(&mut self) -> Done<bool> {
        let (mut look, mut after) = (self.look(), self.look());
        let Some(c) = after.next()? else { return Ok(true) };
        let around = &self.mender.around;
        let (after_value, prose) = (around.after_value, around.prose);
        match c {
            '\u{feff}' => self.remove(Kind::Bom, after, false)?,
            _ if is_blank(c) => self.remove(Kind::UnicodeSpace, after, false)?,
            '/' => match look.attempt(comment_start(false))? {
                Ok(end) => self.begin_comment(end, look),
                Err(_) => return Ok(false),
            },
            // In `"}}"`, both closers may have been text.
            '}' | ']' if after_value && after.sees(tag("\""))? => {
                self.mender.around.continues = true;
                return Ok(false);
            }
            // After prose, the value's own opening may have been what was lost.
            '}' | ']' if after_value => self.remove(Kind::ExtraCloser, after, prose)?,
            ',' | ';' if after_value && { after }.read(upcoming)?.is_none() => {
                // A comma may have promised more.
                self.remove(
                    if c == ',' { Kind::TrailingComma } else { Kind::StrayText },
                    after,
                    c == ',',
                )?;
            }
            ',' if after_value => match after.read(upcoming)? {
                Some(next)
                    if matches!(next, '{' | '[')
                        || self.in_list() && self.starts_scalar(after)? =>
                {
                    look.next()?;
                    self.remove(Kind::ExtraComma, look, true)?;
                }
                next => {
                    let more = after.may_see(member(true))? || after.may_see(element)?;
                    self.mender.around.continues = more || next.and_then(Quote::of).is_some();
                    return Ok(false);
                }
            },
            '(' if !after_value && !prose && starts_tuple(after)? => self.begin_value()?,
            '{' | '[' => return Ok(false),
            '`' => {
                self.mender.around.continues = false;
                return Ok(false);
            }
            '\'' if !after_value && !prose && look.eat(quotes_before_object)? => {
                self.remove(Kind::Prose, look, true)?;
            }
            _ if (around.framed || !prose) && self.starts_scalar(look)? => self.begin_value()?,
            _ if !prose && !after_value && look.eat(scalar_call)? => {
                self.remove(Kind::Wrapper, look, false)?;
                (self.mender.around.framed, self.mender.around.called) = (true, true);
            }
            _ => {
                self.mender.around.continues =
                    after_value && matches!(c, ':' | '"') && self.is_more(c, look)?;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether the input so far is scalars only, which commas may be separating.
    fn in_list(&self) -> bool {
        !self.mender.around.prose
            && self
                .mender
                .latest
                .as_ref()
                .is_none_or(|found| found.likelihood == Likelihood::Scalar)
    }

    /// Whether a quote or colon after a value reads as more of it. A quotation on a later line does not.
    fn is_more(&self, c: char, look: Window<'a>) -> Decided<bool> {
        Ok(c == ':' || self.mender.around.inline || look.may_see(member(false))?)
    }

    /// Whether a scalar starts here that has its line to itself, other values aside.
    pub(super) fn starts_scalar(&self, mut look: Window<'_>) -> Decided<bool> {
        let (start, around) = (look.rest, &self.mender.around);
        let Some(first) = look.peek()?.filter(|first| *first != '`') else { return Ok(false) };
        let is_quoted = !first.is_ascii_alphanumeric() && look.eat(quoted)?;
        if !is_quoted && !look.eat(verify(name, literal::is_value))? {
            // A string that is long or cut, where nothing else could be meant.
            return Ok(start.starts_with('"') && (around.framed || around.values == 0));
        }
        look.eat(spaces)?;
        Ok(match look.peek()? {
            None | Some('\r' | '\n' | '{' | '[') => true,
            Some('`' | '<') => self.boundary(&mut look)?.is_some(),
            Some(':' | '+') => is_quoted && around.values == 0,
            Some(',' | ';') => {
                look.next()?;
                look.read(upcoming)?.is_none() || self.in_list() && look.may_see(element)?
            }
            Some(')') => around.called,
            Some(_) => look.may_see(element)?,
        })
    }

    fn begin_value(&mut self) -> Done {
        // A scalar or a flat list beside a value may turn out to be prose.
        let around = &self.mender.around;
        if around.after_value && around.inline && !self.rest.starts_with('{') {
            self.prose_follows_value();
        }
        self.end_prose()?;
        self.mender.release();
        self.mender.keys = KeyFilter::default();
        self.mender.value =
            ValueState { start: self.at, token_at: self.at, ..ValueState::default() };
        self.mender.mode = Mode::Json;
        self.anchor();
        let mut after = self.look();
        // The machine takes what it can begin with; the rest is begun here.
        match after.next()? {
            Some('{' | '[' | '"' | '0'..='9') => Ok(()),
            Some('(') => self.open_paren(after),
            _ => self.begin_item(),
        }
    }

    pub(super) fn end_prose(&mut self) -> Done {
        let around = &mut self.mender.around;
        let continues = std::mem::take(&mut around.continues);
        around.unclosed = 0;
        if self.mender.buffer.is_empty() {
            return Ok(());
        }
        let text = self.mender.buffer.trim();
        let call = text.strip_suffix('(').is_some_and(|name| name.chars().all(is_name_char));
        match text {
            "" => Ok(()),
            _ if continues => self.note_buffer(Kind::Continuation, true),
            _ if call || matches!(text, ")" | ");") => self.note_buffer(Kind::Wrapper, false),
            _ => self.note_buffer(Kind::Prose, marker::may_be_reasoning(text)),
        }
    }

    pub(super) fn reasoning(&mut self) -> Done {
        let run = self.run_until(|byte| matches!(byte, b'<' | b'[' | 0xe2));
        self.mender.buffer.push_str(run);
        let mut look = self.look();
        let guess = match self.boundary(&mut look)? {
            Some(Boundary::ReasoningEnd) => false,
            Some(Boundary::MessageEnd) => !marker::is_harmony(&self.mender.buffer),
            _ => return self.buffer_char(),
        };
        let tag = self.take_text(look);
        self.mender.buffer.push_str(&tag);
        self.end_removal(Kind::Reasoning, guess)
    }
}

/// Whether a parenthesis at the start of the input opens a tuple, and not a remark.
fn starts_tuple(after: Window<'_>) -> Decided<bool> {
    Ok(!after.sees(single_argument)? && starts_array(after)?)
}
