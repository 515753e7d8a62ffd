//! Logs to a writer, on many threads.
//!
//! Each thread reads a block, works on it, and hands it in. Whoever hands in the block that is due
//! writes it and any that were waiting for it, so a block is mostly read, checked and written by
//! one core, and no thread waits for its turn.

use super::batch::{Batch, Item};
use super::block::Worker;
use super::chunk::{BLOCK, Chunker};
use super::error::LogError;
use super::join::Joiner;
use super::loss::Losses;
use super::options::LogOptions;
use super::source::{Source, lines_in, read_ahead};
use super::stats::Stats;
use std::collections::BTreeMap;
use std::io::{self, IoSlice, Read, Seek, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

const MAX_THREADS: usize = 256;
/// How many blocks there are for each thread.
const BATCHES: usize = 3;
/// With many threads, blocks shrink so that all of them fit in this.
const IN_FLIGHT: usize = 12 << 20;

pub(super) type BoxedWrite<'a> = Box<dyn Write + Send + 'a>;
/// It is read in large blocks, so a copy of the threads' code for each type of input would gain nothing.
type Input<'a> = &'a mut (dyn Read + Send);

/// Writes the records of one or more inputs as JSON Lines. End with [`finish`](Self::finish).
///
/// ```
/// use json_suture::logs::LogOptions;
///
/// let (mut clean, mut rejects) = (Vec::new(), Vec::new());
/// let mut writer = LogOptions::new().writer(&mut clean).rejects(&mut rejects);
/// writer.copy("{\"n\":1}\nrestarting\n".as_bytes())?;
/// assert_eq!(writer.finish()?.bytes.skipped, 10);
/// assert_eq!(clean, b"{\"n\":1}\n");
/// assert!(rejects.ends_with(b"\"text\":\"restarting\"}\n"));
/// # Ok::<(), json_suture::logs::LogError>(())
/// ```
#[must_use]
pub struct Writer<'a> {
    options: LogOptions,
    file: Option<Arc<str>>,
    ordered: OrderedStage<'a>,
}

impl LogOptions {
    /// A writer of clean JSON Lines to `output`, which needs no buffer.
    pub fn writer<'a>(&self, output: impl Write + Send + 'a) -> Writer<'a> {
        let ordered = OrderedStage {
            joiner: Joiner::new(self),
            output: Box::new(output),
            rejects: None,
            stats: Stats::default(),
            losses: Losses::default(),
        };
        Writer { options: self.clone(), file: None, ordered }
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

/// Takes the batches in order, rejoins their split records, and writes them.
struct OrderedStage<'a> {
    joiner: Joiner,
    output: BoxedWrite<'a>,
    rejects: Option<BoxedWrite<'a>>,
    stats: Stats,
    losses: Losses,
}

impl<'a> Writer<'a> {
    /// Also writes each [`Reject`](super::Reject) to `rejects`, as a line of JSON.
    pub fn rejects(mut self, rejects: impl Write + Send + 'a) -> Self {
        self.ordered.rejects = Some(Box::new(rejects));
        self
    }

    /// Names the inputs that follow, as the `file` of marks and rejects, and in warnings.
    pub fn set_file(&mut self, name: &str) {
        self.file = Some(name.into());
    }

    /// Writes the records of `input`, which may be compressed. A line that CRI or Docker split
    /// between this input and the next is rejoined. Unless the options ask for one thread,
    /// decompression gets one of its own.
    ///
    /// # Errors
    /// If reading or writing fails.
    pub fn copy(&mut self, mut input: impl Read + Send) -> Result<(), LogError> {
        self.copy_input(&mut input)
    }

