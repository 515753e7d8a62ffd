//! What a plan notes about the containers at a cut.

use super::{InferredBy, Reason};
use crate::schema::NameSpan;
use std::ops::Deref;

/// How many remarks take no allocation. A typical tool call has four.
const FEW: usize = 8;

/// What became of a value that was not received whole.
#[derive(Clone, Copy, Debug)]
pub(super) enum Fate {
    Unknown(Reason),
    Inferred(InferredBy),
}

/// What a schema says about the container at some depth of the cut.
#[derive(Clone, Copy, Debug)]
pub(super) enum Remark {
    /// A member that it lacked, or whose key was cut.
    Member(NameSpan, Fate),
    /// An element that it lacked, and that was forced.
    Element(usize),
    /// An optional member that it may have had.
    MayLack(NameSpan),
    /// It may have had more. This comes after its other remarks.
    Open,
}

/// Each remark and its container's depth, from the cut outward.
#[derive(Clone, Debug)]
pub(super) struct Remarks {
    len: usize,
    few: [(usize, Remark); FEW],
    /// All of them, once there are more than [`FEW`].
    many: Vec<(usize, Remark)>,
}

impl Remarks {
    #[inline(always)]
    pub(super) const fn new() -> Self {
        Self { len: 0, few: [(0, Remark::Open); FEW], many: Vec::new() }
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn push(&mut self, depth: usize, remark: Remark) {
        match self.few.get_mut(self.len) {
            Some(slot) => *slot = (depth, remark),
            None => self.room().push((depth, remark)),
        }
        self.len += 1;
    }

    #[cold]
    fn room(&mut self) -> &mut Vec<(usize, Remark)> {
        if self.many.is_empty() {
            self.many.reserve(3 * FEW);
            self.many.extend(self.few);
        }
        &mut self.many
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        if std::mem::take(&mut self.len) > FEW {
            self.many = Vec::new();
        }
    }
}

impl Deref for Remarks {
    type Target = [(usize, Remark)];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        self.few.get(..self.len).unwrap_or(&self.many)
    }
}
