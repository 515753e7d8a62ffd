//! `--audit`: appends one record for each recovery.

use std::fs::OpenOptions;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::recover::Outcome;
use clap::ValueHint;

#[derive(clap::Args)]
pub struct AuditFlags {
    /// Append a record of each recovery; if that fails, the decision is not `execute`
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    audit: Option<PathBuf>,
}

impl AuditFlags {
    /// The outcome, once its record is on disk, or else marked as unaudited.
    pub fn record(&self, outcome: Outcome) -> Outcome {
        let Some(path) = &self.audit else { return outcome };
        match append(path, outcome.audit_record(SystemTime::now())) {
            Ok(()) => outcome,
            Err(error) => outcome.unaudited(format_args!("{}: {error}", path.display())),
        }
    }
}

pub fn open(path: &Path) -> io::Result<std::fs::File> {
    let mut options = OpenOptions::new();
    // The records hold users' conversations.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true).open(path)
}

pub fn append(path: &Path, mut line: String) -> io::Result<()> {
    let mut file = open(path)?;
    line.push('\n');
    if !file.metadata()?.is_file() {
        return file.write_all(line.as_bytes());
    }
    // Held until the file is closed.
    file.lock()?;
    let length = file.metadata()?.len();
    if length > 0 {
        let mut last = [0];
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
        // A writer that was killed must not spoil this record too.
        if last != *b"\n" {
            line.insert(0, '\n');
        }
    }
    file.write_all(line.as_bytes()).and_then(|()| file.sync_data()).inspect_err(|_| {
        // What is left of the record would claim a decision that was not given.
        let _ = file.set_len(length);
    })
}
