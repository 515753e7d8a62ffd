//! What a request says about its reply, besides the tools.

use crate::json::{Json, Tape};

/// Where each provider's request, and its SDK's spelling of that, limits the output tokens.
const LIMIT_PATHS: [&str; 17] = [
    "/max_tokens",
    "/max_completion_tokens",
    "/max_output_tokens",
    "/maxOutputTokens",
    "/n_predict",
    "/options/num_predict",
    "/inferenceConfig/maxTokens",
    "/generationConfig/maxOutputTokens",
    "/generationConfig/max_output_tokens",
    "/generation_config/maxOutputTokens",
    "/generation_config/max_output_tokens",
    "/config/maxOutputTokens",
    "/config/max_output_tokens",
    "/max_response_output_tokens",
    "/maxTokens",
    "/max_new_tokens",
    "/maxCompletionTokens",
];

/// The lowest limit on output tokens in `request`, which is valid JSON. Ollama's -1 is no limit.
pub(super) fn token_limit(request: &str) -> Option<usize> {
    // A list of tools may be long, and has no limit.
    let tape = Tape::new(if request.trim_ascii_start().starts_with('{') { request } else { "" });
    let count = |limit: Json<'_>| limit.text.parse().ok().filter(|count| *count > 0);
    LIMIT_PATHS.iter().filter_map(|path| count(tape.root().at(path)?)).min()
}
