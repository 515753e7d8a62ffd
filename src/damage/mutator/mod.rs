//! A custom mutator that keeps a fuzzer's inputs valid JSON.
//!
//! It runs before every input, so it must cost less than a parse by the code under test. The input
//! is nearly always its own earlier output, which the parser only has to confirm. One edit then
//! replaces one span with text that is valid there, and the result needs no second parse.

mod bytes;
mod edit;

pub use bytes::byte_mutator;

use super::dice::Dice;
use crate::json::Tape;
use crate::options::{Cut, Options};
use edit::{Editor, Splice, sites};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

const ATTEMPTS: usize = 8;
/// serde_json refuses deeper nesting than this.
const MAX_DEPTH: usize = 127;

/// Mutates the first `size` bytes of `data` into valid JSON of at most `max_size` bytes, and gives
/// its length. The arguments are those of a libFuzzer custom mutator.
///
/// `mutate_bytes` is the fuzzer's own mutation, so its dictionary and the operands that it has seen
/// compared still take effect. [`byte_mutator`] stands in where there is none. It is applied to one
/// key or scalar, or now and then to the whole text, which is then mended. Otherwise a value is
/// added, copied, wrapped or removed. An input that is not JSON is mended first.
///
/// The output nests at most 127 deep, and is empty only if there is no room for a byte.
///
/// ```
/// // In a fuzz target:
/// // libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
/// //     json_suture::damage::mutate(data, size, max_size, seed, libfuzzer_sys::fuzzer_mutate)
/// // });
/// let mut data = *br#"{"a":[1,2]}          "#;
/// let size = json_suture::damage::mutate(&mut data, 11, 21, 7, |_, size, _| size / 2);
/// assert!(serde_json::from_slice::<serde_json::Value>(&data[..size]).is_ok());
/// ```
pub fn mutate(
    data: &mut [u8],
    size: usize,
    max_size: usize,
    seed: u32,
    mut mutate_bytes: impl FnMut(&mut [u8], usize, usize) -> usize,
) -> usize {
    let text = json_of(&data[..size.min(data.len())]);
    let tape = Tape::new(&text);
    let (sites, room) = (sites(&tape), max_size.min(data.len()));
    let mut editor = Editor::new(&text, &sites, &sites, Random::new(seed));
    write(&text, &mut data[..room], || editor.mutation(&mut mutate_bytes))
}

/// Writes `first` to `out` with one value of `second` grafted into it, and gives the length. As
/// with [`mutate`], the result is valid JSON whatever the inputs are. The arguments are those of a
/// libFuzzer custom crossover.
///
/// ```
/// let mut out = [0; 64];
/// let size = json_suture::damage::cross_over(b"[1]", b"true", &mut out, 7);
/// assert!(str::from_utf8(&out[..size]).unwrap().contains("true"));
/// ```
pub fn cross_over(first: &[u8], second: &[u8], out: &mut [u8], seed: u32) -> usize {
    let (text, other) = (json_of(first), json_of(second));
    let tapes = [Tape::new(&text), Tape::new(&other)];
    let [own, donors] = tapes.each_ref().map(sites);
    let mut editor = Editor::new(&text, &own, &donors, Random::new(seed));
    write(&text, out, || editor.graft())
}

/// Writes `text` to `out` with the first of the edits that changes it and fits.
fn write(text: &str, out: &mut [u8], mut edit: impl FnMut() -> Option<Splice>) -> usize {
    for Splice { span, new } in (0..ATTEMPTS).filter_map(|_| edit()) {
        if text[span.clone()] != new
            && let Some(len) = join([&text[..span.start], &new, &text[span.end..]], out)
            && !(new.contains(['[', '{']) && is_too_deep(&out[..len]))
        {
            return len;
        }
    }
    join([text], out).or_else(|| join(["0"], out)).unwrap_or(0)
}

fn join<const N: usize>(pieces: [&str; N], out: &mut [u8]) -> Option<usize> {
    pieces.iter().try_fold(0, |at, piece| {
        out.get_mut(at..at + piece.len())?.copy_from_slice(piece.as_bytes());
        Some(at + piece.len())
    })
}

fn is_too_deep(json: &[u8]) -> bool {
    memchr::memchr2_iter(b'[', b'{', json).nth(MAX_DEPTH).is_some() && mend(json).is_none()
}

fn mend(bytes: &[u8]) -> Option<String> {
    let options = Options::new().cut(Cut::Keep).ended(true).max_depth(MAX_DEPTH);
    options.repair(bytes).ok().map(|recovery| recovery.into_json())
}

/// The JSON to start from. Where the bytes hold none, that is the root which most programs want.
fn json_of(bytes: &[u8]) -> String {
    mend(bytes).unwrap_or_else(|| "{}".into())
}

/// Choices that are drawn as they are needed.
struct Random(SplitMix64);

impl Random {
    fn new(seed: u32) -> Self {
        Self(SplitMix64::seed_from_u64(seed.into()))
    }
}

impl Dice for Random {
    fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }
}
