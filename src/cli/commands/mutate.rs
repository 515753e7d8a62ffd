//! `suture mutate`: one valid call in, fixtures with one mutation each out.

use std::path::PathBuf;

use clap::ValueHint;

use super::check::CheckFlags;
use super::corpus;
use crate::check::Class;
use crate::cli::outcome::{CommandResult, Verdict};
use crate::cli::output::Output;
use crate::cli::terminal;
use crate::damage::Fixtures;

const AFTER_HELP: &str = r#"Each line is {"text", "class", "mutation"}, where the class is the primary one that `suture check`
gives the text with the same flags. The exit status is 1 if the call itself does not pass.

Examples:
  suture mutate --schema order.json --rules rules.json --facts account.json call.json
  suture mutate --schema order.json --count 500 --out fuzz/corpus/order call.json"#;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// A call that passes the checks; stdin if absent or `-`
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// The same seed gives the same fixtures
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How many fixtures to make
    #[arg(long, value_name = "N", default_value_t = 20)]
    count: usize,

    /// Write each text to a file in this directory instead, as a fuzzer's seed corpus
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,

    #[command(flatten)]
    check: CheckFlags,
}

pub fn run(args: &Args) -> CommandResult {
    let checker = args.check.load()?;
    let call = args.check.read_call(args.file.as_deref())?;
    let fixtures = match Fixtures::new(checker, call, args.seed) {
        Ok(fixtures) => fixtures,
        Err(error) => {
            terminal::note(error);
            return Ok(Verdict::NotPassed);
        }
    };
    let (mut output, mut made, mut lacking) = (Output::stdout(), 0, Class::ALL.to_vec());
    for fixture in fixtures.take(args.count) {
        match &args.out {
            Some(directory) => {
                let name = format!("{}-{}-{made:04}", fixture.class, args.seed);
                corpus::add(directory, &name, "", fixture.text.as_bytes())?;
            }
            None => output.json(&fixture.report())?,
        }
        lacking.retain(|class| *class != fixture.class);
        made += 1;
    }
    output.flush()?;
    if made < args.count {
        terminal::note(format_args!("only {made} distinct fixtures were found"));
    }
    if !lacking.is_empty() && args.count >= Class::ALL.len() {
        let names: Vec<_> = lacking.iter().map(|class| class.as_str()).collect();
        terminal::note(format_args!(
            "no mutation that was tried has the class {}",
            names.join(" or ")
        ));
    }
    Ok(Verdict::Passed)
}
