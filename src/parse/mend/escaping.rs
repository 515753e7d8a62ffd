//! What the backslashes of a malformed string mean.
//!
//! A writer escapes a whole string in one [`Way`]. The string's source is split into [`Piece`]s, and
//! [`READINGS`] says what each way makes of each piece, and at what cost. The cheapest way gives the
//! value. That is certain only if the way explains every piece, and no other way that does gives
//! another value, nor JSON itself, nor one that costs about the same. So in `"\d+"` all keep the
//! backslash, but `"b'\x00'"` is a guess.

use crate::json::push_escaped;
use crate::scan;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n};
use nom::character::complete::{anychar, one_of};
use nom::combinator::{opt, value};
use nom::multi::fold_many_m_n;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

/// What a writer escapes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Way {
    /// All that JSON asks for, though it may miss quotes.
    Json,
    /// The same, but for line breaks.
    RawLines,
    /// All that Python or JavaScript asks for.
    Script,
    /// Quotes and line breaks, but no backslash.
    QuotesAndLines,
    QuotesOnly,
    Verbatim,
    /// As `Json`, but for lines that it pasted as they were.
    Pasted,
}

/// What a way costs before any piece is seen, in the order of [`READINGS`].
const WAYS: [(Way, usize); 7] = [
    (Way::Json, 0),
    (Way::RawLines, 0),
    (Way::Script, 1),
    (Way::QuotesAndLines, 1),
    (Way::QuotesOnly, 1),
    (Way::Verbatim, 1),
    (Way::Pasted, 2),
];

/// A way that costs at most this much more than the cheapest is a rival, even if it needs slips.
const MARGIN: usize = 1;

/// A part of a string's source that tells the ways apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Piece {
    RawQuote,
    RawTab,
    RawBreak,
    /// `\"`
    Quote,
    /// The same after an unescaped quote, or in pasted text, where the backslash may be text: `"\"`.
    MixedQuote,
    /// The same between unescaped quotes, where code would have it too: `"say \"hi"`.
    InnerQuote,
    /// The same in a quotation of another kind, `'\"'`, or in one whose end was not found.
    UnclearQuote,
    /// `\\"`, with the quote unescaped.
    PairAndQuote,
    /// `\n` where a line ends, or `\t` where one starts.
    Break,
    /// The same where it could as well be code: `split on \n`.
    UnclearBreak,
    /// An escape of JSON's where it is likelier to be code: `'\n'`, `C:\new`, `\frac`.
    Code,
    /// `\u00e9`
    Character,
    /// `\\`
    Pair,
    /// `\\n` where a line ends in a backslash.
    Continuation,
    /// `\x41`, `\'`
    Foreign,
    /// The same where it is likelier to be code: `b'\x00'`, `` \` ``.
    ForeignCode,
    /// `\d`
    Unknown,
}

const PIECES: usize = Piece::Unknown as usize + 1;

/// How many pieces of one kind count. A writer's habit shows in a few, and one kind must not
/// outweigh the rest just because the string is long.
const COUNTED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Action {
    Decode,
    Keep,
    /// Keeps the first backslash, and decodes the rest.
    Split,
}

/// What a way makes of a piece.
#[derive(Clone, Copy)]
struct Reading {
    action: Action,
    cost: usize,
    /// A writer of that way would write this piece. If not, it was a slip.
    explains: bool,
}

const fn fits(action: Action, cost: usize) -> Reading {
    Reading { action, cost, explains: true }
}

const fn slip(action: Action, cost: usize) -> Reading {
    Reading { action, cost, explains: false }
}

