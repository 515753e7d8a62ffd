//! The incremental front end.

use super::Recovery;
use super::choose::Chooser;
use super::parts::Reused;
use super::room::has_room;
use crate::error::{Error, ErrorKind};
use crate::options::{Cut, Options};
use crate::parse::{BLOCK, Family, Machine, Mending, Reader, Sink, Unfinished};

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
    run: Run,
    options: Options,
}

/// The state of one input, apart from the options, which a one-shot call only borrows.
#[derive(Clone, Debug)]
struct Run {
    reader: Reader,
    /// Made when there is something to choose from.
    chooser: Option<Box<Chooser>>,
}

impl Run {
    #[inline]
    fn new(options: &Options) -> Self {
        Self { reader: Reader::new(options.syntax), chooser: None }
    }

    #[inline]
    fn feed(
        &mut self,
        mut chunk: &[u8],
        options: &Options,
        sink: &mut impl Sink,
    ) -> Result<(), Error> {
        loop {
            let (block, rest) = chunk.split_at(chunk.len().min(BLOCK));
            if block.len() == BLOCK {
                self.check_room()?;
            }
            self.reader.feed(block, sink)?;
            self.choose(options);
            if rest.is_empty() {
                return Ok(());
            }
            chunk = rest;
        }
    }

    /// Mended text can be many times as long as its input. So between blocks this asks for what the
    /// buffers would take if each were to double and be copied.
    fn check_room(&mut self) -> Result<(), Error> {
        const FOR_ONE_BLOCK: usize = 48 << 20;
        const FOR_EACH_VALUE: usize = 1 << 10;
        // WebAssembly never gives memory back, and its host survives a failure.
        let Some(mending) = self.reader.mending().filter(|_| !cfg!(target_family = "wasm")) else {
            return Ok(());
        };
        let kept = self.chooser.as_ref().map_or(0, |chooser| chooser.kept());
        let room = (mending.held.saturating_mul(3))
            .saturating_add(kept.saturating_mul(FOR_EACH_VALUE))
            .saturating_add(FOR_ONE_BLOCK);
        if has_room(room) {
            return Ok(());
        }
        let at = self.reader.received();
        let message = format!("there is not enough memory to go on at byte {at}");
        Err(self.reader.fail(Error::new(ErrorKind::Size, at, message)))
    }

    #[inline]
    fn choose(&mut self, options: &Options) {
        if let Some(outcomes) = self.reader.outcomes() {
            let chooser = self.chooser.get_or_insert_default();
            outcomes.for_each(|outcome| chooser.take(outcome, options));
        }
    }

    /// The value, after adding to `earlier` any before it that were kept.
    #[inline]
    fn finish(
        &mut self,
        options: &Options,
        sink: &mut impl Sink,
        earlier: &mut Vec<Recovery>,
    ) -> Result<Recovery, Error> {
        let mut outcomes = Vec::new();
        if let Some(found) = self.reader.finish(options.ended, sink, &mut outcomes)? {
            let start = found.start;
            return Recovery::new(found, options).coerced(start, options);
        }
        let mut chooser = self.chooser.take().unwrap_or_default();
        outcomes.into_iter().for_each(|outcome| chooser.take(outcome, options));
        chooser.finish(options, self.reader.received(), earlier)
    }
}

impl Options {
    /// Recovers the JSON in `input`.
    ///
    /// # Errors
    /// If the input has no JSON in it, needs a repair that is not allowed, or passes a limit, or
    /// if the result is below [`require`](Self::require).
    pub fn repair(&self, input: impl AsRef<[u8]>) -> Result<Recovery, Error> {
        if self.require.is_none() {
            return Parser::run(self, input.as_ref());
        }
        self.accept(Parser::run(self, input.as_ref())?)
    }

