//! The keys of a call's envelope, `{"name": …, "arguments": …}`, and the choice of a guide for
//! text that may be an envelope or bare arguments.

use super::guide::{Guide, NodeId};
use super::{Contents, Schema, Tool, Tracker, compile};
use crate::json::unescape;
use crate::parse::{Container, Sink, replay};
use std::sync::Arc;

/// What providers, and the Vercel AI SDK, call the tool's name in an envelope.
pub(crate) const NAME_KEYS: [&str; 2] = ["name", "toolName"];
/// What providers and chat templates call the arguments in an envelope.
pub(crate) const ARGUMENT_KEYS: [&str; 4] = ["arguments", "parameters", "input", "args"];
/// OpenAI and Gemini put the envelope inside one more object, under one of these keys.
pub(crate) const WRAPPER_KEYS: [&str; 2] = ["function", "functionCall"];

/// The role of a key in an envelope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EnvelopeKey {
    Name,
    Arguments,
    Wrapper,
    /// An id, a type, or something else that does not change what is called.
    Metadata,
}

impl EnvelopeKey {
    /// `None` is a key that no envelope has.
    pub(crate) fn of(key: &str) -> Option<Self> {
        match key {
            _ if NAME_KEYS.contains(&key) => Some(Self::Name),
            "id" | "type" | "call_id" | "index" | "status" | "caller" => Some(Self::Metadata),
            "toolCallId" | "dynamic" | "providerExecuted" | "providerMetadata"
            | "providerOptions" => Some(Self::Metadata),
            _ if ARGUMENT_KEYS.contains(&key) => Some(Self::Arguments),
            _ => WRAPPER_KEYS.contains(&key).then_some(Self::Wrapper),
        }
    }
}

/// What the keys of the root, and of a wrapper in it, say about being an envelope.
#[derive(Default)]
struct EnvelopeScan<'g> {
    /// The guide of the only tool, whose bare arguments the text might be.
    only: Option<&'g Guide>,
    depth: usize,
    in_wrapper: bool,
    /// The name, while its string is being read.
    partial_name: Option<String>,
    name: Option<String>,
    /// Indexes into [`NAME_KEYS`], [`ARGUMENT_KEYS`] and [`WRAPPER_KEYS`].
    name_key: usize,
    arguments: Option<usize>,
    wrapper: Option<usize>,
    /// There is a key that no envelope has, or one that is a member of the tool's arguments.
    has_foreign_key: bool,
    has_declared_key: bool,
    has_keys: bool,
}

impl Sink for EnvelopeScan<'_> {
    fn open(&mut self, container: Container) {
        self.has_foreign_key |= self.depth == 0 && container == Container::Array;
        self.depth += 1;
        self.partial_name = None;
    }

    fn close(&mut self, _: Container) {
        self.depth -= 1;
    }

    fn key(&mut self, body: &str) {
        self.in_wrapper &= self.depth > 1;
        if self.depth > 1 + usize::from(self.in_wrapper) {
            return;
        }
        let key = unescape(body);
        let role = EnvelopeKey::of(&key);
        let declared = role.is_some() && self.wrapper.is_none() && self.declares(&key);
        let has_payload = self.arguments.or(self.wrapper).is_some();
        self.has_keys = true;
        self.has_declared_key |= declared;
        self.partial_name = (role == Some(EnvelopeKey::Name)).then(String::new);
        match role {
            Some(EnvelopeKey::Name) => self.name_key = usize::from(key != NAME_KEYS[0]),
            Some(EnvelopeKey::Metadata) => {}
            Some(EnvelopeKey::Arguments) => {
                self.arguments = self.arguments.or(ARGUMENT_KEYS.iter().position(|k| *k == key));
            }
            Some(EnvelopeKey::Wrapper) if !(declared || has_payload || self.has_foreign_key) => {
                self.wrapper = WRAPPER_KEYS.iter().position(|known| *known == key);
                (self.in_wrapper, self.name, self.has_declared_key) = (true, None, false);
            }
            _ => self.has_foreign_key = true,
        }
    }

    fn text(&mut self, piece: &str) {
        self.partial_name.iter_mut().for_each(|name| name.push_str(piece));
    }

    fn string_end(&mut self) {
        self.name = self.partial_name.take().or(self.name.take());
    }
}

