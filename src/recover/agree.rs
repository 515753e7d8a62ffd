//! Holds what a model supplied against a second answer, which saw neither that nor the cut call.
//!
//! Two answers that were written apart seldom go wrong in the same way. And the second one writes
//! the received values too, whose right form we know: a model that guesses gets those wrong.

use super::answer::unkeyed;
use super::case::Case;
use super::entries::{ConcernKind, Concerns, Seam};
use super::tree::{Container, End, Node, Origin, Value};
use crate::check::text::shown;
use crate::json::{Json, Tape, ToJson, children, pointer, repeats};
use crate::schema::Subschemas;
use std::collections::{HashMap, HashSet};

/// The size of the largest arguments that are written afresh with their authored values. Past it, that
/// would cost what continuing them has saved.
const MAX_RECOMPOSED: usize = 4096;
/// How many characters before a cut mark its place in a second answer.
const ANCHOR: usize = 32;

/// Whether `given` says something that `own` does not. To leave a member out says nothing.
pub(super) fn contradicts(own: Json<'_>, given: Json<'_>, schema: &Subschemas<'_>) -> bool {
    if !given.exists() || given.is_null() || repeats(given, own) {
        return false;
    } else if !(own.is_object() && given.is_object()
        || own.is_array() && given.is_array() && own.items().count() == given.items().count())
    {
        return true;
    }
    let own: HashMap<_, _> = children(own).collect();
    children(given).any(|(key, given)| match own.get(&key) {
        Some(own) => contradicts(*own, given, &schema.child(&key)),
        None => !means_absent(given, &schema.child(&key)),
    })
}

/// Whether giving `value` for a member is the same as leaving it out.
fn means_absent(value: Json<'_>, schema: &Subschemas<'_>) -> bool {
    let mut defaults = schema.values("default").peekable();
    value.is_null()
        || defaults.peek().is_some()
            && defaults.all(|default| repeats(value, Tape::new(&default.to_json()).root()))
}

/// Whether `node` rests on a model's word alone: as a value, or as the end of a container.
fn is_claim(case: &Case, path: &str, node: &Node) -> bool {
    let is_claimed = node.container().map_or(node.is_by_model(), |own| own.end == End::Claimed);
    // A repair rewrites what the model composed, with no seam to hold it to the received text.
    let is_removal = matches!(&node.value, Value::Whole(text) if text == "null");
    match node.origin {
        Origin::Corrected => !is_removal,
        _ => is_claimed && !case.is_authored(path),
    }
}

/// Whether anything in `root` needs a second answer.
pub(super) fn has_claims(case: &Case, root: &Node) -> bool {
    let mut any = false;
    root.visit("", &mut |path, node| {
        any = any || is_claim(case, path, node);
        !any
    });
    any
}

/// Whether the second answer is to compose the authored values too, which it does if they are short.
pub(super) fn recomposes(case: &Case, root: &Node) -> bool {
    !case.authored.is_empty() && root.size() <= MAX_RECOMPOSED
}

/// Whether `given` has what stands just before `offset` in `own`, and never followed by the same rest.
/// What comes earlier may differ, as it does between any two compositions.
fn goes_on_differently(own: Json<'_>, given: Json<'_>, offset: usize) -> bool {
    if let Some((own, given)) = own.as_str().zip(given.as_str()) {
        let Some(before) = own.get(..offset) else { return false };
        let start = before.char_indices().rev().take(ANCHOR).last().map_or(0, |(at, _)| at);
        return offset > 0 && given.contains(&before[start..]) && !given.ends_with(&own[start..]);
    }
    let Some(last) = offset.checked_sub(1) else { return false };
    let (own, given): (Vec<_>, Vec<_>) =
        (own.items().skip(last).collect(), given.items().collect());
    let ends_alike = given.len() >= own.len()
        && given.iter().rev().zip(own.iter().rev()).all(|(a, b)| repeats(*a, *b));
    !ends_alike && own.first().is_some_and(|last| given.iter().any(|one| repeats(*one, *last)))
}

/// The concerns about authored values that `second` continues in another way from the place of the
/// cut. It is then what the model was writing. One that never comes to that place shows nothing.
pub(super) fn other_endings(
    case: &Case,
    root: &Node,
    seams: &[Seam],
    second: Json<'_>,
) -> Concerns {
    let (json, mut concerns, mut seen) = (root.to_json(), Concerns::default(), HashSet::new());
    let tape = Tape::new(&json);
    for Seam { path, offset, .. } in
        seams.iter().filter(|seam| case.is_authored(&seam.path) && seen.insert(&seam.path))
    {
        let (Some(own), Some(given)) = (tape.root().at(path), second.at(path)) else { continue };
        if goes_on_differently(own, given, *offset) {
            concerns.add(
                ConcernKind::Doubtful,
                path,
                "a second answer reaches the cut, and goes on differently",
            );
        }
    }
    concerns
}

/// The concerns about `root` when there is no second answer, for the reason `why`.
pub(super) fn unconfirmed(case: &Case, root: &Node, why: &str) -> Concerns {
    let mut concerns = Concerns::default();
    root.visit("", &mut |path, node| {
        if is_claim(case, path, node) {
            doubt(case, &mut concerns, path, node, why);
        }
        true
    });
    concerns
}

fn doubt(case: &Case, concerns: &mut Concerns, path: &str, node: &Node, why: &str) {
    let (kind, what) = match &node.value {
        Value::Whole(_) if concerns.is_full() => return,
        Value::Whole(json) if case.is_found(path, json) => {
            (ConcernKind::Doubtful, "the model's value is in the conversation, but")
        }
        Value::Whole(_) => {
            (ConcernKind::NotFound, "the model's value is not in the conversation, and")
        }
        _ => (ConcernKind::MayLack, "more may have been lost here, and"),
    };
    concerns.add(kind, path, &format!("{what} {why}"));
}

