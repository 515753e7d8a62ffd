//! Backslashes that JSON does not know.

use super::look::{Look, Quote, Seen};
use super::string::{ESCAPED, Text};
use super::{Done, Mode, Step, Stop};
use crate::parse::{RepairKind as Kind, Sink};
use crate::scan::{self, unescape};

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

fn hex(look: &mut Look<'_>, digits: usize) -> Seen<Option<u32>> {
    let mut value = 0;
    for _ in 0..digits {
        match look.eat_if(|c| c.is_ascii_hexdigit())?.and_then(|c| c.to_digit(16)) {
            Some(digit) => value = value << 4 | digit,
            None => return Ok(None),
        }
    }
    Ok(Some(value))
}

/// Moves past an escape of Python's or JavaScript's, and gives its character and whether that is a guess.
fn foreign(look: &mut Look<'_>) -> Seen<Option<(char, bool)>> {
    look.next()?;
    let code = match look.next()? {
        Some('x') => return byte_escapes(look),
        Some('U') => hex(look, 8)?,
        Some('u') if look.eat("{")? => {
            let digits = look.eat_while(|c| c.is_ascii_hexdigit())?;
            u32::from_str_radix(digits, 16)
                .ok()
                .filter(|_| look.rest.starts_with('}'))
                .inspect(|_| look.skip(1))
        }
        Some(c) if Quote::of(c).is_some() => Some(c.into()),
        _ => None,
    };
    Ok(code.and_then(char::from_u32).map(|c| (c, false)))
}

/// `\xNN` is a byte of UTF-8 to nginx, and a code point to Python.
fn byte_escapes(look: &mut Look<'_>) -> Seen<Option<(char, bool)>> {
    let Some(first) = hex(look, 2)? else { return Ok(None) };
    let (mut bytes, mut ahead) = (vec![first as u8], *look);
    while bytes.len() < (first as u8).leading_ones().min(4) as usize && ahead.eat("\\x")? {
        let Some(byte) = hex(&mut ahead, 2)? else { break };
        bytes.push(byte as u8);
    }
    let decoded = std::str::from_utf8(&bytes).ok().and_then(|text| text.chars().next());
    if decoded.is_some() {
        *look = ahead;
    }
    Ok(Some((decoded.unwrap_or((first as u8).into()), first > 0x7f)))
}

impl<S: Sink> Step<'_, S> {
    pub(super) fn escape(&mut self, text: Text) -> Done {
        let mut after = self.look();
        if text.style == ESCAPED {
            // Everything was escaped once more.
            for (twice, once) in
                [(r#"\\\""#, '"'), (r"\\\\", '\\'), (r"\\n", '\n'), (r"\\r", '\r'), (r"\\t", '\t')]
            {
                if after.eat(twice)? {
                    self.push_char(once);
                    self.reach(after);
                    return Ok(());
                }
            }
            if after.starts(r"\\u")? {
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
                        && beyond.eat("\"")?
                        && self.surely_closes(&text, beyond)?;
                    if ends_path
                        || text
                            .backslashes
                            .is_text({ after }.eat_while(|c| c.is_ascii_alphabetic())?)
                    {
                        return self.keep_backslash(true);
                    }
                    if decoded.is_some_and(|c| c < ' ') {
                        // It may be as literal as the one before it.
                        self.mender.log.guessed = true;
                    }
                }
                let spelled = self.advance(self.rest.len() - rest.len());
                self.machine.push_escape(spelled, decoded, self.sink);
                Ok(())
            }
            Err(error) if error.is_incomplete() => Err(Stop::Wait),
            Err(_) => self.odd_escape(text),
        }
    }

    fn odd_escape(&mut self, mut text: Text) -> Done {
        let mut after = self.look();
        let in_path =
            text.backslashes == Backslashes::Path || self.last_short_string().is_some_and(is_path);
        if let Some((c, guess)) =
            foreign(&mut after)?.filter(|(c, _)| !in_path || Quote::of(*c).is_some())
        {
            let note = Kind::ForeignEscape.at(self.at).guess(guess);
            let spelled = after.decoded(self.at, self.reach(after));
            self.push_char(c);
            // `\'` is how a single-quoted string holds its own quote.
            let own = Quote::of(c).map(super::string::Style::Plain) == Some(text.style);
            return if own { Ok(()) } else { self.note(note.removing(&spelled)) };
        }
        let mut guess = false;
        if text.backslashes == Backslashes::Escape {
            text.backslashes = if in_path { Backslashes::Path } else { Backslashes::Mixed };
            guess = self.reread_escapes(text.backslashes)?;
            self.mender.mode = Mode::Text(text);
        }
        // JSON5 would join the lines.
        self.keep_backslash(guess || self.rest[1..].starts_with(['\n', '\r']))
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
