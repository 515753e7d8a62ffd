//! Blocking drivers for OpenAI-compatible and Anthropic endpoints.
//!
//! ```no_run
//! use json_suture::check::Checker;
//! use json_suture::recover::http::{Api, Client};
//! use json_suture::recover::{Request, Recoverer};
//!
//! let client = Client::new(Api::OpenAi, "http://127.0.0.1:8080/v1", "local")?.key_from_env()?;
//! let request = Request::new(r#"{"city":"Os"#).query("Weather in Oslo");
//! let outcome = Recoverer::new(Checker::new()).run(request, |prompt| client.answer(prompt));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod body;
mod key;
pub(crate) mod route;

pub use api::Api;

use super::prompt::Prompt;
use super::reply::Reply;
use crate::check::text::clip;
use crate::finish::retry;
use body::Unsupported;
use route::Route;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A shorter key is a dummy for a local server, and hiding it would mangle ordinary words.
const MIN_SECRET_LEN: usize = 8;
/// A header or a query parameter with one of these in its name holds a secret.
const SECRET_NAMES: [&str; 8] = ["key", "auth", "token", "secret", "pass", "sig", "code", "cookie"];

/// Why a client could not be set up, or got no answer. It never holds the key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct HttpError {
    message: String,
    status: Option<u16>,
}

impl HttpError {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), status: None }
    }

    /// The HTTP status, if the server answered with an error.
    pub fn status(&self) -> Option<u16> {
        self.status
    }
}

/// One model at one endpoint. Clones share their connections.
#[derive(Clone)]
#[must_use]
pub struct Client {
    agent: ureq::Agent,
    warning: Option<String>,
    api: Api,
    url: Uri,
    model: String,
    key: Option<String>,
    key_header: Option<HeaderName>,
    headers: HeaderMap,
    timeout: Duration,
    retries: u32,
    max_tokens: u32,
    max_reply_size: usize,
    /// What the server has refused for this model, so that it is not sent again.
    unsupported: Arc<Mutex<Unsupported>>,
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client")
            .field("api", &self.api)
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}

/// A request that failed, and whether and when to send it again.
struct FailedRequest {
    error: HttpError,
    retry: bool,
    wait: Option<Duration>,
}

impl Client {
    /// The default of [`timeout`](Self::timeout).
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
    /// The default of [`retries`](Self::retries).
    pub const DEFAULT_RETRIES: u32 = retry::RETRIES;
    /// The default of [`max_tokens`](Self::max_tokens).
    pub const DEFAULT_MAX_TOKENS: u32 = 4096;
    /// The default of [`max_reply_size`](Self::max_reply_size): 1 MiB.
    pub const DEFAULT_MAX_REPLY_SIZE: usize = 1 << 20;

    /// A client for `model` at `base`, a URL that usually ends in `/v1`. It has no key yet.
    ///
    /// # Errors
    /// If `base` is not an `http` or `https` URL, or has a password in it; or if the proxy or the
    /// certificates that the environment names cannot be used.
    pub fn new(api: Api, base: &str, model: impl Into<String>) -> Result<Self, HttpError> {
        let (path, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let path = path.trim_end_matches('/').trim_end_matches(api.path());
        let url = format!("{path}{}{query}", api.path()).parse::<Uri>().ok();
        let url = url.filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
        let url = url.ok_or_else(|| {
            HttpError::new("the URL must start with http:// or https://, and name a host")
        })?;
        if url.authority().is_some_and(|authority| authority.as_str().contains('@')) {
            return Err(HttpError::new(
                "the URL must not hold credentials; put the key in the environment",
            ));
        }
        let Route { proxy, tls, warning } = Route::to(&url)?;
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // A redirect would take the key and the conversation somewhere that nobody chose.
            .max_redirects(0)
            .proxy(proxy)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .user_agent(concat!("json-suture/", env!("CARGO_PKG_VERSION")))
            .tls_config(tls);
        Ok(Self {
            agent: config.build().new_agent(),
            warning,
            api,
            url,
            model: model.into(),
            key: None,
            key_header: None,
            headers: HeaderMap::new(),
            timeout: Self::DEFAULT_TIMEOUT,
            retries: Self::DEFAULT_RETRIES,
            max_tokens: Self::DEFAULT_MAX_TOKENS,
            max_reply_size: Self::DEFAULT_MAX_REPLY_SIZE,
            unsupported: Arc::default(),
        })
    }

    /// Why a proxy that the environment names is not used for this endpoint, for the user to see.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// Sets the model, as for a fallback at the same endpoint.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.model = model.into();
        self.unsupported = Arc::default();
        self
    }

