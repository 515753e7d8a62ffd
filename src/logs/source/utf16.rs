//! UTF-16, as PowerShell writes it, to UTF-8.

use std::collections::VecDeque;
use std::io::{self, Read};

pub(super) struct Utf16 {
    unit: fn([u8; 2]) -> u16,
    /// Bytes that make no character yet.
    wide: Vec<u8>,
    ready: VecDeque<u8>,
}

impl Utf16 {
    pub(super) fn new(big_endian: bool) -> Self {
        let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        Self { unit, wide: Vec::new(), ready: VecDeque::new() }
    }

    /// Half a character comes out as a byte that is not UTF-8, so that its record is not intact.
    pub(super) fn read(&mut self, input: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() {
            let len = input.read(buffer)?;
            if len == 0 {
                // A lead byte with nothing after it reads as the cut that it is.
                self.ready.extend((!std::mem::take(&mut self.wide).is_empty()).then_some(0xef));
                break;
            }
            self.wide.extend_from_slice(&buffer[..len]);
            let mut units: Vec<u16> =
                self.wide.as_chunks().0.iter().copied().map(self.unit).collect();
            units.pop_if(|last| (0xd800..0xdc00).contains(last));
            self.wide.drain(..units.len() * 2);
            for decoded in char::decode_utf16(units) {
                match decoded {
                    Ok(c) => self.ready.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
                    Err(_) => self.ready.push_back(0xff),
                }
            }
        }
        self.ready.read(buffer)
    }
}
