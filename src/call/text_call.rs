//! One call that a model wrote as text, and how it is taken out of a whole envelope.

use crate::json::{Json, Tape};
use crate::options::Options;
use crate::schema::{ARGUMENT_KEYS, EnvelopeKey, NAME_KEYS, WRAPPER_KEYS};

/// One that was cut inside its name has nothing in it.
#[derive(Clone, Debug, Default)]
pub(crate) struct TextCall {
    pub(crate) id: Option<String>,
    pub(crate) name: Option<String>,
    /// The arguments as JSON, which may be cut or need mending.
    pub(crate) text: String,
    /// How much of `text` can be passed on while the call is still being read.
    pub(crate) settled: usize,
    /// Text that was settled has changed after all, so the rest must wait for the call's end.
    pub(crate) is_rewritten: bool,
    /// The call's end was seen, so an empty `text` means that there are no arguments.
    pub(crate) is_closed: bool,
    /// A tag was missing or mangled, and could be read in only one way.
    pub(crate) is_mended: bool,
    /// The text has another reading.
    pub(crate) is_guess: bool,
    /// A marker said that it is a call. Otherwise it only looks like one.
    pub(crate) is_marked: bool,
    /// A later closing tag showed that it was in the model's reasoning.
    pub(crate) is_draft: bool,
    /// Why the model may only have written about this call.
    pub(crate) not_made: Option<&'static str>,
}

fn first_of<'a>(object: Json<'a>, keys: &[&str]) -> Json<'a> {
    keys.iter().map(|key| object.get(key)).find(|value| value.exists()).unwrap_or_default()
}

pub(super) fn arguments_in(envelope: Json<'_>) -> Json<'_> {
    first_of(envelope, &ARGUMENT_KEYS)
}

/// The envelope itself, which may be inside a wrapper.
pub(super) fn unwrapped(outer: Json<'_>) -> Json<'_> {
    Some(first_of(outer, &WRAPPER_KEYS)).filter(|inner| inner.is_container()).unwrap_or(outer)
}

impl TextCall {
    pub(super) fn named(name: &str, id: Option<&str>) -> Self {
        Self { name: Some(name.into()), id: id.map(String::from), ..Self::default() }
    }

    /// Appends text that nothing later can change.
    pub(super) fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.settled = self.text.len();
    }

    pub(super) fn of_envelope(outer: Json<'_>) -> Self {
        let json = unwrapped(outer);
        let value = arguments_in(json);
        // Arguments under another key, or beside the name, must not be taken for none.
        let is_plain = json
            .members()
            .all(|(key, _)| EnvelopeKey::of(&key).is_some_and(|role| role != EnvelopeKey::Wrapper));
        Self {
            id: outer.get("id").word().map(String::from),
            name: first_of(json, &NAME_KEYS).word().map(String::from),
            text: value.to_text().into(),
            is_closed: json.is_whole && (value.exists() || is_plain),
            ..Self::default()
        }
    }

    /// The call in an envelope that is `valid` only at its start.
    pub(super) fn of_damaged_envelope(body: &str, valid: Json<'_>) -> Self {
        let mut call = Self::of_envelope(valid);
        let mended = Options::new().repair(without_fence(body)).ok();
        let mended = mended.map(|mended| Self::of_envelope(Tape::new(mended.json()).root()));
        let keys = ARGUMENT_KEYS.iter().flat_map(|key| body.match_indices(key));
        let values = keys.filter_map(|(at, key)| {
            body[at + key.len()..].trim_start_matches(['"', '\'', ' ']).strip_prefix([':', '='])
        });
        let first = values.max_by_key(|text| text.len()).map(str::trim);
        if let Some(text) = first.filter(|_| !arguments_in(valid).is_whole) {
            call.text = without_envelope_end(text).into();
        }
        call.name = call.name.or_else(|| mended?.name);
        call
    }
}

pub(super) fn without_fence(text: &str) -> &str {
    let text = text.trim_end();
    text.strip_suffix("```").map_or(text, str::trim_end)
}

/// Damaged arguments without the closers of their envelope and its list, if they end without those.
pub(super) fn without_envelope_end(text: &str) -> &str {
    let text = without_fence(text);
    let is_whole = |inner: &&str| Options::new().repair(inner).is_ok_and(|one| !one.truncated());
    let envelope = text.strip_suffix(']').map_or(text, str::trim_end);
    envelope.strip_suffix('}').filter(is_whole).unwrap_or(text)
}
