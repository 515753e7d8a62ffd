//! Where the values of a recovery were in its input.

use super::Recovery;
use crate::error::Error;
use crate::json::Tape;
use crate::options::Options;
use crate::parse::Anchors;

/// Takes an offset in a recovery's JSON back to the input.
pub(crate) struct Origins {
    /// The recovery before any coercion, whose log has the mender's anchors.
    mended: Recovery,
    coerced: Anchors,
}

impl Origins {
    /// For `json`, which `options` recovered from `input`. This reads the input again, so that
    /// other recoveries need not keep anchors.
    pub(crate) fn trace(options: &Options, input: &[u8], json: &str) -> Result<Self, Error> {
        let mut tracing = Options { coerce: false, require: None, ..options.clone() };
        tracing.syntax.keeps_anchors = true;
        let mended = tracing.repair(input)?;
        let coerced = pair_values(json, mended.json());
        Ok(Self { mended, coerced })
    }

    /// Where the token at `offset` was. What the completion added is at the cut.
    pub(crate) fn of(&self, offset: usize) -> usize {
        let offset = self.coerced.origin(offset);
        match (self.mended.cut_offset(), &self.mended.parts.found.log) {
            (Some(cut), _) if offset >= self.mended.received_prefix().len() => cut,
            (_, Some(log)) => log.anchors.origin(offset),
            (_, None) => offset,
        }
    }
}

/// Anchors each key and value of `new` to the one in its place in `old`. Coercion only replaces
/// whole values, so the two have one shape around those.
fn pair_values(new: &str, old: &str) -> Anchors {
    let mut anchors = Anchors::default();
    if new == old {
        return anchors;
    }
    let tapes = (Tape::new(new), Tape::new(old));
    let mut waiting = vec![(tapes.0.root(), tapes.1.root())];
    while let Some((value, original)) = waiting.pop() {
        anchors.add(value.span_in(new).start, original.span_in(old).start);
        let first = waiting.len();
        waiting.extend(value.items().zip(original.items()));
        for (member, original) in value.entries().zip(original.entries()) {
            waiting.extend([(member.0, original.0), (member.1, original.1)]);
        }
        waiting[first..].reverse();
    }
    anchors
}
