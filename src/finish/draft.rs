//! JSON that was cut, and the place in it from which a model is asked to go on.

use super::{REACH, seam};
use crate::json::{Json, Tape, ToJson, children, pointer, unescape};
use crate::scan::escape;

/// A value of more bytes than this is continued, and a shorter one is written again.
pub(super) const LONG: usize = 200;
/// A root with more bytes than this in short members is a table, and is continued as a list is.
const TABLE: usize = 512;
/// The walks over a draft recurse.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Debug)]
pub(super) struct Draft {
    /// All that was received: a prefix of valid JSON.
    pub(super) text: String,
    /// How much of it stands. It ends after a whole line, element or member.
    pub(super) keep: usize,
    /// That much, closed, to show to the model.
    pub(super) shown: String,
    /// How many containers are around the value that goes on, each as the last child of the one before.
    pub(super) depth: usize,
}

impl Draft {
    /// `text` is a prefix of valid JSON, of which the first `sent` bytes cannot be taken back. There
    /// is no draft if it is not an object or an array, or nests too deeply.
    pub(super) fn new(text: &str, sent: usize) -> Option<Self> {
        let text = if text.trim().is_empty() { "{" } else { reopened(text) };
        let tape = Tape::new(text);
        let floor = text.len().saturating_sub(REACH).max(sent);
        let (mut value, mut closers) =
            (Some(tape.root()).filter(|root| root.is_container())?, String::new());
        let keep = loop {
            let start = value.span_in(text).start + 1;
            if let Some(body) = value.body() {
                closers.push('"');
                break start + whole_lines(body, text.len().saturating_sub(floor));
            }
            closers.push(if value.is_array() { ']' } else { '}' });
            let ends = children(value)
                .filter(|(_, child)| child.is_whole)
                .map(|(_, child)| child.span_in(text).end);
            let (before, end) = ends.fold((start, start), |(_, end), next| (end, next));
            let open =
                children(value).last().map(|(_, child)| child).filter(|child| !child.is_whole);
            let is_list = value.is_array() && end > start;
            match open {
                Some(child)
                    if (child.is_container() || child.body().is_some())
                        && (end < floor
                            || !is_list
                                && (child.text.len() > LONG
                                    || closers.len() > 1 && end == start)) =>
                {
                    value = child
                }
                // A model that is shown all there was may only close the list, and so prove nothing.
                None if is_list
                    && text[end..].trim().is_empty()
                    && before > start
                    && before >= floor =>
                {
                    break before;
                }
                _ => break end,
            }
            if closers.len() > MAX_DEPTH {
                return None;
            }
        };
        let shown = text[..keep].chars().chain(closers.chars().rev()).collect();
        (keep >= sent).then(|| Self { text: text.into(), keep, shown, depth: closers.len() - 1 })
    }

    pub(super) fn kept(&self) -> &str {
        &self.text[..self.keep]
    }

    /// The value that goes on, in the tape of [`shown`](Self::shown), and its path.
    pub(super) fn target<'a>(&self, root: Json<'a>) -> (Json<'a>, String) {
        (0..self.depth).fold((root, String::new()), |(value, path), _| {
            let (key, child) = children(value).last().unwrap_or_default();
            (child, pointer::child(&path, &key))
        })
    }

    /// Whether what is missing is members of the root, which the model can give by calling again.
    pub(super) fn lacks_only_members(&self) -> bool {
        let tape = Tape::new(&self.shown);
        let short = tape.root().entries().filter(|(_, value)| value.text.len() <= LONG);
        self.depth == 0
            && tape.root().is_object()
            && short.map(|(key, value)| key.text.len() + value.text.len()).sum::<usize>() <= TABLE
    }
}

/// JSON that stopped at a token limit, without the closers that a server may have added.
pub(super) fn reopened(text: &str) -> &str {
    if !Tape::new(text).root().is_whole {
        return text;
    }
    let open = text.trim_end_matches(|c: char| c.is_ascii_whitespace() || matches!(c, '}' | ']'));
    open.strip_suffix('"').unwrap_or(open)
}

/// How many bytes of a cut string's `body` are whole lines, going back at most `reach` bytes of it.
fn whole_lines(body: &str, reach: usize) -> usize {
    // Where each character starts, in the body and in its text.
    let (mut starts, mut at, mut len) = (Vec::new(), 0, 0);
    while let Some(c) = body[at..].chars().next() {
        if body.len() - at <= reach {
            starts.push((at, len));
        }
        let (c, spelled) = match (c == '\\').then(|| escape(&body.as_bytes()[at..])) {
            None => (c, c.len_utf8()),
            Some(Ok((rest, c))) => {
                (c.unwrap_or(char::REPLACEMENT_CHARACTER), body.len() - at - rest.len())
            }
            Some(Err(_)) => break,
        };
        (at, len) = (at + spelled, len + c.len_utf8());
    }
    let (text, floor) = (unescape(&body[..at]), starts.first().map_or(len, |(_, len)| *len));
    let whole = seam::whole_lines(&text, len - floor).len();
    starts.iter().find(|(_, len)| *len >= whole).map_or(at, |(at, _)| *at)
}

/// The last elements of `list`, as JSON, that a model is asked to repeat: enough that a match is no
/// chance, and that they line up in only one way.
pub(super) fn last_elements(list: Json<'_>) -> Vec<String> {
    let whole: Vec<_> = list.items().collect();
    let last = |count: usize| &whole[whole.len() - count..];
    let is_clear = |count: &usize| {
        last(*count).iter().map(|item| item.text.len() + 1).sum::<usize>() >= 12
            && seam::align_list(&whole, last(*count)).proved
    };
    let most = whole.len().min(32);
    last((1..=most).find(is_clear).unwrap_or(most)).iter().map(ToJson::to_json).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_goes_back_to_something_whole() {
        let lines = "a line of the file\\n".repeat(12);
        let file = format!(r#"{{"path":"a","text":"{lines}"#);
        for (text, shown) in [
            (r#"{"a":1,"b":12"#, r#"{"a":1}"#.into()),
            (r#"{"cmd":"rm -r build"}"#, "{}".into()),
            (r#"[{"id":1},{"id":2},{"i"#, r#"[{"id":1},{"id":2}]"#.into()),
            (r#"[{"id":1},{"id":2}"#, r#"[{"id":1}]"#.into()),
            (&format!("{file}Sat"), format!("{file}\"}}")),
            (&format!("{file}Sat\\u00"), format!("{file}\"}}")),
            (&format!("{file}Saturn\\n"), format!("{file}\"}}")),
            (&format!("{file}\",\"mo"), format!("{file}\"}}")),
        ] {
            assert_eq!(Draft::new(text, 0).unwrap().shown, shown, "{text}");
        }
    }

    #[test]
    fn every_cut_shows_valid_json_and_keeps_what_was_sent() {
        let text: String = (0..150)
            .map(|n| format!("é\\\"{n}\\ud83d\\ude00{}", if n % 90 == 9 { "\\n" } else { "" }))
            .collect();
        let whole = format!(
            r#"{{"files": [{{"a": [1, 22], "b": "{text}"}}, {{"c": {{"d": "{text}"}}}}], "e": true}}"#
        );
        for (cut, _) in whole.char_indices().skip(1) {
            let sent = crate::json::floor_boundary(&whole, cut.saturating_sub(REACH + 12));
            let draft = Draft::new(&whole[..cut], sent).unwrap();
            assert!(serde_json::from_str::<serde_json::Value>(&draft.shown).is_ok(), "{cut}");
            assert!(draft.keep >= sent && whole.starts_with(draft.kept()));
        }
    }
}
