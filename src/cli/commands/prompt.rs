//! `suture prompt`: prints what `recover` would ask first, and calls nothing.

use std::io::IsTerminal;

use crate::recover::{Decision, PromptKind, Step};

use super::recover::request::{PolicyFlags, RequestFlags};
use crate::cli::flags::one_of;
use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::output::Output;
use crate::cli::terminal;

const AFTER_HELP: &str = r#"If the call needs no model, nothing is printed, and the exit status is that of `recover`.

Every template may use {{query}}, {{context}}, {{answers}}, {{tool}}, {{schema}} and {{risk}}, and all
but confirm may use {{text}} and {{arguments}}. Each kind also has placeholders of its own:
  fill      known, fields, form, feedback, error, unknown, lost, rest
  continue  known, fields, form, feedback, head, begun, tail (of a string), last (of a list), ended
  repair    problems, fields, form, feedback, rules, violations, bound
  confirm   fields, form; with your own template, no tools are offered
  judge     changes

Examples:
  suture prompt --schema pay.json --query "Send 1250 to acct_7" call.json
  suture prompt --show-template fill > fill.txt
  suture prompt --template fill=fill.txt --schema pay.json call.json"#;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Print the built-in template of the fill, continue, repair, confirm or judge prompt
    #[arg(long, value_name = "KIND", exclusive = true)]
    #[arg(value_parser = one_of(PromptKind::ALL, PromptKind::as_str))]
    show_template: Option<PromptKind>,

    /// Print the messages and the reply schema too, as one line of JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    request: RequestFlags,

    #[command(flatten)]
    policy: PolicyFlags,
}

pub fn run(args: &Args) -> CommandResult {
    if let Some(kind) = args.show_template {
        return Verdict::Passed.after(print(kind.default_template()));
    }
    let (checker, requests) = args.request.load()?;
    let [request] = <[_; 1]>::try_from(requests).map_err(|requests| {
        Stop::Error(format!("the stream has {} calls; give one call line", requests.len()))
    })?;
    match args.policy.load()?.recoverer(checker)?.start(request) {
        Step::Ask(pending) if args.json => {
            Verdict::Passed.after(super::check::print(&pending.prompt().report()))
        }
        Step::Ask(pending) => Verdict::Passed.after(print(&pending.prompt().text)),
        Step::Done(outcome) => {
            let why = outcome.concerns().first().map(|concern| format!(" ({})", concern.message));
            let decision = outcome.decision();
            terminal::note(format_args!(
                "no model would be asked: the decision is {decision}{}",
                why.unwrap_or_default()
            ));
            Ok(Verdict::passed_if(decision == Decision::Execute))
        }
    }
}

fn print(text: &str) -> Result<(), Stop> {
    let mut output = Output::stdout();
    if std::io::stdout().is_terminal() {
        let lines: Vec<_> = text.split('\n').map(terminal::safe).collect();
        output.raw(lines.join("\n").as_bytes())?;
    } else {
        output.raw(text.as_bytes())?;
    }
    output.flush()
}
