//! `Live`.

use crate::convert::{bytes, import, value};
use crate::error::{bad_value, failed};
use crate::memory::{LARGE, Meter};
use crate::mirror::Mirror;
use crate::options::options;
use crate::recovery::Recovery;
use json_suture::stream::Patch;
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// A value that fills in as its text arrives. Its dicts and lists are updated in place.
#[pyclass(module = "json_suture")]
pub struct Live {
    inner: json_suture::Live,
    options: json_suture::Options,
    mirror: Mirror,
    meter: Meter,
    finished: bool,
}

impl Live {
    #[inline]
    fn feed_with(
        &mut self,
        delta: &Bound<'_, PyAny>,
        mut on: impl FnMut(&Patch<'_>),
    ) -> PyResult<()> {
        if self.finished {
            return Err(bad_value("the input has been finished"));
        }
        let (py, mut fault) = (delta.py(), None);
        let delta = bytes(delta)?;
        // An empty delta is fed too, so that it gives an earlier error again.
        for piece in delta.chunks(LARGE).chain(delta.is_empty().then_some(&[][..])) {
            // Part of the delta is then lost, so no later text may be joined on.
            self.meter.take(piece).inspect_err(|_| self.finished = true)?;
            let fed = self.inner.feed_with(piece, |patch| {
                on(&patch);
                if let Err(error) = self.mirror.apply(py, &patch) {
                    fault.get_or_insert(error);
                }
            });
            self.meter.built();
            fed.map_err(failed)?;
        }
        fault.map_or(Ok(()), Err)
    }
}

#[pymethods]
impl Live {
    #[new]
    #[pyo3(signature = (schema=None, *, tool=None, **options))]
    fn new(
        py: Python<'_>,
        schema: Option<&Bound<'_, PyAny>>,
        tool: Option<&str>,
        options: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let options = self::options(schema, tool, options, &[])?;
        let (inner, mirror) = (json_suture::Live::with_options(options.clone()), Mirror::new(py)?);
        Ok(Self { inner, options, mirror, meter: Meter::default(), finished: false })
    }

    /// Takes the next delta, which may be empty or end inside a character.
    #[pyo3(signature = (delta, /))]
    fn feed(&mut self, delta: &Bound<'_, PyAny>) -> PyResult<()> {
        self.feed_with(delta, |_| {})
    }

    /// As `feed`, and gives the changes to the value, for keeping a copy of it elsewhere.
    #[pyo3(signature = (delta, /))]
    fn feed_patches<'py>(&mut self, delta: &Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let (py, mut reports) = (delta.py(), Vec::new());
        self.feed_with(delta, |patch| reports.push(patch.report()))?;
        let class = import!(py, "_reports", "Patch")?;
        reports.iter().map(|report| class.call1((value(py, report)?,))).collect()
    }

    /// The value so far as any type that Pydantic takes, for showing. `None` until there is one.
    /// A guess raises, unless `require` allows it.
    #[pyo3(signature = (r#type, /))]
    fn partial<'py>(
        this: &Bound<'py, Self>,
        r#type: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        this.try_borrow()?.inner.unguessed_value().map_err(failed)?;
        let arguments = (r#type, this.getattr("value")?, this.getattr("is_complete")?);
        import!(this.py(), "_typed", "partial")?.call1(arguments)
    }

    /// The value so far: `None` until one begins. It is for showing, since its last string may
    /// still grow.
    #[getter]
    fn value<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.mirror.root(py)
    }

    /// Whether the value at a JSON Pointer has arrived whole, and depends on no guess.
    #[pyo3(signature = (pointer=""))]
    fn is_complete(&self, pointer: &str) -> bool {
        self.inner.is_complete(pointer)
    }

    /// The first byte after which no JSON can obey the schema, if the input has come to one.
    #[getter]
    fn violation<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(violation) = self.inner.violation() else { return Ok(None) };
        import!(py, "_reports", "Violation")?.call1((value(py, &violation.report())?,)).map(Some)
    }

    /// What `finish` would give now, even below `require`. It copies the text so far.
    fn recovery(&self) -> PyResult<Recovery> {
        self.inner.recovery().map(Recovery::from).map_err(failed)
    }

    /// Ends the input, and gives what `repair` gives for it. `value` becomes the recovered value.
    #[pyo3(signature = (*, ended=None))]
    fn finish(&mut self, py: Python<'_>, ended: Option<bool>) -> PyResult<Recovery> {
        if let Some(ended) = ended {
            self.inner.set_ended(ended);
        }
        self.finished = true;
        let recovery = self.inner.recovery().map_err(failed)?;
        self.mirror.settle(py, recovery.json())?;
        self.options.accept(recovery).map(Recovery::from).map_err(failed)
    }
}
