#![no_main]

mod pace;

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|data: &[u8]| -> Corpus { pace::run(json_suture_fuzz::seams, 100, data) });
