//! `suture logs`.

mod status;

use std::io::{self, IsTerminal, Write};
use std::ops::{ControlFlow, Range};
use std::path::PathBuf;

use clap::ValueHint;

use crate::cli::flags::one_of;
use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::output::{for_terminal, write_error};
use crate::cli::save::{ADVICE, spare_schema};
use crate::cli::schema::SchemaFlags;
use crate::cli::size::Size;
use crate::cli::terminal;
use crate::logs::job::error::{input_name, is_stdin};
use crate::logs::{FileRole, Format, Job, JobError, LogOptions, Marking, SkipLimit};
use crate::options::{Cut, Options};
use status::StatusPrinter;

const AFTER_HELP: &str = "\
The exit status is 2 for an error or a refused input, and 1 past --max-skipped, which still writes
the outputs but replaces no input. Adjacent ranges add up to the whole log. --range is refused for
compressed files, UTF-16, partial CRI lines, and formats other than auto and lines. While following,
compressed rotated files are unpacked into TMPDIR.

Examples:
  suture logs app.log | jq .msg                          clean JSON Lines, mended records marked
  suture logs app.log.gz -o clean.jsonl --rejects bad.jsonl
  suture logs --format docker container-json.log         the container's own records
  suture logs --follow app.log -o clean.jsonl --checkpoint app.checkpoint
  suture logs --follow '/var/log/containers/*.log'       pods' logs, as they come and go
  suture logs app.log --mark always --max-skipped 1% -o clean.jsonl.gz
  suture logs --at /log/entries cut.har                  the elements of a nested array
  suture logs --range 0:1G huge.log                      the lines that start in the first GiB";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The logs, plain, gzip, zstd, xz or bzip2, or quoted globs; with none, or `-`, stdin
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,

    /// How records are laid out; `auto` is one a line, and detects CRI and records that span lines
    #[arg(long, default_value = "auto", value_parser = one_of(Format::ALL, Format::as_str))]
    format: Format,

    /// Take as records the elements of the array at this JSON Pointer, such as /log/entries
    #[arg(long, value_name = "POINTER", conflicts_with_all = ["format", "follow", "checkpoint", "range"])]
    at: Option<String>,

    /// Write to FILE, whole or not at all; it may be an input, unless part of that would be lost. .gz, .zst, .xz and .bz2 compress it
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,

    /// Let -o replace an input even so
    #[arg(long, requires = "output", conflicts_with_all = ["follow", "checkpoint", "range"])]
    force: bool,

    /// Write the original bytes and offset of everything mended or skipped to FILE
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    rejects: Option<PathBuf>,

    /// Give the summary on stderr as JSON
    #[arg(long)]
    stats: bool,

    /// What a cut string becomes; a cut number is never kept
    #[arg(long, value_name = "MODE", default_value_t = Cut::Keep)]
    #[arg(value_parser = one_of(Cut::ALL, Cut::as_str))]
    cut: Cut,

    /// Which records get `_suture`; with `always` it has one fixed shape, as data tools need
    #[arg(long, value_name = "WHEN", default_value_t = Marking::Mended)]
    #[arg(value_parser = one_of(Marking::ALL, Marking::as_str))]
    mark: Marking,

    /// The same as --mark never
    #[arg(long, conflicts_with = "mark")]
    no_mark: bool,

    /// Turn text that is not JSON, such as a stack trace, into records
    #[arg(long)]
    keep_text: bool,

    /// Give every CRI or Docker record a `_suture` with its time and stream
    #[arg(long, conflicts_with = "no_mark")]
    keep_envelope: bool,

    /// Keep reading as the files grow or are rotated, and append to -o and --rejects
    #[arg(short, long)]
    follow: bool,

    /// Start where FILE says that the last run stopped, keep it up to date, and append
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    checkpoint: Option<PathBuf>,

    /// Handle only the lines that start in this range of bytes; either end may be left out
    #[arg(long, value_name = "START:END", value_parser = parse_range)]
    #[arg(conflicts_with_all = ["follow", "checkpoint"])]
    range: Option<Range<u64>>,

    /// Exit 1 if more than this many bytes, or this percentage of the input, is skipped
    #[arg(long, value_name = "N|N%", value_parser = parse_skip_limit)]
    max_skipped: Option<SkipLimit>,

    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,

    /// Reject a longer record, and go on; sizes are in bytes, or K, M or G
    #[arg(long, value_name = "SIZE", help_heading = "Limits")]
    #[arg(default_value_t = Size(LogOptions::DEFAULT_MAX_RECORD_SIZE))]
    max_record_size: Size,

    /// Reject a record that nests deeper, and go on
    #[arg(long, value_name = "N", help_heading = "Limits")]
    #[arg(default_value_t = Options::DEFAULT_MAX_DEPTH)]
    max_depth: usize,

    #[command(flatten)]
    schema: SchemaFlags,
}

fn parse_skip_limit(text: &str) -> Result<SkipLimit, &'static str> {
    match text.strip_suffix('%').map(|number| number.trim().parse()) {
        None => text.parse().map(|Size(bytes)| SkipLimit::Bytes(bytes as u64)),
        Some(Ok(percent @ 0.0..=100.0)) => Ok(SkipLimit::Percent(percent)),
        Some(_) => Err("expected a percentage from 0% to 100%, such as 0.5%"),
    }
}

