//! Events from a stream of any length.

use super::event::Walk;
use super::{Event, Path};
use crate::complete::Status;
use crate::error::{Error, ErrorKind};
use crate::options::Options;
use crate::parse::{Found, Log, Reader, Sink, State, Syntax, TopLevel};

/// Memory is given back at multiples of this offset, so the chunking does not decide where.
const PERIOD: usize = 4096;

/// Turns chunks of JSON into [`Event`]s, and keeps only the path and the token under way.
///
/// Text is lent, and no event allocates. The input may be mended as for
/// [`repair`](crate::repair), and may hold any number of top-level values.
///
/// ```
/// use json_suture::stream::{Event, Events};
///
/// let (mut events, mut body) = (Events::new(), String::new());
/// for delta in [r#"{"path":"a.txt","body":"Hel"#, r#"lo"}"#] {
///     events.feed(delta, |path, event| match event {
///         Event::Text(piece) if path == "/body" => body.push_str(piece),
///         _ => {}
///     })?;
/// }
/// assert!(events.finish(|_, _| {})?.is_whole());
/// assert_eq!(body, "Hello");
/// # Ok::<(), json_suture::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Events {
    reader: Reader,
    path: Path,
    /// How many bytes are left of this period.
    left: usize,
    max_token_size: usize,
    options: Options,
    tally: StatusSoFar,
}

/// The worst status of the values so far and of the text around them, and whether there was a value.
#[derive(Clone, Copy, Debug)]
struct StatusSoFar {
    worst: Status,
    has_value: bool,
}

impl StatusSoFar {
    fn add(&mut self, outcome: TopLevel) {
        self.has_value |= matches!(outcome, TopLevel::Value(_));
        self.worst = self.worst.min(match outcome {
            TopLevel::Value(found) if !found.machine.is_done() => Status::Partial,
            TopLevel::Value(found) => return self.add_whole(found.log.as_deref()),
            TopLevel::Rest(log) => Status::of_log(&log),
            TopLevel::Reset => Status::Guessed,
        });
    }

    fn add_whole(&mut self, log: Option<&Log>) {
        self.has_value = true;
        self.worst = self.worst.min(log.map_or(Status::Intact, Status::of_log));
    }
}

impl Default for Events {
    fn default() -> Self {
        Self::new()
    }
}

impl Events {
    /// The default of [`max_token_size`](Self::max_token_size): 1 MiB.
    pub const DEFAULT_MAX_TOKEN_SIZE: usize = 1 << 20;

    /// Events with the default options.
    pub fn new() -> Self {
        Self::with_options(Options::new())
    }

    /// Events with the depth limit, the repairs and the required status of `options`. Its schema
    /// and size limit do not apply.
    pub fn with_options(options: Options) -> Self {
        Self {
            reader: Reader::new(Syntax { max_size: usize::MAX, ..options.syntax }),
            path: Path::default(),
            left: PERIOD,
            max_token_size: Self::DEFAULT_MAX_TOKEN_SIZE,
            options,
            tally: StatusSoFar { worst: Status::Intact, has_value: false },
        }
    }

    /// Refuses a key, number or unquoted word of more than `bytes`, since those are held whole.
    /// This is checked every 4 KiB of input. Strings have no limit.
    #[must_use]
    pub fn max_token_size(mut self, bytes: usize) -> Self {
        self.max_token_size = bytes;
        self
    }

    /// Takes the next chunk, and calls `on` with each event that it brings.
    ///
    /// # Errors
    /// If the input passes a limit, or needs a repair that is not allowed. Later calls fail too.
    #[inline]
    pub fn feed(
        &mut self,
        chunk: impl AsRef<[u8]>,
        mut on: impl FnMut(&Path, Event<'_>),
    ) -> Result<(), Error> {
        let chunk = chunk.as_ref();
        if chunk.len() >= self.left {
            return self.feed_periods(chunk, on);
        }
        self.left -= chunk.len();
        match self.reader.extend_string(chunk) {
            Some(text) if text.len() > 0 => on(&self.path, Event::Text(text.as_str())),
            Some(_) => {}
            None => return self.reader.feed(chunk, &mut Walk(&mut self.path, &mut on)),
        }
        Ok(())
    }

    #[inline(never)]
    fn feed_periods(
        &mut self,
        mut chunk: &[u8],
        mut on: impl FnMut(&Path, Event<'_>),
    ) -> Result<(), Error> {
        loop {
            let (block, rest) = chunk.split_at(chunk.len().min(self.left));
            self.reader.take_small(block, &mut Walk(&mut self.path, &mut on))?;
            self.left -= block.len();
            if self.left > 0 {
                return Ok(());
            }
            self.reader
                .outcomes()
                .into_iter()
                .flatten()
                .for_each(|outcome| self.tally.add(outcome));
            (self.left, chunk) = (PERIOD, rest);
            self.reader.shed(self.max_token_size)?;
        }
    }

    /// Sets [`Options::ended`], which a stream only learns at its end.
    pub fn set_ended(&mut self, ended: bool) {
        self.options.ended = ended;
    }

    /// Ends the input, and gives the worst status among its values.
    ///
    /// Nothing is completed: a cut value gets no end event, and makes the status
    /// [`Partial`](Status::Partial).
    ///
    /// # Errors
    /// As for [`feed`](Self::feed), or if the input has no JSON in it, or the status is below
    /// [`Options::require`].
    pub fn finish(mut self, on: impl FnMut(&Path, Event<'_>)) -> Result<Status, Error> {
        let (mut walk, mut outcomes) = (Walk(&mut self.path, on), Vec::new());
        let only = self.reader.finish(self.options.ended, &mut walk, &mut outcomes)?;
        for outcome in outcomes.into_iter().chain(only.map(TopLevel::Value)) {
            // Only the value that the input ended in can be both untorn and unfinished.
            if let TopLevel::Value(Found { machine, log, torn: false, .. }) = &outcome
                && machine.after_value()
                && (self.options.ended || machine.stack().is_empty())
            {
                if machine.state() == State::InNumber {
                    walk.number(machine.last_token());
                }
                for frame in machine.stack().iter().rev() {
                    walk.close(frame.container);
                    self.tally.worst = self.tally.worst.min(Status::Repaired);
                }
                self.tally.add_whole(log.as_deref());
            } else {
                self.tally.add(outcome);
            }
        }
        let (StatusSoFar { worst, has_value }, len) = (self.tally, self.reader.received());
        if !has_value {
            let message = format!("no JSON was found in {len} bytes");
            return Err(Error::new(ErrorKind::NoJson, len, message));
        }
        self.options.unmet(worst).map_or(Ok(worst), |least| Err(Error::below(len, least, worst)))
    }
}
