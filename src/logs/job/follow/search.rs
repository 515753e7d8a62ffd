//! Finds what became of a log's files while the reader was behind.
//!
//! This lists the files and makes sure that they held still. [`Survey`] tells what each one is.

use super::candidate::Candidate;
use super::survey::Survey;
use super::tail::Tail;
use super::trail::{Scope, Search, Trail, directory};
use crate::logs::job::checkpoint::identity;
use crate::logs::job::names::{Age, Hint, Likeness};
use std::path::Path;
use std::{fs, io};

/// How often a directory is listed again when it changes under the search.
const ATTEMPTS: usize = 20;

impl Search<'_> {
    pub(super) fn run(&self) -> io::Result<Trail> {
        let (mut is_wide, mut attempts) = (false, 0);
        loop {
            let scope = Scope::new(self.path, self.history);
            let listed = scope.list(is_wide);
            let mut live = match self.is_input.then(|| Tail::open(self.path)) {
                Some(Err(error)) if error.kind() == io::ErrorKind::NotFound => None,
                live => live.transpose()?,
            };
            let (mut trail, is_sure) = self.survey(&scope, &listed, live.as_ref())?;
            // A new log leaves room for the others to rotate, and those for the search that frees a file.
            let spare = 4 * (1 + usize::from(live.is_some()) + usize::from(self.at.is_none()));
            require_descriptors(self.path, spare)?;
            if !is_sure && !std::mem::replace(&mut is_wide, true) {
                continue;
            }
            // Other logs come and go in the same directory.
            let state = |files: &[Candidate]| -> Vec<_> {
                let files = files.iter().filter(|file| scope.expects(&file.hint));
                files.map(|file| (file.path.clone(), file.id)).collect()
            };
            let is_steady = !live.as_mut().map_or(Ok(false), Tail::check_truncation)?
                && state(&listed) == state(&scope.list(is_wide))
                && live.as_ref().is_none_or(|live| is_at(live, self.path));
            attempts += 1;
            if attempts == ATTEMPTS && !is_steady {
                let name = self.path.display();
                trail.warnings.push(format!("{name} is rotated faster than its files can be opened; records may have been missed"));
            }
            if is_steady || attempts == ATTEMPTS {
                return Ok(Trail { live, ..trail });
            }
        }
    }

    /// Tells what each of the `listed` files is, and whether a wider search could add nothing.
    fn survey(
        &self,
        scope: &Scope,
        listed: &[Candidate],
        live: Option<&Tail>,
    ) -> io::Result<(Trail, bool)> {
        let live_id = live.and_then(Tail::id);
        let live = live.map(Tail::metadata).transpose()?.and_then(|metadata| {
            let hint = Hint { likeness: Likeness::None, shape: String::new(), age: Age::Unknown };
            Candidate::new(self.path.into(), hint, metadata)
        });
        let is_read =
            |file: &Candidate| self.reading.iter().chain(self.at).any(|at| at.id == file.id);
        let files = (listed.iter())
            .filter(|file| {
                file.id.is_none() || file.id != live_id && !self.outputs.contains(&file.id)
            })
            .filter(|file| self.is_input || !self.goes_on || self.is_member(file) || is_read(file));
        Ok(Survey::new(self, scope, files.collect(), live.as_ref()).run())
    }
}

/// Fails unless `spare` more files can be opened. A search may otherwise have passed over some.
fn require_descriptors(path: &Path, spare: usize) -> io::Result<()> {
    /// `ENFILE` and `EMFILE`.
    const TOO_MANY: [i32; 2] = [23, 24];
    let spare: io::Result<Vec<_>> = (0..spare).map(|_| fs::read_dir(directory(path))).collect();
    match spare {
        Err(error) if error.raw_os_error().is_some_and(|code| TOO_MANY.contains(&code)) => {
            Err(error)
        }
        _ => Ok(()),
    }
}

/// Whether `path` names the file that `tail` reads.
pub(super) fn is_at(tail: &Tail, path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|now| identity(&now) == tail.id())
}
