//! The rule for an output that is also an input, which documents and logs share.
//!
//! The input is replaced only if the output loses none of its content, it has not changed since
//! before it was read, and no process can still write to it.

use super::check::is_same_file;
use super::checkpoint::{FileId, identity};
use super::error::is_stdin;
use super::output::OutputFile;
use crate::logs::loss::Loss;
use same_file::Handle;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Why an input was not replaced.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Kept {
    #[error(transparent)]
    Loss(Loss),
    #[error("its start was not read")]
    PartlyRead,
    #[error("it changed while it was read")]
    Changed,
    #[error("process {0} has it open for writing, and what that writes next would be lost")]
    BeingWritten(String),
}

/// What changes when a file is written to or replaced.
#[derive(PartialEq)]
pub(super) struct Stamp(pub(super) FileId, u64, Option<SystemTime>);

impl Stamp {
    pub(super) fn of(file: io::Result<fs::Metadata>) -> Option<Self> {
        file.ok().map(|file| Self(identity(&file), file.len(), file.modified().ok()))
    }
}

/// Watches the file that an output will replace. Make it before any input is read.
pub(crate) struct Guard {
    path: PathBuf,
    before: Option<Stamp>,
    force: bool,
    /// An input is this file, under any name or as stdin.
    is_named: bool,
    /// Stdin is this file, and is not at its start.
    is_partly_read: bool,
    /// What a pipe has yet to give if it carries this file, as in `cat a | suture -o a`.
    unpiped: Option<BufReader<File>>,
}

impl Guard {
    pub(crate) fn new(output: &Path, inputs: &[PathBuf], force: bool) -> Self {
        let named = || inputs.iter().filter(|input| is_same_file(input, output));
        let stdin_position = || Handle::stdin()?.as_file().stream_position();
        let may_be_piped = inputs.iter().any(|input| is_pipe(input))
            && fs::metadata(output).is_ok_and(|file| file.is_file() && file.len() > 0);
        Self {
            path: output.into(),
            before: Stamp::of(output.metadata()),
            force,
            is_named: named().next().is_some(),
            is_partly_read: named().any(|input| is_stdin(input))
                && stdin_position().is_ok_and(|position| position > 0),
            unpiped: may_be_piped.then(|| File::open(output).ok()).flatten().map(BufReader::new),
        }
    }

    /// Takes note of the next `bytes` of an input for which [`is_pipe`] holds.
    pub(crate) fn piped(&mut self, bytes: &[u8]) {
        let Some(file) = &mut self.unpiped else { return };
        let mut next = Vec::new();
        // A pipe may go on with other files after this one.
        let read = file.take(bytes.len() as u64).read_to_end(&mut next);
        if read.is_err() || !bytes.starts_with(&next) {
            self.unpiped = None;
        }
    }

    /// Whether the file is an input, once all inputs have been read.
    pub(crate) fn is_input(&mut self) -> bool {
        let is_used_up = |file: &mut BufReader<File>| file.fill_buf().is_ok_and(<[u8]>::is_empty);
        self.is_named || self.unpiped.as_mut().is_some_and(is_used_up)
    }

    /// Puts `output`, which lacks `loss`, in the file's place, unless the file must be kept.
    pub(crate) fn commit(
        mut self,
        mut output: OutputFile,
        loss: Option<Loss>,
    ) -> io::Result<Result<(), Kept>> {
        if !self.force && self.is_input() {
            if let Some(loss) = loss {
                return Ok(Err(Kept::Loss(loss)));
            }
            // This is slow, and nothing slow may come between the last check and the renaming.
            output.sync()?;
            if let Some(kept) = self.disturbance() {
                return Ok(Err(kept));
            }
        }
        output.commit().map(Ok)
    }

    fn disturbance(&self) -> Option<Kept> {
        let writer = self.before.as_ref().and_then(|before| writer_of(before.0));
        (self.is_partly_read.then_some(Kept::PartlyRead))
            .or(writer.map(Kept::BeingWritten))
            .or_else(|| (Stamp::of(self.path.metadata()) != self.before).then_some(Kept::Changed))
    }
}

/// Whether an input's bytes come from somewhere that its name does not tell.
pub(crate) fn is_pipe(input: &Path) -> bool {
    is_stdin(input) || !input.is_file()
}

/// The ID of a process that has the file open for writing. Only Linux tells, and only of the
/// processes that this user may inspect.
fn writer_of(file: FileId) -> Option<String> {
    // The link of a descriptor has the permissions that it was opened with.
    let writes = |descriptor: &fs::DirEntry| {
        descriptor.metadata().is_ok_and(|link| !link.permissions().readonly())
            && fs::metadata(descriptor.path()).is_ok_and(|target| identity(&target) == file)
    };
    let processes = fs::read_dir("/proc").ok().filter(|_| cfg!(target_os = "linux"))?;
    processes
        .flatten()
        .filter_map(|process| process.file_name().into_string().ok())
        .filter(|name| name.bytes().all(|byte| byte.is_ascii_digit()))
        .find(|id| {
            fs::read_dir(format!("/proc/{id}/fd"))
                .is_ok_and(|open| open.flatten().any(|descriptor| writes(&descriptor)))
        })
}
