//! A rough count of nesting, for text that is too damaged or too long to give to the parser.

/// The depth of brackets outside strings.
#[derive(Default)]
pub(super) struct Brackets {
    pub(super) depth: usize,
    pub(super) in_string: bool,
    escaped: bool,
}

impl Brackets {
    pub(super) fn inside(depth: usize) -> Self {
        Self { depth, ..Self::default() }
    }

    #[inline]
    pub(super) fn take(&mut self, byte: u8) {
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
}
