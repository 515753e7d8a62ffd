//! A call from its report, for when another process has decoded the stream.

use super::concern::Concern;
use super::{Call, Ending, Head, Source};
use crate::call::JsonPrefix;
use crate::complete::Status;
use crate::json::{Json, unescape};
use crate::options::Options;
use crate::parse::RepairKind;

impl Call {
    /// Reads back the [`report`](super::Update::report) of a call or of content, such as a line of
    /// `suture stream`, and recovers its text again with `options`. Any other line gives `None`.
    pub fn from_report(line: &str, options: &Options) -> Option<Self> {
        let prefix = JsonPrefix::read(line.trim_ascii());
        let line = Some(prefix.root()).filter(|line| line.is_whole)?;
        let word = |key| line.get(key).word().map(String::from);
        let source = match &*word("event")? {
            "call" if line.get("source").is(Source::Leaked.as_str()) => Source::Leaked,
            "call" => Source::Call,
            "server_call" => Source::Server,
            "other_call" => Source::Other,
            "content" => Source::Content,
            _ => return None,
        };
        // A tool's arguments may well have an `event` and a `text`.
        line.child("stop_reason")?;
        let text = unescape(line.get("text").body()?).into_owned();
        let [index, choice] = ["index", "choice"].map(|key| line.get(key).count().unwrap_or(0));
        let [id, name, namespace, kind] = ["id", "name", "namespace", "type"].map(word);
        let head = Head { index, choice, source, id, name, namespace, kind };
        let mut live = head.live(options);
        // The parser keeps its error, and gives it again at the end.
        let _ = live.feed(&text);
        let ending = word("ending").and_then(|name| name.parse().ok()).unwrap_or(Ending::Dropped);
        let stop_reason = word("stop_reason");
        let mut call = Self {
            concern: word("concern"),
            cause: word("cause").and_then(|name| name.parse().ok()),
            head,
            text,
            violation: live.violation().filter(|_| line.get("violation").exists()).cloned(),
            recovery: live.finish(),
            stop_reason,
            ending,
            hidden_repair: None,
        };
        // Whatever wrote the line, its ending counts.
        call.doubt(Concern::of_ending(call.stop_reason.as_deref(), ending));
        if let Some((kind, guess)) = call.unexplained(line.get("repairs"), line.get("status")) {
            call.add_hidden_repair(kind, guess);
        }
        call.recovery = call.recovery.and_then(|recovery| options.accept(recovery));
        Some(call)
    }

    /// The decoder's repair that a report has, and that reading the text again did not give.
    fn unexplained(&self, repairs: Json<'_>, status: Json<'_>) -> Option<(RepairKind, bool)> {
        let recovery = self.recovery.as_ref().ok()?;
        let mut listed = repairs.items().filter_map(|repair| {
            let kind = repair.get("kind").word()?.parse().ok()?;
            matches!(kind, RepairKind::Wrapper | RepairKind::RepeatedValue | RepairKind::Tag)
                .then_some((kind, repair.get("guess").is_true()))
        });
        let own = recovery.repairs();
        // A report lists only its first repairs.
        let unlisted = status.is(Status::Guessed.as_str()) && recovery.status() > Status::Guessed;
        listed
            .find(|listed| own.iter().all(|repair| (repair.kind, repair.guess) != *listed))
            .or(unlisted.then_some((RepairKind::Wrapper, true)))
    }
}
