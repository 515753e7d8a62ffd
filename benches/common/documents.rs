//! The three usual benchmark documents, or generated stand-ins of like size and make-up.

use super::rng::Rng;

/// The directory that holds twitter.json, citm_catalog.json and canada.json.
const DIRECTORY_VAR: &str = "SUTURE_BENCH_DOCUMENTS";

pub struct Document {
    /// Says so if this is a stand-in.
    pub name: String,
    pub text: String,
}

pub fn all() -> [Document; 3] {
    [
        load("twitter", 630_000, post),
        load("citm_catalog", 1_730_000, listing),
        load("canada", 2_250_000, point),
    ]
}

fn load(name: &str, size: usize, element: fn(&mut Rng) -> String) -> Document {
    match super::read_data(DIRECTORY_VAR, "../shared/data/documents", &format!("{name}.json")) {
        Some(text) => Document { name: name.into(), text },
        None => {
            let mut rng = Rng::new(1);
            let mut text = format!("[{}", element(&mut rng));
            while text.len() < size {
                text.push(',');
                text.push_str(&element(&mut rng));
            }
            Document { name: format!("{name} (generated stand-in)"), text: text + "]" }
        }
    }
}

/// Mostly strings, some of them not ASCII.
fn post(rng: &mut Rng) -> String {
    format!(
        "\n  {{\n    \"id\": {},\n    \"text\": \"{} 今日は晴れ\\n{}\",\n    \"author\": \"{}\",\n    \"reply_to\": null,\n    \"liked\": false\n  }}",
        rng.below(1 << 30),
        rng.words(12),
        rng.words(12),
        rng.words(2),
    )
}

/// Mostly indentation, keys and integers.
fn listing(rng: &mut Rng) -> String {
    let indent = format!("\n{:20}", "");
    format!(
        "{indent}{{{indent}    \"areaId\": {},{indent}    \"blockIds\": []{indent}}}",
        rng.below(1 << 28)
    )
}

/// Nothing but long decimals.
fn point(rng: &mut Rng) -> String {
    let mut decimal = || {
        format!("{}.{:07}{:08}", 40 + rng.below(50), rng.below(10_000_000), rng.below(100_000_000))
    };
    format!("[-{},{}]", decimal(), decimal())
}
