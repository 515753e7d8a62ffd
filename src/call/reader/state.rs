//! What the reader knows, and how it hands out the text that it has decided on.

use crate::call::json::{JsonArguments, JsonSpan};
use crate::call::keywords::Keywords;
use crate::call::prose::Prose;
use crate::call::tags::UnknownTags;
use crate::call::text_call::TextCall;
use crate::call::xml::XmlArguments;
use crate::json::Brackets;
use crate::schema::Schema;
use std::ops::Range;

/// What a piece of the text has brought. Ranges are in [`TextReader::text`], and numbers in
/// [`TextReader::calls`].
#[derive(Clone, Debug)]
pub(crate) enum Found {
    Text(Range<usize>),
    Reasoning(Range<usize>),
    /// A call has begun, or has more arguments.
    Call(usize),
    CallEnd(usize),
}

/// What the reader is in. A `start` is where the JSON that is being read began.
#[derive(Clone, Debug, Default)]
pub(super) enum Mode {
    #[default]
    Start,
    Prose,
    Reasoning {
        name: String,
        is_harmony: bool,
        has_draft: bool,
    },
    /// JSON without a marker. It is `held` back for as long as it may turn out to be a call.
    Value {
        span: JsonSpan,
        start: usize,
        read: usize,
        is_held: bool,
    },
    /// After a call's name.
    Named,
    /// After the name in an envelope.
    NamedEnvelope {
        start: usize,
    },
    Arguments(Syntax),
    /// An envelope that is not in the usual order, and so is read when it is all there.
    Envelope {
        span: JsonSpan,
        start: usize,
        has_begun: bool,
    },
    /// The rest of an envelope, after the arguments.
    EnvelopeEnd {
        span: JsonSpan,
        start: usize,
    },
    /// Where another call may follow without a marker of its own.
    AfterCall,
}

#[derive(Clone, Debug)]
pub(super) enum Syntax {
    Json(JsonArguments),
    Keywords(Keywords),
    Xml(Box<XmlArguments>),
}

/// What the opening of one or more calls says about them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Opening {
    pub(super) is_marked: bool,
    /// The marker of a section of calls came just before.
    pub(super) is_announced: bool,
    pub(super) is_guess: bool,
    pub(super) is_envelope: bool,
    pub(super) is_list: bool,
    pub(super) is_fenced: bool,
    pub(super) has_escape_quotes: bool,
}

/// A call's opening marker that has given no call so far.
#[derive(Clone, Debug)]
pub(super) struct Unanswered {
    pub(super) marker: String,
    /// It reads as a word in a sentence: "write `<tool_call>` tags".
    pub(super) is_mention: bool,
    /// Another opening marker follows at once, as in `<tool_call><function=add>`.
    pub(super) is_outer: bool,
}

/// Reads a reply's text. A call with no marker counts if it names one of the tools.
#[derive(Clone, Debug, Default)]
pub(crate) struct TextReader {
    /// All that was fed.
    pub(crate) text: String,
    /// What has been found and not yet taken.
    pub(crate) found: Vec<Found>,
    pub(crate) calls: Vec<TextCall>,
    /// A message about a call's marker that no call could be read from.
    pub(crate) unreadable: Option<String>,
    /// The same for a weaker sign of a call, which matters only if the reply gives nothing else.
    pub(crate) promised: Option<String>,
    /// The text ends with the opening marker of one more call.
    pub(crate) ends_in_opener: bool,
    pub(super) keeps_found: bool,
    pub(super) tools: Option<Schema>,
    /// Where the text that has not been handed out starts.
    pub(super) at: usize,
    pub(super) mode: Mode,
    pub(super) opening: Opening,
    pub(super) prose: Prose,
    pub(super) tags: UnknownTags,
    pub(super) unanswered: Option<Unanswered>,
    /// The last marker for any number of calls, and how many came before it.
    pub(super) section: Option<(String, usize)>,
    /// No prose has come since that marker.
    pub(super) is_in_section: bool,
    /// Set until prose follows a call's markup. Whitespace in between is text only if prose does.
    pub(super) gap: Option<Range<usize>>,
    /// The last call still awaits its closing marker, and whether words have come since its arguments.
    pub(super) unclosed: Option<bool>,
    /// The markup that is being read is only quoted, and so is handed out as text.
    pub(super) is_quoted: bool,
    /// The text is gpt-oss's without its special tokens, and whether it is in the reasoning.
    pub(super) is_bare_harmony: bool,
    pub(super) is_bare_reasoning: bool,
    /// Damaged JSON whose brackets have not closed up to this offset. A marker may be in its strings.
    pub(super) loose_json: Option<(Brackets, usize)>,
}