    fn copy_input(&mut self, input: Input<'_>) -> Result<(), LogError> {
        let mut source = Source::whole(input);
        if self.threads() > 1
            && source.is_compressed().map_err(LogError::Read)?
            && let unverified = source.unverified.clone()
            && let Some(result) = read_ahead(&mut source, |text| {
                let mut text = Source::decoded(text);
                text.unverified = unverified;
                self.run(text, false)
            })
        {
            let warnings = source.warnings(self.file.as_deref());
            self.ordered.stats.merge(&Stats { warnings, ..Stats::default() });
            return result;
        }
        self.run(source, false)
    }

    /// Writes the records of the lines that start in `range`. The outputs of adjacent ranges add up
    /// to that of the whole.
    ///
    /// # Errors
    /// If reading or writing fails, or the input's format or compression cannot be split.
    pub fn copy_range(
        &mut self,
        mut input: impl Read + Seek + Send,
        range: Range<u64>,
    ) -> Result<(), LogError> {
        let lines = lines_in(&mut input, range, &self.options)?;
        self.run(Source::plain(&mut input, lines), true)
    }

    /// Writes any record that was still waiting for its end, and gives the account of all inputs.
    ///
    /// # Errors
    /// If writing fails.
    pub fn finish(self) -> Result<Stats, LogError> {
        self.finish_with_losses().map(|(stats, _)| stats)
    }

    pub(super) fn finish_with_losses(mut self) -> Result<(Stats, Losses), LogError> {
        let mut batch = self.batch();
        self.ordered.joiner.finish(&mut batch.out);
        self.ordered.write(&mut batch)?;
        Ok((self.ordered.stats, self.ordered.losses))
    }

    fn threads(&self) -> usize {
        let threads = match self.options.threads {
            0 => std::thread::available_parallelism().map_or(1, usize::from),
            threads => threads,
        };
        threads.min(MAX_THREADS)
    }

    fn batch(&self) -> Batch {
        let mut batch = Batch::default();
        (batch.out.rejects, batch.out.file) = (self.ordered.rejects.is_some(), self.file.clone());
        batch.out.text_only = true;
        batch
    }

    fn run(&mut self, source: Source<Input<'_>>, in_range: bool) -> Result<(), LogError> {
        let threads = self.threads();
        let block = BLOCK.min(IN_FLIGHT / BATCHES / threads);
        let free = (0..threads * BATCHES).map(|_| self.batch()).collect();
        let mut last = self.batch();
        let shared = Shared {
            input: Mutex::new((Chunker::new(source, &self.options, block), 0)),
            queue: Mutex::new(WriteQueue { free, ..WriteQueue::default() }),
            freed: Condvar::new(),
            ordered: Mutex::new(&mut self.ordered),
            ended: AtomicBool::new(false),
            in_range,
        };
        std::thread::scope(|scope| {
            for _ in 1..threads {
                // A thread that the system refuses only costs time.
                let _ =
                    std::thread::Builder::new().spawn_scoped(scope, || shared.work(&self.options));
            }
            shared.work(&self.options);
        });
        if let Some(error) = lock(&shared.queue).error.take() {
            return Err(error);
        }
        last.out.stats.warnings = lock(&shared.input).0.source.warnings(self.file.as_deref());
        self.ordered.joiner.end_input(&mut last.out);
        self.ordered.write(&mut last)?;
        self.ordered.joiner.require_array().map_err(LogError::Read)
    }
}

impl std::fmt::Debug for Writer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Writer").field("stats", &self.ordered.stats).finish_non_exhaustive()
    }
}

/// What the threads share.
struct Shared<'a, 'b, 'c> {
    /// With the number of the next block.
    input: Mutex<(Chunker<Input<'c>>, u64)>,
    queue: Mutex<WriteQueue>,
    freed: Condvar,
    ordered: Mutex<&'b mut OrderedStage<'a>>,
    /// No more is to be read.
    ended: AtomicBool,
    in_range: bool,
}

#[derive(Default)]
struct WriteQueue {
    /// The last is the one most likely to be in a cache.
    free: Vec<Batch>,
    waiting: BTreeMap<u64, Batch>,
    /// The number of the block that is due, or is being written.
    due: u64,
    sleepers: usize,
    error: Option<LogError>,
}

