//! A custom mutator that keeps a fuzzer's inputs valid JSON.

use super::Document;
use super::dice::{Dice, seeded_bytes};
use super::document::{ValueType, decode};
use super::spell::WORDS;
use crate::json::Quoted;
use crate::options::{Cut, Options};
use arbitrary::Unstructured;

const ATTEMPTS: usize = 8;
/// How much one mutation may add to a token.
const GROWTH: usize = 64;
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "null", "true", "false", "0", "1", "-1", "0.5", "255", "2147483648", "9007199254740993",
    "18446744073709551616", "1e308", "\"\"", "[]", "{}",
];

/// Mutates the first `size` bytes of `data` into valid JSON of at most `max_size` bytes, and gives
/// its length. The arguments are those of a libFuzzer custom mutator.
///
/// `mutate_bytes` is the fuzzer's own mutation, so its dictionary and the operands that it has seen
/// compared still take effect. It is applied to the whole text, which is then mended, or to one
/// key or scalar. Now and then a value is copied, moved, wrapped or removed instead.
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
    let (input, max_size) = (&data[..size.min(data.len())], max_size.min(data.len()));
    let mut scramble = |bytes: &[u8], room: usize| {
        let (mut buffer, room) = (bytes.to_vec(), room.max(bytes.len()).max(1));
        buffer.resize(room, 0);
        let size = mutate_bytes(&mut buffer, bytes.len(), room);
        buffer.truncate(size);
        buffer
    };
    let dice = seeded_bytes(seed.into(), 16 * ATTEMPTS);
    let u = &mut Unstructured::new(&dice);
    let document = mend(input).and_then(|json| Document::new(json).ok());
    let attempts = (0..ATTEMPTS).filter_map(|_| match (&document, u.below(8)) {
        (Some(document), 0..3) => token(document, u, &mut scramble),
        (Some(document), 3..6) => structure(document, u, &mut scramble),
        _ => mend(&scramble(input, max_size)),
    });
    let fits = |json: &String| json.len() <= max_size;
    let changed = attempts.filter(fits).find(|json| json.as_bytes() != input);
    let json = changed.or(document.map(|document| document.to_string()).filter(fits));
    let json = json.as_deref().unwrap_or(&"0"[..max_size.min(1)]);
    data[..json.len()].copy_from_slice(json.as_bytes());
    json.len()
}

fn mend(bytes: &[u8]) -> Option<String> {
    // serde_json refuses deeper nesting than this.
    let options = Options::new().cut(Cut::Keep).ended(true).max_depth(127);
    options.repair(bytes).ok().map(|recovery| recovery.into_json())
}

/// Gives mutated bytes, of up to a given length.
type Scramble<'a> = dyn FnMut(&[u8], usize) -> Vec<u8> + 'a;

fn string(text: &str, scramble: &mut Scramble<'_>) -> String {
    Quoted(&String::from_utf8_lossy(&scramble(text.as_bytes(), text.len() + GROWTH))).to_string()
}

fn token(
    document: &Document,
    u: &mut Unstructured<'_>,
    scramble: &mut Scramble<'_>,
) -> Option<String> {
    let node = u.one_of(&document.nodes)?;
    if let Some(key) = node.key.clone().filter(|_| node.is_container() || u.one_in(2)) {
        return Some(document.splice(key, &string(&document.key(node)?, scramble)));
    }
    let old = document.spelling(node);
    let new = match (node.value_type, old.parse::<i64>()) {
        (ValueType::String, _) => string(&decode(old), scramble),
        // Code compares the number, not its digits.
        (_, Ok(number)) if u.one_in(2) => {
            let mut bytes = scramble(&number.to_le_bytes(), 8);
            bytes.resize(8, 0);
            i64::from_le_bytes(bytes.try_into().ok()?).to_string()
        }
        _ => mend(&scramble(old.as_bytes(), old.len() + GROWTH))?,
    };
    Some(document.splice(node.span.clone(), &new))
}

fn structure(
    document: &Document,
    u: &mut Unstructured<'_>,
    scramble: &mut Scramble<'_>,
) -> Option<String> {
    let index = u.below(document.nodes.len());
    let (node, donor) = (&document.nodes[index], u.one_of(&document.nodes)?);
    let value = if u.one_in(2) { u.pick(VALUES) } else { document.spelling(donor) };
    let mut key = |u: &mut Unstructured<'_>| match donor.key.clone() {
        Some(key) if u.one_in(2) => document.text()[key].into(),
        // From nothing, a mutation is often a word of the fuzzer's dictionary.
        _ if u.one_in(4) => Quoted(u.pick(WORDS)).to_string(),
        _ => string("", scramble),
    };
    let (span, old) = (node.span.clone(), document.spelling(node));
    Some(match (u.below(8), node.value_type) {
        (0..5, ValueType::Object) => document.append(node, &format!("{}:{value}", key(u))),
        (0..5, ValueType::Array) => document.append(node, value),
        (5, _) => document.splice(document.entry(index)?, ""),
        (6, _) if u.one_in(2) => document.splice(span, &format!("[{old}]")),
        (6, _) => document.splice(span, &format!("{{{}:{old}}}", key(u))),
        _ => document.splice(span, value),
    })
}
