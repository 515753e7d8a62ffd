//! Tool calls in a reply's text, as chat templates write them.

use super::json::{Document, Json};
use crate::scan::{Quoted, unescape};
use crate::schema::ARGUMENT_KEYS;
use crate::{Options, Schema};

const OPENERS: [&str; 4] = ["<tool_call>", "[TOOL_CALLS]", "<|python_tag|>", "<function="];
const CLOSERS: [&str; 5] = ["</tool_call>", "</function>", "<|eom_id|>", "<|eot_id|>", "</s>"];
const REASONING: [(&str, &str); 2] = [("<think>", "</think>"), ("[THINK]", "[/THINK]")];

#[derive(Debug, Default)]
pub(super) struct Leak {
    pub(super) id: Option<String>,
    pub(super) name: Option<String>,
    pub(super) arguments: String,
    /// The text shows that the call is over, so arguments that are empty were not cut off.
    pub(super) closed: bool,
    /// The arguments were in another syntax, whose types had to be guessed.
    pub(super) guessed: bool,
}

/// The calls in `text`. Markers inside JSON strings and reasoning do not count. A call with no
/// marker counts if it names one of `tools`.
pub(super) fn leaks(text: &str, tools: Option<&Schema>) -> Vec<Leak> {
    let (mut rest, mut found) = (text, Vec::new());
    let known = |leak: &Leak| {
        tools
            .zip(leak.name.as_deref())
            .is_some_and(|(tools, name)| tools.tools().iter().any(|tool| tool.name() == Some(name)))
    };
    while let Some(at) = rest.find(['<', '[', '{']) {
        rest = &rest[at..];
        if let Some((_, end)) = REASONING.iter().find(|(start, _)| rest.starts_with(start)) {
            rest = rest.split_once(end).map_or("", |(_, after)| after);
        } else if let Some(after) = REASONING.iter().find_map(|(_, end)| rest.strip_prefix(end)) {
            // The opening tag was in the prompt.
            found.clear();
            rest = after;
        } else if let Some(opener) = OPENERS.iter().find(|opener| rest.starts_with(*opener)) {
            rest = marked(opener, &rest[opener.len()..], tools, &mut found);
        } else if let Some(after) = python_list(rest, known, &mut found) {
            rest = after;
        } else {
            let document = Document::read(rest);
            let (json, damaged) = (document.root(), document.damaged);
            let envelopes = std::iter::once(json)
                .chain(json.items())
                .filter(|one| !damaged && arguments(*one).exists());
            found.extend(envelopes.map(envelope).filter(known));
            // The bracket of a marker may look like one more array.
            rest = &rest[json.text.strip_suffix('[').unwrap_or(json.text).len().max(1)..];
        }
    }
    found
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()))
}

/// Adds the calls after a marker, and gives the text after them.
fn marked<'t>(
    opener: &str,
    text: &'t str,
    tools: Option<&Schema>,
    found: &mut Vec<Leak>,
) -> &'t str {
    let text = text.trim_start();
    let text = text.strip_prefix("```json").unwrap_or(text).trim_start();
    if text.starts_with(['{', '[']) {
        return enveloped(text, found);
    }
    let (name, mut rest) = split_name(text);
    let mut leak = Leak { name: Some(name.into()), ..Leak::default() };
    if rest.is_empty() {
        // Cut inside the name.
        found.push(Leak::default());
        return rest;
    } else if opener == "<function=" {
        rest = rest.strip_prefix('>').unwrap_or(rest).trim_start();
    } else if let Some(after) = rest.strip_prefix("[CALL_ID]") {
        let id;
        (id, rest) = split_name(after);
        leak.id = Some(id.into()).filter(|_| !rest.is_empty());
    }
    rest = rest.strip_prefix("[ARGS]").unwrap_or(rest).trim_start();
    if name.is_empty() {
        return rest;
    } else if rest.starts_with('{') {
        let document = Document::read(rest);
        let (json, damaged) = (document.root(), document.damaged);
        let len = if damaged { body_len(rest, json) } else { json.text.len() };
        (leak.arguments, rest) = (rest[..len].trim_end().into(), &rest[len..]);
    } else if opener == "<function=" {
        rest = parameters(rest, tools.and_then(|tools| tools.arguments_of(Some(name))), &mut leak);
    } else if let Some(after) = rest.strip_prefix('(') {
        rest = keywords(after, &mut leak);
    } else if !"[ARGS]".starts_with(rest) {
        // The marker was only mentioned.
        return rest;
    }
    found.push(leak);
    rest
}

