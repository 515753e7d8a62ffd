//! `suture recover`: one call in, a decision out.

pub mod audit;
pub mod call;
pub mod model;

use json_suture::recover::Decision;

use super::check::print;
use crate::outcome::{Outcome, Verdict};
use crate::terminal;
use audit::AuditFlags;
use call::{CallFlags, PolicyFlags};
use model::ModelFlags;

const AFTER_HELP: &str = r#"The decision is execute, review, clarify, regenerate, reject or escalate. The exit status is 0 only
for execute. Nothing is ever run, and no model is called without --llm-url.

Examples:
  suture recover --schema pay.json --rules rules.json call.json
  suture recover --schema pay.json --query "Send 1250 to acct_7" \
      --llm-url http://127.0.0.1:8080/v1 --model local --audit audit.jsonl call.json
  suture recover ... --resume last.json --answer "1250" call.json"#;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    call: CallFlags,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    audit: AuditFlags,

    #[command(flatten)]
    model: ModelFlags,
}

pub fn run(args: &Args) -> Outcome {
    let models = args.model.load()?;
    let (checker, call) = args.call.load()?;
    let recoverer = args.policy.load()?.recoverer(checker);
    let outcome = args.audit.record(models.recover(recoverer, call));
    let printed = print(&outcome.report());
    for concern in outcome.concerns().iter().take(5) {
        terminal::note(format_args!("{}: {}", outcome.decision(), concern.message));
    }
    Verdict::passed_if(outcome.decision() == Decision::Execute).after(printed)
}
