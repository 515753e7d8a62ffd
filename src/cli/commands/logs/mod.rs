//! `suture logs`.

mod append;
mod checkpoint;
mod files;
mod follow;
mod summary;
mod tail;

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::ValueHint;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use json_suture::logs::{AtomicFile, Format, LogError, LogOptions, Stats};
use json_suture::{Cut, Options};

use crate::cli::flags::one_of;
use crate::cli::outcome::{Outcome, Stop, Verdict};
use crate::cli::schema::SchemaFlags;
use crate::cli::size::Size;
use crate::cli::terminal;

const AFTER_HELP: &str = "Examples:
  suture logs app.log | jq .msg                          clean JSON Lines, mended records marked
  suture logs app.log.gz -o clean.jsonl --rejects bad.jsonl
  suture logs --format docker container-json.log         the container's own records
  suture logs --follow app.log -o clean.jsonl --checkpoint app.checkpoint
  suture logs --range 0:1G huge.log                      the lines that start in the first GiB";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The logs, plain, gzip or zstd; with none, or `-`, stdin
    #[arg(value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,

    /// How records are laid out; `auto` is one a line, and detects CRI and pretty-printing
    #[arg(long, default_value = "auto", value_parser = one_of(Format::ALL, Format::as_str))]
    format: Format,

    /// Write to FILE, whole or not at all; it may be one of the inputs
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,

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

    /// Do not add `_suture` to mended records
    #[arg(long)]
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

fn parse_range(text: &str) -> Result<Range<u64>, &'static str> {
    let (start, end) = text.split_once(':').ok_or("expected START:END, such as 0:1G")?;
    let offset = |text: &str, absent| match text {
        "" => Ok(absent),
        _ => text.parse().map(|Size(bytes)| bytes as u64),
    };
    let range = offset(start, 0)?..offset(end, u64::MAX)?;
    if range.start > range.end { Err("START is after END") } else { Ok(range) }
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn read_error(path: &Path, error: &io::Error) -> Stop {
    Stop::Error(format!("cannot read {}: {error}", input_name(path)))
}

fn input_name(path: &Path) -> String {
    if is_stdin(path) { "stdin".into() } else { path.display().to_string() }
}

/// No path is stdout.
fn write_error(path: Option<&Path>, error: &io::Error) -> Stop {
    match path {
        None if error.kind() == io::ErrorKind::BrokenPipe => Stop::ClosedPipe,
        None => Stop::Error(format!("cannot write to stdout: {error}")),
        Some(path) => Stop::Error(format!("cannot write {}: {error}", path.display())),
    }
}

impl Args {
    fn inputs(&self) -> Vec<&Path> {
        let named = self.files.iter().map(PathBuf::as_path);
        named.chain(self.files.is_empty().then_some(Path::new("-"))).collect()
    }

    fn output(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| !is_stdin(path))
    }

    fn appends(&self) -> bool {
        self.follow || self.checkpoint.is_some()
    }

    fn options(&self) -> Result<LogOptions, Stop> {
        let mut options = Options::new().cut(self.cut).max_depth(self.max_depth);
        if let Some(schema) = self.schema.load()? {
            options = options.schema(schema.chosen);
        }
        Ok(LogOptions::with_options(options)
            .format(self.format)
            .mark(!self.no_mark)
            .keep_text(self.keep_text)
            .keep_envelope(self.keep_envelope)
            .max_record_size(self.max_record_size.0)
            .threads(self.threads.unwrap_or(0)))
    }

    fn stop(&self, input: &Path, error: LogError) -> Stop {
        match error {
            LogError::Read(error) => read_error(input, &error),
            LogError::Write(error) => write_error(self.output(), &error),
            LogError::Rejects(error) => write_error(self.rejects.as_deref(), &error),
            error => {
                let flags = if self.appends() { "--follow and --checkpoint" } else { "--range" };
                Stop::Error(format!("{} {error}; read it without {flags}", input_name(input)))
            }
        }
    }
}

pub fn run(args: &Args) -> Outcome {
    let options = args.options()?;
    let size = files::check(args)?;
    let stats = match (args.appends(), size) {
        (true, Some(_)) => return follow::run(args, &options).map(|()| Verdict::Passed),
        // A pipe is followed by reading it.
        (true, None) => {
            let open =
                |path: &Path| append::open(path).map_err(|error| write_error(Some(path), &error));
            let mut output = args.output().map(open).transpose()?;
            let mut rejects = args.rejects.as_deref().map(open).transpose()?;
            copy(args, &options, size, output.as_mut(), rejects.as_mut())?
        }
        (false, _) => {
            let create = |path: &Path| {
                AtomicFile::create(path).map_err(|error| write_error(Some(path), &error))
            };
            let mut output = args.output().map(create).transpose()?;
            let mut rejects = args.rejects.as_deref().map(create).transpose()?;
            let stats = copy(args, &options, size, output.as_mut(), rejects.as_mut())?;
            // The output may replace an input, so the original bytes are made safe first.
            for (file, path) in [(rejects, args.rejects.as_deref()), (output, args.output())] {
                file.map_or(Ok(()), AtomicFile::commit)
                    .map_err(|error| write_error(path, &error))?;
            }
            stats
        }
    };
    summary::print(args, &stats);
    Ok(Verdict::Passed)
}

fn copy<W: Write + Send>(
    args: &Args,
    options: &LogOptions,
    size: Option<u64>,
    output: Option<&mut W>,
    rejects: Option<&mut W>,
) -> Result<Stats, Stop> {
    let progress = progress_bar(args, size);
    let mut writer = match output {
        Some(file) => options.writer(file),
        None => options.writer(files::stdout()),
    };
    if let Some(rejects) = rejects {
        writer = writer.rejects(rejects);
    }
    let inputs = args.inputs();
    for &path in &inputs {
        if inputs.len() > 1 {
            writer.set_file(&input_name(path));
        }
        let open = || File::open(path).map_err(|error| read_error(path, &error));
        let copied = match &args.range {
            Some(range) => writer.copy_range(progress.wrap_read(open()?), range.clone()),
            None if is_stdin(path) => writer.copy(progress.wrap_read(stdin())),
            None => writer.copy(progress.wrap_read(open()?)),
        };
        copied.map_err(|error| args.stop(path, error))?;
    }
    writer.finish().map_err(|error| args.stop(inputs[0], error))
}

fn stdin() -> impl Read + Send {
    if io::stdin().is_terminal() {
        terminal::note("reading from the terminal; end with Ctrl-D, or see `suture logs --help`");
    }
    io::stdin()
}

/// Hidden unless stderr is a terminal that nothing else is writing to or being typed at.
fn progress_bar(args: &Args, size: Option<u64>) -> ProgressBar {
    let typed = size.is_none() && io::stdin().is_terminal();
    if typed || args.output().is_none() && io::stdout().is_terminal() {
        return ProgressBar::hidden();
    }
    let (bar, template) = match size {
        Some(size) => (
            ProgressBar::new(args.range.as_ref().map_or(size, |range| range.end.min(size))),
            "{wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}",
        ),
        None => (ProgressBar::no_length(), "{spinner} {bytes} {bytes_per_sec}"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
