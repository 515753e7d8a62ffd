//! A fast path for what Python and JavaScript write on every line: single quotes, bare keys,
//! `True`, trailing commas and comments.
//!
//! It takes only tokens whose neighbours leave no doubt, and gives just what the general steps
//! would. It needs those neighbours to have arrived, so feeding byte by byte tests the two against
//! each other.

use super::key_filter::KeyFilter;
use super::keys::doubt_repeated_keys;
use super::lookahead::{SHORT_STRING, is_quote};
use super::reading::shape::starts_oddly;
use super::state::{Mender, ValueState};
use crate::parse::decode::BAD_BYTE;
use crate::parse::kind::{Family, RepairKind as Kind};
use crate::parse::log::Log;
use crate::parse::machine::{Container, Halt, Machine, Sink, State, shared};
use crate::parse::omission;
use crate::parse::syntax::Syntax;
use crate::scan;

pub(super) struct FastPath<'a, 't> {
    pub(super) machine: &'a mut Machine,
    pub(super) log: &'a mut Log,
    pub(super) value: &'a mut ValueState,
    pub(super) rest: &'t str,
    /// Where `rest` starts in the input.
    pub(super) at: usize,
}

impl Syntax {
    pub(in crate::parse) fn allows_fast_path(&self) -> bool {
        let families = Family::Quotes.bit() | Family::Structure.bit() | Family::Literals.bit();
        scan::FAST_PATHS && self.refused & families == 0 && !self.keeps_anchors
    }
}

impl Mender {
    /// Gives a stuck machine the rest of `input`, which has all arrived. If the fast path does not
    /// finish the value, gives a mender to go on with, and how much of the input has been used.
    pub(in crate::parse) fn try_fast_path(
        machine: &mut Machine,
        input: &str,
    ) -> Result<Box<Log>, (Box<Self>, usize)> {
        let (mut log, mut value, at) =
            (Log::reused(), ValueState::after(machine), machine.text().len());
        let mut keys = KeyFilter::after(machine.text());
        let mut fast =
            FastPath { machine, log: &mut log, value: &mut value, rest: &input[at..], at };
        fast.run(shared(&mut keys));
        let used = fast.at;
        if used < input.len() || !machine.is_done() {
            return Err((Self::with(log, value, keys), used));
        }
        machine.trim_end();
        doubt_repeated_keys(machine, 0, &keys, &mut log);
        Ok(log)
    }
}

