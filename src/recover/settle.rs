//! Decides, after an answer is merged, which cut containers are now closed, and what they may lack.

use super::draft::lost_in;
use super::entries::ConcernKind;
use super::fill::Merge;
use super::target::LONG;
use crate::complete::Open;
use crate::json::pointer::{child, parent, within};
use crate::json::{Json, Tape};

pub(super) const UNSETTLED: &str =
    "more may have been lost here, and the model neither gave it nor ruled it out";

impl Merge<'_> {
    /// `scope` is the path that the answer is for, unless the answer was cut. `absent` is what it rules out.
    pub(super) fn settle(&mut self, absent: &[String], scope: Option<&str>) {
        let tape = Tape::new(&self.base.arguments);
        for open in &self.base.gaps.open {
            let path = &*open.path;
            let Some(index) = self.out.gaps.open.iter().position(|still| still == open) else {
                continue;
            };
            let container = tape.root().at(path).unwrap_or_default();
            let is_given = self.closed.iter().any(|closed| closed == path);
            // An object that only wraps the one value that was asked for says nothing of its other members.
            let is_closed = scope.is_some_and(|scope| within(path, scope))
                || is_given && (scope.is_none() || container.is_array() || self.adds_to(path));
            // A model that goes on from a prefill, and closes a container, says that no more was meant.
            let is_absent = |lost: &String| {
                is_closed && self.reply.prefilled.is_some()
                    || scope.is_some()
                        && absent.iter().any(|absent| absent == lost || absent == path)
            };
            let is_supplied = |lost: &String| match lost == path {
                true => is_closed && self.adds_to(path),
                false => self.supplied.iter().any(|filled| filled.path == *lost),
            };
            let (ruled_out, unsettled): (Vec<_>, Vec<_>) =
                lost_in(open).into_iter().filter(|lost| !is_supplied(lost)).partition(is_absent);
            if !is_closed
                && (!unsettled.is_empty()
                    || ruled_out.is_empty() && !self.schema.at(path).is_closed())
            {
                let may_lack = open.may_lack.iter().filter(|key| {
                    unsettled.contains(&open.path) || unsettled.contains(&child(path, key))
                });
                self.out.gaps.open[index] =
                    Open { path: path.into(), may_lack: may_lack.cloned().collect() };
                self.out.ruled_out.extend(ruled_out);
                continue;
            }
            self.out.gaps.open.remove(index);
            if !(is_given && self.base.is_authored(path)) {
                // Each value of a long list may be in the conversation, and still the list may stop early.
                let ends_long_list =
                    container.is_array() && container.text.len() > LONG && self.adds_to(path);
                self.out
                    .ruled_out
                    .extend(ruled_out.into_iter().chain(ends_long_list.then(|| path.into())));
                unsettled
                    .iter()
                    .for_each(|lost| self.out.concern(ConcernKind::MayLack, lost, UNSETTLED));
            } else if container.is_array()
                && !self.resumes_own_reply()
                && !self.is_in_list(path, tape.root())
                && !self.supplied.iter().any(|filled| within(&filled.path, path))
            {
                self.out.concern(
                    ConcernKind::OnlyClosed,
                    path,
                    "the model only closed the list that was cut",
                );
            }
        }
        self.settle_interrupted();
    }

    /// Whether the answer adds a member or an element. Finishing a cut one says nothing of those after it.
    fn adds_to(&self, path: &str) -> bool {
        self.supplied
            .iter()
            .any(|filled| parent(&filled.path) == path && !self.base.gaps.is_unknown(&filled.path))
    }

    /// Whether `path` is inside an element of a list that was cut.
    fn is_in_list(&self, path: &str, root: Json<'_>) -> bool {
        self.base.open_lists(root).iter().any(|(list, _)| *list != path && within(path, list))
    }

    fn settle_interrupted(&mut self) {
        let Some(container) = &self.base.interrupted else { return };
        let bound = self.session.request.binds.iter().map(|bind| &bind.path);
        let mut added = self.supplied.iter().map(|filled| &filled.path).chain(bound);
        if added.any(|path| parent(path) == container || within(container, path)) {
            self.out.interrupted = None;
        } else if !self.out.gaps.is_open(container) {
            self.out.interrupted = None;
            let problem = "the text shows that more was to come, but the model added nothing";
            self.out.concern(ConcernKind::MayLack, container, problem);
        }
    }
}
