//! A value that fills in as its text arrives.

use super::event::Walk;
use super::tree::{LiveTree, value_of};
use super::{Event, Patch, Path};
use crate::complete::{Parser, Recovery};
use crate::error::Error;
use crate::json::pointer;
use crate::options::Options;
use crate::parse::{LISTED, Mending, Reader};
use crate::schema::{Violation, Watch};
use serde::de::{DeserializeOwned, Error as _};
use serde_json::Value;
use std::borrow::Cow;
use std::sync::OnceLock;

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
    /// Nothing while the input is valid JSON.
    doubts: Option<Box<Doubts>>,
}

/// What a recovery would say against the values so far. Making one copies the text, so that is
/// done on demand, and again only when its answer may have changed.
#[derive(Clone, Debug, Default)]
struct Doubts {
    as_of: Progress,
    mended: OnceLock<Result<Recovery, Error>>,
    value: OnceLock<Value>,
}

/// What a recovery's doubts depend on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Progress {
    /// [`Mending::doubts`].
    counts: [usize; 6],
    replaced: usize,
    has_ended: bool,
    /// The length of the input, if the recovery follows each byte.
    received: Option<usize>,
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
            doubts: None,
        }
    }

    /// For a call's arguments, which are never prose that only starts like JSON.
    pub(crate) fn expect_json(&mut self) {
        self.watch.iter_mut().for_each(|watch| watch.expect_json());
    }

    /// What has the JSON text so far, with its repairs.
    #[inline]
    pub(crate) fn reader(&mut self) -> &Reader {
        self.parser.reader()
    }

    /// Takes the next chunk, which may be empty or end inside a character.
    ///
    /// # Errors
    /// As for [`Parser::feed`]. A [`violation`](Self::violation) is not an error.
    #[inline]
    pub fn feed(&mut self, chunk: impl AsRef<[u8]>) -> Result<(), Error> {
        // A closure would be another type for each type of chunk, with a machine of its own.
        fn ignore(_: Patch<'_>) {}
        self.feed_with(chunk, ignore)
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
        let Some(text) = self.parser.reader().extend_string(chunk) else {
            return self.feed_any(chunk, &mut on);
        };
        if text.len() > 0 {
            self.tree.append(&self.path, text, &mut on);
        }
        Ok(())
    }

    #[inline(never)]
    fn feed_any(&mut self, chunk: &[u8], on: &mut impl FnMut(Patch<'_>)) -> Result<(), Error> {
        let take = |path: &Path, event: Event<'_>| self.tree.take(path, event, on);
        let result = self.parser.feed_to(chunk, &mut Walk(&mut self.path, take));
        self.tree.flush(&self.path, on);
        if let Some(mending) = self.parser.mending() {
            let received = self.parser.reader().received();
            let as_of = Progress {
                counts: mending.doubts,
                replaced: self.tree.replaced.min(LISTED + 1),
                has_ended: self.has_ended(),
                received: follows_each_byte(mending, received).then_some(received),
            };
            if as_of != self.doubts.as_ref().map_or(Default::default(), |doubts| doubts.as_of) {
                **self.doubts.get_or_insert_default() = Doubts { as_of, ..Doubts::default() };
            }
        }
        result
    }

    /// Says that a chunk of `len` bytes is coming, so that one past [`Options::max_size`] is refused
    /// before it is copied or read. Any other fault in that chunk then goes unseen.
    ///
    /// # Errors
    /// If the input would pass the limit. Later calls fail too.
    pub fn admit(&mut self, len: usize) -> Result<(), Error> {
        let limit = self.parser.options().syntax.max_size;
        let reader = self.parser.reader();
        if reader.received().saturating_add(len) <= limit {
            return Ok(());
        }
        Err(reader.fail(Error::too_long(limit)))
    }

    /// How many values have begun and not ended. They are the first on the last patch's path.
    #[inline]
    pub fn unfinished(&self) -> usize {
        self.tree.open
    }

    fn mended(&self) -> Option<&Result<Recovery, Error>> {
        let Doubts { as_of, mended, .. } = &**self.doubts.as_ref()?;
        // One that is kept for later text must not blame the place where the text stops now.
        Some(mended.get_or_init(|| self.parser.mended(as_of.received.is_some())))
    }

    /// The value of that recovery, or `null` if there is none.
    fn mended_value(&self) -> &Value {
        match (&self.doubts, self.mended()) {
            (Some(doubts), Some(Ok(mended))) => {
                doubts.value.get_or_init(|| value_of(mended.json()))
            }
            _ => &Value::Null,
        }
    }

    /// Whether the root has closed, by a guess or not.
    pub(crate) fn has_ended(&self) -> bool {
        self.tree.has_ended()
    }

    /// The value so far: `null` until one begins. A number beyond `f64` is `null` too, and a lone
    /// surrogate is U+FFFD, since a `Value` can hold neither.
    #[inline]
    pub fn value(&self) -> &Value {
        &self.tree.root
    }

    /// The value so far, for a caller that will not ask what [`is_complete`](Self::is_complete).
    ///
    /// # Errors
    /// If it has a guess that [`Options::require`] does not allow.
    pub fn unguessed_value(&self) -> Result<&Value, Error> {
        // A guess that only the end of the input would force has not been made yet.
        let may_have_guessed = |mending: Mending| mending.may_have_guessed || self.has_ended();
        if !self.parser.options().allows_guess()
            && self.parser.mending().is_some_and(may_have_guessed)
            && let Some(Ok(mended)) = self.mended()
        {
            mended.unguessed_json()?;
        }
        Ok(self.value())
    }

    /// Whether the value at a JSON Pointer has arrived whole and depends on no guess, as
    /// [`Recovery::is_complete`] says it. `""` is the root.
    ///
    /// On text that needs repair, a call may copy the text so far. Past 2 KiB it does so only
    /// after a new guess or loss, and at the value's end, so it can be asked after every chunk.
    pub fn is_complete(&self, pointer: &str) -> bool {
        let is_exact = self.doubts.as_ref().is_some_and(|doubts| doubts.as_of.received.is_some());
        let is_at_stake = || match is_exact {
            // Text that waits for a lookahead is in the recovery, where it may have changed the value.
            true => self.mended_value().pointer(pointer) != self.tree.root.pointer(pointer),
            false => pointer::overlap(pointer::parent(&self.path.to_string()), pointer),
        };
        let is_sure = |mended: &Result<Recovery, _>| {
            mended.as_ref().is_ok_and(|mended| !mended.doubts(pointer))
        };
        self.tree.is_complete(pointer)
            && !self.parser.mending().is_some_and(|mending| mending.is_undecided && is_at_stake())
            && self.mended().is_none_or(is_sure)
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
    /// If it has a guess that [`Options::require`] does not allow, or if even the values that are
    /// whole make no `T`.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        let value = self.unguessed_value().map_err(serde_json::Error::custom)?;
        T::deserialize(value).or_else(|mut error| {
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

    /// What [`finish`](Self::finish) would give now, even if that is below [`Options::require`].
    /// It copies the text so far.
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

/// Whether what is in doubt is taken from a recovery of all that was `received`. That is exact, but
/// takes quadratic time, so it is done only in a short text and just after the value's end. Elsewhere
/// a recovery is made after each new doubt, and a container is doubted while a repair in it is undecided.
fn follows_each_byte(mending: Mending, received: usize) -> bool {
    const SHORT: usize = 2 << 10;
    const NEAR_END: usize = 64;
    received <= SHORT || mending.past_end.is_some_and(|len| len <= NEAR_END)
}
