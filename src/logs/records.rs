//! A log as an iterator.

use super::batch::{Batch, Out};
use super::block::Worker;
use super::chunk::{BLOCK, Chunker};
use super::entry::Entry;
use super::error::LogError;
use super::join::{Joiner, PlacedLine, is_framed};
use super::options::{Format, LogOptions};
use super::source::{Source, lines_in};
use super::stats::Stats;
use std::io::{Read, Seek};
use std::ops::Range;

impl LogOptions {
    /// The records and rejects of `input`, which may be compressed.
    pub fn records<R: Read>(&self, input: R) -> Records<R> {
        Records::new(self, Source::whole(input), false)
    }

    /// The records and rejects of the lines that start in `range`. A record that spans lines goes with
    /// its first. Adjacent ranges add up to the whole, and offsets count from the start of `input`.
    ///
    /// # Errors
    /// If `input` cannot be read, or its format or compression cannot be split.
    pub fn records_range<R: Read + Seek>(
        &self,
        mut input: R,
        range: Range<u64>,
    ) -> Result<Records<R>, LogError> {
        let lines = lines_in(&mut input, range, self)?;
        Ok(Records::new(self, Source::plain(input, lines), true))
    }

    /// Goes on from `offset`, which [`Records::resume_offset`] gave for the same input and format.
    /// [`Format::Auto`] is always read by lines here.
    ///
    /// # Errors
    /// If `input` cannot be read, is compressed or UTF-16, or the format is [`Format::Array`].
    pub fn records_from<R: Read + Seek>(
        &self,
        input: R,
        offset: u64,
    ) -> Result<Records<R>, LogError> {
        Ok(Records::new(self, Source::resume(input, offset, self.format)?, false))
    }

    /// The records and rejects of one line, with or without its line ending, that starts at
    /// `offset` in its file. Nothing is rejoined with other lines.
    ///
    /// ```
    /// use json_suture::logs::{Entry, LogOptions};
    ///
    /// let entries = LogOptions::new().line(r#"{"w":1}{"w":2}"#, 100);
    /// let Entry::Record(second) = &entries[1] else { unreachable!() };
    /// assert_eq!((second.json.as_str(), second.offset), (r#"{"w":2}"#, 107));
    /// ```
    pub fn line(&self, line: impl AsRef<[u8]>, offset: u64) -> Vec<Entry> {
        let mut batch = Batch::of(line.as_ref(), offset);
        batch.format = self.format;
        let (mut worker, mut joiner) = (Worker::new(self), Joiner::new(self));
        worker.process(&mut batch);
        joiner.resolve(&mut batch);
        joiner.finish(&mut batch.out);
        std::iter::from_fn(|| batch.next_entry()).collect()
    }
}

/// The records and rejects of a log, in order, on the calling thread.
///
/// After a [`LogError::Read`] the next call reads again. So a reader of a file that is still being
/// written can give [`WouldBlock`](std::io::ErrorKind::WouldBlock) at its end, and a half-written
/// line waits for the rest. In [`Format::Auto`], so does a line that the next could continue.
///
/// ```
/// use json_suture::logs::{Entry, LogOptions, RecordStatus, RejectAction};
///
/// let mut statuses = Vec::new();
/// for entry in LogOptions::new().records("{\"n\":1}\npanic!\n{\"n\":2,".as_bytes()) {
///     match entry? {
///         Entry::Record(record) => statuses.push((record.offset, record.status)),
///         Entry::Reject(reject) if reject.action == RejectAction::Skipped => {
///             assert_eq!(reject.bytes, b"panic!");
///         }
///         _ => {}
///     }
/// }
/// assert_eq!(statuses, [(0, RecordStatus::Intact), (15, RecordStatus::Partial)]);
/// # Ok::<(), json_suture::logs::LogError>(())
/// ```
pub struct Records<R> {
    options: LogOptions,
    chunker: Chunker<R>,
    worker: Worker,
    joiner: Joiner,
    batch: Batch,
    stats: Stats,
    in_range: bool,
    stage: InputStage,
}

#[derive(Clone, Copy, PartialEq)]
enum InputStage {
    Reading,
    /// The input has ended, but a line that CRI or Docker split may go on in another.
    Ended,
    Finished,
}

impl<R: Read> Records<R> {
    pub(super) fn new(options: &LogOptions, source: Source<R>, in_range: bool) -> Self {
        Self {
            options: options.clone(),
            chunker: Chunker::new(source, options, BLOCK),
            worker: Worker::new(options),
            joiner: Joiner::new(options),
            batch: Batch { out: Out { rejects: true, ..Out::default() }, ..Batch::default() },
            stats: Stats::default(),
            in_range,
            stage: InputStage::Reading,
        }
    }

    /// Names what is read from now on, as the `file` of marks and rejects, and in warnings.
    pub(super) fn set_file(&mut self, name: &str) {
        self.batch.out.file = Some(name.into());
    }

    /// The account so far. It is ahead of the iterator until that has ended.
    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    /// The offset from which [`LogOptions::records_from`] would give just the entries that are
    /// still to come. There is none in the middle of a block, or while a split line lacks its end.
    pub fn resume_offset(&self) -> Option<u64> {
        let resumable = self.batch.format != Format::Array && !self.chunker.oversized;
        let settled = resumable && self.batch.is_drained() && self.joiner.is_idle();
        settled.then_some(self.chunker.offset)
    }

