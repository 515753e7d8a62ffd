//! An input as plain UTF-8: decompressed and transcoded by what its first bytes say, or else one
//! range of its lines.

mod ahead;
mod codec;
mod members;
mod verified;

use super::detect::{HEAD, layout};
use super::error::LogError;
use super::join::is_framed;
use super::options::{Format, LogOptions};
use super::span::{SpanFinder, last_break};
use crate::encoding::Encoding;
use crate::encoding::read::{Peek, Utf8Reader};
use members::CompressedMembers;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take};
use std::ops::Range;
use verified::{Unverified, VerifiedMembers};

pub(super) use ahead::read_ahead;
pub(super) use codec::{Compression, Encoder};

impl LogOptions {
    /// The format that an input which starts with `start` is read in. That may be compressed.
    pub fn format_of(&self, start: &[u8]) -> Format {
        let mut head = Vec::new();
        // What is not text is refused when it is read.
        let _ = Source::unverified(start).take(HEAD as u64).read_to_end(&mut head);
        layout(&head).filter(|_| self.format == Format::Auto).unwrap_or(self.format)
    }
}

/// Gives its input with any compression undone.
struct Decompressor<R> {
    input: Peek<R>,
    detected: bool,
    members: Option<Box<VerifiedMembers>>,
    /// `None` if text is not to wait for its checksum.
    unverified: Option<Unverified>,
    warnings: Vec<String>,
}

impl<R: Read> Decompressor<R> {
    fn is_compressed(&mut self) -> io::Result<bool> {
        if !self.detected {
            let members =
                self.input.detect(Compression::detect)?.map(CompressedMembers::new).transpose()?;
            self.members =
                members.map(|members| VerifiedMembers::new(members, self.unverified.clone()));
            self.detected = true;
        }
        Ok(self.members.is_some())
    }
}

impl<R: Read> Read for Decompressor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.is_compressed()?;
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
    /// It goes on in an input that starts with one of Docker's frames.
    pub(super) is_framed: bool,
    pub(super) unverified: Unverified,
}

impl<R: Read> Source<R> {
    pub(super) fn whole(input: R) -> Self {
        let input = Peek::new(input.take(u64::MAX));
        let unverified = Unverified::default();
        let input = Decompressor {
            input,
            detected: false,
            members: None,
            unverified: Some(unverified.clone()),
            warnings: Vec::new(),
        };
        Self { text: Utf8Reader::new(input), start: 0, detect: true, is_framed: false, unverified }
    }

    /// The same without waiting for checksums, for a look at the start.
    pub(super) fn unverified(input: R) -> Self {
        let mut source = Self::whole(input);
        source.text.input.inner.unverified = None;
        source
    }

    /// Sets `found` to the text that failed a checksum and overlaps `range`.
    pub(super) fn unverified_in(&self, range: Range<u64>, found: &mut Vec<Range<u64>>) {
        self.unverified.take_overlapping(range, found);
    }

    pub(super) fn get_mut(&mut self) -> &mut R {
        self.text.input.inner.input.inner.get_mut()
    }

    /// The warnings since the last call, each with the name of the input if it has one.
    pub(super) fn warnings(&mut self, file: Option<&str>) -> Vec<String> {
        let name = file.map_or(String::new(), |file| format!("{file}: "));
        self.text.input.inner.warnings.drain(..).map(|warning| name.clone() + &warning).collect()
    }

    /// Waits for the first bytes, which tell.
    pub(super) fn is_compressed(&mut self) -> io::Result<bool> {
        self.text.input.inner.is_compressed()
    }

    /// Whether its offsets are not those of its bytes. What is not text at all is an error.
    pub(super) fn is_encoded(&mut self) -> io::Result<bool> {
        Ok(self.is_compressed()? || {
            let _ = self.read(&mut [0])?;
            self.text.encoding != Some(Encoding::Utf8)
        })
    }

    /// Gives `input` as it is, with nothing detected but the format.
    pub(super) fn decoded(input: R) -> Self {
        let mut source = Self::whole(input);
        let text = &mut source.text;
        text.encoding = Some(Encoding::Utf8);
        (text.input.refuses_binary, text.input.inner.detected) = (false, true);
        source
    }

