"""Drives the library's recovery with the caller's model."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _native
from ._check import Call, Checker, Facts, Rules, call_text
from ._convert import dumps, validator_of
from ._errors import Error
from ._messages import context_text, response_text
from ._names import Ending, Risk
from ._reports import Outcome
from ._types import CheckOptions, SchemaLike

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Prompt(str):
    """What a model is asked. As a string it is the whole prompt, to send as one user message."""

    kind: str
    """`fill`, `continue`, `repair`, `confirm` or `judge`."""
    messages: list[Any]
    """The prompt as an OpenAI chat. With `prefill=True` the last may be the start of the reply."""
    schema: dict[str, Any] | None
    """A JSON Schema for the reply, for a server that takes one. Do not send it with a prefill."""
    prefill: str | None
    """The start of the reply, if the last message is one."""
    tools: list[Any] | None
    """For `confirm`, the tool. If you can, send it with `conversation` in place of the prompt."""
    conversation: list[Any]
    """The user's own conversation, to send with `tools`."""


def _prompt(report: Mapping[str, Any]) -> Prompt:
    prompt = Prompt(report["text"])
    prompt.kind, prompt.messages = report["kind"], report["messages"]
    prompt.schema, prompt.prefill = report["schema"], report["prefill"]
    prompt.tools, prompt.conversation = report["tools"], report["conversation"]
    return prompt


@dataclass(frozen=True)
class Reply:
    """A model's answer, where its text alone is not enough."""

    text: str
    cut: bool = False
    """It stopped at a token limit, so the text or list that it leaves unfinished goes on."""
    model: str | None = None
    """The model's name, for the audit record."""
    without_prefill: bool = False
    """The prompt was sent as a string, although it had a prefill."""
    ending: Ending | None = None
    """How it ended, where `cut` is not enough: `dropped` if it came with no stop reason."""


Answer: TypeAlias = str | bytes | Reply | object | None
"""The reply's text, or a message object of an SDK or a framework."""
Model: TypeAlias = Callable[[Prompt], Answer | Awaitable[Answer]]


class Settings(CheckOptions, total=False):
    """The keyword arguments of `recover`. Most are flags in `suture recover --help`.

    `fallback` is a second model. `answers` has a question and its answer for each `clarify`. With
    `prefill`, a model that sends only the string returns `Reply(text, without_prefill=True)`.
    If `audit` raises, `execute` becomes `review`. A model that raises is not asked again, and its
    exception is kept in the outcome's `errors`.
    """

    fallback: Model | None
    query: str
    context: Any
    answers: Sequence[tuple[str, str]]
    bind: Mapping[str, Any]
    tool: str | None
    rules: Rules | None
    facts: Facts | None
    risk: Risk
    attempts: int
    max_rounds: int
    authored: str | Sequence[str]
    prefill: bool
    judge: bool
    templates: Mapping[str, str]
    max_prompt_size: int
    audit: Callable[[str], object] | None


@dataclass(frozen=True)
class _Raised:
    error: Exception


# Yields a callable with its argument, and is sent the result.
_Steps: TypeAlias = Generator[tuple[Callable[[Any], Any], str], Any, Outcome]


