//! Hands a dropped recovery's memory to the next one on the same thread.
//!
//! For a small call, allocating and freeing three buffers is a fifth of all the work.

use super::plan::Remark;
use crate::parse::Frame;
use std::cell::Cell;

/// The most bytes of any one buffer that a thread holds on to.
const MAX_KEPT: usize = 1024;

/// The allocations of a recovery.
pub(super) struct Buffers {
    pub(super) text: String,
    pub(super) stack: Vec<Frame>,
    pub(super) remarks: Vec<(usize, Remark)>,
}

thread_local!(static SPARE: Cell<Option<Buffers>> = const { Cell::new(None) });

impl Buffers {
    /// Empty buffers, with room for `len` bytes of text.
    #[inline(always)]
    pub(super) fn with_room(len: usize) -> Self {
        // There is no spare while the thread is being torn down.
        match SPARE.try_with(Cell::take) {
            Ok(Some(spare)) if spare.text.capacity() >= len => spare,
            _ => {
                let (text, stack) = (String::with_capacity(len), Vec::with_capacity(8));
                Self { text, stack, remarks: Vec::new() }
            }
        }
    }

    /// Keeps them for the thread's next recovery, unless one is large.
    #[inline(always)]
    pub(super) fn give_back(mut self) {
        let is_small = self.text.capacity() <= MAX_KEPT
            && self.stack.capacity() <= MAX_KEPT / size_of::<Frame>()
            && self.remarks.capacity() <= MAX_KEPT / size_of::<(usize, Remark)>();
        if crate::scan::FAST_PATHS && is_small {
            self.text.clear();
            self.stack.clear();
            self.remarks.clear();
            let _ = SPARE.try_with(|spare| spare.set(Some(self)));
        }
    }
}
