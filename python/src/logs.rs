//! Log recovery, which `_logs.py` wraps. The GIL is released while a log is read.

use crate::convert::{bytes, value};
use crate::error::bad_value;
use crate::log_record::LogRecord;
use crate::memory;
use crate::options::configure;
use crate::schema;
use json_suture::logs::{self, Entry, Job, JobError, JobRecords, LogError, Progress};
use json_suture::{Cut, Options};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::io::{self, Read};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// How often a long run looks for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);

#[pyclass(frozen, module = "json_suture._native")]
pub struct LogOptions(pub logs::LogOptions);

#[pymethods]
impl LogOptions {
    #[new]
    fn new(schema: Option<&Bound<'_, PyAny>>, options: &Bound<'_, PyDict>) -> PyResult<Self> {
        let recovery = Options::new().cut(Cut::Keep);
        let recovery = schema::chosen(schema, None)?.into_iter().fold(recovery, Options::schema);
        configure(logs::LogOptions::with_options(recovery), options, &[]).map(Self)
    }

    /// The format that a file which starts with these bytes is read in.
    fn format_of(&self, start: &[u8]) -> &'static str {
        self.0.format_of(start).as_str()
    }

    /// The entries of what `read(size)` gives.
    fn records(&self, read: Py<PyAny>, rejects: bool) -> Records {
        let entries = Entries::Stream(Box::new(self.0.records(Reader(read))));
        Records { inner: Mutex::new(entries), rejects, given: 0 }
    }

    /// The entries of some files. `notify` gets each warning, and `None` at each pause while the
    /// files are followed. It ends the iteration by returning false.
    fn files(
        &self,
        py: Python<'_>,
        inputs: Vec<PathBuf>,
        follow: bool,
        rejects: bool,
        notify: Py<PyAny>,
    ) -> PyResult<Records> {
        let mut job = Job::new(self.0.clone(), inputs.into_iter().map(file_path));
        job.follow = follow;
        let (raise, raised) = mpsc::channel();
        let progress = move |progress: Progress<'_>| {
            let warning =
                if let Progress::Warning(warning) = progress { Some(warning) } else { None };
            let go_on = Python::attach(|py| {
                py.check_signals()?;
                notify.call1(py, (warning,))?.is_truthy(py)
            });
            match go_on.map_err(|error| raise.send(error)) {
                Ok(true) => ControlFlow::Continue(()),
                _ => ControlFlow::Break(()),
            }
        };
        let records = py.detach(|| job.records(progress)).map_err(job_error)?;
        Ok(Records {
            inner: Mutex::new(Entries::Files(Box::new(records), raised)),
            rejects,
            given: 0,
        })
    }

    fn copy<'py>(
        &self,
        py: Python<'py>,
        inputs: Vec<PathBuf>,
        output: PathBuf,
        rejects: Option<PathBuf>,
        threads: usize,
        force: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut job = Job::new(self.0.clone().threads(threads), inputs.into_iter().map(file_path));
        (job.output, job.rejects, job.force) = (Some(output), rejects, force);
        let (stop, (done, result)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
        let stopped = Arc::clone(&stop);
        // Only the main thread gets signals, so it waits while another works.
        std::thread::Builder::new().spawn(move || {
            drop(done.send(job.run(io::sink(), |_| match stopped.load(Ordering::Relaxed) {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            })))
        })?;
        let stats = py.detach(move || {
            loop {
                match result.recv_timeout(POLL) {
                    Err(RecvTimeoutError::Timeout) => {}
                    result => return result.map_err(bad_value)?.map_err(job_error),
                }
                if let Err(signal) = Python::attach(|py| py.check_signals()) {
                    stop.store(true, Ordering::Relaxed);
                    // Time to remove its temporary files, unless it is blocked on a pipe.
                    drop(result.recv_timeout(20 * POLL));
                    return Err(signal);
                }
            }
        })?;
        value(py, &stats.report())
    }
}

/// In Python, `-` is a file like any other.
fn file_path(path: PathBuf) -> PathBuf {
    if path.as_os_str() == "-" { Path::new(".").join(path) } else { path }
}

fn job_error(error: JobError) -> PyErr {
    match error {
        JobError::Read(path, error) | JobError::Write(Some(path), error) => os_error(error, &path),
        JobError::InputKept { .. } => {
            bad_value(format_args!("{error}; name another output, or pass force=True"))
        }
        error => bad_value(error),
    }
}

/// With a number, Python picks the subclass and sets `filename`.
fn os_error(error: io::Error, path: &Path) -> PyErr {
    let message = error.to_string();
    match error.raw_os_error().filter(|_| cfg!(unix)) {
        Some(number) => {
            let message = message.split(" (os error").next().unwrap_or_default().to_owned();
            PyOSError::new_err((number, message, path.as_os_str().to_owned()))
        }
        None => io::Error::new(error.kind(), format!("{}: {message}", path.display())).into(),
    }
}

/// A Python file's `read` method.
struct Reader(Py<PyAny>);

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = Python::attach(|py| {
            py.check_signals()?;
            let data = self.0.bind(py).call1((buffer.len(),))?;
            let data = bytes(&data)?;
            let room = buffer.get_mut(..data.len());
            room.ok_or_else(|| bad_value("read gave more than was asked"))?.copy_from_slice(&data);
            Ok::<_, PyErr>(data.len())
        });
        read.map_err(io::Error::other)
    }
}

enum Entries {
    Stream(Box<logs::Records<Reader>>),
    /// With the exceptions that the callback raised.
    Files(Box<JobRecords>, mpsc::Receiver<PyErr>),
}

impl Entries {
    fn next(&mut self) -> PyResult<Option<Entry>> {
        match self {
            Self::Stream(records) => records.next().transpose().map_err(|error| match error {
                LogError::Read(error) => error.into(),
                error => bad_value(error),
            }),
            Self::Files(records, raised) => match records.next().transpose() {
                Err(JobError::Stopped) => raised.try_recv().map_or(Ok(None), Err),
                entry => entry.map_err(job_error),
            },
        }
    }

    fn stats(&self) -> logs::Stats {
        match self {
            Self::Stream(records) => records.stats().clone(),
            Self::Files(records, _) => records.stats(),
        }
    }
}

/// Gives a `LogRecord` for each record, and a report for each reject if those were asked for.
#[pyclass(module = "json_suture._native")]
pub struct Records {
    /// Only so that the class is `Sync`: it is never locked.
    inner: Mutex<Entries>,
    rejects: bool,
    given: u64,
}

#[pymethods]
impl Records {
    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let inner = self.inner.get_mut().unwrap_or_else(PoisonError::into_inner);
        loop {
            // The account runs ahead, so it tells whether a record is waiting or needs work.
            let waiting = self.given < inner.stats().records.total();
            let entry = if waiting { inner.next() } else { py.detach(|| inner.next()) };
            return match entry? {
                None => Ok(None),
                Some(Entry::Record(record)) => {
                    self.given += 1;
                    Ok(Some(Bound::new(py, LogRecord::from(record))?.into_any()))
                }
                Some(Entry::Reject(reject)) if self.rejects => {
                    memory::for_copies(&reject.bytes)?;
                    let report = (value(py, &reject.report())?, &*reject.bytes);
                    Ok(Some(report.into_pyobject(py)?.into_any()))
                }
                Some(_) => continue,
            };
        }
    }

    fn stats<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        value(py, &self.inner.get_mut().unwrap_or_else(PoisonError::into_inner).stats().report())
    }
}
