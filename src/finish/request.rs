//! The client's request, and the follow-ups that are made from it.

use super::fields::{at, count_at, list, record, text_at, valid, with};
use super::reply::{Kind, Part, Shape};
use super::wire::{self, Answers, Wire};
use crate::json::{Tape, ToJson};
use crate::options::Options;
use crate::provider::Format;
use crate::schema::Schema;
use std::sync::OnceLock;

pub(super) struct Request {
    pub(super) wire: &'static dyn Wire,
    text: String,
    /// The most tokens that it lets the model write.
    pub(super) limit: Option<usize>,
    /// The form of reply that it asks for.
    pub(super) shape: Shape,
    /// The reply's text is to be JSON.
    pub(super) is_structured: bool,
    pub(super) demands_call: bool,
    /// The server adds each request to a stored conversation, which a follow-up would spoil.
    pub(super) is_recorded: bool,
    /// Compiled when it is first needed, so that the reply's first text does not wait for it.
    schema: OnceLock<Option<Schema>>,
    /// The schema of structured output alone, without the tools.
    output_schema: OnceLock<Option<Schema>>,
}

impl Request {
    /// `None` if the reply to it can hold neither a call nor structured output.
    pub(super) fn read(url: &str, body: &[u8]) -> Option<Self> {
        let (wire, text) = (wire::of_url(url)?, valid(body)?);
        let (names, tape) = (wire.names(), Tape::new(text));
        let root = tape.root();
        let says = |places: &[(&str, &str)]| {
            places.iter().any(|(path, word)| text_at(root, path) == *word)
        };
        // A stored prompt, cached content or a thread may bring tools of its own.
        let tools = ["/tools", "/functions", "/prompt", "/cachedContent", "/thread/type"]
            .map(|path| at(root, path));
        let is_structured = says(names.asks_for_json);
        (is_structured || tools.iter().any(|tools| tools.text.len() > 2)).then(|| Self {
            wire,
            text: text.into(),
            limit: names.limits.iter().find_map(|path| count_at(root, path)),
            shape: wire.shape(url, root),
            is_structured,
            demands_call: says(names.asks_for_call),
            is_recorded: at(root, "/conversation").exists() || at(root, "/thread").is_object(),
            schema: OnceLock::new(),
            output_schema: OnceLock::new(),
        })
    }

    /// Whether the client would act on `part`, and so must not get it cut.
    pub(super) fn acts_on(&self, part: &Part) -> bool {
        matches!(part.kind, Kind::Call | Kind::Action)
            || self.is_structured && part.kind == Kind::Text
    }

    pub(super) fn name_of(&self, part: &Part) -> Option<String> {
        (part.kind == Kind::Call).then(|| part.word(self.wire.names().name))?
    }

    fn schema(&self) -> Option<&Schema> {
        self.schema.get_or_init(|| Schema::parse(&self.text).ok()).as_ref()
    }

    fn output_schema(&self) -> Option<&Schema> {
        let parse = || Schema::parse(with(&self.text, [("/tools", "[]")])).ok();
        self.output_schema.get_or_init(parse).as_ref()
    }

    /// The options for a decoder of its replies.
    pub(super) fn options(&self) -> Options {
        self.schema().cloned().into_iter().fold(Options::new(), Options::schema)
    }

    /// The options for the JSON in `part`: no repairs, and its own schema.
    pub(super) fn options_for(&self, part: &Part) -> Options {
        let schema = if part.kind == Kind::Text { self.output_schema() } else { self.schema() };
        let name = self.name_of(part).or_else(|| Some(schema?.name()?.into()));
        let schema = schema.and_then(|schema| schema.arguments_of(name.as_deref()));
        schema.into_iter().fold(Options::new().strict(true), Options::schema)
    }

    /// The same request with another token limit.
    pub(super) fn with_limit(&self, limit: Option<usize>) -> String {
        self.changed(limit, Vec::new())
    }

    /// The request with the model's turn and the answers to it appended.
    pub(super) fn extended(
        &self,
        limit: Option<usize>,
        parts: &[Part],
        answers: &Answers<'_>,
    ) -> String {
        let (names, tape) = (self.wire.names(), Tape::new(&self.text));
        let history = at(tape.root(), names.history);
        let earlier = match history.as_str() {
            Some(_) => vec![record([("role", r#""user""#), ("content", history.text)])],
            None if history.is_object() => vec![history.text.into()],
            None => history.items().map(|message| message.text.into()).collect(),
        };
        let history = list(earlier.into_iter().chain(self.wire.turns(tape.root(), parts, answers)));
        let mut changes = vec![(names.history, &*history)];
        // Anthropic shows the text of a cut call only in a stream.
        changes.extend((names.format == Format::Anthropic).then_some(("/stream", "true")));
        self.changed(limit, changes)
    }

    fn changed(&self, limit: Option<usize>, changes: Vec<(&str, &str)>) -> String {
        let (limits, tape, count) =
            (self.wire.names().limits, Tape::new(&self.text), limit.to_json());
        let mut places: Vec<_> =
            limits.iter().filter(|path| at(tape.root(), path).exists()).collect();
        if places.is_empty() {
            let has_parent =
                |path: &&&str| tape.root().at(crate::json::pointer::parent(path)).is_some();
            places.push(limits.iter().find(has_parent).unwrap_or(&limits[0]));
        }
        let limits = places.into_iter().filter(|_| limit.is_some()).map(|path| (*path, &*count));
        with(&self.text, limits.chain(changes))
    }
}