    /// Sets the key.
    ///
    /// # Errors
    /// If it cannot go in a header.
    pub fn key(mut self, key: &str) -> Result<Self, HttpError> {
        if !key.trim().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(HttpError::new("the key has a character that cannot go in a header"));
        }
        self.key = Some(key.trim().to_owned()).filter(|key| !key.is_empty());
        Ok(self)
    }

    /// Takes the key from `SUTURE_API_KEY`. Failing that, OpenAI's own host gets `OPENAI_API_KEY`,
    /// and Anthropic's gets `ANTHROPIC_API_KEY`. Any other server gets no key.
    ///
    /// # Errors
    /// As for [`key`](Self::key).
    pub fn key_from_env(self) -> Result<Self, HttpError> {
        let set = |name| std::env::var(name).ok().filter(|key: &String| !key.is_empty());
        let key = key::variables(&self.url).find_map(set);
        self.key(&key.unwrap_or_default())
    }

    /// Sends the key in this header, such as Azure's `api-key`. In `authorization` it follows `Bearer`.
    ///
    /// # Errors
    /// If `name` is no header name.
    pub fn key_header(mut self, name: &str) -> Result<Self, HttpError> {
        self.key_header = Some(header_name(name)?);
        Ok(self)
    }

    /// Adds a header, or replaces one of ours, such as `anthropic-version`.
    ///
    /// # Errors
    /// If the name or the value cannot go in a header.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, HttpError> {
        let value = HeaderValue::from_str(value.trim())
            .map_err(|_| HttpError::new("not a valid header value"))?;
        self.headers.insert(header_name(name)?, value);
        Ok(self)
    }

    /// Sets how long one request may take, to the last byte of its reply. Connecting has 5 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        // A deadline too far off would overflow the clock.
        self.timeout = timeout.min(Duration::from_secs(u32::MAX.into()));
        self
    }

    /// Sets how often a request is sent again after a fault that may pass.
    pub fn retries(mut self, retries: u32) -> Self {
        self.retries = retries;
        self
    }

    /// Sets the most tokens that the model may write, reasoning included.
    pub fn max_tokens(mut self, tokens: u32) -> Self {
        self.max_tokens = tokens;
        self
    }

    /// Refuses a response body of more than `bytes`.
    pub fn max_reply_size(mut self, bytes: usize) -> Self {
        self.max_reply_size = bytes;
        self
    }

    /// Sends `prompt`, with retries, and blocks until the answer is in. If the server refuses the
    /// reply schema, the prefill or the tools, the prompt is sent again without it.
    ///
    /// # Errors
    /// If the retries are used up, or the fault is not one that passes.
    pub fn answer(&self, prompt: &Prompt) -> Result<Reply, HttpError> {
        let remembered = || self.unsupported.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut unsupported, mut retried) = (remembered().for_next_prompt(), 0);
        loop {
            let body = unsupported.body(self.api, &self.model, prompt, self.max_tokens);
            let FailedRequest { error, retry, wait } = match self.send(body) {
                Ok(reply) if unsupported.ignores_prefill(prompt, &reply.text) => continue,
                Ok(mut reply) => {
                    reply.follows_prefill = unsupported.sends_prefill(prompt);
                    // Only a success shows that the parts which were left out were at fault.
                    *remembered() = unsupported;
                    return Ok(reply);
                }
                Err(failed) => failed,
            };
            if error
                .status
                .is_some_and(|status| unsupported.learn(self.api, prompt, status, &error.message))
            {
                continue;
            }
            match retry::delay(retried, wait).filter(|_| retry && retried < self.retries) {
                Some(delay) => std::thread::sleep(delay),
                None => return Err(error),
            }
            retried += 1;
        }
    }

    fn send(&self, body: String) -> Result<Reply, FailedRequest> {
        let request = self.agent.post(&self.url).config().timeout_global(Some(self.timeout));
        let mut request = request.build();
        if let Some(headers) = request.headers_mut() {
            self.api.headers(headers, self.key.as_deref(), self.key_header.clone());
            headers.extend(self.headers.clone());
        }
        let mut response = request.send(body).map_err(|error| self.transport(&error))?;
        // The reader refuses a body that reaches its limit.
        let limit = (self.max_reply_size as u64).saturating_add(1);
        let body = response.body_mut().with_config().limit(limit).read_to_vec();
        let status = response.status().as_u16();
        if response.status().is_success() {
            let body = body.map_err(|error| self.transport(&error))?;
            return match api::reply(&body) {
                Ok(reply) => {
                    Ok(Reply { text: self.hide_key(&reply.text), ..reply }.model(&self.model))
                }
                Err(why) => Err(self.fault(&why, false)),
            };
        }
        let body = body.unwrap_or_default();
        if let Some(why) = api::refusal_in_error(&body) {
            return Err(self.fault(&why, false));
        }
        let header = |name: &str| response.headers().get(name)?.to_str().ok();
        let retry = retry::may_pass(status, header, &body);
        let detail = match status {
            300..400 => "redirects are not followed".into(),
            _ => api::error_message(&body),
        };
        let mut fault =
            self.fault(format!("HTTP {status}: {detail}").trim_end_matches([':', ' ']), retry);
        (fault.error.status, fault.wait) =
            (Some(status), retry::asked_wait(header, Some(std::time::SystemTime::now())));
        if matches!(status, 401 | 403) && self.key.is_none() {
            fault.error.message = format!("{} ({})", fault.error.message, key::NONE_SENT);
        }
        Err(fault)
    }

    fn transport(&self, error: &ureq::Error) -> FailedRequest {
        use ureq::Error as E;
        match error {
            E::BodyExceedsLimit(_) => self.fault(
                &format!("the reply passes the limit of {} bytes", self.max_reply_size),
                false,
            ),
            E::Timeout(stage) => self.fault(&format!("timed out ({stage})"), true),
            E::Io(error) => {
                self.fault(&error.to_string(), error.kind() != std::io::ErrorKind::InvalidData)
            }
            _ => self.fault(
                &error.to_string(),
                matches!(error, E::ConnectionFailed | E::HostNotFound | E::Protocol(_)),
            ),
        }
    }

    /// Names the server but not the path or the query, which may hold a secret.
    fn fault(&self, why: &str, retry: bool) -> FailedRequest {
        let server = self.url.authority().map_or("", |authority| authority.as_str());
        let error = HttpError::new(format!("{server}: {}", clip(&self.hide_key(why), 500)));
        FailedRequest { error, retry, wait: None }
    }

    /// Some servers quote the key back.
    fn hide_key(&self, text: &str) -> String {
        let headers = self.headers.iter().filter_map(|(name, value)| {
            Some((name.as_str(), value.to_str().ok()?.rsplit(' ').next()?))
        });
        let query = self.url.query().unwrap_or_default().split('&');
        let named = headers.chain(query.filter_map(|pair| pair.split_once('=')));
        let values = named.filter_map(|(name, value)| {
            let name = name.to_ascii_lowercase();
            SECRET_NAMES.iter().any(|word| name.contains(word)).then_some(value)
        });
        let secrets =
            self.key.as_deref().into_iter().chain(values).filter(|key| key.len() >= MIN_SECRET_LEN);
        secrets.fold(text.into(), |text, key| text.replace(key, "[key]"))
    }
}

fn header_name(name: &str) -> Result<HeaderName, HttpError> {
    name.trim().parse().map_err(|_| HttpError::new("not a valid header name"))
}
