//! UTF-16, as PowerShell saves it, to UTF-8, for text that is split or shown without the parser.
//! The command includes this file too, so it uses nothing from the crate.

/// Not UTF-8, so that it is noticed, and as long as U+FFFD, so that offsets agree with the parser's.
const BROKEN: [u8; 3] = [0x81; 3];

/// A decoder that takes its input split anywhere.
pub struct Utf16 {
    big_endian: bool,
    odd_byte: Option<u8>,
    high_surrogate: Option<u16>,
}

impl Utf16 {
    /// A decoder, if `start` is a UTF-16 byte order mark or an ASCII character in UTF-16.
    pub fn detect(start: &[u8]) -> Option<Self> {
        let big_endian = match start {
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => true,
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => false,
            _ => return None,
        };
        Some(Self { big_endian, odd_byte: None, high_surrogate: None })
    }

    /// Appends the UTF-8 for `bytes`, which are empty only at the end of the input.
    pub fn decode(&mut self, bytes: &[u8], out: &mut Vec<u8>) {
        let is_midway = self.odd_byte.is_some() || self.high_surrogate.is_some();
        if bytes.is_empty() && is_midway {
            // A lead byte with nothing after it reads as the cut that it is.
            out.push(0xef);
            (self.odd_byte, self.high_surrogate) = (None, None);
        }
        for &second in bytes {
            match self.odd_byte.take() {
                None => self.odd_byte = Some(second),
                Some(first) if self.big_endian => {
                    self.push(u16::from_be_bytes([first, second]), out)
                }
                Some(first) => self.push(u16::from_le_bytes([first, second]), out),
            }
        }
    }

    fn push(&mut self, unit: u16, out: &mut Vec<u8>) {
        let held = self.high_surrogate.take();
        let is_high = (0xD800..0xDC00).contains(&unit);
        self.high_surrogate = is_high.then_some(unit);
        for decoded in char::decode_utf16(held.into_iter().chain((!is_high).then_some(unit))) {
            match decoded {
                Ok(c) => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                Err(_) => out.extend_from_slice(&BROKEN),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_both_byte_orders_split_anywhere() {
        let text = "\u{feff}[\"é😀\"]";
        for spell in [u16::to_le_bytes, u16::to_be_bytes] {
            let bytes: Vec<u8> = text.encode_utf16().flat_map(spell).collect();
            for split in 0..bytes.len() {
                let (mut decoder, mut out) = (Utf16::detect(&bytes).unwrap(), Vec::new());
                decoder.decode(&bytes[..split], &mut out);
                decoder.decode(&bytes[split..], &mut out);
                assert_eq!(out, text.as_bytes());
            }
        }
    }
}
