//! Makes a prompt from a template, and gives each placeholder its text.

use super::case::Case;
use super::draft::Draft;
use super::entries::{Change, Filled};
use super::fields::Form;
use super::message::{Message, Role};
use super::prompt::{Prompt, PromptKind};
use super::target::{LONG, Target, shown};
use super::template::Template;
use super::tree::{Container, End, Gap, Node, Value};
use super::{agree, context, conversation, outline, prefill};
use crate::check::text::clip;
use crate::check::{CallFindings, Class, Defect, Rule};
use crate::complete::Reason;
use crate::finish::seam;
use crate::json::derived::to_line;
use crate::json::{Quoted, ToJson, array, object};

const VERDICT_SCHEMA: &str = r#"{"type":"object","properties":{"drift":{"type":"boolean"},"reason":{"type":"string"}},"required":["drift","reason"],"additionalProperties":false}"#;

/// What a prompt may say about a session.
pub(super) struct Wording<'a> {
    pub(super) case: &'a Case,
    pub(super) draft: &'a Draft,
    pub(super) findings: &'a CallFindings,
    /// Why the last reply was refused.
    pub(super) feedback: &'a str,
    pub(super) target: &'a Target,
    /// The model has ended the target, and is asked whether there is more.
    pub(super) is_recheck: bool,
}

impl Wording<'_> {
    /// `Fill` and `Continue` both stand for whichever of the two the target needs.
    pub(super) fn prompt(&self, kind: PromptKind) -> Prompt {
        let Self { case, draft, target, .. } = *self;
        let own = |kind| case.recoverer.own_template(kind);
        // A fill template with no `fields` words the whole question itself, for any gap.
        let own_fill = own(PromptKind::Fill).filter(|template| !template.has("fields"));
        let is_continued = !matches!(target, Target::Fields(_))
            && (own_fill.is_none() || own(PromptKind::Continue).is_some());
        let is_for_gap = matches!(kind, PromptKind::Fill | PromptKind::Continue);
        let kind = match kind {
            _ if !is_for_gap => kind,
            _ if is_continued => PromptKind::Continue,
            _ => PromptKind::Fill,
        };
        let built_in = if self.is_recheck { Template::recheck() } else { Template::built_in(kind) };
        let template = own(kind).unwrap_or(built_in);
        let form = match kind {
            PromptKind::Judge => Form::default(),
            PromptKind::Confirm => Form::of_call(case, &draft.root),
            PromptKind::Repair => Form::of_defects(case, &draft.root, &self.findings.defects),
            _ => Form::of_gaps(case, &draft.root, target, false),
        };
        let history = conversation::history(&case.request);
        let mut prompt = Prompt::new(kind, self.render(template, &form, &history));
        prompt.messages = self.messages(template, &form, &history);
        prompt.schema = match kind {
            PromptKind::Judge => own(kind).is_none().then(|| VERDICT_SCHEMA.into()),
            _ => template.has("fields").then(|| form.schema()),
        };
        if kind == PromptKind::Confirm && own(kind).is_none() {
            let conversation = conversation::of(&case.request);
            if let Some(tools) = outline::tools(case, agree::recomposes(case, &draft.root))
                .filter(|_| !conversation.is_empty())
            {
                (prompt.tools, prompt.conversation) = (Some(tools), conversation);
            }
        }
        let prefill = (is_for_gap && case.recoverer.prefill)
            .then(|| prefill::text(draft, target, self.is_recheck));
        if let Some(content) = prefill.filter(|content| !content.is_empty()) {
            let form = Form::of_gaps(case, &draft.root, &Target::Fields(String::new()), true);
            prompt.messages =
                self.messages(own_fill.unwrap_or(Template::before_prefill()), &form, &history);
            prompt.messages.push(Message::new(Role::Assistant, content));
        }
        prompt
    }

    /// The prompt as a chat. A context that is only text or data stays in its fence.
    fn messages(&self, template: &Template, form: &Form<'_>, history: &[Message]) -> Vec<Message> {
        let is_chat = history.iter().any(|one| one.role != Role::User || !one.images.is_empty());
        let (sent, quoted) = if is_chat && template.has("context") {
            (history, &[][..])
        } else {
            (&[][..], history)
        };
        [sent, &[Message::new(Role::User, self.render(template, form, quoted))]].concat()
    }

    fn render(&self, template: &Template, form: &Form<'_>, history: &[Message]) -> String {
        template.render(|name| match name {
            "fields" => form.lines(),
            "form" => form.outline(),
            "context" => context::transcript(history),
            "head" | "tail" | "last" | "begun" => self.received_part(name).unwrap_or_default(),
            _ => self.placeholder(name),
        })
    }

    /// One part of what was received of a long string or a list. No text is in two of them.
    fn received_part(&self, name: &str) -> Option<String> {
        if let Some(text) = self.target.text(&self.draft.root) {
            let (lines, begun) = if self.is_recheck { (text, "") } else { shown(text) };
            let (head, tail) = lines.split_at(lines.len() - seam::tail(lines).len());
            let parts = [("head", head), ("tail", tail), ("begun", begun.trim_end())];
            return parts.into_iter().find(|(part, _)| *part == name).map(|(_, text)| text.into());
        }
        let list = self.draft.root.at(self.target.path())?.container()?;
        let ((_, last), head) = list.whole().split_last()?;
        match name {
            "head" if !head.is_empty() => Some(array(head.iter().map(|(_, node)| node)).to_json()),
            "last" => Some(last.to_json()),
            "begun" => {
                let begun = list.children.get(head.len() + 1)?.1.text_to_cut();
                // A space follows a value that is whole.
                Some(begun.trim_end_matches(char::is_alphanumeric).trim_end().into())
            }
            _ => None,
        }
    }

    fn placeholder(&self, name: &str) -> String {
        let Self { case, draft, findings, target, .. } = *self;
        let request = &case.request;
        let lines = |lines: &mut dyn Iterator<Item = String>| lines.collect::<Vec<_>>().join("\n");
        let bound = || request.binds.iter().map(|bind| &bind.path);
        match name {
            "query" => request.query.clone(),
            "answers" => lines(&mut request.answers.iter().map(|(question, answer)| {
                let question = Some(question).filter(|question| !question.is_empty());
                object(|members| _ = members.put_some("question", question).put("answer", answer))
                    .to_json()
            })),
            "tool" => case.tool().unwrap_or_default().into(),
            "schema" => outline::schema_without(case, bound()).unwrap_or_default(),
            "text" if draft.is_answered && draft.root.has_gaps() => draft.root.text_to_cut(),
            "text" => String::from_utf8_lossy(&request.text).trim_end_matches(['\r', '\n']).into(),
            "arguments" => draft.root.to_json(),
            "known" => known(&draft.root).map(|known| known.to_json()).unwrap_or_default(),
            "risk" => case.risk().to_string(),
            "feedback" => self.feedback.into(),
            "error" => {
                let parse = case.checked.defects().iter().filter(|one| one.class == Class::Parse);
                lines(&mut parse.map(|defect| defect.message.clone()))
            }
            "unknown" => {
                let mut all = Vec::new();
                draft.root.visit("", &mut |path, node| {
                    all.extend(node.gap().map(|gap| describe(path, gap)));
                    true
                });
                all.join("\n")
            }
            "rest" if matches!(target, Target::Text(_)) => target.path().to_json(),
            "ended" if self.is_recheck => target.path().to_json(),
            "problems" => lines(&mut findings.defects.iter().map(|defect| defect.message.clone())),
            "lost" if draft.root.any(&Node::is_open) => draft.root.lost(End::Open).to_json(),
            "rules" => {
                lines(&mut case.recoverer.checker.rules.of(case.tool()).filter_map(Rule::describe))
            }
            "violations" => lines(&mut findings.defects.iter().map(Defect::report)),
            "bound" => lines(&mut bound().map(ToJson::to_json)),
            "changes" => to_line(&Changes {
                filled: draft.filled(case),
                ruled_out: draft.ruled_out(case),
                changes: &draft.changes,
            }),
            _ => String::new(),
        }
    }
}

