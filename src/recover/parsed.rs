//! Finds the JSON in a reply, and the arguments in that JSON.

use super::compare::{children, plain};
use crate::call::envelope;
use crate::check::text::clip;
use crate::check::value;
use crate::complete::{Reason, Recovery, Repair};
use crate::json::{Json, Raw, Tape, ToJson, object, pointer};
use crate::options::{Cut, Options};
use crate::parse::{Family, RepairKind};

/// The member in which a reply lists the paths where nothing was lost.
pub(super) const ABSENT: &str = "_absent";
pub(super) const UNFINISHED: &str =
    "the reply's JSON is unfinished; give one whole object, and keep it short";
/// Longer replies are refused unread.
pub(super) const MAX_SIZE: usize = 4 << 20;
/// Merging copies a container's path for each thing in it.
const MAX_PATH: usize = 4096;

/// The JSON value in a reply.
pub(super) struct ReplyJson {
    /// The value, without a cut number or key, and closed if it was cut.
    pub(super) closed: String,
    /// The same up to the cut, if there was one.
    unclosed: Option<String>,
    /// Whether the text had one reading.
    pub(super) certain: bool,
    /// Whether the value itself needed no repair, whatever stands around it.
    pub(super) is_unmended: bool,
    /// Whether nothing but a fence stands around it either.
    is_bare: bool,
    /// Whether it had an ellipsis or a comment in place of members or elements.
    elides: bool,
}

impl ReplyJson {
    /// The error is for the model.
    pub(super) fn read(text: &str) -> Result<Self, String> {
        let options = Options::new()
            .max_size(MAX_SIZE)
            .max_depth(value::MAX_DEPTH)
            .ignore_final_newline(true);
        let read = |cut| {
            options
                .clone()
                .cut(cut)
                .repair(text)
                .map_err(|error| format!("the reply cannot be read: {error}"))
        };
        let mut recovery = read(Cut::Keep)?;
        let cut = recovery.unknown().iter().find(|unknown| unknown.reason == Reason::Cut);
        let in_string = cut.is_some_and(|cut| {
            Tape::new(recovery.json()).root().at(&cut.path).and_then(Json::body).is_some()
        });
        if recovery
            .unknown()
            .iter()
            .any(|unknown| unknown.reason == Reason::NotFinite || !recovery.truncated())
        {
            return Err("the reply has a value that is missing, or that JSON cannot hold".into());
        } else if recovery.truncated() && !in_string {
            recovery = read(Cut::Drop)?;
        }
        let ambiguities = value::ambiguities(Tape::new(recovery.json()).root()).unwrap_or_default();
        if let Some((kind, path)) = ambiguities.first() {
            return Err(value::ambiguity(*kind, path).message);
        } else if longest_path(Tape::new(recovery.json()).root()) > MAX_PATH {
            return Err(format!("a path in the reply passes {MAX_PATH} bytes"));
        }
        let repairs = recovery.repairs();
        let all_are = |allowed: fn(RepairKind) -> bool| {
            recovery.counts().repairs == repairs.len()
                && repairs.iter().all(|repair| allowed(repair.kind))
        };
        let has_remark = {
            let tape = Tape::new(recovery.json());
            repairs.iter().any(|repair| stands_for_values(repair, tape.root()))
        };
        let has_ellipsis = repairs.iter().any(|repair| repair.kind == RepairKind::Ellipsis);
        // Each container that an ellipsis left open would be counted as one that the cut left open.
        if recovery.truncated() && (has_ellipsis || is_guess(&recovery)) {
            return Err(UNFINISHED.into());
        }
        Ok(Self {
            unclosed: recovery.truncated().then(|| unclosed(&recovery, in_string)),
            certain: !is_guess(&recovery),
            is_unmended: all_are(|kind| {
                kind.family() == Family::Surroundings || kind == RepairKind::ExtraCloser
            }),
            is_bare: all_are(|kind| kind == RepairKind::Fence),
            elides: !recovery.truncated() && recovery.counts().unknown + recovery.counts().open > 0
                || has_remark,
            closed: recovery.into_json(),
        })
    }

    pub(super) fn is_whole(&self) -> bool {
        self.unclosed.is_none()
    }

    fn text(&self) -> &str {
        self.unclosed.as_deref().unwrap_or(&self.closed)
    }
}