/// A row for each [`Piece`], and a column for each [`Way`].
#[rustfmt::skip]
const READINGS: [[Reading; 7]; PIECES] = {
    use Action::{Decode as D, Keep as K, Split as S};
    [
    //                  Json        RawLines    Script    QuotesAndLines QuotesOnly Verbatim    Pasted
    /* RawQuote     */ [fits(K, 0), fits(K, 0), fits(K, 0), slip(K, 2), slip(K, 2), fits(K, 0), fits(K, 0)],
    /* RawTab       */ [fits(K, 1), fits(K, 0), fits(K, 1), fits(K, 1), fits(K, 0), fits(K, 0), fits(K, 0)],
    /* RawBreak     */ [slip(K, 2), fits(K, 0), slip(K, 2), slip(K, 3), fits(K, 0), fits(K, 0), slip(K, 0)],
    /* Quote        */ [fits(D, 0), fits(D, 0), fits(D, 0), fits(D, 0), fits(D, 0), slip(K, 4), slip(D, 2)],
    /* MixedQuote   */ [fits(D, 0), fits(D, 0), fits(D, 0), fits(D, 0), fits(D, 0), fits(K, 4), slip(D, 2)],
    /* InnerQuote   */ [fits(D, 1), fits(D, 1), fits(D, 1), fits(D, 1), fits(D, 1), fits(K, 0), fits(K, 0)],
    /* UnclearQuote */ [fits(D, 0), fits(D, 0), fits(D, 0), fits(D, 0), fits(D, 0), fits(K, 1), fits(K, 1)],
    /* PairAndQuote */ [fits(D, 3), fits(D, 3), fits(D, 3), fits(D, 0), fits(D, 0), fits(K, 3), fits(K, 3)],
    /* Break        */ [fits(D, 0), slip(D, 2), fits(D, 0), slip(D, 0), slip(K, 6), slip(K, 6), fits(D, 0)],
    /* UnclearBreak */ [fits(D, 0), slip(D, 2), fits(D, 0), slip(D, 0), fits(K, 1), fits(K, 2), fits(K, 2)],
    /* Code         */ [fits(D, 4), fits(D, 4), fits(D, 4), fits(K, 0), fits(K, 0), fits(K, 0), fits(K, 0)],
    /* Character    */ [fits(D, 0), fits(D, 0), fits(D, 0), fits(K, 6), fits(K, 6), fits(K, 6), fits(K, 6)],
    /* Pair         */ [fits(D, 0), fits(D, 0), fits(D, 0), fits(K, 2), fits(K, 2), fits(K, 2), fits(K, 2)],
    /* Continuation */ [fits(D, 3), fits(D, 3), fits(D, 3), fits(S, 0), fits(K, 3), fits(K, 3), fits(S, 0)],
    /* Foreign      */ [slip(K, 7), slip(K, 7), fits(D, 0), fits(K, 1), fits(K, 1), fits(K, 1), fits(K, 1)],
    /* ForeignCode  */ [slip(K, 7), slip(K, 7), fits(D, 6), fits(K, 0), fits(K, 0), fits(K, 0), fits(K, 0)],
    /* Unknown      */ [slip(K, 7), slip(K, 7), fits(K, 7), fits(K, 0), fits(K, 0), fits(K, 0), fits(K, 0)],
    ]
};

/// LaTeX commands that start like a line break or a tab.
const LATEX: &str = "nabla ne neq neg not nu notin rho right rightarrow rangle tan tau text textbf textit theta tilde times to top";

/// How many pieces are held at once, so that memory does not grow with a string's escapes.
const BATCH: usize = 4096;

/// The longest quotation inside a string that is recognized. One in unescaped double quotes may be
/// as long as its line, since it shows that the line was pasted.
const QUOTATION: usize = 200;

/// A string's text as it stood between its quotes.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) text: &'a str,
    /// Whether a character is a quote that could end the string.
    pub(super) is_own_quote: &'a dyn Fn(char) -> bool,
    /// Such quotes stand in it unescaped, and so do line breaks.
    pub(super) seems_pasted: bool,
    /// Its writer uses single quotes, and so may use the escapes of Python and JavaScript.
    pub(super) script: bool,
    /// The way, if a prefix such as Python's `r` names it.
    pub(super) way: Option<Way>,
}

/// The cheapest reading of a [`Source`].
#[derive(Default)]
pub(super) struct Choice<'a> {
    /// The body of the JSON string.
    pub(super) body: String,
    /// That is not what decoding only JSON's escapes and the string's own quote gives.
    pub(super) changed: bool,
    pub(super) guess: bool,
    /// Where the first backslash is that was kept as text.
    pub(super) kept: Option<usize>,
    /// The first escape of another language that was decoded, and where it is.
    pub(super) foreign: Option<(usize, &'a str)>,
}

/// A piece at its place in the source.
#[derive(Clone, Copy)]
struct Placed {
    piece: Piece,
    start: usize,
    len: u8,
    /// Its line has a raw quote or break, or follows a raw break.
    pasted: bool,
}

impl Placed {
    fn reading(&self, way: Way) -> Reading {
        let column = match way {
            Way::Pasted if !self.pasted => Way::Json,
            _ => way,
        };
        READINGS[self.piece as usize][column as usize]
    }
}

