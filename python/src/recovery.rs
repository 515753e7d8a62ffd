//! `repair`, `loads` and their result.

use crate::convert::{import, plain_bytes, string, value};
use crate::error::{bad_value, failed, refused};
use crate::interrupt::{DETACH_SIZE, with_text};
use crate::lazy::Lazy;
use crate::options::options;
use crate::shortcut::{self, Shortcut};
use crate::{memory, objects};
use json_suture::Options;
use json_suture::build::Source;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyList, PyString};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Valid JSON, and an account of everything in it that was not received whole.
#[pyclass(frozen, module = "json_suture")]
pub struct Recovery {
    pub inner: json_suture::Recovery,
    value: Lazy<Py<PyAny>>,
    report: Lazy<Py<PyAny>>,
    unknown: Lazy<Py<PyList>>,
    inferred: Lazy<Py<PyList>>,
    open: Lazy<Py<PyList>>,
    /// Set once there was room for the index that `is_complete` builds.
    indexed: Lazy<()>,
}

impl From<json_suture::Recovery> for Recovery {
    #[inline(always)]
    fn from(inner: json_suture::Recovery) -> Self {
        let (value, report, indexed) = (Lazy::new(), Lazy::new(), Lazy::new());
        let (unknown, inferred, open) = (Lazy::new(), Lazy::new(), Lazy::new());
        Self { inner, value, report, unknown, inferred, open, indexed }
    }
}

impl Recovery {
    fn report_json(&self) -> PyResult<String> {
        let raw = self.inner.unknown().iter().filter_map(|unknown| unknown.raw.as_deref());
        raw.chain([self.inner.json()]).try_for_each(|text| memory::for_copies(text.as_bytes()))?;
        Ok(self.inner.report())
    }

    /// A member of the report, which is read once.
    fn member<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let report = self.report.get(|| self.report(py).map(Bound::unbind))?;
        report.bind(py).getattr(name)
    }
}

/// A list of the report with an instance of `class`, a `dict`, for each of `items`.
///
/// These lists are read for every cut call. Going through the report's JSON takes five times as long.
fn entries<T>(
    class: &Bound<'_, PyAny>,
    items: &[T],
    fill: impl Fn(&Bound<'_, PyDict>, &T) -> PyResult<()>,
) -> PyResult<Py<PyList>> {
    // This leaves out `Entry.__init__`, which has nothing to wrap in these classes.
    static NEW: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = class.py();
    let new =
        NEW.get_or_try_init(py, || py.get_type::<PyDict>().getattr("__new__").map(Bound::unbind))?;
    let list = PyList::empty(py);
    for item in items {
        let entry = new.bind(py).call1((class,))?.cast_into()?;
        fill(&entry, item)?;
        list.append(entry)?;
    }
    Ok(list.unbind())
}

#[pymethods]
impl Recovery {
    /// The recovered value, as `json.loads` would give it.
    #[getter]
    fn value(&self, py: Python<'_>) -> PyResult<&Py<PyAny>> {
        self.value.get(|| value(py, self.inner.json()).map(Bound::unbind))
    }

    /// The recovered JSON. Valid input comes back as it was.
    #[getter]
    fn json<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        string(py, self.inner.json())
    }

    /// `intact`, `repaired`, `guessed` or `partial`.
    #[getter]
    fn status(&self) -> &'static str {
        self.inner.status().as_str()
    }

    /// Whether nothing was lost or guessed: the status is `intact` or `repaired`.
    #[getter]
    fn is_whole(&self) -> bool {
        self.inner.status().is_whole()
    }

    /// Whether any of the value is a guess, which the status `partial` does not say.
    #[getter]
    fn has_guess(&self) -> bool {
        self.inner.has_guess()
    }

    /// Whether the input ended before the value did.
    #[getter]
    fn truncated(&self) -> bool {
        self.inner.truncated()
    }

    /// The values that could not be recovered.
    #[getter]
    fn unknown(&self, py: Python<'_>) -> PyResult<&Py<PyList>> {
        self.unknown.get(|| {
            entries(import!(py, "_reports", "Unknown")?, self.inner.unknown(), |entry, unknown| {
                entry.set_item(intern!(py, "path"), &unknown.path)?;
                entry.set_item(intern!(py, "reason"), unknown.reason.as_str())?;
                if let Some(raw) = &unknown.raw {
                    entry.set_item(intern!(py, "raw"), string(py, raw)?)?;
                }
                if !unknown.candidates.is_empty() {
                    let values = unknown.candidates.iter().map(|json| value(py, json));
                    entry.set_item("candidates", values.collect::<PyResult<Vec<_>>>()?)?;
                }
                Ok(())
            })
        })
    }

    /// The values that the grammar or the schema forced.
    #[getter]
    fn inferred(&self, py: Python<'_>) -> PyResult<&Py<PyList>> {
        self.inferred.get(|| {
            entries(
                import!(py, "_reports", "Inferred")?,
                self.inner.inferred(),
                |entry, inferred| {
                    entry.set_item(intern!(py, "path"), &inferred.path)?;
                    entry.set_item(intern!(py, "by"), inferred.by.as_str())
                },
            )
        })
    }

    /// The containers that may have had more in them.
    #[getter]
    fn open(&self, py: Python<'_>) -> PyResult<&Py<PyList>> {
        self.open.get(|| {
            entries(import!(py, "_reports", "Open")?, self.inner.open(), |entry, open| {
                entry.set_item(intern!(py, "path"), &open.path)?;
                entry.set_item(intern!(py, "may_lack"), &open.may_lack)
            })
        })
    }

    /// The changes to text that was not JSON.
    #[getter]
    fn repairs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.member(py, "repairs")
    }

    /// The other values in the input.
    #[getter]
    fn others<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.member(py, "others")
    }

    /// Other completions, if `proposals` asked for them.
    #[getter]
    fn proposals<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.member(py, "proposals")
    }

    /// The edit that turns the input into the output, when the cut is the only damage.
    #[getter]
    fn completion<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.member(py, "completion")
    }

    /// The whole report, as `suture --report` prints it.
    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        import!(py, "_reports", "Report")?.call1((value(py, &self.report_json()?)?,))
    }

    /// Whether the value at a JSON Pointer arrived whole, and depends on no guess.
    #[pyo3(signature = (pointer=""))]
    fn is_complete(&self, pointer: &str) -> PyResult<bool> {
        self.indexed.get(|| memory::for_values(self.inner.json().as_bytes()))?;
        Ok(self.inner.is_complete(pointer))
    }

    /// For `parse`: `json`, unless it has a guess that `require` did not allow.
    fn _unguessed_json<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyString>> {
        string(py, unguessed(&self.inner)?)
    }

    /// For `pickle` and `copy`.
    #[staticmethod]
    fn _restore(json: &str, report: &str) -> PyResult<Self> {
        memory::for_values(report.as_bytes())?;
        let restored = json_suture::Recovery::restore(json, report);
        restored.map(Self::from).ok_or_else(|| bad_value("not the text and report of a recovery"))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (&str, String))> {
        Ok((py.get_type::<Self>().getattr("_restore")?, (self.inner.json(), self.report_json()?)))
    }

    fn __eq__(&self, other: &Self) -> PyResult<bool> {
        Ok(self.inner.json() == other.inner.json() && self.report_json()? == other.report_json()?)
    }

    fn __hash__(&self) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.inner.json())
    }

    fn __repr__(&self) -> String {
        format!("<Recovery {}>", self.inner)
    }
}

