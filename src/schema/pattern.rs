//! Rewrites the loose forms of a JavaScript regular expression in its strict syntax.
//!
//! Schemas are mostly made from JavaScript, which without the `u` flag takes `[\w-.]`, a bare `{`
//! and needless escapes (ECMA-262, annex B). Validators take only the strict syntax. A pattern that
//! is strict already keeps its meaning.
//!
//! `\A`, `\z` and `\Z` are anchors. Unlike JavaScript's, `\b` treats letters beyond ASCII as word
//! characters, and a pattern with half of a surrogate pair is refused.

use nom::branch::alt;
use nom::bytes::complete::{tag, take_until, take_while_m_n};
use nom::character::complete::{anychar, char, digit0, digit1, none_of, one_of, satisfy};
use nom::combinator::{opt, peek, recognize, value};
use nom::multi::fold_many0;
use nom::sequence::{delimited, preceded};
use nom::{IResult, Parser};

type Parsed<'a, T = String> = IResult<&'a str, T, ()>;

pub(super) fn strict(pattern: &str) -> String {
    let item = alt((
        value(r"[\s\S]".to_owned(), tag("[^]")),
        value(r"[^\s\S]".to_owned(), tag("[]")),
        class,
        // JavaScript would read `\A`, `\z` and `\Z` as letters, but their author meant anchors.
        value(r"\z".to_owned(), tag(r"\Z")),
        recognize((char('\\'), one_of("AzbB123456789"))).map(String::from),
        recognize((tag(r"\k<"), take_until(">"))).map(String::from),
        escape,
        recognize((char('{'), digit1, opt((char(','), digit0)), char('}'))).map(String::from),
        one_of("{}]").map(|c| format!("\\{c}")),
        none_of("[").map(String::from),
    ));
    // What is left is an unclosed class, for the validator to refuse.
    joined(item).parse(pattern).map_or(pattern.into(), |(rest, items)| items + rest)
}

/// `[\w-.]`. A hyphen beside `\w` or another set cannot make a range, and so stands for itself.
fn class(input: &str) -> Parsed<'_> {
    let set = || (char('\\'), one_of("dDsSwW"));
    let item = alt((
        (recognize(set()), char('-')).map(|(set, _)| format!("{set}\\-")),
        value(r"\-".to_owned(), (char('-'), peek(set()))),
        tag(r"\b").map(String::from),
        escape,
        none_of("]").map(String::from),
    ));
    let items = delimited(char('['), joined(item), char(']'));
    items.map(|items| format!("[{items}]")).parse(input)
}

/// An escape with a meaning is kept, and any other is the character after the backslash.
fn escape(input: &str) -> Parsed<'_> {
    let meaningful = alt((
        recognize((one_of("pPux"), char('{'), take_until("}"), char('}'))),
        recognize((one_of("pP"), one_of("LMNPSZC"))),
        recognize((char('u'), hex(4))),
        recognize((char('U'), hex(8))),
        recognize((char('x'), hex(2))),
        recognize((char('c'), satisfy(|c| c.is_ascii_alphabetic()))),
        recognize(one_of("dDsSwWfnrtv0")),
        // The validator's engine takes `\<` and `\>` for the ends of a word.
        recognize(satisfy(|c| c == ' ' || c.is_ascii_punctuation() && c != '<' && c != '>')),
    ));
    let kept = meaningful.map(|rest| format!("\\{rest}"));
    let letter = anychar.map(String::from);
    preceded(char('\\'), alt((surrogates, octal, kept, letter))).parse(input)
}

/// `ud83d\ude00`, as the one character that it is.
fn surrogates(input: &str) -> Parsed<'_> {
    let unit = || preceded(char('u'), hex(4)).map_opt(|hex| u16::from_str_radix(hex, 16).ok());
    let pair = (unit(), char('\\'), unit()).map_opt(|(high, _, low)| {
        char::decode_utf16([high, low]).next()?.ok().filter(|c| c.len_utf16() == 2)
    });
    pair.map(String::from).parse(input)
}

/// `012`, as `\x0a`.
fn octal(input: &str) -> Parsed<'_> {
    let digits = preceded(char('0'), take_while_m_n(1, 2, |c: char| c.is_digit(8)));
    let code = digits.map_opt(|digits| u8::from_str_radix(digits, 8).ok());
    code.map(|code| format!("\\x{code:02x}")).parse(input)
}

fn hex<'a>(count: usize) -> impl Fn(&'a str) -> Parsed<'a, &'a str> {
    move |input| take_while_m_n(count, count, |c: char| c.is_ascii_hexdigit())(input)
}

fn joined<'a>(
    item: impl Parser<&'a str, Output = String, Error = ()>,
) -> impl Parser<&'a str, Output = String, Error = ()> {
    fold_many0(item, String::new, |all, item| all + &item)
}
