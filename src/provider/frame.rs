//! Bytes to events: server-sent events, JSON lines, an array of events, or one reply.
//!
//! They are told apart line by line, since Gemini puts a bare JSON error amid its server-sent events.

use crate::encoding::BOM;
use crate::json::Brackets;
use bytes::{Buf, BytesMut};
use nom::bytes::complete::{tag, take_till};
use nom::combinator::opt;
use nom::sequence::terminated;
use nom::{IResult, Parser};

/// One event's data, with its name if it had one.
#[derive(Clone, Copy)]
pub(crate) struct RawEvent<'a> {
    pub(super) name: &'a str,
    pub(crate) data: &'a [u8],
    /// Where it starts in the input.
    pub(super) offset: usize,
    /// The input ended inside it.
    pub(super) is_last: bool,
    /// It is JSON with no `data:` before it, so only its members can show that it is an event.
    pub(super) is_bare: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum FramerState {
    #[default]
    LineStart,
    AfterReturn,
    Line,
    /// In an object that has no `data:` before it.
    Bare,
    /// After such an object, whose line ended inside a string.
    Torn,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Framer {
    state: FramerState,
    line: BytesMut,
    name: String,
    data: BytesMut,
    brackets: Brackets,
    /// Where the event under way starts, and how many bytes have been taken.
    pub(super) start: usize,
    pub(super) offset: usize,
    pub(super) max_event_size: usize,
    /// The start of the body, to tell what it is if it has no events.
    pub(super) first_bytes: Vec<u8>,
}

impl Framer {
    pub(crate) fn new(max_event_size: usize) -> Self {
        Self { max_event_size, ..Self::default() }
    }

    /// Takes the next bytes of a body. `None` means that the event at `start` is over the limit.
    pub(crate) fn feed(&mut self, mut bytes: &[u8], on: &mut impl FnMut(RawEvent)) -> Option<()> {
        self.first_bytes.extend(bytes.iter().take(16 - self.first_bytes.len()));
        while !bytes.is_empty() {
            let used = self.step(bytes, on)?;
            self.offset += used;
            bytes = &bytes[used..];
        }
        Some(())
    }

    /// As [`feed`](Self::feed), for an event that needs no framing.
    pub(super) fn pass(&mut self, data: &[u8], on: &mut impl FnMut(RawEvent)) -> Option<()> {
        (self.start, self.offset) = (self.offset, self.offset + data.len());
        (data.len() <= self.max_event_size)
            .then(|| on(RawEvent { name: "", ..self.event(data, false) }))
    }

    fn event<'a>(&'a self, data: &'a [u8], is_last: bool) -> RawEvent<'a> {
        let is_bare = matches!(self.state, FramerState::Bare | FramerState::Torn);
        RawEvent { name: &self.name, data, offset: self.start, is_last, is_bare }
    }

    /// Takes some of `bytes`, or changes state.
    fn step(&mut self, bytes: &[u8], on: &mut impl FnMut(RawEvent)) -> Option<usize> {
        let byte = bytes[0];
        let room = self.max_event_size.saturating_sub(self.line.len() + self.data.len());
        let window = &bytes[..bytes.len().min(room.saturating_add(1))];
        match self.state {
            FramerState::AfterReturn => {
                self.state = FramerState::LineStart;
                return Some(usize::from(byte == b'\n'));
            }
            FramerState::LineStart => match byte {
                b'\r' | b'\n' => {
                    self.deliver(false, on);
                    self.end_line(byte);
                }
                b' ' | b'\t' | b',' | b'[' | b']' => {}
                _ if BOM.as_bytes().get(self.offset) == Some(&byte) => {}
                _ => {
                    if byte == b'{' {
                        self.deliver(false, on);
                    }
                    if self.data.is_empty() {
                        self.start = self.offset;
                    }
                    self.state = if byte == b'{' { FramerState::Bare } else { FramerState::Line };
                    return Some(0);
                }
            },
            FramerState::Line => {
                let end = memchr::memchr2(b'\n', b'\r', window);
                let piece =
                    &window[..Some(end.unwrap_or(window.len())).filter(|len| *len <= room)?];
                // The usual event is one line and an empty one, and is read where it lies.
                if let Ok((data @ [_, ..], b"data")) = field_name(piece)
                    && bytes[piece.len()..].starts_with(b"\n\n")
                    && self.line.is_empty()
                    && self.data.is_empty()
                {
                    on(self.event(data, false));
                    self.deliver(false, on);
                    return Some(piece.len() + 2);
                }
                self.line.extend_from_slice(piece);
                let Some(end) = end else { return Some(piece.len()) };
                self.field(false, on);
                self.end_line(bytes[end]);
                return Some(end + 1);
            }
            // No string has a line break in it, so this line was torn, and the next is a new event.
            // If none follows, the body was cut here, and whoever saved it added the line ending.
            FramerState::Bare if byte == b'\n' && self.brackets.in_string => {
                self.state = FramerState::Torn;
            }
            FramerState::Torn if matches!(byte, b'\r' | b'\n') => {}
            FramerState::Torn => {
                self.deliver(false, on);
                return Some(0);
            }
            FramerState::Bare => {
                // A short window, since one line may hold a whole array of events.
                let window = &window[..window.len().min(512)];
                let line = memchr::memchr(b'\n', &window[1..]).map_or(window, |at| &window[..=at]);
                let end = self.brackets.end_in(line);
                let len = Some(end.unwrap_or(line.len())).filter(|len| *len <= room)?;
                self.data.extend_from_slice(&line[..len]);
                if end.is_some() {
                    self.deliver(false, on);
                }
                return Some(len);
            }
        }
        Some(1)
    }

    fn end_line(&mut self, byte: u8) {
        self.state = if byte == b'\r' { FramerState::AfterReturn } else { FramerState::LineStart };
    }

    fn field(&mut self, is_last: bool, on: &mut impl FnMut(RawEvent)) {
        let mut line = self.line.split();
        let Ok((value, field)) = field_name(&line) else { return };
        match field {
            b"event" => self.name = String::from_utf8_lossy(value).into_owned(),
            // llama.cpp has a field of its own for errors.
            b"data" | b"error" => {
                // Plain text, such as a keep-alive, must not swallow an event.
                if value.starts_with(b"{") && self.data.first().is_some_and(u8::is_ascii_alphabetic)
                {
                    self.deliver(false, on);
                }
                if field == b"error" {
                    self.name = "error".into();
                }
                if !self.data.is_empty() {
                    self.data.extend_from_slice(b"\n");
                }
                let is_whole = self.brackets.end_in(value).is_some();
                // The first line of data is handed over and not copied.
                line.advance(line.len() - value.len());
                self.data.unsplit(line);
                // What is whole need not wait for its empty line, which some servers leave out.
                if is_whole {
                    self.deliver(is_last, on);
                }
            }
            _ => {}
        }
    }

    fn deliver(&mut self, is_last: bool, on: &mut impl FnMut(RawEvent)) {
        if !self.data.is_empty() {
            on(self.event(&self.data, is_last));
        }
        // Letting go of the buffer lets `line` use it again.
        self.data = BytesMut::new();
        self.name.clear();
        (self.brackets, self.state) = (Brackets::default(), FramerState::LineStart);
    }

    /// Delivers the event that the input ended in. The standard would drop it.
    pub(crate) fn finish(&mut self, on: &mut impl FnMut(RawEvent)) {
        if self.state == FramerState::Line {
            self.field(true, on);
        }
        self.deliver(true, on);
    }
}

/// A last line ending may be an editor's, and must not make a cut number whole.
pub(super) fn without_line_ending(text: &str) -> &str {
    text.trim_end_matches(['\n', '\r'])
}

/// Whether `body` starts as server-sent events do: with a field of theirs, or with a comment.
#[cfg(feature = "check")]
pub(super) fn is_event_stream(body: &[u8]) -> bool {
    let body = body.strip_prefix(BOM.as_bytes()).unwrap_or(body).trim_ascii_start();
    matches!(field_name(body), Ok(([_, ..], b"data" | b"event" | b"id" | b"retry" | b"")))
}

/// The `data: ` or `event:` that starts a line of server-sent events. The rest is the field's value.
fn field_name(line: &[u8]) -> IResult<&[u8], &[u8], ()> {
    terminated(take_till(|byte| byte == b':'), opt((tag(":"), opt(tag(" "))))).parse(line)
}
