//! What a model is asked.

use super::fill::is_long;
use super::session::Session;
use crate::check::text::clip;
use crate::check::{Class, Defect, Rule};
use crate::complete::{Reason, Unknown};
use crate::json::{Quoted, ToJson, object, pointer};
use crate::schema::Schema;
use serde_json::Value;

named_enum! {
    /// What a [`Prompt`] asks for.
    pub enum PromptKind {
        /// The values that a cut took.
        Fill = "fill",
        /// A correction of schema or domain defects.
        Repair = "repair",
        /// Whether the result has drifted from the user's intent.
        Judge = "judge",
    }
}

named_enum! {
    /// Who a [`Message`] is from.
    pub enum Role {
        /// The one who asks.
        User = "user",
        /// The model. As the last message this is a prefill: the start of the reply, for the model
        /// to go on from.
        Assistant = "assistant",
    }
}

/// One turn of a chat.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Who it is from.
    pub role: Role,
    /// Its text.
    pub content: String,
}

/// What to ask a model: send the `messages` and the `schema`, or just the `text`. No earlier turn
/// needs to be sent with it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// What it asks for.
    pub kind: PromptKind,
    /// The whole prompt as one user message, which needs no schema and no prefill.
    pub text: String,
    /// The prompt as a chat. It is `text` alone, unless it ends in a [`prefill`](Self::prefill).
    pub messages: Vec<Message>,
    /// A JSON Schema for the reply to `text`, for a server that can bind a reply to one. Do not
    /// send it with a prefill.
    pub schema: Option<String>,
    /// Whether it is for the fallback model.
    pub fallback: bool,
}

impl Prompt {
    pub(super) fn new(kind: PromptKind, text: String) -> Self {
        let messages = vec![Message { role: Role::User, content: text.clone() }];
        Self { kind, text, messages, schema: None, fallback: false }
    }

    /// The start of the reply, if the last message is one.
    pub fn prefill(&self) -> Option<&str> {
        let last = self.messages.last().filter(|message| message.role == Role::Assistant);
        last.map(|message| &*message.content)
    }
}

impl Session {
    pub(super) fn prompt(&self, kind: PromptKind) -> Prompt {
        let text = self.recoverer.templates[kind as usize].render(|name| self.placeholder(name));
        Prompt { fallback: self.on_fallback, ..Prompt::new(kind, text) }
    }

    fn placeholder(&self, name: &str) -> String {
        let (request, draft) = (&self.request, &self.draft);
        let lines = |lines: &mut dyn Iterator<Item = String>| lines.collect::<Vec<_>>().join("\n");
        let unknown = || draft.gaps.unknown.iter();
        match name {
            "query" => request.query.clone(),
            "context" => request.context.clone(),
            "answers" => lines(&mut request.answers.iter().map(|(question, answer)| {
                let question = Some(question).filter(|question| !question.is_empty());
                object(|members| _ = members.put_some("question", question).put("answer", answer))
                    .to_json()
            })),
            "tool" => self.tool().unwrap_or_default().into(),
            "schema" => self.schema_without_bound().unwrap_or_default(),
            "text" => String::from_utf8_lossy(&request.text).trim_end_matches(['\r', '\n']).into(),
            "arguments" => draft.arguments.clone(),
            "risk" => self.risk().to_string(),
            "feedback" => self.feedback.clone(),
            "error" => {
                let parse =
                    self.checked.defects().iter().filter(|defect| defect.class == Class::Parse);
                lines(&mut parse.map(|defect| defect.message.clone()))
            }
            "unknown" => lines(&mut unknown().map(|unknown| self.describe(unknown))),
            "rest" => lines(
                &mut unknown()
                    .filter(|entry| is_long(entry, draft))
                    .map(|entry| entry.path.to_json()),
            ),
            "lost" if !draft.gaps.open.is_empty() => draft.lost().to_json(),
            "rules" => {
                lines(&mut self.recoverer.checker.rules.of(self.tool()).filter_map(Rule::describe))
            }
            "violations" => lines(&mut self.findings.defects.iter().map(Defect::report)),
            "bound" => lines(&mut request.binds.iter().map(|bind| bind.path.to_json())),
            "changes" => object(|members| {
                members.put("filled", &draft.filled).put("ruled_out", &draft.ruled_out);
                members.put("changes", &draft.changes);
            })
            .to_json(),
            _ => String::new(),
        }
    }

    /// A line of prose, since a small model copies any JSON that it is shown last.
    fn describe(&self, unknown: &Unknown) -> String {
        let path = Quoted(&unknown.path);
        let mut line = match unknown.raw.as_ref().filter(|raw| !raw.is_empty()) {
            Some(raw) if unknown.reason != Reason::Cut => {
                format!("{path} was {raw}, which JSON cannot hold")
            }
            Some(raw) if self.draft.cut_number => {
                format!("{path} is a number that starts with {}", clip(raw, 200))
            }
            Some(raw) if !is_long(unknown, &self.draft) => {
                format!("{path} starts with {}", Quoted(raw))
            }
            Some(_) => format!("{path} is cut"),
            None => format!("{path} is missing"),
        };
        if !unknown.candidates.is_empty() {
            line = format!("{line}, and is one of {}", unknown.candidates.join(", "));
        }
        line
    }

    /// The schema without the members that the application binds, so that none is asked for.
    fn schema_without_bound(&self) -> Option<String> {
        let mut schema = self.schema().and_then(Schema::as_json)?.clone();
        for bind in &self.request.binds {
            let key = pointer::keys(&bind.path).last().unwrap_or_default();
            let holder = pointer::keys(pointer::parent(&bind.path))
                .try_fold(&mut schema, |schema, key| schema.get_mut("properties")?.get_mut(&*key));
            let Some(holder) = holder else { continue };
            if let Some(Value::Object(properties)) = holder.get_mut("properties") {
                properties.remove(&*key);
            }
            if let Some(Value::Array(required)) = holder.get_mut("required") {
                required.retain(|name| *name != *key);
            }
        }
        Some(schema.to_json())
    }
}
