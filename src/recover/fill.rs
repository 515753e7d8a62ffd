//! Merges a model's answer into a cut call. What was received is pinned: no answer changes it.

use super::compare::{canonical, repeats, spelling};
use super::draft::{Draft, admit};
use super::{ConcernKind, Filled, Request};
use crate::check::text::{clip, place};
use crate::complete::{Reason, Unknown};
use crate::json::pointer::{self, child, parent};
use crate::json::{Json, Quoted, Tape, ToJson, edit};
use crate::schema::Subschemas;
use std::collections::HashMap;

/// Of a cut string with more bytes than this, only the rest is asked for.
const LONG: usize = 200;
/// The most values that one reply may supply, which bounds the search for them.
pub(super) const MAX_SUPPLIED: usize = 1000;

pub(super) fn is_long(unknown: &Unknown, draft: &Draft) -> bool {
    !draft.cut_number && unknown.raw.as_ref().is_some_and(|raw| raw.len() > LONG)
}

/// The draft with the answer in it. The error is for the model.
pub(super) fn merge(
    base: &Draft,
    request: &Request,
    schema: &Subschemas<'_>,
    answer: Json<'_>,
    absent: &[String],
) -> Result<Draft, String> {
    let mut merge = Merge { base, request, schema, out: base.clone() };
    let tape = Tape::new(&base.arguments);
    if base.gaps.is_unknown("") {
        merge.value("", None, answer)?;
    }
    let received: HashMap<_, _> = tape.root().members().collect();
    for (index, (key, value)) in answer.members().enumerate().filter(|_| !base.gaps.is_unknown(""))
    {
        // The prompt lists paths, so a model may use them as keys.
        if !pointer::is_field(&key) || schema.declares(&key) || received.contains_key(&key) {
            merge.value(&child("", &key), received.get(&key).copied(), value)?;
        } else if index < MAX_SUPPLIED {
            merge.value(&key, tape.root().at(&key), value)?;
        } else {
            return Err(too_many());
        }
    }
    merge.write_supplied();
    merge.settle(absent);
    Ok(merge.out)
}

pub(super) fn too_many() -> String {
    format!("the reply supplies more than {MAX_SUPPLIED} values")
}

struct Merge<'a> {
    base: &'a Draft,
    request: &'a Request,
    schema: &'a Subschemas<'a>,
    out: Draft,
}