impl TextReader {
    pub(crate) fn new(tools: Option<&Schema>) -> Self {
        Self { tools: tools.cloned(), keeps_found: true, ..Self::default() }
    }

    #[inline]
    pub(super) fn add(&mut self, found: Found) {
        match (self.found.last_mut(), &found) {
            _ if !self.keeps_found => {}
            (Some(Found::Text(last)), Found::Text(next))
            | (Some(Found::Reasoning(last)), Found::Reasoning(next))
                if last.end == next.start =>
            {
                last.end = next.end;
            }
            (_, Found::Text(range) | Found::Reasoning(range)) if range.is_empty() => {}
            _ => self.found.push(found),
        }
    }

    pub(super) fn take(&mut self, len: usize) -> Range<usize> {
        self.at += len;
        self.at - len..self.at
    }

    /// Hands out the next `len` bytes as text, though they are no words of the reply.
    pub(super) fn show(&mut self, len: usize) {
        let range = self.take(len);
        self.add(if self.is_bare_reasoning { Found::Reasoning(range) } else { Found::Text(range) });
    }

    /// Hands out `text`, which comes next, as prose.
    pub(super) fn say(&mut self, mut text: &str) {
        if !self.is_bare_reasoning {
            self.prose.push(text);
        }
        let words = text.trim_ascii_start();
        if let Some(gap) = self.gap.take() {
            let start = if gap.end == self.at { gap.start } else { self.at };
            let space = start..self.take(text.len() - words.len()).end;
            match words.is_empty() {
                true => self.gap = Some(space),
                false => self.add(Found::Text(space)),
            }
            text = words;
        }
        if !words.is_empty() {
            self.is_in_section = false;
            self.tags.go_on();
            self.unclosed.iter_mut().for_each(|has| *has |= words.contains(char::is_alphanumeric));
        }
        self.show(text.len());
    }

    /// Steps over the next `len` bytes, which belong to a call.
    #[inline]
    pub(super) fn skip(&mut self, len: usize) {
        if self.is_quoted {
            return self.show(len);
        }
        self.at += len;
        self.gap = Some(self.at..self.at);
    }

    /// Decides whether the markup that starts here is only quoted.
    pub(super) fn check_quoting(&mut self) {
        self.is_quoted = self.is_bare_reasoning || self.prose.quoting().is_some();
    }

    pub(super) fn begin_call(&mut self, text: &str, mut call: TextCall) {
        let opening = self.opening;
        call.is_marked = opening.is_marked;
        call.is_guess |= opening.is_guess || self.is_in_loose_json(text);
        call.not_made = match self.is_bare_reasoning {
            true => Some("the call is in the model's reasoning"),
            false => self.prose.quoting(),
        };
        self.prose.place(self.calls.len(), opening.is_marked || opening.is_announced);
        self.tags.go_on();
        self.unanswered = None;
        self.is_quoted |= call.not_made.is_some();
        self.calls.push(call);
        self.add_call(Found::Call);
    }

    /// Reports on the latest call, unless its text is handed out as a quotation.
    #[inline]
    pub(super) fn add_call(&mut self, found: fn(usize) -> Found) {
        if !self.is_quoted {
            self.add(found(self.calls.len() - 1));
        }
    }

    pub(super) fn end_call(&mut self) {
        self.add_call(Found::CallEnd);
        (self.mode, self.unclosed) = (Mode::AfterCall, Some(false));
    }

    /// Notes damaged JSON from `start`, unless that is inside other such JSON.
    pub(super) fn note_loose_json(&mut self, text: &str, start: usize) {
        if !self.is_in_loose_json(&text[..start]) {
            self.loose_json = Some((Brackets::default(), start));
        }
    }

    fn is_in_loose_json(&mut self, text: &str) -> bool {
        let here = self.at.min(text.len());
        self.loose_json.take_if(|(brackets, seen)| {
            let start = std::mem::replace(seen, here.max(*seen));
            brackets.end_in(&text.as_bytes()[start.min(here)..here]).is_some()
        });
        self.loose_json.is_some()
    }

    /// Reports the last opener if it gave no call. With its closing tag, it was no mere mention.
    pub(super) fn report_unanswered(&mut self, is_closed: bool) {
        if let Some(opener) = self.unanswered.take().filter(|open| is_closed || !open.is_mention) {
            self.unreadable = Some(no_call_after(&opener.marker));
        }
    }

    pub(super) fn knows(&self, name: &str) -> bool {
        self.tools.as_ref().is_some_and(|tools| tools.position(name).is_some())
    }
}

pub(super) fn no_call_after(marker: &str) -> String {
    let marker: String = marker.chars().take(100).collect();
    format!("no call could be read after {marker} in the reply's text")
}
