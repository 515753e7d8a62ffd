//! An example of code behind a JSON parser: the schema compiler, behind serde_json.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static TRIED: AtomicU64 = AtomicU64::new(0);
static PARSED: AtomicU64 = AtomicU64::new(0);

pub fn run(data: &[u8]) {
    if let Ok(value) = serde_json::from_slice(data) {
        PARSED.fetch_add(1, Relaxed);
        let _ = json_suture::Schema::from_value(&value);
    }
    let tried = TRIED.fetch_add(1, Relaxed) + 1;
    if tried.is_multiple_of(1000) {
        eprintln!("parsed {} of {tried}", PARSED.load(Relaxed));
    }
}
