//! From a call's text to its tool, its arguments and its `parse` defects.

use super::text::{clip, place};
use super::value::{self, Ambiguity};
use super::{CallFindings, Checker, Class, Defect, DefectKind, Gaps, Origin};
use crate::call::{TextReader, envelope, leaked_markup};
use crate::complete::{Inferred, Reason, Recovery, Repair, Status, Unknown};
use crate::error::Error;
use crate::json::{Json, Tape, ToJson, pointer};
use crate::options::Options;
use crate::parse::RepairKind;
use crate::provider::{Source, is_reply};
use crate::schema::{ARGUMENT_KEYS, Schema, WRAPPER_KEYS};
use crate::sort::sort_by_key;

/// More text than this around a call is not searched for drafts, since it may hold any number of
/// values. The call is then a guess.
const MAX_PROSE: usize = 1 << 20;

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

    /// The arguments as compact JSON.
    pub(crate) fn arguments(&self) -> String {
        let whole = Tape::new(self.innermost().json());
        // An envelope with no arguments, or with `""`, calls the tool with none.
        let is_given = |found: &Json<'_>| self.prefix.is_empty() || found.body() != Some("");
        let arguments = whole.root().at(&self.prefix).filter(is_given);
        arguments.map_or_else(|| "{}".into(), |found| found.to_json())
    }

    /// The values that were coerced, with paths into the arguments.
    pub(crate) fn coerced(&self) -> Vec<Repair> {
        let mut repairs = self.rebased(self.innermost().repairs(), |entry| &mut entry.path);
        repairs.retain(|repair| repair.kind == RepairKind::Coerced);
        repairs
    }

    /// Adds a defect for each value that fits the schema only by a guess.
    #[cold]
    fn blame_guesses(&self, defects: &mut Vec<Defect>) {
        let guesses = self.coerced().into_iter().filter(|repair| repair.guess);
        let mut paths: Vec<String> = guesses.map(|repair| repair.path).collect();
        if paths.is_empty() {
            paths.push(String::new());
        }
        defects.extend(paths.iter().map(|path| {
            let message =
                format!("{}: the type is wrong, and the conversion is only a guess", place(path));
            Defect::new(Class::Schema, DefectKind::Coerced, path, message)
        }));
    }

    fn rebased<T: Clone>(&self, entries: &[T], path: fn(&mut T) -> &mut String) -> Vec<T> {
        let rebase = |mut entry: T| {
            let inside = pointer::within(path(&mut entry), &self.prefix);
            inside.then(|| path(&mut entry).replace_range(..self.prefix.len(), ""))?;
            Some(entry)
        };
        entries.iter().cloned().filter_map(rebase).collect()
    }

    /// The gaps in the arguments. Adds a defect for each ambiguity, and each guess of coercion.
    fn find_gaps(&self, ambiguities: Vec<Ambiguity>, defects: &mut Vec<Defect>) -> Gaps {
        let (recovery, mut gaps) = (self.innermost(), Gaps::default());
        if !recovery.status().is_whole() {
            let counts = recovery.counts();
            gaps = Gaps {
                unknown: self.rebased(recovery.unknown(), |entry| &mut entry.path),
                open: self.rebased(recovery.open(), |entry| &mut entry.path),
                unlisted: counts.unknown > recovery.unknown().len()
                    || counts.open > recovery.open().len(),
            };
        }
        for (kind, path) in ambiguities {
            defects.push(value::ambiguity(kind, &path));
            if kind == DefectKind::NumberRange {
                // It is read as `null`, which the schema and the rules must not blame.
                let (reason, raw, candidates) = (Reason::NotFinite, None, Vec::new());
                gaps.unknown.push(Unknown { path, reason, raw, candidates });
            }
        }
        if recovery.is_coerced_by_guess() || self.recovery.is_coerced_by_guess() {
            self.blame_guesses(defects);
        }
        gaps
    }
}

