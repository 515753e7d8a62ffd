//! Works out which values a prompt asks for, and what it shows of the others.

use super::compare::{children, leaves};
use super::evidence::Evidence;
use super::fields::{AskedField, reply_schema};
use super::guards;
use super::parsed::ABSENT;
use super::session::Session;
use super::target::{LONG, Target, reply_key};
use crate::check::Risk;
use crate::check::text::clip;
use crate::complete::Reason;
use crate::json::pointer::{self, child, within};
use crate::json::{Json, Object, Quoted, Raw, Tape, ToJson, array, object};
use crate::schema::Subschemas;
use serde_json::Value;

/// The longest value that serves as a control, in bytes, and how many values are considered.
const MAX_CONTROL: (usize, usize) = (40, 100);
/// How many of the conversation's words one missing value is expected to account for.
const WORDS_PER_VALUE: usize = 3;

/// The members of the reply that a prompt asks for.
#[derive(Default)]
pub(super) struct ReplyForm<'a> {
    /// The path of each of `fields`.
    paths: Vec<String>,
    fields: Vec<AskedField<'a>>,
    /// A last member that is no argument: its key, its schema, and what it is for.
    extra: Option<(&'static str, &'static str, &'static str)>,
    /// Whether the reply may have other members, which no schema names.
    is_open: bool,
}

impl ReplyForm<'_> {
    pub(super) fn lines(&self) -> String {
        let extra = self.extra.map(|(key, _, purpose)| format!("{}: {purpose}", Quoted(key)));
        let other = self.is_open.then(|| "Any other argument that the request calls for.".into());
        self.fields
            .iter()
            .map(AskedField::line)
            .chain(other)
            .chain(extra)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// The reply with `...` for each value. A small model copies its spacing, which saves tokens.
    pub(super) fn outline(&self) -> String {
        let keys =
            self.fields.iter().map(|field| &*field.key).chain(self.extra.map(|(key, ..)| key));
        object(|members| keys.clone().for_each(|key| _ = members.put_escaped(key, Raw("..."))))
            .to_json()
    }

    pub(super) fn schema(&self) -> String {
        let extra = self.extra.map(|(key, schema, _)| (key, schema));
        reply_schema(&self.fields, extra.as_slice(), self.is_open)
    }

    /// The arguments without the values that are asked for or unknown, unless that leaves nothing.
    pub(super) fn known(&self, session: &Session) -> String {
        let (tape, gaps) = (Tape::new(&session.draft.arguments), &session.draft.gaps);
        // An object is asked only for the members that it lacks.
        let asked =
            self.paths.iter().filter(|path| !tape.root().at(path).is_some_and(Json::is_object));
        let hidden: Vec<_> =
            asked.chain(gaps.unknown.iter().map(|unknown| &unknown.path)).collect();
        let known = Without { json: tape.root(), path: String::new(), hidden: &hidden }.to_json();
        if known == "{}" || hidden.iter().any(|path| path.is_empty()) {
            String::new()
        } else {
            known
        }
    }
}

/// The value at `path`, to be written without the values at the `hidden` paths.
struct Without<'a> {
    json: Json<'a>,
    path: String,
    hidden: &'a [&'a String],
}

impl ToJson for Without<'_> {
    fn write(&self, out: &mut String) {
        let Self { json, ref path, hidden } = *self;
        if !json.is_container() || !hidden.iter().any(|inner| within(inner, path)) {
            return json.write(out);
        }
        let all =
            children(json).map(|(key, json)| (Self { json, path: child(path, &key), hidden }, key));
        let shown: Vec<_> = all.filter(|(value, _)| !hidden.contains(&&value.path)).collect();
        match json.is_array() {
            true => array(shown.iter().map(|(value, _)| value)).write(out),
            false => Object::write(out, |members| {
                shown.iter().for_each(|(value, key)| _ = members.put_escaped(key, value))
            }),
        }
    }
}