#[inline(always)]
fn run(text: &Bound<'_, PyAny>, options: &Options) -> PyResult<json_suture::Recovery> {
    with_text(text, options, |options, input| options.repair(input))?.map_err(failed)
}

#[inline(always)]
fn unguessed(recovery: &json_suture::Recovery) -> PyResult<&str> {
    recovery.unguessed_json().map_err(|error| refused(&error, Some(recovery)))
}

/// Recovers the JSON in `text`, and says what could not be recovered.
#[pyfunction]
#[pyo3(signature = (text, schema=None, *, tool=None, **options))]
pub fn repair(
    text: &Bound<'_, PyAny>,
    schema: Option<&Bound<'_, PyAny>>,
    tool: Option<&str>,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<Recovery> {
    run(text, &self::options(schema, tool, options, &[])?).map(Recovery::from)
}

/// The value of `repair`. A lost value is `None` and a guess raises, unless `require` says otherwise.
#[pyfunction]
#[pyo3(signature = (text, schema=None, *, tool=None, **options))]
pub fn loads<'py>(
    text: &Bound<'py, PyAny>,
    schema: Option<&Bound<'_, PyAny>>,
    tool: Option<&str>,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let options = self::options(schema, tool, options, &[])?;
    match plain_bytes(text).and_then(|input| at_once(text.py(), input, &options)) {
        Some(value) => Ok(value),
        None => value(text.py(), unguessed(&run(text, &options)?)?),
    }
}

/// The value of valid JSON, whole or cut, with no pass before the one that builds it.
#[inline(always)]
fn at_once<'py>(py: Python<'py>, input: &[u8], options: &Options) -> Option<Bound<'py, PyAny>> {
    objects::build(py, Source::unparsed(input, options)?)
}

/// Recovers every JSON value in `text`.
#[pyfunction]
#[pyo3(signature = (text, schema=None, *, tool=None, **options))]
pub fn repair_all(
    text: &Bound<'_, PyAny>,
    schema: Option<&Bound<'_, PyAny>>,
    tool: Option<&str>,
    options: Option<&Bound<'_, PyDict>>,
) -> PyResult<Vec<Recovery>> {
    let options = self::options(schema, tool, options, &[])?;
    let all = with_text(text, &options, |options, input| options.repair_all(input))?;
    Ok(all.map_err(failed)?.into_iter().map(Recovery::from).collect())
}

/// Makes `repair(text)` and `loads(text)` quicker for a small text.
pub fn add_shortcuts(module: &Bound<'_, PyModule>) -> PyResult<()> {
    shortcut::install::<Repair>(module)?;
    shortcut::install::<Loads>(module)
}

/// The bytes of a text that is quick enough to keep the GIL for.
#[inline(always)]
fn small<'a>(text: &'a Bound<'_, PyAny>) -> Option<&'a [u8]> {
    plain_bytes(text).filter(|input| input.len() < DETACH_SIZE)
}

struct Repair;

impl Shortcut for Repair {
    const NAME: &str = "repair";

    fn general() -> &'static PyOnceLock<Py<PyAny>> {
        static GENERAL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        &GENERAL
    }

    #[inline(always)]
    fn call<'py>(text: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
        let recovery = Recovery::from(json_suture::repair(small(text)?).ok()?);
        Bound::new(text.py(), recovery).ok().map(Bound::into_any)
    }
}

struct Loads;

impl Shortcut for Loads {
    const NAME: &str = "loads";

    fn general() -> &'static PyOnceLock<Py<PyAny>> {
        static GENERAL: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        &GENERAL
    }

    #[inline(always)]
    fn call<'py>(text: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
        static DEFAULT: Options = Options::new();
        let (py, input) = (text.py(), small(text)?);
        at_once(py, input, &DEFAULT).or_else(|| {
            objects::build(
                py,
                Source::json(json_suture::repair(input).ok()?.unguessed_json().ok()?),
            )
        })
    }
}
