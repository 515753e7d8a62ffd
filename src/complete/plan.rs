//! Decides how a cut value ends: first the token at the cut, then each container from the inside.
//!
//! For `{"to":"Ada","cents":12` the plan keeps the text up to the cut number, and appends `null}`.
//! It notes that the number is unknown and that the object is open. The notes hold depths and ids
//! rather than paths and names, which are only built for a report.

use super::remarks::{Fate, Remark, Remarks};
use super::{InferredBy, Reason, Status};
use crate::json::{ToJson, unescape};
use crate::options::{Cut, Options};
use crate::parse::{Container, Found, Frame, LISTED, Machine, State};
use crate::scan::{Literal, append};
use crate::schema::{Candidates, Endings, ForcedBy, Guidance, Name, NameSpan, Prefix};

/// The parser's state where the input stopped.
#[derive(Clone, Copy)]
pub(super) struct CutPoint<'a> {
    /// What was received: a prefix of valid JSON.
    pub(super) text: &'a str,
    pub(super) stack: &'a [Frame],
    /// The unfinished escape, character or literal that follows the text.
    pub(super) partial: &'a [u8],
    state: State,
    /// Where the last token starts.
    token: usize,
    /// Where the unfinished token starts, or else the end of the text.
    pub(super) whole_len: usize,
    after_value: bool,
    /// See [`Found`] for these two.
    torn: bool,
    bare: bool,
}

impl<'a> CutPoint<'a> {
    #[inline(always)]
    pub(super) fn of(found: &'a Found) -> Self {
        let Found { machine, partial, torn, bare, .. } = found;
        Self {
            text: machine.text(),
            stack: machine.stack(),
            partial,
            ..Self::at(machine, *torn, *bare)
        }
    }

    /// As [`of`](Self::of), given a copy of the machine's `text`, which is then free to be changed.
    #[inline(always)]
    pub(super) fn apart(found: &'a mut Found, text: &'a str) -> (Self, &'a mut String) {
        let state = Self::at(&found.machine, found.torn, found.bare);
        let (own, stack) = found.machine.buffers();
        (Self { text, stack, partial: &found.partial, ..state }, own)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn at(machine: &Machine, torn: bool, bare: bool) -> Self {
        let (state, token) = (machine.state(), machine.token_start());
        let (whole_len, after_value) = (machine.cut_at(), machine.after_value());
        Self {
            text: "",
            stack: &[],
            partial: &[],
            state,
            token,
            whole_len,
            after_value,
            torn,
            bare,
        }
    }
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
    /// Only with a schema.
    pub(super) remarks: Remarks,
    /// The values that the schema leaves for the first value noted, which is the one at the cut.
    pub(super) candidates: Option<Candidates>,
}

impl Plan {
    /// Keeps `len` bytes, and notes nothing.
    #[inline(always)]
    pub(super) fn keeping(len: usize, status: Status) -> Self {
        Self {
            keep: len,
            status,
            token: None,
            raw: 0,
            is_string: false,
            all_open: false,
            remarks: Remarks::new(),
            candidates: None,
        }
    }

