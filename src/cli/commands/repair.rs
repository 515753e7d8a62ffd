//! `suture` and `suture repair`: one document in, its recovered JSON or its report out.

use std::path::PathBuf;

use clap::ValueHint;
use json_suture::{Options, Recovery, Status};

use crate::cli::document;
use crate::cli::explain::Source;
use crate::cli::failed::Failed;
use crate::cli::flags::{LimitFlags, RecoveryFlags, one_of};
use crate::cli::input::Input;
use crate::cli::outcome::{Outcome, Stop, Verdict};
use crate::cli::output::Output;
use crate::cli::schema::SchemaFlags;
use crate::cli::terminal;
use crate::json::{Compact, ToJson};

const EXAMPLES: &str = r#"Examples:
  echo '{"note":"see you at' | suture repair --cut keep
  suture repair --schema tools.json --tool reserve_table --report call.json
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

    #[command(flatten)]
    schema: SchemaFlags,

    #[command(flatten)]
    recovery: RecoveryFlags,

    #[command(flatten)]
    limits: LimitFlags,
}

pub fn run(args: &Args) -> Outcome {
    // `echo` and editors end the text with a newline that the producer never wrote.
    let mut options =
        args.recovery.apply(args.limits.apply(Options::new())).ignore_final_newline(true);
    let schema = args.schema.load()?.map(|loaded| loaded.chosen);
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

    let printer = Printer { args, source: args.explain.then(|| Source::new(input.name(), &text)) };
    match parsed {
        Ok(values) => {
            let tools = schema.filter(|schema| schema.tools().len() > 1);
            let cut = || values.iter().filter(|recovery| recovery.truncated());
            if tools.is_some_and(|tools| cut().any(|cut| tools.tracker_for(cut.json()).is_none())) {
                terminal::note("the schema was not used: the input names no tool (see --tool)");
            }
            let passed = values.iter().all(|recovery| printer.missed(recovery).is_none());
            Verdict::passed_if(passed).after(printer.values(&values))
        }
        Err(failed) => Verdict::NotPassed.after(printer.failure(&failed)),
    }
}

struct Printer<'a> {
    args: &'a Args,
    /// The input, if it is to be explained.
    source: Option<Source<'a>>,
}

impl Printer<'_> {
    /// The required status, if `recovery` is below it.
    fn missed(&self, recovery: &Recovery) -> Option<Status> {
        self.args.require.filter(|&required| recovery.status() < required)
    }

    fn values(&self, values: &[Recovery]) -> Result<(), Stop> {
        let mut output = Output::stdout();
        for (index, recovery) in values.iter().enumerate() {
            self.data(recovery, &mut output)?;
            if recovery.status() != Status::Intact || (self.args.explain && values.len() == 1) {
                // On a terminal, the note then follows the value that it is about.
                output.flush()?;
                self.note(recovery, (values.len() > 1).then_some(index + 1));
            }
        }
        output.flush()
    }

    fn data(&self, recovery: &Recovery, output: &mut Output) -> Result<(), Stop> {
        if self.args.report {
            output.json(&recovery.report())
        } else if self.missed(recovery).is_some() {
            // The next command in a pipeline never sees the exit status, so it must not see the value.
            Ok(())
        } else if !recovery.proposals().is_empty() {
            recovery.proposals().iter().try_for_each(|json| output.json(&Compact(json).to_json()))
        } else if self.args.all || self.args.recovery.proposals.is_some() {
            output.json(&recovery.compact())
        } else {
            output.json(recovery.json())
        }
    }

    fn note(&self, recovery: &Recovery, number: Option<usize>) {
        let which = number.map(|number| format!("value {number}: ")).unwrap_or_default();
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
        if self.args.report {
            output.json(&failed.report())?;
        }
        output.flush()
    }
}
