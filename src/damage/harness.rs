//! Checks anyone's repair or streaming function against known answers.

use super::findings::{Finding, Findings};
use super::shrink::shrinks;
use super::{Answer, Chunking, Damage, Damaged, Document, Fault, Mistake, seeded_bytes};
use arbitrary::Unstructured;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// An input of up to this many bytes is split in every possible way.
const EVERY_CHUNKING: usize = 6;
/// One of up to this many is split in two at every place.
const EVERY_SPLIT: usize = 128;
/// How many smaller documents are tried for each fault.
const SHRINKS: usize = 1000;

/// Runs a function over inputs whose right answer is known, and finds the smallest that it gets
/// wrong in each way.
///
/// The function gives `None` to refuse, or anything that converts to an [`Answer`]. Its panics are
/// caught, and kept from the panic hook. A hang or a stack overflow is not caught.
///
/// ```
/// use json_suture::damage::{Fault, Harness};
///
/// let harness = Harness::new().generated(10);
/// assert!(harness.cuts(|input| json_suture::repair(input).ok()).passed());
///
/// let findings = harness.cuts(|input| Some([input, b"]"].concat()));
/// assert_eq!(findings.get(Fault::Invalid).unwrap().input, b"{");
/// println!("{findings}");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Harness {
    pub(super) seed: u64,
    generated: usize,
    given: Vec<Document>,
    ignored: Vec<Fault>,
    whole_characters: bool,
}

impl Default for Harness {
    fn default() -> Self {
        Self::new()
    }
}

/// One input, and what was wrong with the answer to it.
type Trial = Vec<Finding>;

impl Harness {
    /// 200 generated documents from seed 0, with no fault ignored.
    pub fn new() -> Self {
        Self { seed: 0, generated: 200, given: vec![], ignored: vec![], whole_characters: false }
    }

    /// Sets the seed, on which all that is generated depends.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Sets how many documents are generated: half [plain](Document::plain), and half
    /// [portable](Document::portable).
    pub fn generated(mut self, count: usize) -> Self {
        self.generated = count;
        self
    }

    /// Adds a document of your own. Every cut is tried, so time grows with the square of its length.
    pub fn document(mut self, document: Document) -> Self {
        self.given.push(document);
        self
    }

    /// Lets a fault pass, such as [`Fault::Unfinished`] in a parser that is made for display, or
    /// [`Fault::Refused`] in one that takes only valid JSON. Refusing a whole document never passes.
    pub fn ignore(mut self, fault: Fault) -> Self {
        self.ignored.push(fault);
        self
    }

    /// Gives only inputs and chunks that are UTF-8, for a function that takes `&str`.
    pub fn whole_characters(mut self, whole: bool) -> Self {
        self.whole_characters = whole;
        self
    }

    /// Checks a repair function on every cut of each document, and on the whole of it.
    pub fn cuts<A: Into<Answer>>(&self, mut repair: impl FnMut(&[u8]) -> Option<A>) -> Findings {
        self.search(|document, record| {
            for input in self.prefixes(document) {
                let outcome = catch(|| repair(input));
                record(trial(document, input, &outcome, |got| document.judge(input.len(), got)));
            }
        })
    }

    /// Checks a streaming function as [`cuts`](Self::cuts) does, and that no chunking of a cut
    /// changes the answer. It is given the chunks of one input, to feed to a new parser.
    ///
    /// Each cut comes in one piece, bytewise, and in two seeded chunkings; up to 128 bytes, also
    /// split in two at every place; and up to 6 bytes, in every chunking that there is.
    pub fn chunkings<A: Into<Answer>>(
        &self,
        mut stream: impl FnMut(&[&[u8]]) -> Option<A>,
    ) -> Findings {
        self.search(|document, record| {
            for input in self.prefixes(document) {
                let whole = catch(|| stream(&[input]));
                let mut found =
                    trial(document, input, &whole, |got| document.judge(input.len(), got));
                for chunking in self.splits(input.len()) {
                    let chunks = chunking.split(input);
                    if !chunks.iter().all(|chunk| self.admits(chunk)) {
                        continue;
                    }
                    let outcome = catch(|| stream(&chunks));
                    if let Some(fault) = outcome.split_fault(&whole)
                        && found.iter().all(|finding| finding.fault != fault)
                    {
                        let chunks = chunks.iter().map(|chunk| chunk.len()).collect();
                        found.push(Finding { chunks, ..finding(fault, document, input, &outcome) });
                    }
                }
                record(found);
            }
        })
    }

    /// Checks a repair function on each document with each kind of [`Damage`] other than a cut.
    pub fn damage<A: Into<Answer>>(&self, mut repair: impl FnMut(&[u8]) -> Option<A>) -> Findings {
        self.search(|document, record| {
            let dice = seeded_bytes(self.seed ^ document.text().len() as u64, 1024);
            let u = &mut Unstructured::new(&dice);
            let kinds = Damage::ALL.iter().copied().filter(|damage| *damage != Damage::Cut);
            for damaged in kinds.flat_map(|damage| Damaged::within(document, damage, u)) {
                let input = damaged.bytes();
                if self.admits(input) {
                    let outcome = catch(|| repair(input));
                    record(trial(damaged.original(), input, &outcome, |got| damaged.judge(got)));
                }
            }
        })
    }

