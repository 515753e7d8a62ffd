//! `suture stream`: a provider's stream in, one line for each tool call out.

mod screen;

use std::path::PathBuf;

use clap::ValueHint;

use crate::cli::failed::Failed;
use crate::cli::flags::{LimitFlags, RefusalFlags, one_of};
use crate::cli::input::{BLOCK_SIZE, Input};
use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::output::Output;
use crate::cli::schema::SchemaFlags;
use crate::cli::size::Size;
use crate::cli::terminal;
use crate::complete::Status;
use crate::options::{Cut, Options};
use crate::schema::Schema;
use crate::stream::{Call, Decoder, Ending, FailureKind, Format, Source, Update};
use screen::Screen;

const EXAMPLES: &str = r#"Examples:
  curl -sN "$URL/v1/chat/completions" --json @request.json | suture stream --schema request.json
  suture stream --schema tools.json --require repaired reply.sse
  suture stream --events reply.sse
  suture stream --format text --schema tools.json --events output.txt"#;

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The response's body, streamed or not; stdin if absent or `-`
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// The provider's format, which is detected if absent, or `text` for a model's raw output
    #[arg(long, value_name = "FORMAT", value_parser = one_of(Format::ALL, Format::as_str))]
    format: Option<Format>,

    /// Why the model stopped, such as `length`, for input that does not say
    #[arg(long, value_name = "REASON")]
    stop_reason: Option<String>,

    /// Also print starts, patches or pieces, text, reasoning, violations and the end
    #[arg(long)]
    events: bool,

    /// Show the values filling in, on stderr if that is a terminal
    #[arg(long)]
    watch: bool,

    /// Stop reading, and exit 1, as soon as a call can no longer obey its schema
    #[arg(long, requires = "schema")]
    abort: bool,

    /// Exit 1 if a call's status is below this, or if it has a concern
    #[arg(long, value_name = "STATUS", value_parser = one_of(Status::ALL, Status::as_str))]
    require: Option<Status>,

    /// The server sends all of a call's arguments so far in each event
    #[arg(long)]
    cumulative: bool,

    /// What a cut value becomes (`item` leaves out a list's unfinished element); it is reported either way
    #[arg(long, value_name = "MODE", default_value_t = Cut::Null)]
    #[arg(value_parser = one_of(Cut::ALL, Cut::as_str))]
    cut: Cut,

    /// Fill in the schema's defaults; the status is then `guessed` at best
    #[arg(long)]
    use_defaults: bool,

    /// Convert values that the schema rejects and has one reading of, such as "42" for an integer
    #[arg(long, requires = "schema")]
    coerce: bool,

    #[command(flatten)]
    refusal: RefusalFlags,

    #[command(flatten)]
    schema: SchemaFlags,

    #[command(flatten)]
    limits: LimitFlags,

    /// Stop at a larger event, or a larger reply that is not streamed
    #[arg(long, value_name = "SIZE", default_value_t = Size(Decoder::DEFAULT_MAX_EVENT_SIZE))]
    max_event_size: Size,

    /// Stop when more calls than this wait for their stop reason
    #[arg(long, value_name = "N", default_value_t = Decoder::DEFAULT_MAX_OPEN_CALLS)]
    max_open_calls: usize,
}

pub fn run(args: &Args) -> CommandResult {
    let options = args
        .refusal
        .apply(Options::new())
        .cut(args.cut)
        .use_defaults(args.use_defaults)
        .coerce(args.coerce);
    let mut options = args.limits.apply(options);
    let schema = args.schema.load()?.map(|loaded| loaded.chosen);
    if let Some(schema) = &schema {
        options = options.schema(schema.clone());
    }
    let mut decoder = Decoder::with_options(options)
        .events(args.events)
        .cumulative(args.cumulative)
        .max_event_size(args.max_event_size.0)
        .max_open_calls(args.max_open_calls);
    if let Some(format) = args.format {
        decoder = decoder.format(format);
    }
    let mut input = Input::open(args.file.as_deref())?;
    let screen = args.watch.then(Screen::open).flatten();
    let mut printer =
        UpdatePrinter { args, schema, output: Output::stdout(), screen, passed: true, any: false };
    let printed = printer.pump(&mut input, &mut decoder);
    Verdict::passed_if(printer.passed).after(printed)
}

