//! The arguments as one tree, whose nodes know where they came from and what they lack.
//!
//! A value with nothing missing stays text, so it keeps its spelling. Only the containers on the
//! way to a gap, a bound value or a correction are taken apart.

use crate::check::Gaps;
use crate::complete::{Open, Reason, Unknown};
use crate::json::{Json, Object, Tape, ToJson, array, children, pointer, push_escaped};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// It was in the call, or the schema forced it.
    Received,
    /// The application set it.
    Bound,
    /// A model wrote it, or the end of it.
    Supplied,
    /// A model wrote it to fix a defect.
    Corrected,
}

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) origin: Origin,
    pub(super) value: Value,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// As compact JSON.
    Whole(String),
    Unknown(Gap),
    Container(Container),
}

/// What is known of a value that is not.
#[derive(Clone, Debug)]
pub(super) struct Gap {
    pub(super) reason: Reason,
    pub(super) raw: Option<String>,
    pub(super) candidates: Vec<String>,
    pub(super) is_number: bool,
    /// Whether `null` stands for it. A cut element is left out instead.
    pub(super) has_placeholder: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Container {
    pub(super) is_array: bool,
    /// An element's key is its index.
    pub(super) children: Vec<(String, Node)>,
    pub(super) end: End,
    /// The declared members that the cut may have taken. With none, it may have taken anything.
    pub(super) may_lack: Vec<String>,
    /// If the text showed that another child was coming, what was received of its key.
    pub(super) next_key: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    /// It was received, or the schema allows nothing more.
    Certain,
    /// More may follow.
    Open,
    /// It was cut, and a model has said where it ends.
    Claimed,
}

impl Gap {
    pub(super) fn cut_string(text: String, has_placeholder: bool) -> Self {
        let (reason, raw, candidates) = (Reason::Cut, Some(text), Vec::new());
        Self { reason, raw, candidates, is_number: false, has_placeholder }
    }

    /// What was received of it, if it is a cut string.
    pub(super) fn text(&self) -> Option<&str> {
        self.raw.as_deref().filter(|_| self.reason == Reason::Cut && !self.is_number)
    }
}

impl Container {
    pub(super) fn new(is_array: bool, end: End) -> Self {
        Self { is_array, children: Vec::new(), end, may_lack: Vec::new(), next_key: None }
    }

    pub(super) fn position(&self, key: &str) -> Option<usize> {
        match self.is_array {
            true => pointer::index(key).filter(|index| *index < self.children.len()),
            false => self.children.iter().position(|(own, _)| own == key),
        }
    }

    /// Whether a child called `key`, which it lacks, can be added.
    pub(super) fn has_room_for(&self, key: &str) -> bool {
        !self.is_array || pointer::index(key) == Some(self.children.len())
    }

    /// Adds a child. If the schema `is_closed`, the last member that could be lacking ends the object.
    pub(super) fn push(&mut self, key: &str, node: Node, is_closed: bool) {
        self.next_key.take_if(|begun| key.starts_with(&**begun));
        if is_closed && self.may_lack == [key] {
            self.end = End::Certain;
        }
        self.may_lack.retain(|lacking| lacking != key);
        self.children.push((key.into(), node));
    }

    /// The children, without a last one that is unfinished.
    pub(super) fn whole(&self) -> &[(String, Node)] {
        let is_unfinished = self.children.last().is_some_and(|(_, last)| last.has_gaps());
        &self.children[..self.children.len() - usize::from(is_unfinished)]
    }

    /// The paths of what the cut may have taken: declared members, or else the container at `path`.
    pub(super) fn lost(&self, path: &str) -> Vec<String> {
        match &self.may_lack[..] {
            [] => vec![path.into()],
            keys => keys.iter().map(|key| pointer::child(path, key)).collect(),
        }
    }
}

impl Node {
    pub(super) fn whole(origin: Origin, json: impl ToJson) -> Self {
        Self { origin, value: Value::Whole(json.to_json()) }
    }

    pub(super) fn gap(&self) -> Option<&Gap> {
        if let Value::Unknown(gap) = &self.value { Some(gap) } else { None }
    }

    pub(super) fn container(&self) -> Option<&Container> {
        if let Value::Container(container) = &self.value { Some(container) } else { None }
    }

    /// The container that it is, taken apart if it was still text.
    pub(super) fn expand(&mut self) -> Option<&mut Container> {
        if let Value::Whole(text) = &self.value
            && text.starts_with(['{', '['])
        {
            let tape = Tape::new(text);
            let nodes = children(tape.root())
                .map(|(key, json)| (key.into(), Self::whole(self.origin, json)));
            let empty = Container::new(tape.root().is_array(), End::Certain);
            self.value = Value::Container(Container { children: nodes.collect(), ..empty });
        }
        if let Value::Container(container) = &mut self.value { Some(container) } else { None }
    }

    /// The node at `path`, unless that is inside a value that is still text.
    pub(super) fn at(&self, path: &str) -> Option<&Self> {
        pointer::keys(path).try_fold(self, |node, key| {
            let container = node.container()?;
            Some(&container.children[container.position(&key)?].1)
        })
    }

    /// The node at `path`, with the containers on the way taken apart.
    pub(super) fn reach(&mut self, path: &str) -> Option<&mut Self> {
        pointer::keys(path).try_fold(self, |node, key| {
            let container = node.expand()?;
            let index = container.position(&key)?;
            Some(&mut container.children[index].1)
        })
    }

