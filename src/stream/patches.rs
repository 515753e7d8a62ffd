//! The patches of a live value, without the value.

use super::event::Walk;
use super::patch::shown;
use super::{Event, Patch, Path};
use crate::error::Error;
use crate::options::Options;
use crate::parse::StrictReader;
use std::borrow::Cow;

/// Turns JSON that needs no repair into the patches that a strict [`Live`](super::Live) gives.
///
/// It keeps no value and makes no recovery, so a program that uses nothing else links a tenth of
/// the code. That matters in WebAssembly.
///
/// ```
/// let (mut patches, mut value) = (json_suture::stream::Patches::new(), serde_json::Value::Null);
/// patches.feed(r#"{"note":"see y"#, |patch| assert!(patch.apply(&mut value)))?;
/// assert_eq!(value["note"], "see y");
/// assert_eq!(patches.unfinished(), 2);
/// # Ok::<(), json_suture::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Patches {
    reader: StrictReader,
    path: Path,
    open: usize,
    /// Text for the latest string. It is gathered so that an escape is not a patch of its own.
    pending: String,
}

impl Default for Patches {
    fn default() -> Self {
        Self::new()
    }
}

impl Patches {
    /// A parser with the default limits.
    pub fn new() -> Self {
        let reader = StrictReader::new(Options::new().strict(true).syntax);
        Self { reader, path: Path::default(), open: 0, pending: String::new() }
    }

    /// Takes the next chunk, which may be split anywhere, and calls `on` with each change.
    ///
    /// # Errors
    /// If the input passes a limit, or is not a prefix of valid JSON. Later calls fail too.
    pub fn feed(
        &mut self,
        chunk: impl AsRef<[u8]>,
        mut on: impl FnMut(Patch<'_>),
    ) -> Result<(), Error> {
        let Self { reader, path, open, pending } = self;
        let take = |path: &Path, event: Event<'_>| {
            if let Event::Text(piece) = event {
                return pending.push_str(piece);
            }
            flush(pending, path, &mut on);
            *open = path.depth();
            if let Some((json, is_open)) = shown(event) {
                *open += usize::from(is_open);
                on(Patch::Set { path: Cow::Borrowed(path), json: json.into() });
            }
        };
        let result = reader.feed(chunk.as_ref(), &mut Walk(path, take));
        flush(pending, path, &mut on);
        result
    }

    /// As [`Live::admit`](super::Live::admit).
    ///
    /// # Errors
    /// If `len` more bytes would pass the size limit, or the input has failed already.
    pub fn admit(&mut self, len: usize) -> Result<(), Error> {
        self.reader.admit(len)
    }

    /// As [`Live::unfinished`](super::Live::unfinished).
    pub fn unfinished(&self) -> usize {
        self.open
    }
}

fn flush(pending: &mut String, path: &Path, on: &mut impl FnMut(Patch<'_>)) {
    if !pending.is_empty() {
        on(Patch::Append { path: Cow::Borrowed(path), text: pending.as_str().into() });
        pending.clear();
    }
}
