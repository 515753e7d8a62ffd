//! The reader of one open file of a log.

use super::tail::Tail;
use crate::logs::entry::Base64;
use crate::logs::error::LogError;
use crate::logs::job::checkpoint::{Bookmark, HeldLine, Place, nanoseconds};
use crate::logs::job::replace::Stamp;
use crate::logs::options::LogOptions;
use crate::logs::records::Records;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

/// How long the rest of a record is waited for, where it may never come.
pub(super) const RECORD_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// It goes on from file to file.
    Current,
    /// The last that was renamed. A writer that missed the rotation has this one open.
    LastRenamed,
    Renamed,
    Ended,
}

/// The file at the log's path, the open file if that is another, and whether that is deleted.
type State = (Option<Stamp>, Option<(Option<Stamp>, bool)>);

pub(super) struct Reader {
    /// What the checkpoint calls it.
    pub(super) key: String,
    pub(super) role: Role,
    /// The `file` of its marks, if that is not the log's path.
    pub(super) name: Option<String>,
    pub(super) records: Records<Tail>,
    /// The last place that was saved. The file need not be read for it again.
    saved: Option<Place>,
    /// How things have stood, and since when.
    stamp: Option<(State, Instant)>,
    is_resting: bool,
}

impl Reader {
    /// Reads `tail` from its place on, after the `held` lines. `label` is the `file` of its marks.
    pub(super) fn new(
        options: &LogOptions,
        tail: Tail,
        label: Option<&str>,
        held: &[HeldLine],
    ) -> Result<Self, LogError> {
        let place = tail.place.clone();
        let mut records = options.records_from(tail, place.offset)?;
        // Seeking took a new fingerprint, which would hide a truncation since the place was found.
        (records.get_mut().place, records.get_mut().truncated) = (place, false);
        if let Some(label) = label {
            records.set_file(label);
        }
        records.restore(held.iter().map(|line| (line.offset, &line.base64.0)));
        let (key, role) = (String::new(), Role::Current);
        Ok(Self { key, role, name: None, records, saved: None, stamp: None, is_resting: false })
    }

    pub(super) fn tail(&mut self) -> &mut Tail {
        self.records.get_mut()
    }

    /// Goes on in another file, which may have the rest of a split line.
    pub(super) fn move_to(&mut self, tail: Tail, label: Option<&str>) {
        self.records.start_rotated(tail);
        if let Some(label) = label {
            self.records.set_file(label);
        }
        self.saved = None;
        self.wake();
    }

    /// Goes on at the same place in `tail`, which has the same content.
    pub(super) fn swap(&mut self, tail: Tail) {
        let place = self.tail().place.clone();
        (*self.tail(), self.saved) = (tail.at(&place), None);
        self.wake();
    }

    /// Whether text was read that is in no record yet.
    pub(super) fn is_unfinished(&mut self) -> bool {
        self.records.resume_offset() != Some(self.tail().place.offset)
    }

    /// Lines that could be the start of a longer record wait for its rest while the writer is
    /// plainly in the middle of one. A lone line that stops after a value is taken to be cut.
    pub(super) fn release_lines(&mut self) -> bool {
        let is_quiet = self.tail().is_quiet(RECORD_WAIT);
        self.records.release_lines(|text| {
            let text = text.trim_ascii_end();
            is_quiet || !(text.contains(&b'\n') || matches!(text, [.., b'{' | b'[' | b',' | b':']))
        })
    }

    /// Whether all was read, and every wait has passed since. It is then enough to look now and then.
    pub(super) fn is_resting(&self) -> bool {
        self.is_resting
    }

    pub(super) fn wake(&mut self) {
        (self.stamp, self.is_resting) = (None, false);
    }

    /// Whether there may be anything to do for the log at `path`. As a rule this is one system call.
    pub(super) fn is_due(&mut self, path: &Path) -> bool {
        let at_path = (self.role == Role::Current).then(|| Stamp::of(path.metadata())).flatten();
        let tail = self.tail();
        let is_elsewhere = at_path.as_ref().is_none_or(|file| file.0 != tail.id());
        let stamp =
            (at_path, is_elsewhere.then(|| (Stamp::of(tail.metadata()), tail.is_deleted())));
        if self.stamp.as_ref().is_none_or(|(old, _)| *old != stamp) {
            (self.stamp, self.is_resting) = (Some((stamp, Instant::now())), false);
        }
        !self.is_resting
    }

    /// Says that it has no more for now.
    pub(super) fn caught_up(&mut self) {
        self.records.free_buffers();
        let has_waited =
            |(_, since): &(_, Instant)| since.elapsed() > RECORD_WAIT + RECORD_WAIT / 8;
        self.is_resting =
            self.stamp.as_ref().is_some_and(has_waited) && !self.records.holds_lines();
    }

    /// Where a later run would go on in the log `path`, or `None` in the middle of a block.
    pub(super) fn bookmark(&mut self, path: &str) -> io::Result<Option<Bookmark>> {
        let Some((offset, held)) = self.records.resume_point() else { return Ok(None) };
        let held = held
            .into_iter()
            .map(|(offset, bytes)| HeldLine { offset, base64: Base64(bytes.into()) })
            .collect();
        let tail = self.records.get_mut();
        let is_saved = |place: &Place| place.offset == offset && place.start == tail.place.start;
        if !self.saved.as_ref().is_some_and(is_saved) {
            let modified = tail.modified().and_then(nanoseconds);
            self.saved = tail.place_at(offset)?.map(|place| Place { modified, ..place });
        }
        let name = self.name.clone();
        Ok(self.saved.clone().map(|place| Bookmark { name, held, ..Bookmark::new(path, place) }))
    }
}
