//! Tells the repairs that respell an input from those that leave some of its content out.

use super::kind::RepairKind;

/// Whether `text` is more than spacing and punctuation, which a value can do without.
#[inline]
pub(crate) fn has_content(text: &[u8]) -> bool {
    text.iter().any(|byte| *byte > b' ' && !br#"{}[](),:;="'`\"#.contains(byte))
}

impl RepairKind {
    /// Whether the output lacks something of the input after this repair, which `removed` that text.
    #[inline(always)]
    pub(crate) fn drops_content(self, removed: &str, is_guess: bool) -> bool {
        match self {
            Self::Comment
            | Self::Prose
            | Self::Reasoning
            | Self::Continuation
            | Self::Tag
            | Self::RepeatedValue
            | Self::OtherValue
            | Self::Ellipsis
            | Self::NotFinite => true,
            Self::StrayText | Self::Wrapper => has_content(removed.as_bytes()),
            // The real characters are not known, and the bytes that would tell are gone.
            Self::InvalidUtf8 | Self::Utf16 => is_guess,
            // Such text may be YAML, whose nesting is in indentation that the mender does not read.
            Self::MissingOpener => true,
            _ => false,
        }
    }
}