/// A panic in a reader or writer reaches the caller through the scope, and need not be repeated.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stops the other threads when one leaves, for whatever reason.
struct StopOnExit<'a>(&'a AtomicBool, &'a Mutex<WriteQueue>, &'a Condvar);

impl Drop for StopOnExit<'_> {
    fn drop(&mut self) {
        let _queue = lock(self.1);
        self.0.store(true, Relaxed);
        self.2.notify_all();
    }
}

impl Shared<'_, '_, '_> {
    fn work(&self, options: &LogOptions) {
        let _stop = StopOnExit(&self.ended, &self.queue, &self.freed);
        if let Err(error) = self.take_blocks(&mut Worker::new(options)) {
            lock(&self.queue).error.get_or_insert(error);
        }
    }

    fn take_blocks(&self, worker: &mut Worker) -> Result<(), LogError> {
        let mut queue = lock(&self.queue);
        while !self.ended.load(Relaxed) {
            let Some(mut batch) = queue.free.pop() else {
                queue.sleepers += 1;
                queue = self.freed.wait(queue).unwrap_or_else(PoisonError::into_inner);
                queue.sleepers -= 1;
                continue;
            };
            drop(queue);
            let Some(number) = self.read(&mut batch)? else { break };
            worker.process(&mut batch);
            queue = lock(&self.queue);
            queue.waiting.insert(number, batch);
            while let Some(mut batch) = {
                let due = queue.due;
                queue.waiting.remove(&due)
            } {
                drop(queue);
                if self.in_range {
                    batch.out.require_whole_lines()?;
                }
                lock(&self.ordered).write(&mut batch)?;
                queue = lock(&self.queue);
                queue.due += 1;
                queue.free.push(batch);
                if queue.sleepers > 0 {
                    self.freed.notify_one();
                }
            }
        }
        Ok(())
    }

    fn read(&self, batch: &mut Batch) -> Result<Option<u64>, LogError> {
        let (chunker, number) = &mut *lock(&self.input);
        if self.ended.load(Relaxed) {
            return Ok(None);
        }
        let more = chunker.next(batch).inspect_err(|_| self.ended.store(true, Relaxed));
        *number += 1;
        Ok(more.map_err(LogError::Read)?.then_some(*number - 1))
    }
}

impl OrderedStage<'_> {
    fn write(&mut self, batch: &mut Batch) -> Result<(), LogError> {
        self.joiner.resolve(batch);
        self.stats.merge(&batch.out.stats);
        self.losses.merge(batch.out.losses);
        let (input, text) = (&batch.buffer, batch.out.text.as_bytes());
        let (mut slices, mut rejects) = (Vec::with_capacity(batch.out.items.len()), String::new());
        for item in &batch.out.items {
            match item {
                Item::Lines(range) => slices.push(IoSlice::new(&input[range.clone()])),
                Item::Record(range, ..) => slices.push(IoSlice::new(&text[range.clone()])),
                Item::Reject(reject) => rejects.extend([&reject.report(), "\n"]),
                Item::Deferred(_) | Item::Gap | Item::Unknown(_) => {}
            }
        }
        write_slices(&mut self.output, &mut slices).map_err(LogError::Write)?;
        if let Some(output) = &mut self.rejects {
            let written = output.write_all(rejects.as_bytes()).and_then(|()| output.flush());
            written.map_err(LogError::Rejects)?;
        }
        Ok(())
    }
}

/// Intact lines go from the buffer that they were read into, without a copy.
fn write_slices(output: &mut BoxedWrite<'_>, mut slices: &mut [IoSlice<'_>]) -> io::Result<()> {
    while !slices.is_empty() {
        match output.write_vectored(slices) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Ok(written) => IoSlice::advance_slices(&mut slices, written),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    output.flush()
}
