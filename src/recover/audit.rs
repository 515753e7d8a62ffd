//! The record of one recovery, from which it can be retraced.

use super::draft::Draft;
use super::{Outcome, Prompt, PromptKind, Reply};
use crate::check::CallFindings;
use crate::json::{Object, Raw, ToJson, object};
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
    /// The reply was taken, and left more to ask for.
    pub(super) is_progress: bool,
}

impl Exchange {
    pub(super) fn new(prompt: Prompt) -> Self {
        Self { prompt, reply: Err(String::new()), result: None, refused: None, is_progress: false }
    }

    pub(super) fn is_attempt(&self) -> bool {
        self.prompt.kind != PromptKind::Judge && !self.is_progress
    }

    pub(super) fn record(&mut self, draft: &Draft, findings: &CallFindings) {
        let diff = object(|members| {
            members.put("filled", &draft.filled).put("changes", &draft.changes);
            members.put("seams", &draft.seams);
        });
        let validation = object(|members| findings.put_members(members));
        self.result = Some((diff.to_json(), validation.to_json()));
    }
}

impl ToJson for Exchange {
    fn write(&self, out: &mut String) {
        Object::write(out, |members| {
            let Prompt { kind, fallback, text, messages, schema } = &self.prompt;
            members.put("kind", kind).put("fallback", fallback).put("prompt", text);
            let sent_prefill = self.prompt.prefill().is_some()
                && self.reply.as_ref().is_ok_and(|reply| reply.follows_prefill);
            members.put_some("messages", sent_prefill.then_some(messages));
            members.put_some("schema", schema.as_deref().filter(|_| !sent_prefill).map(Raw));
            match &self.reply {
                Ok(reply) => {
                    members.put_some("model", reply.model.as_ref()).put("reply", &reply.text);
                    members.put("cut", reply.is_cut()).put("ending", reply.ending);
                    members.put_some("output_tokens", reply.output_tokens)
                }
                Err(error) => members.put("error", error),
            };
            if let Some((diff, validation)) = &self.result {
                members.put("diff", Raw(diff)).put("validation", Raw(validation));
            }
            members.put_some("refused", self.refused.as_ref());
            members.put_some("progress", self.is_progress.then_some(true));
        });
    }
}

impl Outcome {
    /// The audit record, as one line of JSON: the report, the original bytes, and each prompt and
    /// reply with its diff and validation. If it cannot be stored, call [`unaudited`](Self::unaudited).
    pub fn audit_record(&self, time: SystemTime) -> String {
        let request = &self.session.request;
        let millis = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis();
        let hex = std::str::from_utf8(&request.text)
            .is_err()
            .then(|| request.text.iter().map(|byte| format!("{byte:02x}")).collect::<String>());
        let record = object(|members| {
            members.put("version", VERSION).put("time_ms", millis);
            members.put("text", String::from_utf8_lossy(&request.text));
            members.put_some("text_hex", hex.as_ref()).put("query", &request.query);
            self.put_members(members);
            members.put("exchanges", &self.session.exchanges);
        });
        record.to_json()
    }
}
