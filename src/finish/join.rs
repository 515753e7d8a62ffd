//! Joins a model's answer to a draft.
//!
//! The answer has the draft's own structure, less what was received: for `{"path":"a","text":"1\n2\n`
//! it may be `{"path":"a","text":"2\n3\n"}`. Only what follows a proved seam is taken from it, so
//! the result starts with the draft's kept text, byte for byte. The one exception is an answer that
//! starts over and is whole.

use super::draft::{Draft, LONG};
use super::flaw::{self, Flaw};
use super::seam;
use crate::json::{Json, Quoted, Tape, children, floor_boundary, push_escaped, repeats, unescape};
use std::borrow::Cow;
use std::collections::HashSet;

/// Why an answer was not taken, in words for the model.
pub(super) type Refusal = String;

/// Starts the one refusal that shows the model the text which was not kept.
pub(super) const WENT_ON: &str = "it does not go on as it had: after the saved part came";

pub(super) struct Joined {
    /// A prefix of valid JSON, or all of it.
    pub(super) text: String,
    /// The answer closed the root, but `text` does not: the members after the value are to be asked
    /// for by themselves.
    pub(super) is_left_open: bool,
    /// The answer had short members after the value, which were not taken.
    pub(super) had_members: bool,
}

/// `was_told` says that the model was shown the part of the draft that is not kept.
pub(super) fn join(draft: &Draft, answer: &str, was_told: bool) -> Result<Joined, Refusal> {
    let (shown, received, answer) =
        (Tape::new(&draft.shown), Tape::new(&draft.text), Tape::new(answer));
    let (shown, received, answer) = (shown.root(), received.root(), answer.root());
    let mut seamed = Seamed {
        text: draft.kept().into(),
        is_restart: false,
        had_members: false,
        is_left_open: false,
    };
    let joined = match draft.lacks_only_members() {
        true => agrees(draft, shown, received, answer, was_told)
            .and_then(|()| seamed.add_members(shown, answer, |_| true)),
        false => seamed.descend([shown, received, answer], draft.depth, true),
    };
    let Seamed { text, had_members, is_left_open, .. } = seamed;
    match joined {
        Ok(()) => Ok(Joined { text, is_left_open, had_members }),
        Err(_) if starts_over(draft, shown, received, answer) => {
            refuse(flaw::in_values(&[received], &[answer]))?;
            Ok(Joined { text: answer.text.into(), is_left_open: false, had_members: false })
        }
        Err(refusal) => Err(refusal),
    }
}

fn refuse(flaw: Option<Flaw>) -> Result<(), Refusal> {
    flaw.map_or(Ok(()), |flaw| Err(flaw.to_string()))
}

