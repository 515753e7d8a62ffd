//! The provider decoder, which `src/decoder.ts` wraps.

use crate::io::{Io, Output};
use crate::settings::Settings;
use json_suture::stream::{Decoder, Update};
use json_suture::{Options, Recovery};

/// Writes each update's report, and then its JSON, which is empty unless it has a recovery.
/// Says whether the decoder has finished.
fn drain(decoder: &mut Decoder, out: &mut Output) -> bool {
    for update in decoder.drain() {
        out.json(&update.report());
        out.string(match &update {
            Update::Call(call)
            | Update::ServerCall(call)
            | Update::OtherCall(call)
            | Update::Content(call) => call.recovery.as_ref().map_or("", Recovery::json),
            _ => "",
        });
    }
    decoder.is_finished()
}

/// The input is the decoder's own options.
#[unsafe(no_mangle)]
extern "C" fn decoder_new(io: &mut Io, len: usize, options: &Options) -> Option<Box<Decoder>> {
    io.run(len, |input, _| {
        let mut settings = Settings::parse(input)?;
        let decoder = settings.configure(Decoder::with_options(options.clone()))?;
        settings.finish()?;
        Ok(Box::new(decoder))
    })
}

#[unsafe(no_mangle)]
extern "C" fn decoder_free(_: Box<Decoder>) {}

/// The input is bytes of the body, or one event as JSON.
#[unsafe(no_mangle)]
extern "C" fn decoder_feed(io: &mut Io, len: usize, decoder: &mut Decoder, is_event: bool) -> bool {
    let is_finished = io.run(len, |input, out| {
        match is_event {
            true => decoder.feed_event(input),
            false => decoder.feed(input),
        }
        Ok(drain(decoder, out))
    });
    is_finished == Some(true)
}

/// The input is a stop reason, or nothing.
#[unsafe(no_mangle)]
extern "C" fn decoder_finish(io: &mut Io, len: usize, decoder: &mut Decoder) -> bool {
    let is_finished = io.run(len, |input, out| {
        decoder.finish_with(&String::from_utf8_lossy(input));
        Ok(drain(decoder, out))
    });
    is_finished == Some(true)
}
