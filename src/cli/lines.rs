//! Reads JSON Lines requests in bounded memory, as editors and shells save them.

use std::io::{self, BufRead, BufReader, Read};

use crate::cli::input::{BLOCK_SIZE, Input, read_error};
use crate::cli::outcome::Stop;
use crate::cli::output::Output;
use crate::encoding::read::Utf8Reader;
use crate::encoding::without_bom;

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
    let failed = |error| read_error(&input.name, &error);
    let mut reader = BufReader::with_capacity(BLOCK_SIZE, Utf8Reader::new(&mut input.reader));
    let mut line = Vec::new();
    for number in 1.. {
        if memchr::memchr(b'\n', reader.buffer()).is_none() {
            output.flush()?;
        }
        read_line(&mut reader, limit.saturating_add(1), &mut line).map_err(failed)?;
        // On any line, since `cat` joins files that each start with a mark.
        let bytes = without_bom(&line).trim_ascii_end();
        if line.is_empty() {
            break;
        } else if line.len() > limit && !line.ends_with(b"\n") {
            reader.skip_until(b'\n').map_err(failed)?;
            each(Line { number, bytes: None }, output)?;
        } else if !bytes.is_empty() {
            each(Line { number, bytes: Some(bytes) }, output)?;
        }
    }
    output.flush()
}

/// Reads a line, or its first `most` bytes. Left to itself, `line` could grow to twice that size.
fn read_line(reader: &mut impl BufRead, most: usize, line: &mut Vec<u8>) -> io::Result<()> {
    line.clear();
    loop {
        let step = (line.len() / 4).max(BLOCK_SIZE).min(most - line.len());
        line.try_reserve_exact(step)?;
        if reader.take(step as u64).read_until(b'\n', line)? == 0 || line.ends_with(b"\n") {
            return Ok(());
        }
    }
}
