//! Python objects that follow a live value's patches.

use crate::convert::value;
use crate::growing::Growing;
use json_suture::stream::{Patch, Path, Segment};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

/// A copy of a live value, made of Python's dicts, lists and scalars.
pub struct Mirror {
    /// The containers around the latest value. The first is a list that holds the root.
    spine: Vec<Py<PyAny>>,
    /// The latest value's key or index in the last of them.
    key: Py<PyAny>,
    /// That value, if it is a string.
    string: Growing,
}

impl Mirror {
    pub fn new(py: Python<'_>) -> PyResult<Self> {
        let holder = PyList::new(py, [py.None()])?.into_any().unbind();
        Ok(Self { spine: vec![holder], key: 0.into_py_any(py)?, string: Growing::default() })
    }

    #[inline]
    pub fn root<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.catch_up(py)?;
        if let Some(container) = self.spine.get(1) {
            return Ok(container.bind(py).clone());
        }
        self.spine[0].bind(py).cast::<PyList>()?.get_item(0)
    }

    #[inline]
    pub fn apply(&mut self, py: Python<'_>, patch: &Patch<'_>) -> PyResult<()> {
        match patch {
            Patch::Append { text, .. } => self.append(py, text),
            Patch::Set { path, json } if path.depth() == 0 => self.settle(py, json),
            Patch::Set { path, json } => self.set(path, value(py, json)?),
            _ => Ok(()),
        }
    }

    /// Makes the root equal to `json`. A container that a caller holds stays the root.
    pub fn settle(&mut self, py: Python<'_>, json: &str) -> PyResult<()> {
        let (old, new) = (self.root(py)?, value(py, json)?);
        self.spine.truncate(1);
        self.string = Growing::default();
        if let (Ok(old), Ok(new)) = (old.cast::<PyDict>(), new.cast::<PyDict>()) {
            old.clear();
            old.update(new.as_mapping())
        } else if let (Ok(old), true) = (old.cast::<PyList>(), new.is_instance_of::<PyList>()) {
            old.set_slice(0, old.len(), &new)
        } else {
            self.set(&Path::default(), new)
        }
    }

    /// Patches come in the order of the text, so a value's parent is on the spine, or is the
    /// latest value.
    fn set(&mut self, path: &Path, new: Bound<'_, PyAny>) -> PyResult<()> {
        let py = new.py();
        let key = |segment| match segment {
            Some(Segment::Key(key)) => key.into_bound_py_any(py),
            Some(Segment::Index(index)) => index.into_bound_py_any(py),
            None => 0.into_bound_py_any(py),
        };
        self.catch_up(py)?;
        self.spine.truncate(path.depth() + 1);
        while self.spine.len() <= path.depth() {
            let step = self.spine.len().checked_sub(2).and_then(|at| path.segments().nth(at));
            self.spine.push(self.parent(py).get_item(key(step)?)?.unbind());
        }
        self.key = key(path.last())?.unbind();
        self.string.reset(&new);
        match (self.parent(py).cast::<PyList>(), path.last()) {
            (Ok(list), Some(Segment::Index(index))) if index >= list.len() => list.append(new),
            _ => self.parent(py).set_item(&self.key, new),
        }
    }

    /// Text is always for the latest string. Its Python object is brought up to date at once only if
    /// the caller holds a container around it, and otherwise when `root` is next read.
    #[inline]
    fn append(&mut self, py: Python<'_>, text: &str) -> PyResult<()> {
        self.string.push(text);
        // A container's parent and the spine hold a reference each, so a third is the caller's.
        let is_held = self.spine[1..].iter().any(|container| owners(container.bind(py)) > 2);
        if is_held { self.catch_up(py) } else { Ok(()) }
    }

    #[inline]
    fn catch_up(&mut self, py: Python<'_>) -> PyResult<()> {
        let Some(string) = self.string.take(py)? else { return Ok(()) };
        self.spine[self.spine.len() - 1].bind(py).set_item(&self.key, string)
    }

    #[inline]
    fn parent<'py>(&self, py: Python<'py>) -> &Bound<'py, PyAny> {
        self.spine[self.spine.len() - 1].bind(py)
    }
}

#[inline]
#[allow(unsafe_code, reason = "pyo3 has no safe form of this call")]
fn owners(object: &Bound<'_, PyAny>) -> isize {
    // SAFETY: the object is alive, and this thread is attached to the interpreter.
    unsafe { pyo3::ffi::Py_REFCNT(object.as_ptr()) }
}
