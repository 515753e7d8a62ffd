//! serde's view of the children of a container.

use super::deserializer::{Deserializer, Result};
use super::fault::Fault;
use serde::de::{self, DeserializeSeed, Deserializer as _, Error as _, MapAccess, Visitor};

/// The children of the container that `CLOSER` ends.
pub(super) struct Children<'a, 'de, 't, const CLOSER: u8> {
    json: &'a mut Deserializer<'de, 't>,
    /// Where the container starts, and the depth inside it.
    start: usize,
    depth: usize,
    /// Where the value of the latest child starts.
    child: Option<usize>,
}

impl<'a, 'de, 't, const CLOSER: u8> Children<'a, 'de, 't, CLOSER> {
    #[inline(always)]
    pub(super) fn open(json: &'a mut Deserializer<'de, 't>) -> Self {
        let start = json.cursor.offset();
        json.cursor.advance();
        json.depth += 1;
        Self { start, depth: json.depth, child: None, json }
    }

    /// Ends the latest child, and gives the byte after it.
    #[inline(always)]
    fn next_byte(&mut self) -> Result<Option<u8>> {
        if let Some(child) = self.child {
            self.json.end_value(child, self.depth)?;
        }
        Ok(self.json.cursor.peek())
    }

    /// Reads the comma before the next child, if there is a child.
    #[inline(always)]
    fn has_next(&mut self) -> Result<bool> {
        match (self.next_byte()?, self.child) {
            (Some(b','), Some(_)) => self.json.cursor.advance(),
            (Some(next), _) if next == CLOSER => {
                self.json.place = self.start;
                return Ok(false);
            }
            (Some(_), None) => {}
            _ => return Err(self.json.broken()),
        }
        Ok(true)
    }

    #[inline(always)]
    pub(super) fn close(mut self) -> Result<()> {
        self.json.place = self.start;
        if self.next_byte()? != Some(CLOSER) {
            let children = if CLOSER == b']' { "elements" } else { "members" };
            return Err(Fault::custom(format_args!("there are more {children} than expected")));
        }
        self.json.cursor.advance();
        self.json.depth -= 1;
        Ok(())
    }

    /// The deserializer, which is at the first byte of a child's value.
    #[inline(always)]
    fn value(&mut self) -> &mut Deserializer<'de, 't> {
        self.json.place = self.json.cursor.offset();
        self.json
    }
}

impl<'de> de::SeqAccess<'de> for Children<'_, 'de, '_, b']'> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if !self.has_next()? {
            return Ok(None);
        }
        self.json.cursor.peek();
        self.child = Some(self.json.cursor.offset());
        Ok(Some(seed.deserialize(self.value())?))
    }
}

impl<'de> MapAccess<'de> for Children<'_, 'de, '_, b'}'> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if !self.has_next()? {
            return Ok(None);
        }
        Ok(Some(seed.deserialize(self.json.key(&mut self.child)?)?))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        seed.deserialize(self.value())
    }
}

/// An enum as an object of one member, whose key names the variant.
pub(super) struct Variant<'a, 'b, 'de, 't>(pub(super) &'a mut Children<'b, 'de, 't, b'}'>);

impl<'de> de::EnumAccess<'de> for Variant<'_, '_, 'de, '_> {
    type Error = Fault;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let name = self.0.next_key_seed(seed)?;
        Ok((name.ok_or_else(|| Fault::invalid_length(0, &"the name of a variant"))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_, '_, 'de, '_> {
    type Error = Fault;

    fn unit_variant(self) -> Result<()> {
        self.0.next_value()
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        self.0.next_value_seed(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.0.value().deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.0.value().deserialize_struct("", fields, visitor)
    }
}
