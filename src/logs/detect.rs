//! Tells a pretty-printed or framed input by its start, which read line by line would be nothing but damage.

use super::join::is_framed;
use super::line::RECORD_SEPARATOR;
use super::options::Format;
use crate::encoding::{BOM, without_bom};

/// No more than this is looked at.
pub(super) const HEAD: usize = 64;

/// What `Auto` stands for in an input that starts with `head`, or nothing if more must be seen.
///
/// A first record that was cut after one byte is not mistaken, since the next is not indented.
pub(super) fn layout(head: &[u8]) -> Option<Format> {
    if is_framed(head)? {
        return Some(Format::DockerStream);
    }
    let undecided = (head.len() >= HEAD).then_some(Format::Auto);
    let head = &head[..head.len().min(HEAD)];
    if BOM.as_bytes().starts_with(head) {
        return undecided;
    }
    let head = without_bom(head).trim_ascii_start();
    let (format, rest) = match head {
        [] | [RECORD_SEPARATOR] => return undecided,
        [RECORD_SEPARATOR, b'{' | b'[', rest @ ..] => (Format::JsonSeq, rest),
        [b'{', rest @ ..] => (Format::Multiline, rest),
        [b'[', rest @ ..] => (Format::Array, rest),
        _ => return Some(Format::Auto),
    };
    let content = rest.trim_ascii_start();
    let gap = &rest[..rest.len() - content.len()];
    let indented = gap.contains(&b'\n') && matches!(gap, [.., b' ' | b'\t']);
    match (content.first(), format) {
        (None, _) => undecided,
        (Some(b'{'), Format::Array) | (Some(b'"'), Format::Multiline) | (_, Format::JsonSeq)
            if indented =>
        {
            Some(format)
        }
        _ => Some(Format::Auto),
    }
}
