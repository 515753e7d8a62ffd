//! Writes what the client still lacks of a reply, in the form in which its reply began.

use super::reply::{Part, Reply, Shape};
use super::wire::{Events, Wire};

#[derive(Clone, Copy)]
pub(super) struct Output {
    pub(super) wire: &'static dyn Wire,
    pub(super) shape: Shape,
    /// The number of the client's next event.
    pub(super) sequence: usize,
}

impl Output {
    pub(super) fn is_streamed(&self) -> bool {
        self.shape == Shape::Events
    }

    /// The events for the parts up to the one at `last`, and for `len` bytes of that one. They then
    /// count as sent.
    pub(super) fn advance(&mut self, reply: &mut Reply, last: usize, len: usize) -> String {
        let mut out = Events { text: String::new(), sequence: self.sequence };
        self.number(&mut reply.parts);
        for (index, part) in reply.parts.iter_mut().enumerate().take(last + 1) {
            let rest = if index == last { part.text.split_off(len) } else { String::new() };
            part.is_closed = index != last;
            self.write(part, &reply.envelope, &mut out);
            part.text += &rest;
        }
        self.sequence = out.sequence;
        out.text
    }

    /// All the rest of `reply`, with a normal end.
    pub(super) fn finish(&self, mut reply: Reply) -> String {
        match self.shape {
            Shape::Whole => self.wire.write_whole(&reply),
            Shape::Array => format!("[{}]", self.wire.write_whole(&reply)),
            Shape::Events => {
                let mut out = Events { text: String::new(), sequence: self.sequence };
                self.number(&mut reply.parts);
                for part in &mut reply.parts {
                    part.is_closed = true;
                    self.write(part, &reply.envelope, &mut out);
                }
                self.wire.write_end(&reply, &mut out);
                out.text
            }
        }
    }

    pub(super) fn error(&self, code: &str, message: &str, status: u16) -> String {
        let (name, body) = self.wire.error(code, message, status);
        if !self.is_streamed() {
            return body;
        }
        let mut out = Events::default();
        out.push(name, &body);
        out.text
    }

    fn write(&self, part: &mut Part, envelope: &str, out: &mut Events) {
        let has_all = part.sent.is_started && part.unsent_text().is_empty();
        if !part.sent.is_closed && (part.is_closed || !has_all) {
            self.wire.write_part(part, envelope, out);
        }
        part.sent = part.progress();
    }

    /// Numbers the parts that the client has not seen, on from those that it has.
    fn number(&self, parts: &mut [Part]) {
        let mut next = 0;
        for part in parts.iter_mut().filter(|part| self.wire.is_numbered(part)) {
            let position = part.position.filter(|_| part.sent.is_started).unwrap_or(next);
            (part.position, next) = (Some(position), position.saturating_add(1));
        }
    }
}