impl EnvelopeScan<'_> {
    /// Whether the only tool's arguments may have a member called `key`.
    fn declares(&self, key: &str) -> bool {
        self.only.is_some_and(|guide| {
            let mut atoms = guide.nodes[guide.root].iter().flat_map(|branch| guide.all(branch));
            guide.name_ids.get(key).is_some_and(|id| atoms.any(|atom| atom.property(*id).is_some()))
        })
    }
}

impl Schema {
    /// A tracker at the root of `json`, a prefix of valid JSON, unless no tool can be picked.
    pub(crate) fn tracker_for(&self, json: &str) -> Option<Tracker> {
        let (guide, root) = self.root_for(json)?;
        Some(Tracker::new(Arc::clone(guide), root))
    }

    /// The guide and the node that describe `json`. For a single tool, that is its own root
    /// whenever it declares each [`EnvelopeKey`] of the text's root, which the fast path relies on.
    pub(super) fn root_for(&self, json: &str) -> Option<(&Arc<Guide>, NodeId)> {
        self.guide_for(&self.scan_envelope(json))
    }

    /// As [`tracker_for`](Self::tracker_for), but only once more text cannot change the choice.
    pub(super) fn sure_tracker(&self, json: &str) -> Option<Tracker> {
        let scan = self.scan_envelope(json);
        let (guide, root) = self.guide_for(&scan)?;
        let sure = match root == guide.root {
            true => scan.has_foreign_key || scan.depth == 0 && json.ends_with('}'),
            false => scan.name.is_some() && scan.arguments.is_some(),
        };
        sure.then(|| Tracker::new(Arc::clone(guide), root))
    }

    /// Whether `guide` is the one for a call that names no tool of this list.
    pub(super) fn is_unnamed_envelope(&self, guide: &Arc<Guide>) -> bool {
        let Contents::List(list) = &*self.0 else { return false };
        list.unnamed.get().is_some_and(|unnamed| Arc::ptr_eq(unnamed, guide))
    }

    fn only_guide(&self) -> Option<&Arc<Guide>> {
        let [only] = self.tools() else { return None };
        only.single().map(Tool::guide)
    }

    fn scan_envelope(&self, json: &str) -> EnvelopeScan<'_> {
        let only = self.only_guide().map(Arc::as_ref);
        let mut scan = EnvelopeScan { only, ..EnvelopeScan::default() };
        match self.single() {
            // A schema without a name always describes the whole text.
            Some(tool) if tool.name.is_none() => scan.has_foreign_key = true,
            _ => replay(json, &mut scan),
        }
        scan
    }

    fn guide_for(&self, scan: &EnvelopeScan<'_>) -> Option<(&Arc<Guide>, NodeId)> {
        let bare = self.only_guide().map(|guide| (guide, guide.root));
        let layout =
            scan.wrapper.map_or(scan.name_key, |at| at + NAME_KEYS.len()) * ARGUMENT_KEYS.len();
        let layout = layout + scan.arguments.unwrap_or(0);
        // A tool may have arguments called `name` and `input`.
        let may_be_bare = scan.has_declared_key
            && (scan.name.is_none() || scan.declares(NAME_KEYS[scan.name_key]))
            && scan.arguments.is_none_or(|at| scan.declares(ARGUMENT_KEYS[at]));
        let named = scan.name.as_deref().and_then(|name| self.named(name));
        match (named.and_then(Self::single), &*self.0) {
            (Some(tool), _) if !may_be_bare => Some((tool.guide(), tool.guide().envelopes[layout])),
            _ if may_be_bare || scan.has_foreign_key && scan.wrapper.is_none() => bare,
            (_, Contents::One(_)) => bare.filter(|_| !scan.has_keys),
            // With a single tool, the input may yet turn out to be either.
            _ if bare.is_some() && (!scan.has_keys || scan.name.is_some()) => None,
            (_, Contents::List(list)) => {
                let names = list.tools.iter().filter_map(Self::name);
                let guide = list.unnamed.get_or_init(|| Arc::new(compile::unnamed_envelope(names)));
                Some((guide, guide.envelopes[layout]))
            }
        }
    }
}
