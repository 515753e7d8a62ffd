//! `--rules`, `--facts`, `--check` and `--summary`: classifies each call of a batch too.

use super::cache::SchemaCache;
use super::request::{BadLine, Task};
use crate::check::{Checked, Checker, Summary};
use crate::cli::commands::check::{RuleFlags, print_summary, unusable_schema};
use crate::cli::failed::Failed;
use crate::cli::lines::Line;
use crate::cli::outcome::Stop;
use crate::cli::schema::{Loaded, SchemaFlags};
use crate::options::Options;

#[derive(clap::Args)]
pub struct BatchCheckFlags {
    #[command(flatten)]
    rules: RuleFlags,

    /// Add each call's defects to its report, as --rules does, and exit 1 if there are any
    #[arg(long, help_heading = "Rules")]
    check: bool,

    /// Print only the counts of classes; a line may also be an audit record
    #[arg(long, help_heading = "Rules")]
    pub summary: bool,
}

pub struct Checks {
    /// With no schema.
    plain: Checker,
    /// With all of `--schema`, and with its `--tool`.
    file: Checker,
    chosen: Checker,
    cache: SchemaCache<Checker>,
    summary: Summary,
    skipped: u64,
    summarize: bool,
}

impl BatchCheckFlags {
    pub fn load(&self, options: &Options, schema: Option<&Loaded>) -> Result<Option<Checks>, Stop> {
        if !(self.check || self.summary || self.rules.given()) {
            return Ok(None);
        }
        let plain = self.rules.load(options.clone(), schema.map(|schema| &schema.file))?;
        let (mut file, mut chosen) = (plain.clone(), plain.clone());
        if let Some(schema) = schema {
            file = file.schema(schema.file.clone()).map_err(unusable_schema)?;
            chosen = match schema.chosen.name() {
                Some(name) => file.clone().tool(name).map_err(unusable_schema)?,
                None => file.clone(),
            };
        }
        let (cache, summary) = Default::default();
        Ok(Some(Checks {
            plain,
            file,
            chosen,
            cache,
            summary,
            skipped: 0,
            summarize: self.summary,
        }))
    }
}

/// Checks and counts a line. A schema that the validator refuses makes it a bad line.
pub fn apply<'a>(
    checks: Option<&mut Checks>,
    flags: &SchemaFlags,
    line: &Line<'_>,
    task: Result<Task<'a>, Failed>,
) -> (Result<Task<'a>, Failed>, Option<Checked>) {
    let Some(checks) = checks else { return (task, None) };
    let checked = task.and_then(|mut task| {
        task.options.schema = task.options.schema.take().map(crate::schema::Schema::closed);
        let checker = checks.checker(flags, &task).map_err(|bad| bad.failed(line))?;
        Ok((checker.check(&task.text), task))
    });
    match checked {
        Ok((checked, task)) => {
            checks.summary.add(&checked);
            (Ok(task), Some(checked))
        }
        Err(failed) => {
            checks.skipped += 1;
            (Err(failed), None)
        }
    }
}

impl Checks {
    /// Counts the line if it is an audit record, which holds its own verdict.
    pub fn count_record(&mut self, line: &Line<'_>) -> bool {
        let is_record = |bytes: &&[u8]| bytes.starts_with(br#"{"version":"#);
        self.summarize
            && line.bytes.filter(is_record).is_some_and(|line| self.summary.add_report(line))
    }

    fn checker(&mut self, flags: &SchemaFlags, task: &Task<'_>) -> Result<Checker, BadLine> {
        let tool = task.request.tool()?;
        let checker = match task.request.schema() {
            Some(json) => {
                let schema = || flags.compile(json);
                let compile =
                    || self.plain.clone().schema(schema()?).map_err(|error| error.to_string());
                self.cache.get(json, compile).map_err(BadLine::schema)?
            }
            None if tool.is_some() => self.file.clone(),
            None => self.chosen.clone(),
        };
        let checker = task.request.ended()?.into_iter().fold(checker, Checker::ended);
        match tool {
            Some(name) => checker.tool(&name).map_err(BadLine::schema),
            None => Ok(checker),
        }
    }

    /// A summary is a count, not a gate.
    pub fn passed(&self) -> bool {
        self.summarize || self.summary.passed() == self.summary.calls() && self.skipped == 0
    }

    pub fn finish(&self) -> Result<(), Stop> {
        if self.summarize { print_summary(&self.summary, self.skipped) } else { Ok(()) }
    }
}
