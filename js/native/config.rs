//! Compiled options. The gate has a checker in their place.

use crate::io::Io;
use crate::settings::{Named, Settings};
use json_suture::{Options, Status};

/// What JavaScript keeps for each set of options that it has seen.
pub struct Config {
    pub options: Options,
    pub require: Option<Status>,
}

/// The input is the options, then from `split` on the schema.
#[unsafe(no_mangle)]
extern "C" fn config_new(io: &mut Io, len: usize, split: usize) -> Option<Box<Config>> {
    io.run(len, |input, _| {
        let mut settings = Settings::parse(&input[..split])?;
        let options = settings.options(&input[split..])?;
        let require = settings.take("require")?.map(|Named(status)| status);
        settings.finish()?;
        Ok(Box::new(Config { options, require }))
    })
}

#[unsafe(no_mangle)]
extern "C" fn config_free(_: Box<Config>) {}
