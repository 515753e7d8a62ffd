//! From a call's text to its tool, its arguments and its `parse` defects.

use super::text::clip;
use super::{Checker, Class, Defect, DefectKind, Gaps, Origin, value};
use crate::call::{envelope, may_be_draft};
use crate::complete::{Inferred, Reason, Recovery, Status, Unknown};
use crate::error::Error;
use crate::json::pointer;
use crate::options::Options;
use crate::parse::RepairKind;
use crate::provider::Source;
use crate::schema::Schema;
use serde_json::Value;

/// A call as it came, taken out of its envelope.
#[derive(Clone, Debug)]
pub(crate) struct Received {
    /// Of the whole text.
    pub(crate) recovery: Recovery,
    /// The text of arguments that came as a JSON string, and its recovery.
    pub(crate) inner: Option<Box<(String, Recovery)>>,
    /// Where the arguments are in the innermost recovery.
    pub(crate) prefix: String,
    /// The name that the envelope gives.
    pub(crate) name: Option<String>,
    pub(crate) gaps: Gaps,
}

impl Received {
    fn new(recovery: Recovery) -> Self {
        Self { recovery, inner: None, prefix: String::new(), name: None, gaps: Gaps::default() }
    }

    pub(crate) fn innermost(&self) -> &Recovery {
        self.inner.as_ref().map_or(&self.recovery, |inner| &inner.1)
    }

    /// The values that were forced, with paths into the arguments.
    pub(crate) fn inferred(&self) -> Vec<Inferred> {
        self.rebased(self.innermost().inferred(), |entry| &mut entry.path)
    }

    fn rebased<T: Clone>(&self, entries: &[T], path: fn(&mut T) -> &mut String) -> Vec<T> {
        let rebase = |mut entry: T| {
            let inside = pointer::within(path(&mut entry), &self.prefix);
            inside.then(|| path(&mut entry).replace_range(..self.prefix.len(), ""))?;
            Some(entry)
        };
        entries.iter().cloned().filter_map(rebase).collect()
    }

    fn find_gaps(&mut self, ambiguities: Vec<(DefectKind, String)>, defects: &mut Vec<Defect>) {
        let recovery = self.innermost();
        if !recovery.status().is_whole() {
            let counts = recovery.counts();
            self.gaps = Gaps {
                unknown: self.rebased(recovery.unknown(), |entry| &mut entry.path),
                open: self.rebased(recovery.open(), |entry| &mut entry.path),
                unlisted: counts.unknown > recovery.unknown().len()
                    || counts.open > recovery.open().len(),
            };
        }
        for (kind, path) in ambiguities {
            defects.push(value::ambiguity(kind, &path));
            if kind == DefectKind::NumberRange {
                // It was read as `null`, which the schema and the rules must not blame.
                let (reason, raw, candidates) = (Reason::NotFinite, None, Vec::new());
                self.gaps.unknown.push(Unknown { path, reason, raw, candidates });
            }
        }
    }
}

/// Reads `text`, and adds its `parse` defects. The arguments are left out if no more can be checked.
pub(super) fn read(
    checker: &Checker,
    text: &[u8],
    defects: &mut Vec<Defect>,
) -> Result<(Received, Option<Value>), Error> {
    let (mut recovery, mut value, mut ambiguities) =
        recover(checker, &checker.options, text, defects)?;
    let has_prose = recovery.repairs().iter().any(|repair| repair.kind == RepairKind::Prose);
    if has_prose && may_be_draft(&String::from_utf8_lossy(text)) {
        recovery.add_repair(RepairKind::Tag, true);
    }
    let mut captured = !envelope::ends_in_name(checker.tools(), &value, &recovery);
    let mut received = Received::new(recovery);
    if let Some(envelope) = envelope::of_call(checker.tools(), &value) {
        (received.name, received.prefix) = (envelope.name.map(String::from), envelope.path);
        let cut = received.recovery.unknown().iter().find(|entry| entry.path == received.prefix);
        let quoted = match envelope.arguments {
            Some(Value::String(text)) => Some(text.clone()),
            _ => cut.and_then(|cut| cut.raw.clone()),
        };
        let absent = envelope.arguments.is_none() || quoted.as_deref() == Some("");
        captured = cut.is_none() && (!absent || received.recovery.status().is_whole());
        value = value.pointer_mut(&received.prefix).map(Value::take).unwrap_or_default();
        for (_, path) in &mut ambiguities {
            let inside = pointer::within(path, &received.prefix);
            path.replace_range(..if inside { received.prefix.len() } else { path.len() }, "");
        }
        if let Some(text) = quoted.filter(|text| !text.is_empty()) {
            let mut options = checker.options.clone().ignore_final_newline(false);
            options.schema = checker.tool_named(received.name.as_deref()).cloned();
            options.ended &= captured;
            let (inner, arguments, found) = recover(checker, &options, text.as_bytes(), defects)?;
            ambiguities.extend(found);
            (value, captured) = (arguments, true);
            (received.inner, received.prefix) = (Some(Box::new((text, inner))), String::new());
        } else if absent {
            value = Value::Object(Default::default());
        }
    } else if envelope::is_malformed(checker.tools(), &value) {
        let message =
            r#"the call has more than a "name" and "arguments"; put every argument inside those"#;
        defects.push(Defect::new(Class::Schema, DefectKind::Envelope, "", message.into()));
        return Ok((received, None));
    }
    received.find_gaps(ambiguities, defects);
    if checker.tools().is_empty() || checker.tool_named(received.name.as_deref()).is_some() {
        return Ok((received, captured.then_some(value)));
    }
    defects.extend(unknown_tool(checker, &received));
    Ok((received, None))
}

