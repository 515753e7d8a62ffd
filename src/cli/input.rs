//! Opens a file or stdin, and names it in errors.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cli::outcome::Stop;
use crate::cli::terminal;
use crate::encoding::lacks_bom;
use crate::encoding::read::Peek;

/// How much to read at a time: enough to hide the system call, little enough to stay in cache.
pub const BLOCK_SIZE: usize = 64 << 10;

/// An open source of text. Reading it fails if it is binary data, such as gzip.
pub struct Input {
    pub(super) name: String,
    size: Option<u64>,
    pub(super) reader: Peek<Box<dyn Read + Send>>,
}

impl Input {
    /// Opens `path`, or stdin for `None` and `-`.
    pub fn open(path: Option<&Path>) -> Result<Self, Stop> {
        let Some(path) = path.filter(|path| path.as_os_str() != "-") else {
            return Self::stdin();
        };
        let name = path.display().to_string();
        let file = File::open(path).map_err(|error| read_error(&name, &error))?;
        let metadata = file.metadata().map_err(|error| read_error(&name, &error))?;
        Ok(Self {
            name,
            size: metadata.is_file().then_some(metadata.len()),
            reader: Peek::text(Box::new(file)),
        })
    }

    fn stdin() -> Result<Self, Stop> {
        static TAKEN: AtomicBool = AtomicBool::new(false);
        if TAKEN.swap(true, Ordering::Relaxed) {
            return Err(Stop::Error(
                "stdin can be read only once: name a file for all inputs but one".into(),
            ));
        }
        if io::stdin().is_terminal() {
            terminal::note("reading from the terminal; end with Ctrl-D, or see `suture --help`");
        }
        Ok(Self { name: "stdin".into(), size: None, reader: Peek::text(Box::new(io::stdin())) })
    }

    /// Lets UTF-16 without a mark be read, since the parser gives that a `failed` report.
    pub fn leave_encoding_to_parser(&mut self) -> Result<(), Stop> {
        let detected =
            self.reader.detect(|start, ended| (ended || start.len() > 1).then(|| lacks_bom(start)));
        self.reader.refuses_binary = !detected.map_err(|error| read_error(&self.name, &error))?;
        Ok(())
    }

    /// The path as given, or `stdin`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether this is a regular file of more than `limit` bytes.
    pub fn is_larger_than(&self, limit: usize) -> bool {
        self.size.is_some_and(|size| size > limit as u64)
    }

    /// Reads what has arrived, waiting only if that is nothing. Zero means the end.
    pub fn read(&mut self, block: &mut [u8]) -> Result<usize, Stop> {
        loop {
            match self.reader.read(block) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.map_err(|error| read_error(&self.name, &error)),
            }
        }
    }

    /// Reads until `block` is full or the input ends, and says how much that was.
    pub fn fill(&mut self, block: &mut [u8]) -> Result<usize, Stop> {
        let mut len = 0;
        while len < block.len() {
            match self.read(&mut block[len..])? {
                0 => break,
                more => len += more,
            }
        }
        Ok(len)
    }

    /// All that is left, or `None` if that is more than `limit` bytes.
    pub fn read_all(&mut self, limit: usize) -> Result<Option<Vec<u8>>, Stop> {
        if self.is_larger_than(limit) {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        (&mut self.reader)
            .take((limit as u64).saturating_add(1))
            .read_to_end(&mut bytes)
            .map_err(|error| read_error(&self.name, &error))?;
        Ok((bytes.len() <= limit).then_some(bytes))
    }
}

pub(super) fn read_error(name: &str, error: &io::Error) -> Stop {
    Stop::Error(format!("cannot read {name}: {error}"))
}
