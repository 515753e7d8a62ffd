//! The updates that wait to be pulled.
//!
//! One event can bring thousands of patches under one long key. Each is kept with only the part of
//! its path that differs from the one before, so the queue grows no faster than the event.

use super::Update;
use crate::stream::{Patch, Path, PathChange};
use std::borrow::Cow;
use std::collections::VecDeque;

#[derive(Clone, Debug, Default)]
pub(super) struct Queue {
    updates: VecDeque<Update>,
    /// One for each patch in `updates`, whose own path is empty.
    changes: VecDeque<PathChange>,
    last_pushed: Path,
    last_pulled: Path,
}

impl Queue {
    /// Adds any update but a patch.
    #[inline]
    pub(super) fn push(&mut self, update: Update) {
        debug_assert!(!matches!(update, Update::Patch { .. }));
        self.updates.push_back(update);
    }

    pub(super) fn push_patch(&mut self, index: usize, mut patch: Patch<'_>) {
        let path = std::mem::take(patch.path_mut());
        let change = self.last_pushed.change_to(&path);
        self.last_pushed.apply(&change);
        self.changes.push_back(change);
        self.updates.push_back(Update::Patch { index, patch: patch.into_owned() });
    }

    #[inline]
    pub(super) fn pull(&mut self) -> Option<Update> {
        let mut update = self.updates.pop_front()?;
        if let Update::Patch { patch, .. } = &mut update {
            self.last_pulled.apply(&self.changes.pop_front()?);
            *patch.path_mut() = Cow::Owned(self.last_pulled.clone());
        }
        Some(update)
    }
}
