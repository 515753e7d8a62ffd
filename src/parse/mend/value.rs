//! The ways in which a top-level value ends.

use super::boundary::marked;
use super::doubt::name_strings;
use super::keys::doubt_repeated_key;
use super::lookahead::{
    before, comment_start, element, is_name_char, one_of, quote_mark, text_while, upcoming,
};
use super::string::{DOUBLE, OpenString};
use super::window::{Window, satisfy};
use super::{Done, Mender, Mode, Pass, ValueState, literal};
use crate::json::unescape;
use crate::parse::marker::{after_bracket, marker};
use crate::parse::{
    Container, Found, Likelihood, Machine, REACH, RepairKind as Kind, State, TopLevel,
};
use nom::bytes::streaming::tag;

impl Mender {
    /// Passes the latest value on, now that nothing more will be noted beside it.
    pub(super) fn release(&mut self) {
        if let Some(mut found) = self.latest.take() {
            if found.likelihood == Likelihood::Scalar && self.around.prose {
                found.likelihood = Likelihood::Word;
            }
            doubt_repeated_key(&found.machine, &mut self.log);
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
            let Self { latest, mut log, .. } = *self;
            let found = latest?;
            doubt_repeated_key(&found.machine, &mut log);
            return Some(Found { log: Some(log), ..found });
        }
        self.release();
        outcomes.append(&mut self.outcomes);
        outcomes.push(TopLevel::Rest(self.log));
        None
    }
}

