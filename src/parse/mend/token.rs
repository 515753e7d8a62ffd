//! The loose tokens of malformed text, as nom streaming parsers. They decide nothing.

use super::boundary::boundary;
use super::literal::is_scalar;
use super::lookahead::{
    Gap, Quote, before, comment_start, ellipsis, escaped_blank, is_blank, is_newline, name, one_of,
    quote_mark, text_while, through,
};
use super::window::{Lookahead, Miss, Peeked, Window, satisfy};
use crate::parse::kind::RepairKind as Kind;
use crate::parse::machine::Container;
use crate::parse::marker::GEMMA_QUOTE;
use crate::parse::omission::{self, Omission, is_decoration};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::streaming::tag;
use nom::combinator::{opt, peek, recognize, value, verify};
use nom::sequence::{preceded, terminated};

/// How a string is delimited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    Plain(Quote),
    /// By a run of marks: `\"`, `""`, or Python's three.
    Run(&'static str),
}

pub(super) const DOUBLE: Style = Style::Plain(Quote::Double);
pub(super) const ESCAPED: Style = Style::Run("\\\"");
pub(super) const GEMMA: Style = Style::Run(GEMMA_QUOTE);

impl Style {
    /// The repair that makes such a string JSON's.
    pub(super) fn repair(self) -> Option<Kind> {
        Some(match self {
            DOUBLE => return None,
            Self::Plain(quote) if quote.is_typographic() => Kind::CurlyQuotes,
            Self::Plain(_) | Self::Run("'''") => Kind::SingleQuotes,
            GEMMA => Kind::Tag,
            Self::Run(_) => Kind::EscapedQuotes,
        })
    }

    /// Whether `c` is a quote that can end a string of this style alone.
    pub(super) fn ends_at(self, c: char) -> bool {
        match self {
            Self::Plain(own) => Quote::of(c) == Some(own),
            Self::Run(marks) => marks == "'''" && c == '\'',
        }
    }

