//! What the audit record keeps of each prompt.

use super::case::Case;
use super::draft::Draft;
use super::prompt::Prompt;
use super::reply::Reply;
use crate::check::CallFindings;
use crate::json::{Object, Raw, ToJson, object};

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
        self.prompt.kind.uses_attempts() && !self.is_progress
    }

    pub(super) fn record(&mut self, case: &Case, draft: &Draft, findings: &CallFindings) {
        let filled = draft.filled(case);
        let diff = object(|members| {
            members.put("filled", &filled).put("changes", &draft.changes);
            members.put("seams", &draft.seams);
        });
        let validation = object(|members| findings.put_members(members));
        self.result = Some((diff.to_json(), validation.to_json()));
    }
}

impl ToJson for Exchange {
    fn write(&self, out: &mut String) {
        Object::write(out, |members| {
            let Prompt { kind, fallback, text, messages, schema, tools, .. } = &self.prompt;
            members.put("kind", kind).put("fallback", fallback).put("prompt", text);
            let sent_prefill = self.prompt.prefill().is_some()
                && self.reply.as_ref().is_ok_and(|reply| reply.follows_prefill);
            members.put_some("messages", sent_prefill.then_some(messages));
            members.put_some("schema", schema.as_deref().filter(|_| !sent_prefill).map(Raw));
            members.put_some("tools", tools.as_deref().map(Raw));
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
