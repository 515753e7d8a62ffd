"""A model whose call to `pay` is cut, behind OpenAI's two protocols."""

import json

CUT = '{"to":"acct_7","cents":12'
WHOLE = '{"to":"acct_7","cents":1250}'


def respond(path, request):
    """The content type and the body of the response."""
    history = json.dumps(request.get("messages") or request.get("input"))
    has_result = '"role": "tool"' in history or "function_call_output" in history
    text = "Done." if has_result else None if request.get("tools") else WHOLE
    build = responses if path.endswith("/responses") else chat
    reply, events = build(text)
    if request.get("stream"):
        return "text/event-stream", "".join(f"data: {json.dumps(one)}\n\n" for one in events)
    return "application/json", json.dumps(reply)


def pieces():
    return [CUT[at : at + 7] for at in range(0, len(CUT), 7)]


def chat(text):
    def wrap(kind, key, message, reason=None):
        choice = {"index": 0, key: message, "finish_reason": reason}
        return {"id": "c", "object": kind, "created": 1, "model": "local", "choices": [choice]}

    def call(arguments):
        function = {"name": "pay", "arguments": arguments}
        return {"index": 0, "id": "call_1", "type": "function", "function": function}

    message = {"role": "assistant", "content": text}
    deltas, reason = [message], "stop"
    if text is None:
        rest = [{"tool_calls": [{"index": 0, "function": {"arguments": one}}]} for one in pieces()]
        deltas, reason = [{**message, "tool_calls": [call("")]}, *rest], "length"
        message = {**message, "tool_calls": [call(CUT)]}
    events = [wrap("chat.completion.chunk", "delta", delta) for delta in deltas]
    events.append(wrap("chat.completion.chunk", "delta", {}, reason))
    return wrap("chat.completion", "message", message, reason), events


def responses(text):
    item = {"type": "function_call", "id": "i", "call_id": "call_1", "name": "pay"}
    item["arguments"] = CUT
    if text is not None:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        item = {"type": "message", "id": "i", "role": "assistant", "content": content}
    # Some servers call a cut reply complete.
    reply = {"id": "r", "object": "response", "created_at": 1, "model": "local"}
    reply |= {"status": "completed", "output": [item]}
    place = {"output_index": 0, "item_id": "i"}
    events = [{"type": "response.created", "response": {**reply, "output": []}}]
    if text is None:
        added = {**item, "arguments": ""}
        events.append({"type": "response.output_item.added", **place, "item": added})
        kind = "response.function_call_arguments.delta"
        events += [{"type": kind, **place, "delta": one} for one in pieces()]
    events.append({"type": "response.completed", "response": reply})
    return reply, [{**event, "sequence_number": at} for at, event in enumerate(events)]
