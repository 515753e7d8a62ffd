//! Chunks of a few bytes, as a model's tokens are. A loop or a call would cost more than the work.

use super::FAST_PATHS;
use super::grammar::Scan;

const ONES: u64 = u64::MAX / 255;
const HIGH: u64 = ONES * 0x80;

/// Up to eight bytes of UTF-8, in a register.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Delta {
    /// Whatever follows the first `len` means nothing.
    bytes: [u8; 8],
    len: usize,
}

/// The high bit of each byte of a delta that does not stand for itself in a string.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stops(u64);

impl Stops {
    /// As [`string_run`](super::string_run), for `rest`, which starts `at` bytes into the delta.
    #[inline(always)]
    pub(crate) fn string_run(self, at: usize, rest: &[u8]) -> Scan<'_, u8> {
        // Only an empty `rest` starts so late that the shift wraps.
        let run = self.0.wrapping_shr(8 * at as u32).trailing_zeros() as usize / 8;
        match rest.get(run..) {
            Some(after @ [stop, ..]) => Ok((after, *stop)),
            _ => Err(nom::Err::Incomplete(nom::Needed::Unknown)),
        }
    }
}

/// One to eight bytes as a word, from the lowest, and then zeros. Every delta starts here.
#[inline(always)]
fn load(bytes: &[u8]) -> Option<u64> {
    let len = bytes.len();
    // Loads that overlap cover any length without a loop.
    match (bytes.first_chunk(), bytes.last_chunk(), bytes) {
        _ if !FAST_PATHS => None,
        (Some(first), Some(last), _) if len <= 8 => {
            let load = |four: &[u8; 4]| u64::from(u32::from_le_bytes(*four));
            Some(load(first) | load(last) << (8 * (len - 4)))
        }
        (None, _, [_, ..]) => {
            let load = |at: usize| u64::from(bytes[at]) << (8 * at);
            Some(load(0) | load(len / 2) | load(len - 1))
        }
        _ => None,
    }
}

/// The high bits of the first `len` bytes.
#[inline(always)]
fn first(len: usize) -> u64 {
    const FIRST: [u64; 9] = {
        let (mut table, mut len) = ([0; 9], 1);
        while len <= 8 {
            (table[len], len) = (HIGH >> (64 - 8 * len), len + 1);
        }
        table
    };
    FIRST[len.min(8)]
}

/// Sets the high bit of each byte that is below `bound`, which is ASCII. No carry crosses a byte.
#[inline(always)]
fn below(word: u64, bound: u8) -> u64 {
    !((word | HIGH).wrapping_sub(ONES * u64::from(bound)) | word)
}

#[inline(always)]
fn equal(word: u64, byte: u8) -> u64 {
    below(word ^ (ONES * u64::from(byte)), 1)
}

/// What each escape of two bytes stands for, by its second. Zero for the rest.
const ESCAPES: [u8; 256] = {
    let (mut table, mut pairs) = ([0; 256], b"\"\"\\\\//n\nr\rt\tb\x08f\x0c".as_slice());
    while let [letter, meaning, rest @ ..] = pairs {
        (table[*letter as usize], pairs) = (*meaning, rest);
    }
    table
};

impl Delta {
    #[inline(always)]
    fn of(word: u64, len: usize) -> Self {
        Self { bytes: word.to_le_bytes(), len }
    }

    #[inline(always)]
    pub(crate) fn ascii(bytes: &[u8]) -> Option<Self> {
        load(bytes).filter(|word| word & HIGH == 0).map(|word| Self::of(word, bytes.len()))
    }

