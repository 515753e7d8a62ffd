//! serde's view of a JSON text.

use super::access::{Children, Variant};
use super::fault::Fault;
use super::text::Text;
use crate::error::ErrorKind;
use crate::json::{Body, Buffer, Cursor, KEEPS_DIGITS, Number, number_value};
use crate::options::Options;
use serde::de::value::MapDeserializer;
use serde::de::{self, Deserialize, Error as _, Expected, Visitor};
use std::fmt;
use std::ops::Range;

pub(super) type Result<T> = std::result::Result<T, Fault>;

/// The name by which serde_json's `RawValue` asks any deserializer for a value's text.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

/// Gives parts of the JSON text the lifetime of the caller's input.
#[derive(Clone, Copy)]
pub(super) enum Lender<'de, 't> {
    /// The JSON text is the input.
    Text(&'de str),
    /// Finds a part of the JSON text in the input.
    Other(&'t dyn Fn(Range<usize>) -> Option<&'de str>),
}

/// Whenever serde is given one, its cursor is at the first byte of a value.
pub(super) struct Deserializer<'de, 't> {
    pub(super) cursor: Cursor<'t>,
    lender: Lender<'de, 't>,
    buffer: Buffer,
    /// Where the key or value starts that a fault would be about. A fault goes straight up to the
    /// caller, so this need only follow the reading.
    pub(super) place: usize,
    /// How many containers are open. One that a fault was met in stays counted.
    pub(super) depth: usize,
    max_depth: usize,
    /// Whether the text was seen not to be valid JSON. A type can catch a fault and go on.
    pub(super) is_broken: bool,
}

impl<'de, 't> Deserializer<'de, 't> {
    #[inline]
    pub(super) fn new(json: &'t str, lender: Lender<'de, 't>, max_depth: usize) -> Self {
        let (cursor, buffer) = (Cursor::new(json), Buffer::default());
        Self { cursor, lender, buffer, place: 0, depth: 0, max_depth, is_broken: false }
    }

    /// Reads the whole text. Unless it [`is_broken`](Self::is_broken), a value shows it to be valid.
    #[inline]
    pub(super) fn read<T: Deserialize<'de>>(&mut self) -> Result<T> {
        self.cursor.peek();
        let start = self.cursor.offset();
        self.place = start;
        let value = T::deserialize(&mut *self)?;
        self.end_value(start, 0)?;
        if self.cursor.peek().is_some() { Err(self.broken()) } else { Ok(value) }
    }

    /// Passes the value at `start` and `depth` if its type left it unread, or gave up inside it.
    #[inline(always)]
    pub(super) fn end_value(&mut self, start: usize, depth: usize) -> Result<()> {
        if self.cursor.offset() != start && self.depth == depth {
            return Ok(());
        }
        self.skip_from(start, depth)
    }

    #[cold]
    fn skip_from(&mut self, start: usize, depth: usize) -> Result<()> {
        self.cursor.go_back(start);
        self.depth = depth;
        self.skip()
    }

    #[cold]
    pub(super) fn broken(&mut self) -> Fault {
        self.is_broken = true;
        // Text that is not JSON goes to the parser, so only a type's own mistake shows these words.
        Fault::custom("the type did not read whole values")
    }

    #[inline]
    fn skip(&mut self) -> Result<()> {
        let skipped = self.cursor.skip(self.max_depth - self.depth, &mut self.buffer);
        skipped.ok_or_else(|| self.broken())
    }

