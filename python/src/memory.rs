//! Raises `MemoryError` ahead of work that would not fit.
//!
//! A failed allocation in Rust aborts the interpreter. So before work on a large text, this asks
//! the allocator for the most that the work could take, and gives it straight back. The memory is
//! never touched, which makes asking cheap. A small text is not asked about.

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;

pub const LARGE: usize = 256 << 10;
/// The most that one byte of JSON takes as a tree of values, in Rust and in Python together.
const TREE: usize = 256;
/// The most times that a text is held while it is checked, indexed or streamed.
const COPIES: usize = 8;

pub fn has_room(bytes: usize) -> bool {
    std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}

fn require(bytes: usize) -> PyResult<()> {
    let lack = || PyMemoryError::new_err(format!("the text may take {} MiB more", bytes >> 20));
    has_room(bytes).then_some(()).ok_or_else(lack)
}

/// No fewer than the values and keys in `text`, less one.
fn values(text: &[u8]) -> usize {
    text.iter().filter(|byte| matches!(byte, b',' | b':' | b'[' | b'{')).count()
}

/// For a copy of `text`, and two more in a report or in Python's objects.
#[inline]
pub fn for_copies(text: &[u8]) -> PyResult<()> {
    if text.len() < LARGE { Ok(()) } else { require(text.len().saturating_mul(3)) }
}

/// For a tree, a tape or an index of the values in `text`.
pub fn for_values(text: &[u8]) -> PyResult<()> {
    for_call(text, usize::MAX)
}

/// As [`for_values`], for a checker that refuses more than `max_values` before it stores any.
pub fn for_call(text: &[u8], max_values: usize) -> PyResult<()> {
    if text.len() < LARGE {
        return Ok(());
    }
    // A member's key is counted too.
    let values = values(text).min(max_values.saturating_mul(2));
    require(text.len().saturating_mul(COPIES).saturating_add(values.saturating_mul(TREE)))
}

/// Follows a stream, whose text and values add up however small its chunks are.
#[derive(Default)]
pub struct Meter {
    /// What the stream's buffers may take when each next doubles.
    growth: usize,
    /// What the values that have not been built yet will take, with a patch for each.
    waiting: usize,
    unchecked: usize,
}

impl Meter {
    /// Call it before feeding each piece, of at most [`LARGE`] bytes.
    #[inline]
    pub fn take(&mut self, piece: &[u8]) -> PyResult<()> {
        let values = values(piece);
        self.growth = self.growth.saturating_add(COPIES * piece.len() + 64 * values);
        self.waiting = self.waiting.saturating_add(4 * TREE * values);
        self.unchecked += piece.len();
        if self.unchecked >= LARGE {
            require(self.growth.saturating_add(self.waiting).saturating_add(LARGE * TREE))?;
            self.unchecked = 0;
        }
        Ok(())
    }

    /// Says that the pieces so far have been made into values. A decoder waits for an event's end.
    #[inline]
    pub fn built(&mut self) {
        self.waiting = 0;
    }
}
