//! The format `text`: a model's raw output, as an inference server has it.
//!
//! [`TextReader`] says what each token is. A call's arguments go to a [`Slot`], as in any format,
//! and the JSON that its parser has accepted is sent on in pieces. So Gemma's and Python's syntax,
//! and sloppy JSON, come out as JSON too.

use super::slot::{Outbox, Slot};
use super::update::{Source, Update};
use crate::call::{Found, TextCall, TextReader};
use crate::scan::utf8_prefix;
use crate::schema::Schema;
use std::collections::BTreeMap;

/// How many bytes of a string may be sent on before the parsers see them.
const MAX_SKIPPED: usize = 128;

#[derive(Clone, Debug)]
pub(super) struct RawText {
    reader: TextReader,
    /// The start of a character that the last chunk ended in.
    partial: Vec<u8>,
    /// Some bytes were not UTF-8.
    pub(super) is_damaged: bool,
    pub(super) has_too_many_calls: bool,
    /// The calls that have ended, by the reader's numbers, and the one that has not.
    ended: BTreeMap<usize, Slot>,
    open: Option<OpenCall>,
    /// Plain text inside a string, which has been sent on and which the reader has yet to see.
    skipped: String,
}

#[derive(Clone, Debug)]
struct OpenCall {
    slot: Slot,
    /// The pieces so far, joined.
    sent: String,
    /// The JSON so far is valid, and ends inside a string.
    is_in_string: bool,
    /// What has then been accepted and not sent.
    unsent: String,
}

impl RawText {
    pub(super) fn new(tools: Option<&Schema>) -> Self {
        let reader = TextReader::new(tools);
        Self {
            reader,
            partial: Vec::new(),
            is_damaged: false,
            has_too_many_calls: false,
            ended: BTreeMap::new(),
            open: None,
            skipped: String::new(),
        }
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.ended.values().chain(self.open.iter().map(|call| &call.slot))
    }

    #[inline]
    pub(super) fn feed(&mut self, bytes: &[u8], max_calls: usize, out: &mut Outbox) {
        let text = utf8_prefix(bytes);
        let is_text = self.partial.is_empty() && text.len() == bytes.len();
        // Most of a long call's tokens are plain text in a string, which no parser would change.
        if let Some(open) = self.open.as_mut().filter(|open| open.is_in_string && is_text)
            && self.skipped.len() < MAX_SKIPPED
            && bytes.iter().all(|byte| !matches!(byte, b'"' | b'\\' | ..b' '))
        {
            self.skipped.push_str(text);
            return open.send_plain(text, out);
        }
        if is_text {
            self.skipped.push_str(text);
        }
        self.catch_up();
        if !is_text {
            self.feed_split(bytes);
        }
        self.pass_on(max_calls, out);
        if let Some(open) = &mut self.open {
            open.note_string(&self.reader);
        }
    }

    #[inline]
    fn catch_up(&mut self) {
        self.reader.feed(&self.skipped);
        self.skipped.clear();
    }

    #[cold]
    fn feed_split(&mut self, bytes: &[u8]) {
        let joined = [&std::mem::take(&mut self.partial), bytes].concat();
        let mut chunks = joined.utf8_chunks().peekable();
        while let Some(chunk) = chunks.next() {
            self.reader.feed(chunk.valid());
            match str::from_utf8(chunk.invalid()) {
                Ok(_) => {}
                Err(error) if error.error_len().is_none() && chunks.peek().is_none() => {
                    self.partial = chunk.invalid().into();
                }
                Err(_) => {
                    self.is_damaged = true;
                    self.reader.feed("\u{fffd}");
                }
            }
        }
    }

    /// Ends the text. `is_finished` says that the model did that, and not a cut.
    pub(super) fn finish(&mut self, is_finished: bool, out: &mut Outbox) {
        if !self.has_too_many_calls {
            self.catch_up();
            self.reader.finish(is_finished);
            self.pass_on(usize::MAX, out);
        }
    }

    /// The reader and its calls' slots. If there is no call, `text` gets all the text, since that
    /// may be JSON.
    pub(super) fn into_parts(
        self,
        text: &mut Slot,
        out: &mut Outbox,
    ) -> (TextReader, BTreeMap<usize, Slot>) {
        // What is delivered from here on was sent as text, so it has no start.
        out.sends_starts = false;
        if self.reader.calls.iter().all(|call| call.is_draft) {
            text.push(&self.reader.text, out);
        }
        (self.reader, self.ended)
    }

