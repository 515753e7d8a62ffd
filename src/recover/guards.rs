//! The reasons to have a person look at a call that passes every check.

use super::draft::Draft;
use super::evidence::{Evidence, split};
use super::fill::MAX_SUPPLIED;
use super::node::Node;
use super::{ConcernKind, Request, doubt};
use crate::check::shape::Shape;
use crate::check::text::clip;
use crate::check::{Received, Risk, pointer, value, words};
use crate::{InferredBy, Recovery, Status};
use serde_json::Value;
use std::collections::HashSet;

/// Concerns about how the text was read.
pub(super) fn of_reading(draft: &mut Draft, received: &Received, request: &Request) {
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
    // Arguments in a string are whole by their own text, but the cut may have taken the name.
    let lacks_name = received.inner.is_some()
        && received.recovery.unknown().iter().any(|unknown| unknown.path.ends_with("/name"));
    if lacks_name || !received.innermost().status().is_whole() && received.gaps.is_empty() {
        draft.concern(ConcernKind::MayLack, "", "the envelope around them is cut short");
    }
    for inferred in received.inferred().iter().filter(|inferred| !request.is_bound(&inferred.path))
    {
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
pub(super) fn of_supplied(
    draft: &mut Draft,
    request: &Request,
    tool: Option<&str>,
    shape: &Shape<'_>,
) {
    let evidence = Evidence::of_all(request);
    // A repair after a fill has all the values looked at again.
    draft
        .concerns
        .retain(|concern| !matches!(concern.kind, ConcernKind::NotFound | ConcernKind::Doubtful));
    // What the arguments quote from the conversation, each value of which uses up its words.
    let (mut quoted, mut searches) = (String::new(), 0);
    draft.arguments.leaves("", &mut |_, leaf| {
        searches += 1;
        if let Node::String(text) | Node::Number(text) = leaf
            && searches <= MAX_SUPPLIED
            && evidence.count(leaf, true) > 0
        {
            quoted.extend([text, "\n"]);
        }
    });
    let (quoted, mut searches) = (Evidence::new(quoted), 0);
    for mut filled in std::mem::take(&mut draft.filled) {
        let (mut found, mut doubt) = (true, None);
        Node::parse(&filled.value).leaves(&filled.path, &mut |path, leaf| {
            // Each key on the way may be searched for too.
            searches += path[filled.path.len()..].matches('/').count().max(1);
            if !found || searches > MAX_SUPPLIED {
                found = false;
                return;
            }
            // The schema, not the user, decides the case of a choice.
            let is_choice = shape.at(path).choices().any(|choice| choice.as_str() == leaf.as_str());
            let count = evidence.count(leaf, is_choice);
            found = count > 0;
            if quoted.count(leaf, is_choice) > count {
                doubt =
                    Some("the conversation has the value only where another argument quotes it");
            } else if has_own_key(path, &filled.path, shape, draft, &evidence) {
                doubt =
                    Some("neither the schema nor the conversation has the key that it is under");
            } else if let Some(text) = leaf.as_str().filter(|_| found && !is_choice) {
                let field = pointer::keys(path).filter(|key| pointer::index(key).is_none()).last();
                let names = [tool.unwrap_or_default(), field.as_deref().unwrap_or_default()];
                let begun = draft.asked.iter().any(|unknown| {
                    unknown.path == path && unknown.raw.as_ref().is_some_and(|raw| !raw.is_empty())
                });
                let names = if begun { &[][..] } else { &names };
                doubt = doubt.or(doubt::of_text(text, names, &evidence));
            }
        });
        filled.found = found;
        if !found {
            draft.concern(
                ConcernKind::NotFound,
                &filled.path,
                "the model's value is not in the query or the context",
            );
        } else if let Some(problem) = doubt {
            draft.concern(ConcernKind::Doubtful, &filled.path, problem);
        }
        draft.filled.push(filled);
    }
}

/// Whether the model made up a key on the way to `path`. In a free-form object, keys are data too.
fn has_own_key(
    path: &str,
    from: &str,
    shape: &Shape<'_>,
    draft: &Draft,
    evidence: &Evidence,
) -> bool {
    let mut steps = std::iter::successors(Some(path), |path| Some(pointer::parent(path)))
        .take_while(|step| !step.is_empty() && step.len() >= from.len());
    shape.is_given()
        && steps.any(|step| {
            let key = pointer::keys(step).last().unwrap_or_default();
            let holder = shape.at(pointer::parent(step));
            !(pointer::index(&key).is_some()
                || holder.declares(&key)
                || holder.requires(&key)
                || draft.asked.iter().any(|unknown| unknown.path == step)
                || draft.changes.iter().any(|change| change.path == step && change.from.is_some())
                || evidence.mentions(&key) > 0
                || evidence.mentions(&words(&key).join(" ")) > 0)
        })
}

/// A weak model rules out whatever it is asked about. So that is believed only if the conversation
/// has nothing left to give: all that it speaks of is in the arguments already.
pub(super) fn of_ruled_out(draft: &mut Draft, request: &Request, tool: Option<&str>) {
    let Some(path) = draft.ruled_out.first().cloned() else { return };
    let json = value::read(&draft.arguments.to_string()).map(|(json, _)| json).unwrap_or_default();
    let mut used: HashSet<String> = words(tool.unwrap_or_default()).into_iter().collect();
    collect_words(&json, &mut used);
    let evidence = Evidence::of_all(request);
    let problem = match evidence.subjects().find(|word| !used.contains(*word)) {
        Some(word) => {
            format!("the arguments do not account for {:?} in the conversation", clip(word, 40))
        }
        None if evidence.is_empty() => "there is no query to bear that out".into(),
        None => return,
    };
    draft.concern(
        ConcernKind::MayLack,
        &path,
        &format!("the model ruled out a loss, but {problem}"),
    );
}

fn collect_words(json: &Value, used: &mut HashSet<String>) {
    match json {
        Value::Array(items) => items.iter().for_each(|item| collect_words(item, used)),
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            used.extend(words(key));
            collect_words(member, used);
        }),
        Value::String(text) => used.extend(split(&text.to_lowercase()).map(String::from)),
        _ => used.extend(split(&json.to_string()).map(String::from)),
    }
}

