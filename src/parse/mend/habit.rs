//! A fast path for what Python and JavaScript do on every line.
//!
//! It takes only tokens whose neighbours leave no doubt, and gives just what the general steps
//! would. Those take over wherever it stops, which is also how the two are tested against each other.

use super::{Done, Step};
use crate::parse::{Container, RepairKind as Kind, Sink, State};
use crate::scan;

impl<S: Sink> Step<'_, S> {
    /// Takes a run of such tokens, and says whether there was one.
    #[inline]
    pub(super) fn habits(&mut self) -> Done<bool> {
        let start = self.at;
        while let Some(container) = self.machine.container() {
            let taken = match (self.machine.state, self.rest.as_bytes().first()) {
                (State::Key | State::FirstKey | State::Value | State::FirstItem, Some(b'\'')) => {
                    self.single_quoted(container)?
                }
                (State::Key | State::FirstKey, Some(b'a'..=b'z' | b'A'..=b'Z' | b'_')) => {
                    self.bare_key()?
                }
                (State::Value, Some(b'T' | b'F' | b'N')) => self.python_literal()?,
                _ => false,
            };
            if !taken {
                break;
            }
            (self.mender.value.settled, self.mender.value.verbatim) = (true, 0);
            // The machine would only be stuck again two bytes on.
            if let [separator, b' ', b'\'', ..] = self.rest.as_bytes()
                && self.machine.push_separator(*separator)
            {
                self.mender.value.comma_at = self.at;
                self.advance(2);
            }
        }
        Ok(self.at > start)
    }

    #[inline(always)]
    fn single_quoted(&mut self, container: Container) -> Done<bool> {
        let Ok((after, b'\'')) = scan::loose_run(&self.rest.as_bytes()[1..]) else {
            return Ok(false);
        };
        let certain = match (self.machine.state, &after[1..]) {
            (State::Key | State::FirstKey, next) => next.starts_with(b":"),
            (_, [b'}' | b']', ..] | [b',', b'\'', ..] | [b',', b' ', b'\'', ..]) => true,
            (_, [b',', b' ', next, ..]) => {
                container == Container::Array && next.is_ascii_alphanumeric()
            }
            _ => false,
        };
        if certain {
            let len = self.rest.len() - after.len();
            self.whole_string(1..len, len + 1, Kind::SingleQuotes)?;
        }
        Ok(certain)
    }

    #[inline(always)]
    fn bare_key(&mut self) -> Done<bool> {
        let bytes = self.rest.as_bytes();
        let len = bytes
            .iter()
            .take(64)
            .take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_')
            .count();
        let certain = matches!(bytes[len..], [b':', next, ..] if next != b'/');
        if certain {
            self.mender.value.bare_keys = true;
            self.whole_string(0..len, len, Kind::UnquotedKey)?;
        }
        Ok(certain)
    }

    /// Takes `len` bytes as a key or a string whose text is `body`.
    #[inline(always)]
    fn whole_string(&mut self, body: std::ops::Range<usize>, len: usize, kind: Kind) -> Done {
        self.syntax.permit(kind, self.at)?;
        self.machine.push_string(&self.rest[body], self.sink);
        self.mender.log.add(kind.at(self.at), &self.machine.stack);
        self.mender.value.token_at = self.at;
        self.advance(len);
        Ok(())
    }

    fn python_literal(&mut self) -> Done<bool> {
        let (len, json) = match self.rest.as_bytes() {
            [b'T', b'r', b'u', b'e', b',' | b'}' | b']', ..] => (4, "true"),
            [b'F', b'a', b'l', b's', b'e', b',' | b'}' | b']', ..] => (5, "false"),
            [b'N', b'o', b'n', b'e', b',' | b'}' | b']', ..] => (4, "null"),
            _ => return Ok(false),
        };
        self.mender.value.token_at = self.at;
        let (at, word) = (self.at, self.advance(len));
        self.note(Kind::ForeignLiteral.at(at).removing(word))?;
        self.put(json).map(|()| true)
    }
}