impl<'a> Source<'a> {
    /// Whether the writer's own language spells `placed` so, which leaves nothing to choose.
    fn is_regular(&self, placed: &Placed) -> bool {
        use Piece::*;
        let spelled = &self.text[placed.start..][..placed.len.into()];
        match placed.piece {
            RawQuote | RawTab | RawBreak | PairAndQuote | Unknown => false,
            // Python and JavaScript agree on these, unless several bytes spell one character.
            Foreign | ForeignCode => {
                self.script
                    && matches!(spelled.as_bytes(), [_, b'x', _, _] | [_, b'u' | b'U' | b'\'', ..])
            }
            _ => true,
        }
    }

    pub(super) fn read(self) -> Choice<'a> {
        let (mut samples, mut seen, mut well_formed) = (Vec::new(), [[0; 2]; PIECES], true);
        self.each_piece(&mut |placed| {
            let count = &mut seen[placed.piece as usize][usize::from(placed.pasted)];
            if *count < COUNTED {
                samples.push(placed);
                *count += 1;
            }
            well_formed &= self.is_regular(&placed);
        });
        let readings = |way: Way| samples.iter().map(move |placed| placed.reading(way));
        let cost =
            |(way, base): &(Way, usize)| readings(*way).fold(*base, |sum, one| sum + one.cost);
        let explains = |way: Way| readings(way).all(|reading| reading.explains);
        let differ = |one: Way, other: Way| {
            readings(one).zip(readings(other)).any(|(one, other)| one.action != other.action)
        };
        let known = self.way.or(well_formed.then_some(Way::Script));
        if let Some(way) = known {
            return self.render(way);
        }
        let best @ (way, _) = WAYS.into_iter().min_by_key(cost).unwrap_or(WAYS[0]);
        let (sure, near) = (explains(way), cost(&best) + MARGIN);
        let is_rival = |rival @ &(other, _): &(Way, usize)| {
            differ(way, other)
                && (!sure || other == Way::Json || explains(other) || cost(rival) <= near)
        };
        Choice { guess: WAYS.iter().any(is_rival), ..self.render(way) }
    }

    fn render(&self, way: Way) -> Choice<'a> {
        let (mut choice, mut body, mut done) = (Choice::default(), String::new(), 0);
        let mut changed = false;
        self.each_piece(&mut |placed| {
            if !self.text[placed.start..].starts_with('\\') {
                return;
            }
            push_escaped(&mut body, &self.text[done..placed.start]);
            done = placed.start + usize::from(placed.len);
            let (spelled, action) = (&self.text[placed.start..done], placed.reading(way).action);
            let is_foreign = matches!(placed.piece, Piece::Foreign | Piece::ForeignCode);
            changed |= (action == Action::Decode) == (is_foreign || placed.piece == Piece::Unknown);
            match action {
                Action::Keep => push_escaped(&mut body, spelled),
                Action::Split => body.extend(["\\", spelled]),
                Action::Decode if is_foreign => {
                    choice.foreign.get_or_insert((placed.start, spelled));
                    let decoded = foreign_escape(spelled).ok().and_then(|(_, c)| c);
                    push_escaped(&mut body, &String::from_iter(decoded));
                }
                Action::Decode if placed.piece == Piece::PairAndQuote => {
                    push_escaped(&mut body, &spelled[1..])
                }
                Action::Decode if spelled.ends_with(self.is_own_quote) => {
                    push_escaped(&mut body, &spelled[1..])
                }
                Action::Decode => body.push_str(spelled),
            }
            if action != Action::Decode {
                choice.kept.get_or_insert(placed.start);
            }
        });
        push_escaped(&mut body, &self.text[done..]);
        Choice { body, changed, ..choice }
    }

    /// Gives `take` each piece in order. They wait in batches, since a line's end can mark its pieces.
    fn each_piece(&self, take: &mut dyn FnMut(Placed)) {
        let (text, is_path) = (self.text, is_path(self.text));
        let (mut pieces, mut line, mut at) = (Vec::<Placed>::new(), Line::default(), 0);
        let mut after_raw_break = false;
        while let Some(c) = text[at..].chars().next() {
            let quoted = at < line.quotation_end;
            let found = match c {
                '\\' => Some(self.escape(at, &line, quoted || is_path)),
                '\n' | '\r' => Some((Piece::RawBreak, 1)),
                '\t' => Some((Piece::RawTab, 1)),
                _ => (self.is_own_quote)(c).then(|| (Piece::RawQuote, c.len_utf8())),
            };
            let next = at + found.map_or(c.len_utf8(), |(_, len)| len);
            if let Some((piece, len)) = found {
                let ends_line = piece == Piece::Continuation
                    || piece == Piece::Break && text[at..].starts_with("\\n");
                line.raw |=
                    matches!(piece, Piece::RawQuote | Piece::RawBreak | Piece::PairAndQuote);
                after_raw_break |= piece == Piece::RawBreak;
                pieces.push(Placed { piece, start: at, len: len as u8, pasted: false });
                if ends_line || piece == Piece::RawBreak {
                    line.end(&mut pieces, after_raw_break, next);
                }
                // It may belong to the line before it, or to the next.
                let may_end_line = match piece {
                    Piece::UnclearBreak => text[at..].starts_with("\\n"),
                    _ => piece == Piece::Pair && line.raw && text[next..].starts_with('n'),
                };
                if may_end_line {
                    line.end(&mut pieces, after_raw_break, at);
                }
            }
            if !quoted
                && found.is_none_or(|(piece, _)| {
                    matches!(piece, Piece::RawQuote | Piece::Quote | Piece::MixedQuote)
                })
            {
                line.pass_quote(text, at, next);
                line.quotation_is_raw = matches!(found, Some((Piece::RawQuote, _)));
            }
            if pieces.len() == BATCH {
                line.mark(&mut pieces, after_raw_break);
                pieces.drain(..).for_each(&mut *take);
            }
            at = next;
        }
        line.mark(&mut pieces, after_raw_break);
        pieces.into_iter().for_each(take);
    }

    /// The piece that starts with the backslash at `at`, and its length.
    fn escape(&self, at: usize, line: &Line, in_code: bool) -> (Piece, usize) {
        let (before, rest) = self.text.split_at(at);
        let mut chars = rest[1..].chars();
        let (Some(c), after) = (chars.next(), chars.as_str()) else { return (Piece::Unknown, 1) };
        let short = 1 + c.len_utf8();
        match c {
            // The quote that ends a quotation is not inside it.
            _ if c == '"' || (self.is_own_quote)(c) => {
                match (at + short < line.quotation_end, line.quotation_is_raw) {
                    (true, true) => (Piece::InnerQuote, short),
                    (true, false) => (Piece::UnclearQuote, short),
                    (false, _) if line.raw && line.unpaired => (Piece::UnclearQuote, short),
                    (false, _) if line.raw || self.seems_pasted => (Piece::MixedQuote, short),
                    (false, _) => (Piece::Quote, short),
                }
            }
            '\\' => match after.chars().next() {
                Some(quote) if (self.is_own_quote)(quote) => {
                    (Piece::PairAndQuote, 2 + quote.len_utf8())
                }
                Some('n') if is_continuation(before, &after[1..], in_code) => {
                    (Piece::Continuation, 3)
                }
                _ => (Piece::Pair, 2),
            },
            'b' | 'f' => (Piece::Code, 2),
            // A quotation in prose may span lines.
            'n' if in_code && !is_path(self.text) && is_between_words(before, after) => {
                (Piece::UnclearBreak, 2)
            }
            'n' | 'r' | 't' if in_code || is_latex(before, &rest[1..]) => (Piece::Code, 2),
            'n' | 'r' | 't' => {
                // The lines of an indented docstring are indented too.
                let in_docstring = line.has_triple
                    && starts_indented(&before[line.start..])
                    && after.starts_with(char::is_alphanumeric);
                let may_be_quoted = c == 'n' && (line.unpaired || in_docstring);
                let clear = is_clear_break(before, c, after) && !may_be_quoted;
                (if clear { Piece::Break } else { Piece::UnclearBreak }, 2)
            }
            _ => match (json_escape_len(rest), foreign_escape(rest)) {
                (Some(len), _) => {
                    (if in_code || c == '/' { Piece::Code } else { Piece::Character }, len)
                }
                (_, Ok(_)) if !self.script && rare_escape(rest).is_ok() => (Piece::Unknown, 1),
                (_, Ok((left, _))) => {
                    let in_word = before.ends_with(char::is_alphanumeric);
                    let is_text = !in_code && (c == '\'' && in_word || c.is_ascii_alphabetic());
                    let likely = is_text && rare_escape(rest).is_err();
                    (
                        if likely { Piece::Foreign } else { Piece::ForeignCode },
                        rest.len() - left.len(),
                    )
                }
                _ => (Piece::Unknown, 1),
            },
        }
    }
}

