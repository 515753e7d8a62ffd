//! The reasons not to run a call unseen that no check and no second answer would give.

use super::answer::{Answer, is_guess};
use super::case::Case;
use super::draft::Draft;
use super::entries::{Change, Concern, ConcernKind, Concerns};
use super::evidence::{Evidence, plain};
use super::input;
use super::reply::Reply;
use super::tree::{End, leaves};
use crate::call::envelope;
use crate::check::{Class, DefectKind, Received, Risk, words};
use crate::complete::{InferredBy, Status};
use crate::error::ErrorKind;
use crate::json::{Tape, ToJson, pointer};
use crate::provider::Ending;
use std::collections::HashSet;

/// The call as a draft, and the reason if there is nothing that a model could be asked about.
pub(super) fn first_draft(case: &Case) -> (Draft, Option<Concern>) {
    let nothing = |why: &str| {
        Some(Concern::new(
            ConcernKind::NothingCaptured,
            "",
            format!("no argument was captured: {why}"),
        ))
    };
    let unrecoverable =
        |path: &str, why: &str| Some(Concern::new(ConcernKind::Unrecoverable, path, why));
    let source = case.request.origin.as_ref().map(|origin| origin.head.source);
    let received = match &case.checked.received {
        _ if source
            .is_some_and(|source| !input::is_for_client(source, &case.recoverer.checker)) =>
        {
            Err(nothing("the model made no call for the client to run"))
        }
        Ok(received) => Ok(received),
        Err(error) if matches!(error.kind(), ErrorKind::Empty | ErrorKind::NoJson) => {
            Err(nothing(&error.to_string()))
        }
        Err(error) => Err(unrecoverable("", &error.to_string())),
    };
    let received = match received {
        Ok(received) => received,
        Err(problem) => return (Draft::new("null"), problem),
    };
    let mut draft = Draft::of(received, &case.request.text);
    let (has_captured, bound) = (draft.has_captured(received), draft.bind(case));
    of_reading(case, received, &mut draft.concerns);
    let defects = case.checked.defects();
    let problem = if let Some(defect) = defects.iter().find(|defect| defect.kind.is_beyond_repair())
    {
        // Policy comes first: no one should be asked to sort out a call that is forbidden.
        let is_forbidden = defects.iter().any(|defect| defect.class == Class::Authority);
        unrecoverable(&defect.path, &defect.message)
            .filter(|_| !is_forbidden || !case.request.binds.is_empty())
    } else if !case.checked.has_arguments || !has_captured && draft.root.has_gaps() {
        nothing("the call is cut too early")
    } else if received.gaps.unlisted {
        unrecoverable("", "more than 100 values are unknown")
    } else {
        let problem = "the call has no place to bind it";
        bound.err().map(|path| Concern::at(ConcernKind::Unrecoverable, &path, problem))
    };
    (draft, problem)
}

/// Concerns about how the text was read.
fn of_reading(case: &Case, received: &Received, concerns: &mut Concerns) {
    if is_guess(&received.recovery) || is_guess(received.innermost()) {
        let problem = "the text has more than one reading, or a default was used";
        concerns.add(ConcernKind::Guessed, "", problem);
    }
    // Arguments in a string are whole by their own text, but the cut may have taken the name.
    let lacks_name = received.inner.is_some()
        && received.recovery.unknown().iter().any(|unknown| unknown.path.ends_with("/name"));
    if lacks_name || received.innermost().status() == Status::Partial && received.gaps.is_empty() {
        concerns.add(ConcernKind::MayLack, "", "the envelope around them is cut short");
    }
    for inferred in received.inferred().iter().filter(|one| !case.request.is_bound(&one.path)) {
        match inferred.by {
            by if by.is_only_a_limit() => {
                let problem = "it was cut, and only the schema's limit says that it is whole";
                concerns.add(ConcernKind::InferredFromLimit, &inferred.path, problem);
            }
            InferredBy::Default => {
                concerns.add(ConcernKind::Guessed, &inferred.path, "it is the schema's default");
            }
            _ => {}
        }
    }
    let mut defects = case.checked.defects().iter();
    if let Some(defect) = defects.find(|defect| defect.kind == DefectKind::StreamFailed) {
        concerns.add_plain(ConcernKind::StreamFailed, &defect.message);
    }
}

