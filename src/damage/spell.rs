//! Writes documents in awkward spellings.

use super::Document;
use super::dice::Dice;
use super::document::decode;
use arbitrary::{Arbitrary, Error, Result, Unstructured};
#[cfg(feature = "fuzz")]
use serde_json::Value;
use std::fmt::Write;

pub(super) const WORDS: &[&str] =
    &["a", "id", "name", "path", "north", "order", "dry_run", "table", "cents", "note"];

/// Parts of strings. The later rows are what a lenient parser is tempted to read as structure.
#[rustfmt::skip]
pub(super) const PIECES: &[&str] = &[
    "a", "b", "z9", " ", "12", "é", "日本", "😀", "\u{7f}", "\u{a0}", "\u{2028}", "\u{feff}", "~", "/",
    "\"", "\\", "\n", "\t", "\r", "\u{8}", "\u{c}", "\0", "\u{1a}", "\\u", "\\n", "C:\\",
    "{", "}", "[", "]", ",", ":", "\",\"", "\":", "\"}", "'", "“", "”", "...", "//", "/*", "*/", "#",
    "null", "true", " + ", "(", ")", "```", "```json", "<think>", "</think>", "</tool_call>",
    "a run that is long enough to cross a block of sixty-four bytes, with some to spare",
];
#[rustfmt::skip]
pub(super) const NUMBERS: &[&str] = &[
    "0", "-0", "0.0", "-0.0e-0", "1.0", "1.50", "1E5", "1e+05", "2.5e-3", "-1", "2147483648",
    "9007199254740993", "9223372036854775807", "-9223372036854775808", "18446744073709551616",
    "123456789012345678901234567890", "0.1234567890123456789012345678901234567890", "5e-324",
    "1.7976931348623157e308",
];
pub(super) const NUMBERS_OUT_OF_RANGE: &[&str] = &["1e400", "-1E+9999", "1e-400"];
pub(super) const LONE_SURROGATES: &[&str] =
    &[r"\ud800", r"\uDC00", r"\ud83d\u0041", r"\ude00\ud83d"];
const SPACES: &[&str] = &["", " ", "", "\n", "\t", "\r\n", "\n    ", "  "];

/// How many values a document has at most, apart from a run of nesting.
const VALUES: usize = 24;

/// How awkward a document is. Each level adds to the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Awkwardness {
    Plain,
    Portable,
    Any,
}

impl Document {
    /// An object or array of words and small numbers, as most tool calls are.
    ///
    /// # Errors
    /// None at present, even with no bytes left.
    pub fn plain(u: &mut Unstructured<'_>) -> Result<Self> {
        Speller::new(u, Awkwardness::Plain).document()
    }

    /// An object or array in awkward spellings that every consumer still reads the same way.
    ///
    /// # Errors
    /// None at present, even with no bytes left.
    pub fn portable(u: &mut Unstructured<'_>) -> Result<Self> {
        Speller::new(u, Awkwardness::Portable).document()
    }
}

impl<'a> Arbitrary<'a> for Document {
    fn arbitrary(u: &mut Unstructured<'a>) -> Result<Self> {
        Speller::new(u, Awkwardness::Any).document()
    }
}

/// Text that is awkward to quote.
pub(super) fn awkward_text(u: &mut Unstructured<'_>) -> String {
    let mut text = String::new();
    for _ in 0..u.below(4) {
        match u.below(8) {
            0..3 => text.push_str(u.pick(WORDS)),
            3..7 => text.push_str(u.pick(PIECES)),
            _ => text.extend(u.arbitrary::<char>()),
        }
    }
    text
}

pub(super) struct Speller<'u, 'a> {
    u: &'u mut Unstructured<'a>,
    level: Awkwardness,
    /// No spaces, a space after each comma and colon, a line for each member, or any spaces.
    layout: usize,
    left: usize,
    text: String,
}

impl<'u, 'a> Speller<'u, 'a> {
    pub(super) fn new(u: &'u mut Unstructured<'a>, level: Awkwardness) -> Self {
        let layout = u.below(if level == Awkwardness::Plain { 3 } else { 4 });
        Self { u, level, layout, left: VALUES, text: String::new() }
    }

    fn document(mut self) -> Result<Document> {
        self.space();
        if self.level == Awkwardness::Any && self.u.one_in(8) {
            self.scalar();
        } else {
            self.container(0);
        }
        self.space();
        self.finish()
    }

    /// Spells a given value, with its members in any order. Integers stay as they are.
    #[cfg(feature = "fuzz")]
    pub(super) fn respell(mut self, value: &Value) -> Result<Document> {
        self.given(value, 0);
        self.finish()
    }

    fn finish(self) -> Result<Document> {
        Document::new(self.text).map_err(|_| Error::IncorrectFormat)
    }

