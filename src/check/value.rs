//! Builds a `Value` from valid JSON, and finds what consumers would read differently.

use super::{Defect, DefectKind, pointer};
use crate::parse::{Container, LISTED, Sink, replay};
use crate::scan::push_pointer_key;
use crate::scan::{Literal, unescape};
use crate::{Options, Status};
use serde_json::map::Entry;
use serde_json::{Map, Number, Value};

/// serde_json's own limit. Validation, rules and merging all recurse, and this bounds them.
pub(crate) const MAX_DEPTH: usize = 128;

/// The value of `json`, and its first ambiguities, or nothing if it nests too deep.
///
/// Of duplicate keys the last is kept, and a number out of range becomes `null`.
pub(crate) fn read(json: &str) -> Option<(Value, Vec<(DefectKind, String)>)> {
    let mut builder = Builder::default();
    replay(json, &mut builder);
    (!builder.too_deep).then_some((builder.root, builder.ambiguities))
}

/// Whether `text` is valid JSON that every consumer reads alike.
pub(crate) fn is_plain(text: &str) -> bool {
    let recovery = Options::new().strict(true).max_depth(MAX_DEPTH).repair(text);
    recovery.is_ok_and(|recovery| recovery.status() == Status::Intact)
        && read(text).is_some_and(|(_, ambiguities)| ambiguities.is_empty())
}

pub(crate) fn ambiguity(kind: DefectKind, path: &str) -> Defect {
    let problem = match kind {
        DefectKind::DuplicateKey => "is given more than once; give each key once",
        DefectKind::NumberRange => "is a number beyond the range of a 64-bit float",
        _ => "has half of a surrogate pair; write the whole character",
    };
    Defect::parse(kind, path, format!("{} {problem}", pointer::name(path)), None)
}

pub(crate) fn too_deep() -> Defect {
    let message = format!("the arguments nest deeper than {MAX_DEPTH} levels");
    Defect::parse(DefectKind::Unreadable, "", message, None)
}

enum Frame {
    Array(Vec<Value>),
    /// With the key of the member under way.
    Object(Map<String, Value>, String),
}

#[derive(Default)]
struct Builder {
    stack: Vec<Frame>,
    string: String,
    lone_surrogate: bool,
    root: Value,
    ambiguities: Vec<(DefectKind, String)>,
    too_deep: bool,
}

impl Builder {
    #[cold]
    fn note(&mut self, kind: DefectKind) {
        if self.ambiguities.len() == LISTED {
            return;
        }
        let mut path = String::new();
        for frame in &self.stack {
            match frame {
                Frame::Array(items) => push_pointer_key(&mut path, &items.len().to_string()),
                Frame::Object(_, key) => push_pointer_key(&mut path, key),
            }
        }
        self.ambiguities.push((kind, path));
    }

    #[inline]
    fn put(&mut self, value: Value) {
        match self.stack.last_mut() {
            None => self.root = value,
            Some(Frame::Array(items)) => items.push(value),
            Some(Frame::Object(members, key)) => match members.entry(std::mem::take(key)) {
                Entry::Vacant(entry) => drop(entry.insert(value)),
                Entry::Occupied(mut entry) => {
                    entry.insert(value);
                    key.clone_from(entry.key());
                    self.note(DefectKind::DuplicateKey);
                }
            },
        }
    }
}

impl Sink for Builder {
    fn open(&mut self, container: Container) {
        self.too_deep |= self.stack.len() == MAX_DEPTH;
        if !self.too_deep {
            self.stack.push(match container {
                Container::Array => Frame::Array(Vec::new()),
                Container::Object => Frame::Object(Map::new(), String::new()),
            });
        }
    }

    fn close(&mut self, _: Container) {
        match self.stack.pop() {
            Some(Frame::Array(items)) => self.put(items.into()),
            Some(Frame::Object(members, _)) => self.put(members.into()),
            None => {}
        }
    }

    fn key(&mut self, body: &str) {
        let Some(Frame::Object(_, key)) = self.stack.last_mut() else { return };
        if !body.bytes().any(|byte| byte == b'\\') {
            *key = body.into();
            return;
        }
        *key = unescape(body).into_owned();
        // Decoding hides a lone surrogate as U+FFFD, which the key may also really have.
        if key.contains(char::REPLACEMENT_CHARACTER)
            && read(&format!("\"{body}\"")).is_some_and(|(_, found)| !found.is_empty())
        {
            self.note(DefectKind::LoneSurrogate);
        }
    }

    fn text(&mut self, piece: &str) {
        // Most strings are one piece, and a copy is cheaper than growing from nothing.
        match self.string.is_empty() {
            true => self.string = piece.into(),
            false => self.string.push_str(piece),
        }
    }

    fn escaped(&mut self, decoded: Option<char>) {
        self.lone_surrogate |= decoded.is_none();
        self.string.push(decoded.unwrap_or(char::REPLACEMENT_CHARACTER));
    }

    fn string_end(&mut self) {
        if std::mem::take(&mut self.lone_surrogate) {
            self.note(DefectKind::LoneSurrogate);
        }
        let string = std::mem::take(&mut self.string);
        self.put(string.into());
    }

    fn number(&mut self, text: &str) {
        let underflows = |number: &Number| {
            let mut digits = text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E'));
            number.as_f64() == Some(0.0) && digits.any(|byte| matches!(byte, b'1'..=b'9'))
        };
        let number = text.parse().ok().filter(|number| !underflows(number));
        if number.is_none() {
            self.note(DefectKind::NumberRange);
        }
        self.put(number.map_or(Value::Null, Value::Number));
    }

    fn literal(&mut self, literal: Literal) {
        self.put(match literal {
            Literal::True => true.into(),
            Literal::False => false.into(),
            Literal::Null => Value::Null,
        });
    }
}
