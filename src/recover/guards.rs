//! The reasons to have a person look at a call that passes every check.

use super::compare::{children, leaves, plain, spelling};
use super::draft::Draft;
use super::evidence::{Evidence, split};
use super::fill::MAX_SUPPLIED;
use super::parsed::is_guess;
use super::target::LONG;
use super::{Concern, ConcernKind, Request, doubt};
use crate::check::text::clip;
use crate::check::{Received, Risk, words};
use crate::complete::{InferredBy, Status};
use crate::json::{Json, Tape, pointer};
use crate::schema::Subschemas;
use std::collections::HashSet;

/// Concerns about how the text was read.
pub(super) fn of_reading(draft: &mut Draft, received: &Received, request: &Request) {
    if is_guess(&received.recovery) || is_guess(received.innermost()) {
        let problem = "the text has more than one reading, or a default was used";
        draft.concern(ConcernKind::Guessed, "", problem);
    }
    // Arguments in a string are whole by their own text, but the cut may have taken the name.
    let lacks_name = received.inner.is_some()
        && received.recovery.unknown().iter().any(|unknown| unknown.path.ends_with("/name"));
    if lacks_name || received.innermost().status() == Status::Partial && received.gaps.is_empty() {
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
        let problem = format!("the risk is {risk}, and a model had a hand in them");
        draft.concern(ConcernKind::Risk, "", &problem);
    } else if risk == Risk::High && !intact {
        draft.concern(ConcernKind::Risk, "", "the risk is high, and the text was repaired");
    }
}

/// Looks for each supplied value in the conversation, and sets `found`.
pub(super) fn of_supplied(
    draft: &mut Draft,
    request: &Request,
    tool: Option<&str>,
    schema: &Subschemas<'_>,
) {
    let evidence = Evidence::of_all(request);
    // A repair after a fill has all the values looked at again.
    draft
        .concerns
        .retain(|concern| !matches!(concern.kind, ConcernKind::NotFound | ConcernKind::Doubtful));
    // What the arguments quote from the conversation, each value of which uses up its words.
    let (mut quoted, mut searches) = (String::new(), 0);
    leaves(Tape::new(&draft.arguments).root(), "", &mut |_, leaf| {
        searches += 1;
        if let Some(text) = spelling(leaf)
            && searches <= MAX_SUPPLIED
            && evidence.count(leaf, true) > 0
        {
            quoted.extend([&*text, "\n"]);
        }
    });
    let (quoted, mut searches) = (Evidence::new(quoted), 0);
    for mut filled in std::mem::take(&mut draft.filled) {
        let (mut found, mut is_missing, mut doubt) = (true, false, None);
        // A repair rewrites what the model composed, with no seam to hold it to the received text.
        let is_change = draft.changes.iter().any(|change| change.path == filled.path);
        leaves(Tape::new(&filled.value).root(), &filled.path, &mut |path, leaf| {
            // Each key on the way may be searched for too.
            searches += path[filled.path.len()..].matches('/').count().max(1);
            let is_authored = !is_change && draft.is_authored(path);
            if is_missing || searches > MAX_SUPPLIED || is_authored && !found {
                (found, is_missing) = (false, is_missing || !is_authored);
                return;
            }
            // The schema, not the user, decides the case of a choice.
            let is_choice =
                schema.at(path).choices().any(|choice| choice.as_str() == leaf.as_str().as_deref());
            let count = evidence.count(leaf, is_choice);
            found &= count > 0;
            if is_authored {
                return;
            }
            is_missing = count == 0;
            if quoted.count(leaf, is_choice) > count {
                doubt =
                    Some("the conversation has the value only where another argument quotes it");
            } else if has_own_key(path, &filled.path, schema, draft, &evidence) {
                doubt =
                    Some("neither the schema nor the conversation has the key that it is under");
            } else if let Some(text) = leaf.as_str().filter(|_| !is_missing && !is_choice) {
                let field = pointer::keys(path).filter(|key| pointer::index(key).is_none()).last();
                let names = [tool.unwrap_or_default(), field.as_deref().unwrap_or_default()];
                let begun = draft.asked.iter().any(|unknown| {
                    unknown.path == path && unknown.raw.as_ref().is_some_and(|raw| !raw.is_empty())
                });
                let names = if begun { &[][..] } else { &names };
                doubt = doubt.or(doubt::of_text(&text, names, &evidence));
            }
        });
        filled.found = found;
        if is_missing {
            let problem = "the model's value is not in the query or the context";
            draft.concern(ConcernKind::NotFound, &filled.path, problem);
        } else if let Some(problem) = doubt {
            draft.concern(ConcernKind::Doubtful, &filled.path, problem);
        }
        draft.filled.push(filled);
    }
}

