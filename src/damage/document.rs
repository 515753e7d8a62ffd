//! A valid JSON text, and where its values are.
//!
//! serde_json checks the text and reads its scalars, so that the known answers owe nothing to the
//! parser they test.

use crate::json::pointer;
use crate::options::Options;
use crate::sort::sort;
use serde::de::{Error, IgnoredAny, Visitor};
use serde_json::Deserializer;
use std::fmt;
use std::ops::Range;

/// A valid JSON text.
///
/// An arbitrary one has awkward spellings: escapes, surrogates, odd numbers, deep nesting, and
/// strings that look like structure. It may also be a lone scalar, or hold what consumers read
/// differently (duplicate keys, lone surrogates, `1e400`), which a [`portable`](Self::portable)
/// one does not.
#[derive(Clone, PartialEq, Eq)]
pub struct Document {
    text: String,
    /// The root first, and each parent before its children.
    pub(super) nodes: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ValueType {
    Object,
    Array,
    String,
    Number,
    Literal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Node {
    pub(super) value_type: ValueType,
    pub(super) span: Range<usize>,
    /// A member's key, with its quotes.
    pub(super) key: Option<Range<usize>>,
    pub(super) parent: Option<usize>,
    pub(super) children: Range<usize>,
}

impl Node {
    /// Where it starts, with its key.
    pub(super) fn start(&self) -> usize {
        self.key.as_ref().unwrap_or(&self.span).start
    }

    pub(super) fn is_container(&self) -> bool {
        matches!(self.value_type, ValueType::Object | ValueType::Array)
    }
}

impl Document {
    /// How deep a document may nest.
    pub const MAX_DEPTH: usize = Options::DEFAULT_MAX_DEPTH;

    /// Takes a text of your own.
    ///
    /// # Errors
    /// If it is not valid JSON, or nests deeper than [`MAX_DEPTH`](Self::MAX_DEPTH).
    pub fn new(text: impl Into<String>) -> Result<Self, serde_json::Error> {
        let text = text.into();
        serde_json::from_str::<IgnoredAny>(&text)?;
        let tokens = tokens(&text)?;
        let node = |key: Option<usize>, value: usize, parent| {
            let span = tokens[value].span.clone();
            let value_type = match text.as_bytes()[span.start] {
                b'{' => ValueType::Object,
                b'[' => ValueType::Array,
                b'"' => ValueType::String,
                b't' | b'f' | b'n' => ValueType::Literal,
                _ => ValueType::Number,
            };
            let key = key.map(|key| tokens[key].span.clone());
            Node { value_type, span, key, parent, children: 0..0 }
        };
        // `values` has the token of each node.
        let (mut nodes, mut values, mut index) = (vec![node(None, 0, None)], vec![0], 0);
        while let Some(&parent) = values.get(index) {
            let (has_keys, first) = (nodes[index].value_type == ValueType::Object, nodes.len());
            let mut next = parent + 1;
            while next < tokens[parent].next {
                let value = next + usize::from(has_keys);
                nodes.push(node(has_keys.then_some(next), value, Some(index)));
                values.push(value);
                next = tokens[value].next;
            }
            if nodes[index].is_container() {
                nodes[index].children = first..nodes.len();
            }
            index += 1;
        }
        Ok(Self { text, nodes })
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Self::new(std::str::from_utf8(bytes).ok()?).ok()
    }

    /// The text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The lengths of the prefixes that hold part of the value, but not all of it.
    pub fn cuts(&self) -> Range<usize> {
        let root = &self.nodes[0].span;
        root.start + 1..root.end
    }

    /// Whether it is an object or array that every consumer reads the same way.
    pub fn is_portable(&self) -> bool {
        let distinct = |node: &Node| {
            let mut keys: Vec<_> =
                self.children(node).filter_map(|child| self.key(child)).collect();
            sort(&mut keys);
            keys.is_sorted_by(|a, b| a < b)
        };
        self.nodes[0].is_container()
            && serde_json::from_str::<serde_json::Value>(&self.text).is_ok()
            && self.nodes.iter().all(distinct)
    }

    pub(super) fn spelling(&self, node: &Node) -> &str {
        &self.text[node.span.clone()]
    }

    pub(super) fn children(&self, node: &Node) -> std::slice::Iter<'_, Node> {
        self.nodes[node.children.clone()].iter()
    }

    pub(super) fn key(&self, node: &Node) -> Option<String> {
        node.key.clone().map(|key| decode(&self.text[key]))
    }

    /// The JSON Pointer of the node at `index`.
    pub(super) fn path(&self, mut index: usize) -> String {
        let mut steps = Vec::new();
        while let Some(parent) = self.nodes[index].parent {
            steps.push(match self.key(&self.nodes[index]) {
                Some(key) => key,
                None => (index - self.nodes[parent].children.start).to_string(),
            });
            index = parent;
        }
        let mut path = String::new();
        steps.iter().rev().for_each(|step| pointer::push_key(&mut path, step));
        path
    }

    /// The text, with `new` in place of `range`.
    pub(super) fn splice(&self, range: Range<usize>, new: &str) -> String {
        [&self.text[..range.start], new, &self.text[range.end..]].concat()
    }

    /// Where a `run` of the children of `container` is, with one comma beside it if there is any.
    pub(super) fn entries(&self, container: &Node, run: Range<usize>) -> Range<usize> {
        let nodes = &self.nodes;
        if run.end < container.children.end {
            nodes[run.start].start()..nodes[run.end].start()
        } else if run.start > container.children.start {
            nodes[run.start - 1].span.end..nodes[run.end - 1].span.end
        } else {
            container.span.start + 1..container.span.end - 1
        }
    }

    /// The text, with `entry` as the last member or element of `container`.
    pub(super) fn append(&self, container: &Node, entry: &str) -> String {
        match self.children(container).next_back() {
            Some(last) => self.splice(last.span.end..last.span.end, &format!(",{entry}")),
            None => self.splice(container.span.start + 1..container.span.start + 1, entry),
        }
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The text of a JSON string. One with a lone surrogate has none, and gets a stand-in that is the
/// same for all its spellings.
pub(super) fn decode(quoted: &str) -> String {
    serde_json::from_str(quoted).unwrap_or_else(|_| {
        let units =
            serde::Deserializer::deserialize_bytes(&mut Deserializer::from_str(quoted), Units);
        units.unwrap_or_else(|_| quoted.into())
    })
}

/// serde_json gives a string with lone surrogates only as bytes.
struct Units;

impl Visitor<'_> for Units {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(format!("\"{}\"", bytes.escape_ascii()))
    }
}

/// A key or a value.
struct Token {
    span: Range<usize>,
    /// The index of the first token that is not inside it.
    next: usize,
}

/// The keys and values of a valid `text`, in order. Asking serde_json for each container in turn
/// would read a deep text once for each level.
fn tokens(text: &str) -> Result<Vec<Token>, serde_json::Error> {
    let (mut tokens, mut open, mut at) = (Vec::<Token>::new(), Vec::new(), 0);
    while let Some(byte) = text.as_bytes().get(at) {
        let (start, next) = (at, tokens.len() + 1);
        at += 1;
        match byte {
            b'{' | b'[' if open.len() == Document::MAX_DEPTH => {
                let limit = Document::MAX_DEPTH;
                return Err(Error::custom(format!("byte {start} nests past the limit of {limit}")));
            }
            b'{' | b'[' => {
                open.push(tokens.len());
                tokens.push(Token { span: start..at, next });
            }
            b'}' | b']' => {
                if let Some(index) = open.pop() {
                    (tokens[index].span.end, tokens[index].next) = (at, tokens.len());
                }
            }
            b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' => {}
            _ => {
                let mut scalars = Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
                scalars.next().transpose()?;
                at = start + scalars.byte_offset();
                tokens.push(Token { span: start..at, next });
            }
        }
    }
    Ok(tokens)
}