/// What is known about a line of the text that a string holds.
#[derive(Default)]
struct Line {
    start: usize,
    /// It has a raw quote or ends in a raw break.
    raw: bool,
    /// Where its latest quotation ends.
    quotation_end: usize,
    /// That began with a quote of the string's own kind, unescaped.
    quotation_is_raw: bool,
    /// It has a quote with no partner, so a quotation may be open.
    unpaired: bool,
    /// It has opened triple quotes, and not closed them.
    has_triple: bool,
}

impl Line {
    /// Marks the line's pieces if it was pasted.
    fn mark(&self, pieces: &mut [Placed], after_raw_break: bool) {
        let own = pieces.iter_mut().rev().take_while(|piece| piece.start >= self.start);
        own.for_each(|piece| piece.pasted |= self.raw || after_raw_break);
    }

    /// Marks them, and starts the next line at `next`.
    fn end(&mut self, pieces: &mut [Placed], after_raw_break: bool, next: usize) {
        self.mark(pieces, after_raw_break);
        *self = Self { start: next, ..Self::default() };
    }

    /// Takes note of a quotation, if `text[at..next]` opens one.
    fn pass_quote(&mut self, text: &str, at: usize, next: usize) {
        let (before, opener, rest) = (&text[..at], &text[at..next], &text[next..]);
        let Some(mark @ (b'"' | b'\'' | b'`')) = opener.bytes().next_back() else { return };
        // Three quotes hold many lines, and an apostrophe or a lifetime holds nothing.
        let word = before.bytes().rev().take(3).take_while(u8::is_ascii_alphanumeric).count();
        let prefixed = word == 1 && before.ends_with(['b', 'f', 'r', 'u']) || word == 0;
        let triple = [opener; 3].concat();
        let is_triple = text[at..].starts_with(&triple);
        self.has_triple ^= is_triple;
        if is_triple
            || before.ends_with(opener) && rest.starts_with(opener)
            || before.ends_with(&triple[opener.len()..])
            || mark == b'\'' && (!prefixed || before.ends_with(['&', '<']))
        {
            return;
        }
        match quotation_len(rest.as_bytes(), mark, opener.len() - 1) {
            Some(len) => self.quotation_end = next + len,
            None => self.unpaired = true,
        }
    }
}

