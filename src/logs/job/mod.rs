//! Runs from files to files: the checks before one starts, the order in which its outputs are
//! committed, following and checkpoints.

mod append;
mod check;
mod checkpoint;
pub(crate) mod error;
mod follow;
pub(crate) mod output;
pub(crate) mod records;
mod resume;
mod rotation;
pub(crate) mod spec;
mod tail;

#[cfg(feature = "cli")]
pub(crate) use check::is_same_file;

use super::stats::Stats;
use error::{JobError, input_name, is_stdin, read_error, write_error};
use output::{OutputFile, Readers};
use spec::{Job, Observer, Progress};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

impl Job {
    /// Does the job, and gives its account. Without an `output`, the records go to `stdout`.
    ///
    /// ```no_run
    /// use json_suture::logs::{Job, LogOptions};
    ///
    /// let mut job = Job::new(LogOptions::new(), ["app.log.1.gz", "app.log"]);
    /// job.output = Some("clean.jsonl".into());
    /// let stats = job.run(std::io::sink(), |_| std::ops::ControlFlow::Continue(()))?;
    /// # Ok::<(), json_suture::logs::JobError>(())
    /// ```
    ///
    /// # Errors
    /// If a file cannot be read or written, the job would lose data, more is skipped than
    /// `max_skipped` allows, or `progress` stops it.
    pub fn run(
        &self,
        stdout: impl Write + Send,
        progress: impl FnMut(Progress<'_>) -> ControlFlow<()> + Send,
    ) -> Result<Stats, JobError> {
        let (size, mut observer) = (check::check_inputs(self)?, Observer(Box::new(progress)));
        let replaces_input = check::check_outputs(self)?;
        // A pipe is followed by reading it.
        if self.appends() && size.is_some() {
            return resume::run(self, Box::new(stdout), &mut observer);
        }
        let open = |path: &Path, readers: Readers| {
            let file = match self.appends() {
                true => append::open(path, &readers).map(OutputFile::direct),
                false => OutputFile::create(path, &readers),
            };
            file.map_err(write_error(Some(path)))
        };
        let mut output =
            self.output.as_deref().map(|path| open(path, Readers::anyone())).transpose()?;
        let mut rejects = self
            .rejects
            .as_deref()
            .map(|path| open(path, Readers::of(&self.inputs)))
            .transpose()?;
        let mut writer = match &mut output {
            Some(file) => self.options.writer(file),
            None => self.options.writer(stdout),
        };
        if let Some(rejects) = &mut rejects {
            writer = writer.rejects(rejects);
        }
        let mut meter = Meter { observer, done: 0, size };
        for path in &self.inputs {
            if self.inputs.len() > 1 {
                writer.set_file(&input_name(path));
            }
            let open = || File::open(path).map_err(read_error(path));
            let copied = match &self.range {
                Some(range) => writer.copy_range(Metered(open()?, &mut meter), range.clone()),
                None if is_stdin(path) => writer.copy(Metered(io::stdin(), &mut meter)),
                None => writer.copy(Metered(open()?, &mut meter)),
            };
            copied.map_err(|error| self.locate(path, error))?;
        }
        let stats = writer.finish().map_err(|error| self.locate(&self.inputs[0], error))?;
        let mut commit = |file: Option<OutputFile>, path: &Option<PathBuf>| {
            meter.advance(0)?;
            file.map_or(Ok(()), OutputFile::commit).map_err(write_error(path.as_deref()))
        };
        // The output may replace an input, so the original bytes are made safe first.
        commit(rejects, &self.rejects)?;
        if replaces_input {
            check::check_replacement(self, &self.check_skipped(stats.clone())?)?;
        }
        commit(output, &self.output)?;
        self.check_skipped(stats)
    }
}

/// Counts the bytes that are read, for the caller's callback.
struct Meter<'a> {
    observer: Observer<'a>,
    done: u64,
    size: Option<u64>,
}

impl Meter<'_> {
    fn advance(&mut self, len: usize) -> Result<(), JobError> {
        self.done += len as u64;
        self.observer.tell(Progress::Read(self.done, self.size))
    }
}

struct Metered<'a, 'b, R>(R, &'a mut Meter<'b>);

impl<R: Read> Read for Metered<'_, '_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.0.read(buffer)?;
        self.1.advance(len).map(|()| len).map_err(io::Error::other)
    }
}

impl Seek for Metered<'_, '_, File> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to).inspect(|position| self.1.done = *position)
    }
}
