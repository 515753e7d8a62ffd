//! Generates the bindings' types from the library's, and tests that the committed files are current.
//!
//! After changing a report or an enum, run `UPDATE_TYPES=1 cargo test --all-features --lib bindings`.

use crate::check;
use crate::complete::{Completion, Inferred, InferredBy, Open, Reason, Repair, Status, Unknown};
use crate::error::ErrorKind;
use crate::options::Cut;
use crate::parse::{Family, RepairKind};
use crate::recover;
use crate::stream;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use ts_rs::{Config, TS, TypeVisitor};

const NOTICE: &str =
    "Generated from the library's types by src/serialize/bindings.rs. Do not edit.";

/// The report of a recovery. Paths are JSON Pointers, and offsets count bytes of UTF-8.
// It is written by hand, so this only declares it. js/test/types.test.js holds real ones to it.
#[derive(TS)]
#[ts(optional_fields)]
#[expect(dead_code, reason = "only its type is used")]
struct RecoveryReport {
    status: Status,
    /// Whether the input ended before the value did.
    truncated: bool,
    #[ts(type = "Json")]
    value: (),
    unknown: Vec<Unknown>,
    inferred: Vec<Inferred>,
    open: Vec<Open>,
    repairs: Vec<Repair>,
    /// The other values in the input, if there are any.
    #[ts(optional, type = "Array<Json>")]
    others: Option<()>,
    /// Other completions, if the option `proposals` asked for them and there are any.
    #[ts(optional, type = "Array<Json>")]
    proposals: Option<()>,
    /// How many entries each list leaves out, after its first 100, and how many guesses.
    #[ts(optional, type = "Unlisted | undefined")]
    unlisted: Option<()>,
    /// If the cut is the only damage: the output is the first `keep` bytes of the input, then `append`.
    completion: Option<Completion<'static>>,
}

/// The counts of what a report's lists leave out.
#[derive(TS)]
#[ts(optional_fields)]
#[expect(dead_code, reason = "only its type is used")]
struct Unlisted {
    unknown: Option<usize>,
    inferred: Option<usize>,
    open: Option<usize>,
    repairs: Option<usize>,
    others: Option<usize>,
    guesses: Option<usize>,
}

/// The TypeScript declarations of some types and of all that they refer to, by name.
#[derive(Default)]
struct Declarations(BTreeMap<String, String>);

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // Only a derived type has a path. The others are TypeScript's own.
        if T::output_path().is_none() {
            return;
        }
        let config = Config::new().with_large_int("number");
        let (name, docs) = (T::ident(&config), T::docs().unwrap_or_default());
        let declaration = laid_out(&without_links(&format!("{docs}export {}", T::decl(&config))));
        match self.0.insert(name.clone(), declaration.clone()) {
            Some(earlier) => assert_eq!(earlier, declaration, "two types are named {name}"),
            None => T::visit_dependencies(self),
        }
    }
}

impl Declarations {
    fn text(&self) -> String {
        self.0.values().map(|declaration| format!("\n{declaration}")).collect()
    }
}

/// Turns rustdoc's ``[`name`](path)`` and ``[`name`]`` into `` `name` ``.
fn without_links(text: &str) -> String {
    let mut pieces = text.split("`]");
    let first = pieces.next().unwrap_or_default();
    let rest = pieces.map(|piece| match piece.split_once(')') {
        Some((path, after)) if path.starts_with('(') => after,
        _ => piece,
    });
    Vec::from_iter([first].into_iter().chain(rest)).join("`").replace("[`", "`")
}

/// Gives each member a line, so that a change makes a small diff. ts-rs runs them together.
fn laid_out(declaration: &str) -> String {
    let (mut out, mut depth) = (String::new(), 0);
    for line in declaration.lines().map(str::trim) {
        let lines = match line.starts_with(['/', '*']) {
            true if line.starts_with('*') => format!(" {line}"),
            true => line.into(),
            false => line.replace("{ ", "{\n").replace(", ", ",\n").replace(" }", "\n}"),
        };
        for line in lines.lines().filter(|line| !line.is_empty()) {
            let is_code = !line.starts_with(['/', ' ']);
            depth -= usize::from(is_code && line.starts_with('}'));
            out.extend([&"  ".repeat(depth), line, "\n"]);
            depth += usize::from(is_code && line.ends_with('{'));
        }
    }
    // A comment of one line needs only one.
    let blocks = out.split("/**\n").enumerate().map(|(index, block)| {
        let mut lines = block.splitn(3, '\n');
        match [lines.next(), lines.next().map(str::trim), lines.next()] {
            _ if index == 0 => block.into(),
            [Some(only), Some("*/"), Some(rest)] => format!("/*{} */\n{rest}", only.trim()),
            _ => format!("/**\n{block}"),
        }
    });
    blocks.collect()
}

/// The enums whose names the bindings use: as TypeScript's unions, and as Python's literals.
fn names() -> (Declarations, String) {
    let (mut unions, mut literals) = (Declarations::default(), String::new());
    macro_rules! declare {
        ($($enum:ty),+ $(,)?) => {$(
            unions.visit::<$enum>();
            literals += &format!("{}: TypeAlias = Literal[\n", <$enum>::ident(&Config::new()));
            literals.extend(<$enum>::ALL.iter().map(|name| format!("    \"{name}\",\n")));
            literals += "]\n";
        )+};
    }
    declare!(Cut, ErrorKind, Family, InferredBy, Reason, RepairKind, Status);
    declare!(stream::Cause, stream::Ending, stream::FailureKind, stream::Format, stream::Source);
    declare!(stream::ViolationKind, check::Class, check::DefectKind, check::Formats, check::Risk);
    declare!(recover::ConcernKind, recover::Decision, recover::PromptKind, recover::Role);
    (unions, literals)
}

fn reports(names: &Declarations) -> String {
    let mut reports = Declarations::default();
    reports.visit::<RecoveryReport>();
    reports.visit::<Unlisted>();
    reports.visit::<stream::Update>();
    reports.visit::<stream::Patch<'static>>();
    reports.visit::<check::Checked>();
    reports.visit::<check::Findings<'static>>();
    reports.visit::<recover::Prompt>();
    reports.visit::<recover::Outcome>();
    let used = names.0.keys().filter(|name| reports.0.remove(*name).is_some());
    let used: String = used.map(|name| format!("  {name},\n")).collect();
    let imports = [
        r#"import type { Message, Tool } from "../gate-types.js";"#,
        r#"import type { Json } from "../types.js";"#,
        &format!("import type {{\n{used}}} from \"./names.js\";"),
    ];
    format!("\n{}\n{}", imports.join("\n"), reports.text())
}

#[test]
fn the_committed_types_are_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (unions, literals) = names();
    let python =
        format!("\"\"\"{NOTICE}\"\"\"\n\nfrom typing import Literal, TypeAlias\n\n{literals}");
    let files = [
        ("js/src/generated/names.ts", format!("// {NOTICE}\n{}", unions.text())),
        ("js/src/generated/reports.ts", format!("// {NOTICE}\n{}", reports(&unions))),
        ("python/json_suture/_names.py", python),
    ];
    // The packaged crate has no bindings.
    if !root.join("js").exists() {
        return;
    }
    for (path, generated) in files {
        if std::env::var_os("UPDATE_TYPES").is_some() {
            fs::write(root.join(path), &generated).unwrap();
        }
        let committed = fs::read_to_string(root.join(path)).unwrap_or_default();
        let is_current = committed.lines().eq(generated.lines());
        assert!(is_current, "{path} is stale: run this test with UPDATE_TYPES=1");
    }
}
