//! Counting bytes, eight at a time.

const ONES: u64 = u64::MAX / 255;
const HIGH: u64 = ONES * 0x80;

/// Adds up `count` over the words of `bytes`. The last is padded with zeros.
#[inline(always)]
fn sum(bytes: &[u8], count: impl Fn(u64) -> u32) -> usize {
    let (words, rest) = bytes.as_chunks::<8>();
    let last = rest.iter().fold(0, |word, byte| word << 8 | u64::from(*byte));
    words.iter().fold(count(last), |sum, word| sum + count(u64::from_le_bytes(*word))) as usize
}

/// The length in JavaScript of a text in UTF-8.
pub fn utf16_units(bytes: &[u8]) -> usize {
    // A continuation byte adds no unit, and the first of four bytes adds two.
    let units = |word: u64| {
        let (continuations, long) = (word & !(word << 1), word & word << 1 & word << 2 & word << 3);
        (!continuations & HIGH | (long & HIGH) >> 1).count_ones()
    };
    let padding = 8 - bytes.len() % 8;
    sum(bytes, units) - padding
}

pub fn quotes(bytes: &[u8]) -> usize {
    sum(bytes, |word| {
        let differs = word ^ (ONES * u64::from(b'"'));
        (!(((differs & !HIGH) + !HIGH) | differs) & HIGH).count_ones()
    })
}