impl Pass<'_> {
    pub(super) fn stuck_at_root(&mut self) -> Done {
        if !self.machine.started() {
            self.machine.restart();
            self.begin(Mode::Outside);
            return Ok(());
        }
        let mut look = self.look();
        let first = self.machine.last_token().bytes().next();
        if matches!(first, Some(b'}' | b']')) {
            // In `"}"`, the closer may have been text.
            let quoted = self.machine.last_token().len() == 1 && self.rest.starts_with('"');
            self.end_value()?;
            if quoted {
                self.mender.around.continues = true;
                self.prose_char('"')?;
            }
            return Ok(());
        }
        if first == Some(b'"') {
            if self.token_goes_on()? {
                return Ok(());
            }
            if look.sees(tag(":"))?
                && self.last_short_string().is_some()
                && self.has_member_value()?
            {
                return self.headless();
            }
        }
        // A scalar is a value only if no sentence goes on from it.
        let gap = self.gap().map(|(_, gap)| gap).unwrap_or_default();
        let touching = !gap.space && !self.mender.value.settled && first != Some(b'"');
        if touching && look.peek()?.is_some_and(is_name_char) {
            let word = [self.machine.last_token(), look.read(text_while(is_name_char))?].concat();
            if literal::is_value(&word) && look.may_see(before("\r\n`"))? {
                return self
                    .scalar_goes_on(gap)
                    .and_then(|goes_on| if goes_on { Ok(()) } else { self.demote() });
            }
            return self.demote();
        }
        let alone = gap.newline
            || self.mender.value.settled
            || look.sees(comment_start(false))?
            || self.boundary(&mut look)?.is_some()
            || look.sees(before(if self.mender.around.called { ")" } else { "{[" }))?
            || self.list_goes_on(look)?
            || self.starts_scalar(look)?;
        if alone && self.machine.after_value() { self.end_value() } else { self.demote() }
    }

    /// Whether a separator is next, and then another scalar or the end.
    fn list_goes_on(&self, mut look: Window<'_>) -> Done<bool> {
        Ok(look.eat(one_of(",;"))?
            && (look.read(upcoming)?.is_none() || self.starts_scalar(look)?))
    }

    /// Whether the colon here has JSON after it, and not the rest of a sentence.
    fn has_member_value(&self) -> Done<bool> {
        let mut look = self.look();
        look.next()?;
        Ok(look.read(upcoming)?.is_some_and(|c| c == '"') || look.may_see(element)?)
    }

    /// `"a": 1}`: the members of an object that lacks its opening brace, and maybe more.
    fn headless(&mut self) -> Done {
        let key = self.machine.rewind(self.sink);
        self.note(Kind::MissingOpener.at(self.mender.value.start).guess(true))?;
        self.put("{")?;
        self.put(&key)
    }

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

    /// A closing fence or tag: the closers were only forgotten.
    pub(super) fn producer_ended(&mut self) -> Done {
        // A fence that none opened may be text of the string before it.
        let unopened = self.rest.starts_with('`') && !self.mender.around.fenced;
        let guess = unopened && self.string_tail().is_some();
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

    fn end_value(&mut self) -> Done {
        let own_line = self.gap().is_some_and(|(_, gap)| gap.newline);
        let sentence = !own_line && self.look().peek()?.is_some_and(|c| !"{[<`/}]".contains(c));
        self.machine.end_number(self.sink);
        self.take_value(sentence);
        self.mender.around.inline = !own_line;
        Ok(())
    }

    fn take_value(&mut self, sentence_follows: bool) -> &mut Found {
        // A writer that escapes too little may have been cut just after an inner quote.
        let ValueState { raw_quotes, raw_controls, .. } = self.mender.value;
        if (raw_quotes || raw_controls) && !self.machine.is_done() {
            self.add_symptom(self.at, raw_quotes && self.machine.state() != State::InString);
        }
        let mut machine = std::mem::replace(self.machine, Machine::new(self.syntax.max_depth));
        let value = std::mem::take(&mut self.mender.value);
        name_strings(machine.text(), &value.symptoms, &mut self.mender.log);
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
            _ if flat_array || value.bare_values => Likelihood::Doubtful,
            Some(b'{' | b'[') => Likelihood::Plain,
            _ => Likelihood::Scalar,
        };
        around.values += 1;
        around.after_value = true;
        self.begin(Mode::Outside);
        let offset = if machine.in_token() { value.token_at } else { self.at };
        self.mender.latest.insert(Found {
            start: value.start,
            likelihood,
            ..Found::new(machine, offset)
        })
    }

    pub(super) fn end_input(&mut self, partial: Vec<u8>, ended: bool) -> Done {
        let mut bare = false;
        match self.mender.mode {
            Mode::Json => {
                self.locate();
                if partial.is_empty() && self.mender.around.framed {
                    self.last_quote_is_missing(OpenString::new(DOUBLE))?;
                }
            }
            Mode::Text(text) => {
                if !(partial.is_empty() && self.last_quote_is_missing(text)?) {
                    self.settle_escapes(text)?;
                }
            }
            Mode::Word(_) => bare = self.cut_word(ended)?,
            Mode::Comment(_) => self.end_removal(Kind::Comment, false)?,
            Mode::Stray => self.end_removal(Kind::StrayText, true)?,
            Mode::Outside => self.end_prose()?,
            Mode::Reasoning => self.end_removal(Kind::Reasoning, false)?,
        }
        // `{'a': 'it'` may have been cut from `{'a': 'it's'}`.
        if self.mender.value.ends_in_apostrophe && !ended && !self.machine.is_done() {
            self.add_symptom(self.at, true);
        }
        if self.machine.started() || !partial.is_empty() {
            let found = self.take_value(false);
            (found.partial, found.bare) = (partial, bare);
        }
        Ok(())
    }

    /// Closes a string or key that ran on through the closers of the whole value, and says if it did.
    /// Something must show that the input was not cut: a line for the closers, a closed fence or
    /// tag, or earlier keys that lacked their closing quote too.
    fn last_quote_is_missing(&mut self, text: OpenString) -> Done<bool> {
        if text.mended || !self.machine.in_string() || self.machine.stack().is_empty() {
            return Ok(false);
        }
        let Some(all) = self.last_short_string().map(|body| unescape(body).into_owned()) else {
            return Ok(false);
        };
        let ends_frame = |at: &usize| {
            all[*at..].starts_with("```") && self.mender.around.fenced
                || marker(&all[*at..]).is_ok_and(|(_, found)| found.closes)
        };
        let end = all.match_indices(['`', '<']).map(|(at, _)| at).find(ends_frame);
        let (body, frame) = all.split_at(end.unwrap_or(all.len()));
        let body = body.trim_end().trim_end_matches('`');
        let split = if self.machine.state() == State::InKey {
            let done =
                |tail| self.machine.probe(State::Colon, tail).is_some_and(|end| end.is_done());
            let split = body.find(':').map(|colon| body.split_at(colon));
            split
                .filter(|(_, tail)| text.style == DOUBLE && done(tail))
                .map(|(key, tail)| (key, tail.into()))
        } else {
            self.split_value(body, "", Machine::is_done).filter(|(own, tail)| {
                let own_line = text.control.is_some() && tail.starts_with(['\n', '\r']);
                !own.contains('\n') && (own_line || end.is_some())
            })
        };
        let Some((own, tail)) = split else { return Ok(false) };
        self.close_early(text, own, &tail)?;
        if !frame.is_empty() {
            let kind = if frame.starts_with('`') { Kind::Fence } else { Kind::Tag };
            let at = self.at.saturating_sub(frame.len());
            self.note(kind.at(at).outside().removing(frame.trim_end()))?;
        }
        Ok(true)
    }
}
