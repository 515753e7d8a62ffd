//! `suture check`: one call in, its defects out. Also the flags that the other commands share with it.

use std::path::{Path, PathBuf};

use clap::ValueHint;
use serde_json::{Map, Value};

use crate::check::{Checker, Formats, Rules, Summary};
use crate::cli::flags::{LimitFlags, one_of};
use crate::cli::input::Input;
use crate::cli::json_file::JsonFile;
use crate::cli::outcome::{CommandResult, Stop, Verdict};
use crate::cli::output::Output;
use crate::cli::schema::SchemaFlags;
use crate::cli::size::Size;
use crate::cli::{lines, terminal};
use crate::json::derived::to_line;
use crate::options::Options;
use crate::schema::Schema;

const AFTER_HELP: &str = r#"The classes, in blocking order, are parse, schema, domain and authority. The exit status is 1 if
there is a defect, or a rule that cannot be evaluated. A call may nest 128 levels at most.

Examples:
  echo '{"quantity":[2]}' | suture check --schema order.json
  suture check --schema order.json --rules rules.json --facts account.json call.json
  suture check --summary audit.jsonl"#;

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The call: bare arguments, or a name and arguments; stdin if absent or `-`
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,

    /// Read an audit log, or earlier reports, and count their classes
    #[arg(long, conflicts_with_all = ["schema", "rules", "facts"])]
    summary: bool,

    #[command(flatten)]
    check: CheckFlags,
}

/// The settings of a checker, but for its schema.
#[derive(clap::Args)]
#[command(next_help_heading = "Rules")]
pub struct RuleFlags {
    /// Domain and authority rules
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    rules: Option<PathBuf>,

    /// A JSON object of what the application knows, which rules read as `facts`
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    facts: Option<PathBuf>,

    /// Refuse a larger rules or facts file
    #[arg(long, value_name = "SIZE", default_value_t = Size(4 << 20))]
    max_rules_size: Size,

    /// How strictly `format` is held to; lenient takes what Pydantic and zod write
    #[arg(long, value_name = "MODE", default_value_t = Formats::Strict, help_heading = "Schema")]
    #[arg(value_parser = one_of(Formats::ALL, Formats::as_str))]
    formats: Formats,

    /// Refuse to check a call with more values; its size limit of 128 MB rises in step
    #[arg(long, value_name = "N", default_value_t = Checker::DEFAULT_MAX_VALUES, help_heading = "Limits")]
    max_values: usize,
}

impl RuleFlags {
    pub fn given(&self) -> bool {
        self.rules.is_some() || self.facts.is_some()
    }

    fn file(&self, role: &'static str) -> JsonFile<'static> {
        JsonFile { role, max_size: self.max_rules_size.0, limit_flag: "--max-rules-size" }
    }

    /// A checker with these rules and facts. `tools` is all of `--schema`.
    pub fn load(&self, options: Options, tools: Option<&Schema>) -> Result<Checker, Stop> {
        let checker = Checker::with_options(options).map_err(unusable_schema)?;
        let mut checker = checker.formats(self.formats).max_values(self.max_values);
        if let Some(path) = &self.rules {
            let file = self.file("rules");
            let rules = Rules::parse(file.read(path)?).map_err(|error| file.refuse(path, error))?;
            let named = tools.filter(|schema| schema.tools().len() > 1);
            for name in
                rules.tools().filter(|name| named.is_some_and(|all| all.tool(name).is_err()))
            {
                terminal::note(format_args!(
                    "warning: the rules name {name:?}, a tool that the schema lacks"
                ));
            }
            checker = checker.rules(rules);
        }
        if let Some(path) = &self.facts {
            let file = self.file("facts");
            let json = file.read(path)?;
            // A fact that is given twice could be read either way.
            if let Some(defect) = Checker::new().check(&json).defects().first() {
                return Err(file.refuse(path, &defect.message));
            }
            let facts = serde_json::from_str::<Map<String, Value>>(&json);
            checker =
                checker.facts(facts.map_err(|_| file.refuse(path, "expected a JSON object"))?);
        }
        Ok(checker)
    }
}

/// Everything that decides how a call is checked.
#[derive(clap::Args)]
pub struct CheckFlags {
    /// The producer finished: a last number is whole, and closers were only forgotten
    #[arg(long)]
    ended: bool,

