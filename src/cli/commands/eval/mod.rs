//! `suture eval`: runs `recover` over a golden set, and counts how it went.

mod case;

use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use crate::recover::{self, Concern, ConcernKind, Decision, Prompt, Reply};
use clap::ValueHint;

use super::recover::audit::AuditFlags;
use super::recover::model::{ModelFlags, Models};
use super::recover::request::PolicyFlags;
use crate::cli::input::Input;
use crate::cli::outcome::{Outcome, Stop, Verdict};
use crate::cli::output::Output;
use crate::cli::{lines, terminal};
use crate::json::{ToJson, object};
use case::Case;

const MAX_LINE: usize = 64 << 20;

const AFTER_HELP: &str = r#"Each line is {"id", "text", "arguments", "tool", "query"}, and may have "rules", "facts", "context"
and "bind". "arguments" is what the user meant, or null if nothing may be executed. The exit status
is 1 if a call was wrongly `execute`.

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
        *self.decisions.entry(decision.as_str()).or_default() += 1;
        intended
    }
}

fn find_concern(outcome: &recover::Outcome, kind: ConcernKind) -> Option<&Concern> {
    outcome.concerns().iter().find(|concern| concern.kind == kind)
}

pub fn run(args: &Args) -> Outcome {
    let mut models = args.model.load()?;
    if let Some(path) = &args.replay {
        models = replay(path)?;
    }
    let policy = args.policy.load()?;
    let set = read(args.file.as_deref(), Case::parse)?;
    if set.is_empty() {
        return Err(Stop::Error("the set has no cases".into()));
    }
    let mut state = args.seed;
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
            Some(_) => {
                set[(random(&mut state) % set.len() as u64) as usize].cut(random(&mut state))
            }
            None => set[index].clone(),
        };
        let (checker, request) = case.prepare().map_err(Stop::Error)?;
        let outcome = models.recover(policy.recoverer(checker), request);
        let intended = scores.add(&case, &outcome);
        if outcome.decision() == Decision::Execute && !intended {
            let note = format!("wrong execute: case {}: {}", case.id, outcome.arguments());
            progress.suspend(|| terminal::note(note));
        }
        let outcome = args.audit.record(outcome);
        if let Some(concern) = find_concern(&outcome, ConcernKind::Unaudited) {
            return Err(Stop::Error(concern.message.clone()));
        }
        if !args.cases {
            progress.inc(1);
            continue;
        }
        let line = object(|members| {
            outcome.put_members(
                members.put("id", &case.id).put("text", case.text()).put("intended", intended),
            );
        });
        printed = output.json(&line.to_json()).and_then(|()| output.flush());
        if printed.is_err() {
            break;
        }
    }
    progress.finish_and_clear();
    let counts = serde_json::to_string(&scores).map_err(|error| Stop::Error(error.to_string()))?;
    let printed = printed.and_then(|()| output.json(&counts)).and_then(|()| output.flush());
    Verdict::passed_if(scores.wrong_execute == 0).after(printed)
}

/// SplitMix64, so that a seed picks the same cuts in every release.
fn random(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let mixed = (*state ^ *state >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    mixed ^ mixed >> 31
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

fn replay(path: &Path) -> Result<Models, Stop> {
    #[derive(serde::Deserialize)]
    struct AuditRecord {
        version: Option<u32>,
        exchanges: Vec<LoggedExchange>,
    }
    #[derive(serde::Deserialize)]
    struct LoggedExchange {
        prompt: String,
        fallback: bool,
        reply: Option<String>,
        #[serde(default)]
        cut: bool,
    }
    let records = read(Some(path), |line| {
        match serde_json::from_slice::<AuditRecord>(line).map_err(|error| error.to_string())? {
            AuditRecord { version: Some(version @ (0 | 2..)), .. } => {
                Err(format!("the record has version {version}, and only 1 is known"))
            }
            record => Ok(record),
        }
    })?;
    let (mut replies, mut has_fallback) = (HashMap::<_, VecDeque<_>>::new(), false);
    for LoggedExchange { prompt, fallback, reply, cut } in
        records.into_iter().flat_map(|record| record.exchanges)
    {
        has_fallback |= fallback;
        replies.entry(prompt).or_default().push_back(reply.map(|text| Reply::from(text).cut(cut)));
    }
    let replies = RefCell::new(replies);
    let ask = move |prompt: &Prompt| {
        let reply = replies.borrow_mut().get_mut(&prompt.text).and_then(VecDeque::pop_front);
        reply.flatten().ok_or_else(|| "the log has no reply to this prompt".to_owned())
    };
    Ok(Models { ask: Some(Box::new(ask)), has_fallback })
}