/// Concerns about the strings that a model continued or composed.
pub(super) fn of_continued(draft: &mut Draft) {
    let mut found = Vec::new();
    let seams: HashSet<_> = draft.seams.iter().map(|seam| &*seam.path).collect();
    for filled in &draft.filled {
        leaves(Tape::new(&filled.value).root(), &filled.path, &mut |path, leaf| {
            let is_authored = draft.is_authored(path);
            let is_long = |text: &str| text.len() > LONG || seams.contains(path);
            let Some(text) = leaf.as_str().filter(|text| is_authored || is_long(text)) else {
                return;
            };
            let asked = draft.asked.iter().find(|unknown| unknown.path == path);
            let received = asked.and_then(|unknown| unknown.raw.as_deref()).unwrap_or_default();
            // A remark may have begun in the line that was cut.
            let line = received.rfind('\n').unwrap_or(0);
            let (received, added) = text.split_at_checked(line).unwrap_or(("", &text));
            if let Some(remark) =
                crate::parse::omission::find(received, added).or((text == "...").then_some("..."))
            {
                let problem = format!("the model wrote {:?} in place of text", clip(remark, 100));
                found.push((ConcernKind::Elided, path.to_owned(), problem));
            }
            // The start of an old version is in the conversation too, so a find proves nothing.
            let is_listed = |concern: &Concern| {
                concern.kind == ConcernKind::NotFound && concern.path == filled.path
            };
            if !is_authored && !draft.concerns.iter().any(is_listed) {
                let problem =
                    "a model wrote or continued this long text, and it is not marked as authored";
                found.push((ConcernKind::Doubtful, path.to_owned(), problem.into()));
            }
        });
    }
    found.iter().for_each(|(kind, path, problem)| draft.concern(*kind, path, problem));
}

/// Whether the model made up a key on the way to `path`. In a free-form object, keys are data too.
fn has_own_key(
    path: &str,
    from: &str,
    schema: &Subschemas<'_>,
    draft: &Draft,
    evidence: &Evidence,
) -> bool {
    let mut steps = std::iter::successors(Some(path), |path| Some(pointer::parent(path)))
        .take_while(|step| !step.is_empty() && step.len() >= from.len());
    schema.is_given()
        && steps.any(|step| {
            let key = pointer::keys(step).last().unwrap_or_default();
            let holder = schema.at(pointer::parent(step));
            !(pointer::index(&key).is_some()
                || holder.declares(&key)
                || holder.requires(&key)
                || draft.asked.iter().any(|unknown| unknown.path == step)
                || draft.changes.iter().any(|change| change.path == step && change.from.is_some())
                || evidence.mentions(&key) > 0
                || evidence.mentions(&words(&key).join(" ")) > 0)
        })
}

/// Doubts a model's claim that nothing was lost, which a weak model makes whenever it is asked. The
/// claim is believed only if every subject of the conversation is in the arguments already.
pub(super) fn of_ruled_out(draft: &mut Draft, request: &Request, tool: Option<&str>) {
    let Some(path) = draft.ruled_out.first().cloned() else { return };
    let evidence = Evidence::of_all(request);
    let problem = match unaccounted(draft, &evidence, tool).next() {
        Some(word) => {
            format!("the arguments do not account for {:?} in the conversation", clip(word, 40))
        }
        None if evidence.is_empty() => "there is no query to bear that out".into(),
        None => return,
    };
    let problem = format!("the model ruled out a loss, but {problem}");
    draft.concern(ConcernKind::MayLack, &path, &problem);
}

/// The subjects of the conversation that are neither in the arguments nor in the tool's name.
pub(super) fn unaccounted<'a>(
    draft: &Draft,
    evidence: &'a Evidence,
    tool: Option<&str>,
) -> impl Iterator<Item = &'a str> + use<'a> {
    let mut used: HashSet<String> = words(tool.unwrap_or_default()).into_iter().collect();
    collect_words(Tape::new(&draft.arguments).root(), &mut used);
    evidence.subjects().filter(move |word| !used.contains(*word))
}

fn collect_words(json: Json<'_>, used: &mut HashSet<String>) {
    used.extend(json.members().flat_map(|(key, _)| words(&key)));
    children(json).for_each(|(_, child)| collect_words(child, used));
    if !json.is_container() {
        let text = spelling(json).unwrap_or(json.text.into()).to_lowercase();
        used.extend(split(&text).map(String::from));
    }
}

/// Concerns about what a repair changed.
pub(super) fn of_changes<'a>(
    draft: &mut Draft,
    request: &Request,
    significant: impl Iterator<Item = &'a String>,
) {
    let changes = draft.changes.clone();
    if changes.len() > 1 {
        let problem = format!("the repair changed {} fields", changes.len());
        draft.concern(ConcernKind::SeveralChanges, "", &problem);
    }
    for path in
        significant.filter(|path| changes.iter().any(|change| pointer::overlap(&change.path, path)))
    {
        let problem = "the repair changed a significant field";
        draft.concern(ConcernKind::SignificantChange, path, problem);
    }
    let [change] = &changes[..] else { return };
    let (user, answers) = (Evidence::of_user(request), Evidence::of_answers(request));
    let [old, new] = [&change.from, &change.to].map(|json| json.as_deref().unwrap_or("null"));
    let (mut kept, mut answered) = (HashSet::new(), !request.answers.is_empty());
    let (mut searches, mut drops_given) = (0, false);
    leaves(Tape::new(new).root(), "", &mut |_, leaf| {
        searches += 1;
        kept.insert(plain(leaf).to_lowercase());
        answered = answered && searches <= MAX_SUPPLIED && answers.count(leaf, true) > 0;
    });
    searches = 0;
    leaves(Tape::new(old).root(), "", &mut |_, leaf| {
        searches += 1;
        let is_given = searches <= MAX_SUPPLIED && user.count(leaf, true) > 0;
        drops_given |= is_given && !kept.contains(&plain(leaf).to_lowercase());
    });
    // A switch is asked for by its name, and not by the word `true`.
    let key = pointer::keys(&change.path).last().unwrap_or_default();
    let turns_off = matches!((old, new), ("true", "null" | "false"))
        && request.answers.is_empty()
        && user.mentions(&words(&key).join(" ")) + user.mentions(&key) > 0;
    if turns_off || !answered && drops_given {
        let problem = "the repair drops a value that the user gave";
        draft.concern(ConcernKind::ExplicitValue, &change.path, problem);
    }
}