struct UpdatePrinter<'a> {
    args: &'a Args,
    schema: Option<Schema>,
    output: Output,
    screen: Option<Screen>,
    passed: bool,
    /// Whether there has been a call, content or an error.
    any: bool,
}

impl UpdatePrinter<'_> {
    fn pump(&mut self, input: &mut Input, decoder: &mut Decoder) -> Result<(), Stop> {
        let mut block = vec![0; BLOCK_SIZE];
        while !decoder.is_finished() {
            let read = input.read(&mut block);
            let len = *read.as_ref().unwrap_or(&0);
            if len == 0 {
                decoder.finish_with(self.args.stop_reason.as_deref().unwrap_or_default());
            }
            // Line by line, so that `--abort` stops at the same event however the input is read.
            for line in block[..len].split_inclusive(|byte| *byte == b'\n') {
                decoder.feed(line);
                self.print_waiting(decoder)?;
            }
            self.print_waiting(decoder)?;
            self.output.flush()?;
            read?;
            if let Some(screen) = &mut self.screen {
                screen.draw(decoder);
            }
        }
        Ok(())
    }

    fn print_waiting(&mut self, decoder: &mut Decoder) -> Result<(), Stop> {
        while let Some(update) = decoder.pull() {
            let aborts = self.args.abort && matches!(update, Update::Violation { .. });
            if aborts {
                self.passed = false;
                decoder.finish();
            }
            let is_result = matches!(
                update,
                Update::Call(_)
                    | Update::ServerCall(_)
                    | Update::OtherCall(_)
                    | Update::Content(_)
                    | Update::Error(_)
            );
            self.any |= is_result;
            let note = self.judge(&update);
            let shown = is_result || aborts || self.args.events;
            if let Some(screen) = self.screen.as_mut().filter(|_| shown || note.is_some()) {
                screen.clear();
            }
            if shown {
                self.output.json(&update.report())?;
            }
            if let Some(note) = note {
                // On a terminal, the note then follows the line that it is about.
                self.output.flush()?;
                terminal::note(note);
            }
        }
        Ok(())
    }

    /// Counts the update towards the exit status, and gives what there is to say of it.
    fn judge(&mut self, update: &Update) -> Option<String> {
        match update {
            Update::Call(call) | Update::OtherCall(call) | Update::Content(call) => {
                self.judge_call(call)
            }
            Update::Error(failure) => {
                self.passed = false;
                let hint = match failure.kind {
                    FailureKind::EventSize => " (see --max-event-size)",
                    FailureKind::OpenCalls => " (see --max-open-calls)",
                    FailureKind::UnknownFormat => " (for plain JSON, see `suture repair`)",
                    _ => "",
                };
                let from =
                    if failure.kind == FailureKind::Provider { "provider error" } else { "failed" };
                Some(format!("{from}: {failure}{hint}"))
            }
            Update::End(_) if !self.any => Some("the reply has no tool call and no JSON".into()),
            Update::End(end) if end.ending == Ending::Dropped && self.passed => {
                Some("the stream ended early, so later calls may be missing".into())
            }
            _ => None,
        }
    }

    fn judge_call(&mut self, call: &Call) -> Option<String> {
        let mut notes = Vec::new();
        match &call.recovery {
            Ok(recovery) => {
                if recovery.status() != Status::Intact {
                    notes.push(recovery.to_string());
                }
                let unmet = |least| Options::new().require(least).unmet(recovery.status());
                if let Some(required) = self.args.require.and_then(unmet) {
                    self.passed = false;
                    notes.push(format!("below --require {required}"));
                }
            }
            Err(error) => {
                self.passed = false;
                notes.push(Failed::from_parser(error, None).to_string());
            }
        }
        notes.extend(call.concern.clone());
        self.passed &= call.concern.is_none() || self.args.require.is_none();
        notes.extend(call.violation.as_ref().map(ToString::to_string));
        self.passed &= !(self.args.abort && call.violation.is_some());
        let name = call.head.name.as_deref();
        let unlisted = self.schema.as_ref().is_some_and(|all| all.arguments_of(name).is_none());
        if unlisted && matches!(call.head.source, Source::Call | Source::Leaked) {
            notes.push("--schema has no such tool".into());
        }
        (!notes.is_empty()).then(|| format!("{}: {}", screen::title(&call.head), notes.join("; ")))
    }
}
