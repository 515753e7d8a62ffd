//! Takes a model's corrected arguments, by a diff of our own.

use super::answer::{MAX_KEYS, unkeyed};
use super::case::{Case, admit};
use super::draft::Draft;
use super::entries::{Change, ConcernKind};
use super::tree::{Container, Node, Origin};
use crate::check::Defect;
use crate::check::text::place;
use crate::json::pointer::{self, child, within};
use crate::json::{Json, Tape, ToJson, repeats};
use std::collections::{HashMap, HashSet};

/// What stands at a path after the repair, if anything does. The error is for the model.
type Repaired = Result<Option<Node>, String>;

/// The draft with the corrections in it, unless the model could tell none. `corrected` may leave out
/// the arguments that stay, unless it `is_all` of them. The error is for the model.
pub(super) fn apply(
    case: &Case,
    base: &Draft,
    defects: &[Defect],
    corrected: Json<'_>,
    is_all: bool,
) -> Result<Option<Draft>, String> {
    let is_list = base.root.to_json().starts_with('[');
    let list = unkeyed(case, &base.root, corrected).filter(|value| is_list && value.is_array());
    let corrected = list
        .or(corrected.is_object().then_some(corrected))
        .ok_or("the reply must be one JSON object")?;
    let mut diff = Diff { case, defects, is_all, cannot_tell: false, out: base.clone() };
    if let Some(root) = diff.value("", Some(base.root.clone()), Some(corrected))? {
        diff.out.root = root;
    }
    Ok((!diff.cannot_tell || diff.out.changes.len() > base.changes.len()).then_some(diff.out))
}

struct Diff<'a> {
    case: &'a Case,
    defects: &'a [Defect],
    is_all: bool,
    /// The model gave `null` for an argument that must have a value.
    cannot_tell: bool,
    out: Draft,
}

fn is_repeated(node: &Node, given: Json<'_>) -> bool {
    repeats(given, Tape::new(&node.to_json()).root())
}

impl Diff<'_> {
    /// Whatever is unchanged keeps its spelling and its order.
    fn value(&mut self, path: &str, mut old: Option<Node>, new: Option<Json<'_>>) -> Repaired {
        let Some(given) = new.filter(|new| !new.is_null()) else {
            return self.absent(path, old, new.is_some());
        };
        if let Some(node) = &mut old {
            if is_repeated(node, given) {
                return Ok(old);
            } else if node.origin == Origin::Bound {
                let problem = "the model tried to change a bound value";
                self.out.concerns.add(ConcernKind::Pinned, path, problem);
                return Ok(old);
            }
            if let Some(own) =
                node.expand().filter(|own| given.is_container() && own.is_array == given.is_array())
            {
                if own.is_array {
                    self.elements(path, own, given)?
                } else {
                    self.members(path, own, given)?
                }
                return Ok(old);
            }
        }
        admit(&self.case.schema(), path, given)?;
        self.change(path, old, Some(given))
    }

    /// The model left the value out, or gave `null` for it.
    fn absent(&mut self, path: &str, old: Option<Node>, is_null: bool) -> Repaired {
        let may_remove = self
            .defects
            .iter()
            .flat_map(|defect| &defect.removable)
            .any(|outer| within(path, outer));
        if self.case.request.is_bound(path) {
            return Ok(old);
        } else if !self.is_all && pointer::parent(path).is_empty() && !may_remove {
            self.cannot_tell |= is_null;
            return Ok(old);
        } else if old.as_ref().is_none_or(|old| old.to_json() == "null" && (is_null || !may_remove))
        {
            return Ok(old);
        } else if !may_remove {
            let path = place(path);
            return Err(format!(
                "{path} was removed, which no rule calls for; give all the arguments"
            ));
        }
        // A strict schema wants every member, and spells a missing one as `null`.
        let key = pointer::keys(path).last().unwrap_or_default();
        let is_required = self.case.schema().at(pointer::parent(path)).requires(&key);
        self.change(path, old, is_required.then_some(Tape::new("null").root()))
    }

    fn members(&mut self, path: &str, own: &mut Container, new: Json<'_>) -> Result<(), String> {
        let (old, given) =
            (std::mem::take(&mut own.children), HashMap::<_, _>::from_iter(new.members()));
        let keys: HashSet<_> = old.iter().map(|(key, _)| key.clone()).collect();
        let added = new
            .members()
            .filter(|(key, _)| !keys.contains(&**key))
            .map(|(key, _)| (key.into(), None));
        for (key, node) in old.into_iter().map(|(key, node)| (key, Some(node))).chain(added) {
            let kept = self.value(&child(path, &key), node, given.get(&*key).copied())?;
            own.children.extend(kept.map(|node| (key, node)));
        }
        Ok(())
    }

    fn elements(&mut self, path: &str, own: &mut Container, new: Json<'_>) -> Result<(), String> {
        let (mut old, new) =
            (std::mem::take(&mut own.children).into_iter(), Vec::from_iter(new.items()));
        let mut rest = &new[..];
        for index in 0..old.len().max(new.len()) {
            let (is_short, node) = (rest.len() < old.len(), old.next().map(|(_, node)| node));
            // In a shorter array, an element that does not come next is one that was removed.
            let comes_next = || {
                rest.first().zip(node.as_ref()).is_some_and(|(next, node)| is_repeated(node, *next))
            };
            let given =
                if is_short && !comes_next() { None } else { rest.split_off_first().copied() };
            let kept = self.value(&format!("{path}/{index}"), node, given)?;
            own.children.extend(kept.map(|node| (own.children.len().to_string(), node)));
        }
        Ok(())
    }

    fn change(&mut self, path: &str, old: Option<Node>, new: Option<Json<'_>>) -> Repaired {
        if self.out.changes.len() == MAX_KEYS {
            return Err(format!("the reply changes more than {MAX_KEYS} values"));
        }
        if let Some(bind) = self.case.request.binds.iter().find(|bind| within(&bind.path, path)) {
            return Err(format!("{} is set by the application, and must stay", bind.path));
        }
        let (from, to) = (old.map(|old| old.to_json()), new.map(|new| new.to_json()));
        self.out.changes.push(Change { path: path.into(), from, to });
        Ok(new.map(|new| Node::whole(Origin::Corrected, new)))
    }
}
