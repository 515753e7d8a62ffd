//! Looks for a value, as whole tokens, in what the user and the application said.
//!
//! A find approves nothing. It is reported to whoever reviews the call, and it keeps a repair from
//! dropping a value that the user gave.

use super::request::Request;
use super::tree::leaves;
use crate::check::value::is_plain;
use crate::json::{Json, Tape, ToJson, canonical};
use std::collections::HashSet;

/// How many scalars of one value are looked for.
const MAX_SEARCHES: usize = 1000;
const APOSTROPHES: [char; 2] = ['\'', '\u{2019}'];

/// Text to search.
#[derive(Clone, Debug)]
pub(super) struct Evidence {
    text: String,
    folded: String,
    /// The numbers in it, by their canonical spelling.
    numbers: HashSet<String>,
}

impl Evidence {
    /// The user's own words. Questions are left out: a model wrote them.
    pub(super) fn of_user(request: &Request) -> Self {
        Self::new(user_text(request))
    }

    pub(super) fn of_answers(request: &Request) -> Self {
        Self::new(request.answers.iter().flat_map(|(_, answer)| [answer, "\n"]).collect())
    }

    pub(super) fn of_all(request: &Request) -> Self {
        let mut text = user_text(request);
        // In JSON, escapes would hide some tokens and make up others.
        let parts = request.context.iter().flat_map(|message| {
            let arguments = message.calls.iter().map(|call| &*call.arguments);
            let whole = is_plain(&message.content).then_some(&*message.content);
            let lines = message.content.lines().filter(move |_| whole.is_none());
            whole.into_iter().chain(lines).chain(arguments)
        });
        for part in parts {
            if !(part.trim_start().starts_with(['{', '[', '"']) && is_plain(part)) {
                text.extend(["\n", part]);
                continue;
            }
            leaves(Tape::new(part).root(), &mut |leaf| text.extend(["\n", &plain(leaf)]));
        }
        Self::new(text)
    }

    fn new(text: String) -> Self {
        let (mut numbers, mut from) = (HashSet::new(), 0);
        while let Some(digit) = text[from..].find(|c: char| c.is_ascii_digit()) {
            let (start, end) = number_at(&text, from + digit);
            numbers.extend(plain_number(&text[start..end]).filter(|_| is_whole(&text, start, end)));
            from = end;
        }
        Self { folded: text.to_lowercase(), text, numbers }
    }

    /// Whether every scalar in `value` occurs. Case counts, unless `any_case`.
    pub(super) fn has_all(&self, value: Json<'_>, any_case: bool) -> bool {
        let (mut searches, mut all) = (0, true);
        leaves(value, &mut |leaf| {
            searches += 1;
            all = all && searches <= MAX_SEARCHES && self.has(leaf, any_case);
        });
        all
    }

    /// Whether one of the `scalars` occurs, in any case.
    pub(super) fn has_any(&self, scalars: &[Json<'_>]) -> bool {
        scalars.iter().take(MAX_SEARCHES).any(|scalar| self.has(*scalar, true))
    }

    fn has(&self, value: Json<'_>, any_case: bool) -> bool {
        match value.as_str() {
            Some(text) if !any_case => occurs(&self.text, &text),
            _ if value.is_number() => self.numbers.contains(&plain(value)),
            _ => !value.is_null() && !value.is_container() && self.mentions(&plain(value)),
        }
    }

    /// Whether `words` occur, in any case.
    pub(super) fn mentions(&self, words: &str) -> bool {
        occurs(&self.folded, &words.to_lowercase())
    }
}

/// A scalar as a person would have typed it, with one spelling for each number.
pub(super) fn plain(json: Json<'_>) -> String {
    let unquoted = || if json.is_number() { canonical(json.text) } else { json.to_json() };
    json.as_str().map_or_else(unquoted, String::from)
}

fn user_text(request: &Request) -> String {
    request.answers.iter().fold(request.query.clone(), |text, (_, answer)| text + "\n" + answer)
}

fn occurs(text: &str, wanted: &str) -> bool {
    !wanted.trim().is_empty()
        && text.match_indices(wanted).any(|(at, _)| is_whole(text, at, at + wanted.len()))
}

/// The extent of the number whose first digit is at `digit`, with its sign and separators.
fn number_at(text: &str, digit: usize) -> (usize, usize) {
    let bytes = text.as_bytes();
    let mut end = digit;
    while bytes.get(end).is_some_and(u8::is_ascii_digit)
        || matches!(bytes.get(end..end + 2), Some([b'.' | b',', b'0'..=b'9']))
    {
        end += 1;
    }
    (digit - usize::from(text[..digit].ends_with('-')), end)
}

/// `1,250.50` is a number; `1,25`, `1.2.3` and `007` may be something else.
fn plain_number(token: &str) -> Option<String> {
    let (whole, fraction) = token.split_once('.').unwrap_or((token, ""));
    let mut groups = whole.trim_start_matches('-').split(',');
    let first = groups.next()?;
    let grouped = !whole.contains(',') || first.len() <= 3 && groups.all(|group| group.len() == 3);
    let padded = first.starts_with('0') && whole.trim_start_matches('-').len() > 1;
    (grouped && !padded && !fraction.contains(['.', ',']))
        .then(|| canonical(&token.replace(',', "")))
}

/// Scripts without spaces have no boundaries to go by, so each of their characters is a token.
fn is_word(c: char) -> bool {
    let unspaced =
        matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}');
    (c.is_alphanumeric() || matches!(c, '_' | '\u{300}'..='\u{36f}')) && !unspaced
}

