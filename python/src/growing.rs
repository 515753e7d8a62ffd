//! A Python string that grows without being copied.

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyString;

/// CPython extends a string in place only if it has one owner, and the one on show has two. So
/// there are two strings, which take turns: one is shown while the other catches up.
#[derive(Default)]
pub struct Growing {
    shown: Option<Py<PyAny>>,
    spare: Option<Py<PyAny>>,
    /// The text that `spare` lacks. `shown` has the first `seen` bytes of it.
    tail: String,
    seen: usize,
}

impl Growing {
    /// Starts again from `value`.
    pub fn reset(&mut self, value: &Bound<'_, PyAny>) {
        let string = || value.is_instance_of::<PyString>().then(|| value.clone().unbind());
        (self.shown, self.spare) = (string(), string());
        self.tail.clear();
        self.seen = 0;
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        self.tail.push_str(text);
    }

    /// The whole string, if it has grown since the last call.
    #[inline]
    pub fn take<'a, 'py>(&'a mut self, py: Python<'py>) -> PyResult<Option<&'a Bound<'py, PyAny>>> {
        let Some(spare) = self.spare.take_if(|_| self.seen < self.tail.len()) else {
            return Ok(None);
        };
        let whole = append(spare.into_bound(py), &PyString::new(py, &self.tail))?;
        self.tail.drain(..self.seen);
        self.seen = self.tail.len();
        self.spare = self.shown.take();
        Ok(Some(self.shown.insert(whole.unbind()).bind(py)))
    }
}

/// `left + right`, which reuses `left` if nothing else holds it.
#[inline]
#[allow(unsafe_code, reason = "pyo3 has no safe form of this call")]
fn append<'py>(
    left: Bound<'py, PyAny>,
    right: &Bound<'py, PyString>,
) -> PyResult<Bound<'py, PyAny>> {
    let mut pointer = left.into_ptr();
    // SAFETY: the call takes over our reference, and leaves a new one or, with an error set, null.
    unsafe {
        ffi::PyUnicode_Append(&raw mut pointer, right.as_ptr());
        Bound::from_owned_ptr_or_err(right.py(), pointer)
    }
}
