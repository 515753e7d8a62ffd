//! The steps of a recovery, which `_recover.py` drives.

use crate::check::{Checker, streamed};
use crate::convert::{bytes, value};
use crate::error::bad_value;
use crate::interrupt::sized;
use crate::memory;
use crate::options::configure;
use json_suture::recover::{Outcome, Pending, Recoverer, Reply, Request, Step};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::time::SystemTime;

/// Empty only while a step is taken.
#[pyclass(module = "json_suture._native")]
pub struct Session(Option<Step>);

fn request(
    text: &Bound<'_, PyAny>,
    is_update: bool,
    about: &Bound<'_, PyDict>,
) -> PyResult<Request> {
    let call = bytes(text)?;
    let request = if is_update { Request::streamed(&streamed(text)?) } else { Request::new(call) };
    configure(request, about, &[])
}

impl Session {
    fn advance(&mut self, step: impl FnOnce(Pending) -> Step) {
        self.0 = match self.0.take() {
            Some(Step::Ask(pending)) => Some(step(pending)),
            done => done,
        };
    }

    fn outcome(&self) -> PyResult<&Outcome> {
        match &self.0 {
            Some(Step::Done(outcome)) => Ok(outcome),
            _ => Err(bad_value("a prompt has not been answered")),
        }
    }
}

#[pymethods]
impl Session {
    #[new]
    fn new(
        checker: &Checker,
        text: &Bound<'_, PyAny>,
        is_update: bool,
        about: &Bound<'_, PyDict>,
        policy: &Bound<'_, PyDict>,
        has_model: bool,
    ) -> PyResult<Self> {
        let recoverer = configure(Recoverer::new(checker.0.clone()), policy, &[])?;
        memory::for_call(&bytes(text)?, checker.1)?;
        let request = request(text, is_update, about)?;
        let step = sized(text.py(), text.len()?, move || match has_model {
            true => recoverer.start(request),
            false => Step::Done(recoverer.decide(request)),
        })?;
        Ok(Self(Some(step)))
    }

    /// The report of the prompt to send. None when it is decided.
    fn prompt<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(Step::Ask(pending)) = &self.0 else { return Ok(None) };
        value(py, &pending.prompt().report()).map(Some)
    }

    fn reply(&mut self, text: &Bound<'_, PyAny>, about: &Bound<'_, PyDict>) -> PyResult<()> {
        let text = bytes(text)?;
        memory::for_values(&text)?;
        let reply = configure(Reply::from(&*String::from_utf8_lossy(&text)), about, &[])?;
        self.advance(|pending| pending.reply(reply));
        Ok(())
    }

    fn fail(&mut self, error: &str) {
        self.advance(|pending| pending.fail(error));
    }

    fn unaudited(&mut self, error: &str) -> PyResult<()> {
        self.0 = Some(Step::Done(self.outcome()?.clone().unaudited(error)));
        Ok(())
    }

    fn audit_record(&self) -> PyResult<String> {
        Ok(self.outcome()?.audit_record(SystemTime::now()))
    }

    fn arguments(&self) -> PyResult<&str> {
        Ok(self.outcome()?.arguments())
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        value(py, &self.outcome()?.report())
    }
}