/// Whether `text[start..end]` is no mere part of a word, number, date, address or path.
fn is_whole(text: &str, start: usize, end: usize) -> bool {
    let (before, token, after) = (&text[..start], &text[start..end], &text[end..]);
    let joined = |edge: Option<char>, beyond: &mut dyn Iterator<Item = char>| {
        let is_digit = |c: Option<char>| c.is_some_and(|c| c.is_ascii_digit());
        match (beyond.next(), beyond.next()) {
            (Some(next), _) if is_word(next) => {
                edge.is_some_and(|edge| is_word(edge) || edge.is_ascii_punctuation())
            }
            // Each of these groups digits somewhere.
            (Some(',' | '\'' | '\u{2019}' | '\u{a0}' | '\u{2009}' | '\u{202f}'), further) => {
                is_digit(edge) && is_digit(further)
            }
            (Some('/' | '\\'), _) => true,
            (Some('.' | '-' | ':' | '@' | '+' | '^'), further) => {
                further.is_some_and(|c| is_word(c) || c == '/')
            }
            _ => false,
        }
    };
    // A sign or a point before a digit, or a dot before a name, changes what it is.
    let first = token.chars().next();
    let prefixed = first.is_some_and(|c| c.is_ascii_digit())
        && before.ends_with(['-', '\u{2013}', '\u{2212}'])
        || first.is_some_and(is_word) && before.ends_with('.')
        || token.starts_with(['/', '\\', '.']) && before.ends_with(['.', '~', '*']);
    let goes_on = |rest: &str| rest.starts_with(is_word);
    // An address goes on in its query or its fragment, and a name after its apostrophe.
    let suffixed = token.contains('/')
        && after.strip_prefix(['?', '&', '#', '=', '%']).is_some_and(goes_on)
        || after.strip_prefix(APOSTROPHES).is_some_and(|rest| rest.starts_with(char::is_uppercase))
            && token.ends_with(is_word)
        || before.strip_suffix(APOSTROPHES).is_some_and(|rest| rest.ends_with(char::is_uppercase))
            && token.starts_with(is_word);
    !(prefixed
        || suffixed
        || joined(first, &mut before.chars().rev())
        || joined(token.chars().next_back(), &mut after.chars()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_tokens_are_found() {
        for (json, text, found) in [
            ("10", "pay 100.5", false),
            ("100", "pay 100.5", false),
            ("5", "pay 100.5, or .5, or -5, or 5k, or A5", false),
            ("100.50", "pay $100.5.", true),
            ("1250", "(1,250)", true),
            ("250", "1,250", false),
            ("125", "1,25", false),
            ("-3", "down to -3 degrees", true),
            ("-3", "room B-3", false),
            ("4", "on 2026-03-04 at 4:30", false),
            ("4", "订4个人", true),
            ("5", "\u{2013}5, m^5 or 5'000", false),
            ("5", "5 kilos", true),
            ("250", "1\u{202f}250", false),
            (r#""/tmp""#, "remove ./tmp, ../tmp and ~/tmp", false),
            (r#"".log""#, "remove *.log", false),
            (r#""http://a.b/c""#, "get http://a.b/c?page=2", false),
            (r#""http://a.b/c""#, "can you get http://a.b/c? Thanks", true),
            (r#""Brien""#, "call O'Brien", false),
            (r#""Ada""#, "call Ada's phone", true),
            ("9007199254740993", "id 9007199254740992", false),
            (r#""build""#, "remove build/tmp, build.rs or rebuild", false),
            (r#""/""#, "remove /tmp", false),
            (r#""env""#, "remove .env", false),
            (r#""build/tmp""#, "remove 'build/tmp'.", true),
            (r#""a@b.co""#, "mail a@b.co.uk", false),
            (r#""Oslo""#, "in oslo", false),
            (r#""北京""#, "查北京的天气", true),
            (r#""""#, "anything", false),
            ("true", "set it to True", true),
            ("null", "null", false),
        ] {
            let has = Evidence::new(text.into()).has(Tape::new(json).root(), false);
            assert_eq!(has, found, "{json} in {text}");
        }
    }

    #[test]
    fn a_json_context_is_decoded() {
        let request = Request::new("").context(r#"[{"content":"party of\n4 in Troms\u00f8"}]"#);
        for json in ["4", r#""Tromsø""#] {
            assert!(Evidence::of_all(&request).has(Tape::new(json).root(), false));
        }
    }
}
