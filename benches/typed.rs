//! Valid JSON to a type, beside serde_json's `from_str`.

mod common;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::hint::black_box;

use common::race::{self, Race};
use common::rng::Rng;
use common::{calls, documents, tools};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// A tool's arguments, of which the last three may be left out.
#[derive(Debug, Deserialize, PartialEq)]
struct Order {
    customer: String,
    quantity: u32,
    price: f64,
    unit: Unit,
    #[serde(default)]
    tags: Vec<String>,
    note: Option<String>,
    dry_run: Option<bool>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Unit {
    Piece,
    Crate,
}

fn order(rng: &mut Rng) -> String {
    let mut members = vec![
        format!(r#""customer": "{}""#, rng.words(3)),
        format!(r#""quantity": {}"#, rng.below(2000)),
        format!(r#""price": {}.{:02}"#, rng.below(500), rng.below(100)),
        format!(r#""unit": "{}""#, rng.pick(&["piece", "crate"])),
        format!(r#""tags": ["{}", "{}"]"#, rng.words(1), rng.words(2)),
        format!(r#""note": "{}\n\"{}\"""#, rng.words(5), rng.words(2)),
        format!(r#""dry_run": {}"#, rng.pick(&["true", "false", "null"])),
    ];
    members.truncate(4 + rng.below(4));
    format!("{{{}}}", members.join(", "))
}

#[derive(Debug, Deserialize, PartialEq)]
struct FileWrite {
    path: String,
    content: String,
}

/// Part of twitter.json. As in most programs, the other members are ignored.
#[derive(Debug, Deserialize, PartialEq)]
struct Search {
    statuses: Vec<Post>,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Post {
    id: u64,
    created_at: String,
    text: String,
    user: User,
    retweet_count: u32,
    favorited: bool,
    retweeted_status: Option<Box<Post>>,
}

#[derive(Debug, Deserialize, PartialEq)]
struct User {
    id: u64,
    name: String,
    description: String,
    url: Option<String>,
    followers_count: u32,
}

/// Most of citm_catalog.json.
#[derive(Debug, Deserialize, PartialEq)]
struct Catalog {
    events: BTreeMap<u64, Event>,
    performances: Vec<Performance>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Event {
    name: String,
    logo: Option<String>,
    topic_ids: Vec<u64>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Performance {
    event_id: u64,
    prices: Vec<BTreeMap<String, u64>>,
    seat_categories: Vec<Seats>,
    start: u64,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Seats {
    areas: Vec<Area>,
}

#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Area {
    area_id: u64,
    block_ids: Vec<u64>,
}

/// All of canada.json's numbers.
#[derive(Debug, Deserialize, PartialEq)]
struct Map {
    features: Vec<Feature>,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Feature {
    geometry: Geometry,
}

#[derive(Debug, Deserialize, PartialEq)]
struct Geometry {
    coordinates: Vec<Vec<Point>>,
}

#[derive(Debug, Deserialize)]
struct Point(f64, f64);

/// Without its feature `float_roundtrip`, serde_json may miss the nearest float.
impl PartialEq for Point {
    fn eq(&self, other: &Self) -> bool {
        (self.0 - other.0).abs() + (self.1 - other.1).abs() < 1e-12
    }
}

fn race<T: DeserializeOwned + PartialEq + Debug>(name: &str, texts: Vec<String>) -> Race<'static> {
    let texts = &*texts.leak();
    let ours = |text: &str| json_suture::from_str::<T>(black_box(text)).expect("a valid text");
    let peer = |text: &str| serde_json::from_str::<T>(black_box(text)).expect("a valid text");
    texts.iter().for_each(|text| assert_eq!(ours(text), peer(text), "{name}"));
    let bytes = texts.iter().map(String::len).sum();
    Race::new(name, bytes, move || texts.iter().for_each(|text| drop(black_box(ours(text)))))
        .against("serde_json", move || texts.iter().for_each(|text| drop(black_box(peer(text)))))
        .items(texts.len())
}

/// The document as a `T`, or its stand-in, which has another shape, as an `S`.
fn document<T, S>(document: &documents::Document) -> Race<'static>
where
    T: DeserializeOwned + PartialEq + Debug,
    S: DeserializeOwned + PartialEq + Debug,
{
    let race = if document.name.contains("stand-in") { race::<S> } else { race::<T> };
    race(&format!("{} to structs", document.name), vec![document.text.clone()])
}

/// `text` as Python's `json.dumps` writes it by default.
fn in_ascii(text: &str) -> String {
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x80) => char::from(byte).into(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(spell).collect()
}

fn main() {
    let mut rng = Rng::new(150);
    let (calls_name, real_calls) = tools::all();
    let arguments = real_calls.into_iter().map(|call| call.arguments).collect();
    let [twitter, citm, canada] = documents::all();
    let escaped = documents::Document {
        name: format!("{}, escaped to ASCII,", twitter.name),
        text: in_ascii(&twitter.text),
    };
    race::run(vec![
        race::<Order>("small call to a struct", (0..1000).map(|_| order(&mut rng)).collect()),
        race::<Value>(&format!("{calls_name} to a Value"), arguments),
        race::<FileWrite>("16 KB file write to a struct", vec![calls::file_write(1, 16 << 10)]),
        document::<Search, Value>(&twitter),
        document::<Search, Value>(&escaped),
        document::<Catalog, Vec<Area>>(&citm),
        document::<Map, Vec<Point>>(&canada),
        race::<Value>(&format!("{} to a Value", twitter.name), vec![twitter.text.clone()]),
    ]);
}
