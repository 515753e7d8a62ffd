//! The reasons to have a person look at a call that passes every check.

use super::draft::Draft;
use super::evidence::Evidence;
use super::fill::MAX_SUPPLIED;
use super::node::Node;
use super::{Call, ConcernKind};
use crate::check::shape::Shape;
use crate::check::{Received, Risk, pointer, words};
use crate::{InferredBy, Recovery, Status};
use std::collections::HashMap;

/// Concerns about how the text was read.
pub(super) fn of_reading(draft: &mut Draft, received: &Received, call: &Call) {
    // `partial` hides `guessed`, so the repairs have to be asked.
    let guessed = |recovery: &Recovery| {
        let unlisted = recovery.counts().repairs > recovery.repairs().len();
        recovery.status() == Status::Guessed
            || recovery.status() == Status::Partial
                && (unlisted || recovery.repairs().iter().any(|repair| repair.guess))
    };
    if guessed(&received.recovery) || guessed(received.innermost()) {
        draft.concern(
            ConcernKind::Guessed,
            "",
            "the text has more than one reading, or a default was used",
        );
    }
    if !received.innermost().status().is_whole() && received.gaps.is_empty() {
        draft.concern(ConcernKind::MayLack, "", "the envelope around them is cut short");
    }
    for inferred in received.inferred().iter().filter(|inferred| !call.is_bound(&inferred.path)) {
        match inferred.by {
            InferredBy::Range | InferredBy::MaxLength => {
                let problem = "it was cut, and only the schema's limit says that it is whole";
                draft.concern(ConcernKind::InferredFromLimit, &inferred.path, problem);
            }
            InferredBy::Default => {
                draft.concern(ConcernKind::Guessed, &inferred.path, "it is the schema's default")
            }
            _ => {}
        }
    }
}

pub(super) fn of_risk(draft: &mut Draft, received: &Received, risk: Risk) {
    let intact = received.recovery.status().min(received.innermost().status()) == Status::Intact;
    if risk >= Risk::Medium && draft.answered {
        draft.concern(
            ConcernKind::Risk,
            "",
            &format!("the risk is {risk}, and a model had a hand in them"),
        );
    } else if risk == Risk::High && !intact {
        draft.concern(ConcernKind::Risk, "", "the risk is high, and the text was repaired");
    }
}

/// Looks for each supplied value in the conversation, and sets `found`.
pub(super) fn of_supplied(draft: &mut Draft, call: &Call, shape: &Shape<'_>) {
    let evidence = Evidence::of_all(call);
    // A repair after a fill has all the values looked at again.
    draft
        .concerns
        .retain(|concern| !matches!(concern.kind, ConcernKind::NotFound | ConcernKind::Doubtful));
    let mut uses = HashMap::<String, usize>::new();
    draft.arguments.leaves("", &mut |_, leaf| *uses.entry(leaf.plain()).or_default() += 1);
    let mut searches = 0;
    for mut filled in std::mem::take(&mut draft.filled) {
        let (mut found, mut reused) = (true, false);
        Node::parse(&filled.value).leaves(&filled.path, &mut |path, leaf| {
            searches += 1;
            if !found || searches > MAX_SUPPLIED {
                found = false;
                return;
            }
            // The schema, not the user, decides the case of a choice.
            let is_choice = shape.at(path).choices().any(|choice| choice.as_str() == leaf.as_str());
            let count = evidence.count(leaf, is_choice);
            found = count > 0;
            reused |= uses.get(&leaf.plain()).is_some_and(|uses| *uses > count);
        });
        filled.found = found;
        if !found {
            draft.concern(
                ConcernKind::NotFound,
                &filled.path,
                "the model's value is not in the query or the context",
            );
        } else if reused {
            let problem = "the value is used more often in the call than in the conversation";
            draft.concern(ConcernKind::Doubtful, &filled.path, problem);
        }
        draft.filled.push(filled);
    }
}

/// A member that the user speaks of, by name or by one of its choices, is not ruled out on a model's word.
pub(super) fn of_ruled_out(draft: &mut Draft, call: &Call, shape: &Shape<'_>) {
    let user = Evidence::of_user(call);
    for path in draft.ruled_out.clone() {
        if draft.arguments.get(&path).is_some() {
            continue;
        }
        let key = pointer::keys(&path).last().unwrap_or_default();
        let member = shape.at(&path);
        let choices = member.choices().filter_map(|choice| choice.as_str().map(String::from));
        let names = [key.to_string(), words(&key).join(" "), words(&key).join("-")];
        if names.into_iter().chain(choices).any(|name| user.mentions(&name) > 0) {
            draft.concern(
                ConcernKind::MayLack,
                &path,
                "the model ruled it out, but the user speaks of it",
            );
        }
    }
}

pub(super) fn of_changes<'a>(
    draft: &mut Draft,
    call: &Call,
    significant: impl Iterator<Item = &'a String>,
) {
    let changes = draft.changes.clone();
    if changes.len() > 1 {
        draft.concern(
            ConcernKind::SeveralChanges,
            "",
            &format!("the repair changed {} fields", changes.len()),
        );
    }
    for path in
        significant.filter(|path| changes.iter().any(|change| pointer::overlap(&change.path, path)))
    {
        draft.concern(
            ConcernKind::SignificantChange,
            path,
            "the repair changed a significant field",
        );
    }
    let [change] = &changes[..] else { return };
    let (user, answers) = (Evidence::of_user(call), Evidence::of_answers(call));
    let [old, new] =
        [&change.from, &change.to].map(|json| Node::parse(json.as_deref().unwrap_or("null")));
    let (mut kept, mut answered, mut dropped) = (Vec::new(), !call.answers.is_empty(), Vec::new());
    new.leaves("", &mut |_, leaf| {
        kept.push(leaf.plain().to_lowercase());
        answered = answered && kept.len() <= MAX_SUPPLIED && answers.count(leaf, true) > 0;
    });
    old.leaves("", &mut |_, leaf| dropped.extend((dropped.len() < MAX_SUPPLIED).then_some(leaf)));
    let is_lost =
        |leaf: &&Node| user.count(leaf, true) > 0 && !kept.contains(&leaf.plain().to_lowercase());
    if !answered && dropped.iter().any(is_lost) {
        draft.concern(
            ConcernKind::ExplicitValue,
            &change.path,
            "the repair drops a value that the user gave",
        );
    }
}
