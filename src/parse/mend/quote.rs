//! Whether a quote ends its string, judged by what follows it.

use super::Pass;
use super::doubt::{is_odd_key, is_punctuation, last_line, looks_unfinished, may_be_unfinished};
use super::elision::notice;
use super::lookahead::{
    Gap, Quote, before, blanks, element, ellipsis, end_of_input, escaped_blank, is_blank, is_quote,
    member, quote_mark, string_rest, text_while, through, upcoming,
};
use super::string::{DOUBLE, OpenString, Style, opening};
use super::window::{Decided, Miss, Peeked, Window};
use crate::json::unescape;
use crate::parse::{Container, State};
use nom::branch::alt;
use nom::bytes::streaming::{tag, take_while1};
use nom::combinator::{opt, recognize, value, verify};
use nom::sequence::terminated;
use nom::{Input, Parser};

pub(super) enum QuoteRole<'a> {
    Closes,
    /// A plus follows, and then a string of `style`, whose text starts at `after`.
    Joins {
        style: Style,
        after: Window<'a>,
        guess: bool,
    },
    /// It is text. A close call is followed by something that could be structure.
    Inner {
        close_call: bool,
    },
}

/// How likely a string is to be at its end, judged by its own text.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Trust {
    /// It has had unescaped quotes, so the next quote may be one more.
    Mended,
    /// It stops in mid-expression, so what follows must be clearly JSON.
    Unfinished,
    Whole,
}

