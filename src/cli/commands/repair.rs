//! `suture` and `suture repair`: one document in, its recovered JSON or its report out.

use std::borrow::Cow;
use std::path::PathBuf;

use clap::ValueHint;

use crate::cli::document::{self, Consumer};
use crate::cli::explain::ExplainedInput;
use crate::cli::failed::Failed;
use crate::cli::flags::{LimitFlags, RecoveryFlags, one_of};
use crate::cli::input::{BLOCK_SIZE, Input};
use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::output::Output;
#[cfg(feature = "logs")]
use crate::cli::save::{SaveFlags, Saved};
use crate::cli::schema::SchemaFlags;
use crate::cli::terminal;
use crate::complete::{Recovery, Status};
use crate::json::{Compact, Indented, ToJson};
use crate::options::Options;
use crate::schema::Schema;

const EXAMPLES: &str = r#"Past the first MiB of input, --all prints values as it reads them, so a later failure cannot
withdraw them. On a terminal, control characters are shown as escapes.

Examples:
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
    let mut printer = Printer {
        args,
        tools: schema.filter(|schema| schema.tools().len() > 1),
        source: args.explain.then(|| ExplainedInput::new(input.name())),
        stdout: Output::stdout(),
        #[cfg(feature = "logs")]
        saved: args.save.open(args.file.as_deref(), &args.schema)?,
        held: None,
        is_closed: false,
        count: 0,
        passed: true,
    };
    printer.held = printer.must_hold().then(String::new);
    match document::parse(&mut input, args.limits.max_size.0, options, args.all, &mut printer) {
        Ok(Ok(())) => printer.finish(),
        Ok(Err(failed)) => Verdict::NotPassed.after(printer.failure(&failed)),
        Err(stop) => Verdict::passed_if(printer.passed).after(Err(stop)),
    }
}

/// Prints each value as it is found.
struct Printer<'a> {
    args: &'a Args,
    /// A schema with several tools, until it has been pointed out that the input names none.
    tools: Option<Schema>,
    /// The input, if it is to be explained.
    source: Option<ExplainedInput>,
    stdout: Output,
    /// Takes the place of stdout.
    #[cfg(feature = "logs")]
    saved: Option<Saved>,
    /// The array so far, if a later value could still cause it to be withheld.
    held: Option<String>,
    /// Nobody reads stdout, but the exit status depends on the values still to come.
    is_closed: bool,
    count: usize,
    passed: bool,
}

impl Consumer for Printer<'_> {
    fn bytes(&mut self, block: &[u8]) {
        self.source.iter_mut().for_each(|source| source.push(block));
        #[cfg(feature = "logs")]
        self.saved.iter_mut().for_each(|saved| saved.has_read(block));
    }

    fn value(&mut self, recovery: &Recovery, is_last: bool) -> Result<(), Stop> {
        let is_unused = |tools: &mut Schema| {
            recovery.truncated() && tools.tracker_for(recovery.json()).is_none()
        };
        if self.tools.take_if(is_unused).is_some() {
            terminal::note("the schema was not used: the input names no tool (see --tool)");
        }
        #[cfg(feature = "logs")]
        self.saved.iter_mut().for_each(|saved| saved.has_found(recovery));
        self.count += 1;
        self.passed &= self.missed(recovery).is_none();
        match self.print(recovery, is_last) {
            Err(Stop::ClosedPipe) if self.passed && self.args.require.is_some() => {
                self.is_closed = true;
                Ok(())
            }
            printed => printed,
        }
    }
}

impl Printer<'_> {
    /// The required status, if `recovery` is below it.
    fn missed(&self, recovery: &Recovery) -> Option<Status> {
        Options::new().require(self.args.require?).unmet(recovery.status())
    }

    /// Whether the output is all or nothing, and goes where it cannot be taken back.
    fn must_hold(&self) -> bool {
        #[cfg(feature = "logs")]
        if self.saved.is_some() {
            return false;
        }
        self.args.array && self.args.require.is_some() && !self.args.report
    }

    fn print(&mut self, recovery: &Recovery, is_last: bool) -> Result<(), Stop> {
        if self.is_closed {
            return Ok(());
        }
        let texts: Vec<Cow<'_, str>> = match recovery.proposals() {
            _ if self.args.report => vec![recovery.report().into()],
            // The next command in a pipeline never sees the exit status, so it must not see the value.
            _ if self.missed(recovery).is_some() => Vec::new(),
            [] => vec![recovery.json().into()],
            proposals => proposals.iter().map(Cow::from).collect(),
        };
        texts.iter().try_for_each(|json| self.lay_out(json, is_last))?;
        let is_only = is_last && self.count == 1;
        if recovery.status() != Status::Intact || self.args.explain && is_only {
            // On a terminal, the note then follows the value that it is about.
            self.stdout.flush()?;
            self.note(recovery, is_only);
        }
        Ok(())
    }

    /// Writes a JSON text that ends its line, or with `--array` the next element.
    fn lay_out(&mut self, json: &str, is_last: bool) -> Result<(), Stop> {
        let Args { all, array, indent, .. } = *self.args;
        let one_line = all || self.args.recovery.proposals.is_some();
        let indent = indent.map(usize::from).or(one_line.then_some(0));
        let new_line = format!("\n{:1$}", "", indent.filter(|_| array).unwrap_or(0));
        let is_indented = indent > Some(0);
        if array {
            self.write(if self.count == 1 { "[" } else { "," })?;
            self.write(if is_indented { &new_line } else { "" })?;
        }
        match indent {
            None => self.write(json)?,
            Some(0) => self.write(&Compact(json).to_json())?,
            Some(width) => {
                let mut rest = String::new();
                let mut write =
                    |part: &mut String| self.write(&std::mem::take(part).replace('\n', &new_line));
                Indented(json, width).write_in_parts(&mut rest, |part| {
                    if part.len() < BLOCK_SIZE { Ok(()) } else { write(part) }
                })?;
                write(&mut rest)?;
            }
        }
        self.write(match array {
            true if !is_last => "",
            true if is_indented => "\n]\n",
            true => "]\n",
            false if indent.is_none() && json.ends_with('\n') => "",
            false => "\n",
        })
    }

    fn write(&mut self, part: &str) -> Result<(), Stop> {
        #[cfg(feature = "logs")]
        if let Some(saved) = &mut self.saved {
            return saved.write(part);
        }
        let Some(held) = &mut self.held else { return self.stdout.json_part(part) };
        held.try_reserve(part.len()).map_err(|_| {
            Stop::Error("the array does not fit in memory, where --require holds it; use -o".into())
        })?;
        held.push_str(part);
        Ok(())
    }

    fn note(&self, recovery: &Recovery, is_only: bool) {
        let which = if is_only { String::new() } else { format!("value {}: ", self.count) };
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

    fn finish(mut self) -> CommandResult {
        #[cfg(feature = "logs")]
        if let Some(saved) = self.saved {
            return saved.commit(self.passed, self.args.report);
        }
        let array = self.held.filter(|_| self.passed).unwrap_or_default();
        let printed = self.stdout.json_part(&array).and_then(|()| self.stdout.flush());
        Verdict::passed_if(self.passed).after(printed)
    }

    fn failure(mut self, failed: &Failed) -> Result<(), Stop> {
        match &self.source {
            Some(source) => source.explain_failure(failed),
            None => terminal::note(failed),
        }
        // Also with -o, since a file is never replaced by a failure.
        if self.args.report {
            self.stdout.json(&failed.report())?;
        }
        self.stdout.flush()
    }
}
