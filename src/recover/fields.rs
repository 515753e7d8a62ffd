//! The values that a prompt asks for: which they are, a line for each, and a schema for the reply.

use super::answer::is_argument;
use super::case::Case;
use super::outline::{Kinds, Outline};
use super::target::{LONG, Target, reply_key};
use super::tree::{Gap, Node, Origin};
use crate::check::Defect;
use crate::check::text::clip;
use crate::complete::Reason;
use crate::json::{Quoted, Raw, Tape, ToJson, array, object, pointer};
use crate::parse::LISTED;
use crate::schema::Subschemas;
use serde_json::Value;
use std::collections::HashSet;

/// The keywords that a line mentions.
const HINTS: [(&str, &str); 5] = [
    ("format", "Format"),
    ("pattern", "Pattern"),
    ("minimum", "At least"),
    ("maximum", "At most"),
    ("default", "Default"),
];
const CONFIDENCE: &str = "How sure you are that this is what the user meant, from 0 to 1.";

/// The members of the reply that a prompt asks for.
#[derive(Default)]
pub(super) struct Form<'a> {
    fields: Vec<Field<'a>>,
    /// The key under which the model is to state its confidence.
    confidence: Option<&'static str>,
    /// Whether the reply may have other members, which no schema names.
    is_open: bool,
}

/// One value that a model is asked for.
struct Field<'a> {
    /// Its key in the reply.
    key: String,
    schema: Subschemas<'a>,
    is_optional: bool,
    /// The members of its `enum` that fit what was received, if the cut narrowed them.
    candidates: Vec<Value>,
    /// The sentence that ends its line, such as `It starts with 12.`
    note: String,
}

impl<'a> Form<'a> {
    /// What is missing in `target`. With a prefill, the start of each value is in that instead.
    pub(super) fn of_gaps(case: &'a Case, root: &Node, target: &Target, has_prefill: bool) -> Self {
        let (mut form, mut lost) = (Self::default(), Vec::new());
        let Some(node) = root.at(target.path()).filter(|_| matches!(target, Target::Fields(_)))
        else {
            return Self { fields: vec![Field::at(case, target.path())], ..form };
        };
        node.visit(target.path(), &mut |path, node| {
            let field = || Field::at(case, path);
            match (node.gap(), node.container().filter(|_| node.is_open())) {
                (Some(gap), _) => form.fields.push(field().of_gap(gap)),
                // A list is asked for whole, with whatever is missing in it.
                (_, Some(list)) if list.is_array => {
                    let note =
                        (!has_prefill).then(|| format!("It starts with {}", node.text_to_cut()));
                    form.fields.push(Field { note: note.unwrap_or_default(), ..field() });
                    return false;
                }
                (_, Some(own)) if own.may_lack.is_empty() && path.is_empty() => form.is_open = true,
                (_, Some(own)) if own.may_lack.is_empty() => {
                    lost.push(Field {
                        note: "Give the members that it still lacks.".into(),
                        ..field()
                    });
                }
                (_, Some(own)) => {
                    let (holder, begun) = (case.schema().at(path), own.next_key.as_deref());
                    let may_be_next =
                        |key: &&String| begun.is_some_and(|begun| key.starts_with(begun));
                    let next: Vec<_> = own.may_lack.iter().filter(may_be_next).collect();
                    lost.extend(own.may_lack.iter().map(|key| Field {
                        is_optional: !holder.requires(key) && next != [key],
                        ..Field::at(case, &pointer::child(path, key))
                    }));
                }
                (None, None) => {}
            }
            true
        });
        form.fields.extend(lost);
        form
    }

    /// Each argument that one of the `defects` is about.
    pub(super) fn of_defects(case: &'a Case, root: &Node, defects: &[Defect]) -> Self {
        let every = keys(case, root, |_| true);
        let keys = defects.iter().flat_map(|defect| {
            let paths = defect.fields.iter().chain(&defect.removable).chain([&defect.path]);
            let named: Vec<_> =
                paths.filter_map(|path| Some(pointer::keys(path).next()?.into())).collect();
            if named.is_empty() || root.to_json().starts_with('[') { every.clone() } else { named }
        });
        let keys = keys.filter(|key| !case.request.is_bound(&pointer::child("", key)));
        let confidence =
            if is_argument(case, root, "confidence") { "_confidence" } else { "confidence" };
        Self { confidence: Some(confidence), ..Self::of_keys(case, keys, false) }
    }

    /// All the arguments, for a second answer. Of the call it shows the keys that were received, or
    /// every key if no schema names them.
    pub(super) fn of_call(case: &'a Case, root: &Node) -> Self {
        let keys =
            keys(case, root, |node| node.origin == Origin::Received || !case.schema().is_given());
        let has_authored = super::agree::recomposes(case, root);
        let is_asked =
            |path: &str| !case.request.is_bound(path) && (has_authored || !case.is_authored(path));
        let keys = keys.into_iter().filter(|key| is_asked(&pointer::child("", key)));
        let is_object = root.to_json().starts_with('{');
        let mut form = Self::of_keys(case, keys, true);
        form.fields
            .retain(|field| !is_object || field.key != "value" || is_argument(case, root, "value"));
        Self { is_open: is_object && !case.schema().is_closed(), ..form }
    }

    /// With no key, the root itself is asked for.
    fn of_keys(case: &'a Case, keys: impl Iterator<Item = String>, marks_optional: bool) -> Self {
        let (schema, mut seen) = (case.schema(), HashSet::new());
        let fields = keys.filter(|key| seen.insert(key.clone())).map(|key| Field {
            is_optional: marks_optional && schema.declares(&key) && !schema.requires(&key),
            key: key.clone(),
            ..Field::at(case, &pointer::child("", &key))
        });
        let mut fields: Vec<_> = fields.collect();
        if fields.is_empty() {
            fields.push(Field::at(case, ""));
        }
        Self { fields, ..Self::default() }
    }

