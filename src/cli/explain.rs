//! `--explain`: the damaged places in the source, and what was done about each.

use crate::sort::sort_by_key;
use std::cell::Cell;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use crate::cli::failed::Failed;
use crate::cli::terminal::{self, push_safe, safe};
use crate::complete::{Recovery, Repair, Status};
use crate::encoding::Encoding;
use crate::position::Position;

/// Bytes of a line shown on each side of a mark, and the most that one excerpt's marks may span.
const CONTEXT: usize = 32;
/// Characters shown of a value that a note quotes.
const QUOTED: usize = 60;
/// The most of the input that is kept. The older half is dropped when it is reached.
const KEPT: usize = 128 << 20;

/// The input that explanations point into, or the latest part of a long one.
pub struct ExplainedInput {
    name: String,
    /// `None` until the first block.
    encoding: Option<Encoding>,
    text: Vec<u8>,
    /// Where `text` starts in the input.
    start: Position,
    /// The last place asked for, with its offset in `text`. Going on from it keeps `--all` linear.
    cursor: Cell<Position>,
}

struct Highlight {
    span: Range<usize>,
    label: String,
}

impl ExplainedInput {
    pub fn new(name: &str) -> Self {
        let (start, cursor) = (Position::START, Cell::new(Position::START));
        Self { name: safe(name), encoding: None, text: Vec::new(), start, cursor }
    }

