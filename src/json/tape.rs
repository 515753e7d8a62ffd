//! The one tree of JSON: a flat list of tokens, each a slice of the text.
//!
//! `{"a":[1,2]}` is the five tokens `{"a":[1,2]}`, `"a"`, `[1,2]`, `1` and `2`. A container knows
//! how many of the tokens after it are inside it, so a reader can step over it. Slices keep
//! numbers' spelling and members' order, and work as well on text that was cut: the last value and
//! the containers around it are then not whole.

use super::string::{has_lone_surrogate, quoted_len, unescape};
use super::{Compact, ToJson, pointer};
use crate::scan::string_run;
use serde_json::{Map, Value};
use std::borrow::Cow;

/// A key or a value.
#[derive(Clone, Copy, Debug)]
struct Token<'a> {
    text: &'a str,
    is_whole: bool,
    /// It is a whole string with no escapes, so its body is its text.
    is_plain: bool,
    /// How many tokens are inside this one, at any depth.
    inside: usize,
}

/// The tokens of one value.
#[derive(Clone, Debug)]
pub(crate) struct Tape<'a>(Vec<Token<'a>>);

impl<'a> Tape<'a> {
    /// Splits `text`, which the parser has accepted as one value or as a prefix of one.
    pub(crate) fn new(text: &'a str) -> Self {
        const NONE: usize = usize::MAX;
        // Until a container closes, its text runs to the end of the input, and its `inside` is the
        // index of the container around it. That saves a stack.
        let (mut tokens, mut open, mut at) = (Vec::<Token<'_>>::with_capacity(32), NONE, 0);
        while let Some(byte) = text.as_bytes().get(at) {
            at += match byte {
                b',' | b':' | ..=b' ' => 1,
                b'{' | b'[' => {
                    tokens.push(Token {
                        text: &text[at..],
                        is_whole: false,
                        is_plain: false,
                        inside: open,
                    });
                    open = tokens.len() - 1;
                    1
                }
                b'}' | b']' if open == NONE => break,
                b'}' | b']' => {
                    let (inside, token) = (tokens.len() - open - 1, &mut tokens[open]);
                    let own = &token.text[..token.text.len() - (text.len() - at - 1)];
                    open = token.inside;
                    *token = Token { text: own, is_whole: true, is_plain: false, inside };
                    1
                }
                _ => {
                    let token = scalar(&text[at..]);
                    tokens.push(token);
                    // The separator that usually follows is not worth a turn of the loop.
                    match text.as_bytes()[at + token.text.len()..] {
                        [b',' | b':', b' ', ..] => token.text.len() + 2,
                        [b',' | b':', ..] => token.text.len() + 1,
                        _ => token.text.len(),
                    }
                }
            };
        }
        while open != NONE {
            let inside = tokens.len() - open - 1;
            open = std::mem::replace(&mut tokens[open].inside, inside);
        }
        Self(tokens)
    }

    /// The value, which does not [exist](Json::exists) if the text was blank.
    pub(crate) fn root(&self) -> Json<'_> {
        Siblings(&self.0).next().unwrap_or_default()
    }
}

/// The string, number or literal that `rest` starts with.
#[inline(always)]
fn scalar(rest: &str) -> Token<'_> {
    if let [b'"', body @ ..] = rest.as_bytes()
        && let Ok((after, b'"')) = string_run(body)
    {
        let text = &rest[..rest.len() - after.len() + 1];
        return Token { text, is_whole: true, is_plain: true, inside: 0 };
    }
    let len = match rest.starts_with('"') {
        true => quoted_len(rest),
        false => rest.bytes().position(|byte| matches!(byte, b',' | b'}' | b']' | ..=b' ')),
    };
    let text = &rest[..len.unwrap_or(rest.len())];
    Token {
        text,
        is_whole: len.is_some() || matches!(text, "true" | "false" | "null"),
        is_plain: false,
        inside: 0,
    }
}

