//! Runs of one class of byte, a vector at a time.
//!
//! Most tokens are short, so the first vectors use the instructions that every CPU of the target
//! has, inlined into the parser. Only a long string pays for a call into wider code.

use super::FAST_PATHS;
use super::grammar::{QUOTE_STARTS, is_unescaped};
use super::short::gather;
pub(super) use arch::first_outside;

/// A class of byte that a run is made of.
#[derive(Clone, Copy, Debug)]
pub(super) enum Class {
    /// Stands for itself inside a string.
    Plain,
    /// The same, in a string that any kind of quote might end.
    Loose,
    Space,
    Digit,
}

impl Class {
    #[inline(always)]
    pub(super) fn holds(self, byte: u8) -> bool {
        let plain = is_unescaped(byte);
        match self {
            Self::Plain => plain,
            Self::Loose => plain && QUOTE_STARTS.iter().all(|start| *start != byte),
            Self::Space => matches!(byte, b' ' | b'\n' | b'\r' | b'\t'),
            Self::Digit => byte.is_ascii_digit(),
        }
    }
}

/// `input` without its leading bytes of `class`.
#[inline(always)]
pub(super) fn skip(class: Class, mut input: &[u8]) -> &[u8] {
    while let Some((block, after)) = input.split_first_chunk::<16>() {
        if let Some(at) = first_outside(class, block) {
            return &input[at..];
        }
        input = after;
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        if matches!(class, Class::Plain) && input.len() >= 64 {
            if let Some((block, after)) = input.split_first_chunk::<16>() {
                if let Some(at) = first_outside(class, block) {
                    return &input[at..];
                }
                input = after;
            }
            input = arch::skip_long_string(input);
        }
    }
    skip_last(class, input)
}

/// As [`skip`], for fewer than 16 bytes.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn skip_last(class: Class, input: &[u8]) -> &[u8] {
    // The last bytes of a string make one block, since where a loop over them ends is hard to predict.
    if matches!(class, Class::Plain) {
        let Some(block) = gather(input) else { return skip_scalar(class, input) };
        return match first_outside(class, &block) {
            Some(at) => &input[(at & !3).min(input.len() - 4) + at % 4..],
            None => &[],
        };
    }
    // Of other runs, the last 8 to 15 bytes make one block, as two halves that overlap.
    let (Some(front), Some(back)) = (input.first_chunk::<8>(), input.last_chunk::<8>()) else {
        return skip_scalar(class, input);
    };
    let block =
        u128::from(u64::from_le_bytes(*front)) | u128::from(u64::from_le_bytes(*back)) << 64;
    match first_outside(class, &block.to_le_bytes()) {
        Some(at) => &input[if at < 8 { at } else { at + input.len() - 16 }..],
        None => &[],
    }
}

/// The reference for [`skip`], and its tail.
#[inline(always)]
fn skip_scalar(class: Class, mut input: &[u8]) -> &[u8] {
    while let [byte, after @ ..] = input
        && class.holds(*byte)
    {
        input = after;
    }
    input
}

/// The longest input that [`is_latin`] takes.
const SHORT: usize = 192;

/// As `is_ascii`, which takes the last bytes one at a time. Here the last block overlaps instead.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn is_short_ascii(bytes: &[u8]) -> bool {
    let or = |any: u128, block: &[u8; 16]| any | u128::from_le_bytes(*block);
    let is_ascii = |any: u128| any & (u128::MAX / 255 * 0x80) == 0;
    let Some(last) = bytes.last_chunk::<16>() else {
        return gather(bytes)
            .map_or_else(|| bytes.iter().all(u8::is_ascii), |block| is_ascii(or(0, &block)));
    };
    if bytes.len() <= 64 {
        let block = |at: usize| bytes[at.min(bytes.len() - 16)..].first_chunk().unwrap_or(last);
        return is_ascii([0, 16, 32].map(block).into_iter().fold(or(0, last), or));
    }
    is_ascii(bytes.as_chunks().0.iter().fold(or(0, last), or))
}

/// Whether `bytes` are ASCII and two-byte characters, as most calls are. It reads a fixed number
/// of blocks, which overlap at the end: a loop's exit would be mispredicted, and so would an `é`.
fn is_latin(bytes: &[u8]) -> bool {
    let Some(last) = bytes.len().checked_sub(17) else { return false };
    let mut faults = [0u8; 16];
    for index in 0..SHORT / 16 {
        let Some(block) = bytes[last.min(index * 16)..].first_chunk::<17>() else { return false };
        for (lane, fault) in faults.iter_mut().enumerate() {
            let (byte, next) = (block[lane], block[lane + 1]);
            let (leads, is_other) = ((0xc2..0xe0).contains(&byte), byte >= 0xc0);
            *fault |= u8::from((leads != (next & 0xc0 == 0x80)) | (leads != is_other));
        }
    }
    (faults == [0; 16]) & (bytes[0] & 0xc0 != 0x80) & (bytes[bytes.len() - 1] < 0xc0)
}

