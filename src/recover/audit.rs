//! The record of one recovery, from which it can be retraced.

use super::draft::Draft;
use super::{Change, Filled, Outcome, Prompt, Reply};
use crate::check::Findings;
use crate::check::text::{Object, array};
use crate::scan::Quoted;
use std::time::{SystemTime, UNIX_EPOCH};

const VERSION: u32 = 1;

/// A prompt, and what came of it.
#[derive(Clone, Debug)]
pub(super) struct Exchange {
    pub(super) prompt: Prompt,
    pub(super) reply: Result<Reply, String>,
    /// The diff and the validation as JSON, if the reply got that far.
    result: Option<(String, String)>,
    pub(super) refused: Option<String>,
}

impl Exchange {
    pub(super) fn new(prompt: Prompt) -> Self {
        Self { prompt, reply: Err(String::new()), result: None, refused: None }
    }

    pub(super) fn record(&mut self, draft: &Draft, findings: &Findings) {
        let diff = Object::new()
            .json("filled", array(draft.filled.iter().map(Filled::report)))
            .json("changes", array(draft.changes.iter().map(Change::report)));
        self.result = Some((diff.end(), findings.write(Object::new()).end()));
    }

    fn report(&self) -> String {
        let object = Object::new()
            .text("kind", self.prompt.kind.as_str())
            .json("fallback", self.prompt.fallback)
            .text("prompt", &self.prompt.text);
        let object = match &self.reply {
            Ok(reply) => object
                .maybe("model", reply.model.as_deref().map(Quoted))
                .text("reply", &reply.text)
                .json("cut", reply.cut),
            Err(error) => object.text("error", error),
        };
        object
            .maybe("diff", self.result.as_ref().map(|(diff, _)| diff))
            .maybe("validation", self.result.as_ref().map(|(_, validation)| validation))
            .maybe("refused", self.refused.as_deref().map(Quoted))
            .end()
    }
}

impl Outcome {
    /// The audit record, as one line of JSON: the report, the original bytes, and each prompt and
    /// reply with its diff and validation. If it cannot be stored, call [`unaudited`](Self::unaudited).
    pub fn audit_record(&self, time: SystemTime) -> String {
        let request = &self.session.request;
        let millis = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let hex = std::str::from_utf8(&request.text).is_err().then(|| {
            let nibbles = request.text.iter().flat_map(|byte| [byte >> 4, byte & 15]);
            nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect::<String>()
        });
        let object = Object::new()
            .json("version", VERSION)
            .json("time_ms", millis)
            .text("text", &String::from_utf8_lossy(&request.text))
            .maybe("text_hex", hex.as_deref().map(Quoted))
            .text("query", &request.query);
        let exchanges = array(self.session.exchanges.iter().map(Exchange::report));
        self.write(object).json("exchanges", exchanges).end()
    }
}
