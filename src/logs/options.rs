//! The settings of a log reader, and the ways to start one.

use super::batch::Batch;
use super::block::Worker;
use super::join::Joiner;
use super::source::Source;
use super::{Entry, LogError, Records, Stats, Writer};
use crate::{Cut, Options};
use std::io::{Read, Seek, Write};
use std::ops::Range;

named_enum! {
    /// How records are laid out in a log.
    #[derive(Default)]
    pub enum Format {
        /// A record on each line, with lines in the CRI envelope rejoined. An input that starts as
        /// pretty-printed JSON does is read as `Multiline`, `JsonSeq` or `Array`.
        #[default]
        Auto = "auto",
        /// A record on each line. A CRI envelope is a prefix like any other.
        Lines = "lines",
        /// Kubernetes container logs.
        Cri = "cri",
        /// Docker's json-file logs: the records are in each line's `log`.
        Docker = "docker",
        /// RFC 7464: each record follows the byte 0x1E, and may span lines.
        JsonSeq = "json-seq",
        /// Records that may be pretty-printed.
        Multiline = "multiline",
        /// One top-level array, whose elements are the records.
        Array = "array",
    }
}

impl Format {
    /// Whether a line means nothing without those before it.
    pub(super) fn spans_lines(self) -> bool {
        matches!(self, Self::JsonSeq | Self::Multiline | Self::Array)
    }
}

/// How to read a log, and the ways to start. Cheap to clone.
#[derive(Clone, Debug)]
#[must_use]
pub struct LogOptions {
    pub(super) core: Options,
    pub(super) format: Format,
    pub(super) mark: bool,
    pub(super) keep_text: bool,
    pub(super) keep_envelope: bool,
    pub(super) max_record_size: usize,
    pub(super) threads: usize,
}

impl Default for LogOptions {
    fn default() -> Self {
        Self::new()
    }
}

impl LogOptions {
    /// The default of [`max_record_size`](Self::max_record_size): 64 MiB.
    pub const DEFAULT_MAX_RECORD_SIZE: usize = 64 << 20;

    /// Marks mended records, keeps the text of cut strings, and uses every core.
    pub fn new() -> Self {
        Self::with_options(Options::new().cut(Cut::Keep))
    }

    /// Recovers each record with `options`: their schema, [`Cut`], depth limit and allowed repairs.
    /// A record that they refuse is rejected, and the run goes on.
    ///
    /// What describes one whole input does not apply: `ended`, `ignore_final_newline`, `proposals`,
    /// and `max_size`, whose place [`max_record_size`](Self::max_record_size) takes.
    pub fn with_options(options: Options) -> Self {
        let core = options.ended(false).ignore_final_newline(false).proposals(0);
        Self {
            core: core.max_size(usize::MAX),
            format: Format::Auto,
            mark: true,
            keep_text: false,
            keep_envelope: false,
            max_record_size: Self::DEFAULT_MAX_RECORD_SIZE,
            threads: 0,
        }
    }

    /// Sets how records are laid out.
    pub fn format(mut self, format: Format) -> Self {
        self.format = format;
        self
    }

    /// Sets whether a mended record gains a `_suture` member that says what happened to it.
    pub fn mark(mut self, mark: bool) -> Self {
        self.mark = mark;
        self
    }

    /// Turns text that is not JSON into records of the form `{"text": ...}`, instead of skipping it.
    pub fn keep_text(mut self, keep_text: bool) -> Self {
        self.keep_text = keep_text;
        self
    }

    /// Marks intact records from CRI and Docker logs too, so that they keep their time and stream.
    pub fn keep_envelope(mut self, keep_envelope: bool) -> Self {
        self.keep_envelope = keep_envelope;
        self
    }

    /// Rejects a line or a rejoined record of more than `bytes`, and goes on.
    pub fn max_record_size(mut self, bytes: usize) -> Self {
        self.max_record_size = bytes;
        self
    }

    /// Sets how many threads a [`Writer`] uses, up to 256. Zero, the default, means one for each
    /// core. The output is the same for any number.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// The records and rejects of `input`, which may be compressed.
    pub fn records<R: Read>(&self, input: R) -> Records<R> {
        Records::new(self, Source::whole(input), false)
    }

    /// The records and rejects of the lines that start in `range`. Adjacent ranges add up to the
    /// whole, and offsets count from the start of `input`.
    ///
    /// # Errors
    /// If `input` cannot be read, or its format or compression cannot be split.
    pub fn records_range<R: Read + Seek>(
        &self,
        input: R,
        range: Range<u64>,
    ) -> Result<Records<R>, LogError> {
        Ok(Records::new(self, Source::range(input, range, self.format)?, true))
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

    /// A writer of clean JSON Lines to `output`, which needs no buffer.
    pub fn writer<'a>(&self, output: impl Write + Send + 'a) -> Writer<'a> {
        Writer::new(self, Box::new(output))
    }

    /// Writes the records of `input` to `output`.
    ///
    /// # Errors
    /// If reading or writing fails.
    pub fn run(
        &self,
        input: impl Read + Send,
        output: impl Write + Send,
    ) -> Result<Stats, LogError> {
        let mut writer = self.writer(output);
        writer.copy(input)?;
        writer.finish()
    }
}
