//! Recovering a whole text.

use crate::config::Config;
use crate::io::{Io, Output};
use crate::recovery;
use json_suture::{Recovery, Status};

/// Writes a recovery, and then a complaint, which is empty unless its status is too low.
pub fn write(out: &mut Output, recovery: &Recovery, source: &[u8], require: Option<Status>) {
    recovery::write(out, recovery, source);
    match require.filter(|least| recovery.status() < *least) {
        Some(least) => out.string(&format!("{least} was required, but the status is {recovery}")),
        None => out.string(""),
    }
}

#[unsafe(no_mangle)]
extern "C" fn repair_lists(io: &mut Io, len: usize, config: &Config) {
    io.run(len, |input, out| {
        recovery::write_lists(out, &config.options.repair(input)?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn repair(io: &mut Io, len: usize, config: &Config, is_string: bool) {
    io.run(len, |input, out| {
        let recovery = config.options.repair(input)?;
        write(out, &recovery, if is_string { input } else { &[] }, config.require);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn repair_all(io: &mut Io, len: usize, config: &Config) {
    io.run(len, |input, out| {
        for recovery in config.options.repair_all(input)? {
            write(out, &recovery, &[], config.require);
        }
        Ok(())
    });
}
