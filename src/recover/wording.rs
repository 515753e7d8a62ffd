//! Makes a prompt from a template, and gives each placeholder its text.

use super::asking::ReplyForm;
use super::message::{Message, Role};
use super::prefill;
use super::prompt::{Prompt, PromptKind};
use super::session::Session;
use super::target::{LONG, Target};
use super::template::Template;
use crate::check::text::clip;
use crate::check::{Class, Defect, Rule};
use crate::complete::{Reason, Unknown};
use crate::finish::seam;
use crate::json::{Quoted, Tape, ToJson, array, object, pointer};
use crate::schema::Schema;
use serde_json::Value;

const VERDICT_SCHEMA: &str = r#"{"type":"object","properties":{"drift":{"type":"boolean"},"reason":{"type":"string"}},"required":["drift","reason"],"additionalProperties":false}"#;

impl Session {
    /// `Fill` and `Continue` both stand for whichever of the two the next gap needs.
    pub(super) fn prompt(&self, kind: PromptKind) -> Prompt {
        let own = |kind| self.recoverer.own_template(kind);
        let target = Target::of(&self.draft);
        // A fill template with no `fields` words the whole question itself, for any gap.
        let own_fill = own(PromptKind::Fill).filter(|template| !template.has("fields"));
        let is_continued = !matches!(target, Target::Fields(_))
            && (own_fill.is_none() || own(PromptKind::Continue).is_some());
        let kind = match kind {
            PromptKind::Repair | PromptKind::Judge => kind,
            _ if is_continued => PromptKind::Continue,
            _ => PromptKind::Fill,
        };
        let template = own(kind).unwrap_or(Template::built_in(kind));
        let has_prefill =
            self.recoverer.prefill && matches!(kind, PromptKind::Fill | PromptKind::Continue);
        let hides_received = (template.has("fields") || template.has("unknown"))
            && !template.has("text")
            && !template.has("arguments");
        let control =
            (kind == PromptKind::Fill && hides_received).then(|| self.control(&target)).flatten();
        let form = match kind {
            PromptKind::Judge => ReplyForm::default(),
            PromptKind::Repair => self.repair_form(),
            _ => self.fill_form(&target, control.as_deref(), false),
        };
        let render = |template: &Template, form: &ReplyForm<'_>| {
            template.render(|name| match name {
                "fields" => form.lines(),
                "form" => form.outline(),
                "known" => form.known(self),
                "head" | "tail" | "last" | "begun" => {
                    self.received_part(&target, name).unwrap_or_default()
                }
                _ => self.placeholder(name, &target, control.as_deref()),
            })
        };
        let mut prompt =
            Prompt { fallback: self.on_fallback, ..Prompt::new(kind, render(template, &form)) };
        prompt.schema = match kind {
            PromptKind::Judge => own(kind).is_none().then(|| VERDICT_SCHEMA.into()),
            PromptKind::Continue if matches!(target, Target::Text(_)) => None,
            _ => template.has("fields").then(|| form.schema()),
        };
        let prefill = has_prefill.then(|| prefill::text(&self.draft, &target));
        if let Some(content) = prefill.filter(|content| !content.is_empty()) {
            let form = self.fill_form(&Target::Fields(String::new()), None, true);
            prompt.messages[0].content =
                render(own_fill.unwrap_or(Template::before_prefill()), &form);
            prompt.messages.push(Message::new(Role::Assistant, content));
        }
        prompt
    }

    /// One part of what was received of a long string or a list. No text is in two of them.
    fn received_part(&self, target: &Target, name: &str) -> Option<String> {
        let (draft, path) = (&self.draft, target.path());
        if let Target::Text(_) = target {
            let text = draft.cut_string_at(path)?;
            let (head, tail) = text.split_at(text.len() - seam::tail(text).len());
            return [("head", head), ("tail", tail)]
                .into_iter()
                .find(|part| part.0 == name)
                .map(|part| part.1.into());
        }
        let tape = Tape::new(&draft.arguments);
        let whole = draft.whole_items(path, tape.root().at(path)?);
        let (last, head) = whole.split_last()?;
        match name {
            "head" if !head.is_empty() => Some(array(head).to_json()),
            "last" => Some(last.text.into()),
            "begun" => Some(
                draft
                    .text_to_cut(path, last.span_in(&draft.arguments).end)
                    .trim_matches([',', ' '])
                    .into(),
            ),
            _ => None,
        }
    }

    fn placeholder(&self, name: &str, target: &Target, control: Option<&str>) -> String {
        let (request, draft) = (&self.request, &self.draft);
        let lines = |lines: &mut dyn Iterator<Item = String>| lines.collect::<Vec<_>>().join("\n");
        let unknown = || draft.gaps.unknown.iter();
        match name {
            "query" => request.query.clone(),
            "context" => super::context::transcript(&request.context),
            "answers" => lines(&mut request.answers.iter().map(|(question, answer)| {
                let question = Some(question).filter(|question| !question.is_empty());
                object(|members| _ = members.put_some("question", question).put("answer", answer))
                    .to_json()
            })),
            "tool" => self.tool().unwrap_or_default().into(),
            "schema" => self.schema_without_bound().unwrap_or_default(),
            "text" if draft.answered && !draft.gaps.is_empty() => {
                draft.text_to_cut(target.path(), 0)
            }
            "text" => String::from_utf8_lossy(&request.text).trim_end_matches(['\r', '\n']).into(),
            "arguments" => draft.arguments.clone(),
            "risk" => self.risk().to_string(),
            "feedback" => self.feedback.clone(),
            "error" => {
                let parse =
                    self.checked.defects().iter().filter(|defect| defect.class == Class::Parse);
                lines(&mut parse.map(|defect| defect.message.clone()))
            }
            "unknown" => {
                let control = control.map(|path| format!("{} is missing", Quoted(path)));
                lines(
                    &mut control.into_iter().chain(unknown().map(|unknown| self.describe(unknown))),
                )
            }
            "rest" if matches!(target, Target::Text(_)) => target.path().to_json(),
            "problems" => {
                lines(&mut self.findings.defects.iter().map(|defect| defect.message.clone()))
            }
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
            Some(raw) if self.draft.cut_string(unknown).is_none() => {
                format!("{path} is a number that starts with {}", clip(raw, LONG))
            }
            Some(raw) if raw.len() <= LONG => {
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
