//! Tags that are in no table. Every new family of models brings its own mark for reasoning, so a
//! call that an unknown tag may have made a draft is a guess.

use super::text_call::TextCall;
use crate::parse::marker::Marker;
use std::collections::HashMap;

/// Each method takes the number of calls so far.
#[derive(Clone, Debug, Default)]
pub(super) struct UnknownTags {
    /// Outside reasoning and JSON, there has been one.
    pub(super) any: bool,
    /// For each that is open: how many calls came before it, and if it starts a line.
    open: HashMap<String, (usize, bool)>,
    /// The calls from the first to the last one that was inside such a tag.
    enclosed: Option<(usize, usize)>,
    /// How many calls came before a closing tag that had no opening one, and that ends the text so far.
    stray: Option<usize>,
}

impl UnknownTags {
    pub(super) fn take(&mut self, tag: Marker<'_>, starts_line: bool, calls: usize) {
        self.any = true;
        // Special tokens have no rule for which closes which, so any closes any.
        let name = if tag.inside.contains(['|', '｜']) { "" } else { tag.name() };
        match tag.closes {
            false => self.open(name, starts_line, calls),
            true if self.close(name, calls) => {}
            true => self.stray = Some(calls),
        }
    }

    pub(super) fn open(&mut self, name: &str, starts_line: bool, calls: usize) {
        self.open.entry(name.into()).or_insert((calls, starts_line));
    }

    /// Says whether the tag was open.
    pub(super) fn close(&mut self, name: &str, calls: usize) -> bool {
        self.open.remove(name).map(|(first, _)| self.enclose(first, calls)).is_some()
    }

    /// Notes that the text goes on. A closing tag at its very end would only have ended the turn,
    /// but this one had its opening tag in the prompt.
    pub(super) fn go_on(&mut self) {
        if let Some(calls) = self.stray.take() {
            self.enclose(0, calls);
        }
    }

    fn enclose(&mut self, first: usize, end: usize) {
        if first < end {
            let (old_first, old_end) = self.enclosed.unwrap_or((first, end));
            self.enclosed = Some((old_first.min(first), old_end.max(end)));
        }
    }

    pub(super) fn judge(&mut self, calls: &mut [TextCall]) {
        // Within a line, a tag that never closes is more likely prose, as in `Vec<String>`.
        let unclosed = self.open.values().filter(|(_, starts_line)| *starts_line);
        if let Some(first) = unclosed.map(|(first, _)| *first).min() {
            self.enclose(first, calls.len());
        }
        let (first, end) = self.enclosed.unwrap_or_default();
        for (index, call) in calls.iter_mut().enumerate() {
            call.is_guess |= (first..end).contains(&index) || self.any && !call.is_marked;
        }
    }
}