/// Reads `text` and checks its arguments. Also says whether there were arguments to check.
pub(super) fn read(
    checker: &Checker,
    text: &[u8],
    out: &mut CallFindings,
) -> Result<(Received, bool), Error> {
    let defects = &mut out.defects;
    let mut recovery = recover(checker, &checker.options, text, defects)?;
    if checker.options.coerce && has_unquoted_arguments(checker, &recovery) {
        recovery = checker.options.clone().coerce(false).repair(text)?;
    }
    let has_prose = recovery.repairs().iter().any(|repair| repair.kind == RepairKind::Prose);
    let is_unread = text.len() > recovery.json().len() + MAX_PROSE;
    if has_prose && (is_unread || TextReader::may_be_draft(&String::from_utf8_lossy(text))) {
        recovery.add_repair(RepairKind::Tag, true);
    }
    let mut received = Received::new(recovery);
    let (tape, mut inner_tape) = (Tape::new(received.recovery.json()), None);
    if received.recovery.truncated()
        && let Some(named) = for_cut_envelope(checker, text, tape.root())
    {
        defects.clear();
        return read(&named, text, out);
    }
    let (mut value, mut ambiguities) = (tape.root(), ambiguities_of(&tape)?);
    let mut captured = !envelope::ends_in_name(checker.tools(), value, &received.recovery);
    if let Some(envelope) = envelope::of_call(checker.tools(), value) {
        (received.name, received.prefix) = (envelope.name.map(String::from), envelope.path);
        let cut = received.recovery.unknown().iter().find(|entry| entry.path == received.prefix);
        let quoted = envelope.arguments.and_then(Json::as_str).map(String::from);
        let quoted = quoted.or_else(|| cut?.raw.clone());
        // A schema without a name guides the whole text, so the arguments are read again by it.
        let is_unguided = checker.options.coerce
            && checker.tool_named(None).is_some_and(|tool| tool.name().is_none())
            && !received.recovery.truncated()
            && received.recovery.status() > Status::Partial;
        let object = envelope.arguments.filter(|value| is_unguided && value.is_object());
        let quoted = quoted.or_else(|| Some(object?.text.into()));
        let absent = envelope.arguments.is_none() || quoted.as_deref() == Some("");
        captured = cut.is_none() && (!absent || received.recovery.status() > Status::Partial);
        value = envelope.arguments.unwrap_or_default();
        for (_, path) in &mut ambiguities {
            let inside = pointer::within(path, &received.prefix);
            path.replace_range(..if inside { received.prefix.len() } else { path.len() }, "");
        }
        if let Some(text) = quoted.filter(|text| !text.is_empty()) {
            let mut options = checker.options.clone().ignore_final_newline(false);
            options.schema = checker.tool_named(received.name.as_deref()).cloned();
            options.ended &= captured;
            let inner = recover(checker, &options, text.as_bytes(), defects)?;
            (received.inner, received.prefix) = (Some(Box::new((text, inner))), String::new());
            let tape = inner_tape
                .insert(Tape::new(received.inner.as_ref().map_or("", |inner| inner.1.json())));
            ambiguities.extend(ambiguities_of(tape)?);
            (value, captured) = (tape.root(), true);
        } else if absent {
            value = inner_tape.insert(Tape::new("{}")).root();
        }
        // A call that is visibly cut says so itself, and can be finished.
        if envelope.is_unfinished && !received.innermost().truncated() {
            let message = "the provider did not finish the call, and may have closed it".into();
            defects.push(Defect::parse(DefectKind::StreamFailed, "", message, None));
        }
    } else if envelope::is_malformed(checker.tools(), value) {
        let message =
            r#"the call has more than a "name" and "arguments"; put every argument inside those"#;
        defects.push(Defect::new(Class::Schema, DefectKind::Envelope, "", message.into()));
        return Ok((received, false));
    } else if envelope::hides_cut(checker.tools(), value) {
        let message = "the text has a call in it whose arguments are cut short".into();
        defects.push(Defect::parse(DefectKind::Cut, "", message, None));
        return Ok((received, false));
    } else if is_reply(text, value) && !envelope::may_be_arguments(checker.tools(), value) {
        let message = "the text is a provider's reply, not a call; decode its calls first".into();
        defects.push(Defect::parse(DefectKind::StreamFailed, "", message, None));
    }
    defects.extend(markup_defect(value, checker.tool_named(received.name.as_deref())));
    received.gaps = received.find_gaps(ambiguities, defects);
    let is_known =
        checker.tools().is_empty() || checker.tool_named(received.name.as_deref()).is_some();
    if !is_known {
        defects.extend(unknown_tool(checker, &received));
    } else if captured {
        checker.judge(received.name.as_deref(), value, &received.gaps, out);
    }
    Ok((received, is_known && captured))
}

