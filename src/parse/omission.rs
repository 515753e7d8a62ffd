//! The ways in which a writer or a tool says that something was left out.
//!
//! The mender, the logs and the checks of a model's reply all ask here. An ellipsis counts in any
//! language. The words are English, so they only ever add a doubt.
//!
//! | Input | Result |
//! |---|---|
//! | An ellipsis, `// remaining rows omitted`, or a notice among elements | Its container is open |
//! | `// and so on`, or any comment where the last item should be | Removed, as a guess |
//! | A number that runs into an ellipsis or a notice: `12...` | Cut |
//! | `[Object]` or `[truncated]` as a value | `null`, and unknown |
//! | Such a notice on a raw line of its own inside a string | The string is unknown, and its container open |
//! | Text that may be a notice: `[REDACTED]`, `... 20 more lines` | Kept, as a guess |

const ELLIPSES: [&str; 2] = ["...", "…"];
const COMMENTS: [&str; 8] = ["//", "#", "/*", "{/*", "<!--", "--", "%", ";"];

/// What Node puts in brackets in place of a value.
const PLACEHOLDERS: &str = "Object Array Function AsyncFunction GeneratorFunction class Circular Getter Setter \
    Map Set WeakMap WeakSet Promise Buffer ArrayBuffer Uint8Array";

/// No remark has more words than this.
const MAX_WORDS: usize = 12;
/// No marker at the end of a log's record is longer than this.
#[cfg(feature = "logs")]
const MAX_MARKER: usize = 64;

/// How surely a text says that something was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Omission {
    Sure,
    /// It has another reading: `[cut to fit]` may be text.
    Possible,
}

/// What a word says in a remark.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sense {
    /// Something was removed.
    Removed,
    /// So it says in a notice, but it has other uses.
    MaybeRemoved,
    /// Names what the remark stands for.
    Subject,
    /// There is more of the same.
    More,
    /// It is not repeated because it has not changed, or for shortness.
    Spared,
    /// Says so only after a subject: `rest as before`.
    Elsewhere,
}

fn sense(word: &str) -> Option<Sense> {
    sense_of_bytes(word.as_bytes())
}

/// The vocabulary.
fn sense_of_bytes(word: &[u8]) -> Option<Sense> {
    let mut lower = [0; 10];
    let lower = lower.get_mut(..word.len())?;
    lower.copy_from_slice(word);
    lower.make_ascii_lowercase();
    Some(match &*lower {
        b"truncated" | b"truncation" | b"truncating" | b"omitted" | b"elided" | b"snipped" => {
            Sense::Removed
        }
        b"cut" | b"snip" | b"skipped" | b"trimmed" | b"clipped" | b"removed" | b"hidden"
        | b"continued" | b"empty" | b"redacted" | b"shortened" | b"abridged" | b"shown" => {
            Sense::MaybeRemoved
        }
        b"rest" | b"remaining" | b"remainder" | b"existing" | b"previous" | b"other" => {
            Sense::Subject
        }
        b"more" | b"others" | b"additional" | b"further" | b"etc" | b"and" | b"add"
        | b"continue" | b"repeat" | b"similar" => Sense::More,
        b"unchanged" | b"brevity" => Sense::Spared,
        b"same" | b"before" | b"here" | b"continues" => Sense::Elsewhere,
        _ => return None,
    })
}

/// The words of `text`, after any `the`.
fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.skip_while(|word| word.eq_ignore_ascii_case("the"))
}

fn says(text: &str, senses: &[Sense]) -> bool {
    words(text).filter_map(sense).any(|sense| senses.contains(&sense))
}

fn opens_with(text: &str, senses: &[Sense]) -> bool {
    words(text).next().and_then(sense).is_some_and(|sense| senses.contains(&sense))
}

/// Whether `text` counts what is not there: `96 more`.
fn counts_more(text: &str) -> bool {
    let mut pairs = words(text).zip(words(text).skip(1));
    pairs.any(|(count, next)| {
        count.bytes().all(|byte| byte.is_ascii_digit())
            && matches!(sense(next), Some(Sense::More | Sense::Subject))
            && !matches!(next, "and" | "add")
    })
}

/// `text` before its final ellipsis, if it has one.
pub(super) fn before_ellipsis(text: &str) -> Option<&str> {
    ELLIPSES.iter().find_map(|dots| text.strip_suffix(dots))
}

/// Whether a comment in JSON stands for members or elements that were not written.
pub(super) fn in_comment(comment: &str) -> Option<Omission> {
    use Sense::*;
    // Most comments have no ellipsis and none of the words.
    let is_known = |word: &[u8]| !word.is_empty() && sense_of_bytes(word).is_some();
    let bytes = comment.as_bytes();
    let may_have_dots =
        bytes.iter().fold(false, |any, byte| any | (*byte == b'.') | !byte.is_ascii());
    if !may_have_dots && !bytes.split(|byte| !byte.is_ascii_alphanumeric()).any(is_known) {
        return None;
    }
    let body = bare(comment);
    if ELLIPSES.iter().any(|dots| body.starts_with(dots)) {
        return Some(Omission::Sure);
    }
    let leads_on = opens_with(body, &[Subject, More, MaybeRemoved]);
    if leads_on && before_ellipsis(body).is_some() || counts_more(body) || names_a_gap(body, false)
    {
        return Some(Omission::Sure);
    }
    let ends_open =
        words(body).last().is_some_and(|word| matches!(sense(word), Some(More | MaybeRemoved)));
    (leads_on || ends_open || says(body, &[Removed, Spared])).then_some(Omission::Possible)
}

