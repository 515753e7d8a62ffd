//! Finds a remark that a model wrote in place of text, such as `// ... rest unchanged`.
//!
//! A find only sends a call to review. An ellipsis counts in any language; the words are English.

const ELLIPSES: [&str; 2] = ["...", "…"];
const COMMENTS: [&str; 8] = ["//", "#", "/*", "{/*", "<!--", "--", "%", ";"];
/// How a remark names the text that it stands for.
const SUBJECTS: [&str; 6] = ["rest", "remaining", "remainder", "existing", "previous", "other"];
/// What it says of that text.
const LEFT_OUT: [&str; 9] = [
    "unchanged",
    "omitted",
    "truncated",
    "elided",
    "brevity",
    "same",
    "before",
    "here",
    "continues",
];

/// The first line of `added` that is such a remark. One that `received` has too is the text's own.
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
    let is_phrase = |text: &str| split(text).count() > 1 || !text.is_ascii();
    let starts_with_ellipsis = is_comment && ELLIPSES.iter().any(|dots| body.starts_with(dots))
        || after_ellipsis(body).is_some_and(|rest| {
            line.starts_with('[') && rest.is_empty() || is_prose(rest) && is_phrase(rest)
        });
    let last_ellipsis = ELLIPSES.iter().filter_map(|dots| line.rfind(dots)).max();
    let ends_in_remark = last_ellipsis.is_some_and(|at| {
        let is_set_off = !line[..at].ends_with(char::is_alphabetic);
        after_ellipsis(&line[at..]).is_some_and(|rest| names_a_gap(rest, is_set_off))
    });
    let trails_off = ELLIPSES.iter().any(|dots| body.ends_with(dots));
    starts_with_ellipsis
        || ends_in_remark
        || line.contains("/* ... */")
        || names_a_gap(body, is_aside)
        || is_aside && trails_off && has_subject(&words(body))
}

/// Whether `text` reads like `the rest is unchanged`. Set off from the text, `rest of the file` or
/// `omitted` is enough.
fn names_a_gap(text: &str, is_set_off: bool) -> bool {
    let words = words(text);
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&&**word));
    let is_brief = words.len() <= 4 && has(&LEFT_OUT[..5]);
    let is_rest_of = words.starts_with(&["rest".into(), "of".into()]) && words.len() <= 5;
    is_prose(text)
        && words.len() <= 12
        && match is_set_off {
            true => has_subject(&words) && has(&LEFT_OUT) || is_brief || is_rest_of,
            false => has_subject(&words) && has(&LEFT_OUT[..5]),
        }
}

fn has_subject(words: &[String]) -> bool {
    words.first().is_some_and(|word| SUBJECTS.contains(&&**word))
}

fn split(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn words(text: &str) -> Vec<String> {
    split(text).take(13).map(str::to_lowercase).skip_while(|word| word == "the").collect()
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
    use super::find;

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
