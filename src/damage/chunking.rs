//! Ways to split an input.

use super::dice::Dice;
use arbitrary::{Arbitrary, Result, Unstructured};

/// A way to split bytes into chunks, which may be empty and may end inside a character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunking {
    sizes: Vec<usize>,
}

impl Chunking {
    /// Chunks of these sizes, over and over. If none is above zero, one last chunk has everything.
    pub fn new(sizes: impl IntoIterator<Item = usize>) -> Self {
        let mut sizes: Vec<usize> = sizes.into_iter().collect();
        if sizes.iter().all(|size| *size == 0) {
            sizes.push(usize::MAX);
        }
        Self { sizes }
    }

    /// The chunks of `bytes`, in order.
    pub fn split<'a>(&self, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
        let (mut sizes, mut chunks) = (self.sizes.iter().cycle(), Vec::new());
        while let Some(&size) = sizes.next().filter(|_| !bytes.is_empty()) {
            let chunk;
            (chunk, bytes) = bytes.split_at(size.min(bytes.len()));
            chunks.push(chunk);
        }
        chunks
    }
}

impl<'a> Arbitrary<'a> for Chunking {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        // Tokens are a few bytes long and vectors 16 to 64, so those sizes matter most.
        Ok(Self::new((0..=u.below(4)).map(|_| match u.below(256) {
            roll @ ..160 => (roll + 1) % 8,
            roll @ ..240 => roll - 152,
            roll => (roll - 239) * 97,
        })))
    }
}
