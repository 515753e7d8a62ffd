//! The format `text`: a model's raw output, as an inference server has it.
//!
//! [`TextReader`] says what each token is. A call's arguments go to a [`Slot`], as in any format,
//! and the JSON that its parser has accepted is sent on in pieces. So Gemma's and Python's syntax,
//! and sloppy JSON, come out as JSON too.

use super::concern::Concern;
use super::frame::without_line_ending;
use super::slot::{Outbox, Slot};
use super::update::{Source, Update};
use crate::call::{Found, TextCall, TextReader};
use crate::scan::utf8_prefix;
use crate::schema::Schema;
use std::collections::BTreeMap;

/// How many bytes of a string may be sent on before the parsers see them.
const MAX_SKIPPED: usize = 256;

/// The longest run of punctuation that is held back.
const UNSURE: usize = 32;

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
}

#[derive(Clone, Debug)]
struct OpenCall {
    slot: Slot,
    /// The pieces so far, joined.
    sent: String,
    string: OpenString,
}

/// The inside of a string, which is most of a long call. No parser would change it, so it is sent
/// on at once and parsed in batches.
#[derive(Clone, Debug, Default)]
struct OpenString {
    /// The JSON so far is valid, and ends inside a string.
    is_open: bool,
    is_in_escape: bool,
    /// What follows the call's `sent`.
    text: String,
    /// How much of `text` the parsers have seen, and how much has been sent.
    parsed: usize,
    sent: usize,
}

impl OpenString {
    /// Takes `text` if it stays inside the string, and has no escape but the short ones.
    #[inline]
    fn take(&mut self, text: &str) -> bool {
        if !self.is_open || self.text.len() - self.parsed + text.len() > MAX_SKIPPED {
            return false;
        }
        let mut is_in_escape = self.is_in_escape;
        for byte in text.bytes() {
            is_in_escape = match (is_in_escape, byte) {
                (true, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => false,
                (true, _) | (false, b'"' | ..b' ') => return false,
                (false, _) => byte == b'\\',
            };
        }
        self.is_in_escape = is_in_escape;
        self.text.push_str(text);
        true
    }

    /// The next piece that can be sent.
    #[inline]
    fn piece(&mut self) -> Option<String> {
        let unsent = &self.text[self.sent..self.text.len() - usize::from(self.is_in_escape)];
        let sure = without_punctuation(unsent);
        self.sent += sure.len();
        (!sure.is_empty()).then(|| sure.into())
    }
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
        }
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.ended.values().chain(self.open.iter().map(|call| &call.slot))
    }

    #[inline]
    pub(super) fn feed(&mut self, bytes: &[u8], max_calls: usize, out: &mut Outbox) {
        let text = utf8_prefix(bytes);
        let is_text = self.partial.is_empty() && text.len() == bytes.len();
        if let Some(open) = self.open.as_mut().filter(|_| is_text)
            && open.string.take(text)
        {
            if let Some(text) = open.string.piece() {
                out.updates.push(Update::Arguments { index: open.slot.head.index, text });
            }
            return;
        }
        self.catch_up();
        if is_text {
            self.reader.feed(text)
        } else {
            self.feed_split(bytes)
        }
        self.pass_on(max_calls, out);
        if let Some(open) = &mut self.open {
            open.note_string(&self.reader);
        }
    }

    /// Gives the reader what it has yet to see of an open string.
    fn catch_up(&mut self) {
        if let Some(OpenCall { string, sent, .. }) = &mut self.open
            && std::mem::take(&mut string.is_open)
        {
            self.reader.feed(&string.text[string.parsed..]);
            sent.push_str(&string.text[..string.sent]);
        }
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
            text.end_text(&self.reader.text, out);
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
    fn new(call: &TextCall, out: &mut Outbox) -> Self {
        let mut slot = Slot::new(Source::Leaked, 0, out);
        slot.identify(call.id.as_deref(), call.name.as_deref(), out);
        Self { slot, sent: String::new(), string: OpenString::default() }
    }

    #[inline]
    fn note_string(&mut self, reader: &TextReader) {
        let (accepted, text) = (self.slot.live.reader().accepted(), &self.slot.text);
        let is_all = accepted.len() == text.len() && reader.open_string() == Some(text.len());
        if let Some(unsent) = accepted.get(self.sent.len()..).filter(|_| is_all) {
            let string = &mut self.string;
            unsent.clone_into(&mut string.text);
            (string.is_open, string.is_in_escape) = (true, false);
            (string.parsed, string.sent) = (unsent.len(), 0);
        }
    }

    #[inline]
    fn go_on(&mut self, call: &TextCall, out: &mut Outbox) {
        let piece = call.text.get(self.slot.text.len()..call.settled.min(call.text.len()));
        // Coercion may replace any value once the arguments are whole.
        let may_change = call.is_rewritten || out.options.coerce;
        let Some(piece) = piece.filter(|piece| !piece.is_empty() && !may_change) else { return };
        self.slot.push(piece, out);
        // This lacks the last closer, so the pieces are whole JSON only if they are the final arguments.
        let sure = without_punctuation(self.slot.live.reader().settled());
        let from = self.sent.len().saturating_sub(UNSURE);
        if sure.as_bytes().get(from..self.sent.len()) == Some(&self.sent.as_bytes()[from..]) {
            send(&mut self.sent, sure, self.slot.head.index, out);
        }
    }

    fn end(mut self, call: &TextCall, out: &mut Outbox) -> Slot {
        let slot = &mut self.slot;
        slot.end_text(&call.text, out);
        if call.is_closed {
            slot.fill_if_empty(out);
        }
        // A cut call's pieces stay cut. Its completion is in the final call alone.
        let is_as_written = !slot.is_unfinished()
            && !out.options.coerce
            && slot.live.reader().accepted() == slot.text;
        let needs_recovery = !is_as_written || !slot.text.starts_with(&self.sent);
        let mended = needs_recovery.then(|| slot.live.recovery().ok()).flatten();
        let is_cut = mended.as_ref().is_some_and(|one| one.truncated());
        // What has ended beside a cut value is another one.
        let may_send = slot.announced && (!is_cut || slot.is_unfinished());
        let accepted = slot.live.reader().accepted();
        let json = mended.as_ref().filter(|_| !is_cut).map_or(accepted, |one| one.json());
        if !json.starts_with(&self.sent) {
            // A guess or a cut may change what was sent, and the report says so. Nothing else should.
            if !is_cut && !call.is_guess && mended.is_some_and(|one| one.status().is_whole()) {
                slot.withdraw(Concern::OTHER_PIECES);
            }
        } else if may_send {
            send(&mut self.sent, without_line_ending(json), slot.head.index, out);
        }
        self.slot
    }
}

/// `json` less its last quotes, commas and brackets, which may yet be mended even in a string.
#[inline]
fn without_punctuation(json: &str) -> &str {
    let is_unsure = |byte: &u8| matches!(byte, b'"' | b',' | b'{' | b'}' | b'[' | b']' | ..=b' ');
    let last = json.bytes().rev().take(UNSURE).take_while(is_unsure).count();
    if last == UNSURE { json } else { &json[..json.len() - last] }
}

/// Sends what `json` has beyond what was `sent`.
#[inline]
fn send(sent: &mut String, json: &str, index: usize, out: &mut Outbox) {
    if let Some(text) = json.get(sent.len()..).filter(|text| !text.is_empty()) {
        sent.push_str(text);
        out.updates.push(Update::Arguments { index, text: text.into() });
    }
}
