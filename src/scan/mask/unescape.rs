//! Unescapes a long string 32 bytes at a time, with no branch for each escape.
//!
//! Code and prose have a `\n` or a `\"` on each line, in places that are hard to predict. A table
//! gives what each escaped byte means, and a shuffle then closes the gaps that the backslashes leave.

use super::tokens::alternate;
use std::arch::x86_64::*;

const BLOCK: usize = 32;

/// Appends the text of some of `body`, which is inside a string, and gives the rest. It stops before
/// the first block with the closing quote, a control character, or an escape that is not listed below.
#[inline]
pub(crate) fn unescape_start<'t>(body: &'t [u8], out: &mut Vec<u8>) -> &'t [u8] {
    if crate::scan::FAST_PATHS && super::avx2::is_supported() {
        // SAFETY: the CPU was just found to have each of the features.
        &body[unsafe { unescape_blocks(body, out) }..]
    } else {
        body
    }
}

/// The bytes that may follow a backslash and what they mean, each at the XOR of the former's halves.
const ESCAPES: [[u8; 16]; 2] = {
    let (mut tables, mut pairs) = ([[0; 16]; 2], b"\"\"\\\\//n\nr\rt\t".as_slice());
    while let [name, meaning, rest @ ..] = pairs {
        let slot = (*name ^ *name >> 4) as usize % 16;
        (tables[0][slot], tables[1][slot], pairs) = (*name, *meaning, rest);
    }
    tables
};

/// For each mask of eight bytes to drop, the places of the others, lowest first.
static KEPT: [i64; 256] = {
    let (mut table, mut at) = ([0; 256], 256 * 8);
    while at > 0 {
        at -= 1;
        let (mask, place) = (at / 8, at % 8);
        if mask >> place & 1 == 0 {
            table[mask] = table[mask] << 8 | place as i64;
        }
    }
    table
};

/// Says how much of `body` it took.
#[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
fn unescape_blocks(body: &[u8], out: &mut Vec<u8>) -> usize {
    let (mut taken, mut len, mut pending) = (0, out.len(), 0);
    for block in body.as_chunks::<BLOCK>().0 {
        // SAFETY: any bytes make a valid vector.
        let bytes = unsafe { std::mem::transmute::<[u8; BLOCK], __m256i>(*block) };
        let backslashes = u64::from(_mm256_movemask_epi8(is(bytes, b'\\')) as u32);
        let turns = alternate(backslashes, pending);
        let (escaped, dropped) = (turns ^ (backslashes | pending), turns & backslashes);
        let Some(text) = decode(bytes, spread(escaped as u32)) else { break };
        if out.capacity() - len < BLOCK {
            // SAFETY: the first `len` bytes have been written.
            unsafe { out.set_len(len) };
            out.reserve(BLOCK);
        }
        for (index, word) in close_gaps(text, dropped as u32).into_iter().enumerate() {
            let kept_before = (!dropped & !(u64::MAX << (8 * index))).count_ones() as usize;
            // SAFETY: there is room for a block, and at most three words of it come before this one.
            unsafe { out.as_mut_ptr().add(len + kept_before).cast::<[u8; 8]>().write(word) };
        }
        len += BLOCK - dropped.count_ones() as usize;
        (taken, pending) = (taken + BLOCK, dropped >> (BLOCK - 1));
    }
    // SAFETY: each word was written where the kept bytes of the last one end.
    unsafe { out.set_len(len) };
    // A last backslash is given back, since its escape was not read.
    taken - pending as usize
}

#[inline]
#[target_feature(enable = "avx2")]
fn is(bytes: __m256i, byte: u8) -> __m256i {
    _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(byte as i8))
}

/// All ones in each byte whose bit is set.
#[inline]
#[target_feature(enable = "avx2")]
fn spread(mask: u32) -> __m256i {
    const ONES: i64 = 0x0101_0101_0101_0101;
    let sources = _mm256_setr_epi64x(0, ONES, 2 * ONES, 3 * ONES);
    let copies = _mm256_shuffle_epi8(_mm256_set1_epi32(mask as i32), sources);
    let bits = _mm256_set1_epi64x(i64::from_le_bytes([1, 2, 4, 8, 16, 32, 64, 128]));
    _mm256_cmpeq_epi8(_mm256_and_si256(copies, bits), bits)
}

