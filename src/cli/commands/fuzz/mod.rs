//! `suture fuzz`: runs a parser in any language on the inputs of `damage::program`.

mod excerpt;
mod interrupt;
mod parser;
mod process;
mod shell;
mod status;
mod summary;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueHint;
use clap::builder::{PossibleValuesParser, RangedU64ValueParser};

use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::output::Output;
use crate::cli::schema::SchemaFlags;
use crate::damage::program::{Plan, Topic};
use crate::damage::{Fault, Harness, Instances};
use parser::Parser;
use status::Status;
use summary::Summary;

const COUNT: usize = 500;
const BATCH_COUNT: usize = 20_000;

const AFTER_HELP: &str = r#"The command gets one input on stdin. Exit 0 with JSON on stdout is an answer, another
exit status is a refusal, a signal is a crash, and a timeout is a hang. It may refuse cut and
damaged input, and must take valid input.

Faults:
  crash, hang  as above
  invalid      it exits with 0, and its output is not JSON
  wrong        a value or key that was never sent
  lost         a value that had arrived whole is missing or null
  chunking     the answer depends on how the input was split (with --batch)
  unfinished   the value that the cut fell in is given as far as it got, with no warning
  refused      it refuses valid JSON

Design choices, which pass:
  - doubles for big numbers, and the first, last or all of duplicate keys
  - any reading of lone surrogates, NaN, bytes that are not UTF-8 and ambiguous damage
  - refusing any of those, more than 31 levels, or more than 16 KiB
  - stopping after the first value, and printing nothing for blank or garbled input
  - null for a cut value
  - an unfinished value or a wrong mend that comes with a warning on stderr

With --batch, one process answers many inputs. Each is a line on stdin: its chunks in hex, with
commas between them. For each, print and flush one line: the JSON, `?` and the JSON to give it
with a warning, or an empty line to refuse. An exit is then a crash. In Python:

  import json, sys
  for line in sys.stdin:
      chunks = [bytes.fromhex(chunk) for chunk in line.split(",")]
      try:
          print(json.dumps(json.loads(b"".join(chunks))), flush=True)
      except (ValueError, RecursionError):
          print(flush=True)

The exit status is 1 if there was a fault or a disagreement, 2 if the command could not be run, and
otherwise 0. Ctrl-C stops the run, and reports what it has found. Any process that the command
leaves behind is killed.

Examples:
  suture fuzz -- jq .
  suture fuzz --against 'python3 -m json.tool' -- jq .
  suture fuzz --batch --ignore unfinished --schema tool.json -- python3 adapter.py"#;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The parser to test, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<OsString>,

    /// The same seed gives the same run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How many inputs to try [default: 500, or 20000 with --batch]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    count: Option<usize>,

    /// Also run this shell command, and group the inputs on which the two disagree
    #[arg(long, value_name = "COMMAND", num_args = 1.., value_hint = ValueHint::CommandString)]
    against: Vec<OsString>,

    /// One process of each command answers many inputs, a line for each, also in chunks
    #[arg(long)]
    batch: bool,

    /// Let these faults, or these groups of disagreements, pass
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = ignorable())]
    ignore: Vec<String>,

    /// Give only inputs and chunks that are UTF-8
    #[arg(long)]
    whole_characters: bool,

    /// How long to wait for one answer. After the first hang, the waits are shorter
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,

    /// Where to write the smallest input of each fault. No file is overwritten
    #[arg(long, value_name = "DIR", default_value = "suture-fuzz", value_hint = ValueHint::DirPath)]
    out: PathBuf,

    #[command(flatten)]
    schema: SchemaFlags,
}

fn ignorable() -> PossibleValuesParser {
    let never = [Fault::Panic, Fault::Unreported, Fault::Refused];
    let faults = Fault::ALL.iter().filter(|fault| !never.contains(fault));
    let only_choices = [Topic::Placeholders, Topic::Ambiguous, Topic::Warned];
    let topics = Topic::ALL.iter().filter(|topic| !only_choices.contains(topic));
    faults.map(|it| it.as_str()).chain(topics.map(|it| it.as_str())).collect::<Vec<_>>().into()
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

pub fn run(args: &Args) -> CommandResult {
    if args.out.exists() && !args.out.is_dir() {
        let out = args.out.display();
        return Err(Stop::Error(format!("{out} is not a directory (see --out)")));
    }
    let instances = args.schema.load()?.map(|loaded| Instances::new(&loaded.chosen)).transpose();
    let instances = instances.map_err(|error| Stop::Error(error.to_string()))?;
    let harness = Harness::new().seed(args.seed).whole_characters(args.whole_characters);
    let plan = Plan {
        harness: args.ignore.iter().flat_map(|name| name.parse()).fold(harness, Harness::ignore),
        count: args.count.unwrap_or(if args.batch { BATCH_COUNT } else { COUNT }),
        in_chunks: args.batch,
        schema: instances.as_ref(),
        ignored: args.ignore.iter().flat_map(|name| name.parse()).collect(),
    };
    // Hundreds of crashes would each leave a core file.
    if let Ok((_, hard)) = rlimit::Resource::CORE.get() {
        let _ = rlimit::Resource::CORE.set(0, hard);
    }
    let parser_of = |words| Parser::new(words, args.batch, args.timeout);
    let mut parser = parser_of(&args.command);
    let mut rival = (!args.against.is_empty()).then(|| parser_of(&args.against).or_shell_line());

    interrupt::hold();
    let mut status = Status::new(plan.count);
    let report = plan.run(&mut parser, rival.as_mut(), |progress| status.show(progress));
    let report = report.map_err(|error| Stop::Error(error.to_string()))?;
    status.finish();

    let summary = Summary {
        seed: args.seed,
        folder: &args.out,
        is_batch: args.batch,
        parser: &parser,
        rival: rival.as_ref(),
    };
    let (text, saved) = summary.write(&report);
    let mut output = Output::stdout();
    let printed = output.raw(text.as_bytes()).and_then(|()| output.flush());
    let verdict = Verdict::passed_if(report.passed()).after(saved.and(printed))?;
    interrupt::release();
    Ok(verdict)
}
