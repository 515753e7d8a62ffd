//! CEL expressions over `args` and `facts`.

use super::{Ruling, Subject, not_received, operators};
use crate::check::Gaps;
use crate::check::text::{clip, shown};
use crate::check::value::{is_null, to_value};
use crate::json::{pointer, to_object};
use cel::common::ast::{EntryExpr, Expr, LiteralValue, operators::INDEX};
use cel::{ExecutionError, IdedExpr};
use serde_json::Value;
use std::collections::HashMap;
use std::sync::Arc;

/// The parser and the interpreter both recurse, so these limits protect the stack.
const MAX_LENGTH: usize = 2048;
const MAX_NESTING: u16 = 32;
const MAX_DEPTH: usize = 32;
const PARSER_STACK: usize = 64 << 20;

/// Names of types and of function libraries.
const BUILT_IN: [&str; 14] = [
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "null_type",
    "string",
    "type",
    "uint",
    "google",
    "math",
    "optional",
    "strings",
];

pub(super) struct Expression {
    source: String,
    tree: IdedExpr,
    reads: Vec<Access>,
}

/// A use of part of `args` or `facts`.
#[derive(PartialEq)]
struct Access {
    in_facts: bool,
    path: String,
    /// It is only asked whether the member is there.
    tested: bool,
}

impl Expression {
    pub(super) fn compile(source: &str) -> Result<Self, String> {
        if source.len() > MAX_LENGTH {
            return Err(format!("the expression is longer than {MAX_LENGTH} bytes"));
        }
        if cfg!(target_family = "wasm") {
            // There are no threads, so whoever links the module has to give it a large stack.
            return Self::parse(source);
        }
        // The generated parser takes far more stack than a caller's thread may have.
        std::thread::scope(|scope| {
            let builder = std::thread::Builder::new().stack_size(PARSER_STACK);
            let parsing = builder.spawn_scoped(scope, || Self::parse(source));
            let parsing = parsing.map_err(|error| format!("cannot start the parser: {error}"))?;
            parsing.join().unwrap_or_else(|_| Err("not CEL".into()))
        })
    }

    fn parse(source: &str) -> Result<Self, String> {
        let parser = operators::parser().max_recursion_depth(MAX_NESTING);
        let mut tree = parser.parse(source).map_err(|errors| match errors.errors.first() {
            Some(error) => format!("not CEL at column {}: {}", error.pos.1, clip(&error.msg, 200)),
            None => "not CEL".into(),
        })?;
        let mut analysis = Analysis::default();
        analysis.visit(&mut tree, 0)?;
        Ok(Self { source: source.into(), tree, reads: analysis.reads })
    }

