//! Merges a model's answer into a cut call, in one walk. No answer changes what was received.
//!
//! The answer may be cut too. What is whole in it is then kept, and so is the start of a long
//! string or a large element, where the next round goes on.

use super::agree::contradicts;
use super::answer::{Answer, MAX_KEYS, UNFINISHED, unkeyed};
use super::case::{Case, admit};
use super::draft::Draft;
use super::entries::{ConcernKind, Concerns, Seam};
use super::target::{LARGE_ELEMENT, LONG, Target, is_continued, shown};
use super::tree::{Container, End, Gap, Node, Origin, Value};
use crate::check::text::{clip, place};
use crate::complete::Reason;
use crate::finish::flaw::{self, Flaw};
use crate::finish::seam::{self, Alignment};
use crate::json::pointer::{self, child, within};
use crate::json::{Json, Quoted, Tape, ToJson, array, canonical, children, repeats, unescape};
use crate::schema::Subschemas;
use std::collections::HashMap;

const NO_PROGRESS: &str =
    "the reply was cut before it added anything; do not start again from the beginning";
/// The words of the refusals that show the model the word in which its text was cut.
pub(super) const MUST_START: &str = "must start with";

/// What a prompt asked, as far as that bears on its answer.
#[derive(Clone, Copy)]
pub(super) struct Question<'a> {
    pub(super) target: &'a Target,
    /// The target had been ended, and the model was asked whether there is more.
    pub(super) is_recheck: bool,
    /// The model was shown the word in which the text was cut.
    pub(super) shows_cut_word: bool,
}

/// The draft with the `given` arguments of `answer` in it, and whether they added to the target.
/// The error is for the model.
pub(super) fn merge(
    case: &Case,
    base: &Draft,
    question: Question<'_>,
    answer: &Answer,
    given: Json<'_>,
) -> Result<(Draft, bool), String> {
    let mut draft = Draft { spelling: answer.prefilled.clone(), ..base.clone() };
    let Draft { root, seams, concerns, .. } = &mut draft;
    let is_prefilled = answer.prefilled.is_some();
    let mut merge = Merge {
        case,
        schema: case.schema(),
        question,
        answer,
        scope: if is_prefilled { "" } else { question.target.path() },
        // The token limit may have fallen just before the end of the model's own reply.
        may_add_nothing: question.is_recheck
            || is_prefilled && base.is_answered && base.spelling.is_some(),
        seams,
        concerns,
        added: 0,
        in_element: false,
    };
    merge.root(root, given)?;
    let (has_added, scope) = (merge.added > 0, merge.scope);
    if answer.is_whole {
        root.reach(scope).into_iter().for_each(|node| close(case, node, scope));
    } else if !has_added {
        let is_short = matches!(question.target, Target::Fields(_));
        return Err(if is_short { UNFINISHED } else { NO_PROGRESS }.into());
    }
    Ok((draft, has_added))
}

/// A whole answer has said all that it has for these containers. But nothing would check the end
/// of an authored list, so that must be given.
fn close(case: &Case, node: &mut Node, path: &str) {
    let Value::Container(container) = &mut node.value else { return };
    if container.end == End::Open && !(container.is_array && case.is_authored(path)) {
        container.end = End::Claimed;
    }
    for (key, inner) in container.children.iter_mut().filter(|(_, inner)| inner.has_gaps()) {
        close(case, inner, &child(path, key));
    }
}

struct Merge<'a> {
    case: &'a Case,
    schema: Subschemas<'a>,
    question: Question<'a>,
    answer: &'a Answer,
    /// The path that the answer speaks for. A container around it is only its wrapping.
    scope: &'a str,
    may_add_nothing: bool,
    seams: &'a mut Vec<Seam>,
    concerns: &'a mut Concerns,
    /// How many values, or pieces of one, were added to the target.
    added: usize,
    /// Whether the walk is inside an element, which an answer writes from its start.
    in_element: bool,
}

