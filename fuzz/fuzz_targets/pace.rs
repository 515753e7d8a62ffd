//! Keeps a fuzzer quick. Deep and long inputs reach much code, so libFuzzer would keep them all, and
//! then spend most of its time on their mutants.

use libfuzzer_sys::Corpus;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// About how many inputs the average is over.
const WINDOW: u32 = 100;

thread_local! {
    /// It starts high, so that the seeds are kept.
    static AVERAGE: Cell<Duration> = const { Cell::new(Duration::from_millis(100)) };
}

/// Checks `property` on every input, but keeps none to mutate that takes over `micros`. The average
/// stands in where it is longer, or else a slow machine would keep nothing.
pub fn run<T>(property: fn(&[u8]) -> T, micros: u64, data: &[u8]) -> Corpus {
    let start = Instant::now();
    property(data);
    let (time, average) = (start.elapsed(), AVERAGE.get());
    let budget = Duration::from_micros(micros).max(average);
    AVERAGE.set((average * (WINDOW - 1) + time.min(budget * 4)) / WINDOW);
    if time <= budget { Corpus::Keep } else { Corpus::Reject }
}
