//! The steps of a recovery, which `src/gate.ts` drives with the caller's model.

use super::{streamed, unread, with_facts};
use crate::error::Error;
use crate::io::{Io, Output};
use crate::settings::Settings;
use json_suture::check::Checker;
use json_suture::recover::{Recoverer, Reply, Request, Step};
use std::time::{Duration, UNIX_EPOCH};

/// Empty only while a step is taken.
pub struct Session(Option<Step>);

impl Session {
    /// Writes the prompt that waits for a reply, if there is one.
    fn write_prompt(&self, out: &mut Output) {
        if let Some(Step::Ask(pending)) = &self.0 {
            out.json(&pending.prompt().report());
        }
    }

    fn advance(&mut self, step: impl FnOnce(Step) -> Step) {
        self.0 = self.0.take().map(step);
    }
}

/// The input is the options, then from `split` on the call's text or its update.
#[unsafe(no_mangle)]
extern "C" fn session_new(
    io: &mut Io,
    len: usize,
    checker: &Checker,
    split: usize,
    is_update: bool,
) -> Option<Box<Session>> {
    io.run(len, |input, out| {
        let (settings, call) = input.split_at(split);
        let mut settings = Settings::parse(settings)?;
        let call = if is_update { Request::streamed(&streamed(call)?) } else { Request::new(call) };
        let call = call.unread(unread(&mut settings));
        let recoverer = Recoverer::new(with_facts(checker, &mut settings)?.into_owned());
        let (request, recoverer) = (settings.configure(call)?, settings.configure(recoverer)?);
        let session = Session(Some(match settings.take("model").as_bool() {
            Some(true) => recoverer.start(request),
            _ => Step::Done(recoverer.decide(request)),
        }));
        session.write_prompt(out);
        Ok(Box::new(session))
    })
}

#[unsafe(no_mangle)]
extern "C" fn session_free(_: Box<Session>) {}

/// The input is what is known of the reply as options, then from `split` on its text.
#[unsafe(no_mangle)]
extern "C" fn session_reply(io: &mut Io, len: usize, session: &mut Session, split: usize) {
    io.run(len, |input, out| {
        let mut settings = Settings::parse(&input[..split])?;
        let reply = settings.configure(Reply::from(&*String::from_utf8_lossy(&input[split..])))?;
        session.advance(|step| match step {
            Step::Ask(pending) => pending.reply(reply),
            done => done,
        });
        session.write_prompt(out);
        Ok(())
    });
}

/// The input is a provider's response. Its own words may hold a key, so they stay out of the report.
#[unsafe(no_mangle)]
extern "C" fn session_respond(io: &mut Io, len: usize, session: &mut Session) {
    io.run(len, |input, out| {
        session.advance(|step| match (step, Reply::from_response(input)) {
            (Step::Ask(pending), Ok(reply)) => pending.reply(reply),
            (Step::Ask(pending), Err(_)) => pending.fail("its message is a refusal or an error"),
            (done, _) => done,
        });
        session.write_prompt(out);
        Ok(())
    });
}

/// The input says why the caller's own type refuses the outcome's arguments.
#[unsafe(no_mangle)]
extern "C" fn session_invalid(io: &mut Io, len: usize, session: &mut Session) {
    io.run(len, |input, _| {
        session.advance(|step| match step {
            Step::Done(outcome) => Step::Done(outcome.invalid(String::from_utf8_lossy(input))),
            waiting => waiting,
        });
        Ok(())
    });
}

/// The input says why there is no reply, or once there is an outcome, why it was not audited.
#[unsafe(no_mangle)]
extern "C" fn session_fail(io: &mut Io, len: usize, session: &mut Session) {
    io.run(len, |input, out| {
        let error = String::from_utf8_lossy(input);
        session.advance(|step| match step {
            Step::Ask(pending) => pending.fail(error),
            Step::Done(outcome) => Step::Done(outcome.unaudited(error)),
        });
        session.write_prompt(out);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn session_audit_record(io: &mut Io, len: usize, session: &Session, time_ms: f64) {
    io.run(len, |_, out| {
        if let Some(Step::Done(outcome)) = &session.0 {
            out.string(&outcome.audit_record(UNIX_EPOCH + Duration::from_millis(time_ms as u64)));
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn session_outcome(io: &mut Io, len: usize, session: &Session) {
    io.run(len, |_, out| {
        if let Some(Step::Done(outcome)) = &session.0 {
            out.json(&outcome.report());
            out.string(outcome.arguments());
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn session_places(io: &mut Io, len: usize, session: &Session) {
    io.run(len, |_, out| {
        if let Some(Step::Done(outcome)) = &session.0 {
            out.json(&serde_json::to_string(&outcome.checked().places()).map_err(Error::argument)?);
        }
        Ok(())
    });
}