    fn of_args(&self) -> impl Iterator<Item = &Access> {
        self.reads.iter().filter(|read| !read.in_facts)
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &str> {
        self.of_args().map(|read| &*read.path).filter(|path| !path.is_empty())
    }

    /// The fields that the expression expects to be absent at times.
    pub(super) fn tested(&self) -> impl Iterator<Item = &str> {
        self.of_args().filter(|read| read.tested).map(|read| &*read.path)
    }

    pub(super) fn evaluate(&self, subject: &Subject<'_>) -> Ruling {
        // A placeholder is left out of `args`, so reading it fails, and `false && it` is still
        // false. But a test for it, or a use of its container, would give a wrong answer.
        let doubts: Vec<_> =
            self.of_args().filter(|read| !subject.is_settled(&read.path)).collect();
        let misleads = |read: &&&Access| {
            let held = subject.args.at(&read.path).is_some_and(|value| !is_null(value));
            read.tested != held || subject.gaps.unlisted
        };
        if let Some(read) = doubts.iter().find(misleads) {
            return not_received(&read.path);
        }
        let mut scope = operators::scope();
        let reached = subject.args.members().filter(|(key, _)| self.reaches(false, key));
        let args = match subject.args.is_object() {
            true => to_object(reached.map(|(key, member)| (key, to_value(member)))),
            false => to_value(subject.args),
        };
        scope.add_variable_from_value("args", self.part(&args, false, subject.gaps));
        scope.add_variable_from_value("facts", self.part(subject.facts, true, &Gaps::default()));
        match (scope.resolve(&self.tree), doubts.first()) {
            (Ok(cel::Value::Bool(true)), _) => Ruling::Holds,
            (Ok(cel::Value::Bool(false)), _) => Ruling::Violated(self.explain(subject)),
            (Ok(_), _) => Ruling::Unevaluated(format!("`{}` gives no boolean", self.source)),
            (Err(_), Some(read)) => not_received(&read.path),
            (Err(error), None) => Ruling::Unevaluated(self.obstacle(&error, &args, subject.facts)),
        }
    }

    /// The members of `root` that the expression can reach.
    fn part(&self, root: &Value, in_facts: bool, gaps: &Gaps) -> cel::Value {
        let wanted = |key: &str| !in_facts || self.reaches(true, key);
        convert(root, (!gaps.unknown.is_empty()).then_some(""), gaps, &wanted)
    }

    fn reaches(&self, in_facts: bool, key: &str) -> bool {
        let mut reads = self.reads.iter().filter(|read| read.in_facts == in_facts);
        reads.any(|read| pointer::keys(&read.path).next().is_none_or(|first| first == key))
    }

    /// Names the arguments' values, but not the facts', which may be private.
    fn explain(&self, subject: &Subject<'_>) -> String {
        let mut values: Vec<_> = self
            .fields()
            .filter(|path| subject.is_settled(path))
            .map(|path| match subject.args.at(path) {
                Some(value) => format!("{path} is {}", shown(value.text, 80)),
                None => format!("{path} is absent"),
            })
            .collect();
        values.dedup();
        match values.is_empty() {
            true => format!("`{}` must hold", self.source),
            false => format!("`{}` must hold, but {}", self.source, values.join(" and ")),
        }
    }

    /// The library's messages may quote an operand, so they are used only if no fact can be one.
    fn obstacle(&self, error: &ExecutionError, args: &Value, facts: &Value) -> String {
        let lacking = self.reads.iter().filter(|read| !read.tested).find_map(|read| {
            let (root, what) = match read.in_facts {
                true => (facts, "the fact"),
                false => (args, "the argument"),
            };
            match pointer::get(root, &read.path) {
                None => Some(format!("{what} {} is missing", read.path)),
                Some(Value::Null) => Some(format!("{what} {} is null", read.path)),
                Some(_) => None,
            }
        });
        let has_facts = self.reads.iter().any(|read| read.in_facts);
        let why = lacking.unwrap_or_else(|| match error {
            ExecutionError::FunctionError { function, message }
                if !has_facts || function == operators::OURS =>
            {
                message.clone()
            }
            ExecutionError::FunctionError { function, .. } => {
                format!("`{function}` cannot take its operand")
            }
            ExecutionError::NoSuchKey(_) if has_facts => "a key is missing".into(),
            ExecutionError::NoSuchOverload(_) | ExecutionError::NoSuchKey(_) => error.to_string(),
            ExecutionError::DivisionByZero(_) | ExecutionError::RemainderByZero(_) => {
                "division by zero".into()
            }
            _ => "an operand has the wrong type or is out of range".into(),
        });
        format!("`{}` cannot be evaluated: {}", self.source, clip(&why, 200))
    }
}

/// `path` is tracked only on the way to a placeholder, which is left out.
fn convert(
    value: &Value,
    path: Option<&str>,
    gaps: &Gaps,
    wanted: &dyn Fn(&str) -> bool,
) -> cel::Value {
    let child = |key: &str, value| {
        let path = path.map(|path| pointer::child(path, key));
        let known = !path.as_deref().is_some_and(|path| gaps.is_unknown(path));
        let holds_one =
            |path: &String| gaps.unknown.iter().any(|gap| pointer::within(&gap.path, path));
        let path = path.filter(holds_one);
        known.then(|| convert(value, path.as_deref(), gaps, &|_| true))
    };
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(value) => cel::Value::Bool(*value),
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(number), _) => cel::Value::Int(number),
            (_, Some(number)) => cel::Value::UInt(number),
            _ => cel::Value::Float(number.as_f64().unwrap_or(f64::NAN)),
        },
        Value::String(text) => cel::Value::String(Arc::new(text.clone())),
        Value::Array(items) => {
            // Stopping at a placeholder keeps the indexes of the rest true.
            let items =
                items.iter().enumerate().map_while(|(at, item)| child(&at.to_string(), item));
            cel::Value::List(Arc::new(items.collect()))
        }
        Value::Object(members) => {
            let members = members.iter().filter(|(key, _)| wanted(key));
            let members =
                members.filter_map(|(key, value)| Some((key.clone(), child(key, value)?)));
            members.collect::<HashMap<_, _>>().into()
        }
    }
}

