// The public API of release 0.1.0, generated from its rustdoc JSON. tests/release.rs compiles it.
// Each function forwards its released signature to today's, and each pattern is as exhaustive as
// the release allowed. If it stops compiling, a user's program has too: mend the library, not this.

use json_suture as api;
use std::borrow::Cow;
use std::fmt::Debug;
use std::fmt::Display;
use std::hash::Hash;
use std::io::Read;
use std::io::Seek;
use std::io::Write;
use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::panic::UnwindSafe;
use std::str::FromStr;

/// `is::<T>(field)` compiles only if the field is a `T`, and not if it merely derefs to one.
fn is<T>(_: impl Ref<T>) {}
trait Ref<T> {}
impl<T> Ref<T> for &T {}

mod root {
    use super::*;
    use json_suture::{Completion, Counts, Cut, Error, ErrorKind, Family, Inferred, InferredBy, Live, NameError, Open, Options, Parser, Reason, Recovery, Repair, RepairKind, Schema, SchemaError, Status, Unknown};
    mod completion_type {
        use super::*;
        fn has_fields<'a>(this: &Completion<'a>) { let Completion { keep, append, .. } = this; is::<usize>(keep); is::<&'a str>(append); }
        fn has_traits<'a>(this: Completion<'a>) -> impl Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod counts_type {
        use super::*;
        fn has_fields(this: &Counts) { let Counts { unknown, inferred, open, repairs, others, .. } = this; is::<usize>(unknown); is::<usize>(inferred); is::<usize>(open); is::<usize>(repairs); is::<usize>(others); }
        fn has_traits(this: Counts) -> impl Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod cut_type {
        use super::*;
        fn has_variants(this: &Cut) { match this { Cut::Null | Cut::Keep | Cut::Drop => {} _ => {} } }
        fn has_traits(this: Cut) -> impl Clone + Copy + Debug + Default + Display + Eq + FromStr<Err = NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Cut] = Cut::ALL;
        fn as_str(this: Cut) -> &'static str { Cut::as_str(this) }
    }
    mod error_type {
        use super::*;
        fn has_traits(this: Error) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error { this }
        fn kind(this: &Error) -> ErrorKind { Error::kind(this) }
        fn offset(this: &Error) -> usize { Error::offset(this) }
        fn report(this: &Error) -> String { Error::report(this) }
    }
    mod error_kind_type {
        use super::*;
        fn has_variants(this: &ErrorKind) { match this { ErrorKind::Empty | ErrorKind::NoJson | ErrorKind::Syntax | ErrorKind::Depth | ErrorKind::Size => {} _ => {} } }
        fn has_traits(this: ErrorKind) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[ErrorKind] = ErrorKind::ALL;
        fn as_str(this: ErrorKind) -> &'static str { ErrorKind::as_str(this) }
    }
    mod family_type {
        use super::*;
        fn has_variants(this: &Family) { match this { Family::Quotes | Family::Strings | Family::Structure | Family::Literals | Family::Surroundings | Family::Several | Family::Encoding => {} _ => {} } }
        fn has_traits(this: Family) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Family] = Family::ALL;
        fn as_str(this: Family) -> &'static str { Family::as_str(this) }
    }
    mod inferred_type {
        use super::*;
        fn has_fields(this: &Inferred) { let Inferred { path, by, .. } = this; is::<String>(path); is::<InferredBy>(by); }
        fn has_traits(this: Inferred) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod inferred_by_type {
        use super::*;
        fn has_variants(this: &InferredBy) { match this { InferredBy::Literal | InferredBy::Enum | InferredBy::Const | InferredBy::Format | InferredBy::MaxLength | InferredBy::Range | InferredBy::Default => {} _ => {} } }
        fn has_traits(this: InferredBy) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[InferredBy] = InferredBy::ALL;
        fn as_str(this: InferredBy) -> &'static str { InferredBy::as_str(this) }
    }
    mod live_type {
        use super::*;
        fn has_traits(this: Live) -> impl Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn new() -> Live { Live::new() }
        fn with_options(options: Options) -> Live { Live::with_options(options) }
        fn feed(this: &mut Live, chunk: impl AsRef<[u8]>) -> Result<(), Error> { Live::feed(this, chunk) }
        fn feed_with(this: &mut Live, chunk: impl AsRef<[u8]>, on: impl FnMut(api::stream::Patch<'_>)) -> Result<(), Error> { Live::feed_with(this, chunk, on) }
        fn value(this: &Live) -> &serde_json::Value { Live::value(this) }
        fn is_complete(this: &Live, pointer: &str) -> bool { Live::is_complete(this, pointer) }
        fn violation(this: &Live) -> Option<&api::stream::Violation> { Live::violation(this) }
        fn deserialize<T: serde::de::DeserializeOwned>(this: &Live) -> Result<T, serde_json::Error> { Live::deserialize::<T>(this) }
        fn recovery(this: &Live) -> Result<Recovery, Error> { Live::recovery(this) }
        fn set_ended(this: &mut Live, ended: bool) { Live::set_ended(this, ended) }
        fn finish(this: Live) -> Result<Recovery, Error> { Live::finish(this) }
        fn finish_with(this: Live, on: impl FnOnce(api::stream::Patch<'_>)) -> Result<Recovery, Error> { Live::finish_with(this, on) }
    }
    mod name_error_type {
        use super::*;
        fn has_traits(this: NameError) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error { this }
    }
    mod open_type {
        use super::*;
        fn has_fields(this: &Open) { let Open { path, may_lack, .. } = this; is::<String>(path); is::<Vec<String>>(may_lack); }
        fn has_traits(this: Open) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod options_type {
        use super::*;
        fn has_traits(this: Options) -> impl Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: usize = Options::DEFAULT_MAX_DEPTH;
        const _: usize = Options::DEFAULT_MAX_SIZE;
        const fn new() -> Options { Options::new() }
        fn schema(this: Options, schema: Schema) -> Options { Options::schema(this, schema) }
        fn cut(this: Options, cut: Cut) -> Options { Options::cut(this, cut) }
        fn ended(this: Options, ended: bool) -> Options { Options::ended(this, ended) }
        fn use_defaults(this: Options, use_defaults: bool) -> Options { Options::use_defaults(this, use_defaults) }
        fn proposals(this: Options, count: usize) -> Options { Options::proposals(this, count) }
        fn max_depth(this: Options, depth: usize) -> Options { Options::max_depth(this, depth) }
        fn max_size(this: Options, bytes: usize) -> Options { Options::max_size(this, bytes) }
        fn strict(this: Options, strict: bool) -> Options { Options::strict(this, strict) }
        fn refuse(this: Options, family: Family, refuse: bool) -> Options { Options::refuse(this, family, refuse) }
        fn ignore_final_newline(this: Options, ignore: bool) -> Options { Options::ignore_final_newline(this, ignore) }
        fn repair(this: &Options, input: impl AsRef<[u8]>) -> Result<Recovery, Error> { Options::repair(this, input) }
        fn repair_all(this: &Options, input: impl AsRef<[u8]>) -> Result<Vec<Recovery>, Error> { Options::repair_all(this, input) }
    }
    mod parser_type {
        use super::*;
        fn has_traits(this: Parser) -> impl Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn new() -> Parser { Parser::new() }
        fn with_options(options: Options) -> Parser { Parser::with_options(options) }
        fn feed(this: &mut Parser, chunk: impl AsRef<[u8]>) -> Result<(), Error> { Parser::feed(this, chunk) }
        fn feed_buf(this: &mut Parser, buffer: impl bytes::Buf) -> Result<(), Error> { Parser::feed_buf(this, buffer) }
        fn set_ended(this: &mut Parser, ended: bool) { Parser::set_ended(this, ended) }
        fn recovery(this: &Parser) -> Result<Recovery, Error> { Parser::recovery(this) }
        fn finish(this: Parser) -> Result<Recovery, Error> { Parser::finish(this) }
    }
    mod reason_type {
        use super::*;
        fn has_variants(this: &Reason) { match this { Reason::Cut | Reason::Missing | Reason::NotFinite => {} _ => {} } }
        fn has_traits(this: Reason) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Reason] = Reason::ALL;
        fn as_str(this: Reason) -> &'static str { Reason::as_str(this) }
    }
    mod recovery_type {
        use super::*;
        fn has_traits(this: Recovery) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        #[cfg(feature = "fuzz")] fn has_traits2(this: api::damage::Answer) -> impl From<Recovery> + for<'r> From<&'r Recovery> { this }
        fn json(this: &Recovery) -> &str { Recovery::json(this) }
        fn into_json(this: Recovery) -> String { Recovery::into_json(this) }
        fn into_bytes(this: Recovery) -> bytes::Bytes { Recovery::into_bytes(this) }
        fn to_value(this: &Recovery) -> Result<serde_json::Value, serde_json::Error> { Recovery::to_value(this) }
        fn deserialize<'a, T: serde::Deserialize<'a>>(this: &'a Recovery) -> Result<T, serde_json::Error> { Recovery::deserialize::<T>(this) }
        fn status(this: &Recovery) -> Status { Recovery::status(this) }
        fn truncated(this: &Recovery) -> bool { Recovery::truncated(this) }
        fn cut_offset(this: &Recovery) -> Option<usize> { Recovery::cut_offset(this) }
        fn completion(this: &Recovery) -> Option<Completion<'_>> { Recovery::completion(this) }
        fn unknown(this: &Recovery) -> &[Unknown] { Recovery::unknown(this) }
        fn inferred(this: &Recovery) -> &[Inferred] { Recovery::inferred(this) }
        fn open(this: &Recovery) -> &[Open] { Recovery::open(this) }
        fn repairs(this: &Recovery) -> &[Repair] { Recovery::repairs(this) }
        fn others(this: &Recovery) -> &[String] { Recovery::others(this) }
        fn proposals(this: &Recovery) -> &[String] { Recovery::proposals(this) }
        fn counts(this: &Recovery) -> Counts { Recovery::counts(this) }
        fn compact(this: &Recovery) -> String { Recovery::compact(this) }
        fn report(this: &Recovery) -> String { Recovery::report(this) }
    }
    mod repair_type {
        use super::*;
        fn has_fields(this: &Repair) { let Repair { kind, offset, path, text, guess, .. } = this; is::<RepairKind>(kind); is::<usize>(offset); is::<String>(path); is::<Option<String>>(text); is::<bool>(guess); }
        fn has_traits(this: Repair) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod repair_kind_type {
        use super::*;
        fn has_variants(this: &RepairKind) { match this { RepairKind::SingleQuotes | RepairKind::CurlyQuotes | RepairKind::EscapedQuotes | RepairKind::MismatchedQuote | RepairKind::UnquotedKey | RepairKind::UnquotedValue | RepairKind::MissingQuote | RepairKind::InnerQuote | RepairKind::ControlCharacter | RepairKind::InvalidEscape | RepairKind::ForeignEscape | RepairKind::Concatenation | RepairKind::MissingComma | RepairKind::ExtraComma | RepairKind::TrailingComma | RepairKind::MissingColon | RepairKind::WrongSeparator | RepairKind::MissingValue | RepairKind::MissingOpener | RepairKind::MissingCloser | RepairKind::ExtraCloser | RepairKind::MismatchedCloser | RepairKind::Ellipsis | RepairKind::Tuple | RepairKind::Comment | RepairKind::UnicodeSpace | RepairKind::StrayText | RepairKind::ForeignLiteral | RepairKind::ForeignNumber | RepairKind::LeadingZeros | RepairKind::NotFinite | RepairKind::Wrapper | RepairKind::Fence | RepairKind::Tag | RepairKind::Reasoning | RepairKind::Prose | RepairKind::Continuation | RepairKind::RepeatedValue | RepairKind::OtherValue | RepairKind::Bom | RepairKind::Utf16 | RepairKind::InvalidUtf8 => {} _ => {} } }
        fn has_traits(this: RepairKind) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[RepairKind] = RepairKind::ALL;
        fn as_str(this: RepairKind) -> &'static str { RepairKind::as_str(this) }
        fn family(this: RepairKind) -> Family { RepairKind::family(this) }
        fn description(this: RepairKind) -> &'static str { RepairKind::description(this) }
    }
    mod schema_type {
        use super::*;
        fn has_traits(this: Schema) -> impl Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: usize = Schema::DEFAULT_MAX_SIZE;
        fn parse(text: impl AsRef<[u8]>) -> Result<Schema, SchemaError> { Schema::parse(text) }
        fn parse_with_limit(text: impl AsRef<[u8]>, limit: usize) -> Result<Schema, SchemaError> { Schema::parse_with_limit(text, limit) }
        fn from_value(value: &serde_json::Value) -> Result<Schema, SchemaError> { Schema::from_value(value) }
        #[cfg(feature = "schemars")] fn of<T: schemars::JsonSchema + ?Sized>() -> Result<Schema, SchemaError> { Schema::of::<T>() }
        fn tool(this: &Schema, name: &str) -> Result<Schema, SchemaError> { Schema::tool(this, name) }
        fn tools(this: &Schema) -> &[Schema] { Schema::tools(this) }
        fn name(this: &Schema) -> Option<&str> { Schema::name(this) }
        fn as_json(this: &Schema) -> Option<&serde_json::Value> { Schema::as_json(this) }
    }
    mod schema_error_type {
        use super::*;
        fn has_variants(this: &SchemaError) { match this {
            SchemaError::TooLarge { limit, .. } => { is::<usize>(limit); }
            SchemaError::NotJson(f0) => { is::<String>(f0); }
            SchemaError::Invalid { path, problem, .. } => { is::<String>(path); is::<String>(problem); }
            SchemaError::RemoteRef { path, reference, .. } => { is::<String>(path); is::<String>(reference); }
            SchemaError::UnknownTool { name, known, .. } => { is::<String>(name); is::<Vec<String>>(known); }
            _ => {}
        } }
        fn has_traits(this: SchemaError) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error { this }
    }
    mod status_type {
        use super::*;
        fn has_variants(this: &Status) { match this { Status::Partial | Status::Guessed | Status::Repaired | Status::Intact => {} _ => {} } }
        fn has_traits(this: Status) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = NameError> + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        #[cfg(feature = "logs")] fn has_traits2(this: api::logs::RecordStatus) -> impl From<Status> { this }
        const _: &[Status] = Status::ALL;
        fn as_str(this: Status) -> &'static str { Status::as_str(this) }
        fn is_whole(this: Status) -> bool { Status::is_whole(this) }
    }
    mod unknown_type {
        use super::*;
        fn has_fields(this: &Unknown) { let Unknown { path, reason, raw, candidates, .. } = this; is::<String>(path); is::<Reason>(reason); is::<Option<String>>(raw); is::<Vec<String>>(candidates); }
        fn has_traits(this: Unknown) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    fn repair(input: impl AsRef<[u8]>) -> Result<Recovery, Error> { api::repair(input) }
}

#[cfg(feature = "check")]
mod check {
    use super::*;
    use json_suture::check::{Checked, Checker, Class, Defect, DefectKind, Lint, LintKind, Risk, Rule, Rules, RulesError, Ruling, Summary, Unevaluated};
    mod checked_type {
        use super::*;
        fn has_traits(this: Checked) -> impl Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn passed(this: &Checked) -> bool { Checked::passed(this) }
        fn primary(this: &Checked) -> Option<Class> { Checked::primary(this) }
        fn defects(this: &Checked) -> &[Defect] { Checked::defects(this) }
        fn unevaluated(this: &Checked) -> &[Unevaluated] { Checked::unevaluated(this) }
        fn recovery(this: &Checked) -> Result<&api::Recovery, &api::Error> { Checked::recovery(this) }
        fn report(this: &Checked) -> String { Checked::report(this) }
    }
    mod checker_type {
        use super::*;
        fn has_traits(this: Checker) -> impl Clone + Debug + Default + Send + Sync + Unpin { this }
        fn new() -> Checker { Checker::new() }
        fn with_options(options: api::Options) -> Result<Checker, api::SchemaError> { Checker::with_options(options) }
        fn schema(this: Checker, schema: api::Schema) -> Result<Checker, api::SchemaError> { Checker::schema(this, schema) }
        fn tool(this: Checker, name: &str) -> Result<Checker, api::SchemaError> { Checker::tool(this, name) }
        fn rules(this: Checker, rules: Rules) -> Checker { Checker::rules(this, rules) }
        fn facts(this: Checker, facts: serde_json::Map<String, serde_json::Value>) -> Checker { Checker::facts(this, facts) }
        fn ended(this: Checker, ended: bool) -> Checker { Checker::ended(this, ended) }
        fn check(this: &Checker, call: impl AsRef<[u8]>) -> Checked { Checker::check(this, call) }
        fn check_streamed(this: &Checker, call: &api::stream::Call) -> Checked { Checker::check_streamed(this, call) }
    }
    mod class_type {
        use super::*;
        fn has_variants(this: &Class) { match this { Class::Parse | Class::Schema | Class::Domain | Class::Authority => {} _ => {} } }
        fn has_traits(this: Class) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Class] = Class::ALL;
        fn as_str(this: Class) -> &'static str { Class::as_str(this) }
    }
    mod defect_type {
        use super::*;
        fn has_fields(this: &Defect) { let Defect { class, kind, path, message, offset, schema_path, rule, fields, .. } = this; is::<Class>(class); is::<DefectKind>(kind); is::<String>(path); is::<String>(message); is::<Option<usize>>(offset); is::<Option<String>>(schema_path); is::<Option<String>>(rule); is::<Vec<String>>(fields); }
        fn has_traits(this: Defect) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn report(this: &Defect) -> String { Defect::report(this) }
    }
    mod defect_kind_type {
        use super::*;
        fn has_variants(this: &DefectKind) { match this { DefectKind::Unreadable | DefectKind::Syntax | DefectKind::Cut | DefectKind::StreamFailed | DefectKind::DuplicateKey | DefectKind::NumberRange | DefectKind::LoneSurrogate | DefectKind::UnknownTool | DefectKind::Envelope | DefectKind::Keyword | DefectKind::Rule => {} _ => {} } }
        fn has_traits(this: DefectKind) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[DefectKind] = DefectKind::ALL;
        fn as_str(this: DefectKind) -> &'static str { DefectKind::as_str(this) }
    }
    mod lint_type {
        use super::*;
        fn has_fields(this: &Lint) { let Lint { kind, tool, path, message, .. } = this; is::<LintKind>(kind); is::<Option<String>>(tool); is::<String>(path); is::<String>(message); }
        fn has_traits(this: Lint) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn report(this: &Lint) -> String { Lint::report(this) }
    }
    mod lint_kind_type {
        use super::*;
        fn has_variants(this: &LintKind) { match this { LintKind::NoRequired | LintKind::UndeclaredRequired | LintKind::UnboundedNumber | LintKind::DateWithoutFormat | LintKind::ContradictoryBooleans => {} _ => {} } }
        fn has_traits(this: LintKind) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[LintKind] = LintKind::ALL;
        fn as_str(this: LintKind) -> &'static str { LintKind::as_str(this) }
    }
    mod risk_type {
        use super::*;
        fn has_variants(this: &Risk) { match this { Risk::Low | Risk::Medium | Risk::High => {} _ => {} } }
        fn has_traits(this: Risk) -> impl Clone + Copy + Debug + Default + Display + Eq + FromStr<Err = api::NameError> + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Risk] = Risk::ALL;
        fn as_str(this: Risk) -> &'static str { Risk::as_str(this) }
    }
    mod rule_type {
        use super::*;
        fn has_traits(this: Rule) -> impl Clone + Debug + Send + Sync + Unpin { this }
        fn new(name: impl Into<String>, test: impl Fn(&serde_json::Value, &serde_json::Value) -> Ruling + Send + Sync + 'static) -> Rule { Rule::new(name, test) }
        fn class(this: Rule, class: Class) -> Rule { Rule::class(this, class) }
        fn fields(this: Rule, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Rule { Rule::fields(this, fields) }
    }
    mod rules_type {
        use super::*;
        fn has_traits(this: Rules) -> impl Clone + Debug + Default + Send + Sync + Unpin { this }
        fn new() -> Rules { Rules::new() }
        fn parse(text: impl AsRef<[u8]>) -> Result<Rules, RulesError> { Rules::parse(text) }
        fn from_value(value: &serde_json::Value) -> Result<Rules, RulesError> { Rules::from_value(value) }
        fn rule(this: Rules, rule: Rule) -> Rules { Rules::rule(this, rule) }
        fn tools(this: &Rules) -> impl Iterator<Item = &str> { Rules::tools(this) }
    }
    mod rules_error_type {
        use super::*;
        fn has_fields(this: &RulesError) { let RulesError { path, problem, .. } = this; is::<String>(path); is::<String>(problem); }
        fn has_traits(this: RulesError) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error { this }
    }
    mod ruling_type {
        use super::*;
        fn has_variants(this: &Ruling) { match this {
            Ruling::Holds => {}
            Ruling::Violated(f0) => { is::<String>(f0); }
            Ruling::Unevaluated(f0) => { is::<String>(f0); }
            _ => {}
        } }
        fn has_traits(this: Ruling) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod summary_type {
        use super::*;
        fn has_traits(this: Summary) -> impl Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn new() -> Summary { Summary::new() }
        fn add(this: &mut Summary, checked: &Checked) { Summary::add(this, checked) }
        fn add_report(this: &mut Summary, line: &[u8]) -> bool { Summary::add_report(this, line) }
        fn calls(this: &Summary) -> u64 { Summary::calls(this) }
        fn passed(this: &Summary) -> u64 { Summary::passed(this) }
        fn primary(this: &Summary, class: Class) -> u64 { Summary::primary(this, class) }
        fn flags(this: &Summary, class: Class) -> u64 { Summary::flags(this, class) }
        fn report(this: &Summary) -> String { Summary::report(this) }
    }
    mod unevaluated_type {
        use super::*;
        fn has_fields(this: &Unevaluated) { let Unevaluated { rule, class, fields, message, .. } = this; is::<String>(rule); is::<Class>(class); is::<Vec<String>>(fields); is::<String>(message); }
        fn has_traits(this: Unevaluated) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn report(this: &Unevaluated) -> String { Unevaluated::report(this) }
    }
    fn lint(schema: &api::Schema) -> Vec<Lint> { api::check::lint(schema) }
}

#[cfg(feature = "fuzz")]
mod damage {
    use super::*;
    use json_suture::damage::{Answer, Chunking, Damage, Damaged, Document, Fault, Finding, Findings, Harness, Instances, InstancesError, Mistake};
    #[cfg(feature = "check")] use json_suture::damage::{Fixture, Fixtures, FixturesError};
    mod answer_type {
        use super::*;
        fn has_traits(this: Answer) -> impl Clone + Debug + Eq + From<String> + From<Vec<u8>> + From<api::Recovery> + From<serde_json::Value> + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + for<'r> From<&'r api::Recovery> + for<'r> From<&'r str> { this }
        fn unknown(this: Answer, path: impl Into<String>) -> Answer { Answer::unknown(this, path) }
        fn open(this: Answer, path: impl Into<String>) -> Answer { Answer::open(this, path) }
        fn guessed(this: Answer, guessed: bool) -> Answer { Answer::guessed(this, guessed) }
    }
    mod chunking_type {
        use super::*;
        fn has_traits(this: Chunking) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn has_traits2<'a>(this: Chunking) -> impl arbitrary::Arbitrary<'a> { this }
        fn new(sizes: impl IntoIterator<Item = usize>) -> Chunking { Chunking::new(sizes) }
        fn split<'a>(this: &Chunking, bytes: &'a [u8]) -> Vec<&'a [u8]> { Chunking::split(this, bytes) }
    }
    mod damage_type {
        use super::*;
        fn has_variants(this: &Damage) { match this {
            Damage::Cut => {}
            Damage::Needs(f0) => { is::<api::RepairKind>(f0); }
            _ => {}
        } }
        fn has_traits(this: Damage) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn has_traits2<'a>(this: Damage) -> impl arbitrary::Arbitrary<'a> { this }
        const _: &[Damage] = Damage::ALL;
        fn as_str(this: Damage) -> &'static str { Damage::as_str(this) }
    }
    mod damaged_type {
        use super::*;
        fn has_traits(this: Damaged) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn has_traits2<'a>(this: Damaged) -> impl arbitrary::Arbitrary<'a> { this }
        fn new(original: &Document, damage: Damage, u: &mut arbitrary::Unstructured<'_>) -> Option<Damaged> { Damaged::new(original, damage, u) }
        fn within(host: &Document, damage: Damage, u: &mut arbitrary::Unstructured<'_>) -> arbitrary::Result<Damaged> { Damaged::within(host, damage, u) }
        fn bytes(this: &Damaged) -> &[u8] { Damaged::bytes(this) }
        fn original(this: &Damaged) -> &Document { Damaged::original(this) }
        fn damage(this: &Damaged) -> Damage { Damaged::damage(this) }
        fn offset(this: &Damaged) -> usize { Damaged::offset(this) }
        fn expected(this: &Damaged) -> &Document { Damaged::expected(this) }
        fn judge(this: &Damaged, answer: &Answer) -> Vec<Mistake> { Damaged::judge(this, answer) }
    }
    mod document_type {
        use super::*;
        fn has_traits(this: Document) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn has_traits2<'a>(this: Document) -> impl arbitrary::Arbitrary<'a> { this }
        const _: usize = Document::MAX_DEPTH;
        fn new(text: impl Into<String>) -> Result<Document, serde_json::Error> { Document::new(text) }
        fn text(this: &Document) -> &str { Document::text(this) }
        fn cuts(this: &Document) -> Range<usize> { Document::cuts(this) }
        fn is_portable(this: &Document) -> bool { Document::is_portable(this) }
        fn judge(this: &Document, received: usize, answer: &Answer) -> Vec<Mistake> { Document::judge(this, received, answer) }
        fn plain(u: &mut arbitrary::Unstructured<'_>) -> arbitrary::Result<Document> { Document::plain(u) }
        fn portable(u: &mut arbitrary::Unstructured<'_>) -> arbitrary::Result<Document> { Document::portable(u) }
    }
    mod fault_type {
        use super::*;
        fn has_variants(this: &Fault) { match this { Fault::Panic | Fault::Invalid | Fault::Wrong | Fault::Lost | Fault::Chunking | Fault::Unfinished | Fault::Unreported | Fault::Refused => {} _ => {} } }
        fn has_traits(this: Fault) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + Ord + PartialEq + PartialOrd + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Fault] = Fault::ALL;
        fn as_str(this: Fault) -> &'static str { Fault::as_str(this) }
    }
    mod finding_type {
        use super::*;
        fn has_fields(this: &Finding) { let Finding { fault, count, input, chunks, original, output, panic, path, .. } = this; is::<Fault>(fault); is::<usize>(count); is::<Vec<u8>>(input); is::<Vec<usize>>(chunks); is::<Document>(original); is::<Option<Vec<u8>>>(output); is::<Option<String>>(panic); is::<String>(path); }
        fn has_traits(this: Finding) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod findings_type {
        use super::*;
        fn has_traits(this: Findings) -> impl Clone + Debug + Default + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn passed(this: &Findings) -> bool { Findings::passed(this) }
        fn inputs(this: &Findings) -> usize { Findings::inputs(this) }
        fn failed(this: &Findings) -> usize { Findings::failed(this) }
        fn all(this: &Findings) -> &[Finding] { Findings::all(this) }
        fn get(this: &Findings, fault: Fault) -> Option<&Finding> { Findings::get(this, fault) }
    }
    #[cfg(feature = "check")] mod fixture_type {
        use super::*;
        fn has_fields(this: &Fixture) { let Fixture { text, class, mutation, .. } = this; is::<String>(text); is::<api::check::Class>(class); is::<String>(mutation); }
        fn has_traits(this: Fixture) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn report(this: &Fixture) -> String { Fixture::report(this) }
    }
    #[cfg(feature = "check")] mod fixtures_type {
        use super::*;
        fn has_traits(this: Fixtures) -> impl Debug + Iterator<Item = Fixture> + Send + Sync + Unpin { this }
        const _: usize = Fixtures::MAX_SIZE;
        fn new(checker: api::check::Checker, call: impl AsRef<[u8]>, seed: u64) -> Result<Fixtures, FixturesError> { Fixtures::new(checker, call, seed) }
    }
    #[cfg(feature = "check")] mod fixtures_error_type {
        use super::*;
        fn has_traits(this: FixturesError) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error { this }
    }
    mod harness_type {
        use super::*;
        fn has_traits(this: Harness) -> impl Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn new() -> Harness { Harness::new() }
        fn seed(this: Harness, seed: u64) -> Harness { Harness::seed(this, seed) }
        fn generated(this: Harness, count: usize) -> Harness { Harness::generated(this, count) }
        fn document(this: Harness, document: Document) -> Harness { Harness::document(this, document) }
        fn ignore(this: Harness, fault: Fault) -> Harness { Harness::ignore(this, fault) }
        fn whole_characters(this: Harness, whole: bool) -> Harness { Harness::whole_characters(this, whole) }
        fn cuts<A: Into<Answer>>(this: &Harness, repair: impl FnMut(&[u8]) -> Option<A>) -> Findings { Harness::cuts::<A>(this, repair) }
        fn chunkings<A: Into<Answer>>(this: &Harness, stream: impl FnMut(&[&[u8]]) -> Option<A>) -> Findings { Harness::chunkings::<A>(this, stream) }
        fn damage<A: Into<Answer>>(this: &Harness, repair: impl FnMut(&[u8]) -> Option<A>) -> Findings { Harness::damage::<A>(this, repair) }
    }
    mod instances_type {
        use super::*;
        fn has_traits(this: Instances) -> impl Debug + Send + Sync + Unpin { this }
        fn new(schema: &api::Schema) -> arbitrary::Result<Instances, InstancesError> { Instances::new(schema) }
        fn generate(this: &Instances, u: &mut arbitrary::Unstructured<'_>) -> arbitrary::Result<Document> { Instances::generate(this, u) }
    }
    mod instances_error_type {
        use super::*;
        fn has_traits(this: InstancesError) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error { this }
    }
    mod mistake_type {
        use super::*;
        fn has_fields(this: &Mistake) { let Mistake { fault, path, .. } = this; is::<Fault>(fault); is::<String>(path); }
        fn has_traits(this: Mistake) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32, mutate_bytes: impl FnMut(&mut [u8], usize, usize) -> usize) -> usize { api::damage::mutate(data, size, max_size, seed, mutate_bytes) }
    fn seeded_bytes(seed: u64, len: usize) -> Vec<u8> { api::damage::seeded_bytes(seed, len) }
    fn reexported(this: api::damage::arbitrary::Error) -> ::arbitrary::Error { this }
}

#[cfg(feature = "logs")]
mod logs {
    use super::*;
    use json_suture::logs::{AtomicFile, ByteCounts, Entry, Format, LogError, LogOptions, Record, RecordCounts, RecordStatus, Records, Reject, RejectAction, RejectReason, Stats, Writer};
    mod atomic_file_type {
        use super::*;
        fn has_traits(this: AtomicFile) -> impl Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + Write { this }
        fn create(path: impl AsRef<std::path::Path>) -> std::io::Result<AtomicFile> { AtomicFile::create(path) }
        fn commit(this: AtomicFile) -> std::io::Result<()> { AtomicFile::commit(this) }
    }
    mod byte_counts_type {
        use super::*;
        fn has_fields(this: &ByteCounts) { let ByteCounts { input, intact, mended, skipped, framing, .. } = this; is::<u64>(input); is::<u64>(intact); is::<u64>(mended); is::<u64>(skipped); is::<u64>(framing); }
        fn has_traits(this: ByteCounts) -> impl Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod entry_type {
        use super::*;
        fn has_variants(this: &Entry) { match this {
            Entry::Record(f0) => { is::<Record>(f0); }
            Entry::Reject(f0) => { is::<Reject>(f0); }
            _ => {}
        } }
        fn has_traits(this: Entry) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod format_type {
        use super::*;
        fn has_variants(this: &Format) { match this { Format::Auto | Format::Lines | Format::Cri | Format::Docker | Format::JsonSeq | Format::Multiline | Format::Array => {} _ => {} } }
        fn has_traits(this: Format) -> impl Clone + Copy + Debug + Default + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Format] = Format::ALL;
        fn as_str(this: Format) -> &'static str { Format::as_str(this) }
    }
    mod log_error_type {
        use super::*;
        fn has_variants(this: &LogError) { match this {
            LogError::Read(f0) => { is::<std::io::Error>(f0); }
            LogError::Write(f0) => { is::<std::io::Error>(f0); }
            LogError::Rejects(f0) => { is::<std::io::Error>(f0); }
            LogError::Unsplittable { reason, .. } => { is::<String>(reason); }
            _ => {}
        } }
        fn has_traits(this: LogError) -> impl Debug + Display + Send + Sync + Unpin + std::error::Error { this }
    }
    mod log_options_type {
        use super::*;
        fn has_traits(this: LogOptions) -> impl Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: usize = LogOptions::DEFAULT_MAX_RECORD_SIZE;
        fn new() -> LogOptions { LogOptions::new() }
        fn with_options(options: api::Options) -> LogOptions { LogOptions::with_options(options) }
        fn format(this: LogOptions, format: Format) -> LogOptions { LogOptions::format(this, format) }
        fn mark(this: LogOptions, mark: bool) -> LogOptions { LogOptions::mark(this, mark) }
        fn keep_text(this: LogOptions, keep_text: bool) -> LogOptions { LogOptions::keep_text(this, keep_text) }
        fn keep_envelope(this: LogOptions, keep_envelope: bool) -> LogOptions { LogOptions::keep_envelope(this, keep_envelope) }
        fn max_record_size(this: LogOptions, bytes: usize) -> LogOptions { LogOptions::max_record_size(this, bytes) }
        fn threads(this: LogOptions, threads: usize) -> LogOptions { LogOptions::threads(this, threads) }
        fn records<R: Read>(this: &LogOptions, input: R) -> Records<R> { LogOptions::records::<R>(this, input) }
        fn records_range<R: Read + Seek>(this: &LogOptions, input: R, range: Range<u64>) -> Result<Records<R>, LogError> { LogOptions::records_range::<R>(this, input, range) }
        fn records_from<R: Read + Seek>(this: &LogOptions, input: R, offset: u64) -> Result<Records<R>, LogError> { LogOptions::records_from::<R>(this, input, offset) }
        fn line(this: &LogOptions, line: impl AsRef<[u8]>, offset: u64) -> Vec<Entry> { LogOptions::line(this, line, offset) }
        fn writer<'a>(this: &LogOptions, output: impl Write + Send + 'a) -> Writer<'a> { LogOptions::writer(this, output) }
        fn run(this: &LogOptions, input: impl Read + Send, output: impl Write + Send) -> Result<Stats, LogError> { LogOptions::run(this, input, output) }
    }
    mod record_type {
        use super::*;
        fn has_fields(this: &Record) { let Record { json, status, offset, .. } = this; is::<String>(json); is::<RecordStatus>(status); is::<u64>(offset); }
        fn has_traits(this: Record) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod record_counts_type {
        use super::*;
        fn has_fields(this: &RecordCounts) { let RecordCounts { intact, repaired, guessed, partial, text, .. } = this; is::<u64>(intact); is::<u64>(repaired); is::<u64>(guessed); is::<u64>(partial); is::<u64>(text); }
        fn has_traits(this: RecordCounts) -> impl Clone + Copy + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn total(this: &RecordCounts) -> u64 { RecordCounts::total(this) }
    }
    mod record_status_type {
        use super::*;
        fn has_variants(this: &RecordStatus) { match this { RecordStatus::Intact | RecordStatus::Repaired | RecordStatus::Guessed | RecordStatus::Partial | RecordStatus::Text => {} _ => {} } }
        fn has_traits(this: RecordStatus) -> impl Clone + Copy + Debug + Display + Eq + From<api::Status> + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[RecordStatus] = RecordStatus::ALL;
        fn as_str(this: RecordStatus) -> &'static str { RecordStatus::as_str(this) }
    }
    mod records_type {
        use super::*;
        fn has_traits<R>(this: Records<R>) -> impl Send where R: Send { this }
        fn has_traits2<R>(this: Records<R>) -> impl Sync where R: Sync { this }
        fn has_traits3<R>(this: Records<R>) -> impl Unpin where R: Unpin { this }
        fn has_traits4<R: Read>(this: Records<R>) -> impl Iterator<Item = Result<Entry, LogError>> { this }
        fn has_traits5<R>(this: Records<R>) -> impl Debug { this }
        fn set_file<R: Read>(this: &mut Records<R>, name: &str) { <Records<R>>::set_file(this, name) }
        fn stats<R: Read>(this: &Records<R>) -> &Stats { <Records<R>>::stats(this) }
        fn resume_offset<R: Read>(this: &Records<R>) -> Option<u64> { <Records<R>>::resume_offset(this) }
        fn get_mut<R: Read>(this: &mut Records<R>) -> &mut R { <Records<R>>::get_mut(this) }
        fn continue_with<R: Read>(this: &mut Records<R>, input: R) { <Records<R>>::continue_with(this, input) }
    }
    mod reject_type {
        use super::*;
        fn has_fields(this: &Reject) { let Reject { offset, bytes, reason, action, file, .. } = this; is::<u64>(offset); is::<Vec<u8>>(bytes); is::<RejectReason>(reason); is::<RejectAction>(action); is::<Option<String>>(file); }
        fn has_traits(this: Reject) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn report(this: &Reject) -> String { Reject::report(this) }
    }
    mod reject_action_type {
        use super::*;
        fn has_variants(this: &RejectAction) { match this { RejectAction::Mended | RejectAction::Skipped => {} _ => {} } }
        fn has_traits(this: RejectAction) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[RejectAction] = RejectAction::ALL;
        fn as_str(this: RejectAction) -> &'static str { RejectAction::as_str(this) }
    }
    mod reject_reason_type {
        use super::*;
        fn has_variants(this: &RejectReason) { match this { RejectReason::Cut | RejectReason::Syntax | RejectReason::Surroundings | RejectReason::Envelope | RejectReason::NotJson | RejectReason::Nul | RejectReason::TooLong | RejectReason::TooDeep => {} _ => {} } }
        fn has_traits(this: RejectReason) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[RejectReason] = RejectReason::ALL;
        fn as_str(this: RejectReason) -> &'static str { RejectReason::as_str(this) }
    }
    mod stats_type {
        use super::*;
        fn has_fields(this: &Stats) { let Stats { records, bytes, skipped, warnings, .. } = this; is::<RecordCounts>(records); is::<ByteCounts>(bytes); is::<u64>(skipped); is::<Vec<String>>(warnings); }
        fn has_traits(this: Stats) -> impl Clone + Debug + Default + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn merge(this: &mut Stats, other: &Stats) { Stats::merge(this, other) }
        fn report(this: &Stats) -> String { Stats::report(this) }
    }
    mod writer_type {
        use super::*;
        fn has_traits<'a>(this: Writer<'a>) -> impl Send + Unpin { this }
        fn has_traits2(this: Writer<'_>) -> impl Debug { this }
        fn rejects<'a>(this: Writer<'a>, rejects: impl Write + Send + 'a) -> Writer<'a> { <Writer<'a>>::rejects(this, rejects) }
        fn set_file<'a>(this: &mut Writer<'a>, name: &str) { <Writer<'a>>::set_file(this, name) }
        fn copy<'a>(this: &mut Writer<'a>, input: impl Read + Send) -> Result<(), LogError> { <Writer<'a>>::copy(this, input) }
        fn copy_range<'a>(this: &mut Writer<'a>, input: impl Read + Seek + Send, range: Range<u64>) -> Result<(), LogError> { <Writer<'a>>::copy_range(this, input, range) }
        fn finish<'a>(this: Writer<'a>) -> Result<Stats, LogError> { <Writer<'a>>::finish(this) }
    }
}

#[cfg(feature = "check")]
mod recover {
    use super::*;
    use json_suture::recover::{BindError, Change, Concern, ConcernKind, Decision, Filled, Outcome, Pending, Prompt, PromptKind, Recoverer, Reply, Request, Step, Template, TemplateError};
    mod bind_error_type {
        use super::*;
        fn has_traits(this: BindError) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error { this }
    }
    mod change_type {
        use super::*;
        fn has_fields(this: &Change) { let Change { path, from, to, .. } = this; is::<String>(path); is::<Option<String>>(from); is::<Option<String>>(to); }
        fn has_traits(this: Change) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod concern_type {
        use super::*;
        fn has_fields(this: &Concern) { let Concern { kind, path, message, .. } = this; is::<ConcernKind>(kind); is::<String>(path); is::<String>(message); }
        fn has_traits(this: Concern) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod concern_kind_type {
        use super::*;
        fn has_variants(this: &ConcernKind) { match this { ConcernKind::Risk | ConcernKind::Guessed | ConcernKind::InferredFromLimit | ConcernKind::NotFound | ConcernKind::Doubtful | ConcernKind::OnlyClosed | ConcernKind::MayLack | ConcernKind::Pinned | ConcernKind::SeveralChanges | ConcernKind::SignificantChange | ConcernKind::ExplicitValue | ConcernKind::LowConfidence | ConcernKind::Drift | ConcernKind::StreamFailed | ConcernKind::Unanswered | ConcernKind::NothingCaptured | ConcernKind::Authority | ConcernKind::Unrepairable | ConcernKind::Unevaluated | ConcernKind::Unrecoverable | ConcernKind::AttemptsUsed | ConcernKind::NoModel | ConcernKind::Unaudited => {} _ => {} } }
        fn has_traits(this: ConcernKind) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[ConcernKind] = ConcernKind::ALL;
        fn as_str(this: ConcernKind) -> &'static str { ConcernKind::as_str(this) }
    }
    mod decision_type {
        use super::*;
        fn has_variants(this: &Decision) { match this { Decision::Execute | Decision::Review | Decision::Clarify | Decision::Regenerate | Decision::Reject | Decision::Escalate => {} _ => {} } }
        fn has_traits(this: Decision) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Decision] = Decision::ALL;
        fn as_str(this: Decision) -> &'static str { Decision::as_str(this) }
    }
    mod filled_type {
        use super::*;
        fn has_fields(this: &Filled) { let Filled { path, value, found, .. } = this; is::<String>(path); is::<String>(value); is::<bool>(found); }
        fn has_traits(this: Filled) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod outcome_type {
        use super::*;
        fn has_traits(this: Outcome) -> impl Clone + Debug + Send + Sync + Unpin { this }
        fn audit_record(this: &Outcome, time: std::time::SystemTime) -> String { Outcome::audit_record(this, time) }
        fn decision(this: &Outcome) -> Decision { Outcome::decision(this) }
        fn arguments(this: &Outcome) -> &str { Outcome::arguments(this) }
        fn tool(this: &Outcome) -> Option<&str> { Outcome::tool(this) }
        fn unknown(this: &Outcome) -> &[api::Unknown] { Outcome::unknown(this) }
        fn filled(this: &Outcome) -> &[Filled] { Outcome::filled(this) }
        fn ruled_out(this: &Outcome) -> &[String] { Outcome::ruled_out(this) }
        fn changes(this: &Outcome) -> &[Change] { Outcome::changes(this) }
        fn concerns(this: &Outcome) -> &[Concern] { Outcome::concerns(this) }
        fn question(this: &Outcome) -> Option<&str> { Outcome::question(this) }
        fn attempts(this: &Outcome) -> usize { Outcome::attempts(this) }
        fn checked(this: &Outcome) -> &api::check::Checked { Outcome::checked(this) }
        fn resume(this: &Outcome, answer: impl Into<String>) -> Step { Outcome::resume(this, answer) }
        fn unaudited(this: Outcome, error: impl Display) -> Outcome { Outcome::unaudited(this, error) }
        fn report(this: &Outcome) -> String { Outcome::report(this) }
    }
    mod pending_type {
        use super::*;
        fn has_traits(this: Pending) -> impl Debug + Send + Sync + Unpin { this }
        fn prompt(this: &Pending) -> &Prompt { Pending::prompt(this) }
        fn reply(this: Pending, reply: impl Into<Reply>) -> Step { Pending::reply(this, reply) }
        fn fail(this: Pending, error: impl Display) -> Step { Pending::fail(this, error) }
    }
    mod prompt_type {
        use super::*;
        fn has_fields(this: &Prompt) { let Prompt { kind, text, fallback, .. } = this; is::<PromptKind>(kind); is::<String>(text); is::<bool>(fallback); }
        fn has_traits(this: Prompt) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod prompt_kind_type {
        use super::*;
        fn has_variants(this: &PromptKind) { match this { PromptKind::Fill | PromptKind::Repair | PromptKind::Judge => {} _ => {} } }
        fn has_traits(this: PromptKind) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[PromptKind] = PromptKind::ALL;
        fn as_str(this: PromptKind) -> &'static str { PromptKind::as_str(this) }
        fn default_template(this: PromptKind) -> &'static str { PromptKind::default_template(this) }
        fn placeholders(this: PromptKind) -> impl Iterator<Item = &'static str> { PromptKind::placeholders(this) }
    }
    mod recoverer_type {
        use super::*;
        fn has_traits(this: Recoverer) -> impl Clone + Debug + Send + Sync + Unpin { this }
        const _: usize = Recoverer::DEFAULT_ATTEMPTS;
        const _: usize = Recoverer::DEFAULT_MAX_PROMPT_SIZE;
        fn new(checker: api::check::Checker) -> Recoverer { Recoverer::new(checker) }
        fn attempts(this: Recoverer, attempts: usize) -> Recoverer { Recoverer::attempts(this, attempts) }
        fn fallback(this: Recoverer, fallback: bool) -> Recoverer { Recoverer::fallback(this, fallback) }
        fn judge(this: Recoverer, judge: bool) -> Recoverer { Recoverer::judge(this, judge) }
        fn risk(this: Recoverer, risk: api::check::Risk) -> Recoverer { Recoverer::risk(this, risk) }
        fn max_prompt_size(this: Recoverer, bytes: usize) -> Recoverer { Recoverer::max_prompt_size(this, bytes) }
        fn template(this: Recoverer, template: Template) -> Recoverer { Recoverer::template(this, template) }
        fn start(this: &Recoverer, request: Request) -> Step { Recoverer::start(this, request) }
        fn run<R: Into<Reply>, E: Display>(this: &Recoverer, request: Request, model: impl FnMut(&Prompt) -> Result<R, E>) -> Outcome { Recoverer::run::<R, E>(this, request, model) }
        fn decide(this: &Recoverer, request: Request) -> Outcome { Recoverer::decide(this, request) }
    }
    mod reply_type {
        use super::*;
        fn has_traits(this: Reply) -> impl Clone + Debug + Eq + From<String> + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + for<'r> From<&'r str> { this }
        fn cut(this: Reply, cut: bool) -> Reply { Reply::cut(this, cut) }
        fn model(this: Reply, model: impl Into<String>) -> Reply { Reply::model(this, model) }
        fn text(this: &Reply) -> &str { Reply::text(this) }
    }
    mod request_type {
        use super::*;
        fn has_traits(this: Request) -> impl Clone + Debug + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn new(text: impl Into<Vec<u8>>) -> Request { Request::new(text) }
        fn streamed(call: &api::stream::Call) -> Request { Request::streamed(call) }
        fn query(this: Request, query: impl Into<String>) -> Request { Request::query(this, query) }
        fn context(this: Request, context: impl Into<String>) -> Request { Request::context(this, context) }
        fn answer(this: Request, question: impl Into<String>, answer: impl Into<String>) -> Request { Request::answer(this, question, answer) }
        fn bind(this: Request, path: &str, json: &str) -> Result<Request, BindError> { Request::bind(this, path, json) }
        fn bind_text(this: Request, path: &str, text: &str) -> Result<Request, BindError> { Request::bind_text(this, path, text) }
    }
    mod step_type {
        use super::*;
        fn has_variants(this: &Step) { match this { Step::Ask(f0) => { is::<Pending>(f0); } Step::Done(f0) => { is::<Outcome>(f0); } } }
        fn has_traits(this: Step) -> impl Debug + Send + Sync + Unpin { this }
        fn run<R: Into<Reply>, E: Display>(this: Step, model: impl FnMut(&Prompt) -> Result<R, E>) -> Outcome { Step::run::<R, E>(this, model) }
    }
    mod template_type {
        use super::*;
        fn has_traits(this: Template) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn parse(kind: PromptKind, source: &str) -> Result<Template, TemplateError> { Template::parse(kind, source) }
    }
    mod template_error_type {
        use super::*;
        fn has_traits(this: TemplateError) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error { this }
    }
}

#[cfg(feature = "http")]
mod recover_http {
    use super::*;
    use json_suture::recover::http::{Api, Client, HttpError};
    mod api_type {
        use super::*;
        fn has_variants(this: &Api) { match this { Api::OpenAi | Api::Anthropic => {} _ => {} } }
        fn has_traits(this: Api) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Api] = Api::ALL;
        fn as_str(this: Api) -> &'static str { Api::as_str(this) }
    }
    mod client_type {
        use super::*;
        fn has_traits(this: Client) -> impl Clone + Debug + Send + Sync + Unpin { this }
        const _: std::time::Duration = Client::DEFAULT_TIMEOUT;
        const _: u32 = Client::DEFAULT_RETRIES;
        const _: u32 = Client::DEFAULT_MAX_TOKENS;
        const _: usize = Client::DEFAULT_MAX_REPLY_SIZE;
        fn new(api: Api, base: &str, model: impl Into<String>) -> Result<Client, HttpError> { Client::new(api, base, model) }
        fn model(this: Client, model: impl Into<String>) -> Client { Client::model(this, model) }
        fn key(this: Client, key: &str) -> Result<Client, HttpError> { Client::key(this, key) }
        fn key_from_env(this: Client) -> Result<Client, HttpError> { Client::key_from_env(this) }
        fn key_header(this: Client, name: &str) -> Result<Client, HttpError> { Client::key_header(this, name) }
        fn header(this: Client, name: &str, value: &str) -> Result<Client, HttpError> { Client::header(this, name, value) }
        fn timeout(this: Client, timeout: std::time::Duration) -> Client { Client::timeout(this, timeout) }
        fn retries(this: Client, retries: u32) -> Client { Client::retries(this, retries) }
        fn max_tokens(this: Client, tokens: u32) -> Client { Client::max_tokens(this, tokens) }
        fn max_reply_size(this: Client, bytes: usize) -> Client { Client::max_reply_size(this, bytes) }
        fn ask(this: &Client, prompt: &str) -> Result<api::recover::Reply, HttpError> { Client::ask(this, prompt) }
    }
    mod http_error_type {
        use super::*;
        fn has_traits(this: HttpError) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error { this }
        fn status(this: &HttpError) -> Option<u16> { HttpError::status(this) }
    }
}

mod stream {
    use super::*;
    use json_suture::stream::{Call, Decoder, End, Ending, Event, Events, Failure, FailureKind, Format, Head, Patch, Path, Segment, Source, Update, Updates, Violation, ViolationKind};
    mod call_type {
        use super::*;
        fn has_fields(this: &Call) { let Call { head, text, recovery, violation, stop_reason, ending, .. } = this; is::<Head>(head); is::<String>(text); is::<Result<api::Recovery, api::Error>>(recovery); is::<Option<Violation>>(violation); is::<Option<String>>(stop_reason); is::<Ending>(ending); }
        fn has_traits(this: Call) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn from_report(line: &str, options: &api::Options) -> Option<Call> { Call::from_report(line, options) }
    }
    mod decoder_type {
        use super::*;
        fn has_traits(this: Decoder) -> impl Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        #[cfg(feature = "tokio")] fn has_traits2(this: Decoder) -> impl tokio_util::codec::Decoder<Item = Update, Error = std::io::Error> { this }
        fn read<R: Read>(this: Decoder, reader: R) -> Updates<R> { Decoder::read::<R>(this, reader) }
        #[cfg(feature = "futures")] fn stream<S, B, E>(this: Decoder, chunks: S) -> Updates<S, E> where S: futures::Stream<Item = Result<B, E>> + Unpin, B: AsRef<[u8]> { Decoder::stream::<S, B, E>(this, chunks) }
        const _: usize = Decoder::DEFAULT_MAX_EVENT_SIZE;
        const _: usize = Decoder::DEFAULT_MAX_OPEN_CALLS;
        fn new() -> Decoder { Decoder::new() }
        fn with_options(options: api::Options) -> Decoder { Decoder::with_options(options) }
        fn format(this: Decoder, format: Format) -> Decoder { Decoder::format(this, format) }
        fn events(this: Decoder, events: bool) -> Decoder { Decoder::events(this, events) }
        fn cumulative(this: Decoder, cumulative: bool) -> Decoder { Decoder::cumulative(this, cumulative) }
        fn max_event_size(this: Decoder, bytes: usize) -> Decoder { Decoder::max_event_size(this, bytes) }
        fn max_open_calls(this: Decoder, count: usize) -> Decoder { Decoder::max_open_calls(this, count) }
        fn feed(this: &mut Decoder, chunk: impl AsRef<[u8]>) { Decoder::feed(this, chunk) }
        fn feed_event(this: &mut Decoder, json: impl AsRef<[u8]>) { Decoder::feed_event(this, json) }
        fn finish(this: &mut Decoder) { Decoder::finish(this) }
        fn is_finished(this: &Decoder) -> bool { Decoder::is_finished(this) }
        fn pull(this: &mut Decoder) -> Option<Update> { Decoder::pull(this) }
        fn drain(this: &mut Decoder) -> impl Iterator<Item = Update> { Decoder::drain(this) }
        fn open(this: &Decoder) -> impl Iterator<Item = (&Head, &api::Live)> { Decoder::open(this) }
    }
    mod end_type {
        use super::*;
        fn has_fields(this: &End) { let End { format, ending, stop_reason, output_tokens, .. } = this; is::<Option<Format>>(format); is::<Ending>(ending); is::<Option<String>>(stop_reason); is::<Option<usize>>(output_tokens); }
        fn has_traits(this: End) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod ending_type {
        use super::*;
        fn has_variants(this: &Ending) { match this { Ending::Finished | Ending::Cut | Ending::Dropped | Ending::Failed => {} _ => {} } }
        fn has_traits(this: Ending) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Ending] = Ending::ALL;
        fn as_str(this: Ending) -> &'static str { Ending::as_str(this) }
    }
    mod event_type {
        use super::*;
        fn has_variants<'a>(this: &Event<'a>) { match this {
            Event::ObjectStart | Event::ObjectEnd | Event::ArrayStart | Event::ArrayEnd | Event::StringStart | Event::StringEnd | Event::Null | Event::Retract | Event::Reopen | Event::Abandon | Event::Reset => {}
            Event::Text(f0) => { is::<&'a str>(f0); }
            Event::Number(f0) => { is::<&'a str>(f0); }
            Event::Bool(f0) => { is::<bool>(f0); }
            _ => {}
        } }
        fn has_traits<'a>(this: Event<'a>) -> impl Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod events_type {
        use super::*;
        fn has_traits(this: Events) -> impl Clone + Debug + Default + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: usize = Events::DEFAULT_MAX_TOKEN_SIZE;
        fn new() -> Events { Events::new() }
        fn with_options(options: api::Options) -> Events { Events::with_options(options) }
        fn max_token_size(this: Events, bytes: usize) -> Events { Events::max_token_size(this, bytes) }
        fn feed(this: &mut Events, chunk: impl AsRef<[u8]>, on: impl FnMut(&Path, Event<'_>)) -> Result<(), api::Error> { Events::feed(this, chunk, on) }
        fn set_ended(this: &mut Events, ended: bool) { Events::set_ended(this, ended) }
        fn finish(this: Events, on: impl FnMut(&Path, Event<'_>)) -> Result<api::Status, api::Error> { Events::finish(this, on) }
    }
    mod failure_type {
        use super::*;
        fn has_fields(this: &Failure) { let Failure { kind, message, code, offset, stop_reason, .. } = this; is::<FailureKind>(kind); is::<String>(message); is::<Option<String>>(code); is::<usize>(offset); is::<Option<String>>(stop_reason); }
        fn has_traits(this: Failure) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe + std::error::Error { this }
    }
    mod failure_kind_type {
        use super::*;
        fn has_variants(this: &FailureKind) { match this { FailureKind::Provider | FailureKind::Refused | FailureKind::NoCall | FailureKind::BadEvent | FailureKind::UnknownFormat | FailureKind::EventSize | FailureKind::OpenCalls => {} _ => {} } }
        fn has_traits(this: FailureKind) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[FailureKind] = FailureKind::ALL;
        fn as_str(this: FailureKind) -> &'static str { FailureKind::as_str(this) }
    }
    mod format_type {
        use super::*;
        fn has_variants(this: &Format) { match this { Format::OpenAiChat | Format::OpenAiResponses | Format::Anthropic | Format::Gemini | Format::Ollama => {} _ => {} } }
        fn has_traits(this: Format) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Format] = Format::ALL;
        fn as_str(this: Format) -> &'static str { Format::as_str(this) }
    }
    mod head_type {
        use super::*;
        fn has_fields(this: &Head) { let Head { index, choice, source, id, name, .. } = this; is::<usize>(index); is::<usize>(choice); is::<Source>(source); is::<Option<String>>(id); is::<Option<String>>(name); }
        fn has_traits(this: Head) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    use api::stream::Live as _;
    mod patch_type {
        use super::*;
        fn has_variants<'a>(this: &Patch<'a>) { match this {
            Patch::Set { path, json } => { is::<Cow<'a, Path>>(path); is::<Cow<'a, str>>(json); }
            Patch::Append { path, text } => { is::<Cow<'a, Path>>(path); is::<Cow<'a, str>>(text); }
            _ => {}
        } }
        fn has_traits<'a>(this: Patch<'a>) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn path<'s>(this: &'s Patch<'_>) -> &'s Path { <Patch<'_>>::path(this) }
        fn into_owned(this: Patch<'_>) -> Patch<'static> { <Patch<'_>>::into_owned(this) }
        fn apply(this: &Patch<'_>, root: &mut serde_json::Value) -> bool { <Patch<'_>>::apply(this, root) }
        fn report(this: &Patch<'_>) -> String { <Patch<'_>>::report(this) }
    }
    mod path_type {
        use super::*;
        fn has_traits(this: Path) -> impl Clone + Debug + Default + Display + Eq + PartialEq + PartialEq<str> + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn segments(this: &Path) -> impl DoubleEndedIterator<Item = Segment<'_>> + ExactSizeIterator { Path::segments(this) }
        fn last(this: &Path) -> Option<Segment<'_>> { Path::last(this) }
        fn depth(this: &Path) -> usize { Path::depth(this) }
    }
    mod segment_type {
        use super::*;
        fn has_variants<'a>(this: &Segment<'a>) { match this { Segment::Key(f0) => { is::<&'a str>(f0); } Segment::Index(f0) => { is::<usize>(f0); } } }
        fn has_traits<'a>(this: Segment<'a>) -> impl Clone + Copy + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
    }
    mod source_type {
        use super::*;
        fn has_variants(this: &Source) { match this { Source::Call | Source::Leaked | Source::Server | Source::Content => {} _ => {} } }
        fn has_traits(this: Source) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[Source] = Source::ALL;
        fn as_str(this: Source) -> &'static str { Source::as_str(this) }
    }
    mod update_type {
        use super::*;
        fn has_variants(this: &Update) { match this {
            Update::Start(f0) => { is::<Head>(f0); }
            Update::Patch { index, patch, .. } => { is::<usize>(index); is::<Patch<'static>>(patch); }
            Update::Text { choice, text, .. } => { is::<usize>(choice); is::<String>(text); }
            Update::Violation { index, violation, .. } => { is::<usize>(index); is::<Violation>(violation); }
            Update::Call(f0) => { is::<Box<Call>>(f0); }
            Update::ServerCall(f0) => { is::<Box<Call>>(f0); }
            Update::Content(f0) => { is::<Box<Call>>(f0); }
            Update::Error(f0) => { is::<Failure>(f0); }
            Update::End(f0) => { is::<End>(f0); }
            _ => {}
        } }
        fn has_traits(this: Update) -> impl Clone + Debug + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn report(this: &Update) -> String { Update::report(this) }
    }
    mod updates_type {
        use super::*;
        fn defaults<S>(this: Updates<S>) -> Updates<S, std::io::Error> { this }
        fn has_traits<S, E>(this: Updates<S, E>) -> impl Send where S: Send, E: Send { this }
        fn has_traits2<S, E>(this: Updates<S, E>) -> impl Sync where S: Sync, E: Sync { this }
        fn has_traits3<S, E>(this: Updates<S, E>) -> impl UnwindSafe where S: UnwindSafe, E: UnwindSafe { this }
        fn has_traits4<S, E>(this: Updates<S, E>) -> impl RefUnwindSafe where S: RefUnwindSafe, E: RefUnwindSafe { this }
        fn has_traits5<S: Debug, E: Debug>(this: Updates<S, E>) -> impl Debug { this }
        fn has_traits6<R: Read>(this: Updates<R>) -> impl Iterator<Item = Result<Update, std::io::Error>> { this }
        fn has_traits7<S: Unpin, E>(this: Updates<S, E>) -> impl Unpin { this }
        #[cfg(feature = "futures")] fn has_traits8<S, B, E>(this: Updates<S, E>) -> impl futures::Stream<Item = Result<Update, E>> where S: futures::Stream<Item = Result<B, E>> + Unpin, B: AsRef<[u8]> { this }
        fn decoder<S, E>(this: &Updates<S, E>) -> &Decoder { <Updates<S, E>>::decoder(this) }
    }
    mod violation_type {
        use super::*;
        fn has_fields(this: &Violation) { let Violation { kind, offset, path, .. } = this; is::<ViolationKind>(kind); is::<usize>(offset); is::<String>(path); }
        fn has_traits(this: Violation) -> impl Clone + Debug + Display + Eq + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        fn report(this: &Violation) -> String { Violation::report(this) }
    }
    mod violation_kind_type {
        use super::*;
        fn has_variants(this: &ViolationKind) { match this { ViolationKind::Type | ViolationKind::Value | ViolationKind::Key | ViolationKind::TooMany | ViolationKind::Missing => {} _ => {} } }
        fn has_traits(this: ViolationKind) -> impl Clone + Copy + Debug + Display + Eq + FromStr<Err = api::NameError> + Hash + PartialEq + RefUnwindSafe + Send + Sync + Unpin + UnwindSafe { this }
        const _: &[ViolationKind] = ViolationKind::ALL;
        fn as_str(this: ViolationKind) -> &'static str { ViolationKind::as_str(this) }
    }
}
