//! serde's view of a string that has been read. As a key, it may spell a number or a boolean.

use super::deserializer::{Deserializer, Lender, Result};
use super::fault::Fault;
use crate::json::Cursor;
use serde::de::value::{BorrowedStrDeserializer, StrDeserializer};
use serde::de::{self, Error as _, IntoDeserializer, Unexpected, Visitor};

#[derive(Clone, Copy)]
pub(super) enum Text<'de, 'a> {
    /// Part of the caller's input.
    Lent(&'de str),
    /// Part of a buffer that the value cannot borrow from.
    Passing(&'a str),
}

impl Text<'_, '_> {
    #[inline]
    fn as_str(&self) -> &str {
        match self {
            Self::Lent(text) => text,
            Self::Passing(text) => text,
        }
    }
}

fn is_number_or_boolean(text: &str) -> bool {
    Cursor::new(text).number_text().is_some_and(|number| number.len() == text.len())
        || matches!(text, "true" | "false")
}

/// Methods that read the text as JSON.
macro_rules! spelled {
    ($($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            let text = self.as_str();
            if !is_number_or_boolean(text) {
                return Err(Fault::invalid_type(Unexpected::Str(text), &visitor));
            }
            Deserializer::new(text, Lender::Other(&|_| None), 0).$method(visitor)
        }
    )+};
}

impl<'de> de::Deserializer<'de> for Text<'de, '_> {
    type Error = Fault;

    spelled!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);
    spelled!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    spelled!(deserialize_f32 deserialize_f64 deserialize_bool);

    serde::forward_to_deserialize_any! {
        char str string identifier unit unit_struct seq tuple tuple_struct map struct ignored_any
    }

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Lent(text) => visitor.visit_borrowed_str(text),
            Self::Passing(text) => visitor.visit_str(text),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self {
            Self::Lent(text) => visitor.visit_borrowed_bytes(text.as_bytes()),
            Self::Passing(text) => visitor.visit_bytes(text.as_bytes()),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self {
            Self::Lent(text) => visitor.visit_enum(BorrowedStrDeserializer::new(text)),
            Self::Passing(text) => visitor.visit_enum(StrDeserializer::new(text)),
        }
    }
}

impl<'de> IntoDeserializer<'de, Fault> for Text<'de, '_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