impl<'a> Pass<'a> {
    /// `look` is past the quote, and past `gap`.
    pub(super) fn verdict(
        &self,
        text: &OpenString,
        mut look: Window<'a>,
        mut gap: Gap,
    ) -> Decided<QuoteRole<'a>> {
        let start = look;
        // Other quotes than `"` are also closed by the fast path, which does not look back.
        let body = if !text.mended && text.style == DOUBLE { self.string_tail() } else { None };
        // What would be removed may be the start of a quotation: `write("# title`, `split("+")`.
        let quotation = match look.peek()?.filter(|_| !gap.space && !gap.comma) {
            Some('#' | '/') => body.is_some_and(may_be_unfinished),
            Some('+') => body.is_some_and(looks_unfinished),
            _ => false,
        };
        if quotation {
            return Ok(QuoteRole::Inner { close_call: true });
        }
        gap = look.read(blanks(gap))?;
        let next = look.peek()?;
        if next == Some('+')
            && !gap.comma
            && !text.mended
            && let Some(role) = self.concatenation(text, look, gap)?
        {
            return Ok(role);
        }
        let close_call = gap.comma || next.is_some_and(|c| matches!(c, ',' | ':' | '}' | ']'));
        let is_key = matches!(self.machine.state(), State::InKey | State::Colon);
        let closes = match self.machine.container() {
            // Inside both a quotation and brackets, as in embedded JSON or a call.
            _ if text.quoting && text.brackets > 0 => close_call && self.completes_input(look)?,
            None => self.ends_root(text, look, gap)?,
            Some(_) if is_key => self.ends_key(text, look)?,
            Some(container) => {
                let trust = match body {
                    _ if text.mended => Trust::Mended,
                    Some(body) if looks_unfinished(body) => Trust::Unfinished,
                    _ => Trust::Whole,
                };
                let mut escaped = false;
                loop {
                    match look.peek()? {
                        Some(',' | '，' | ';') => gap.comma = look.next()?.is_some(),
                        Some('\\') if trust == Trust::Whole && look.eat(escaped_blank)? => {
                            (escaped, gap.newline) = (true, true);
                        }
                        _ => break,
                    }
                    gap = look.read(blanks(gap))?;
                }
                // `"say "\n` may have been cut there.
                let loose = escaped && !gap.comma;
                !(loose && look.at_end())
                    && self.ends_value(
                        text,
                        if loose { Trust::Unfinished } else { trust },
                        container,
                        look,
                        gap,
                    )?
                    || trust == Trust::Whole
                        && (gap.space || gap.comma)
                        && start.sees(junk_to_the_end)?
            }
        };
        Ok(if closes { QuoteRole::Closes } else { QuoteRole::Inner { close_call } })
    }

    /// Reads on from the plus at `look`, if another string or the end of the input follows it.
    fn concatenation(
        &self,
        text: &OpenString,
        mut look: Window<'a>,
        gap: Gap,
    ) -> Decided<Option<QuoteRole<'a>>> {
        look.eat((tag("+"), upcoming))?;
        let style = if look.at_end() { Ok(text.style) } else { look.attempt(opening)? };
        // The plus may be what was quoted: `"+"`, or `the " + " sign`.
        let body = self.string_tail().unwrap_or_default();
        let guess =
            !gap.space || looks_unfinished(body) || body.ends_with(' ') && look.sees(tag(" "))?;
        Ok(style.ok().map(|style| QuoteRole::Joins { style, after: look, guess }))
    }

    /// Whether the input ends within reach, and is valid to that end if the string closes here.
    /// Not if the string's line has a brace, which could be the one that is closed.
    fn completes_input(&self, look: Window<'a>) -> Decided<bool> {
        let in_value = self.machine.state() == State::InString;
        Ok(in_value
            && look.sees_end()?
            && self.string_tail().is_some_and(|body| {
                last_line(body).matches('{').count() <= last_line(body).matches('}').count()
            })
            && self.ends_root_after_value(look))
    }

    /// Whether all that `look` sees is JSON that, after a value, would close every open container.
    fn ends_root_after_value(&self, look: Window<'a>) -> bool {
        self.machine.probe(State::Next, look.rest).is_some_and(|probe| probe.is_done())
    }

    /// Whether a closing tag is next, or a fence that can only close one opened outside the string.
    fn frame_ends(&self, text: &OpenString, look: Window<'a>) -> Decided<bool> {
        if !self.ends_here(look)? {
            return Ok(false);
        }
        let opened_inside =
            self.string_tail().is_some_and(|body| body.matches("```").count() % 2 == 1);
        // The opening fence may have been in the prompt, if nothing else speaks against it.
        let last = (text_while(|c| c == '`' || is_blank(c)), end_of_input);
        Ok(!look.rest.starts_with('`')
            || !opened_inside && (self.mender.around.fenced || !text.mended && look.sees(last)?))
    }

    fn ends_root(&self, text: &OpenString, mut look: Window<'a>, gap: Gap) -> Decided<bool> {
        let next = look.peek()?;
        if text.mended {
            return Ok(next.is_none() && !text.quoting);
        }
        if gap.newline || next.is_none_or(|c| !c.is_alphanumeric()) || !look.sees_end()? {
            return Ok(true);
        }
        // Only an input that is one quotation from end to end is read as a string.
        let rest = look.read(text_while(|c| !matches!(c, '{' | '[' | '\n')))?.trim_end();
        Ok(!look.rest.trim().is_empty()
            || !rest.ends_with(|c| Quote::of(c).map(Style::Plain) == Some(text.style)))
    }

    fn ends_key(&self, text: &OpenString, mut look: Window<'a>) -> Decided<bool> {
        let Some(next) = look.peek()? else { return Ok(!text.mended) };
        if matches!(next, ':' | '=' | '：') {
            return Ok(true);
        }
        if text.mended {
            return Ok(false);
        }
        if self.last_short_string().is_some_and(|key| self.split_key(&unescape(key)).is_some()) {
            return Ok(false);
        }
        // The colon or the value may be what is missing, unless a later quote has the colon.
        if is_quote(next) {
            return Ok(true);
        }
        let passed = look.read(text_while(|c| !":,{}[]\n".contains(c)))?;
        Ok(!(look.rest.starts_with(':') && passed.trim_end().ends_with(is_quote)))
    }

    fn ends_value(
        &self,
        text: &OpenString,
        trust: Trust,
        container: Container,
        look: Window<'a>,
        gap: Gap,
    ) -> Decided<bool> {
        let (sure, whole) = (trust != Trust::Mended, trust == Trust::Whole);
        // The input's last quote never closes a string whose inner quotes were mended.
        let Some(next) = look.peek()? else { return Ok(sure || !look.at_end()) };
        let separated = gap.comma || gap.newline;
        let mut ahead = look;
        match next {
            '}' | ']' if !sure => return self.closers_fit(text, look),
            // The `]` of `d[\"k"] = 1` has no JSON after it.
            '}' | ']' => return Ok(whole || self.closers_lead_on(text, look)?),
            '[' | '(' | '<' | '*' | '_' | '.' | '…'
                if gap.newline && sure && look.sees(notice)? =>
            {
                return Ok(true);
            }
            ')' if self.paren().is_some() => return Ok(!text.quoting),
            '`' | '<' if self.frame_ends(text, look)? => {
                return Ok(!text.quoting);
            }
            '.' | '…' if ahead.eat(ellipsis)? => {
                return Ok(separated || sure && ahead.sees(before(",}]"))?);
            }
            '.' | '('
                if whole && container == Container::Object && look.sees(aside_before_member)? =>
            {
                return Ok(true);
            }
            ':' => {
                return Ok(sure
                    && container == Container::Array
                    && !gap.comma
                    && self.last_short_string().is_some());
            }
            '\0' => return Ok(sure),
            _ => {}
        }
        if !sure && !gap.space && !gap.comma {
            return Ok(false);
        }
        let quoted = look.sees(opening)?;
        // After plain quotes, an escaped one is likelier to be text than to open a key.
        let opens = quoted && (next != '\\' || text.style != DOUBLE);
        if whole && gap.comma && (opens || container == Container::Array) {
            return Ok(true);
        }
        let found = match container {
            // The start of another object, after this one was torn or left unclosed.
            Container::Object if next == '{' && sure => {
                return look.sees((tag("{"), upcoming, member(false)));
            }
            Container::Object if !whole && quoted && look.sees(odd_key)? => return Ok(false),
            Container::Object => match { look }.attempt(member(self.mender.value.bare_keys))? {
                Err(Miss::Other)
                    if (whole || sure && gap.comma) && separated && look.sees(member(true))? =>
                {
                    Ok(())
                }
                found => found.map(drop),
            },
            Container::Array => { look }.attempt(element)?,
        };
        let apart =
            gap.comma || !text.quoting && (gap.space || quoted && sure || sure && next == '{');
        Ok(match found {
            Err(Miss::Other) => false,
            // In `say "hi"\n"}`, the last quote ends this string and opens no other.
            Err(Miss::Cut) if next == '"' && self.ends_root_after_value(look.take_from(1)) => false,
            Err(Miss::Cut) => {
                separated && !text.quoting && (whole && opens == quoted || quoted && next != '\\')
            }
            Ok(()) => apart && (sure || separated || container == Container::Object),
        })
    }

    /// Whether a run of closers, right or wrong, has the end or more JSON after it.
    fn closers_lead_on(&self, text: &OpenString, mut look: Window<'a>) -> Decided<bool> {
        let run = look.read(text_while(is_punctuation))?;
        let next = alt((value((), member(true)), element));
        Ok(look.peek()?.is_none()
            || run.contains([',', '\n']) && look.may_see(next)?
            || self.frame_ends(text, look)?
            // No later quote could end the string instead.
            || !look.read(through("\""))? && look.at_end() && run.contains('\n'))
    }

    /// Whether a run of closers, and what follows it, suits the open containers.
    fn closers_fit(&self, text: &OpenString, mut look: Window<'a>) -> Decided<bool> {
        let mut open = self.machine.stack().iter().rev().map(|frame| frame.container).peekable();
        while let Some(&container) = open.peek() {
            match look.read(upcoming)? {
                Some(c) if c == container.closer() => open.next(),
                Some(',') => {
                    look.next()?;
                    return Ok(match (look.read(upcoming)?, container) {
                        (None, _) => false,
                        (Some('}' | ']'), _) => true,
                        (_, Container::Object) => {
                            look.may_see(member(self.mender.value.bare_keys))?
                        }
                        (_, Container::Array) => look.may_see(element)?,
                    });
                }
                _ => return self.frame_ends(text, look),
            };
            look.next()?;
        }
        // The root would end here, unless a later quote on the line ends it better.
        if look.sees(before("{[<`"))? {
            return Ok(true);
        }
        let line = look.read(text_while(|c| c != '\n'))?;
        Ok(!["\"}", "\"]", "\",\"", "\", \""].iter().any(|ending| line.contains(ending))
            && !line.starts_with('"'))
    }

    /// Whether a string that began with `own` has no such quote left, or the next one opens something.
    pub(super) fn own_quote_is_lost(&self, own: Quote, after: Window<'a>) -> Decided<bool> {
        let mut ahead = after;
        Ok(match ahead.attempt(string_rest(own))?.and_then(|closed| closed) {
            Ok(()) => ahead.peek()?.is_some_and(char::is_alphanumeric),
            Err(Miss::Cut) => {
                after.rest.trim_end().ends_with(self.machine.stack()[0].container.closer())
            }
            Err(Miss::Other) => {
                after.rest[..ahead.at - after.at].ends_with('\n') && ahead.sees(before("\"'“}]"))?
            }
        })
    }

    /// Whether the quote that `after` is past would close the string even if it were in doubt.
    pub(super) fn surely_closes(&self, text: &OpenString, after: Window<'a>) -> Decided<bool> {
        let doubtful = OpenString { mended: true, ..*text };
        Ok(matches!(self.verdict(&doubtful, after, Gap::default())?, QuoteRole::Closes))
    }
}

/// A quoted key that reads as text between two quotes of a string.
fn odd_key(input: Window<'_>) -> Peeked<'_> {
    let body = quote_mark.flat_map(|quote| recognize(string_rest(quote)));
    value((), verify(body, |body: &Window<'_>| is_odd_key(body.rest))).parse(input)
}

/// A full stop or a remark in parentheses, and then the next member: `(roughly), "unit":`.
fn aside_before_member(input: Window<'_>) -> Peeked<'_> {
    let remark = (tag("("), text_while(|c| c.is_alphanumeric() || " .-%/".contains(c)), tag(")"));
    let stop = (opt(remark), opt(tag(".")), opt(tag(",")), take_while1(char::is_whitespace));
    value((), (stop, member(false))).parse(input)
}

/// The rest of the input, if it ends in a closer and has no quote that could end a string: `junk}`.
fn junk_to_the_end(input: Window<'_>) -> Peeked<'_, &str> {
    let junk = terminated(text_while(|c| !is_quote(c)), end_of_input);
    verify(junk, |junk: &str| junk.trim_end().ends_with(['}', ']'])).parse(input)
}
