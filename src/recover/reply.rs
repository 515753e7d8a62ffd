//! Reads what a model answered.

use super::node::Node;
use crate::check::shape::Shape;
use crate::check::text::clip;
use crate::check::{envelope, pointer, value};
use crate::{Options, Status};

/// Longer replies are refused unread.
const MAX_SIZE: usize = 4 << 20;
/// Merging copies a container's path for each thing in it.
const MAX_PATH: usize = 4096;

/// A model's answer to a [`Prompt`](super::Prompt). A string converts to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Reply {
    pub(super) text: String,
    pub(super) cut: bool,
    pub(super) model: Option<String>,
}

impl Reply {
    /// Says that the model was stopped, as by a token limit. Whatever the text holds may then be a
    /// draft, and is reviewed at best.
    pub fn cut(mut self, cut: bool) -> Self {
        self.cut = cut;
        self
    }

    /// Names the model, for the audit record.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.model = Some(model.into());
        self
    }

    /// The model's text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The object in the reply, and whether it is the only reading. The error is for the model.
    pub(super) fn object(&self) -> Result<(Node, bool), String> {
        let options = Options::new().max_size(MAX_SIZE).max_depth(value::MAX_DEPTH);
        let recovery = options
            .repair(&self.text)
            .map_err(|error| format!("the reply cannot be read: {error}"))?;
        // A reply that stops early is refused even if its JSON can be closed.
        if recovery.truncated() || !recovery.status().is_whole() {
            return Err(
                "the reply's JSON is unfinished; give one whole object, and keep it short".into()
            );
        }
        let ambiguities = value::read(recovery.json()).map(|(_, found)| found).unwrap_or_default();
        if let Some((kind, path)) = ambiguities.first() {
            return Err(value::ambiguity(*kind, path).message);
        }
        let (node, mut longest) = (Node::parse(recovery.json()), 0);
        node.leaves("", &mut |path, _| longest = path.len().max(longest));
        match node {
            _ if longest > MAX_PATH => Err(format!("a path in the reply passes {MAX_PATH} bytes")),
            object @ Node::Object(_) => {
                Ok((object, !self.cut && recovery.status() > Status::Guessed))
            }
            _ => Err("the reply must be one JSON object".into()),
        }
    }
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self { text, cut: false, model: None }
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// The reply to a `fill` or a `repair` prompt.
pub(super) struct Answer {
    pub(super) verdict: Verdict,
    /// Whether the text had one reading.
    pub(super) certain: bool,
    /// Not a number from 0 to 1, if the model gave something else.
    pub(super) confidence: Option<f64>,
}

pub(super) enum Verdict {
    /// The arguments or some of them, and the paths that the model rules out.
    Arguments(Node, Vec<String>),
    Question(Option<String>),
    Unrepairable,
}

impl Answer {
    pub(super) fn read(
        reply: &Reply,
        tool: Option<&str>,
        shape: &Shape<'_>,
        received: &Node,
    ) -> Result<Self, String> {
        let (mut object, certain) = reply.object()?;
        // A tool may have arguments with the names of the reply's own keys.
        let is_argument = |key: &str| shape.declares(key) || received.child(key).is_some();
        let corrected = object.take("corrected_arguments");
        let status = object.child("status").and_then(Node::as_str);
        let is_form = corrected.is_some()
            || matches!(status, Some("repaired" | "needs_clarification" | "unrepairable"))
                && !is_argument("status");
        let mut absent = object.take("_absent");
        let mut own =
            |key: &str| (is_form || !is_argument(key)).then(|| object.take(key)).flatten();
        let question = own("clarification_question");
        let question =
            question.as_ref().and_then(Node::as_str).map(str::trim).filter(|text| !text.is_empty());
        let confidence = own("confidence").map(|number| match number {
            Node::Number(number) => number.parse().unwrap_or(f64::NAN),
            _ => f64::NAN,
        });
        let status = is_form.then(|| own("status")).flatten();
        own("changes_made");
        let verdict = match (status.as_ref().map(Node::plain).as_deref(), question) {
            (Some("unrepairable"), _) => Verdict::Unrepairable,
            (Some("needs_clarification"), _) | (None | Some("repaired"), Some(_)) => {
                Verdict::Question(question.map(|question| clip(question, 1000).into_owned()))
            }
            (None | Some("repaired"), None) => {
                let arguments = if is_form { corrected } else { Some(object) };
                let arguments = arguments.filter(|node| matches!(node, Node::Object(_)));
                let mut arguments = arguments.ok_or("`corrected_arguments` must be an object")?;
                absent = absent.or(arguments.take("_absent"));
                let mut arguments = unwrap(arguments, tool, &is_argument)?;
                absent = absent.or(arguments.take("_absent"));
                Verdict::Arguments(arguments, paths(absent.as_ref()))
            }
            _ => {
                return Err(
                    "`status` must be one of repaired, needs_clarification and unrepairable".into(),
                );
            }
        };
        Ok(Self { verdict, certain, confidence })
    }
}

fn paths(list: Option<&Node>) -> Vec<String> {
    let Some(Node::Array(items)) = list else { return Vec::new() };
    items.iter().filter_map(Node::as_str).map(pointer::of_name).collect()
}

/// Takes the arguments out of their envelope, if they are in one.
fn unwrap(
    object: Node,
    tool: Option<&str>,
    is_argument: &dyn Fn(&str) -> bool,
) -> Result<Node, String> {
    let value = value::read(&object.to_string()).map(|(value, _)| value).unwrap_or_default();
    let found = envelope::find(&value, is_argument).filter(|envelope| envelope.arguments.is_some());
    let Some(envelope) = found else { return Ok(object) };
    if let (Some(name), Some(tool)) = (envelope.name, tool)
        && name != tool
    {
        return Err(format!(
            "the reply is for the tool {:?}, but must be for {tool:?}",
            clip(name, 100)
        ));
    }
    match object.get(&envelope.path) {
        Some(arguments @ Node::Object(_)) => Ok(arguments.clone()),
        Some(Node::String(text)) => match Reply::from(&**text).object()? {
            (arguments, true) => Ok(arguments),
            _ => Err("the arguments must be valid JSON".into()),
        },
        _ => Err("the arguments must be an object".into()),
    }
}
