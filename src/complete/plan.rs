//! Decides how a cut value ends: first the token at the cut, then each container from the inside.

use super::append::Append;
use super::{InferredBy, Reason, Status};
use crate::json::{ToJson, push_escaped, quoted_len, unescape};
use crate::options::{Cut, Options};
use crate::parse::{Container, Found, LISTED, Machine, Sink, State, replay};
use crate::scan::Literal;
use crate::schema::{Finish, ForcedBy, Prefix, Remainder, Schema, Tracker};

/// Something to report. Its path is that of the first `depth` frames at the cut, then `child`.
#[derive(Clone, Debug)]
pub(super) struct PlanEntry {
    pub(super) depth: usize,
    pub(super) child: Option<String>,
    pub(super) what: EntryKind,
}

#[derive(Clone, Debug)]
pub(super) enum EntryKind {
    /// With where its raw text starts in the received text, and its candidates.
    Unknown(Reason, Option<usize>, Vec<String>),
    Inferred(InferredBy),
    Open(Vec<String>),
}

/// What there is to report without a schema, which takes no allocation.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Unguided {
    /// What became of the token at the cut, and where its raw text starts.
    token: Option<TokenFate>,
    raw: usize,
    all_open: bool,
}

#[derive(Clone, Copy, Debug)]
enum TokenFate {
    Unknown(Reason),
    Inferred(InferredBy),
}

impl Unguided {
    /// From the cut outward, given how many containers were open there.
    pub(super) fn findings(self, depth: usize) -> impl Iterator<Item = PlanEntry> {
        let token = self.token.map(|token| match token {
            TokenFate::Unknown(reason) => {
                EntryKind::Unknown(reason, (reason == Reason::Cut).then_some(self.raw), Vec::new())
            }
            TokenFate::Inferred(by) => EntryKind::Inferred(by),
        });
        let open = (0..depth)
            .rev()
            .filter(move |_| self.all_open)
            .map(|depth| (depth, EntryKind::Open(Vec::new())));
        let all = token.map(|what| (depth, what)).into_iter().chain(open);
        all.map(|(depth, what)| PlanEntry { depth, child: None, what })
    }
}

/// The output is the first `keep` bytes of the received text, then `append`.
#[derive(Debug, Default)]
pub(super) struct Plan {
    pub(super) keep: usize,
    pub(super) append: Append,
    /// The worst that any finding makes it.
    pub(super) status: Option<Status>,
    pub(super) unguided: Unguided,
    pub(super) guided: Vec<PlanEntry>,
    /// How many keys or values fit at the cut, if none of them is forced.
    pub(super) choices: usize,
}

/// The tracker's state just before the token at the cut.
pub(super) fn track(machine: &Machine, schema: &Schema) -> Option<Box<Tracker>> {
    let mut tracker = schema.tracker_for(machine.text())?;

    tracker.focus(machine.stack().iter().map(|frame| frame.index));
    replay(&machine.text()[..machine.cut_at()], &mut tracker);
    Some(Box::new(tracker))
}

impl Plan {
    /// With a `choice`, takes that one of the keys or values that fit as though it were forced.
    #[inline(always)]
    pub(super) fn make(
        &mut self,
        found: &Found,
        options: &Options,
        tracker: Option<&mut Tracker>,
        choice: Option<usize>,
    ) {
        let machine = &found.machine;
        self.keep = machine.text().len();
        let (separator, promised, gap) = (",", false, false);
        Planner { machine, options, tracker, choice, plan: self, separator, promised, gap }
            .run(found);
    }
}

struct Planner<'a> {
    machine: &'a Machine,
    options: &'a Options,
    tracker: Option<&'a mut Tracker>,
    choice: Option<usize>,
    plan: &'a mut Plan,
    /// What goes before a child that is added to the current container.
    separator: &'a str,
    /// A comma or a cut key shows that the current container had another child.
    promised: bool,
    /// An element was dropped, so that any added after it would be in the wrong place.
    gap: bool,
}

