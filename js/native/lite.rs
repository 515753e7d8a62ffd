//! The parser of `src/lite.ts`. Its exports are those of `live.rs` that `src/follower.ts` calls.

use crate::changes;
use crate::io::Io;
use json_suture::stream::Patches;

#[unsafe(no_mangle)]
extern "C" fn live_new(io: &mut Io, len: usize) -> Option<Box<Patches>> {
    io.run(len, |_, _| Ok(Box::default()))
}

#[unsafe(no_mangle)]
extern "C" fn live_free(_: Box<Patches>) {}

#[unsafe(no_mangle)]
extern "C" fn live_admit(io: &mut Io, len: usize, patches: &mut Patches, size: usize) {
    io.run(len, |_, _| Ok(patches.admit(size)?));
}

#[unsafe(no_mangle)]
extern "C" fn live_feed(io: &mut Io, len: usize, patches: &mut Patches, is_string: bool) -> usize {
    io.run(len, |input, out| {
        let delta = if is_string { input } else { &[] };
        let fed = patches.feed(input, |patch| changes::write(out, &patch, delta));
        changes::end(out, fed);
        Ok(())
    });
    patches.unfinished()
}
