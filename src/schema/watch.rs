//! Early abort: finds the first byte of a stream after which no continuation can obey the schema.
//!
//! The watch has a strict machine of its own, fed a byte at a time wherever a byte can matter. It
//! never sees mended text: once the input stops being valid JSON, it reports nothing more.
//!
//! It reports only what is certain:
//!
//! - It follows the keywords that the guide does, and only in the first value of the input.
//! - A number is judged at its first byte if its sign is wrong, and otherwise at the byte after it,
//!   since an exponent could still change it.
//! - Prose can start like JSON. So a root scalar of the wrong type is not reported, and a root
//!   bracket only once JSON follows it, unless the input is known to be JSON.
//! - A violation is withdrawn if a later repair changes the value, as in `"cel" + "sius"`.
//! - It assumes that a later duplicate key will not overwrite the wrong member.

use super::guide::{Scalar, types};
use super::track::Branches;
use super::{Prefix, Schema, Tracker};
use crate::json::nearest_float;
use crate::json::{Object, ToJson, object, unescape};
use crate::parse::marker::{Role, marker};
use crate::parse::{Halt, Machine, RepairKind, State, Syntax};
use crate::scan;
use crate::scan::grammar::is_number;
use nom::combinator::{value, verify};
use nom::{IResult, Parser, branch::alt, bytes::streaming::tag};
use std::fmt;

/// How much is read to tell a call's envelope from bare arguments.
const MAX_HEAD: usize = 1024;
/// The longest code fence or tag that is recognised before the JSON.
const MAX_OPENING: usize = 32;
/// Comparisons with listed keys and values that are allowed, and that each byte earns. Past that
/// only whole tokens are judged, so that a wide schema cannot multiply the time.
const WORK: usize = 4_000_000;
const WORK_PER_BYTE: usize = 64;

named_enum! {
    /// What a [`Violation`] breaks.
    pub enum ViolationKind {
        /// No value of this type is allowed here.
        Type = "type",
        /// The value is outside its `enum`, `const`, range or length.
        Value = "value",
        /// No key that starts this way is allowed in the object.
        Key = "key",
        /// The array may have no more elements.
        TooMany = "too_many",
        /// The container was closed without a member or element that it needs.
        Missing = "missing",
    }
}

/// The place where an input lost its last way to obey the schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[non_exhaustive]
pub struct Violation {
    /// What is wrong.
    pub kind: ViolationKind,
    /// The first byte that no valid text has, counted from the start of the input.
    pub offset: usize,
    /// A JSON Pointer to the value; for a key or a count, to the container.
    pub path: String,
}

impl Violation {
    /// One line of JSON.
    pub fn report(&self) -> String {
        object(|report| self.put_members(report)).to_json()
    }

    /// Adds the report's members to an object that the caller has opened.
    pub(crate) fn put_members(&self, report: &mut Object<'_>) {
        report.put("kind", self.kind).put("offset", self.offset).put("path", &self.path);
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problem = match self.kind {
            ViolationKind::Type => "has a type that the schema does not allow",
            ViolationKind::Value => "cannot become a value that the schema allows",
            ViolationKind::Key => "has a key that the schema forbids",
            ViolationKind::TooMany => "has more elements than the schema allows",
            ViolationKind::Missing => "lacks something that the schema requires",
        };
        let place = if self.path.is_empty() { "the root" } else { &self.path };
        write!(f, "{} {problem}, at byte {}", place.escape_debug(), self.offset)
    }
}

#[derive(Clone, Debug)]
enum WatchStage {
    /// Before the value, with what there has been of an opening.
    Before(Vec<u8>),
    /// In the value's first bytes, which are kept until they show which guide applies.
    Choosing(Vec<u8>),
    Judging(Box<PrefixValidator>),
    /// The root has the wrong type, unless its bracket turns out to start prose, like `[note]`.
    Doubting(Violation),
    Done(Option<Violation>),
}

#[derive(Clone, Debug)]
pub(crate) struct Watch {
    schema: Schema,
    syntax: Syntax,
    stage: WatchStage,
    offset: usize,
    /// The value cannot be prose: an opening came before it, or nothing may be mended.
    certain: bool,
}

impl Watch {
    pub(crate) fn new(schema: Schema, syntax: Syntax) -> Self {
        let certain = syntax.permit(RepairKind::Prose, 0).is_err();
        Self { schema, syntax, stage: WatchStage::Before(Vec::new()), offset: 0, certain }
    }

    /// Says that the input is meant to be JSON from its first byte.
    pub(crate) fn expect_json(&mut self) {
        self.certain = true;
    }

