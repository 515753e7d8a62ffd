//! Reads the JSON files that configure a command, such as schemas.

use std::path::Path;

use crate::cli::input::Input;
use crate::cli::outcome::Stop;
use crate::cli::position::Locator;
use crate::cli::terminal;
use crate::complete::Status;
use crate::options::Options;

/// A kind of configuration file, and its size limit.
pub struct JsonFile<'a> {
    /// What messages call it: `schema`.
    pub role: &'a str,
    pub max_size: usize,
    /// The flag that sets `max_size`.
    pub limit_flag: &'a str,
}

impl JsonFile<'_> {
    /// The file as valid JSON. People paste these with trailing commas, so mended syntax only earns
    /// a warning; one that needs a guess or may have lost something is refused, as it may enforce too little.
    pub fn read(&self, path: &Path) -> Result<String, Stop> {
        let Self { role, max_size, limit_flag } = self;
        let mut input = Input::open(Some(path))?;
        let Some(bytes) = input.read_all(*max_size)? else {
            return Err(self.refuse(
                path,
                format_args!("larger than the limit of {max_size} bytes (see {limit_flag})"),
            ));
        };
        // The size is checked above, on the bytes as saved.
        let options = Options::new().max_size(usize::MAX).ignore_final_newline(true);
        let recovery = options.repair(&bytes).map_err(|error| {
            match Locator::new().locate(&error, &bytes) {
                Some(place) => self.refuse(path, format_args!("{error} ({place})")),
                None => self.refuse(path, error),
            }
        })?;
        if recovery.truncated() {
            return Err(self.refuse(path, "the file is cut short"));
        }
        if recovery.status() == Status::Guessed {
            return Err(
                self.refuse(path, format_args!("it has more than one reading ({recovery})"))
            );
        }
        if recovery.status() == Status::Partial {
            return Err(self.refuse(path, format_args!("part of the file is missing ({recovery})")));
        }
        if recovery.status() != Status::Intact {
            terminal::note(format_args!(
                "warning: {role} {} is not valid JSON; {recovery}",
                path.display()
            ));
        }
        Ok(recovery.json().to_owned())
    }

    /// The error for a file of this kind that cannot be used.
    pub fn refuse(&self, path: &Path, why: impl std::fmt::Display) -> Stop {
        Stop::Error(format!("cannot use {} {}: {why}", self.role, path.display()))
    }
}
