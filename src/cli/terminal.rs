//! Notes on stderr, and text made safe to show on a terminal.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

/// Whether a terminal would obey this character (controls, reordering marks) instead of showing it.
pub fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Appends `c`, as a JSON escape if it is unsafe.
pub fn push_safe(out: &mut String, c: char) {
    match c {
        '\n' => out.push_str("\\n"),
        '\r' => out.push_str("\\r"),
        '\t' => out.push_str("\\t"),
        c if is_unsafe(c) => out.push_str(&format!("\\u{:04x}", u32::from(c))),
        c => out.push(c),
    }
}

/// `text` as one inert line. Applying it twice changes nothing.
pub fn safe(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    text.chars().for_each(|c| push_safe(&mut out, c));
    out
}

/// Writes one line to stderr. The message may hold users' text.
pub fn note(message: impl Display) {
    print(&format!("suture: {}", safe(&message.to_string())));
}

/// Writes text that is already safe to stderr, and ends the line.
pub fn print(text: &str) {
    // `eprintln!` panics on a closed stderr, and there is nowhere left to report that.
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

/// Whether stderr should get colour.
pub fn wants_colour() -> bool {
    io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}
