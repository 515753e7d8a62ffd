//! Backslashes that JSON does not know.

use super::lookahead::{Quote, is_newline, is_quote, text_while};
use super::string::{ESCAPED, OpenString, Style};
use super::window::{Lookahead, Peeked, Window, satisfy};
use super::{Done, Mode, Pass};
use crate::json::unescape;
use crate::parse::RepairKind as Kind;
use crate::scan;
use nom::branch::alt;
use nom::bytes::streaming::tag;
use nom::combinator::opt;
use nom::multi::fold_many_m_n;
use nom::sequence::{delimited, preceded};
use nom::{Input, Parser};

/// What a backslash means in the string under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Backslashes {
    Escape,
    /// One was no escape, so its writer did not escape them: LaTeX's `\frac` is no form feed.
    Mixed,
    /// In a Windows path, each is a separator.
    Path,
}

/// LaTeX commands that begin with a likely escape. `\b` and `\f` before a letter are never meant.
const LATEX: &str = "nabla ne neq neg not nu notin rho right rightarrow rangle tan tau text textbf textit theta tilde times to top";

impl Backslashes {
    /// Whether a backslash that could start an escape is text, given the `word` after it.
    fn is_text(self, word: &str) -> bool {
        match self {
            Self::Escape => false,
            Self::Path => word.starts_with(['b', 'f', 'n', 'r', 't']),
            Self::Mixed => {
                word.len() > 1 && word.starts_with(['b', 'f'])
                    || LATEX.split(' ').any(|command| command == word)
            }
        }
    }
}

fn is_path(body: &str) -> bool {
    let drive = matches!(body.as_bytes(), [letter, b':'] | [letter, b':', b'\\', ..] if letter.is_ascii_alphabetic());
    drive || matches!(body, "." | "..") || body.starts_with(".\\") || body.starts_with("..\\")
}

/// Exactly `digits` hexadecimal digits.
fn hex<'a>(digits: usize) -> impl Lookahead<'a, u32> {
    let digit = satisfy(|_| true).map_opt(|c| c.to_digit(16));
    fold_many_m_n(digits, digits, digit, || 0, |value, digit| value << 4 | digit)
}

