// Generated from the library's types by src/serialize/bindings.rs. Do not edit.

/** What a call's `concern` is about. If several apply, it is the first here. */
export type Cause = "withdrawn" | "not_made" | "not_function" | "stop_reason" | "irregular" | "markup" | "repeat" | "token_limit" | "dropped";

/** What a `Concern` is about. */
export type ConcernKind = "risk" | "guessed" | "inferred_from_limit" | "not_found" | "doubtful" | "only_closed" | "may_lack" | "pinned" | "several_changes" | "significant_change" | "explicit_value" | "low_confidence" | "drift" | "stream_failed" | "unanswered" | "nothing_captured" | "authority" | "unrepairable" | "unevaluated" | "unrecoverable" | "attempts_used" | "no_model" | "unaudited" | "seam" | "elided" | "flawed" | "rounds_used";

/** What stands in the output for a value that could not be recovered. It is reported either way. */
export type Cut = "null" | "keep" | "drop" | "item";

/** What the application should do with a call. Only `Execute` means that it may run unseen. */
export type Decision = "execute" | "review" | "clarify" | "regenerate" | "reject" | "escalate";

/** Which part of a system has to change for a defect to go away. Earlier compares as less. */
export type DefectClass = "parse" | "schema" | "domain" | "authority";

/** What sort of `Defect` it is, within its class. */
export type DefectKind = "unreadable" | "syntax" | "cut" | "stream_failed" | "duplicate_key" | "number_range" | "lone_surrogate" | "unknown_tool" | "envelope" | "keyword" | "rule" | "unusable_tool" | "coerced";

/** How a reply ended, by the provider's account. That is often wrong, so it decides no status. */
export type Ending = "finished" | "cut" | "dropped" | "failed";

/** The cause of an `Error`. */
export type ErrorKind = "empty" | "no_json" | "syntax" | "depth" | "size" | "values" | "status" | "type" | "io";

/** The cause of a `Failure`. */
export type FailureKind = "provider" | "refused" | "no_call" | "bad_event" | "unknown_format" | "event_size" | "open_calls";

/** A group of repairs that `Options::refuse` switches together. */
export type Family = "quotes" | "strings" | "structure" | "literals" | "surroundings" | "several" | "encoding" | "coercion";

/** A provider's wire format. */
export type Format = "openai-chat" | "openai-responses" | "anthropic" | "gemini" | "ollama" | "openai-realtime" | "gemini-interactions" | "bedrock" | "cohere" | "langchain" | "text";

/** How strictly the keyword `format` is held to. */
export type Formats = "strict" | "lenient" | "off";

/** What a value was `Inferred` from. */
export type InferredBy = "literal" | "enum" | "const" | "format" | "max_length" | "range" | "default";

/** What a `Prompt` asks for. */
export type PromptKind = "fill" | "continue" | "repair" | "confirm" | "judge";

/** Why a value is `Unknown`. */
export type Reason = "cut" | "missing" | "not_finite";

/** What was wrong at the place of a `Repair`. */
export type RepairKind = "single_quotes" | "curly_quotes" | "escaped_quotes" | "mismatched_quote" | "unquoted_key" | "unquoted_value" | "missing_quote" | "inner_quote" | "doubtful_end" | "control_character" | "invalid_escape" | "foreign_escape" | "concatenation" | "missing_comma" | "extra_comma" | "trailing_comma" | "missing_colon" | "wrong_separator" | "missing_value" | "missing_opener" | "missing_closer" | "extra_closer" | "mismatched_closer" | "ellipsis" | "tuple" | "comment" | "unicode_space" | "stray_text" | "duplicate_key" | "foreign_literal" | "foreign_number" | "leading_zeros" | "not_finite" | "wrapper" | "fence" | "tag" | "reasoning" | "prose" | "continuation" | "repeated_value" | "other_value" | "bom" | "utf16" | "invalid_utf8" | "coerced";

/** How much harm a wrong call can do. More compares as greater. */
export type Risk = "low" | "medium" | "high";

/** Who a `Message` is from. */
export type Role = "system" | "user" | "assistant" | "tool";

/** Where in a reply some JSON was. */
export type Source = "call" | "leaked" | "server" | "content" | "other";

/** How far a recovered value can be trusted. Better compares as greater. */
export type Status = "partial" | "guessed" | "repaired" | "intact";

/** What a `Violation` breaks. */
export type ViolationKind = "type" | "value" | "key" | "too_many" | "missing";