impl Merge<'_> {
    fn value(
        &mut self,
        path: &str,
        received: Option<Json<'_>>,
        given: Json<'_>,
    ) -> Result<(), String> {
        let gaps = &self.base.gaps;
        if given.is_null() {
            return Ok(());
        }
        if let Some(unknown) = gaps.unknown.iter().find(|unknown| unknown.path == path) {
            let value = self.extend(unknown, given)?;
            return self.supply(path, value);
        }
        match (received, given) {
            (Some(received), _) if received.is_object() && given.is_object() => {
                let received: HashMap<_, _> = received.members().collect();
                for (key, given) in given.members() {
                    self.value(&child(path, &key), received.get(&key).copied(), given)?;
                }
            }
            (Some(received), _)
                if received.is_array() && given.is_array() && gaps.touches(path) =>
            {
                let [received, given] =
                    [received, given].map(|json| json.items().collect::<Vec<_>>());
                self.elements(path, &received, &given)?;
            }
            (Some(received), _) if repeats(given, received) => {}
            (None, _) if gaps.is_open(parent(path)) && !self.request.is_bound(path) => {
                self.supply(path, given.to_json())?;
            }
            (None, _) if admit(self.schema, path, given).is_err() => {
                return admit(self.schema, path, given);
            }
            _ => self.out.concern(
                ConcernKind::Pinned,
                path,
                "the model tried to change what was received or bound",
            ),
        }
        Ok(())
    }

    fn elements(
        &mut self,
        path: &str,
        received: &[Json<'_>],
        given: &[Json<'_>],
    ) -> Result<(), String> {
        // "Only the missing part" of an array starts at its cut element.
        let next = format!("{path}/{}", received.len());
        let cut = self.base.gaps.unknown.iter().find(|unknown| unknown.path == next);
        let raw = cut.and_then(|cut| cut.raw.as_deref()).filter(|raw| !raw.is_empty());
        let is_tail =
            given.first().zip(received.first()).zip(raw).is_some_and(|((given, first), raw)| {
                !repeats(*given, *first)
                    && spelling(*given).is_some_and(|text| text.starts_with(raw))
            });
        let start = if is_tail { received.len() } else { 0 };
        if !is_tail && given.len() < received.len() {
            let problem = "the model left out elements that were received";
            self.out.concern(ConcernKind::Pinned, path, problem);
        }
        for (index, given) in (start..).zip(given) {
            self.value(&format!("{path}/{index}"), received.get(index).copied(), *given)?;
        }
        Ok(())
    }

    /// The whole value as JSON, which must start with what was received of it.
    fn extend(&mut self, unknown: &Unknown, given: Json<'_>) -> Result<String, String> {
        let Some(raw) = unknown.raw.as_ref().filter(|_| unknown.reason == Reason::Cut) else {
            return Ok(given.to_json());
        };
        let (name, start) = (place(&unknown.path), clip(raw, LONG));
        if self.base.cut_number {
            let spellings = [given.text.into(), canonical(given.text), format!("{}.0", given.text)];
            let fits = given.is_number() && spellings.iter().any(|number| number.starts_with(raw));
            let refusal = || format!("{name} must be a number that starts with {start}, or null");
            return fits.then(|| given.to_json()).ok_or_else(refusal);
        }
        let text = match given.as_str() {
            Some(text) if text.starts_with(raw) => text.into_owned(),
            Some(rest) if is_long(unknown, self.base) => format!("{raw}{rest}"),
            _ => {
                return Err(format!(
                    "{name} must be a string that starts with {}, or null",
                    Quoted(&start)
                ));
            }
        };
        if text.trim_end() == raw.trim_end() {
            let problem = "the model only closed the text that was cut";
            self.out.concern(ConcernKind::OnlyClosed, &unknown.path, problem);
        }
        Ok(text.to_json())
    }

    fn supply(&mut self, path: &str, value: String) -> Result<(), String> {
        admit(self.schema, path, Tape::new(&value).root())?;
        if self.out.filled.len() == MAX_SUPPLIED {
            return Err(too_many());
        }
        if self.out.filled.iter().any(|filled| filled.path == path) {
            return Err(format!("{} is given twice", place(path)));
        }
        self.out.filled.push(Filled { path: path.into(), value, found: false });
        Ok(())
    }

    /// Puts the supplied values into the arguments, and takes them out of the gaps.
    fn write_supplied(&mut self) {
        let supplied = std::mem::take(&mut self.out.filled);
        let values = supplied.iter().map(|filled| (&*filled.path, &*filled.value));
        let (arguments, unplaced) = edit::set(&self.base.arguments, values);
        self.out.arguments = arguments;
        for filled in &supplied {
            // An element after one that is still unknown has no place.
            if unplaced.contains(&&*filled.path) {
                let problem = "the model gave a value that has no place in the arguments";
                self.out.concern(ConcernKind::MayLack, &filled.path, problem);
            } else {
                self.out.gaps.unknown.retain(|unknown| unknown.path != filled.path);
                self.out.filled.push(filled.clone());
            }
        }
    }

    /// Notes what the model ruled out, and each container whose missing part is still in doubt.
    fn settle(&mut self, absent: &[String]) {
        let base = self.base;
        for path in base.lost() {
            let is_container = base.gaps.is_open(&path);
            // Finishing a cut element says nothing of the elements after it.
            let adds = |filled: &Filled| match is_container {
                true => parent(&filled.path) == path && !base.gaps.is_unknown(&filled.path),
                false => filled.path == path,
            };
            if self.out.filled.iter().any(adds) {
                continue;
            }
            if absent
                .iter()
                .any(|absent| *absent == path || !is_container && absent == parent(&path))
            {
                self.out.ruled_out.push(path);
            } else {
                let problem =
                    "more may have been lost here, and the model neither gave it nor ruled it out";
                self.out.concern(ConcernKind::MayLack, &path, problem);
            }
        }
        if let Some(container) = &base.interrupted {
            let bound = self.request.binds.iter().map(|bind| &bind.path);
            let mut added = self.out.filled.iter().map(|filled| &filled.path).chain(bound);
            if !added.any(|path| parent(path) == container) {
                let problem = "the text shows that more was to come, but the model added nothing";
                self.out.concern(ConcernKind::MayLack, container, problem);
            }
        }
        if self.out.gaps.unknown.is_empty() {
            self.out.gaps.open.clear();
        }
    }
}
