//! What a stream showed of a call, and its text does not.

use super::{Defect, DefectKind};
use crate::complete::Recovery;
use crate::parse::RepairKind;
use crate::provider::{Call, Head};

#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) head: Head,
    hidden_repair: Option<(RepairKind, bool)>,
    concern: Option<String>,
}

impl Origin {
    pub(crate) fn of(call: &Call) -> Self {
        Self {
            head: call.head.clone(),
            hidden_repair: call.hidden_repair,
            concern: call.concern.clone(),
        }
    }

    pub(super) fn has_concern(&self) -> bool {
        self.concern.is_some()
    }

    /// Adds it to the recovery of the text, and to its defects.
    pub(super) fn apply(&self, recovery: &mut Recovery, defects: &mut Vec<Defect>) {
        let mut add = |kind, message: &str| {
            defects.push(Defect::parse(kind, "", message.into(), None));
        };
        if let Some((kind, guess)) = self.hidden_repair {
            recovery.add_repair(kind, guess);
            if guess {
                add(
                    DefectKind::Syntax,
                    "the call was read out of other text, and that reading is a guess",
                );
            }
        }
        if let Some(concern) = &self.concern {
            add(DefectKind::StreamFailed, concern);
        }
    }
}