    /// Has `visit` take the children of the container that opens here.
    #[inline(always)]
    fn container<const CLOSER: u8, T>(
        &mut self,
        visit: impl FnOnce(&mut Children<'_, 'de, 't, CLOSER>) -> Result<T>,
    ) -> Result<T> {
        if self.depth >= self.max_depth.min(Options::DEFAULT_MAX_DEPTH) {
            return Err(self.too_deep());
        }
        let mut children = Children::open(self);
        let value = visit(&mut children)?;
        children.close()?;
        Ok(value)
    }

    #[cold]
    fn too_deep(&self) -> Fault {
        let problem = format!("a typed value cannot nest deeper than {} levels", self.depth);
        Fault::new(ErrorKind::Depth, problem)
    }

    /// Reads a key, and sets `value` to where its value starts.
    #[inline]
    pub(super) fn key(&mut self, value: &mut Option<usize>) -> Result<Text<'de, '_>> {
        if self.cursor.peek() != Some(b'"') {
            return Err(self.broken());
        }
        self.place = self.cursor.offset();
        let body = self.cursor.key(&mut self.buffer);
        self.cursor.peek();
        *value = Some(self.cursor.offset());
        self.text(body)
    }

    #[inline]
    fn string(&mut self) -> Result<Text<'de, '_>> {
        let body = self.cursor.string(&mut self.buffer);
        self.text(body)
    }

    #[inline(always)]
    fn text(&mut self, body: Option<Body>) -> Result<Text<'de, '_>> {
        match body {
            Some(Body::Plain(span)) => Ok(self.lend(span)),
            Some(Body::Unescaped) => Ok(Text::Passing(self.buffer.text())),
            Some(Body::LoneSurrogate) => {
                Err(Fault::custom("a string has half of a surrogate pair"))
            }
            Some(Body::Cut) | None => Err(self.broken()),
        }
    }

    #[inline(always)]
    fn lend(&self, span: Range<usize>) -> Text<'de, 't> {
        match self.lender {
            Lender::Text(input) => Text::Lent(&input[span]),
            Lender::Other(find) => {
                find(span.clone()).map_or(Text::Passing(&self.cursor.text()[span]), Text::Lent)
            }
        }
    }

    #[inline]
    fn literal(&mut self) -> Result<Option<bool>> {
        self.cursor.literal().ok_or_else(|| self.broken())
    }

    /// Visits a number. `narrow` rounds a float, given its spelling too, to the caller's type.
    #[inline]
    fn number<V: Visitor<'de>>(
        &mut self,
        visitor: V,
        narrow: impl Fn(f64, &[u8]) -> f64,
    ) -> Result<V::Value> {
        if !matches!(self.cursor.first(), Some(b'-' | b'0'..=b'9')) {
            return Err(self.mismatch(&visitor));
        }
        let start = self.cursor.offset();
        let float = match self.read_number() {
            Some(Number::Unsigned(value)) => return visitor.visit_u64(value),
            Some(Number::Negative(value)) => return visitor.visit_i64(value),
            Some(Number::Float(value)) => value,
            Some(Number::Spelled(text)) => text.parse().unwrap_or(f64::INFINITY),
            None => return Err(self.broken()),
        };
        let float = narrow(float, &self.cursor.text().as_bytes()[start..self.cursor.offset()]);
        if float.is_finite() { visitor.visit_f64(float) } else { Err(out_of_range()) }
    }

    /// One copy of the code serves every type.
    #[inline(never)]
    fn read_number(&mut self) -> Option<Number<'t>> {
        self.cursor.number()
    }

    /// Reads an integer that may be wider than 64 bits.
    fn wide<T: std::str::FromStr>(&mut self, expected: &dyn Expected) -> Result<T> {
        let mut ahead = self.cursor;
        let digits = ahead.number_text().filter(|text| !text.contains(['.', 'e', 'E']));
        let digits = digits.ok_or_else(|| self.mismatch(expected))?;
        self.cursor = ahead;
        digits.parse().map_err(|_| out_of_range())
    }

    fn raw<V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        let start = self.cursor.offset();
        self.skip()?;
        let member = (RAW_VALUE, self.lend(start..self.cursor.offset()));
        visitor.visit_map(MapDeserializer::new(std::iter::once(member)))
    }

    /// The fault that the next value is not what was `expected`.
    #[cold]
    fn mismatch(&mut self, expected: &dyn Expected) -> Fault {
        struct Refusal<'a>(&'a dyn Expected);

        impl Visitor<'_> for Refusal<'_> {
            type Value = std::convert::Infallible;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }

        let Err(fault) = de::Deserializer::deserialize_any(self, Refusal(expected));
        fault
    }
}

