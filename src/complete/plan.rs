//! Decides how a cut value ends: first the token at the cut, then each container from the inside.
//!
//! For `{"to":"Ada","cents":12` the plan keeps the text up to the cut number, and appends `null}`.
//! It notes that the number is unknown and that the object is open. The notes hold depths and ids
//! rather than paths and names, which are only built for a report.

use super::{InferredBy, Reason, Status};
use crate::json::{ToJson, push_escaped, unescape};
use crate::options::{Cut, Options};
use crate::parse::{Container, Found, Frame, LISTED, State};
use crate::scan::Literal;
use crate::schema::{Finish, ForcedBy, Guidance, Name, NameSpan, Prefix};

/// The parser's state where the input stopped.
#[derive(Clone, Copy)]
pub(super) struct CutPoint<'a> {
    /// What was received: a prefix of valid JSON.
    pub(super) text: &'a str,
    pub(super) stack: &'a [Frame],
    /// The rest of the state. Its machine may have given up its own text and stack.
    pub(super) found: &'a Found,
}

impl<'a> CutPoint<'a> {
    #[cfg(any(test, feature = "logs"))]
    #[inline(always)]
    pub(super) fn of(found: &'a Found) -> Self {
        Self { text: found.machine.text(), stack: found.machine.stack(), found }
    }

    /// Where the unfinished token starts, or else the end of the text.
    #[inline(always)]
    pub(super) fn whole_len(&self) -> usize {
        let machine = &self.found.machine;
        if machine.in_token() { machine.token_start() } else { self.text.len() }
    }
}

/// What became of a value that was not received whole.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fate {
    Unknown(Reason),
    Inferred(InferredBy),
}

/// What a schema says about the container at some depth of the cut.
#[derive(Clone, Copy, Debug)]
pub(super) enum Remark {
    /// A member that it lacked, or whose key was cut.
    Member(NameSpan, Fate),
    /// An element that it lacked, and that was forced.
    Element(usize),
    /// An optional member that it may have had.
    MayLack(NameSpan),
    /// It may have had more. This comes after its other remarks.
    Open,
}

/// What there is to report about a cut.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    /// The output is this much of the received text, and then what the planner appended.
    pub(super) keep: usize,
    /// The worst that any note makes it.
    pub(super) status: Status,
    /// The value at the cut, and where its text starts if it was [cut](Reason::Cut).
    pub(super) token: Option<Fate>,
    pub(super) raw: usize,
    pub(super) is_string: bool,
    /// Without a schema, every container is open unless the producer ended.
    pub(super) all_open: bool,
    /// With a schema: each remark and its container's depth, from the cut outward.
    pub(super) remarks: Vec<(usize, Remark)>,
    /// The values that the schema leaves for the first value noted, which is the one at the cut.
    pub(super) candidates: Box<[String]>,
}

impl Plan {
    /// Keeps `len` bytes, and notes nothing.
    #[inline(always)]
    pub(super) fn keeping(len: usize, status: Status) -> Self {
        let (remarks, candidates) = Default::default();
        Self {
            keep: len,
            status,
            token: None,
            raw: 0,
            is_string: false,
            all_open: false,
            remarks,
            candidates,
        }
    }

    /// Plans the end of a cut value, and appends it to `out`. That is either empty or a copy of the
    /// received text, which is first cut back to what is kept.
    ///
    /// Returns how many keys or values fit at the cut, if none is forced. With a `choice`, that one
    /// of them is taken as though it were.
    #[inline(always)]
    pub(super) fn make<G: Guidance>(
        &mut self,
        cut: CutPoint<'_>,
        options: &Options,
        (guidance, choice): (&mut G, Option<usize>),
        out: &mut String,
    ) -> usize {
        (self.keep, self.status) = (cut.text.len(), self.status.min(Status::Repaired));
        let mut planner = Planner {
            cut,
            options,
            plan: self,
            out_has_text: !out.is_empty(),
            out,
            choice,
            choices: 0,
            separator: ",",
            had_more: false,
            dropped_element: false,
        };
        planner.run(guidance);
        planner.choices
    }
}

struct Planner<'a> {
    cut: CutPoint<'a>,
    options: &'a Options,
    plan: &'a mut Plan,
    out: &'a mut String,
    out_has_text: bool,
    choice: Option<usize>,
    choices: usize,
    /// What goes before a child that is added to the current container.
    separator: &'a str,
    /// A comma or a cut key shows that the current container had another child.
    had_more: bool,
    /// Any element added after a dropped one would be in the wrong place.
    dropped_element: bool,
}