    /// Whether `test` holds for this node or one inside it.
    pub(super) fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || self.container().is_some_and(|all| all.children.iter().any(|(_, one)| one.any(test)))
    }

    pub(super) fn is_open(&self) -> bool {
        self.container().is_some_and(|container| container.end == End::Open)
    }

    pub(super) fn has_gaps(&self) -> bool {
        self.any(&|node| node.gap().is_some() || node.is_open())
    }

    /// Whether the text stops inside it.
    pub(super) fn is_cut(&self) -> bool {
        self.any(&|node| node.gap().is_some_and(|gap| gap.reason == Reason::Cut) || node.is_open())
    }

    pub(super) fn is_by_model(&self) -> bool {
        matches!(self.origin, Origin::Supplied | Origin::Corrected)
    }

    /// About how many bytes of it have been written.
    pub(super) fn size(&self) -> usize {
        match &self.value {
            Value::Whole(text) => text.len(),
            Value::Unknown(gap) => gap.raw.as_ref().map_or(0, String::len),
            Value::Container(all) => {
                let key = |key: &str| if all.is_array { 1 } else { key.len() + 4 };
                all.children.iter().map(|(name, node)| key(name) + node.size()).sum()
            }
        }
    }

    /// Calls `each` with the path of every node, parents first. It says whether to go inside.
    pub(super) fn visit<'a>(&'a self, path: &str, each: &mut impl FnMut(&str, &'a Self) -> bool) {
        self.visit_below(&mut path.into(), each);
    }

    fn visit_below<'a>(&'a self, path: &mut String, each: &mut impl FnMut(&str, &'a Self) -> bool) {
        let (length, goes_inside) = (path.len(), each(path, self));
        for (key, child) in
            self.container().iter().filter(|_| goes_inside).flat_map(|c| &c.children)
        {
            pointer::push_key(path, key);
            child.visit_below(path, each);
            path.truncate(length);
        }
    }

    /// Its gaps, as the checks and the report list them.
    pub(super) fn gaps(&self) -> Gaps {
        let mut gaps = Gaps::default();
        self.visit("", &mut |path, node| {
            if let Some(Gap { reason, raw, candidates, .. }) = node.gap().cloned() {
                gaps.unknown.push(Unknown { path: path.into(), reason, raw, candidates });
            } else if let Some(open) = node.container().filter(|_| node.is_open()) {
                gaps.open.push(Open { path: path.into(), may_lack: open.may_lack.clone() });
            }
            true
        });
        gaps
    }

    /// The paths of what the containers that have this `end` may have lost.
    pub(super) fn lost(&self, end: End) -> Vec<String> {
        let mut lost = Vec::new();
        self.visit("", &mut |path, node| {
            lost.extend(
                node.container().filter(|c| c.end == end).into_iter().flat_map(|c| c.lost(path)),
            );
            true
        });
        lost
    }

    /// Its JSON up to the first gap, as if it had been cut there.
    pub(super) fn text_to_cut(&self) -> String {
        let mut text = String::new();
        self.write_to_cut(&mut text);
        text
    }

    /// Gives nothing once the gap is reached.
    fn write_to_cut(&self, out: &mut String) -> Option<()> {
        let container = match &self.value {
            Value::Whole(text) => {
                out.push_str(text);
                return Some(());
            }
            Value::Container(container) => container,
            Value::Unknown(gap) => {
                match gap.text() {
                    Some(text) => {
                        out.push('"');
                        push_escaped(out, text);
                    }
                    None => out.extend(gap.raw.as_deref().filter(|_| gap.is_number)),
                }
                return None;
            }
        };
        out.push(if container.is_array { '[' } else { '{' });
        for (index, (key, child)) in container.children.iter().enumerate() {
            out.extend((index > 0).then_some(','));
            out.extend((!container.is_array).then(|| key.to_json() + ":"));
            child.write_to_cut(out)?;
        }
        if container.end == End::Open {
            // A space shows that a last number is whole.
            let has_more = container.next_key.is_some() && !container.children.is_empty();
            out.push(if has_more { ',' } else { ' ' });
            return None;
        }
        out.push(if container.is_array { ']' } else { '}' });
        Some(())
    }
}

/// With `null` for each unknown value, and every container closed.
impl ToJson for Node {
    fn write(&self, out: &mut String) {
        match &self.value {
            Value::Whole(text) => out.push_str(text),
            Value::Unknown(_) => out.push_str("null"),
            Value::Container(container) => {
                let is_shown = |node: &Self| node.gap().is_none_or(|gap| gap.has_placeholder);
                let shown = container.children.iter().filter(|(_, node)| is_shown(node));
                match container.is_array {
                    true => array(shown.map(|(_, node)| node)).write(out),
                    false => Object::write(out, |members| {
                        shown.for_each(|(key, node)| _ = members.put_escaped(key, node));
                    }),
                }
            }
        }
    }
}

/// Calls `each` on every scalar and empty container in `json`.
pub(super) fn leaves<'a>(json: Json<'a>, each: &mut impl FnMut(Json<'a>)) {
    if children(json).next().is_none() {
        each(json);
    }
    json.items()
        .chain(json.members().map(|(_, member)| member))
        .for_each(|child| leaves(child, each));
}
