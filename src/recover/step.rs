//! The steps by which a caller drives a recovery.

use super::case::Case;
use super::entries::{Concern, ConcernKind, Decision};
use super::outcome::Outcome;
use super::prompt::Prompt;
use super::recoverer::Recoverer;
use super::reply::Reply;
use super::request::Request;
use super::session::{Next, Pause, Session};
use std::fmt::Display;

/// Where a recovery stands.
#[derive(Debug)]
#[must_use]
pub enum Step {
    /// A model has to answer a prompt.
    Ask(Pending),
    /// It is decided.
    Done(Outcome),
}

/// A recovery that waits for a model. It owns its state, so it can be held across an `await`.
#[derive(Debug)]
#[must_use]
pub struct Pending {
    session: Box<Session>,
    prompt: Prompt,
}

impl Recoverer {
    /// Checks the call, and decides at once if no model is needed.
    pub fn start(&self, request: Request) -> Step {
        let (session, next) = Session::start(Case::new(self.clone(), request));
        Step::after(Box::new(session), next)
    }

    /// Recovers the call, with `model` answering each prompt.
    pub fn run<R: Into<Reply>, E: Display>(
        &self,
        request: Request,
        model: impl FnMut(&Prompt) -> Result<R, E>,
    ) -> Outcome {
        self.start(request).run(model)
    }

    /// Decides with no model: a call that needs one is escalated.
    pub fn decide(&self, request: Request) -> Outcome {
        match self.start(request) {
            Step::Ask(Pending { mut session, .. }) => {
                let problem = "the call needs a model, and none is set";
                session.stop(Decision::Escalate, Concern::new(ConcernKind::NoModel, "", problem));
                Outcome::new(session, Decision::Escalate, None)
            }
            Step::Done(outcome) => outcome,
        }
    }
}

impl Outcome {
    /// Starts again with the user's answer to the [`question`](Self::question), and fresh attempts.
    pub fn resume(&self, answer: impl Into<String>) -> Step {
        let Case { recoverer, request, .. } = &self.session.case;
        recoverer.start(request.clone().answer(self.question().unwrap_or_default(), answer))
    }
}

impl Step {
    fn after(mut session: Box<Session>, next: Next) -> Self {
        match session.run(next) {
            Pause::Ask(prompt) => Self::Ask(Pending { session, prompt }),
            Pause::Done(decision, question) => {
                Self::Done(Outcome::new(session, decision, question))
            }
        }
    }

    /// Goes on to the end, with `model` answering each prompt.
    pub fn run<R: Into<Reply>, E: Display>(
        mut self,
        mut model: impl FnMut(&Prompt) -> Result<R, E>,
    ) -> Outcome {
        loop {
            self = match self {
                Self::Done(outcome) => return outcome,
                Self::Ask(pending) => match model(pending.prompt()) {
                    Ok(reply) => pending.reply(reply),
                    Err(error) => pending.fail(error),
                },
            };
        }
    }
}

impl Pending {
    /// What to ask.
    pub fn prompt(&self) -> &Prompt {
        &self.prompt
    }

    /// Goes on with the model's answer.
    pub fn reply(self, reply: impl Into<Reply>) -> Step {
        self.take(Ok(reply.into()))
    }

    /// Says that the model could not be reached. It is not asked again, so retry before this. The
    /// error goes into the outcome and the audit record, so it must not hold a key.
    pub fn fail(self, error: impl Display) -> Step {
        self.take(Err(error.to_string()))
    }

    fn take(mut self, reply: Result<Reply, String>) -> Step {
        let next = self.session.take(self.prompt, reply);
        Step::after(self.session, next)
    }
}
