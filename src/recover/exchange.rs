//! Takes a model's reply into a session, or refuses it with a reason.

use super::audit::Exchange;
use super::draft::Draft;
use super::entries::{Concern, ConcernKind, Decision};
use super::parsed::{MAX_SIZE, ParsedReply, ReplyBody, ReplyJson, UNFINISHED};
use super::prompt::{Prompt, PromptKind};
use super::recoverer::Step;
use super::reply::Reply;
use super::session::{Next, Session};
use super::target::Target;
use super::{fill, guards, repair};
use crate::check::text::clip;
use crate::check::{CallFindings, Class, Defect};
use crate::json::{Json, Tape, pointer};
use crate::provider::Ending;
use crate::schema::Subschemas;

const MIN_CONFIDENCE: f64 = 0.9;

impl Session {
    pub(super) fn advance(
        mut self: Box<Self>,
        prompt: Prompt,
        reply: Result<Reply, String>,
    ) -> Step {
        let kind = prompt.kind;
        let mut exchange = Exchange::new(prompt);
        let next = match &reply {
            _ if kind == PromptKind::Judge => self.take_verdict(reply.as_ref()),
            Ok(reply) => self.take_reply(reply, &mut exchange).unwrap_or_else(|why| {
                self.feedback = format!("{}\nWhy: {why}", clip(reply.text.trim(), 500));
                exchange.refused = Some(why);
                Next::Ask(kind)
            }),
            Err(error) => Next::Fail(
                kind,
                Concern::new(
                    ConcernKind::NoModel,
                    "",
                    format!("the model cannot be reached: {error}"),
                ),
            ),
        };
        self.used += usize::from(exchange.is_attempt());
        exchange.reply = reply;
        self.exchanges.push(exchange);
        self.step(next)
    }

    /// Takes the answer to any prompt but the judge's. The error is fed back to the model.
    fn take_reply(&mut self, reply: &Reply, exchange: &mut Exchange) -> Result<Next, String> {
        if reply.text.len() > MAX_SIZE {
            return Err(format!("the reply passes the limit of {MAX_SIZE} bytes"));
        }
        let (is_repair, target) =
            (exchange.prompt.kind == PromptKind::Repair, Target::of(&self.draft));
        let parsed = match is_repair {
            true => self.read_json(&reply.text)?,
            false => self.read_reply(&exchange.prompt, reply, &target)?,
        };
        let mut draft = match &parsed.body {
            ReplyBody::Question(question) => return Ok(Next::Clarify(question.clone())),
            ReplyBody::Unrepairable => {
                let concern =
                    Concern::new(ConcernKind::Unrepairable, "", "the model calls it unrepairable");
                return Ok(self.stop(Decision::Reject, concern));
            }
            ReplyBody::Arguments { .. } if is_repair && (!parsed.is_whole || parsed.elides) => {
                return Err(UNFINISHED.into());
            }
            ReplyBody::Arguments { json, is_all, .. } if is_repair => {
                match repair::apply(self, Tape::new(json).root(), *is_all)? {
                    Some(draft) => draft,
                    None => return Ok(Next::Clarify(None)),
                }
            }
            ReplyBody::Arguments { json, absent, .. } => {
                fill::merge(self, &target, &parsed, Tape::new(json).root(), absent)?
            }
        };
        if let Some(concern) = self.oversize(&draft) {
            return Ok(self.stop(Decision::Escalate, concern));
        }
        draft.answered = true;
        guards::of_supplied(&mut draft, &self.request, self.tool(), &Subschemas::of(self.schema()));
        doubt_reply(&mut draft, reply, &parsed, is_repair, target.path());
        let findings = self.check(&draft);
        exchange.record(&draft, &findings);
        if let Some(why) = self.failure(is_repair, &draft, &findings) {
            return Err(why);
        }
        // A reply that was cut, or that finished one long value, has not answered for the rest.
        let is_round = !parsed.is_whole || draft.seams.len() > self.draft.seams.len();
        let is_unanswered =
            draft.gaps.unknown.iter().any(|unknown| pointer::within(&unknown.path, target.path()));
        exchange.is_progress = !draft.gaps.is_empty() && (is_round || !is_unanswered);
        self.rounds += usize::from(is_round);
        (self.draft, self.findings) = (draft, findings);
        self.feedback.clear();
        Ok(match self.assess() {
            Next::Ask(PromptKind::Fill) if !exchange.is_progress => Next::Clarify(None),
            Next::Ask(PromptKind::Fill)
                if !parsed.is_whole && self.rounds >= self.recoverer.max_rounds =>
            {
                let why = format!("the call is still cut after {} rounds", self.rounds);
                self.give_up(Concern::new(ConcernKind::RoundsUsed, target.path(), why))
            }
            next => next,
        })
    }

