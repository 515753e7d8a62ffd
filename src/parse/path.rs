//! Turns the machine's frames into JSON Pointers, which is only done when one is asked for.

use super::{Container, Frame};
use crate::json::{pointer, quoted_len};

impl Frame {
    /// Extends `path` by this frame's child. In an object, `text` starts with the child's key. If
    /// that key was cut, this adds nothing and returns `false`.
    #[inline]
    pub(crate) fn push_to(&self, path: &mut String, text: &str) -> bool {
        match self.container {
            Container::Array => pointer::push_index(path, self.index),
            Container::Object => match quoted_len(text) {
                Some(len) => pointer::push_quoted_key(path, &text[1..len - 1]),
                None => return false,
            },
        }
        true
    }
}
