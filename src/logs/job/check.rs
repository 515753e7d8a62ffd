//! Refuses a job that would lose data or never end, before any file is touched.

use super::error::{FileRole, JobError, is_stdin, read_error};
use super::spec::Job;
use crate::logs::source::Compression;
use same_file::Handle;
use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// Equal for two names of one regular file, whether or not it exists yet.
#[derive(PartialEq)]
enum FileKey {
    Open(Handle),
    Path(PathBuf),
}

impl FileKey {
    fn of(path: &Path) -> Option<Self> {
        // Opening a named pipe would wait for its other end.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return None;
        }
        Self::of_handle(Handle::from_path(path)).or_else(|| {
            let path = std::path::absolute(path).ok()?;
            Some(Self::Path(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
        })
    }

    fn of_input(path: &Path) -> Option<Self> {
        if is_stdin(path) { Self::of_handle(Handle::stdin()) } else { Self::of(path) }
    }

    fn of_handle(handle: io::Result<Handle>) -> Option<Self> {
        let handle = handle.ok()?;
        handle.as_file().metadata().ok()?.is_file().then_some(Self::Open(handle))
    }
}

/// Whether writing to `output` would replace `input`, which is stdin if it is `-`.
pub(crate) fn is_same_file(input: &Path, output: &Path) -> bool {
    FileKey::of(output).is_some_and(|output| FileKey::of_input(input) == Some(output))
}

/// Gives the offset at which reading will end, if all inputs are regular files.
pub(super) fn check_inputs(job: &Job) -> Result<Option<u64>, JobError> {
    let (inputs, mut size) = (&job.inputs, Some(0));
    for path in inputs {
        let metadata = (!is_stdin(path)).then(|| fs::metadata(path)).transpose();
        let metadata = match metadata {
            // Logs come and go, and the others are read meanwhile.
            Err(error) if job.appends() && error.kind() == io::ErrorKind::NotFound => continue,
            metadata => metadata.map_err(read_error(path))?,
        };
        if metadata.as_ref().is_some_and(Metadata::is_dir) {
            return Err(read_error(path)(io::ErrorKind::IsADirectory.into()));
        }
        size = size.zip(metadata.filter(Metadata::is_file)).map(|(size, file)| size + file.len());
    }
    let problem = if inputs.is_empty() {
        "there is no log to read"
    } else if inputs.iter().filter(|path| is_stdin(path)).count() > 1 {
        "stdin can be read only once: name a file for all inputs but one"
    } else if job.range.is_some() && (inputs.len() > 1 || size.is_none()) {
        "a range needs one regular file, since it seeks"
    } else if job.range.is_some() && job.appends() {
        "a range cannot be followed, or have a checkpoint"
    } else if job.checkpoint.is_some() && size.is_none() {
        "a checkpoint needs regular files, since it seeks"
    } else if job.follow && size.is_none() && inputs.len() > 1 {
        "following takes regular files, or else one pipe"
    } else {
        return Ok(size.map(|size| job.range.as_ref().map_or(size, |range| range.end.min(size))));
    };
    Err(JobError::Refused(problem.into()))
}

/// Only the output may be an input, and only if all of that input is read before it is replaced.
pub(super) fn check_outputs(job: &Job) -> Result<(), JobError> {
    for path in job.output.iter().chain(&job.rejects) {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let problem = match Compression::of_path(path) {
            // A kill would leave a cut member, which the usual tools do not read past.
            Some(_) if job.appends() => {
                "a compressed file cannot be appended to while following or with a checkpoint"
            }
            None if matches!(
                &*extension,
                "zip" | "7z" | "lz4" | "br" | "lzma" | "tgz" | "snappy" | "parquet"
            ) =>
            {
                "that format is not written; use .gz, .zst, .xz or .bz2"
            }
            _ => continue,
        };
        return Err(JobError::Refused(format!("cannot write {}: {problem}", path.display())));
    }
    let same_file =
        |path: &Path, written, other| Err(JobError::SameFile { path: path.into(), written, other });
    let key = |path: &Option<PathBuf>| FileKey::of(path.as_deref()?);
    let output =
        if job.output.is_some() { key(&job.output) } else { FileKey::of_handle(Handle::stdout()) };
    let outputs = [
        (FileRole::Output, output, &job.output),
        (FileRole::Rejects, key(&job.rejects), &job.rejects),
        (FileRole::Checkpoint, key(&job.checkpoint), &job.checkpoint),
    ];
    let replaces_whole = job.output.is_some() && !job.appends() && job.range.is_none();
    for (index, (role, key, path)) in
        outputs.iter().enumerate().filter(|(_, output)| output.1.is_some())
    {
        if let Some((other, ..)) = outputs[..index].iter().find(|other| other.1 == *key) {
            return same_file(path.as_deref().unwrap_or(Path::new("")), *role, *other);
        }
        let input = job.inputs.iter().find(|input| FileKey::of_input(input) == *key);
        if let Some(input) = input.filter(|_| !(*role == FileRole::Output && replaces_whole)) {
            return same_file(input, *role, FileRole::Input);
        }
    }
    Ok(())
}
