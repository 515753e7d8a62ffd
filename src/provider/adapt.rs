//! A decoder on a reader, on a `futures` stream, or in a `tokio_util` codec.

use super::{Decoder, Update};
use std::io::{self, Read};

/// The updates of a source of bytes: an `Iterator` over an [`io::Read`], and with the feature
/// `futures` a `Stream` over a `Stream` of `Bytes`.
///
/// When the source fails, the open calls and [`Update::End`] come first, and its error last. So
/// `?` on each item loses nothing.
#[derive(Debug)]
pub struct Updates<S, E = io::Error> {
    decoder: Decoder,
    source: S,
    error: Option<E>,
    block: Vec<u8>,
}

impl Decoder {
    /// Decodes what `reader` gives, as it arrives.
    pub fn read<R: Read>(self, reader: R) -> Updates<R> {
        Updates { decoder: self, source: reader, error: None, block: vec![0; 16 << 10] }
    }

    /// Decodes a stream of chunks, such as a response's body. Pin one that is not `Unpin`.
    #[cfg(feature = "futures")]
    pub fn stream<S, B, E>(self, chunks: S) -> Updates<S, E>
    where
        S: futures_core::Stream<Item = Result<B, E>> + Unpin,
        B: AsRef<[u8]>,
    {
        Updates { decoder: self, source: chunks, error: None, block: Vec::new() }
    }
}

impl<S, E> Updates<S, E> {
    /// The decoder, whose [`open`](Decoder::open) calls may be ahead of the updates that were taken.
    pub fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    /// The next item, or that there are no more, unless that takes more input.
    fn ready(&mut self) -> Option<Option<Result<Update, E>>> {
        match self.decoder.pull() {
            Some(update) => Some(Some(Ok(update))),
            None => self.decoder.is_finished().then(|| self.error.take().map(Err)),
        }
    }

    fn end(&mut self, error: Option<E>) {
        self.error = error;
        self.decoder.finish();
    }
}

impl<R: Read> Iterator for Updates<R> {
    type Item = io::Result<Update>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = self.ready() {
                return item;
            }
            match self.source.read(&mut self.block) {
                Ok(0) => self.end(None),
                Ok(len) => self.decoder.feed(&self.block[..len]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => self.end(Some(error)),
            }
        }
    }
}

// The error is only stored, never pinned.
impl<S: Unpin, E> Unpin for Updates<S, E> {}

#[cfg(feature = "futures")]
impl<S, B, E> futures_core::Stream for Updates<S, E>
where
    S: futures_core::Stream<Item = Result<B, E>> + Unpin,
    B: AsRef<[u8]>,
{
    type Item = Result<Update, E>;

    fn poll_next(
        self: std::pin::Pin<&mut Self>,
        context: &mut std::task::Context<'_>,
    ) -> std::task::Poll<Option<Self::Item>> {
        let this = self.get_mut();
        loop {
            if let Some(item) = this.ready() {
                return item.into();
            }
            match std::task::ready!(std::pin::Pin::new(&mut this.source).poll_next(context)) {
                Some(Ok(chunk)) => this.decoder.feed(chunk),
                end => this.end(end.and_then(Result::err)),
            }
        }
    }
}

/// For `FramedRead`. That stops at a read error without telling its codec, so call
/// [`finish`](Decoder::finish) and [`drain`](Decoder::drain) on its `decoder_mut()` then.
#[cfg(feature = "tokio")]
impl tokio_util::codec::Decoder for Decoder {
    type Item = Update;
    type Error = io::Error;

    fn decode(&mut self, bytes: &mut bytes::BytesMut) -> io::Result<Option<Update>> {
        self.feed(&bytes);
        bytes.clear();
        Ok(self.pull())
    }

    fn decode_eof(&mut self, bytes: &mut bytes::BytesMut) -> io::Result<Option<Update>> {
        self.feed(bytes.split());
        self.finish();
        Ok(self.pull())
    }
}
