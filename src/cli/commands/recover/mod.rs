//! `suture recover`: a call in, a decision out.

pub mod audit;
pub mod model;
pub mod request;

use crate::recover::Decision;

use super::check::print;
use crate::cli::outcome::{CommandResult, Verdict};
use crate::cli::terminal;
use audit::AuditFlags;
use model::ModelFlags;
use request::{PolicyFlags, RequestFlags};

const AFTER_HELP: &str = r#"The decision is execute, review, clarify, regenerate, reject or escalate. The exit status is 0 only
for execute. Nothing is ever run, and no model is called without --llm-url. The output of
`suture stream` gets one line for each call, and exits 0 only if all are execute.

Examples:
  suture recover --schema pay.json --rules rules.json call.json
  suture recover --schema pay.json --query "Send 1250 to acct_7" \
      --llm-url http://127.0.0.1:8080/v1 --model local --audit audit.jsonl call.json
  suture recover --schema write_file.json --query "Write the report" --authored /content \
      --llm-url http://127.0.0.1:8080/v1 --model local --prefill call.json
  suture stream reply.sse | suture recover --schema tools.json
  suture recover ... --resume last.json --answer "1250" call.json"#;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    #[command(flatten)]
    request: RequestFlags,

    #[command(flatten)]
    policy: PolicyFlags,

    #[command(flatten)]
    audit: AuditFlags,

    #[command(flatten)]
    model: ModelFlags,
}

pub fn run(args: &Args) -> CommandResult {
    let models = args.model.load()?;
    let (checker, requests) = args.request.load()?;
    let recoverer = args.policy.load()?.recoverer(checker)?;
    let (mut passed, mut printed) = (true, Ok(()));
    for request in requests {
        let outcome = models.recover(recoverer.clone(), request);
        let outcome = args.audit.record(outcome, &args.request.files());
        passed &= outcome.decision() == Decision::Execute;
        printed = printed.and_then(|()| print(&outcome.report()));
        for concern in outcome.concerns().iter().take(5) {
            terminal::note(format_args!("{}: {}", outcome.decision(), concern.message));
        }
    }
    Verdict::passed_if(passed).after(printed)
}
