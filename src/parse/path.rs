//! Turns the machine's frames into JSON Pointers, which is only done when one is asked for.

use super::machine::{Container, Frame};
use crate::json::pointer;

impl Frame {
    /// Extends `path` by this frame's child, and says whether that surely needs no escapes in JSON.
    /// In an object, `text` starts with the child's key. If that key was cut, this adds nothing.
    #[inline(always)]
    pub(crate) fn push_to(&self, path: &mut String, text: &str) -> Option<bool> {
        match self.container {
            Container::Array => {
                pointer::push_index(path, self.index);
                Some(true)
            }
            Container::Object => pointer::push_quoted_key(path, text),
        }
    }
}
