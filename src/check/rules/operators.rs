//! The operators in which rules differ from plain CEL.
//!
//! JSON has one kind of number, so `2` and `2.0` must give one answer, where CEL refuses to mix them.
//! And CEL calls values of different types unequal, which would let `"admin" != ["admin"]` pass a
//! rule and make a `null` violate one; here such a comparison cannot be evaluated.

use cel::common::ast::{CallExpr, Expr, LiteralValue, operators as names};
use cel::parser::Parser;
use cel::{Context, Env, ExecutionError, ResolveResult, Value, extensions};
use std::sync::{Arc, LazyLock};

type Operator = fn(Value, Value) -> ResolveResult;

/// The function that the errors of these operators name. They quote no operand.
pub(super) const OURS: &str = "@operator";

/// CEL's name, ours, and what it does. No expression can spell our names.
const OPERATORS: [(&str, &str, Operator); 8] = [
    (names::ADD, "@add", |a, b| arithmetic(Op::Add, a, b)),
    (names::SUBSTRACT, "@subtract", |a, b| arithmetic(Op::Subtract, a, b)),
    (names::MULTIPLY, "@multiply", |a, b| arithmetic(Op::Multiply, a, b)),
    (names::DIVIDE, "@divide", |a, b| arithmetic(Op::Divide, a, b)),
    (names::MODULO, "@remainder", |a, b| arithmetic(Op::Remainder, a, b)),
    (names::EQUALS, "@equal", |a, b| equal(&a, &b).map(Value::Bool)),
    (names::NOT_EQUALS, "@unequal", |a, b| equal(&a, &b).map(|equal| Value::Bool(!equal))),
    (names::IN, "@among", among),
];

static ENV: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut env = Env::stdlib();
    // Declaring fails only for a name that is taken, and these are distinct.
    let _ = env.add_extension(extensions::strings);
    let _ = env.add_extension(extensions::math);
    Arc::new(env)
});

static ROOT: LazyLock<Context<'static, 'static>> = LazyLock::new(|| {
    let mut root = Context::with_env(Arc::clone(&ENV));
    for (_, name, operator) in OPERATORS {
        let _ = root.add_function(name, operator);
    }
    root
});

pub(super) fn parser() -> Parser {
    ENV.parser()
}

pub(super) fn scope() -> Context<'static, 'static> {
    ROOT.new_inner_scope()
}

pub(super) fn is_function(name: &str) -> bool {
    // The library has no look-up by name, but it refuses to declare a name again.
    !name.starts_with(|c: char| c.is_ascii_alphabetic())
        || name.contains('.')
        || Context::with_env(Arc::clone(&ENV)).add_function(name, || true).is_err()
}

/// Points a call at our operator, if it is one of them.
pub(super) fn adapt(call: &mut CallExpr) {
    let has = |test: fn(&Expr) -> bool| call.args.iter().any(|arg| test(&arg.expr));
    // `x == null` asks about the type, and `map` and `filter` add to a list at each step.
    if has(|arg| matches!(arg, Expr::Literal(LiteralValue::Null)))
        || call.func_name == names::ADD && has(|arg| matches!(arg, Expr::List(_)))
    {
        return;
    }
    if let Some((_, ours, _)) = OPERATORS.iter().find(|(name, ..)| *name == call.func_name) {
        call.func_name = (*ours).into();
    }
}

fn fail<T>(message: impl ToString) -> Result<T, ExecutionError> {
    Err(ExecutionError::function_error(OURS, message))
}

fn mismatch<T>(a: &Value, b: &Value) -> Result<T, ExecutionError> {
    fail(format_args!(
        "operands of the types {} and {} do not go together",
        a.type_of(),
        b.type_of()
    ))
}

fn float(value: &Value) -> Option<f64> {
    match *value {
        Value::Int(number) => Some(number as f64),
        Value::UInt(number) => Some(number as f64),
        Value::Float(number) => Some(number),
        _ => None,
    }
}

fn equal(a: &Value, b: &Value) -> Result<bool, ExecutionError> {
    if let (Some(x), Some(y)) = (Decimal::of(a), Decimal::of(b)) {
        // Integers beyond 64 bits were rounded when they were read.
        if a == b && matches!(a, Value::Float(number) if number.abs() >= u64::MAX as f64) {
            return fail("the numbers are too large to compare exactly");
        }
        return Ok(x.align(y).is_some_and(|(x, y, _)| x == y));
    }
    let alike = std::mem::discriminant(a) == std::mem::discriminant(b);
    if alike && !matches!(a, Value::Null) { Ok(a == b) } else { mismatch(a, b) }
}

