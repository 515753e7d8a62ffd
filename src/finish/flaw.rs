//! Finds what a model wrote into a continuation only because it was interrupted.
//!
//! A proved seam shows where the new text starts, and nothing about the rest of it. These signs
//! only ever add a doubt. What the received text has too is taken for that text's own habit.

use crate::json::{Json, Quoted, ToJson, floor_boundary, repeats, unescape};
use crate::parse::marker::{self, Role};
use crate::parse::omission;
use crate::sort::sort_by_key;
use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

/// The longest stretch, in bytes, whose repeats are looked for.
const LONGEST_PERIOD: usize = 4096;
/// How a model starts a line that speaks to the user and is no part of the text.
const ASIDES: [&str; 12] = [
    "i'm sorry",
    "i am sorry",
    "sorry,",
    "sorry about",
    "i apologi",
    "apologies",
    "my apologies",
    "as an ai",
    "i can't continue",
    "i cannot continue",
    "here is the rest",
    "here's the rest",
];

/// Why continued text cannot be what the model would have written uncut.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    /// A remark in place of text, such as `... rest unchanged`.
    Elision(String),
    /// A remark to the user, such as an apology.
    Aside(String),
    /// A special token, a tool call's tag, or the end of a fence that was never opened.
    Markup(String),
    /// The same stretch, over and over.
    Loop,
    /// The text or the list starts again.
    Restart,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (text, role) = match self {
            Self::Loop => return f.write_str("it repeats itself over and over"),
            Self::Restart => return f.write_str("it starts again partway through"),
            Self::Elision(text) => (text, "in place of content"),
            Self::Aside(text) => (text, "as a remark to the user"),
            Self::Markup(text) => (text, "as stray markup"),
        };
        write!(f, "it has {} {role}", Quoted(&text[..floor_boundary(text, 80)]))
    }
}

/// The first flaw of `added`, which goes on from the text `received`.
pub(crate) fn in_text(received: &str, added: &str) -> Option<Flaw> {
    in_new_text(received, added)
        .or_else(|| stray_fence(received, added))
        .or_else(|| starts_again(received, added).then_some(Flaw::Restart))
}

/// The first flaw of `text`, which stands by itself. `own` is what was received before it.
pub(crate) fn in_new_text(own: &str, text: &str) -> Option<Flaw> {
    let longest_loop = |text| loops(text).map(|run| run.len()).max().unwrap_or(0);
    (omission::find(own, text).map(|line| Flaw::Elision(line.into())))
        .or_else(|| aside(text).filter(|_| aside(own).is_none()))
        .or_else(|| markup(text).filter(|_| markup(own).is_none()))
        .or_else(|| (longest_loop(text) > 2 * longest_loop(own)).then_some(Flaw::Loop))
}