/// Whether the text in a pair of brackets is a tool's notice: `output truncated`.
pub(super) fn in_notice(text: &str) -> Option<Omission> {
    // `[cut, copy]` is a list.
    let phrase = text.contains(' ') && !text.contains(", ");
    if !text.chars().all(is_notice_char) {
        None
    } else if says(text, &[Sense::Removed]) && (phrase || !text.contains(',')) {
        Some(Omission::Sure)
    } else {
        (phrase && words(text).any(may_mean_removed)).then_some(Omission::Possible)
    }
}

pub(super) fn is_notice_char(c: char) -> bool {
    c.is_alphanumeric() || " .…,:;-_%/".contains(c)
}

/// What may stand around a notice: `*[cut to fit]*`, `... (12 lines omitted) ...`.
pub(super) fn is_decoration(c: char) -> bool {
    matches!(c, '.' | '…' | '*' | '_' | '-' | '=' | ' ')
}

/// Whether a word alone in brackets may stand for a value: `[redacted]`.
pub(super) fn may_mean_removed(word: &str) -> bool {
    sense(word) == Some(Sense::MaybeRemoved) || word.eq_ignore_ascii_case("more")
}

/// Whether the text in brackets is what Node's `inspect` prints for a value that it does not show:
/// `Object`, `Function: main`, `Circular *1`.
pub(super) fn is_placeholder(text: &str) -> bool {
    let kind = text.split([' ', ':', '/']).next().unwrap_or_default();
    text == "object Object" || PLACEHOLDERS.split(' ').any(|known| known == kind)
}

/// Whether a line inside a string is one that a tool put where it removed text. That is a notice,
/// or the words of one after an ellipsis or a rule: `... 200 lines truncated ...`.
pub(super) fn in_line(line: &str) -> Option<Omission> {
    let inner = line.trim_matches(is_decoration);
    if let Some(text) = inner.strip_prefix(['[', '(', '<']) {
        return in_notice(text.strip_suffix([']', ')', '>'])?);
    }
    if ELLIPSES.iter().any(|dots| line.starts_with(dots)) {
        return in_notice(line);
    }
    let ruled = ["--", "==", "**"].iter().any(|rule| line.starts_with(rule));
    ruled.then(|| in_notice(line.trim_matches(['-', '=', '*'])))?.and(Some(Omission::Possible))
}

/// A cut record without the marker that a log shipper ended it with, if it has one: `...`,
/// `[Truncated...]`, `…(81 more bytes)`, `...TRUNCATED`.
#[cfg(feature = "logs")]
pub(crate) fn before_marker(record: &[u8]) -> Option<&[u8]> {
    let near = &record[record.len().saturating_sub(2 * MAX_MARKER)..];
    let last = near.utf8_chunks().last().filter(|chunk| chunk.invalid().is_empty())?.valid();
    let before_dots = before_ellipsis(last);
    let rest = before_dots.unwrap_or(last);
    let before = match before_bracketed_marker(rest) {
        Some(before) => {
            let before = before.strip_suffix(' ').unwrap_or(before);
            before_ellipsis(before).unwrap_or(before)
        }
        // Without brackets or dots, the word is as likely to be the message's own.
        None => {
            let before = rest.trim_end_matches(|c: char| c.is_ascii_alphabetic());
            let removed = sense(&rest[before.len()..]) == Some(Sense::Removed);
            before_ellipsis(before.trim_ascii_end()).filter(|_| removed).or(before_dots)?
        }
    };
    Some(&record[..record.len() - (last.len() - before.len())])
}

#[cfg(feature = "logs")]
fn before_bracketed_marker(text: &str) -> Option<&str> {
    let mut pairs = [('[', ']'), ('(', ')'), ('<', '>')].into_iter();
    let (before, inside) =
        pairs.find_map(|(open, close)| text.strip_suffix(close)?.rsplit_once(open))?;
    let is_marker = before_ellipsis(inside) == Some("")
        || says(inside, &[Sense::Removed])
        || counts_more(inside)
        || words(inside)
            .next()
            .is_some_and(|word| ["cut", "snip"].iter().any(|cut| cut.eq_ignore_ascii_case(word)));
    (is_marker && inside.len() < MAX_MARKER && !inside.contains('"')).then_some(before)
}

/// The first line of `added` that a model wrote in place of text, such as `// ... rest unchanged`.
/// One that `received` has too is the text's own.
pub(crate) fn find<'a>(received: &str, added: &'a str) -> Option<&'a str> {
    let own: std::collections::HashSet<_> = received.lines().map(str::trim).collect();
    added.lines().map(str::trim).find(|line| is_remark(line) && !own.contains(line))
}

