//! Checks anyone's repair or streaming function against known answers.

use super::findings::{Finding, Findings};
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
    seed: u64,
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
                    let fault = if outcome.is_err() { Fault::Panic } else { Fault::Chunking };
                    if outcome != whole && found.iter().all(|finding| finding.fault != fault) {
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
        !self.ignored.contains(fault)
            || *fault == Fault::Refused && input == original.text().as_bytes()
    }

    fn admits(&self, bytes: &[u8]) -> bool {
        !self.whole_characters || std::str::from_utf8(bytes).is_ok()
    }

    fn prefixes<'a>(&self, document: &'a Document) -> impl Iterator<Item = &'a [u8]> {
        let lengths = document.cuts().chain([document.text().len()]);
        lengths.map(|len| &document.text().as_bytes()[..len]).filter(|prefix| self.admits(prefix))
    }

    fn splits(&self, len: usize) -> Vec<Chunking> {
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
                let Some(candidate) = candidates.next() else { break };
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

/// A panic's message, or the answer.
type Attempt = Result<Option<Answer>, String>;

fn trial(
    original: &Document,
    input: &[u8],
    outcome: &Attempt,
    judge: impl Fn(&Answer) -> Vec<Mistake>,
) -> Trial {
    let mistakes = match outcome {
        Err(_) => vec![Mistake::of(Fault::Panic)],
        Ok(None) => vec![Mistake::of(Fault::Refused)],
        Ok(Some(answer)) => judge(answer),
    };
    let placed =
        |Mistake { fault, path }| Finding { path, ..finding(fault, original, input, outcome) };
    mistakes.into_iter().map(placed).collect()
}

fn finding(fault: Fault, original: &Document, input: &[u8], outcome: &Attempt) -> Finding {
    Finding {
        fault,
        count: 1,
        input: input.into(),
        chunks: Vec::new(),
        original: original.clone(),
        output: outcome.clone().ok().flatten().map(|answer| answer.json),
        panic: outcome.clone().err(),
        path: String::new(),
    }
}

/// Documents that are smaller than `document`, the boldest cuts first.
fn shrinks(document: &Document) -> Box<dyn Iterator<Item = Document>> {
    let (nodes, len) = (&document.nodes, document.text().len());
    let hoists = nodes[1..].iter().filter(|node| node.is_container());
    let mut edits: Vec<_> = hoists.map(|node| (0..len, node.span.clone())).collect();
    edits.extend((1..nodes.len()).filter_map(|index| Some((document.entry(index)?, 0..0))));
    edits.extend(
        nodes.iter().filter_map(|node| Some((nodes[node.parent?].span.clone(), node.span.clone()))),
    );
    // A surrogate pair, an escape, or a character or two.
    let removals = [12, 6, 4, 3, 2, 1]
        .into_iter()
        .flat_map(move |width| (width..=len).map(move |end| (end - width..end, 0..0)));
    let (document, portable) = (document.clone(), document.is_portable());
    Box::new(edits.into_iter().chain(removals).filter_map(move |(old, new)| {
        document.text().get(old.clone())?;
        let smaller = Document::new(document.splice(old, &document.text()[new])).ok()?;
        (smaller.is_portable() || !portable).then_some(smaller)
    }))
}

fn catch<A: Into<Answer>>(run: impl FnOnce() -> Option<A>) -> Attempt {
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
    outcome.map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().map(|message| message.to_string());
        literal.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap_or_default()
    })
}
