//! The arguments as they stand at one point of a recovery, and how they came to be so.

use super::compare::{children, leaves, repeats};
use super::target::LONG;
use super::{Change, Concern, ConcernKind, Filled, Request, Seam};
use crate::check::text::place;
use crate::check::{Gaps, Received};
use crate::complete::{InferredBy, Open, Reason, Unknown};
use crate::json::{Json, Tape, ToJson, edit, pointer, push_escaped};
use crate::parse::LISTED;
use crate::schema::Subschemas;

#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    /// Compact JSON, with `null` for each unknown value.
    pub(super) arguments: String,
    pub(super) gaps: Gaps,
    /// The same arguments up to their cut, as the model wrote them, if we have that text.
    pub(super) spelling: Option<String>,
    /// The path of the value at the cut, if it is a number.
    pub(super) cut_number: Option<String>,
    /// The paths of the values that the model composes.
    pub(super) authored: Vec<String>,
    pub(super) seams: Vec<Seam>,
    /// The container in which the cut fell after a comma or in a key, so that more was to come.
    pub(super) interrupted: Option<String>,
    /// The values that were unknown at first. The model chose neither their keys nor their start.
    pub(super) asked: Vec<Unknown>,
    pub(super) filled: Vec<Filled>,
    pub(super) ruled_out: Vec<String>,
    pub(super) changes: Vec<Change>,
    pub(super) concerns: Vec<Concern>,
    /// A model's answer went into it.
    pub(super) answered: bool,
}

impl Draft {
    pub(super) fn of(received: &Received, text: &[u8]) -> Self {
        let recovery = received.innermost();
        let text = received.inner.as_ref().map_or(text, |inner| inner.0.as_bytes());
        let around = recovery.cut_offset().and_then(|offset| text.split_at_checked(offset));
        let (before, token) = around.unwrap_or_default();
        let begun = match before.trim_ascii_end().last() {
            Some(b',') => true,
            Some(b'{') => !token.trim_ascii().is_empty(),
            _ => false,
        };
        let gaps = received.gaps.clone();
        let inferred = received.inferred();
        let innermost = gaps.open.iter().map(|open| &open.path).max_by_key(|path| path.len());
        let interrupted = innermost.filter(|container| {
            let unknown = gaps.unknown.iter().map(|unknown| &unknown.path);
            let forced = inferred.iter().map(|inferred| &inferred.path);
            begun && !unknown.chain(forced).any(|path| pointer::within(path, container))
        });
        let cut = gaps.unknown.iter().find(|unknown| unknown.reason == Reason::Cut);
        let is_number = matches!(token.first(), Some(b'-' | b'0'..=b'9'));
        let is_own_text = received.prefix.is_empty() && recovery.completion().is_some();
        Self {
            spelling: str::from_utf8(text).ok().filter(|_| is_own_text).map(String::from),
            cut_number: cut.filter(|_| is_number).map(|cut| cut.path.clone()),
            interrupted: interrupted.cloned(),
            asked: gaps.unknown.clone(),
            arguments: received.arguments(),
            gaps,
            ..Self::default()
        }
    }

    /// Whether any value, or any part of one, came from the text.
    pub(super) fn captured_any(&self, received: &Received) -> bool {
        let mut unreceived = received.inferred();
        unreceived.retain(|entry| matches!(entry.by, InferredBy::Const | InferredBy::Default));
        let mut any = self.gaps.unknown.iter().any(|unknown| {
            !unknown.path.is_empty() && unknown.raw.as_ref().is_some_and(|raw| !raw.is_empty())
        });
        leaves(Tape::new(&self.arguments).root(), "", &mut |path, _| {
            any = any
                || !(self.gaps.is_unknown(path)
                    || self.gaps.is_open(path)
                    || unreceived.iter().any(|entry| pointer::within(path, &entry.path)));
        });
        any
    }