/// `bytes` with the meaning of each that is `escaped`, unless one of them stops the pass.
#[inline]
#[target_feature(enable = "avx2")]
fn decode(bytes: __m256i, escaped: __m256i) -> Option<__m256i> {
    let halves = _mm256_xor_si256(bytes, _mm256_srli_epi16::<4>(bytes));
    let slots = _mm256_and_si256(halves, _mm256_set1_epi8(15));
    let look_up = |table: [u8; 16]| {
        // SAFETY: any bytes make a valid vector.
        let table = unsafe { std::mem::transmute::<[[u8; 16]; 2], __m256i>([table; 2]) };
        _mm256_shuffle_epi8(table, slots)
    };
    let unknown = _mm256_andnot_si256(_mm256_cmpeq_epi8(look_up(ESCAPES[0]), bytes), escaped);
    let closing = _mm256_andnot_si256(escaped, is(bytes, b'"'));
    let control = _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(0x1f)), bytes);
    let stops = _mm256_or_si256(unknown, _mm256_or_si256(closing, control));
    let text = _mm256_blendv_epi8(bytes, look_up(ESCAPES[1]), escaped);
    (_mm256_movemask_epi8(stops) == 0).then_some(text)
}

/// Each word of `text`, starting with its bytes that are not `dropped`.
#[inline]
#[target_feature(enable = "avx2")]
fn close_gaps(text: __m256i, dropped: u32) -> [[u8; 8]; 4] {
    // A shuffle counts places from the start of each two words.
    const SECOND: i64 = 0x0808_0808_0808_0808;
    let kept = |word: usize| KEPT[usize::from(dropped.to_le_bytes()[word])];
    let places = _mm256_setr_epi64x(kept(0), kept(1), kept(2), kept(3));
    let places = _mm256_or_si256(places, _mm256_setr_epi64x(0, SECOND, 0, SECOND));
    // SAFETY: a vector is plain bytes.
    unsafe { std::mem::transmute(_mm256_shuffle_epi8(text, places)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What was taken must be whole escapes and plain bytes, which serde_json reads alike.
    fn taken(body: &str) -> usize {
        let mut out = b"kept".to_vec();
        let taken = body.len() - unescape_start(body.as_bytes(), &mut out).len();
        let end = body.len() - body.as_bytes()[taken..].utf8_chunks().last().unwrap().valid().len();
        out.extend(&body.as_bytes()[taken..end]);
        let wanted: String = serde_json::from_str(&format!("\"kept{}\"", &body[..end])).unwrap();
        assert_eq!(out, wanted.as_bytes(), "{body}");
        taken
    }

    fn runs() -> bool {
        crate::scan::FAST_PATHS && super::super::avx2::is_supported()
    }

    #[test]
    fn any_character_at_any_place_is_read_or_left_whether_escaped_or_not() {
        for at in (0..2 * BLOCK).step_by(if cfg!(miri) { BLOCK - 1 } else { 1 }) {
            for c in (0..=0xff).map(char::from) {
                let passed = [c >= ' ' && !r#""\"#.contains(c), r#""\/nrt"#.contains(c)];
                for (text, passes) in [format!("{c}"), format!("\\{c}")].iter().zip(passed) {
                    let body =
                        format!("{:at$}{text}{:2$}", "", "", 3 * BLOCK + 1 - at - text.len());
                    assert_eq!(taken(&body) == 3 * BLOCK, passes && runs(), "{body}");
                }
            }
        }
    }

    #[test]
    fn escapes_in_a_row_are_read_across_blocks() {
        let parts = [r"\\", r"\n", r#"\""#, "n"];
        for (choice, at) in (0..256).flat_map(|choice| [0, 1, 27, 28].map(|at| (choice, at))) {
            let row = [0, 2, 4, 6].map(|shift| parts[choice >> shift & 3]).concat().repeat(20);
            let body = format!("{:at$}{row}\"", "");
            assert_eq!(body.len() - taken(&body) <= BLOCK + 1, runs(), "{body}");
        }
    }
}