def _steps(call: Call, schema: Any, model: Model | None, rest: dict[str, Any]) -> _Steps:
    def take(*names: str) -> dict[str, Any]:
        return {name: item for name in names if (item := rest.pop(name, None)) is not None}

    fallback, audit, facts = (rest.pop(name, None) for name in ("fallback", "audit", "facts"))
    if model is None:
        model, fallback = fallback, None
    for name, item in (("model", model), ("fallback", fallback), ("audit", audit)):
        if item is not None and not callable(item):
            raise TypeError(f"{name} must be callable, not {type(item).__name__}")
    about = take("query", "context", "answers", "bind")
    about["context"] = context_text(about.get("context", ""))
    about["bind"] = [(path, dumps(item)) for path, item in about.get("bind", {}).items()]
    policy = take("risk", "attempts", "judge", "templates", "max_prompt_size")
    policy |= take("max_rounds", "authored", "prefill")
    if isinstance(policy.get("authored"), str):
        policy["authored"] = [policy["authored"]]
    policy["fallback"] = fallback is not None
    if isinstance(schema, Checker) and rest:
        raise TypeError(f"unexpected keyword argument {next(iter(rest))!r} beside a Checker")
    checker = schema if isinstance(schema, Checker) else Checker(schema, **rest)
    native = checker._with_facts(facts)
    session = _native.Session(native, *call_text(call), about, policy, model is not None)

    # An exception's text may hold a key, so only its type goes into the report.
    errors: list[Exception] = []
    prompt: Any
    while model is not None and (prompt := session.prompt()):
        answer = yield (fallback if prompt["fallback"] else model), _prompt(prompt)
        if isinstance(answer, _Raised):
            errors.append(answer.error)
            session.fail(f"it raised {type(answer.error).__name__}")
        elif isinstance(answer, Reply):
            about_reply = asdict(answer)
            session.reply(about_reply.pop("text") or "", about_reply)
        elif isinstance(answer, str | bytes | None):
            session.reply(answer or "", {})
        elif (problem := session.respond(response_text(answer))) is not None:
            errors.append(Error(problem))
            session.fail("its message is a refusal or an error")
    typed = []
    report: Any = session.report()
    validator = validator_of(checker._schema, report["tool"])
    if validator is not None and report["decision"] in ("execute", "review"):
        try:
            typed.append(validator.validate_json(session.arguments()))
        except ValueError as error:
            errors.append(error)
            session.invalid(str(error))
    if audit is not None and isinstance(stored := (yield audit, session.audit_record()), _Raised):
        errors.append(stored.error)
        session.unaudited(f"audit raised {type(stored.error).__name__}")
    outcome = Outcome(session.report())
    outcome.json, outcome.errors = session.arguments(), errors
    if typed:
        outcome.arguments = typed[0]
    return outcome


def _advance(steps: _Steps, result: Any) -> Outcome | Awaitable[Any]:
    """Goes on to the outcome, or to the first result that has to be awaited."""
    while True:
        try:
            function, text = steps.send(result)
        except StopIteration as stop:
            outcome: Outcome = stop.value
            return outcome
        try:
            result = function(text)
        except Exception as error:
            result = _Raised(error)
        if inspect.isawaitable(result):
            return result


async def _finish(steps: _Steps, state: Outcome | Awaitable[Any]) -> Outcome:
    while not isinstance(state, Outcome):
        try:
            result = await state
        except Exception as error:
            result = _Raised(error)
        state = _advance(steps, result)
    return state


def recover(
    call: Call,
    schema: SchemaLike | Checker | None = None,
    model: Model | None = None,
    **settings: Unpack[Settings],
) -> Outcome:
    """Decides what to do with a tool call, and asks `model` only for what cannot be inferred.

    `model` takes a `Prompt`, which is a string, and returns the reply's text, a message object, or
    a `Reply` to say that it was cut. If it is async, it runs in an event loop of its own; where one
    is running already, use `arecover`. If `schema` is a type, arguments that pass are of that type.
    """
    steps = _steps(call, schema, model, dict(settings))
    result = _advance(steps, None)
    if isinstance(result, Outcome):
        return result

    import asyncio  # Slow to import, and seldom needed.

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        if inspect.iscoroutine(result):
            result.close()
        raise RuntimeError("in a running event loop, an async model needs `await arecover(...)`")
    return asyncio.run(_finish(steps, result))


async def arecover(
    call: Call,
    schema: SchemaLike | Checker | None = None,
    model: Model | None = None,
    **settings: Unpack[Settings],
) -> Outcome:
    """As `recover`, in the caller's event loop."""
    steps = _steps(call, schema, model, dict(settings))
    return await _finish(steps, _advance(steps, None))
