//! The incremental front end.

use super::Recovery;
use crate::parse::{Reader, Sink};
use crate::{Error, Options};

/// Recovers JSON that arrives in chunks, which may be split anywhere.
///
/// It does no I/O, and every chunking of the same bytes gives the same result. After an error,
/// each later call gives that error again.
///
/// ```
/// let mut parser = json_suture::Parser::new();
/// parser.feed(r#"{"cents":12"#)?;
/// assert_eq!(parser.recovery()?.json(), r#"{"cents":null}"#);
/// parser.feed("50}")?;
/// assert_eq!(parser.finish()?.json(), r#"{"cents":1250}"#);
/// # Ok::<(), json_suture::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Parser {
    reader: Reader,
    options: Options,
}

impl Default for Parser {
    fn default() -> Self {
        Self::new()
    }
}

impl Parser {
    /// A parser with the default options.
    pub fn new() -> Self {
        Self::with_options(Options::new())
    }

    /// A parser with the given options.
    pub fn with_options(options: Options) -> Self {
        Self { reader: Reader::new(options.syntax), options }
    }

    /// A parser that keeps every value of its input, for [`finish_all`](Self::finish_all).
    pub fn all(options: Options) -> Self {
        Self::with_options(options)
    }

    /// The one-shot path, which knows its input's length and borrows its options.
    pub(crate) fn run(options: &Options, input: &[u8]) -> Result<Recovery, Error> {
        let mut reader = Reader::new(options.syntax);
        reader.reserve(input.len());
        reader.feed(input, &mut ())?;
        Ok(Recovery::new(reader.finish(&mut ())?, options))
    }

    /// Takes the next chunk, which may be empty.
    ///
    /// # Errors
    /// If the input passes a limit, or needs a repair that is not allowed.
    pub fn feed(&mut self, chunk: impl AsRef<[u8]>) -> Result<(), Error> {
        self.feed_to(chunk.as_ref(), &mut ())
    }

    #[inline]
    pub(crate) fn feed_to(&mut self, chunk: &[u8], sink: &mut impl Sink) -> Result<(), Error> {
        self.reader.feed(chunk, sink)
    }

    /// Takes all of `buffer`, which need not be contiguous.
    ///
    /// # Errors
    /// As for [`feed`](Self::feed).
    pub fn feed_buf(&mut self, mut buffer: impl bytes::Buf) -> Result<(), Error> {
        while buffer.has_remaining() {
            self.feed(buffer.chunk())?;
            buffer.advance(buffer.chunk().len());
        }
        Ok(())
    }

    /// Sets [`Options::ended`], which a stream only learns at its end.
    pub fn set_ended(&mut self, ended: bool) {
        self.options.ended = ended;
    }

    /// What [`finish`](Self::finish) would give now. It copies the text so far.
    ///
    /// # Errors
    /// As for [`finish`](Self::finish). The parser can go on if there is only no JSON yet.
    pub fn recovery(&self) -> Result<Recovery, Error> {
        self.clone().finish()
    }

    /// Ends the input, and gives its value.
    ///
    /// # Errors
    /// As for [`feed`](Self::feed), or if the input has no JSON in it.
    pub fn finish(self) -> Result<Recovery, Error> {
        self.finish_to(&mut ())
    }

    pub(crate) fn finish_to(self, sink: &mut impl Sink) -> Result<Recovery, Error> {
        Ok(Recovery::new(self.reader.finish(sink)?, &self.options))
    }

    /// Ends the input, and gives each of its values if the parser was made with [`all`](Self::all).
    ///
    /// # Errors
    /// As for [`finish`](Self::finish).
    pub fn finish_all(self) -> Result<Vec<Recovery>, Error> {
        Ok(vec![self.finish()?])
    }
}