/// Finds what an expression reads, refuses unknown names, and swaps in our operators.
#[derive(Default)]
struct Analysis {
    reads: Vec<Access>,
    locals: Vec<String>,
}

impl Analysis {
    /// The read that `expr` is, if it is a chain of constant steps from `args` or `facts`.
    fn read(&self, expr: &Expr, depth: usize) -> Option<Access> {
        let (operand, key, tested) = match expr {
            _ if depth > MAX_DEPTH => return None,
            Expr::Ident(name)
                if (name == "args" || name == "facts") && !self.locals.contains(name) =>
            {
                return Some(Access {
                    in_facts: name == "facts",
                    path: String::new(),
                    tested: false,
                });
            }
            Expr::Select(select) => (&*select.operand, select.field.clone(), select.test),
            Expr::Call(call) if call.func_name == INDEX => match &call.args.get(1)?.expr {
                Expr::Literal(LiteralValue::String(key)) => {
                    (&call.args[0], key.inner().to_owned(), false)
                }
                Expr::Literal(LiteralValue::Int(at)) => {
                    (&call.args[0], at.inner().to_string(), false)
                }
                _ => return None,
            },
            _ => return None,
        };
        let outer = self.read(&operand.expr, depth + 1).filter(|outer| !outer.tested)?;
        Some(Access { path: pointer::child(&outer.path, &key), tested, ..outer })
    }

    fn visit(&mut self, node: &mut IdedExpr, depth: usize) -> Result<(), String> {
        if depth > MAX_DEPTH {
            return Err(format!("the expression nests deeper than {MAX_DEPTH} operations"));
        }
        if let Some(read) = self.read(&node.expr, depth) {
            if !self.reads.contains(&read) {
                self.reads.push(read);
            }
            return Ok(());
        }
        let scope = self.locals.len();
        let children: Vec<&mut IdedExpr> = match &mut node.expr {
            Expr::Ident(name) if !self.locals.contains(name) && !BUILT_IN.contains(&&**name) => {
                return Err(format!("`{name}` is not known: a rule can read `args` and `facts`"));
            }
            Expr::Struct(_) => return Err("a rule cannot build a message".into()),
            Expr::Select(select) => vec![&mut select.operand],
            Expr::Call(call) => {
                let in_library = call.target.as_ref().is_some_and(|target| {
                    matches!(&target.expr, Expr::Ident(name) if BUILT_IN.contains(&&**name))
                });
                if !in_library && !operators::is_function(&call.func_name) {
                    return Err(format!("there is no function `{}`", call.func_name));
                }
                operators::adapt(call);
                call.target.as_deref_mut().into_iter().chain(&mut call.args).collect()
            }
            Expr::List(list) => list.elements.iter_mut().collect(),
            Expr::Map(map) => map
                .entries
                .iter_mut()
                .flat_map(|entry| match &mut entry.expr {
                    EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                    EntryExpr::StructField(field) => vec![&mut field.value],
                })
                .collect(),
            Expr::Comprehension(each) => {
                self.visit(&mut each.iter_range, depth + 1)?;
                self.visit(&mut each.accu_init, depth + 1)?;
                self.locals.extend([each.iter_var.clone(), each.accu_var.clone()]);
                self.locals.extend(each.iter_var2.clone());
                vec![&mut each.loop_cond, &mut each.loop_step, &mut each.result]
            }
            _ => Vec::new(),
        };
        children.into_iter().try_for_each(|child| self.visit(child, depth + 1))?;
        self.locals.truncate(scope);
        Ok(())
    }
}