impl Planner<'_> {
    #[inline(always)]
    fn run<G: Guidance>(&mut self, guidance: &mut G) {
        let CutPoint { text, stack, found } = self.cut;
        let (state, token) = (found.machine.state(), found.machine.token_start());
        let decoded = match state {
            State::InKey if G::HAS_SCHEMA => unescape(&text[token + 1..]),
            State::InString if guidance.reads_string() => unescape(&text[token + 1..]),
            _ => "".into(),
        };
        let string = Prefix::String(&decoded, &found.partial);
        let mut cut_key = Prefix::Nothing;
        let in_object = stack.last().is_some_and(|frame| frame.container == Container::Object);
        // The text can only have ended after a value or an opener.
        let mut ended = false;
        let may_end = self.options.ended && !found.torn;
        match state {
            State::InString | State::InNumber if found.bare => {
                // It may be a value of any type, in any spelling, so nothing can finish it.
                guidance.cut_value(Prefix::Nothing, None);
                self.lose_value(false);
            }
            State::InString => self.cut_value(guidance, string),
            State::InNumber if may_end && found.machine.after_value() => ended = true,
            State::InNumber => self.cut_value(guidance, Prefix::Number(&text[token..])),
            State::InKey => {
                cut_key = string;
                self.cut_key(guidance, string, &decoded);
            }
            State::Value | State::FirstItem if !found.partial.is_empty() => {
                let literal = Literal::starting_with(found.partial[0]).unwrap_or(Literal::Null);
                self.out.push_str(literal.as_str());
                self.note(None, Fate::Inferred(InferredBy::Literal));
                guidance.cut_literal(literal);
            }
            State::Colon | State::Value if in_object => {
                if state == State::Colon {
                    self.out.push(':');
                }
                self.missing_value(guidance, None);
            }
            State::Colon | State::Key | State::Value => {
                self.drop_child(text.len());
                self.had_more = true;
            }
            State::FirstKey | State::FirstItem => (self.separator, ended) = ("", may_end),
            State::Next => ended = may_end,
        }
        if !(G::HAS_SCHEMA || ended || stack.is_empty()) {
            (self.plan.all_open, self.plan.status) = (true, Status::Partial);
        }
        for (depth, frame) in stack.iter().enumerate().rev() {
            if G::HAS_SCHEMA && !ended {
                self.fill(guidance, depth, std::mem::replace(&mut cut_key, Prefix::Nothing));
            }
            self.out.push(if frame.container == Container::Object { '}' } else { ']' });
        }
    }

    /// Notes the fate of a member of the container at some depth, or else of the value at the cut.
    #[inline(always)]
    fn note(&mut self, member: Option<(usize, NameSpan)>, fate: Fate) {
        self.plan.status = self.plan.status.min(match fate {
            Fate::Inferred(InferredBy::Default) => Status::Guessed,
            Fate::Inferred(_) => Status::Repaired,
            Fate::Unknown(_) => Status::Partial,
        });
        match member {
            Some((depth, name)) => self.plan.remarks.push((depth, Remark::Member(name, fate))),
            None => self.plan.token = Some(fate),
        }
    }

    /// Keeps only `len` bytes of the received text, and none of what was appended.
    #[inline(always)]
    fn keep(&mut self, len: usize) {
        self.out.truncate(if self.out_has_text { len } else { 0 });
        self.plan.keep = len;
    }

    /// Removes the innermost child, which starts at `start`, and the comma before it.
    #[inline(always)]
    fn drop_child(&mut self, start: usize) {
        let text = &self.cut.text[..start];
        self.keep(text.trim_ascii_end().strip_suffix(',').map_or(start, str::len));
        // A child that is added in its place gets the same spacing, which keeps the edit small.
        self.separator = &text[self.plan.keep..];
    }

    /// The one way to finish the value at the cut. If there are several, they are its candidates.
    #[inline(always)]
    fn forced(&mut self, guidance: &mut impl Guidance, start: Prefix<'_>) -> Option<Finish> {
        let mut finishes = guidance.cut_value(start, self.choice.take());
        if finishes.len() <= 1 {
            return finishes.pop();
        }
        self.choices = finishes.len();
        self.plan.candidates = finishes.into_iter().take(LISTED).map(|one| one.json).collect();
        None
    }

    #[inline(always)]
    fn cut_value(&mut self, guidance: &mut impl Guidance, start: Prefix<'_>) {
        let Some(finish) = self.forced(guidance, start) else {
            return self.lose_value(matches!(start, Prefix::String(..)));
        };
        let by = match finish.force {
            ForcedBy::Listed => InferredBy::Enum,
            ForcedBy::Format => InferredBy::Format,
            ForcedBy::MaxLength => InferredBy::MaxLength,
            ForcedBy::Range => InferredBy::Range,
        };
        self.out.push_str(&finish.rest);
        self.note(None, Fate::Inferred(by));
    }

    #[inline(always)]
    fn lose_value(&mut self, is_string: bool) {
        let machine = &self.cut.found.machine;
        let token = machine.token_start();
        self.plan.is_string = machine.state() == State::InString;
        self.plan.raw = token + usize::from(self.plan.is_string);
        self.note(None, Fate::Unknown(Reason::Cut));
        match (self.options.cut, self.cut.stack.last()) {
            (Cut::Keep, _) if is_string => self.out.push('"'),
            (_, Some(frame)) if frame.container == Container::Array => {
                self.drop_child(token);
                self.dropped_element = true;
            }
            (Cut::Drop, Some(frame)) => self.drop_child(frame.key),
            _ => {
                self.keep(token);
                self.out.push_str("null");
            }
        }
    }

    #[inline(always)]
    fn cut_key(&mut self, guidance: &mut impl Guidance, start: Prefix<'_>, sofar: &str) {
        match guidance.cut_key(start, &mut self.choice) {
            Ok(name) => {
                push_escaped(self.out, &name.text[sofar.len()..]);
                self.out.push_str("\":");
                let member = (self.cut.stack.len() - 1, name.span);
                self.missing_value(guidance, Some(member));
            }
            Err(choices) => {
                self.drop_child(self.cut.found.machine.token_start());
                (self.choices, self.had_more) = (choices, true);
            }
        }
    }

    /// Ends a member that has a key and a colon, but no value. `member` is given if the schema
    /// completed the key, which the received text then lacks.
    #[inline(always)]
    fn missing_value(&mut self, guidance: &mut impl Guidance, member: Option<(usize, NameSpan)>) {
        let forced =
            self.forced(guidance, Prefix::Nothing).map(|one| (one.json, InferredBy::Const));
        let filled = forced.or_else(|| {
            let default = self.options.use_defaults.then(|| guidance.default_value())??;
            Some((default, InferredBy::Default))
        });
        if let Some((json, by)) = filled {
            self.out.push_str(&json);
            return self.note(member, Fate::Inferred(by));
        }
        match self.cut.stack.last() {
            Some(frame) if self.options.cut == Cut::Drop => self.drop_child(frame.key),
            _ => self.out.push_str("null"),
        }
        self.note(member, Fate::Unknown(Reason::Missing));
    }

    #[inline(always)]
    fn add_child(&mut self, key: Option<Name<'_>>, json: &str) {
        // Copying text of a known length takes no call.
        match std::mem::replace(&mut self.separator, ",") {
            "," => self.out.push(','),
            separator => self.out.push_str(separator),
        }
        if let Some(key) = key {
            key.write(self.out);
            self.out.push(':');
        }
        match json {
            "null" => self.out.push_str("null"),
            _ => self.out.push_str(json),
        }
    }

    /// Adds what the schema says a container must still have had, and notes it unless it is full.
    #[inline(always)]
    fn fill(&mut self, guidance: &mut impl Guidance, depth: usize, cut_key: Prefix<'_>) {
        if self.cut.stack[depth].container == Container::Array && !self.dropped_element {
            self.fill_elements(guidance, depth);
        }
        let mut may_lack = 0;
        let is_closed = guidance.finish_container(self.options.use_defaults, |absent| {
            let name = absent.name;
            let (json, fate) = match (absent.sole_value, absent.default) {
                (Some(json), _) => (Some(json), Fate::Inferred(InferredBy::Const)),
                (_, Some(json)) => (Some(json), Fate::Inferred(InferredBy::Default)),
                _ if absent.is_required => {
                    let null = (self.options.cut != Cut::Drop).then_some("null");
                    (null, Fate::Unknown(Reason::Missing))
                }
                _ => {
                    may_lack += 1;
                    if may_lack <= LISTED {
                        self.plan.remarks.push((depth, Remark::MayLack(name.span)));
                    }
                    return;
                }
            };
            if let Some(json) = json {
                self.add_child(Some(name), json);
            }
            self.had_more = self.had_more && !cut_key.leads_to(name.text);
            self.note(Some((depth, name.span)), fate);
        });
        if !is_closed || self.had_more || may_lack > 0 {
            self.plan.remarks.push((depth, Remark::Open));
            self.plan.status = Status::Partial;
        }
        (self.separator, self.had_more, self.dropped_element) = (",", false, false);
    }

    #[inline(always)]
    fn fill_elements(&mut self, guidance: &mut impl Guidance, depth: usize) {
        let begun = !self.had_more && !self.separator.is_empty();
        let mut index = self.cut.stack[depth].index + usize::from(begun);
        while let Some(json) = guidance.forced_element() {
            self.add_child(None, &json);
            self.plan.remarks.push((depth, Remark::Element(index)));
            self.had_more = false;
            index += 1;
        }
    }
}
