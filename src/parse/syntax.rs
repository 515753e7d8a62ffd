//! Which repairs are allowed, and the limits.

use super::kind::RepairKind;
use crate::error::Error;

/// The options that decide how bytes are read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Syntax {
    pub(crate) max_depth: usize,
    pub(crate) max_size: usize,
    /// The bits of the families that are switched off.
    pub(crate) refused: u8,
    pub(crate) ignore_final_newline: bool,
    /// Whether the mender records where each token was in the input.
    pub(crate) keeps_anchors: bool,
}

impl Syntax {
    #[inline]
    pub(crate) fn permit(&self, kind: RepairKind, offset: usize) -> Result<(), Error> {
        let family = kind.family();
        if self.refused & family.bit() == 0 {
            return Ok(());
        }
        Err(Error::syntax(offset, format_args!("{family} repairs are off, but `{kind}` is needed")))
    }
}
