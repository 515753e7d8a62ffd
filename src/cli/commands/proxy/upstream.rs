//! The one server that requests go to.

use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use base64::Engine;
use bytes::Bytes;
use futures_util::future::{BoxFuture, TryFutureExt};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::HeaderValue;
use hyper::{Request, Response, Uri};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::{Client, Error};
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tower_service::Service;
use ureq::ProxyProtocol;
use ureq::tls::RootCerts;

use crate::cli::terminal;
use crate::recover::http::route::Route;

/// One type for both routes, since hyper's client is compiled for each type of connector.
#[derive(Clone)]
enum Connector {
    Direct(HttpConnector),
    /// Through the HTTP proxy that the environment names.
    Tunnelled(Tunnel<HttpConnector>),
}

impl Service<Uri> for Connector {
    type Response = TokioIo<TcpStream>;
    type Error = Box<dyn std::error::Error + Send + Sync>;
    type Future = BoxFuture<'static, Result<Self::Response, Self::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Self::Error>> {
        match self {
            Self::Direct(tcp) => tcp.poll_ready(context).map_err(Into::into),
            Self::Tunnelled(tunnel) => tunnel.poll_ready(context).map_err(Into::into),
        }
    }

    fn call(&mut self, url: Uri) -> Self::Future {
        match self {
            Self::Direct(tcp) => Box::pin(tcp.call(url).err_into()),
            Self::Tunnelled(tunnel) => Box::pin(tunnel.call(url).err_into()),
        }
    }
}

pub struct Upstream {
    url: Uri,
    client: Client<HttpsConnector<Connector>, Full<Bytes>>,
}

impl Upstream {
    pub fn new(url: &str) -> Result<Self, String> {
        let url = url
            .parse::<Uri>()
            .ok()
            .filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let url = url.ok_or("the URL must start with http:// or https://, and name a host")?;
        if url.authority().is_some_and(|authority| authority.as_str().contains('@')) {
            return Err("the URL must not hold credentials; each client sends its own".into());
        }
        let route = Route::to(&url).map_err(|error| error.to_string())?;
        if let Some(warning) = &route.warning {
            terminal::note(format_args!("warning: {warning}"));
        }
        let tls = HttpsConnectorBuilder::new()
            .with_tls_config(tls(&route)?)
            .https_or_http()
            .enable_http1();
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(Duration::from_secs(10)));
        let mut client = Client::builder(TokioExecutor::new());
        client.http1_preserve_header_case(true).pool_timer(TokioTimer::new());
        client.http1_max_buf_size(super::BUFFER);
        // Servers close idle connections after as little as 5 s, and a request sent just then is lost.
        client.pool_idle_timeout(Duration::from_secs(4));
        let connector = match &route.proxy {
            None => Connector::Direct(tcp),
            Some(proxy) => Connector::Tunnelled(tunnel(proxy, tcp)?),
        };
        Ok(Self { url, client: client.build(tls.wrap_connector(connector)) })
    }

    /// The path of the base URL that clients should use.
    pub fn base_path(&self) -> &'static str {
        if has_version(self.url.path()) { "/v1" } else { "" }
    }

    /// Where a request for `target` goes. Only its path and query count, so the host is always ours.
    pub fn url_for(&self, target: &Uri) -> Option<Uri> {
        let queries: Vec<_> = [self.url.query(), target.query()].into_iter().flatten().collect();
        let mut path = path_for(self.url.path(), target.path());
        if !queries.is_empty() {
            path += &format!("?{}", queries.join("&"));
        }
        let mut parts = self.url.clone().into_parts();
        parts.path_and_query = Some(path.parse().ok()?);
        Uri::from_parts(parts).ok()
    }

    pub async fn send(&self, request: Request<Bytes>) -> Result<Response<Incoming>, Error> {
        self.client.request(request.map(Full::new)).await
    }
}

fn has_version(path: &str) -> bool {
    path.split('/').any(|part| matches!(part.as_bytes(), [b'v', b'0'..=b'9', ..]))
}

/// A client's `/v1` stands for a base that has a version in it, such as `/api/v1`.
fn path_for(base: &str, path: &str) -> String {
    let base = base.trim_end_matches('/');
    let below = |prefix: &str| {
        path.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let rest = below(base).or_else(|| below("/v1").filter(|_| has_version(base)));
    format!("{base}{}", rest.unwrap_or(path))
}

fn tls(route: &Route) -> Result<rustls::ClientConfig, String> {
    let mut roots = rustls::RootCertStore::empty();
    if let RootCerts::Specific(trusted) = route.tls.root_certs() {
        roots.add_parsable_certificates(trusted.iter().map(|certificate| certificate.der().into()));
    }
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config =
        rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    Ok(config
        .map_err(|error| error.to_string())?
        .with_root_certificates(roots)
        .with_no_client_auth())
}

fn tunnel(proxy: &ureq::Proxy, tcp: HttpConnector) -> Result<Tunnel<HttpConnector>, String> {
    let address = format!("http://{}:{}", proxy.host(), proxy.port()).parse().ok();
    let address = address.filter(|_| proxy.protocol() == ProxyProtocol::Http);
    let tunnel = Tunnel::new(
        address.ok_or("the environment's proxy must be an http:// one; NO_PROXY bypasses it")?,
        tcp,
    );
    let Some(user) = proxy.username() else { return Ok(tunnel) };
    let secret = base64::prelude::BASE64_STANDARD
        .encode(format!("{user}:{}", proxy.password().unwrap_or_default()));
    let mut header =
        HeaderValue::try_from(format!("Basic {secret}")).map_err(|error| error.to_string())?;
    header.set_sensitive(true);
    Ok(tunnel.with_auth(header))
}

#[cfg(test)]
mod tests {
    use super::path_for;

    #[test]
    fn a_path_goes_below_the_base() {
        for (base, path, expected) in [
            ("/v1", "/v1/models", "/v1/models"),
            ("/v1/", "/models", "/v1/models"),
            ("/api/v1", "/v1/models", "/api/v1/models"),
            ("/v1beta/openai", "/v1/models", "/v1beta/openai/models"),
            ("/v1beta", "/v1beta/models", "/v1beta/models"),
            ("/", "/v1/messages", "/v1/messages"),
            ("/anthropic", "/v1/messages", "/anthropic/v1/messages"),
        ] {
            assert_eq!(path_for(base, path), expected);
        }
    }
}