    /// Exactly the bytes in `range`, with nothing detected. `input` is at the first of them.
    pub(super) fn plain(input: R, range: Range<u64>) -> Self {
        let mut source = Self { start: range.start, detect: false, ..Self::decoded(input) };
        source.text.input.inner.input.inner.set_limit(range.end.saturating_sub(range.start));
        source
    }
}

/// Docker's frames would be refused as binary data.
fn allow_frames(input: &mut Peek<impl Read>) -> io::Result<()> {
    if input.refuses_binary {
        input.refuses_binary =
            !input.detect(|start, ended| is_framed(start).or(ended.then_some(false)))?;
    }
    Ok(())
}

impl<R: Read> Read for Source<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        allow_frames(&mut self.text.input)?;
        self.text.read(buffer)
    }
}

impl<R: Read + Seek> Source<R> {
    pub(super) fn resume(mut input: R, offset: u64, format: Format) -> Result<Self, LogError> {
        if format == Format::Array {
            return Err(LogError::unsplittable("an array is read from its first bracket"));
        }
        require_plain(&mut input)?;
        let head =
            if offset > 0 { read_at(&mut input, 0, 5).unwrap_or_default() } else { Vec::new() };
        let is_framed = is_framed(&head) == Some(true);
        input.seek(SeekFrom::Start(offset)).map_err(LogError::Read)?;
        Ok(Self { is_framed, ..Self::plain(input, offset..u64::MAX) })
    }
}

/// Moves `input` to the lines that start in `range`, and gives their bytes' range. All lines of a
/// record that spans several go with its first.
pub(super) fn lines_in(
    input: &mut (impl Read + Seek),
    range: Range<u64>,
    options: &LogOptions,
) -> Result<Range<u64>, LogError> {
    let mut format = options.format;
    require_plain(input)?;
    if format == Format::Auto {
        let head = read_at(input, 0, HEAD as u64).map_err(LogError::Read)?;
        format = layout(&head).unwrap_or(format);
    }
    if !matches!(format, Format::Auto | Format::Lines) {
        return Err(LogError::unsplittable(format_args!("{format} records can span lines")));
    }
    let mut lines = whole_lines(input, range).map_err(LogError::Read)?;
    if format == Format::Auto && !lines.is_empty() {
        for end in [&mut lines.start, &mut lines.end] {
            *end = past_span(input, *end, options).map_err(LogError::Read)?;
        }
    }
    input.seek(SeekFrom::Start(lines.start)).map_err(LogError::Read)?;
    Ok(lines)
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
    let mut input = Peek::text(input);
    let detected = input.detect(Compression::detect).and_then(|format| match format {
        Some(_) => Ok((format, Encoding::Utf8)),
        // An empty read is enough to refuse what is not text.
        None => allow_frames(&mut input)
            .and_then(|()| input.read(&mut []))
            .and_then(|_| Ok((None, input.detect(Encoding::by_bom)?))),
    });
    match detected {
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

/// The line start `offset`, or the end of the record that spans it if there is one. The ranges on
/// both sides of an offset get the same answer, so each line is in one of them.
fn past_span(input: &mut (impl Read + Seek), offset: u64, options: &LogOptions) -> io::Result<u64> {
    let (len, mut reach) = (input.seek(SeekFrom::End(0))?, 4096);
    while (1..len).contains(&offset) {
        let (from, to) = (offset.saturating_sub(reach), offset.saturating_add(reach).min(len));
        let (bytes, at) = (read_at(input, from, to - from)?, (offset - from) as usize);
        // No record reaches further than the limit, so the window need not either.
        let is_enough = reach > options.max_record_size as u64 || to - from == len;
        reach *= 4;
        let Some(before) = bytes.get(..=at) else { break };
        let first_line = memchr::memchr(b'\n', before).filter(|_| is_enough).map(|at| at + 1);
        let Some(start) = last_break(before).or((from == 0).then_some(0)).or(first_line) else {
            if is_enough { break } else { continue }
        };
        let end = if to == len {
            bytes.len()
        } else {
            memchr::memrchr(b'\n', &bytes).map_or(0, |at| at + 1)
        };
        let (lines, at) = (&bytes[start..end.max(start)], at - start);
        if is_enough || to == len || SpanFinder::new(options).settled(lines, 0) >= at {
            return Ok(from + (start + SpanFinder::new(options).skip_to(lines, at)) as u64);
        }
    }
    Ok(offset)
}
