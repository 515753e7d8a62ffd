//! What a run says on stderr: a progress bar, warnings and the summary.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::cli::terminal;
use crate::logs::{Format, Job, Progress, Stats};

/// The least time between two summaries of a run that does not end.
const SUMMARY_INTERVAL: Duration = Duration::from_secs(10);

pub struct StatusPrinter<'a> {
    job: &'a Job,
    as_json: bool,
    bar: ProgressBar,
    /// The last summary of a run that does not end, and when it was printed.
    printed: (Stats, Option<Instant>),
}

impl<'a> StatusPrinter<'a> {
    /// The bar is hidden unless stderr is a terminal that nothing else is writing to or being typed at.
    pub fn new(job: &'a Job, as_json: bool, is_typed: bool) -> Self {
        let hidden =
            is_typed || job.appends() || job.output.is_none() && io::stdout().is_terminal();
        let bar = if hidden { ProgressBar::hidden() } else { ProgressBar::no_length() };
        let bar = bar
            .with_style(style("{spinner} {bytes} {bytes_per_sec}"))
            .with_finish(ProgressFinish::AndClear);
        Self { job, as_json, bar, printed: Default::default() }
    }

    pub fn progress(&mut self, progress: Progress<'_>) {
        match progress {
            Progress::Read(done, total) => {
                if let (Some(total), None) = (total, self.bar.length()) {
                    self.bar
                        .set_style(style("{wide_bar} {bytes}/{total_bytes} {bytes_per_sec} {eta}"));
                    self.bar.set_length(total);
                }
                self.bar.set_position(done);
            }
            Progress::Warning(warning) => terminal::note(format_args!("warning: {warning}")),
            Progress::Unfinished(_) if self.as_json => {}
            Progress::Unfinished(path) => terminal::note(format_args!(
                "the unfinished end of {} is left for the next run",
                path.display()
            )),
            Progress::CaughtUp(stats) => {
                let (old, at) = &self.printed;
                let is_news = if self.as_json { stats != old } else { stats.skipped > old.skipped };
                if is_news && at.is_none_or(|at| at.elapsed() >= SUMMARY_INTERVAL) {
                    self.summary(stats);
                    self.printed = (stats.clone(), Some(Instant::now()));
                }
            }
        }
    }

    pub fn summary(&self, stats: &Stats) {
        self.bar.finish_and_clear();
        if self.as_json {
            terminal::print(&terminal::safe(&stats.report()))
        } else {
            describe(self.job, stats)
        }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are valid")
}

fn describe(job: &Job, stats: &Stats) {
    for warning in &stats.warnings {
        terminal::note(format_args!("warning: {warning}"));
    }
    let (records, bytes) = (stats.records, stats.bytes);
    let statuses = [
        (records.intact, "intact"),
        (records.repaired, "repaired"),
        (records.guessed, "guessed"),
        (records.partial, "partial"),
        (records.text, "text"),
    ];
    let fates = [
        (bytes.intact, "intact"),
        (bytes.mended, "mended"),
        (bytes.skipped, "skipped"),
        (bytes.framing, "between records"),
    ];
    terminal::note(format_args!(
        "{} from {}",
        breakdown(records.total(), "record", &statuses),
        breakdown(bytes.input, "byte", &fates)
    ));
    if stats.skipped > 0 {
        let advice = match &job.rejects {
            Some(path) => format!("see {}", path.display()),
            None if job.options.keep_text => "--rejects FILE says what and why".into(),
            None => "--rejects FILE says what and why, and --keep-text keeps plain text".into(),
        };
        let (bytes, places) = (counted(bytes.skipped, "byte"), counted(stats.skipped, "place"));
        terminal::note(format_args!("skipped {bytes} in {places}; {advice}"));
    }
    let by_line = matches!(job.options.format, Format::Auto | Format::Lines);
    if by_line && records.intact == 0 && records.partial > 0 && stats.skipped > records.partial {
        terminal::note(
            "no line was intact; if records span lines, try --format multiline or array",
        );
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn breakdown(total: u64, noun: &str, parts: &[(u64, &str)]) -> String {
    let parts = parts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = parts.map(|(count, name)| format!("{count} {name}")).collect();
    let total = counted(total, noun);
    if parts.is_empty() { total } else { format!("{total} ({})", parts.join(", ")) }
}
