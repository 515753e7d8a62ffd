//! What a run prints: the table, and each example with the command that reproduces it.

use std::path::Path;

use super::excerpt::excerpt;
use super::parser::{Parser, encode};
use super::shell;
use crate::cli::commands::corpus;
use crate::cli::outcome::Stop;
use crate::damage::program::{EarlyStop, Example, Kind, Outcome, Report};
use crate::damage::{Chunking, Document};
use crate::json::{Compact, ToJson};

pub struct Summary<'a> {
    pub seed: u64,
    pub folder: &'a Path,
    pub is_batch: bool,
    pub parser: &'a Parser,
    pub rival: Option<&'a Parser>,
}

impl Summary<'_> {
    /// Saves the examples, and gives the text to print. The text is whole even if saving failed.
    pub fn write(&self, report: &Report) -> (String, Result<(), Stop>) {
        let (mut text, mut saved) = (report.table(), Ok(()));
        let mut heading = "";
        for example in report.examples() {
            let section = match example.kind {
                Kind::Fault(..) => "Faults",
                Kind::Disagreement(_) => "Disagreements",
                Kind::Choice(_) => "Design choices, which pass",
            };
            if std::mem::replace(&mut heading, section) != section {
                text += &format!("\n{section}:\n");
            }
            let name = format!("{} ({})", title(example.kind), example.count);
            if let Kind::Choice(_) = example.kind {
                let (input, result) = (excerpt(example.input()), describe(&example.outcome));
                text += &format!("  {name}: {input} -> {result}\n");
                continue;
            }
            text += &format!("\n{name}\n");
            let mut details = details(example);
            match self.save(example) {
                Ok(commands) => details.extend(commands.into_iter().map(|it| ("reproduce", it))),
                Err(stop) => saved = Err(stop),
            }
            text.extend(details.iter().map(|(label, value)| format!("  {label:<10} {value}\n")));
        }
        (text + "\n" + &self.conclusion(report), saved)
    }

    fn conclusion(&self, report: &Report) -> String {
        let (failed, inputs, seed) = (report.failed(), report.inputs(), self.seed);
        let mut text = match failed {
            0 => format!("No fault in {inputs} inputs, with seed {seed}."),
            _ => format!("{failed} of {inputs} inputs had a fault, with seed {seed}."),
        };
        if self.rival.is_some() {
            let groups = report.examples().filter(|it| matches!(it.kind, Kind::Disagreement(_)));
            text += &match groups.map(|example| example.count).sum::<usize>() {
                0 => " The two programs agreed.".into(),
                count => format!(" The two programs disagreed on {count}."),
            };
        }
        if report.refused > 0 {
            text +=
                &format!(" The command declined {} that were not JSON, as it may.", report.refused);
        }
        text += match report.stopped_by {
            Some(EarlyStop::Hangs) => "\nThe run stopped early, after too many hangs.",
            Some(EarlyStop::Crashes) => "\nThe run stopped early, after too many crashes.",
            Some(EarlyStop::Interrupt) => {
                "\nThe run was interrupted, so its examples may not be shrunk."
            }
            None => "",
        };
        text + "\n"
    }

    /// Writes an example's input, and gives the commands that run it.
    fn save(&self, example: &Example) -> Result<Vec<String>, Stop> {
        let (name, rival) = match example.kind {
            Kind::Fault(fault, None) => (fault.to_string(), None),
            Kind::Fault(fault, Some(class)) => (format!("{fault}-{class}"), None),
            Kind::Disagreement(topic) | Kind::Choice(topic) => (topic.to_string(), self.rival),
        };
        let input = example.input();
        let mut path = corpus::add(self.folder, &name, ".json", input)?;
        if self.is_batch {
            let mut requests = vec![vec![input]];
            if !example.chunks.is_empty() {
                requests.push(Chunking::new(example.chunks.iter().copied()).split(input));
            }
            path = corpus::add(self.folder, &name, ".batch", &encode(&requests))?;
        }
        let path = shell::quote(path.as_os_str());
        let parsers = [self.parser].into_iter().chain(rival);
        Ok(parsers.map(|parser| format!("{} < {path}", parser.line())).collect())
    }
}

pub fn title(kind: Kind) -> String {
    match kind {
        Kind::Fault(fault, None) => fault.to_string(),
        Kind::Fault(fault, Some(class)) => format!("{fault}, on {class} input"),
        Kind::Disagreement(topic) | Kind::Choice(topic) => topic.title().into(),
    }
}

fn details(example: &Example) -> Vec<(&'static str, String)> {
    let mut details = vec![("input", excerpt(example.input()))];
    if let Some(damaged) = example.damaged() {
        let meant = excerpt(damaged.expected().text().as_bytes());
        details.push(("damage", format!("{}, to {meant}", damaged.damage())));
    }
    details.push(("result", describe(&example.outcome)));
    match (&example.other, &example.chunks[..]) {
        (Some(other), []) => details.push(("against", describe(other))),
        (Some(other), chunks) => {
            let sizes = excerpt(format!("{chunks:?}").as_bytes());
            details
                .push(("in chunks", format!("{}, with chunks of {sizes} bytes", describe(other))));
        }
        (None, _) => {}
    }
    if !example.path.is_empty() {
        details.push(("at", excerpt(example.path.as_bytes())));
    }
    if !example.recurs {
        let note = "a new process did not do it again, so it needs earlier inputs, or chance";
        details.push(("note", note.into()));
    }
    details
}

fn describe(outcome: &Outcome) -> String {
    match outcome {
        Outcome::Answer(answer) => match std::str::from_utf8(answer.json.trim_ascii()) {
            Ok(json) if json.contains('\n') && Document::new(json).is_ok() => {
                excerpt(Compact(json).to_json().as_bytes())
            }
            _ => excerpt(answer.json.trim_ascii()),
        },
        Outcome::Refusal => "(a refusal)".into(),
        Outcome::Failure(_, what) => format!("({what})"),
    }
}
