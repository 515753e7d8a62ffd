//! How an endpoint is reached: through which proxy, and trusting which certificates.

use super::HttpError;
use std::net::IpAddr;
use std::sync::Arc;
use ureq::Proxy;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

/// Each scheme's variables, in the order in which they are tried.
const FOR_HTTP: [&str; 4] = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"];
const FOR_HTTPS: [&str; 4] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"];

pub(crate) struct Route {
    pub(crate) proxy: Option<Proxy>,
    pub(crate) tls: TlsConfig,
    /// Says why a proxy that is set is not used, unless `NO_PROXY` asked for that.
    pub(crate) warning: Option<String>,
}

impl Route {
    pub(crate) fn to(url: &Uri) -> Result<Self, HttpError> {
        let is_https = url.scheme_str() == Some("https");
        let (own, other) = if is_https { (FOR_HTTPS, FOR_HTTP) } else { (FOR_HTTP, FOR_HTTPS) };
        let host = url.host().unwrap_or_default().trim_matches(['[', ']']);
        let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let direct = |name, why| Some(format!("going to {host} directly, since {name} is {why}"));
        let (proxy, warning) = match (first_set(own), first_set(other)) {
            _ if Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(url)) => (None, None),
            (Some((name, _)), _) if is_local => (None, direct(name, "not used for loopback")),
            (Some((name, value)), _) => {
                // The value is not repeated, since it may hold a password.
                let problem = format!("{name} is not the URL of an HTTP or SOCKS proxy");
                (Some(Proxy::new(value.trim()).map_err(|_| HttpError::new(problem))?), None)
            }
            (None, Some((name, _))) => (None, direct(name, "for the other scheme")),
            (None, None) => (None, None),
        };
        let proxy_is_https =
            proxy.as_ref().is_some_and(|proxy| proxy.uri().scheme_str() == Some("https"));
        let roots = if is_https || proxy_is_https { trusted()? } else { Vec::new() };
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider);
        Ok(Self { proxy, tls: tls.root_certs(RootCerts::from(roots)).build(), warning })
    }
}

fn first_set(names: [&'static str; 4]) -> Option<(&'static str, String)> {
    let value = |name| Some(std::env::var_os(name)?.to_string_lossy().into_owned());
    names.into_iter().find_map(|name| Some((name, value(name).filter(|value| !value.is_empty())?)))
}

/// The system's certificates, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, and Mozilla's, which
/// serve in a container that has none.
fn trusted() -> Result<Vec<Certificate<'static>>, HttpError> {
    let system = rustls_native_certs::load_native_certs();
    if let Some(error) = system.errors.first().filter(|_| system.certs.is_empty()) {
        return Err(HttpError::new(format!("cannot read the trusted certificates: {error}")));
    }
    let own = system.certs.iter().map(|der| Certificate::from_der(der).to_owned());
    let bundled = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter();
    Ok(own.chain(bundled.map(|der| Certificate::from_der(der))).collect())
}
