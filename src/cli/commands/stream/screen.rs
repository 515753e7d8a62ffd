//! `--watch`: the open values, redrawn in place on stderr.

use std::collections::VecDeque;
use std::io::{self, IsTerminal, Write};

use serde_json::Value;

use crate::cli::terminal;
use crate::stream::{Decoder, Head, Source};

/// The picture fits the smallest usual terminal, and costs the same however large the value is.
const ROWS: usize = 20;
const COLUMNS: usize = 78;
/// How many of a string's last rows are shown.
const STRING_ROWS: usize = 8;

pub struct Screen {
    /// How many rows are on the terminal now.
    drawn: usize,
}

/// What to call a call, or content, for a person.
pub fn title(head: &Head) -> String {
    match head.name.as_ref().or(head.kind.as_ref()) {
        Some(name) => name.chars().take(64).collect(),
        None if head.source == Source::Content => "content".into(),
        None => "a call with no name".into(),
    }
}

impl Screen {
    pub fn open() -> Option<Self> {
        let usable = io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        if !usable {
            terminal::note(
                "--watch needs a terminal on stderr; --events prints the same progress as lines",
            );
        }
        usable.then_some(Self { drawn: 0 })
    }

    pub fn clear(&mut self) {
        self.show(&Rows::default());
    }

    pub fn draw(&mut self, decoder: &Decoder) {
        let mut rows = Rows::default();
        for (head, live) in decoder.open().collect::<Vec<_>>().into_iter().rev() {
            rows.value(&format!("{} ", title(head)), live.value(), 0);
        }
        self.show(&rows);
    }

    fn show(&mut self, rows: &Rows) {
        if self.drawn == 0 && rows.0.is_empty() {
            return;
        }
        // Up to the old picture, and erase it. With wrapping off, each row takes one line.
        let up = if self.drawn > 0 { format!("\x1b[{}F", self.drawn) } else { String::new() };
        let picture: String = rows.0.iter().flat_map(|row| [row, "\n"]).collect();
        let _ = io::stderr().write_all(format!("{up}\x1b[J\x1b[?7l{picture}\x1b[?7h").as_bytes());
        self.drawn = rows.0.len();
    }
}

/// The last rows of a picture, which is built from the bottom up so that it can stop when full.
#[derive(Default)]
struct Rows(VecDeque<String>);

impl Rows {
    fn is_full(&self) -> bool {
        self.0.len() >= ROWS
    }

    fn add(&mut self, depth: usize, text: &str) {
        if !self.is_full() {
            self.0.push_front(format!("{:1$}{2}", "", 2 * depth.min(10), terminal::safe(text)));
        }
    }

    fn value(&mut self, label: &str, value: &Value, depth: usize) {
        match value {
            _ if self.is_full() => {}
            Value::Object(members) if !members.is_empty() => {
                self.add(depth, "}");
                for (key, member) in members.iter().rev().take(ROWS) {
                    let key: String = key.chars().take(COLUMNS / 2).collect();
                    self.value(&format!("{key}: "), member, depth + 1);
                }
                self.add(depth, &format!("{label}{{"));
            }
            Value::Array(elements) if !elements.is_empty() => {
                self.add(depth, "]");
                elements
                    .iter()
                    .rev()
                    .take(ROWS)
                    .for_each(|element| self.value("", element, depth + 1));
                self.add(depth, &format!("{label}["));
            }
            Value::String(text)
                if label.len() + text.len() + 2 * depth > COLUMNS || text.contains('\n') =>
            {
                self.text(text, depth + 1);
                self.add(depth, &format!("{label}({} bytes)", text.len()));
            }
            _ => self.add(depth, &format!("{label}{value}")),
        }
    }

    /// The end of a long string, wrapped.
    fn text(&mut self, text: &str, depth: usize) {
        let width = COLUMNS - 2 * depth.min(10) - 2;
        // Starting at a multiple of the width keeps the rows of one long line from shifting.
        let start = text.len().saturating_sub(4 * STRING_ROWS * width) / width * width;
        let tail = (start..).find_map(|at| text.get(at..)).unwrap_or_default();
        let lines = tail.split('\n').map(|line| line.chars().collect::<Vec<_>>());
        let wrap = |line: Vec<char>| match line.is_empty() {
            true => vec![String::new()],
            false => line.chunks(width).map(String::from_iter).collect(),
        };
        let rows: Vec<String> = lines.flat_map(wrap).collect();
        rows.iter().rev().take(STRING_ROWS).for_each(|row| self.add(depth, &format!("| {row}")));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_picture_is_small_and_inert_and_shows_the_end() {
        let mut rows = Rows::default();
        rows.value("write ", &json!({"body": "a\n\u{1b}[2Jb", "n": [1]}), 0);
        let picture = [
            "write {",
            "  body: (7 bytes)",
            "    | a",
            "    | \\u001b[2Jb",
            "  n: [",
            "    1",
            "  ]",
            "}",
        ];
        assert_eq!(rows.0, picture);

        let mut rows = Rows::default();
        rows.value("", &json!([(0..1000).collect::<Vec<_>>(), "é".repeat(9000) + "end"]), 0);
        assert_eq!(rows.0.len(), ROWS);
        assert!(rows.0[ROWS - 2].ends_with("end"), "{:?}", rows.0);
    }
}
