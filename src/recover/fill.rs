//! Merges a model's answer into a cut call. What was received is pinned: no answer changes it.
//!
//! The answer may be cut too. What is whole in it is then kept, and so is the start of a long
//! string or a large element, where the next round goes on.

use super::compare::{children, repeats, spelling};
use super::draft::{Draft, admit};
use super::entries::{ConcernKind, Filled, Seam};
use super::parsed::{ParsedReply, UNFINISHED};
use super::session::Session;
use super::target::{LARGE_ELEMENT, LONG, Target};
use crate::check::text::{clip, place};
use crate::complete::{InferredBy, Reason, Unknown};
use crate::finish::seam::{self, Alignment};
use crate::json::pointer::{self, child, parent, within};
use crate::json::{Json, Quoted, Tape, ToJson, canonical, edit, unescape};
use crate::options::Options;
use crate::schema::Subschemas;
use std::collections::{HashMap, HashSet};

/// The most values that one reply may supply, a list's elements aside. It bounds the search for them.
pub(super) const MAX_SUPPLIED: usize = 1000;

const NO_PROGRESS: &str =
    "the reply was cut before it added anything; do not start again from the beginning";

pub(super) fn too_many() -> String {
    format!("the reply supplies more than {MAX_SUPPLIED} values")
}

/// The draft with the answer in it. The error is for the model.
pub(super) fn merge(
    session: &Session,
    target: &Target,
    reply: &ParsedReply,
    answer: Json<'_>,
    absent: &[String],
) -> Result<Draft, String> {
    let base = &session.draft;
    let mut merge = Merge {
        session,
        base,
        target,
        reply,
        schema: Subschemas::of(session.schema()),
        out: Draft {
            spelling: reply.prefilled.clone().filter(|_| !reply.is_whole),
            ..base.clone()
        },
        supplied: Vec::new(),
        named: HashSet::new(),
        cut: None,
        closed: Vec::new(),
        in_element: false,
    };
    let scope = merge.answer(answer)?;
    merge.write_supplied();
    let has_kept_cut = merge.write_cut()?;
    if !reply.is_whole && merge.supplied.is_empty() && !has_kept_cut {
        let is_long = !matches!(target, Target::Fields(_));
        return Err(if is_long { NO_PROGRESS } else { UNFINISHED }.into());
    }
    merge.settle(absent, reply.is_whole.then_some(&scope));
    Ok(merge.out)
}

pub(super) struct Merge<'a> {
    pub(super) session: &'a Session,
    pub(super) base: &'a Draft,
    target: &'a Target,
    pub(super) reply: &'a ParsedReply,
    pub(super) schema: Subschemas<'a>,
    pub(super) out: Draft,
    /// The whole values that the answer adds.
    pub(super) supplied: Vec<Filled>,
    /// The paths of those among them that are not elements.
    named: HashSet<String>,
    /// The value in which the answer is cut, if it is worth keeping: its path, and its JSON so far.
    cut: Option<(String, String)>,
    /// The received containers that the answer gave to their end.
    pub(super) closed: Vec<String>,
    /// Whether the merge is inside an element, which an answer writes from its start.
    in_element: bool,
}

