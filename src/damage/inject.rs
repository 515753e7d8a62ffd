//! How each kind of damage is done.

use super::Document;
use super::dice::Dice;
use super::document::{Node, ValueType};
use crate::parse::RepairKind as Kind;
use crate::sort::sort_by_key;
use arbitrary::Unstructured;
use std::ops::Range;

/// A part of the text, and what takes its place.
type Replacement = (Range<usize>, Vec<u8>);

pub(super) struct Injection {
    pub(super) bytes: Vec<u8>,
    pub(super) offset: usize,
    /// The right answer, where the damage destroyed a value.
    pub(super) expected: Option<String>,
}

/// Text with quotes in it. In the code, what follows a quote looks like JSON or a comment.
const QUOTING: &[&str] = &[
    r#"{"say":"the \"north\" table"}"#,
    r#"{"code":"parts = line.split(\",\")"}"#,
    r#"{"code":"x = d[\"k\"] + 1"}"#,
    r#"{"code":"if s.startswith(\"+\"): go()"}"#,
    r##"{"code":"out.write(\"# title\")"}"##,
    r#"{"code":"\"\"\"Doc.\"\"\"\nimport os"}"#,
    r#"{"pattern":"[^\"]+"}"#,
];

/// Documents that have a place for `kind`, to graft onto one that may not.
pub(super) fn grafts(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::InnerQuote => QUOTING,
        Kind::DoubtfulEnd => &[r#"{"code":"s = \"} and more"}"#],
        Kind::ControlCharacter => &[r#"{"lines":"one\ntwo\tthree\nfour"}"#],
        Kind::InvalidEscape => &[r#"{"pattern":"\\d+\\.\\w"}"#],
        Kind::LeadingZeros => &[r#"{"zip":"02134"}"#],
        Kind::InvalidUtf8 => &[r#"{"place":"café noir"}"#],
        Kind::ForeignLiteral => &[r#"{"flags":[true,false,null]}"#],
        Kind::DuplicateKey => &[r#"[{"id":1},{"id":2}]"#],
        Kind::MissingCloser => &[r#"{"sizes":[1250,0.5]}"#, r#"[{"id":1},{"id":2}]"#],
        _ => &[r#"{"unit":"cents","sizes":[1250,0.5]}"#],
    }
}

/// Does damage of one kind: in one place, or everywhere if a writer would do it throughout.
pub(super) fn damage(
    document: &Document,
    kind: Kind,
    u: &mut Unstructured<'_>,
) -> Option<Injection> {
    let variant = u.below(12);
    let sites = (0..document.nodes.len()).flat_map(|index| {
        let site = Site { document, node: &document.nodes[index], index, variant };
        let key = site.node.key.clone().and_then(|key| site.string(kind, key, true));
        key.into_iter().chain(site.value(kind)).chain(site.whole(kind))
    });
    let throughout = matches!(
        kind,
        Kind::SingleQuotes
            | Kind::CurlyQuotes
            | Kind::UnquotedKey
            | Kind::UnquotedValue
            | Kind::ControlCharacter
            | Kind::TrailingComma
            | Kind::Comment
            | Kind::ForeignLiteral
    );
    let mut edits: Vec<Replacement> =
        if throughout && u.one_in(3) { sites.collect() } else { vec![u.one_of(sites)?] };
    sort_by_key(&mut edits, |(range, _)| range.start);
    let (first, text) = (edits.first()?.0.clone(), document.text().as_bytes());
    let (mut bytes, mut done) = (Vec::new(), 0);
    for (range, new) in edits {
        bytes.extend(&text[done..range.start]);
        bytes.extend(new);
        done = range.end;
    }
    bytes.extend(&text[done..]);
    let offset = text.iter().zip(&bytes).take_while(|(old, new)| old == new).count();
    let destroys = matches!(kind, Kind::MissingValue | Kind::NotFinite);
    Some(Injection { bytes, offset, expected: destroys.then(|| document.splice(first, "null")) })
}

struct Site<'a> {
    document: &'a Document,
    node: &'a Node,
    index: usize,
    variant: usize,
}

impl Site<'_> {
    fn vary<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.variant % choices.len()]
    }

    /// Whether this is the one member of an object that is grafted for `kind`.
    fn is_graft(&self, kind: Kind) -> bool {
        let parent = self.node.parent.map(|parent| &self.document.nodes[parent]);
        parent.is_some_and(|parent| grafts(kind).contains(&self.document.spelling(parent)))
    }

    /// The `},{` before this object, if the one before it starts with the same key.
    fn seam(&self) -> Option<Range<usize>> {
        let (document, parent) = (self.document, &self.document.nodes[self.node.parent?]);
        let is_later = parent.value_type == ValueType::Array && parent.children.start < self.index;
        let previous = is_later.then(|| &document.nodes[self.index - 1])?;
        let first_key = |node| Some(&document.text()[document.children(node).next()?.key.clone()?]);
        let key = first_key(self.node).filter(|key| is_word(key.trim_matches('"')))?;
        (first_key(previous)? == key && previous.span.len() < 256)
            .then(|| previous.span.end - 1..self.node.span.start + 1)
    }

    /// Damage to a key or a string value.
    fn string(&self, kind: Kind, span: Range<usize>, is_key: bool) -> Option<Replacement> {
        let body = &self.document.text()[span.start + 1..span.end - 1];
        let word = is_word(body);
        let new = match kind {
            Kind::SingleQuotes => {
                let unescaped = unescape_where(body, |escape| (escape == '"').then_some("\""));
                format!("'{}'", unescaped.replace('\'', "\\'"))
            }
            Kind::CurlyQuotes if !body.contains(['“', '”']) => format!("“{body}”"),
            Kind::EscapedQuotes if word => format!("\\\"{body}\\\""),
            Kind::MismatchedQuote if word => format!("{}{body}\"", self.vary(&['\'', '“'])),
            Kind::UnquotedKey if word && is_key => body.into(),
            Kind::UnquotedValue if word && !is_key => body.into(),
            Kind::MissingQuote if word => {
                let (open, close) = self.vary(&[("", "\""), ("\"", "")]);
                [open, body, close].concat()
            }
            // Escaped twice, so that the backslash is and the quote is not.
            Kind::InnerQuote if self.variant > 9 && quotes_words(body) => {
                format!("\"{}\"", body.replace('\\', r"\\"))
            }
            // A key that began with two quotes would be CSV's way to write another key.
            Kind::InnerQuote if quotes_words(body) && !(is_key && body.starts_with('\\')) => {
                format!("\"{}\"", body.replace('\\', ""))
            }
            Kind::InnerQuote | Kind::DoubtfulEnd if self.is_graft(kind) && !is_key => {
                format!("\"{}\"", body.replace("\\\"", "\""))
            }
            // One raw line break, beside any that are escaped.
            Kind::ControlCharacter if self.variant > 9 && !body.contains(r"\\") => {
                format!("\"{}\"", body.replacen(r"\n", "\n", 1))
            }
            // As Markdown would escape it.
            Kind::InvalidEscape if self.variant == 11 && word => {
                format!("\"{}\"", body.replace('_', r"\_"))
            }
            Kind::ControlCharacter => {
                let raw = |escape| ["\n", "\t", "\r"].get("ntr".find(escape)?).copied();
                format!("\"{}\"", unescape_where(body, raw))
            }
            Kind::InvalidEscape => {
                let single = body.replace(r"\\", r"\");
                let unknown =
                    single.split('\\').skip(1).all(|rest| rest.starts_with(['d', 'w', 's', '.']));
                unknown.then(|| format!("\"{single}\""))?
            }
            Kind::ForeignEscape if word => {
                let (first, rest) = (body.as_bytes()[0], &body[1..]);
                match self.variant % 3 {
                    0 => format!("\"\\x{first:02x}{rest}\""),
                    1 => format!("\"\\u{{{first:x}}}{rest}\""),
                    _ => format!("\"\\U{first:08X}{rest}\""),
                }
            }
            Kind::Concatenation if !is_key && !body.contains('\\') => {
                let (middle, _) = body.char_indices().nth(body.chars().count() / 2)?;
                let plus = self.vary(&[" + ", "+", " +\n  "]);
                format!("\"{}\"{plus}\"{}\"", &body[..middle], &body[middle..])
            }
            Kind::LeadingZeros if !is_key && body.len() > 1 && body.starts_with('0') => {
                body.bytes().all(|byte| byte.is_ascii_digit()).then(|| body.into())?
            }
            Kind::Wrapper if !is_key => {
                format!("{}(\"{body}\")", self.vary(&["ObjectId", "ISODate"]))
            }
            Kind::InvalidUtf8 => {
                let at = span.start + 1 + body.find('é')?;
                return Some((at..at + 'é'.len_utf8(), vec![0xe9]));
            }
            _ => return None,
        };
        (new != self.document.text()[span.clone()]).then(|| (span, new.into()))
    }

    /// Damage to a value, or to the punctuation around it.
    fn value(&self, kind: Kind) -> Option<Replacement> {
        let (document, node) = (self.document, self.node);
        let (text, spelling, span) = (document.text(), document.spelling(node), node.span.clone());
        let parent = node.parent.map(|parent| &document.nodes[parent]);
        let is_last = parent.is_some_and(|parent| parent.children.end == self.index + 1);
        let before = |at: usize, mark: char| {
            let end = text[..at].trim_ascii_end();
            end.ends_with(mark).then(|| end.len() - 1..end.len())
        };
        let (comma, colon) = (before(node.start(), ','), before(span.start, ':'));
        let (start, end) = (node.start()..node.start(), span.end..span.end);
        let closer = span.end - 1..span.end;
        let (range, new): (_, &str) = match (kind, node.value_type) {
            (Kind::MissingComma, _) => (comma?, self.vary(&[" ", "\n"])),
            (Kind::ExtraComma, _) if parent.is_some() => (start, ","),
            (Kind::TrailingComma, _) if is_last => (end, ","),
            (Kind::MissingColon, _) => (colon?, " "),
            (Kind::WrongSeparator, _) => match self.vary(&["=", ";", "=>", "："]) {
                ";" => (comma?, ";"),
                other => (colon?, other),
            },
            (Kind::MissingValue, _) if node.key.is_some() => {
                match (self.variant % 3, node.value_type) {
                    (1, ValueType::Object) => (span, "[Object]"),
                    (1, ValueType::Array) => (span, "[Array]"),
                    (2, ValueType::String) => {
                        (span, "\"the start\n... [output truncated] ...\nthe end\"")
                    }
                    (2, _) => (span, "[truncated]"),
                    _ => (span, ""),
                }
            }
            (Kind::DuplicateKey, ValueType::Object) => (self.seam()?, ",,"),
            (Kind::MissingCloser, ValueType::Object) if self.seam().is_some() => {
                (self.seam()?, "\n")
            }
            (Kind::MissingCloser, ValueType::Object | ValueType::Array)
                if is_last && parent?.value_type != node.value_type =>
            {
                (closer, "")
            }
            (Kind::MismatchedCloser, ValueType::Object) => (closer, "]"),
            (Kind::MismatchedCloser, ValueType::Array) => (closer, "}"),
            (Kind::Ellipsis, _) if is_last => (end, self.vary(&[", ...", ", …", ", [truncated]"])),
            (Kind::Tuple, ValueType::Array) if node.children.len() > 1 => {
                (span, &format!("({})", &spelling[1..spelling.len() - 1]))
            }
            (Kind::Comment, _) if parent.is_some() => {
                (start, self.vary(&["/* a \"note\" */ ", " // a note, [or] two\n", "\n# a note\n"]))
            }
            (Kind::UnicodeSpace, _) => (start, self.vary(&["\u{a0}", "\u{2003}", "\u{3000}"])),
            (Kind::StrayText, _) if self.variant % 4 == 2 && parent.is_some() => (comma?, ",\\n"),
            (Kind::StrayText, ValueType::Object) if self.variant % 4 == 3 => {
                let key = document.children(node).next()?.key.clone()?;
                (is_word(text[key].trim_matches('"')).then_some(span.start..span.start)?, "{\"")
            }
            (Kind::StrayText, ValueType::Object | ValueType::Array) if parent.is_some() => {
                (end, " ?!")
            }
            (Kind::ForeignLiteral, ValueType::Literal) => match spelling {
                "true" => (span, self.vary(&["True", "TRUE"])),
                "false" => (span, self.vary(&["False", "FALSE"])),
                _ => (span, self.vary(&["None", "undefined", "NULL"])),
            },
            (Kind::ForeignNumber, ValueType::Number) => {
                match (spelling.parse::<u32>(), self.variant % 3) {
                    (Ok(number), 0) => (span, &format!("{number:#x}")),
                    (Ok(10..), 1) => (span, &format!("{}_{}", &spelling[..1], &spelling[1..])),
                    _ if spelling.starts_with("0.") => (span, &spelling[1..]),
                    _ if spelling.starts_with('-') => return None,
                    _ => (span, &format!("+{spelling}")),
                }
            }
            (Kind::NotFinite, ValueType::Number) => {
                (span, self.vary(&["NaN", "Infinity", "-Infinity"]))
            }
            (Kind::Continuation, _) if node.parent == Some(0) && node.key.is_some() => {
                (comma?, "},")
            }
            (_, ValueType::String) => return self.string(kind, span, false),
            _ => return None,
        };
        Some((range, new.into()))
    }

    /// Damage to the document as a whole.
    fn whole(&self, kind: Kind) -> Option<Replacement> {
        if self.index > 0 || !self.node.is_container() {
            return None;
        }
        let (text, value) = (self.document.text(), self.document.spelling(self.node));
        let (before, after) = match kind {
            Kind::MissingOpener if self.node.value_type == ValueType::Object => {
                let start = self.node.span.start;
                return (!self.node.children.is_empty()).then(|| (start..start + 1, Vec::new()));
            }
            Kind::Utf16 => {
                let order = self.vary::<fn(u16) -> [u8; 2]>(&[u16::to_le_bytes, u16::to_be_bytes]);
                let units = std::iter::once(0xfeff).chain(text.encode_utf16());
                return Some((0..text.len(), units.flat_map(order).collect()));
            }
            // The last string lacks its quote, but the fence shows that nothing was cut.
            Kind::MissingQuote if self.variant > 9 => {
                let end = text.rfind('"')?;
                let last = self.document.nodes.iter().find(|node| node.span.end == end + 1)?;
                let closers = text[end + 1..].chars().all(|c| "}] \n".contains(c));
                let fenced = format!("```json\n{}{}\n```", &text[..end], &text[end + 1..]);
                let word = is_word(self.document.spelling(last).trim_matches('"'));
                return (closers && word).then(|| (0..text.len(), fenced.into()));
            }
            // A reply that was continued opens its fence again, in mid-string.
            Kind::Fence if self.variant == 11 => {
                let is_text = |node: &&Node| node.value_type == ValueType::String;
                let (head, tail) =
                    text.split_at(self.document.nodes.iter().find(is_text)?.span.end - 1);
                return Some((
                    0..text.len(),
                    format!("```json\n{head}```json\n{tail}\n```").into(),
                ));
            }
            Kind::Bom => ("\u{feff}", ""),
            Kind::ExtraCloser => ("", self.vary(&["}", "]", "\n}"])),
            Kind::Wrapper => ("callback(", ");"),
            Kind::Fence => (self.vary(&["```json\n", "```\n"]), "\n```"),
            Kind::Tag => self.vary(&[("<tool_call>", "</tool_call>"), ("", "<|im_end|>")]),
            Kind::Reasoning => {
                let thoughts = ["<think>Is it {\"draft\": 1}? No.</think>\n", "Try [1].</think>"];
                (self.vary(&thoughts), "")
            }
            Kind::Prose => self.vary(&[
                ("Here is the call:\n", ""),
                ("", "\nTell me if {anything} is amiss."),
                ("As asked [in step one]:\n\n", "\n\nThat is all."),
            ]),
            Kind::RepeatedValue => ("", &*format!("\n{value}")),
            Kind::OtherValue if !self.node.children.is_empty() => ("", "\n{\"another\":\"value\"}"),
            _ => return None,
        };
        Some((0..text.len(), [before, text, after].concat().into()))
    }
}

/// Whether it is an identifier that no language reads as a literal.
fn is_word(text: &str) -> bool {
    let literals = ["true", "false", "null", "none", "undefined", "nan", "inf", "infinity"];
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !literals.iter().any(|literal| literal.eq_ignore_ascii_case(text))
}

/// Whether a string's body is words, some of them in escaped quotes. Others, with their quotes
/// bare, could as well be several strings, so that no answer would be the right one.
fn quotes_words(body: &str) -> bool {
    let quoted = |part: &str| part.strip_prefix("\\\"")?.strip_suffix("\\\"").map(is_word);
    body.split(' ').all(|part| quoted(part).unwrap_or_else(|| is_word(part)))
        && !body.contains("\\\" \\\"")
}

/// A string's body, with the two-character escapes that `raw` knows written raw.
fn unescape_where(body: &str, raw: impl Fn(char) -> Option<&'static str>) -> String {
    let (mut out, mut chars) = (String::new(), body.chars());
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            Some(escape) => match raw(escape) {
                Some(text) => out.push_str(text),
                None => out.extend([c, escape]),
            },
            None => out.push(c),
        }
    }
    out
}