    /// Takes the next block of the input. The first must hold all of any byte order mark.
    pub fn push(&mut self, mut block: &[u8]) {
        if self.text.len() + 2 * block.len() > KEPT {
            let dropped = self.text.len() / 2;
            self.start = self.start.after(&self.text[..dropped]);
            self.cursor.set(Position { offset: 0, ..self.start });
            self.text.drain(..dropped);
        }
        if self.encoding.is_none() {
            self.encoding = Encoding::by_bom(block, true);
            // The parser's offsets count UTF-16 as UTF-8, without its mark.
            block = &block[if self.encoding == Some(Encoding::Utf8) { 0 } else { 2 }..];
        }
        let Some(Encoding::Utf16(utf16)) = &mut self.encoding else {
            return self.text.extend_from_slice(block);
        };
        let chars = utf16.decode(block).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER));
        self.text.extend(chars.collect::<String>().as_bytes());
    }

    pub fn explain(&self, recovery: &Recovery) {
        let mut marks: Vec<Highlight> = recovery.repairs().iter().map(repair_mark).collect();
        if let Some(start) = recovery.cut_offset() {
            let end = self.start.offset + self.text.trim_ascii_end().len();
            let label =
                if start < end { "the input ends inside this" } else { "the input ends here" };
            marks.push(Highlight { span: start.min(end)..end, label: label.into() });
        }
        let level =
            if recovery.status() >= Status::Repaired { Level::NOTE } else { Level::WARNING };
        let title = recovery.to_string();
        terminal::print(&self.render(level, &title, marks, &notes(recovery), renderer()));
    }

    pub fn explain_failure(&self, failed: &Failed) {
        let mark = failed
            .place()
            .map(|at| Highlight { span: at..at + 1, label: "reading stopped here".into() });
        let (title, marks) = (failed.to_string(), Vec::from_iter(mark));
        terminal::print(&self.render(Level::ERROR, &title, marks, &[], renderer()));
    }

    fn render(
        &self,
        level: Level<'static>,
        title: &str,
        mut marks: Vec<Highlight>,
        notes: &[String],
        renderer: Renderer,
    ) -> String {
        let base = self.start.offset;
        let dropped = marks.extract_if(.., |mark| mark.span.start < base);
        let dropped = dropped.map(|mark| format!("at byte {}: {}", mark.span.start, mark.label));
        let notes: Vec<_> = dropped.chain(notes.iter().cloned()).collect();
        for Highlight { span, .. } in &mut marks {
            *span = (span.start - base).min(self.text.len())..span.end - base;
        }
        sort_by_key(&mut marks, |mark| mark.span.start);
        let mut groups = Vec::new();
        let mut group = Group::with_title(level.clone().no_name().primary_title(safe(title)));
        let mut rest = &marks[..];
        while let Some(first) = rest.first() {
            let place = self.position(first.span.start);
            let reach = self.line_end(place.offset, CONTEXT);
            let (near, later) =
                rest.split_at(rest.partition_point(|mark| mark.span.start <= reach));
            // Given the path, a snippet would count columns in the excerpt and not in the line; so the
            // origin stands apart. It ends a group, or the snippet after it would draw an empty one.
            groups.push(
                group.element(Origin::path(&self.name).line(place.line).char_column(place.column)),
            );
            group = Group::with_level(level.clone()).element(self.excerpt(near, place.line));
            rest = later;
        }
        groups.push(
            group.elements(notes.iter().map(|note| Level::NOTE.no_name().message(safe(note)))),
        );
        // Excerpts are short already, so the renderer need not trim them again.
        renderer.term_width(CONTEXT * 32).render(&groups)
    }

    fn position(&self, offset: usize) -> Position {
        let earlier = Some(self.cursor.get()).filter(|at| at.offset <= offset);
        let from = earlier.unwrap_or(Position { offset: 0, ..self.start });
        self.cursor.set(from.after(&self.text[from.offset..offset]));
        self.cursor.get()
    }

    /// The end of the line that holds `from`, or `from + most` if that comes first.
    fn line_end(&self, from: usize, most: usize) -> usize {
        from + self.text[from..].iter().take(most).take_while(|&&b| b != b'\n').count()
    }

    /// The part of one line around `marks`, which are sorted and not empty.
    fn excerpt(&self, marks: &[Highlight], line: usize) -> Element<'static> {
        let (first, last) = (marks[0].span.start, marks[marks.len() - 1].span.start);
        let before =
            self.text[..first].iter().rev().take(CONTEXT).take_while(|&&b| b != b'\n').count();
        let start = self.char_start(first - before);
        let mut end = self.char_start(self.line_end(last, CONTEXT)).max(last);
        let goes_on = self.text.get(end).is_some_and(|&b| b != b'\n');
        if !goes_on && end > last && self.text[end - 1] == b'\r' {
            end -= 1;
        }

        let began_earlier = self.text[..start].last().is_some_and(|&b| b != b'\n');
        let mut shown = String::from(if began_earlier { "…" } else { "" });
        let columns = show(&self.text[start..end], &mut shown);
        shown.push_str(if goes_on { "…" } else { "" });

        let annotations = marks.iter().map(|mark| {
            let from = columns[mark.span.start - start];
            let to = columns[mark.span.end.clamp(mark.span.start, end) - start];
            AnnotationKind::Primary.span(from..to).label(safe(&mark.label))
        });
        Snippet::source(shown).line_start(line).fold(false).annotations(annotations).into()
    }

    /// `at`, moved back to the start of the character that it is in.
    fn char_start(&self, at: usize) -> usize {
        let starts = |&i: &usize| self.text.get(i).is_none_or(|b| b & 0xC0 != 0x80);
        (at.saturating_sub(3)..=at)
            .rev()
            .find(starts)
            .filter(|&i| i == at || self.text[i] >= 0xC0)
            .unwrap_or(at)
    }
}

fn renderer() -> Renderer {
    if terminal::wants_colour() { Renderer::styled() } else { Renderer::plain() }
}

/// Appends `bytes` as inert text, and returns where each byte, and then the end, landed.
fn show(bytes: &[u8], shown: &mut String) -> Vec<usize> {
    let mut columns = Vec::with_capacity(bytes.len() + 1);
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            columns.extend(std::iter::repeat_n(shown.len(), c.len_utf8()));
            push_safe(shown, if c == '\t' { ' ' } else { c });
        }
        for byte in chunk.invalid() {
            columns.push(shown.len());
            shown.push_str(&format!("\\x{byte:02x}"));
        }
    }
    columns.push(shown.len());
    columns
}

