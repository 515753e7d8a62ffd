//! Completes one cut after another without allocating, for the log reader.

use super::Status;
use super::plan::{CutPoint, Plan};
use super::remarks::Fate;
use crate::json::needs_escapes;
use crate::options::{Cut, Options};
use crate::parse::{Found, Halt, LISTED, Machine};
use crate::scan::utf8_prefix;

pub(crate) struct Cuts {
    found: Found,
    plan: Plan,
    append: String,
    path: String,
    /// Where the path of each open container ends in `path`.
    ends: Vec<usize>,
}

/// What a [`Recovery`](super::Recovery) of the same text would say. Its paths need no escapes.
pub(crate) struct Closed<'a> {
    /// The output is this much of the input and then `append`, which is empty if that is intact.
    pub(crate) keep: usize,
    pub(crate) append: &'a str,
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
        let plan = Plan::keeping(0, Status::Repaired);
        Self { found, plan, append: String::new(), path: String::new(), ends: Vec::new() }
    }

    /// Nothing unless `input` is an object, whole or cut at a whole character, and `options` have no
    /// schema to complete it with, nor [`Cut::Item`], nor a status that a cut misses.
    /// Unless `comma` is zero, it is known to be the object's whole
    /// members up to there, and the machine is spared them.
    #[inline]
    pub(crate) fn read(
        &mut self,
        input: &[u8],
        comma: usize,
        options: &Options,
    ) -> Option<Closed<'_>> {
        let Self { found, plan, append, path, ends } = self;
        let (is_object, input) = (input.starts_with(b"{"), &input[comma..]);
        let (text, machine) = (utf8_prefix(input), &mut found.machine);
        if text.len() < input.len() || !is_object {
            return None;
        }
        if comma > 0 {
            machine.restart_after_member();
        } else {
            machine.restart();
        }
        let (used, Halt::Hungry) = machine.feed(text, &mut ()) else { return None };
        let depth = machine.stack().len();
        let needs_parser = options.schema.is_some()
            || options.cut == Cut::Item
            || options.unmet(Status::Partial).is_some();
        if depth > LISTED || depth > 0 && needs_parser {
            return None;
        }
        found.partial.clear();
        if used < input.len() {
            found.partial.extend(&input[used..]);
        }
        path.clear();
        ends.clear();
        append.clear();
        let mut keep = used;
        let (mut unknown, mut inferred, mut is_plain) = (None, None, true);
        if depth > 0 {
            plan.clear();
            plan.make(CutPoint::of(found), options, (&mut (), None), append);
            keep = plan.keep;
            let token = plan.token;
            for (index, frame) in found.machine.stack().iter().enumerate() {
                ends.push(path.len());
                if token.is_some() || index + 1 < depth {
                    is_plain &=
                        frame.push_to(path, &found.machine.text()[frame.key..]) != Some(false);
                }
            }
            unknown = matches!(token, Some(Fate::Unknown(..))).then_some(path.as_str());
            inferred = matches!(token, Some(Fate::Inferred(_))).then_some(path.as_str());
        }
        // A mark repeats the path for each level, so a long one is left to the limits of a report.
        let is_plain = path.len() <= 1024 && (is_plain || !needs_escapes(path));
        is_plain.then_some(Closed { keep: comma + keep, append, unknown, inferred, path, ends })
    }
}
