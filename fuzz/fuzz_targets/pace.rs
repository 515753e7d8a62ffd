//! Keeps a fuzzer quick, and counts how often it gets anywhere. Deep and long inputs reach much code,
//! so libFuzzer would keep them all, and then spend most of its time on their mutants.

use libfuzzer_sys::Corpus;
use std::any::Any;
use std::cell::RefCell;
use std::time::{Duration, Instant};

/// Each input moves the estimate of the median time toward its own, by one part in this many.
const STEP: u32 = 64;

struct Tally {
    median: Duration,
    /// The inputs for which the property said whether they reached its main assertion, and those that did.
    judged: u64,
    reached: u64,
}

/// `fuzz/run` reads this line.
impl Drop for Tally {
    fn drop(&mut self) {
        if self.judged > 0 {
            eprintln!("reached {} of {}", self.reached, self.judged);
        }
    }
}

thread_local! {
    /// The median starts high, so that the seeds are kept.
    static TALLY: RefCell<Tally> =
        const { RefCell::new(Tally { median: Duration::from_millis(100), judged: 0, reached: 0 }) };
}

/// Checks `property` on every input, but keeps none to mutate that takes over `micros`. The median
/// stands in where it is longer, or else a slow machine or a sanitizer would keep nothing.
pub fn run<T: Any>(property: fn(&[u8]) -> T, micros: u64, data: &[u8]) -> Corpus {
    let start = Instant::now();
    let result = property(data);
    let time = start.elapsed();
    TALLY.with_borrow_mut(|tally| {
        if let Some(&reached) = (&result as &dyn Any).downcast_ref::<bool>() {
            tally.judged += 1;
            tally.reached += u64::from(reached);
        }
        let (budget, step) = (Duration::from_micros(micros).max(tally.median), tally.median / STEP);
        tally.median = if time > tally.median { tally.median + step } else { tally.median - step };
        if time <= budget { Corpus::Keep } else { Corpus::Reject }
    })
}
