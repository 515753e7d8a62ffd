//! Progress on stderr: a bar on a terminal, and elsewhere a line now and then.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::summary::title;
use crate::cli::terminal;
use crate::damage::program::Progress;

const LINE_INTERVAL: Duration = Duration::from_secs(5);

pub struct Status {
    bar: ProgressBar,
    count: usize,
    started: Instant,
    last_line: Instant,
    /// How many inputs have been tried, and the time that they took.
    tried: (usize, Duration),
}

impl Status {
    pub fn new(count: usize) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} inputs, {msg}");
        let bar = ProgressBar::new(count as u64)
            .with_style(style.expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        let now = Instant::now();
        Self { bar, count, started: now, last_line: now, tried: Default::default() }
    }

    pub fn show(&mut self, progress: Progress) {
        match progress {
            Progress::Tried(done, failed) => {
                self.tried = (done, self.started.elapsed());
                if !self.bar.is_hidden() {
                    self.bar.set_position(done as u64);
                    self.bar.set_message(format!("{failed} failed"));
                } else if self.last_line.elapsed() >= LINE_INTERVAL {
                    self.last_line = Instant::now();
                    terminal::note(format_args!("{done}/{} inputs, {failed} failed", self.count));
                }
            }
            Progress::Shrinking(kind) => {
                let message = format!("shrinking: {}", title(kind));
                match self.bar.is_hidden() {
                    true => terminal::note(message),
                    false => self.bar.set_message(message),
                }
            }
        }
    }

    /// Times go to stderr, so that stdout is the same for the same seed.
    pub fn finish(self) {
        self.bar.finish_and_clear();
        let (done, seconds) = (self.tried.0, self.tried.1.as_secs_f64());
        let (count, rate) = (self.count, done as f64 / seconds);
        terminal::note(format_args!("{done}/{count} inputs in {seconds:.1} s, {rate:.0} a second"));
    }
}
