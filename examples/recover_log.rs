//! Reads a damaged log record by record: `cargo run --example recover_log [FILE]`.

use std::error::Error;
use std::fs::File;
use std::io::Read;

use json_suture::logs::{Entry, LogOptions, RejectAction};

const SAMPLE: &str = r#"{"n":1,"msg":"up"}
{"n":2,"msg":"shutt{"n":3,"msg":"up again"}
worker 3 restarting [pid 77]
2026-03-01T10:00:00Z {"n":4,"ms":12
"#;

fn main() -> Result<(), Box<dyn Error>> {
    let input: Box<dyn Read> = match std::env::args_os().nth(1) {
        Some(path) => Box::new(File::open(path)?),
        None => Box::new(SAMPLE.as_bytes()),
    };
    let mut records = LogOptions::new().records(input);
    for entry in &mut records {
        match entry? {
            Entry::Record(record) => println!("{:>8} {}", record.status, record.json),
            Entry::Reject(reject) if reject.action == RejectAction::Skipped => {
                eprintln!(" skipped {}", reject.report());
            }
            _ => {}
        }
    }
    eprintln!("{}", records.stats().report());
    Ok(())
}
