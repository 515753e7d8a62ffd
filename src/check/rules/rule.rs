//! One rule, and its evaluation.

use super::expr::Expression;
use super::{Subject, not_received};
use crate::check::instance::equals;
use crate::check::text::clip;
use crate::check::value::{is_null, to_value};
use crate::check::{CallFindings, Class, Defect, DefectKind, Unevaluated};
use crate::json::{ToJson, object, pointer};
use serde_json::Value;
use std::sync::Arc;

/// What a rule says of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ruling {
    /// The call obeys it.
    Holds,
    /// The call breaks it, for this reason.
    Violated(String),
    /// It cannot be evaluated, for this reason. That blocks the call, but is no violation.
    Unevaluated(String),
}

type Function = dyn Fn(&Value, &Value) -> Ruling + Send + Sync;

/// A rule written in Rust, for [`Rules::rule`](super::Rules::rule).
///
/// ```
/// use json_suture::check::{Checker, Class, Rule, Rules, Ruling};
///
/// let inside = Rule::new("inside", |args, _facts| match args["path"].as_str() {
///     Some(path) if path.contains("..") => Ruling::Violated("the path leaves the project".into()),
///     Some(_) => Ruling::Holds,
///     None => Ruling::Unevaluated("there is no path".into()),
/// });
/// let rules = Rules::new().rule(inside.class(Class::Authority).fields(["/path"]));
/// let checked = Checker::new().rules(rules).check(r#"{"path":"../x"}"#);
/// assert_eq!(checked.primary(), Some(Class::Authority));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Rule {
    pub(super) name: String,
    pub(super) class: Class,
    pub(super) message: Option<String>,
    pub(super) when: Vec<(String, Value)>,
    pub(super) tests: Vec<Test>,
    pub(super) fields: Vec<String>,
    /// As the file has it.
    pub(super) source: Option<Value>,
}

#[derive(Clone)]
pub(super) enum Test {
    Exclusive(Vec<String>),
    Together(Vec<String>),
    Requires(Vec<String>),
    Forbids(Vec<String>),
    Expr(Arc<Expression>),
    Function(Arc<Function>),
}

impl std::fmt::Debug for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Rule").field(&self.name).finish()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    Given,
    Absent,
    Unsure,
}

impl Subject<'_> {
    /// `null` is how strict schemas spell a member that is left out.
    fn presence(&self, path: &str) -> Presence {
        match self.args.at(path) {
            Some(value) if !is_null(value) => Presence::Given,
            _ if self.gaps.may_hide(self.args, path) => Presence::Unsure,
            _ => Presence::Absent,
        }
    }

    fn those<'a>(&self, paths: &'a [String], wanted: Presence) -> impl Iterator<Item = &'a String> {
        paths.iter().filter(move |path| self.presence(path) == wanted)
    }

    /// Whether the value at `path` is all that the call meant to have there.
    pub(super) fn is_settled(&self, path: &str) -> bool {
        !self.gaps.touches(path) && self.presence(path) != Presence::Unsure
    }
}

fn join<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    paths.into_iter().map(String::as_str).collect::<Vec<_>>().join(", ")
}

