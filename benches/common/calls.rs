//! Generated tool calls.

use super::rng::Rng;

const KEYS: &[&str] = &[
    "query",
    "user_id",
    "location",
    "start_date",
    "limit",
    "unit",
    "dry_run",
    "tags",
    "amount",
    "notes",
    "options",
    "path",
];

/// Arguments of about `size` bytes, spaced as models write them.
pub fn call(rng: &mut Rng, size: usize) -> String {
    let mut members = Vec::new();
    let (first, mut length) = (rng.below(KEYS.len()), 0);
    // A member averages 30 bytes, so stopping half of one short centres the length on `size`.
    while length + 15 < size && members.len() < KEYS.len() {
        let member = format!(r#""{}": {}"#, KEYS[(first + members.len()) % KEYS.len()], value(rng));
        length += member.len() + 2;
        members.push(member);
    }
    format!("{{{}}}", members.join(", "))
}

fn value(rng: &mut Rng) -> String {
    match rng.below(10) {
        0..4 => format!(r#""{}""#, rng.words(5)),
        4 => format!(r#""{}\n\"{}\"""#, rng.words(2), rng.words(2)),
        5 => rng.below(10_000).to_string(),
        6 => format!("{}.{:02}", rng.below(500), rng.below(100)),
        7 => rng.pick(&["true", "false", "null"]).into(),
        8 => format!(r#"["{}", "{}"]"#, rng.words(1), rng.words(2)),
        _ => format!(r#"{{"mode": "{}", "depth": {}}}"#, rng.words(1), rng.below(9)),
    }
}

/// A call that writes about `size` bytes of code, with an escape or two on each line.
pub fn file_write(seed: u64, size: usize) -> String {
    let (mut rng, mut content) = (Rng::new(seed), String::new());
    while content.len() < size * 15 / 16 {
        let (indent, name) = ("    ".repeat(rng.below(3)), rng.words(3).replace(' ', "_"));
        content += &match rng.below(4) {
            0 => format!("{indent}log(\"{}\", {name});\n", rng.words(6)),
            1 => format!("{indent}// {}\n", rng.words(12)),
            _ => format!(
                "{indent}let {name} = {}({});\n",
                rng.words(1),
                rng.words(4).replace(' ', ", ")
            ),
        };
    }
    format!(r#"{{"path": "src/orders.rs", "content": {}}}"#, serde_json::Value::from(content))
}
