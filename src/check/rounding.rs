//! Integers beyond 64 bits, which schemas and rules can only see as the nearest float.
//!
//! `100000000000000000001` would pass a maximum of `1e20`. So a call that passes is judged again
//! with such numbers moved up, and moved down, and must pass both times.

use super::defect::{Defect, DefectKind};
use super::text::place;
use crate::json::{Json, children, pointer};

/// The fewest digits of an integer that needs more than 64 bits.
const DIGITS: usize = 19;

/// A defect, if `args` has such integers and `passes` depends on how they were rounded.
#[inline]
pub(super) fn doubt(args: Json<'_>, passes: impl Fn(&str) -> bool) -> Option<Defect> {
    // Any run of that many digits covers one of these blocks.
    let mut blocks = args.text.as_bytes().chunks_exact(DIGITS.div_ceil(2));
    blocks.any(|block| block.iter().all(u8::is_ascii_digit)).then(|| probe(args, &passes))?
}

#[cold]
fn probe(args: Json<'_>, passes: &dyn Fn(&str) -> bool) -> Option<Defect> {
    let mut wide = Vec::new();
    let path = find(args, &mut wide)?;
    let moved = |direction: f64| {
        let (mut text, mut copied) = (String::new(), 0);
        for (index, (number, float)) in wide.iter().enumerate() {
            // Each moves by its own amount, so that two that were rounded alike come apart.
            let float = float * (1.0 + direction * f64::EPSILON * 2.0 * (index + 1) as f64);
            let span = number.span_in(args.text);
            text.extend([
                &args.text[copied..span.start],
                &format!("{:e}", float.clamp(f64::MIN, f64::MAX)),
            ]);
            copied = span.end;
        }
        text + &args.text[copied..]
    };
    (!passes(&moved(1.0)) || !passes(&moved(-1.0))).then(|| {
        let message = format!(
            "{} is an integer beyond 64 bits, too long to be compared exactly",
            place(&path)
        );
        Defect::parse(DefectKind::NumberRange, &path, message, None)
    })
}

/// Adds the integers beyond 64 bits to `wide`, and gives the path of the first.
fn find<'a>(json: Json<'a>, wide: &mut Vec<(Json<'a>, f64)>) -> Option<String> {
    let text = json.text;
    if json.is_number() && !text.contains(['.', 'e', 'E']) {
        let fits = text.parse::<i64>().is_ok() || text.parse::<u64>().is_ok();
        wide.push((json, text.parse().ok().filter(|float: &f64| !fits && float.is_finite())?));
        return Some(String::new());
    }
    children(json).fold(None, |first, (key, child)| {
        let below = find(child, wide);
        first.or_else(|| below.map(|below| pointer::child("", &key) + &below))
    })
}
