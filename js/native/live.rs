//! A live value, whose patches `src/live.ts` applies to JavaScript objects.

use crate::io::Io;
use crate::{changes, repair};
use json_suture::Options;

pub struct Live {
    inner: json_suture::Live,
    options: Options,
}

#[unsafe(no_mangle)]
extern "C" fn live_new(io: &mut Io, len: usize, options: &Options) -> Option<Box<Live>> {
    let inner = json_suture::Live::with_options(options.clone());
    io.run(len, |_, _| Ok(Box::new(Live { inner, options: options.clone() })))
}

#[unsafe(no_mangle)]
extern "C" fn live_free(_: Box<Live>) {}

#[unsafe(no_mangle)]
extern "C" fn live_admit(io: &mut Io, len: usize, live: &mut Live, size: usize) {
    io.run(len, |_, _| Ok(live.inner.admit(size)?));
}

/// Says how many values are unfinished.
#[unsafe(no_mangle)]
extern "C" fn live_feed(io: &mut Io, len: usize, live: &mut Live, is_string: bool) -> usize {
    io.run(len, |input, out| {
        let delta = if is_string { input } else { &[] };
        let fed = live.inner.feed_with(input, |patch| changes::write(out, &patch, delta));
        changes::end(out, fed);
        Ok(())
    });
    live.inner.unfinished()
}

/// The input is a JSON Pointer.
#[unsafe(no_mangle)]
extern "C" fn live_is_complete(io: &mut Io, len: usize, live: &Live) -> bool {
    let is_complete = |pointer: &str| live.inner.is_complete(pointer);
    io.run(len, |pointer, _| Ok(str::from_utf8(pointer).is_ok_and(is_complete))) == Some(true)
}

#[unsafe(no_mangle)]
extern "C" fn live_violation(io: &mut Io, len: usize, live: &Live) {
    io.run(len, |_, out| {
        live.inner.violation().inspect(|violation| out.json(&violation.report()));
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn live_set_ended(io: &mut Io, len: usize, live: &mut Live, ended: bool) {
    live.inner.set_ended(ended);
    io.run(len, |_, _| Ok(()));
}

#[unsafe(no_mangle)]
extern "C" fn live_recovery(io: &mut Io, len: usize, live: &Live) {
    io.run(len, |_, out| repair::write(out, live.options.accept(live.inner.recovery()?), &[]));
}