/// The longest prefix of `bytes` that is UTF-8.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(crate) fn utf8_prefix(bytes: &[u8]) -> &str {
    if !FAST_PATHS {
        return bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    }
    // Deltas and small calls are too short to repay a dispatched call.
    let is_valid = bytes.len() <= SHORT && (is_short_ascii(bytes) || is_latin(bytes));
    let valid = if is_valid { bytes.len() } else { valid_len(bytes) };
    // SAFETY: the first `valid` bytes were just found to be UTF-8.
    unsafe { std::str::from_utf8_unchecked(&bytes[..valid]) }
}

#[inline(never)]
fn valid_len(bytes: &[u8]) -> usize {
    // A call in a sentence, or a provider's event, is quicker to check as two short halves.
    let (first, second) = bytes.split_at(bytes.len() / 2);
    let is_valid = |half| is_short_ascii(half) || is_latin(half);
    if (SHORT + 1..=2 * SHORT).contains(&bytes.len()) && is_valid(first) && is_valid(second) {
        return bytes.len();
    }
    // simdutf8 0.1.5 makes a pointer up to 64 bytes past its input to prefetch from, which is
    // undefined unless those bytes exist.
    let most = simdutf8::compat::from_utf8(&bytes[..bytes.len().saturating_sub(64)]);
    let most = most.map_or_else(|error| error.valid_up_to(), str::len);
    most + str::from_utf8(&bytes[most..]).map_or_else(|error| error.valid_up_to(), str::len)
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
mod arch {
    use super::Class;
    use std::arch::x86_64::*;

    #[inline(always)]
    pub(in crate::scan) fn first_outside(class: Class, block: &[u8; 16]) -> Option<usize> {
        // SAFETY: SSE2 is enabled for this target, and the unaligned load reads exactly `block`.
        let outside = unsafe {
            let bytes = _mm_loadu_si128(block.as_ptr().cast());
            let is = |byte: u8| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8));
            let at_most = |v, max: i8| _mm_cmpeq_epi8(_mm_min_epu8(v, _mm_set1_epi8(max)), v);
            let special = _mm_or_si128(_mm_or_si128(is(b'"'), is(b'\\')), at_most(bytes, 0x1f));
            match class {
                Class::Plain => _mm_movemask_epi8(special),
                Class::Loose => _mm_movemask_epi8(
                    super::QUOTE_STARTS
                        .iter()
                        .fold(special, |any, byte| _mm_or_si128(any, is(*byte))),
                ),
                Class::Space => !_mm_movemask_epi8(_mm_or_si128(
                    _mm_or_si128(is(b' '), is(b'\n')),
                    _mm_or_si128(is(b'\r'), is(b'\t')),
                )),
                Class::Digit => {
                    !_mm_movemask_epi8(at_most(_mm_sub_epi8(bytes, _mm_set1_epi8(b'0' as i8)), 9))
                }
            }
        } as u16;
        (outside != 0).then(|| outside.trailing_zeros() as usize)
    }

    /// Skips some or all of the leading plain bytes.
    #[inline]
    pub(super) fn skip_long_string(input: &[u8]) -> &[u8] {
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the CPU was just found to have AVX2.
            unsafe { skip_plain_avx2(input) }
        } else {
            input
        }
    }

    #[target_feature(enable = "avx2")]
    fn skip_plain_avx2(mut input: &[u8]) -> &[u8] {
        while let Some((block, after)) = input.split_first_chunk::<32>() {
            // SAFETY: the unaligned load reads exactly `block`.
            let bytes = unsafe { _mm256_loadu_si256(block.as_ptr().cast()) };
            let is = |byte: u8| _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte as i8));
            let control = _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(0x1f)), bytes);
            let special = _mm256_or_si256(_mm256_or_si256(is(b'"'), is(b'\\')), control);
            let mask = _mm256_movemask_epi8(special);
            if mask != 0 {
                return &input[mask.trailing_zeros() as usize..];
            }
            input = after;
        }
        input
    }
}

#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
mod arch {
    use super::Class;
    use std::arch::wasm32::*;