    /// Forgets its notes.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn clear(&mut self) {
        (self.token, self.all_open, self.candidates) = (None, false, None);
        self.remarks.clear();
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
        let CutPoint { text, stack, partial, state, token, .. } = self.cut;
        let decoded = match state {
            State::InKey if G::HAS_SCHEMA => unescape(&text[token + 1..]),
            State::InString if guidance.reads_string() => unescape(&text[token + 1..]),
            _ => "".into(),
        };
        let string = Prefix::String(&decoded, partial);
        let mut cut_key = Prefix::Nothing;
        let in_object = stack.last().is_some_and(|frame| frame.container == Container::Object);
        // The text can only have ended after a value or an opener.
        let mut ended = false;
        let may_end = self.options.ended && !self.cut.torn;
        match state {
            State::InString | State::InNumber if self.cut.bare => {
                // It may be a value of any type, in any spelling, so nothing can finish it.
                guidance.cut_value(Prefix::Nothing, None);
                self.lose_value(false);
            }
            State::InString => self.cut_value(guidance, string),
            State::InNumber if may_end && self.cut.after_value => ended = true,
            State::InNumber => self.cut_value(guidance, Prefix::Number(&text[token..])),
            State::InKey => {
                cut_key = string;
                self.cut_key(guidance, string, &decoded);
            }
            State::Value | State::FirstItem if !partial.is_empty() => {
                let literal = Literal::starting_with(partial[0]).unwrap_or(Literal::Null);
                append(self.out, literal.as_str());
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
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn note(&mut self, member: Option<(usize, NameSpan)>, fate: Fate) {
        self.plan.status = self.plan.status.min(match fate {
            Fate::Inferred(InferredBy::Default) => Status::Guessed,
            Fate::Inferred(_) => Status::Repaired,
            Fate::Unknown(_) => Status::Partial,
        });
        match member {
            Some((depth, name)) => self.plan.remarks.push(depth, Remark::Member(name, fate)),
            None => self.plan.token = Some(fate),
        }
    }

    /// Keeps only `len` bytes of the received text, and none of what was appended.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn keep(&mut self, len: usize) {
        self.out.truncate(if self.out_has_text { len } else { 0 });
        self.plan.keep = len;
    }

    /// Removes the innermost child, which starts at `start`, and the comma before it.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn drop_child(&mut self, start: usize) {
        let text = &self.cut.text[..start];
        self.keep(text.trim_ascii_end().strip_suffix(',').map_or(start, str::len));
        // A child that is added in its place gets the same spacing, which keeps the edit small.
        self.separator = &text[self.plan.keep..];
    }

    /// Appends the one way to finish the value at the cut. If there are several, they are its
    /// candidates.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn force(&mut self, guidance: &mut impl Guidance, start: Prefix<'_>) -> Option<ForcedBy> {
        match guidance.cut_value(start, self.choice.take()) {
            Endings::Unlisted => {}
            Endings::One(rest, force) => {
                self.out.push_str(&rest);
                return Some(force);
            }
            Endings::Several(candidates, count) => {
                (self.plan.candidates, self.choices) = (Some(candidates), count);
            }
        }
        None
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn cut_value(&mut self, guidance: &mut impl Guidance, start: Prefix<'_>) {
        let Some(force) = self.force(guidance, start) else {
            return self.lose_value(matches!(start, Prefix::String(..)));
        };
        let by = match force {
            ForcedBy::Listed => InferredBy::Enum,
            ForcedBy::Format => InferredBy::Format,
            ForcedBy::MaxLength => InferredBy::MaxLength,
            ForcedBy::Range => InferredBy::Range,
        };
        self.note(None, Fate::Inferred(by));
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn lose_value(&mut self, is_string: bool) {
        let token = self.cut.token;
        self.plan.is_string = self.cut.state == State::InString;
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
                name.push_rest(self.out, sofar.len());
                self.out.push_str("\":");
                let member = (self.cut.stack.len() - 1, name.span);
                self.missing_value(guidance, Some(member));
            }
            Err(choices) => {
                self.drop_child(self.cut.token);
                (self.choices, self.had_more) = (choices, true);
            }
        }
    }

    /// Ends a member that has a key and a colon, but no value. `member` is given if the schema
    /// completed the key, which the received text then lacks.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn missing_value(&mut self, guidance: &mut impl Guidance, member: Option<(usize, NameSpan)>) {
        if self.force(guidance, Prefix::Nothing).is_some() {
            return self.note(member, Fate::Inferred(InferredBy::Const));
        }
        if self.options.use_defaults
            && let Some(json) = guidance.default_value()
        {
            self.out.push_str(&json);
            return self.note(member, Fate::Inferred(InferredBy::Default));
        }
        match self.cut.stack.last() {
            Some(frame) if self.options.cut == Cut::Drop => self.drop_child(frame.key),
            _ => self.out.push_str("null"),
        }
        self.note(member, Fate::Unknown(Reason::Missing));
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn add_child(&mut self, key: Option<Name<'_>>, json: &str) {
        // Copying text of a known length takes no call.
        match std::mem::replace(&mut self.separator, ",") {
            "," => self.out.push(','),
            separator => append(self.out, separator),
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
                        self.plan.remarks.push(depth, Remark::MayLack(name.span));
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
            self.plan.remarks.push(depth, Remark::Open);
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
            self.plan.remarks.push(depth, Remark::Element(index));
            self.had_more = false;
            index += 1;
        }
    }
}