/// A bare schema guides the whole text, so it completes a cut envelope as if that were the
/// arguments. If `value` came of that, gives a checker whose schema has the envelope's name.
fn for_cut_envelope(checker: &Checker, text: &[u8], value: Json<'_>) -> Option<Checker> {
    let bare = checker.tool_named(None).filter(|tool| tool.name().is_none())?;
    ARGUMENT_KEYS.iter().chain(&WRAPPER_KEYS).find_map(|key| value.child(key))?;
    let unguided = Options { schema: None, ..checker.options.clone() }.repair(text).ok()?;
    let tape = Tape::new(unguided.json());
    let name = envelope::of_call(checker.tools(), tape.root())?.name?;
    let mut named = checker.clone();
    named.options.schema = Some(bare.as_tool(&name)?);
    Some(named)
}

/// Whether coercion took an envelope's arguments out of their string. Providers send them so, which
/// is no fault: they are read, and coerced, as a text of their own.
fn has_unquoted_arguments(checker: &Checker, recovery: &Recovery) -> bool {
    let is_quoted = |repair: &&Repair| {
        repair.kind == RepairKind::Coerced
            && repair.text.as_ref().is_some_and(|text| text.starts_with('"'))
    };
    let tape = Tape::new(recovery.json());
    envelope::of_call(checker.tools(), tape.root()).is_some_and(|envelope| {
        recovery.repairs().iter().filter(is_quoted).any(|repair| repair.path == envelope.path)
    })
}

/// As `read`, for the text of a streamed call, which is its arguments and never an envelope.
pub(super) fn read_streamed(
    checker: &Checker,
    text: &[u8],
    origin: &Origin,
    out: &mut CallFindings,
) -> Result<(Received, bool), Error> {
    let mut checker = checker.clone();
    checker.options = checker.options.ended(false).ignore_final_newline(false);
    if origin.head.source == Source::Content {
        let (mut received, has_arguments) = read(&checker, text, out)?;
        origin.apply(&mut received.recovery, &mut out.defects);
        sort_by_key(&mut out.defects, |defect| defect.class);
        return Ok((received, has_arguments));
    }
    let name = origin.head.name.as_deref();
    // A call whose name was lost may have been to any tool, even if the schema has only one.
    let schema = checker.options.schema.as_ref().and_then(|schema| schema.arguments_of(name));
    let is_known = schema.is_some() || checker.tools().is_empty();
    let options = Options { schema, ..checker.options.clone() };
    let recovery = recover(&checker, &options, text, &mut out.defects)?;
    let mut received = Received { name: name.map(String::from), ..Received::new(recovery) };
    origin.apply(&mut received.recovery, &mut out.defects);
    let tape = Tape::new(received.recovery.json());
    // The decoder may not have had the tool's schema.
    if !origin.has_concern() {
        out.defects.extend(markup_defect(tape.root(), options.schema.as_ref()));
    }
    received.gaps = received.find_gaps(ambiguities_of(&tape)?, &mut out.defects);
    match is_known {
        true => checker.judge(name, tape.root(), &received.gaps, out),
        false => out.defects.extend(unknown_tool(&checker, &received)),
    }
    Ok((received, is_known))
}

/// The server misread the model's call, so this is a failure of the stream that it came from.
fn markup_defect(arguments: Json<'_>, tool: Option<&Schema>) -> Option<Defect> {
    let message = leaked_markup(arguments, tool)?;
    Some(Defect::parse(DefectKind::StreamFailed, "", message, None))
}

fn recover(
    checker: &Checker,
    options: &Options,
    text: &[u8],
    defects: &mut Vec<Defect>,
) -> Result<Recovery, Error> {
    // Coercion takes memory for each value, so they are counted first.
    if options.coerce && text.len() > checker.max_values {
        value::limit_values(
            options.clone().coerce(false).repair(text)?.json(),
            checker.max_values,
        )?;
    }
    let recovery = options.repair(text)?;
    value::limit_values(recovery.json(), checker.max_values)?;
    if recovery.status() != Status::Intact {
        explain(options, text, &recovery, defects);
    }
    Ok(recovery)
}

fn ambiguities_of(tape: &Tape<'_>) -> Result<Vec<Ambiguity>, Error> {
    value::ambiguities(tape.root()).ok_or_else(|| Error::too_deep(0, value::MAX_DEPTH))
}

#[cold]
fn explain(options: &Options, text: &[u8], recovery: &Recovery, defects: &mut Vec<Defect>) {
    if let Err(error) = options.clone().coerce(false).strict(true).repair(text) {
        let message = format!("the call is not valid JSON: {error}");
        defects.push(Defect::parse(DefectKind::Syntax, "", message, Some(error.offset())));
    }
    if !recovery.truncated() {
        return;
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
