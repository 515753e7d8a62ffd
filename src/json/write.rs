//! The one writer of JSON. Every report, record and patch is made here.
//!
//! ```text
//! let report = object(|members| {
//!     members.put("path", "/to").put("fields", &fields).put_some("offset", offset);
//! });
//! report.to_json() == r#"{"path":"/to","fields":["/a","/b"]}"#
//! ```

use super::string::{after_string, push_escaped};
use crate::scan::append;
use serde_json::Value;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Something that can be written as one JSON value. Text is written as a string, and `None` as `null`.
pub(crate) trait ToJson {
    /// Appends the value to `out`.
    fn write(&self, out: &mut String);

    fn to_json(&self) -> String {
        let mut out = String::new();
        self.write(&mut out);
        out
    }
}

/// Text that is valid JSON already, to be written as it is.
pub(crate) struct Raw<'a>(pub(crate) &'a str);

/// Text that is valid JSON already, to be written without the whitespace between its tokens.
pub(crate) struct Compact<'a>(pub(crate) &'a str);

/// The members of an object that is being written.
pub(crate) struct Object<'a> {
    out: &'a mut String,
    is_empty: bool,
}

impl Object<'_> {
    /// Writes an object to `out`, with the members that `fill` puts.
    #[inline(always)]
    pub(crate) fn write(out: &mut String, fill: impl FnOnce(&mut Object<'_>)) {
        out.push('{');
        fill(&mut Object { out, is_empty: true });
        out.push('}');
    }

    /// Goes on with the object that `out` ends with, which has a member and is not closed.
    #[cfg(feature = "logs")]
    #[inline]
    pub(crate) fn resume(out: &mut String) -> Object<'_> {
        Object { out, is_empty: false }
    }

    /// Adds a member.
    #[inline(always)]
    pub(crate) fn put(&mut self, key: impl OwnKey, value: impl ToJson) -> &mut Self {
        key.write_in(self);
        value.write(self.out);
        self
    }

    /// Adds the member only if there is a value.
    #[inline(always)]
    pub(crate) fn put_some(&mut self, key: impl OwnKey, value: Option<impl ToJson>) -> &mut Self {
        match value {
            Some(value) => self.put(key, value),
            None => self,
        }
    }

    /// Adds a member whose key may be any text.
    pub(crate) fn put_escaped(&mut self, key: &str, value: impl ToJson) -> &mut Self {
        push_escaped(self.start_key(), key);
        self.out.push_str("\":");
        value.write(self.out);
        self
    }

    /// Adds the members of `object`, which is JSON with no whitespace.
    pub(super) fn put_all(&mut self, object: &str) {
        if let Some(members) = object.strip_prefix("{\"").and_then(|rest| rest.strip_suffix('}')) {
            self.start_key().push_str(members);
        }
    }

    /// The text so far, for adding members that are written already, each after a comma.
    #[inline(always)]
    pub(crate) fn text(&mut self) -> &mut String {
        debug_assert!(!self.is_empty);
        self.out
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn start_key(&mut self) -> &mut String {
        if std::mem::take(&mut self.is_empty) {
            self.out.push('"')
        } else {
            self.out.push_str(",\"")
        }
        self.out
    }
}

/// A key that is one of our own names, and so needs no escaping.
pub(crate) trait OwnKey {
    /// Appends it with its quotes and colon, and a comma before it unless it is the first.
    fn write_in(self, object: &mut Object<'_>);
}

impl OwnKey for &'static str {
    #[inline]
    fn write_in(self, object: &mut Object<'_>) {
        object.start_key().push_str(self);
        object.out.push_str("\":");
    }
}

/// A key with all its punctuation, from [`key!`].
pub(crate) struct Punctuated(pub(crate) &'static str);

impl OwnKey for Punctuated {
    #[inline(always)]
    fn write_in(self, object: &mut Object<'_>) {
        match std::mem::take(&mut object.is_empty) {
            true => object.out.push_str(&self.0[1..]),
            false => object.out.push_str(self.0),
        }
    }
}

/// A key that is written in one copy rather than three, where speed matters.
macro_rules! key {
    ($name:literal) => {
        $crate::json::Punctuated(concat!(",\"", $name, "\":"))
    };
}
pub(crate) use key;

struct Writes<F>(F);

impl<F: Fn(&mut String)> ToJson for Writes<F> {
    #[inline(always)]
    fn write(&self, out: &mut String) {
        self.0(out);
    }
}

/// An object with the members that `fill` puts.
#[inline]
pub(crate) fn object(fill: impl Fn(&mut Object<'_>)) -> impl ToJson {
    Writes(move |out: &mut String| Object::write(out, &fill))
}

/// An array of `items`.
#[inline]
pub(crate) fn array(items: impl IntoIterator<Item: ToJson> + Clone) -> impl ToJson {
    Writes(move |out: &mut String| {
        out.push('[');
        for (index, item) in items.clone().into_iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            item.write(out);
        }
        out.push(']');
    })
}

impl ToJson for Raw<'_> {
    #[inline(always)]
    fn write(&self, out: &mut String) {
        append(out, self.0);
    }
}