/// Whether `repair` removed a remark that stands for members or elements of `root`.
fn stands_for_values(repair: &Repair, root: Json<'_>) -> bool {
    let text = repair.text.as_deref().unwrap_or_default();
    let in_list = || root.at(&repair.path).is_some_and(Json::is_array);
    let is_remark = || crate::parse::omission::find("", text).is_some();
    match repair.kind {
        // `/* 96 more */` has a number in any language.
        RepairKind::Comment => is_remark() || text.contains(char::is_numeric) && in_list(),
        // After an object, `The rest is unchanged` speaks of the members that were not asked for.
        RepairKind::Prose => root.is_array() && is_remark(),
        _ => false,
    }
}

/// Whether the text had more than one reading. The status `partial` hides that, so the repairs are asked.
pub(super) fn is_guess(recovery: &Recovery) -> bool {
    use crate::complete::Status::{Guessed, Partial};
    let unlisted = recovery.counts().repairs > recovery.repairs().len();
    recovery.status() == Guessed
        || recovery.status() == Partial
            && (unlisted || recovery.repairs().iter().any(|repair| repair.guess))
}

/// The recovered text without the closers that the parser added. With no schema, each container
/// around a cut is reported as open.
fn unclosed(recovery: &Recovery, in_string: bool) -> String {
    let mut text = recovery.json().trim_end();
    for _ in 0..recovery.counts().open {
        text = text.strip_suffix([']', '}']).unwrap_or(text).trim_end();
    }
    // A space shows that a last number is whole.
    text.strip_suffix('"').filter(|_| in_string).map_or_else(|| [text, " "].concat(), String::from)
}

fn longest_path(json: Json<'_>) -> usize {
    children(json).map(|(key, child)| 1 + key.len() + longest_path(child)).max().unwrap_or(0)
}

/// The reply to a prompt for arguments.
pub(super) struct ParsedReply {
    pub(super) body: ReplyBody,
    /// Whether the text had one reading.
    pub(super) certain: bool,
    /// Not a number from 0 to 1, if the model gave something else.
    pub(super) confidence: Option<f64>,
    pub(super) is_whole: bool,
    /// Whether it is valid JSON with at most a fence around it.
    pub(super) is_bare: bool,
    /// Whether it is text that could begin or end elsewhere.
    pub(super) is_unclear: bool,
    /// Whether it had an ellipsis or a comment in place of members or elements.
    pub(super) elides: bool,
    /// The prefill and the reply together, if they make valid JSON or a prefix of it.
    pub(super) prefilled: Option<String>,
}

/// What a reply says.
pub(super) enum ReplyBody {
    Arguments {
        /// The arguments, some of them, or the one value that was asked for. It may be cut.
        json: String,
        /// The paths that the model rules out.
        absent: Vec<String>,
        /// Whether it claims to be all the arguments, as `corrected_arguments` does.
        is_all: bool,
    },
    Question(Option<String>),
    Unrepairable,
}

impl ReplyBody {
    pub(super) fn arguments(json: String) -> Self {
        Self::Arguments { json, absent: Vec::new(), is_all: false }
    }
}

impl ParsedReply {
    pub(super) fn new(body: ReplyBody) -> Self {
        Self {
            body,
            certain: true,
            confidence: None,
            is_whole: true,
            is_bare: true,
            is_unclear: false,
            elides: false,
            prefilled: None,
        }
    }

    /// Takes all of `json` as arguments.
    pub(super) fn of_arguments(json: ReplyJson) -> Self {
        let ReplyJson { certain, is_bare, elides, .. } = json;
        Self {
            certain,
            is_bare,
            elides,
            is_whole: json.is_whole(),
            ..Self::new(ReplyBody::arguments(json.text().into()))
        }
    }

