//! Appends lines to a file, or to stdout, without repeating those that a killed run had written.
//!
//! Such a run may have got further than its checkpoint says. The same input gives the same lines,
//! so they are compared with the file's and passed over while they match. Nothing is truncated.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::error::{JobError, write_error};
use super::output::Readers;
use crate::logs::source::read_at;

/// Opens `path` for appending, and ends its last line if that was cut.
pub(super) fn open(path: &Path, readers: &Readers) -> io::Result<File> {
    let mut file = open_as_it_is(path, readers)?;
    if ends_mid_line(path)? {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

fn open_as_it_is(path: &Path, readers: &Readers) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o666 & readers.mode(None));
    let file = options.create(true).append(true).open(path)?;
    readers.restrict(&file).map(|()| file)
}

fn ends_mid_line(path: &Path) -> io::Result<bool> {
    let metadata = path.metadata()?;
    let Some(last) = metadata.len().checked_sub(1).filter(|_| metadata.is_file()) else {
        return Ok(false);
    };
    Ok(read_at(&mut File::open(path)?, last, 1)? != b"\n")
}

pub(super) struct Appender<'a> {
    /// `None` for stdout.
    path: Option<&'a Path>,
    writer: Box<dyn Write + 'a>,
    /// The same file, if it is a regular one.
    file: Option<File>,
    /// What the file has past the checkpoint, and this run has not yet come to.
    written: Option<BufReader<File>>,
    buffer: Vec<u8>,
}

impl<'a> Appender<'a> {
    pub(super) fn stream(writer: Box<dyn Write + 'a>) -> Self {
        Self { path: None, writer, file: None, written: None, buffer: Vec::new() }
    }

    /// `resume` is the file's length at the checkpoint.
    pub(super) fn file(
        path: &'a Path,
        resume: Option<u64>,
        readers: &Readers,
    ) -> Result<Self, JobError> {
        let start = || {
            let len = path.metadata().map_or(0, |metadata| metadata.len());
            let (file, written) = match resume.filter(|resume| *resume < len) {
                Some(resume) => {
                    let mut written = BufReader::new(File::open(path)?);
                    written.seek(SeekFrom::Start(resume))?;
                    (open_as_it_is(path, readers)?, Some(written))
                }
                None => (open(path, readers)?, None),
            };
            let regular = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
            Ok(Self { path: Some(path), file: regular, written, ..Self::stream(Box::new(file)) })
        };
        start().map_err(write_error(Some(path)))
    }

    pub(super) fn line(&mut self, line: String) -> Result<(), JobError> {
        self.push((line + "\n").as_bytes()).map_err(write_error(self.path))
    }

    /// How many bytes wait for [`flush`](Self::flush).
    pub(super) fn waiting(&self) -> usize {
        self.buffer.len()
    }

    pub(super) fn restrict(&self, readers: &Readers) -> Result<(), JobError> {
        self.file.iter().try_for_each(|file| readers.restrict(file)).map_err(write_error(self.path))
    }

    fn push(&mut self, mut line: &[u8]) -> io::Result<()> {
        if let (Some(written), Some(path)) = (&mut self.written, self.path) {
            let mut old = Vec::new();
            written.take(line.len() as u64).read_to_end(&mut old)?;
            match line.strip_prefix(&*old) {
                Some([]) => return Ok(()),
                Some(rest) => line = rest,
                None => self.buffer.extend(ends_mid_line(path)?.then_some(b'\n')),
            }
            self.written = None;
        }
        self.buffer.write_all(line)
    }

    /// Whether the file has lines of a killed run that have yet to be passed over.
    pub(super) fn is_behind(&mut self) -> bool {
        self.written
            .as_mut()
            .is_some_and(|written| written.fill_buf().is_ok_and(|rest| !rest.is_empty()))
    }

    pub(super) fn flush(&mut self) -> Result<(), JobError> {
        let written = self.writer.write_all(&self.buffer).and_then(|()| self.writer.flush());
        self.buffer.clear();
        written.map_err(write_error(self.path))
    }

    /// Waits for the lines so far to reach the disk, and says where they end.
    pub(super) fn sync(&mut self) -> Result<Option<u64>, JobError> {
        self.flush()?;
        let end = self.file.as_ref().map(|file| {
            file.sync_data()?;
            self.written.as_mut().map_or(Ok(file.metadata()?.len()), Seek::stream_position)
        });
        end.transpose().map_err(write_error(self.path))
    }
}
