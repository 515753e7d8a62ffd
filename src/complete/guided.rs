//! Plans a cut with a schema: picks the guidance, and tries the proposals.

use super::Status;
use super::plan::{CutPoint, Plan};
use crate::options::Options;
use crate::parse::replay;
use crate::schema::{Names, Schema, TableTracker, Tracker};
use crate::sort::sort_by_key;

/// How many of the keys or values that fit are tried beyond the proposals that were asked for,
/// since a later one may give shorter JSON.
const SPARE_PROPOSALS: usize = 100;
/// Fewer are tried where each has many members to add: this many members over all of them.
const SPARE_MEMBERS: usize = 50_000;

impl Plan {
    /// As [`make`](Self::make). Returns the names that the plan's ids stand for.
    #[inline(never)]
    pub(super) fn make_guided(
        &mut self,
        cut: CutPoint<'_>,
        (options, schema): (&Options, &Schema),
        out: &mut String,
    ) -> Option<Names> {
        if crate::scan::FAST_PATHS && !options.use_defaults {
            let text = (cut.text, cut.whole_len);
            let names = TableTracker::with(schema, text, cut.stack, |tables| {
                self.make(cut, options, (tables, None), out);
                tables.names()
            });
            if names.is_some() {
                return names;
            }
        }
        self.make_tracked(cut, (options, schema), out)
    }

    #[inline(never)]
    fn make_tracked(
        &mut self,
        cut: CutPoint<'_>,
        (options, schema): (&Options, &Schema),
        out: &mut String,
    ) -> Option<Names> {
        let Some(mut tracker) = track(cut, schema) else {
            self.make(cut, options, (&mut (), None), out);
            return None;
        };
        self.make_choosing(cut, options, (&mut tracker, None), out);
        Some(tracker.names())
    }

    /// One copy of the planner for every use of a [`Tracker`].
    #[inline(never)]
    fn make_choosing(
        &mut self,
        cut: CutPoint<'_>,
        options: &Options,
        guidance: (&mut Tracker, Option<usize>),
        out: &mut String,
    ) -> usize {
        self.make(cut, options, guidance, out)
    }
}

/// A tracker that has followed the text up to the token at the cut, unless no tool can be picked.
fn track(cut: CutPoint<'_>, schema: &Schema) -> Option<Tracker> {
    let mut tracker = schema.tracker_for(cut.text)?;
    tracker.focus(cut.stack.iter().map(|frame| frame.index));
    replay(&cut.text[..cut.whole_len], &mut tracker);
    Some(tracker)
}

/// The JSON for each of the keys or values that fit the cut, shortest first.
#[cold]
pub(super) fn propose(cut: CutPoint<'_>, options: &Options, schema: &Schema) -> Vec<String> {
    let Some(tracker) = track(cut, schema) else { return Vec::new() };
    let attempt = |choice| {
        let (mut plan, mut append) = (Plan::keeping(0, Status::Repaired), String::new());
        let choices = plan.make_choosing(cut, options, (&mut tracker.clone(), choice), &mut append);
        (plan, append, choices)
    };
    let (plain, _, choices) = attempt(None);
    let spare = SPARE_PROPOSALS.min(SPARE_MEMBERS / plain.remarks.len().max(1));
    let mut edits: Vec<(usize, String)> = Vec::new();
    for choice in 0..choices.min(options.proposals.saturating_add(spare)) {
        let (Plan { keep, .. }, append, _) = attempt(Some(choice));
        edits.push((keep, append));
    }
    sort_by_key(&mut edits, |(keep, append)| keep + append.len());
    edits.dedup();
    let texts = edits.into_iter().map(|(keep, append)| [&cut.text[..keep], &append].concat());
    texts.take(options.proposals).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::options::Cut;
    use crate::parse::{Found, Machine};
    use serde_json::json;

    #[test]
    fn tables_answer_as_the_tracker_does() {
        let item = json!({"properties": {"id": {"type": "integer", "maximum": 20},
            "kind": {"const": "x"}, "on": {"format": "date"}}, "required": ["kind", "id"]});
        let parameters = json!({"required": ["rows", "name", "args"], "$defs": {"item": item},
            "properties": {"name": {"enum": ["f", "up", "upper", 1]}, "nam\"e": {"maxLength": 2},
                "rows": {"items": {"items": {"$ref": "#/$defs/item"}}}, "free": {"type": "object"},
                "maybe": {"anyOf": [{"$ref": "#/$defs/item"}, {"type": "null"}]},
                "input": {}, "type": {"enum": ["\"a", "\"b"]},
                "map": {"additionalProperties": {"enum": ["on", "off"]}}}});
        let tool = json!({"name": "f", "parameters": parameters});
        let arguments = r#"{ "rows": [[], [{"id": 4}, {"on": "2026-03-01", "z": [1, "]"], "id": 12}]],
            "nam\"e": "é,", "maybe": {"kind": "x", "id": 7}, "free": {"a{": {"b": true}},
            "map": {"k": "off"}, "n\u0061me": "upper", "rows": 1}"#;
        let texts = [
            arguments.into(),
            format!(r#"{{"name": "f", "arguments": {arguments}}}"#),
            // Keys of an envelope that the tool declares, and one that it only requires.
            r#"{"name": "f", "input": {"name": "up", "rows": []}, "type": "\"b", "free": {}}"#
                .into(),
            r#"{"type": "\u0022a", "name": "f", "args": {"name": "up", "rows": []}}"#.into(),
        ];
        let mut compared = 0;
        for (schema, policy) in [(&parameters, Cut::Null), (&tool, Cut::Drop), (&tool, Cut::Keep)] {
            let (schema, options) =
                (Schema::from_value(schema).unwrap(), Options::new().cut(policy));
            for text in
                texts.iter().flat_map(|text| (1..text.len()).flat_map(|end| text.get(..end)))
            {
                let mut found = Found::new(Machine::new(9), 0);
                let (used, _) = found.machine.feed(text, &mut ());
                found.partial = text[used..].into();
                let cut = CutPoint::of(&found);
                let [mut fast, mut slow] =
                    [(); 2].map(|()| (Plan::keeping(0, Status::Repaired), String::new()));
                let whole = (cut.text, cut.whole_len);
                let answered = TableTracker::with(&schema, whole, cut.stack, |tables| {
                    fast.0.make(cut, &options, (tables, None), &mut fast.1)
                });
                if answered.is_some() {
                    slow.0.make_tracked(cut, (&options, &schema), &mut slow.1);
                    assert_eq!(format!("{fast:?}"), format!("{slow:?}"), "{text}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 1400, "only {compared} cuts had tables");
    }
}
