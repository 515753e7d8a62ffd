//! Inputs with no known answer, and ways to split any input.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::documents;

#[rustfmt::skip]
const FRAGMENTS: &[&[u8]] = &[
    b"{", b"}", b"[", b"]", b"(", b")", b",", b":", b"\"", b"\"", b"'", b"\\", b" ", b"\n", b"\r\n",
    b"\"a\"", b"\"a\":", b"key", b"0", b"12", b"-", b"+", b".", b"e", b"0x1F", b"1_000", b"...",
    b"true", b"nul", b"None", b"NaN", b"\\u", b"\\ud83d", b"\\x4", b"//", b"/*", b"*/", b"#",
    b"```", b"```json\n", b"<think>", b"</think>", b"<tool_call>", b"</tool_call>",
    b"\0", b"\x1b", b"\xff", b"\xff\xfe", b"\xef\xbb\xbf", b"\xe2\x80\x9c", b"\xe2\x80\x9d", b"\xf0\x9f", b"\xc3\xa9",
];

/// Random bytes, soups of syntax, and valid documents after a few edits and a cut.
pub fn hostile() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        1 => vec(any::<u8>(), 0..32),
        3 => vec(select(FRAGMENTS), 0..20).prop_map(|fragments| fragments.concat()),
        4 => edited(),
    ]
}

fn edited() -> impl Strategy<Value = Vec<u8>> {
    let edit = (any::<Index>(), 0..3_usize, prop::option::of(select(FRAGMENTS)));
    (documents::any_valid(), vec(edit, 0..4), any::<Option<Index>>()).prop_map(
        |(document, edits, cut)| {
            let mut bytes = document.text.into_bytes();
            for (at, removed, inserted) in edits {
                let at = at.index(bytes.len() + 1);
                bytes.splice(
                    at..(at + removed).min(bytes.len()),
                    inserted.unwrap_or_default().iter().copied(),
                );
            }
            if let Some(cut) = cut {
                bytes.truncate(cut.index(bytes.len() + 1));
            }
            bytes
        },
    )
}

/// Chunk lengths, used in turn and then again from the first. Some are zero.
#[derive(Clone, Debug)]
pub struct Chunking(Vec<usize>);

impl Chunking {
    pub fn bytewise() -> Self {
        Self(vec![1])
    }

    pub fn split<'a>(&self, mut bytes: &'a [u8]) -> Vec<&'a [u8]> {
        let mut chunks = Vec::new();
        for &length in self.0.iter().cycle() {
            if bytes.is_empty() {
                break;
            }
            let (chunk, rest) = bytes.split_at(length.min(bytes.len()));
            chunks.push(chunk);
            bytes = rest;
        }
        chunks
    }
}

pub fn chunking() -> impl Strategy<Value = Chunking> {
    (vec(prop_oneof![0..5_usize, 0..80_usize], 0..8), 1..9_usize).prop_map(|(mut lengths, last)| {
        lengths.push(last);
        Chunking(lengths)
    })
}