    /// The quotes that its text would have to escape.
    pub(super) fn quote(self) -> Quote {
        match self {
            Self::Plain(quote) => quote,
            Self::Run("'''") => Quote::Single,
            Self::Run(_) => Quote::Double,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Comma,
    Colon,
    Open(Container),
    Close(Container),
    OpenParen,
    CloseParen,
    /// `;` or `，`
    Semicolon,
    /// `=`, `=>` or `：`
    Equals,
    /// The start of a string.
    Quote(Style),
    /// A number or a literal, in any language's spelling.
    Scalar,
    Name,
    /// A whole comment, and whether a string could end in it.
    Comment {
        may_end_string: bool,
    },
    /// `\n`, spelled with a backslash.
    EscapedBlank,
    /// An ellipsis or a notice.
    Omission,
    /// A fence or tag that shows that the producer finished.
    FrameEnd,
    /// Any other character.
    Symbol,
}

impl Token {
    pub(super) fn starts_item(self) -> bool {
        matches!(self, Self::Quote(_) | Self::Scalar | Self::Name | Self::Open(_) | Self::OpenParen)
    }

    pub(super) fn may_be_stray(self) -> bool {
        !matches!(self, Self::Comma | Self::Colon | Self::Close(_) | Self::Quote(_))
    }
}

/// Any whitespace, without comments.
pub(super) fn gap(input: Window<'_>) -> Peeked<'_, Gap> {
    let gap =
        |run: &str| Gap { space: !run.is_empty(), newline: run.contains(is_newline), comma: false };
    text_while(is_blank).map(gap).parse(input)
}

/// The next token. `fenced` says that a fence is open, and `value_can_come` that `#fff` is no comment.
pub(super) fn token<'a>(fenced: bool, value_can_come: bool) -> impl Lookahead<'a, Token> {
    move |input: Window<'a>| {
        let (rest, c) = satisfy(|_| true).parse(input)?;
        let word = name.map(|word| if is_scalar(word) { Token::Scalar } else { Token::Name });
        let mark = match c {
            ',' => Token::Comma,
            ':' => Token::Colon,
            '{' => Token::Open(Container::Object),
            '}' => Token::Close(Container::Object),
            ']' => Token::Close(Container::Array),
            ')' => Token::CloseParen,
            ';' | '，' => Token::Semicolon,
            '=' | '：' => return value(Token::Equals, opt(tag(">"))).parse(rest),
            '"' => Token::Quote(DOUBLE),
            _ if c.is_alphanumeric() => return { word }.parse(input),
            _ => {
                let frame = verify(|input| boundary(input, fenced, true), |found| found.closes());
                return alt((
                    value(Token::Omission, alt((notice.map(drop), ellipsis))),
                    value(Token::Open(Container::Array), tag("[")),
                    value(Token::OpenParen, tag("(")),
                    value(Token::FrameEnd, frame),
                    comment(value_can_come),
                    value(Token::EscapedBlank, escaped_blank),
                    opening.map(Token::Quote),
                    word,
                    move |_| Ok((rest, Token::Symbol)),
                ))
                .parse(input);
            }
        };
        Ok((rest, mark))
    }
}

fn comment<'a>(value_can_come: bool) -> impl Lookahead<'a, Token> {
    let body = |end| {
        move |input| match end {
            "\n" => recognize(text_while(|c| !is_newline(c))).parse(input),
            _ => recognize(through(end)).parse(input),
        }
    };
    let token = |body: Window<'_>| Token::Comment { may_end_string: may_end_string(body.rest) };
    comment_start(value_can_come).flat_map(body).map(token)
}

/// Whether removed `text` has a quote that could end a string: an odd one, or one before a brace.
pub(super) fn may_end_string(text: &str) -> bool {
    has_odd_quote(text) || text.contains("\"}") || text.contains('"') && text.contains("\\n")
}

/// In removed text, such a quote may belong to a string, if an earlier one was misread.
pub(super) fn has_odd_quote(text: &str) -> bool {
    text.bytes().filter(|byte| *byte == b'"').count() % 2 == 1
}

/// What opens a string: any quote, `\"`, Python's three single quotes, or Gemma's token.
pub(super) fn opening(input: Window<'_>) -> Peeked<'_, Style> {
    // Measured: most calls see a letter or a digit.
    if input.starts_with(|byte| byte.is_ascii_alphanumeric()) {
        return Err(nom::Err::Error(Miss::Other));
    }
    let triple = value(Style::Run("'''"), tag("'''"));
    let runs = alt((value(ESCAPED, tag("\\\"")), triple, value(GEMMA, tag(GEMMA_QUOTE))));
    alt((runs, quote_mark.map(Style::Plain))).parse(input)
}

/// The words that go with an ellipsis, as in `... 98 more items` or `...rest`.
pub(super) fn remark(input: Window<'_>) -> Peeked<'_, &str> {
    let words = text_while(|c| c.is_alphanumeric() || " _-.()".contains(c));
    let words =
        verify(words, |text: &str| text.contains(char::is_alphabetic) && !is_scalar(text.trim()));
    terminated(words, peek(before(",}]\r\n"))).parse(input)
}

/// The rest of what Node prints for a value that it does not show, after the `[`: `Object]`.
pub(super) fn placeholder(input: Window<'_>) -> Peeked<'_, &str> {
    let inside = text_while(|c| c.is_alphanumeric() || " :*()_$/".contains(c));
    terminated(verify(inside, omission::is_placeholder), tag("]")).parse(input)
}

/// The rest of a notice, after its opening bracket: `output truncated] ...`.
pub(super) fn notice_rest(input: Window<'_>) -> Peeked<'_, Omission> {
    let words = text_while(omission::is_notice_char).map_opt(omission::in_notice);
    terminated(words, (one_of("])>"), text_while(is_decoration))).parse(input)
}

/// A notice that text was removed: `[truncated]`, `... (12 lines omitted) ...`, `*[cut to fit]*`.
pub(super) fn notice(input: Window<'_>) -> Peeked<'_, Omission> {
    preceded((text_while(is_decoration), one_of("[(<")), notice_rest).parse(input)
}