/// The first flaw of the elements `added`, which go on from the elements `whole`.
pub(crate) fn in_list(whole: &[Json<'_>], added: &[Json<'_>]) -> Option<Flaw> {
    let rows: HashSet<_> = whole.iter().map(ToJson::to_json).collect();
    let is_old =
        |row: &Json<'_>| row.is_container() && row.is_whole && rows.contains(&row.to_json());
    let opening = &whole[..whole.len().min(2)];
    let opens =
        |run: &[Json<'_>]| run.iter().zip(opening).all(|(a, b)| a.is_whole && repeats(*a, *b));
    // A list that has repeated an element before may well do so again.
    let has_no_repeats = rows.len() == whole.len();
    if has_no_repeats
        && (added.iter().any(is_old) || opening.len() == 2 && added.windows(2).any(opens))
    {
        return Some(Flaw::Restart);
    }
    in_values(whole, added)
}

/// The first flaw in the values `added`, or in the strings anywhere inside them.
pub(crate) fn in_values(own: &[Json<'_>], added: &[Json<'_>]) -> Option<Flaw> {
    let is_dots = |value: &Json<'_>| matches!(value.body(), Some("..." | "…"));
    if added.iter().any(is_dots) && !own.iter().any(is_dots) {
        return Some(Flaw::Elision("...".into()));
    }
    in_new_text(&as_lines(own), &as_lines(added))
}

/// The scalars in `values`, each starting a line, and strings without their quotes and escapes.
fn as_lines(values: &[Json<'_>]) -> String {
    let (mut lines, mut left) = (String::new(), Vec::from_iter(values.iter().rev().copied()));
    while let Some(value) = left.pop() {
        let start = left.len();
        left.extend(value.items().chain(value.members().map(|(_, member)| member)));
        left[start..].reverse();
        if !value.is_container() {
            lines += &value.body().map_or(value.text.into(), unescape);
            lines.push('\n');
        }
    }
    lines
}

/// Whether `text` was repeating one stretch over and over when it was cut.
pub(crate) fn is_looping(text: &str) -> bool {
    loops(text).any(|run| run.end == text.len())
}

/// The places where a stretch of `text` is repeated too often to be meant.
fn loops(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    // Each with its period, in the order of their starts.
    let mut runs: Vec<(Range<usize>, usize)> = Vec::new();
    for period in 1..=LONGEST_PERIOD.min(bytes.len() / 3) {
        // Short stretches have good reasons to recur, as in a rule of dashes or a row of zeros.
        let least = (8 * period).clamp(256, 2048).max(3 * period);
        let same = |at: &usize| bytes[*at] == bytes[at + period];
        // A run that is long enough covers one of these probes, so the rest need not be read.
        let (mut probe, end, earlier) = (0, bytes.len() - period, runs.len());
        while probe < end {
            if !same(&probe) {
                probe += least - period;
                continue;
            }
            // A run also has each multiple of its period, and is not read again for those.
            let started = runs[..earlier].partition_point(|(run, _)| run.start <= probe);
            let known = runs[..started]
                .last()
                .filter(|(run, own)| period % own == 0 && probe + period + own <= run.end);
            let run = known.map(|(run, _)| run.clone()).unwrap_or_else(|| {
                let before = (0..probe).rev().take_while(same).count();
                probe - before..probe + (probe..end).take_while(same).count() + period
            });
            probe = run.end + least - 2 * period;
            if known.is_none() && run.len() >= least {
                runs.push((run, period));
            }
        }
        if runs.len() > earlier {
            sort_by_key(&mut runs, |(run, _)| run.start);
        }
    }
    runs.into_iter().map(|(run, _)| run)
}

fn aside(text: &str) -> Option<Flaw> {
    let is_aside = |line: &&str| {
        let words = line.trim_start_matches(|c: char| !c.is_alphabetic());
        let start = words[..floor_boundary(words, 24)].to_lowercase().replace('’', "'");
        ASIDES.iter().any(|aside| start.starts_with(aside))
    };
    text.lines().find(is_aside).map(|line| Flaw::Aside(line.trim().into()))
}

fn markup(text: &str) -> Option<Flaw> {
    text.match_indices(marker::STARTS).find_map(|(at, _)| {
        let (rest, found) = marker::marker(&text[at..]).ok()?;
        // `<output>` and `<result>` are as likely to be a document's own tags.
        let is_ordinary = found.role == Role::Wrapper && !found.inside.contains(['|', '｜']);
        (!is_ordinary).then(|| Flaw::Markup(text[at..text.len() - rest.len()].into()))
    })
}

fn stray_fence(received: &str, added: &str) -> Option<Flaw> {
    let fences =
        |text: &str| text.lines().filter(|line| line.trim_start().starts_with("```")).count();
    let is_unopened = (fences(received) + fences(added)) % 2 == 1;
    (is_unopened && added.trim_end().ends_with("\n```")).then(|| Flaw::Markup("```".into()))
}

/// Whether `added` has the first line of `received`, which that has only once.
fn starts_again(received: &str, added: &str) -> bool {
    let line = received.trim_start().lines().next().unwrap_or_default();
    let opening = &line[..floor_boundary(line, 80)];
    let is_in = |text: &str| match opening.len() < line.len() {
        true => text.contains(opening),
        false => text.lines().any(|other| other == line),
    };
    opening.len() >= 8 && is_in(added) && !is_in(&received.trim_start()[opening.len()..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::Tape;

    const PLANETS: &str = "name,order,moons\nMars,4,2\nJupiter,5,95\n";

    #[test]
    fn each_flaw_of_a_text_is_found() {
        for (added, flaw) in [
            ("Saturn,6,146\nname,order,moons", Flaw::Restart),
            ("Saturn,6,146<|im_end|>", Flaw::Markup("<|im_end|>".into())),
            ("Saturn,6,146\n```\n", Flaw::Markup("```".into())),
            ("I’m sorry, I lost my place.", Flaw::Aside("I’m sorry, I lost my place.".into())),
            ("# ... rest unchanged", Flaw::Elision("# ... rest unchanged".into())),
            (&("Saturn,6,146\n".repeat(200) + "Uranus,7,28\n"), Flaw::Loop),
        ] {
            assert_eq!(in_text(PLANETS, added), Some(flaw));
        }
        assert_eq!(in_text(PLANETS, "Saturn,6,146\nUranus,7,28\n"), None);
        assert_eq!(in_text("Stop at <|im_end|>.\n", "Start at <|im_start|>.\n"), None);
    }

    #[test]
    fn a_loop_is_found_at_any_period_and_place() {
        let prose: String = (0..500).map(|n| format!("{n} ")).collect();
        assert!(!is_looping(&prose));
        for period in [1, 7, 40, 300, 1500] {
            let looped = prose[..period].repeat(3 + 2100 / period);
            for start in [0, 1, 255, 700] {
                let text = format!("{}|{looped}", &prose[..start]);
                assert!(is_looping(&text[..text.len() - 1]), "{period} after {start}");
                assert!(!is_looping(&format!("{text}|end")), "{period} after {start}");
            }
        }
    }

    #[test]
    fn a_run_is_read_once_whatever_periods_it_has() {
        let text = format!("<{}|{}>", "-".repeat(50_000), "abc".repeat(10_000));
        assert_eq!(Vec::from_iter(loops(&text)), [1..50_001, 50_002..80_002]);
    }

    #[test]
    fn each_flaw_of_a_list_is_found() {
        let flaw = |whole, added| {
            let (whole, added) = (Tape::new(whole), Tape::new(added));
            in_list(&Vec::from_iter(whole.root().items()), &Vec::from_iter(added.root().items()))
        };
        assert_eq!(flaw("[1,2,3]", "[4,1,2,3]"), Some(Flaw::Restart));
        assert_eq!(flaw(r#"[{"a":1},{"a":2}]"#, r#"[{"a": 2}]"#), Some(Flaw::Restart));
        assert_eq!(flaw(r#"["a"]"#, r#"["b","..."]"#), Some(Flaw::Elision("...".into())));
        assert_eq!(flaw("[]", r#"[{"a":"x</s>"}]"#), Some(Flaw::Markup("</s>".into())));
        assert_eq!((flaw("[1,2,3]", "[4,1,5]"), flaw("[1,2,1]", "[2,1,2]")), (None, None));
    }
}