#[cold]
fn is_escaped_key(quoted: &str, key: &str) -> bool {
    quoted.get(1..quoted.len() - 1).is_some_and(|body| unescape(body) == key)
}

/// The tokens at one depth.
#[derive(Clone)]
pub(crate) struct Siblings<'a>(&'a [Token<'a>]);

impl<'a> Iterator for Siblings<'a> {
    type Item = Json<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Json<'a>> {
        let (token, after) = self.0.split_first()?;
        let inside;
        (inside, self.0) = after.split_at(token.inside);
        Some(Json { text: token.text, is_whole: token.is_whole, is_plain: token.is_plain, inside })
    }
}

/// The members of an object that have a value, with their keys decoded.
#[derive(Clone)]
pub(crate) struct Members<'a>(Siblings<'a>);

impl<'a> Iterator for Members<'a> {
    type Item = (Cow<'a, str>, Json<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        Some((self.0.next()?.as_str()?, self.0.next()?))
    }
}

/// A value on a [`Tape`], which may be cut. The default stands for no value, so that lookups chain.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Json<'a> {
    /// As it is spelled, with no whitespace around it.
    pub(crate) text: &'a str,
    /// Whether its end was seen. A number at the very end of the text might go on, so it is not whole.
    pub(crate) is_whole: bool,
    is_plain: bool,
    inside: &'a [Token<'a>],
}

impl<'a> Json<'a> {
    pub(crate) fn exists(self) -> bool {
        !self.text.is_empty()
    }

    pub(crate) fn is_null(self) -> bool {
        self.text == "null"
    }

    pub(crate) fn is_object(self) -> bool {
        matches!(self.text.as_bytes(), [b'{', ..])
    }

    pub(crate) fn is_array(self) -> bool {
        matches!(self.text.as_bytes(), [b'[', ..])
    }

    pub(crate) fn is_container(self) -> bool {
        self.is_object() || self.is_array()
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self.text.as_bytes(), [b'-' | b'0'..=b'9', ..])
    }

    /// What there is of a string between its quotes, still escaped.
    pub(crate) fn body(self) -> Option<&'a str> {
        let body = self.text.strip_prefix('"')?;
        Some(&body[..body.len() - usize::from(self.is_whole)])
    }

    /// The text of a string that is whole.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn as_str(self) -> Option<Cow<'a, str>> {
        match self.is_plain {
            true => self.text.get(1..self.text.len() - 1).map(Cow::Borrowed),
            false => self.body().filter(|_| self.is_whole).map(unescape),
        }
    }

    /// The elements of an array. Any other value has none.
    pub(crate) fn items(self) -> Siblings<'a> {
        Siblings(if self.is_array() { self.inside } else { &[] })
    }

    /// All that is directly inside a container: its elements, or its keys and values in turn.
    pub(crate) fn parts(self) -> Siblings<'a> {
        Siblings(self.inside)
    }

    /// The keys and values of an object, in their order. A key that was cut off from its value has
    /// one that does not exist.
    pub(crate) fn entries(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        let mut tokens = Siblings(if self.is_object() { self.inside } else { &[] });
        std::iter::from_fn(move || Some((tokens.next()?, tokens.next().unwrap_or_default())))
    }

    /// Whether it is a string with half of a surrogate pair.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn has_lone_surrogate(self) -> bool {
        !self.is_plain && self.body().is_some_and(has_lone_surrogate)
    }

    pub(crate) fn members(self) -> Members<'a> {
        Members(Siblings(if self.is_object() { self.inside } else { &[] }))
    }

    /// An object's first member called `key`, or the element of an array that `key` is the index of.
    #[inline]
    pub(crate) fn child(self, key: &str) -> Option<Self> {
        if self.is_array() {
            return self.items().nth(pointer::index(key)?);
        }
        self.find_token(|name| match name.is_plain {
            true => {
                name.text.len() == key.len() + 2
                    && name.text.bytes().skip(1).zip(key.bytes()).all(|(a, b)| a == b)
            }
            false => is_escaped_key(name.text, key),
        })
    }

    /// An object's first member whose key `is_key`. That gets the key as spelled, with its quotes.
    #[inline(always)]
    pub(crate) fn find_member(self, is_key: impl Fn(&str) -> bool) -> Option<Self> {
        self.is_object().then(|| self.find_token(|name| is_key(name.text)))?
    }

    /// A key that was cut has no value after it, and so is never tested.
    #[inline(always)]
    fn find_token(self, is_key: impl Fn(&Token<'_>) -> bool) -> Option<Self> {
        let mut rest = self.inside;
        while let [name, value, ..] = rest {
            if is_key(name) {
                return Siblings(&rest[1..]).next();
            }
            rest = rest.get(2 + value.inside..)?;
        }
        None
    }

    /// The value at a JSON Pointer below this one.
    #[inline]
    pub(crate) fn at(self, path: &str) -> Option<Self> {
        if let Some(key) = pointer::only_key(path) {
            return self.child(key);
        }
        pointer::keys(path).try_fold(self, |value, key| value.child(&key))
    }

    /// The value, with its numbers read by `number`, or else `null`. Of duplicate keys the last is
    /// kept. It recurses, so the caller limits the depth.
    pub(crate) fn to_value(self, number: fn(&str) -> Option<serde_json::Number>) -> Value {
        match self.text.as_bytes().first() {
            Some(b'[') => self.items().map(|item| item.to_value(number)).collect(),
            Some(b'{') => to_object(self.members().map(|(key, one)| (key, one.to_value(number)))),
            Some(b'"') => self.as_str().into(),
            Some(b't' | b'f') => (self.text == "true").into(),
            Some(b'n') | None => Value::Null,
            _ => number(self.text).into(),
        }
    }

    /// Where this value is in `text`, which is what its tape was made of.
    pub(crate) fn span_in(self, text: &str) -> std::ops::Range<usize> {
        let start = self.text.as_ptr().addr() - text.as_ptr().addr();
        start..start + self.text.len()
    }
}