/// How far a call goes that stops being JSON after `valid`: up to the next marker.
fn body_len(text: &str, valid: Json<'_>) -> usize {
    let mut starts =
        text.match_indices(['<', '[']).map(|(at, _)| at).filter(|at| *at >= valid.text.len());
    let is_marker =
        |at: &usize| OPENERS.iter().chain(&CLOSERS).any(|marker| text[*at..].starts_with(marker));
    starts.find(is_marker).unwrap_or(text.len())
}

fn arguments(envelope: Json<'_>) -> Json<'_> {
    ARGUMENT_KEYS
        .iter()
        .map(|key| envelope.get(key))
        .find(|value| value.exists())
        .unwrap_or_default()
}

fn is_plain_key(key: &str) -> bool {
    ARGUMENT_KEYS.contains(&key) || ["name", "id", "type", "index"].contains(&key)
}

fn envelope(outer: Json<'_>) -> Leak {
    let json = Some(outer.get("function")).filter(|inner| inner.is_container()).unwrap_or(outer);
    let value = arguments(json);
    Leak {
        id: outer.get("id").word().map(String::from),
        name: json.get("name").word().map(String::from),
        arguments: value.body().map_or(value.text.into(), unescape).into_owned(),
        // Arguments under another key, or beside the name, must not be taken for none.
        closed: json.whole && (value.exists() || json.keys().all(|key| is_plain_key(&key))),
        guessed: false,
    }
}

/// Adds the calls of a `{"name", "arguments"}` or of a list of them, and gives the text after it.
fn enveloped<'t>(text: &'t str, found: &mut Vec<Leak>) -> &'t str {
    let document = Document::read(text);
    let (json, damaged) = (document.root(), document.damaged);
    let len = if damaged { body_len(text, json) } else { json.text.len() };
    let last = json.items().last().unwrap_or(json);
    found.extend(json.items().filter(|item| item.whole).map(envelope));
    if damaged && !last.whole {
        let start = json.text.len() - last.text.len();
        let body = &text[start..len];
        found.push(sloppy(
            if start > 0 { body.trim_end().trim_end_matches(']') } else { body },
            last,
        ));
    } else if text.starts_with('{') || !last.whole {
        found.push(envelope(last));
    }
    // Llama puts a semicolon between calls, and others nothing at all.
    let mut rest = &text[len..];
    loop {
        let next = rest.trim_start_matches([';', ',', ' ', '\n', '\r']);
        let document = Document::read(if next.starts_with('{') { next } else { "" });
        let (json, damaged) = (document.root(), document.damaged);
        if damaged || !json.get("name").exists() {
            return rest;
        }
        found.push(envelope(json));
        rest = &next[json.text.len()..];
    }
}

/// The call in an envelope that needs mending. Its arguments stay as they were written, so that
/// their own report lists what is mended in them.
fn sloppy(body: &str, valid: Json<'_>) -> Leak {
    let mut leak = envelope(valid);
    let repair = |text: &str| Options::new().repair(text).ok();
    let mended = repair(body)
        .map(|recovery| envelope(Document::read(recovery.json().trim_ascii_start()).root()));
    leak.name = leak.name.or(mended.and_then(|mended| mended.name));
    let starts =
        ARGUMENT_KEYS.iter().flat_map(|key| body.match_indices(key)).filter_map(|(at, key)| {
            let after = body[at + key.len()..]
                .trim_start_matches(['"', '\'', ' '])
                .strip_prefix([':', '='])?;
            Some(after.trim_start())
        });
    if let Some(text) = starts.max_by_key(|text| text.len()).filter(|_| !arguments(valid).whole) {
        // The last brace is the envelope's, if the arguments end without it.
        let text = text.trim_end();
        let inner = text
            .strip_suffix('}')
            .filter(|inner| repair(inner).is_some_and(|one| !one.truncated()));
        leak.arguments = inner.unwrap_or(text).into();
    }
    leak
}