impl Rule {
    /// A `domain` rule that calls `test` with the arguments and the facts.
    pub fn new(
        name: impl Into<String>,
        test: impl Fn(&Value, &Value) -> Ruling + Send + Sync + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            class: Class::Domain,
            message: None,
            when: Vec::new(),
            tests: vec![Test::Function(Arc::new(test))],
            fields: Vec::new(),
            source: None,
        }
    }

    /// Sets the class of its violations. A rule is never of the class `parse`: that means `schema`.
    pub fn class(mut self, class: Class) -> Self {
        self.class = class.max(Class::Schema);
        self
    }

    /// Names, as JSON Pointers, the fields that it reads, which a repair may then remove. The rule
    /// is not called while a cut leaves one of them in doubt, or with no fields, any part of the call.
    pub fn fields(mut self, fields: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.fields = fields.into_iter().map(|field| pointer::of_name(field.as_ref())).collect();
        self
    }

    /// The rule as JSON for a prompt. Authority rules are policy, which is no business of a model's.
    pub(crate) fn describe(&self) -> Option<String> {
        (self.class != Class::Authority).then(|| match &self.source {
            Some(source) => source.to_string(),
            None => {
                object(|members| _ = members.put("name", &self.name).put("fields", &self.fields))
                    .to_json()
            }
        })
    }

    pub(super) fn check(&self, subject: &Subject<'_>, out: &mut CallFindings) {
        let mut doubt = None;
        for (path, wanted) in &self.when {
            if !subject.gaps.is_empty() && !subject.is_settled(path) {
                doubt = Some(path);
            } else if !equals(subject.args.at(path).unwrap_or_default(), wanted) {
                return;
            }
        }
        let (mut reasons, mut obstacle) = (Vec::new(), None);
        for test in &self.tests {
            match (self.evaluate(test, subject), doubt) {
                (Ruling::Holds, _) => {}
                (Ruling::Violated(reason), None) => reasons.push((reason, test)),
                (Ruling::Violated(_), Some(path)) => obstacle = Some(not_received(path)),
                (unevaluable, _) => obstacle = Some(unevaluable),
            }
        }
        if !reasons.is_empty() {
            out.defects.push(self.defect(&reasons, subject));
        } else if let Some(Ruling::Unevaluated(message)) = obstacle {
            let (rule, fields) = (self.name.clone(), self.fields.clone());
            out.unevaluated.push(Unevaluated { rule, class: self.class, fields, message });
        }
    }

    fn evaluate(&self, test: &Test, subject: &Subject<'_>) -> Ruling {
        let any = |paths, wanted| subject.those(paths, wanted).next().is_some();
        let all_of = |paths, wanted| join(subject.those(paths, wanted));
        // Of two switches, only those that are on exclude each other.
        let is_on = |path: &&String| {
            subject.args.at(path).is_some_and(|value| !matches!(value.text, "null" | "false"))
        };
        let reason = match test {
            Test::Exclusive(paths) if paths.iter().filter(is_on).count() > 1 => {
                format!("give only one of {}", join(paths.iter().filter(is_on)))
            }
            Test::Together(paths)
                if any(paths, Presence::Given) && any(paths, Presence::Absent) =>
            {
                format!(
                    "{} must come with {}",
                    all_of(paths, Presence::Given),
                    all_of(paths, Presence::Absent)
                )
            }
            Test::Requires(paths) if any(paths, Presence::Absent) => {
                format!("{} must be given", all_of(paths, Presence::Absent))
            }
            Test::Forbids(paths) if any(paths, Presence::Given) => {
                format!("{} must be left out", all_of(paths, Presence::Given))
            }
            Test::Expr(expression) => return expression.evaluate(subject),
            Test::Function(function) => {
                let doubt = self.fields.iter().find(|path| !subject.is_settled(path));
                return match doubt {
                    Some(path) => not_received(path),
                    None if self.fields.is_empty() && !subject.gaps.is_empty() => not_received(""),
                    None => function(
                        subject.value.get_or_init(|| to_value(subject.args)),
                        subject.facts,
                    ),
                };
            }
            _ if subject.gaps.is_empty() => return Ruling::Holds,
            Test::Exclusive(paths)
            | Test::Together(paths)
            | Test::Requires(paths)
            | Test::Forbids(paths) => {
                let doubt = subject.those(paths, Presence::Unsure).next();
                return doubt.map_or(Ruling::Holds, |path| not_received(path));
            }
        };
        Ruling::Violated(reason)
    }

    #[cold]
    fn defect(&self, reasons: &[(String, &Test)], subject: &Subject<'_>) -> Defect {
        let (mut removable, mut culprits) = (Vec::new(), Vec::new());
        for (_, test) in reasons {
            match test {
                Test::Exclusive(paths) | Test::Together(paths) | Test::Forbids(paths) => {
                    removable.extend(subject.those(paths, Presence::Given).cloned());
                    culprits.extend(subject.those(paths, Presence::Given));
                }
                Test::Requires(paths) => culprits.extend(subject.those(paths, Presence::Absent)),
                Test::Expr(expression) => {
                    removable.extend(expression.tested().map(String::from));
                    culprits.extend(self.fields.get(self.when.len()));
                }
                Test::Function(_) => removable.extend(self.fields.iter().cloned()),
            }
        }
        let mut reason =
            reasons.iter().map(|(reason, _)| &**reason).collect::<Vec<_>>().join(", and ");
        if !self.when.is_empty() {
            let when = self.when.iter().map(|(path, value)| format!("{path} is {value}"));
            reason = format!("when {}, {reason}", when.collect::<Vec<_>>().join(" and "));
        }
        let message = match &self.message {
            Some(message) => format!("{message}: {}", clip(&reason, 600)),
            None => clip(&reason, 600).into_owned(),
        };
        let path = culprits.first().copied().or(self.fields.first()).map_or("", |path| path);
        Defect {
            rule: Some(self.name.clone()),
            fields: self.fields.clone(),
            removable,
            ..Defect::new(self.class, DefectKind::Rule, path, message)
        }
    }
}
