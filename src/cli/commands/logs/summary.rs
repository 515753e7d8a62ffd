//! The account of a run, on stderr.

use json_suture::logs::{Format, Stats};

use super::Args;
use crate::cli::terminal;

pub fn print(args: &Args, stats: &Stats) {
    if args.stats {
        return terminal::print(&terminal::safe(&stats.report()));
    }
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
        let advice = match &args.rejects {
            Some(path) => format!("see {}", path.display()),
            None if args.keep_text => "--rejects FILE says what and why".into(),
            None => "--rejects FILE says what and why, and --keep-text keeps plain text".into(),
        };
        let (bytes, places) = (counted(bytes.skipped, "byte"), counted(stats.skipped, "place"));
        terminal::note(format_args!("skipped {bytes} in {places}; {advice}"));
    }
    let by_line = matches!(args.format, Format::Auto | Format::Lines);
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