    pub(crate) fn violation(&self) -> Option<&Violation> {
        match &self.stage {
            WatchStage::Done(violation) => violation.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn feed(&mut self, chunk: &[u8]) {
        let mut rest = &chunk[..chunk.len().min(self.syntax.max_size.saturating_sub(self.offset))];
        while !rest.is_empty() {
            let used = self.step(rest);
            self.offset += used;
            rest = &rest[used..];
        }
    }

    /// Takes some of `bytes`, or moves on to the next stage.
    fn step(&mut self, bytes: &[u8]) -> usize {
        let byte = bytes[0];
        match &mut self.stage {
            WatchStage::Done(_) => return bytes.len(),
            WatchStage::Before(seen) if seen.is_empty() && scan::is_space(byte) => {}
            WatchStage::Before(seen) if seen.is_empty() && !matches!(byte, b'`' | b'<') => {
                self.stage = WatchStage::Choosing(Vec::new());
                self.choose(Vec::new());
                return 0;
            }
            // A tagged call has an envelope, which a bare schema does not describe.
            WatchStage::Before(_) if byte == b'<' && self.schema.tools()[0].name().is_none() => {
                self.stage = WatchStage::Done(None)
            }
            WatchStage::Before(seen) => {
                seen.push(byte);
                match opening(scan::utf8_prefix(seen)) {
                    Ok(_) => (*seen, self.certain) = (Vec::new(), true),
                    Err(nom::Err::Incomplete(_)) if seen.len() < MAX_OPENING => {}
                    Err(_) => self.stage = WatchStage::Done(None),
                }
            }
            WatchStage::Choosing(head) if head.len() >= MAX_HEAD => {
                self.stage = WatchStage::Done(None)
            }
            WatchStage::Choosing(head) if matches!(byte, b'"' | b'[' | b'}') => {
                let head = [head, &[byte][..]].concat();
                self.offset += 1;
                self.choose(head);
                self.offset -= 1;
            }
            WatchStage::Choosing(head) => head.push(byte),
            WatchStage::Doubting(violation) => match byte {
                b'"' | b'{' | b'[' | b',' => self.stage = WatchStage::Done(Some(violation.clone())),
                b'0'..=b'9' | b'-' | b'.' => {}
                _ if scan::is_space(byte) => {}
                _ => self.stage = WatchStage::Done(None),
            },
            WatchStage::Judging(judge) => {
                let first = !judge.machine.started();
                let (kind, path) = match judge.take(bytes) {
                    Ok(used) => return used,
                    Err(Interruption::Unjudged) => {
                        self.stage = WatchStage::Done(None);
                        return 1;
                    }
                    Err(Interruption::Broken(kind, path)) => (kind, path),
                };
                let violation = Violation { kind, offset: self.offset, path };
                self.stage = match byte {
                    _ if self.certain || !first => WatchStage::Done(Some(violation)),
                    b'{' | b'[' => WatchStage::Doubting(violation),
                    // A sentence may start as a scalar does.
                    _ => WatchStage::Done(None),
                };
            }
        }
        1
    }

    /// Starts to judge, from the start of `head`, if that shows which guide applies.
    fn choose(&mut self, head: Vec<u8>) {
        let Some(tracker) = self.schema.sure_tracker(scan::utf8_prefix(&head)) else {
            self.stage = WatchStage::Choosing(head);
            return;
        };
        self.stage = WatchStage::Judging(Box::new(PrefixValidator {
            machine: Machine::new(self.syntax.max_depth),
            tracker,
            partial: Vec::new(),
            number: None,
            slack: 0,
            work: 0,
        }));
        self.offset -= head.len();
        self.feed(&head);
    }
}

/// A code fence or a call's tag, after which the JSON is surely the answer. A tag that names its
/// tool, as `<function=add>` does, is left out, since the schema may be another tool's.
fn opening(input: &str) -> IResult<&str, (), ()> {
    let call =
        verify(marker, |tag| tag.role == Role::Call && !tag.closes && !tag.inside.contains('='));
    alt((value((), alt((tag("```json"), tag("```\n")))), value((), call))).parse(input)
}

enum Interruption {
    /// The value is over, or the text is not JSON.
    Unjudged,
    Broken(ViolationKind, String),
}

#[derive(Clone, Debug)]
struct PrefixValidator {
    machine: Machine,
    tracker: Tracker,
    /// The unfinished character, escape or literal that the machine has not taken.
    partial: Vec<u8>,
    /// The branches of the number under way.
    number: Option<Branches>,
    /// How many more bytes of the string under way cannot break anything.
    slack: usize,
    work: usize,
}

impl PrefixValidator {
    /// Takes one byte, or a run that cannot matter, and says how many.
    fn take(&mut self, bytes: &[u8]) -> Result<usize, Interruption> {
        let (byte, state) = (bytes[0], self.machine.state());
        if state == State::InString && self.partial.is_empty() && self.slack > 0 {
            // A window, so that a chunk that stalls is not searched to its end again for each byte.
            let window = &bytes[..bytes.len().min(self.slack).min(256)];
            let quote = window.iter().position(|byte| *byte == b'"');
            let run = scan::utf8_prefix(&window[..quote.unwrap_or(window.len())]);
            if let (used @ 1.., _) = self.machine.feed(run, &mut self.tracker) {
                self.slack -= used;
                return Ok(used);
            }
        }
        match state {
            State::Value | State::FirstItem if self.partial.is_empty() => {
                self.value_starts(byte)?
            }
            State::InNumber if matches!(byte, b',' | b']' | b'}') || scan::is_space(byte) => {
                self.number_ends()?;
            }
            _ => {}
        }
        self.partial.push(byte);
        let (used, halt) = self.machine.feed(scan::utf8_prefix(&self.partial), &mut self.tracker);
        self.partial.drain(..used);
        let bad_utf8 =
            std::str::from_utf8(&self.partial).is_err_and(|error| error.error_len().is_some());
        if halt != Halt::Hungry || bad_utf8 {
            return Err(Interruption::Unjudged);
        }
        self.after(state, byte).map(|()| 1)
    }

    fn value_starts(&mut self, byte: u8) -> Result<(), Interruption> {
        let (kind, scalar) = match byte {
            b'{' => (types::OBJECT, None),
            b'[' => (types::ARRAY, None),
            b'"' => (types::STRING, None),
            b'-' | b'0'..=b'9' => (types::NUMBER, None),
            b't' | b'f' => (types::BOOLEAN, Some(Scalar::Bool(byte == b't'))),
            b'n' => (types::NULL, Some(Scalar::Null)),
            _ => return Ok(()),
        };
        if self.machine.state() == State::FirstItem && !self.tracker.allows_element() {
            return Err(self.broken(ViolationKind::TooMany, 1));
        }
        self.number = self.tracker.peek();
        let (tracker, Some(branches)) = (&self.tracker, &self.number) else { return Ok(()) };
        if !tracker.allows_type(branches, kind) {
            return Err(self.broken(ViolationKind::Type, 0));
        }
        let allowed = match scalar {
            Some(scalar) => tracker.allows_scalar(branches, scalar),
            None => kind != types::NUMBER || tracker.allows_sign(branches, byte == b'-'),
        };
        if allowed { Ok(()) } else { Err(self.broken(ViolationKind::Value, 0)) }
    }

    fn number_ends(&self) -> Result<(), Interruption> {
        let token = Some(self.machine.last_token()).filter(|token| is_number(token));
        match (&self.number, token.map(nearest_float).map(Scalar::Number)) {
            (Some(branches), Some(number))
                if self.machine.after_value() && !self.tracker.allows_scalar(branches, number) =>
            {
                Err(self.broken(ViolationKind::Value, 0))
            }
            _ => Ok(()),
        }
    }

    /// Judges where `byte`, which came in the state `before`, has led.
    fn after(&mut self, before: State, byte: u8) -> Result<(), Interruption> {
        let (text, state, token) =
            (self.machine.text(), self.machine.state(), self.machine.token_start());
        if self.tracker.fit() == 0 {
            return Err(match (before, byte) {
                (State::InKey, _) => self.broken(ViolationKind::Key, 1),
                (_, b'}' | b']') => self.broken(ViolationKind::Missing, 0),
                (_, b'{' | b'[') => self.broken(ViolationKind::Type, 1),
                _ => self.broken(ViolationKind::Value, 0),
            });
        }
        let affordable = self.work < WORK.saturating_add(text.len().saturating_mul(WORK_PER_BYTE));
        match state {
            State::Next if self.machine.stack().is_empty() => return Err(Interruption::Unjudged),
            State::InString if affordable => {
                let slack = self.tracker.string_slack(&self.partial, &mut self.work);
                self.slack = slack.ok_or_else(|| self.broken(ViolationKind::Value, 0))?;
            }
            State::InString => self.slack = 0,
            State::Key | State::InKey if affordable && !self.tracker.allows_any_key() => {
                let key = (state == State::InKey).then(|| unescape(&text[token + 1..]));
                let start = key
                    .as_deref()
                    .map_or(Prefix::Nothing, |key| Prefix::String(key, &self.partial));
                self.work += key.as_ref().map_or(0, |key| key.len());
                if !self.tracker.allows_key(start, &mut self.work) {
                    return Err(self.broken(ViolationKind::Key, 1));
                }
            }
            State::Value if byte == b',' && !self.tracker.allows_element() => {
                return Err(self.broken(ViolationKind::TooMany, 1));
            }
            _ => {}
        }
        Ok(())
    }

    /// A violation at the value under way, or `up` levels above it.
    fn broken(&self, kind: ViolationKind, up: usize) -> Interruption {
        let (text, stack, mut path) = (self.machine.text(), self.machine.stack(), String::new());
        for frame in &stack[..stack.len().saturating_sub(up)] {
            frame.push_to(&mut path, &text[frame.key..]);
        }
        Interruption::Broken(kind, path)
    }
}
