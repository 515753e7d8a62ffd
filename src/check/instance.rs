//! Lets the validator read a tape in place, which saves building a `Value` of each call.

use super::value::{is_null, number, to_value};
use crate::json::{Json, Members, Siblings, Tape, ToJson};
use jsonschema::JsonType;
use jsonschema::json::{Array, Node, NodeIdentity, Object, cmp};
use jsonschema_value::LazyInstance;
use serde_json::{Number, Value};
use std::borrow::Cow;
use std::collections::HashMap;

/// An object of this many bytes is indexed. In a shorter one, a search is quicker.
const LONG: usize = 4096;

/// The validator's name for this form of JSON.
pub(super) struct OnTape;

pub(super) type Validator = jsonschema::Validator<OnTape>;

/// A validator of `Value`s that asserts formats, and fetches nothing. It goes through a tape, since
/// jsonschema is generic over the form of JSON, and a second form would compile all of it again.
#[cfg(feature = "fuzz")]
#[derive(Debug)]
pub(crate) struct ValueValidator(Validator);

#[cfg(feature = "fuzz")]
impl ValueValidator {
    pub(crate) fn new(schema: &Value) -> Result<Self, jsonschema::ValidationError<'static>> {
        jsonschema::options_for().offline().should_validate_formats(true).build(schema).map(Self)
    }

    pub(crate) fn is_valid(&self, value: &Value) -> bool {
        let text = value.to_string();
        let tape = Tape::new(&text);
        self.0.is_valid(Instance { json: tape.root(), index: &MemberIndex::of(tape.root()) })
    }
}

/// The members of the long objects, by the object's address and the key.
#[derive(Default)]
pub(super) struct MemberIndex<'a>(Option<HashMap<(usize, Cow<'a, str>), Json<'a>>>);

impl<'a> MemberIndex<'a> {
    #[inline]
    pub(super) fn of(root: Json<'a>) -> Self {
        let mut index = Self::default();
        if root.text.len() >= LONG {
            index.add(root);
        }
        index
    }

    fn add(&mut self, long: Json<'a>) {
        let members = long.members().map(|(key, value)| ((address(long), key), value));
        self.0.get_or_insert_default().extend(members);
        let children = long.items().chain(long.entries().map(|(_, value)| value));
        children.filter(|child| child.text.len() >= LONG).for_each(|child| self.add(child));
    }
}

/// No two values of one text start at the same place.
pub(super) fn address(json: Json<'_>) -> usize {
    json.text.as_ptr().addr()
}

/// A value, as the validator sees it. A number that a float cannot hold is `null`.
#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub(super) json: Json<'a>,
    pub(super) index: &'a MemberIndex<'a>,
}