/// Qwen's `<parameter=a>4</parameter>`, up to `</function>`. Strings have no quotes, so only the
/// tool's schema can tell `4` from `"4"`.
fn parameters<'t>(mut rest: &'t str, schema: Option<Schema>, leak: &mut Leak) -> &'t str {
    let mut members = Vec::new();
    while let Some(tag) = rest.strip_prefix("<parameter=")
        && let (key, after) = tag.split_at(tag.find(['>', '<']).unwrap_or(tag.len()))
        && let Some(after) = after.strip_prefix('>')
    {
        let (value, after) = after
            .split_once("</parameter>")
            .map_or((after, None), |(value, after)| (value, Some(after)));
        let value = value.strip_prefix('\n').unwrap_or(value);
        let kind = schema
            .as_ref()
            .and_then(Schema::as_json)
            .and_then(|json| json["properties"][key]["type"].as_str());
        let mut json = Quoted(value.strip_suffix('\n').unwrap_or(value)).to_string();
        let document = Document::read(value.trim());
        let parsed = document.root();
        if after.is_none() {
            json.pop();
        } else if kind != Some("string") && parsed.whole && parsed.text == value.trim() {
            json = format!("{} ", parsed.text);
            leak.guessed |= kind.is_none();
        }
        members.push(format!("{}:{json}", Quoted(key)));
        rest = after.unwrap_or_default().trim_start();
    }
    leak.closed = CLOSERS[..2].iter().any(|closer| rest.starts_with(closer));
    if !members.is_empty() {
        let end = if leak.closed {
            "}"
        } else if rest.starts_with("<p") {
            ","
        } else {
            ""
        };
        leak.arguments = format!("{{{}{end}", members.join(","));
    }
    rest
}

/// Python's `a=4, b='x')`, with braces for its parentheses: the mender reads the rest.
fn keywords<'t>(text: &'t str, leak: &mut Leak) -> &'t str {
    let (mut depth, mut quote, mut escaped) = (0usize, None, false);
    let end = text.find(|c| {
        match (c, quote) {
            _ if std::mem::take(&mut escaped) => {}
            ('\\', Some(_)) => escaped = true,
            (_, Some(open)) => quote = Some(open).filter(|open| *open != c),
            ('\'' | '"', _) => quote = Some(c),
            ('(', _) => depth += 1,
            (')', _) if depth == 0 => return true,
            (')', _) => depth -= 1,
            _ => {}
        }
        false
    });
    let (inside, rest) = end.map_or((text, ""), |end| (&text[..end], &text[end + 1..]));
    leak.closed = end.is_some();
    if !inside.trim().is_empty() {
        leak.arguments = format!("{{{inside}{}", if leak.closed { "}" } else { "" });
    }
    rest
}

/// Adds the calls of Llama's `[add(a=4), …]`, if `text` starts with one of a known tool.
fn python_list<'t>(
    text: &'t str,
    known: impl Fn(&Leak) -> bool,
    found: &mut Vec<Leak>,
) -> Option<&'t str> {
    let (mut rest, mut separator) = (text, '[');
    while let Some(next) = rest.trim_start().strip_prefix(separator) {
        let (name, after) = split_name(next.trim_start());
        let mut leak = Leak { name: Some(name.into()), ..Leak::default() };
        let Some(after) = after.strip_prefix('(').filter(|_| separator == ',' || known(&leak))
        else {
            break;
        };
        (rest, separator) = (keywords(after, &mut leak), ',');
        found.push(leak);
    }
    (separator == ',').then_some(rest)
}

/// The attempt in Gemini's message about a malformed call: `print(default_api.add(a=4))`.
pub(super) fn malformed(message: &str) -> Option<Leak> {
    let attempt = message.strip_prefix("Malformed function call:")?.trim_start();
    let attempt = attempt.strip_prefix("print(").unwrap_or(attempt);
    let (name, rest) = split_name(attempt.strip_prefix("default_api.").unwrap_or(attempt));
    let mut leak = Leak { name: Some(name.into()), guessed: true, ..Leak::default() };
    keywords(rest.strip_prefix('(').filter(|_| !name.is_empty())?, &mut leak);
    Some(leak)
}

/// The attempt in Ollama's error about a call that it could not parse.
pub(super) fn unparsed(message: &str) -> Option<Leak> {
    let (_, raw) = message.split_once("error parsing tool call: raw='")?;
    let raw = raw.rsplit_once("', err=").map_or(raw, |(raw, _)| raw);
    let document = Document::read(raw);
    let (json, damaged) = (document.root(), document.damaged);
    Some(match json.get("name").exists() && json.get("arguments").exists() {
        true if damaged => sloppy(raw, json),
        true => envelope(json),
        false => Leak { arguments: raw.into(), ..Leak::default() },
    })
}