fn repair_mark(repair: &Repair) -> Highlight {
    let length = repair.text.as_ref().map_or(1, String::len);
    let guess = if repair.guess { " (a guess)" } else { "" };
    Highlight {
        span: repair.offset..repair.offset + length,
        label: format!("{}{guess}", repair.kind.description()),
    }
}

/// What the report says that has no single place in the source.
fn notes(recovery: &Recovery) -> Vec<String> {
    let mut notes = Vec::new();
    for unknown in recovery.unknown() {
        let mut note = format!("{} is unknown: {}", named(&unknown.path), unknown.reason.as_str());
        if !unknown.candidates.is_empty() {
            note += &format!("; it could be {}", shortened(&unknown.candidates.join(", ")));
        }
        notes.push(note);
    }
    for inferred in recovery.inferred() {
        notes.push(format!(
            "{} was inferred from: {}",
            named(&inferred.path),
            inferred.by.as_str()
        ));
    }
    for open in recovery.open() {
        let lacking = match &open.may_lack[..] {
            [] => "more".into(),
            names => shortened(&names.join(", ")),
        };
        notes.push(format!("{} was closed, and may have held {lacking}", named(&open.path)));
    }
    for other in recovery.others() {
        notes.push(format!("another value was found: {}", shortened(other)));
    }
    let counts = recovery.counts();
    let total = counts.unknown + counts.inferred + counts.open + counts.others + counts.repairs;
    let unlisted = total.saturating_sub(notes.len() + recovery.repairs().len());
    if unlisted > 0 {
        notes.push(format!("{unlisted} more not shown"));
    }
    notes
}

fn named(path: &str) -> String {
    if path.is_empty() { "the root".into() } else { shortened(path) }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(QUOTED) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(text: &[u8], spans: &[Range<usize>]) -> String {
        let marks = spans.iter().map(|span| Highlight { span: span.clone(), label: "here".into() });
        let mut input = ExplainedInput::new("f");
        input.push(text);
        input.render(Level::NOTE, "title", marks.collect(), &[], Renderer::plain())
    }

    #[test]
    fn near_marks_share_an_excerpt() {
        let text = format!("{{a:1,b:2,\r\n{}c:3}}", " ".repeat(100));
        insta::assert_snapshot!(render(text.as_bytes(), &[111..112, 1..2, 5..6]), @r"
        title
         --> f:1:2
          |
          |
        1 | {a:1,b:2,
          |  ^   ^ here
          |  |
          |  here
         ::: f:2:101
          |
        2 | …                                c:3}
          |                                  ^ here
        ");
    }

    #[test]
    fn only_the_latest_part_of_a_long_input_is_kept() {
        let (mut input, line) =
            (ExplainedInput::new("f"), [vec![b'x'; (1 << 20) - 1], vec![b'\n']].concat());
        (0..130).for_each(|_| input.push(&line));
        assert!(input.text.capacity() <= KEPT);
        let marks =
            [3, (129 << 20) + 4].map(|at| Highlight { span: at..at + 1, label: "here".into() });
        let shown = input.render(Level::NOTE, "title", marks.into(), &[], Renderer::plain());
        assert!(shown.contains("f:130:5") && shown.contains("at byte 3: here"), "{shown}");
    }

    #[test]
    fn any_span_in_any_bytes_is_shown_inert() {
        let text = [
            &b"\xef\xbb\xbf\x1b\r\n\x80\n\n"[..],
            "😀é\u{301}\t".repeat(6).as_bytes(),
            b"\xf0\x9f\r",
        ]
        .concat();
        for start in 0..text.len() + 2 {
            for (length, gap) in [(0, 0), (1, 1), (3, 31), (500, 2)] {
                let shown = render(&text, &[start..start + length, start + gap..start + gap + 1]);
                assert!(shown.contains("here"), "{shown}");
                assert!(!shown.contains(|c| c != '\n' && terminal::is_unsafe(c)), "{shown:?}");
            }
        }
    }
}
