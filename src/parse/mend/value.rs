//! The ways in which a top-level value ends.

use super::boundary::{Boundary, marked};
use super::doubt::{evidence_of_cut, name_strings, string_before_closers};
use super::keys::doubt_repeated_keys;
use super::lookahead::{comment_start, quote_mark, text_while};
use super::pass::{Done, Pass};
use super::reading::costs;
use super::state::{Mender, Mode, RawQuotes, Surroundings};
use super::window::satisfy;
use crate::parse::found::{Found, Likelihood, TopLevel};
use crate::parse::kind::RepairKind as Kind;
use crate::parse::limits::REACH;
use crate::parse::machine::{Container, Machine};
use crate::parse::marker::after_bracket;

impl Mender {
    /// Passes the latest value on, now that nothing more will be noted beside it.
    pub(super) fn release(&mut self) {
        if let Some(mut found) = self.latest.take() {
            if found.likelihood == Likelihood::Scalar && self.around.prose {
                found.likelihood = Likelihood::Word;
            }
            doubt_repeated_keys(&found.machine, found.start, &self.keys, &mut self.log);
            let log = Some(std::mem::take(&mut self.log));
            self.outcomes.push(TopLevel::Value(Found { log, ..found }));
            self.around.released = true;
        }
    }

    /// Gives the input's value if there is nothing to choose from, or else the last `outcomes`.
    pub(in crate::parse) fn conclude(
        mut self: Box<Self>,
        outcomes: &mut Vec<TopLevel>,
    ) -> Option<Found> {
        let plain =
            self.latest.as_ref().is_some_and(|found| found.likelihood >= Likelihood::Doubtful);
        if plain && !self.around.released {
            let Self { latest, mut log, keys, .. } = *self;
            let found = latest?;
            doubt_repeated_keys(&found.machine, found.start, &keys, &mut log);
            return Some(Found { log: Some(log), ..found });
        }
        self.release();
        outcomes.append(&mut self.outcomes);
        outcomes.push(TopLevel::Rest(self.log));
        None
    }
}