    #[inline(always)]
    pub(in crate::scan) fn first_outside(class: Class, block: &[u8; 16]) -> Option<usize> {
        // SAFETY: the unaligned load reads exactly `block`.
        let bytes = unsafe { v128_load(block.as_ptr().cast()) };
        let is = |byte: u8| u8x16_eq(bytes, u8x16_splat(byte));
        let special = v128_or(v128_or(is(b'"'), is(b'\\')), u8x16_le(bytes, u8x16_splat(0x1f)));
        let outside = u8x16_bitmask(match class {
            Class::Plain => special,
            Class::Loose => {
                super::QUOTE_STARTS.iter().fold(special, |any, byte| v128_or(any, is(*byte)))
            }
            Class::Space => {
                v128_not(v128_or(v128_or(is(b' '), is(b'\n')), v128_or(is(b'\r'), is(b'\t'))))
            }
            Class::Digit => u8x16_gt(u8x16_sub(bytes, u8x16_splat(b'0')), u8x16_splat(9)),
        });
        (outside != 0).then(|| outside.trailing_zeros() as usize)
    }
}

#[cfg(not(any(
    all(target_arch = "x86_64", target_feature = "sse2"),
    target_feature = "simd128"
)))]
use portable as arch;

/// Eight bytes at a time in a general register, for every other target.
#[cfg(any(
    test,
    not(any(all(target_arch = "x86_64", target_feature = "sse2"), target_feature = "simd128"))
))]
mod portable {
    use super::Class;

    const ONES: u64 = u64::MAX / 255;
    const HIGH: u64 = ONES * 0x80;

    /// The high bit of each byte that is at least `min`. No carry crosses a byte.
    #[inline(always)]
    fn at_least(word: u64, min: u8) -> u64 {
        (((word & !HIGH) + ONES * u64::from(0x80 - min)) | word) & HIGH
    }

    #[inline(always)]
    pub(in crate::scan) fn first_outside(class: Class, block: &[u8; 16]) -> Option<usize> {
        let outside = |word: u64| {
            let not = |byte: u8| at_least(word ^ (ONES * u64::from(byte)), 1);
            let plain = not(b'"') & not(b'\\') & at_least(word, 0x20);
            match class {
                Class::Plain => plain ^ HIGH,
                Class::Loose => {
                    super::QUOTE_STARTS.iter().fold(plain, |all, byte| all & not(*byte)) ^ HIGH
                }
                Class::Space => not(b' ') & not(b'\n') & not(b'\r') & not(b'\t'),
                Class::Digit => at_least(word ^ (ONES * u64::from(b'0')), 10),
            }
        };
        let words = u128::from_le_bytes(*block);
        let mask =
            u128::from(outside(words as u64)) | u128::from(outside((words >> 64) as u64)) << 64;
        (mask != 0).then(|| mask.trailing_zeros() as usize / 8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLASSES: [(Class, &[u8]); 4] = [
        (Class::Loose, b"a \x7f\xe3&"),
        (Class::Plain, b"a \x7f\x80\xff!#[]"),
        (Class::Space, b" \n\r\t"),
        (Class::Digit, b"0123456789"),
    ];

    #[test]
    fn vector_and_scalar_agree_on_every_byte_at_every_position() {
        for (class, members) in CLASSES {
            for len in [1, 3, 4, 5, 7, 8, 11, 13, 15, 16, 17, 47, 80, 131] {
                let run: Vec<u8> = members.iter().copied().cycle().take(len).collect();
                for (at, byte) in (0..len).flat_map(|at| (0..=255).map(move |byte| (at, byte))) {
                    let mut input = run.clone();
                    input[at] = byte;
                    let left = skip_scalar(class, &input).len();
                    assert_eq!(skip(class, &input).len(), left, "{class:?} {byte} at {at}");
                    if let Some(block) = input.first_chunk() {
                        let first = Some(len - left).filter(|first| *first < 16);
                        assert_eq!(portable::first_outside(class, block), first);
                    }
                }
            }
        }
    }

    #[test]
    fn utf8_prefix_stops_before_a_bad_or_unfinished_character() {
        assert_eq!(utf8_prefix(b"abc"), "abc");
        assert_eq!(utf8_prefix(b"a\xc3\xa9\xe2\x82"), "aé");
        for (len, at) in (1..2 * SHORT + 20).flat_map(|len| (0..len).map(move |at| (len, at))) {
            let mut bytes = vec![b'a'; len];
            bytes[at] = 0x80;
            assert_eq!(utf8_prefix(&bytes).len(), at);
        }
        let edges = [b'a', 0x7f, 0x80, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xff];
        for (len, at) in
            [17, 18, 35].into_iter().flat_map(|len| (0..len - 2).map(move |at| (len, at)))
        {
            for three in 0..1000 {
                let mut bytes = vec![b'a'; len];
                bytes[at..at + 3].copy_from_slice(&[
                    edges[three / 100],
                    edges[three / 10 % 10],
                    edges[three % 10],
                ]);
                let valid =
                    std::str::from_utf8(&bytes).map_or_else(|error| error.valid_up_to(), str::len);
                assert_eq!(utf8_prefix(&bytes).len(), valid, "{bytes:?}");
            }
        }
    }
}
