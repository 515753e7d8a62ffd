//! Text to another language's objects, in one pass over its tokens.

use crate::json::{Body, Cursor};
use crate::options::{Cut, Options};
use crate::scan::{FAST_PATHS, utf8_prefix};

pub use crate::json::{Buffer, Number};

/// The walk recurses, and a host's thread may have a small stack.
const MAX_DEPTH: usize = 200;
/// Damage near the end of an input wastes the walk up to it, and this bounds the loss.
const MAX_INPUT: usize = 4 << 20;

/// Makes the objects. A method that gives `None` ends the walk.
pub trait Build {
    /// Any object.
    type Value;

    /// `true` or `false`, or else `null`.
    fn literal(&mut self, literal: Option<bool>) -> Self::Value;
    /// A number.
    fn number(&mut self, number: Number<'_>) -> Option<Self::Value>;
    /// A string value.
    fn string(&mut self, text: &str) -> Option<Self::Value>;
    /// A key.
    fn key(&mut self, text: &str) -> Option<Self::Value>;
    /// An object with no members yet.
    fn object(&mut self) -> Option<Self::Value>;
    /// Sets a member of an [`object`](Self::object).
    fn insert(
        &mut self,
        object: &mut Self::Value,
        key: Self::Value,
        value: Self::Value,
    ) -> Option<()>;
    /// Keeps an element for its [`array`](Self::array).
    fn push(&mut self, element: Self::Value);
    /// An array that takes the last `len` elements.
    fn array(&mut self, len: usize) -> Option<Self::Value>;
}

/// A text to build a value from.
#[derive(Clone, Copy, Debug)]
pub struct Source<'t> {
    text: &'t str,
    may_be_cut: bool,
    keeps_cut_string: bool,
}

impl<'t> Source<'t> {
    /// Valid JSON.
    #[inline]
    pub fn json(text: &'t str) -> Self {
        Self { text, may_be_cut: false, keeps_cut_string: false }
    }

    /// A fast path for an input that the parser has not seen, and that may be cut. If it gives a
    /// value, that is the one of [`Options::repair`], and has no guess.
    #[inline(always)]
    pub fn unparsed(input: &'t [u8], options: &Options) -> Option<Self> {
        // Every option is named, so that a new one cannot be overlooked. Three act only with a schema.
        let Options {
            syntax,
            schema,
            cut,
            ended,
            require,
            use_defaults: _,
            coerce: _,
            proposals: _,
        } = options;
        let is_plain = schema.is_none()
            && require.is_none()
            && !ended
            && matches!(cut, Cut::Null | Cut::Keep)
            && !syntax.ignore_final_newline
            && syntax.max_depth >= MAX_DEPTH
            && input.len() <= syntax.max_size.min(MAX_INPUT);
        if !(FAST_PATHS && is_plain && matches!(input, [b'{' | b'[', ..])) {
            return None;
        }
        let text = Some(utf8_prefix(input)).filter(|text| text.len() == input.len())?;
        Some(Self { text, may_be_cut: true, keeps_cut_string: *cut == Cut::Keep })
    }

    /// Its length in bytes.
    #[inline]
    pub fn size(self) -> usize {
        self.text.len()
    }

    /// Its value. `None` if it is no prefix of valid JSON, has a lone surrogate, or nests very deep.
    #[inline]
    pub fn build<B: Build>(self, builder: B, buffer: &mut Buffer) -> Option<B::Value> {
        let Self { text, may_be_cut, keeps_cut_string } = self;
        let mut walk = Walk { builder, buffer, keeps_cut_string, is_cut: false, is_lost: false };
        let mut cursor = Cursor::new(text);
        walk.value(&mut cursor, 0)
            .filter(|_| cursor.peek().is_none() && (may_be_cut || !walk.is_cut))
    }
}

struct Walk<'a, B> {
    builder: B,
    buffer: &'a mut Buffer,
    keeps_cut_string: bool,
    is_cut: bool,
    /// The text ended before the latest value was whole, which is why there is none.
    is_lost: bool,
}

impl<B: Build> Walk<'_, B> {
    #[inline(always)]
    fn value(&mut self, cursor: &mut Cursor<'_>, depth: usize) -> Option<B::Value> {
        match cursor.peek() {
            Some(b'"') => match cursor.string(self.buffer)? {
                Body::Plain(span) => self.builder.string(cursor.text().get(span)?),
                Body::Cut if !self.keeps_cut_string => self.lose(),
                Body::Unescaped | Body::Cut => self.builder.string(self.buffer.text()),
                Body::LoneSurrogate => None,
            },
            Some(opener @ (b'{' | b'[')) if depth < MAX_DEPTH => {
                // A cursor whose address is never taken stays in registers.
                let mut inside = *cursor;
                inside.advance();
                let container = if opener == b'{' { Self::object } else { Self::array };
                let value = container(self, &mut inside, depth + 1);
                cursor.catch_up(inside);
                value
            }
            Some(b'-' | b'0'..=b'9') => match cursor.number() {
                // More digits may have followed.
                _ if cursor.first().is_none() && depth > 0 => self.lose(),
                number => self.builder.number(number?),
            },
            Some(_) => {
                let literal =
                    cursor.literal().or_else(|| cursor.cut_literal().filter(|_| depth > 0));
                Some(self.builder.literal(literal?))
            }
            None => self.lose(),
        }
    }

    #[inline(always)]
    fn lose(&mut self) -> Option<B::Value> {
        (self.is_cut, self.is_lost) = (true, true);
        None
    }

    #[inline(never)]
    fn object(&mut self, outer: &mut Cursor<'_>, depth: usize) -> Option<B::Value> {
        let (mut cursor, mut object) = (*outer, self.builder.object()?);
        let mut has_next = !cursor.eat(b'}');
        while has_next {
            let body = match cursor.peek() {
                Some(b'"') => cursor.key(self.buffer)?,
                Some(_) => return None,
                None => Body::Cut,
            };
            let key = match body {
                Body::Plain(span) => self.builder.key(cursor.text().get(span)?)?,
                Body::Unescaped => self.builder.key(self.buffer.text())?,
                Body::LoneSurrogate => return None,
                Body::Cut => {
                    self.is_cut = true;
                    break;
                }
            };
            let value = match self.value(&mut cursor, depth) {
                None if std::mem::take(&mut self.is_lost) => self.builder.literal(None),
                value => value?,
            };
            self.builder.insert(&mut object, key, value)?;
            has_next = self.goes_on(&mut cursor, b'}')?;
        }
        outer.catch_up(cursor);
        Some(object)
    }

    #[inline(never)]
    fn array(&mut self, outer: &mut Cursor<'_>, depth: usize) -> Option<B::Value> {
        let (mut cursor, mut len) = (*outer, 0);
        let mut has_next = !cursor.eat(b']');
        while has_next {
            let element = match self.value(&mut cursor, depth) {
                None if std::mem::take(&mut self.is_lost) => break,
                element => element?,
            };
            self.builder.push(element);
            (has_next, len) = (self.goes_on(&mut cursor, b']')?, len + 1);
        }
        outer.catch_up(cursor);
        self.builder.array(len)
    }

    /// Reads what follows a child, and says whether it is a comma. The end of the text closes too.
    #[inline(always)]
    fn goes_on(&mut self, cursor: &mut Cursor<'_>, closer: u8) -> Option<bool> {
        let Some(next) = cursor.peek() else {
            self.is_cut = true;
            return Some(false);
        };
        cursor.advance();
        (next == b',' || next == closer).then_some(next == b',')
    }
}