    pub(super) fn lines(&self) -> String {
        let other = self.is_open.then(|| "Any other argument that the request calls for.".into());
        let confidence = self.confidence.map(|key| format!("{}: {CONFIDENCE}", Quoted(key)));
        self.fields
            .iter()
            .map(Field::line)
            .chain(other)
            .chain(confidence)
            .collect::<Vec<_>>()
            .join("\n")
    }

    fn keys(&self) -> impl Iterator<Item = &str> + Clone {
        self.fields.iter().map(|field| &*field.key).chain(self.confidence)
    }

    /// The reply with `...` for each value. A small model copies its spacing, which saves tokens.
    pub(super) fn outline(&self) -> String {
        object(|members| self.keys().for_each(|key| _ = members.put_escaped(key, Raw("..."))))
            .to_json()
    }

    /// The schema of a reply that has each of the fields or `null`.
    pub(super) fn schema(&self) -> String {
        let properties = object(|members| {
            for field in &self.fields {
                let mut kinds = field.kinds();
                kinds.free.insert("null");
                members.put_escaped(
                    &field.key,
                    Raw(&Outline::new(false).of(&field.schema, &kinds, 0)),
                );
            }
            self.confidence
                .iter()
                .for_each(|key| _ = members.put(*key, Raw(r#"{"type":"number"}"#)));
        });
        let schema = object(|members| {
            members.put("type", "object").put("properties", &properties);
            members.put("required", array(self.keys())).put("additionalProperties", self.is_open);
        });
        schema.to_json()
    }
}

/// The keys that the schema declares, after those of the members of `root` that are `shown`.
fn keys(case: &Case, root: &Node, is_shown: impl Fn(&Node) -> bool) -> Vec<String> {
    let mut root = root.clone();
    let members =
        root.expand().filter(|root| !root.is_array).map_or(&[][..], |root| &root.children);
    let own = members.iter().filter(|(_, node)| is_shown(node)).map(|(key, _)| key.clone());
    own.chain(case.schema().declared().into_iter().map(String::from)).collect()
}

impl<'a> Field<'a> {
    fn at(case: &'a Case, path: &str) -> Self {
        let (key, schema) = (reply_key(path), case.schema().at(path));
        Self { key, schema, is_optional: false, candidates: Vec::new(), note: String::new() }
    }

    fn of_gap(self, gap: &Gap) -> Self {
        let note = match gap.raw.as_deref().unwrap_or_default() {
            "" => String::new(),
            raw if gap.reason != Reason::Cut => format!("It was {raw}, which JSON cannot hold."),
            raw if gap.is_number => format!("It starts with {}.", clip(raw, LONG)),
            raw if raw.len() <= LONG => format!("It starts with {}.", Quoted(raw)),
            _ => String::new(),
        };
        // A full list may have been cut short.
        let candidates = gap.candidates.iter().filter(|_| gap.candidates.len() < LISTED);
        let candidates =
            candidates.map(|json| crate::check::value::to_value(Tape::new(json).root()));
        Self { note, candidates: candidates.collect(), ..self }
    }

    fn kinds(&self) -> Kinds<'_> {
        let mut kinds = Kinds::of(&self.schema);
        if !self.candidates.is_empty() {
            kinds.choices = self.candidates.iter().collect();
        }
        kinds
    }

    /// Prose, since a small model copies any JSON Schema that it is shown.
    fn line(&self) -> String {
        let (kinds, item) = (self.kinds(), self.schema.child("0"));
        let item_kinds = Kinds::of(&item);
        let name = |name: &&str| match Vec::from_iter(&item_kinds.free)[..] {
            [of] if *name == "array" => format!("array of {of}"),
            _ => name.to_string(),
        };
        let types = kinds.free.iter().map(name).collect::<Vec<_>>().join(" or ");
        let traits = [&*types, if self.is_optional { "optional" } else { "" }];
        let traits: Vec<_> = traits.into_iter().filter(|word| !word.is_empty()).collect();
        let mut line = self.key.to_json();
        if !traits.is_empty() {
            line += &format!(" ({})", traits.join(", "));
        }
        let description = self.schema.values("description").find_map(Value::as_str);
        let description = description
            .map(|text| clip(text, 1000).split_whitespace().collect::<Vec<_>>().join(" "));
        let list = |kinds: &Kinds<'_>, only: &str, also: &str| {
            let all: Vec<_> = kinds.choices.iter().map(ToJson::to_json).collect();
            let lead = if kinds.is_listed() { only } else { also };
            (!all.is_empty()).then(|| format!("{lead} {}.", all.join(", ")))
        };
        let hints = HINTS.iter().filter_map(|(keyword, label)| {
            self.schema.values(keyword).next().map(|value| format!("{label}: {value}."))
        });
        let has_members = self.schema.has("properties") || item.has("properties");
        let sentences: Vec<_> = (description.into_iter())
            .chain(list(&kinds, "One of", "It may be"))
            .chain(list(&item_kinds, "Each is one of", "Each may be"))
            .chain(hints)
            .chain(
                has_members
                    .then(|| format!("Schema: {}", Outline::new(true).of(&self.schema, &kinds, 0))),
            )
            .chain((!self.note.is_empty()).then(|| self.note.clone()))
            .collect();
        if sentences.is_empty() { line } else { format!("{line}: {}", sentences.join(" ")) }
    }
}
