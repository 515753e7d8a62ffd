//! The steps of a recovery, which `_recover.py` drives.

use crate::check::{Checker, streamed};
use crate::convert::{bytes, value};
use crate::error::bad_value;
use crate::interrupt::sized;
use crate::options::{fold, named};
use json_suture::check::Risk;
use json_suture::recover::{Outcome, Pending, Recoverer, Reply, Request, Step, Template};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::collections::BTreeMap;
use std::time::SystemTime;

/// Empty only while a step is taken.
#[pyclass(module = "json_suture._native")]
pub struct Session(Option<Step>);

fn string(text: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(String::from_utf8_lossy(&bytes(text)?).into())
}

fn request(
    text: &Bound<'_, PyAny>,
    is_update: bool,
    about: &Bound<'_, PyDict>,
) -> PyResult<Request> {
    let request =
        if is_update { Request::streamed(&streamed(text)?) } else { Request::new(bytes(text)?) };
    fold(request, Some(about), |mut request, name, value| {
        match name {
            "query" => request = request.query(string(value)?),
            "context" => request = request.context(string(value)?),
            "answers" => {
                for (question, answer) in value.extract::<Vec<(String, String)>>()? {
                    request = request.answer(question, answer);
                }
            }
            "bind" => {
                for (path, json) in value.extract::<Vec<(String, String)>>()? {
                    request = request.bind(&path, &json).map_err(bad_value)?;
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(request))
    })
}

fn recoverer(checker: &Checker, policy: &Bound<'_, PyDict>) -> PyResult<Recoverer> {
    fold(Recoverer::new(checker.0.clone()), Some(policy), |mut recoverer, name, value| {
        Ok(Some(match name {
            "attempts" => recoverer.attempts(value.extract()?),
            "max_rounds" => recoverer.max_rounds(value.extract()?),
            "prefill" => recoverer.prefill(value.extract()?),
            "authored" => {
                for path in value.extract::<Vec<String>>()? {
                    recoverer = recoverer.authored(&path).map_err(bad_value)?;
                }
                recoverer
            }
            "fallback" => recoverer.fallback(value.extract()?),
            "judge" => recoverer.judge(value.extract()?),
            "max_prompt_size" => recoverer.max_prompt_size(value.extract()?),
            "risk" => recoverer.risk(value.extract::<&str>()?.parse::<Risk>().map_err(bad_value)?),
            "templates" => {
                for (kind, source) in value.extract::<BTreeMap<String, String>>()? {
                    let kind = named(&kind)?;
                    recoverer =
                        recoverer.template(Template::parse(kind, &source).map_err(bad_value)?);
                }
                recoverer
            }
            _ => return Ok(None),
        }))
    })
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
        let (recoverer, request) = (recoverer(checker, policy)?, request(text, is_update, about)?);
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

    fn reply(
        &mut self,
        text: &Bound<'_, PyAny>,
        cut: bool,
        model: Option<&str>,
        without_prefill: bool,
    ) -> PyResult<()> {
        let reply = model.into_iter().fold(Reply::from(string(text)?).cut(cut), Reply::model);
        let reply = if without_prefill { reply.without_prefill() } else { reply };
        self.advance(|pending| pending.reply(reply));
        Ok(())
    }

    /// Answers with a provider's response. Gives the reason if that has no answer in it.
    fn respond(&mut self, response: &Bound<'_, PyAny>) -> PyResult<Option<String>> {
        let reply = Reply::from_response(bytes(response)?);
        let taken = reply.map(|reply| self.advance(|pending| pending.reply(reply)));
        Ok(taken.err().map(|why| why.to_string()))
    }

    fn invalid(&mut self, error: &str) -> PyResult<()> {
        self.0 = Some(Step::Done(self.outcome()?.clone().invalid(error)));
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
