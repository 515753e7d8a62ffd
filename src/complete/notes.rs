//! Reads a recovery's plan as entries of a report, without building their paths or copying names.

use super::remarks::{Fate, Remark};
use super::{InferredBy, Reason, Recovery};
use crate::json::{pointer, push_escaped, unescape};
use crate::parse::Frame;
use crate::schema::{Candidates, Name, NameSpan};
use std::borrow::Cow;

/// A place in the value: the child of each of `frames` in turn, and then `child`.
#[derive(Clone, Copy)]
pub(super) struct Location<'a> {
    pub(super) recovery: &'a Recovery,
    pub(super) frames: &'a [Frame],
    pub(super) child: Child,
}

/// A child that the received text does not name.
#[derive(Clone, Copy)]
pub(super) enum Child {
    None,
    Member(NameSpan),
    Element(usize),
}

impl Location<'_> {
    /// Appends its JSON Pointer, and says whether that surely needs no escapes in JSON.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn push_to(self, path: &mut String) -> bool {
        let mut is_plain = true;
        for frame in self.frames {
            match frame.push_to(path, self.recovery.received(frame.key)) {
                Some(plain) => is_plain &= plain,
                // A repair inside a cut key belongs to the object.
                None => break,
            }
        }
        match self.child {
            Child::None => {}
            Child::Member(span) => {
                is_plain &= self.recovery.name(span).is_none_or(|name| name.push_to(path))
            }
            Child::Element(index) => pointer::push_index(path, index),
        }
        is_plain
    }

    /// Appends its JSON Pointer as the body of a JSON string.
    #[inline(always)]
    pub(super) fn push_escaped(self, out: &mut String) {
        // The root is the usual open container.
        if !(self.frames.is_empty() && matches!(self.child, Child::None)) {
            self.push_steps(out);
        }
    }

    #[inline(never)]
    fn push_steps(&self, out: &mut String) {
        // The pointer is built in place, and taken out again only if it may need escapes.
        let start = out.len();
        if !self.push_to(out) {
            let path = out.split_off(start);
            push_escaped(out, &path);
        }
    }
}

/// A value that was not received whole.
pub(super) struct NotedValue<'a> {
    pub(super) at: Location<'a>,
    pub(super) fate: Fate,
    pub(super) candidates: Option<&'a Candidates>,
}

impl<'a> NotedValue<'a> {
    /// What was received of it, decoded if it is a string.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn raw(&self) -> Option<Cow<'a, str>> {
        let recovery = self.at.recovery;
        let is_cut = matches!(self.fate, Fate::Unknown(Reason::Cut));
        let start = recovery.parts.plan.raw;
        is_cut.then(|| match recovery.parts.plan.is_string {
            true => unescape(recovery.received(start)),
            false => recovery.received(start).into(),
        })
    }
}

impl Recovery {
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn name(&self, span: NameSpan) -> Option<Name<'_>> {
        Some(self.parts.names.as_ref()?.get(span))
    }

    #[inline]
    fn location<'a>(&'a self, depth: usize, child: Child) -> Location<'a> {
        Location { recovery: self, frames: &self.stack()[..depth], child }
    }

    /// Visits the values that are unknown or inferred, from the cut outward.
    #[inline(always)]
    pub(super) fn each_noted_value<'a>(&'a self, mut visit: impl FnMut(NotedValue<'a>)) {
        let plan = &self.parts.plan;
        let mut next = plan.token.map(|fate| (self.stack().len(), Child::None, fate));
        let (mut remarks, mut candidates) = (plan.remarks.iter(), plan.candidates.as_ref());
        loop {
            if let Some((depth, child, fate)) = next {
                visit(NotedValue {
                    at: self.location(depth, child),
                    fate,
                    candidates: candidates.take(),
                });
            }
            let Some(&(depth, remark)) = remarks.next() else { return };
            next = match remark {
                Remark::Member(span, fate) => Some((depth, Child::Member(span), fate)),
                Remark::Element(index) => {
                    Some((depth, Child::Element(index), Fate::Inferred(InferredBy::Const)))
                }
                Remark::MayLack(_) | Remark::Open => None,
            };
        }
    }

    /// The containers that may have had more, outermost first, each with the members it may lack.
    #[inline]
    pub(super) fn open_containers(
        &self,
    ) -> impl Iterator<Item = (Location<'_>, impl Iterator<Item = Name<'_>> + Clone)> + Clone {
        let mut inner = &self.parts.plan.remarks[..];
        (0..self.stack().len()).filter_map(move |depth| {
            let start = inner.iter().rposition(|remark| remark.0 > depth).map_or(0, |at| at + 1);
            let own;
            (inner, own) = inner.split_at(start);
            let may_lack = own.iter().filter_map(move |remark| match remark.1 {
                Remark::MayLack(span) => self.name(span),
                _ => None,
            });
            let is_open = self.parts.plan.all_open || matches!(own.last(), Some((_, Remark::Open)));
            is_open.then(|| (self.location(depth, Child::None), may_lack))
        })
    }
}
