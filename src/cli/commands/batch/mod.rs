//! `suture batch`: one request a line in, one report a line out.

mod cache;
#[cfg(feature = "check")]
mod checks;
mod request;

use std::path::PathBuf;

use clap::ValueHint;

use crate::cli::failed::Failed;
use crate::cli::flags::{LimitFlags, RecoveryFlags, one_of};
use crate::cli::input::Input;
use crate::cli::lines::{self, Line};
use crate::cli::outcome::{CommandResult, Verdict};
use crate::cli::output::Output;
use crate::cli::schema::{Loaded, SchemaFlags};
use crate::cli::size::Size;
use crate::cli::terminal;
use crate::complete::{Recovery, Status};
#[cfg(feature = "check")]
use crate::json::derived::put_derived;
use crate::json::{Raw, ToJson, object};
use crate::options::Options;
use crate::schema::Schema;
use cache::SchemaCache;
use request::{BadLine, BatchRequest, Task};

const AFTER_HELP: &str = r#"Each line is {"id", "text", "schema"?, "tool"?, "ended"?}; the last three override the flags.
A bad line gets a `failed` report, and the run goes on. The exit status is 0 unless a line is below
--require or fails a check. A final newline in "text" is not ignored.

Examples:
  echo '{"id":1,"text":"[1,2,tr"}' | suture batch
  suture batch --schema tools.json --require repaired calls.jsonl"#;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The requests, as JSON Lines; stdin if absent or `-`
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// Exit 1 if any line's status is below this
    #[arg(long, value_name = "STATUS", value_parser = one_of(Status::ALL, Status::as_str))]
    require: Option<Status>,

    #[command(flatten)]
    schema: SchemaFlags,

    #[cfg(feature = "check")]
    #[command(flatten)]
    checks: checks::BatchCheckFlags,

    #[command(flatten)]
    recovery: RecoveryFlags,

    #[command(flatten)]
    limits: LimitFlags,

    /// Refuse a longer line
    #[arg(long, value_name = "SIZE", default_value_t = Size(Options::DEFAULT_MAX_SIZE), help_heading = "Limits")]
    max_line_size: Size,
}

pub fn run(args: &Args) -> CommandResult {
    let mut maker = TaskMaker {
        args,
        options: args.recovery.apply(args.limits.apply(Options::new())),
        schema: args.schema.load()?,
        cache: SchemaCache::default(),
    };
    #[cfg(feature = "check")]
    let mut checks = args.checks.load(&maker.options, maker.schema.as_ref())?;
    let mut input = Input::open(args.file.as_deref())?;
    // Apart from the lines' own options, since a line that is below it still gets its whole report.
    let required = args.require.map(|least| Options::new().require(least));
    let (mut total, mut failed, mut below) = (0_u64, 0_u64, 0_u64);
    let printed =
        lines::for_each(&mut input, args.max_line_size.0, &mut Output::stdout(), |line, output| {
            #[cfg(feature = "check")]
            if checks.as_mut().is_some_and(|checks| checks.count_record(&line)) {
                return Ok(());
            }
            let (id, task) = maker.task(&line);
            #[cfg(feature = "check")]
            let (task, checked) = checks::apply(checks.as_mut(), &args.schema, &line, task);
            let result = task.and_then(|task| task.recover());
            let status = result.as_ref().ok().map(Recovery::status);
            total += 1;
            failed += u64::from(status.is_none());
            let misses = |required: &Options| status.is_none_or(|it| required.unmet(it).is_some());
            below += u64::from(required.as_ref().is_some_and(misses));
            #[cfg(feature = "check")]
            if args.checks.summary {
                return Ok(());
            }
            let report = object(|members| {
                members.put("id", Raw(id));
                match &result {
                    Ok(recovery) => recovery.put_members(members),
                    Err(failed) => failed.put_members(members),
                }
                #[cfg(feature = "check")]
                if let Some(checked) = &checked {
                    put_derived(members, &checked.findings);
                }
            });
            output.json(&report.to_json())
        });
    let passed = below == 0;
    #[cfg(feature = "check")]
    let (passed, printed) = match &checks {
        Some(checks) => (passed && checks.passed(), printed.and_then(|()| checks.finish())),
        None => (passed, printed),
    };
    if printed.is_ok() {
        if failed > 0 {
            terminal::note(format_args!("{failed} of {total} lines failed"));
        }
        if let Some(required) = args.require.filter(|_| below > 0) {
            terminal::note(format_args!(
                "{below} of {total} lines are below --require {}",
                required.as_str()
            ));
        }
    }
    Verdict::passed_if(passed).after(printed)
}

/// Makes a task of each line, from its own members and the flags.
struct TaskMaker<'a> {
    args: &'a Args,
    options: Options,
    schema: Option<Loaded>,
    cache: SchemaCache<Schema>,
}

impl TaskMaker<'_> {
    /// The line's `id`, as JSON text, and its task.
    fn task<'a>(&mut self, line: &Line<'a>) -> (&'a str, Result<Task<'a>, Failed>) {
        let request = match line.bytes {
            Some(bytes) => BatchRequest::parse(bytes),
            None => Err(BadLine::too_long(self.args.max_line_size.0)),
        };
        let request = match request {
            Ok(request) => request,
            Err(bad) => return ("null", Err(bad.failed(line))),
        };
        let task = request.text().and_then(|text| Ok((text, self.options(&request)?)));
        let id = request.id();
        let task = task.map(|(text, options)| Task { request, text, options });
        (id, task.map_err(|bad| bad.failed(line)))
    }

    fn options(&mut self, request: &BatchRequest<'_>) -> Result<Options, BadLine> {
        let mut options = self.options.clone();
        if let Some(ended) = request.ended()? {
            options = options.ended(ended);
        }
        if let Some(schema) = self.schema(request)? {
            options = options.schema(schema);
        }
        Ok(options)
    }

    /// A line's own schema replaces both `--schema` and `--tool`; its own tool replaces only `--tool`.
    fn schema(&mut self, request: &BatchRequest<'_>) -> Result<Option<Schema>, BadLine> {
        let tool = request.tool()?;
        let schema = match (request.schema(), &self.schema) {
            (Some(json), _) => {
                self.cache.get(json, || self.args.schema.compile(json)).map_err(BadLine::schema)?
            }
            (None, Some(loaded)) if tool.is_some() => loaded.file.clone(),
            (None, Some(loaded)) => loaded.chosen.clone(),
            (None, None) if tool.is_some() => {
                return Err(BadLine::request(r#""tool" needs "schema" or --schema"#));
            }
            (None, None) => return Ok(None),
        };
        match tool {
            Some(name) => schema.tool(&name).map(Some).map_err(BadLine::schema),
            None => Ok(Some(schema)),
        }
    }
}