/// The arguments in a second answer. A list at the root is asked for under a key.
pub(super) fn arguments<'a>(case: &Case, root: &Node, answer: Json<'a>) -> Json<'a> {
    let is_object = root.to_json().starts_with('{');
    unkeyed(case, root, answer).filter(|_| !is_object).unwrap_or(answer)
}

/// Whether `second` could be the call that was cut, and not another one of the same reply.
pub(super) fn is_same_call(case: &Case, root: &Node, second: Json<'_>) -> bool {
    compare(case, root, second).1.iter().all(|concern| concern.kind != ConcernKind::Pinned)
}

/// Where `second` does not bear `root` out. If the two differ only in whether they spell out a
/// default, the tree follows `second`, which is how the model writes the call uncut.
pub(super) fn compare(case: &Case, root: &Node, second: Json<'_>) -> (Node, Concerns) {
    let mut walk = Walk { case, second, concerns: Concerns::default(), asked: 0, matched: 0 };
    let mut agreed = root.clone();
    walk.node(&mut agreed, "", second, &case.schema());
    let mut paths = second.members().filter(|(key, _)| pointer::is_field(key));
    if let Some((path, _)) = paths.find(|(path, value)| {
        !value.is_null()
            && root.at(path).is_none()
            && root.container().is_some_and(|own| own.position(path).is_none())
    }) {
        walk.concerns.add(ConcernKind::MayLack, &path, "only a second answer has it");
    }
    if walk.concerns.is_empty() && walk.asked > 0 && walk.matched == 0 {
        return (agreed, unconfirmed(case, root, "a second answer has none of the values"));
    }
    (agreed, walk.concerns)
}

struct Walk<'a> {
    case: &'a Case,
    second: Json<'a>,
    concerns: Concerns,
    /// How many values the second answer could have given, and how many of them it did.
    asked: usize,
    matched: usize,
}

impl<'a> Walk<'a> {
    fn node(&mut self, node: &mut Node, path: &str, given: Json<'a>, schema: &Subschemas<'_>) {
        let is_corrected = |node: &Node| node.origin == Origin::Corrected;
        if self.case.is_exempt(path) && !node.any(&is_corrected) {
            return;
        }
        let is_claim = is_claim(self.case, path, node);
        // A model that answers every prompt alike may use a path as a key.
        let by_path = || self.second.child(path).filter(|_| is_claim).unwrap_or_default();
        let given = if given.exists() { given } else { by_path() };
        let is_given = given.exists() && !given.is_null();
        let differs = || match is_given {
            true => format!("a second answer has {}", shown(given.text, 100)),
            false => "a second answer does not have it".into(),
        };
        let agrees = match &mut node.value {
            Value::Container(own)
                if !is_given || own.is_array == given.is_array() && given.is_container() =>
            {
                let matched = self.matched;
                self.container(own, path, given, schema);
                let is_as_long = !own.is_array || given.items().count() == own.children.len();
                if is_given {
                    is_as_long
                } else {
                    !is_claim || !own.is_array && self.matched > matched
                }
            }
            Value::Whole(text) => {
                let tape = Tape::new(text);
                let is_same = !(contradicts(tape.root(), given, schema)
                    || is_claim && contradicts(given, tape.root(), schema));
                self.asked += 1;
                self.matched += usize::from(is_same && given.exists());
                if is_same && is_claim && is_given && !repeats(given, tape.root()) {
                    *text = given.to_json();
                }
                is_same
            }
            _ => false,
        };
        match (agrees, is_claim) {
            (true, _) => {}
            (false, true) => doubt(self.case, &mut self.concerns, path, node, &differs()),
            (false, false) => {
                let problem = format!("this was received, but {}", differs());
                self.concerns.add(ConcernKind::Pinned, path, &problem);
            }
        }
    }

    fn container(
        &mut self,
        own: &mut Container,
        path: &str,
        given: Json<'a>,
        schema: &Subschemas<'_>,
    ) {
        let others: HashMap<_, _> = children(given).collect();
        let may_drop = !own.is_array && own.end != End::Open && given.exists();
        own.children.retain_mut(|(key, node)| {
            let (other, inner) = (others.get(&**key).copied(), schema.child(key));
            let path = pointer::child(path, key);
            let is_default = || means_absent(Tape::new(&node.to_json()).root(), &inner);
            let is_optional = node.origin == Origin::Supplied
                && !schema.requires(key)
                && !self.case.is_authored(&path);
            if may_drop && other.is_none() && is_optional && is_default() {
                return false;
            }
            self.node(node, &path, other.unwrap_or_default(), &inner);
            true
        });
        let keys: HashSet<_> = own.children.iter().map(|(key, _)| key.clone()).collect();
        for (key, value) in given.members().filter(|(key, _)| !keys.contains(&**key)) {
            let (inner, path) = (schema.child(&key), pointer::child(path, &key));
            if self.case.request.is_bound(&path)
                || pointer::is_field(&key) && given.text == self.second.text
            {
                continue;
            } else if !means_absent(value, &inner) {
                let kind = if own.end == End::Claimed {
                    ConcernKind::MayLack
                } else {
                    ConcernKind::Pinned
                };
                let problem = format!("only a second answer has it, as {}", shown(value.text, 100));
                self.concerns.add(kind, &path, &problem);
            } else if own.end == End::Claimed && (!value.is_null() || inner.has_type("null")) {
                own.push(&key, Node::whole(Origin::Supplied, value), false);
            }
        }
    }
}
