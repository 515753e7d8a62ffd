//! Takes a model's corrected arguments, by a diff of our own.

use super::compare::repeats;
use super::draft::{Draft, admit};
use super::fill::{MAX_SUPPLIED, too_many};
use super::session::Session;
use super::{Change, ConcernKind, Filled, Request};
use crate::check::Defect;
use crate::check::text::place;
use crate::json::pointer::{self, child, within};
use crate::json::{Json, Raw, Tape, ToJson, array, object};
use crate::schema::Subschemas;
use std::collections::HashMap;

/// What stands at a path after the repair, as JSON, if anything does. The error is for the model.
type Repaired = Result<Option<String>, String>;

/// The draft with the corrections in it, unless the model could tell none. `corrected` may leave out
/// the arguments that stay, unless it `is_all` of them. The error is for the model.
pub(super) fn apply(
    session: &Session,
    corrected: Json<'_>,
    is_all: bool,
) -> Result<Option<Draft>, String> {
    let Session { request, draft: base, findings, .. } = session;
    let (schema, old) = (&Subschemas::of(session.schema()), Tape::new(&base.arguments));
    let unkeyed = session
        .unkeyed(corrected, old.root())
        .filter(|value| old.root().is_array() && value.is_array());
    let corrected = unkeyed
        .or(corrected.is_object().then_some(corrected))
        .ok_or("the reply must be one JSON object")?;
    let mut diff = Diff {
        request,
        schema,
        defects: &findings.defects,
        is_all,
        cannot_tell: false,
        out: base.clone(),
    };
    let arguments = diff.value("", Some(old.root()), Some(corrected))?;
    diff.out.arguments = arguments.unwrap_or_default();
    Ok((!diff.cannot_tell || diff.out.changes.len() > base.changes.len()).then_some(diff.out))
}

struct Diff<'a> {
    request: &'a Request,
    schema: &'a Subschemas<'a>,
    defects: &'a [Defect],
    is_all: bool,
    /// The model gave `null` for an argument that must have a value.
    cannot_tell: bool,
    out: Draft,
}

impl Diff<'_> {
    /// Whatever is unchanged keeps its spelling and its order.
    fn value(&mut self, path: &str, old: Option<Json<'_>>, new: Option<Json<'_>>) -> Repaired {
        let given = new.filter(|new| !new.is_null());
        if self.request.is_bound(path) {
            if given.zip(old).is_some_and(|(new, old)| !repeats(new, old)) {
                let problem = "the model tried to change a bound value";
                self.out.concern(ConcernKind::Pinned, path, problem);
            }
            return Ok(old.map(|old| old.to_json()));
        }
        if given.is_none()
            && !self.is_all
            && pointer::parent(path).is_empty()
            && !self.may_remove(path)
        {
            self.cannot_tell |= new.is_some();
            return Ok(old.map(|old| old.to_json()));
        }
        match (old, given) {
            (Some(old), Some(new)) if repeats(new, old) => Ok(Some(old.to_json())),
            (Some(old), Some(new)) if old.is_object() && new.is_object() => {
                self.members(path, old, new)
            }
            (Some(old), Some(new)) if old.is_array() && new.is_array() => {
                self.elements(path, old, new)
            }
            (_, Some(new)) => {
                admit(self.schema, path, new)?;
                self.change(path, old, Some(new))
            }
            (None, None) => Ok(None),
            (Some(old), None) if old.is_null() && (new.is_some() || !self.may_remove(path)) => {
                Ok(Some(old.to_json()))
            }
            (Some(_), None) => self.remove(path, old),
        }
    }

    fn members(&mut self, path: &str, old: Json<'_>, new: Json<'_>) -> Repaired {
        let [before, after] = [old, new].map(|json| json.members().collect::<HashMap<_, _>>());
        let mut kept = Vec::new();
        for (key, _) in
            old.members().chain(new.members().filter(|(key, _)| !before.contains_key(key)))
        {
            let (old, new) = (before.get(&key).copied(), after.get(&key).copied());
            kept.extend(self.value(&child(path, &key), old, new)?.map(|json| (key, json)));
        }
        let json = object(|members| {
            kept.iter().for_each(|(key, json)| _ = members.put_escaped(key, Raw(json)))
        });
        Ok(Some(json.to_json()))
    }

    fn elements(&mut self, path: &str, old: Json<'_>, new: Json<'_>) -> Repaired {
        let [old, new] = [old, new].map(|json| json.items().collect::<Vec<_>>());
        let (mut items, mut rest) = (Vec::new(), &new[..]);
        for index in 0..old.len().max(new.len()) {
            let path = format!("{path}/{index}");
            // In a shorter array, an element that does not come next is one that was removed.
            let is_short = rest.len() < old.len().saturating_sub(index);
            if is_short && !rest.first().is_some_and(|next| repeats(*next, old[index])) {
                items.extend(self.value(&path, old.get(index).copied(), None)?);
            } else if let Some((next, after)) = rest.split_first() {
                items.extend(self.value(&path, old.get(index).copied(), Some(*next))?);
                rest = after;
            }
        }
        Ok(Some(array(items.iter().map(|item| Raw(item))).to_json()))
    }

    fn may_remove(&self, path: &str) -> bool {
        self.defects.iter().flat_map(|defect| &defect.removable).any(|outer| within(path, outer))
    }

    fn remove(&mut self, path: &str, old: Option<Json<'_>>) -> Repaired {
        if !self.may_remove(path) {
            let path = place(path);
            return Err(format!(
                "{path} was removed, which no rule calls for; give all the arguments"
            ));
        }
        // A strict schema wants every member, and spells a missing one as `null`.
        let key = pointer::keys(path).last().unwrap_or_default();
        let is_required = self.schema.at(pointer::parent(path)).requires(&key);
        self.change(path, old, is_required.then_some(Tape::new("null").root()))
    }

    fn change(&mut self, path: &str, old: Option<Json<'_>>, new: Option<Json<'_>>) -> Repaired {
        if self.out.changes.len() == MAX_SUPPLIED {
            return Err(too_many());
        }
        if let Some(bind) = self.request.binds.iter().find(|bind| within(&bind.path, path)) {
            return Err(format!("{} is set by the application, and must stay", bind.path));
        }
        let (from, to) = (old.map(|old| old.to_json()), new.map(|new| new.to_json()));
        self.out.filled.retain(|filled| !within(&filled.path, path));
        if let Some(value) = to.clone().filter(|to| to != "null") {
            self.out.filled.push(Filled { path: path.into(), value, found: false });
        }
        self.out.changes.push(Change { path: path.into(), from, to: to.clone() });
        Ok(to)
    }
}