    /// Fill in the schema's defaults; the status is then `guessed` at best
    #[arg(long)]
    use_defaults: bool,

    /// Convert values that the schema rejects and has one reading of, such as "42" for an integer
    #[arg(long, requires = "schema")]
    coerce: bool,

    #[command(flatten)]
    pub schema: SchemaFlags,

    #[command(flatten)]
    rules: RuleFlags,

    #[command(flatten)]
    limits: LimitFlags,
}

impl CheckFlags {
    /// Reads the files that the flags name.
    pub fn load(&self) -> Result<Checker, Stop> {
        self.load_with_schema().map(|(checker, _)| checker)
    }

    /// As `load`, with the schema that `--schema` and `--tool` choose.
    pub fn load_with_schema(&self) -> Result<(Checker, Option<Schema>), Stop> {
        let loaded = self.schema.load()?;
        let schema = loaded.as_ref().map(|loaded| loaded.chosen.clone());
        // `echo` and editors end the text with a newline that the producer never wrote.
        let options = self.limits.apply(Options::new()).ignore_final_newline(true);
        let options = options.ended(self.ended).use_defaults(self.use_defaults).coerce(self.coerce);
        let options = schema.iter().cloned().fold(options, Options::schema);
        Ok((self.rules.load(options, loaded.as_ref().map(|loaded| &loaded.file))?, schema))
    }

    /// The call's bytes. Past the size limit it stops, with enough for the checker to refuse.
    pub fn read_call(&self, file: Option<&Path>) -> Result<Vec<u8>, Stop> {
        let limit = self.limits.max_size.0.min(Checker::size_limit(self.rules.max_values));
        let mut input = Input::open(file)?;
        input.leave_encoding_to_parser()?;
        let (mut bytes, mut block) = (Vec::new(), vec![0; crate::cli::input::BLOCK_SIZE]);
        while bytes.len() <= limit {
            match input.read(&mut block)? {
                0 => break,
                length => bytes.extend_from_slice(&block[..length]),
            }
        }
        Ok(bytes)
    }
}

pub fn unusable_schema(error: crate::schema::SchemaError) -> Stop {
    Stop::Error(format!("cannot use the schema: {error}"))
}

/// Prints one JSON text as the whole output.
pub fn print(json: &str) -> Result<(), Stop> {
    let mut output = Output::stdout();
    output.json(json)?;
    output.flush()
}

pub fn run(args: &Args) -> CommandResult {
    if args.summary {
        return summarize(args);
    }
    let checker = args.check.load()?;
    let checked = checker.check(args.check.read_call(args.file.as_deref())?);
    let printed = print(&checked.report());
    match (checked.defects().first(), checked.unevaluated().first()) {
        (Some(defect), _) => terminal::note(format_args!("{}: {}", defect.class, defect.message)),
        (_, Some(entry)) => terminal::note(format_args!("rule {}: {}", entry.rule, entry.message)),
        _ => {}
    }
    Verdict::passed_if(checked.passed()).after(printed)
}

fn summarize(args: &Args) -> CommandResult {
    let mut input = Input::open(args.file.as_deref())?;
    let (mut summary, mut skipped, mut first_skipped) = (Summary::new(), 0, None);
    lines::for_each(&mut input, args.check.limits.max_size.0, &mut Output::stdout(), |line, _| {
        if !line.bytes.is_some_and(|bytes| summary.add_report(bytes)) {
            skipped += 1;
            first_skipped.get_or_insert(line.number);
        }
        Ok(())
    })?;
    if let Some(number) = first_skipped {
        terminal::note(format_args!(
            "line {number} is not a report of `check` or an audit record of `recover`; to check calls, see `suture batch --summary`"
        ));
    }
    Verdict::Passed.after(print_summary(&summary, skipped))
}

/// Prints the counts, and how many lines held no call.
pub fn print_summary(summary: &Summary, skipped_lines: u64) -> Result<(), Stop> {
    #[derive(serde::Serialize)]
    struct Report<'a> {
        #[serde(flatten)]
        summary: &'a Summary,
        skipped_lines: u64,
    }
    print(&to_line(&Report { summary, skipped_lines }))
}
