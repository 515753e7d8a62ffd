//! Replays the fuzz targets on a stable toolchain: their seeds, the input of each past finding, and
//! seeded bytes. `SUTURE_CORPUS=fuzz/corpus` adds what a fuzzer has gathered.
#![cfg(feature = "fuzz")]

mod properties;

use json_suture::damage::seeded_bytes;
use std::path::{Path, PathBuf};

fn files(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// Gives the results for the seeded bytes.
fn replay<T>(target: &str, seeds: &str, random: u64, property: fn(&[u8]) -> T) -> Vec<T> {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let mut paths = files(&corpus.join("seeds").join(seeds));
    assert!(!paths.is_empty(), "{target} has no seeds");
    paths.extend(files(&corpus.join("regressions").join(seeds)));
    if let Some(gathered) = std::env::var_os("SUTURE_CORPUS") {
        paths.extend(files(&Path::new(&gathered).join(target)));
    }
    for path in paths {
        let data = std::fs::read(&path).unwrap();
        assert!(std::panic::catch_unwind(|| property(&data)).is_ok(), "in {}", path.display());
    }
    (0..random).map(|seed| property(&seeded_bytes(seed, seed as usize % 200))).collect()
}

/// Each target, with the directory of its seeds, how many seeded inputs it gets, and how many of
/// those must reach its main assertion.
macro_rules! targets {
    ($($(#[$meta:meta])* $target:ident: $seeds:literal, $random:literal $(, $floor:literal)?;)+) => {$(
        #[test]
        $(#[$meta])*
        fn $target() {
            let _results = replay(stringify!($target), $seeds, $random, properties::$target);
            $(
                let reached = _results.iter().filter(|reached| **reached).count();
                println!("{}: {reached} of {} reached the assertion", stringify!($target), $random);
                assert!(reached >= $floor, "only {reached} reached the assertion");
            )?
        }
    )+};
}

targets! {
    any_bytes: "text", 200;
    agreement: "text", 400;
    chunking: "text", 100;
    skimming: "text", 100;
    cuts: "text", 60;
    mending: "text", 2000, 1150;
    guidance: "text", 100, 70;
    coercion: "text", 500, 350;
    front_ends: "text", 500, 480;
    providers: "providers", 200;
    text_calls: "text", 1000, 480;
    raw_text: "raw_text", 1000, 480;
    finish: "finish", 500, 350;
    #[cfg(feature = "logs")]
    logs: "logs", 200;
    #[cfg(feature = "check")]
    recover: "recover", 500, 200;
    #[cfg(feature = "check")]
    seams: "text", 500, 290;
    #[cfg(feature = "check")]
    withdrawals: "text", 200, 180;
}
