//! The memory of a recovery, which a dropped one hands to the next on the same thread.
//!
//! For a small call, allocating and moving cost more than parsing. So the machine and the planner
//! work in place in one box, and a recovery is only a pointer to it.

use super::Status;
use super::details::Details;
use super::plan::Plan;
use crate::parse::{Found, Frame, Listed, Machine};
use crate::schema::Names;
use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

/// The most bytes of any one buffer that a thread holds on to.
const MAX_KEPT: usize = 1024;

#[derive(Clone)]
pub(super) struct Parts {
    /// Its machine has the containers that were open at the cut. Its text has become the output,
    /// and then the received text that the output leaves out, which the report may quote.
    pub(super) found: Found,
    /// The length of the output.
    pub(super) len: usize,
    /// The input's offset of the cut, and how much of the input the output starts with.
    pub(super) cut: Option<(usize, usize)>,
    pub(super) plan: Plan,
    pub(super) names: Option<Names>,
    pub(super) extras: Option<Box<Extras>>,
    pub(super) details: OnceLock<Box<Details>>,
}

/// What few recoveries have.
#[derive(Clone, Debug, Default)]
pub(super) struct Extras {
    pub(super) proposals: Vec<String>,
    pub(super) others: Listed<String>,
    /// Whether any coercion, listed or not, was a guess.
    pub(super) coerced_by_guess: bool,
    /// Whether the options let a guess be given as a value.
    pub(super) allows_guess: bool,
}

/// Boxed [`Parts`] that become the thread's spare when they are dropped. Only that empties this.
#[derive(Clone)]
pub(super) struct Reused(Option<Box<Parts>>);

thread_local!(static SPARE: Cell<Option<Box<Parts>>> = const { Cell::new(None) });

impl Parts {
    #[inline(never)]
    fn blank() -> Box<Self> {
        Box::new(Self {
            found: Found::new(Machine::new(0), 0),
            len: 0,
            cut: None,
            plan: Plan::keeping(0, Status::Intact),
            names: None,
            extras: None,
            details: OnceLock::new(),
        })
    }

    /// Makes them [blank](Self::blank) but for their buffers, unless one of those is large.
    #[inline(always)]
    fn clear(&mut self) -> bool {
        let (text, stack) = self.found.machine.buffers();
        if text.capacity() > MAX_KEPT || stack.capacity() > MAX_KEPT / size_of::<Frame>() {
            return false;
        }
        if self.found.log.is_some() || self.extras.is_some() || self.details.get_mut().is_some() {
            self.drop_lists();
        }
        self.found.partial.clear();
        self.found.start = 0;
        (self.found.torn, self.found.bare, self.cut, self.names) = (false, false, None, None);
        self.plan.clear();
        true
    }

    #[inline(never)]
    fn drop_lists(&mut self) {
        if let Some(log) = self.found.log.take() {
            log.give_back();
        }
        (self.extras, self.details) = (None, OnceLock::new());
    }
}

impl Reused {
    /// Parts with no plan. Their machine must be restarted or replaced.
    #[inline(always)]
    pub(super) fn new() -> Self {
        // There is no spare while the thread is being torn down.
        Self(Some(SPARE.try_with(Cell::take).ok().flatten().unwrap_or_else(Parts::blank)))
    }
}

impl Drop for Reused {
    #[inline]
    fn drop(&mut self) {
        if let Some(parts) = self.0.take() {
            give_back(parts);
        }
    }
}

#[inline(never)]
fn give_back(mut parts: Box<Parts>) {
    if crate::scan::FAST_PATHS && parts.clear() {
        let _ = SPARE.try_with(|spare| spare.set(Some(parts)));
    }
}

impl Deref for Reused {
    type Target = Parts;

    #[inline(always)]
    fn deref(&self) -> &Parts {
        self.0.as_deref().expect("the parts are only taken by `drop`")
    }
}

impl DerefMut for Reused {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Parts {
        self.0.as_deref_mut().expect("the parts are only taken by `drop`")
    }
}

#[cfg(test)]
mod tests {
    use crate::{Cut, Options, Schema};

    #[test]
    fn nothing_of_a_recovery_shows_in_the_next() {
        let schema = r#"{"properties": {"e": {"enum": ["ab", "ac"]}, "n": {"type": "integer"}},
            "required": ["a", "b", "c", "d", "f", "g", "h", "i", "j"]}"#;
        let guided = Options::new().schema(Schema::parse(schema).unwrap());
        let jobs = [
            (Options::new(), r#"{"a": [1, {"b": tr"#),
            (Options::new(), "[1]"),
            (Options::new(), "{'a': NaN, b: wor"),
            (Options::new(), r#"{"a": "x {"b": 1} {"c": 2"#),
            (Options::new().cut(Cut::Item), r#"[{"a": "x"#),
            (Options::new().ended(true), "[1"),
            (Options::new().max_depth(1), "[[1"),
            (guided.clone().proposals(2), r#"{"e": "a"#),
            (guided.clone().coerce(true), r#"{"n": "1", "e": "a\u00"#),
            (guided, r#"{"a":1,"b":1,"c":1,"d":1,"f":1,"e":"ab"#),
        ];
        let run = |(options, text): &(Options, &str)| {
            options.repair(text).map(|one| (one.report(), one.counts(), one.cut_offset()))
        };
        for job in &jobs {
            let alone = std::thread::scope(|scope| scope.spawn(|| run(job)).join().unwrap());
            for earlier in &jobs {
                drop(run(earlier));
                assert_eq!(run(job), alone, "after {}", earlier.1);
            }
        }
    }
}
