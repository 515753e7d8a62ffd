//! Completes one cut after another without allocating, for the log reader.

use super::Status;
use super::details::push_frame;
use super::plan::{Plan, What};
use crate::Options;
use crate::parse::{Found, Halt, LISTED, Machine, State};
use crate::scan::utf8_prefix;

pub(crate) struct Cuts {
    found: Found,
    plan: Plan,
    path: String,
    /// Where the path of each open container ends in `path`.
    ends: Vec<usize>,
}

/// What a [`Recovery`](super::Recovery) of the same text would say.
pub(crate) struct Closed<'a> {
    /// The output, in two parts.
    pub(crate) json: [&'a str; 2],
    pub(crate) status: Status,
    pub(crate) unknown: Option<&'a str>,
    pub(crate) inferred: Option<&'a str>,
    path: &'a str,
    ends: &'a [usize],
}

impl<'a> Closed<'a> {
    pub(crate) fn open(&self) -> impl ExactSizeIterator<Item = &'a str> + use<'a> {
        let path = self.path;
        self.ends.iter().map(move |end| &path[..*end])
    }
}

impl Cuts {
    pub(crate) fn new(options: &Options) -> Self {
        let found = Found::new(Machine::new(options.syntax.max_depth), 0);
        Self { found, plan: Plan::default(), path: String::new(), ends: Vec::new() }
    }

    /// Nothing unless `input` is an array or an object, whole or cut at a whole character, and
    /// `options` have no schema to complete it with.
    #[inline]
    pub(crate) fn read(&mut self, input: &[u8], options: &Options) -> Option<Closed<'_>> {
        let Self { found, plan, path, ends } = self;
        let (text, machine) = (utf8_prefix(input), &mut found.machine);
        if text.len() < input.len() || !text.starts_with(['{', '[']) {
            return None;
        }
        machine.text.clear();
        machine.stack.clear();
        machine.state = State::Value;
        let (used, Halt::Hungry) = machine.feed(text, &mut ()) else { return None };
        let depth = machine.stack.len();
        if depth > LISTED || depth > 0 && options.schema.is_some() {
            return None;
        }
        found.partial.clear();
        found.partial.extend(&input[used..]);
        path.clear();
        ends.clear();
        let (mut json, mut status) = ([found.machine.text.as_str(), ""], Status::Intact);
        let (mut unknown, mut inferred) = (None, None);
        if depth > 0 {
            *plan = Plan::default();
            plan.make(found, options, None, None);
            json = [&found.machine.text[..plan.keep], plan.append.as_str()];
            status = plan.status.unwrap_or(Status::Repaired);
            let token = plan.unguided.findings(0).next().map(|finding| finding.what);
            for (index, frame) in found.machine.stack.iter().enumerate() {
                ends.push(path.len());
                if token.is_some() || index + 1 < depth {
                    push_frame(path, frame, &found.machine.text[frame.key..]);
                }
            }
            unknown = matches!(token, Some(What::Unknown(..))).then_some(path.as_str());
            inferred = matches!(token, Some(What::Inferred(_))).then_some(path.as_str());
        }
        Some(Closed { json, status, unknown, inferred, path, ends })
    }
}
