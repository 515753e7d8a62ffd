//! An input as plain UTF-8: decompressed and transcoded by what its first bytes say, or else one
//! range of its lines.

#[cfg(any(feature = "gzip", feature = "zstd"))]
mod codec;
#[cfg(any(feature = "gzip", feature = "zstd"))]
mod members;
mod utf16;

use super::detect::{HEAD, layout};
use super::{Format, LogError};
use std::collections::VecDeque;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use utf16::Utf16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Gzip,
    Zstd,
    Utf16,
}

/// What each encoding starts with. UTF-16 without a byte order mark is known by its first record.
const SIGNATURES: &[(&[u8], Encoding)] = &[
    (b"\x1f\x8b", Encoding::Gzip),
    (b"\x28\xb5\x2f\xfd", Encoding::Zstd),
    (b"\x50\x2a\x4d\x18", Encoding::Zstd),
    (b"\xff\xfe", Encoding::Utf16),
    (b"\xfe\xff", Encoding::Utf16),
    (b"{\0\"\0", Encoding::Utf16),
    (b"\0{\0\"", Encoding::Utf16),
];

/// A reader whose first bytes can be looked at.
struct Head<R> {
    input: R,
    bytes: Vec<u8>,
}

impl<R: Read> Head<R> {
    fn new(input: R) -> Self {
        Self { input, bytes: Vec::new() }
    }

    /// Reads no more than it must, since a live stream's next byte may be long in coming.
    fn encoding(&mut self) -> io::Result<Option<Encoding>> {
        loop {
            if let Some((_, encoding)) = SIGNATURES.iter().find(|(start, _)| self.bytes == *start) {
                return Ok(Some(*encoding));
            }
            let mut byte = [0];
            if !SIGNATURES.iter().any(|(start, _)| start.starts_with(&self.bytes))
                || self.input.read(&mut byte)? == 0
            {
                return Ok(None);
            }
            self.bytes.extend(byte);
        }
    }
}

impl<R: Read> Read for Head<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.bytes.is_empty() {
            return self.input.read(buffer);
        }
        let len = self.bytes.as_slice().read(buffer)?;
        self.bytes.drain(..len);
        Ok(len)
    }
}

/// The input with any compression undone.
struct Inflated<R> {
    input: Head<R>,
    sniffed: bool,
    #[cfg(any(feature = "gzip", feature = "zstd"))]
    members: Option<Box<members::Members>>,
    warnings: Vec<String>,
}

impl<R: Read> Read for Inflated<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.sniffed {
            match self.input.encoding()? {
                #[cfg(feature = "gzip")]
                Some(Encoding::Gzip) => self.members = Some(members::Members::new(codec::gzip)?),
                #[cfg(feature = "zstd")]
                Some(Encoding::Zstd) => self.members = Some(members::Members::new(codec::zstd)?),
                None | Some(Encoding::Utf16) => {}
                #[allow(unreachable_patterns)]
                Some(encoding) => {
                    let name = if encoding == Encoding::Gzip { "gzip" } else { "zstd" };
                    let message =
                        format!("it is {name}, and this build lacks the `{name}` feature");
                    return Err(io::Error::new(io::ErrorKind::Unsupported, message));
                }
            }
            self.sniffed = true;
        }
        #[cfg(any(feature = "gzip", feature = "zstd"))]
        if let Some(members) = &mut self.members {
            return members.read(&mut self.input, buffer, &mut self.warnings);
        }
        self.input.read(buffer)
    }
}

pub(super) struct Source<R> {
    input: Head<Inflated<R>>,
    sniffed: bool,
    /// With the text that is decoded and not yet given.
    utf16: Option<(Utf16, VecDeque<u8>)>,
    /// The offset of the first byte that it gives.
    pub(super) start: u64,
    /// Whether its first bytes may decide the format.
    pub(super) detect: bool,
    /// In a range, how many more bytes it gives before the next newline ends it, or that it has ended.
    left: Option<Left>,
}

#[derive(Clone, Copy)]
enum Left {
    Bytes(u64),
    Nothing,
}

impl<R: Read> Source<R> {
    pub(super) fn whole(input: R) -> Self {
        Self::new(input, false, 0)
    }