fn among(item: Value, container: Value) -> ResolveResult {
    match (&item, &container) {
        (_, Value::List(items)) => {
            let mut answer = None;
            for other in items.iter() {
                match (equal(&item, other), &item, other) {
                    (Ok(true), ..) | (_, Value::Null, Value::Null) => return Ok(true.into()),
                    (Ok(false), ..) => answer = Some(Ok(false.into())),
                    (Err(error), ..) => answer = answer.or(Some(Err(error))),
                }
            }
            answer.unwrap_or(Ok(false.into()))
        }
        (Value::String(_), Value::Map(map)) => {
            let key = item.try_into().or_else(|_| fail("not a key"))?;
            Ok(map.map.contains_key::<cel::objects::Key>(&key).into())
        }
        _ => mismatch(&item, &container),
    }
}

#[derive(Clone, Copy)]
enum Op {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

fn arithmetic(op: Op, a: Value, b: Value) -> ResolveResult {
    let (Some(x), Some(y)) = (float(&a), float(&b)) else {
        return match op {
            Op::Add => a + b,
            Op::Subtract => a - b,
            _ => mismatch(&a, &b),
        };
    };
    if let Some(exact) = Decimal::of(&a).zip(Decimal::of(&b)).and_then(|(a, b)| a.apply(op, b)) {
        return Ok(exact);
    }
    let result = match op {
        Op::Add => x + y,
        Op::Subtract => x - y,
        Op::Multiply => x * y,
        Op::Divide | Op::Remainder if y == 0.0 => return fail("division by zero"),
        Op::Divide => x / y,
        Op::Remainder => x % y,
    };
    if result.is_nan() { fail("the result is not a number") } else { Ok(Value::Float(result)) }
}

/// Digits times a power of ten, so that 3 at 33.1 is within a limit of 99.3, as it is not in binary.
#[derive(Clone, Copy)]
struct Decimal(i128, i32);

impl Decimal {
    fn of(value: &Value) -> Option<Self> {
        match *value {
            Value::Int(number) => Some(Self(number.into(), 0)),
            Value::UInt(number) => Some(Self(number.into(), 0)),
            Value::Float(number) => {
                let shortest = format!("{number:e}");
                let (digits, exponent) = shortest.split_once('e')?;
                let places = digits.split_once('.').map_or(0, |(_, places)| places.len() as i32);
                Some(Self(
                    digits.replace('.', "").parse().ok()?,
                    exponent.parse::<i32>().ok()? - places,
                ))
            }
            _ => None,
        }
    }

    fn scaled(self, exponent: i32) -> Option<i128> {
        self.0.checked_mul(10_i128.checked_pow((self.1 - exponent).try_into().ok()?)?)
    }

    fn align(self, other: Self) -> Option<(i128, i128, i32)> {
        let exponent = self.1.min(other.1);
        Some((self.scaled(exponent)?, other.scaled(exponent)?, exponent))
    }

    /// Nothing if the result is not exact in 128 bits.
    fn apply(self, op: Op, other: Self) -> Option<Value> {
        let result = match (op, self.align(other)) {
            (Op::Multiply, _) => Self(self.0.checked_mul(other.0)?, self.1 + other.1),
            (Op::Add, Some((a, b, exponent))) => Self(a.checked_add(b)?, exponent),
            (Op::Subtract, Some((a, b, exponent))) => Self(a.checked_sub(b)?, exponent),
            (Op::Remainder, Some((a, b, exponent))) => Self(a.checked_rem(b)?, exponent),
            (Op::Divide, Some((a, b, _))) if a.checked_rem(b)? == 0 => Self(a / b, 0),
            (Op::Divide, Some((a, b, _))) => return Some(Value::Float(a as f64 / b as f64)),
            _ => return None,
        };
        let whole = result.scaled(0);
        let int = whole.and_then(|whole| whole.try_into().ok()).map(Value::Int);
        let uint = || whole?.try_into().ok().map(Value::UInt);
        int.or_else(uint)
            .or_else(|| format!("{}e{}", result.0, result.1).parse().ok().map(Value::Float))
    }
}