    /// Reads any of the reply forms. A tool may have arguments with the names of a form's own keys,
    /// so `is_argument` has the last word.
    pub(super) fn read(
        json: ReplyJson,
        tool: Option<&str>,
        is_argument: &dyn Fn(&str) -> bool,
    ) -> Result<Self, String> {
        let tape = Tape::new(&json.closed);
        let root = tape.root();
        if !root.is_object() {
            return Ok(Self::of_arguments(json));
        }
        let (corrected, status) =
            (root.child("corrected_arguments"), root.child("status").map(plain));
        let has_status =
            matches!(status.as_deref(), Some("repaired" | "needs_clarification" | "unrepairable"));
        let is_form = corrected.is_some() || has_status && !is_argument("status");
        let is_own = |key: &str| {
            ["clarification_question", "confidence", "_confidence", "changes_made"].contains(&key)
                && (is_form || !is_argument(key))
        };
        let own = |key| root.child(key).filter(|_| is_own(key));
        let question = own("clarification_question").and_then(Json::as_str);
        let question = question.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let confidence = own("confidence")
            .or(own("_confidence"))
            .map(|number| number.text.parse().unwrap_or(f64::NAN));
        let body = match (status.as_deref().filter(|_| is_form), question) {
            (Some("unrepairable"), _) => ReplyBody::Unrepairable,
            (Some("needs_clarification"), _) | (None | Some("repaired"), Some(_)) => {
                ReplyBody::Question(question.map(|question| clip(question, 1000).into_owned()))
            }
            (None | Some("repaired"), None) => {
                let outer = if is_form { corrected } else { Some(root) };
                let outer = outer.filter(|outer| outer.is_container());
                let outer = outer.ok_or("`corrected_arguments` must be an object")?;
                let is_dropped = |key: &str| key == ABSENT || !is_form && is_own(key);
                let inside = envelope_path(&without(outer, is_dropped), tool, is_argument)?;
                let path = [if is_form { "/corrected_arguments" } else { "" }, &inside].concat();
                let cut = Tape::new(json.text());
                let arguments = decoded(cut.root().at(&path).unwrap_or_default())?;
                let arguments = Tape::new(&arguments);
                let absent =
                    [root, outer, arguments.root()].into_iter().find_map(|json| json.child(ABSENT));
                let absent = absent.unwrap_or_default().items().filter_map(Json::as_str);
                ReplyBody::Arguments {
                    json: without(arguments.root(), is_dropped),
                    absent: absent.map(|name| pointer::of_name(&name)).collect(),
                    is_all: is_form,
                }
            }
            _ => {
                return Err(
                    "`status` must be one of repaired, needs_clarification and unrepairable".into(),
                );
            }
        };
        if !json.is_whole() && !matches!(body, ReplyBody::Arguments { .. }) {
            return Err(UNFINISHED.into());
        }
        Ok(Self { body, confidence, ..Self::of_arguments(json) })
    }
}

/// `json` without some of its members. If it is cut, so is the result.
fn without(json: Json<'_>, is_dropped: impl Fn(&str) -> bool) -> String {
    let kept: Vec<_> = json.members().filter(|(key, _)| !is_dropped(key)).collect();
    if kept.len() == json.members().count() {
        return json.text.into();
    }
    let mut text = object(|members| {
        kept.iter().for_each(|(key, value)| _ = members.put_escaped(key, Raw(value.text)))
    })
    .to_json();
    if !json.is_whole {
        text.pop();
        text.extend(kept.last().is_some_and(|(_, value)| value.is_whole).then_some(' '));
    }
    text
}

/// Where the arguments are in `json`, which may be an envelope.
fn envelope_path(
    json: &str,
    tool: Option<&str>,
    is_argument: &dyn Fn(&str) -> bool,
) -> Result<String, String> {
    let tape = Tape::new(json);
    let found =
        envelope::find(tape.root(), is_argument).filter(|envelope| envelope.arguments.is_some());
    let Some(envelope) = found else { return Ok(String::new()) };
    match envelope.name.as_deref().zip(tool).filter(|(name, tool)| name != tool) {
        Some((name, tool)) => Err(format!(
            "the reply is for the tool {:?}, but must be for {tool:?}",
            clip(name, 100)
        )),
        None => Ok(envelope.path),
    }
}

/// The text of arguments that may be written as a JSON string.
fn decoded(arguments: Json<'_>) -> Result<String, String> {
    match arguments.as_str().map(|text| ReplyJson::read(&text)).transpose()? {
        Some(json) if json.certain && json.is_whole() && !json.elides => Ok(json.closed),
        Some(_) => Err("the arguments must be valid JSON".into()),
        None if arguments.is_container() => Ok(arguments.text.into()),
        None => Err("the arguments must be an object".into()),
    }
}
