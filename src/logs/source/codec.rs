//! The compressed formats behind one interface. Its decoders keep what they decoded before an error.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// The most memory that an xz stream may ask for. `xz -9` needs 65 MiB.
#[cfg(feature = "xz")]
const XZ_MEMORY: u64 = 256 << 20;

/// What follows the first byte of a zstd frame that holds no data.
const ZSTD_SKIPPABLE: &[u8] = b"\x2a\x4d\x18";

named_enum! {
    /// A compressed format. Its name is also that of the Cargo feature that it needs.
    pub enum Compression {
        Gzip = "gzip",
        Zstd = "zstd",
        Xz = "xz",
        Bzip2 = "bzip2",
    }
}

impl Compression {
    /// The compression, if any, of an input that begins with `start`. `None` if that takes more bytes.
    pub(super) fn detect(start: &[u8], ended: bool) -> Option<Option<Self>> {
        let found = Self::ALL.iter().copied().find(|format| format.starts_member(start));
        let may_match = Self::ALL.iter().any(|format| format.magic().starts_with(start))
            || matches!(start, [0x50..=0x5f, rest @ ..] if ZSTD_SKIPPABLE.starts_with(rest));
        (found.is_some() || ended || !may_match).then_some(found)
    }

    /// The compression that a file's extension stands for.
    pub(in crate::logs) fn of_path(path: &Path) -> Option<Self> {
        match &*path.extension()?.to_str()?.to_ascii_lowercase() {
            "gz" | "gzip" => Some(Self::Gzip),
            "zst" | "zstd" => Some(Self::Zstd),
            "xz" => Some(Self::Xz),
            "bz2" | "bzip2" => Some(Self::Bzip2),
            _ => None,
        }
    }

    /// What each member starts with.
    pub(super) fn magic(self) -> &'static [u8] {
        match self {
            Self::Gzip => b"\x1f\x8b\x08",
            Self::Zstd => b"\x28\xb5\x2f\xfd",
            Self::Xz => b"\xfd7zXZ\0",
            Self::Bzip2 => b"BZh",
        }
    }

    /// Whether a member starts here, or a frame that zstd's decoder knows how to skip.
    pub(super) fn starts_member(self, bytes: &[u8]) -> bool {
        bytes.starts_with(self.magic())
            || self == Self::Zstd
                && matches!(bytes, [0x50..=0x5f, rest @ ..] if rest.starts_with(ZSTD_SKIPPABLE))
    }

    /// Enough input for a header and a first block, before whose end zstd and bzip2 give no text.
    pub(super) fn first_block(self) -> usize {
        if self == Self::Bzip2 { 1 << 20 } else { 132 << 10 }
    }

    pub(super) fn codec(self) -> io::Result<Box<dyn Codec>> {
        match self {
            #[cfg(feature = "gzip")]
            Self::Gzip => Ok(Box::new(flate2::Decompress::new_gzip(15))),
            #[cfg(feature = "zstd")]
            Self::Zstd => {
                Ok(Box::new(Zstd { decoder: zstd::stream::raw::Decoder::new()?, wanted: 1 }))
            }
            #[cfg(feature = "xz")]
            Self::Xz => Ok(Box::new(liblzma::stream::Stream::new_stream_decoder(XZ_MEMORY, 0)?)),
            #[cfg(feature = "bzip2")]
            Self::Bzip2 => Ok(Box::new(bzip2::Decompress::new(false))),
            #[allow(unreachable_patterns)]
            _ => Err(self.missing_feature()),
        }
    }

    /// Compresses into `file`, at the default level of the format's own command.
    #[allow(unused_variables, reason = "a build may have no format")]
    pub(in crate::logs) fn encoder(self, file: File) -> io::Result<Box<dyn Encoder>> {
        match self {
            #[cfg(feature = "gzip")]
            Self::Gzip => Ok(Box::new(flate2::write::GzEncoder::new(file, Default::default()))),
            #[cfg(feature = "zstd")]
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Ok(Box::new(encoder))
            }
            #[cfg(feature = "xz")]
            Self::Xz => Ok(Box::new(liblzma::write::XzEncoder::new(file, 6))),
            #[cfg(feature = "bzip2")]
            Self::Bzip2 => {
                Ok(Box::new(bzip2::write::BzEncoder::new(file, bzip2::Compression::best())))
            }
            #[allow(unreachable_patterns)]
            _ => Err(self.missing_feature()),
        }
    }

    fn missing_feature(self) -> io::Error {
        let message = format!("it is {self}, and this build lacks the `{self}` feature");
        io::Error::new(io::ErrorKind::Unsupported, message)
    }
}

