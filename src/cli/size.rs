//! Byte counts on the command line.

use std::fmt;
use std::str::FromStr;

const UNITS: [(&str, usize); 3] = [("G", 1 << 30), ("M", 1 << 20), ("K", 1 << 10)];

/// A number of bytes, written as `4096`, `64K`, `16MB` or `1GiB`. Units are powers of 1024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub usize);

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match parse_size::Config::new().with_binary().parse_size(text).map(usize::try_from) {
            Ok(Ok(bytes)) => Ok(Self(bytes)),
            Ok(Err(_)) | Err(parse_size::Error::PosOverflow) => Err("too large for this machine"),
            Err(_) => Err("expected a number of bytes, with K, M or G if you like"),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match UNITS.iter().find(|(_, scale)| self.0 > 0 && self.0.is_multiple_of(*scale)) {
            Some((name, scale)) => write!(f, "{}{name}", self.0 / scale),
            None => write!(f, "{}", self.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_units_and_prints_what_it_reads() {
        for (text, bytes) in
            [("0", 0), ("17B", 17), ("2k", 2048), ("3 MB", 3 << 20), ("1GiB", 1 << 30)]
        {
            assert_eq!(text.parse(), Ok(Size(bytes)));
            assert_eq!(Size(bytes).to_string().parse(), Ok(Size(bytes)));
        }
        for text in ["", "K", "-1", "1é", "99999999999999999999", "17179869184G"] {
            assert!(text.parse::<Size>().is_err(), "{text}");
        }
    }
}
