//! `suture eval`: runs `recover` over a golden set, and counts how it went.

mod case;
mod replay;

use std::path::{Path, PathBuf};

use crate::recover::{self, Concern, ConcernKind, Decision};
use clap::ValueHint;

use super::recover::audit::AuditFlags;
use super::recover::model::ModelFlags;
use super::recover::request::PolicyFlags;
use crate::cli::input::Input;
use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::output::Output;
use crate::cli::{lines, terminal};
use crate::json::Raw;
use crate::json::derived::to_line;
use case::Case;
use replay::ReplayLog;

const MAX_LINE: usize = 64 << 20;

const AFTER_HELP: &str = r#"Each line is {"id", "text", "arguments", "tool", "query"}, and may have "rules", "facts", "context"
and "bind". "arguments" is what the user meant, or null if nothing may be executed. The exit status
is 1 if a call was wrongly `execute`. Among the counts are the cases that:
  needed_no_model    were decided without a prompt
  passed_validation  ended in execute or review
  kept_intended      passed, with exactly the intended arguments
  wrong_execute      ended in execute with any other arguments
  model_unreachable  needed a model, and had none

Examples:
  suture eval corpus/golden.jsonl
  suture eval --cuts 100 --llm-url http://127.0.0.1:8080/v1 --model local \
      --audit run.jsonl calls.jsonl
  suture eval --cuts 100 --replay run.jsonl --cases calls.jsonl"#;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The golden set, as JSON Lines; stdin if absent or `-`
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// Run N random cuts of the set's calls instead
    #[arg(long, value_name = "N")]
    cuts: Option<usize>,

    /// Picks the cuts
    #[arg(long, value_name = "N", default_value_t = 0, requires = "cuts")]
    seed: u64,

    /// Print a line for each case before the counts
    #[arg(long)]
    cases: bool,

    /// Answer each prompt as this audit log has it, and call no model
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    replay: Option<PathBuf>,

    #[command(flatten)]
    audit: AuditFlags,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    model: ModelFlags,
}

#[derive(Default, serde::Serialize)]
struct Scores {
    cases: usize,
    needed_no_model: usize,
    passed_validation: usize,
    kept_intended: usize,
    wrong_execute: usize,
    model_unreachable: usize,
    attempts: usize,
    rounds: usize,
    output_tokens: usize,
    decisions: std::collections::BTreeMap<&'static str, usize>,
}

impl Scores {
    /// Counts a case, and says whether it has the intended arguments.
    fn add(&mut self, case: &Case, outcome: &recover::Outcome) -> bool {
        let decision = outcome.decision();
        let passed = matches!(decision, Decision::Execute | Decision::Review);
        let intended = passed && case.is_met_by(outcome.arguments());
        let no_model = find_concern(outcome, ConcernKind::NoModel).is_some();
        self.cases += 1;
        self.needed_no_model += usize::from(outcome.attempts() == 0 && !no_model);
        self.passed_validation += usize::from(passed);
        self.kept_intended += usize::from(intended);
        self.wrong_execute += usize::from(decision == Decision::Execute && !intended);
        self.model_unreachable += usize::from(no_model);
        self.attempts += outcome.attempts();
        self.rounds += outcome.rounds();
        self.output_tokens = self.output_tokens.saturating_add(outcome.output_tokens());
        *self.decisions.entry(decision.as_str()).or_default() += 1;
        intended
    }
}

fn find_concern(outcome: &recover::Outcome, kind: ConcernKind) -> Option<&Concern> {
    outcome.concerns().iter().find(|concern| concern.kind == kind)
}

/// A line of `--cases`.
#[derive(serde::Serialize)]
struct CaseReport<'a> {
    id: Raw<'a>,
    text: &'a str,
    intended: bool,
    #[serde(flatten)]
    outcome: &'a recover::Outcome,
}

pub fn run(args: &Args) -> CommandResult {
    let models = args.model.load()?;
    let mut log = args.replay.as_deref().map(ReplayLog::read).transpose()?;
    let policy = args.policy.load()?;
    let set = read(args.file.as_deref(), Case::parse)?;
    if set.is_empty() {
        return Err(Stop::Error("the set has no cases".into()));
    }
    let mut random = fastrand::Rng::with_seed(args.seed);
    let mut scores = Scores {
        decisions: Decision::ALL.iter().map(|d| (d.as_str(), 0)).collect(),
        ..Scores::default()
    };
    let mut output = Output::stdout();
    let total = args.cuts.unwrap_or(set.len());
    let progress = indicatif::ProgressBar::new(if args.cases { 0 } else { total as u64 });
    let mut printed = Ok(());
    for index in 0..total {
        let case = match args.cuts {
            Some(_) => set[random.u64(..set.len() as u64) as usize].cut(random.u64(..)),
            None => set[index].clone(),
        };
        let (checker, request) = case.prepare().map_err(Stop::Error)?;
        let outcome = match &mut log {
            Some(log) => log.recover(policy.recoverer(checker)?, request, &case),
            None => models.recover(policy.recoverer(checker)?, request),
        };
        let intended = scores.add(&case, &outcome);
        if outcome.decision() == Decision::Execute && !intended {
            let note = format!("wrong execute: case {}: {}", case.id, outcome.arguments());
            progress.suspend(|| terminal::note(note));
        }
        let outcome = args.audit.record(outcome, args.file.as_deref().as_slice());
        if let Some(concern) = find_concern(&outcome, ConcernKind::Unaudited) {
            return Err(Stop::Error(concern.message.clone()));
        }
        if !args.cases {
            progress.inc(1);
            continue;
        }
        let id = case.id.to_string();
        let line = CaseReport { id: Raw(&id), text: case.text(), intended, outcome: &outcome };
        printed = output.json(&to_line(&line)).and_then(|()| output.flush());
        if printed.is_err() {
            break;
        }
    }
    progress.finish_and_clear();
    let printed =
        printed.and_then(|()| output.json(&to_line(&scores))).and_then(|()| output.flush());
    Verdict::passed_if(scores.wrong_execute == 0).after(printed)
}

/// Every line of a file. A bad one stops the run before any model is asked.
fn read<T>(
    path: Option<&Path>,
    parse: impl Fn(&[u8]) -> Result<T, String>,
) -> Result<Vec<T>, Stop> {
    let mut input = Input::open(path)?;
    let (name, mut items) = (input.name().to_owned(), Vec::new());
    lines::for_each(&mut input, MAX_LINE, &mut Output::stdout(), |line, _| {
        let item =
            line.bytes.ok_or_else(|| format!("longer than {MAX_LINE} bytes")).and_then(&parse);
        items.push(item.map_err(|why| {
            Stop::Error(format!("cannot use {name}, line {}: {why}", line.number))
        })?);
        Ok(())
    })?;
    Ok(items)
}