impl Merge<'_> {
    fn root(&mut self, root: &mut Node, given: Json<'_>) -> Result<(), String> {
        let is_object = root.container().is_some_and(|root| !root.is_array);
        let is_prefilled = self.answer.prefilled.is_some();
        // Among fields, a strange key may be a new member.
        let may_be_member =
            is_object && given.is_object() && matches!(self.question.target, Target::Fields(_));
        let value = unkeyed(self.case, root, given).filter(|_| !may_be_member && !is_prefilled);
        if let Some((path, value)) =
            value.and_then(|value| Some((self.place_of(root, value)?, value)))
        {
            return root.reach(&path).map_or(Ok(()), |node| self.node(node, &path, value));
        } else if is_prefilled || root.gap().is_some() && given.child("value").is_none() {
            return self.node(root, "", given);
        } else if !given.is_object() {
            return Err("the reply must be one JSON object".into());
        }
        // The prompt lists paths, so a model may use them as keys.
        let is_path = |key: &str| pointer::is_field(key) && !self.schema.declares(key);
        let (paths, named): (Vec<_>, Vec<_>) = given.members().partition(|(key, _)| is_path(key));
        if paths.len() > MAX_KEYS {
            return Err(format!("the reply has more than {MAX_KEYS} paths"));
        }
        match root.expand().filter(|_| is_object) {
            Some(container) => self.members(container, "", named)?,
            None => match &named[..] {
                [] => {}
                [(key, value)] if key == "value" || key.is_empty() => {
                    self.node(root, "", *value)?
                }
                _ => {
                    return Err(
                        r#"the reply must be one JSON object whose only key is "value""#.into()
                    );
                }
            },
        }
        for (path, value) in paths {
            let (parent, key) =
                (pointer::parent(&path), pointer::keys(&path).last().unwrap_or_default());
            let container = root.reach(parent).and_then(Node::expand);
            let container = container.ok_or_else(|| format!("{} has no place", place(&path)))?;
            self.child(container, parent, &key, container.position(&key), value)?;
        }
        Ok(())
    }

    /// Where a string or a list belongs that came with no key of the tool's.
    fn place_of(&self, root: &Node, given: Json<'_>) -> Option<String> {
        let mut found = None;
        let scope = self.question.target.path();
        root.at(scope)?.visit(scope, &mut |path, node| {
            let fits = match node.container() {
                Some(container) => container.is_array && node.is_open() && given.is_array(),
                None => path == scope,
            };
            found = found.take().or_else(|| fits.then(|| path.to_owned()));
            found.is_none()
        });
        found
    }

    fn node(&mut self, node: &mut Node, path: &str, given: Json<'_>) -> Result<(), String> {
        let has_gaps = node.has_gaps();
        // What a model wrote in an earlier round was not asked for again.
        if !has_gaps && node.any(&Node::is_by_model) {
            return Ok(());
        }
        match &mut node.value {
            Value::Unknown(gap) => {
                if let Some(value) = self.fill(gap, path, given)? {
                    *node = Node { origin: Origin::Supplied, value };
                }
            }
            Value::Container(own) if has_gaps && own.is_array && given.is_array() => {
                self.elements(own, path, given)?;
            }
            Value::Container(own) if has_gaps && !own.is_array && given.is_object() => {
                self.members(own, path, given.members())?;
            }
            _ if !given.is_whole => {}
            _ => {
                if contradicts(Tape::new(&node.to_json()).root(), given, &self.schema.at(path)) {
                    self.pinned(path);
                }
            }
        }
        Ok(())
    }

    fn pinned(&mut self, path: &str) {
        let problem = "the model gave another value than the one that was received or bound";
        self.concerns.add(ConcernKind::Pinned, path, problem);
    }

    fn members<'j>(
        &mut self,
        own: &mut Container,
        path: &str,
        given: impl IntoIterator<Item = (std::borrow::Cow<'j, str>, Json<'j>)>,
    ) -> Result<(), String> {
        let places: HashMap<_, _> =
            own.children.iter().map(|(key, _)| key.clone()).zip(0..).collect();
        for (key, value) in given {
            self.child(own, path, &key, places.get(&*key).copied(), value)?;
        }
        Ok(())
    }

    /// Merges `given` into the child at `index`, or adds it as a new one.
    fn child(
        &mut self,
        own: &mut Container,
        parent: &str,
        key: &str,
        index: Option<usize>,
        given: Json<'_>,
    ) -> Result<(), String> {
        let path = child(parent, key);
        if let Some(index) = index {
            return self.node(&mut own.children[index].1, &path, given);
        } else if given.is_null() && !own.is_array && !self.composes(&path) {
            return Ok(());
        } else if own.end != End::Open || !own.has_room_for(key) {
            admit(&self.schema, &path, given)?;
            self.pinned(&path);
        } else if let Some(value) = self.supply(&path, given, own.is_array)? {
            let is_closed = !own.is_array && self.schema.at(parent).is_closed();
            own.push(key, Node { origin: Origin::Supplied, value }, is_closed);
        }
        Ok(())
    }

    /// Whether `path` is in an element that the model composes, where `null` is a value like any other.
    fn composes(&self, path: &str) -> bool {
        self.in_element && self.case.is_authored(path)
    }

    fn elements(&mut self, own: &mut Container, path: &str, list: Json<'_>) -> Result<(), String> {
        let whole = array(own.whole().iter().map(|(_, node)| node)).to_json();
        let tape = Tape::new(&whole);
        let (whole, given) = (Vec::from_iter(tape.root().items()), Vec::from_iter(list.items()));
        let is_target = matches!(self.question.target, Target::List(target) if target == path);
        let is_checked = is_target || self.case.is_authored(path);
        let is_joined = own.end == End::Open && !self.in_element && !whole.is_empty();
        let (aligned, from_start) = match is_joined {
            true => self.align(&whole, &given, is_target),
            false => (Alignment { repeated: 0, proved: true }, true),
        };
        let (first, new) =
            if from_start { (0, &given[..]) } else { (whole.len(), &given[aligned.repeated..]) };
        if from_start
            && list.is_whole
            && given.len() < own.children.len()
            && !self.question.is_recheck
        {
            self.concerns.add(
                ConcernKind::Pinned,
                path,
                "the model left out elements that were received",
            );
        } else if is_target && !from_start && aligned.repeated == 0 {
            // Nothing shows that the answer starts with the element that was cut, so they are not mixed.
            own.children.truncate(whole.len());
        }
        let (before, outer) = (self.added, std::mem::replace(&mut self.in_element, true));
        for (index, value) in (first..).zip(new) {
            let key = index.to_string();
            self.child(own, path, &key, own.position(&key), *value)?;
        }
        self.in_element = outer;
        if is_joined && is_checked && self.added > before {
            self.note_seam(path, whole.len(), aligned);
        }
        if is_checked {
            self.note_flaw(
                path,
                flaw::in_list(&whole, new.get(whole.len() - first..).unwrap_or_default()),
            );
        }
        if list.is_whole && own.end == End::Open && within(path, self.scope) {
            own.end = End::Claimed;
            self.note_only_closed(path, self.added == before);
        }
        Ok(())
    }

    /// How `given` lines up with the `whole` elements, and whether it starts again from the first.
    fn align(&self, whole: &[Json<'_>], given: &[Json<'_>], is_target: bool) -> (Alignment, bool) {
        let (start, added) = given.split_at(whole.len().min(given.len()));
        if self.answer.prefilled.is_some() {
            return (seam::align_prefilled_list(whole, added), true);
        }
        let agrees = |at: usize| start.get(at).is_some_and(|given| repeats(*given, whole[at]));
        let has_all = (0..whole.len()).all(agrees);
        let aligned = seam::align_list(whole, given);
        // A short list was asked for whole.
        if has_all && !is_target || aligned.repeated == 0 && (agrees(0) || agrees(whole.len() - 1))
        {
            return (Alignment { repeated: start.len(), proved: has_all }, true);
        }
        (aligned, false)
    }

    /// The value that `given` makes of a gap, which must start with what was received of it.
    fn fill(&mut self, gap: &Gap, path: &str, given: Json<'_>) -> Result<Option<Value>, String> {
        let raw = gap.raw.as_deref().filter(|_| gap.reason == Reason::Cut);
        // `null` says that the model cannot tell, unless it is one of the values to choose from.
        let may_be_null = || self.composes(path) || self.schema.at(path).has_type("null");
        if given.is_null() && !(gap.reason == Reason::Missing && may_be_null()) {
            return Ok(None);
        }
        let Some(raw) = raw else { return self.supply(path, given, !gap.has_placeholder) };
        let refusal = |kind: &str, start: &dyn std::fmt::Display| {
            format!("{} {MUST_START} {start}, and be a {kind} or null", place(path))
        };
        if gap.is_number {
            let spellings = [given.text.into(), canonical(given.text), format!("{}.0", given.text)];
            let fits = given.is_number() && spellings.iter().any(|number| number.starts_with(raw));
            if !fits {
                return Err(refusal("number", &clip(raw, LONG)));
            }
            self.note_cut_word(path, raw, given.text.get(raw.len()..).unwrap_or_default());
            return self.supply(path, given, false);
        }
        let is_target = matches!(self.question.target, Target::Text(target) if target == path);
        let text = given.body().map(unescape);
        let (added, aligned) = match text.as_deref() {
            Some(text) if !given.is_whole && raw.starts_with(text) => return Ok(None),
            Some(text) if self.question.is_recheck && raw.trim_end().ends_with(text.trim()) => {
                return Ok(None);
            }
            Some(text) if text.starts_with(raw) && !is_target => (&text[raw.len()..], None),
            Some(text) if is_target || raw.len() > LONG => {
                let (added, aligned) = self.join(raw, text)?;
                (added, Some(aligned))
            }
            _ => return Err(refusal("string", &Quoted(&clip(raw, LONG)))),
        };
        let (joined, is_new) = ([raw, added].concat(), !added.trim().is_empty());
        self.added += usize::from(is_new && within(path, self.question.target.path()));
        aligned.into_iter().for_each(|aligned| self.note_seam(path, raw.len(), aligned));
        if is_new || self.in_element {
            self.note_cut_word(path, raw, added);
        }
        if aligned.is_some() || self.case.is_authored(path) {
            // A remark may have begun in the line that was cut.
            let (lines, rest) = joined.split_at(raw.rfind('\n').map_or(0, |at| at + 1));
            self.note_flaw(path, flaw::in_text(lines, rest).or_else(|| flaw::in_text(raw, added)));
        }
        if !given.is_whole {
            return Ok(Some(Value::Unknown(Gap::cut_string(joined, gap.has_placeholder))));
        }
        self.note_only_closed(path, !is_new);
        Ok(Some(Value::Whole(joined.to_json())))
    }

    /// The part of `given` that is new after `received`, and how the two line up.
    fn join<'t>(&self, received: &str, given: &'t str) -> Result<(&'t str, Alignment), String> {
        let lines = shown(received).0;
        let wrong_word = || {
            format!("the next part of the text {MUST_START} {}", Quoted(&received[lines.len()..]))
        };
        let (given, aligned) = if self.answer.prefilled.is_some() {
            let added = given.strip_prefix(received).ok_or_else(wrong_word)?;
            (added, seam::align_prefilled(received, added))
        } else if seam::repeats_end(received, given) || !seam::repeats_end(lines, given) {
            (given, seam::align_text(received, given))
        } else {
            return Err(wrong_word());
        };
        Ok((&given[aligned.repeated..], aligned))
    }

    /// `given` as a new value, or as much of it as is worth keeping if it is cut.
    fn supply(
        &mut self,
        path: &str,
        given: Json<'_>,
        is_element: bool,
    ) -> Result<Option<Value>, String> {
        admit(&self.schema, path, given)?;
        let value = self.worth_keeping(path, given, is_element);
        // The flaws of elements are looked for in their list, where they have their neighbours.
        if value.is_some() && !self.in_element && self.case.is_authored(path) {
            self.note_flaw(path, flaw::in_values(&[], &[given]));
        }
        self.added += usize::from(value.is_some() && within(path, self.question.target.path()));
        Ok(value)
    }

    /// `given` without any cut part at its end that is better written again.
    fn worth_keeping(&self, path: &str, given: Json<'_>, is_element: bool) -> Option<Value> {
        if given.is_whole {
            return Some(Value::Whole(given.to_json()));
        } else if is_element && given.text.len() <= LARGE_ELEMENT {
            return None;
        } else if let Some(text) = given.body().map(unescape) {
            let is_kept = is_continued(self.case, path, &text);
            return is_kept.then(|| Value::Unknown(Gap::cut_string(text.into(), !is_element)));
        }
        let mut container = Container::new(given.is_array(), End::Open);
        container.may_lack =
            self.schema.at(path).declared().into_iter().map(String::from).collect();
        for (key, inner) in children(given) {
            if let Some(value) = self.worth_keeping(&child(path, &key), inner, given.is_array()) {
                container.push(&key, Node { origin: Origin::Supplied, value }, false);
            }
        }
        (!container.children.is_empty()).then_some(Value::Container(container))
    }

    fn note_seam(&mut self, path: &str, offset: usize, Alignment { repeated, proved }: Alignment) {
        let proved = proved && !self.answer.is_unclear;
        self.seams.push(Seam { path: path.into(), offset, repeated, proved });
        if !proved {
            let problem = format!(
                "nothing proves that the model's reply joins on at {offset}, with nothing lost or added"
            );
            self.concerns.add(ConcernKind::Seam, path, &problem);
        }
    }

    fn note_flaw(&mut self, path: &str, flaw: Option<Flaw>) {
        let Some(flaw) = flaw else { return };
        let kind = if matches!(flaw, Flaw::Elision(_)) {
            ConcernKind::Elided
        } else {
            ConcernKind::Flawed
        };
        self.concerns.add(kind, path, &flaw.to_string());
    }

    /// A model that is shown half a word takes it for a whole one, and goes on with the next.
    fn note_cut_word(&mut self, path: &str, received: &str, added: &str) {
        let goes_on = added.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let ends_word = received.ends_with(char::is_alphanumeric) && !goes_on;
        if ends_word && self.question.shows_cut_word && self.case.is_authored(path) {
            let problem = "the model ended a word just where it was cut, so it may lack its end";
            self.concerns.add(ConcernKind::Seam, path, problem);
        }
    }

    /// A weak model closes whatever it is given. A second answer shows that up, but an authored
    /// value has none. Inside an element, the list says whether the model went on.
    fn note_only_closed(&mut self, path: &str, has_nothing_new: bool) {
        if has_nothing_new
            && self.case.is_authored(path)
            && !self.in_element
            && !self.may_add_nothing
        {
            self.concerns.add(ConcernKind::OnlyClosed, path, "the model only closed what was cut");
        }
    }
}
