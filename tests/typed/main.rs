//! `from_str`, `from_slice` and `from_reader`, and the walk that the Python package builds with.

#[path = "../common/mod.rs"]
mod common;

mod build;
mod places;
mod types;
mod verdicts;

/// Has every kind of token, and strings that are long enough for each way of unescaping.
fn sample() -> String {
    let long = r#"line\n\"q\" \\\\ \/ \u00e9\u20AC\u0041 é€😀 \ud83d\ude00\b\f\r\t"#.repeat(3);
    format!(
        r#"{{"a": [true,false,null, -0.5e+10,0,12, 1.25 ,{{"c\"":{{}}}},[ ],"x"] ,
  "a_key_of_many_letters" : {{"":-12,"t":true,"é":"{long}"}},"z":123456789}}"#
    )
}

/// Each prefix of `text`, and `text` with each byte dropped, replaced or given a neighbour.
fn damaged(text: &str) -> impl Iterator<Item = Vec<u8>> {
    let text = text.as_bytes();
    (0..=text.len()).flat_map(move |at| {
        let (before, after) = text.split_at(at);
        let rest = after.get(1..).unwrap_or_default();
        let changed = b"{}[]:,\"\\ \n0-.eu\xff"
            .iter()
            .flat_map(move |byte| [rest, after].map(|tail| [before, &[*byte], tail].concat()));
        changed.chain([before.to_vec(), [before, rest].concat()])
    })
}