fn parse_range(text: &str) -> Result<Range<u64>, &'static str> {
    let (start, end) = text.split_once(':').ok_or("expected START:END, such as 0:1G")?;
    let offset = |text: &str, absent| match text {
        "" => Ok(absent),
        _ => text.parse().map(|Size(bytes)| bytes as u64),
    };
    let range = offset(start, 0)?..offset(end, u64::MAX)?;
    if range.start > range.end { Err("START is after END") } else { Ok(range) }
}

impl Args {
    fn job(&self) -> Result<Job, Stop> {
        if self.rejects.as_deref().is_some_and(is_stdin) {
            return Err(Stop::Error(
                "--rejects needs a file, since stdout is for the records".into(),
            ));
        }
        if self.keep_envelope && self.mark == Marking::Never {
            return Err(Stop::Error(
                "--keep-envelope needs the mark, which --mark never leaves out".into(),
            ));
        }
        for output in self.output.iter().chain(&self.rejects) {
            spare_schema(&self.schema, output)?;
        }
        let mut options = Options::new().cut(self.cut).max_depth(self.max_depth);
        if let Some(schema) = self.schema.load()? {
            options = options.schema(schema.chosen);
        }
        let options = LogOptions::with_options(options);
        Ok(Job {
            options: (self.at.iter().fold(options, |options, path| options.at(path)))
                .format(self.format)
                .mark(if self.no_mark { Marking::Never } else { self.mark })
                .keep_text(self.keep_text)
                .keep_envelope(self.keep_envelope)
                .max_record_size(self.max_record_size.0)
                .threads(self.threads.unwrap_or(0)),
            inputs: if self.files.is_empty() { vec!["-".into()] } else { self.files.clone() },
            output: self.output.clone().filter(|path| !is_stdin(path)),
            rejects: self.rejects.clone(),
            checkpoint: self.checkpoint.clone(),
            range: self.range.clone(),
            follow: self.follow,
            max_skipped: self.max_skipped,
            force: self.force,
        })
    }
}

pub fn run(args: &Args) -> CommandResult {
    let job = args.job()?;
    let is_typed = job.inputs.iter().any(|path| is_stdin(path)) && io::stdin().is_terminal();
    if is_typed {
        terminal::note("reading from the terminal; end with Ctrl-D, or see `suture logs --help`");
    }
    if job.appends() {
        // Each log keeps a file or two open, and the usual soft limit is 1,024.
        let _ = rlimit::increase_nofile_limit(u64::MAX);
    }
    let mut printer = StatusPrinter::new(&job, args.stats, is_typed);
    let result = job.run(stdout(), |progress| {
        printer.progress(progress);
        ControlFlow::Continue(())
    });
    if let Err(error @ JobError::TooMuchSkipped(stats)) = &result {
        printer.summary(stats);
        if !args.stats {
            terminal::note(format_args!("{error} (see --max-skipped)"));
        }
        return Ok(Verdict::NotPassed);
    }
    printer.summary(&result.map_err(|error| explain(&job, error))?);
    Ok(Verdict::Passed)
}

/// The error, in terms of flags.
fn explain(job: &Job, error: JobError) -> Stop {
    let flag = |role| match role {
        FileRole::Output if job.output.is_none() => "stdout".into(),
        FileRole::Output => "-o".into(),
        role => format!("--{role}"),
    };
    Stop::Error(match error {
        JobError::Write(None, error) => return write_error(error),
        JobError::Unsplittable(..) if job.appends() => {
            format!("{error}; read it without --follow and --checkpoint")
        }
        JobError::Unsplittable(..) => format!("{error}; read it without --range"),
        JobError::SameFile { path, written, other: FileRole::Input } => format!(
            "{} is the input {}; only -o may be, and only when all of it is read once",
            flag(written),
            input_name(&path)
        ),
        JobError::SameFile { written, other, .. } => {
            format!("{} and {} are the same file", flag(other), flag(written))
        }
        JobError::InputKept { .. } if job.rejects.is_none() => {
            format!("{error}; {ADVICE} (--rejects FILE keeps text that is not in a record)")
        }
        JobError::InputKept { .. } => format!("{error}; {ADVICE}"),
        error => error.to_string(),
    })
}

/// Stdout, for whole lines. It goes around the standard library's line buffer, which would copy them.
fn stdout() -> Box<dyn Write + Send> {
    if io::stdout().is_terminal() {
        return Box::new(TerminalWriter(Vec::new()));
    }
    #[cfg(unix)]
    if let Ok(handle) = std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned() {
        return Box::new(std::fs::File::from(handle));
    }
    Box::new(io::stdout())
}

/// Shows what a terminal would otherwise obey. A write may end inside a line, and a flush does not.
struct TerminalWriter(Vec<u8>);

impl Write for TerminalWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let lines = std::mem::take(&mut self.0);
        io::stdout().write_all(for_terminal(&String::from_utf8_lossy(&lines)).as_bytes())
    }
}