impl ToJson for Compact<'_> {
    fn write(&self, out: &mut String) {
        let (mut start, mut rest) = (self.0, self.0.as_bytes());
        // Outside strings, only whitespace comes before the quote in ASCII.
        while let Some(at) = rest.iter().position(|byte| *byte <= b'"') {
            let after = &rest[at + 1..];
            if rest[at] == b'"' {
                rest = after_string(after).unwrap_or_default();
            } else {
                append(out, &start[..start.len() - after.len() - 1]);
                rest = after.trim_ascii_start();
                start = &start[start.len() - rest.len()..];
            }
        }
        append(out, start);
    }
}

impl ToJson for str {
    #[inline]
    fn write(&self, out: &mut String) {
        out.push('"');
        push_escaped(out, self);
        out.push('"');
    }
}

impl<T: ToJson> ToJson for Option<T> {
    fn write(&self, out: &mut String) {
        match self {
            Some(value) => value.write(out),
            None => out.push_str("null"),
        }
    }
}

impl<T: ToJson> ToJson for [T] {
    fn write(&self, out: &mut String) {
        array(self).write(out);
    }
}

impl<K: AsRef<str>, T: ToJson> ToJson for BTreeMap<K, T> {
    fn write(&self, out: &mut String) {
        Object::write(out, |members| {
            for (key, value) in self {
                members.put_escaped(key.as_ref(), value);
            }
        });
    }
}

/// Implements [`ToJson`] for types that dereference to one that has it.
macro_rules! as_target {
    ($([$($generics:tt)*] $type:ty,)+) => {$(
        impl<$($generics)*> ToJson for $type {
            #[inline]
            fn write(&self, out: &mut String) {
                (**self).write(out);
            }
        }
    )+};
}

as_target! {
    [T: ToJson + ?Sized] &T,
    [T: ToJson] Vec<T>,
    [] String,
    [] Cow<'_, str>,
}

/// Implements [`ToJson`] for types that display as JSON.
macro_rules! as_displayed {
    ($($type:ty),+) => {$(
        impl ToJson for $type {
            fn write(&self, out: &mut String) {
                // Writing to a `String` cannot fail.
                let _ = write!(out, "{self}");
            }
        }
    )+};
}

as_displayed!(u16, u32, u64, u128, serde_json::Number);

impl ToJson for Value {
    fn write(&self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(flag) => flag.write(out),
            Self::Number(number) => number.write(out),
            Self::String(text) => text.write(out),
            Self::Array(items) => items.write(out),
            Self::Object(members) => Object::write(out, |object| {
                for (key, value) in members {
                    object.put_escaped(key, value);
                }
            }),
        }
    }
}

// These two are in every report, where `core::fmt` would take a tenth of the time.
impl ToJson for bool {
    #[inline]
    fn write(&self, out: &mut String) {
        if *self { out.push_str("true") } else { out.push_str("false") }
    }
}

impl ToJson for usize {
    #[inline]
    fn write(&self, out: &mut String) {
        if *self >= 100 {
            (self / 100).write(out);
        }
        if *self >= 10 {
            out.push(char::from(b'0' + (self / 10 % 10) as u8));
        }
        out.push(char::from(b'0' + (self % 10) as u8));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_each_sort_of_value() {
        let inner = object(|members| {
            members.put_escaped("a\"\n", Raw("1.50")).put_some("absent", None::<bool>);
        });
        let outer = object(|members| {
            members.put("text", "\u{1}é\\").put("none", None::<u32>).put("inner", &inner);
            members.put("list", array([1_u32, 2])).put("empty", object(|_| {}));
            members.put("compact", Compact("[ \"a \\\" b\" ,\n 1e2 ]"));
        });
        let expected = r#"{"text":"\u0001é\\","none":null,"inner":{"a\"\n":1.50},"list":[1,2],"empty":{},"compact":["a \" b",1e2]}"#;
        assert_eq!(outer.to_json(), expected);
    }
}