    /// A concern if the arguments, with any string that is still being continued, pass the size limit.
    fn oversize(&self, draft: &Draft) -> Option<Concern> {
        let cut: usize = draft
            .gaps
            .unknown
            .iter()
            .filter_map(|unknown| unknown.raw.as_ref())
            .map(String::len)
            .sum();
        let limit = self.recoverer.checker.options.syntax.max_size;
        let why = || format!("the arguments would pass the limit of {limit} bytes");
        (draft.arguments.len() + cut > limit)
            .then(|| Concern::new(ConcernKind::Unrecoverable, "", why()))
    }

    /// What is wrong that the model should have got right. An authority defect is never fed back, or
    /// a model could find the limit by trial.
    fn failure(&self, is_repair: bool, draft: &Draft, findings: &CallFindings) -> Option<String> {
        if findings.defects.iter().any(|defect| defect.class == Class::Authority) {
            return None;
        }
        // A fill is not to blame for what is wrong with the received values.
        let arguments = Tape::new(&draft.arguments);
        let is_at_fault = |defect: &&Defect| {
            let paths = || defect.fields.iter().chain([&defect.path]);
            let is_filled = |path: &String| {
                draft.filled.iter().any(|filled| pointer::overlap(&filled.path, path))
            };
            let is_lost = |path: &String| {
                arguments.root().at(path).is_none()
                    && self.draft.gaps.is_open(pointer::parent(path))
            };
            is_repair
                || !self.findings.defects.contains(defect)
                    && paths().any(|path| is_filled(path) || is_lost(path))
        };
        let faults = findings.defects.iter().filter(is_at_fault).take(10);
        let messages: Vec<_> = faults.map(|defect| &*defect.message).collect();
        (!messages.is_empty()).then(|| messages.join("; "))
    }

    fn take_verdict(&mut self, reply: Result<&Reply, &String>) -> Next {
        let read = |reply: &Reply| ReplyJson::read(&reply.text).map(|json| (json, reply.is_cut()));
        let problem = match reply.map_err(String::clone).and_then(read) {
            Ok((json, is_cut)) => {
                let verdict = Tape::new(&json.closed);
                let reason = verdict.root().child("reason").and_then(Json::as_str);
                let reason = clip(reason.as_deref().unwrap_or("no reason given"), 300);
                match verdict.root().child("drift").unwrap_or_default().text {
                    "false" if json.certain && json.is_whole() && !is_cut => return self.pass(),
                    "true" => format!("the judge sees a drift from the user's intent: {reason}"),
                    _ => "the judge gave no clear verdict".into(),
                }
            }
            Err(error) => format!("the judge gave no verdict: {error}"),
        };
        self.draft.concerns.push(Concern::new(ConcernKind::Drift, "", problem));
        self.pass()
    }
}

/// Concerns about the reply itself, whatever values it has.
fn doubt_reply(
    draft: &mut Draft,
    reply: &Reply,
    parsed: &ParsedReply,
    is_repair: bool,
    path: &str,
) {
    // A cut reply is in order only if a later one finishes the call.
    let ends_cut = if parsed.is_whole { reply.is_cut() } else { draft.gaps.is_empty() };
    if !parsed.certain || ends_cut || reply.ending == Ending::Failed {
        let problem = "the model's reply did not finish normally, or has more than one reading";
        draft.concern(ConcernKind::Guessed, "", problem);
    }
    if parsed.elides {
        draft.concern(
            ConcernKind::Elided,
            path,
            "the model wrote an ellipsis or a comment in place of values",
        );
    }
    let is_sure = parsed.confidence.map(|confidence| (MIN_CONFIDENCE..=1.0).contains(&confidence));
    if !is_sure.unwrap_or(!is_repair) {
        draft.concern(
            ConcernKind::LowConfidence,
            "",
            "the model does not state a confidence from 0.9 to 1",
        );
    }
}
