//! The provider decoder, which `src/decoder.ts` wraps.

use crate::config::Config;
use crate::error::Error;
use crate::io::{Io, Output};
use crate::settings::{Named, Settings};
use json_suture::Recovery;
use json_suture::stream::{Decoder, Update};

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
extern "C" fn decoder_new(io: &mut Io, len: usize, config: &Config) -> Option<Box<Decoder>> {
    io.run(len, |input, _| {
        if config.require.is_some() {
            return Err(Error::argument("unknown option require: look at each call's status"));
        }
        let mut settings = Settings::parse(input)?;
        let mut decoder = Decoder::with_options(config.options.clone());
        decoder = settings.apply(decoder, "format", |decoder, Named(name)| decoder.format(name))?;
        decoder = settings.apply(decoder, "events", Decoder::events)?;
        decoder = settings.apply(decoder, "cumulative", Decoder::cumulative)?;
        decoder = settings.apply(decoder, "maxEventSize", Decoder::max_event_size)?;
        decoder = settings.apply(decoder, "maxOpenCalls", Decoder::max_open_calls)?;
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

#[unsafe(no_mangle)]
extern "C" fn decoder_finish(io: &mut Io, len: usize, decoder: &mut Decoder) -> bool {
    decoder.finish();
    io.run(len, |_, out| Ok(drain(decoder, out))) == Some(true)
}
