//! `suture lint`: a tool schema in, its weaknesses out.

use std::path::PathBuf;

use clap::ValueHint;

use super::check::{print, unusable_schema};
use crate::check::{Checker, Lint, lint};
use crate::cli::outcome::{CommandResult, Verdict};
use crate::cli::size::Size;
use crate::cli::{schema, terminal};
use crate::json::derived::to_line;
use crate::schema::Schema;

const AFTER_HELP: &str = "The exit status is 1 if there is a finding. Each has one of these kinds:
  unusable_tool           the tool's schema is refused, so no call to it passes
  no_required             an object has properties but no `required`, so an empty call passes
  undeclared_required     a required name is not among the properties
  unbounded_number        a number lacks a lower or an upper bound
  date_without_format     English words suggest a date or a time, and it has no format or pattern
  contradictory_booleans  two booleans such as `cache` and `no_cache` should be one enum

Examples:
  suture lint tools.json
  suture lint --schema tools.json --tool reserve_table";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// A JSON Schema, a tool definition or a list of them; stdin if absent or `-`
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// The same as FILE
    #[arg(long, value_name = "FILE", conflicts_with = "file", value_hint = ValueHint::FilePath)]
    schema: Option<PathBuf>,

    /// Review only this tool of the list
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,

    /// Refuse a larger schema
    #[arg(long, value_name = "SIZE", default_value_t = Size(Schema::DEFAULT_MAX_SIZE))]
    max_schema_size: Size,
}

#[derive(serde::Serialize)]
struct Report<'a> {
    findings: &'a [Lint],
}

pub fn run(args: &Args) -> CommandResult {
    let path = args.file.as_deref().or(args.schema.as_deref()).unwrap_or("-".as_ref());
    let schema = schema::load(path, args.tool.as_deref(), args.max_schema_size)?.chosen;
    // A schema that `check` would refuse must not come out clean here.
    drop(Checker::new().schema(schema.clone()).map_err(unusable_schema)?);
    let findings = lint(&schema);
    let printed = print(&to_line(&Report { findings: &findings }));
    if !findings.is_empty() {
        let plural = if findings.len() == 1 { "" } else { "s" };
        terminal::note(format_args!("{} finding{plural}", findings.len()));
    }
    Verdict::passed_if(findings.is_empty()).after(printed)
}
