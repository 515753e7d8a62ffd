//! A live value's patches, as `src/follower.ts` reads them.

use crate::io::Output;
use json_suture::stream::{Patch, Segment};

/// The first word of each change.
enum Change {
    /// The text of the delta goes on the latest string as it is, so it is not sent back.
    AppendDelta,
    Append,
    SetRoot,
    SetMember,
    SetElement,
    /// Comes last, with the report of an error.
    Failure,
}

/// Patches come in the order of the text, so a depth and a last step are enough to place each.
#[inline]
pub fn write(out: &mut Output, patch: &Patch<'_>, delta: &[u8]) {
    match patch {
        Patch::Append { text, .. } if text.as_bytes() == delta => {
            out.word(Change::AppendDelta as usize);
        }
        Patch::Append { text, .. } => {
            out.word(Change::Append as usize);
            out.string(text);
        }
        Patch::Set { path, json } => {
            match path.last() {
                None => out.word(Change::SetRoot as usize),
                Some(Segment::Key(key)) => {
                    out.word(Change::SetMember as usize);
                    out.string(key);
                }
                Some(Segment::Index(index)) => {
                    out.word(Change::SetElement as usize);
                    out.word(index);
                }
            }
            out.word(path.depth());
            out.json(json);
        }
        _ => {}
    }
}

/// Ends the changes of a delta. Those before an error are still shown.
#[inline]
pub fn end(out: &mut Output, fed: Result<(), json_suture::Error>) {
    if let Err(error) = fed {
        out.word(Change::Failure as usize);
        out.string(&error.report());
    }
}
