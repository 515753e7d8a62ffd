"""Generated from the library's types by src/serialize/bindings.rs. Do not edit."""

from typing import Literal, TypeAlias

Cut: TypeAlias = Literal[
    "null",
    "keep",
    "drop",
    "item",
]
ErrorKind: TypeAlias = Literal[
    "empty",
    "no_json",
    "syntax",
    "depth",
    "size",
    "values",
    "status",
    "type",
    "io",
]
Family: TypeAlias = Literal[
    "quotes",
    "strings",
    "structure",
    "literals",
    "surroundings",
    "several",
    "encoding",
    "coercion",
]
InferredBy: TypeAlias = Literal[
    "literal",
    "enum",
    "const",
    "format",
    "max_length",
    "range",
    "default",
]
Reason: TypeAlias = Literal[
    "cut",
    "missing",
    "not_finite",
]
RepairKind: TypeAlias = Literal[
    "single_quotes",
    "curly_quotes",
    "escaped_quotes",
    "mismatched_quote",
    "unquoted_key",
    "unquoted_value",
    "missing_quote",
    "inner_quote",
    "doubtful_end",
    "control_character",
    "invalid_escape",
    "foreign_escape",
    "concatenation",
    "missing_comma",
    "extra_comma",
    "trailing_comma",
    "missing_colon",
    "wrong_separator",
    "missing_value",
    "missing_opener",
    "missing_closer",
    "extra_closer",
    "mismatched_closer",
    "ellipsis",
    "tuple",
    "comment",
    "unicode_space",
    "stray_text",
    "duplicate_key",
    "foreign_literal",
    "foreign_number",
    "leading_zeros",
    "not_finite",
    "wrapper",
    "fence",
    "tag",
    "reasoning",
    "prose",
    "continuation",
    "repeated_value",
    "other_value",
    "bom",
    "utf16",
    "invalid_utf8",
    "coerced",
]
Status: TypeAlias = Literal[
    "partial",
    "guessed",
    "repaired",
    "intact",
]
Cause: TypeAlias = Literal[
    "withdrawn",
    "not_made",
    "not_function",
    "stop_reason",
    "irregular",
    "markup",
    "repeat",
    "token_limit",
    "dropped",
]
Ending: TypeAlias = Literal[
    "finished",
    "cut",
    "dropped",
    "failed",
]
FailureKind: TypeAlias = Literal[
    "provider",
    "refused",
    "no_call",
    "bad_event",
    "unknown_format",
    "event_size",
    "open_calls",
]
Format: TypeAlias = Literal[
    "openai-chat",
    "openai-responses",
    "anthropic",
    "gemini",
    "ollama",
    "openai-realtime",
    "gemini-interactions",
    "bedrock",
    "cohere",
    "langchain",
    "text",
]
Source: TypeAlias = Literal[
    "call",
    "leaked",
    "server",
    "content",
    "other",
]
ViolationKind: TypeAlias = Literal[
    "type",
    "value",
    "key",
    "too_many",
    "missing",
]
DefectClass: TypeAlias = Literal[
    "parse",
    "schema",
    "domain",
    "authority",
]
DefectKind: TypeAlias = Literal[
    "unreadable",
    "syntax",
    "cut",
    "stream_failed",
    "duplicate_key",
    "number_range",
    "lone_surrogate",
    "unknown_tool",
    "envelope",
    "keyword",
    "rule",
    "unusable_tool",
    "coerced",
]
Formats: TypeAlias = Literal[
    "strict",
    "lenient",
    "off",
]
Risk: TypeAlias = Literal[
    "low",
    "medium",
    "high",
]
ConcernKind: TypeAlias = Literal[
    "risk",
    "guessed",
    "inferred_from_limit",
    "not_found",
    "doubtful",
    "only_closed",
    "may_lack",
    "pinned",
    "several_changes",
    "significant_change",
    "explicit_value",
    "low_confidence",
    "drift",
    "stream_failed",
    "unanswered",
    "nothing_captured",
    "authority",
    "unrepairable",
    "unevaluated",
    "unrecoverable",
    "attempts_used",
    "no_model",
    "unaudited",
    "seam",
    "elided",
    "flawed",
    "rounds_used",
]
Decision: TypeAlias = Literal[
    "execute",
    "review",
    "clarify",
    "regenerate",
    "reject",
    "escalate",
]
PromptKind: TypeAlias = Literal[
    "fill",
    "continue",
    "repair",
    "confirm",
    "judge",
]
Role: TypeAlias = Literal[
    "system",
    "user",
    "assistant",
    "tool",
]