fn text_of(string: Json<'_>) -> Cow<'_, str> {
    unescape(string.body().unwrap_or_default())
}

fn is_same_type(a: Json<'_>, b: Json<'_>) -> bool {
    a.text.as_bytes().first() == b.text.as_bytes().first()
}

/// The kept text, as an answer is appended to it.
struct Seamed {
    text: String,
    /// The answer repeated all of the value, and so is the call as the model means it.
    is_restart: bool,
    is_left_open: bool,
    had_members: bool,
}

impl Seamed {
    /// Takes one value as it was shown, as it was received and as it was answered. The seam is
    /// `depth` levels further in.
    fn descend(
        &mut self,
        [shown, received, answer]: [Json<'_>; 3],
        depth: usize,
        is_root: bool,
    ) -> Result<(), Refusal> {
        if !is_same_type(shown, answer) {
            return Err("it lacks the value that was to go on".into());
        }
        let last = children(shown).last().unwrap_or_default();
        let inner = |answer| [last.1, received.child(&last.0).unwrap_or_default(), answer];
        if shown.is_array() {
            let (mut whole, given): (Vec<_>, Vec<_>) =
                (shown.items().collect(), answer.items().collect());
            whole.truncate(whole.len() - usize::from(depth > 0));
            let seam = seam::align_list(&whole, &given);
            let mut added = &given[seam.repeated..];
            if depth > 0 {
                self.descend(inner(added.first().copied().unwrap_or_default()), depth - 1, false)?;
                added = &added[1..];
            } else if !seam.proved && !whole.is_empty() {
                return Err(
                    "it does not start with exactly the elements that were to be repeated".into()
                );
            } else if answer.is_whole && added.len() < expected_elements(received, whole.len()) {
                return Err("it ends the list before the place that it had reached".into());
            } else if whole.is_empty() && !begins(received, answer) {
                return Err("it does not start as the list had started".into());
            }
            self.is_restart = seam.repeated == whole.len() && (depth == 0 || self.is_restart);
            refuse(flaw::in_list(&whole, added))?;
            added.iter().for_each(|item| self.add(&[item.text]));
            self.text.extend(answer.is_whole.then_some(']'));
            Ok(())
        } else if shown.is_object() && depth > 0 {
            self.descend(inner(answer.child(&last.0).unwrap_or_default()), depth - 1, false)?;
            if !is_root || self.is_restart {
                return self.add_members(shown, answer, |_| true);
            }
            // A model that thinks of this as a second part would add such a member as `"append": true`.
            let is_long = |value: Json<'_>| value.text.len() > LONG;
            self.had_members =
                answer.members().any(|(key, value)| !is_long(value) && shown.child(&key).is_none());
            self.add_members(shown, answer, is_long)?;
            self.is_left_open = answer.is_whole;
            self.text.truncate(self.text.len() - usize::from(answer.is_whole));
            Ok(())
        } else if shown.is_object() {
            let is_proved = !last.1.exists()
                || answer.child(&last.0).is_some_and(|value| repeats(value, last.1));
            if !is_proved || !begins_open_member(received, answer) && !last.1.exists() {
                return Err(
                    "it does not start with exactly the member that was to be repeated".into()
                );
            } else if answer.is_whole
                && answer.members().all(|(key, _)| shown.child(&key).is_some())
                && has_more(received, shown.members().count())
            {
                return Err("it ends the object before the place that it had reached".into());
            }
            self.add_members(shown, answer, |_| true)
        } else {
            self.add_text(&text_of(shown), &text_of(received), answer)
        }
    }

    fn add_text(&mut self, kept: &str, received: &str, answer: Json<'_>) -> Result<(), Refusal> {
        let given = text_of(answer);
        let seam = seam::align_lines(kept, &given);
        let added = &given[seam.repeated..];
        if !(seam.proved || kept.is_empty() && given.starts_with(received)) {
            return Err("it does not start with exactly the text that was to be repeated".into());
        } else if answer.is_whole && kept.len() + added.len() < received.trim_end().len() {
            return Err("it ends the text before the place that it had reached".into());
        } else if answer.has_lone_surrogate() && answer.is_whole {
            return Err("it has half of a surrogate pair".into());
        }
        refuse(flaw::in_text(kept, added))?;
        self.is_restart = seam.repeated >= kept.len();
        push_escaped(&mut self.text, added);
        self.text.extend(answer.is_whole.then_some('"'));
        Ok(())
    }

    /// Appends the members of `answer` that `shown` lacks and that are wanted, and its closer.
    fn add_members(
        &mut self,
        shown: Json<'_>,
        answer: Json<'_>,
        is_wanted: impl Fn(Json<'_>) -> bool,
    ) -> Result<(), Refusal> {
        let mut keys: HashSet<_> = shown.members().map(|(key, _)| key).collect();
        let mut added = Vec::new();
        for (key, value) in
            answer.entries().filter(|(_, value)| value.exists() && is_wanted(*value))
        {
            if keys.insert(text_of(key)) {
                self.add(&[key.text, ":", value.text]);
                added.push(value);
            }
        }
        self.text.extend(answer.is_whole.then_some('}'));
        refuse(flaw::in_values(&[shown], &added))
    }

    fn add(&mut self, pieces: &[&str]) {
        self.text.extend((!self.text.ends_with(['[', '{'])).then_some(','));
        self.text.extend(pieces.iter().copied());
    }
}

/// Whether the cut container `received` shows that it had more than `count` children.
fn has_more(received: Json<'_>, count: usize) -> bool {
    received.items().count() + received.entries().count() > count
        || received.text.trim_end().ends_with(',')
}

/// How many elements the cut list `received` shows that it had after its first `kept`.
fn expected_elements(received: Json<'_>, kept: usize) -> usize {
    received.items().count().saturating_sub(kept).max(has_more(received, kept).into())
}

/// Checks a call that was made again against all that was received of it. The model has not seen
/// the cut member unless it `was_told`, so agreeing with that is evidence.
fn agrees(
    draft: &Draft,
    shown: Json<'_>,
    received: Json<'_>,
    answer: Json<'_>,
    was_told: bool,
) -> Result<(), Refusal> {
    if !answer.is_object() {
        return Err("it is not an object".into());
    } else if let Some(key) = changed_member(shown, answer) {
        return Err(format!("it changes {}", Quoted(&key)));
    }
    let rest = draft.text[draft.keep..].trim_start_matches([',', ' ', '\n', '\r', '\t']);
    let count = shown.members().count();
    let adds_nothing = answer.members().all(|(key, _)| shown.child(&key).is_some());
    if !begins_open_member(received, answer) || adds_nothing && has_more(received, count) {
        return Err(format!("{WENT_ON} {}", Quoted(rest)));
    }
    let (key, cut) = received.members().nth(count).unwrap_or_default();
    let is_only_closed = answer.child(&key).is_some_and(|value| {
        cut.exists()
            && value.text.trim_end_matches(['"', ']', '}'])
                == cut.text.trim_end_matches(['"', ']', '}'])
    });
    match was_told && is_only_closed {
        true => Err(format!("it ends {} just where it was cut", Quoted(&key))),
        false => Ok(()),
    }
}

/// A short, whole member of `shown` that `answer` has with another value.
fn changed_member(shown: Json<'_>, answer: Json<'_>) -> Option<String> {
    let short = shown.members().filter(|(_, value)| value.is_whole && value.text.len() <= LONG);
    let differs = |(key, old): &(Cow<'_, str>, Json<'_>)| {
        answer.child(key).is_some_and(|new| new.is_whole && !repeats(new, *old))
    };
    short.into_iter().find(differs).map(|(key, _)| key.into())
}

/// Whether the object `answer` has the member that `received` was cut in, if there is one.
fn begins_open_member(received: Json<'_>, answer: Json<'_>) -> bool {
    received.entries().last().filter(|(_, value)| !value.is_whole).is_none_or(|(key, value)| {
        let mut members = answer.entries();
        members
            .any(|(other, given)| begins(key, other) && (!value.exists() || begins(value, given)))
    })
}

/// Whether `received`, which may be cut, is how `given` begins.
fn begins(received: Json<'_>, given: Json<'_>) -> bool {
    if received.is_whole {
        repeats(given, received)
    } else if received.is_container() {
        let has =
            |(key, old): (Cow<'_, str>, _)| given.child(&key).is_some_and(|new| begins(old, new));
        is_same_type(received, given) && children(received).all(has)
    } else if received.body().is_some() {
        // A cut between the halves of a surrogate pair reads as U+FFFD.
        given.body().is_some()
            && text_of(given).starts_with(text_of(received).trim_end_matches('\u{fffd}'))
    } else {
        given.text.starts_with(received.text)
    }
}

/// Whether `answer` is the whole call, written again from its start in other words.
fn starts_over(draft: &Draft, shown: Json<'_>, received: Json<'_>, answer: Json<'_>) -> bool {
    let path = draft.target(shown).1;
    let (Some(old), Some(new)) = (received.at(&path), answer.at(&path)) else { return false };
    // A continuation can look like a start, so the opening must be like nothing else that was received.
    let opens_alike = if old.is_array() {
        let first = old.items().next().filter(|first| first.is_whole);
        let is_opening = |first| {
            new.items().next().is_some_and(|given| repeats(given, first))
                && !old.items().skip(1).any(|other| other.is_whole && repeats(other, first))
        };
        let (old_items, new_items): (Vec<_>, Vec<_>) =
            (old.items().collect(), new.items().collect());
        let (before, after) = new_items.split_at(old_items.len().min(new_items.len()));
        first.is_some_and(is_opening)
            && before.len() == old_items.len()
            && flaw::in_list(before, after).is_none()
    } else {
        let (old, new) = (text_of(old), text_of(new));
        let mut openings = (5..12).map(|bits| &old[..floor_boundary(&old, 1 << bits)]);
        let opening = openings
            .find(|opening| old.rfind(opening) == Some(0))
            .filter(|opening| opening.len() >= 29);
        let (before, after) = new.split_at(floor_boundary(&new, old.len()));
        opening.is_some_and(|opening| new.rfind(opening) == Some(0))
            && new.len() >= old.len()
            && flaw::in_text(before, after).is_none()
    };
    // A long value before it was to be left out, and so may be blank here.
    let has_all = received
        .members()
        .filter(|(_, value)| value.is_whole)
        .all(|(key, old)| answer.child(&key).is_some_and(|new| repeats(new, old)));
    answer.is_whole && opens_alike && has_all
}
