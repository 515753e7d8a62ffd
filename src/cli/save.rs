//! `-o` for one document: a file that is written whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use clap::ValueHint;

use crate::cli::outcome::Stop;
use crate::logs::job::is_same_file;
use crate::logs::job::output::{OutputFile, Readers};

#[derive(clap::Args)]
pub struct SaveFlags {
    /// Write to FILE, whole or not at all; it may be the input, unless part of that would be lost
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: Option<PathBuf>,

    /// Let -o replace the input even so
    #[arg(long, requires = "output")]
    force: bool,
}

impl SaveFlags {
    /// The file to write, unless the output is stdout.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }

    /// Whether the file is `input`, and may be replaced only by all that it held.
    pub fn protects(&self, input: Option<&Path>) -> bool {
        let input = input.unwrap_or("-".as_ref());
        !self.force && self.path().is_some_and(|output| is_same_file(input, output))
    }
}

/// Writes the JSON texts to `path`, each ending its line.
pub fn save(path: &Path, texts: impl Iterator<Item = impl AsRef<str>>) -> Result<(), Stop> {
    let write = || {
        let mut file = BufWriter::new(OutputFile::create(path, &Readers::anyone())?);
        for text in texts {
            file.write_all(text.as_ref().as_bytes())?;
            file.write_all(if text.as_ref().ends_with('\n') { b"" } else { b"\n" })?;
        }
        file.into_inner().map_err(io::IntoInnerError::into_error)?.commit()
    };
    write().map_err(|error| Stop::Error(format!("cannot write to {}: {error}", path.display())))
}
