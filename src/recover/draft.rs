//! The arguments at one point of a recovery, with what has been noted about them.

use super::case::Case;
use super::entries::{Change, ConcernKind, Concerns, Filled, Seam};
use super::tree::{Container, End, Gap, Node, Origin, Value};
use crate::check::Received;
use crate::complete::{InferredBy, Reason};
use crate::json::{Raw, Tape, ToJson, pointer, repeats};
use crate::parse::LISTED;

/// How many of a model's values are looked for in the conversation.
const MAX_SEARCHED: usize = 1000;

#[derive(Clone, Debug)]
pub(super) struct Draft {
    pub(super) root: Node,
    /// The arguments as the model spelled them, for it to go on from, if we have that text.
    pub(super) spelling: Option<String>,
    pub(super) seams: Vec<Seam>,
    pub(super) changes: Vec<Change>,
    pub(super) concerns: Concerns,
    /// A model's answer went into it.
    pub(super) is_answered: bool,
}

impl Draft {
    pub(super) fn new(arguments: &str) -> Self {
        let (spelling, seams, changes, concerns) = Default::default();
        let root = Node::whole(Origin::Received, Raw(arguments));
        Self { root, spelling, seams, changes, concerns, is_answered: false }
    }

    /// The arguments of the call `text`, with a node for each gap.
    pub(super) fn of(received: &Received, text: &[u8]) -> Self {
        let (mut draft, recovery) = (Self::new(&received.arguments()), received.innermost());
        let text = received.inner.as_ref().map_or(text, |inner| inner.0.as_bytes());
        let around = recovery.cut_offset().and_then(|offset| text.split_at_checked(offset));
        let (before, token) = around.unwrap_or_default();
        for unknown in &received.gaps.unknown {
            let is_number =
                unknown.reason == Reason::Cut && matches!(token.first(), Some(b'-' | b'0'..=b'9'));
            let (reason, raw, candidates) =
                (unknown.reason, unknown.raw.clone(), unknown.candidates.clone());
            let gap = Gap { reason, raw, candidates, is_number, has_placeholder: true };
            draft.place_gap(&unknown.path, gap);
        }
        let innermost =
            received.gaps.open.iter().map(|open| &open.path).max_by_key(|path| path.len());
        let inferred = received.inferred();
        for open in &received.gaps.open {
            let Some(container) = draft.root.reach(&open.path).and_then(Node::expand) else {
                continue;
            };
            container.end = End::Open;
            // A full list may have been cut short.
            if open.may_lack.len() < LISTED {
                container.may_lack.clone_from(&open.may_lack);
            }
            // What was coming may be one of the values that the schema called for.
            let unknown = received.gaps.unknown.iter().map(|unknown| &unknown.path);
            let mut called_for = unknown.chain(inferred.iter().map(|inferred| &inferred.path));
            if innermost == Some(&open.path)
                && !called_for.any(|at| pointer::within(at, &open.path))
            {
                container.next_key = next_key(before, token, container.is_array);
            }
        }
        let is_own_text = received.prefix.is_empty() && recovery.completion().is_some();
        let spelling = str::from_utf8(text).ok().filter(|_| is_own_text);
        draft.spelling = spelling.map(|text| text.trim_end_matches(['\r', '\n']).into());
        draft
    }

    fn place_gap(&mut self, path: &str, gap: Gap) {
        if let Some(node) = self.root.reach(path) {
            // A number that is too large for other parsers is still shown as it came.
            if gap.reason != Reason::NotFinite || node.to_json() == "null" {
                node.value = Value::Unknown(gap);
            }
        } else if let Some(parent) = self.root.reach(pointer::parent(path)).and_then(Node::expand) {
            let key = pointer::keys(path).last().unwrap_or_default();
            let value = Value::Unknown(Gap { has_placeholder: false, ..gap });
            parent.children.push((key.into(), Node { origin: Origin::Received, value }));
        }
    }

    /// Whether any value, or any part of one, came from the text.
    pub(super) fn has_captured(&self, received: &Received) -> bool {
        let mut unreceived = received.inferred();
        unreceived.retain(|entry| matches!(entry.by, InferredBy::Const | InferredBy::Default));
        let mut any = false;
        self.root.visit("", &mut |path, node| {
            any |= match &node.value {
                Value::Whole(_) => {
                    !unreceived.iter().any(|entry| pointer::within(path, &entry.path))
                }
                Value::Unknown(_) => !path.is_empty() && node.size() > 0,
                Value::Container(_) => false,
            };
            !any
        });
        any
    }

    /// Puts the application's values in. The error is a path that the arguments have no place for.
    pub(super) fn bind(&mut self, case: &Case) -> Result<(), String> {
        let schema = case.schema();
        for bind in &case.request.binds {
            self.spelling = None;
            let (mut node, mut holder) = (&mut self.root, schema.clone());
            for key in pointer::keys(&bind.path) {
                if node.gap().is_some() {
                    node.value = Value::Container(Container::new(false, End::Open));
                } else if matches!(&node.value, Value::Whole(text) if text == "null") {
                    node.value = Value::Whole("{}".into());
                }
                let container = node.expand().ok_or(&bind.path)?;
                if container.position(&key).is_none() && container.has_room_for(&key) {
                    container.push(
                        &key,
                        Node::whole(Origin::Received, Raw("null")),
                        holder.is_closed(),
                    );
                }
                let index = container.position(&key).ok_or(&bind.path)?;
                (node, holder) = (&mut container.children[index].1, holder.child(&key));
            }
            let (old, new) = (node.to_json(), bind.value(&schema));
            let is_other = !repeats(Tape::new(&old).root(), Tape::new(&new).root());
            if is_other && old != "null" && !node.has_gaps() {
                let problem = "the call had another value than the bound one";
                self.concerns.add(ConcernKind::Pinned, &bind.path, problem);
            }
            *node = Node::whole(Origin::Bound, Tape::new(&new).root());
        }
        Ok(())
    }

    /// The values that a model wrote.
    pub(super) fn filled(&self, case: &Case) -> Vec<Filled> {
        let mut filled = Vec::new();
        self.root.visit("", &mut |path, node| {
            let value = (node.is_by_model() && node.gap().is_none()).then(|| node.to_json());
            // A correction to `null` removes a value.
            let value = value.filter(|value| value != "null" || node.origin == Origin::Supplied);
            if let Some(value) = value {
                let found = filled.len() < MAX_SEARCHED && case.is_found(path, &value);
                filled.push(Filled { path: path.into(), value, found });
            }
            !node.is_by_model()
        });
        filled
    }

    /// The places at which a model said that nothing was lost, outside what it composes.
    pub(super) fn ruled_out(&self, case: &Case) -> Vec<String> {
        self.root.lost(End::Claimed).into_iter().filter(|path| !case.is_authored(path)).collect()
    }
}

/// What was received of the next key, if the text `before` the cut and the cut `token` show that
/// another child was coming.
fn next_key(before: &[u8], token: &[u8], is_array: bool) -> Option<String> {
    let is_coming = match before.trim_ascii_end().last()? {
        b',' => true,
        b'{' => !token.trim_ascii().is_empty(),
        _ => false,
    };
    let key = token.strip_prefix(b"\"").filter(|_| !is_array).unwrap_or_default();
    let plain = key.iter().take_while(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(byte));
    is_coming.then(|| plain.map(|byte| char::from(*byte)).collect())
}
