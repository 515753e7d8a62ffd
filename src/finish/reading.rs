//! One reply on its way in: its bytes to parts, and which of those bytes may be passed on already.
//!
//! Text is passed on at once. From the first call on, events are held, so that a short call that
//! turns out to be cut can be replaced unseen. Once the calls are long, they are passed on too,
//! except for their last [`REACH`] bytes: a continuation must be able to go back that far, and no
//! client gets a closing brace before the verdict.

use super::fields::valid;
use super::reply::{Progress, Reply, Shape};
use super::request::Request;
use super::{REACH, SHORT};
use crate::json::Tape;
use crate::provider::{Decoder, Framer, Update};
use std::collections::VecDeque;

/// The most bytes that are held back. A reply that needs more is withheld.
pub(super) const MAX_HELD: usize = 256 << 20;
/// The decoder compiles the request's schemas, so it starts only once this many bytes are passed on.
const DECODER_DELAY: usize = 16 << 10;

/// A long call is passed on in steps of about this many bytes.
const STEP: usize = 64;

/// An event that the client does not have yet.
struct Held {
    len: usize,
    /// The bytes of calls up to its end, if one has begun.
    call_bytes: Option<usize>,
    must_wait: bool,
    /// What the client has of each part that it touches, once it is passed on.
    progress: Vec<(usize, Progress)>,
    sequence: usize,
}

impl Held {
    /// Whether the two may as well be passed on together, which saves keeping a record of each.
    fn is_in_step_with(&self, next: &Self) -> bool {
        let step = |event: &Self| event.call_bytes.map(|bytes| bytes / STEP);
        let parts = |event: &Self| Vec::from_iter(event.progress.iter().map(|(index, _)| *index));
        step(self).is_some()
            && step(self) == step(next)
            && self.must_wait == next.must_wait
            && parts(self) == parts(next)
    }
}

pub(super) struct Reading {
    /// The token limit of the request that it answers.
    limit: Option<usize>,
    pub(super) reply: Reply,
    pub(super) shape: Option<Shape>,
    has_json: bool,
    /// The bytes that the client does not have. The first `split` are in `held`.
    pub(super) bytes: Vec<u8>,
    split: usize,
    /// How far the search for the end of an event has come.
    searched: usize,
    held: VecDeque<Held>,
    call_bytes: Option<usize>,
    /// The number for the next event that the client gets.
    pub(super) sent_sequence: usize,
    framer: Framer,
    /// It gets bytes as they are passed on, and the rest at the end, so none is kept twice.
    decoder: Option<Decoder>,
    undecoded: Vec<u8>,
}

impl Reading {
    pub(super) fn new(limit: Option<usize>) -> Self {
        Self {
            limit,
            reply: Reply::default(),
            shape: None,
            has_json: false,
            bytes: Vec::new(),
            split: 0,
            searched: 0,
            held: VecDeque::new(),
            call_bytes: None,
            sent_sequence: 0,
            framer: Framer::new(MAX_HELD),
            decoder: None,
            undecoded: Vec::new(),
        }
    }

    pub(super) fn is_too_long(&self) -> bool {
        self.bytes.len() > MAX_HELD
    }

    /// Whether it has at most the padding that keeps a connection alive, or the frame of a first event.
    pub(super) fn is_empty(&self, request: &Request) -> bool {
        !self.has_json && self.shape.is_none_or(|shape| shape == request.shape)
    }

    pub(super) fn feed(&mut self, chunk: &[u8], request: &Request) {
        if self.is_too_long() {
            return;
        }
        // Doubling would waste as much again as is held, in each of hundreds of streams.
        if self.bytes.capacity() - self.bytes.len() < chunk.len() {
            self.bytes.reserve_exact(chunk.len().max(self.bytes.len() / 4));
        }
        self.bytes.extend_from_slice(chunk);
        self.has_json = self.has_json || chunk.contains(&b'{');
        self.shape = self.shape.or_else(|| {
            Some(match chunk.iter().find(|byte| byte.is_ascii_graphic())? {
                b'{' => Shape::Whole,
                b'[' => Shape::Array,
                _ => Shape::Events,
            })
        });
        while self.shape == Some(Shape::Events)
            && let Some(at) = memchr::memchr(b'\n', &self.bytes[self.searched..])
        {
            self.searched += at + 1;
            if matches!(
                self.bytes[self.split..self.searched],
                [.., b'\n', b'\n'] | [.., b'\n', b'\r', b'\n'] | [b'\n']
            ) {
                self.take_events(self.searched, false, request);
            }
        }
        if self.shape == Some(Shape::Events) {
            self.searched = self.bytes.len();
        }
    }

