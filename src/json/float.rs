//! A number's text to the nearest `f64`.

use super::Decimal;

/// The nearest `f64` to a valid number. One beyond the range is infinite.
#[inline]
pub(crate) fn nearest_float(number: &str) -> f64 {
    // The standard library's tables would add 13 KB, compressed, to every WebAssembly module.
    match cfg!(target_family = "wasm") {
        true => by_long_division(number),
        false => number.parse().unwrap_or(f64::NAN),
    }
}

/// No tie between two floats has more significant digits, so later ones can only break one.
const MAX_DIGITS: usize = 768;

/// Works out the value exactly, as an integer in base 2^32, and rounds it once.
fn by_long_division(number: &str) -> f64 {
    let Decimal { sign, digits, exponent } = Decimal::parse(number);
    let kept = &digits[..digits.len().min(MAX_DIGITS)];
    let bits = match exponent.saturating_add(digits.len() as i64) {
        _ if digits.is_empty() => 0,
        ..-330 => 0,
        310.. => f64::INFINITY.to_bits(),
        whole_digits => scaled(kept, whole_digits - kept.len() as i64, kept.len() < digits.len()),
    };
    f64::from_bits(bits | u64::from(!sign.is_empty()) << 63)
}

/// The bits of the float for `digits` times 10^`power`, or for a little more if `is_inexact`.
fn scaled(digits: &str, mut power: i64, mut is_inexact: bool) -> u64 {
    // The least significant limb is first.
    let mut limbs = Vec::new();
    digits.bytes().for_each(|digit| multiply_add(&mut limbs, 10, (digit - b'0').into()));
    // Limbs below the point. Dividing by ten costs under four bits, and three limbs must remain.
    let below = (-power).max(0) as usize / 8 + 4;
    limbs.resize(limbs.len() + below, 0);
    limbs.rotate_right(below);
    while power != 0 {
        let step = power.clamp(-9, 9);
        let factor = 10_u64.pow(step.unsigned_abs() as u32);
        match step > 0 {
            true => multiply_add(&mut limbs, factor, 0),
            false => is_inexact |= divide(&mut limbs, factor) > 0,
        }
        power -= step;
    }
    let (low, high) = limbs.split_at(limbs.len() - 3);
    is_inexact |= low.iter().any(|limb| *limb > 0);
    let high = high.iter().rfold(0, |sum, limb| sum << 32 | u128::from(*limb));
    round(high | u128::from(is_inexact), 32 * (low.len() as i32 - below as i32))
}

fn multiply_add(limbs: &mut Vec<u32>, factor: u64, mut carry: u64) {
    for limb in &mut *limbs {
        let product = u64::from(*limb) * factor + carry;
        (*limb, carry) = (product as u32, product >> 32);
    }
    if carry > 0 {
        limbs.push(carry as u32);
    }
}

/// Gives the remainder.
fn divide(limbs: &mut Vec<u32>, divisor: u64) -> u64 {
    let mut rest = 0;
    for limb in limbs.iter_mut().rev() {
        let part = rest << 32 | u64::from(*limb);
        (*limb, rest) = ((part / divisor) as u32, part % divisor);
    }
    limbs.pop_if(|top| *top == 0);
    rest
}

/// The bits of the float nearest to `value` times 2^`scale`. `value` has from 65 to 96 bits.
fn round(value: u128, scale: i32) -> u64 {
    // What the float's last bit is worth, as a power of two.
    const LEAST: i32 = -1074;
    let last = (scale + value.ilog2() as i32 - 52).max(LEAST);
    let dropped = (last - scale).min(100);
    let is_odd = value >> dropped & 1;
    let mantissa = (value + (1 << (dropped - 1)) - 1 + is_odd) >> dropped;
    // The mantissa's leading bit, and any carry out of it, add to the exponent.
    ((((last - LEAST) as u64) << 52) + mantissa as u64).min(f64::INFINITY.to_bits())
}

#[cfg(test)]
mod tests {
    use super::by_long_division;

    #[track_caller]
    fn check(number: &str) {
        let wanted: f64 = number.parse().unwrap();
        assert_eq!(by_long_division(number).to_bits(), wanted.to_bits(), "{number}");
    }

    #[test]
    fn every_exponent_agrees_with_the_standard_library() {
        let edges = [
            "2.4703282292062327",
            "2.4703282292062328",
            "1.797693134862315807",
            "1.7976931348623159",
        ];
        for digits in ["0", "-0.0", "1", "-9.5", "4294967296", "0.000123"].iter().chain(&edges) {
            check(digits);
            check(&format!("{digits}e99999999999999999999"));
            check(&format!("{digits}E-99999999999999999999"));
            (-345..320).for_each(|exponent| check(&format!("{digits}e{exponent}")));
        }
    }

    /// The exact decimal midway between two floats, from the exact decimals of both.
    fn midway(low: f64) -> String {
        let places = |float: f64| format!("{float:01400.1080}").replace('.', "").into_bytes();
        let (mut digits, mut carry) = (places(low), 0);
        for (digit, other) in digits.iter_mut().zip(places(low.next_up())).rev() {
            let sum = (*digit - b'0' + other - b'0') * 5 + carry;
            (*digit, carry) = (b'0' + sum % 10, sum / 10);
        }
        String::from_utf8(digits).unwrap().trim_start_matches('0').into()
    }

    #[test]
    fn ties_go_to_even_and_the_furthest_digit_breaks_them() {
        let mut state = 1_u64;
        for round in 0..2000 {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            // Every fourth is subnormal, or nearly.
            let float =
                f64::from_bits((state >> if round % 4 == 0 { 11 } else { 1 }) % f64::MAX.to_bits());
            check(&format!("{float:e}"));
            let tie = midway(float);
            check(&format!("{tie}e-1081"));
            check(&format!("{tie}.001e-1081"));
            let significant = tie.trim_end_matches('0').len() - 1;
            check(&format!("{}e{}", &tie[..significant], (tie.len() - significant) as i64 - 1081));
        }
    }
}
