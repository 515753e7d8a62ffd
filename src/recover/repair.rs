//! Takes a model's corrected arguments, by a diff of our own.

use super::draft::{Draft, admit};
use super::fill::{MAX_SUPPLIED, too_many};
use super::node::{Node, by_key};
use super::{Change, ConcernKind, Filled, Request};
use crate::check::Defect;
use crate::check::pointer::{self, child, within};
use crate::check::shape::Shape;

/// The draft with the corrections in it. The error is for the model.
pub(super) fn apply(
    base: &Draft,
    request: &Request,
    shape: &Shape<'_>,
    defects: &[Defect],
    corrected: &Node,
) -> Result<Draft, String> {
    let mut diff = Diff { request, shape, defects, out: base.clone() };
    let arguments = diff.value("", Some(&base.arguments), Some(corrected))?;
    diff.out.arguments = arguments.unwrap_or_default();
    Ok(diff.out)
}

struct Diff<'a> {
    request: &'a Request,
    shape: &'a Shape<'a>,
    defects: &'a [Defect],
    out: Draft,
}

impl Diff<'_> {
    /// What stands at `path` afterwards. Whatever is unchanged keeps its spelling and its order.
    fn value(
        &mut self,
        path: &str,
        old: Option<&Node>,
        new: Option<&Node>,
    ) -> Result<Option<Node>, String> {
        let given = new.filter(|new| !new.is_null());
        if self.request.is_bound(path) {
            if given.zip(old).is_some_and(|(new, old)| !new.repeats(old)) {
                self.out.concern(
                    ConcernKind::Pinned,
                    path,
                    "the model tried to change a bound value",
                );
            }
            return Ok(old.cloned());
        }
        match (old, given) {
            (Some(Node::Object(old)), Some(Node::Object(new))) => {
                let (before, after) = (by_key(old), by_key(new));
                let added = new.iter().filter(|(key, _)| !before.contains_key(&**key));
                let mut members = Vec::new();
                for (key, _) in old.iter().chain(added) {
                    let (old, new) = (before.get(&**key).copied(), after.get(&**key).copied());
                    members.extend(
                        self.value(&child(path, key), old, new)?.map(|node| (key.clone(), node)),
                    );
                }
                Ok(Some(Node::Object(members)))
            }
            (Some(Node::Array(old)), Some(Node::Array(new))) => {
                self.elements(path, old, new).map(Some)
            }
            (Some(old), Some(new)) if new.repeats(old) => Ok(Some(old.clone())),
            (_, Some(new)) => {
                admit(self.shape, path, new)?;
                self.change(path, old, Some(new))
            }
            (None, None) => Ok(None),
            (Some(Node::Null), None) if new.is_some() || !self.may_remove(path) => Ok(old.cloned()),
            (Some(_), None) => self.remove(path, old),
        }
    }

    fn elements(&mut self, path: &str, old: &[Node], new: &[Node]) -> Result<Node, String> {
        let (mut items, mut rest) = (Vec::new(), new);
        for index in 0..old.len().max(new.len()) {
            let path = format!("{path}/{index}");
            // In a shorter array, an element that does not come next is one that was removed.
            let is_short = rest.len() < old.len().saturating_sub(index);
            if is_short && !rest.first().is_some_and(|next| next.repeats(&old[index])) {
                items.extend(self.value(&path, old.get(index), None)?);
            } else if let Some((next, after)) = rest.split_first() {
                items.extend(self.value(&path, old.get(index), Some(next))?);
                rest = after;
            }
        }
        Ok(Node::Array(items))
    }

    fn may_remove(&self, path: &str) -> bool {
        self.defects.iter().flat_map(|defect| &defect.removable).any(|outer| within(path, outer))
    }

    fn remove(&mut self, path: &str, old: Option<&Node>) -> Result<Option<Node>, String> {
        if !self.may_remove(path) {
            let path = pointer::name(path);
            return Err(format!(
                "{path} was removed, which no rule calls for; give all the arguments"
            ));
        }
        // A strict schema wants every member, and spells a missing one as `null`.
        let key = pointer::keys(path).last().unwrap_or_default();
        let is_required = self.shape.at(pointer::parent(path)).requires(&key);
        self.change(path, old, is_required.then_some(&Node::Null))
    }

    fn change(
        &mut self,
        path: &str,
        old: Option<&Node>,
        new: Option<&Node>,
    ) -> Result<Option<Node>, String> {
        if self.out.changes.len() == MAX_SUPPLIED {
            return Err(too_many());
        }
        if let Some(bind) = self.request.binds.iter().find(|bind| within(&bind.path, path)) {
            return Err(format!("{} is set by the application, and must stay", bind.path));
        }
        let (from, to) = (old.map(Node::to_string), new.map(Node::to_string));
        self.out.filled.retain(|filled| !within(&filled.path, path));
        if let Some(value) = to.clone().filter(|to| to != "null") {
            self.out.filled.push(Filled { path: path.into(), value, found: false });
        }
        self.out.changes.push(Change { path: path.into(), from, to });
        Ok(new.cloned())
    }
}