/// The length of a quotation after its opening `mark`, which had `escapes` backslashes.
fn quotation_len(rest: &[u8], mark: u8, escapes: usize) -> Option<usize> {
    let (mut backslashes, mut has_break, mut has_inner) = (0, false, false);
    for (at, &byte) in rest.iter().enumerate() {
        if at >= QUOTATION && (has_break || mark != b'"' || escapes > 0) {
            break;
        }
        let after = &rest[at + 1..];
        // A writer that escapes only some quotes may escape the closing one: `"word\"`.
        let ends_word = !has_inner
            && matches!(rest[..at - backslashes], [.., last] if last.is_ascii_alphanumeric() || b".])/".contains(&last))
            && !after.first().is_some_and(|next| next.is_ascii_alphanumeric() || *next == mark);
        match byte {
            b'\n' => return None,
            b'n' if backslashes % 2 == 1 => {
                has_break = true;
                if after.starts_with(b"  ") || after.starts_with(b"\\t") {
                    return None;
                }
            }
            _ if byte == mark
                && (backslashes <= escapes
                    || escapes == 0 && (backslashes % 2 == 0 || ends_word)) =>
            {
                // Past a line's end, a quote that a word follows opens the next quotation.
                let opens = after.first().is_some_and(u8::is_ascii_alphanumeric)
                    || matches!(
                        rest[..at - backslashes],
                        [.., b'(' | b'[' | b'='] | [.., b'=' | b',' | b':', b' ']
                    );
                return (!(has_break && opens)).then_some(at + 1);
            }
            _ => has_inner |= byte == mark,
        }
        backslashes = if byte == b'\\' { backslashes + 1 } else { 0 };
    }
    None
}

fn is_between_words(before: &str, after: &str) -> bool {
    before.ends_with(|c: char| c.is_alphanumeric() || ").,;>".contains(c))
        && before.bytes().rev().take(16).take_while(|byte| *byte != b'\\').any(|byte| byte == b' ')
        && after.starts_with(|c: char| c.is_alphanumeric() || "<|`".contains(c))
}

/// Whether `\\n` stands as a backslash at the end of a line does: after a space, or before an indent.
fn is_continuation(before: &str, after: &str, in_code: bool) -> bool {
    let (spaced, indented) = (before.ends_with(' '), starts_indented(after));
    if in_code { spaced && indented } else { spaced || indented }
}

