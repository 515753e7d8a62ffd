//! The exact value of a number, which a float may not hold.

/// One spelling for all of `100`, `100.0` and `1e2`, with no loss of digits.
pub(crate) fn canonical(number: &str) -> String {
    let (sign, number) = number.strip_prefix('-').map_or(("", number), |rest| ("-", rest));
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole, fraction].concat();
    let digits = all.trim_end_matches('0');
    let shift = (all.len() - digits.len()) as i64 - fraction.len() as i64;
    let exponent = exponent.parse::<i64>().unwrap_or(i64::MAX).saturating_add(shift);
    match (digits.trim_start_matches('0'), exponent) {
        ("", _) => "0".into(),
        (digits, 0..=40) => format!("{sign}{digits}{}", "0".repeat(exponent as usize)),
        (digits, _) => format!("{sign}{digits}e{exponent}"),
    }
}

/// Whether `number` is no integer, however near it is to one.
pub(crate) fn has_fraction(number: &str) -> bool {
    canonical(number).contains("e-")
}
