//! `suture mutate`: one valid call in, fixtures with one mutation each out.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use clap::ValueHint;

use super::check::CheckFlags;
use crate::check::Class;
use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::output::Output;
use crate::cli::terminal;
use crate::damage::{Fixture, Fixtures};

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
    let unwritable = |directory: &Path, error: io::Error| {
        Stop::Error(format!("cannot write to {}: {error}", directory.display()))
    };
    if let Some(directory) = &args.out {
        std::fs::create_dir_all(directory).map_err(|error| unwritable(directory, error))?;
    }
    let (mut output, mut made, mut lacking) = (Output::stdout(), 0, Class::ALL.to_vec());
    for fixture in fixtures.take(args.count) {
        match &args.out {
            Some(directory) => {
                let name = format!("{}-{}-{made:04}", fixture.class, args.seed);
                save(directory, name, &fixture).map_err(|error| unwritable(directory, error))?;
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

/// Adds to a corpus without replacing anything in it: a name that holds other text gets a suffix.
fn save(directory: &Path, name: String, fixture: &Fixture) -> io::Result<()> {
    let mut path = directory.join(&name);
    let mut options = std::fs::File::options();
    // A fixture holds the user's call.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    for suffix in 2.. {
        match options.write(true).create_new(true).open(&path) {
            Ok(mut file) => return file.write_all(fixture.text.as_bytes()),
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            Err(_) if std::fs::read(&path).is_ok_and(|old| old == fixture.text.as_bytes()) => break,
            Err(_) => path = directory.join(format!("{name}-{suffix}")),
        }
    }
    Ok(())
}
