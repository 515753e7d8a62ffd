//! When to send a request again, by the rules of the providers' own clients.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, SystemTime};

/// How often a request is sent again by default.
pub(crate) const RETRIES: u32 = 2;
const FIRST_DELAY: Duration = Duration::from_millis(500);
const MAX_DELAY: Duration = Duration::from_secs(8);
/// A server that asks for a longer wait is given up on.
const MAX_ASKED: Duration = Duration::from_secs(120);

/// Whether an error may be gone at the next try. `header` looks up one of the response's.
pub(crate) fn may_pass<'a>(
    status: u16,
    header: impl Fn(&str) -> Option<&'a str>,
    body: &[u8],
) -> bool {
    match header("x-should-retry").map(str::trim) {
        Some("true") => true,
        Some("false") => false,
        _ if memchr::memmem::find(body, b"\"insufficient_quota\"").is_some() => false,
        _ => matches!(status, 408 | 409 | 429 | 500..),
    }
}

/// The wait that a response asks for. A date counts from its own `Date`, or else from `now`.
pub(crate) fn asked_wait<'a>(
    header: impl Fn(&str) -> Option<&'a str>,
    now: Option<SystemTime>,
) -> Option<Duration> {
    let seconds = |name, scale: f64| {
        let number = header(name)?.trim().parse::<f64>().ok().filter(|number| *number >= 0.0)?;
        Some(Duration::try_from_secs_f64(number * scale).unwrap_or(Duration::MAX))
    };
    let date = |name| httpdate::parse_http_date(header(name)?.trim()).ok();
    (seconds("retry-after-ms", 0.001).or_else(|| seconds("retry-after", 1.0)))
        .or_else(|| date("retry-after")?.duration_since(date("date").or(now)?).ok())
}

/// How long to wait after `retried` earlier retries, or nothing to give up.
pub(crate) fn delay(retried: u32, asked: Option<Duration>) -> Option<Duration> {
    if let Some(asked) = asked {
        return (asked <= MAX_ASKED).then_some(asked);
    }
    let random = (RandomState::new().hash_one(retried) % 1000) as f64 / 1000.0;
    Some((FIRST_DELAY * (1 << retried.min(8))).min(MAX_DELAY).mul_f64(1.0 - random / 4.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_up_to_a_cap() {
        for (retried, most) in [(0, 0.5), (1, 1.0), (3, 4.0), (4, 8.0), (u32::MAX, 8.0)] {
            let seconds = delay(retried, None).unwrap().as_secs_f64();
            assert!((0.75 * most..=most).contains(&seconds), "{retried}: {seconds}");
        }
    }

    #[test]
    fn the_server_sets_the_wait() {
        let wait = |pairs: &[(&str, &str)]| {
            let header = |name: &str| pairs.iter().find(|pair| pair.0 == name).map(|pair| pair.1);
            asked_wait(header, Some(SystemTime::now()))
        };
        assert_eq!(wait(&[("retry-after", "1.5")]), Some(Duration::from_millis(1500)));
        assert_eq!(
            wait(&[("retry-after", "9"), ("retry-after-ms", "250")]),
            Some(Duration::from_millis(250))
        );
        let dates = [
            ("retry-after", "Sat, 01 Jan 2000 00:00:07 GMT"),
            ("date", "Sat, 01 Jan 2000 00:00:00 GMT"),
        ];
        assert_eq!(wait(&dates), Some(Duration::from_secs(7)));
        assert_eq!(delay(0, wait(&[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")])), None);
        assert_eq!(delay(0, wait(&[("retry-after", "1e999")])), None);
        for ignored in ["-1", "NaN", "soon", "Sat, 01 Jan 2000 00:00:00 GMT"] {
            assert_eq!(wait(&[("retry-after", ignored)]), None);
        }
    }
}