/// A compressor whose last bytes are written by [`end`](Self::end), where an error is seen.
pub(in crate::logs) trait Encoder: Write + Send {
    fn end(self: Box<Self>) -> io::Result<()>;
}

macro_rules! encoders {
    ($($feature:literal => $type:ty,)+) => {$(
        #[cfg(feature = $feature)]
        impl Encoder for $type {
            fn end(self: Box<Self>) -> io::Result<()> {
                self.finish().map(drop)
            }
        }
    )+};
}

encoders! {
    "gzip" => flate2::write::GzEncoder<File>,
    "zstd" => zstd::Encoder<'static, File>,
    "xz" => liblzma::write::XzEncoder<File>,
    "bzip2" => bzip2::write::BzEncoder<File>,
}

/// What one call of a decoder did.
pub(super) struct Inflated {
    pub(super) used: usize,
    pub(super) made: usize,
    /// Whether the member has ended, or what is wrong with it.
    pub(super) ended: Result<bool, String>,
}

/// The decoder of one member.
pub(super) trait Codec: Send + Sync {
    fn run(&mut self, input: &[u8], output: &mut [u8]) -> Inflated;
}

/// Implements [`Codec`] for decoders that keep totals. `$step` says whether the member has ended.
macro_rules! counting_codecs {
    ($($feature:literal => $type:ty, |$this:ident, $input:ident, $output:ident| $step:expr;)+) => {$(
        #[cfg(feature = $feature)]
        impl Codec for $type {
            fn run(&mut self, $input: &[u8], $output: &mut [u8]) -> Inflated {
                let (used, made, $this) = (self.total_in(), self.total_out(), &mut *self);
                let ended = $step.map_err(|error| error.to_string());
                let (used, made) = (self.total_in() - used, self.total_out() - made);
                Inflated { used: used as usize, made: made as usize, ended }
            }
        }
    )+};
}

counting_codecs! {
    "gzip" => flate2::Decompress, |decoder, input, output| decoder
        .decompress(input, output, flate2::FlushDecompress::None)
        .map(|status| status == flate2::Status::StreamEnd);
    "xz" => liblzma::stream::Stream, |decoder, input, output| decoder
        .process(input, output, liblzma::stream::Action::Run)
        .map(|status| status == liblzma::stream::Status::StreamEnd);
    "bzip2" => bzip2::Decompress, |decoder, input, output| decoder
        .decompress(input, output)
        .map(|status| status == bzip2::Status::StreamEnd);
}

#[cfg(feature = "zstd")]
struct Zstd {
    decoder: zstd::stream::raw::Decoder<'static>,
    /// How much input completes the next block.
    wanted: usize,
}

#[cfg(feature = "zstd")]
impl Codec for Zstd {
    /// A call that fails does not say what it had decoded, so each is given one block at most.
    fn run(&mut self, input: &[u8], output: &mut [u8]) -> Inflated {
        use zstd::stream::raw::Operation;
        // What is decoded already comes out first. The three bytes are the next block's header.
        let len = self.wanted.saturating_sub(3).clamp(1, input.len().max(1)).min(input.len());
        let mut status = self.decoder.run_on_buffers(&[], output);
        if status.as_ref().is_ok_and(|status| status.bytes_written == 0 && status.remaining > 0) {
            status = self.decoder.run_on_buffers(&input[..len], output);
        }
        match status {
            Ok(status) => {
                self.wanted = status.remaining;
                let ended = Ok(status.remaining == 0);
                Inflated { used: status.bytes_read, made: status.bytes_written, ended }
            }
            Err(error) => Inflated { used: 0, made: 0, ended: Err(error.to_string()) },
        }
    }
}
