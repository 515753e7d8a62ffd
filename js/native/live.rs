//! A live value, whose patches `src/live.ts` applies to JavaScript objects.

use crate::io::{Io, Output};
use crate::repair;
use json_suture::Options;
use json_suture::stream::{Patch, Segment};

pub struct Live {
    inner: json_suture::Live,
    options: Options,
}

/// The first word of each change.
enum Change {
    /// The text of the delta goes on the latest string as it is, so it is not sent back.
    AppendDelta,
    Append,
    SetRoot,
    SetMember,
    SetElement,
}

/// Patches come in the order of the text, so a depth and a last step are enough to place each.
#[inline]
fn write(out: &mut Output, patch: &Patch<'_>, delta: &[u8]) {
    match patch {
        Patch::Append { text, .. } if text.as_bytes() == delta => {
            out.word(Change::AppendDelta as usize);
        }
        Patch::Append { text, .. } => {
            out.word(Change::Append as usize);
            out.string(text);
        }
        Patch::Set { path, json } => {
            match path.last() {
                None => out.word(Change::SetRoot as usize),
                Some(Segment::Key(key)) => {
                    out.word(Change::SetMember as usize);
                    out.string(key);
                }
                Some(Segment::Index(index)) => {
                    out.word(Change::SetElement as usize);
                    out.word(index);
                }
            }
            out.word(path.depth());
            out.json(json);
        }
        _ => {}
    }
}

#[unsafe(no_mangle)]
extern "C" fn live_new(io: &mut Io, len: usize, options: &Options) -> Option<Box<Live>> {
    let inner = json_suture::Live::with_options(options.clone());
    io.run(len, |_, _| Ok(Box::new(Live { inner, options: options.clone() })))
}

#[unsafe(no_mangle)]
extern "C" fn live_free(_: Box<Live>) {}

/// Says whether the input has failed. The changes before that are still given, and
/// [`live_recovery`] gives the error.
#[unsafe(no_mangle)]
extern "C" fn live_feed(io: &mut Io, len: usize, live: &mut Live, is_string: bool) -> bool {
    let fed = io.run(len, |input, out| {
        let delta = if is_string { input } else { &[] };
        Ok(live.inner.feed_with(input, |patch| write(out, &patch, delta)))
    });
    !matches!(fed, Some(Ok(())))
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