    /// Puts the application's values in, and takes them out of the gaps.
    pub(super) fn bind(
        &mut self,
        request: &Request,
        schema: &Subschemas<'_>,
    ) -> Result<(), Concern> {
        for bind in &request.binds {
            self.spelling = None;
            let (path, value) = (&*bind.path, bind.value(schema));
            let (bound, unplaced) = edit::set(&self.arguments, [(path, &*value)]);
            if !unplaced.is_empty() {
                let problem = "the call has no place to bind it";
                return Err(Concern::at(ConcernKind::Unrecoverable, path, problem));
            }
            let unbound = std::mem::replace(&mut self.arguments, bound);
            let differs = |old: Json<'_>| !old.is_null() && !repeats(old, Tape::new(&value).root());
            if !self.gaps.touches(path) && Tape::new(&unbound).root().at(path).is_some_and(differs)
            {
                self.concern(
                    ConcernKind::Pinned,
                    path,
                    "the call had another value than the bound one",
                );
            }
            let Gaps { unknown, open, .. } = &mut self.gaps;
            open.retain_mut(|open| {
                let listed = open.may_lack.len();
                open.may_lack.retain(|key| pointer::child(&open.path, key) != path);
                let filled = listed == 1 && open.may_lack.is_empty();
                // A key that was cut may have been this one.
                !(pointer::within(&open.path, path) || filled && schema.at(&open.path).is_closed())
            });
            for outer in unknown.extract_if(.., |unknown| pointer::overlap(&unknown.path, path)) {
                if !pointer::within(&outer.path, path) {
                    open.push(Open { path: outer.path, may_lack: Vec::new() });
                }
            }
        }
        Ok(())
    }

    pub(super) fn concern(&mut self, kind: ConcernKind, path: &str, predicate: &str) {
        if self.concerns.len() < LISTED || self.concerns.iter().all(|listed| listed.kind != kind) {
            self.concerns.push(Concern::at(kind, path, predicate));
        }
    }

    /// The paths that may have been lost: declared members, or else whole containers.
    pub(super) fn lost(&self) -> Vec<String> {
        self.gaps.open.iter().flat_map(lost_in).collect()
    }

    pub(super) fn is_authored(&self, path: &str) -> bool {
        self.authored.iter().any(|authored| pointer::within(path, authored))
    }

