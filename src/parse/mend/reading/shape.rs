//! What a string's text so far says about the quote that comes next: is a quotation or a bracket open?

use super::costs::{self, Cost};
use crate::parse::mend::lookahead::Quote;

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::parse::mend) struct Shape {
    /// A quotation in the string's own quotes is open on this line.
    pub(in crate::parse::mend) quoting: bool,
    /// So is one in other double quotes.
    pub(in crate::parse::mend) quoting_other: bool,
    /// The brackets that this line has opened and not closed.
    brackets: u8,
    fenced: bool,
    /// The braces that the whole string has opened and not closed, in quotations too.
    braces: u8,
    /// It has had a quotation with a colon after it, since its braces last closed.
    pub(super) has_members: bool,
    /// The last character, and how many times it came in a row.
    last: Option<char>,
    repeats: u8,
    /// That is a word of one letter which can start a quotation, as in Python's `b""`.
    after_prefix: bool,
    /// The last character of this line that is not a space.
    last_solid: Option<char>,
    /// A backslash has begun an escape.
    pub(in crate::parse::mend) escaped: bool,
}

/// The text on either side of a quote.
#[derive(Clone, Copy)]
pub(in crate::parse::mend) struct Flank {
    pub(in crate::parse::mend) next: Option<char>,
    /// How many of the same quote follow, up to two.
    pub(in crate::parse::mend) more_quotes: u8,
}

impl Shape {
    /// Follows `source`, the string's text as it was spelled. A quote comes after it.
    pub(in crate::parse::mend) fn follow(&mut self, source: &str, own: Quote) {
        let mut chars = source.chars().peekable();
        while let Some(c) = chars.next() {
            self.take(c, Some(chars.peek().copied().unwrap_or('"')), own);
        }
    }

    pub(in crate::parse::mend) fn take(&mut self, mut c: char, next: Option<char>, own: Quote) {
        let escaped = std::mem::take(&mut self.escaped);
        if escaped {
            c = match c {
                // In code, many a quotation ends in `\n`.
                'n' if self.quoting && matches!(next, Some('"' | '\'' | '\\')) => '.',
                'n' => '\n',
                't' | 'r' => '\t',
                _ => c,
            };
        } else if c == '\\' {
            return self.escaped = true;
        }
        let repeats = if self.last == Some(c) { self.repeats.saturating_add(1) } else { 1 };
        match c {
            '{' => self.braces = self.braces.saturating_add(1),
            '}' => {
                self.has_members &= self.braces != 1;
                self.braces = self.braces.saturating_sub(1);
            }
            _ => {}
        }
        match (c, Quote::of(c)) {
            ('\n', _) => {
                (self.quoting, self.quoting_other, self.brackets, self.last_solid) =
                    (false, false, 0, None)
            }
            ('(' | '[' | '{', _) if !self.quoting => {
                self.brackets = self.brackets.saturating_add(1)
            }
            (')' | ']' | '}', _) if !self.quoting => {
                self.brackets = self.brackets.saturating_sub(1)
            }
            (_, Some(quote)) if quote == own => {
                self.has_members |= self.quoting && next == Some(':');
                if !self.is_apostrophe(next, own) {
                    self.quoting = repeats != 3 && !self.quoting && !self.is_unpaired(next);
                }
            }
            ('`', _) => self.fenced ^= repeats == 3,
            (_, Some(Quote::Double | Quote::CurlyDouble | Quote::Fullwidth)) => {
                self.quoting_other ^= !escaped
            }
            _ => {}
        }
        self.after_prefix = matches!(c, 'b' | 'f' | 'r' | 'u') && !self.after_word();
        (self.last, self.repeats) = (Some(c), repeats);
        if !c.is_whitespace() {
            self.last_solid = Some(c);
        }
    }

    fn after_word(&self) -> bool {
        self.last.is_some_and(char::is_alphanumeric)
    }

    fn is_apostrophe(&self, next: Option<char>, own: Quote) -> bool {
        matches!(own, Quote::Single | Quote::CurlySingle)
            && self.after_word()
            && next.is_some_and(char::is_alphabetic)
    }

    /// Whether a quote here stands as the end of a quotation does.
    fn is_unpaired(&self, next: Option<char>) -> bool {
        let ends_before = |marks: &str| next.is_none_or(|next| marks.contains(next));
        match self.last {
            Some('\n') => ends_before(",}]"),
            _ if self.after_prefix && next == Some('"') => false,
            Some(last) if last.is_alphanumeric() || ".!?;)]}>\"'`".contains(last) => {
                ends_before(" \t\r\n,.;:=)]}>\"'\\")
            }
            _ => false,
        }
    }

    /// What it costs to take a quote here as text.
    pub(in crate::parse::mend) fn inner_cost(
        &self,
        Flank { next, more_quotes }: Flank,
        own: Quote,
    ) -> Cost {
        let earlier = if self.last.and_then(Quote::of) == Some(own) { self.repeats } else { 0 };
        let before_structure = next.is_some_and(|next| ",:}]".contains(next));
        let is_triple = earlier < 3 && earlier + more_quotes >= 2;
        match (self.quoting, next) {
            _ if is_triple || self.is_apostrophe(next, own) => 0,
            (true, Some(':')) if !self.has_members => costs::HOLDS_MEMBERS,
            (true, Some(next)) if next.is_ascii_alphanumeric() => costs::ENDS_BEFORE_WORD,
            (true, _) => 0,
            (false, Some('"')) if self.after_prefix => 0,
            _ if self.is_unpaired(next) && before_structure => {
                costs::UNPAIRED + costs::BEFORE_STRUCTURE
            }
            _ if self.is_unpaired(next) => costs::UNPAIRED,
            _ if before_structure || self.last.is_some_and(|last| last.is_ascii_alphanumeric()) => {
                costs::ODD_START
            }
            _ => 0,
        }
    }

    /// What it costs to end the string here.
    pub(in crate::parse::mend) fn end_cost(&self) -> Cost {
        let awaits_operand = self.last_solid.is_some_and(|last| "=([{,".contains(last));
        let signs = [
            (self.quoting, costs::OPEN_QUOTATION),
            (self.brackets > 0, costs::OPEN_BRACKET),
            (awaits_operand, costs::AWAITS_OPERAND),
            (!awaits_operand && self.last == Some(' '), costs::ENDS_IN_SPACE),
        ];
        let cost: Cost = signs.iter().map(|(shows, cost)| if *shows { *cost } else { 0 }).sum();
        cost.min(costs::UNFINISHED)
    }

    /// Whether the string has opened a Markdown fence and not closed it.
    pub(super) fn is_fenced(&self) -> bool {
        self.fenced
    }
}

/// Whether a key, as it was spelled, reads as text that stood between two quotations: `, ` or `-v\", \"`.
pub(in crate::parse::mend) fn is_odd_key(key: &str) -> bool {
    let escapes = |pair: &[u8]| matches!(pair, [b'\\', b'n' | b'"'] | [b'\n', _] | [_, b'\n']);
    key.bytes().next().is_some_and(starts_oddly) || key.as_bytes().windows(2).any(escapes)
}

#[inline]
pub(in crate::parse::mend) fn starts_oddly(byte: u8) -> bool {
    matches!(byte, b' ' | b',' | b':' | b';' | b'=' | b')' | b']' | b'}')
}
