//! Byte mutations, for a fuzzer that does not lend its own.

use super::Random;
use crate::damage::dice::Dice;

/// A `mutate_bytes` for [`mutate`](super::mutate) where the fuzzer does not lend its own, as AFL++
/// does not. Each call changes, inserts, repeats or removes some of the first `size` bytes of
/// `data`, and gives a new size of at most `max_size`.
///
/// ```
/// use json_suture::damage::{byte_mutator, mutate};
///
/// let mut data = *b"[1, 2]              ";
/// let size = mutate(&mut data, 6, 20, 7, byte_mutator(7));
/// assert_ne!(&data[..size], b"[1, 2]");
/// ```
pub fn byte_mutator(seed: u32) -> impl FnMut(&mut [u8], usize, usize) -> usize {
    // `mutate` is likely to have the same seed, and must not make the same draws.
    let mut random = Random::new(!seed);
    move |data, size, max_size| {
        let room = max_size.min(data.len());
        let size = size.min(room);
        let at = random.below(size + 1);
        let run = (1 + random.below(8)).min(size - at);
        // Most strings that a program compares are printable.
        let byte = if random.one_in(4) { random.below(256) } else { 32 + random.below(95) } as u8;
        match random.below(6) {
            0 if at < size => data[at] = byte,
            1 if at < size => data[at] ^= 1 << random.below(8),
            2 | 3 if at < size => {
                data.copy_within(at + run..size, at);
                return size - run;
            }
            4 if at < size && size + run <= room => {
                data.copy_within(at..size, at + run);
                return size + run;
            }
            _ if size < room => {
                data.copy_within(at..size, at + 1);
                data[at] = byte;
                return size + 1;
            }
            _ => {}
        }
        size
    }
}