    /// Recovers every value in `input`, each with its own status, where [`repair`](Self::repair)
    /// would choose one. [`Family::Several`] is not refused.
    ///
    /// # Errors
    /// As for [`repair`](Self::repair).
    pub fn repair_all(&self, input: impl AsRef<[u8]>) -> Result<Vec<Recovery>, Error> {
        let mut parser = Parser::all(self.clone());
        parser.feed(input)?;
        parser.finish_all()
    }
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
        Self { run: Run::new(&options), options }
    }

    /// A parser that keeps every value of its input, for [`finish_all`](Self::finish_all).
    pub(crate) fn all(options: Options) -> Self {
        let mut parser = Self::with_options(options.refuse(Family::Several, false));
        parser.run.chooser = Some(Box::new(Chooser::keeping_all()));
        parser
    }

    /// How many values a parser from [`all`](Self::all) holds, apart from the latest.
    #[cfg(feature = "logs")]
    pub(crate) fn kept(&self) -> usize {
        self.run.chooser.as_ref().map_or(0, |chooser| chooser.kept())
    }

    /// Takes those values out, so that a long input need not be held.
    #[cfg(feature = "cli")]
    pub(crate) fn take_kept(&mut self) -> Result<Vec<Recovery>, Error> {
        let mut values = Vec::new();
        if let Some(chooser) = &mut self.run.chooser {
            chooser.give_earlier(&self.options, self.run.reader.received(), &mut values)?;
        }
        Ok(values)
    }

    /// The one-shot path, which knows its input's length and borrows its options.
    fn run(options: &Options, input: &[u8]) -> Result<Recovery, Error> {
        Self::run_inline(options, input)
    }

    /// A copy of [`run`](Self::run) from which the compiler removes every test of an option.
    pub(crate) fn run_default(input: &[u8]) -> Result<Recovery, Error> {
        static DEFAULT: Options = Options::new();
        Self::run_inline(&DEFAULT, input)
    }

    #[inline(always)]
    fn run_inline(options: &Options, input: &[u8]) -> Result<Recovery, Error> {
        // Room for a typical completion, to which a schema adds members.
        let room = if options.schema.is_some() { 128 } else { 32 };
        let (mut recovery, syntax) = (Recovery { parts: Reused::new() }, &options.syntax);
        let parts = &mut *recovery.parts;
        parts.found.machine.restart_with(syntax.max_depth, input.len().min(syntax.max_size) + room);
        match parts.found.read_once(input, syntax) {
            Ok(input) => parts.complete_input(input, options),
            Err(unfinished) => return Self::resume(options, unfinished, recovery, input),
        }
        let start = recovery.parts.found.start;
        recovery.coerced(start, options)
    }

    #[inline(never)]
    fn resume(
        options: &Options,
        unfinished: Unfinished,
        mut begun: Recovery,
        input: &[u8],
    ) -> Result<Recovery, Error> {
        let machine = std::mem::replace(&mut begun.parts.found.machine, Machine::new(0));
        drop(begun);
        let (reader, rest) = unfinished.resume(options.syntax, machine, input);
        let mut run = Run { reader, chooser: None };
        run.feed(rest, options, &mut ())?;
        run.finish(options, &mut (), &mut Vec::new())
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
        self.run.feed(chunk, &self.options, sink)
    }

    /// For [`Reader::extend_string`], which finds no values to choose from.
    #[inline(always)]
    pub(crate) fn reader(&mut self) -> &mut Reader {
        &mut self.run.reader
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

    /// What [`finish`](Self::finish) would give now, even if that is below [`Options::require`].
    /// It copies the text so far.
    ///
    /// # Errors
    /// As for [`finish`](Self::finish). The parser can go on if there is only no JSON yet.
    pub fn recovery(&self) -> Result<Recovery, Error> {
        let recovery = self.run.clone().finish(&self.options, &mut (), &mut Vec::new())?;
        Ok(self.options.pass_guess(recovery))
    }

    /// Nothing while the input is valid JSON.
    #[inline]
    pub(crate) fn mending(&self) -> Option<Mending> {
        self.run.reader.mending()
    }

    /// A recovery of the text so far that reports what was mended, and the cut only `with_cut`.
    pub(crate) fn mended(&self, with_cut: bool) -> Result<Recovery, Error> {
        let options = Options { syntax: self.options.syntax, ..Options::new().cut(Cut::Keep) };
        let mut recovery = self.run.clone().finish(&options, &mut (), &mut Vec::new())?;
        if !with_cut {
            (recovery.parts.plan.token, recovery.parts.plan.all_open) = (None, false);
        }
        Ok(recovery)
    }

    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    /// Ends the input, and gives its value.
    ///
    /// # Errors
    /// As for [`feed`](Self::feed), or if the input has no JSON in it, or the result is below
    /// [`Options::require`].
    pub fn finish(mut self) -> Result<Recovery, Error> {
        self.options.accept(self.run.finish(&self.options, &mut (), &mut Vec::new())?)
    }

    /// Ends the input, and gives each of its values if the parser was made with [`all`](Self::all).
    pub(crate) fn finish_all(mut self) -> Result<Vec<Recovery>, Error> {
        let mut values = Vec::new();
        let last = self.run.finish(&self.options, &mut (), &mut values)?;
        values.push(last);
        values.into_iter().map(|value| self.options.accept(value)).collect()
    }
}
