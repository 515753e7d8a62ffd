//! Attributes that are made when they are first read.

use pyo3::PyResult;
use std::sync::OnceLock;

/// Unlike `PyOnceLock`, it keeps the GIL, which takes longer to give up than a small value takes to
/// make. Of two threads that both make it, the first wins.
pub struct Lazy<T>(OnceLock<T>);

impl<T> Lazy<T> {
    pub fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub fn get(&self, make: impl FnOnce() -> PyResult<T>) -> PyResult<&T> {
        match self.0.get() {
            Some(made) => Ok(made),
            None => make().map(|made| self.0.get_or_init(|| made)),
        }
    }
}
