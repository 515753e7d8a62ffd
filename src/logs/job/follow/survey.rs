//! Tells which of the files beside a log are its own, and which have yet to be read.
//!
//! Names only choose the files to look at, and order them. Content says what each one is:
//!
//! | A file that | Is |
//! |---|---|
//! | has the bytes of a place in [`History::earlier`] | one that came before, under whatever name |
//! | has the bytes before the reader's place | the reader's own, to be read on from there |
//! | has the same bytes as the start of another | a copy: dated, or still being made or compressed |
//! | is none of these, and was written since | a later file, to be read in full |

use super::candidate::{Candidate, sort};
use super::tail::Tail;
use super::trail::{Scope, Search, Trail, directory};
use crate::logs::job::checkpoint::{History, Place, nanoseconds};
use crate::logs::job::names::{Likeness, plain_name};
use crate::sort::sort_by_key;
use std::collections::HashSet;
use std::path::Path;
use std::ptr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// How far a compressor or a file system may round a time down.
const TIME_SLACK: Duration = Duration::from_secs(2);
/// How many old plain files are remembered, since compressing one later may give it a new time.
const REMEMBERED: usize = 8;

/// One look at a log's files.
pub(super) struct Survey<'a> {
    search: &'a Search<'a>,
    scope: &'a Scope,
    live: Option<&'a Candidate>,
    /// Later files were written no earlier than this. The oldest checkpoints do not say.
    since: Option<SystemTime>,
    /// The reader's file has left the log's path, rather than being copied from there.
    is_renamed: bool,
    files: Vec<&'a Candidate>,
    /// Those that have not been recognised.
    unknown: Vec<&'a Candidate>,
    /// Those that came before the reader's, with the place that showed it if that is still their end.
    known: Vec<(&'a Candidate, Option<&'a Place>)>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(
        search: &'a Search<'a>,
        scope: &'a Scope,
        files: Vec<&'a Candidate>,
        live: Option<&'a Candidate>,
    ) -> Self {
        // A first run starts with the files that it was given.
        let given = files.iter().copied().filter(|file| search.is_member(file)).chain(live);
        let since = match search.history.since {
            Some(since) => Some(UNIX_EPOCH + Duration::from_nanos(since)),
            None if search.at.is_some() => None,
            None => Some(given.map(|file| file.modified).min().unwrap_or_else(SystemTime::now)),
        };
        let is_renamed = search.at.is_some_and(|at| at.id != live.and_then(|live| live.id));
        Self {
            search,
            scope,
            live,
            since,
            is_renamed,
            unknown: files.clone(),
            known: Vec::new(),
            files,
        }
    }

    /// Gives the trail, and whether a wider search could add nothing to it.
    pub(super) fn run(mut self) -> (Trail, bool) {
        let Search { at, history, path, goes_on, .. } = *self.search;
        let by_inode = at.and_then(|at| self.take(|file| file.is(at)));
        self.recognise_earlier();
        let copies = at.filter(|at| at.has_content()).map_or(Vec::new(), |at| self.copies(at));
        let own = by_inode.or_else(|| self.longest(&copies));
        let stays = by_inode.is_none() && self.stays(own);
        let own = own.filter(|_| !stays);
        self.unknown.retain(|file| own.is_none_or(|own| !ptr::eq(own, *file)));
        let outrun = at.filter(|_| own.is_none() && !stays).and_then(|at| self.take_outrun(at));
        let is_original =
            |own: &Candidate| by_inode.is_some() || own.is_archive() || !self.is_renamed;
        let is_sure = at.is_none() || stays || own.is_some_and(is_original);
        let mut trail = Trail { stays, is_past_copy: outrun.is_some(), ..Trail::default() };
        trail.own = own.and_then(|own| open(own, &mut trail.warnings));
        if !goes_on {
            return (trail, is_sure);
        }
        // A late write moves the file's own time past those of the files after it, but not back.
        self.since = self.since.into_iter().chain(own.map(|own| own.modified)).min();
        // Of equal copies, any may be the rotated one.
        let is_equal =
            |copy: &&Candidate| by_inode.is_none() && own.is_some_and(|own| own.is_start_of(copy));
        let examples: Vec<_> =
            own.into_iter().chain(outrun).chain(copies.into_iter().filter(is_equal)).collect();
        let later = self.later(own, &examples, &mut trail);
        let unread: Vec<_> = later.into_iter().chain(own).chain(self.live).collect();
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let rotated_to = own.or(outrun).filter(|file| plain_name(&file.path) != plain_name(path));
        trail.history = History {
            since: self.since.and_then(nanoseconds),
            earlier: Some(self.earlier(&unread, own)),
            target: self.scope.target.as_deref().map(text).or(history.target.clone()),
            rotated_to: rotated_to.map(|file| text(&file.path)).or(history.rotated_to.clone()),
        };
        (trail, is_sure)
    }

    /// Opens the files that have yet to be read into `trail`, and gives them.
    fn later(
        &self,
        own: Option<&Candidate>,
        examples: &[&Candidate],
        trail: &mut Trail,
    ) -> Vec<&'a Candidate> {
        let Search { at, history, .. } = *self.search;
        let is_first = at.is_none() && history.since.is_none();
        let has_stayed = trail.stays && at.is_some_and(Place::has_content);
        let is_rotated = self.search.is_input && !is_first && !has_stayed;
        let (mut named, others): (Vec<_>, Vec<_>) = (self.unknown.iter().copied())
            .filter(|file| self.is_new(file, own, is_first))
            .partition(|file| {
                self.search.is_member(file) || is_rotated && self.is_named_as(file, examples)
            });
        sort(&mut named, own);
        let originals: Vec<_> = (self.files.iter().copied().chain(self.live))
            .filter(|file| !contains(&others, file))
            .collect();
        let mut later = named.clone();
        later.retain(|file| !self.is_copy(file, &originals, &named, own));
        let passed =
            named.iter().filter(|file| self.search.is_member(file) && !contains(&later, file));
        trail.passed = passed.map(|file| (file.path.clone(), file.metadata.len())).collect();
        if is_rotated {
            self.warn(&mut trail.warnings, own, &later, &others, &originals);
        }
        for file in &later {
            let mut damage = Vec::new();
            let tail = open(file, &mut damage);
            // The plain file that it is being made from may not be among the inputs.
            let is_fresh = file.modified.elapsed().is_ok_and(|age| age < TIME_SLACK);
            if !is_rotated && !is_first && is_fresh && !damage.is_empty() {
                trail.is_unfinished = true;
            } else {
                trail.warnings.append(&mut damage);
                trail.later.extend(tail.map(|tail| (file.path.clone(), tail)));
            }
        }
        later
    }

    /// A copy of the reader's file that ends before `at`. `copytruncate` leaves out what is written
    /// while it copies, which the reader may have seen.
    fn take_outrun(&mut self, at: &Place) -> Option<&'a Candidate> {
        let is_copy = |file: &&Candidate| {
            self.is_recent(file)
                && self.scope.covers(file)
                && at.is_begun_by(file.head())
                && file.len() < at.offset
        };
        let index = self.unknown.iter().position(is_copy)?;
        let file = self.unknown.remove(index);
        self.known.push((file, None));
        Some(file)
    }

    /// Takes the first of the unknown files for which `is_it` holds.
    fn take(&mut self, is_it: impl Fn(&Candidate) -> bool) -> Option<&'a Candidate> {
        let at = self.unknown.iter().position(|file| is_it(file))?;
        Some(self.unknown.remove(at))
    }

    fn is_recent(&self, file: &Candidate) -> bool {
        self.since.is_none_or(|since| file.modified + TIME_SLACK >= since)
    }

    /// Gives each earlier place one file at most, since two files may have the same lines.
    fn recognise_earlier(&mut self) {
        let Search { history, reading, .. } = *self.search;
        let open = reading.iter().map(|place| (place, true));
        let mut missing = Vec::new();
        let mut seen = HashSet::new();
        for (place, may_grow) in
            open.chain(history.earlier.iter().flatten().map(|place| (place, false)))
        {
            if place.id.is_some() && !seen.insert((place.id, &place.start)) {
                continue;
            }
            // A member has a reader if it is more than a copy, so one that grew without any is looked at again.
            let search = self.search;
            let is_same = |file: &Candidate| {
                may_grow
                    || !search.is_member(file)
                    || file.is_archive()
                    || file.len() == place.offset
            };
            match self.take(|file| file.is(place) && is_same(file)) {
                Some(file) => {
                    self.known.push((file, Some(place).filter(|_| !may_grow && file.is_archive())))
                }
                None => missing.push((place, may_grow)),
            }
        }
        sort(&mut self.unknown, None);
        for (place, may_grow) in missing.into_iter().filter(|(place, _)| place.has_content()) {
            let is_it = |file: &&Candidate| {
                self.is_recent(file)
                    && self.scope.covers(file)
                    && file.has(place)
                    && (may_grow || file.len() == place.offset)
            };
            if let Some(at) = self.unknown.iter().position(is_it) {
                self.known.push((self.unknown.remove(at), None));
            }
        }
    }

    /// The files that have the content at the reader's place, oldest first. Another log may have
    /// the same lines, so a plain file also needs a likely name.
    fn copies(&self, at: &Place) -> Vec<&'a Candidate> {
        let is_likely = |file: &Candidate| self.scope.expects(&file.hint) || file.is_archive();
        let files = self.unknown.iter().copied();
        files.filter(|file| self.is_recent(file) && is_likely(file) && file.has(at)).collect()
    }

    /// The oldest of `copies`, or a longer one of which that is the start.
    fn longest(&self, copies: &[&'a Candidate]) -> Option<&'a Candidate> {
        let mut copies = copies.to_vec();
        sort_by_key(&mut copies, |file| {
            (!self.scope.covers(file), file.hint.likeness < Likeness::Strong)
        });
        copies.into_iter().reduce(|best, file| {
            let is_more = file.len() > best.len() && best.is_start_of(file);
            if is_more && !self.are_apart(best, file) { file } else { best }
        })
    }

    /// Whether these are two files of a log that is rotated by renaming and numbering. Nothing
    /// copies there, so they are different files even if they have the same lines.
    fn are_apart(&self, a: &Candidate, b: &Candidate) -> bool {
        let is_live = self.live.is_some_and(|live| ptr::eq(live, b));
        self.is_renamed
            && a.index().is_some()
            && (is_live || a.hint.shape == b.hint.shape && a.index() != b.index())
    }

    /// Whether the place is in the live file, which may have been moved or restored as a whole.
    fn stays(&self, copy: Option<&Candidate>) -> bool {
        let Some((at, live)) = self.search.at.zip(self.live) else { return false };
        let is_original = |copy: &Candidate| match copy.is_start_of(live) {
            true => self.are_apart(copy, live),
            // Every file may start with the same lines.
            false => self.is_renamed || copy.hint.likeness >= Likeness::Strong,
        };
        (at.offset > 0 || !self.is_renamed) && live.has(at) && !copy.is_some_and(is_original)
    }

    /// Whether a file that was not recognised was written after the reader's own.
    fn is_new(&self, file: &Candidate, own: Option<&Candidate>, is_first: bool) -> bool {
        if self.scope.covers(file) && (is_first || self.search.history.earlier.is_some()) {
            return self.is_recent(file);
        }
        // Nothing is known of the files that were here before, so times and names must do.
        match own {
            Some(own) if file.hint.age > own.hint.age => self.is_recent(file),
            Some(own) if file.is_archive() && !own.is_archive() => false,
            Some(_) if file.hint.likeness == Likeness::None => false,
            _ => self.since.is_some_and(|since| file.modified > since),
        }
    }

    /// Whether `file` is named as this log's rotated files are. The `examples` are some by their content.
    fn is_named_as(&self, file: &Candidate, examples: &[&Candidate]) -> bool {
        let is_like = |other: &&Candidate| {
            other.hint.shape == file.hint.shape && directory(&other.path) == directory(&file.path)
        };
        let has_scheme = !examples.is_empty() || self.scope.shape.is_some();
        let least = if has_scheme { Likeness::Plain } else { Likeness::Strong };
        examples.iter().any(is_like)
            || self.scope.covers(file)
                && (file.hint.likeness >= least
                    || self.scope.shape.as_ref() == Some(&file.hint.shape))
    }

    /// Whether one of the `originals` has all of `file`. Of equals among the `later` files, one is no copy.
    fn is_copy(
        &self,
        file: &Candidate,
        originals: &[&Candidate],
        later: &[&Candidate],
        own: Option<&Candidate>,
    ) -> bool {
        if file.metadata.len() == 0
            || file.is_archive() && file.head().is_empty() && file.open().is_ok()
        {
            // A writer may yet come to an empty file that was renamed. Any other is being filled.
            return file.is_archive() || !self.is_renamed;
        }
        let is_usual = |file: &Candidate| own.is_some_and(|own| own.hint.shape == file.hint.shape);
        let rank = |file: &Candidate| {
            let at = later.iter().position(|other| ptr::eq(*other, file));
            at.map(|at| (file.is_archive(), !is_usual(file), at))
        };
        originals.iter().any(|other| {
            // Unpacking every old file is worth it only for a name that is out of the ordinary.
            let is_costly = other.is_archive() && !self.is_recent(other) && is_usual(file);
            !(ptr::eq(*other, file) || is_costly || is_usual(file) && self.are_apart(file, other))
                && file.is_start_of(other)
                && (file.len() < other.len() || rank(other) < rank(file))
        })
    }

    fn warn(
        &self,
        warnings: &mut Vec<String>,
        own: Option<&Candidate>,
        later: &[&Candidate],
        others: &[&Candidate],
        originals: &[&Candidate],
    ) {
        let log = self.search.path.display();
        if let Some(own) = own.filter(|own| self.has_gap(own, later)) {
            let own = own.path.display();
            warnings.push(format!(
                "a file between {own} and {log} is gone; records may have been missed"
            ));
        }
        for file in others.iter().filter(|file| self.scope.covers(file) && !file.head().is_empty())
        {
            if file.hint.shape.contains(['#', '*']) && !self.is_copy(file, originals, &[file], own)
            {
                let file = file.path.display();
                warnings.push(format!(
                    "{file} is not read, so if {log} was rotated to it, records were missed"
                ));
            }
        }
    }

    /// Whether a number is missing among the files from `own` to the last of the `later` ones.
    fn has_gap(&self, own: &Candidate, later: &[&Candidate]) -> bool {
        let Some(first) = own.index().filter(|_| own.hint.likeness > Likeness::None) else {
            return false;
        };
        // Numbers that count down end at 1 or 0.
        let last =
            later.last().and_then(|file| file.index()).filter(|last| *last > first || *last == 0);
        let mut wanted = last.unwrap_or(1).min(first)..=last.unwrap_or(1).max(first);
        let present: HashSet<_> = self.files.iter().filter_map(|file| file.index()).collect();
        // While a rotation moves each file up, one number is free, and the log itself is not new yet.
        let is_under_way = self.live.is_none();
        first > 0 && !is_under_way && wanted.any(|index| !present.contains(&index))
    }

    /// The ends of the files that came before the reader's, as far as their times could not tell so.
    fn earlier(&self, unread: &[&Candidate], own: Option<&Candidate>) -> Vec<Place> {
        let is_own_kind =
            |file: &Candidate| own.is_some_and(|own| own.hint.shape == file.hint.shape);
        let unknown = self.unknown.iter().copied().filter(|file| {
            (self.scope.covers(file) || is_own_kind(file))
                && (self.is_recent(file) || !file.is_archive())
                && !contains(unread, file)
                // A copy of what is being read could later be all that is left of that.
                && !unread.iter().any(|other| file.is_start_of(other))
        });
        let mut files: Vec<_> =
            self.known.iter().copied().chain(unknown.map(|file| (file, None))).collect();
        sort_by_key(&mut files, |(file, _)| std::cmp::Reverse(file.modified));
        let files = files.into_iter().enumerate();
        files
            .filter(|(at, (file, _))| {
                self.is_recent(file) || !file.is_archive() && *at < REMEMBERED
            })
            .filter_map(|(_, (file, place))| place.cloned().or_else(|| file.end()))
            .collect()
    }
}

fn open(file: &Candidate, warnings: &mut Vec<String>) -> Option<Tail> {
    let tail = file.open().inspect_err(|error| {
        warnings.push(format!(
            "cannot read {}, so its records are missed: {error}",
            file.path.display()
        ));
    });
    warnings.extend_from_slice(file.damage());
    tail.ok()
}

fn contains(files: &[&Candidate], file: &Candidate) -> bool {
    files.iter().any(|other| ptr::eq(*other, file))
}