/// Concerns about the reply itself, whatever values it has.
pub(super) fn of_reply(
    draft: &mut Draft,
    reply: &Reply,
    answer: &Answer,
    is_repair: bool,
    path: &str,
) {
    // A cut reply is in order only if a later one finishes the call.
    let ends_cut = if answer.is_whole { reply.is_cut() } else { !draft.root.has_gaps() };
    if !answer.certain || ends_cut || reply.ending == Ending::Failed {
        let problem = "the model's reply did not finish normally, or has more than one reading";
        draft.concerns.add(ConcernKind::Guessed, "", problem);
    }
    if answer.elides {
        let problem = "the model wrote an ellipsis or a comment in place of values";
        draft.concerns.add(ConcernKind::Elided, path, problem);
    }
    if !answer.is_sure.unwrap_or(!is_repair) {
        let problem = "the model does not state a confidence from 0.9 to 1";
        draft.concerns.add(ConcernKind::LowConfidence, "", problem);
    }
}

/// Concerns about arguments that have no gap or defect left.
pub(super) fn of_result(case: &Case, draft: &mut Draft) {
    let Draft { root, changes, concerns, is_answered, .. } = draft;
    let status =
        |received: &Received| received.recovery.status().min(received.innermost().status());
    let risk = case.risk();
    if risk >= Risk::Medium && *is_answered {
        let problem = format!("the risk is {risk}, and a model had a hand in them");
        concerns.add(ConcernKind::Risk, "", &problem);
    } else if risk == Risk::High && case.received().map(status) != Some(Status::Intact) {
        concerns.add(ConcernKind::Risk, "", "the risk is high, and the text was repaired");
    }
    of_changes(case, changes, concerns);
    let tools = case.recoverer.checker.tools();
    if tools.len() < 2 && envelope::of_call(tools, Tape::new(&root.to_json()).root()).is_some() {
        concerns.add(ConcernKind::Guessed, "", "they could themselves be read as a tool call");
    }
}

/// Concerns about containers that were cut after a comma or in a key, and were ended there.
pub(super) fn of_ends(draft: &mut Draft) {
    draft.root.visit("", &mut |path, node| {
        if node.container().is_some_and(|own| own.end == End::Claimed && own.next_key.is_some()) {
            let problem = "the text shows that more was to come, but the model did not add it";
            draft.concerns.add(ConcernKind::MayLack, path, problem);
        }
        true
    });
}

/// Concerns about what a repair changed.
fn of_changes(case: &Case, changes: &[Change], concerns: &mut Concerns) {
    if changes.len() > 1 {
        let problem = format!("the repair changed {} fields", changes.len());
        concerns.add(ConcernKind::SeveralChanges, "", &problem);
    }
    for path in case.recoverer.checker.rules.significant(case.tool()) {
        if changes.iter().any(|change| pointer::overlap(&change.path, path)) {
            let problem = "the repair changed a significant field";
            concerns.add(ConcernKind::SignificantChange, path, problem);
        }
    }
    let [change] = changes else { return };
    let (request, user) = (&case.request, Evidence::of_user(&case.request));
    let [old, new] = [&change.from, &change.to].map(|json| json.as_deref().unwrap_or("null"));
    let (old_tape, new_tape) = (Tape::new(old), Tape::new(new));
    let (mut kept, mut dropped) = (HashSet::new(), Vec::new());
    leaves(new_tape.root(), &mut |leaf| _ = kept.insert(plain(leaf).to_lowercase()));
    leaves(old_tape.root(), &mut |leaf| {
        dropped.extend((!kept.contains(&plain(leaf).to_lowercase())).then_some(leaf));
    });
    let is_answer = Evidence::of_answers(request).has_all(new_tape.root(), true);
    // A switch is asked for by its name, and not by the word `true`.
    let key = pointer::keys(&change.path).last().unwrap_or_default();
    let turns_off = matches!((old, new), ("true", "null" | "false"))
        && request.answers.is_empty()
        && (user.mentions(&words(&key).join(" ")) || user.mentions(&key));
    if turns_off || !is_answer && user.has_any(&dropped) {
        let problem = "the repair drops a value that the user gave";
        concerns.add(ConcernKind::ExplicitValue, &change.path, problem);
    }
}
