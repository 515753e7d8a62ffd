//! A short, safe view of an input or an output, for a terminal.

use crate::cli::terminal;
use crate::damage::program::Shown;

/// How many bytes of an input or an output are shown.
const EXCERPT: usize = 80;

/// The start of `bytes`: as they are if each can be seen, and otherwise as an escaped literal.
pub fn excerpt(bytes: &[u8]) -> String {
    let (start, rest) = match bytes.len() {
        0 => return "(nothing)".into(),
        1..=EXCERPT => (bytes, String::new()),
        len => {
            let starts_character = |at: &usize| bytes[*at] & 0xc0 != 0x80;
            let end = (EXCERPT - 3..=EXCERPT).rfind(starts_character).unwrap_or(EXCERPT);
            (&bytes[..end], format!("... ({len} bytes)"))
        }
    };
    let is_visible = |c: char| c.is_ascii_graphic() || c == ' ' || c.escape_debug().len() == 1;
    match std::str::from_utf8(start) {
        Ok(text) if text.trim() == text && text.chars().all(is_visible) => format!("{text}{rest}"),
        _ => terminal::safe(&format!("{}{rest} (escaped)", Shown(start))),
    }
}
