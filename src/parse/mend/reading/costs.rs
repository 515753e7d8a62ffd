//! What each kind of damage costs. The likelier it is, the less. Only sums and differences matter.

use crate::parse::kind::RepairKind as Kind;
use crate::parse::machine::Container;
use crate::parse::mend::token::{Style, Token};

pub(in crate::parse::mend) type Cost = i32;

/// A rival that costs at most this much more than the cheapest reading makes that a guess.
pub(in crate::parse::mend) const MARGIN: Cost = 5;
/// Odd text in well-formed strings counts in full for the choice, but only this much against a rival.
/// A string may hold anything, so `["(" ")"]` may lack a comma, however much it looks like `(" ")`.
pub(super) const TRUSTED_ODDNESS: Cost = 4;
/// A reading that falls this far behind is given up.
pub(super) const BEAM: Cost = 14;
/// A repair that costs this much is a guess even with no rival.
pub(in crate::parse::mend) const UNLIKELY: Cost = 8;
/// An earlier string is in doubt if going on costs at most this much more than ending did, when the
/// text after it needs a repair, or a guess.
pub(in crate::parse::mend) const DOUBT_AFTER_REPAIR: Cost = 8;
pub(in crate::parse::mend) const DOUBT_AFTER_GUESS: Cost = 21;

