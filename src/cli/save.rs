//! `-o` for one document: a file that is written whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::ValueHint;

use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::schema::SchemaFlags;
use crate::cli::terminal;
use crate::complete::Recovery;
use crate::logs::job::is_same_file;
use crate::logs::job::output::{OutputFile, Readers};
use crate::logs::job::replace::{Guard, is_pipe};
use crate::logs::loss::Loss;

/// What to do about an input that was not replaced.
pub const ADVICE: &str = "name another file, or add --force";

#[derive(clap::Args)]
pub struct SaveFlags {
    /// Write to FILE, whole or not at all; it may be the input, unless part of that would be lost
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,

    /// Let -o replace the input even so
    #[arg(long, requires = "output")]
    force: bool,
}

impl SaveFlags {
    /// Starts the file, unless the output is stdout. Call it before `input` is read.
    pub fn open(&self, input: Option<&Path>, schema: &SchemaFlags) -> Result<Option<Saved>, Stop> {
        let Some(path) = self.output.clone().filter(|path| path.as_os_str() != "-") else {
            return Ok(None);
        };
        spare_schema(schema, &path)?;
        let inputs = [input.unwrap_or("-".as_ref()).to_owned()];
        let file = OutputFile::create(&path, &Readers::of(&inputs));
        Ok(Some(Saved {
            file: BufWriter::new(file.map_err(|error| unwritable(&path, &error))?),
            guard: Guard::new(&path, &inputs, self.force),
            is_piped: is_pipe(&inputs[0]),
            loss: None,
            path,
        }))
    }
}

/// Refuses an output that is the schema's file, of which no output keeps anything.
pub fn spare_schema(schema: &SchemaFlags, output: &Path) -> Result<(), Stop> {
    match schema.path() {
        Some(schema) if is_same_file(schema, output) => {
            Err(Stop::Error(format!("cannot write to {}: it is the schema", output.display())))
        }
        _ => Ok(()),
    }
}

/// The file, until it is committed.
pub struct Saved {
    path: PathBuf,
    file: BufWriter<OutputFile>,
    guard: Guard,
    is_piped: bool,
    loss: Option<Loss>,
}

impl Saved {
    /// Takes note of the next bytes of the input.
    pub fn has_read(&mut self, block: &[u8]) {
        if self.is_piped {
            self.guard.piped(block);
        }
    }

    /// Takes note of a value of the input.
    pub fn has_found(&mut self, recovery: &Recovery) {
        self.loss = self.loss.take().or_else(|| Loss::of(recovery));
    }

    pub fn write(&mut self, text: &str) -> Result<(), Stop> {
        self.file.write_all(text.as_bytes()).map_err(|error| unwritable(&self.path, &error))
    }

    /// Puts the file in place, or says why not. Only a report is written if the result has not
    /// `passed`, and never over the input.
    pub fn commit(mut self, passed: bool, is_report: bool) -> CommandResult {
        let why_not = if passed || is_report && !self.guard.is_input() {
            let file = self.file.into_inner().map_err(io::IntoInnerError::into_error);
            match file.and_then(|file| self.guard.commit(file, self.loss)) {
                Ok(Ok(())) => return Ok(Verdict::passed_if(passed)),
                Ok(Err(kept)) => format!("it is the input, and {kept}; {ADVICE}"),
                Err(error) => return Err(unwritable(&self.path, &error)),
            }
        } else {
            "the result is below --require".into()
        };
        terminal::note(format_args!("{} was not written: {why_not}", self.path.display()));
        Ok(Verdict::NotPassed)
    }
}

fn unwritable(path: &Path, error: &io::Error) -> Stop {
    Stop::Error(format!("cannot write to {}: {error}", path.display()))
}
