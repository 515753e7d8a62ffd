//! The flags that describe a call and how strictly to treat it, shared with `prompt` and `eval`.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use json_suture::check::{Checker, Risk};
use json_suture::recover::{Call, PromptKind, Recoverer, Template};

use crate::commands::check::{CheckFlags, unusable_schema};
use crate::flags::one_of;
use crate::input::Input;
use crate::outcome::Stop;
use crate::size::Size;

const MAX_TEXT_FILE: usize = 16 << 20;

#[derive(clap::Args)]
pub struct CallFlags {
    /// The call, or a call line of `suture stream`; stdin if absent or `-`
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// What the user asked for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    query: Option<String>,

    /// The conversation so far, as text or JSON
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    context: Option<PathBuf>,

    /// An argument that the application knows; no model is asked for it or can set it
    #[arg(long, value_name = "POINTER=VALUE")]
    bind: Vec<String>,

    /// The user's answer to a clarification
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    answer: Option<String>,

    /// The output that asked the question, which also holds earlier answers
    #[arg(long, value_name = "FILE", requires = "answer", value_hint = ValueHint::FilePath)]
    resume: Option<PathBuf>,

    #[command(flatten)]
    check: CheckFlags,
}

/// A line that `suture stream` prints.
#[derive(serde::Deserialize)]
struct StreamLine {
    event: String,
    name: Option<String>,
    #[serde(default)]
    status: String,
    text: Option<String>,
    /// Tells a stream's line from a tool's arguments.
    #[serde(default, deserialize_with = "is_present")]
    stop_reason: bool,
}

fn is_present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<bool, D::Error> {
    <serde::de::IgnoredAny as serde::Deserialize>::deserialize(value).map(|_| true)
}

/// The call, if `input` is the output of `suture stream` or one call line of it.
fn streamed_call(input: &[u8]) -> Result<Option<StreamLine>, Stop> {
    let lines = serde_json::Deserializer::from_slice(input).into_iter::<StreamLine>();
    let mut lines = lines.collect::<Result<Vec<_>, _>>().unwrap_or_default();
    let is_call =
        |line: &StreamLine| line.event == "call" && line.stop_reason && line.text.is_some();
    let has_end =
        lines.len() > 1 && lines.iter().any(|line| line.event == "end" && line.stop_reason);
    lines.retain(is_call);
    match lines.len() {
        0 if !has_end => Ok(None),
        1 => Ok(lines.pop()),
        count => {
            Err(Stop::Error(format!("the stream has {count} calls; give one call line at a time")))
        }
    }
}

#[derive(serde::Deserialize)]
struct Earlier {
    question: String,
    answers: Vec<Answered>,
}

#[derive(serde::Deserialize)]
struct Answered {
    question: String,
    answer: String,
}

impl CallFlags {
    pub fn load(&self) -> Result<(Checker, Call), Stop> {
        let (mut checker, schema) = self.check.load_with_schema()?;
        let mut text = self.check.read_call(self.file.as_deref())?;
        if let Some(line) = streamed_call(&text)? {
            let is_named = schema.is_some_and(|schema| schema.tools()[0].name().is_some());
            if let Some(name) = line.name.filter(|_| is_named) {
                checker = checker.tool(&name).map_err(unusable_schema)?;
            }
            checker = checker.options(self.check.options().ignore_final_newline(false));
            // Only the stream knows whether no text means no arguments, or an early cut.
            let is_whole = !matches!(&*line.status, "partial" | "failed");
            let raw = line.text.unwrap_or_default();
            text = if is_whole && raw.trim().is_empty() { "{}".into() } else { raw.into() };
        }
        let mut call = Call::new(text).query(self.query.as_deref().unwrap_or_default());
        if let Some(path) = &self.context {
            call = call.context(read_text("context", path)?);
        }
        for bind in &self.bind {
            let usage = || Stop::Error("--bind takes POINTER=VALUE, such as /order_id=A17".into());
            let (path, value) = bind.split_once('=').ok_or_else(usage)?;
            call = call.bind_text(path, value).map_err(|error| Stop::Error(error.to_string()))?;
        }
        let mut question = String::new();
        if let Some(path) = &self.resume {
            let earlier: Earlier =
                serde_json::from_str(&read_text("output", path)?).map_err(|_| {
                    Stop::Error(format!(
                        "cannot resume {}: it is not the output of a `clarify`",
                        path.display()
                    ))
                })?;
            call = earlier
                .answers
                .into_iter()
                .fold(call, |call, old| call.answer(old.question, old.answer));
            question = earlier.question;
        }
        Ok((checker, self.answer.iter().fold(call, |call, answer| call.answer(&question, answer))))
    }
}

fn read_text(role: &str, path: &Path) -> Result<String, Stop> {
    let refuse = |why: &str| Stop::Error(format!("cannot use {role} {}: {why}", path.display()));
    let bytes = Input::open(Some(path))?.read_all(MAX_TEXT_FILE)?;
    let bytes = bytes
        .ok_or_else(|| refuse(&format!("larger than the limit of {}", Size(MAX_TEXT_FILE))))?;
    let text = String::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct PolicyFlags {
    /// low, medium or high; a higher risk in the rules file wins
    #[arg(long, value_name = "LEVEL", default_value_t = Risk::Low)]
    #[arg(value_parser = one_of(Risk::ALL, Risk::as_str))]
    risk: Risk,

    /// How often each model is asked
    #[arg(long, value_name = "N", default_value_t = Recoverer::DEFAULT_ATTEMPTS)]
    attempts: usize,

    /// Ask, in a separate prompt, whether an answer drifts from the user's intent
    #[arg(long)]
    judge: bool,

    /// Replace the template of the fill, repair or judge prompt
    #[arg(long, value_name = "KIND=FILE")]
    template: Vec<String>,

    /// Escalate instead of sending a larger prompt
    #[arg(long, value_name = "SIZE", default_value_t = Size(Recoverer::DEFAULT_MAX_PROMPT_SIZE))]
    max_prompt_size: Size,
}

/// The flags, with the templates read.
pub struct Policy<'a> {
    flags: &'a PolicyFlags,
    templates: Vec<Template>,
}

impl PolicyFlags {
    pub fn load(&self) -> Result<Policy<'_>, Stop> {
        let templates = self.template.iter().map(|flag| {
            let (kind, path) = flag.split_once('=').unwrap_or((flag, ""));
            let kind = kind
                .parse::<PromptKind>()
                .map_err(|why| Stop::Error(format!("--template takes KIND=FILE: {why}")))?;
            Template::parse(kind, &read_text("template", path.as_ref())?)
                .map_err(|error| Stop::Error(format!("cannot use template {path}: {error}")))
        });
        Ok(Policy { flags: self, templates: templates.collect::<Result<_, _>>()? })
    }
}

impl Policy<'_> {
    pub fn recoverer(&self, checker: Checker) -> Recoverer {
        let PolicyFlags { risk, attempts, judge, max_prompt_size, .. } = *self.flags;
        let recoverer = Recoverer::new(checker).risk(risk).attempts(attempts).judge(judge);
        self.templates
            .iter()
            .cloned()
            .fold(recoverer.max_prompt_size(max_prompt_size.0), Recoverer::template)
    }
}