pub(super) fn of_changes<'a>(
    draft: &mut Draft,
    request: &Request,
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
    let (user, answers) = (Evidence::of_user(request), Evidence::of_answers(request));
    let [old, new] =
        [&change.from, &change.to].map(|json| Node::parse(json.as_deref().unwrap_or("null")));
    let (mut kept, mut answered, mut dropped) =
        (Vec::new(), !request.answers.is_empty(), Vec::new());
    new.leaves("", &mut |_, leaf| {
        kept.push(leaf.plain().to_lowercase());
        answered = answered && kept.len() <= MAX_SUPPLIED && answers.count(leaf, true) > 0;
    });
    old.leaves("", &mut |_, leaf| dropped.extend((dropped.len() < MAX_SUPPLIED).then_some(leaf)));
    let is_lost =
        |leaf: &&Node| user.count(leaf, true) > 0 && !kept.contains(&leaf.plain().to_lowercase());
    // A switch is asked for by its name, and not by the word `true`.
    let key = pointer::keys(&change.path).last().unwrap_or_default();
    let turns_off = matches!((&old, &new), (Node::Bool(true), Node::Null | Node::Bool(false)))
        && request.answers.is_empty()
        && user.mentions(&words(&key).join(" ")) + user.mentions(&key) > 0;
    if turns_off || !answered && dropped.iter().any(is_lost) {
        draft.concern(
            ConcernKind::ExplicitValue,
            &change.path,
            "the repair drops a value that the user gave",
        );
    }
}