impl Session {
    /// What to ask for to fill `target`, after the `control` if there is one. With a prefill, the
    /// received text of a string or a list is in that, and so is not repeated here.
    pub(super) fn fill_form(
        &self,
        target: &Target,
        control: Option<&str>,
        has_prefill: bool,
    ) -> ReplyForm<'_> {
        let (draft, schema) = (&self.draft, Subschemas::of(self.schema()));
        let tape = Tape::new(&draft.arguments);
        let root = tape.root();
        let paths: Vec<_> =
            control.map(String::from).into_iter().chain(target.fields(draft, root)).collect();
        let is_filling = matches!(target, Target::Fields(_));
        let fields = paths.iter().map(|path| {
            let unknown = draft.gaps.unknown.iter().find(|unknown| unknown.path == *path);
            let value = root.at(path).unwrap_or_default();
            let raw = unknown.and_then(|unknown| Some((unknown, unknown.raw.as_deref()?)));
            let note = match raw.filter(|(_, raw)| !raw.is_empty()) {
                _ if !is_filling => String::new(),
                Some((unknown, raw)) if unknown.reason != Reason::Cut => {
                    format!("It was {raw}, which JSON cannot hold.")
                }
                Some((unknown, raw)) if draft.cut_string(unknown).is_none() => {
                    format!("It starts with {}.", clip(raw, LONG))
                }
                Some((_, raw)) if !draft.is_continued(path, raw) => {
                    format!("It starts with {}.", Quoted(raw))
                }
                None if value.is_array() && !has_prefill => {
                    format!(
                        "It starts with {}",
                        draft.text_to_cut(path, value.span_in(&draft.arguments).start)
                    )
                }
                None if value.is_object() => "Give the members that it still lacks.".into(),
                _ => String::new(),
            };
            AskedField {
                key: reply_key(path),
                schema: schema.at(path),
                is_optional: unknown.is_none() && !value.exists(),
                // A list of 100 may have been cut short.
                candidates: unknown
                    .map(|unknown| &unknown.candidates[..])
                    .filter(|all| all.len() < crate::parse::LISTED)
                    .unwrap_or_default(),
                note,
            }
        });
        let lost = draft.lost();
        let is_open = is_filling
            && target.path().is_empty()
            && root.is_object()
            && lost.contains(&String::new());
        let absent = (
            ABSENT,
            r#"{"type":"array","items":{"type":"string"}}"#,
            r#"The keys above that the request has nothing more for. "" stands for any other argument."#,
        );
        let may_rule_out =
            is_filling && !has_prefill && !lost.is_empty() && self.may_believe_absence();
        ReplyForm {
            fields: fields.collect(),
            paths,
            extra: may_rule_out.then_some(absent),
            is_open,
        }
    }

    /// Whether a claim that nothing was lost could pass its guard. If not, asking only costs tokens.
    fn may_believe_absence(&self) -> bool {
        let evidence = Evidence::of_all(&self.request);
        let left = guards::unaccounted(&self.draft, &evidence, self.tool()).count();
        self.draft.interrupted.is_none()
            && !evidence.is_empty()
            && left <= WORDS_PER_VALUE * self.draft.gaps.unknown.len()
    }

    /// A received value to leave out of the prompt and ask for too. The conversation has it, so a
    /// model that gives another is guessing, and its other answers are not believed either.
    pub(super) fn control(&self, target: &Target) -> Option<String> {
        let draft = &self.draft;
        // It costs tokens, so it is asked only where the call is likely to be executed unseen.
        let may_execute =
            self.risk() == Risk::Low && draft.concerns.is_empty() && draft.gaps.open.is_empty();
        if !may_execute || *target != Target::Fields(String::new()) || draft.answered {
            return None;
        }
        let (tape, mut values) = (Tape::new(&draft.arguments), Vec::new());
        let inferred = self.received()?.inferred();
        leaves(tape.root(), "", &mut |path, leaf| {
            let is_received = !self.request.is_bound(path)
                && !inferred.iter().any(|entry| within(path, &entry.path));
            if values.len() < MAX_CONTROL.1
                && leaf.text.len() <= MAX_CONTROL.0
                && is_received
                && !draft.is_authored(path)
                && pointer::keys(path).all(|key| pointer::index(&key).is_none())
            {
                values.push((path.to_owned(), leaf));
            }
        });
        let evidence = Evidence::of_all(&self.request);
        values.retain(|(_, leaf)| evidence.count(*leaf, false) > 0);
        values
            .into_iter()
            .min_by_key(|(path, leaf)| path.len() + leaf.text.len())
            .map(|(path, _)| path)
    }

    /// What to ask for to repair the defects: each argument that one of them is about.
    pub(super) fn repair_form(&self) -> ReplyForm<'_> {
        let (tape, schema) = (Tape::new(&self.draft.arguments), Subschemas::of(self.schema()));
        let root = tape.root();
        let mut keys = Vec::new();
        for defect in &self.findings.defects {
            let paths = defect.fields.iter().chain(&defect.removable).chain([&defect.path]);
            let named: Vec<_> = paths.filter_map(|path| pointer::keys(path).next()).collect();
            let declared =
                schema.values("properties").filter_map(Value::as_object).flat_map(|all| all.keys());
            let every = root.members().map(|(key, _)| key).chain(declared.map(Into::into));
            keys.extend(if named.is_empty() || !root.is_object() {
                every.collect()
            } else {
                named
            });
        }
        let mut seen = std::collections::HashSet::new();
        let mut paths: Vec<_> = keys.iter().map(|key| child("", key)).collect();
        paths.retain(|path| !self.request.is_bound(path) && seen.insert(path.clone()));
        if paths.is_empty() && !root.is_object() {
            paths.push(String::new());
        }
        let fields = paths.iter().map(|path| AskedField {
            key: pointer::keys(path).next().map_or_else(|| reply_key(path), Into::into),
            schema: schema.at(path),
            is_optional: false,
            candidates: &[],
            note: String::new(),
        });
        let key = if self.is_argument(root, "confidence") { "_confidence" } else { "confidence" };
        let extra = Some((
            key,
            r#"{"type":"number"}"#,
            "How sure you are that this is what the user meant, from 0 to 1.",
        ));
        ReplyForm { fields: fields.collect(), paths, extra, is_open: false }
    }
}