/// An escape of Python's or JavaScript's: `\x41`, `\U0001F600`, `\u{41}`, `\'`. Gives its character,
/// and whether that is a guess.
fn foreign_escape(input: Window<'_>) -> Peeked<'_, (char, bool)> {
    let digits = text_while(|c| c.is_ascii_hexdigit());
    let braced = delimited(tag("\\u{"), digits, tag("}"));
    let code = alt((
        preceded(tag("\\U"), hex(8)),
        braced.map_opt(|digits| u32::from_str_radix(digits, 16).ok()),
        preceded(tag("\\"), satisfy(is_quote)).map(u32::from),
    ));
    alt((byte_escapes, code.map_opt(char::from_u32).map(|c| (c, false)))).parse(input)
}

/// `\xc3\xa9` is bytes of UTF-8 to nginx, and `\xe9` a code point to Python.
fn byte_escapes(input: Window<'_>) -> Peeked<'_, (char, bool)> {
    let byte = || preceded(tag("\\x"), hex(2)).map(|byte| byte as u8);
    let (rest, first) = byte().parse(input)?;
    let more = first.leading_ones().clamp(1, 4) as usize - 1;
    let bytes = fold_many_m_n(
        more,
        more,
        byte(),
        || vec![first],
        |sofar, byte| [sofar, vec![byte]].concat(),
    );
    let utf8 = bytes.map_opt(|bytes| std::str::from_utf8(&bytes).ok()?.chars().next());
    opt(utf8).map(|decoded| (decoded.unwrap_or(first.into()), first > 0x7f)).parse(rest)
}

impl Pass<'_> {
    pub(super) fn escape(&mut self, mut text: OpenString) -> Done {
        let mut after = self.look();
        if text.style == ESCAPED {
            // Everything was escaped once more.
            for (twice, once) in
                [(r#"\\\""#, '"'), (r"\\\\", '\\'), (r"\\n", '\n'), (r"\\r", '\r'), (r"\\t", '\t')]
            {
                if after.eat(tag(twice))? {
                    self.push_char(once);
                    self.reach(after);
                    return Ok(());
                }
            }
            // Escaped twice, but for the second backslash.
            if after.eat(tag(r#"\\""#))? {
                let (at, spelled) = (self.at, self.take_text(after));
                self.push_char('"');
                return self.note(Kind::InnerQuote.at(at).removing(&spelled).guess(true));
            }
            if after.sees(tag(r"\\u"))? {
                self.advance(1);
                return Ok(());
            }
        }
        after.next()?;
        match scan::escape(self.rest.as_bytes()) {
            Ok((rest, decoded)) => {
                if text.backslashes != Backslashes::Escape {
                    let mut beyond = after;
                    let ends_path = text.backslashes == Backslashes::Path
                        && beyond.eat(tag("\""))?
                        && self.surely_closes(&text, beyond)?;
                    if ends_path
                        || text
                            .backslashes
                            .is_text({ after }.read(text_while(|c| c.is_ascii_alphabetic()))?)
                    {
                        return self.keep_backslash(true);
                    }
                    if decoded.is_some_and(|c| c < ' ') {
                        // It may be as literal as the one before it.
                        self.mender.log.doubted = true;
                    }
                }
                if decoded == Some('\n') {
                    // A quotation seldom spans lines, so a miscount of quotes ends here.
                    (text.doubtful_lines, text.quoting) =
                        (text.doubtful_lines || text.raw_lines, false);
                    self.mender.mode = Mode::Text(text);
                }
                let spelled = self.advance(self.rest.len() - rest.len());
                self.machine.push_escape(spelled, decoded, self.sink);
                Ok(())
            }
            Err(nom::Err::Incomplete(needed)) => Err(needed.into()),
            Err(_) => self.odd_escape(text),
        }
    }

    fn odd_escape(&mut self, mut text: OpenString) -> Done {
        let mut after = self.look();
        let in_path =
            text.backslashes == Backslashes::Path || self.last_short_string().is_some_and(is_path);
        if let Some((c, guess)) =
            after.attempt(foreign_escape)?.ok().filter(|(c, _)| !in_path || is_quote(*c))
        {
            let note = Kind::ForeignEscape.at(self.at).guess(guess);
            let spelled = self.take_text(after);
            self.push_char(c);
            // `\'` is how a single-quoted string holds its own quote.
            let own = Quote::of(c).map(Style::Plain) == Some(text.style);
            return if own { Ok(()) } else { self.note(note.removing(&spelled)) };
        }
        let (mut guess, next) = (false, self.look().take_from(1).peek()?);
        if text.backslashes == Backslashes::Escape {
            text.backslashes = if in_path { Backslashes::Path } else { Backslashes::Mixed };
            guess = self.reread_escapes(text.backslashes)?;
            self.mender.mode = Mode::Text(text);
        }
        // JSON5 would join the lines, Markdown escapes `_`, and no language has the escape `\é`.
        let droppable = |c: char| is_newline(c) || c == '_' || !c.is_ascii() && c.is_alphabetic();
        self.keep_backslash(guess || next.is_some_and(droppable))
    }

    fn keep_backslash(&mut self, guess: bool) -> Done {
        self.note(Kind::InvalidEscape.at(self.at).guess(guess))?;
        self.push_char('\\');
        self.advance(1);
        Ok(())
    }

    /// Reads the string so far again with `backslashes`, and says whether it had doubtful escapes.
    fn reread_escapes(&mut self, backslashes: Backslashes) -> Done<bool> {
        let Some(mut rest) = self.last_short_string() else { return Ok(true) };
        let (mut body, mut doubtful, mut changed) = (String::new(), false, false);
        while let Some((before, after)) = rest.split_once('\\') {
            let word = after.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
            doubtful |= word.starts_with(['b', 'f', 'n', 'r', 't']) || after.starts_with('\\');
            changed |= backslashes.is_text(word);
            body.extend([
                before,
                if backslashes.is_text(word) { "\\\\" } else { "\\" },
                &after[..1],
            ]);
            rest = &after[1..];
        }
        body.push_str(rest);
        if changed {
            self.machine.rewind(self.sink);
            self.put("\"")?;
            self.machine.push_text(&unescape(&body), self.sink);
        }
        Ok(doubtful)
    }
}
