//! A decoder for LZMA with its usual settings (lc=3, lp=0, pb=2), for the build's own streams.
//!
//! A crate for this would add several times its size to each page.

// Where each group of adaptive probabilities starts.
const IS_MATCH: usize = 0;
const IS_REPEAT: usize = 48;
const IS_OLDER: usize = 60;
const IS_THIRD: usize = 72;
const IS_FOURTH: usize = 84;
const IS_LONG: usize = 96;
const SLOT: usize = 144;
const NEAR_DISTANCE: usize = 400;
const FAR_DISTANCE: usize = 528;
const MATCH_LENGTH: usize = 544;
const REPEAT_LENGTH: usize = 896;
const LITERAL: usize = 1248;
/// Room for them all. As it is a power of two, a mask stands in for a bounds check.
const CHANCES: usize = 8192;

/// The range coder, which gives bits and learns how likely each is.
struct Bits<'a> {
    input: core::slice::Iter<'a, u8>,
    range: u32,
    code: u32,
    /// That a bit is 0, out of 2048.
    chances: [u16; CHANCES],
}

impl Bits<'_> {
    fn shift_in(&mut self) {
        self.code = self.code << 8 | u32::from(*self.input.next().unwrap_or(&0));
    }

    /// Takes the bit whose 0 has the lowest `bound` of the range, and whose 1 has the next `rest`.
    #[inline(always)]
    fn split(&mut self, bound: u32, rest: u32) -> usize {
        let is_one = self.code >= bound;
        self.code -= if is_one { bound } else { 0 };
        self.range = if is_one { rest } else { bound };
        if self.range < 1 << 24 {
            self.range <<= 8;
            self.shift_in();
        }
        is_one.into()
    }

    #[inline(always)]
    fn bit(&mut self, index: usize) -> usize {
        let chance = self.chances[index % CHANCES];
        let bound = (self.range >> 11) * u32::from(chance);
        let bit = self.split(bound, self.range - bound);
        let learnt =
            if bit == 1 { chance - (chance >> 5) } else { chance + ((2048 - chance) >> 5) };
        self.chances[index % CHANCES] = learnt;
        bit
    }

    #[inline(never)]
    fn flag(&mut self, index: usize) -> bool {
        self.bit(index) == 1
    }

    /// A number, from its highest bit down. Those so far choose each bit's probability.
    #[inline(never)]
    fn tree(&mut self, start: usize, count: usize) -> usize {
        let mut node = 1;
        while node >> count == 0 {
            node = node << 1 | self.bit(start + node);
        }
        node - (1 << count)
    }

    /// The same, from the lowest bit up.
    fn reversed(&mut self, start: usize, count: usize) -> usize {
        let bits = self.tree(start, count);
        (0..count).fold(0, |value, at| value << 1 | bits >> at & 1)
    }

    #[inline(never)]
    fn length(&mut self, start: usize, phase: usize) -> usize {
        if !self.flag(start) {
            2 + self.tree(start + 8 + phase * 8, 3)
        } else if !self.flag(start + 1) {
            10 + self.tree(start + 40 + phase * 8, 3)
        } else {
            18 + self.tree(start + 72, 8)
        }
    }

    /// How far back a match starts, less one.
    #[inline(never)]
    fn distance(&mut self, length: usize) -> usize {
        let slot = self.tree(SLOT + (length - 2).min(3) * 64, 6);
        if slot < 4 {
            return slot;
        }
        let count = slot / 2 - 1;
        let mut value = (2 | slot & 1) << count;
        if slot < 14 {
            return value + self.reversed(NEAR_DISTANCE + value - slot, count);
        }
        // The middle bits are as likely to be 0 as 1.
        for place in (4..count).rev() {
            value += self.split(self.range / 2, self.range / 2) << place;
        }
        value + self.reversed(FAR_DISTANCE, 4)
    }

    /// After a match, the byte that would have come next is evidence, until a bit differs from it.
    #[inline(never)]
    fn literal(&mut self, previous: u8, after_match: Option<u8>) -> u8 {
        let start = LITERAL + usize::from(previous >> 5) * 0x300;
        let mut expected = after_match.map_or(0, |byte| 0x100 | usize::from(byte));
        let mut node = 1;
        while node < 0x100 {
            // `expected` is shifted so that its leading bits compare with those so far.
            let is_alike = expected >> 8 == node;
            expected <<= 1;
            let context = if is_alike { 0x100 + (expected & 0x100) } else { 0 };
            node = node << 1 | self.bit(start + context + node);
        }
        node as u8
    }
}

/// Fills `out` from `input`, which is an LZMA stream without its header.
pub fn decompress(input: &[u8], out: &mut [u8]) {
    let mut bits = Bits { input: input.iter(), range: u32::MAX, code: 0, chances: [1024; CHANCES] };
    (0..5).for_each(|_| bits.shift_in());
    // The last four distances, the latest first.
    let mut recent = [1; 4];
    // `state` sums up the last few items. From 7 on, the very last was a match.
    let (mut at, mut state) = (0, 0);
    while at < out.len() {
        let phase = at % 4;
        if !bits.flag(IS_MATCH + state * 4 + phase) {
            let previous = if at == 0 { 0 } else { out[at - 1] };
            out[at] = bits.literal(previous, (state >= 7).then(|| out[at - recent[0]]));
            at += 1;
            state = if state < 10 { state.saturating_sub(3) } else { state - 6 };
            continue;
        }
        let (mut length, mut age) = (1, 3);
        if bits.flag(IS_REPEAT + state) {
            age = usize::from(bits.flag(IS_OLDER + state));
            if age == 1 && bits.flag(IS_THIRD + state) {
                age = 2 + usize::from(bits.flag(IS_FOURTH + state));
            }
            if age > 0 || bits.flag(IS_LONG + state * 4 + phase) {
                length = bits.length(REPEAT_LENGTH, phase);
            }
            state = if state >= 7 { 11 } else { 8 + usize::from(length == 1) };
        } else {
            length = bits.length(MATCH_LENGTH, phase);
            recent[age] = bits.distance(length) + 1;
            state = if state >= 7 { 10 } else { 7 };
        }
        (0..age).rev().for_each(|place| recent.swap(place, place + 1));
        copy_match(&mut out[at - recent[0]..at + length], recent[0]);
        at += length;
    }
}

/// Repeats the first `distance` bytes of `span` to its end.
#[inline(never)]
fn copy_match(span: &mut [u8], distance: usize) {
    for at in distance..span.len() {
        span[at] = span[at - distance];
    }
}
