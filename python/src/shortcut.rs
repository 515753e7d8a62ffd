//! A quicker way into a function for a call with one argument.
//!
//! pyo3 has Python pack the arguments of a function with `**options` into a tuple, and then matches
//! them to its parameters. A shortcut takes them as they lie on Python's stack, and passes any call
//! that it does not handle on to pyo3's function, whose name, signature and docstring it has.
#![allow(unsafe_code, reason = "pyo3 has no safe way to define such a function")]

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyTuple};
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::null_mut;

pub trait Shortcut {
    /// The name of the function in its module.
    const NAME: &str;

    /// Where the function is kept once this has taken its place.
    fn general() -> &'static PyOnceLock<Py<PyAny>>;

    /// What the function gives for `argument`, or `None` to have it called. It raises all errors.
    fn call<'py>(argument: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>>;
}

/// Puts the shortcut in its function's place.
pub fn install<S: Shortcut>(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let (py, general) = (module.py(), module.getattr(S::NAME)?);
    let (signature, doc) = (general.getattr("__text_signature__")?, general.getattr("__doc__")?);
    // Python keeps pointers to the definition and its texts for as long as it runs.
    let definition = Box::leak(Box::new(ffi::PyMethodDef {
        ml_name: CString::new(S::NAME)?.into_raw(),
        ml_meth: ffi::PyMethodDefPointer { PyCFunctionFastWithKeywords: enter::<S> },
        ml_flags: ffi::METH_FASTCALL | ffi::METH_KEYWORDS,
        ml_doc: CString::new(format!("{}{signature}\n--\n\n{doc}", S::NAME))?.into_raw(),
    }));
    S::general().get_or_init(py, || general.unbind());
    let module_name = module.name()?;
    // SAFETY: the flags are those of the function's type, and the call gives a new reference or null.
    let function = unsafe {
        let function = ffi::PyCFunction_NewEx(definition, module.as_ptr(), module_name.as_ptr());
        Bound::from_owned_ptr_or_err(py, function)
    };
    module.setattr(S::NAME, function?)
}

unsafe extern "C" fn enter<S: Shortcut>(
    _module: *mut ffi::PyObject,
    arguments: *const *mut ffi::PyObject,
    positional: ffi::Py_ssize_t,
    names: *mut ffi::PyObject,
) -> *mut ffi::PyObject {
    // SAFETY: Python calls with this thread attached. `names` is null or a tuple, and `arguments`
    // has a live object for each positional argument, and then for each name.
    let (py, names, argument) = unsafe {
        let py = Python::assume_attached();
        let names = Borrowed::from_ptr_or_opt(py, names).map(|all| all.cast_unchecked::<PyTuple>());
        (py, names, move |at: usize| Borrowed::from_ptr(py, *arguments.add(at)))
    };
    let positional = positional as usize;
    let pass_on = || {
        let keywords = names.map(|_| PyDict::new(py));
        if let Some((names, keywords)) = names.zip(keywords.as_ref()) {
            for (at, name) in (positional..).zip(names.iter_borrowed()) {
                keywords.set_item(name, argument(at))?;
            }
        }
        let general = S::general().get(py).expect("it is set before the shortcut exists").bind(py);
        general.call(PyTuple::new(py, (0..positional).map(argument))?, keywords.as_ref())
    };
    // A panic may not leave this function. pyo3's function meets it again, and raises it.
    if positional == 1
        && names.is_none()
        && let Ok(Some(result)) = catch_unwind(AssertUnwindSafe(|| S::call(&argument(0))))
    {
        return result.into_ptr();
    }
    match catch_unwind(AssertUnwindSafe(pass_on)) {
        Ok(Ok(result)) => return result.into_ptr(),
        Ok(Err(error)) => error.restore(py),
        // Fetching a `PanicException` resumes its panic.
        Err(_) => pyo3::panic::PanicException::new_err("the call panicked").restore(py),
    }
    null_mut()
}
