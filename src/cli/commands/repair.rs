//! `suture` and `suture repair`: one document in, its recovered JSON or its report out.

use std::borrow::Cow;
use std::path::PathBuf;

use clap::ValueHint;

use crate::cli::document;
use crate::cli::explain::ExplainedInput;
use crate::cli::failed::Failed;
use crate::cli::flags::{LimitFlags, RecoveryFlags, one_of};
use crate::cli::input::Input;
use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::output::Output;
#[cfg(feature = "logs")]
use crate::cli::save::{SaveFlags, save};
use crate::cli::schema::SchemaFlags;
use crate::cli::terminal;
use crate::complete::{Recovery, Status};
use crate::json::{Compact, Indented, Raw, ToJson, array};
use crate::options::Options;

const EXAMPLES: &str = r#"Examples:
  echo '{"note":"see you at' | suture repair --cut keep
  suture repair --schema tools.json --tool reserve_table --report call.json
  suture repair --cut item invoices.json -o whole.json
  suture repair --indent 2 settings.json -o settings.json
  suture repair --schema tool.json --proposals 3 call.json"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The document; stdin if absent or `-`
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// Print the report instead of the JSON alone
    #[arg(long)]
    report: bool,

    /// Exit 1, and print no JSON, if the status is below this
    #[arg(long, value_name = "STATUS", value_parser = one_of(Status::ALL, Status::as_str))]
    require: Option<Status>,

    /// Show each damaged place on stderr, and what was done about it
    #[arg(long)]
    explain: bool,

    /// Print every value in the input, one a line
    #[arg(long)]
    all: bool,

    /// With --all, print the values as one array
    #[arg(long, requires = "all", conflicts_with = "proposals")]
    array: bool,

    /// Put each member on a line, with N spaces for each level; 0 gives one line
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=16))]
    indent: Option<u8>,

    #[cfg(feature = "logs")]
    #[command(flatten)]
    save: SaveFlags,

    #[command(flatten)]
    schema: SchemaFlags,

    #[command(flatten)]
    recovery: RecoveryFlags,

    #[command(flatten)]
    limits: LimitFlags,
}

pub fn run(args: &Args) -> CommandResult {
    // `echo` and editors end the text with a newline that the producer never wrote.
    let mut options =
        args.recovery.apply(args.limits.apply(Options::new())).ignore_final_newline(true);
    let schema = args.schema.load()?.map(|loaded| loaded.chosen);
    if args.recovery.coerce && schema.is_none() {
        return Err(Stop::Error("--coerce needs --schema".into()));
    }
    options = schema.iter().cloned().fold(options, Options::schema);
    let mut input = Input::open(args.file.as_deref())?;
    let mut text = Vec::new();
    let max_size = args.limits.max_size.0;
    let parsed = if args.all {
        document::parse_all(&mut input, max_size, &options, &mut text)?
    } else {
        let kept = args.explain.then_some(&mut text);
        document::parse(&mut input, max_size, options, kept)?.map(|recovery| vec![recovery])
    };

    let printer =
        Printer { args, source: args.explain.then(|| ExplainedInput::new(input.name(), &text)) };
    match parsed {
        Ok(values) => {
            let tools = schema.filter(|schema| schema.tools().len() > 1);
            let cut = || values.iter().filter(|recovery| recovery.truncated());
            if tools.is_some_and(|tools| cut().any(|cut| tools.tracker_for(cut.json()).is_none())) {
                terminal::note("the schema was not used: the input names no tool (see --tool)");
            }
            let passed = values.iter().all(|recovery| printer.missed(recovery).is_none());
            #[cfg(feature = "logs")]
            if let Some(path) = args.save.path() {
                return printer.save(path, &values, passed);
            }
            Verdict::passed_if(passed).after(printer.print(&values))
        }
        Err(failed) => Verdict::NotPassed.after(printer.failure(&failed)),
    }
}

/// Whether the input has, or may have, data that `recovery` lacks.
#[cfg(feature = "logs")]
fn loses_data(recovery: &Recovery) -> bool {
    use crate::parse::RepairKind::{Comment, Continuation, Prose, Reasoning, StrayText};
    let (counts, listed) = (recovery.counts(), recovery.repairs());
    let removes_by_guess = listed.iter().any(|repair| {
        repair.guess
            && matches!(repair.kind, Comment | Continuation | Prose | Reasoning | StrayText)
    });
    let hides_guess = recovery.status() == Status::Guessed && counts.repairs > listed.len();
    !recovery.status().is_whole() || counts.others > 0 || removes_by_guess || hides_guess
}

