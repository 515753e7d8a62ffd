//! Reads the command line, letting flags stand before the subcommand.

use std::ffi::OsString;
use std::path::Path;

use crate::terminal;

/// Parses the process's arguments, or exits with help or a usage error.
pub fn parse<T: clap::Parser>() -> T {
    let mut args: Vec<OsString> = std::env::args_os().collect();
    if let Some(at) = find_subcommand(&T::command(), &args) {
        let name = Path::new(&args[at]);
        if at + 1 == args.len() && name.is_file() {
            let name = name.display();
            terminal::note(format_args!(
                "running the command `{name}`; for the file of that name, write ./{name}"
            ));
        }
        // Left where it is, `batch` in `suture --schema s.json batch` would be read as a file.
        args[1..=at].rotate_right(1);
    }
    T::try_parse_from(&args).unwrap_or_else(|error| {
        // clap quotes a bad argument as it came.
        let risky = |arg: &OsString| arg.to_string_lossy().chars().any(terminal::is_unsafe);
        if error.use_stderr() && args.iter().any(risky) {
            for line in error.to_string().lines() {
                terminal::print(&terminal::safe(line));
            }
            std::process::exit(error.exit_code());
        }
        error.exit()
    })
}

/// The index of the first argument that is neither a flag nor a flag's value, if it names a subcommand.
fn find_subcommand(root: &clap::Command, args: &[OsString]) -> Option<usize> {
    let mut at = 1;
    loop {
        let word = args.get(at)?.to_string_lossy();
        if word == "--" || word == "-" {
            return None;
        }
        if !word.starts_with('-') {
            return root.find_subcommand(&*word).map(|_| at);
        }
        at += 1 + usize::from(takes_value(root, &word));
    }
}

fn takes_value(root: &clap::Command, flag: &str) -> bool {
    let spelled = |arg: &clap::Arg| match flag.strip_prefix("--") {
        Some(long) => arg.get_long() == Some(long),
        None => arg.get_short().is_some_and(|c| flag == format!("-{c}")),
    };
    root.get_subcommands()
        .flat_map(clap::Command::get_arguments)
        .any(|arg| spelled(arg) && arg.get_action().takes_values())
}
