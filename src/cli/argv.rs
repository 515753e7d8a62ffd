//! Reads the command line with clap, letting flags stand before the subcommand.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ContextValue, ErrorKind};

use crate::cli::terminal;

/// Parses the arguments. Otherwise prints help or a usage error, and returns the exit status.
pub fn parse<T: clap::Parser>(mut args: Vec<OsString>) -> Result<T, u8> {
    let root = T::command();
    if let Some(at) = subcommand_index(&root, &args) {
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
    let parsed = T::try_parse_from(&args);
    if let Some(problem) = mistake(root, &args, parsed.as_ref().err()) {
        terminal::note(problem);
        return Err(2);
    }
    parsed.map_err(|error| {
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

/// Where the subcommand is: the name that its own parser would take as the first operand, and not
/// as a flag's value.
fn subcommand_index(root: &clap::Command, args: &[OsString]) -> Option<usize> {
    (1..args.len()).take_while(|at| args[*at] != "--").find(|&at| {
        root.find_subcommand(&args[at]).is_some_and(|command| {
            at == 1 || first_operand(command.clone(), &args[..=at]).is_some_and(|it| it == args[at])
        })
    })
}

/// The first of `args` that `command` reads as a file, however wrong the rest is.
fn first_operand(command: clap::Command, args: &[OsString]) -> Option<OsString> {
    let id = command.get_positionals().next()?.get_id().clone();
    let matches = command.ignore_errors(true).try_get_matches_from(args).ok()?;
    matches.get_raw(id.as_str())?.next().map(Into::into)
}

/// A better message than clap's, or than "cannot read", for a wrong word where a file belongs.
fn mistake(root: clap::Command, args: &[OsString], error: Option<&clap::Error>) -> Option<String> {
    let file = PathBuf::from(first_operand(root.clone(), args)?);
    let (word, exists) = (file.to_string_lossy(), file.exists() || file.as_os_str() == "-");
    if !exists && word.starts_with(['{', '[']) {
        return Some("expected a file, not JSON; pipe the text in: echo '...' | suture".into());
    }
    if !exists && let Some(name) = similar_subcommand(&root, &word) {
        return Some(format!("{word} is neither a command nor a file; did you mean `{name}`?"));
    }
    // clap takes a second file for a subcommand.
    let error = error.filter(|error| error.kind() == ErrorKind::ArgumentConflict)?;
    error.get(ContextKind::InvalidSubcommand).map(|_| match exists {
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