    fn counts(&self, Finding { fault, input, original, .. }: &Finding) -> bool {
        !self.excuses(*fault, input == original.text().as_bytes())
    }

    pub(super) fn excuses(&self, fault: Fault, is_valid_input: bool) -> bool {
        self.ignored.contains(&fault) && !(fault == Fault::Refused && is_valid_input)
    }

    pub(super) fn admits(&self, bytes: &[u8]) -> bool {
        !self.whole_characters || std::str::from_utf8(bytes).is_ok()
    }

    fn prefixes<'a>(&self, document: &'a Document) -> impl Iterator<Item = &'a [u8]> {
        let lengths = document.cuts().chain([document.text().len()]);
        lengths.map(|len| &document.text().as_bytes()[..len]).filter(|prefix| self.admits(prefix))
    }

    pub(super) fn splits(&self, len: usize) -> Vec<Chunking> {
        let halves = (1..len).filter(|_| len <= EVERY_SPLIT).map(|at| Chunking::new([at, len]));
        let masks = if len <= EVERY_CHUNKING { 1 << len.saturating_sub(1) } else { 0 };
        let all = (1..masks).map(|mask: usize| {
            let ends = (1..len).filter(|end| mask >> (end - 1) & 1 == 1).chain([len]);
            Chunking::new(ends.scan(0, |start, end| Some(end - std::mem::replace(start, end))))
        });
        let dice = seeded_bytes(self.seed ^ len as u64, 12);
        let seeded = dice.chunks(6).flat_map(|dice| Unstructured::new(dice).arbitrary());
        halves.chain(all).chain([Chunking::new([1])]).chain(seeded).collect()
    }

    /// `probe` makes the trials of one document.
    fn search(&self, mut probe: impl FnMut(&Document, &mut dyn FnMut(Trial))) -> Findings {
        let generated = (0..self.generated as u64).flat_map(|index| {
            let dice = seeded_bytes(self.seed.rotate_left(32) ^ index, 256);
            let make = if index % 2 == 0 { Document::plain } else { Document::portable };
            make(&mut Unstructured::new(&dice))
        });
        let mut findings = Findings::default();
        for document in self.given.iter().cloned().chain(generated) {
            probe(&document, &mut |mut trial| {
                trial.retain(|finding| self.counts(finding));
                findings.add(trial);
            });
        }
        for smallest in &mut findings.list {
            let mut candidates = shrinks(&smallest.original);
            for _ in 0..SHRINKS {
                let Some((candidate, _)) = candidates.next() else { break };
                let mut improved = false;
                probe(&candidate, &mut |trial| {
                    for finding in trial.into_iter().filter(|finding| self.counts(finding)) {
                        improved |= smallest.improve(finding);
                    }
                });
                if improved {
                    candidates = shrinks(&smallest.original);
                }
            }
        }
        findings
    }
}

/// What came of one input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Answer(Answer),
    Refusal,
    /// A panic, crash or hang, and what is known of it.
    Failure(Fault, String),
}

impl Outcome {
    fn mistakes(&self, judge: impl FnOnce(&Answer) -> Vec<Mistake>) -> Vec<Mistake> {
        match self {
            Self::Answer(answer) => judge(answer),
            Self::Refusal => vec![Mistake::of(Fault::Refused)],
            Self::Failure(fault, _) => vec![Mistake::of(*fault)],
        }
    }

    /// What is wrong with this outcome of an input in chunks, given that of the input in one piece.
    pub(super) fn split_fault(&self, whole: &Self) -> Option<Fault> {
        match self {
            _ if self == whole => None,
            Self::Failure(fault, _) => Some(*fault),
            _ => Some(Fault::Chunking),
        }
    }
}

fn trial(
    original: &Document,
    input: &[u8],
    outcome: &Outcome,
    judge: impl Fn(&Answer) -> Vec<Mistake>,
) -> Trial {
    let placed =
        |Mistake { fault, path }| Finding { path, ..finding(fault, original, input, outcome) };
    outcome.mistakes(judge).into_iter().map(placed).collect()
}

pub(super) fn finding(
    fault: Fault,
    original: &Document,
    input: &[u8],
    outcome: &Outcome,
) -> Finding {
    let (output, panic) = match outcome {
        Outcome::Answer(answer) => (Some(answer.json.clone()), None),
        Outcome::Refusal => (None, None),
        Outcome::Failure(_, message) => (None, Some(message.clone())),
    };
    Finding {
        fault,
        count: 1,
        input: input.into(),
        chunks: Vec::new(),
        original: original.clone(),
        output,
        panic,
        path: String::new(),
    }
}

fn catch<A: Into<Answer>>(run: impl FnOnce() -> Option<A>) -> Outcome {
    thread_local!(static CATCHING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    // One bug can panic thousands of times. Other threads' panics still reach the old hook.
    HOOK.call_once(|| {
        let old = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !CATCHING.get() {
                old(info);
            }
        }));
    });
    let outer = CATCHING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| run().map(Into::into)));
    CATCHING.set(outer);
    match outcome {
        Ok(answer) => answer.map_or(Outcome::Refusal, Outcome::Answer),
        Err(payload) => {
            let literal = payload.downcast_ref::<&str>().map(|message| message.to_string());
            let message = literal.or_else(|| payload.downcast_ref::<String>().cloned());
            Outcome::Failure(Fault::Panic, message.unwrap_or_default())
        }
    }
}
