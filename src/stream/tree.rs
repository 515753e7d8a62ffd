//! A `Value` that events change in place.

use super::event::Walk;
use super::patch::shown;
use super::{Event, Patch, Path, Segment};
use crate::json::{ToJson, number_value};
use crate::parse::replay;
use crate::scan::Delta;
use serde_json::{Map, Value};
use std::borrow::Cow;

/// Where a container's latest child is. No sibling can move it while it is open.
#[derive(Clone, Debug)]
enum ChildSlot {
    Index(usize),
    /// The member's position. In a small object, or for a long key, that is quicker than a look-up.
    Position(usize),
    Key(String),
}

impl ChildSlot {
    fn to_member(members: &Map<String, Value>, key: &str) -> Self {
        let few = members.len() <= 4 + key.len() / 16;
        let position = few.then(|| members.keys().position(|known| known == key)).flatten();
        position.map_or_else(|| Self::Key(key.into()), Self::Position)
    }

    fn follow<'v>(&self, value: &'v Value) -> Option<&'v Value> {
        match self {
            Self::Index(index) => value.get(index),
            Self::Position(position) => value.as_object()?.values().nth(*position),
            Self::Key(key) => value.get(key),
        }
    }

    #[inline]
    fn follow_mut<'v>(&self, value: &'v mut Value) -> Option<&'v mut Value> {
        match (self, value) {
            (Self::Index(index), Value::Array(elements)) => elements.get_mut(*index),
            (Self::Position(position), Value::Object(members)) => {
                members.values_mut().nth(*position)
            }
            (Self::Key(key), Value::Object(members)) => members.get_mut(key),
            _ => None,
        }
    }
}

#[inline]
fn descend<'v>(root: &'v mut Value, children: &[ChildSlot]) -> Option<&'v mut Value> {
    children.iter().try_fold(root, |value, child| child.follow_mut(value))
}

/// The value so far, and which parts of it are still open.
#[derive(Clone, Debug, Default)]
pub(super) struct LiveTree {
    pub(super) root: Value,
    /// The steps from the root to the latest value.
    branch: Vec<ChildSlot>,
    /// How many values on the branch, counting from the root, are not whole.
    pub(super) open: usize,
    started: bool,
    /// The root is the answer, so any later top-level value is left to the recovery.
    has_answer: bool,
    /// Text for the latest string. It is gathered so that each escape does not walk the tree.
    pending: String,
    /// The mender took back something that had been shown.
    pub(super) revised: bool,
    /// How often a member has been set again, as by a key that came twice.
    pub(super) replaced: usize,
    /// A number was beyond `f64`, so a `null` may stand for one.
    has_lost_number: bool,
}

