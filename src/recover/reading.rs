//! Decides how to read a reply: as JSON, as the rest of a prefill, or as raw or fenced text.

use super::answer::{Answer, Body, ReplyJson, is_argument, unkeyed};
use super::case::Case;
use super::fence::FencedReply;
use super::prefill;
use super::reply::Reply;
use super::target::{Target, shown};
use super::tree::Node;
use crate::finish::seam;
use crate::json::{Tape, ToJson, pointer, unescape};
use crate::parse::marker::{self, Role, STARTS, marker};

/// Reads the replies to prompts about the arguments `root`. Each error is for the model.
#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    pub(super) case: &'a Case,
    pub(super) root: &'a Node,
}

impl Reader<'_> {
    pub(super) fn json(self, text: &str) -> Result<Answer, String> {
        let is_argument = |key: &str| is_argument(self.case, self.root, key);
        Answer::read(ReplyJson::read(text)?, self.case.tool(), &is_argument)
    }

    /// Each call of the tool in a reply. Several are written one to a line.
    pub(super) fn calls(self, text: &str) -> Result<Vec<Answer>, String> {
        let is_call = |line: &str| {
            line.starts_with("{\"") && line.contains(r#""name""#) && line.ends_with('}')
        };
        let has_calls = text.trim().lines().all(is_call);
        let (calls, errors): (Vec<_>, Vec<_>) = text
            .trim()
            .split(|c| c == '\n' && has_calls)
            .map(|call| self.json(call))
            .partition(Result::is_ok);
        if calls.is_empty() { errors } else { calls }.into_iter().collect()
    }

    /// Reads the reply to a prompt for `target`, which the model may have been given a `prefill` for.
    pub(super) fn reply(
        self,
        reply: &Reply,
        target: &Target,
        prefill: Option<&str>,
    ) -> Result<Answer, String> {
        let joined = prefill.and_then(|prefill| prefill::join(prefill, &reply.text));
        let joined = joined.and_then(|text| {
            let json = ReplyJson::read(&text).ok()?;
            let prefilled = (json.is_unmended && json.certain).then_some(text);
            Some(Answer { prefilled, ..Answer::of_arguments(json) })
        });
        // The caller or the server may have ignored the prefill.
        let (alone, fits) = match target.text(self.root) {
            Some(received) => self.text(reply, target, received),
            None => {
                let answer = self.json(&reply.text);
                let fits = answer.as_ref().is_ok_and(|answer| answer.certain && answer.is_whole);
                (answer, fits)
            }
        };
        let is_text = matches!(target, Target::Text(_));
        match joined {
            Some(answer) if answer.prefilled.is_some() && answer.is_whole => Ok(answer),
            Some(answer) if answer.prefilled.is_some() && reply.is_cut() && !is_text => Ok(answer),
            Some(answer)
                if answer.prefilled.is_some()
                    && self.goes_on(&answer, target)
                    && reply.is_cut() =>
            {
                Ok(answer)
            }
            Some(answer) if !fits && (answer.prefilled.is_some() || !is_text) => Ok(answer),
            _ => alone,
        }
    }

    /// Whether the string in a prefilled `answer` has all that was received of it.
    fn goes_on(self, answer: &Answer, target: &Target) -> bool {
        let tape = Tape::new(answer.arguments().unwrap_or_default());
        let text = tape.root().at(target.path()).and_then(|text| text.body()).map(unescape);
        text.zip(target.text(self.root)).is_some_and(|(text, received)| text.starts_with(received))
    }

    /// Reads the rest of a string, and says whether it repeats the end of what was `received`. The
    /// reading that repeats it is the one that the model meant, so text that happens to hold JSON or
    /// a fence stays text.
    fn text(
        self,
        reply: &Reply,
        target: &Target,
        received: &str,
    ) -> (Result<Answer, String>, bool) {
        let repeats = |text: &str| {
            seam::repeats_end(received, text) || seam::repeats_end(shown(received).0, text)
        };
        let continues = |text: &&str| {
            repeats(text) || FencedReply::find(text).is_some_and(|fenced| repeats(fenced.inside))
        };
        // The opening tag of the reasoning may have been in the prompt.
        let answer = after_reasoning(&reply.text)
            .filter(|answer| opens_reasoning(&reply.text) || continues(answer));
        let (text, may_be_reasoning) = match answer {
            _ if repeats(&reply.text) => {
                (&*reply.text, answer.is_some_and(|rest| continues(&rest)))
            }
            Some(answer) => (answer, false),
            None => (&*reply.text, false),
        };
        let of_text = |text: &str, is_whole: bool, is_unclear: bool| {
            let mut json = text.to_json();
            json.truncate(json.len() - usize::from(!is_whole));
            Answer { is_whole, is_unclear, ..Answer::new(Body::Arguments { json, is_all: false }) }
        };
        let raw =
            |is_unclear| Answer { is_marked: false, ..of_text(text, !reply.is_cut(), is_unclear) };
        let unfenced = |fenced: &FencedReply<'_>| {
            let repeated = seam::align_text(received, fenced.inside).repeated;
            let body = fenced.body(received, repeated, reply.is_cut());
            let is_draft = [fenced.before, body.after].into_iter().any(marker::may_be_reasoning);
            of_text(body.text, body.is_closed, body.is_unclear || is_draft)
        };
        let (json, fenced) = (self.text_as_json(text, target, &repeats), FencedReply::find(text));
        let json_repeats = json.as_ref().is_some_and(|(_, repeats)| *repeats);
        let fence_repeats = fenced.as_ref().is_some_and(|fenced| repeats(fenced.inside));
        match (json, fenced) {
            _ if repeats(text) => {
                (Ok(raw(json_repeats || fence_repeats || may_be_reasoning)), true)
            }
            (Some((answer, _)), _) if json_repeats || !fence_repeats => (Ok(answer), true),
            (_, Some(fenced)) if fence_repeats || fenced.before.trim().is_empty() => {
                (Ok(unfenced(&fenced)), fence_repeats)
            }
            _ if is_blank(text) => (Err("the reply is empty".into()), false),
            _ => (Ok(raw(false)), false),
        }
    }

    /// The reply as JSON, if all of it is an answer in JSON, or if the string in it `repeats` the end
    /// of what was received; and whether it does.
    fn text_as_json(
        self,
        text: &str,
        target: &Target,
        repeats: &dyn Fn(&str) -> bool,
    ) -> Option<(Answer, bool)> {
        let answer = self.json(text).ok()?;
        let Some(json) = answer.arguments() else {
            return answer.is_bare.then_some((answer, false));
        };
        let (tape, path) = (Tape::new(json), target.path());
        let root = tape.root();
        let given = root.at(path).or(root.child(path)).or(unkeyed(self.case, self.root, root));
        let body = given.and_then(|given| given.body());
        let repeats = body.is_some_and(|body| repeats(&unescape(body)));
        let is_for_target = match root.is_object() {
            true => root.members().any(|(key, _)| pointer::overlap(&pointer::of_name(&key), path)),
            false => root.is_whole && body.is_some(),
        };
        let is_json = answer.is_bare && (is_for_target || repeats) || repeats && root.is_object();
        is_json.then_some((answer, repeats))
    }
}

/// Whether `text` has nothing but reasoning.
pub(super) fn is_blank(text: &str) -> bool {
    let answer = if opens_reasoning(text) { after_reasoning(text) } else { Some(text) };
    answer.unwrap_or_default().trim().is_empty()
}

fn opens_reasoning(text: &str) -> bool {
    marker(text.trim_start()).is_ok_and(|(_, found)| found.role == Role::Reasoning && !found.closes)
}

/// What follows the first end of reasoning in `text`, without the header of the next message.
fn after_reasoning(text: &str) -> Option<&str> {
    let mut markers = text.match_indices(STARTS).flat_map(|(at, _)| marker(&text[at..]));
    let (rest, _) = markers.find(|(_, found)| found.ends_reasoning())?;
    let header = marker(rest).ok().filter(|(_, found)| found.starts_message());
    let header = header.filter(|(_, found)| found.role == Role::Wrapper);
    Some(header.map_or(rest, |(rest, _)| rest).trim_start_matches(['\r', '\n']))
}