/// What a row does where its token does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::parse::mend) enum Edit {
    /// Adds JSON before the token.
    Insert(&'static str),
    Replace(&'static str),
    Remove,
    /// Removes the token, a comma, unless that would give a member the next key as its value.
    RemoveComma,
    /// Removes the token, a quote, if it touches the one that closed a string.
    RemoveQuote,
    /// Closes containers until the token, a closer, fits.
    InsertClosers,
    /// Takes the token, a closer, for the one that fits.
    ReplaceCloser,
    /// Adds JSON before the last string, which that makes a key.
    BeforeKey(&'static str),
}

/// One way to get past a token that does not fit. It applies only where the grammar allows its edit.
#[derive(Debug)]
pub(in crate::parse::mend) struct Row {
    pub(super) on: fn(Token) -> bool,
    pub(in crate::parse::mend) edit: Edit,
    pub(in crate::parse::mend) kind: Kind,
    pub(super) price: Price,
}

/// What damage costs at first, and once the writer has done it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Price(Cost, Cost);

/// The repairs between tokens. Of two readings that cost the same, the earlier row wins.
#[rustfmt::skip]
pub(super) static ROWS: [Row; 16] = {
    use Edit::*;
    use Token::*;
    const fn row(on: fn(Token) -> bool, edit: Edit, kind: Kind, first: Cost, again: Cost) -> Row {
        Row { on, edit, kind, price: Price(first, again) }
    }
    [
        row(Token::starts_item,               Insert(","),     Kind::MissingComma,      4,  3),
        row(Token::starts_item,               Insert(":"),     Kind::MissingColon,      4,  4),
        row(|t| t == Comma,                   RemoveComma,     Kind::ExtraComma,        4,  4),
        row(|t| t == Comma,                   Insert("null"),  Kind::MissingValue,      6,  6),
        row(|t| t == Comma,                   Insert(":null"), Kind::MissingValue,      9,  9),
        row(|t| t == Semicolon,               Replace(","),    Kind::WrongSeparator,    3,  2),
        row(|t| t == Equals,                  Replace(":"),    Kind::WrongSeparator,    3,  2),
        row(|t| matches!(t, Close(_)),        InsertClosers,   Kind::MissingCloser,     6,  6),
        row(|t| matches!(t, Close(_)),        ReplaceCloser,   Kind::MismatchedCloser,  6,  6),
        row(|t| matches!(t, Close(_)),        Remove,          Kind::ExtraCloser,       6,  6),
        row(|t| t == Open(Container::Object), Insert("},"),    Kind::MissingCloser,     8,  8),
        row(|t| t == Colon,                   BeforeKey("],"), Kind::MissingCloser,     9,  9),
        row(|t| t == Colon,                   BeforeKey("{"),  Kind::MissingOpener,     9,  9),
        row(Token::may_be_stray,              Remove,          Kind::StrayText,        11, 11),
        row(|t| matches!(t, Colon | Comma),   Remove,          Kind::StrayText,        13, 13),
        row(|t| matches!(t, Quote(_)),        RemoveQuote,     Kind::StrayText,        12, 12),
    ]
};

// Tokens that fit, but are not JSON.
pub(super) const OTHER_QUOTES: Price = Price(4, 0);
pub(super) const BARE_KEY: Price = Price(4, 0);
pub(super) const BARE_VALUE: Price = Price(6, 1);
pub(super) const PARENTHESIS: Price = Price(5, 0);
/// Each further token of a bare word or of stray text.
pub(super) const WORD_GOES_ON: Cost = 2;
/// A closing quote after a bare word.
pub(super) const QUOTE_AFTER_WORD: Cost = 4;
pub(super) const COMMENT: Cost = 1;
pub(super) const OMISSION: Cost = 2;
pub(super) const ESCAPED_BLANK: Cost = 5;
pub(super) const TRAILING_COMMA: Cost = 1;
pub(super) const MISSING_VALUE: Cost = 6;
/// Added where a word, a string or a comment touches the token before it.
pub(super) const TOUCHING: Cost = 4;
/// Added for a comment that holds what could be the end of a string.
pub(super) const QUOTE_IN_COMMENT: Cost = 8;
/// Taken off a missing comma at the end of a line.
pub(super) const AT_LINE_END: Cost = 2;

// Quotes and line breaks that are taken as a string's text.
/// Paid once for a string.
pub(super) const UNESCAPED_QUOTES: Price = Price(7, 3);
/// Added to that in a key.
pub(super) const QUOTES_IN_KEY: Cost = 4;
/// Paid once for a string.
pub(super) const RAW_LINES: Price = Price(3, 1);
/// Paid once for a string: a quotation with a colon after it, as a key has.
pub(super) const HOLDS_MEMBERS: Cost = 3;
/// A comma and a key follow it, and it does not end a value among members that the string holds.
pub(super) const BEFORE_MEMBER: Cost = 7;
/// It ends a word, and no quotation is open: `5" tall`.
pub(in crate::parse::mend) const UNPAIRED: Cost = 5;
/// Added to that if a comma, colon or closer follows.
pub(super) const BEFORE_STRUCTURE: Cost = 3;
/// It ends a quotation, but a word touches it: `"a "b`.
pub(super) const ENDS_BEFORE_WORD: Cost = 6;
/// It starts a quotation after a letter or before punctuation: `f"a"`, `(",")`.
pub(super) const ODD_START: Cost = 2;
/// It is escaped or of another kind, and a comma, colon or closer follows it.
pub(super) const OTHER_INNER_QUOTE: Cost = 1;

// Quotes that are taken as a string's end, by the text before them.
pub(super) const OPEN_QUOTATION: Cost = 6;
pub(super) const OPEN_BRACKET: Cost = 3;
/// The text ends where a quotation would start: `s = `, `print(`.
pub(super) const AWAITS_OPERAND: Cost = 3;
pub(super) const ENDS_IN_SPACE: Cost = 2;
/// The most that those add up to, since a string may hold any part of a file.
pub(super) const UNFINISHED: Cost = 8;
/// The same for a string ahead that has no unescaped quote, which the machine will simply close.
pub(super) const UNFINISHED_AHEAD: Cost = 3;
/// A key that reads as text between two quotations: `", "`.
pub(in crate::parse::mend) const ODD_KEY: Cost = 6;
pub(super) const OTHER_CLOSING_QUOTE: Cost = 6;
/// The backslash before it was text: `"C:\dir\"`.
pub(super) const ESCAPED_CLOSING_QUOTE: Cost = 3;
pub(super) const CONCATENATION: Cost = 2;
/// The string lacks its closing quote, and this one opens the next.
pub(super) const MISSING_QUOTE: Cost = 8;
/// The string's opening quote was one too many.
pub(super) const STRAY_QUOTE: Cost = 12;

// The end of the value.
pub(super) const EXTRA_CLOSER: Cost = 6;
pub(super) const CUT: Cost = 5;
pub(super) const CUT_IN_STRING: Cost = 9;
/// A closing fence or tag, where containers are open.
pub(in crate::parse::mend) const EARLY_FRAME: Cost = 3;
/// Text after the value: on a later line, or on its own.
pub(in crate::parse::mend) const PROSE_BELOW: Cost = 1;
pub(in crate::parse::mend) const PROSE_BESIDE: Cost = 3;
/// If such text and the end of the string before it cost this much, the two may be one string.
pub(in crate::parse::mend) const DOUBTFUL_PROSE: Cost = 4;
/// Text after the value that looks like more of it.
pub(super) const CONTINUATION: Cost = 10;

/// What a string's first unescaped quote costs a writer with these `habits`.
pub(in crate::parse::mend) fn first_raw_quote(mut habits: Habits) -> Cost {
    habits.pay(Kind::InnerQuote, UNESCAPED_QUOTES)
}

/// The kinds of repair that a writer has needed so far.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::parse::mend) struct Habits(u64);

impl Habits {
    #[inline]
    pub(in crate::parse::mend) fn add(&mut self, kind: Kind) {
        self.0 |= 1 << kind as u8;
    }

    #[inline]
    pub(in crate::parse::mend) fn has(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u8 != 0
    }

    /// What damage of `kind` costs now. It becomes a habit.
    pub(super) fn pay(&mut self, kind: Kind, Price(first, again): Price) -> Cost {
        let cost = if self.has(kind) { again } else { first };
        self.add(kind);
        cost
    }

    pub(super) fn pay_for_quotes(&mut self, style: Style) -> Cost {
        style.repair().map_or(0, |kind| self.pay(kind, OTHER_QUOTES))
    }
}

const _: () = assert!(Kind::ALL.len() <= u64::BITS as usize);
