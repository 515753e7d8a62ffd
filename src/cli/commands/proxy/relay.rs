//! Passes one request on, and its response back.

use std::error::Error;
use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::{Body as _, Incoming};
use hyper::header::{
    ACCEPT_ENCODING, CONNECTION, CONTENT_TYPE, EXPECT, HOST, HeaderMap, HeaderValue, UPGRADE,
};
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;

use super::Proxy;
use super::body::{Body, full};
use super::watch::Watch;
use crate::finish::Finisher;
use crate::json::{ToJson, object};

/// Headers that are about one connection, by RFC 9110.
const HOP_BY_HOP: [&str; 7] = [
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
];

pub async fn answer(proxy: Arc<Proxy>, request: Request<Incoming>) -> Response<Body> {
    relay(proxy, request).await.unwrap_or_else(|(status, message)| {
        let message = format!("suture proxy: {message}");
        let error = object(|error| _ = error.put("type", "proxy_error").put("message", &message));
        let mut response = Response::new(full(
            object(|body| _ = body.put("type", "error").put("error", &error)).to_json(),
        ));
        *response.status_mut() = status;
        response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        response
    })
}

async fn relay(
    proxy: Arc<Proxy>,
    mut request: Request<Incoming>,
) -> Result<Response<Body>, (StatusCode, String)> {
    let url = proxy.upstream.url_for(request.uri()).filter(|_| request.method() != Method::CONNECT);
    *request.uri_mut() = url.ok_or((
        StatusCode::BAD_REQUEST,
        "use it as a base URL; it has one fixed upstream".into(),
    ))?;
    let upgrade = request.extensions_mut().remove::<OnUpgrade>();
    let (mut head, body) = request.into_parts();
    let body = read(body, &proxy).await?;
    head.version = hyper::Version::HTTP_11;
    remove_hop_by_hop(&mut head.headers);
    head.headers.remove(HOST);
    head.headers.remove(EXPECT);
    let is_watched = head.method == Method::POST && Finisher::watches(head.uri.path());
    let exchange = is_watched.then(|| proxy.finisher.start(&head.uri.to_string(), &body)).flatten();
    if exchange.is_some() {
        // The reply must be readable here.
        head.headers.remove(ACCEPT_ENCODING);
    }
    let sent = proxy.upstream.send(Request::from_parts(head.clone(), body)).await;
    let mut response = sent.map_err(|error| {
        (StatusCode::BAD_GATEWAY, format!("no response from the upstream: {}", root_cause(&error)))
    })?;
    remove_hop_by_hop(response.headers_mut());
    *response.version_mut() = hyper::Version::HTTP_11;
    if let Some(client) = upgrade.filter(|_| response.status() == StatusCode::SWITCHING_PROTOCOLS) {
        tokio::spawn(bridge(client, hyper::upgrade::on(&mut response)));
    }
    match exchange.filter(|_| response.status().is_success()) {
        Some(exchange) => Watch::respond(proxy, head, exchange, response).await,
        None => Ok(response.map(|body| body.map_err(Into::into).boxed_unsync())),
    }
}

async fn read(body: Incoming, proxy: &Proxy) -> Result<Bytes, (StatusCode, String)> {
    let limit = proxy.max_request_size;
    let too_large = || {
        (
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("the request is over {limit}; see --max-request-size"),
        )
    };
    if body.size_hint().lower() > limit.0 as u64 {
        return Err(too_large());
    }
    match Limited::new(body, limit.0).collect().await {
        Ok(body) => Ok(body.to_bytes()),
        Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
        Err(error) => Err((StatusCode::BAD_REQUEST, format!("cannot read the request: {error}"))),
    }
}

/// An upgrade, as to a WebSocket, is carried across.
fn remove_hop_by_hop(headers: &mut HeaderMap) {
    let named = headers.get_all(CONNECTION).iter().filter_map(|value| value.to_str().ok());
    let named: Vec<_> = named
        .flat_map(|names| names.split(','))
        .map(|name| name.trim().to_ascii_lowercase())
        .collect();
    for name in named.iter().map(String::as_str).filter(|name| *name != UPGRADE).chain(HOP_BY_HOP) {
        headers.remove(name);
    }
    if !headers.contains_key(UPGRADE) {
        headers.remove(CONNECTION);
    }
}

async fn bridge(client: OnUpgrade, server: OnUpgrade) {
    if let (Ok(client), Ok(server)) = tokio::join!(client, server) {
        // Either side may hang up.
        let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server))
            .await;
    }
}

/// The innermost error, which says what happened and has no URL in it.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .unwrap_or(error)
        .to_string()
}
