//! The exchange that `src/exchange.ts` wraps.

use crate::error::Error;
use crate::io::{Io, Output};
use crate::settings::Settings;
use json_suture::finish::{BODY_HEADERS, Exchange, Finisher, Outcome, Step};
use std::time::{Duration, UNIX_EPOCH};

struct Watch {
    exchange: Exchange,
    outcome: Option<Box<Outcome>>,
    /// What was last pulled, kept until JavaScript has copied it.
    pulled: Vec<u8>,
}

/// A body need not be UTF-8, so JavaScript gets its place in memory instead of a string.
fn lend(bytes: &[u8], out: &mut Output) {
    out.word(bytes.as_ptr() as usize);
    out.word(bytes.len());
}

fn optional(text: Option<&str>, out: &mut Output) {
    out.word(text.is_some().into());
    text.into_iter().for_each(|text| out.string(text));
}

fn finisher(options: &[u8]) -> Result<Finisher, Error> {
    let mut settings = Settings::parse(options)?;
    let finisher = settings.configure(Finisher::new())?;
    settings.finish().map(|()| finisher)
}

/// Checks the options in the input. Answers with the headers that describe a body.
#[unsafe(no_mangle)]
extern "C" fn finish_setup(io: &mut Io, len: usize) {
    io.run(len, |options, out| {
        BODY_HEADERS.iter().for_each(|name| out.string(name));
        finisher(options)
    });
}

/// The input is a URL.
#[unsafe(no_mangle)]
extern "C" fn finish_watches(io: &mut Io, len: usize) -> bool {
    io.run(len, |url, _| Ok(Finisher::watches(&String::from_utf8_lossy(url)))) == Some(true)
}

/// The input is the options, then the URL from `url`, and then the request from `request`.
#[unsafe(no_mangle)]
extern "C" fn exchange_new(
    io: &mut Io,
    len: usize,
    url: usize,
    request: usize,
) -> Option<Box<Watch>> {
    let exchange = io.run(len, |input, _| {
        let finisher = finisher(&input[..url])?;
        Ok(finisher.start(&String::from_utf8_lossy(&input[url..request]), &input[request..]))
    });
    Some(Box::new(Watch { exchange: exchange??, outcome: None, pulled: Vec::new() }))
}

#[unsafe(no_mangle)]
extern "C" fn exchange_free(_: Box<Watch>) {}

/// The input has a line of `name:value` for each header.
#[unsafe(no_mangle)]
extern "C" fn exchange_head(io: &mut Io, len: usize, watch: &mut Watch, status: u16) {
    io.run(len, |input, _| {
        let headers = String::from_utf8_lossy(input);
        watch.exchange.head(status, headers.lines().filter_map(|line| line.split_once(':')));
        Ok(())
    });
}

/// The input is bytes of the body. Answers with those that the client may have.
#[unsafe(no_mangle)]
extern "C" fn exchange_feed(io: &mut Io, len: usize, watch: &mut Watch) {
    io.run(len, |input, out| {
        watch.exchange.feed(input);
        watch.pulled = watch.exchange.pull();
        lend(&watch.pulled, out);
        Ok(())
    });
}

/// Says whether there is an outcome. If not, answers with a follow-up and the milliseconds to wait.
#[unsafe(no_mangle)]
extern "C" fn exchange_end(io: &mut Io, len: usize, watch: &mut Watch) -> bool {
    io.run(len, |_, out| {
        match watch.exchange.end() {
            Step::Send { body, wait } => {
                out.string(&body);
                out.word(wait.as_millis().try_into().unwrap_or(usize::MAX));
            }
            Step::Done(outcome) => watch.outcome = Some(outcome),
        }
        Ok(())
    });
    watch.outcome.is_some()
}

fn with_outcome(
    io: &mut Io,
    len: usize,
    watch: &mut Watch,
    export: impl FnOnce(&mut Outcome, &[u8], &mut Output),
) {
    io.run(len, |input, out| {
        let outcome =
            watch.outcome.as_mut().ok_or(Error::argument("the exchange has not ended"))?;
        export(outcome, input, out);
        Ok(())
    });
}

/// Answers with the action, the log line, and each finished call.
#[unsafe(no_mangle)]
extern "C" fn outcome_summary(io: &mut Io, len: usize, watch: &mut Watch) {
    with_outcome(io, len, watch, |outcome, _, out| {
        out.string(outcome.action().as_str());
        out.string(&outcome.to_string());
        for call in outcome.calls() {
            optional(call.name.as_deref(), out);
            optional(call.id.as_deref(), out);
            out.json(&call.arguments);
        }
    });
}

/// The input is the reason.
#[unsafe(no_mangle)]
extern "C" fn outcome_veto(io: &mut Io, len: usize, watch: &mut Watch) {
    with_outcome(io, len, watch, |outcome, reason, _| {
        outcome.veto(&String::from_utf8_lossy(reason));
    });
}

/// The module has no clock, so it is given the milliseconds since 1970.
#[unsafe(no_mangle)]
extern "C" fn outcome_audit(io: &mut Io, len: usize, watch: &mut Watch, millis: f64) {
    with_outcome(io, len, watch, |outcome, _, out| {
        out.string(&outcome.audit_record(UNIX_EPOCH + Duration::from_millis(millis as u64)));
    });
}

/// Answers with the action, the rest of the body, and any status and headers that replace the
/// provider's.
#[unsafe(no_mangle)]
extern "C" fn outcome_response(io: &mut Io, len: usize, watch: &mut Watch) {
    with_outcome(io, len, watch, |outcome, _, out| {
        out.string(outcome.action().as_str());
        lend(outcome.body(), out);
        if let Some((status, headers)) = outcome.error_head() {
            out.word(status.into());
            headers
                .iter()
                .flat_map(|(name, value)| [name, value])
                .for_each(|text| out.string(text));
        }
    });
}
