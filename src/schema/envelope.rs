//! Tells a `{"name", "arguments"}` envelope from bare arguments, and picks the guide for either.

use super::guide::{Guide, NodeId};
use super::{Contents, Schema, Tracker};
use crate::parse::{Container, Sink, replay};
use crate::scan::unescape;
use std::sync::Arc;

/// What providers and chat templates call the arguments in an envelope.
pub(crate) const ARGUMENT_KEYS: [&str; 4] = ["arguments", "parameters", "input", "args"];

/// What the root's members say about being an envelope.
#[derive(Default)]
struct Outline {
    depth: usize,
    in_name: bool,
    text: String,
    name: Option<String>,
    /// An index into [`ARGUMENT_KEYS`].
    arguments: Option<usize>,
    /// A key that no envelope has.
    foreign: bool,
    members: usize,
}

impl Sink for Outline {
    fn open(&mut self, container: Container) {
        self.foreign |= self.depth == 0 && container == Container::Array;
        self.depth += 1;
        self.in_name = false;
    }

    fn close(&mut self, _: Container) {
        self.depth -= 1;
    }

    fn key(&mut self, body: &str) {
        if self.depth == 1 {
            let key = unescape(body);
            let arguments = ARGUMENT_KEYS.iter().position(|known| *known == key);
            self.in_name = key == "name";
            self.foreign |=
                arguments.is_none() && !["name", "id", "type", "call_id"].contains(&&*key);
            self.arguments = self.arguments.or(arguments);
            self.members += 1;
        }
    }

    fn text(&mut self, piece: &str) {
        if self.in_name {
            self.text.push_str(piece);
        }
    }

    fn string_end(&mut self) {
        if self.in_name {
            self.name = Some(std::mem::take(&mut self.text));
        }
    }
}

impl Schema {
    /// A tracker at the root of `json`, a prefix of valid JSON, unless no tool can be picked.
    pub(crate) fn tracker_for(&self, json: &str) -> Option<Tracker> {
        let (guide, root) = self.guide_for(json)?;
        Some(Tracker::new(Arc::clone(guide), root))
    }

    /// As [`tracker_for`](Self::tracker_for), but only once more text cannot change the choice.
    pub(super) fn sure_tracker(&self, json: &str) -> Option<Tracker> {
        let mut outline = Outline::default();
        replay(json, &mut outline);
        let unnamed = self.single().is_some_and(|tool| tool.name.is_none());
        let closed = outline.depth == 0 && json.ends_with('}');
        let (guide, root) = self.guide_for(json)?;
        let sure = match root == guide.root {
            true => unnamed || outline.foreign || closed,
            false => outline.name.is_some() && outline.arguments.is_some(),
        };
        sure.then(|| Tracker::new(Arc::clone(guide), root))
    }

    fn guide_for(&self, json: &str) -> Option<(&Arc<Guide>, NodeId)> {
        let bare = match self.tools() {
            [only] => only.single().map(|tool| (&tool.guide, tool.guide.root)),
            _ => None,
        };
        if self.single().is_some_and(|tool| tool.name.is_none()) {
            return bare;
        }
        let mut outline = Outline::default();
        replay(json, &mut outline);
        let declared = |key| bare.is_some_and(|(guide, _)| guide.declares(key));
        let key = outline.arguments.unwrap_or(0);
        // A tool may have arguments called `name` and `input`.
        let may_be_bare =
            || declared("name") && outline.arguments.is_none_or(|key| declared(ARGUMENT_KEYS[key]));
        let named = self.tools().iter().find(|tool| tool.name() == outline.name.as_deref());
        match (named.and_then(Self::single), &*self.0) {
            (Some(tool), _) if !may_be_bare() => Some((&tool.guide, tool.guide.envelopes[key])),
            (_, Contents::One(_)) => bare,
            _ if outline.foreign || may_be_bare() && outline.members > 0 => bare,
            // With a single tool, the input may yet turn out to be either.
            _ if bare.is_some() && (outline.members == 0 || outline.name.is_some()) => None,
            (_, Contents::List(_, unnamed)) => Some((unnamed, unnamed.envelopes[key])),
        }
    }
}

impl Guide {
    /// Whether the arguments may have a member called `key`.
    fn declares(&self, key: &str) -> bool {
        let atoms = self.nodes[self.root].iter().flat_map(|branch| self.all(branch));
        self.name_ids
            .get(key)
            .is_some_and(|name| atoms.into_iter().any(|atom| atom.property(*name).is_some()))
    }
}
