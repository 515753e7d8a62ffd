//! What providers' stop reasons mean. This is the only list of them.

use super::Ending;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum StopReason {
    /// The model had said everything.
    Finished,
    /// The same, and it made a call.
    Called,
    TokenLimit,
    /// The model refused, or a filter stopped the reply.
    Refused,
    /// The provider gave the reply up.
    Failed,
    Unknown,
}

impl StopReason {
    /// Gemini's compatible endpoint adds `: DETAIL`, and LangChain joins the reasons of the chunks
    /// that it merges, as in `tool_callstool_calls`. Of those the worst counts.
    pub(super) fn of(reason: &str) -> Self {
        let (word, detail) = reason.split_once(':').unwrap_or((reason, ""));
        let word = word.to_ascii_lowercase();
        let (mut rest, mut worst) = (&*word, Self::Finished);
        loop {
            let mut starts =
                (1..=rest.len().min(32)).rev().filter_map(|len| rest.split_at_checked(len));
            let known = starts.find_map(|(start, after)| Some((Self::of_word(start)?, after)));
            let Some((one, after)) = known else { return Self::Unknown };
            (rest, worst) = (after, worst.max(one));
            if rest.is_empty() {
                // A detail may qualify a normal finish in any way.
                return if detail.is_empty() || worst > Self::Called {
                    worst
                } else {
                    Self::Unknown
                };
            }
        }
    }

    fn of_word(word: &str) -> Option<Self> {
        Some(match word {
            "stop" | "stop_sequence" | "end_turn" | "pause_turn" | "complete" | "completed"
            | "eos" | "eos_token" => Self::Finished,
            "tool_calls" | "tool_call" | "tool_use" | "function_call" | "requires_action" => {
                Self::Called
            }
            "length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_length"
            | "continuation"
            | "model_context_window_exceeded" => Self::TokenLimit,
            "refusal"
            | "content_filter"
            | "content_filtered"
            | "guardrail_intervened"
            | "safety"
            | "recitation"
            | "blocklist"
            | "prohibited_content"
            | "spii"
            | "model_armor"
            | "image_safety"
            | "image_prohibited_content"
            | "image_recitation" => Self::Refused,
            "error"
            | "failed"
            | "cancelled"
            | "schema_enforcement_failed"
            | "malformed_response"
            | "malformed_function_call"
            | "malformed_model_output"
            | "malformed_tool_use"
            | "unexpected_tool_call"
            | "too_many_tool_calls" => Self::Failed,
            _ => return None,
        })
    }
}

impl Ending {
    /// How a reply with this stop reason ended.
    pub(crate) fn of(reason: &str) -> Self {
        match StopReason::of(reason) {
            StopReason::Finished | StopReason::Called => Self::Finished,
            StopReason::TokenLimit | StopReason::Unknown => Self::Cut,
            StopReason::Refused | StopReason::Failed => Self::Failed,
        }
    }
}

/// Whether calls may stand after this reason: a normal finish, a token limit, or none at all.
pub(crate) fn is_safe(reason: Option<&str>) -> bool {
    use StopReason::{Called, Finished, TokenLimit};
    reason.is_none_or(|reason| matches!(StopReason::of(reason), Finished | Called | TokenLimit))
}

/// Whether the reason says that the reply ran into a token limit.
pub(crate) fn is_token_limit(reason: &str) -> bool {
    StopReason::of(reason) == StopReason::TokenLimit
}

/// Whether the reason says that the model refused, or that a filter stopped the reply.
pub(crate) fn is_refusal(reason: &str) -> bool {
    StopReason::of(reason) == StopReason::Refused
}
