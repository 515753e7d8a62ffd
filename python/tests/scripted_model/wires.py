"""The four wire formats. Each reads a request's history, and writes a reply whole or as events."""

from __future__ import annotations

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from script import Call, Part, Turn

Json = dict[str, Any]
IDS = itertools.count()
INPUT_TOKENS = 10


@dataclass
class Reply:
    parts: list[Part]
    tokens: int

    def __post_init__(self) -> None:
        self.id = f"reply_{next(IDS)}"
        self.is_cut = self.parts[-1].is_cut
        self.has_calls = any(part.name for part in self.parts)

    def numbered(self) -> Iterator[tuple[int, str, Part]]:
        return ((at, f"{self.id}_{at}", part) for at, part in enumerate(self.parts))


def pieces(text: str) -> list[str]:
    return [text[at : at + 150] for at in range(0, len(text), 150)]


def text_of(content: Any) -> str:
    if isinstance(content, list):
        return "".join(block.get("text", "") for block in content)
    return content or ""


class Chat:
    def limit(self, request: Json) -> int | None:
        return request.get("max_completion_tokens") or request.get("max_tokens")

    def history(self, request: Json) -> list[Turn]:
        turns = []
        for message in request["messages"]:
            if message["role"] == "assistant":
                functions = [call["function"] for call in message.get("tool_calls") or []]
                calls = [Call(one["name"], json.loads(one["arguments"])) for one in functions]
                turns.append(Turn(text_of(message.get("content")), calls))
            elif message["role"] == "tool":
                turns[-1].results.append(text_of(message["content"]))
        return turns

    def wrap(self, reply: Reply, kind: str, body: Json, is_last: bool) -> Json:
        reason = "length" if reply.is_cut else "tool_calls" if reply.has_calls else "stop"
        choice = {"index": 0, **body, "finish_reason": reason if is_last else None}
        return {"id": reply.id, "object": kind, "created": 1, "model": "m", "choices": [choice]}

    def usage(self, reply: Reply) -> Json:
        counts = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": reply.tokens}
        return {"usage": {**counts, "total_tokens": sum(counts.values())}}

    def call(self, id: str, name: str, arguments: str) -> Json:
        return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}

    def whole(self, reply: Reply) -> Json:
        text = "".join(part.text for part in reply.parts if not part.name)
        calls = [self.call(id, one.name, one.text) for _, id, one in reply.numbered() if one.name]
        message = {"role": "assistant", "content": text or None}
        message |= {"tool_calls": calls} if calls else {}
        return self.wrap(reply, "chat.completion", {"message": message}, True) | self.usage(reply)

    def events(self, reply: Reply, request: Json) -> Iterator[Json | str]:
        def chunk(is_last: bool = False, **delta: Any) -> Json:
            return self.wrap(reply, "chat.completion.chunk", {"delta": delta}, is_last)

        yield chunk(role="assistant", content="")
        indexes = itertools.count()
        for _, id, part in reply.numbered():
            if not part.name:
                yield from (chunk(content=piece) for piece in pieces(part.text))
                continue
            index = next(indexes)
            yield chunk(tool_calls=[{"index": index, **self.call(id, part.name, "")}])
            for piece in pieces(part.text):
                yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        yield chunk(True)
        if request.get("stream_options", {}).get("include_usage"):
            yield chunk() | {"choices": []} | self.usage(reply)
        yield "[DONE]"