    /// Whether all entries of the last block have been taken.
    pub(super) fn is_between_blocks(&self) -> bool {
        self.batch.is_drained()
    }

    /// As [`resume_offset`](Self::resume_offset), but a split line may lack its end. Its pieces so
    /// far are given too, for [`restore`](Self::restore).
    pub(super) fn resume_point(&self) -> Option<(u64, Vec<PlacedLine<'_>>)> {
        let is_resumable = self.batch.is_drained() && !self.chunker.oversized;
        self.joiner.resume_point(self.chunker.offset).filter(|_| is_resumable)
    }

    /// Takes the `lines` that came before the input, for the split lines that they leave unfinished.
    pub(super) fn restore(&mut self, lines: impl Iterator<Item = (u64, impl AsRef<[u8]>)>) {
        for (offset, line) in lines {
            let mut batch = Batch::of(line.as_ref(), offset);
            let is_frame = is_framed(line.as_ref()) == Some(true);
            batch.format = if is_frame { Format::DockerStream } else { self.chunker.format };
            batch.out.file = self.batch.out.file.clone();
            self.worker.process(&mut batch);
            self.joiner.resolve(&mut batch);
        }
        self.stats.bytes.input += self.joiner.held() as u64;
    }

    /// Puts `lines` before the input.
    pub(super) fn unread(&mut self, lines: &[u8]) {
        self.chunker.unread(lines);
    }

    /// Gives back the memory of the last block, since hundreds of readers may be waiting at once.
    pub(super) fn free_buffers(&mut self) {
        if self.batch.is_drained() && !self.batch.buffer.is_empty() {
            let out = Out { rejects: true, file: self.batch.out.file.take(), ..Out::default() };
            self.batch = Batch { out, format: self.batch.format, ..Batch::default() };
            self.worker = Worker::new(&self.options);
            self.chunker.expect_little();
        }
    }

    /// The reader that is in use.
    pub fn get_mut(&mut self) -> &mut R {
        self.chunker.source.get_mut()
    }

    /// As [`next`](Iterator::next), but stops at the end of the present input.
    pub(super) fn next_of_input(&mut self) -> Option<Result<Entry, LogError>> {
        loop {
            let entry = self.batch.next_entry();
            if entry.is_some() || self.stage != InputStage::Reading {
                return entry.map(Ok);
            }
            if let Err(error) = self.read_block() {
                return Some(Err(error));
            }
        }
    }

    /// Goes on with `input`, after [`next_of_input`](Self::next_of_input) has given `None`.
    pub(super) fn start_input(&mut self, input: R) {
        self.start(Source::whole(input));
    }

    /// The same for a followed log's next file, which is read as it would be from a checkpoint.
    pub(super) fn start_rotated(&mut self, input: R) {
        let mut source = Source::decoded(input);
        source.detect = false;
        self.start(source);
    }

    fn start(&mut self, source: Source<R>) {
        (self.chunker, self.stage) =
            (Chunker::new(source, &self.options, BLOCK), InputStage::Reading);
    }

    /// Whether lines wait for the rest of a record that spans them.
    pub(super) fn holds_lines(&self) -> bool {
        self.chunker.held().is_some()
    }

    /// Stops waiting for the rest of a record that spans lines, if `give_up` says so of its text so far.
    pub(super) fn release_lines(&mut self, give_up: impl FnOnce(&[u8]) -> bool) -> bool {
        let released = self.chunker.held().is_some_and(give_up);
        if released {
            self.chunker.release();
        }
        released
    }

    fn read_block(&mut self) -> Result<(), LogError> {
        let batch = &mut self.batch;
        self.chunker.joining = self.joiner.held();
        if self.chunker.next(batch).map_err(LogError::Read)? {
            self.worker.process(batch);
            if self.in_range
                && let Err(error) = batch.out.require_whole_lines()
            {
                batch.out.clear();
                self.stage = InputStage::Finished;
                return Err(error);
            }
            self.joiner.resolve(batch);
        } else {
            batch.out.clear();
            batch.out.stats.warnings = self.chunker.source.warnings(batch.out.file.as_deref());
            self.joiner.end_input(&mut batch.out);
            self.stage = InputStage::Ended;
        }
        self.stats.merge(&batch.out.stats);
        match self.stage {
            InputStage::Ended => self.joiner.require_array().map_err(LogError::Read),
            _ => Ok(()),
        }
    }
}

impl<R: Read> Iterator for Records<R> {
    type Item = Result<Entry, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(entry) = self.next_of_input() {
                return Some(entry);
            } else if std::mem::replace(&mut self.stage, InputStage::Finished) == InputStage::Ended
            {
                self.batch.out.clear();
                self.joiner.finish(&mut self.batch.out);
                self.stats.merge(&self.batch.out.stats);
            } else {
                return None;
            }
        }
    }
}

impl<R> std::fmt::Debug for Records<R> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Records").field("stats", &self.stats).finish_non_exhaustive()
    }
}
