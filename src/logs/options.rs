//! The settings of a log reader.

use crate::json::pointer;
use crate::options::{Cut, Options};
use std::sync::Arc;

named_enum! {
    /// How records are laid out in a log.
    #[derive(Default)]
    pub enum Format {
        /// A record on each line, with lines in the CRI envelope rejoined, and so are lines that
        /// together are one valid object. An input that starts as pretty-printed JSON does
        /// is read as `Multiline`, `JsonSeq` or `Array`, and one that starts with a frame as `DockerStream`.
        #[default]
        Auto = "auto",
        /// A record on each line. A CRI envelope is a prefix like any other.
        Lines = "lines",
        /// Kubernetes container logs.
        Cri = "cri",
        /// Docker's json-file logs: the records are in each line's `log`.
        Docker = "docker",
        /// The frames of Docker's API, each with a header of 8 bytes.
        DockerStream = "docker-stream",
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

named_enum! {
    /// Which records gain a `_suture` member that says what happened to them.
    #[derive(Default)]
    pub enum Marking {
        /// Every record, and every mark has all of its members, so that tools that infer columns
        /// from the first records see them all.
        Always = "always",
        /// The records that are not intact. `true` converts to this.
        #[default]
        Mended = "mended",
        /// None. `false` converts to this.
        Never = "never",
    }
}

impl From<bool> for Marking {
    fn from(marks: bool) -> Self {
        if marks { Self::Mended } else { Self::Never }
    }
}

/// How to read a log, and the ways to start. Cheap to clone.
#[derive(Clone, Debug)]
#[must_use]
pub struct LogOptions {
    pub(crate) core: Options,
    pub(crate) format: Format,
    /// The JSON Pointer of the array that has the records.
    pub(super) at: Option<Arc<str>>,
    mark: Marking,
    pub(crate) keep_text: bool,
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
    /// and `max_size`, whose place [`max_record_size`](Self::max_record_size) takes. Nor does
    /// `coerce`, since a valid record is passed on as it is.
    pub fn with_options(options: Options) -> Self {
        let core = options.ended(false).ignore_final_newline(false).proposals(0).coerce(false);
        Self {
            core: core.max_size(usize::MAX),
            format: Format::Auto,
            at: None,
            mark: Marking::Mended,
            keep_text: false,
            keep_envelope: false,
            max_record_size: Self::DEFAULT_MAX_RECORD_SIZE,
            threads: 0,
        }
    }

    /// Sets how records are laid out, unless [`at`](Self::at) does.
    pub fn format(mut self, format: Format) -> Self {
        self.format = if self.at.is_some() { Format::Array } else { format };
        self
    }

    /// Takes as records the elements of the array at the JSON Pointer `path`, or in the root's member
    /// of that name. Only one element is held at a time. The rest of the document is rejected as
    /// [`Outside`](super::RejectReason::Outside), and an input without that array is an error.
    ///
    /// ```
    /// use json_suture::logs::LogOptions;
    ///
    /// let (har, mut clean) = (r#"{"log":{"entries":[{"n":1},{"n":2,"url":"ht"#, Vec::new());
    /// LogOptions::new().at("/log/entries").mark(false).run(har.as_bytes(), &mut clean)?;
    /// assert_eq!(clean, b"{\"n\":1}\n{\"n\":2,\"url\":\"ht\"}\n");
    /// # Ok::<(), json_suture::logs::LogError>(())
    /// ```
    pub fn at(mut self, path: &str) -> Self {
        (self.at, self.format) = (Some(pointer::of_name(path).into()), Format::Array);
        self
    }

    /// Sets which records are marked.
    pub fn mark(mut self, mark: impl Into<Marking>) -> Self {
        self.mark = mark.into();
        self
    }

    pub(super) fn marks(&self) -> bool {
        self.mark != Marking::Never
    }

    pub(super) fn marks_all(&self) -> bool {
        self.mark == Marking::Always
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

    /// Sets how many threads a [`Writer`](super::Writer) uses, up to 256. Zero, the default, means one for each
    /// core. With more than one, decompression gets another. The output is the same for any number.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }
}
