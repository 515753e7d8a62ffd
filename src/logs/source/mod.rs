//! An input as plain UTF-8: decompressed and transcoded by what its first bytes say, or else one
//! range of its lines.

mod codec;
mod members;

use super::detect::{HEAD, layout};
use super::error::LogError;
use super::options::Format;
use crate::encoding::Encoding;
use crate::encoding::read::{Peek, Utf8Reader};
use codec::Compression;
use members::Members;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::ops::Range;

/// Gives its input with any compression undone.
struct Decompressor<R> {
    input: Peek<R>,
    detected: bool,
    members: Option<Box<Members>>,
    warnings: Vec<String>,
}

impl<R: Read> Read for Decompressor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.detected {
            self.members = self.input.detect(Compression::detect)?.map(Members::new).transpose()?;
            self.detected = true;
        }
        match &mut self.members {
            Some(members) => members.read(&mut self.input, buffer, &mut self.warnings),
            None => self.input.read(buffer),
        }
    }
}

pub(super) struct Source<R> {
    text: Utf8Reader<Decompressor<Take<R>>>,
    /// The offset of the first byte that it gives.
    pub(super) start: u64,
    /// Whether its first bytes may decide the format.
    pub(super) detect: bool,
}

impl<R: Read> Source<R> {
    pub(super) fn whole(input: R) -> Self {
        let input = Peek::new(input.take(u64::MAX));
        let input = Decompressor { input, detected: false, members: None, warnings: Vec::new() };
        Self { text: Utf8Reader::new(input), start: 0, detect: true }
    }

    pub(super) fn get_mut(&mut self) -> &mut R {
        self.text.input.inner.input.inner.get_mut()
    }

    /// The warnings since the last call, each with the name of the input if it has one.
    pub(super) fn warnings(&mut self, file: Option<&str>) -> Vec<String> {
        let name = file.map_or(String::new(), |file| format!("{file}: "));
        self.text.input.inner.warnings.drain(..).map(|warning| name.clone() + &warning).collect()
    }

    pub(super) fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.text.read(buffer)
    }
}

impl<R: Read + Seek> Source<R> {
    /// The lines that start in `range`.
    pub(super) fn range(
        mut input: R,
        range: Range<u64>,
        mut format: Format,
    ) -> Result<Self, LogError> {
        require_plain(&mut input)?;
        if format == Format::Auto {
            let head = read_at(&mut input, 0, HEAD as u64).map_err(LogError::Read)?;
            format = layout(&head).unwrap_or(format);
        }
        if !matches!(format, Format::Auto | Format::Lines) {
            return Err(LogError::unsplittable(format_args!("{format} records can span lines")));
        }
        let lines = whole_lines(&mut input, range).map_err(LogError::Read)?;
        Self::plain(input, lines)
    }

    pub(super) fn resume(mut input: R, offset: u64, format: Format) -> Result<Self, LogError> {
        if format == Format::Array {
            return Err(LogError::unsplittable("an array is read from its first bracket"));
        }
        require_plain(&mut input)?;
        Self::plain(input, offset..u64::MAX)
    }

    /// Exactly the bytes in `range`, with nothing detected.
    fn plain(mut input: R, range: Range<u64>) -> Result<Self, LogError> {
        input.seek(SeekFrom::Start(range.start)).map_err(LogError::Read)?;
        let mut text = Self::whole(input).text;
        (text.encoding, text.input.inner.detected) = (Some(Encoding::Utf8), true);
        text.input.inner.input.inner.set_limit(range.end.saturating_sub(range.start));
        Ok(Self { text, start: range.start, detect: false })
    }
}

/// Up to `len` bytes from `offset` on.
pub(super) fn read_at(
    input: &mut (impl Read + Seek),
    offset: u64,
    len: u64,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(len as usize);
    input.seek(SeekFrom::Start(offset))?;
    input.take(len).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn require_plain(input: &mut (impl Read + Seek)) -> Result<(), LogError> {
    input.rewind().map_err(LogError::Read)?;
    let mut input = Peek::new(input);
    match input
        .detect(Compression::detect)
        .and_then(|format| Ok((format, input.detect(Encoding::detect)?)))
    {
        Ok((Some(format), _)) => {
            Err(LogError::unsplittable(format_args!("it is compressed with {format}")))
        }
        Ok((_, Encoding::Utf16(_))) => Err(LogError::unsplittable("it is UTF-16")),
        // `WouldBlock` is a live file with too little in it to tell.
        Err(error) if error.kind() != io::ErrorKind::WouldBlock => Err(LogError::Read(error)),
        _ => Ok(()),
    }
}

/// The bytes of the lines that start in `range`.
fn whole_lines(input: &mut (impl Read + Seek), range: Range<u64>) -> io::Result<Range<u64>> {
    let len = input.seek(SeekFrom::End(0))?;
    // The first line start from `offset` on, looking no further than `limit`.
    let mut line_start = |offset: u64, limit: u64| {
        if !(1..len).contains(&offset) {
            return Ok(offset.min(len));
        }
        input.seek(SeekFrom::Start(offset - 1))?;
        let mut bytes = BufReader::new(input.take(limit.saturating_sub(offset - 1)));
        bytes.skip_until(b'\n').map(|skipped| offset - 1 + skipped as u64)
    };
    let start = line_start(range.start, range.end)?;
    Ok(start..if start < range.end { line_start(range.end, len)? } else { start })
}
