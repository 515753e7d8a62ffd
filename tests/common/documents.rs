//! Valid JSON texts in awkward spellings.

use std::collections::HashSet;
use std::fmt;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;

use super::child_path;

/// Pieces of string bodies. The later rows are what a lenient parser might be tempted to reread.
#[rustfmt::skip]
const STRING_PIECES: &[&str] = &[
    "a", "b", "ab", "z9", " ", "é", "日本", "😀", "\u{7f}", "\u{a0}", "\u{2028}", "\u{feff}", "~", "/",
    r#"\""#, r"\\", r"\/", r"\n", r"\t", r"\b", r"\u0000", r"\u0061", r"\u00E9", r"\ud83d\uDE00",
    "{", "}", "[", "]", ",", ":", "'", "“", "”", "...", "//", "/*", "*/", "#", "null", " + ",
    "```", "```json", "<think>", "</think>", "</tool_call>", "<|im_end|>",
    "a run long enough to cross a vector block, and then some more of it",
];
const LONE_SURROGATES: &[&str] = &[r"\ud800", r"\uDC00", r"\ud83d\u0041"];
#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "-0", "0.0", "-0.0e-0", "1.0", "1.50", "1E5", "1e+05", "2.5e-3", "9007199254740993",
    "123456789012345678901234567890", "0.1234567890123456789012345678901234567890",
];
const HUGE_NUMBERS: &[&str] = &["1e400", "-1E+9999", "1e-400"];
const SPACES: &[&str] = &["", "", "", "", " ", "\n", "\t", "\r\n", "\n    "];

/// A valid JSON text, and where its scalars are.
#[derive(Clone)]
pub struct Document {
    pub text: String,
    /// Each scalar's path, and the prefix length from which it is known. A number needs its delimiter.
    pub scalars: Vec<(String, usize)>,
    /// The prefix length at which the root value is closed.
    pub end: usize,
}

impl Document {
    /// serde_json's reading. Only for [`portable`] documents.
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.text).expect("a portable document")
    }

    /// The lengths of the prefixes that hold part of the root value, but not all.
    pub fn cuts(&self) -> std::ops::Range<usize> {
        self.text.len() - self.text.trim_ascii_start().len() + 1..self.end
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

/// Any valid JSON: also lone scalars, duplicate keys, lone surrogates and numbers out of range.
pub fn any_valid() -> impl Strategy<Value = Document> {
    spelled(node(false))
}

/// An object or array that every consumer reads the same way, so that `Value` can be the reference.
pub fn portable() -> impl Strategy<Value = Document> {
    spelled(container(node(true), true))
}

#[derive(Clone, Debug)]
enum Node {
    Number(String),
    /// A string or literal, as spelled.
    Delimited(String),
    Array(Vec<Node>),
    Object(Vec<(String, Node)>),
}

fn string(portable: bool) -> impl Strategy<Value = String> {
    let pieces = [STRING_PIECES, if portable { &[] } else { LONE_SURROGATES }].concat();
    vec(select(pieces), 0..4).prop_map(|pieces| format!("\"{}\"", pieces.concat()))
}

fn node(portable: bool) -> BoxedStrategy<Node> {
    let numbers = [NUMBERS, if portable { &[] } else { HUGE_NUMBERS }].concat();
    let scalar = prop_oneof![
        3 => string(portable).prop_map(Node::Delimited),
        1 => select(&["true", "false", "null"][..]).prop_map(|word| Node::Delimited(word.into())),
        1 => select(numbers).prop_map(|number| Node::Number(number.into())),
        2 => (-30..1300).prop_map(|number: i32| Node::Number(number.to_string())),
    ];
    scalar.prop_recursive(4, 16, 4, move |inner| container(inner, portable)).boxed()
}

fn container(inner: BoxedStrategy<Node>, portable: bool) -> impl Strategy<Value = Node> {
    let object = vec((string(portable), inner.clone()), 0..5).prop_map(move |mut members| {
        if portable {
            let mut seen = HashSet::new();
            members.retain(|(key, _)| seen.insert(decoded(key)));
        }
        Node::Object(members)
    });
    prop_oneof![1 => vec(inner, 0..4).prop_map(Node::Array), 2 => object]
}

fn decoded(key: &str) -> String {
    // A lone surrogate has no reading; paths are only used where there is none.
    serde_json::from_str(key).unwrap_or_default()
}

fn spelled(root: impl Strategy<Value = Node>) -> impl Strategy<Value = Document> {
    (root, vec(select(SPACES), 1..8)).prop_map(|(root, spaces)| {
        let mut writer =
            Writer { text: String::new(), scalars: Vec::new(), spaces: spaces.into_iter().cycle() };
        writer.node(&root, "");
        let end = writer.text.len();
        writer.token("");
        Document { text: writer.text, scalars: writer.scalars, end }
    })
}

struct Writer {
    text: String,
    scalars: Vec<(String, usize)>,
    spaces: std::iter::Cycle<std::vec::IntoIter<&'static str>>,
}

impl Writer {
    fn token(&mut self, token: &str) {
        self.text.extend(self.spaces.next());
        self.text.push_str(token);
    }

    fn node(&mut self, node: &Node, path: &str) {
        match node {
            Node::Number(text) | Node::Delimited(text) => {
                self.token(text);
                let known_from = self.text.len() + usize::from(matches!(node, Node::Number(_)));
                self.scalars.push((path.into(), known_from));
            }
            Node::Array(elements) => {
                self.token("[");
                for (index, element) in elements.iter().enumerate() {
                    self.token(if index > 0 { "," } else { "" });
                    self.node(element, &child_path(path, &index.to_string()));
                }
                self.token("]");
            }
            Node::Object(members) => {
                self.token("{");
                for (index, (key, value)) in members.iter().enumerate() {
                    self.token(if index > 0 { "," } else { "" });
                    self.token(key);
                    self.token(":");
                    self.node(value, &child_path(path, &decoded(key)));
                }
                self.token("}");
            }
        }
    }
}
