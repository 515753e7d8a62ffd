//! Drives an [`Exchange`] from inside the response's body, so that a client which hangs up drops
//! the follow-ups with it.

use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use flate2::write::MultiGzDecoder;
use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::header::{CONTENT_ENCODING, HeaderMap, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Request, Response, StatusCode};

use super::Proxy;
use super::body::{Body, full};
use crate::finish::{Action, BODY_HEADERS, Exchange, Outcome, Step};

/// A response's body, as it is being read.
struct Source {
    body: Incoming,
    /// Some servers compress without being asked.
    gzip: Option<MultiGzDecoder<Vec<u8>>>,
}

impl Source {
    /// Fails with the name of an encoding that it cannot read.
    fn new(headers: &HeaderMap, body: Incoming) -> Result<Self, String> {
        match headers.get(CONTENT_ENCODING).map_or(&b"identity"[..], HeaderValue::as_bytes) {
            b"identity" => Ok(Self { body, gzip: None }),
            b"gzip" => Ok(Self { body, gzip: Some(MultiGzDecoder::new(Vec::new())) }),
            other => Err(String::from_utf8_lossy(other).into()),
        }
    }

    async fn next(&mut self) -> std::io::Result<Option<Bytes>> {
        let Some(frame) = self.body.frame().await.transpose().map_err(std::io::Error::other)?
        else {
            return Ok(None);
        };
        let data = frame.into_data().unwrap_or_default();
        let Some(gzip) = &mut self.gzip else { return Ok(Some(data)) };
        gzip.write_all(&data).and_then(|()| gzip.flush())?;
        Ok(Some(std::mem::take(gzip.get_mut()).into()))
    }
}

enum Progress {
    Bytes(Vec<u8>),
    Done(Box<Outcome>),
}

pub struct Watch {
    proxy: Arc<Proxy>,
    request: Parts,
    exchange: Exchange,
    source: Option<Source>,
    /// Why the last body stopped early, if it did.
    error: Option<std::io::Error>,
}

impl Watch {
    /// Waits for the first bytes that the client may have, since until then the status can change.
    pub async fn respond(
        proxy: Arc<Proxy>,
        mut request: Parts,
        exchange: Exchange,
        response: Response<Incoming>,
    ) -> Result<Response<Body>, (StatusCode, String)> {
        let (mut head, body) = response.into_parts();
        let source = Source::new(&head.headers, body);
        let source = source.map_err(|name| {
            (
                StatusCode::BAD_GATEWAY,
                format!("the upstream sent {name:?}, an encoding that was not asked for"),
            )
        })?;
        remove_body_headers(&mut request.headers);
        let is_as_sent = source.gzip.is_none();
        let mut watch = Self { proxy, request, exchange, source: Some(source), error: None };
        let first = watch.next().await;
        if !(is_as_sent
            && matches!(&first, Progress::Done(outcome) if outcome.action() == Action::Passed))
        {
            remove_body_headers(&mut head.headers);
        }
        if let Progress::Done(outcome) = &first
            && let Some((status, headers)) = outcome.error_head()
        {
            head.status = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
            head.extensions.clear();
            let valid = |(name, value): (String, String)| {
                Some((name.parse::<HeaderName>().ok()?, value.parse::<HeaderValue>().ok()?))
            };
            headers
                .into_iter()
                .filter_map(valid)
                .for_each(|(name, value)| drop(head.headers.insert(name, value)));
        }
        let body = match first {
            Progress::Done(outcome) if watch.error.is_none() => full(outcome.body().to_vec()),
            first => watch.stream(first),
        };
        Ok(Response::from_parts(head, body))
    }

    fn stream(self, first: Progress) -> Body {
        let pieces = stream::unfold(Some((self, Some(first))), async |state| {
            let (mut watch, ready) = state?;
            let progress = match ready {
                Some(progress) => progress,
                None => watch.next().await,
            };
            Some(match progress {
                Progress::Bytes(bytes) => ([Some(Ok(bytes)), None], Some((watch, None))),
                // A reply that broke off and is passed as it is must break off for the client too.
                Progress::Done(outcome) => {
                    let error = watch.error.filter(|_| outcome.action() == Action::Passed);
                    ([Some(Ok(outcome.body().to_vec())), error.map(Err)], None)
                }
            })
        });
        let frames =
            pieces.flat_map(|pair| stream::iter(pair.into_iter().flatten())).then(async |piece| {
                // This lets the bytes before an error reach the client.
                if piece.is_err() {
                    tokio::task::yield_now().await;
                }
                piece.map(|bytes| Frame::data(Bytes::from(bytes))).map_err(Into::into)
            });
        StreamBody::new(frames).boxed_unsync()
    }

    async fn next(&mut self) -> Progress {
        loop {
            let chunk = match &mut self.source {
                Some(source) => source.next().await,
                None => Ok(None),
            };
            if let Ok(Some(chunk)) = chunk {
                self.exchange.feed(chunk);
            } else {
                (self.source, self.error) = (None, chunk.err());
                match self.exchange.end() {
                    Step::Send { body, wait } => {
                        tokio::time::sleep(wait).await;
                        self.source = self.follow_up(body).await;
                    }
                    Step::Done(mut outcome) => {
                        self.proxy.review(&mut outcome);
                        return Progress::Done(outcome);
                    }
                }
            }
            let bytes = self.exchange.pull();
            if !bytes.is_empty() {
                return Progress::Bytes(bytes);
            }
        }
    }

    async fn follow_up(&mut self, body: String) -> Option<Source> {
        let request = Request::from_parts(self.request.clone(), Bytes::from(body));
        let (head, body) = self.proxy.upstream.send(request).await.ok()?.into_parts();
        let headers = head
            .headers
            .iter()
            .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
        self.exchange.head(head.status.as_u16(), headers);
        Source::new(&head.headers, body).ok()
    }
}

fn remove_body_headers(headers: &mut HeaderMap) {
    BODY_HEADERS.iter().for_each(|name| drop(headers.remove(*name)));
}
