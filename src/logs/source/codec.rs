//! The compressed formats behind one interface, which keeps what was decoded before an error.

use std::io;

named_enum! {
    /// A compressed format. Its name is also that of the Cargo feature that it needs.
    pub enum Compression {
        Gzip = "gzip",
        Zstd = "zstd",
    }
}

impl Compression {
    /// The compression, if any, of an input that begins with `start`. `None` if that takes more bytes.
    pub(super) fn detect(start: &[u8], ended: bool) -> Option<Option<Self>> {
        let found = Self::ALL.iter().copied().find(|format| format.starts_member(start));
        (found.is_some() || ended || start.len() >= 4 || start.starts_with(b"{")).then_some(found)
    }

    /// What each member starts with.
    pub(super) fn magic(self) -> &'static [u8] {
        match self {
            Self::Gzip => b"\x1f\x8b\x08",
            Self::Zstd => b"\x28\xb5\x2f\xfd",
        }
    }

    /// Whether a member starts here, or a frame that zstd's decoder knows how to skip.
    pub(super) fn starts_member(self, bytes: &[u8]) -> bool {
        bytes.starts_with(self.magic())
            || self == Self::Zstd && matches!(bytes, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
    }

    pub(super) fn codec(self) -> io::Result<Box<dyn Codec>> {
        match self {
            #[cfg(feature = "gzip")]
            Self::Gzip => Ok(Box::new(flate2::Decompress::new_gzip(15))),
            #[cfg(feature = "zstd")]
            Self::Zstd => {
                Ok(Box::new(Zstd { decoder: zstd::stream::raw::Decoder::new()?, wanted: 1 }))
            }
            #[allow(unreachable_patterns)]
            _ => {
                let message = format!("it is {self}, and this build lacks the `{self}` feature");
                Err(io::Error::new(io::ErrorKind::Unsupported, message))
            }
        }
    }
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

#[cfg(feature = "gzip")]
impl Codec for flate2::Decompress {
    fn run(&mut self, input: &[u8], output: &mut [u8]) -> Inflated {
        let (used, made) = (self.total_in(), self.total_out());
        let status = self.decompress(input, output, flate2::FlushDecompress::None);
        Inflated {
            used: (self.total_in() - used) as usize,
            made: (self.total_out() - made) as usize,
            ended: status
                .map(|status| status == flate2::Status::StreamEnd)
                .map_err(|error| error.to_string()),
        }
    }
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