class Responses:
    def __init__(self) -> None:
        self.stored: dict[str, Json] = {}

    def limit(self, request: Json) -> int | None:
        return request.get("max_output_tokens")

    def history(self, request: Json) -> list[Turn]:
        turns: list[Turn] = []
        for given in request["input"] if isinstance(request["input"], list) else []:
            item = self.stored[given["id"]] if given.get("type") == "item_reference" else given
            is_call = item.get("type") == "function_call"
            if item.get("type") == "function_call_output":
                turns[-1].results.append(text_of(item["output"]))
            elif is_call or item.get("role") == "assistant":
                if not turns or turns[-1].results:
                    turns.append(Turn())
                if is_call:
                    turns[-1].calls.append(Call(item["name"], json.loads(item["arguments"])))
                turns[-1].text += text_of(item.get("content"))
        return turns

    def item(self, id: str, part: Part) -> Json:
        item = {"id": f"item_{id}", "status": "incomplete" if part.is_cut else "completed"}
        if part.name:
            call = {"call_id": id, "name": part.name, "arguments": part.text}
            return {"type": "function_call", **item, **call}
        content = {"type": "output_text", "text": part.text, "annotations": [], "logprobs": []}
        return {"type": "message", "role": "assistant", **item, "content": [content]}

    def whole(self, reply: Reply) -> Json:
        output = [self.item(id, part) for _, id, part in reply.numbered()]
        self.stored |= {item["id"]: item for item in output}
        return {
            **{"id": reply.id, "object": "response", "created_at": 1, "model": "m"},
            **{"parallel_tool_calls": True, "tool_choice": "auto", "tools": []},
            "status": "incomplete" if reply.is_cut else "completed",
            "incomplete_details": {"reason": "max_output_tokens"} if reply.is_cut else None,
            "output": output,
            "usage": {
                "input_tokens": INPUT_TOKENS,
                "input_tokens_details": {"cached_tokens": 0},
                "output_tokens": reply.tokens,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": INPUT_TOKENS + reply.tokens,
            },
        }

    def events(self, reply: Reply, request: Json) -> Iterator[Json]:
        numbers, whole = itertools.count(), self.whole(reply)

        def event(kind: str, **members: Any) -> Json:
            return {"type": f"response.{kind}", "sequence_number": next(numbers), **members}

        blank = {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
        yield event("created", response=whole | blank)
        for at, id, part in reply.numbered():
            item = self.item(id, part)
            place = {"output_index": at, "item_id": item["id"]}
            start = {"status": "in_progress"} | (
                {"arguments": ""} if part.name else {"content": []}
            )
            yield event("output_item.added", output_index=at, item=item | start)
            if part.name:
                for piece in pieces(part.text):
                    yield event("function_call_arguments.delta", **place, delta=piece)
                done = {"name": part.name, "arguments": part.text}
                yield event("function_call_arguments.done", **place, **done)
            else:
                place["content_index"], content = 0, item["content"][0]
                yield event("content_part.added", **place, part=content | {"text": ""})
                for piece in pieces(part.text):
                    yield event("output_text.delta", **place, delta=piece, logprobs=[])
                yield event("output_text.done", **place, text=part.text, logprobs=[])
                yield event("content_part.done", **place, part=content)
            yield event("output_item.done", output_index=at, item=item)
        yield event(whole["status"], response=whole)


def whole_members(part: Part) -> Any:
    """The arguments as a server parses them: of a cut call, only the first member is left."""
    if not part.is_cut:
        return json.loads(part.text)
    first, comma, _ = part.text.partition(", ")
    return json.loads(first + "}") if comma else {}


class Anthropic:
    def limit(self, request: Json) -> int | None:
        return request.get("max_tokens")

    def history(self, request: Json) -> list[Turn]:
        turns = []
        for message in request["messages"]:
            blocks = message["content"] if isinstance(message["content"], list) else []
            if message["role"] == "assistant":
                calls = [Call(b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]
                turns.append(Turn(text_of(message["content"]), calls))
            for block in blocks:
                if block["type"] == "tool_result":
                    turns[-1].results.append(text_of(block["content"]))
        return turns

    def block(self, id: str, part: Part) -> Json:
        if part.name:
            return {"type": "tool_use", "id": id, "name": part.name, "input": whole_members(part)}
        return {"type": "text", "text": part.text}

    def whole(self, reply: Reply) -> Json:
        reason = "max_tokens" if reply.is_cut else "tool_use" if reply.has_calls else "end_turn"
        return {
            **{"id": reply.id, "type": "message", "role": "assistant", "model": "m"},
            "content": [self.block(id, part) for _, id, part in reply.numbered()],
            **{"stop_reason": reason, "stop_sequence": None},
            "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": reply.tokens},
        }

    def events(self, reply: Reply, request: Json) -> Iterator[Json]:
        whole = self.whole(reply)
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
        start = whole | {"content": [], "stop_reason": None, "usage": usage}
        yield {"type": "message_start", "message": start}
        for at, id, part in reply.numbered():
            block = self.block(id, part) | ({"input": {}} if part.name else {"text": ""})
            yield {"type": "content_block_start", "index": at, "content_block": block}
            kind, key = ("input_json", "partial_json") if part.name else ("text", "text")
            for piece in pieces(part.text):
                delta = {"type": f"{kind}_delta", key: piece}
                yield {"type": "content_block_delta", "index": at, "delta": delta}
            yield {"type": "content_block_stop", "index": at}
        delta = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": reply.tokens}}
        yield {"type": "message_stop"}


class Gemini:
    """It sends nothing of a call that is cut, so only a higher limit can finish one."""

    def limit(self, request: Json) -> int | None:
        return request.get("generationConfig", {}).get("maxOutputTokens")

    def history(self, request: Json) -> list[Turn]:
        turns = []
        for content in request["contents"]:
            parts = content["parts"]
            if content["role"] == "model":
                calls = [part["functionCall"] for part in parts if "functionCall" in part]
                turns.append(Turn(text_of(parts), [Call(c["name"], c["args"]) for c in calls]))
            for part in parts:
                if "functionResponse" in part:
                    turns[-1].results.append(json.dumps(part["functionResponse"]["response"]))
        return turns

    def parts(self, reply: Reply, is_streamed: bool) -> Iterator[Json]:
        for part in reply.parts:
            if not part.name:
                yield from (
                    {"text": t} for t in (pieces(part.text) if is_streamed else [part.text])
                )
            elif not part.is_cut:
                yield {"functionCall": {"name": part.name, "args": json.loads(part.text)}}

    def wrap(self, reply: Reply, parts: list[Json], is_last: bool) -> Json:
        candidate = {"index": 0, "content": {"role": "model", "parts": parts}}
        body = {"responseId": reply.id, "modelVersion": "m", "candidates": [candidate]}
        if is_last:
            candidate["finishReason"] = "MAX_TOKENS" if reply.is_cut else "STOP"
            counts = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": reply.tokens}
            body["usageMetadata"] = {**counts, "totalTokenCount": sum(counts.values())}
        return body

    def whole(self, reply: Reply) -> Json:
        return self.wrap(reply, list(self.parts(reply, False)), True)

    def events(self, reply: Reply, request: Json) -> Iterator[Json]:
        yield from (self.wrap(reply, [part], False) for part in self.parts(reply, True))
        yield self.wrap(reply, [{"text": ""}], True)


WIRES = {
    "/chat/completions": Chat(),
    "/responses": Responses(),
    "/messages": Anthropic(),
    "generatecontent": Gemini(),
}
"""By the end of the path, in lower case."""
