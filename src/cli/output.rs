//! Buffered stdout.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use crate::cli::outcome::Stop;
use crate::cli::terminal;

/// Stdout. End with [`Output::flush`], since dropping it would hide a write error.
pub struct Output {
    writer: BufWriter<StdoutLock<'static>>,
    is_terminal: bool,
}

impl Output {
    pub fn stdout() -> Self {
        let stdout = io::stdout();
        Self {
            is_terminal: stdout.is_terminal(),
            writer: BufWriter::with_capacity(64 << 10, stdout.lock()),
        }
    }

    /// Writes bytes as they are. Not for users' text, which may be on its way to a terminal.
    pub fn raw(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.writer.write_all(bytes).map_err(write_error)
    }

    /// Writes a JSON text, and a newline unless it ends in one.
    pub fn json(&mut self, json: &str) -> Result<(), Stop> {
        self.json_part(json)?;
        if json.ends_with('\n') { Ok(()) } else { self.raw(b"\n") }
    }

    /// Writes a part of a JSON text.
    pub fn json_part(&mut self, part: &str) -> Result<(), Stop> {
        match self.is_terminal {
            true => self.raw(for_terminal(part).as_bytes()),
            false => self.raw(part.as_bytes()),
        }
    }

    pub fn flush(&mut self) -> Result<(), Stop> {
        self.writer.flush().map_err(write_error)
    }
}

pub fn write_error(error: io::Error) -> Stop {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Stop::ClosedPipe,
        _ => Stop::Error(format!("cannot write to stdout: {error}")),
    }
}

/// The same value, spelled so that a terminal shows all of it: JSON allows C1 controls and
/// reordering marks in strings, and between tokens a carriage return that would overwrite the line.
pub fn for_terminal(json: &str) -> String {
    let mut out = String::with_capacity(json.len());
    for c in json.chars() {
        match c {
            '\r' => {}
            '\n' | '\t' => out.push(c),
            c => terminal::push_safe(&mut out, c),
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_the_same_value_without_controls() {
        let json = "{\"a\":\"\u{9b}2J\u{7f}\u{202e}é\",\r\"b\":\t1}\r\n";
        let shown = for_terminal(json);
        assert_eq!(shown, "{\"a\":\"\\u009b2J\\u007f\\u202eé\",\"b\":\t1}\n");
        let value = |text| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert_eq!(value(&shown), value(json));
    }
}
