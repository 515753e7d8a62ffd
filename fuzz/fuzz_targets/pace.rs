//! Keeps a fuzzer quick. Deep and long inputs raise many counters, so libFuzzer would keep them all,
//! and then spend most of its time on their mutants.

use libfuzzer_sys::Corpus;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// How many times the average an input may take, and still be kept.
const SLOW: u32 = 3;
/// About how many inputs the average is over.
const WINDOW: u32 = 1000;

thread_local! {
    /// It starts high, so that the seeds are kept.
    static AVERAGE: Cell<Duration> = const { Cell::new(Duration::from_millis(100)) };
}

/// Checks `property` on every input, but keeps no slow one to mutate.
pub fn run<T>(property: fn(&[u8]) -> T, data: &[u8]) -> Corpus {
    let start = Instant::now();
    property(data);
    let (time, average) = (start.elapsed(), AVERAGE.get());
    AVERAGE.set((average * (WINDOW - 1) + time.min(average * SLOW)) / WINDOW);
    if time <= average * SLOW { Corpus::Keep } else { Corpus::Reject }
}
