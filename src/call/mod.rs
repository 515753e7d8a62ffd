//! What a tool call looks like, whoever delivers it.
//!
//! A call is a tool's name and its arguments. `envelope` finds the two in JSON such as
//! `{"name": "add", "arguments": {"a": 4}}`, and `markup` finds a chat template's tags in arguments.
//!
//! `reader` splits a model's raw text into prose, reasoning and calls while it arrives. It reads
//! the start of a call with `header`, and the arguments with `json`, `keywords` or `xml`. `prose`
//! and `tags` then judge whether the model made the call, or only wrote about it.
//!
//! | Family | Shape |
//! |---|---|
//! | Hermes, Qwen, Mistral, Llama | `<tool_call>{"name", "arguments"}`, or after `[TOOL_CALLS]` or `<\|python_tag\|>`; `[TOOL_CALLS]add[ARGS]{...}`; `<function=add>{...}` |
//! | gpt-oss | `<\|channel\|>commentary to=functions.add<\|message\|>{...}`, with or without its special tokens |
//! | DeepSeek | `<｜tool▁call▁begin｜>add<｜tool▁sep｜>{...}`; `<｜DSML｜invoke name="add">` |
//! | Kimi K2, K3 | `<\|tool_call_begin\|>functions.add:0`; `<\|open\|>call tool="add"<\|sep\|>` |
//! | Gemma 4, FunctionGemma | `<\|tool_call>call:add{a:4}`; `<start_function_call>call:add{a:4}` |
//! | Qwen3-Coder, Seed, GLM, MiniMax | `<parameter=a>4</parameter>`; `<arg_key>a</arg_key>`; `<parameter name="a">`. A lost or mangled closing tag is `repaired` |
//! | Any, with no marker | `{"name", "arguments"}` or `[add(a=4)]`, for a tool in `--schema` |
//! | In an error | Gemini's `MALFORMED_FUNCTION_CALL`, Ollama's `error parsing tool call`, Groq's `failed_generation` |

#[cfg(feature = "check")]
pub(crate) mod envelope;
mod header;
mod input;
mod json;
mod keywords;
mod lookup;
mod markup;
mod prefix;
mod prose;
mod reader;
mod tags;
mod text_call;
mod xml;

pub(crate) use markup::leaked_markup;
pub(crate) use prefix::JsonPrefix;
pub(crate) use reader::{Found, TextReader};
pub(crate) use text_call::TextCall;