struct Printer<'a> {
    args: &'a Args,
    /// The input, if it is to be explained.
    source: Option<ExplainedInput<'a>>,
}

impl Printer<'_> {
    /// The required status, if `recovery` is below it.
    fn missed(&self, recovery: &Recovery) -> Option<Status> {
        Options::new().require(self.args.require?).unmet(recovery.status())
    }

    fn print(&self, values: &[Recovery]) -> Result<(), Stop> {
        let mut output = Output::stdout();
        let mut printed = 0;
        for group in self.groups(values) {
            self.texts(group).iter().try_for_each(|json| output.json(json))?;
            for index in (printed..printed + group.len()).filter(|at| self.has_note(values, *at)) {
                // On a terminal, the note then follows the value that it is about.
                output.flush()?;
                self.note(values, index);
            }
            printed += group.len();
        }
        output.flush()
    }

    #[cfg(feature = "logs")]
    fn save(&self, path: &std::path::Path, values: &[Recovery], passed: bool) -> CommandResult {
        (0..values.len())
            .filter(|at| self.has_note(values, *at))
            .for_each(|at| self.note(values, at));
        let loses = |one: &Recovery| !passed || loses_data(one);
        let why_not = if !passed && !self.args.report {
            "the result is below --require"
        } else if values.iter().any(loses) && self.args.save.protects(self.args.file.as_deref()) {
            "it is the input, and part of it would be lost; name another file, or add --force"
        } else {
            save(path, self.groups(values).flat_map(|group| self.texts(group)))?;
            return Ok(Verdict::passed_if(passed));
        };
        terminal::note(format_args!("{} was not written: {why_not}", path.display()));
        Ok(Verdict::NotPassed)
    }

    /// The values that are printed together: all of them with `--array`, and otherwise each alone.
    fn groups<'v>(&self, values: &'v [Recovery]) -> std::slice::Chunks<'v, Recovery> {
        values.chunks(if self.args.array { values.len().max(1) } else { 1 })
    }

    /// The JSON texts that stand for a group.
    fn texts<'v>(&self, group: &'v [Recovery]) -> Vec<Cow<'v, str>> {
        let Args { report, all, indent, .. } = *self.args;
        // The next command in a pipeline never sees the exit status, so it must not see the value.
        if !report && group.iter().any(|recovery| self.missed(recovery).is_some()) {
            return Vec::new();
        }
        let mut texts: Vec<Cow<'_, str>> = match group {
            _ if report => group.iter().map(|recovery| recovery.report().into()).collect(),
            [only] if !only.proposals().is_empty() => {
                only.proposals().iter().map(Cow::from).collect()
            }
            _ => group.iter().map(|recovery| recovery.json().into()).collect(),
        };
        if self.args.array {
            let list = array(texts.iter().map(|json| Raw(json))).to_json();
            texts = vec![list.into()];
        }
        let one_line = all || self.args.recovery.proposals.is_some();
        let layout = |json: Cow<'v, str>| match indent.or(one_line.then_some(0)) {
            None => json,
            Some(0) => Compact(&json).to_json().into(),
            Some(width) => Indented(&json, width.into()).to_json().into(),
        };
        texts.into_iter().map(layout).collect()
    }

    fn has_note(&self, values: &[Recovery], index: usize) -> bool {
        values[index].status() != Status::Intact || (self.args.explain && values.len() == 1)
    }

    fn note(&self, values: &[Recovery], index: usize) {
        let recovery = &values[index];
        let which = if values.len() > 1 { format!("value {}: ", index + 1) } else { String::new() };
        let below =
            self.missed(recovery).map(|required| format!("below --require {}", required.as_str()));
        if let Some(source) = &self.source {
            source.explain(recovery);
        }
        match (&self.source, below) {
            (Some(_), None) => {}
            (Some(_), Some(below)) => terminal::note(format_args!("{which}{below}")),
            (None, None) => terminal::note(format_args!("{which}{recovery}")),
            (None, Some(below)) => terminal::note(format_args!("{which}{recovery}; {below}")),
        }
    }

    fn failure(&self, failed: &Failed) -> Result<(), Stop> {
        match &self.source {
            Some(source) => source.explain_failure(failed),
            None => terminal::note(failed),
        }
        let mut output = Output::stdout();
        // Also with -o, since a file is never replaced by a failure.
        if self.args.report {
            output.json(&failed.report())?;
        }
        output.flush()
    }
}