fn is_remark(line: &str) -> bool {
    let is_comment = COMMENTS.iter().any(|mark| line.starts_with(mark));
    let is_aside =
        is_comment || line.starts_with(['[', '(', '<']) && line.ends_with([']', ')', '>']);
    let body = bare(line.trim_start_matches("\"\"\"").trim_end_matches("\"\"\""));
    // `...rest` and a lone `...` are code, and `wait... what` is prose.
    let after_ellipsis = |text| {
        let rest = ELLIPSES.iter().find_map(|dots| str::strip_prefix(text, dots))?;
        (rest.is_empty() || rest.starts_with([' ', '(', '['])).then(|| bare(rest))
    };
    // Chinese and Japanese put no spaces between their words.
    let is_phrase = |text: &str| words(text).count() > 1 || !text.is_ascii();
    let starts_with_ellipsis = is_comment && ELLIPSES.iter().any(|dots| body.starts_with(dots))
        || after_ellipsis(body).is_some_and(|rest| {
            line.starts_with('[') && rest.is_empty() || is_prose(rest) && is_phrase(rest)
        });
    let last_ellipsis = ELLIPSES.iter().filter_map(|dots| line.rfind(dots)).max();
    let ends_in_remark = last_ellipsis.is_some_and(|at| {
        let is_set_off = !line[..at].ends_with(char::is_alphabetic);
        after_ellipsis(&line[at..]).is_some_and(|rest| names_a_gap(rest, is_set_off))
    });
    starts_with_ellipsis
        || ends_in_remark
        || line.contains("/* ... */")
        || names_a_gap(body, is_aside)
        || is_aside && before_ellipsis(body).is_some() && opens_with(body, &[Sense::Subject])
}

/// Whether `text` reads like `the rest is unchanged`. Set off from the text, `rest of the file` or
/// `omitted` is enough.
fn names_a_gap(text: &str, is_set_off: bool) -> bool {
    use Sense::*;
    let count = words(text).take(MAX_WORDS + 1).count();
    let (has_subject, left_out) = (opens_with(text, &[Subject]), says(text, &[Removed, Spared]));
    let is_rest_of = || words(text).take(2).map(str::to_lowercase).eq(["rest", "of"]) && count <= 5;
    count <= MAX_WORDS
        && is_prose(text)
        && (has_subject && left_out
            || is_set_off
                && (has_subject && says(text, &[Elsewhere])
                    || left_out && count <= 4
                    || is_rest_of()))
}

/// `text` without comment marks and brackets.
fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "/*#<>!-%;[](){}_".contains(c))
}

fn is_prose(text: &str) -> bool {
    // A parenthesis after a space starts an aside, and any other a call.
    text.split(" (").flat_map(str::chars).all(|c| c.is_alphanumeric() || " ,.'-/…，。".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_that_stand_for_data() {
        let (sure, possible) = (Some(Omission::Sure), Some(Omission::Possible));
        for (comment, wanted) in [
            ("// ...", sure),
            ("// remaining rows omitted for brevity", sure),
            ("/* 96 more */", sure),
            ("# and 12 others", sure),
            ("// More items...", sure),
            ("// rest of the fields", possible),
            ("// and so on", possible),
            ("/* Oslo, Bergen etc. */", possible),
            ("// 40 rows not shown", possible),
            ("// truncated", possible),
            ("// may be omitted", possible),
            ("// wait...", None),
            ("// in seconds, and never more than 60", None),
            ("// between 1 and 5", None),
        ] {
            assert_eq!(in_comment(comment), wanted, "{comment}");
        }
    }

    #[test]
    fn remarks_are_told_from_text() {
        for line in [
            "... rest unchanged",
            "    # ... (rest of the file unchanged) ...",
            "// ... existing code ...",
            "// ...",
            "/* rest of the code remains the same */",
            "<!-- remaining sections omitted for brevity -->",
            "# Rest of the file",
            "// other methods...",
            "[truncated]",
            "[...]",
            "... rest unchanged (see above)",
            "... rest of src/app.py unchanged",
            "\"\"\"... rest unchanged\"\"\"",
            "... 其余不变",
            "# ...resto sin cambios",
            "… der Rest bleibt gleich",
            "run(); // ... rest unchanged",
            "function f() { /* ... */ }",
            "The rest of the file is unchanged.",
        ] {
            assert_eq!(find("", line), Some(line.trim()));
            assert_eq!(find(line, line), None);
        }
        for line in [
            "...",
            "def f(): ...",
            "const { a, ...rest } = props;",
            "...defaults,",
            "...     print(x)",
            "print(\"Loading...\")",
            "Wait... the rest of us never came.",
            "# Leave the other keys unchanged when merging",
            "rest = unchanged(items)",
            "[section]",
            "x: Tuple[int, ...]",
            "The rest of the team agreed.",
        ] {
            assert_eq!(find("", line), None, "{line}");
        }
    }
}