/// As `collect`, which would compile a sort for each caller, or `json!`, which links a serializer.
pub(crate) fn to_object(members: impl IntoIterator<Item = (impl Into<String>, Value)>) -> Value {
    let mut object = Map::new();
    object.extend(members.into_iter().map(|(key, value)| (key.into(), value)));
    Value::Object(object)
}

/// Only for a value that exists and was not cut.
impl ToJson for Json<'_> {
    fn write(&self, out: &mut String) {
        Compact(self.text).write(out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = r#" {"a/b": [1.50, {"c": null}, []], "d\u0065": "x\"]", "n": -12} "#;

    #[test]
    fn finds_values_with_their_spelling_and_place() {
        let tape = Tape::new(TEXT);
        let at = |path| tape.root().at(path).map(|value| value.text);
        assert_eq!(at(""), Some(TEXT.trim()));
        assert_eq!(at("/a~1b/0"), Some("1.50"));
        assert_eq!(at("/a~1b/1/c"), Some("null"));
        assert_eq!(at("/de"), Some(r#""x\"]""#));
        assert_eq!((at("/a~1b/01"), at("/a~1b/3"), at("/n/0")), (None, None, None));
        let number = tape.root().child("n").unwrap();
        assert_eq!(&TEXT[number.span_in(TEXT)], "-12");
    }

    #[test]
    fn a_value_is_whole_only_when_its_end_was_seen() {
        let whole = Tape::new(TEXT);
        for end in 0..TEXT.len() {
            let tape = Tape::new(&TEXT[..end]);
            for path in ["", "/a~1b", "/a~1b/0", "/a~1b/1/c", "/de", "/n"] {
                let (found, full) = (tape.root().at(path), whole.root().at(path).unwrap());
                let is_seen = end >= full.span_in(TEXT).end + usize::from(full.is_number());
                assert_eq!(found.is_some_and(|value| value.is_whole), is_seen, "{end} {path}");
            }
        }
    }
}
