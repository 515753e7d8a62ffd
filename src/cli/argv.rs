//! Reads the command line, letting flags stand before the subcommand.

use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::cli::terminal;

/// Parses the arguments. Otherwise prints help or a usage error, and returns the exit status.
pub fn parse<T: clap::Parser>(mut args: Vec<OsString>) -> Result<T, u8> {
    let root = T::command();
    // clap adds the subcommand `help` only as it parses.
    let first = first_word(&root, &args).filter(|at| args[*at] != "help");
    if let Some(at) = first.filter(|at| root.find_subcommand(&args[*at]).is_some()) {
        let name = Path::new(&args[at]);
        if at + 1 == args.len() && name.is_file() {
            let name = name.display();
            terminal::note(format_args!(
                "running the command `{name}`; for the file of that name, write ./{name}"
            ));
        }
        // Left where it is, `batch` in `suture --schema s.json batch` would be read as a file.
        args[1..=at].rotate_right(1);
    } else if let Some(problem) = first.and_then(|at| mistake(&root, &args, at)) {
        terminal::note(problem);
        return Err(2);
    }
    T::try_parse_from(&args).map_err(|error| {
        // clap quotes a bad argument as it came.
        let risky = |arg: &OsString| arg.to_string_lossy().chars().any(terminal::is_unsafe);
        if error.use_stderr() && args.iter().any(risky) {
            for line in error.to_string().lines() {
                terminal::print(&terminal::safe(line));
            }
        } else {
            // A closed pipe is no reason for another status.
            let _ = error.print();
        }
        if error.use_stderr() { 2 } else { 0 }
    })
}

/// A better message than clap's for a wrong argument at index `at`, where a file name belongs.
fn mistake(root: &clap::Command, args: &[OsString], at: usize) -> Option<String> {
    let word = args[at].to_string_lossy();
    let exists = Path::new(&args[at]).exists();
    if !exists && word.starts_with(['{', '[']) {
        return Some("expected a file, not JSON; pipe the text in: echo '...' | suture".into());
    }
    if !exists && let Some(name) = similar_subcommand(root, &word) {
        return Some(format!("{word} is neither a command nor a file; did you mean `{name}`?"));
    }
    // After a flag that is misspelled, a word may be its value.
    let conflict = || {
        root.clone()
            .try_get_matches_from(args)
            .is_err_and(|error| error.kind() == ErrorKind::ArgumentConflict)
    };
    first_word(root, &args[at..]).filter(|_| conflict()).map(|_| match exists {
        true => "expected one file; only `suture logs` takes several".into(),
        false => format!("{word} is not a command; see `suture --help`"),
    })
}

/// clap suggests a subcommand only where no file could be meant.
fn similar_subcommand(root: &clap::Command, word: &str) -> Option<String> {
    let names = root.get_subcommands().cloned();
    let error = clap::Command::new("").subcommands(names).try_get_matches_from(["", word]).err()?;
    match error.get(ContextKind::SuggestedSubcommand)? {
        ContextValue::Strings(names) if !word.contains(['.', '/']) => names.last().cloned(),
        _ => None,
    }
}

/// The index of the first argument after `args[0]` that is neither a flag nor a flag's value.
fn first_word(root: &clap::Command, args: &[OsString]) -> Option<usize> {
    let mut at = 1;
    loop {
        let word = args.get(at)?.to_string_lossy();
        if word == "--" || word == "-" {
            return None;
        }
        if !word.starts_with('-') {
            return Some(at);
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
