//! What the input has and a recovery's JSON lacks, which matters if the input is to be replaced.

use super::Recovery;
use crate::parse::{RepairKind, has_content};

impl Recovery {
    /// The kind of a repair that left out some content, such as a comment.
    pub(crate) fn dropped_by(&self) -> Option<RepairKind> {
        self.log()?.dropped
    }

    /// Whether content that was received before the cut was left out, such as half a number.
    pub(crate) fn drops_cut_text(&self) -> bool {
        self.truncated() && has_content(self.received(self.parts.plan.keep).as_bytes())
    }
}
