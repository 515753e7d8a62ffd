//! What a model is shown of the conversation, in each form that it may be stored in.

use super::prompts::first_prompt;
use super::*;

/// In each, a model may see "invoice", and nothing that has 1299.
fn stored_forms() -> Vec<String> {
    let tool = json!({"type": "tool", "content": "invoice", "tool_call_id": "c", "artifact": {"cents": 1299}});
    let class = ["langchain", "schema", "messages", "ToolMessage"];
    let values = [
        json!([["human", "Pay"], tool]),
        json!([{"content": "invoice", "artifact": 1299}]),
        json!([{"type": "tool", "data": tool}]),
        json!([{"lc": 1, "type": "constructor", "id": class, "kwargs": tool}]),
        json!({"state": {"messages": [tool]}}),
        json!([{"type": "ai", "content": "invoice", "usage_metadata": {"input_tokens": 1299}}]),
        json!({"model": "m", "max_tokens": 1299, "messages": [{"role": "user", "content": "invoice"}]}),
        json!([{"role": "assistant", "content": [{"type": "thinking", "thinking": "1299"}, {"type": "text", "text": "invoice"}]}]),
        json!([{"role": "model", "parts": [{"text": "1299", "thought": true}, {"text": "invoice"}]}]),
        json!([{"role": "user", "metadata": 1299, "parts": [{"type": "data-cart", "data": 1299}, {"type": "text", "text": "invoice"}]}]),
        json!([{"kind": "request", "parts": [{"part_kind": "tool-return", "content": "invoice", "metadata": 1299}]}]),
        json!([{"type": "reasoning", "id": "r", "summary": ["1299"]}, {"type": "function_call_output", "call_id": "c", "output": "invoice"}]),
        json!([{"role": "tool", "content": [{"type": "text", "text": "invoice"},
            {"type": "text", "text": "1299", "annotations": {"audience": ["user"]}}]}]),
        json!([{"role": "user", "content": [{"type": "text", "text": "invoice"},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "1299"}}]}]),
    ];
    let lines = format!("An earlier note.\n{tool}\n{tool}\n");
    let with_nan = format!("[{}]", tool.to_string().replace("1299", "[1299,NaN]"));
    let indented = serde_json::to_string_pretty(&values[0]).unwrap();
    values.iter().map(Value::to_string).chain([lines, with_nan, indented]).collect()
}

#[test]
fn what_is_not_meant_for_a_model_is_neither_shown_nor_found() {
    for context in stored_forms() {
        let request = Request::new(CUT).context(&context);
        let text = first_prompt(&send(), request.clone()).text;
        assert!(text.contains("invoice") && !text.contains("1299"), "{context} gave {text}");
        let outcome = send().run(request, |_| Ok::<_, &str>(r#"{"cents":1299}"#));
        assert!(!outcome.filled()[0].found, "{context}");
    }
}

#[test]
fn data_that_is_no_message_is_shown_as_it_is() {
    for context in
        [r#"{"role":"user","artifact":"a.zip"}"#, "[10:00] one\n\n{two}", r#"["user","ai"]"#]
    {
        assert!(first_prompt(&send(), call(CUT).context(context)).text.contains(context));
    }
    let beside = json!({"customer": "Ada", "messages": [{"role": "user", "content": "Hi"}]});
    assert!(first_prompt(&send(), call(CUT).context(beside.to_string())).text.contains("Ada"));
}
