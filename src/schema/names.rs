//! Member names as numbers, so that a completion copies none until it is reported.

use crate::json::{ToJson, needs_escapes, pointer, push_escaped};
use crate::scan::{append, starts_with};
use std::sync::Arc;

/// Every member name of a guide, end to end. Cheap to clone.
#[derive(Clone, Debug)]
pub(crate) struct Names(Arc<str>);

/// Where a name is in its [`Names`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct NameSpan {
    start: usize,
    len: usize,
    /// It is spelled the same in a JSON string and in a pointer, as nearly every name is.
    is_plain: bool,
}

/// A [`NameSpan`] in a third of the room, for where cache misses count.
#[derive(Clone, Copy, Debug)]
pub(super) struct SmallSpan(u32, u16, bool);

impl NameSpan {
    pub(super) fn small(self) -> Option<SmallSpan> {
        Some(SmallSpan(self.start.try_into().ok()?, self.len.try_into().ok()?, self.is_plain))
    }
}

impl SmallSpan {
    #[inline(always)]
    pub(super) fn full(self) -> NameSpan {
        NameSpan { start: self.0 as usize, len: self.1.into(), is_plain: self.2 }
    }
}

/// A member name that the schema mentions.
#[derive(Clone, Copy)]
pub(crate) struct Name<'a> {
    pub(crate) span: NameSpan,
    pub(crate) text: &'a str,
}

impl Names {
    /// Joins `names`, and gives the span of each.
    pub(super) fn join(names: &[String]) -> (Self, Box<[NameSpan]>) {
        let mut end = 0;
        let spans = names.iter().map(|name| {
            let is_plain = !needs_escapes(name) && !name.contains(['~', '/']);
            end += name.len();
            NameSpan { start: end - name.len(), len: name.len(), is_plain }
        });
        (Self(names.concat().into()), spans.collect())
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn get(&self, span: NameSpan) -> Name<'_> {
        Name { span, text: &self.0[span.start..span.start + span.len] }
    }

    /// The length of all the names together.
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// The length with its quotes of the JSON string that starts `json`, if that is the name at
    /// `span` without escapes.
    #[inline(always)]
    pub(super) fn quoted_len(&self, span: NameSpan, json: &[u8]) -> Option<usize> {
        let [_, body @ .., b'"'] = json.get(..span.len + 2)? else { return None };
        let name = self.0.as_bytes().get(span.start..span.start + span.len)?;
        (span.is_plain && starts_with(body, name)).then_some(span.len + 2)
    }
}

impl Name<'_> {
    /// Appends all but the first `len` bytes, as the body of a JSON string.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(crate) fn push_rest(self, out: &mut String, len: usize) {
        let rest = &self.text[len..];
        if self.span.is_plain { append(out, rest) } else { push_escaped(out, rest) }
    }

    /// Extends a JSON Pointer by the name, and says whether that surely needs no escapes in JSON.
    #[inline(always)]
    pub(crate) fn push_to(self, path: &mut String) -> bool {
        if self.span.is_plain {
            path.push('/');
            append(path, self.text);
        } else {
            pointer::push_key(path, self.text);
        }
        self.span.is_plain
    }
}

impl ToJson for Name<'_> {
    #[inline(always)]
    fn write(&self, out: &mut String) {
        out.push('"');
        self.push_rest(out, 0);
        out.push('"');
    }
}
