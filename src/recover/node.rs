//! A JSON tree that keeps numbers' spelling and members' order, as `serde_json::Value` does not.

use crate::check::pointer;
use crate::parse::{Container, Sink, replay};
use crate::scan::push_pointer_key;
use crate::scan::{Literal, Quoted, unescape};
use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

#[derive(Clone, Debug, Default)]
pub(super) enum Node {
    #[default]
    Null,
    Bool(bool),
    Number(String),
    String(String),
    Array(Vec<Node>),
    Object(Vec<(String, Node)>),
}

impl Node {
    /// `json` is valid, and within the checker's depth limit.
    pub(super) fn parse(json: &str) -> Self {
        let mut builder = Builder::default();
        replay(json, &mut builder);
        builder.root
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub(super) fn child(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Array(items) => items.get(pointer::index(key)?),
            Self::Object(members) => members.iter().find(|(k, _)| k == key).map(|(_, node)| node),
            _ => None,
        }
    }

    pub(super) fn get(&self, path: &str) -> Option<&Self> {
        pointer::keys(path).try_fold(self, |node, key| node.child(&key))
    }

    /// Takes a member out of an object.
    pub(super) fn take(&mut self, key: &str) -> Option<Self> {
        let Self::Object(members) = self else { return None };
        Some(members.remove(members.iter().position(|(k, _)| k == key)?).1)
    }

    /// The place at `path`, made if need be: a `null` on the way becomes an object, and an array
    /// may grow by one.
    pub(super) fn place(&mut self, path: &str) -> Option<&mut Self> {
        pointer::keys(path).try_fold(self, |node, key| {
            if node.is_null() {
                *node = Self::Object(Vec::new());
            }
            match node {
                Self::Array(items) => {
                    let index = pointer::index(&key)?;
                    if index == items.len() {
                        items.push(Self::Null);
                    }
                    items.get_mut(index)
                }
                Self::Object(members) => {
                    let at = members.iter().position(|(k, _)| *k == key).unwrap_or_else(|| {
                        members.push((key.into_owned(), Self::Null));
                        members.len() - 1
                    });
                    Some(&mut members[at].1)
                }
                _ => None,
            }
        })
    }

    /// The members or elements, each with its key.
    pub(super) fn children(&self) -> Vec<(String, &Self)> {
        match self {
            Self::Array(items) => {
                items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect()
            }
            Self::Object(members) => {
                members.iter().map(|(key, node)| (key.clone(), node)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Calls `each` on every scalar and empty container, with its path below `path`.
    pub(super) fn leaves<'a>(&'a self, path: &str, each: &mut impl FnMut(&str, &'a Self)) {
        self.walk(&mut path.to_owned(), each);
    }

    fn walk<'a>(&'a self, path: &mut String, each: &mut impl FnMut(&str, &'a Self)) {
        let (children, length) = (self.children(), path.len());
        if children.is_empty() {
            each(path, self);
        }
        for (key, child) in children {
            push_pointer_key(path, &key);
            child.walk(path, each);
            path.truncate(length);
        }
    }

    /// A scalar as a person would have typed it, with one spelling for each number.
    pub(super) fn plain(&self) -> String {
        match self {
            Self::String(text) => text.clone(),
            Self::Number(text) => canonical(text),
            _ => self.to_string(),
        }
    }

    /// Whether this, in a reply, says what `received` does. Order and spelling aside, a model may
    /// also round a number that is longer than a float.
    pub(super) fn repeats(&self, received: &Self) -> bool {
        match (self, received) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Number(a), Self::Number(b)) => {
                let is_float = a.contains(['.', 'e', 'E']);
                canonical(a) == canonical(b) || is_float && a.parse::<f64>() == b.parse()
            }
            (Self::Array(a), Self::Array(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.repeats(b))
            }
            (Self::Object(a), Self::Object(b)) => {
                let b = by_key(b);
                a.len() == b.len()
                    && a.iter().all(|(key, a)| b.get(&**key).is_some_and(|b| a.repeats(b)))
            }
            _ => false,
        }
    }
}

pub(super) fn by_key(members: &[(String, Node)]) -> HashMap<&str, &Node> {
    members.iter().map(|(key, node)| (&**key, node)).collect()
}

/// One spelling for all of `100`, `100.0` and `1e2`, with no loss of digits.
pub(super) fn canonical(number: &str) -> String {
    let (sign, number) = number.strip_prefix('-').map_or(("", number), |rest| ("-", rest));
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole, fraction].concat();
    let digits = all.trim_end_matches('0');
    let shift = (all.len() - digits.len()) as i64 - fraction.len() as i64;
    let exponent = exponent.parse::<i64>().unwrap_or(i64::MAX).saturating_add(shift);
    match (digits.trim_start_matches('0'), exponent) {
        ("", _) => "0".into(),
        (digits, 0..=40) => format!("{sign}{digits}{}", "0".repeat(exponent as usize)),
        (digits, _) => format!("{sign}{digits}e{exponent}"),
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let comma = |at| if at == 0 { "" } else { "," };
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(value) => write!(f, "{value}"),
            Self::Number(text) => f.write_str(text),
            Self::String(text) => Quoted(text).fmt(f),
            Self::Array(items) => {
                f.write_str("[")?;
                items
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, item)| write!(f, "{}{item}", comma(at)))?;
                f.write_str("]")
            }
            Self::Object(members) => {
                f.write_str("{")?;
                for (at, (key, node)) in members.iter().enumerate() {
                    write!(f, "{}{}:{node}", comma(at), Quoted(key))?;
                }
                f.write_str("}")
            }
        }
    }
}

#[derive(Default)]
struct Builder {
    stack: Vec<Node>,
    string: String,
    root: Node,
}

impl Builder {
    fn put(&mut self, node: Node) {
        match self.stack.last_mut() {
            Some(Node::Array(items)) => items.push(node),
            Some(Node::Object(members)) => {
                if let Some((_, place)) = members.last_mut() {
                    *place = node;
                }
            }
            _ => self.root = node,
        }
    }
}

impl Sink for Builder {
    fn open(&mut self, container: Container) {
        self.stack.push(match container {
            Container::Array => Node::Array(Vec::new()),
            Container::Object => Node::Object(Vec::new()),
        });
    }

    fn close(&mut self, _: Container) {
        let node = self.stack.pop().unwrap_or_default();
        self.put(node);
    }

    fn key(&mut self, body: &str) {
        if let Some(Node::Object(members)) = self.stack.last_mut() {
            members.push((unescape(body).into_owned(), Node::Null));
        }
    }

    fn text(&mut self, piece: &str) {
        self.string.push_str(piece);
    }

    fn string_end(&mut self) {
        let string = std::mem::take(&mut self.string);
        self.put(Node::String(string));
    }

    fn number(&mut self, text: &str) {
        self.put(Node::Number(text.into()));
    }

    fn literal(&mut self, literal: Literal) {
        self.put(match literal {
            Literal::True => Node::Bool(true),
            Literal::False => Node::Bool(false),
            Literal::Null => Node::Null,
        });
    }
}
