//! Valid JSON with a line for each member and element.

use super::quoted_len;

/// Text that is valid JSON already, to be written with this many spaces for each level. Strings and
/// numbers keep their spelling, and an empty container stays on its line.
pub(crate) struct Indented<'a>(pub(crate) &'a str, pub(crate) usize);

impl Indented<'_> {
    /// Calls `drain` after each token, since deep nesting makes the output thousands of times longer.
    pub(crate) fn write_in_parts<E>(
        &self,
        out: &mut String,
        mut drain: impl FnMut(&mut String) -> Result<(), E>,
    ) -> Result<(), E> {
        let Self(mut rest, width) = *self;
        let new_line = |out: &mut String, depth: usize| {
            out.push('\n');
            out.extend(std::iter::repeat_n(' ', depth * width));
        };
        let (mut depth, mut previous) = (0, b' ');
        while let Some(&first) = rest.as_bytes().first() {
            let token;
            (token, rest) = rest.split_at(quoted_len(rest).unwrap_or(1));
            if first.is_ascii_whitespace() {
                continue;
            }
            let (has_opened, closes) =
                (matches!(previous, b'[' | b'{'), matches!(first, b']' | b'}'));
            depth = depth + usize::from(has_opened) - usize::from(closes);
            if has_opened != closes || previous == b',' {
                new_line(out, depth);
            } else if previous == b':' {
                out.push(' ');
            }
            out.push_str(token);
            previous = first;
            drain(out)?;
        }
        Ok(())
    }
}
