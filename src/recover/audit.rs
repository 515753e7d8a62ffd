//! What the audit record keeps of each prompt.

use super::case::Case;
use super::draft::Draft;
use super::entries::{Change, Filled, Seam};
use super::message::Message;
use super::prompt::{Prompt, PromptKind};
use super::reply::Reply;
use crate::check::CallFindings;
use crate::json::Raw;
use crate::json::derived::serialize_as;
use crate::provider::Ending;
use serde::Serialize;

/// A prompt, and what came of it.
#[derive(Clone, Debug)]
pub(super) struct Exchange {
    pub(super) prompt: Prompt,
    pub(super) reply: Result<Reply, String>,
    /// If the reply got that far.
    result: Option<Merged>,
    pub(super) refused: Option<String>,
    /// The reply was taken, and left more to ask for.
    pub(super) is_progress: bool,
}

/// What a reply did to the call, and how the call checked then.
#[derive(Clone, Debug, Serialize)]
struct Merged {
    diff: Diff,
    validation: CallFindings,
}

#[derive(Clone, Debug, Serialize)]
struct Diff {
    filled: Vec<Filled>,
    changes: Vec<Change>,
    seams: Vec<Seam>,
}

impl Exchange {
    pub(super) fn new(prompt: Prompt) -> Self {
        Self { prompt, reply: Err(String::new()), result: None, refused: None, is_progress: false }
    }

    pub(super) fn is_attempt(&self) -> bool {
        self.prompt.kind.uses_attempts() && !self.is_progress
    }

    pub(super) fn record(&mut self, case: &Case, draft: &Draft, findings: &CallFindings) {
        let (changes, seams) = (draft.changes.clone(), draft.seams.clone());
        let diff = Diff { filled: draft.filled(case), changes, seams };
        self.result = Some(Merged { diff, validation: findings.clone() });
    }
}

#[derive(Serialize)]
struct ExchangeReport<'a> {
    kind: PromptKind,
    fallback: bool,
    prompt: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    messages: Option<&'a [Message]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    schema: Option<Raw<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<Raw<'a>>,
    #[serde(flatten)]
    reply: ReplyReport<'a>,
    #[serde(flatten)]
    result: Option<&'a Merged>,
    #[serde(skip_serializing_if = "Option::is_none")]
    refused: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    progress: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ReplyReport<'a> {
    Answered {
        #[serde(skip_serializing_if = "Option::is_none")]
        model: Option<&'a str>,
        reply: &'a str,
        cut: bool,
        ending: Ending,
        #[serde(skip_serializing_if = "Option::is_none")]
        output_tokens: Option<usize>,
    },
    Failed {
        error: &'a str,
    },
}

serialize_as!(Exchange, ExchangeReport);

impl<'a> From<&'a Exchange> for ExchangeReport<'a> {
    fn from(exchange: &'a Exchange) -> Self {
        let Exchange { prompt, reply, result, refused, is_progress } = exchange;
        let sent_prefill =
            prompt.prefill().is_some() && reply.as_ref().is_ok_and(|reply| reply.follows_prefill);
        Self {
            kind: prompt.kind,
            fallback: prompt.fallback,
            prompt: &prompt.text,
            messages: sent_prefill.then_some(&prompt.messages),
            schema: prompt.schema.as_deref().filter(|_| !sent_prefill).map(Raw),
            tools: prompt.tools.as_deref().map(Raw),
            reply: match reply {
                Ok(reply) => ReplyReport::Answered {
                    model: reply.model.as_deref(),
                    reply: &reply.text,
                    cut: reply.is_cut(),
                    ending: reply.ending,
                    output_tokens: reply.output_tokens,
                },
                Err(error) => ReplyReport::Failed { error },
            },
            result: result.as_ref(),
            refused: refused.as_deref(),
            progress: *is_progress,
        }
    }
}
