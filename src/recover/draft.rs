//! The arguments as they stand at one point of a recovery, and how they came to be so.

use super::node::Node;
use super::{Change, Concern, ConcernKind, Filled, Request};
use crate::check::shape::Shape;
use crate::check::{Gaps, Received, pointer};
use crate::parse::LISTED;
use crate::{InferredBy, Open, Unknown};

#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    pub(super) arguments: Node,
    pub(super) gaps: Gaps,
    /// The token at the cut, if there is one, is a number.
    pub(super) cut_number: bool,
    /// The container in which the cut fell after a comma or in a key, so that more was to come.
    pub(super) interrupted: Option<String>,
    /// The values that were unknown at first. The model chose neither their keys nor their start.
    pub(super) asked: Vec<Unknown>,
    pub(super) filled: Vec<Filled>,
    pub(super) ruled_out: Vec<String>,
    pub(super) changes: Vec<Change>,
    pub(super) concerns: Vec<Concern>,
    /// A model's answer went into it.
    pub(super) answered: bool,
}

impl Draft {
    pub(super) fn of(received: &Received, text: &[u8]) -> Self {
        let recovery = received.innermost();
        let whole = Node::parse(recovery.json());
        let arguments = match whole.get(&received.prefix) {
            _ if received.prefix.is_empty() => whole,
            Some(arguments) if arguments.as_str() != Some("") => arguments.clone(),
            _ => Node::Object(Vec::new()),
        };
        let text = received.inner.as_ref().map_or(text, |inner| inner.0.as_bytes());
        let around = recovery.cut_offset().and_then(|offset| text.split_at_checked(offset));
        let (before, token) = around.unwrap_or_default();
        let begun = match before.trim_ascii_end().last() {
            Some(b',') => true,
            Some(b'{') => !token.trim_ascii().is_empty(),
            _ => false,
        };
        let gaps = received.gaps.clone();
        let inferred = received.inferred();
        let innermost = gaps.open.iter().map(|open| &open.path).max_by_key(|path| path.len());
        let interrupted = innermost.filter(|container| {
            let unknown = gaps.unknown.iter().map(|unknown| &unknown.path);
            let forced = inferred.iter().map(|inferred| &inferred.path);
            begun && !unknown.chain(forced).any(|path| pointer::within(path, container))
        });
        Self {
            cut_number: matches!(token.first(), Some(b'-' | b'0'..=b'9')),
            interrupted: interrupted.cloned(),
            asked: gaps.unknown.clone(),
            arguments,
            gaps,
            ..Self::default()
        }
    }

    /// Whether any value, or any part of one, came from the text.
    pub(super) fn captured_any(&self, received: &Received) -> bool {
        let mut unreceived = received.inferred();
        unreceived.retain(|entry| matches!(entry.by, InferredBy::Const | InferredBy::Default));
        let mut any = self.gaps.unknown.iter().any(|unknown| {
            !unknown.path.is_empty() && unknown.raw.as_ref().is_some_and(|raw| !raw.is_empty())
        });
        self.arguments.leaves("", &mut |path, _| {
            any = any
                || !(self.gaps.is_unknown(path)
                    || self.gaps.is_open(path)
                    || unreceived.iter().any(|entry| pointer::within(path, &entry.path)));
        });
        any
    }

    /// Puts the application's values in, and takes them out of the gaps.
    pub(super) fn bind(&mut self, request: &Request, shape: &Shape<'_>) -> Result<(), Concern> {
        for bind in &request.binds {
            let (path, value) = (&*bind.path, bind.value(shape));
            let no_place = || {
                Concern::at(ConcernKind::Unrecoverable, path, "the call has no place to bind it")
            };
            let place = self.arguments.place(path).ok_or_else(no_place)?;
            if !place.is_null() && !self.gaps.touches(path) && !place.repeats(&value) {
                let problem = "the call had another value than the bound one";
                self.concerns.push(Concern::at(ConcernKind::Pinned, path, problem));
            }
            *place = value;
            let Gaps { unknown, open, .. } = &mut self.gaps;
            open.retain_mut(|open| {
                let listed = open.may_lack.len();
                open.may_lack.retain(|key| pointer::child(&open.path, key) != path);
                let filled = listed == 1 && open.may_lack.is_empty();
                // A key that was cut may have been this one.
                !(pointer::within(&open.path, path) || filled && shape.at(&open.path).is_closed())
            });
            for outer in unknown.extract_if(.., |unknown| pointer::overlap(&unknown.path, path)) {
                if !pointer::within(&outer.path, path) {
                    open.push(Open { path: outer.path, may_lack: Vec::new() });
                }
            }
        }
        Ok(())
    }

    pub(super) fn concern(&mut self, kind: ConcernKind, path: &str, predicate: &str) {
        if self.concerns.len() < LISTED || self.concerns.iter().all(|listed| listed.kind != kind) {
            self.concerns.push(Concern::at(kind, path, predicate));
        }
    }

    /// The paths that may have been lost: declared members, or else whole containers.
    pub(super) fn lost(&self) -> Vec<String> {
        let paths = |open: &Open| match open.may_lack.len() {
            0 | LISTED => vec![open.path.clone()],
            _ => open.may_lack.iter().map(|key| pointer::child(&open.path, key)).collect(),
        };
        self.gaps.open.iter().flat_map(paths).collect()
    }
}

/// Refuses a member of `value`, at `path`, that the schema does not have.
pub(super) fn admit(shape: &Shape<'_>, path: &str, value: &Node) -> Result<(), String> {
    let holder = shape.at(pointer::parent(path));
    let fits =
        |key: &str| holder.admits(key) || holder.has("items") && pointer::index(key).is_some();
    if pointer::keys(path).last().is_some_and(|key| !fits(&key)) {
        return Err(outside(path));
    }
    admit_children(&shape.at(path), path, value)
}

fn admit_children(shape: &Shape<'_>, path: &str, value: &Node) -> Result<(), String> {
    value.children().into_iter().try_for_each(|(key, child)| {
        let path = pointer::child(path, &key);
        if matches!(value, Node::Object(_)) && !shape.admits(&key) {
            return Err(outside(&path));
        }
        admit_children(&shape.child(&key), &path, child)
    })
}

fn outside(path: &str) -> String {
    format!("{} is not in the tool's schema; leave it out", pointer::name(path))
}
