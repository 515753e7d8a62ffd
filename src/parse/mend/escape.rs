//! Backslashes in a string that the mender reads.
//!
//! They are first written as JSON would read them, so that a stream is not held up. When the string
//! ends, its whole source decides what they mean.

use super::escaping::Source;
use super::pass::{Done, Pass};
use super::state::{Mode, OpenString};
use super::token::ESCAPED;
use crate::parse::kind::RepairKind as Kind;
use crate::parse::machine::State;
use crate::scan;
use nom::bytes::streaming::tag;

impl Pass<'_> {
    pub(super) fn escape(&mut self, mut string: OpenString) -> Done {
        let mut after = self.look();
        if string.text.style == ESCAPED {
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
                let spelled = self.advance(self.rest.len() - rest.len());
                self.machine.push_escape(spelled, decoded, self.sink);
                self.mender.buffer.push_str(spelled);
            }
            Err(nom::Err::Incomplete(needed)) => return Err(needed.into()),
            Err(_) => match after.next()?.filter(|c| string.text.style.ends_at(*c)) {
                Some(quote) => {
                    self.mender.buffer.push('\\');
                    self.push_char(quote);
                    self.reach(after);
                }
                None => {
                    self.syntax.permit(Kind::InvalidEscape, self.at)?;
                    string.stray_backslash.get_or_insert(self.at);
                    self.push_char('\\');
                    self.advance(1);
                }
            },
        }
        self.mender.mode = Mode::Text(string);
        Ok(())
    }

    /// Adds a character that stands for itself to the string under way.
    pub(super) fn push_char(&mut self, c: char) {
        let mut bytes = [0; 4];
        let text = c.encode_utf8(&mut bytes);
        self.mender.buffer.push(c);
        match c {
            '"' => self.machine.push_spelled("\\\"", text, self.sink),
            '\n' => self.machine.push_spelled("\\n", text, self.sink),
            _ => self.machine.push_text(text, self.sink),
        }
    }

    /// Reads the whole string under way in its cheapest way, and notes its repairs. If its
    /// source was `shortened`, the machine's text for it is out of date.
    pub(super) fn settle_escapes(&mut self, string: OpenString, shortened: bool) -> Done {
        let malformed = string.text.has_raw_quotes
            || string.control.is_some()
            || string.stray_backslash.is_some();
        if !malformed && !shortened && string.way.is_none() {
            return Ok(());
        }
        let source = std::mem::take(&mut self.mender.buffer);
        let held = self.machine.holds(self.machine.token_start());
        let is_own_quote = |c| string.text.style.ends_at(c);
        let mut choice = match held && (shortened || source.contains('\\')) {
            false => Default::default(),
            true => Source {
                text: &source,
                is_own_quote: &is_own_quote,
                seems_pasted: string.text.has_raw_quotes && string.text.has_raw_lines,
                script: self.mender.value.habits.has(Kind::SingleQuotes),
                way: string.way,
            }
            .read(),
        };
        choice.guess |= !held;
        if held && (shortened || choice.changed) {
            self.machine.rewind(self.sink);
            self.put("\"")?;
            self.machine.push_body(&choice.body, self.sink);
        }
        // Offsets in the source are those of the input, but for bad bytes and joined strings.
        let place = |index: usize| self.at.min(self.mender.buffer_at + index);
        let kept = choice.kept.map(place).or(string.stray_backslash.filter(|_| !held));
        let foreign = choice.foreign.map(|(index, spelled)| (place(index), spelled));
        let in_key = self.machine.state() == State::InKey;
        let notes = [
            kept.map(|at| Kind::InvalidEscape.at(at).guess(choice.guess)),
            foreign.map(|(at, old)| Kind::ForeignEscape.at(at).removing(old).guess(choice.guess)),
            string.control.map(|at| {
                Kind::ControlCharacter.at(at).guess(choice.guess || string.doubtful_lines || in_key)
            }),
        ];
        if choice.guess && notes.iter().all(Option::is_none) {
            self.note(Kind::InnerQuote.at(self.mender.value.token_at).guess(true))?;
        }
        notes.into_iter().flatten().try_for_each(|note| self.note(note))
    }
}
