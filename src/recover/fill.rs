//! Merges a model's answer into a cut call. What was received is pinned.

use super::draft::{Draft, admit};
use super::node::{Node, by_key, canonical};
use super::{ConcernKind, Filled, Request};
use crate::check::pointer::{self, child, parent};
use crate::check::shape::Shape;
use crate::check::text::clip;
use crate::scan::Quoted;
use crate::{Reason, Unknown};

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
    shape: &Shape<'_>,
    answer: &Node,
    absent: &[String],
) -> Result<Draft, String> {
    let mut merge = Merge { base, request, shape, out: base.clone() };
    let Node::Object(members) = answer else { return Ok(merge.out) };
    // The prompt lists paths, so a model may use them as keys.
    let received = match &base.arguments {
        Node::Object(members) => by_key(members),
        _ => Default::default(),
    };
    let is_path =
        |key: &str| pointer::is_field(key) && !shape.declares(key) && !received.contains_key(key);
    let (by_path, by_name): (Vec<_>, Vec<_>) =
        members.iter().cloned().partition(|(key, _)| is_path(key));
    if by_path.len() > MAX_SUPPLIED {
        return Err(too_many());
    }
    if !by_name.is_empty() {
        merge.value("", Some(&base.arguments), &Node::Object(by_name))?;
    }
    for (path, value) in &by_path {
        merge.value(path, base.arguments.get(path), value)?;
    }
    merge.settle(absent);
    Ok(merge.out)
}

pub(super) fn too_many() -> String {
    format!("the reply supplies more than {MAX_SUPPLIED} values")
}

struct Merge<'a> {
    base: &'a Draft,
    request: &'a Request,
    shape: &'a Shape<'a>,
    out: Draft,
}

impl Merge<'_> {
    fn value(&mut self, path: &str, received: Option<&Node>, given: &Node) -> Result<(), String> {
        let gaps = &self.base.gaps;
        if given.is_null() {
            return Ok(());
        }
        if let Some(unknown) = gaps.unknown.iter().find(|unknown| unknown.path == path) {
            let value = self.extend(unknown, given)?;
            return self.supply(path, value);
        }
        match (received, given) {
            (Some(Node::Object(received)), Node::Object(given)) => {
                let received = by_key(received);
                for (key, given) in given {
                    self.value(&child(path, key), received.get(&**key).copied(), given)?;
                }
            }
            (Some(Node::Array(received)), Node::Array(given)) if gaps.touches(path) => {
                self.elements(path, received, given)?;
            }
            (Some(received), _) if given.repeats(received) => {}
            (None, _) if gaps.is_open(parent(path)) && !self.request.is_bound(path) => {
                self.supply(path, given.clone())?;
            }
            (None, _) if admit(self.shape, path, given).is_err() => {
                return admit(self.shape, path, given);
            }
            _ => self.out.concern(
                ConcernKind::Pinned,
                path,
                "the model tried to change what was received or bound",
            ),
        }
        Ok(())
    }

    fn elements(&mut self, path: &str, received: &[Node], given: &[Node]) -> Result<(), String> {
        // "Only the missing part" of an array starts at its cut element.
        let next = format!("{path}/{}", received.len());
        let cut = self.base.gaps.unknown.iter().find(|unknown| unknown.path == next);
        let is_tail = match (given.first(), received.first(), cut) {
            (Some(given), Some(first), Some(cut)) => {
                !given.repeats(first)
                    && cut
                        .raw
                        .as_ref()
                        .is_some_and(|raw| !raw.is_empty() && spelling(given).starts_with(raw))
            }
            _ => false,
        };
        let start = if is_tail { received.len() } else { 0 };
        if !is_tail && given.len() < received.len() {
            self.out.concern(
                ConcernKind::Pinned,
                path,
                "the model left out elements that were received",
            );
        }
        for (index, given) in (start..).zip(given) {
            self.value(&format!("{path}/{index}"), received.get(index), given)?;
        }
        Ok(())
    }

    /// The whole value, which must start with what was received of it.
    fn extend(&mut self, unknown: &Unknown, given: &Node) -> Result<Node, String> {
        let Some(raw) = unknown.raw.as_ref().filter(|_| unknown.reason == Reason::Cut) else {
            return Ok(given.clone());
        };
        let value = match given {
            Node::Number(number) if self.base.cut_number => {
                let spellings = [number.clone(), canonical(number), format!("{number}.0")];
                spellings.iter().any(|spelling| spelling.starts_with(raw)).then(|| given.clone())
            }
            _ if self.base.cut_number => None,
            Node::String(text) if text.starts_with(raw) => Some(given.clone()),
            Node::String(rest) if is_long(unknown, self.base) => {
                Some(Node::String(format!("{raw}{rest}")))
            }
            _ => None,
        };
        if value
            .as_ref()
            .and_then(Node::as_str)
            .is_some_and(|text| text.trim_end() == raw.trim_end())
        {
            self.out.concern(
                ConcernKind::OnlyClosed,
                &unknown.path,
                "the model only closed the text that was cut",
            );
        }
        value.ok_or_else(|| {
            let (path, raw) = (pointer::name(&unknown.path), clip(raw, LONG));
            match self.base.cut_number {
                true => format!("{path} must be a number that starts with {raw}, or null"),
                false => {
                    format!("{path} must be a string that starts with {}, or null", Quoted(&raw))
                }
            }
        })
    }

    fn supply(&mut self, path: &str, value: Node) -> Result<(), String> {
        admit(self.shape, path, &value)?;
        if self.out.filled.len() == MAX_SUPPLIED {
            return Err(too_many());
        }
        if self.out.filled.iter().any(|filled| filled.path == path) {
            return Err(format!("{} is given twice", pointer::name(path)));
        }
        // An element after one that is still unknown has no place.
        let Some(place) = self.out.arguments.place(path) else {
            let problem = "the model gave a value that has no place in the arguments";
            self.out.concern(ConcernKind::MayLack, path, problem);
            return Ok(());
        };
        self.out.filled.push(Filled { path: path.into(), value: value.to_string(), found: false });
        self.out.gaps.unknown.retain(|unknown| unknown.path != path);
        *place = value;
        Ok(())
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

fn spelling(node: &Node) -> &str {
    match node {
        Node::String(text) | Node::Number(text) => text,
        _ => "",
    }
}