    #[cfg(feature = "fuzz")]
    fn given(&mut self, value: &Value, depth: usize) {
        match value {
            Value::String(text) => self.quote(text),
            Value::Array(elements) => self.list('[', elements.len(), depth, |speller, index| {
                speller.given(&elements[index], depth + 1);
            }),
            Value::Object(members) => {
                let mut members: Vec<_> = members.iter().collect();
                self.list('{', members.len(), depth, |speller, _| {
                    let (key, value) = members.remove(speller.u.below(members.len()));
                    speller.quote(key);
                    speller.colon();
                    speller.given(value, depth + 1);
                });
            }
            _ => self.text.push_str(&value.to_string()),
        }
    }

    fn value(&mut self, depth: usize) {
        match self.u.below(32) {
            22..31 if depth < 4 => self.container(depth),
            31 if depth < 4 && self.level > Awkwardness::Plain => self.nest(),
            _ => self.scalar(),
        }
    }

    /// serde_json reads 128 levels by default.
    fn nest(&mut self) {
        let most = if self.level == Awkwardness::Any && self.u.one_in(4) { 500 } else { 70 };
        let (levels, pattern) = (self.u.below(most), self.u.below(256));
        let is_object = |level: usize| pattern >> (level % 8) & 1 == 1;
        self.text.extend((0..levels).map(|at| if is_object(at) { "{\"a\":" } else { "[" }));
        self.scalar();
        self.text.extend((0..levels).rev().map(|at| if is_object(at) { '}' } else { ']' }));
    }

    fn container(&mut self, depth: usize) {
        let is_object = !self.u.one_in(3);
        let len = self.u.pick(&[0, 1, 2, 2, 3, 3, 4, 5]).min(self.left);
        self.left -= len;
        let mut keys = Vec::new();
        self.list(if is_object { '{' } else { '[' }, len, depth, |speller, index| {
            if is_object {
                let start = speller.text.len();
                speller.string();
                let mut key = decode(&speller.text[start..]);
                while speller.level < Awkwardness::Any && keys.contains(&key) {
                    speller.text.insert_str(speller.text.len() - 1, &index.to_string());
                    key.push_str(&index.to_string());
                }
                keys.push(key);
                speller.colon();
            }
            speller.value(depth + 1);
        });
    }

    fn list(
        &mut self,
        open: char,
        len: usize,
        depth: usize,
        mut each: impl FnMut(&mut Self, usize),
    ) {
        self.text.push(open);
        for index in 0..len {
            if index > 0 {
                self.text.push_str(if self.layout == 1 { ", " } else { "," });
            }
            self.line(depth + 1);
            each(self, index);
            self.space();
        }
        if len > 0 {
            self.line(depth);
        }
        self.text.push(if open == '{' { '}' } else { ']' });
    }

    fn colon(&mut self) {
        self.space();
        self.text.push_str(if matches!(self.layout, 1 | 2) { ": " } else { ":" });
        self.space();
    }

    fn line(&mut self, depth: usize) {
        if self.layout == 2 {
            self.text.push('\n');
            self.text.extend(std::iter::repeat_n("  ", depth));
        }
        self.space();
    }

    fn space(&mut self) {
        if self.layout == 3 {
            self.text.push_str(self.u.pick(SPACES));
        }
    }

    fn scalar(&mut self) {
        let spelled = match self.u.below(16) {
            0..4 => &(self.u.below(1400) as i32).to_string(),
            4..11 => return self.string(),
            11..13 => self.u.pick(&["true", "false", "null"]),
            _ if self.level == Awkwardness::Plain => self.u.pick(&["-3", "12.5", "0.25"]),
            15 if self.level == Awkwardness::Any => self.u.pick(NUMBERS_OUT_OF_RANGE),
            _ => self.u.pick(NUMBERS),
        };
        self.text.push_str(spelled);
    }

    fn string(&mut self) {
        let text = match self.level {
            Awkwardness::Plain => self.u.pick(WORDS).into(),
            _ => awkward_text(self.u),
        };
        self.quote(&text);
        if self.level == Awkwardness::Any && self.u.one_in(12) {
            self.text.insert_str(self.text.len() - 1, self.u.pick(LONE_SURROGATES));
        }
    }

    fn quote(&mut self, text: &str) {
        // Escape what must be, all but ASCII, or now this and now that.
        let habit =
            if self.level == Awkwardness::Plain { 0 } else { self.u.pick(&[0, 0, 0, 1, 2]) };
        self.text.push('"');
        for c in text.chars() {
            let roll = if habit == 2 { self.u.below(6) } else { 0 };
            let short = "\"\\\n\t\r\u{8}\u{c}/".find(c).filter(|_| c != '/' || roll > 0);
            if let Some(index) = short.filter(|_| roll < 4) {
                self.text.extend(["\\", &"\"\\ntrbf/"[index..=index]]);
            } else if c < ' ' || roll >= 4 || habit == 1 && !c.is_ascii() {
                for unit in c.encode_utf16(&mut [0; 2]) {
                    // Writing to a `String` cannot fail.
                    let _ = match roll {
                        5 => write!(self.text, "\\u{unit:04X}"),
                        _ => write!(self.text, "\\u{unit:04x}"),
                    };
                }
            } else {
                self.text.push(c);
            }
        }
        self.text.push('"');
    }
}