/// Rounding twice can only go wrong where the first gives a tie, which has these low bits clear.
#[inline]
fn nearest_f32(float: f64, spelling: &[u8]) -> f32 {
    let may_tie = float.to_bits().trailing_zeros() >= 28 && f64::from(float as f32) != float;
    let parse = || str::from_utf8(spelling).ok()?.parse().ok();
    may_tie.then(parse).flatten().unwrap_or(float as f32)
}

#[cold]
fn out_of_range() -> Fault {
    Fault::custom("number out of range")
}

/// Methods that do the same as `$target`.
macro_rules! same_as {
    ($target:ident: $($method:ident($($unused:ty),*))+) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value> {
            self.$target(visitor)
        }
    )+};
}

impl<'de> de::Deserializer<'de> for &mut Deserializer<'de, '_> {
    type Error = Fault;

    same_as!(deserialize_f64: deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64());
    same_as!(deserialize_f64: deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64());
    same_as!(deserialize_str: deserialize_char() deserialize_string() deserialize_identifier());
    same_as!(deserialize_bytes: deserialize_byte_buf());
    same_as!(deserialize_unit: deserialize_unit_struct(&'static str));
    same_as!(deserialize_seq: deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize));

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.cursor.first() {
            Some(b'"') => self.deserialize_str(visitor),
            Some(b'{') => self.deserialize_map(visitor),
            Some(b'[') => self.deserialize_seq(visitor),
            Some(b'-' | b'0'..=b'9') if KEEPS_DIGITS => {
                let number = self.cursor.number_text().and_then(number_value);
                number.ok_or_else(|| self.broken())?.deserialize_any(visitor).map_err(Fault::custom)
            }
            Some(b'-' | b'0'..=b'9') => self.deserialize_f64(visitor),
            Some(b't' | b'f') => self.deserialize_bool(visitor),
            Some(b'n') => self.deserialize_unit(visitor),
            _ => Err(self.broken()),
        }
    }

    #[inline]
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.number(visitor, |float, _| float)
    }

    #[inline]
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.number(visitor, |float, spelling| nearest_f32(float, spelling).into())
    }

    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.wide(&visitor).and_then(|value| visitor.visit_i128(value))
    }

    fn deserialize_u128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.wide(&visitor).and_then(|value| visitor.visit_u128(value))
    }

    #[inline]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.cursor.first() {
            Some(b't' | b'f') => visitor.visit_bool(self.literal()? == Some(true)),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    #[inline]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.cursor.first() {
            Some(b'n') => self.literal().and_then(|_| visitor.visit_unit()),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.cursor.first() {
            Some(b'n') => self.literal().and_then(|_| visitor.visit_none()),
            _ => visitor.visit_some(self),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.cursor.first() {
            Some(b'"') => self.string()?.deserialize_any(visitor),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.cursor.first() {
            Some(b'"') => self.string()?.deserialize_bytes(visitor),
            _ => self.deserialize_seq(visitor),
        }
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.cursor.first() {
            Some(b'[') => self.container::<b']', _>(|elements| visitor.visit_seq(elements)),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    #[inline]
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.cursor.first() {
            Some(b'{') => self.container::<b'}', _>(|members| visitor.visit_map(members)),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.cursor.first() {
            Some(b'[') => self.deserialize_seq(visitor),
            _ => self.deserialize_map(visitor),
        }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        if name == RAW_VALUE { self.raw(visitor) } else { visitor.visit_newtype_struct(self) }
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.cursor.first() {
            Some(b'"') => self.string()?.deserialize_enum(name, variants, visitor),
            Some(b'{') => self.container(|members| visitor.visit_enum(Variant(members))),
            _ => Err(self.mismatch(&visitor)),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.skip().and_then(|()| visitor.visit_unit())
    }
}
