//! Arguments in Python's syntax, `(a=4, b='x')`. Only the parentheses become braces: the mender
//! reads the rest.

use super::input::{Input, Progress};
use super::text_call::TextCall;

/// The text after the opening parenthesis.
#[derive(Clone, Debug, Default)]
pub(super) struct Keywords {
    /// How many more parentheses are open.
    depth: usize,
    /// What closes the string that is open.
    quote: Option<&'static str>,
    is_escaped: bool,
}

impl Keywords {
    pub(super) fn advance(&mut self, input: Input<'_>, call: &mut TextCall) -> Progress {
        let (bytes, mut len) = (input.rest.as_bytes(), 0);
        while let Some(byte) = bytes.get(len) {
            let rest = &bytes[len..];
            let mut step = 1;
            match (byte, self.quote) {
                _ if self.is_escaped => self.is_escaped = false,
                (b'\\', Some(_)) => self.is_escaped = true,
                (b'"' | b'\'', open) => {
                    let triple = if *byte == b'"' { "\"\"\"" } else { "'''" };
                    let may_grow = rest.len() < 3 && triple.as_bytes().starts_with(rest);
                    if may_grow && !input.is_last {
                        break;
                    }
                    let quote = open.unwrap_or(match rest.starts_with(triple.as_bytes()) {
                        true => triple,
                        false => &triple[..1],
                    });
                    if rest.starts_with(quote.as_bytes()) {
                        (self.quote, step) = (open.is_none().then_some(quote), quote.len());
                    }
                }
                (b'(', None) => self.depth += 1,
                (b')', None) if self.depth > 0 => self.depth -= 1,
                (b')', None) => {
                    call.is_closed = true;
                    break;
                }
                _ => {}
            }
            len += step;
        }
        let mut members = &input.rest[..len];
        if call.text.is_empty() {
            members = members.trim_start();
            call.push(if members.is_empty() { "" } else { "{" });
        }
        call.push(members);
        if call.is_closed && !call.text.is_empty() {
            call.push("}");
        }
        Progress {
            len: len + usize::from(call.is_closed),
            is_over: call.is_closed || input.is_last,
        }
    }
}