impl Planner<'_> {
    #[inline(always)]
    fn run(&mut self, found: &Found) {
        let (machine, partial) = (self.machine, found.partial.as_slice());
        let (text, depth) = (machine.text(), machine.stack().len());
        let mut ended = self.options.ended && !found.torn;
        let mut cut_key = None;
        match machine.state() {
            State::InString if found.bare => {
                // It may be a value of any type, in any spelling, so nothing can finish it.
                if let Some(tracker) = &mut self.tracker {
                    tracker.cut_value(Prefix::Nothing, None);
                }
                self.lose_value(false, Vec::new());
                ended = false;
            }
            State::InString => {
                let decoded =
                    self.tracker.is_some().then(|| unescape(&text[machine.token_start() + 1..]));
                self.cut_value(Prefix::String(decoded.as_deref().unwrap_or_default(), partial));
                ended = false;
            }
            State::InNumber if ended && machine.after_value() => {}
            State::InNumber => {
                self.cut_value(Prefix::Number(&text[machine.token_start()..]));
                ended = false;
            }
            State::InKey => {
                cut_key =
                    self.tracker.is_some().then(|| unescape(&text[machine.token_start() + 1..]));
                self.cut_key(Prefix::String(cut_key.as_deref().unwrap_or_default(), partial));
                ended = false;
            }
            State::Value | State::FirstItem if !partial.is_empty() => {
                let literal = Literal::starting_with(partial[0]).unwrap_or(Literal::Null);
                self.plan.append.push_str(literal.as_str());
                self.note(depth, None, EntryKind::Inferred(InferredBy::Literal));
                if let Some(tracker) = &mut self.tracker {
                    tracker.literal(literal);
                }
                ended = false;
            }
            State::Colon | State::Value if machine.container() == Some(Container::Object) => {
                self.missing_value(None, if machine.state() == State::Colon { ":" } else { "" });
                ended = false;
            }
            State::Colon | State::Key | State::Value => {
                self.drop_child(text.len());
                self.promised = true;
                ended = false;
            }
            State::FirstKey | State::FirstItem => self.separator = "",
            State::Next => {}
        }
        for (depth, frame) in machine.stack().iter().enumerate().rev() {
            match ended {
                true => {}
                false if self.tracker.is_none() => {
                    self.note(depth, None, EntryKind::Open(Vec::new()))
                }
                false => {
                    let key = cut_key.take();
                    let start =
                        key.as_deref().map_or(Prefix::Nothing, |key| Prefix::String(key, partial));
                    self.fill(depth, frame.container, start);
                }
            }
            match frame.container {
                Container::Object => self.plan.append.push_str("}"),
                Container::Array => self.plan.append.push_str("]"),
            }
        }
    }

    #[inline(always)]
    fn note(&mut self, depth: usize, child: Option<String>, what: EntryKind) {
        let status = match what {
            EntryKind::Inferred(InferredBy::Default) => Status::Guessed,
            EntryKind::Inferred(_) => Status::Repaired,
            EntryKind::Unknown(..) | EntryKind::Open(_) => Status::Partial,
        };
        self.plan.status = Some(self.plan.status.map_or(status, |sofar| sofar.min(status)));
        let unguided = &mut self.plan.unguided;
        // The lists are moved out by name, since dropping a whole `EntryKind` is a call.
        match what {
            _ if self.tracker.is_some() => self.plan.guided.push(PlanEntry { depth, child, what }),
            EntryKind::Unknown(reason, raw, _candidates) => {
                (unguided.token, unguided.raw) =
                    (Some(TokenFate::Unknown(reason)), raw.unwrap_or(0))
            }
            EntryKind::Inferred(by) => unguided.token = Some(TokenFate::Inferred(by)),
            EntryKind::Open(_may_lack) => unguided.all_open = true,
        }
    }

    /// Removes the innermost child, which starts at `start`, and the comma before it.
    #[inline(always)]
    fn drop_child(&mut self, start: usize) {
        let text = &self.machine.text()[..start];
        self.plan.keep = text.trim_ascii_end().strip_suffix(',').map_or(start, str::len);
        // A child that is added in its place gets the same spacing, which keeps the edit small.
        self.separator = &text[self.plan.keep..];
    }

    /// The one way to finish the value at the cut, or else the candidates.
    #[inline(always)]
    fn forced(&mut self, start: Prefix<'_>) -> Result<Finish, Vec<String>> {
        let Some(tracker) = &mut self.tracker else { return Err(Vec::new()) };
        let fits = tracker.cut_value(start, self.choice.take());
        self.only(fits)
    }

    fn only(&mut self, fits: Vec<Finish>) -> Result<Finish, Vec<String>> {
        match <[Finish; 1]>::try_from(fits) {
            Ok([only]) => Ok(only),
            Err(fits) => {
                self.plan.choices = self.plan.choices.max(fits.len());
                Err(fits.into_iter().take(LISTED).map(|fit| fit.json).collect())
            }
        }
    }

    #[inline(always)]
    fn cut_value(&mut self, start: Prefix<'_>) {
        match self.forced(start) {
            Ok(fit) => {
                let by = match fit.force {
                    ForcedBy::Listed => InferredBy::Enum,
                    ForcedBy::Format => InferredBy::Format,
                    ForcedBy::MaxLength => InferredBy::MaxLength,
                    ForcedBy::Range => InferredBy::Range,
                };
                self.plan.append.push_str(&fit.rest);
                self.note(self.machine.stack().len(), None, EntryKind::Inferred(by));
            }
            Err(candidates) => self.lose_value(matches!(start, Prefix::String(..)), candidates),
        }
    }

    #[inline(always)]
    fn lose_value(&mut self, is_string: bool, candidates: Vec<String>) {
        let (stack, token) = (self.machine.stack(), self.machine.token_start());
        let raw = token + usize::from(self.machine.state() == State::InString);
        self.note(stack.len(), None, EntryKind::Unknown(Reason::Cut, Some(raw), candidates));
        match (self.options.cut, stack.last()) {
            (Cut::Keep, _) if is_string => self.plan.append.push_str("\""),
            (_, Some(frame)) if frame.container == Container::Array => {
                self.drop_child(token);
                self.gap = true;
            }
            (Cut::Drop, Some(frame)) => self.drop_child(frame.key),
            _ => {
                self.plan.keep = token;
                self.plan.append.push_str("null");
            }
        }
    }

    #[inline(always)]
    fn cut_key(&mut self, start: Prefix<'_>) {
        if self.tracker.is_some() {
            return self.cut_guided_key(start);
        }
        self.drop_child(self.machine.token_start());
    }

    fn cut_guided_key(&mut self, start: Prefix<'_>) {
        let (mut keys, certain) =
            self.tracker.as_mut().map(|tracker| tracker.cut_key(start)).unwrap_or_default();
        let forced = certain && keys.len() == 1;
        let choice = if forced { Some(0) } else { self.choice.take() };
        match (choice.filter(|choice| *choice < keys.len()), start, &mut self.tracker) {
            (Some(choice), Prefix::String(sofar, _), Some(tracker)) => {
                let key = keys.swap_remove(choice);
                tracker.member(&key);
                let mut rest = String::new();
                push_escaped(&mut rest, &key[sofar.len()..]);
                self.missing_value(Some(key), &(rest + "\":"));
            }
            _ => {
                self.plan.choices = keys.len();
                self.drop_child(self.machine.token_start());
                self.promised = true;
            }
        }
    }

    /// Ends a member that has a key but no value. `key` is given if the schema completed it, and
    /// `lead` is what the text lacks before a value.
    #[inline(always)]
    fn missing_value(&mut self, key: Option<String>, lead: &str) {
        let Some(frame) = self.machine.stack().last() else { return };
        let depth = self.machine.stack().len() - usize::from(key.is_some());
        let forced = self.forced(Prefix::Nothing).map(|fit| (fit.json, InferredBy::Const));
        let filled = forced.or_else(|candidates| {
            let text = &self.machine.text()[frame.key..];
            let received =
                || unescape(&text[1..quoted_len(text).map_or(1, |len| len - 1)]).into_owned();
            let wanted = self.options.use_defaults.then(|| key.clone().unwrap_or_else(received));
            wanted.and_then(|key| self.default_value(&key)).ok_or(candidates)
        });
        let (json, what) = match &filled {
            Ok((json, by)) => (json.as_str(), EntryKind::Inferred(*by)),
            Err(candidates) => {
                ("null", EntryKind::Unknown(Reason::Missing, None, candidates.clone()))
            }
        };
        if filled.is_err() && self.options.cut == Cut::Drop {
            self.drop_child(frame.key);
        } else {
            self.plan.append.push_str(lead);
            self.plan.append.push_str(json);
        }
        self.note(depth, key, what);
    }

    fn default_value(&mut self, key: &str) -> Option<(String, InferredBy)> {
        let tracker = self.tracker.as_mut().filter(|_| self.options.use_defaults)?;
        Some((tracker.default_value(key)?, InferredBy::Default))
    }

    fn add_child(&mut self, key: Option<&str>, json: &str) {
        self.plan.append.push_str(std::mem::replace(&mut self.separator, ","));
        if let Some(key) = key {
            self.plan.append.push_str(&(key.to_json() + ":"));
        }
        self.plan.append.push_str(json);
    }

    /// Adds what the schema says a container must still have had, and reports it unless it is full.
    fn fill(&mut self, depth: usize, container: Container, cut_key: Prefix<'_>) {
        if container == Container::Array && !self.gap {
            self.fill_elements(depth);
        }
        let Remainder { required, optional, closed } =
            self.tracker.as_mut().map(|tracker| tracker.remainder()).unwrap_or_default();
        let mut may_lack = Vec::new();
        let members = required
            .into_iter()
            .map(|key| (key, true))
            .chain(optional.into_iter().map(|key| (key, false)));
        for (key, required) in members {
            let sole = self
                .tracker
                .as_mut()
                .filter(|_| required)
                .and_then(|tracker| tracker.sole_value(&key));
            let what = match sole
                .map(|json| (json, InferredBy::Const))
                .or_else(|| self.default_value(&key))
            {
                Some((json, by)) => {
                    self.add_child(Some(&key), &json);
                    EntryKind::Inferred(by)
                }
                None if required => {
                    if self.options.cut != Cut::Drop {
                        self.add_child(Some(&key), "null");
                    }
                    EntryKind::Unknown(Reason::Missing, None, Vec::new())
                }
                None => {
                    may_lack.push(key);
                    continue;
                }
            };
            self.promised &= !cut_key.leads_to(&key);
            self.note(depth, Some(key), what);
        }
        if !closed || self.promised || !may_lack.is_empty() {
            may_lack.truncate(LISTED);
            self.note(depth, None, EntryKind::Open(may_lack));
        }
        if let Some(tracker) = &mut self.tracker {
            tracker.leave();
        }
        (self.separator, self.promised, self.gap) = (",", false, false);
    }

    fn fill_elements(&mut self, depth: usize) {
        let begun = !self.promised && !self.separator.is_empty();
        let mut index = self.machine.stack()[depth].index + usize::from(begun);
        while let Some(json) = self.tracker.as_mut().and_then(|tracker| tracker.forced_element()) {
            self.add_child(None, &json);
            self.note(depth, Some(index.to_string()), EntryKind::Inferred(InferredBy::Const));
            self.promised = false;
            index += 1;
        }
    }
}
