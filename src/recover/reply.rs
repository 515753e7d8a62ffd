//! Reads what a model answered.

use super::compare::{children, plain};
use crate::call::envelope;
use crate::check::text::clip;
use crate::check::value;
use crate::complete::Status;
use crate::json::{Json, Tape, ToJson, object, pointer};
use crate::options::Options;
use crate::provider::Ending;
use crate::schema::Subschemas;

/// Longer replies are refused unread.
const MAX_SIZE: usize = 4 << 20;
/// The member in which a reply lists the paths where nothing was lost.
const ABSENT: &str = "_absent";
/// Merging copies a container's path for each thing in it.
const MAX_PATH: usize = 4096;

/// A model's answer to a [`Prompt`](super::Prompt). A string converts to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Reply {
    pub(super) text: String,
    pub(super) ending: Ending,
    pub(super) model: Option<String>,
    pub(super) follows_prefill: bool,
    pub(crate) output_tokens: Option<usize>,
}

impl Reply {
    /// Says that the model was stopped, as by a token limit. A string or a list that the reply
    /// leaves unfinished is then continued, and JSON that looks whole is reviewed at best.
    pub fn cut(self, cut: bool) -> Self {
        self.ending(if cut { Ending::Cut } else { Ending::Finished })
    }

    /// Says how the reply ended, where [`cut`](Self::cut) is not enough. Nothing from a reply that
    /// `Failed` is executed, and neither is raw text with no stop reason, which is `Dropped`.
    pub fn ending(mut self, ending: Ending) -> Self {
        self.ending = ending;
        self
    }

    /// Says that the prompt's `text` was sent, and not its prefill.
    pub fn without_prefill(mut self) -> Self {
        self.follows_prefill = false;
        self
    }

    /// Whether the provider says that the model was stopped before its end.
    pub(super) fn is_cut(&self) -> bool {
        !matches!(self.ending, Ending::Finished | Ending::Dropped)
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

    /// The JSON object in the reply, and whether it is the only reading. The error is for the model.
    pub(super) fn object(&self) -> Result<(String, bool), String> {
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
        let tape = Tape::new(recovery.json());
        if longest_path(tape.root()) > MAX_PATH {
            return Err(format!("a path in the reply passes {MAX_PATH} bytes"));
        }
        if !tape.root().is_object() {
            return Err("the reply must be one JSON object".into());
        }
        Ok((recovery.json().into(), !self.is_cut() && recovery.status() > Status::Guessed))
    }
}

fn longest_path(json: Json<'_>) -> usize {
    children(json).map(|(key, child)| 1 + key.len() + longest_path(child)).max().unwrap_or(0)
}

impl From<String> for Reply {
    fn from(text: String) -> Self {
        Self {
            text,
            ending: Ending::Finished,
            model: None,
            follows_prefill: true,
            output_tokens: None,
        }
    }
}

impl From<&str> for Reply {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// The reply to a `fill` or a `repair` prompt.
pub(super) struct ParsedReply {
    pub(super) body: ReplyBody,
    /// Whether the text had one reading.
    pub(super) certain: bool,
    /// Not a number from 0 to 1, if the model gave something else.
    pub(super) confidence: Option<f64>,
}

pub(super) enum ReplyBody {
    /// The arguments or some of them, as JSON, and the paths that the model rules out.
    Arguments(String, Vec<String>),
    Question(Option<String>),
    Unrepairable,
}

impl ParsedReply {
    pub(super) fn read(
        reply: &Reply,
        tool: Option<&str>,
        schema: &Subschemas<'_>,
        received: Json<'_>,
    ) -> Result<Self, String> {
        let (json, certain) = reply.object()?;
        let tape = Tape::new(&json);
        let root = tape.root();
        // A tool may have arguments with the names of the reply's own keys.
        let is_argument = |key: &str| schema.declares(key) || received.child(key).is_some();
        let (corrected, status) =
            (root.child("corrected_arguments"), root.child("status").map(plain));
        let is_form = corrected.is_some()
            || matches!(
                status.as_deref(),
                Some("repaired" | "needs_clarification" | "unrepairable")
            ) && !is_argument("status");
        let is_own = |key: &str| {
            ["clarification_question", "confidence", "changes_made"].contains(&key)
                && (is_form || !is_argument(key))
        };
        let own = |key| root.child(key).filter(|_| is_own(key));
        let question = own("clarification_question").and_then(Json::as_str);
        let question = question.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let confidence = own("confidence").map(|number| number.text.parse().unwrap_or(f64::NAN));
        let body = match (status.as_deref().filter(|_| is_form), question) {
            (Some("unrepairable"), _) => ReplyBody::Unrepairable,
            (Some("needs_clarification"), _) | (None | Some("repaired"), Some(_)) => {
                ReplyBody::Question(question.map(|question| clip(question, 1000).into_owned()))
            }
            (None | Some("repaired"), None) => {
                let outer = if is_form { corrected } else { Some(root) };
                let outer = outer.filter(|outer| outer.is_object());
                let outer = outer.ok_or("`corrected_arguments` must be an object")?;
                let members = without(outer, |key| key == ABSENT || !is_form && is_own(key));
                let inner = out_of_envelope(members, tool, &is_argument)?;
                let inner = Tape::new(&inner);
                let absent =
                    [root, outer, inner.root()].into_iter().find_map(|json| json.child(ABSENT));
                let absent = absent.unwrap_or_default().items().filter_map(Json::as_str);
                let absent = absent.map(|name| pointer::of_name(&name)).collect();
                ReplyBody::Arguments(without(inner.root(), |key| key == ABSENT), absent)
            }
            _ => {
                return Err(
                    "`status` must be one of repaired, needs_clarification and unrepairable".into(),
                );
            }
        };
        Ok(Self { body, certain, confidence })
    }
}

fn without(json: Json<'_>, is_dropped: impl Fn(&str) -> bool) -> String {
    let kept = || json.members().filter(|(key, _)| !is_dropped(key));
    object(|members| kept().for_each(|(key, value)| _ = members.put_escaped(&key, value))).to_json()
}

/// Takes the arguments out of their envelope, if they are in one.
fn out_of_envelope(
    json: String,
    tool: Option<&str>,
    is_argument: &dyn Fn(&str) -> bool,
) -> Result<String, String> {
    let value = value::read(&json).map(|(value, _)| value).unwrap_or_default();
    let found = envelope::find(&value, is_argument).filter(|envelope| envelope.arguments.is_some());
    let Some(envelope) = found else { return Ok(json) };
    if let Some((name, tool)) = envelope.name.zip(tool).filter(|(name, tool)| name != tool) {
        let name = clip(name, 100);
        return Err(format!("the reply is for the tool {name:?}, but must be for {tool:?}"));
    }
    let tape = Tape::new(&json);
    let arguments = tape.root().at(&envelope.path).unwrap_or_default();
    match arguments.as_str().map(|text| Reply::from(&*text).object()).transpose()? {
        Some((arguments, true)) => Ok(arguments),
        Some(_) => Err("the arguments must be valid JSON".into()),
        None if arguments.is_object() => Ok(arguments.text.into()),
        None => Err("the arguments must be an object".into()),
    }
}