impl Pass<'_> {
    /// Takes what the machine has as the start of prose.
    pub(super) fn demote(&mut self) -> Done {
        let machine = std::mem::replace(self.machine, Machine::new(self.syntax.max_depth));
        self.begin(Mode::Outside);
        self.mender.buffer.push_str(machine.text().trim_ascii_start());
        self.mender.buffer_at = self.mender.value.start;
        let around = &mut self.mender.around;
        (around.prose, around.inline, around.framed, around.after_value) =
            (true, true, false, false);
        self.sink.abandon();
        if around.values == 0 {
            self.sink.reset();
        }
        Ok(())
    }

    /// A closing fence or tag: the closers were only forgotten.
    pub(super) fn producer_ended(&mut self) -> Done {
        // A fence that none opened may be text of the string before it, as may any frame if that
        // string looks unfinished.
        let unopened = self.rest.starts_with('`') && !self.mender.around.fenced;
        let last = string_before_closers(self.machine.text());
        let guess =
            last.is_some_and(|(_, shape)| unopened || shape.end_cost() >= costs::EARLY_FRAME);
        while !self.machine.stack().is_empty() {
            self.tidy(true)?;
            self.note(Kind::MissingCloser.at(self.at).in_container().guess(guess))?;
            self.close()?;
        }
        self.end_value()
    }

    /// Another value starts inside this one, which is left cut.
    pub(super) fn tear(&mut self) -> Done {
        self.sink.abandon();
        self.take_value(true).torn = true;
        Ok(())
    }

    pub(super) fn end_value(&mut self) -> Done {
        let own_line = self.gap().is_some_and(|(_, gap)| gap.newline);
        let sentence = !own_line && self.look().peek()?.is_some_and(|c| !"{[<`/}]".contains(c));
        self.machine.end_number(self.sink);
        self.take_value(sentence);
        self.mender.around.inline = !own_line;
        Ok(())
    }

    pub(super) fn take_value(&mut self, sentence_follows: bool) -> &mut Found {
        if let Some(evidence) = evidence_of_cut(self.machine, &self.mender.value) {
            self.doubt_strings(self.at, evidence);
        }
        let habits = self.mender.value.habits;
        let mut machine = std::mem::replace(self.machine, Machine::new(self.syntax.max_depth));
        let value = std::mem::take(&mut self.mender.value);
        if !value.doubts.is_empty() {
            name_strings(&machine, &value.doubts, &mut self.mender.log);
        }
        if machine.is_done() {
            machine.trim_end();
        }
        let around = &mut self.mender.around;
        let text = machine.text().trim_ascii_start();
        let in_sentence = around.prose && around.inline || sentence_follows && machine.is_done();
        let flat_array = in_sentence
            && text.strip_prefix('[').is_some_and(|inside| !inside.contains(['{', '[', '"']));
        let likelihood = match text.bytes().next() {
            _ if around.framed => Likelihood::Framed,
            Some(b'{' | b'[') if !in_sentence => Likelihood::Plain,
            _ if flat_array && machine.is_done() && !text.contains(',') || text == "{}" => {
                Likelihood::Aside
            }
            _ if flat_array || habits.has(Kind::UnquotedValue) => Likelihood::Doubtful,
            Some(b'{' | b'[') => Likelihood::Plain,
            _ => Likelihood::Scalar,
        };
        around.values += 1;
        around.after_value = true;
        around.after_quotes = match habits.has(Kind::InnerQuote) {
            false => RawQuotes::None,
            true if value.odd_quotes || habits.has(Kind::ControlCharacter) => RawQuotes::Loose,
            true => RawQuotes::Paired,
        };
        self.begin(Mode::Outside);
        let offset = if machine.in_token() { value.token_at } else { self.at };
        self.mender.latest.insert(Found {
            start: value.start,
            likelihood,
            ..Found::new(machine, offset)
        })
    }

    pub(super) fn pass_boundary(&mut self, marker: Boundary, at: usize, text: &str) -> Done {
        let around = &mut self.mender.around;
        around.framed = matches!(
            marker,
            Boundary::Fence { json: true } | Boundary::Call | Boundary::Unknown { closes: false }
        );
        (around.after_value, around.inline) = (false, false);
        let note = match marker {
            Boundary::Fence { .. } | Boundary::FenceEnd => {
                around.fenced = marker != Boundary::FenceEnd;
                Kind::Fence.at(at)
            }
            Boundary::Call | Boundary::CallEnd | Boundary::MessageEnd => Kind::Tag.at(at),
            // It may be a new family's mark for reasoning.
            Boundary::Unknown { .. } => Kind::Tag.at(at).guess(true),
            Boundary::Parameter => {
                around.prose = true;
                Kind::Tag.at(at).guess(true)
            }
            Boundary::Reasoning => {
                self.mender.mode = Mode::Reasoning;
                self.mender.buffer_at = at;
                self.mender.buffer.push_str(text);
                return Ok(());
            }
            // Its opening tag was in the prompt, so everything so far was reasoning.
            Boundary::ReasoningEnd => {
                self.mender.release();
                self.mender.around = Surroundings { released: true, ..Surroundings::default() };
                self.mender.outcomes.push(TopLevel::Reset);
                self.sink.reset();
                Kind::Reasoning.at(at)
            }
        };
        self.note(note.removing(text))
    }

    /// `[INFO] ...` and `{name} ...` start like JSON. Says whether this was such a start.
    pub(super) fn bracket_was_prose(&mut self) -> Done<bool> {
        let [root] = self.machine.stack()[..] else { return Ok(false) };
        if root.index > 0 || self.mender.log.touches_value() || self.machine.text().len() > REACH {
            return Ok(false);
        }
        let (sofar, mut look) = (self.machine.text().trim_ascii_start(), self.look());
        if sofar == "["
            && let Ok(marker) = look.attempt(marked(after_bracket))?
        {
            let around = self.mender.around.clone();
            self.demote()?;
            self.mender.buffer.clear();
            self.mender.around = around;
            let text = format!("[{}", self.reach(look));
            return self.pass_boundary(marker, self.mender.value.start, &text).map(|()| true);
        }
        if self.mender.around.framed
            || sofar[1..].contains(['"', '[', '{'])
            || look.sees(comment_start(false))?
            || look.sees(quote_mark)?
        {
            return Ok(false);
        }
        let structure =
            if root.container == Container::Object { "{}[]\"',:\n" } else { "{}[]\"',\n" };
        let closed =
            (text_while(|c| !structure.contains(c)), satisfy(|c| c == root.container.closer()));
        let sentence = (text_while(char::is_whitespace), satisfy(|c| !matches!(c, '}' | ']')));
        if !look.sees((closed, sentence))? {
            return Ok(false);
        }
        self.demote().map(|()| true)
    }
}