impl<'t> FastPath<'_, 't> {
    /// Goes on from a stuck machine for as long as it can, and says why the machine stopped last.
    #[inline]
    pub(super) fn run(&mut self, sink: &mut (impl Sink + ?Sized)) -> Halt {
        loop {
            let opening = matches!(self.machine.state(), State::FirstKey | State::FirstItem);
            let taken = match (self.machine.state(), self.machine.container(), self.rest.as_bytes())
            {
                (_, None, _) => false,
                (
                    State::Key | State::FirstKey | State::Value | State::FirstItem,
                    _,
                    [b'\'', ..],
                ) => self.single_quoted(sink),
                (State::Key | State::FirstKey, _, [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..]) => {
                    self.bare_key(sink)
                }
                (State::Value, _, [b'T' | b'F' | b'N', ..]) => self.python_literal(sink),
                (State::Key, _, [b'}', ..])
                | (State::Value, Some(Container::Array), [b']', ..]) => self.trailing_comma(),
                (_, _, [b'/', b'/', ..]) if opening => self.line_comment(),
                _ => false,
            };
            if !taken {
                return Halt::Stuck;
            }
            (self.value.settled, self.value.verbatim) = (true, 0);
            // The machine would only be stuck again two bytes on.
            if let [separator, b' ', b'\'', ..] = self.rest.as_bytes()
                && self.machine.push_separator(*separator)
            {
                self.value.comma_at = self.at;
                self.advance(2);
                continue;
            }
            // Not `feed`, which would try to skim: the next repair comes too soon for that.
            let (used, halt) = self.machine.accept(self.rest, sink);
            self.advance(used);
            self.value.verbatim = used;
            if halt != Halt::Stuck {
                return halt;
            }
        }
    }

    #[inline(always)]
    fn advance(&mut self, bytes: usize) -> &'t str {
        let taken;
        (taken, self.rest) = self.rest.split_at(bytes);
        self.at += bytes;
        taken
    }

    /// Whether a quote with `next` after it surely closes its string.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn closes_before(&self, next: &[u8]) -> bool {
        match (self.machine.state(), self.machine.container(), next) {
            (State::Key | State::FirstKey, _, next) => {
                next.starts_with(b":")
                    && !starts_oddly(self.rest.as_bytes()[1])
                    && self.rest.len() - next.len() < SHORT_STRING
            }
            (_, Some(Container::Object), [b'}', ..]) | (_, Some(Container::Array), [b']', ..]) => {
                true
            }
            (_, _, [b',', b'\'', ..] | [b',', b' ', b'\'', ..]) => true,
            (_, Some(Container::Array), [b',', b' ', next, ..]) => next.is_ascii_alphanumeric(),
            _ => false,
        }
    }

    #[inline(always)]
    fn single_quoted(&mut self, sink: &mut (impl Sink + ?Sized)) -> bool {
        match scan::loose_run(&self.rest.as_bytes()[1..]) {
            Ok((after, b'\'')) if self.closes_before(&after[1..]) => {
                let len = self.rest.len() - after.len();
                self.machine.push_string(&self.rest[1..len], sink);
                self.took_token(Kind::SingleQuotes, len + 1)
            }
            Ok((_, b'\'')) | Err(_) => false,
            // An escape can make a key odd.
            Ok(_) if matches!(self.machine.state(), State::Key | State::FirstKey) => false,
            Ok(_) => self.single_quoted_with_escapes(sink),
        }
    }

    fn single_quoted_with_escapes(&mut self, sink: &mut (impl Sink + ?Sized)) -> bool {
        let mut rest = &self.rest.as_bytes()[1..];
        let len = loop {
            let Ok((after, _)) = scan::loose_run(rest) else { return false };
            let at = self.rest.len() - after.len();
            rest = match after {
                [b'\'', next @ ..] if self.closes_before(next) => break at,
                [b'\\', b'\\' | b'n' | b'r' | b't' | b'\'', rest @ ..] => rest,
                [b'"', b' ', next, ..] if next.is_ascii_alphanumeric() => &after[1..],
                [b'"', next, ..]
                    if next.is_ascii_alphanumeric() || matches!(next, b'\'' | b'\\') =>
                {
                    &after[1..]
                }
                [b'`' | 0x80.., rest @ ..]
                    if self.rest[at..].starts_with(|c| c == '`' || !is_quote(c)) =>
                {
                    rest
                }
                _ => return false,
            };
        };
        self.machine.accept("\"", sink);
        let mut body = &self.rest[1..len];
        while let Some(at) = memchr::memchr2(b'\\', b'"', body.as_bytes()) {
            self.machine.push_plain(&body[..at], sink);
            let (spelled, c, len) = match body.as_bytes()[at..] {
                [b'\\', b'n', ..] => ("\\n", '\n', 2),
                [b'\\', b'r', ..] => ("\\r", '\r', 2),
                [b'\\', b't', ..] => ("\\t", '\t', 2),
                [b'\\', b'\'', ..] => ("'", '\'', 2),
                [b'\\', ..] => ("\\\\", '\\', 2),
                _ => ("\\\"", '"', 1),
            };
            self.machine.push_escape(spelled, Some(c), sink);
            body = &body[at + len..];
        }
        self.machine.push_plain(body, sink);
        self.machine.accept("\"", sink);
        self.took_token(Kind::SingleQuotes, len + 1)
    }

    #[inline(always)]
    fn bare_key(&mut self, sink: &mut (impl Sink + ?Sized)) -> bool {
        let bytes = self.rest.as_bytes();
        let len = bytes
            .iter()
            .take(64)
            .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
            .count();
        let is_usual =
            self.machine.state() == State::FirstKey || self.value.habits.has(Kind::UnquotedKey);
        if !is_usual || !matches!(bytes[len..], [b':', next, ..] if next != b'/') {
            return false;
        }
        self.machine.push_string(&self.rest[..len], sink);
        self.took_token(Kind::UnquotedKey, len)
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn took_token(&mut self, kind: Kind, len: usize) -> bool {
        self.value.habits.add(kind);
        self.log.add(kind.at(self.at), self.machine.stack());
        self.value.token_at = self.at;
        self.advance(len);
        true
    }

    fn python_literal(&mut self, sink: &mut (impl Sink + ?Sized)) -> bool {
        let (len, json) = match self.rest.as_bytes() {
            [b'T', b'r', b'u', b'e', b',' | b'}' | b']', ..] => (4, "true"),
            [b'F', b'a', b'l', b's', b'e', b',' | b'}' | b']', ..] => (5, "false"),
            [b'N', b'o', b'n', b'e', b',' | b'}' | b']', ..] => (4, "null"),
            _ => return false,
        };
        self.value.token_at = self.at;
        let note = Kind::ForeignLiteral.at(self.at).removing(self.advance(len));
        self.log.add(note, self.machine.stack());
        self.machine.accept(json, sink);
        true
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn trailing_comma(&mut self) -> bool {
        let recent = self.machine.text().bytes().rev().take(self.value.verbatim);
        let Some(back) = recent.into_iter().position(|byte| byte == b',') else { return false };
        self.log
            .add(Kind::TrailingComma.at(self.at - back - 1).in_container(), self.machine.stack());
        self.machine.drop_comma();
        true
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn line_comment(&mut self) -> bool {
        let bytes = self.rest.as_bytes();
        let end = memchr::memchr3(b'\n', b'\r', BAD_BYTE as u8, bytes);
        let Some(len) = end.filter(|end| bytes[*end] != BAD_BYTE as u8) else { return false };
        let next = bytes[len..].trim_ascii_start().first();
        let item_follows =
            next.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"\"'".contains(byte));
        if !item_follows
            || bytes[..len].contains(&b'"')
            || omission::in_comment(&self.rest[..len]).is_some()
        {
            return false;
        }
        let note = Kind::Comment.at(self.at).in_container().removing(self.advance(len).trim_end());
        self.log.add(note, self.machine.stack());
        true
    }
}
