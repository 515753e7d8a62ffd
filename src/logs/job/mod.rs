//! Runs from files to files: the checks before one starts, the order in which its outputs are
//! committed, following and checkpoints.

mod append;
mod check;
mod checkpoint;
pub(crate) mod error;
mod follow;
mod inputs;
mod names;
pub(crate) mod output;
pub(crate) mod records;
pub(crate) mod replace;
mod resume;
pub(crate) mod spec;

#[cfg(feature = "cli")]
pub(crate) use check::is_same_file;

use super::stats::Stats;
use super::writer::BoxedWrite;
use error::{JobError, input_name, is_stdin, read_error, write_error};
use output::{OutputFile, Readers};
use replace::{Guard, is_pipe};
use spec::{Job, Observer, Progress};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::path::Path;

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
        self.expanded()?.run_expanded(
            Box::new(stdout),
            Observer(Box::new(progress)),
            self.names_files(),
        )
    }

    fn run_expanded(
        &self,
        stdout: BoxedWrite<'_>,
        mut observer: Observer,
        names_files: bool,
    ) -> Result<Stats, JobError> {
        let size = check::check_inputs(self)?;
        check::check_outputs(self)?;
        // A pipe is followed by reading it.
        if self.appends() && size.is_some() {
            return resume::run(self, stdout, &mut observer);
        }
        let readers = Readers::of(&self.inputs);
        let open = |path: &Path| {
            let file = match self.appends() {
                true => append::open(path, &readers).map(OutputFile::direct),
                false => OutputFile::create(path, &readers),
            };
            file.map_err(write_error(Some(path)))
        };
        let mut output = self.output.as_deref().map(open).transpose()?;
        let mut rejects = self.rejects.as_deref().map(open).transpose()?;
        let replaced = self.output.as_deref().filter(|_| !self.appends());
        let guard = replaced.map(|path| Guard::new(path, &self.inputs, self.force));
        let mut writer = match &mut output {
            Some(file) => self.options.writer(file),
            None => self.options.writer(stdout),
        };
        if let Some(rejects) = &mut rejects {
            writer = writer.rejects(rejects);
        }
        let mut meter = Meter { observer, done: 0, size, guard, is_pipe: false };
        for path in &self.inputs {
            if names_files {
                writer.set_file(&input_name(path));
            }
            meter.is_pipe = is_pipe(path);
            let open = || File::open(path).map_err(read_error(path));
            let copied = match &self.range {
                Some(range) => writer.copy_range(Metered(open()?, &mut meter), range.clone()),
                None if is_stdin(path) => writer.copy(Metered(io::stdin(), &mut meter)),
                None => writer.copy(Metered(open()?, &mut meter)),
            };
            copied.map_err(|error| self.locate(path, error))?;
        }
        let (stats, losses) =
            writer.finish_with_losses().map_err(|error| self.locate(&self.inputs[0], error))?;
        let loss = losses.any(&stats.warnings, rejects.as_ref().is_some_and(OutputFile::is_stored));
        let replaces_input = meter.guard.as_mut().is_some_and(Guard::is_input);
        // The output may replace an input, so the original bytes are made safe first.
        if let Some((mut file, path)) = rejects.zip(self.rejects.as_deref()) {
            meter.advance(0)?;
            let kept = if replaces_input { file.keep_old(path) } else { Ok(()) };
            kept.and_then(|()| file.commit()).map_err(write_error(Some(path)))?;
        }
        if replaces_input {
            self.check_skipped(stats.clone())?;
        }
        if let Some((file, path)) = output.zip(self.output.as_deref()) {
            meter.advance(0)?;
            let committed = match meter.guard {
                Some(guard) => guard.commit(file, loss),
                None => file.commit().map(Ok),
            };
            committed.map_err(write_error(Some(path)))?.map_err(|kept| JobError::InputKept {
                path: path.into(),
                reason: kept.to_string(),
            })?;
        }
        self.check_skipped(stats)
    }
}

/// Counts the bytes that are read, for the caller's callback, and shows a pipe's to the guard.
struct Meter<'a> {
    observer: Observer<'a>,
    done: u64,
    size: Option<u64>,
    guard: Option<Guard>,
    /// Whether the input under way is one.
    is_pipe: bool,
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
        if let Some(guard) = self.1.guard.as_mut().filter(|_| self.1.is_pipe) {
            guard.piped(&buffer[..len]);
        }
        self.1.advance(len).map(|()| len).map_err(io::Error::other)
    }
}

impl Seek for Metered<'_, '_, File> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to).inspect(|position| self.1.done = *position)
    }
}
