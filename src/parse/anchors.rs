//! Where the tokens of a rewritten text were before.

/// Pairs of an offset in the new text and its offset in the old, in order. From each pair to the
/// next, and before the first, the two texts run alike.
#[derive(Clone, Debug, Default)]
pub(crate) struct Anchors(Vec<(usize, usize)>);

impl Anchors {
    /// Says that the new text from `new` on comes from `old`, whatever was said of it before.
    pub(crate) fn add(&mut self, new: usize, old: usize) {
        while self.0.pop_if(|last| last.0 >= new).is_some() {}
        if self.origin(new) != old {
            self.0.push((new, old));
        }
    }

    /// The offset in the old text of the token at `new`.
    pub(crate) fn origin(&self, new: usize) -> usize {
        let before = &self.0[..self.0.partition_point(|anchor| anchor.0 <= new)];
        before.last().map_or(new, |anchor| anchor.1 + (new - anchor.0))
    }
}
