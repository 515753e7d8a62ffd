//! The exact value of a number, which a float may not hold, and its other spellings.

/// A number as its significant digits times a power of ten. Zero has no digits.
pub(crate) struct Decimal {
    pub(super) sign: &'static str,
    pub(crate) digits: String,
    pub(super) exponent: i64,
}

impl Decimal {
    pub(super) fn parse(number: &str) -> Self {
        let (sign, number) = number.strip_prefix('-').map_or(("", number), |rest| ("-", rest));
        let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        let digits = all.trim_end_matches('0');
        let shift = (all.len() - digits.len()) as i64 - fraction.len() as i64;
        let furthest = if exponent.starts_with('-') { i64::MIN } else { i64::MAX };
        let exponent = exponent.parse().unwrap_or(furthest).saturating_add(shift);
        Self { sign, digits: digits.trim_start_matches('0').into(), exponent }
    }

    /// The shortest digits of a finite `float`, from serde_json. The standard library's formatting
    /// would be a second such algorithm in the WebAssembly module.
    pub(crate) fn of(float: f64) -> Self {
        Self::parse(&serde_json::Number::from_f64(float).unwrap_or(0.into()).to_string())
    }

    /// Without an exponent, as `0.00015` or `1500`.
    pub(crate) fn plain(&self) -> String {
        let (sign, digits) = (self.sign, &*self.digits);
        let zeros = |count: i64| "0".repeat(count.unsigned_abs() as usize);
        match digits.len() as i64 + self.exponent {
            _ if digits.is_empty() => format!("{sign}0"),
            _ if self.exponent >= 0 => format!("{sign}{digits}{}", zeros(self.exponent)),
            whole @ ..=0 => format!("{sign}0.{}{digits}", zeros(whole)),
            whole => format!("{sign}{}.{}", &digits[..whole as usize], &digits[whole as usize..]),
        }
    }

    /// With one digit before the point, as `1.5e-4`.
    pub(crate) fn scientific(&self) -> String {
        let Some((first, rest)) = self.digits.split_at_checked(1) else {
            return format!("{}0e0", self.sign);
        };
        let point = if rest.is_empty() { "" } else { "." };
        format!("{}{first}{point}{rest}e{}", self.sign, self.exponent + rest.len() as i64)
    }
}

/// One spelling for all of `100`, `100.0` and `1e2`, with no loss of digits.
pub(crate) fn canonical(number: &str) -> String {
    let number = Decimal::parse(number);
    match number.exponent {
        _ if number.digits.is_empty() => "0".into(),
        0..=40 => number.plain(),
        exponent => format!("{}{}e{exponent}", number.sign, number.digits),
    }
}

/// Whether `number` is no integer, however near it is to one.
pub(crate) fn has_fraction(number: &str) -> bool {
    let number = Decimal::parse(number);
    number.exponent < 0 && !number.digits.is_empty()
}

#[cfg(test)]
mod tests {
    use super::{Decimal, has_fraction};

    #[test]
    fn a_fraction_is_found_however_it_is_spelled() {
        for number in ["0.5", "-15e-1", "1.0000000000000000001", "1e-99999999999999999999"] {
            assert!(has_fraction(number), "{number}");
        }
        for number in ["0", "0.0e-5", "1.50e1", "100e-2", "1e99999999999999999999"] {
            assert!(!has_fraction(number), "{number}");
        }
    }

    #[test]
    fn floats_are_spelled_as_the_standard_library_spells_them() {
        let sizes = [0.0, 1.0, 1500.0, 0.1, 0.00015, 12.5, 1e21, 1.0 / 3.0, 5e-324, f64::MAX];
        for float in sizes.into_iter().flat_map(|size| [size, -size]) {
            assert_eq!(Decimal::of(float).plain(), float.to_string());
            assert_eq!(Decimal::of(float).scientific(), format!("{float:e}"));
        }
    }
}
