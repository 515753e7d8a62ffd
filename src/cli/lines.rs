//! Reads JSON Lines requests in bounded memory, as editors and shells save them.

use crate::cli::input::{BLOCK_SIZE, Input};
use crate::cli::outcome::Stop;
use crate::cli::output::Output;

/// A line that is not blank.
pub struct Line<'a> {
    /// From 1, counting blank lines too.
    pub number: usize,
    /// Without its line ending or byte order mark; `None` if the line is over the limit.
    pub bytes: Option<&'a [u8]>,
}

/// Calls `each` for every line of `input`. `output` is flushed before every read, so that a caller
/// who waits for the answer to one line before sending the next does not deadlock.
pub fn for_each(
    input: &mut Input,
    limit: usize,
    output: &mut Output,
    mut each: impl FnMut(Line<'_>, &mut Output) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut buffer = LineBuffer { limit, number: 0, held: Vec::new(), over_limit: false };
    let mut block = vec![0; BLOCK_SIZE];
    input.decode();
    while let length @ 1.. = input.read(&mut block)? {
        let mut rest = &block[..length];
        while let Some(end) = memchr::memchr(b'\n', rest) {
            buffer.hold(&rest[..end]);
            buffer.end_line(|line| each(line, output))?;
            rest = &rest[end + 1..];
        }
        buffer.hold(rest);
        output.flush()?;
    }
    buffer.end_line(|line| each(line, output))?;
    output.flush()
}

struct LineBuffer {
    limit: usize,
    number: usize,
    held: Vec<u8>,
    over_limit: bool,
}

impl LineBuffer {
    fn hold(&mut self, bytes: &[u8]) {
        self.over_limit |= self.held.len() + bytes.len() > self.limit;
        if !self.over_limit {
            self.held.extend_from_slice(bytes);
        }
    }

    fn end_line(&mut self, each: impl FnOnce(Line<'_>) -> Result<(), Stop>) -> Result<(), Stop> {
        self.number += 1;
        // On any line, since `cat` joins files that each start with a mark.
        let bytes =
            self.held.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.held).trim_ascii_end();
        if self.over_limit || !bytes.is_empty() {
            each(Line { number: self.number, bytes: (!self.over_limit).then_some(bytes) })?;
        }
        self.held.clear();
        self.over_limit = false;
        Ok(())
    }
}