    /// What was received of `unknown`, if it is a cut string.
    pub(super) fn cut_string<'a>(&self, unknown: &'a Unknown) -> Option<&'a str> {
        let is_string =
            unknown.reason == Reason::Cut && self.cut_number.as_ref() != Some(&unknown.path);
        unknown.raw.as_deref().filter(|_| is_string)
    }

    pub(super) fn cut_string_at(&self, path: &str) -> Option<&str> {
        self.cut_string(self.gaps.unknown.iter().find(|unknown| unknown.path == path)?)
    }

    /// Whether a string that is cut after `text` is continued, and not asked for whole.
    pub(super) fn is_continued(&self, path: &str, text: &str) -> bool {
        text.len() > LONG || !text.is_empty() && self.is_authored(path)
    }

    /// The arrays that may go on, outermost first. `root` is the arguments.
    pub(super) fn open_lists<'a>(&self, root: Json<'a>) -> Vec<(&str, Json<'a>)> {
        let open =
            self.gaps.open.iter().filter_map(|open| Some((&*open.path, root.at(&open.path)?)));
        open.filter(|(_, value)| value.is_array()).collect()
    }

    /// The elements of the `list` at `path`, without a last one that has gaps.
    pub(super) fn whole_items<'a>(&self, path: &str, list: Json<'a>) -> Vec<Json<'a>> {
        let mut items: Vec<_> = list.items().collect();
        let last = pointer::child(path, &items.len().saturating_sub(1).to_string());
        items.pop_if(|_| self.gaps.touches(&last));
        items
    }

    /// The arguments as a call that is cut at the first gap inside `path`, from byte `start` on.
    pub(super) fn text_to_cut(&self, path: &str, start: usize) -> String {
        let tape = Tape::new(&self.arguments);
        let (mut path, arguments) = (path.to_owned(), &*self.arguments);
        let mut text = loop {
            match tape.root().at(&path) {
                Some(placeholder) if self.gaps.is_unknown(&path) => {
                    break arguments[..placeholder.span_in(arguments).start].to_owned();
                }
                // A cut element has no placeholder, so the search goes back to its list.
                None => path = pointer::parent(&path).into(),
                Some(value) => {
                    let mut inner = children(value).map(|(key, _)| pointer::child(&path, &key));
                    if let Some(first) = inner.find(|path| self.gaps.touches(path)) {
                        path = first;
                        continue;
                    }
                    let text = &arguments[..value.span_in(arguments).end - 1];
                    let is_interrupted = self.interrupted.as_ref() == Some(&path);
                    path = pointer::child(&path, &value.items().count().to_string());
                    let has_more = (is_interrupted || self.gaps.is_unknown(&path))
                        && !text.ends_with(['[', '{']);
                    break [text, if has_more { "," } else { " " }].concat();
                }
            }
        };
        let unknown = self.gaps.unknown.iter().find(|unknown| unknown.path == path);
        match unknown.filter(|unknown| unknown.reason == Reason::Cut) {
            Some(unknown) if self.cut_string(unknown).is_none() => {
                text.extend(unknown.raw.as_deref())
            }
            Some(unknown) => {
                text.push('"');
                push_escaped(&mut text, unknown.raw.as_deref().unwrap_or_default());
            }
            None => {}
        }
        text.get(start..).unwrap_or_default().into()
    }

    /// Removes the gaps inside `paths`, whose values are now written.
    pub(super) fn close_gaps<'a>(&mut self, paths: impl IntoIterator<Item = &'a str>) {
        for path in paths {
            self.gaps.unknown.retain(|unknown| !pointer::within(&unknown.path, path));
            self.gaps.open.retain(|open| !pointer::within(&open.path, path));
            self.cut_number.take_if(|number| pointer::within(number, path));
        }
    }

    /// Lists new values. One that finishes a value which an earlier round began, in `base`, is
    /// listed as a part of that.
    pub(super) fn add_filled(&mut self, base: &Self, mut new: Vec<Filled>) {
        let tape = Tape::new(&self.arguments);
        for begun in self
            .filled
            .iter_mut()
            .filter(|filled| base.gaps.touches(&filled.path) && !base.gaps.is_unknown(&filled.path))
        {
            if let Some(value) = tape.root().at(&begun.path) {
                new.retain(|filled| !pointer::within(&filled.path, &begun.path));
                begun.value = value.to_json();
            }
        }
        self.filled.extend(new);
    }
}

/// The paths that may have been lost in one container.
pub(super) fn lost_in(open: &Open) -> Vec<String> {
    match open.may_lack.len() {
        0 | LISTED => vec![open.path.clone()],
        _ => open.may_lack.iter().map(|key| pointer::child(&open.path, key)).collect(),
    }
}

/// Refuses a member of `value`, at `path`, that the schema does not have.
pub(super) fn admit(schema: &Subschemas<'_>, path: &str, value: Json<'_>) -> Result<(), String> {
    let holder = schema.at(pointer::parent(path));
    let fits =
        |key: &str| holder.admits(key) || holder.has("items") && pointer::index(key).is_some();
    if pointer::keys(path).last().is_some_and(|key| !fits(&key)) {
        return Err(outside(path));
    }
    admit_children(&schema.at(path), path, value)
}

fn admit_children(schema: &Subschemas<'_>, path: &str, value: Json<'_>) -> Result<(), String> {
    children(value).try_for_each(|(key, child)| {
        let path = pointer::child(path, &key);
        if value.is_object() && !schema.admits(&key) {
            return Err(outside(&path));
        }
        admit_children(&schema.child(&key), &path, child)
    })
}

fn outside(path: &str) -> String {
    format!("{} is not in the tool's schema; leave it out", place(path))
}
