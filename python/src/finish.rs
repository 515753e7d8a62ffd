//! The exchange that `_http.py` drives.

use crate::convert::value;
use crate::interrupt::detached;
use crate::options::configure;
use json_suture::finish::{self, Step};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use std::time::SystemTime;

#[pyclass(module = "json_suture._native", frozen)]
pub struct Finisher(finish::Finisher);

#[pymethods]
impl Finisher {
    #[classattr]
    const BODY_HEADERS: &[&str] = finish::BODY_HEADERS;

    #[new]
    fn new(budget: &Bound<'_, PyDict>) -> PyResult<Self> {
        configure(finish::Finisher::new(), budget, &[]).map(Self)
    }

    #[staticmethod]
    fn watches(url: &str) -> bool {
        finish::Finisher::watches(url)
    }

    fn start(&self, py: Python<'_>, url: &str, request: &[u8]) -> Option<Exchange> {
        let inner = detached(py, request.len(), || self.0.start(url, request))?;
        Some(Exchange { inner, size: request.len() })
    }
}

#[pyclass(module = "json_suture._native")]
pub struct Exchange {
    inner: finish::Exchange,
    /// The bytes that it has been given, which bound the work of ending a response.
    size: usize,
}

#[derive(IntoPyObject)]
enum Next<'py> {
    /// A follow-up, and the seconds to wait before it.
    Send(Bound<'py, PyBytes>, f64),
    Done(FinishOutcome),
}

#[pymethods]
impl Exchange {
    fn head(&mut self, status: u16, headers: Vec<(String, String)>) {
        self.inner.head(status, headers.iter().map(|(name, value)| (&**name, &**value)));
    }

    /// Gives the bytes that the client may have now.
    fn feed(&mut self, py: Python<'_>, chunk: &[u8]) -> Vec<u8> {
        self.size = self.size.saturating_add(chunk.len());
        detached(py, chunk.len(), || {
            self.inner.feed(chunk);
            self.inner.pull()
        })
    }

    fn end<'py>(&mut self, py: Python<'py>) -> Next<'py> {
        match detached(py, self.size, || self.inner.end()) {
            Step::Send { body, wait } => {
                Next::Send(PyBytes::new(py, body.as_bytes()), wait.as_secs_f64())
            }
            Step::Done(outcome) => Next::Done(FinishOutcome(outcome)),
        }
    }
}

#[pyclass(module = "json_suture._native")]
pub struct FinishOutcome(Box<finish::Outcome>);

/// A call's name, id, arguments and their JSON.
type Call<'a, 'py> = (Option<&'a str>, Option<&'a str>, Bound<'py, PyAny>, &'a str);

#[pymethods]
impl FinishOutcome {
    #[getter]
    fn action(&self) -> &'static str {
        self.0.action().as_str()
    }

    fn calls<'py>(&self, py: Python<'py>) -> PyResult<Vec<Call<'_, 'py>>> {
        let calls = self.0.calls().iter().map(|call| {
            let json = &*call.arguments;
            Ok((call.name.as_deref(), call.id.as_deref(), value(py, json)?, json))
        });
        calls.collect()
    }

    fn body(&self) -> &[u8] {
        self.0.body()
    }

    fn error_head(&self) -> Option<(u16, Vec<(String, String)>)> {
        self.0.error_head()
    }

    fn veto(&mut self, reason: &str) {
        self.0.veto(reason);
    }

    fn audit_record(&self, py: Python<'_>) -> String {
        py.detach(|| self.0.audit_record(SystemTime::now()))
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }
}
