//! The flags that name a model. Without the `http` feature there are none.

#[cfg(feature = "http")]
pub use with_http::ModelFlags;
#[cfg(not(feature = "http"))]
pub use without_http::ModelFlags;

use crate::recover::{Outcome, Prompt, Recoverer, Reply, Request};

type Ask = dyn Fn(&Prompt) -> Result<Reply, String>;

/// Whatever answers prompts, if anything does.
#[derive(Default)]
pub struct Models {
    pub ask: Option<Box<Ask>>,
    pub has_fallback: bool,
}

impl Models {
    pub fn recover(&self, recoverer: Recoverer, request: Request) -> Outcome {
        match &self.ask {
            Some(ask) => recoverer.fallback(self.has_fallback).run(request, ask),
            None => recoverer.decide(request),
        }
    }
}

#[cfg(not(feature = "http"))]
mod without_http {
    #[derive(clap::Args)]
    pub struct ModelFlags {}

    impl ModelFlags {
        pub fn load(&self) -> Result<super::Models, crate::cli::outcome::Stop> {
            Ok(super::Models::default())
        }
    }
}

#[cfg(feature = "http")]
mod with_http {
    use std::time::Duration;

    use crate::cli::flags::one_of;
    use crate::recover::Prompt;
    use crate::recover::http::{Api, Client, HttpError};

    use super::Models;
    use crate::cli::outcome::Stop;
    use crate::cli::size::Size;

    #[derive(clap::Args)]
    #[command(next_help_heading = "Model")]
    pub struct ModelFlags {
        /// The endpoint, ending in /v1; there is no default
        #[arg(long, value_name = "BASE", requires = "model")]
        llm_url: Option<String>,

        /// The model's name
        #[arg(long, value_name = "NAME")]
        model: Option<String>,

        /// A second model at the same endpoint, for when the first fails
        #[arg(long, value_name = "NAME")]
        fallback_model: Option<String>,

        /// The protocol that the endpoint speaks
        #[arg(long, value_name = "API", default_value_t = Api::OpenAi)]
        #[arg(value_parser = one_of(Api::ALL, Api::as_str))]
        api: Api,

        /// The variable that holds the key [default: SUTURE_API_KEY, else OPENAI_API_KEY or ANTHROPIC_API_KEY at that provider's own host]
        #[arg(long, value_name = "NAME")]
        key_env: Option<String>,

        /// The header that carries the key, such as api-key or authorization
        #[arg(long, value_name = "NAME")]
        key_header: Option<String>,

        /// One more header, such as "anthropic-version: 2026-10-21"
        #[arg(long, value_name = "NAME: VALUE")]
        header: Vec<String>,

        /// How long one request may take
        #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = seconds)]
        timeout: Duration,

        /// How often a request is sent again after a fault that may pass
        #[arg(long, value_name = "N", default_value_t = Client::DEFAULT_RETRIES)]
        retries: u32,

        /// The most tokens that the model may write
        #[arg(long, value_name = "N", default_value_t = Client::DEFAULT_MAX_TOKENS)]
        max_tokens: u32,

        /// Refuse a larger response
        #[arg(long, value_name = "SIZE", default_value_t = Size(Client::DEFAULT_MAX_REPLY_SIZE))]
        max_reply_size: Size,
    }

    fn seconds(text: &str) -> Result<Duration, &'static str> {
        let duration =
            text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        duration
            .filter(|duration| !duration.is_zero())
            .ok_or("expected a number of seconds above 0")
    }

    impl ModelFlags {
        pub fn load(&self) -> Result<Models, Stop> {
            let (Some(url), Some(model)) = (&self.llm_url, &self.model) else {
                return Ok(Models::default());
            };
            let unusable = |error: HttpError| Stop::Error(format!("cannot use the model: {error}"));
            let mut client = Client::new(self.api, url, model).map_err(unusable)?;
            if let Some(warning) = client.warning() {
                crate::cli::terminal::note(format_args!("warning: {warning}"));
            }
            // The name is not repeated, in case it is the key itself.
            let unset = |_| Stop::Error("the variable that --key-env names is not set".into());
            client = match &self.key_env {
                Some(name) => client.key(&std::env::var(name).map_err(unset)?),
                None => client.key_from_env(),
            }
            .map_err(unusable)?;
            if let Some(name) = &self.key_header {
                client = client.key_header(name).map_err(unusable)?;
            }
            for header in &self.header {
                let usage = || Stop::Error("--header takes NAME: VALUE".into());
                let (name, value) = header.split_once(':').ok_or_else(usage)?;
                client = client.header(name, value).map_err(unusable)?;
            }
            let first = client
                .timeout(self.timeout)
                .retries(self.retries)
                .max_tokens(self.max_tokens)
                .max_reply_size(self.max_reply_size.0);
            let second = self.fallback_model.as_ref().map(|model| first.clone().model(model));
            let has_fallback = second.is_some();
            let ask = move |prompt: &Prompt| {
                let client = second.as_ref().filter(|_| prompt.fallback).unwrap_or(&first);
                client.answer(prompt).map_err(|error| error.to_string())
            };
            Ok(Models { ask: Some(Box::new(ask)), has_fallback })
        }
    }
}