/// `node` without its gaps and cut lists, which the prompt has elsewhere, unless that leaves nothing.
fn known(node: &Node) -> Option<Node> {
    let Some(own) = node.container().filter(|_| node.has_gaps()) else {
        return node.gap().is_none().then(|| node.clone());
    };
    let mut shown = Container::new(own.is_array, End::Certain);
    let children = own.children.iter().filter(|_| !(own.is_array && node.is_open()));
    shown.children.extend(children.filter_map(|(key, child)| Some((key.clone(), known(child)?))));
    (!shown.children.is_empty())
        .then_some(Node { origin: node.origin, value: Value::Container(shown) })
}

/// A line of prose, since a small model copies any JSON that it is shown last.
fn describe(path: &str, gap: &Gap) -> String {
    let state = match gap.raw.as_deref().unwrap_or_default() {
        "" => "is missing".into(),
        raw if gap.reason != Reason::Cut => format!("was {raw}, which JSON cannot hold"),
        raw if gap.is_number => format!("is a number that starts with {}", clip(raw, LONG)),
        raw if raw.len() <= LONG => format!("starts with {}", Quoted(raw)),
        _ => "is cut".into(),
    };
    match &gap.candidates[..] {
        [] => format!("{} {state}", Quoted(path)),
        all => format!("{} {state}, and is one of {}", Quoted(path), all.join(", ")),
    }
}

/// What the judge is shown of a model's work.
#[derive(serde::Serialize)]
struct Changes<'a> {
    filled: Vec<Filled>,
    ruled_out: Vec<String>,
    changes: &'a [Change],
}