/// As `read`, for the text of a streamed call, which is its arguments and never an envelope.
pub(super) fn read_streamed(
    checker: &Checker,
    text: &[u8],
    origin: &Origin,
    defects: &mut Vec<Defect>,
) -> Result<(Received, Option<Value>), Error> {
    let mut checker = checker.clone();
    checker.options = checker.options.ended(false).ignore_final_newline(false);
    if origin.head.source == Source::Content {
        let (mut received, value) = read(&checker, text, defects)?;
        origin.apply(&mut received.recovery, defects);
        return Ok((received, value));
    }
    let name = origin.head.name.as_deref();
    // A call whose name was lost may have been to any tool, even if the schema has only one.
    let schema = checker.options.schema.as_ref().and_then(|schema| schema.arguments_of(name));
    let is_known = schema.is_some() || checker.tools().is_empty();
    let options = Options { schema, ..checker.options.clone() };
    let (recovery, value, ambiguities) = recover(&checker, &options, text, defects)?;
    let mut received = Received { name: name.map(String::from), ..Received::new(recovery) };
    origin.apply(&mut received.recovery, defects);
    received.find_gaps(ambiguities, defects);
    if !is_known {
        defects.extend(unknown_tool(&checker, &received));
    }
    Ok((received, is_known.then_some(value)))
}

type Read = (Recovery, Value, Vec<(DefectKind, String)>);

fn recover(
    checker: &Checker,
    options: &Options,
    text: &[u8],
    defects: &mut Vec<Defect>,
) -> Result<Read, Error> {
    let recovery = options.repair(text)?;
    value::limit_values(recovery.json(), checker.max_values)?;
    if recovery.status() != Status::Intact {
        explain(options, text, &recovery, defects);
    }
    let too_deep = || Error::too_deep(0, value::MAX_DEPTH);
    let (value, ambiguities) = value::read(recovery.json()).ok_or_else(too_deep)?;
    Ok((recovery, value, ambiguities))
}

#[cold]
fn explain(options: &Options, text: &[u8], recovery: &Recovery, defects: &mut Vec<Defect>) {
    if let Err(error) = options.clone().strict(true).repair(text) {
        let message = format!("the call is not valid JSON: {error}");
        defects.push(Defect::parse(DefectKind::Syntax, "", message, Some(error.offset())));
        if !recovery.truncated() {
            return;
        }
    }
    let offset = recovery.cut_offset().unwrap_or(text.len());
    let message = format!("the call is cut short: the JSON is unfinished from byte {offset}");
    defects.push(Defect::parse(DefectKind::Cut, "", message, Some(offset)));
}

fn unknown_tool(checker: &Checker, received: &Received) -> Option<Defect> {
    let known: Vec<_> = checker.tools().iter().filter_map(Schema::name).collect();
    let known = known.join(", ");
    let problem = match &received.name {
        Some(name) => format!("there is no tool named {:?}", clip(name, 100)),
        // A cut may have taken the name.
        None if received.recovery.truncated() => return None,
        None => r#"the call names no tool, as {"name": ..., "arguments": ...} would"#.into(),
    };
    let message = format!("{problem}; the tools are: {}", clip(&known, 500));
    Some(Defect::new(Class::Schema, DefectKind::UnknownTool, "", message))
}
