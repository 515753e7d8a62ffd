//! Checking a call, which `src/gate.ts` wraps.

#[cfg(target_arch = "wasm32")]
mod random;
mod session;

use crate::error::Error;
use crate::io::Io;
use crate::settings::Settings;
use json_suture::check::{Checker, Rules};
use json_suture::settings::Configure;
use json_suture::{Options, Schema, stream};
use std::borrow::Cow;

/// The input is the options, then from `split` on the schema.
#[unsafe(no_mangle)]
extern "C" fn config_new(io: &mut Io, len: usize, split: usize) -> Option<Box<Checker>> {
    io.run(len, |input, _| {
        let mut settings = Settings::parse(&input[..split])?;
        let checker = Checker::with_options(settings.options(&input[split..])?)?;
        let mut checker = settings.configure(checker)?;
        if let Some(rules) = settings.take("rules").as_str() {
            let rules = Rules::parse(rules);
            checker = checker.rules(rules.map_err(|e| Error::Other("RulesError", e.to_string()))?);
        }
        settings.finish()?;
        Ok(Box::new(checker))
    })
}

#[unsafe(no_mangle)]
extern "C" fn config_free(_: Box<Checker>) {}

/// The checker with this call's facts. Nothing is compiled again.
fn with_facts<'a>(checker: &'a Checker, given: &mut Settings) -> Result<Cow<'a, Checker>, Error> {
    let facts = given.take("facts");
    if facts.is_null() {
        return Ok(Cow::Borrowed(checker));
    }
    let blame = |error| Error::argument(format_args!("option facts: {error}"));
    checker.clone().set("facts", facts).map(Cow::Owned).map_err(blame)
}

/// The call that a decoder's update is about, from the update as JSON.
fn streamed(update: &[u8]) -> Result<stream::Call, Error> {
    stream::Call::from_report(&String::from_utf8_lossy(update), &Options::new())
        .ok_or_else(|| Error::argument("expected a call's text, or a call from the decoder"))
}

/// The length of a call that JavaScript left out, since `check_admit` refused it. Otherwise 0.
fn unread(settings: &mut Settings) -> usize {
    settings.take("unread").as_u64().map_or(0, |len| len as usize)
}

#[unsafe(no_mangle)]
extern "C" fn check_admit(io: &mut Io, len: usize, checker: &Checker, size: usize) {
    io.run(len, |_, _| match checker.check_length(size) {
        Some(refused) => Ok(refused.recovery().map(drop).map_err(Clone::clone)?),
        None => Ok(()),
    });
}

/// The input is the facts as options, then from `split` on the call's text or its update.
#[unsafe(no_mangle)]
extern "C" fn check(io: &mut Io, len: usize, checker: &Checker, split: usize, is_update: bool) {
    io.run(len, |input, out| {
        let (settings, call) = input.split_at(split);
        let mut settings = Settings::parse(settings)?;
        let checker = with_facts(checker, &mut settings)?;
        let checked = match checker.check_length(unread(&mut settings)) {
            Some(refused) => refused,
            None if is_update => checker.check_streamed(&streamed(call)?),
            None => checker.check(call),
        };
        out.json(&checked.report());
        if let Ok(recovery) = checked.recovery() {
            crate::recovery::write(out, recovery, &[]);
        }
        Ok(())
    });
}

/// The input is a schema.
#[unsafe(no_mangle)]
extern "C" fn tool_names(io: &mut Io, len: usize) {
    io.run(len, |input, out| {
        let schema = Schema::parse(input)?;
        schema.tools().iter().filter_map(Schema::name).for_each(|name| out.string(name));
        Ok(())
    });
}
