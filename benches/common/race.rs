//! Times contenders under criterion, and then against each other for a table of ratios.
//!
//! Criterion times one contender after another, so a change in the machine's load skews their ratio.
//! For the table they take turns in short rounds, and each keeps its best: noise only ever adds time.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, Throughput};

/// Set to anything to skip criterion and print only the table.
const TABLE_ONLY_VAR: &str = "SUTURE_BENCH_TABLE_ONLY";
/// Short enough to often fit between two interruptions by the scheduler.
const ROUND: Duration = Duration::from_millis(1);
const TIME_PER_RACE: Duration = Duration::from_secs(2);
const MIN_ROUNDS: usize = 10;

/// One row of the table: the same work, done by us and by peers.
pub struct Race<'a> {
    name: String,
    bytes: usize,
    items: usize,
    /// Ours first.
    contenders: Vec<Contender<'a>>,
}

struct Contender<'a> {
    name: &'static str,
    work: Box<dyn FnMut() + 'a>,
}

impl<'a> Race<'a> {
    /// A race in which one run of `ours` handles `bytes` of input.
    pub fn new<T>(name: impl Into<String>, bytes: usize, ours: impl FnMut() -> T + 'a) -> Self {
        Self { name: name.into(), bytes, items: 1, contenders: Vec::new() }.against("suture", ours)
    }

    pub fn against<T>(mut self, name: &'static str, mut work: impl FnMut() -> T + 'a) -> Self {
        self.contenders.push(Contender { name, work: Box::new(move || drop(black_box(work()))) });
        self
    }

    /// Says that one run handles this many inputs, so that the table gives the time for one.
    pub fn items(mut self, items: usize) -> Self {
        self.items = items;
        self
    }

    /// Each contender's best time for one run, in seconds.
    fn best_times(&mut self) -> Vec<f64> {
        let runs: Vec<u32> = self.contenders.iter_mut().map(Contender::runs_per_round).collect();
        let mut best = vec![f64::INFINITY; runs.len()];
        let (start, mut rounds) = (Instant::now(), 0);
        while rounds < MIN_ROUNDS || start.elapsed() < TIME_PER_RACE {
            for ((contender, &runs), best) in self.contenders.iter_mut().zip(&runs).zip(&mut best) {
                *best = best.min(contender.time(runs).as_secs_f64() / f64::from(runs));
            }
            rounds += 1;
        }
        best
    }

    fn print_rows(&mut self) {
        let best = self.best_times();
        let fastest_peer = best[1..].iter().copied().reduce(f64::min);
        for (index, (contender, seconds)) in self.contenders.iter().zip(&best).enumerate() {
            let ratio =
                fastest_peer.filter(|_| index == 0).map(|peer| format!("{:.2}x", peer / seconds));
            println!(
                "| {:<44} | {:<20} | {:>9} | {:>8.2} | {:>15} |",
                if index == 0 { &self.name } else { "" },
                contender.name,
                readable(seconds / self.items as f64),
                self.bytes as f64 / seconds / 1e6,
                ratio.unwrap_or_default(),
            );
        }
    }
}

impl Contender<'_> {
    fn time(&mut self, runs: u32) -> Duration {
        let start = Instant::now();
        (0..runs).for_each(|_| (self.work)());
        start.elapsed()
    }

    fn runs_per_round(&mut self) -> u32 {
        let mut runs = 1;
        // One cold or interrupted run would make the rounds too short to warm up in.
        while self.time(runs).min(self.time(runs)) < ROUND / 2 {
            runs *= 2;
        }
        runs
    }
}

fn readable(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:.1} ns", seconds * 1e9),
        ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        _ => format!("{:.2} ms", seconds * 1e3),
    }
}

/// The whole of a bench's `main`, once it has checked its contenders' answers.
pub fn run(mut races: Vec<Race<'_>>) {
    if std::env::var_os(TABLE_ONLY_VAR).is_none() {
        let mut criterion = Criterion::default()
            .warm_up_time(Duration::from_secs(1))
            .measurement_time(Duration::from_secs(2))
            .sample_size(20)
            .configure_from_args();
        for race in &mut races {
            let mut group = criterion.benchmark_group(&race.name);
            group.throughput(Throughput::BytesDecimal(race.bytes as u64));
            for contender in &mut race.contenders {
                group.bench_function(contender.name, |bencher| bencher.iter(&mut contender.work));
            }
            group.finish();
        }
        criterion.final_summary();
    }
    // `cargo test --benches` and `--list` run this binary too, and want no timings.
    let passed = |flag: &str| std::env::args().any(|arg| arg == flag);
    if passed("--bench") && !passed("--test") && !passed("--list") {
        println!(
            "\n| {:<44} | {:<20} | {:>9} | {:>8} | vs fastest peer |",
            "Input", "Contender", "Best time", "MB/s"
        );
        println!("|{:-<46}|{:-<22}|{:->11}|{:->10}|{:->17}|", "", "", ":", ":", ":");
        races.iter_mut().for_each(Race::print_rows);
    }
}
