//! Decides how to read a reply: as JSON, as the rest of a prefill, or as raw or fenced text.

use super::fence::{self, FencedReply};
use super::parsed::{ParsedReply, ReplyBody, ReplyJson};
use super::prefill;
use super::prompt::Prompt;
use super::reply::Reply;
use super::session::Session;
use super::target::Target;
use crate::finish::seam;
use crate::json::{Tape, ToJson, pointer};
use crate::parse::marker::{self, Role, STARTS, marker};
use crate::provider::Ending;

impl Session {
    /// Reads the reply to a prompt for `target`. The error is for the model.
    pub(super) fn read_reply(
        &self,
        prompt: &Prompt,
        reply: &Reply,
        target: &Target,
    ) -> Result<ParsedReply, String> {
        let prefill = prompt.prefill().filter(|_| reply.follows_prefill);
        let joined = prefill.and_then(|prefill| prefill::join(prefill, &reply.text));
        let joined = joined.and_then(|text| {
            let json = ReplyJson::read(&text).ok()?;
            let is_exact = json.is_unmended && json.certain;
            let is_complete = json.is_whole() || reply.is_cut();
            let parsed = ParsedReply {
                prefilled: is_exact.then_some(text),
                ..ParsedReply::of_arguments(json)
            };
            Some((parsed, is_exact && is_complete))
        });
        if let Some((parsed, true)) = joined {
            return Ok(parsed);
        }
        // The caller or the server may have ignored the prefill.
        let (alone, fits) = match self.draft.cut_string_at(target.path()) {
            Some(received) if matches!(target, Target::Text(_)) => {
                self.read_text(reply, target, received)
            }
            _ => {
                let parsed = self.read_json(&reply.text);
                let fits = parsed.as_ref().is_ok_and(|parsed| parsed.certain && parsed.is_whole);
                (parsed, fits)
            }
        };
        let is_text = matches!(target, Target::Text(_));
        match joined {
            Some((parsed, _)) if !fits && (parsed.prefilled.is_some() || !is_text) => Ok(parsed),
            _ => alone,
        }
    }

    pub(super) fn read_json(&self, text: &str) -> Result<ParsedReply, String> {
        let received = Tape::new(&self.draft.arguments);
        ParsedReply::read(ReplyJson::read(text)?, self.tool(), &|key| {
            self.is_argument(received.root(), key)
        })
    }

    /// Reads the rest of a string, and says whether it repeats the end of what was `received`. The
    /// reading that repeats it is the one that the model meant, so text that happens to hold JSON or
    /// a fence stays text.
    fn read_text(
        &self,
        reply: &Reply,
        target: &Target,
        received: &str,
    ) -> (Result<ParsedReply, String>, bool) {
        let repeats = |text: &str| seam::repeats_end(received, text);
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
            // The reasoning was cut.
            None if opens_reasoning(&reply.text) => ("", false),
            None => (&*reply.text, false),
        };
        let of_text = |text: &str, is_whole: bool, is_unclear: bool| {
            let mut json = text.to_json();
            json.truncate(json.len() - usize::from(!is_whole));
            ParsedReply { is_whole, is_unclear, ..ParsedReply::new(ReplyBody::arguments(json)) }
        };
        let raw = |is_unclear: bool| {
            let added = &text[seam::align_text(received, text).repeated..];
            let is_unclear =
                is_unclear || !reply.is_cut() && fence::has_stray_end(&[received, added].concat());
            // Only the stop reason shows that raw text is whole.
            ParsedReply {
                certain: reply.ending != Ending::Dropped,
                ..of_text(text, !reply.is_cut(), is_unclear)
            }
        };
        let unfenced = |fenced: &FencedReply<'_>| {
            let body = fenced.body(
                received,
                seam::align_text(received, fenced.inside).repeated,
                reply.is_cut(),
            );
            let is_draft = [fenced.before, body.after].into_iter().any(marker::may_be_reasoning);
            of_text(body.text, body.is_closed, body.is_unclear || is_draft)
        };
        let (json, fenced) =
            (self.read_text_as_json(text, target, received), FencedReply::find(text));
        let json_repeats = json.as_ref().is_some_and(|(_, repeats)| *repeats);
        let fence_repeats = fenced.as_ref().is_some_and(|fenced| repeats(fenced.inside));
        match (json, fenced) {
            _ if repeats(text) => {
                (Ok(raw(json_repeats || fence_repeats || may_be_reasoning)), true)
            }
            (Some((parsed, _)), _) if json_repeats || !fence_repeats => (Ok(parsed), true),
            (_, Some(fenced)) if fence_repeats || fenced.before.trim().is_empty() => {
                (Ok(unfenced(&fenced)), fence_repeats)
            }
            _ if text.trim().is_empty() => (Err("the reply is empty".into()), false),
            _ => (Ok(raw(false)), false),
        }
    }

    /// The reply as JSON, if all of it is an answer in JSON, or if the string in it repeats the end
    /// of what was `received`; and whether it does.
    fn read_text_as_json(
        &self,
        text: &str,
        target: &Target,
        received: &str,
    ) -> Option<(ParsedReply, bool)> {
        let parsed = self.read_json(text).ok()?;
        let ReplyBody::Arguments { json, .. } = &parsed.body else {
            return parsed.is_bare.then_some((parsed, false));
        };
        let (tape, arguments) = (Tape::new(json), Tape::new(&self.draft.arguments));
        let (answer, path) = (tape.root(), target.path());
        let given =
            answer.at(path).or(answer.child(path)).or(self.unkeyed(answer, arguments.root()));
        let body = given.and_then(|given| given.body());
        let repeats =
            body.is_some_and(|body| seam::repeats_end(received, &crate::json::unescape(body)));
        let is_for_target = match answer.text.as_bytes().first()? {
            b'{' => {
                answer.members().any(|(key, _)| pointer::overlap(&pointer::of_name(&key), path))
            }
            b'[' => !self.draft.open_lists(arguments.root()).is_empty(),
            _ => answer.is_whole && body.is_some(),
        };
        let is_json = parsed.is_bare && (is_for_target || repeats) || repeats && answer.is_object();
        is_json.then_some((parsed, repeats))
    }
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
