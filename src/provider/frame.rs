//! Bytes to events: server-sent events, JSON lines, an array of events, or one reply.
//!
//! They are told apart line by line, since Gemini puts a bare JSON error amid its server-sent events.

use crate::scan;

const BOM: &[u8] = b"\xef\xbb\xbf";

/// One event's data, with its name if it had one.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    pub(super) name: &'a str,
    pub(super) data: &'a [u8],
    /// Where it starts in the input.
    pub(super) offset: usize,
    /// The input ended inside it.
    pub(super) last: bool,
}

/// An event, which starts at this offset, is over the limit.
pub(super) struct TooLarge(pub(super) usize);

/// Finds where a container ends, over any number of chunks, without judging what is in it.
#[derive(Clone, Copy, Debug, Default)]
struct Extent {
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Extent {
    /// How many of `bytes` there are up to and including the closer, if it is among them.
    fn end_in(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut at = 0;
        while at < bytes.len() {
            if self.in_string && !self.escaped {
                at = bytes.len() - scan::string_run(&bytes[at..]).ok()?.0.len();
            }
            match bytes[at] {
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                b'\\' => self.escaped = self.in_string,
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth <= 1 => {
                    self.depth = 0;
                    return Some(at + 1);
                }
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
            at += 1;
        }
        None
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    LineStart,
    AfterReturn,
    Line,
    /// In an object that has no `data:` before it.
    Bare,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Framer {
    state: State,
    line: Vec<u8>,
    name: String,
    data: Vec<u8>,
    extent: Extent,
    /// Where the event under way starts.
    start: usize,
    pub(super) offset: usize,
}

impl Framer {
    pub(super) fn feed(
        &mut self,
        mut bytes: &[u8],
        limit: usize,
        on: &mut impl FnMut(Frame<'_>),
    ) -> Result<(), TooLarge> {
        while !bytes.is_empty() {
            let used = self.step(bytes, limit, on)?;
            self.offset += used;
            bytes = &bytes[used..];
        }
        Ok(())
    }

    /// Takes some of `bytes`, or changes state.
    fn step(
        &mut self,
        bytes: &[u8],
        limit: usize,
        on: &mut impl FnMut(Frame<'_>),
    ) -> Result<usize, TooLarge> {
        let byte = bytes[0];
        let room = limit.saturating_sub(self.line.len() + self.data.len());
        let window = &bytes[..bytes.len().min(room.saturating_add(1))];
        match self.state {
            State::AfterReturn => {
                self.state = State::LineStart;
                return Ok(usize::from(byte == b'\n'));
            }
            State::LineStart => match byte {
                b'\r' | b'\n' => {
                    self.deliver(false, on);
                    self.end_line(byte);
                }
                b' ' | b'\t' | b',' | b'[' | b']' => {}
                _ if BOM.get(self.offset) == Some(&byte) => {}
                _ => {
                    if byte == b'{' {
                        self.deliver(false, on);
                    }
                    if self.data.is_empty() {
                        self.start = self.offset;
                    }
                    self.state = if byte == b'{' { State::Bare } else { State::Line };
                    return Ok(0);
                }
            },
            State::Line => {
                let end = memchr::memchr2(b'\n', b'\r', window);
                let piece = &window[..end.unwrap_or(window.len())];
                // The usual event is one line and an empty one, and is read where it lies.
                if let Some(data) = piece.strip_prefix(b"data: ").filter(|data| !data.is_empty())
                    && bytes[piece.len()..].starts_with(b"\n\n")
                    && piece.len() <= room
                    && self.line.is_empty()
                    && self.data.is_empty()
                {
                    on(Frame { name: &self.name, data, offset: self.start, last: false });
                    self.name.clear();
                    self.state = State::LineStart;
                    return Ok(piece.len() + 2);
                }
                self.line.extend_from_slice(&piece[..piece.len().min(room)]);
                if piece.len() > room {
                    return Err(TooLarge(self.start));
                }
                let Some(end) = end else { return Ok(piece.len()) };
                self.field(false, on);
                self.end_line(bytes[end]);
                return Ok(end + 1);
            }
            // No string has a line break in it, so this line was torn, and the next is a new event.
            State::Bare if byte == b'\n' && self.extent.in_string => {
                self.deliver(false, on);
                self.state = State::LineStart;
            }
            State::Bare => {
                // A short window, since one line may hold a whole array of events.
                let window = &window[..window.len().min(512)];
                let line = memchr::memchr(b'\n', &window[1..]).map_or(window, |at| &window[..=at]);
                let end = self.extent.end_in(line);
                let piece = &line[..end.unwrap_or(line.len())];
                self.data.extend_from_slice(&piece[..piece.len().min(room)]);
                if piece.len() > room {
                    return Err(TooLarge(self.start));
                }
                if end.is_some() {
                    self.deliver(false, on);
                    self.state = State::LineStart;
                }
                return Ok(piece.len());
            }
        }
        Ok(1)
    }

    fn end_line(&mut self, byte: u8) {
        self.state = if byte == b'\r' { State::AfterReturn } else { State::LineStart };
    }

    fn field(&mut self, last: bool, on: &mut impl FnMut(Frame<'_>)) {
        let mut line = std::mem::take(&mut self.line);
        let (field, value) = match memchr::memchr(b':', &line) {
            Some(at) => (&line[..at], &line[at + 1..]),
            None => (&line[..], &[][..]),
        };
        let value = value.strip_prefix(b" ").unwrap_or(value);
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
                    self.data.push(b'\n');
                }
                self.data.extend_from_slice(value);
                // What is whole need not wait for its empty line, which some servers leave out.
                if self.extent.end_in(value).is_some() {
                    self.deliver(last, on);
                }
            }
            _ => {}
        }
        line.clear();
        self.line = line;
    }

    fn deliver(&mut self, last: bool, on: &mut impl FnMut(Frame<'_>)) {
        if !self.data.is_empty() {
            on(Frame { name: &self.name, data: &self.data, offset: self.start, last });
        }
        self.data.clear();
        self.name.clear();
        self.extent = Extent::default();
    }

    /// Delivers the event that the input ended in. The standard would drop it.
    pub(super) fn finish(&mut self, on: &mut impl FnMut(Frame<'_>)) {
        if self.state == State::Line {
            self.field(true, on);
        }
        self.deliver(true, on);
    }
}
