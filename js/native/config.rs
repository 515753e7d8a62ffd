//! Compiled options, which JavaScript keeps for each set that it has seen. The gate has a checker
//! in their place.

use crate::io::Io;
use crate::settings::Settings;
use json_suture::Options;

/// The input is the options, then from `split` on the schema.
#[unsafe(no_mangle)]
extern "C" fn config_new(io: &mut Io, len: usize, split: usize) -> Option<Box<Options>> {
    io.run(len, |input, _| {
        let mut settings = Settings::parse(&input[..split])?;
        let options = settings.options(&input[split..])?;
        settings.finish()?;
        Ok(Box::new(options))
    })
}

#[unsafe(no_mangle)]
extern "C" fn config_free(_: Box<Options>) {}
