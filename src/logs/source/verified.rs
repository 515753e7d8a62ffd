//! Holds a member's text back until its checksum has been read.
//!
//! A checksum comes after the text that it covers, and does not say which part is wrong. So if it
//! fails, no record of that member is certain. A member too long to hold is passed on as it comes.

use super::members::{CompressedMembers, MemberState};
use std::collections::VecDeque;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// The most text that waits for its checksum.
const MAX_HELD: usize = 16 << 20;
const STEP: usize = 64 << 10;

/// The text that failed a checksum, in order. It is told before that text is given, perhaps to another thread.
#[derive(Clone, Default)]
pub(in crate::logs) struct Unverified(Arc<Mutex<VecDeque<Range<u64>>>>);

impl Unverified {
    /// Sets `found` to the text that overlaps `range`, and forgets what comes before.
    pub(super) fn take_overlapping(&self, range: Range<u64>, found: &mut Vec<Range<u64>>) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        while all.front().is_some_and(|text| text.end <= range.start) {
            all.pop_front();
        }
        found.clear();
        found.extend(all.iter().take_while(|text| text.start < range.end).cloned());
    }
}

pub(super) struct VerifiedMembers {
    members: CompressedMembers,
    /// `None` if nothing is held.
    unverified: Option<Unverified>,
    /// Only the first `len` bytes are text. The rest is room, kept so that it is zeroed once.
    held: Vec<u8>,
    len: usize,
    /// How much of it has been given, once it no longer waits.
    given: Option<usize>,
    /// The rest of this member is passed on as it comes.
    is_too_long: bool,
    /// How much text has been given in all, and where its last line starts.
    offset: u64,
    line_start: u64,
}

impl VerifiedMembers {
    pub(super) fn new(members: CompressedMembers, unverified: Option<Unverified>) -> Box<Self> {
        let held = Vec::new();
        Box::new(Self {
            members,
            unverified,
            held,
            len: 0,
            given: None,
            is_too_long: false,
            offset: 0,
            line_start: 0,
        })
    }

    pub(super) fn read(
        &mut self,
        input: &mut dyn Read,
        output: &mut [u8],
        warnings: &mut Vec<String>,
    ) -> io::Result<usize> {
        loop {
            let (len, state) = match self.given {
                _ if output.is_empty() => return Ok(0),
                Some(given) if given < self.len => {
                    let len = (&self.held[given..self.len]).read(output)?;
                    self.given = Some(given + len);
                    (len, MemberState::Open)
                }
                _ if self.is_too_long || self.unverified.is_none() => {
                    let (len, state) = self.members.read(input, output, warnings)?;
                    self.is_too_long = state == MemberState::Open;
                    (len, state)
                }
                _ => (0, self.hold(input, warnings)?),
            };
            if let Some(end) = memchr::memrchr(b'\n', &output[..len]) {
                self.line_start = self.offset + end as u64 + 1;
            }
            self.offset += len as u64;
            if len > 0 || state == MemberState::Finished {
                return Ok(len);
            }
        }
    }

    /// Decodes a member to its end, if there is room. After an error it can be called again.
    fn hold(
        &mut self,
        input: &mut dyn Read,
        warnings: &mut Vec<String>,
    ) -> io::Result<MemberState> {
        if self.given.take().is_some() {
            self.len = 0;
        }
        let mut state = MemberState::Open;
        while state == MemberState::Open {
            let more = (self.len + STEP).saturating_sub(self.held.len());
            if self.len >= MAX_HELD || self.held.try_reserve(more).is_err() {
                self.is_too_long = true;
                break;
            }
            self.held.resize(self.held.len() + more, 0);
            let len;
            (len, state) = self.members.read(input, &mut self.held[self.len..], warnings)?;
            self.len += len;
        }
        if let Some(Unverified(all)) =
            self.unverified.as_ref().filter(|_| state == MemberState::Wrong)
        {
            let text = self.line_start..self.offset + self.len as u64;
            all.lock().unwrap_or_else(PoisonError::into_inner).push_back(text);
        }
        self.given = Some(0);
        Ok(state)
    }
}
