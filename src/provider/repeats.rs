//! The calls that have been let through, so that a retried stream or a looping model acts once.

use super::concern::Concern;
use super::update::Call;
use crate::json::{Json, Tape, ToJson};
use crate::sort::sort_by;
use std::collections::BTreeSet;

/// A call's choice, Realtime response, namespace and name, and then its arguments.
type Key = ((usize, Option<String>, Option<String>, Option<String>), String);

#[derive(Clone, Debug, Default)]
pub(super) struct Repeats {
    current: BTreeSet<Key>,
    /// Those of the last reply that had any.
    previous: BTreeSet<Key>,
    /// The text of the call that was last repeated in this reply.
    looping: Option<(Option<String>, String)>,
    /// This reply is a second try at the previous one.
    pub(super) is_retry: bool,
}

impl Repeats {
    pub(super) fn next_reply(&mut self) {
        if !self.current.is_empty() {
            self.previous = std::mem::take(&mut self.current);
        }
        (self.looping, self.is_retry) = (None, false);
    }

    /// Notes a call whose arguments are certain, unless it repeats one.
    pub(super) fn admit(
        &mut self,
        call: &Call,
        arguments: &str,
        scope: Option<String>,
    ) -> Option<Concern> {
        let head = &call.head;
        let mut key =
            ((head.choice, scope, head.namespace.clone(), head.name.clone()), String::new());
        let same_tool = self.previous.range(&key..).next().is_some_and(|next| next.0 == key.0);
        write_canonical(Tape::new(arguments).root(), &mut key.1);
        if self.previous.contains(&key) | !self.current.insert(key) {
            self.looping = Some((head.name.clone(), call.text.clone()));
            return Some(Concern::REPEAT);
        }
        (self.is_retry && same_tool).then_some(Concern::RETRY)
    }

    /// A loop ends at the token limit, in a cut call that would be finished as one more repeat.
    pub(super) fn continues_loop(&self, call: &Call) -> Option<Concern> {
        let (name, text) = self.looping.as_ref()?;
        (*name == call.head.name && text.starts_with(&call.text)).then_some(Concern::REPEAT)
    }
}

/// Writes a value so that spacing, escapes and the order of members make no difference.
pub(super) fn write_canonical(value: Json<'_>, out: &mut String) {
    if let Some(text) = value.as_str() {
        return text.write(out);
    } else if !value.is_container() {
        return out.push_str(value.text);
    }
    let mut members: Vec<_> = value.members().collect();
    sort_by(&mut members, |a, b| a.0.cmp(&b.0));
    out.push_str(&value.text[..1]);
    for (key, child) in members.into_iter().chain(value.items().map(|item| ("".into(), item))) {
        key.write(out);
        write_canonical(child, out);
    }
    out.push(';');
}
