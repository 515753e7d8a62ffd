//! Recovering a whole text.

use crate::error::Error;
use crate::io::{Io, Output};
use crate::recovery;
use json_suture::{Live, Options, Recovery};

/// Writes a recovery, and then a complaint, which is empty unless its status is too low.
pub fn write(
    out: &mut Output,
    result: Result<Recovery, json_suture::Error>,
    source: &[u8],
) -> Result<(), Error> {
    match &result {
        Ok(recovery) => {
            recovery::write(out, recovery, source);
            out.string("");
        }
        Err(error) => {
            // With no source nothing is left for `repair_lists`, which would be refused too.
            recovery::write(out, error.recovery().ok_or_else(|| error.clone())?, &[]);
            out.string(&error.to_string());
        }
    }
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn repair_admit(io: &mut Io, len: usize, options: &Options, size: usize) {
    io.run(len, |_, _| Ok(Live::with_options(options.clone()).admit(size)?));
}

#[unsafe(no_mangle)]
extern "C" fn repair_lists(io: &mut Io, len: usize, options: &Options) {
    io.run(len, |input, out| {
        recovery::write_lists(out, &options.repair(input)?);
        Ok(())
    });
}

#[unsafe(no_mangle)]
extern "C" fn repair(io: &mut Io, len: usize, options: &Options, is_string: bool) {
    io.run(len, |input, out| {
        write(out, options.repair(input), if is_string { input } else { &[] })
    });
}

#[unsafe(no_mangle)]
extern "C" fn repair_all(io: &mut Io, len: usize, options: &Options) {
    io.run(len, |input, out| match options.repair_all(input) {
        Ok(all) => all.into_iter().try_for_each(|recovery| write(out, Ok(recovery), &[])),
        Err(error) => write(out, Err(error), &[]),
    });
}
