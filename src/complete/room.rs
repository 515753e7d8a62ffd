//! Finds out ahead of time that memory is short, since a failed allocation aborts the process.

/// Whether `bytes` can be allocated now. They are given back untouched, which makes asking cheap.
pub(crate) fn has_room(bytes: usize) -> bool {
    // The compiler may remove an allocation that nothing uses, and assume that it worked.
    std::hint::black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok()
}
