//! Python's objects, for the library's walk over a JSON text.

use crate::memory::{self, LARGE};
use crate::strings::Strings;
use json_suture::build::{Buffer, Build, Number, Source};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyBool;
use std::ffi::CString;
use std::sync::{LazyLock, Mutex};

/// The most that one byte of JSON takes as Python's objects, as in `[[[[`.
const OBJECTS: usize = 64;
/// Python's default limit. Past it, making an `int` may run Python code.
const MAX_DIGITS: usize = 4300;
/// The most bytes of a buffer that are kept between calls.
const MAX_KEPT: usize = 64 << 10;

/// What one call leaves for the next.
struct Spare {
    keys: Strings,
    /// Apart from the keys, which a document's many values would push out.
    values: Strings,
    /// The elements of the open arrays, so that each list is made once, at its size.
    elements: Vec<Py<PyAny>>,
}

impl Spare {
    fn with(strings: fn() -> Strings) -> Self {
        Self { keys: strings(), values: strings(), elements: Vec::new() }
    }
}

/// With the buffer that strings are unescaped in.
static SPARE: LazyLock<Mutex<(Spare, Buffer)>> =
    LazyLock::new(|| Mutex::new((Spare::with(Strings::new), Buffer::default())));

/// The value as `json.loads` gives it. `None` if the source has none, has a huge integer, or may not
/// fit in memory.
#[inline(always)]
pub fn build<'py>(py: Python<'py>, json: Source<'_>) -> Option<Bound<'py, PyAny>> {
    // Out of memory, our own buffers would abort, where Python's parser raises.
    if json.size() >= LARGE && !memory::has_room(json.size().saturating_mul(OBJECTS)) {
        return None;
    }
    match SPARE.try_lock() {
        Ok(mut spare) => build_with(py, json, &mut spare),
        Err(_) => build_with(py, json, &mut (Spare::with(|| Strings::NONE), Buffer::default())),
    }
}

fn build_with<'py>(
    py: Python<'py>,
    json: Source<'_>,
    (spare, buffer): &mut (Spare, Buffer),
) -> Option<Bound<'py, PyAny>> {
    let _paused = PausedCollector::new(py);
    let value = json.build(Builder { py, spare }, buffer);
    if value.is_none() || json.size() > MAX_KEPT / size_of::<Py<PyAny>>() {
        spare.elements.drain(..).for_each(|element| element.drop_ref(py));
        spare.elements.shrink_to(MAX_KEPT / size_of::<Py<PyAny>>());
        buffer.shrink_to(MAX_KEPT);
    }
    value
}

/// Keeps the cycle collector from running. Before Python 3.12, every 700 new containers start it,
/// though none of ours can be garbage yet. No Python code runs meanwhile, so none sees the pause.
struct PausedCollector<'py> {
    _attached: Python<'py>,
    was_on: bool,
}

#[allow(unsafe_code, reason = "pyo3 has no safe form of these calls")]
impl<'py> PausedCollector<'py> {
    #[inline]
    fn new(py: Python<'py>) -> Self {
        // SAFETY: this thread is attached to the interpreter.
        Self { _attached: py, was_on: unsafe { ffi::PyGC_Disable() } != 0 }
    }
}

#[allow(unsafe_code, reason = "pyo3 has no safe form of this call")]
impl Drop for PausedCollector<'_> {
    #[inline]
    fn drop(&mut self) {
        if self.was_on {
            // SAFETY: this thread is still attached.
            unsafe { ffi::PyGC_Enable() };
        }
    }
}

struct Builder<'a, 'py> {
    py: Python<'py>,
    spare: &'a mut Spare,
}

#[allow(unsafe_code, reason = "pyo3's own constructors panic when Python is out of memory")]
impl<'py> Build for Builder<'_, 'py> {
    type Value = Bound<'py, PyAny>;

    #[inline(always)]
    fn literal(&mut self, literal: Option<bool>) -> Self::Value {
        match literal {
            Some(flag) => PyBool::new(self.py, flag).to_owned().into_any(),
            None => self.py.None().into_bound(self.py),
        }
    }

    #[inline(always)]
    fn number(&mut self, number: Number<'_>) -> Option<Self::Value> {
        // SAFETY: this thread is attached, each call gives a new reference or null, and `digits`
        // outlives the one that reads it.
        unsafe {
            self.own(match number {
                Number::Unsigned(value) => match i64::try_from(value) {
                    Ok(value) => ffi::PyLong_FromLongLong(value),
                    Err(_) => ffi::PyLong_FromUnsignedLongLong(value),
                },
                Number::Negative(value) => ffi::PyLong_FromLongLong(value),
                Number::Float(value) => ffi::PyFloat_FromDouble(value),
                Number::Spelled(digits) if digits.len() > MAX_DIGITS => return None,
                Number::Spelled(digits) => {
                    let digits = CString::new(digits).ok()?;
                    ffi::PyLong_FromString(digits.as_ptr(), std::ptr::null_mut(), 10)
                }
            })
        }
    }

    #[inline(always)]
    fn string(&mut self, text: &str) -> Option<Self::Value> {
        self.spare.values.get(self.py, text).map(Bound::into_any)
    }

    #[inline(always)]
    fn key(&mut self, text: &str) -> Option<Self::Value> {
        self.spare.keys.get(self.py, text).map(Bound::into_any)
    }

    #[inline(always)]
    fn object(&mut self) -> Option<Self::Value> {
        // SAFETY: this thread is attached, and the call gives a new reference or null.
        unsafe { self.own(ffi::PyDict_New()) }
    }

    #[inline(always)]
    fn insert(
        &mut self,
        dict: &mut Self::Value,
        key: Self::Value,
        value: Self::Value,
    ) -> Option<()> {
        // SAFETY: all three objects are alive, and the call takes references of its own.
        match unsafe { ffi::PyDict_SetItem(dict.as_ptr(), key.as_ptr(), value.as_ptr()) } {
            0 => Some(()),
            _ => self.give_up(),
        }
    }

    #[inline(always)]
    fn push(&mut self, element: Self::Value) {
        self.spare.elements.push(element.unbind());
    }

    #[inline(always)]
    fn array(&mut self, len: usize) -> Option<Self::Value> {
        let first = self.spare.elements.len().checked_sub(len)?;
        // SAFETY: this thread is attached, and the call gives a new reference or null.
        let list = unsafe { self.own(ffi::PyList_New(len as isize)) }?;
        for (index, element) in (0..).zip(self.spare.elements.drain(first..)) {
            // SAFETY: the index is in the list, so the call cannot fail. It takes over the reference.
            unsafe { ffi::PyList_SetItem(list.as_ptr(), index, element.into_ptr()) };
        }
        Some(list)
    }
}

#[allow(unsafe_code, reason = "it takes what Python's C functions give")]
impl<'py> Builder<'_, 'py> {
    /// # Safety
    /// `object` is a new reference, or null.
    #[inline(always)]
    unsafe fn own(&self, object: *mut ffi::PyObject) -> Option<Bound<'py, PyAny>> {
        // SAFETY: the caller's.
        unsafe { Bound::from_owned_ptr_or_opt(self.py, object) }.or_else(|| self.give_up())
    }

    /// Drops Python's error, which its own parser will meet again.
    #[cold]
    fn give_up<T>(&self) -> Option<T> {
        drop(PyErr::take(self.py));
        None
    }
}