impl Merge<'_> {
    /// Merges the whole answer, and gives the path that it answers for.
    fn answer(&mut self, answer: Json<'_>) -> Result<String, String> {
        let tape = Tape::new(&self.base.arguments);
        let root = tape.root();
        if self.reply.prefilled.is_some() {
            return self.value("", Some(root), answer).map(|()| String::new());
        }
        // Among fields, a strange key may be a new member.
        let has_one_place =
            !matches!(self.target, Target::Fields(_)) || !answer.is_object() || !root.is_object();
        let unkeyed = self.session.unkeyed(answer, root).filter(|_| has_one_place);
        if let Some((path, given)) =
            unkeyed.and_then(|given| Some((self.place_of(given, root)?, given)))
        {
            return self.value(&path, root.at(&path), given).map(|()| path);
        } else if !answer.is_object() {
            return Err("the reply must be one JSON object".into());
        }
        self.closed.extend((answer.is_whole && root.is_object()).then(String::new));
        let received: HashMap<_, _> = root.members().collect();
        for (index, (key, value)) in answer.members().enumerate() {
            // The prompt lists paths, so a model may use them as keys.
            let is_path = key.is_empty() && !root.is_object() || pointer::is_field(&key);
            if is_path && !self.schema.declares(&key) && !received.contains_key(&key) {
                (index < MAX_SUPPLIED).then_some(()).ok_or_else(too_many)?;
                self.value(&key, root.at(&key), value)?;
            } else if root.is_object() {
                self.value(&child("", &key), received.get(&key).copied(), value)?;
            } else if !value.is_null() {
                return Err(r#"the reply must be one JSON object whose only key is "value""#.into());
            }
        }
        Ok(self.target.path().into())
    }

    /// Where a string or a list belongs that came with no key of the tool's.
    fn place_of(&self, given: Json<'_>, root: Json<'_>) -> Option<String> {
        let (path, lists) = (self.target.path(), self.base.open_lists(root));
        if !given.is_array() {
            let is_asked = matches!(self.target, Target::Text(_)) || self.base.gaps.is_unknown("");
            return is_asked.then(|| path.into());
        }
        let items: Vec<_> = given.items().collect();
        let repeated = lists.iter().find(|(path, list)| {
            seam::align_list(&self.base.whole_items(path, *list), &items).repeated > 0
        });
        let asked = lists.iter().find(|(list, _)| within(list, path));
        repeated.or(asked).or(lists.last()).map(|(path, _)| (*path).into())
    }

    fn value(
        &mut self,
        path: &str,
        received: Option<Json<'_>>,
        given: Json<'_>,
    ) -> Result<(), String> {
        let gaps = &self.base.gaps;
        // `null` says that the model cannot tell, except in an element that it composes.
        if given.is_null() && !(self.in_element && self.base.is_authored(path)) {
            return Ok(());
        }
        if let Some(unknown) = gaps.unknown.iter().find(|unknown| unknown.path == path) {
            return self.extend(unknown, given);
        }
        match received {
            Some(received) if received.is_object() && given.is_object() => {
                self.closed.extend((given.is_whole && gaps.is_open(path)).then(|| path.into()));
                let received: HashMap<_, _> = received.members().collect();
                for (key, given) in given.members() {
                    self.value(&child(path, &key), received.get(&key).copied(), given)?;
                }
            }
            Some(received) if received.is_array() && given.is_array() && gaps.touches(path) => {
                self.closed.extend(given.is_whole.then(|| path.into()));
                self.elements(path, received, &given.items().collect::<Vec<_>>(), given.is_whole)?;
            }
            Some(received) if !given.is_whole || repeats(given, received) => {}
            None if gaps.is_open(parent(path)) && !self.session.request.is_bound(path) => {
                self.supply(path, given)?
            }
            _ => {
                if received.is_none() {
                    admit(&self.schema, path, given)?;
                }
                let problem =
                    "the model gave another value than the one that was received or bound";
                self.out.concern(ConcernKind::Pinned, path, problem);
            }
        }
        Ok(())
    }

    fn elements(
        &mut self,
        path: &str,
        list: Json<'_>,
        given: &[Json<'_>],
        is_whole: bool,
    ) -> Result<(), String> {
        let (received, whole) =
            (list.items().collect::<Vec<_>>(), self.base.whole_items(path, list));
        let is_continued = !whole.is_empty() && !self.in_element && self.base.gaps.is_open(path);
        let aligned = match is_continued && self.reply.prefilled.is_none() {
            true => self.align_list(path, &whole, given),
            false => None,
        };
        // With no alignment, the answer starts at the first element.
        let (start, skipped) = aligned.map_or((0, 0), |aligned| (whole.len(), aligned.repeated));
        if aligned.is_none() && is_whole && given.len() < received.len() {
            self.out.concern(
                ConcernKind::Pinned,
                path,
                "the model left out elements that were received",
            );
        }
        let is_blind = aligned.is_some_and(|aligned| aligned.repeated == 0)
            && !self.extends_cut_element(path, &whole, given);
        if is_continued {
            let (repeated, added) = given.split_at(whole.len().min(given.len()));
            let aligned = aligned.unwrap_or_else(|| match self.reply.prefilled {
                Some(_) => seam::align_prefilled_list(&whole, added),
                None => {
                    Alignment { repeated: repeated.len(), proved: repeated.len() == whole.len() }
                }
            });
            // A short list is checked value by value, so it needs no seam where it goes on from its cut element.
            if aligned.repeated > 0 || is_blind || !matches!(self.target, Target::Fields(_)) {
                self.note_seam(path, whole.len(), aligned);
            }
        }
        let outer = std::mem::replace(&mut self.in_element, true);
        for (index, given) in (start..).zip(&given[skipped..]) {
            let path = child(path, &index.to_string());
            if is_blind && index == start {
                // Nothing shows that this is the element that was cut, so the two are not mixed.
                self.out.filled.retain(|filled| !within(&filled.path, &path));
                self.supply(&path, *given)?;
            } else {
                self.value(&path, received.get(index).copied(), *given)?;
            }
        }
        self.in_element = outer;
        Ok(())
    }

    /// How `given` lines up with the `whole` elements, unless it starts again from the first and differs.
    fn align_list(&self, path: &str, whole: &[Json<'_>], given: &[Json<'_>]) -> Option<Alignment> {
        let aligned = seam::align_list(whole, given);
        let agrees =
            |index: usize| given.get(index).is_some_and(|given| repeats(*given, whole[index]));
        let finishes_cut =
            self.extends_cut_element(path, whole, given.get(whole.len()..).unwrap_or_default());
        (aligned.repeated > 0 || !(agrees(0) || agrees(whole.len() - 1) || finishes_cut))
            .then_some(aligned)
    }

    /// Whether the first of `given` starts as the string or number does that was cut after `whole`.
    fn extends_cut_element(&self, path: &str, whole: &[Json<'_>], given: &[Json<'_>]) -> bool {
        let path = child(path, &whole.len().to_string());
        let cut = self.base.gaps.unknown.iter().find(|unknown| unknown.path == path);
        let raw = cut.and_then(|cut| cut.raw.as_deref()).filter(|raw| !raw.is_empty());
        raw.zip(given.first().and_then(|given| spelling(*given)))
            .is_some_and(|(raw, text)| text.starts_with(raw))
    }

    fn note_seam(&mut self, path: &str, offset: usize, Alignment { repeated, proved }: Alignment) {
        let proved = proved && !self.reply.is_unclear;
        self.out.seams.push(Seam { path: path.into(), offset, repeated, proved });
        if !proved {
            let problem = format!(
                "nothing proves that the model's reply joins on at {offset}, with nothing lost or added"
            );
            self.out.concern(ConcernKind::Seam, path, &problem);
        }
    }

    /// Supplies an unknown value, which must start with what was received of it.
    fn extend(&mut self, unknown: &Unknown, given: Json<'_>) -> Result<(), String> {
        let path = &*unknown.path;
        let Some(raw) = unknown.raw.as_ref().filter(|_| unknown.reason == Reason::Cut) else {
            return self.supply(path, given);
        };
        let refusal = |kind: &str, start: &dyn std::fmt::Display| {
            format!("{} must be a {kind} that starts with {start}, or null", place(path))
        };
        if self.base.cut_string(unknown).is_none() {
            let spellings = [given.text.into(), canonical(given.text), format!("{}.0", given.text)];
            let fits = given.is_number() && spellings.iter().any(|number| number.starts_with(raw));
            return if fits {
                self.supply(path, given)
            } else {
                Err(refusal("number", &clip(raw, LONG)))
            };
        }
        let is_target = matches!(self.target, Target::Text(target) if target == path);
        let text = given.body().map(unescape);
        let added = match text.as_deref() {
            Some(text) if text.starts_with(raw) && !is_target => &text[raw.len()..],
            Some(text) if !given.is_whole && raw.starts_with(text) => return Ok(()),
            Some(text) if is_target || raw.len() > LONG => self.join(path, raw, text),
            _ => return Err(refusal("string", &Quoted(&clip(raw, LONG)))),
        };
        // A model that goes on with its list has not given up, even if the cut fell at a string's end.
        let is_in_list = self.in_element && self.base.is_authored(path);
        let mut json = [raw, added].concat().to_json();
        if !given.is_whole && added.is_empty() {
            return Ok(());
        } else if !given.is_whole {
            json.pop();
        } else if added.trim().is_empty() && !is_in_list && !self.resumes_own_reply() {
            self.out.concern(
                ConcernKind::OnlyClosed,
                path,
                "the model only closed the text that was cut",
            );
        }
        self.supply(path, Tape::new(&json).root())
    }

    /// Whether a prefill led the model on from its own cut reply. The two are then one answer, and the
    /// token limit may have fallen just before its end.
    pub(super) fn resumes_own_reply(&self) -> bool {
        self.reply.prefilled.is_some() && self.base.answered && self.base.spelling.is_some()
    }

    /// The part of `given` that is new after `received`.
    fn join<'t>(&mut self, path: &str, received: &str, mut given: &'t str) -> &'t str {
        let prefilled = self.reply.prefilled.is_some();
        let aligned = match given.strip_prefix(received) {
            Some(added) if prefilled => {
                given = added;
                seam::align_prefilled(received, added)
            }
            // The prefill left out the spaces at the end, and the model wrote something else.
            None if prefilled => {
                given = given
                    .strip_prefix(received.trim_end())
                    .unwrap_or(given)
                    .trim_start_matches(' ');
                Alignment { repeated: 0, proved: false }
            }
            _ => seam::align_text(received, given),
        };
        self.note_seam(path, received.len(), aligned);
        &given[aligned.repeated..]
    }

    fn supply(&mut self, path: &str, given: Json<'_>) -> Result<(), String> {
        admit(&self.schema, path, given)?;
        let is_element = self.in_element
            && pointer::keys(path).last().is_some_and(|key| pointer::index(&key).is_some());
        if !given.is_whole {
            self.cut = self.worth_keeping(path, given, is_element).map(|json| (path.into(), json));
            return Ok(());
        }
        if !is_element && self.named.len() == MAX_SUPPLIED {
            return Err(too_many());
        } else if !is_element && !self.named.insert(path.into()) {
            return Err(format!("{} is given twice", place(path)));
        }
        self.supplied.push(Filled { path: path.into(), value: given.to_json(), found: false });
        Ok(())
    }

    /// The start of a cut value, without any part at its end that is better written again.
    fn worth_keeping(&self, path: &str, given: Json<'_>, is_element: bool) -> Option<String> {
        let is_target = matches!(self.target, Target::Text(target) if target == path);
        if is_element && !is_target && given.text.len() <= LARGE_ELEMENT {
            return None;
        } else if let Some(body) = given.body() {
            return self.base.is_continued(path, &unescape(body)).then(|| given.text.into());
        }
        let (whole, cut): (Vec<_>, Vec<_>) = children(given).partition(|(_, child)| child.is_whole);
        let with_cut = cut.first().and_then(|(key, cut)| {
            let kept = self.worth_keeping(&child(path, key), *cut, given.is_array())?;
            Some([&given.text[..cut.span_in(given.text).start], &kept].concat())
        });
        with_cut.or_else(|| {
            Some([&given.text[..whole.last()?.1.span_in(given.text).end], " "].concat())
        })
    }

    /// Puts the whole values into the arguments, and takes them out of the gaps.
    fn write_supplied(&mut self) {
        let values = self.supplied.iter().map(|filled| (&*filled.path, &*filled.value));
        let (arguments, unplaced) = edit::set(&self.base.arguments, values);
        // An element after one that is still unknown has no place.
        for path in &unplaced {
            self.out.concern(
                ConcernKind::MayLack,
                path,
                "the model gave a value that has no place in the arguments",
            );
        }
        let unplaced: HashSet<_> = unplaced.into_iter().map(String::from).collect();
        self.supplied.retain(|filled| !unplaced.contains(&filled.path));
        self.out.arguments = arguments;
        self.out.close_gaps(self.supplied.iter().map(|filled| &*filled.path));
        self.out.add_filled(self.base, self.supplied.clone());
    }

    /// Puts the start of the cut value in, as the draft's new gap. Says whether there was one.
    fn write_cut(&mut self) -> Result<bool, String> {
        let Some((path, json)) = self.cut.take() else { return Ok(false) };
        // The parser and the schema say what a call that is cut here lacks.
        let (marked, unplaced) = edit::set(&self.out.arguments, [(&*path, "0")]);
        let start = Tape::new(&marked)
            .root()
            .at(&path)
            .filter(|_| unplaced.is_empty())
            .map(|mark| mark.span_in(&marked).start);
        let Some(start) = start else { return Ok(false) };
        let options = Options { schema: self.session.schema().cloned(), ..Options::new() };
        let recovery = options
            .repair([&marked[..start], &json].concat())
            .map_err(|error| error.to_string())?;
        let counts = recovery.counts();
        if counts.unknown > recovery.unknown().len() || counts.open > recovery.open().len() {
            return Err(UNFINISHED.into());
        }
        if recovery
            .inferred()
            .iter()
            .any(|entry| within(&entry.path, &path) && entry.by != InferredBy::Const)
        {
            self.out.concern(
                ConcernKind::InferredFromLimit,
                &path,
                "it was cut, and only the schema says that it is whole",
            );
        }
        self.out.close_gaps([&*path]);
        let gaps = &mut self.out.gaps;
        gaps.unknown.splice(
            ..0,
            recovery.unknown().iter().filter(|entry| within(&entry.path, &path)).cloned(),
        );
        gaps.open
            .extend(recovery.open().iter().filter(|entry| within(&entry.path, &path)).cloned());
        // A cut string in an array has no placeholder.
        if let Some(value) = Tape::new(recovery.json()).root().at(&path) {
            let filled = Filled { path: path.clone(), value: value.to_json(), found: false };
            self.out.arguments = edit::set(&marked, [(&*path, &*filled.value)]).0;
            self.out
                .add_filled(self.base, Vec::from_iter((!value.is_null()).then(|| filled.clone())));
            self.supplied.push(filled);
        }
        Ok(true)
    }
}
