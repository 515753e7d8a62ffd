//! A rough count of nesting, for text that is too damaged or too long to give to the parser.

use super::string::after_string;
use crate::scan::string_run;

/// The depth of brackets outside strings.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Brackets {
    pub(crate) depth: usize,
    pub(crate) in_string: bool,
    escaped: bool,
}

impl Brackets {
    pub(crate) fn inside(depth: usize) -> Self {
        Self { depth, ..Self::default() }
    }

    #[inline]
    pub(crate) fn take(&mut self, byte: u8) {
        match byte {
            _ if self.escaped => self.escaped = false,
            b'"' => self.in_string = !self.in_string,
            b'\\' => self.escaped = self.in_string,
            _ if self.in_string => {}
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
    }

    /// Takes `bytes` up to the closer of the outermost container, and gives how many that is.
    pub(crate) fn end_in(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut rest = bytes;
        loop {
            if self.in_string && !self.escaped {
                rest = string_run(rest).ok()?.0;
            }
            let byte;
            (byte, rest) = rest.split_first()?;
            self.take(*byte);
            if self.depth == 0 && !self.in_string && matches!(byte, b'}' | b']') {
                return Some(bytes.len() - rest.len());
            }
        }
    }
}

/// Steps over the rest of a container's child, and gives the text after the comma that ends it.
#[inline]
pub(crate) fn after_comma(text: &str) -> Option<&str> {
    let (mut brackets, mut rest) = (Brackets::default(), text.as_bytes());
    loop {
        rest = match rest.split_first()? {
            (b'"', after) => after_string(after)?,
            (b',', after) if brackets.depth == 0 => return text.get(text.len() - after.len()..),
            (byte, after) => {
                brackets.take(*byte);
                after
            }
        };
    }
}