    fn new(input: R, sniffed: bool, start: u64) -> Self {
        let inflated = Inflated {
            input: Head::new(input),
            sniffed,
            #[cfg(any(feature = "gzip", feature = "zstd"))]
            members: None,
            warnings: Vec::new(),
        };
        Self {
            input: Head::new(inflated),
            sniffed,
            utf16: None,
            start,
            detect: !sniffed,
            left: None,
        }
    }

    pub(super) fn get_mut(&mut self) -> &mut R {
        &mut self.input.input.input.input
    }

    /// The warnings since the last call, each with the name of the input if it has one.
    pub(super) fn warnings(&mut self, file: Option<&str>) -> Vec<String> {
        let named = |warning| file.map_or(String::new(), |file| format!("{file}: ")) + warning;
        std::mem::take(&mut self.input.input.warnings)
            .iter()
            .map(|text| named(text.as_str()))
            .collect()
    }

    pub(super) fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.sniffed {
            if self.input.encoding()? == Some(Encoding::Utf16) {
                self.utf16 = Utf16::detect(&self.input.bytes).map(|utf16| (utf16, VecDeque::new()));
            }
            self.sniffed = true;
        }
        if let Some((utf16, ready)) = &mut self.utf16 {
            while ready.is_empty() {
                let (len, mut text) = (self.input.read(buffer)?, Vec::new());
                utf16.decode(&buffer[..len], &mut text);
                *ready = text.into();
                if len == 0 {
                    break;
                }
            }
            return ready.read(buffer);
        }
        match self.left {
            None => self.input.read(buffer),
            Some(Left::Nothing) => Ok(0),
            Some(Left::Bytes(left)) => {
                let len = self.input.read(buffer)?;
                let certain = left.min(len as u64) as usize;
                let end = memchr::memchr(b'\n', &buffer[certain..len]).map(|at| certain + at + 1);
                self.left = Some(end.map_or(Left::Bytes(left - certain as u64), |_| Left::Nothing));
                Ok(end.unwrap_or(len))
            }
        }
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
            let mut head = Vec::new();
            let read =
                input.rewind().and_then(|()| (&mut input).take(HEAD as u64).read_to_end(&mut head));
            read.map_err(LogError::Read)?;
            format = layout(&head).unwrap_or(format);
        }
        if !matches!(format, Format::Auto | Format::Lines) {
            return Err(LogError::unsplittable(format_args!("{format} records can span lines")));
        }
        let start = first_line(&mut input, &range).map_err(LogError::Read)?;
        let left = range.end.checked_sub(start).and_then(|len| len.checked_sub(1));
        let left = Some(left.map_or(Left::Nothing, Left::Bytes));
        Ok(Self { left, ..Self::new(input, true, start) })
    }

    pub(super) fn resume(mut input: R, offset: u64, format: Format) -> Result<Self, LogError> {
        if format == Format::Array {
            return Err(LogError::unsplittable("an array is read from its first bracket"));
        }
        require_plain(&mut input)?;
        input.seek(SeekFrom::Start(offset)).map_err(LogError::Read)?;
        Ok(Self::new(input, true, offset))
    }
}

fn require_plain(input: &mut (impl Read + Seek)) -> Result<(), LogError> {
    let encoding = input.rewind().and_then(|()| Head::new(&mut *input).encoding());
    let reason = match encoding {
        Ok(None) => return Ok(()),
        // A live file with too little in it to tell.
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => return Ok(()),
        Err(error) => return Err(LogError::Read(error)),
        Ok(Some(Encoding::Gzip)) => "it is compressed with gzip",
        Ok(Some(Encoding::Zstd)) => "it is compressed with zstd",
        Ok(Some(Encoding::Utf16)) => "it is UTF-16",
    };
    Err(LogError::unsplittable(reason))
}

/// Seeks to the first line that starts in `range`, or to where none can.
fn first_line(input: &mut (impl Read + Seek), range: &Range<u64>) -> io::Result<u64> {
    let len = input.seek(SeekFrom::End(0))?;
    let mut start = range.start.min(len);
    if (1..len).contains(&start) {
        input.seek(SeekFrom::Start(start - 1))?;
        let mut before = io::BufReader::new(input.take(range.end.saturating_sub(start - 1)));
        start = start - 1 + io::BufRead::skip_until(&mut before, b'\n')? as u64;
    }
    input.seek(SeekFrom::Start(start))
}
