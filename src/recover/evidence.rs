//! Looks for a value, as whole tokens, in what the user and the application said.

use super::Request;
use super::compare::{leaves, plain, spelling};
use crate::check::value::is_plain;
use crate::json::{Json, Tape, canonical};
use std::collections::HashMap;

const APOSTROPHES: [char; 2] = ['\'', '\u{2019}'];

/// Text to search.
pub(super) struct Evidence {
    text: String,
    folded: String,
    /// How often each number occurs, by its canonical spelling.
    numbers: HashMap<String, usize>,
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
            leaves(Tape::new(part).root(), "", &mut |_, leaf| {
                text.extend(spelling(leaf).iter().flat_map(|leaf| ["\n", leaf]));
            });
        }
        Self::new(text)
    }

    pub(super) fn new(text: String) -> Self {
        let mut numbers = HashMap::new();
        let mut from = 0;
        while let Some(digit) = text[from..].find(|c: char| c.is_ascii_digit()) {
            let (start, end) = number_at(&text, from + digit);
            let stands_alone = is_whole(&text, start, end) && !is_scaled(&text, start, end);
            if let Some(number) = plain_number(&text[start..end]).filter(|_| stands_alone) {
                *numbers.entry(number).or_default() += 1;
            }
            from = end;
        }
        Self { folded: text.to_lowercase(), text, numbers }
    }

    /// How often the scalar `value` occurs. Case counts, unless `any_case`.
    pub(super) fn count(&self, value: Json<'_>, any_case: bool) -> usize {
        match value.as_str() {
            Some(text) if !any_case => occurrences(&self.text, &text).count(),
            _ if value.is_number() => self.numbers.get(&plain(value)).copied().unwrap_or(0),
            _ if value.is_null() || value.is_container() => 0,
            _ => self.mentions(&plain(value)),
        }
    }

    /// How often `words` occur, in any case.
    pub(super) fn mentions(&self, words: &str) -> usize {
        occurrences(&self.folded, &words.to_lowercase()).count()
    }

    /// The text before and after each occurrence of `value`.
    pub(super) fn around(&self, value: &str) -> impl Iterator<Item = (&str, &str)> {
        occurrences(&self.text, value).map(|at| (&self.text[..at], &self.text[at + value.len()..]))
    }

    /// The words that carry meaning, in lower case. The first is left out: it is the request's verb.
    pub(super) fn subjects(&self) -> impl Iterator<Item = &str> {
        split(&self.folded).skip(1).filter(|word| !is_filler(word))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.text.trim().is_empty()
    }
}

fn user_text(request: &Request) -> String {
    request.answers.iter().fold(request.query.clone(), |text, (_, answer)| text + "\n" + answer)
}

fn occurrences(text: &str, wanted: &str) -> impl Iterator<Item = usize> {
    let starts = (!wanted.trim().is_empty()).then(|| text.match_indices(wanted));
    starts
        .into_iter()
        .flatten()
        .map(|(at, _)| at)
        .filter(|at| is_whole(text, *at, at + wanted.len()))
}

pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// English words that ask for nothing. Negations are not among them, and in any other language
/// every word counts, which errs towards a review.
pub(super) fn is_filler(word: &str) -> bool {
    const FILLERS: &str = "a an the of in at to for from by with about as and is are was be it its \
        this that these s i me my we our you your please can could would like want need do does \
        what who how which tell give get find show";
    FILLERS.split(' ').any(|filler| filler == word)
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

/// Whether a word beside the number at `text[start..end]` makes it another: `5 million`, `minus 5`.
fn is_scaled(text: &str, start: usize, end: usize) -> bool {
    const SCALES: [&str; 11] = [
        "dozen", "hundred", "thousand", "million", "billion", "trillion", "lakh", "crore", "k",
        "mn", "bn",
    ];
    let among = |words: &[&str], word: Option<&str>| {
        word.is_some_and(|word| words.iter().any(|known| known.eq_ignore_ascii_case(word)))
    };
    let is_gap = |c: char| !c.is_alphabetic();
    let last = text[..start].strip_suffix(' ').and_then(|before| before.rsplit(is_gap).next());
    let next = text[end..].strip_prefix(' ').and_then(|after| after.split(is_gap).next());
    // A capital K is kelvins.
    among(&SCALES, next.filter(|next| *next != "K"))
        || among(&["minus", "negative"], last)
        || text[end..].starts_with(['百', '千', '万', '萬', '亿', '億'])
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
            ("5", "5 million, 5 k, minus 5, 5万, \u{2013}5, m^5 or 5'000", false),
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
            let count = Evidence::new(text.into()).count(Tape::new(json).root(), false);
            assert_eq!(count > 0, found, "{json} in {text}");
        }
    }

    #[test]
    fn a_json_context_is_decoded() {
        let request = Request::new("").context(r#"[{"content":"party of\n4 in Troms\u00f8"}]"#);
        for json in ["4", r#""Tromsø""#] {
            assert_eq!(Evidence::of_all(&request).count(Tape::new(json).root(), false), 1);
        }
    }
}
