//! Which parts of a recovery arrived whole, for `src/paths.ts`.

use crate::error::Error;
use crate::io::Io;
use json_suture::Recovery;

/// The input is a recovery's report, then from `split` on its JSON.
#[unsafe(no_mangle)]
extern "C" fn recovery_new(io: &mut Io, len: usize, split: usize) -> Option<Box<Recovery>> {
    io.run(len, |input, _| {
        let (report, json) = input.split_at(split);
        let texts = str::from_utf8(json).ok().zip(str::from_utf8(report).ok());
        let recovery = texts.and_then(|(json, report)| Recovery::restore(json, report));
        recovery.map(Box::new).ok_or_else(|| Error::argument("expected a recovery"))
    })
}

#[unsafe(no_mangle)]
extern "C" fn recovery_free(_: Box<Recovery>) {}

/// The input is a JSON Pointer.
#[unsafe(no_mangle)]
extern "C" fn recovery_is_complete(io: &mut Io, len: usize, recovery: &Recovery) -> bool {
    let is_complete = |pointer: &str| recovery.is_complete(pointer);
    io.run(len, |pointer, _| Ok(str::from_utf8(pointer).is_ok_and(is_complete))) == Some(true)
}