/// Valid JSON as a value. Unlike serde_json, it takes lone surrogates and numbers beyond `f64`.
pub(super) fn value_of(json: &str) -> Value {
    let (mut tree, mut path) = (LiveTree::default(), Path::default());
    replay(
        json,
        &mut Walk(&mut path, |path: &Path, event: Event<'_>| tree.take(path, event, &mut |_| {})),
    );
    tree.root
}

impl LiveTree {
    pub(super) fn take(&mut self, path: &Path, event: Event<'_>, on: &mut impl FnMut(Patch<'_>)) {
        if self.has_answer {
            if event != Event::Reset {
                return;
            }
        } else if let Event::Text(piece) = event {
            return self.pending.push_str(piece);
        }
        if matches!(event, Event::Abandon | Event::Reset) {
            // The path to the string is gone, so only the whole value can bring a copy up to date.
            self.push_pending();
            let pending = std::mem::take(&mut self.pending);
            if event == Event::Abandon && !pending.is_empty() {
                on(Patch::Set { path: Cow::Borrowed(path), json: self.root.to_json().into() });
            }
        }
        self.flush(path, on);
        let value = match event {
            Event::ObjectStart => Value::Object(Map::new()),
            Event::ArrayStart => Value::Array(Vec::new()),
            Event::StringStart => Value::String(String::new()),
            Event::Number(text) => {
                let number = number_value(text).map_or(Value::Null, Value::Number);
                self.has_lost_number |= number.is_null();
                number
            }
            Event::Bool(flag) => Value::Bool(flag),
            Event::Null => Value::Null,
            Event::ObjectEnd | Event::ArrayEnd | Event::StringEnd => {
                self.open = path.depth();
                self.has_answer = self.open == 0 && is_answer(&self.root);
                return;
            }
            Event::Retract | Event::Reopen => {
                (self.open, self.revised) = (path.depth() + 1, true);
                return;
            }
            Event::Abandon => {
                (self.open, self.revised) = (self.open.max(1), true);
                return;
            }
            Event::Reset => {
                if std::mem::replace(self, Self { revised: true, ..Self::default() }).started {
                    on(Patch::Set { path: Cow::Borrowed(path), json: "null".into() });
                }
                return;
            }
            Event::Text(_) => return,
        };
        let Some((json, is_open)) = shown(event) else { return };
        self.set(path, value, is_open);
        self.open = path.depth() + usize::from(is_open);
        on(Patch::Set { path: Cow::Borrowed(path), json: json.into() });
    }

    fn set(&mut self, path: &Path, value: Value, is_open: bool) {
        self.started = true;
        self.branch.truncate(path.depth().saturating_sub(1));
        let child = match (descend(&mut self.root, &self.branch), path.last()) {
            (Some(root), None) => return *root = value,
            (Some(Value::Array(elements)), Some(Segment::Index(index))) => {
                elements.truncate(index);
                elements.push(value);
                ChildSlot::Index(elements.len() - 1)
            }
            (Some(Value::Object(members)), Some(Segment::Key(key))) => {
                self.replaced += usize::from(members.insert(key.into(), value).is_some());
                if !is_open {
                    return;
                }
                ChildSlot::to_member(members, key)
            }
            _ => return,
        };
        self.branch.push(child);
    }

    /// Adds the text that is waiting to the string at `path`.
    #[inline]
    pub(super) fn flush(&mut self, path: &Path, on: &mut impl FnMut(Patch<'_>)) {
        if !self.pending.is_empty() {
            self.push_pending();
            on(Patch::Append { path: Cow::Borrowed(path), text: self.pending.as_str().into() });
            self.pending.clear();
        }
    }

    #[inline(always)]
    pub(super) fn append(&mut self, path: &Path, text: Delta, on: &mut impl FnMut(Patch<'_>)) {
        if let Some(Value::String(string)) = descend(&mut self.root, &self.branch) {
            text.push_to(string);
        }
        on(Patch::Append { path: Cow::Borrowed(path), text: text.as_str().into() });
    }

    #[inline]
    fn push_pending(&mut self) {
        if let Some(Value::String(string)) = descend(&mut self.root, &self.branch) {
            string.push_str(&self.pending);
        }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.started && self.open == 0
    }

    pub(super) fn is_complete(&self, pointer: &str) -> bool {
        let Some(target) = self.root.pointer(pointer).filter(|_| self.started) else {
            return false;
        };
        let mut children = self.branch.iter();
        let branch =
            std::iter::successors(Some(&self.root), |value| children.next()?.follow(value));
        branch.take(self.open).all(|value| !std::ptr::eq(value, target))
            && !(self.has_lost_number && holds_null(target))
    }

    /// Removes the innermost value that is not whole, unless that is the root, and says if it did.
    pub(super) fn prune(&mut self) -> bool {
        self.branch.truncate(self.open.saturating_sub(1));
        let Some(child) = self.branch.pop() else { return false };
        self.open = self.branch.len() + 1;
        match (descend(&mut self.root, &self.branch), child) {
            (Some(Value::Array(elements)), ChildSlot::Index(index)) => elements.truncate(index),
            (Some(Value::Object(members)), ChildSlot::Key(key)) => drop(members.remove(&key)),
            (Some(Value::Object(members)), ChildSlot::Position(position)) => {
                let mut positions = 0..;
                members.retain(|_, _| positions.next() != Some(position));
            }
            _ => return false,
        }
        true
    }
}

fn holds_null(value: &Value) -> bool {
    match value {
        Value::Array(elements) => elements.iter().any(holds_null),
        Value::Object(members) => members.values().any(holds_null),
        scalar => scalar.is_null(),
    }
}

/// Whether a whole top-level value is more than what a sentence may hold, such as `{}` or `[1]`.
fn is_answer(root: &Value) -> bool {
    match root {
        Value::Object(members) => !members.is_empty(),
        Value::Array(elements) => elements.iter().any(|element| !element.is_number()),
        _ => false,
    }
}
