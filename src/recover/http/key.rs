//! Which environment variable's key may go to which server.

use ureq::http::Uri;

/// The variable whose key the user means for whatever endpoint they name.
const OWN: &str = "SUTURE_API_KEY";
/// Variables that are set for other programs too, each with the only host that may have its key.
const PROVIDERS: [(&str, &str); 2] =
    [("OPENAI_API_KEY", "api.openai.com"), ("ANTHROPIC_API_KEY", "api.anthropic.com")];

/// What to add to the error of a server that wants a key, if none was sent.
pub(super) const NONE_SENT: &str = "no key was sent. OPENAI_API_KEY and ANTHROPIC_API_KEY go only to \
    their own provider's host; for any other, set SUTURE_API_KEY or name a variable with --key-env";

/// The variables that may hold the key for `url`, in the order in which they are tried.
pub(super) fn variables(url: &Uri) -> impl Iterator<Item = &'static str> + use<> {
    let host = url.host().filter(|_| url.scheme_str() == Some("https"));
    let host = host.unwrap_or_default().to_ascii_lowercase();
    // A region's host, such as `eu.api.openai.com`, is the provider's too.
    let is_at = move |own: &str| {
        host.strip_suffix(own).is_some_and(|region| region.is_empty() || region.ends_with('.'))
    };
    let of_provider = PROVIDERS.into_iter().filter(move |(_, own)| is_at(own));
    [OWN].into_iter().chain(of_provider.map(|(name, _)| name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_providers_key_is_for_its_own_host_alone() {
        for (url, provider) in [
            ("https://api.openai.com/v1", Some("OPENAI_API_KEY")),
            ("https://EU.api.openai.com:443/v1", Some("OPENAI_API_KEY")),
            ("https://api.anthropic.com/v1", Some("ANTHROPIC_API_KEY")),
            ("http://api.openai.com/v1", None),
            ("https://api.openai.com.example.test/v1", None),
            ("https://notapi.openai.com/v1", None),
            ("https://example.test/api.openai.com?api.anthropic.com", None),
            ("https://api.openai.com@example.test/v1", None),
            ("http://127.0.0.1:8080/v1", None),
        ] {
            let expected: Vec<_> = [OWN].into_iter().chain(provider).collect();
            assert_eq!(variables(&url.parse().unwrap()).collect::<Vec<_>>(), expected, "{url}");
        }
    }
}