    fn decoder(&mut self, request: &Request) -> &mut Decoder {
        self.decoder.get_or_insert_with(|| {
            let mut decoder = Decoder::with_options(request.options())
                .token_limit(self.limit)
                .max_event_size(MAX_HELD);
            decoder.feed(std::mem::take(&mut self.undecoded));
            decoder
        })
    }

    /// Reads the bytes up to `end`, and holds them as one event.
    fn take_events(&mut self, end: usize, is_last: bool, request: &Request) {
        let reply = &mut self.reply;
        let mut read = |data: &[u8]| match valid(data) {
            Some(text) => request.wire.read_event(Tape::new(text).root(), reply),
            // It may be a call that is damaged, and the decoder will say.
            None => reply.must_wait |= data.contains(&b'{') || data == b"[DONE]",
        };
        self.framer.feed(&self.bytes[self.split..end], &mut |event| read(event.data));
        if is_last {
            self.framer.finish(&mut |event| read(event.data));
        }
        let parts = &reply.parts;
        let progress: Vec<_> =
            reply.touched.drain(..).map(|index| (index, parts[index].progress())).collect();
        if progress.iter().any(|(index, _)| request.acts_on(&parts[*index])) {
            // Blanks do not count, or a run of them would push a closing brace out.
            let calls = parts.iter().filter(|part| request.acts_on(part));
            self.call_bytes = Some(calls.map(|part| written_len(&part.text)).sum());
        }
        let (len, call_bytes) = (end - self.split, self.call_bytes);
        let mut event = Held {
            len,
            call_bytes,
            must_wait: reply.must_wait,
            progress,
            sequence: reply.sequence,
        };
        if self.held.back().is_some_and(|last| last.is_in_step_with(&event)) {
            event.len += self.held.pop_back().map_or(0, |last| last.len);
        }
        self.held.push_back(event);
        self.split = end;
    }

    /// Takes the bytes that the client may have before the verdict.
    pub(super) fn release(&mut self, request: &Request) -> Vec<u8> {
        let total = self.call_bytes.unwrap_or(0);
        let is_free = |event: &Held| {
            !event.must_wait
                && event.call_bytes.is_none_or(|bytes| total > SHORT && bytes + REACH <= total)
        };
        let mut len = 0;
        while self.held.front().is_some_and(is_free)
            && let Some(event) = self.held.pop_front()
        {
            event
                .progress
                .into_iter()
                .for_each(|(index, sent)| self.reply.parts[index].sent = sent);
            (len, self.sent_sequence) = (len + event.len, event.sequence);
        }
        let released = self.bytes[..len].to_vec();
        self.bytes.drain(..len);
        match self.decoder.is_none() && self.undecoded.len() + len <= DECODER_DELAY {
            true => self.undecoded.extend(&released),
            false => self.decoder(request).feed(&released),
        }
        (self.split, self.searched) = (self.split - len, self.searched - len);
        released
    }

    /// Ends the body, and gives what the decoder made of it.
    pub(super) fn end(&mut self, request: &Request) -> Vec<Update> {
        if self.is_empty(request) {
            return Vec::new();
        }
        let body = (self.shape != Some(Shape::Events)).then(|| {
            let start = self.bytes.iter().position(u8::is_ascii_graphic)?;
            valid(&self.bytes[start..])
        });
        match body.map(|text| Tape::new(text.unwrap_or_default())) {
            None => self.take_events(self.bytes.len(), true, request),
            Some(tape) if tape.root().is_object() => {
                request.wire.read_whole(tape.root(), &mut self.reply)
            }
            Some(tape) => tape
                .root()
                .items()
                .for_each(|event| request.wire.read_event(event, &mut self.reply)),
        }
        let rest = std::mem::take(&mut self.bytes);
        let decoder = self.decoder(request);
        decoder.feed(&rest);
        decoder.finish();
        let updates = decoder.drain().collect();
        self.bytes = rest;
        updates
    }
}

/// The length of `text` without the blanks at its end, or nothing if there is a long run of them.
fn written_len(text: &str) -> usize {
    let blanks = text.bytes().rev().take(REACH / 2).take_while(u8::is_ascii_whitespace).count();
    if blanks < REACH / 2 { text.len() - blanks } else { 0 }
}
