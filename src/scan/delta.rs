//! Chunks of a few bytes, as a model's tokens are. A loop or a call would cost more than the work.

const ONES: u64 = u64::MAX / 255;
const HIGH: u64 = ONES * 0x80;

/// One to eight bytes of ASCII.
#[derive(Clone, Copy)]
pub(crate) struct Delta<'a> {
    text: &'a str,
    /// The bytes from the lowest, and then spaces.
    word: u64,
}

impl<'a> Delta<'a> {
    #[inline(always)]
    pub(crate) fn new(bytes: &'a [u8]) -> Option<Self> {
        let len = bytes.len();
        // Loads that overlap cover any length without a loop.
        let word = match (bytes.first_chunk(), bytes.last_chunk(), bytes) {
            (Some(first), Some(last), _) if len <= 8 => {
                let load = |four: &[u8; 4]| u64::from(u32::from_le_bytes(*four));
                load(first) | load(last) << (8 * (len - 4))
            }
            (None, _, [_, ..]) => {
                let load = |at: usize| u64::from(bytes[at]) << (8 * at);
                load(0) | load(len / 2) | load(len - 1)
            }
            _ => return None,
        };
        if word & HIGH != 0 {
            return None;
        }
        // SAFETY: `word` has every one of the bytes, and none has its high bit set.
        let text = unsafe { std::str::from_utf8_unchecked(bytes) };
        Some(Self { text, word: word | (ONES * 0x20) << 8 << (8 * (len - 1)) })
    }

    #[inline(always)]
    pub(crate) fn as_str(self) -> &'a str {
        self.text
    }

    /// Whether every byte stands for itself in a string.
    #[inline(always)]
    pub(crate) fn is_plain(self) -> bool {
        // Only a byte that is below the bound borrows, and so sets its high bit.
        let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound);
        let is = |byte: u8| below(self.word ^ (ONES * u64::from(byte)), 1);
        (below(self.word, 0x20) | is(b'"') | is(b'\\')) & HIGH == 0
    }

    /// Appends the text, with a copy of a fixed size.
    #[inline(always)]
    pub(crate) fn push_to(self, out: &mut String) {
        // SAFETY: all eight bytes are ASCII, so the string is UTF-8 wherever among them it is cut.
        let bytes = unsafe { out.as_mut_vec() };
        let len = bytes.len() + self.text.len();
        bytes.extend_from_slice(&self.word.to_le_bytes());
        bytes.truncate(len);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_scalar_scans_on_every_byte_at_every_position() {
        assert!(Delta::new(b"").is_none() && Delta::new(b"123456789").is_none());
        for (len, byte) in (1..=8).flat_map(|len| (0..=255).map(move |byte| (len, byte))) {
            for at in 0..len {
                let mut bytes = b"a !#[]~z"[..len].to_vec();
                bytes[at] = byte;
                assert_eq!(Delta::new(&bytes).is_some(), bytes.is_ascii());
                if let Some(delta) = Delta::new(&bytes) {
                    let mut out = String::from("é");
                    delta.push_to(&mut out);
                    assert_eq!(out.as_bytes(), ["é".as_bytes(), &bytes].concat());
                    assert_eq!(delta.is_plain(), crate::scan::string_run(&bytes).is_err());
                }
            }
        }
    }
}
