//! Passing valid JSON, beside parsers that only validate it. We also copy it to the output.

mod common;

use std::hint::black_box;

use common::race::{self, Race};
use common::rng::Rng;
use common::{calls, documents};
use json_suture::Status;
use serde::de::IgnoredAny;

type IsValid = fn(&[u8]) -> bool;

fn suture(text: &[u8]) -> bool {
    json_suture::repair(text).is_ok_and(|recovery| recovery.status() == Status::Intact)
}

/// Only sonic-rs checks UTF-8 in what it skips, so the other two are given that to do first.
const PEERS: [(&str, IsValid); 3] = [
    ("sonic-rs", |text| sonic_rs::from_slice::<sonic_rs::LazyValue<'_>>(text).is_ok()),
    ("jiter", |text| {
        let mut jiter = jiter::Jiter::new(text);
        is_utf8(text) && jiter.next_skip().and_then(|()| jiter.finish()).is_ok()
    }),
    ("serde_json", |text| is_utf8(text) && serde_json::from_slice::<IgnoredAny>(text).is_ok()),
];

fn is_utf8(text: &[u8]) -> bool {
    simdutf8::basic::from_utf8(text).is_ok()
}

fn race(name: String, texts: Vec<String>) -> Race<'static> {
    let texts = &*texts.leak();
    let over = |is_valid: IsValid| {
        for text in texts {
            let broken = text.replacen(':', ";", 1).replacen(',', ";", 1);
            assert!(is_valid(text.as_bytes()) && !is_valid(broken.as_bytes()), "{name}");
        }
        move || texts.iter().filter(|text| is_valid(black_box(text.as_bytes()))).count()
    };
    let race = Race::new(&name, texts.iter().map(String::len).sum(), over(suture));
    let race = PEERS.into_iter().fold(race, |race, (peer, check)| race.against(peer, over(check)));
    race.items(texts.len())
}

fn main() {
    let mut rng = Rng::new(150);
    let calls = (0..1000).map(|_| calls::call(&mut rng, 150)).collect();
    let documents = documents::all().map(|document| race(document.name, vec![document.text]));
    race::run(documents.into_iter().chain([race("150-byte call".into(), calls)]).collect());
}
