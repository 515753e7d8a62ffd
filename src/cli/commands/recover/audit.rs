//! `--audit`: appends one record for each recovery.

use std::fs::{File, OpenOptions};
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
    /// The outcome, once its record is on disk, or else marked as unaudited. `inputs` are the files
    /// whose text the record holds.
    pub fn record(&self, outcome: Outcome, inputs: &[&Path]) -> Outcome {
        let Some(path) = &self.audit else { return outcome };
        match append(path, outcome.audit_record(SystemTime::now()), inputs) {
            Ok(()) => outcome,
            Err(error) => outcome.unaudited(format_args!("{}: {error}", path.display())),
        }
    }
}

pub fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    // The records hold users' conversations.
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true).open(path)
}

pub fn append(path: &Path, mut line: String, inputs: &[&Path]) -> io::Result<()> {
    let mut file = open(path)?;
    line.push('\n');
    if !file.metadata()?.is_file() {
        return file.write_all(line.as_bytes());
    }
    restrict(&file, inputs)?;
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

/// Closes a log that was there already to everyone but its owner and its group. The group, which
/// may be a log shipper's, keeps its access only if it can read each of the `inputs` too.
#[cfg(unix)]
fn restrict(log: &File, inputs: &[&Path]) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    let own = log.metadata()?;
    let mut inputs = inputs.iter().filter_map(|path| path.metadata().ok());
    let group_may_read = inputs.all(|input| {
        input.mode() & 0o004 != 0 || input.mode() & 0o040 != 0 && input.gid() == own.gid()
    });
    let excess = own.mode() & if group_may_read { 0o004 } else { 0o044 };
    if excess == 0 {
        return Ok(());
    }
    log.set_permissions(PermissionsExt::from_mode(own.mode() & !excess)).map_err(|error| {
        io::Error::other(format!("other users can read it, and that cannot be changed: {error}"))
    })
}

#[cfg(not(unix))]
fn restrict(_: &File, _: &[&Path]) -> io::Result<()> {
    Ok(())
}