    #[inline]
    fn pass_on(&mut self, max_calls: usize, out: &mut Outbox) {
        let TextReader { text, found, calls, .. } = &mut self.reader;
        for found in found.drain(..) {
            let (number, is_over) = match found {
                Found::Text(range) => {
                    out.updates.push(Update::Text { choice: 0, text: text[range].into() });
                    continue;
                }
                Found::Reasoning(range) => {
                    out.updates.push(Update::Reasoning { text: text[range].into() });
                    continue;
                }
                Found::Call(number) => (number, false),
                Found::CallEnd(number) => (number, true),
            };
            if self.open.is_none() && self.ended.len() >= max_calls {
                self.has_too_many_calls = true;
                calls.truncate(number);
                return;
            }
            let call = &calls[number];
            let open = self.open.get_or_insert_with(|| OpenCall::new(call, out));
            if !is_over {
                open.go_on(call, out);
            } else if let Some(open) = self.open.take() {
                self.ended.insert(number, open.end(call, out));
            }
        }
    }
}

impl OpenCall {
    /// How far back the mender may still change the JSON that the parser has accepted.
    const UNSURE: usize = 32;

    fn new(call: &TextCall, out: &mut Outbox) -> Self {
        let mut slot = Slot::new(Source::Leaked, 0, out);
        slot.identify(call.id.as_deref(), call.name.as_deref(), out);
        Self { slot, sent: String::new(), is_in_string: false, unsent: String::new() }
    }

    #[inline]
    fn note_string(&mut self, reader: &TextReader) {
        let (accepted, text) = (self.slot.live.accepted(), &self.slot.text);
        let is_all = accepted.len() == text.len() && reader.open_string() == Some(text.len());
        let unsent = accepted.get(self.sent.len()..).filter(|_| is_all);
        self.is_in_string = unsent.is_some();
        self.unsent.clear();
        self.unsent.push_str(unsent.unwrap_or_default());
    }

    #[inline]
    fn send_plain(&mut self, text: &str, out: &mut Outbox) {
        self.unsent.push_str(text);
        let last = self.unsent.bytes().rev().take_while(is_unsure).count();
        let sure = self.unsent.len() - if last < Self::UNSURE { last } else { 0 };
        if sure > 0 {
            let text = String::from(&self.unsent[..sure]);
            self.sent.push_str(&text);
            self.unsent.drain(..sure);
            out.updates.push(Update::Arguments { index: self.slot.head.index, text });
        }
    }

    #[inline]
    fn go_on(&mut self, call: &TextCall, out: &mut Outbox) {
        let piece = call.text.get(self.slot.text.len()..call.settled.min(call.text.len()));
        let Some(piece) = piece.filter(|piece| !piece.is_empty() && !call.is_rewritten) else {
            return;
        };
        self.slot.push(piece, out);
        // A last quote, comma or closer may yet be mended. Keeping the closers back also means that
        // the pieces are never whole JSON unless they are the call's final arguments.
        let is_unfinished = self.slot.is_unfinished();
        let accepted = self.slot.live.accepted();
        let last = accepted.bytes().rev().take(Self::UNSURE).take_while(is_unsure).count();
        let last = if last == Self::UNSURE && is_unfinished { 0 } else { last };
        let sure = &accepted[..accepted.len() - last];
        if last == Self::UNSURE {
            return;
        }
        let from = self.sent.len().saturating_sub(Self::UNSURE);
        if sure.as_bytes().get(from..self.sent.len()) == Some(&self.sent.as_bytes()[from..]) {
            send(&mut self.sent, sure, self.slot.head.index, out);
        }
    }

    fn end(mut self, call: &TextCall, out: &mut Outbox) -> Slot {
        let slot = &mut self.slot;
        slot.update_text(&call.text, out);
        if call.is_closed {
            slot.fill_if_empty(out);
        }
        // A cut call's pieces stay cut. Its completion is in the final call alone.
        let is_as_written = !slot.is_unfinished() && slot.live.accepted() == slot.text;
        let mended = (!is_as_written).then(|| slot.live.recovery().ok()).flatten();
        let accepted = slot.live.accepted();
        let json =
            mended.as_ref().filter(|one| !one.truncated()).map_or(accepted, |one| one.json());
        if json.starts_with(&self.sent) && slot.announced {
            send(&mut self.sent, json.trim_end_matches(['\n', '\r']), slot.head.index, out);
        }
        self.slot
    }
}

#[inline]
fn is_unsure(byte: &u8) -> bool {
    matches!(byte, b'"' | b',' | b'}' | b']' | ..=b' ')
}

/// Sends what `json` has beyond what was `sent`.
#[inline]
fn send(sent: &mut String, json: &str, index: usize, out: &mut Outbox) {
    if let Some(text) = json.get(sent.len()..).filter(|text| !text.is_empty()) {
        sent.push_str(text);
        out.updates.push(Update::Arguments { index, text: text.into() });
    }
}
