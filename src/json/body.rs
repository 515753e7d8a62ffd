//! Checks and unescapes the body of a string, for a [`Cursor`](super::Cursor).

use crate::scan::grammar::Scan;
use crate::scan::{self, utf8_prefix};
use std::ops::Range;

/// Where the text of a string is.
#[derive(Clone, Debug)]
pub(crate) enum Body {
    /// It has no escapes, and is this part of the JSON text.
    Plain(Range<usize>),
    /// In the buffer that was given.
    Unescaped,
    /// Nowhere, since it has half of a surrogate pair, which a `str` cannot hold.
    LoneSurrogate,
    /// The JSON text ends inside it. The buffer has its whole characters.
    Cut,
}

/// Room to unescape strings in, which is worth keeping from one to the next.
#[derive(Debug, Default)]
pub struct Buffer(pub(super) Vec<u8>);

impl Buffer {
    /// The latest string that was unescaped.
    #[inline]
    pub(crate) fn text(&self) -> &str {
        utf8_prefix(&self.0)
    }

    /// Gives back its memory past `bytes`.
    pub fn shrink_to(&mut self, bytes: usize) {
        self.0.clear();
        self.0.shrink_to(bytes);
    }
}

const BLOCK: usize = 64;

/// Reads the string whose body starts `input`, and gives what follows it. The first `plain` bytes
/// are known to stand for themselves.
#[inline(never)]
pub(super) fn unescape<'t>(
    input: &'t [u8],
    plain: usize,
    buffer: &mut Buffer,
) -> Option<(&'t [u8], Body)> {
    let (out, (start, mut rest)) = (&mut buffer.0, input.split_at(plain));
    out.clear();
    // Growing from nothing would take a small call several allocations.
    out.reserve(input.len().min(512));
    out.extend_from_slice(start);
    let mut has_lone_surrogate = false;
    let (rest, body) = loop {
        if rest.len() >= 2 * BLOCK {
            #[cfg(target_arch = "x86_64")]
            {
                rest = scan::mask::unescape_start(rest, out);
            }
            rest = unescape_blocks(rest, out);
        }
        let (after, stop) =
            scan::string_run(rest).map_or((&[][..], None), |run| (run.0, Some(run.1)));
        if after.len() < rest.len() {
            out.extend_from_slice(&rest[..rest.len() - after.len()]);
        }
        let decoded;
        (rest, decoded) = match stop {
            Some(b'"') => break (&after[1..], Body::Unescaped),
            Some(b'\\') => match escape(after) {
                Err(nom::Err::Incomplete(_)) => break (&[][..], Body::Cut),
                escape => escape.ok()?,
            },
            Some(_) => return None,
            None => break (after, Body::Cut),
        };
        match decoded {
            Some(decoded) => push_char(out, decoded),
            None => has_lone_surrogate = true,
        }
    };
    Some((rest, if has_lone_surrogate { Body::LoneSurrogate } else { body }))
}

/// A fast path that takes text and escapes up to anything else, or to near the end of `input`.
///
/// All the escapes of a block are found at once, so that finding one need not wait for the last.
#[inline(never)]
fn unescape_blocks<'t>(mut input: &'t [u8], out: &mut Vec<u8>) -> &'t [u8] {
    // How much of `input` has been taken. Blocks do not move with it, so no block waits for the last.
    let mut from = 0;
    'blocks: while let Some(window) = input.first_chunk::<{ 2 * BLOCK }>() {
        let stops = stops(window);
        while from < BLOCK {
            // Copying a block and dropping some of it is quicker than a call that copies less.
            let (at, len) = ((stops & u64::MAX << from).trailing_zeros() as usize, out.len());
            out.extend_from_slice(&window[from..][..BLOCK]);
            out.truncate(len + at - from);
            from = at;
            if at == BLOCK {
                break;
            }
            if let (b'\\', byte @ 1..) = (window[at], SHORT_ESCAPES[usize::from(window[at + 1])]) {
                out.push(byte);
                from += 2;
                continue;
            }
            while let Some((_, decoded)) = one_unit(&input[from..]) {
                push_char(out, decoded);
                from += r"\u0000".len();
            }
            if from == at {
                break 'blocks;
            }
        }
        (input, from) = (&input[BLOCK..], from - BLOCK);
    }
    &input[from..]
}

/// A bit for each byte of the first block that does not stand for itself.
#[inline(always)]
fn stops(window: &[u8; 2 * BLOCK]) -> u64 {
    // The compiler makes vectors of this loop. A product then gathers each eight flags into a byte.
    let mut flags = [0; BLOCK];
    for (flag, &byte) in flags.iter_mut().zip(window) {
        *flag = u8::from((byte < b' ') | (byte == b'"') | (byte == b'\\'));
    }
    let word = |at: usize| u64::from_le_bytes(flags.as_chunks().0[at]);
    let gather = |at: usize| (word(at).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    u64::from_le_bytes(std::array::from_fn(gather))
}

#[inline(always)]
fn push_char(out: &mut Vec<u8>, c: char) {
    let (mut bytes, len) = ([0; 4], out.len());
    c.encode_utf8(&mut bytes);
    out.extend_from_slice(&bytes);
    out.truncate(len + c.len_utf8());
}

/// What each byte means after a backslash, or zero.
const SHORT_ESCAPES: [u8; 256] = {
    let (mut table, mut at) = ([0; 256], 0);
    while at < 8 {
        (table[b"\"\\/bfnrt"[at] as usize], at) = (b"\"\\/\x08\x0c\n\r\t"[at], at + 1);
    }
    table
};

/// As [`scan::escape`], and quick for `\u00e9` too, since some writers spell all but ASCII so.
#[inline(always)]
pub(super) fn escape(input: &[u8]) -> Scan<'_, Option<char>> {
    one_unit(input).map_or_else(|| scan::escape(input), |(rest, decoded)| Ok((rest, Some(decoded))))
}

/// An escape such as `\u00e9` that is no surrogate, and what follows it.
#[inline(always)]
fn one_unit(input: &[u8]) -> Option<(&[u8], char)> {
    /// What is no digit has a value that no character can come of.
    const HEX: [u32; 256] = {
        let (mut table, mut byte) = ([u32::MAX; 256], 0);
        while byte < 128 {
            if let Some(digit) = (byte as u8 as char).to_digit(16) {
                table[byte] = digit;
            }
            byte += 1;
        }
        table
    };
    let [b'\\', b'u', a, b, c, d, rest @ ..] = input else { return None };
    let hex = |digit: &u8| HEX[usize::from(*digit)];
    Some((rest, char::from_u32(hex(a) << 12 | hex(b) << 8 | hex(c) << 4 | hex(d))?))
}