/// Runs `read` on the string `text`.
pub(super) fn with_string<T>(text: &str, read: impl FnOnce(Instance<'_>) -> T) -> T {
    read(Instance { json: Tape::new(&text.to_json()).root(), index: &MemberIndex::default() })
}

impl jsonschema::json::Json for OnTape {
    type Node<'a> = Instance<'a>;
    type PreparedKey = String;
    type StringBuffer = ();

    // A lookup is itself a pass over the members.
    const KEYS_PER_LOOKUP: usize = 1 << 16;
    const MEMBERS_PER_PROPERTY: usize = 1 << 16;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.into()
    }

    fn with_string_node<T>((): &mut (), text: &str, read: impl FnOnce(Instance<'_>) -> T) -> T {
        with_string(text, read)
    }
}

impl<'a> Node<'a, OnTape> for Instance<'a> {
    type Object = Self;
    type Array = Self;
    type Number = Number;

    #[inline]
    fn as_object(&self) -> Option<Self> {
        self.json.is_object().then_some(*self)
    }

    #[inline]
    fn as_array(&self) -> Option<Self> {
        self.json.is_array().then_some(*self)
    }

    #[inline]
    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.json.as_str()
    }

    fn as_number(&self) -> Option<Number> {
        self.json.is_number().then(|| number(self.json.text))?
    }

    fn is_number(&self) -> bool {
        self.json_type() == JsonType::Number
    }

    fn as_boolean(&self) -> Option<bool> {
        self.json.text.parse().ok()
    }

    #[inline]
    fn is_null(&self) -> bool {
        is_null(self.json)
    }

    #[inline]
    fn json_type(&self) -> JsonType {
        match self.json.text.as_bytes().first() {
            Some(b'{') => JsonType::Object,
            Some(b'[') => JsonType::Array,
            Some(b'"') => JsonType::String,
            Some(b't' | b'f') => JsonType::Boolean,
            _ if is_null(self.json) => JsonType::Null,
            _ => JsonType::Number,
        }
    }

    fn equals_value(&self, expected: &Value) -> bool {
        equals(self.json, expected)
    }

    fn to_value(&self) -> Cow<'a, Value> {
        Cow::Owned(to_value(self.json))
    }

    /// Each error holds its value, which may be the whole call, and few messages need it.
    fn lazy_value(&self) -> LazyInstance<'a> {
        let make = |bytes: &[u8], _| to_value(Tape::new(&String::from_utf8_lossy(bytes)).root());
        let (bytes, cell) = (self.json.text.as_bytes(), Default::default());
        LazyInstance::Deferred { bytes, tag: 0, make, cell }
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(address(self.json)))
    }
}

/// JSON Schema's equality, in which `1` and `1.0` are one number.
pub(super) fn equals(json: Json<'_>, expected: &Value) -> bool {
    match expected {
        Value::String(expected) => json.as_str().is_some_and(|text| text == *expected),
        Value::Array(expected) => {
            let mut items = json.items();
            let is_next = |expected| items.next().is_some_and(|item| equals(item, expected));
            json.is_array() && expected.iter().all(is_next) && items.next().is_none()
        }
        Value::Object(expected) => {
            let is_expected = |(key, value): (Cow<'_, str>, _)| {
                expected.get(&*key).is_some_and(|expected| equals(value, expected))
            };
            json.is_object()
                && json.members().all(is_expected)
                && json.members().count() == expected.len()
        }
        _ => !json.is_container() && cmp::equal(&to_value(json), expected),
    }
}

/// The children that `I` gives, as the validator sees them.
pub(super) struct Children<'a, I>(I, &'a MemberIndex<'a>);

impl<'a> Iterator for Children<'a, Siblings<'a>> {
    type Item = Instance<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|json| Instance { json, index: self.1 })
    }
}

impl<'a> Iterator for Children<'a, Members<'a>> {
    type Item = (Cow<'a, str>, Instance<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|(key, json)| (key, Instance { json, index: self.1 }))
    }
}

impl<'a> Object<'a, OnTape> for Instance<'a> {
    type Node = Self;
    type MemberName = Cow<'a, str>;
    type MembersIter = Children<'a, Members<'a>>;

    fn len(&self) -> usize {
        self.json.entries().count()
    }

    #[inline]
    fn get(&self, key: &String) -> Option<Self> {
        let json = match self.index.0.as_ref().filter(|_| self.json.text.len() >= LONG) {
            Some(index) => *index.get(&(address(self.json), key.clone().into()))?,
            None => self.json.child(key)?,
        };
        Some(Self { json, ..*self })
    }

    #[inline]
    fn members(&self) -> Self::MembersIter {
        Children(self.json.members(), self.index)
    }
}

impl<'a> Array<'a, OnTape> for Instance<'a> {
    type Node = Self;
    type ElementsIter = Children<'a, Siblings<'a>>;

    fn len(&self) -> usize {
        self.json.items().count()
    }

    #[inline]
    fn elements(&self) -> Self::ElementsIter {
        Children(self.json.items(), self.index)
    }
}
