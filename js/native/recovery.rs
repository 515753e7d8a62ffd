//! A recovery, as `src/recovery.ts` reads it.
//!
//! Its lists cross entry by entry. Writing the report as JSON and parsing that would take longer
//! than recovering a small call does.

use crate::count::utf16_units;
use crate::io::Output;
use json_suture::{Recovery, Status};

/// From this length on, quoting a cut string in `unknown` costs more than the rest of the work.
const LONG_TOKEN: usize = 1024;

impl Output {
    #[inline]
    fn flag(&mut self, flag: bool) {
        self.word(flag.into());
    }

    fn optional(&mut self, text: Option<&str>) {
        self.flag(text.is_some());
        text.inspect(|text| self.string(text));
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.word(items.len());
        items.iter().for_each(|item| write(self, item));
    }
}

/// `source` is the input if JavaScript has it as a string, and otherwise empty. The JSON mostly
/// starts with that string, so only what follows is sent. And JavaScript can pass it again, so the
/// lists are left out if they are costly, until they are asked for.
pub fn write(out: &mut Output, recovery: &Recovery, source: &[u8]) {
    let (json, completion) = (recovery.json(), recovery.completion());
    let is_unchanged = recovery.status() == Status::Intact && json.len() == source.len();
    let kept = match &completion {
        Some(completion) if !source.is_empty() => completion.keep,
        _ if is_unchanged => source.len(),
        _ => 0,
    };
    // The place in the string is counted from its nearer end.
    let from_end = kept > source.len() / 2;
    out.flag(from_end);
    out.word(utf16_units(if from_end { &source[kept..] } else { &source[..kept] }));
    out.string(&json[kept..]);
    out.large_integers(json);
    out.string(recovery.status().as_str());
    out.flag(recovery.truncated());

    let is_costly = recovery.cut_offset().is_some_and(|cut| source.len() > cut + LONG_TOKEN);
    let is_deferred = is_costly && completion.is_some();
    out.flag(is_deferred);
    if !is_deferred {
        write_lists(out, recovery);
    }
    write_values(out, recovery.others());
    write_values(out, recovery.proposals());
    out.flag(completion.is_some());
    if let Some(completion) = completion {
        out.word(completion.keep);
        out.string(completion.append);
    }
}

fn write_values(out: &mut Output, values: &[String]) {
    out.list(values, |out, json| out.json(json));
}

pub fn write_lists(out: &mut Output, recovery: &Recovery) {
    out.list(recovery.unknown(), |out, unknown| {
        out.string(&unknown.path);
        out.string(unknown.reason.as_str());
        out.optional(unknown.raw.as_deref());
        write_values(out, &unknown.candidates);
    });
    out.list(recovery.inferred(), |out, inferred| {
        out.string(&inferred.path);
        out.string(inferred.by.as_str());
    });
    out.list(recovery.open(), |out, open| {
        out.string(&open.path);
        out.list(&open.may_lack, |out, key| out.string(key));
    });
    out.list(recovery.repairs(), |out, repair| {
        out.string(repair.kind.as_str());
        out.word(repair.offset);
        out.string(&repair.path);
        out.optional(repair.text.as_deref());
        out.flag(repair.guess);
    });
    let counts = recovery.counts();
    for (name, unlisted) in [
        ("unknown", counts.unknown - recovery.unknown().len()),
        ("inferred", counts.inferred - recovery.inferred().len()),
        ("open", counts.open - recovery.open().len()),
        ("repairs", counts.repairs - recovery.repairs().len()),
        ("others", counts.others - recovery.others().len()),
        ("guesses", counts.unlisted_guesses),
    ] {
        if unlisted > 0 {
            out.word(unlisted);
            out.string(name);
        }
    }
    out.word(0);
}
