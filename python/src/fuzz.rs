//! The generators, the harness and the mutator that `fuzz.py` presents.

use crate::convert::bytes;
use crate::error::{SchemaError, bad_value};
use crate::recovery::Recovery;
use crate::schema::chosen;
use json_suture::damage::arbitrary::Unstructured;
use json_suture::damage::{self, Answer, Chunking, Damage, Document, Mistake};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyInt;
use std::borrow::Cow;

/// As many bytes as the harness draws a document from.
const DICE: usize = 256;

/// Runs `draw` on the bytes of `source`, or on those that it seeds.
fn draw<T>(
    source: &Bound<'_, PyAny>,
    draw: impl FnOnce(&mut Unstructured<'_>) -> T,
) -> PyResult<T> {
    let dice = match source.is_instance_of::<PyInt>() {
        true => Cow::Owned(damage::seeded_bytes(source.extract()?, DICE)),
        false => bytes(source)?,
    };
    Ok(draw(&mut Unstructured::new(&dice)))
}

fn given(text: &str) -> PyResult<Document> {
    Document::new(text).map_err(|error| bad_value(format!("the document is refused: {error}")))
}

/// An answer as `fuzz.py` passes it: its text, and its unknown and open paths and its guess.
#[derive(FromPyObject)]
pub enum Given<'py> {
    Recovery(Bound<'py, Recovery>),
    Other(Bound<'py, PyAny>, Option<(Vec<String>, Vec<String>, bool)>),
}

fn answer(given: Given<'_>) -> PyResult<Answer> {
    Ok(match given {
        Given::Recovery(recovery) => (&recovery.get().inner).into(),
        Given::Other(json, None) => bytes(&json)?.into_owned().into(),
        Given::Other(json, Some((unknown, open, guessed))) => {
            let answer = Answer::from(bytes(&json)?.into_owned()).guessed(guessed);
            open.into_iter().fold(unknown.into_iter().fold(answer, Answer::unknown), Answer::open)
        }
    })
}

fn named(mistakes: Vec<Mistake>) -> Vec<(&'static str, String)> {
    mistakes.into_iter().map(|mistake| (mistake.fault.as_str(), mistake.path)).collect()
}

#[pyfunction]
pub fn fuzz_document(source: &Bound<'_, PyAny>, kind: &str) -> PyResult<String> {
    let drawn = draw(source, |u| match kind {
        "any" => u.arbitrary().map_err(bad_value),
        "portable" => Document::portable(u).map_err(bad_value),
        "plain" => Document::plain(u).map_err(bad_value),
        _ => Err(bad_value(format!("kind must be any, portable or plain, not {kind:?}"))),
    });
    Ok(drawn??.to_string())
}

#[pyfunction]
pub fn fuzz_chunks(source: &Bound<'_, PyAny>, data: &[u8]) -> PyResult<Vec<Vec<u8>>> {
    let chunking = draw(source, |u| u.arbitrary::<Chunking>())?.map_err(bad_value)?;
    Ok(chunking.split(data).into_iter().map(Vec::from).collect())
}

#[pyfunction]
pub fn fuzz_judge(
    document: &str,
    received: usize,
    got: Given<'_>,
) -> PyResult<Vec<(&'static str, String)>> {
    Ok(named(given(document)?.judge(received, &answer(got)?)))
}

#[pyclass(module = "json_suture._native", frozen)]
pub struct Damaged(damage::Damaged);

#[pymethods]
impl Damaged {
    #[new]
    fn new(source: &Bound<'_, PyAny>, host: Option<&str>, kind: Option<&str>) -> PyResult<Self> {
        let kind = kind.map(str::parse::<Damage>).transpose().map_err(bad_value)?;
        if let Some(kind) = kind.filter(|kind| !Damage::ALL.contains(kind)) {
            return Err(bad_value(format!("{kind} is not damage, since such input is JSON")));
        }
        let host = host.map(given).transpose()?;
        let drawn = draw(source, |u| {
            let kind = kind.map_or_else(|| u.arbitrary(), Ok)?;
            // The place is drawn first, since a document may use up the bytes.
            let place: [u8; 8] = u.arbitrary()?;
            let host = host.map_or_else(|| Document::portable(u), Ok)?;
            damage::Damaged::within(&host, kind, &mut Unstructured::new(&place))
        });
        drawn?.map(Self).map_err(bad_value)
    }

    #[staticmethod]
    fn kinds() -> Vec<&'static str> {
        Damage::ALL.iter().map(|kind| kind.as_str()).collect()
    }

    fn fields(&self) -> (&[u8], &str, usize, &str, &str) {
        let it = &self.0;
        (it.bytes(), it.damage().as_str(), it.offset(), it.original().text(), it.expected().text())
    }

    fn judge(&self, got: Given<'_>) -> PyResult<Vec<(&'static str, String)>> {
        Ok(named(self.0.judge(&answer(got)?)))
    }
}

#[pyclass(module = "json_suture._native", frozen)]
pub struct Instances(damage::Instances);

#[pymethods]
impl Instances {
    #[new]
    fn new(schema: &Bound<'_, PyAny>, tool: Option<&str>) -> PyResult<Self> {
        let refused = |why: String| SchemaError::new_err(why);
        let schema = chosen(Some(schema), tool)?.ok_or_else(|| refused("no schema".into()))?;
        damage::Instances::new(&schema).map(Self).map_err(|error| refused(error.to_string()))
    }

    fn generate(&self, source: &Bound<'_, PyAny>) -> PyResult<String> {
        let none = |_| PyValueError::new_err("no instance was found; the schema may allow none");
        Ok(draw(source, |u| self.0.generate(u))?.map_err(none)?.to_string())
    }
}

/// A finding's fault, count, input, chunks, original, output, error and path.
type Finding =
    (&'static str, usize, Vec<u8>, Vec<usize>, String, Option<Vec<u8>>, Option<String>, String);
/// The inputs, those that failed, each finding, and all that as text.
type Findings = (usize, usize, Vec<Finding>, String);

#[pyclass(module = "json_suture._native", frozen)]
pub struct Harness(damage::Harness);

#[pymethods]
impl Harness {
    #[new]
    fn new(
        seed: u64,
        generated: usize,
        documents: Vec<String>,
        ignored: Vec<String>,
        whole_characters: bool,
    ) -> PyResult<Self> {
        let mut harness = damage::Harness::new().seed(seed).generated(generated);
        for document in documents {
            harness = harness.document(given(&document)?);
        }
        for fault in ignored {
            harness = harness.ignore(fault.parse().map_err(bad_value)?);
        }
        Ok(Self(harness.whole_characters(whole_characters)))
    }

    fn cuts(&self, function: Bound<'_, PyAny>) -> PyResult<Findings> {
        run(function, |subject| self.0.cuts(|input| subject.call(input)))
    }

    fn chunkings(&self, function: Bound<'_, PyAny>) -> PyResult<Findings> {
        run(function, |subject| self.0.chunkings(|chunks| subject.call(chunks.to_vec())))
    }

    fn damage(&self, function: Bound<'_, PyAny>) -> PyResult<Findings> {
        run(function, |subject| self.0.damage(|input| subject.call(input)))
    }
}

/// The function under test.
struct Subject<'py> {
    function: Bound<'py, PyAny>,
    /// An exception that is no fault of the function's, such as Ctrl-C. It is not called after that.
    stop: Option<PyErr>,
}

impl<'py> Subject<'py> {
    fn call(&mut self, input: impl IntoPyObject<'py>) -> Option<Answer> {
        if self.stop.is_some() {
            return None;
        }
        let given = self.function.call1((input,)).and_then(|got| got.extract::<Option<Given>>());
        match given.and_then(|given| given.map(answer).transpose()) {
            Ok(answer) => answer,
            // The harness knows a crash by its panic, and catches that.
            Err(error) if error.is_instance_of::<PyException>(self.function.py()) => {
                std::panic::resume_unwind(Box::new(error.to_string()))
            }
            Err(error) => {
                self.stop = Some(error);
                None
            }
        }
    }
}

fn run<'py>(
    function: Bound<'py, PyAny>,
    search: impl FnOnce(&mut Subject<'py>) -> damage::Findings,
) -> PyResult<Findings> {
    let mut subject = Subject { function, stop: None };
    let findings = search(&mut subject);
    let all = findings.all().iter().cloned().map(|it| {
        let (fault, original) = (it.fault.as_str(), it.original.to_string());
        (fault, it.count, it.input, it.chunks, original, it.output, it.panic, it.path)
    });
    let findings = (findings.inputs(), findings.failed(), all.collect(), findings.to_string());
    subject.stop.map_or(Ok(findings), Err)
}

/// A buffer for a mutant of `len` bytes of input. `max_size` may be far more than memory holds,
/// while mending and one edit make a text only some times as long.
fn room(len: usize, max_size: usize) -> Vec<u8> {
    vec![0; max_size.min(len.saturating_mul(16).saturating_add(1024))]
}

#[pyfunction]
pub fn fuzz_mutate(
    data: &[u8],
    max_size: usize,
    seed: u32,
    mutate_bytes: Option<Bound<'_, PyAny>>,
) -> PyResult<Vec<u8>> {
    let (mut out, mut error) = (room(data.len(), max_size), None);
    out.resize(out.len().max(data.len()), 0);
    out[..data.len()].copy_from_slice(data);
    let size = match mutate_bytes {
        None => damage::mutate(&mut out, data.len(), max_size, seed, damage::byte_mutator(seed)),
        Some(theirs) => {
            damage::mutate(&mut out, data.len(), max_size, seed, |part, size, limit| {
                let written = theirs.call1((&part[..size], limit)).and_then(|new| {
                    let new = bytes(&new)?;
                    let size = new.len().min(limit);
                    part[..size].copy_from_slice(&new[..size]);
                    Ok(size)
                });
                written.map_err(|raised| error.get_or_insert(raised)).unwrap_or(size)
            })
        }
    };
    out.truncate(size);
    error.map_or(Ok(out), Err)
}

#[pyfunction]
pub fn fuzz_cross_over(first: &[u8], second: &[u8], max_size: usize, seed: u32) -> Vec<u8> {
    let mut out = room(first.len() + second.len(), max_size);
    let size = damage::cross_over(first, second, &mut out, seed);
    out.truncate(size);
    out
}