    /// Nothing unless every byte is ASCII that stands for itself in a string.
    #[inline(always)]
    pub(crate) fn plain(bytes: &[u8]) -> Option<Self> {
        let word = load(bytes)?;
        // Only an ASCII byte that is below the bound borrows, and so sets its high bit.
        let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound);
        let is = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
        let special = word | below(word, 0x20) | is(b'"') | is(b'\\');
        (special & first(bytes.len()) == 0).then(|| Self::of(word, bytes.len()))
    }

    /// As [`peek`](super::peek), for what is left of a delta.
    #[inline(always)]
    pub(crate) fn peek(mut rest: &[u8]) -> Scan<'_, u8> {
        while let [byte, after @ ..] = rest {
            if *byte > b' ' || !super::is_space(*byte) {
                return Ok((rest, *byte));
            }
            rest = after;
        }
        Err(nom::Err::Incomplete(nom::Needed::Unknown))
    }

    /// Whether there may be a quote in `bytes`.
    #[inline(always)]
    pub(crate) fn may_quote(bytes: &[u8]) -> bool {
        let word = load(bytes).unwrap_or(0) ^ (ONES * u64::from(b'"'));
        word.wrapping_sub(ONES) & !word & HIGH != 0
    }

    /// The places in an ASCII delta where a string's plain text stops.
    #[inline(always)]
    pub(crate) fn stops(self) -> Stops {
        // The zeros after the text count too.
        let word = u64::from_le_bytes(self.bytes);
        Stops((below(word, 0x20) | equal(word, b'"') | equal(word, b'\\')) & HIGH)
    }

    /// Reads `held` and then `bytes` as part of a string's body. Gives what is whole of them, as it
    /// is spelled and decoded; the rest is the start of a character or of an escape.
    ///
    /// It leaves some to the parser: the string's end, a second escape, `\u`, and the first bytes
    /// of characters that restrict their second.
    #[inline(always)]
    pub(crate) fn in_string(held: &[u8], bytes: &[u8]) -> Option<(Self, Self)> {
        let len = held.len() + bytes.len();
        let word = held.iter().rfold(load(bytes)?, |word, byte| word << 8 | u64::from(*byte));
        let within = (len <= 8).then(|| first(len))?;
        let mut whole = len;
        if word & HIGH != 0 {
            let lead = word & word << 1 & HIGH;
            let lead3 = lead & word << 2;
            let restricted = equal(word & !ONES, 0xc0) | equal(word, 0xe0) | equal(word, 0xed);
            let unexpected = (word & HIGH) ^ lead ^ (lead << 8 | lead3 << 16);
            if (restricted | (lead3 & word << 3) | unexpected) & within != 0 {
                return None;
            }
            let unfinished = (lead & !(within >> 8)) | (lead3 & !(within >> 16));
            whole = len.min(unfinished.trailing_zeros() as usize / 8);
        }
        let backslashes = equal(word, b'\\') & within;
        let mut special = backslashes | ((below(word, 0x20) | equal(word, b'"')) & within);
        let mut decoded = Self::of(word, whole);
        if backslashes != 0 {
            let at = backslashes.trailing_zeros() / 8;
            special &= !(0xffff << (8 * at));
            if at as usize + 1 == len {
                (whole, decoded.len) = (len - 1, len - 1);
            } else {
                let meaning = ESCAPES[usize::from((word >> (8 * at) >> 8) as u8)];
                special |= u64::from(meaning == 0);
                let before = word & !(u64::MAX << (8 * at));
                let after = word >> 8 & u64::MAX << 8 << (8 * at);
                decoded = Self::of(before | u64::from(meaning) << (8 * at) | after, whole - 1);
            }
        }
        (special == 0).then(|| (Self::of(word, whole), decoded))
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub(crate) fn as_str(&self) -> &str {
        // SAFETY: each constructor checks that there are `len` bytes, and that they are UTF-8.
        unsafe { std::str::from_utf8_unchecked(self.bytes.get_unchecked(..self.len)) }
    }

    /// Appends the text, with a copy of a fixed size.
    #[inline(always)]
    pub(crate) fn push_to(self, out: &mut String) {
        out.reserve(8);
        // SAFETY: there is room for eight bytes, and only the first `len`, which are UTF-8, are kept.
        unsafe {
            let (end, out) = (out.len(), out.as_mut_vec());
            out.as_mut_ptr().add(end).cast::<[u8; 8]>().write(self.bytes);
            out.set_len(end + self.len);
        }
    }
}

#[cfg(all(test, not(json_suture_plain)))]
mod tests {
    use super::*;
    use crate::scan::string_run;

    #[test]
    fn it_agrees_with_the_scalar_scans_on_every_byte_at_every_position() {
        assert!(Delta::ascii(b"").is_none() && Delta::ascii(b"123456789").is_none());
        for (len, byte) in (1..=8).flat_map(|len| (0..=255).map(move |byte| (len, byte))) {
            for at in 0..len {
                let mut bytes = b"a !#[]~z"[..len].to_vec();
                bytes[at] = byte;
                assert_eq!(Delta::ascii(&bytes).is_some(), bytes.is_ascii());
                let is_plain = bytes.is_ascii() && string_run(&bytes).is_err();
                assert_eq!(Delta::plain(&bytes).is_some(), is_plain);
                if let Some(delta) = Delta::ascii(&bytes) {
                    for from in 0..=len {
                        let rest = &bytes[from..];
                        assert_eq!(
                            delta.stops().string_run(from, rest).ok(),
                            string_run(rest).ok()
                        );
                    }
                    let mut out = String::from("é");
                    delta.push_to(&mut out);
                    assert_eq!(out.as_bytes(), ["é".as_bytes(), &bytes].concat());
                }
            }
        }
    }

    #[test]
    fn what_it_reads_of_a_string_is_what_serde_reads() {
        let edges = b"n\\\"u\x1f\x80\xbf\xc1\xc2\xdf\xe0\xe1\xed\xef\xf0\xff";
        let mut taken = 0;
        for (number, pad) in (0..1 << 16).flat_map(|n: usize| [0, 3, 4].map(|pad| (n, pad))) {
            let mut bytes = b"abcd"[..pad].to_vec();
            bytes.extend((0..4).map(|at| edges[number >> (4 * at) & 15]));
            let (held, new) = bytes.split_at(number % 3);
            let Some((spelled, decoded)) = Delta::in_string(held, new) else { continue };
            let (whole, rest) = bytes.split_at(spelled.len);
            assert_eq!(&spelled.bytes[..spelled.len], whole);
            let text: String = serde_json::from_slice(&[b"\"", whole, b"\""].concat()).unwrap();
            assert_eq!(&decoded.bytes[..decoded.len], text.as_bytes());
            assert!(matches!(rest, [] | b"\\" | [0xc2..0xf0] | [0xe1..0xf0, 0x80..0xc0]));
            taken += 1;
        }
        assert!(taken > 500);
        for text in [r"a\nb", r#"\"é"#, "今日", r"\\\"] {
            let (_, decoded) = Delta::in_string(&[], text.as_bytes()).unzip();
            let wanted = serde_json::from_str::<String>(&format!("\"{text}\"")).ok();
            assert_eq!(decoded.as_ref().map(Delta::as_str), wanted.as_deref());
        }
    }
}
