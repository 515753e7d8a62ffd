//! gzip and zstd behind one interface, which keeps what was decoded before an error.

use std::io;

pub(super) struct Step {
    pub(super) used: usize,
    pub(super) made: usize,
    /// Whether the member has ended, or what is wrong with it.
    pub(super) ended: Result<bool, String>,
}

/// The decoder of one member.
pub(super) trait Codec: Send + Sync {
    fn name(&self) -> &'static str;
    /// What each member starts with.
    fn magic(&self) -> &'static [u8];
    /// Whether something other than a member starts here that the decoder knows how to skip.
    fn is_skippable(&self, _: &[u8]) -> bool {
        false
    }
    fn run(&mut self, input: &[u8], output: &mut [u8]) -> Step;
}

pub(super) type NewCodec = fn() -> io::Result<Box<dyn Codec>>;

#[cfg(feature = "gzip")]
pub(super) fn gzip() -> io::Result<Box<dyn Codec>> {
    Ok(Box::new(flate2::Decompress::new_gzip(15)))
}

#[cfg(feature = "gzip")]
impl Codec for flate2::Decompress {
    fn name(&self) -> &'static str {
        "gzip"
    }

    fn magic(&self) -> &'static [u8] {
        b"\x1f\x8b\x08"
    }

    fn run(&mut self, input: &[u8], output: &mut [u8]) -> Step {
        let (used, made) = (self.total_in(), self.total_out());
        let status = self.decompress(input, output, flate2::FlushDecompress::None);
        Step {
            used: (self.total_in() - used) as usize,
            made: (self.total_out() - made) as usize,
            ended: status
                .map(|status| status == flate2::Status::StreamEnd)
                .map_err(|error| error.to_string()),
        }
    }
}

#[cfg(feature = "zstd")]
pub(super) fn zstd() -> io::Result<Box<dyn Codec>> {
    Ok(Box::new(Zstd { decoder: zstd::stream::raw::Decoder::new()?, wanted: 1 }))
}

#[cfg(feature = "zstd")]
struct Zstd {
    decoder: zstd::stream::raw::Decoder<'static>,
    /// How much input completes the next block.
    wanted: usize,
}

#[cfg(feature = "zstd")]
impl Codec for Zstd {
    fn name(&self) -> &'static str {
        "zstd"
    }

    fn magic(&self) -> &'static [u8] {
        b"\x28\xb5\x2f\xfd"
    }

    fn is_skippable(&self, bytes: &[u8]) -> bool {
        matches!(bytes, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
    }

    /// A call that fails does not say what it had decoded, so each is given one block at most.
    fn run(&mut self, input: &[u8], output: &mut [u8]) -> Step {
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
                Step { used: status.bytes_read, made: status.bytes_written, ended }
            }
            Err(error) => Step { used: 0, made: 0, ended: Err(error.to_string()) },
        }
    }
}
