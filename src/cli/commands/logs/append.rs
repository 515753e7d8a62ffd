//! Appends lines to a file, or to stdout, without repeating those that a killed run had written.
//!
//! Such a run may have got further than its checkpoint says. The same input gives the same lines,
//! so they are compared with the file's and passed over while they match. Nothing is truncated.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::files;

const BUFFER: usize = 256 << 10;

/// Opens `path` for appending, and ends its last line if that was cut.
pub fn open(path: &Path) -> io::Result<File> {
    let mut file = File::options().create(true).append(true).open(path)?;
    end_line(&mut file, path)?;
    Ok(file)
}

fn end_line(file: &mut File, path: &Path) -> io::Result<()> {
    let metadata = file.metadata()?;
    if metadata.is_file() && metadata.len() > 0 {
        let (mut reader, mut last) = (File::open(path)?, [0]);
        reader.seek(SeekFrom::End(-1))?;
        reader.read_exact(&mut last)?;
        if last != *b"\n" {
            file.write_all(b"\n")?;
        }
    }
    Ok(())
}

pub struct Appender<'a> {
    /// Nothing for stdout.
    pub path: Option<&'a Path>,
    file: Option<File>,
    /// What the file has past the checkpoint, and this run has not yet come to.
    written: Option<BufReader<File>>,
    buffer: Vec<u8>,
}

impl<'a> Appender<'a> {
    /// `resume` is the file's length at the checkpoint.
    pub fn new(path: Option<&'a Path>, resume: Option<u64>) -> io::Result<Self> {
        let mut appender = Self { path, file: None, written: None, buffer: Vec::new() };
        let Some(path) = path else { return Ok(appender) };
        let len = path.metadata().map_or(0, |metadata| metadata.len());
        if let Some(resume) = resume.filter(|resume| *resume < len) {
            let mut written = File::open(path)?;
            written.seek(SeekFrom::Start(resume))?;
            appender.written = Some(BufReader::new(written));
            appender.file = Some(File::options().append(true).open(path)?);
        } else {
            appender.file = Some(open(path)?);
        }
        Ok(appender)
    }

    pub fn line(&mut self, mut line: String) -> io::Result<()> {
        line.push('\n');
        let mut new = line.as_bytes();
        if let (Some(written), Some(file), Some(path)) =
            (&mut self.written, &mut self.file, self.path)
        {
            let mut old = Vec::new();
            written.take(new.len() as u64).read_to_end(&mut old)?;
            if old == new {
                return Ok(());
            }
            match new.strip_prefix(&*old) {
                Some(rest) => new = rest,
                None => end_line(file, path)?,
            }
            self.written = None;
        }
        self.buffer.extend_from_slice(new);
        if self.buffer.len() >= BUFFER { self.flush() } else { Ok(()) }
    }

    /// Whether the file has lines of a killed run that have yet to be passed over.
    pub fn is_behind(&mut self) -> io::Result<bool> {
        self.written.as_mut().map_or(Ok(false), |written| Ok(!written.fill_buf()?.is_empty()))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        match &mut self.file {
            _ if self.buffer.is_empty() => {}
            Some(file) => file.write_all(&self.buffer)?,
            None => {
                let mut stdout = files::stdout();
                stdout.write_all(&self.buffer).and_then(|()| stdout.flush())?;
            }
        }
        self.buffer.clear();
        Ok(())
    }

    /// Waits for the lines so far to reach the disk, and says where they end.
    pub fn sync(&mut self) -> io::Result<Option<u64>> {
        self.flush()?;
        let Some(file) = &self.file else { return Ok(None) };
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Ok(None);
        }
        file.sync_data()?;
        self.written.as_mut().map_or(Ok(metadata.len()), Seek::stream_position).map(Some)
    }
}
