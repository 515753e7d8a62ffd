//! Backslashes in a string that the mender reads.
//!
//! They are first written as JSON would read them, so that a stream is not held up. When the string
//! ends, its whole source decides what they mean.

use super::escaping::{Source, is_path};
use super::lookahead::Quote;
use super::string::{ESCAPED, OpenString, Style};
use super::{Done, Mode, Pass};
use crate::parse::RepairKind as Kind;
use crate::scan;
use nom::bytes::streaming::tag;

impl Pass<'_> {
    pub(super) fn escape(&mut self, mut text: OpenString) -> Done {
        let mut after = self.look();
        if text.style == ESCAPED {
            // Everything was escaped once more.
            for (twice, once) in [
                (r#"\\\""#, r#"\""#),
                (r"\\\\", r"\\"),
                (r"\\n", r"\n"),
                (r"\\r", r"\r"),
                (r"\\t", r"\t"),
            ] {
                if after.eat(tag(twice))? {
                    let decoded = scan::escape(once.as_bytes()).ok().and_then(|(_, c)| c);
                    self.machine.push_escape(once, decoded, self.sink);
                    self.mender.buffer.push_str(once);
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
                let ends_path = text.stray_backslash.is_some()
                    && is_path(&self.mender.buffer)
                    && after.eat(tag("\""))?
                    && self.surely_closes(&text, after)?;
                if ends_path {
                    self.note(Kind::InvalidEscape.at(self.at).guess(true))?;
                    self.push_char('\\');
                    self.advance(1);
                    return Ok(());
                }
                // A quotation seldom spans lines, so a miscount of quotes ends here.
                text.quoting &= decoded != Some('\n');
                let spelled = self.advance(self.rest.len() - rest.len());
                self.machine.push_escape(spelled, decoded, self.sink);
                self.mender.buffer.push_str(spelled);
            }
            Err(nom::Err::Incomplete(needed)) => return Err(needed.into()),
            Err(_) => match after.next()?.filter(|c| text.style.ends_at(*c)) {
                Some(quote) => {
                    self.mender.buffer.push('\\');
                    self.push_char(quote);
                    self.reach(after);
                }
                None => {
                    self.syntax.permit(Kind::InvalidEscape, self.at)?;
                    text.stray_backslash.get_or_insert(self.at);
                    self.push_char('\\');
                    self.advance(1);
                }
            },
        }
        self.mender.mode = Mode::Text(text);
        Ok(())
    }

    /// Reads the whole string under way in its cheapest way, and notes its repairs.
    pub(super) fn settle_escapes(&mut self, text: OpenString) -> Done {
        let malformed = text.mended || text.control.is_some() || text.stray_backslash.is_some();
        if !malformed && text.way.is_none() {
            return Ok(());
        }
        let source = std::mem::take(&mut self.mender.buffer);
        let held = self.machine.holds(self.machine.token_start());
        let is_own_quote = |c| text.style.ends_at(c);
        let mut choice = match held && source.contains('\\') {
            false => Default::default(),
            true => Source {
                text: &source,
                is_own_quote: &is_own_quote,
                script: self.mender.value.single_quotes,
                way: text.way,
            }
            .read(),
        };
        choice.guess |= !held;
        if let Some(body) = &choice.body {
            self.machine.rewind(self.sink);
            self.put("\"")?;
            self.machine.push_body(body, self.sink);
        }
        // Offsets in the source are those of the input, but for bad bytes and joined strings.
        let place = |index: usize| self.at.saturating_sub(source.len() - index);
        let kept = choice.kept.map(place).or(text.stray_backslash.filter(|_| !held));
        let foreign = choice.foreign.map(|(index, spelled)| (place(index), spelled));
        let notes = [
            kept.map(|at| Kind::InvalidEscape.at(at).guess(choice.guess)),
            foreign.map(|(at, old)| Kind::ForeignEscape.at(at).removing(old).guess(choice.guess)),
            text.control
                .map(|at| Kind::ControlCharacter.at(at).guess(choice.guess || text.doubtful_lines)),
        ];
        if choice.guess && notes.iter().all(Option::is_none) {
            self.note(Kind::InnerQuote.at(self.mender.value.token_at).guess(true))?;
        }
        notes.into_iter().flatten().try_for_each(|note| self.note(note))
    }
}

impl Style {
    /// Whether `c` is a quote that can end a string of this style alone.
    fn ends_at(self, c: char) -> bool {
        match self {
            Self::Plain(own) => Quote::of(c) == Some(own),
            Self::Run(marks) => marks == "'''" && c == '\'',
        }
    }
}
