//! A value that fills in as its text arrives.

use super::event::Walk;
use super::tree::{LiveTree, value_of};
use super::{Event, Patch, Path};
use crate::complete::{Parser, Recovery};
use crate::error::Error;
use crate::options::Options;
use crate::schema::{Violation, Watch};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::borrow::Cow;

/// A [`Value`] that is updated in place, with work only for the new bytes.
///
/// Strings grow as they arrive. A number, a literal or a key appears only when it is whole. On
/// valid input nothing that was shown is taken back, unless a key comes twice.
///
/// The value is for showing. Act on what [`is_complete`](Self::is_complete), or on the
/// [`Recovery`] at the end.
///
/// ```
/// use serde_json::json;
///
/// let mut live = json_suture::Live::new();
/// live.feed(r#"{"to":"ada","note":"see y"#)?;
/// assert_eq!(live.value(), &json!({"to": "ada", "note": "see y"}));
/// assert!(live.is_complete("/to") && !live.is_complete("/note"));
///
/// live.feed(r#"ou","cents":12"#)?;
/// assert_eq!(live.value(), &json!({"to": "ada", "note": "see you"}));
/// assert_eq!(live.finish()?.unknown()[0].path, "/cents");
/// # Ok::<(), json_suture::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Live {
    parser: Parser,
    path: Path,
    tree: LiveTree,
    watch: Option<Box<Watch>>,
}

impl Default for Live {
    fn default() -> Self {
        Self::new()
    }
}

impl Live {
    /// A live value with the default options.
    pub fn new() -> Self {
        Self::with_options(Options::new())
    }

    /// A live value with the given options. A schema also turns [`violation`](Self::violation) on,
    /// unless [`Options::coerce`] may yet mend it. Only the recovery is coerced, not the value so far.
    ///
    /// The depth limit is at most [`Options::DEFAULT_MAX_DEPTH`], since a `Value` is dropped,
    /// cloned and printed by recursion.
    pub fn with_options(mut options: Options) -> Self {
        options.syntax.max_depth = options.syntax.max_depth.min(Options::DEFAULT_MAX_DEPTH);
        let watch = options
            .schema
            .clone()
            .filter(|_| !options.coerce)
            .map(|schema| Box::new(Watch::new(schema, options.syntax)));
        Self {
            parser: Parser::with_options(options),
            path: Path::default(),
            tree: LiveTree::default(),
            watch,
        }
    }

    /// For a call's arguments, which are never prose that only starts like JSON.
    pub(crate) fn expect_json(&mut self) {
        self.watch.iter_mut().for_each(|watch| watch.expect_json());
    }

    /// Takes the next chunk, which may be empty or end inside a character.
    ///
    /// # Errors
    /// As for [`Parser::feed`]. A [`violation`](Self::violation) is not an error.
    #[inline]
    pub fn feed(&mut self, chunk: impl AsRef<[u8]>) -> Result<(), Error> {
        self.feed_with(chunk, |_| {})
    }

    /// As [`feed`](Self::feed), and calls `on` with each change to the value.
    ///
    /// # Errors
    /// As for [`feed`](Self::feed).
    #[inline]
    pub fn feed_with(
        &mut self,
        chunk: impl AsRef<[u8]>,
        mut on: impl FnMut(Patch<'_>),
    ) -> Result<(), Error> {
        let chunk = chunk.as_ref();
        if let Some(watch) = &mut self.watch {
            watch.feed(chunk);
        }
        let Some(text) = self.parser.reader().feed_plain(chunk) else {
            return self.feed_any(chunk, &mut on);
        };
        self.tree.append(&self.path, text, &mut on);
        Ok(())
    }

    #[inline(never)]
    fn feed_any(&mut self, chunk: &[u8], on: &mut impl FnMut(Patch<'_>)) -> Result<(), Error> {
        if let Some(text) = self.parser.reader().feed_text(chunk) {
            if text.len() > 0 {
                self.tree.append(&self.path, text, on);
            }
            return Ok(());
        }
        let take = |path: &Path, event: Event<'_>| self.tree.take(path, event, on);
        let result = self.parser.feed_to(chunk, &mut Walk(&mut self.path, take));
        self.tree.flush(&self.path, on);
        result
    }

    /// The value so far: `null` until one begins. A number beyond `f64` is `null` too, and a lone
    /// surrogate is U+FFFD, since a `Value` can hold neither.
    #[inline]
    pub fn value(&self) -> &Value {
        &self.tree.root
    }

    /// Whether the value at a JSON Pointer has arrived whole. `""` is the root.
    pub fn is_complete(&self, pointer: &str) -> bool {
        self.tree.is_complete(pointer)
    }

    /// The first byte after which no JSON can obey the schema, if the input has come to one.
    ///
    /// ```
    /// use json_suture::{Live, Options, Schema};
    ///
    /// let schema = Schema::parse(r#"{"properties":{"unit":{"enum":["celsius","fahrenheit"]}}}"#)?;
    /// let mut live = Live::with_options(Options::new().schema(schema));
    /// live.feed(r#"{"unit":"cen"#)?;
    /// let violation = live.violation().unwrap();
    /// assert_eq!((violation.offset, &*violation.path), (11, "/unit"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn violation(&self) -> Option<&Violation> {
        self.watch.as_ref()?.violation().filter(|_| !self.tree.revised)
    }

    /// The value so far as a `T`, whose fields should be optional or have defaults.
    ///
    /// An unfinished value that `T` cannot take, such as half of an enum's name or an element
    /// that still lacks a field, is left out. The cost is that of the whole value, so call it for
    /// each frame that is drawn and not for each delta.
    ///
    /// # Errors
    /// If even the values that are whole make no `T`.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        T::deserialize(self.value()).or_else(|mut error| {
            let mut tree = self.tree.clone();
            while tree.prune() {
                match T::deserialize(&tree.root) {
                    Ok(typed) => return Ok(typed),
                    Err(next) => error = next,
                }
            }
            Err(error)
        })
    }

    /// What [`finish`](Self::finish) would give now. It copies the text so far.
    ///
    /// # Errors
    /// As for [`Parser::recovery`].
    pub fn recovery(&self) -> Result<Recovery, Error> {
        self.parser.recovery()
    }

    /// Sets [`Options::ended`]. A provider's stop reason is not sure enough for that.
    pub fn set_ended(&mut self, ended: bool) {
        self.parser.set_ended(ended);
    }

    /// Ends the input, and gives what [`Options::repair`] gives for the same bytes.
    ///
    /// # Errors
    /// As for [`Parser::finish`].
    pub fn finish(self) -> Result<Recovery, Error> {
        self.parser.finish()
    }

    /// As [`finish`](Self::finish). If the recovered value is not the one shown, as after a cut,
    /// `on` gets one last patch that sets the root to it.
    ///
    /// # Errors
    /// As for [`finish`](Self::finish).
    pub fn finish_with(self, on: impl FnOnce(Patch<'_>)) -> Result<Recovery, Error> {
        let recovery = self.parser.finish()?;
        if value_of(recovery.json()) != self.tree.root {
            on(Patch::Set { path: Cow::Owned(Path::default()), json: recovery.compact().into() });
        }
        Ok(recovery)
    }
}