fn starts_indented(line: &str) -> bool {
    line.starts_with("  ") || line.starts_with("\\t")
}

/// Whether the escape with `letter` stands where text has a line break or a tab, and code has none.
fn is_clear_break(before: &str, letter: char, after: &str) -> bool {
    let starts_line = before.is_empty() || ["\\n", "\\t"].iter().any(|end| before.ends_with(end));
    match letter {
        'r' => after.strip_prefix("\\n").is_some_and(|after| is_clear_break(before, 'n', after)),
        't' => {
            starts_line
                || before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric)
        }
        _ => {
            let before = before.strip_suffix("\\r").unwrap_or(before);
            let in_pattern = before.ends_with([' ', '^', '|'])
                || before.ends_with(['/', '(', '['])
                    && after.starts_with(['/', ')', ']', '|', '\\'])
                    && !after.starts_with("\\n")
                    && !after.starts_with("//")
                || after.starts_with(['+', '?', '|'])
                || after.starts_with('/') && !after[1..].starts_with(['/', '*']);
            starts_indented(after) || !in_pattern
        }
    }
}

fn is_latex(before: &str, rest: &str) -> bool {
    let word = rest.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    before.ends_with([' ', '$', '{', '=']) && LATEX.split(' ').any(|command| command == word)
}

/// Whether a string starts like a Windows path.
fn is_path(text: &str) -> bool {
    let drive =
        matches!(text.as_bytes(), [letter, b':', b'\\', ..] if letter.is_ascii_alphabetic());
    drive || text.starts_with(".\\") || text.starts_with("..\\")
}

fn json_escape_len(text: &str) -> Option<usize> {
    match scan::escape(text.as_bytes()) {
        Ok((rest, _)) => Some(text.len() - rest.len()),
        // A high surrogate at the very end has no partner to wait for.
        Err(error) => (error.is_incomplete() && text.len() >= 6).then_some(6),
    }
}

type Parsed<'a, T> = IResult<&'a str, T, ()>;

fn digits<'a>(
    min: usize,
    max: usize,
    radix: u32,
) -> impl Parser<&'a str, Output = u32, Error = ()> {
    take_while_m_n(min, max, move |c: char| c.is_digit(radix))
        .map_opt(move |digits| u32::from_str_radix(digits, radix).ok())
}

/// An escape of Python's, JavaScript's or Markdown's, and its character. One that joins lines has none.
fn foreign_escape(input: &str) -> Parsed<'_, Option<char>> {
    let code = alt((
        preceded(tag("\\U"), digits(8, 8, 16)),
        delimited(tag("\\u{"), digits(1, 6, 16), tag("}")),
    ));
    // JavaScript drops a backslash before any character that has no escape.
    let needless = anychar.map_opt(|c| {
        (matches!(c, '\'' | '`' | '_') || !c.is_ascii() && !c.is_whitespace()).then_some(c)
    });
    let character = alt((
        byte_escapes,
        code.map_opt(char::from_u32),
        rare_escape,
        preceded(tag("\\"), needless),
    ));
    alt((character.map(Some), value(None, (tag("\\"), opt(tag("\r")), tag("\n"))))).parse(input)
}

/// `\0`, `\033`, `\a` and `\v`, which are also how patterns, paths and LaTeX commands start.
fn rare_escape(input: &str) -> Parsed<'_, char> {
    let letter = one_of("av").map(|c| if c == 'a' { '\u{7}' } else { '\u{b}' });
    preceded(tag("\\"), alt((letter, digits(1, 3, 8).map_opt(char::from_u32)))).parse(input)
}

/// `\xc3\xa9` is bytes of UTF-8 to nginx, and `\xe9` a code point to Python.
fn byte_escapes(input: &str) -> Parsed<'_, char> {
    let byte = || preceded(tag("\\x"), digits(2, 2, 16)).map(|byte| byte as u8);
    let (rest, first) = byte().parse(input)?;
    let more = first.leading_ones().clamp(1, 4) as usize - 1;
    let push = |sofar: Vec<u8>, byte| [sofar, vec![byte]].concat();
    let bytes = fold_many_m_n(more, more, byte(), || vec![first], push);
    let utf8 = bytes.map_opt(|bytes| str::from_utf8(&bytes).ok()?.chars().next());
    opt(utf8).map(|decoded| decoded.unwrap_or(first.into())).parse(rest)
}
