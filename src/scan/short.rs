//! Copies and comparisons of a few bytes, such as a key, where a call would cost more than the work.
//!
//! Lengths are hard to predict, so a few moves of a fixed size, which overlap, cover a range of them.

/// WebAssembly is downloaded, so there the calls stay.
const INLINE: bool = super::FAST_PATHS && !cfg!(target_family = "wasm");

/// Where four pieces of four bytes start that cover 4 to 16 bytes, in order.
#[inline(always)]
pub(super) fn quarters(len: usize) -> [usize; 4] {
    [0, 4.min(len - 4), 8.min(len - 4), len - 4]
}

/// The [`quarters`] of 4 to 16 `bytes`, end to end.
#[inline(always)]
pub(super) fn gather(bytes: &[u8]) -> Option<[u8; 16]> {
    let mut block = [0; 16];
    let starts = (4..=16).contains(&bytes.len()).then(|| quarters(bytes.len()))?;
    for (quarter, start) in block.as_chunks_mut::<4>().0.iter_mut().zip(starts) {
        *quarter = *bytes[start..].first_chunk()?;
    }
    Some(block)
}

/// As `out.push_str(text)`.
#[inline(always)]
pub(crate) fn append(out: &mut String, text: &str) {
    let (len, from) = (text.len(), text.as_ptr());
    if !INLINE || len > 32 || out.capacity() - out.len() < len {
        return out.push_str(text);
    }
    // SAFETY: there is room for `len` bytes. Each move stays within the first `len` bytes of both
    // sides, and together they copy all of `text`, which is UTF-8.
    unsafe {
        let (end, out) = (out.len(), out.as_mut_vec());
        let to = out.as_mut_ptr().add(end);
        let copy = |at: usize, size: usize| to.add(at).copy_from_nonoverlapping(from.add(at), size);
        if len > 16 {
            copy(0, 16);
            copy(len - 16, 16);
        } else if len >= 4 {
            quarters(len).into_iter().for_each(|at| copy(at, 4));
        } else if len > 0 {
            copy(0, 1);
            copy(len / 2, 1);
            copy(len - 1, 1);
        }
        out.set_len(end + len);
    }
}

/// Appends `text` with a backslash before each quote and backslash, without a branch for any. Says
/// `false` and appends nothing if it is long or has a control character.
#[inline(always)]
pub(crate) fn append_quoting(out: &mut String, text: &str) -> bool {
    if !INLINE || text.len() > 48 || out.capacity() - out.len() < 2 * text.len() {
        return false;
    }
    // SAFETY: there is room for two bytes for each of `text`. What is kept has all been written, and
    // is `text` with ASCII put before some of its ASCII, which is UTF-8.
    unsafe {
        let (mut end, mut least, out) = (out.len(), u8::MAX, out.as_mut_vec());
        for byte in text.bytes() {
            out.as_mut_ptr().add(end).write(b'\\');
            end += usize::from((byte == b'"') | (byte == b'\\'));
            out.as_mut_ptr().add(end).write(byte);
            (end, least) = (end + 1, least.min(byte));
        }
        if least >= b' ' {
            out.set_len(end);
        }
        least >= b' '
    }
}

/// As `bytes.starts_with(start)`.
#[inline(always)]
pub(crate) fn starts_with(bytes: &[u8], start: &[u8]) -> bool {
    let Some(bytes) = bytes.get(..start.len()) else { return false };
    match start.len() {
        _ if !INLINE => bytes == start,
        0 => true,
        len @ ..4 => {
            let same = |at: usize| bytes[at] == start[at];
            same(0) & same(len / 2) & same(len - 1)
        }
        len @ ..=16 => {
            let same = |at: usize| bytes[at..].first_chunk::<4>() == start[at..].first_chunk();
            quarters(len).into_iter().fold(true, |all, at| all & same(at))
        }
        _ => bytes == start,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN";

    #[test]
    fn appends_text_of_any_length_with_or_without_room() {
        for (len, room) in (0..TEXT.len()).flat_map(|len| [0, len, 64].map(|room| (len, room))) {
            let mut out = String::with_capacity(2 + room);
            out.push('é');
            append(&mut out, &Box::<str>::from(&TEXT[..len]));
            assert_eq!(out, ["é", &TEXT[..len]].concat());
        }
    }

    #[test]
    fn quoting_is_as_serde_escapes_or_else_adds_nothing() {
        for text in (0..0x100).flat_map(char::from_u32).map(|c| format!("{c}a\"{c}\\{c}")) {
            let mut out = String::with_capacity(1 + 2 * text.len());
            out.push('"');
            let is_done = append_quoting(&mut out, &text);
            assert_eq!(is_done, INLINE && text.as_str() >= " ");
            let wanted =
                if is_done { serde_json::to_string(&text).unwrap() } else { "\"\"".into() };
            assert_eq!(out + "\"", wanted);
        }
    }

    #[test]
    fn a_difference_is_seen_at_any_place() {
        for len in 0..TEXT.len() {
            let start = &TEXT.as_bytes()[..len];
            assert!(starts_with(TEXT.as_bytes(), start) && starts_with(start, start));
            for at in 0..len {
                let mut other = TEXT.as_bytes().to_vec();
                other[at] = b'?';
                assert!(!starts_with(&other, start) && !starts_with(&start[..at], start));
            }
        }
    }
}
