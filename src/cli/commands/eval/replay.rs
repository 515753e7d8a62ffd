//! `--replay`: answers prompts from an audit log.

use std::collections::{HashMap, VecDeque};
use std::path::Path;

use super::case::Case;
use crate::cli::outcome::Stop;
use crate::recover::{Outcome, PromptKind, Recoverer, Reply, Request};
use serde::de::IgnoredAny;

#[derive(serde::Deserialize)]
struct AuditRecord {
    version: Option<u32>,
    #[serde(default)]
    text: String,
    #[serde(default)]
    query: String,
    exchanges: Vec<LoggedExchange>,
}

#[derive(serde::Deserialize)]
struct LoggedExchange {
    #[serde(default)]
    kind: String,
    prompt: String,
    /// Present if a prefill was sent.
    messages: Option<IgnoredAny>,
    fallback: bool,
    reply: Option<String>,
    #[serde(default)]
    cut: bool,
    ending: Option<String>,
    output_tokens: Option<usize>,
}

impl LoggedExchange {
    fn reply(&self) -> Option<Reply> {
        let mut reply = Reply::from(self.reply.as_deref()?).cut(self.cut);
        reply.output_tokens = self.output_tokens;
        let reply =
            self.ending.iter().filter_map(|name| name.parse().ok()).fold(reply, Reply::ending);
        Some(if self.messages.is_some() { reply } else { reply.without_prefill() })
    }
}

/// A second answer must not be taken from a reply that saw the call, nor a verdict from either.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Supply,
    Confirm,
    Judge,
}

impl Purpose {
    fn of(kind: &str) -> Self {
        match kind.parse() {
            Ok(PromptKind::Confirm) => Self::Confirm,
            Ok(PromptKind::Judge) => Self::Judge,
            _ => Self::Supply,
        }
    }
}

/// Those of one recovery.
type Replies = Vec<(Purpose, Option<Reply>)>;

/// The replies of a log, in order. A failed request has none.
#[derive(Default)]
pub struct ReplayLog {
    by_prompt: HashMap<String, VecDeque<Option<Reply>>>,
    /// By the call's text and the query, for a log whose prompts were worded otherwise.
    by_case: HashMap<(String, String), VecDeque<Replies>>,
    has_fallback: bool,
}

impl ReplayLog {
    pub fn read(path: &Path) -> Result<Self, Stop> {
        let records =
            super::read(Some(path), |line| {
                match serde_json::from_slice::<AuditRecord>(line)
                    .map_err(|error| error.to_string())?
                {
                    AuditRecord { version: Some(version @ (0 | 2..)), .. } => {
                        Err(format!("the record has version {version}, and only 1 is known"))
                    }
                    record => Ok(record),
                }
            })?;
        let mut log = Self::default();
        for AuditRecord { text, query, exchanges, .. } in records {
            let replies =
                exchanges.iter().map(|one| (Purpose::of(&one.kind), one.reply())).collect();
            log.by_case.entry((text, query)).or_default().push_back(replies);
            for exchange in exchanges {
                log.has_fallback |= exchange.fallback;
                let reply = exchange.reply();
                log.by_prompt.entry(exchange.prompt).or_default().push_back(reply);
            }
        }
        Ok(log)
    }

    pub fn recover(&mut self, recoverer: Recoverer, request: Request, case: &Case) -> Outcome {
        let of_case = self.by_case.get_mut(&(case.text().into(), case.query.clone()));
        let mut in_order = of_case.and_then(VecDeque::pop_front).unwrap_or_default();
        recoverer.fallback(self.has_fallback).run(request, |prompt| {
            let exact = self.by_prompt.get_mut(&prompt.text).and_then(VecDeque::pop_front);
            let purpose = Purpose::of(prompt.kind.as_str());
            let next = in_order.iter().position(|(logged, _)| *logged == purpose);
            exact
                .or(next.map(|at| in_order.remove(at).1))
                .flatten()
                .ok_or("the log has no reply to this prompt")
        })
    }
}
