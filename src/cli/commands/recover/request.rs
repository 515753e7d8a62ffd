//! The flags that describe a call and how strictly to treat it, shared with `prompt` and `eval`.

use std::path::{Path, PathBuf};

use crate::check::{Checker, Risk};
use crate::recover::{PromptKind, Recoverer, Request, Template};
use clap::ValueHint;

use crate::cli::commands::check::CheckFlags;
use crate::cli::flags::one_of;
use crate::cli::input::Input;
use crate::cli::outcome::Stop;
use crate::cli::size::Size;
use crate::recover::input;

const MAX_TEXT_FILE: usize = 16 << 20;

#[derive(clap::Args)]
pub struct RequestFlags {
    /// The call, or the output of `suture stream`; stdin if absent or `-`
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// What the input is [default: a stream if it has its members and the tool does not]
    #[arg(long, value_name = "FORM", value_parser = ["call", "stream"])]
    input: Option<String>,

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

/// What `--resume` needs of the output that asked the question.
#[derive(serde::Deserialize)]
struct Clarification {
    question: String,
    answers: Vec<Answered>,
}

#[derive(serde::Deserialize)]
struct Answered {
    question: String,
    answer: String,
}

impl RequestFlags {
    /// One request for each call of the input, and at least one.
    pub fn load(&self) -> Result<(Checker, Vec<Request>), Stop> {
        let checker = self.check.load()?;
        let text = self.check.read_call(self.file.as_deref())?;
        let unclear = |why| Stop::Error(format!("give --input call or --input stream: {why}"));
        let is_stream = match &self.input {
            Some(form) => form == "stream",
            None => input::is_stream(&text, &checker).map_err(unclear)?,
        };
        let requests = match is_stream {
            true => input::stream_requests(&text, &checker).map_err(|why| {
                Stop::Error(format!("cannot read the input as lines of `suture stream`: {why}"))
            })?,
            false => vec![Request::new(text)],
        };
        if requests.len() > 1 && (self.answer.is_some() || !self.bind.is_empty()) {
            return Err(Stop::Error(format!(
                "the stream has {} calls, and --bind and --answer are for one; give its line alone",
                requests.len()
            )));
        }
        let context = self.context.as_ref().map(|path| read_text("context", path)).transpose()?;
        let requests = requests.into_iter().map(|request| {
            let request = request.query(self.query.as_deref().unwrap_or_default());
            self.add_known(request.context(context.as_deref().unwrap_or_default()))
        });
        Ok((checker, requests.collect::<Result<_, _>>()?))
    }

    /// The files that hold the call and the conversation.
    pub fn files(&self) -> Vec<&Path> {
        [&self.file, &self.context, &self.resume]
            .into_iter()
            .flatten()
            .map(|path| &**path)
            .collect()
    }

    /// Adds the bound values and the user's answers.
    fn add_known(&self, mut request: Request) -> Result<Request, Stop> {
        for bind in &self.bind {
            let usage = || Stop::Error("--bind takes POINTER=VALUE, such as /order_id=A17".into());
            let (path, value) = bind.split_once('=').ok_or_else(usage)?;
            request =
                request.bind_text(path, value).map_err(|error| Stop::Error(error.to_string()))?;
        }
        let mut question = String::new();
        if let Some(path) = &self.resume {
            let problem =
                format!("cannot resume {}: it is not the output of a `clarify`", path.display());
            let earlier = serde_json::from_str(&read_text("output", path)?);
            let earlier: Clarification = earlier.map_err(|_| Stop::Error(problem))?;
            for old in earlier.answers {
                request = request.answer(old.question, old.answer);
            }
            question = earlier.question;
        }
        Ok(self.answer.iter().fold(request, |request, answer| request.answer(&question, answer)))
    }
}

fn read_text(role: &str, path: &Path) -> Result<String, Stop> {
    let refuse = |why: &str| Stop::Error(format!("cannot use {role} {}: {why}", path.display()));
    let bytes = Input::open(Some(path))?.read_all(MAX_TEXT_FILE)?;
    let bytes = bytes
        .ok_or_else(|| refuse(&format!("larger than the limit of {}", Size(MAX_TEXT_FILE))))?;
    crate::encoding::read::decode(&bytes).map_err(|_| refuse("it is not UTF-8"))
}

#[derive(clap::Args)]
#[command(next_help_heading = "Policy")]
pub struct PolicyFlags {
    /// How much harm a wrong call can do; a higher risk in the rules file wins
    #[arg(long, value_name = "LEVEL", default_value_t = Risk::Low)]
    #[arg(value_parser = one_of(Risk::ALL, Risk::as_str))]
    risk: Risk,

    /// How often each model is asked
    #[arg(long, value_name = "N", default_value_t = Recoverer::DEFAULT_ATTEMPTS)]
    attempts: usize,

    /// Escalate a call that is still cut after this many replies were joined on
    #[arg(long, value_name = "N", default_value_t = Recoverer::DEFAULT_MAX_ROUNDS)]
    max_rounds: usize,

    /// A value that the model composes, such as a file; it need not be in the query ("" is the root)
    #[arg(long, value_name = "POINTER")]
    authored: Vec<String>,

    /// Start the model's reply with the call so far, where the server allows that
    #[arg(long)]
    prefill: bool,

    /// Ask, in a separate prompt, whether an answer drifts from the user's intent
    #[arg(long)]
    judge: bool,

    /// Replace the template of the fill, continue, repair or judge prompt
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
    pub fn recoverer(&self, checker: Checker) -> Result<Recoverer, Stop> {
        let PolicyFlags { risk, attempts, max_rounds, prefill, judge, max_prompt_size, .. } =
            *self.flags;
        let recoverer = Recoverer::new(checker).risk(risk).attempts(attempts).judge(judge);
        let recoverer =
            recoverer.max_rounds(max_rounds).prefill(prefill).max_prompt_size(max_prompt_size.0);
        let recoverer = self.templates.iter().cloned().fold(recoverer, Recoverer::template);
        let marked = self
            .flags
            .authored
            .iter()
            .try_fold(recoverer, |recoverer, path| recoverer.authored(path));
        marked.map_err(|error| Stop::Error(format!("--authored: {error}")))
    }
}
