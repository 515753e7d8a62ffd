"""Damaged JSON with known answers, to harden a parser or the code behind one.

With pytest, `Harness` runs a function over cuts, chunkings and damage, and shrinks what fails:

>>> findings = Harness(str, generated=20).cuts(lambda text: text + "]")
>>> findings.passed, findings.faults["invalid"].input
(False, b'{')

With Hypothesis, `strategy` draws from any generator, as in `@given(strategy(damaged))`.

With atheris, give a target's bytes to a generator, or keep its inputs valid JSON:

    def mutator(data, max_size, seed):
        # Look `Mutate` up each time, since atheris replaces it when the fuzzing starts.
        return mutate(data, max_size, seed, atheris.Mutate)

    atheris.Setup(sys.argv, target, custom_mutator=mutator, custom_crossover=cross_over)

The same source gives the same output within one version, and may not in the next.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, TypeAlias, TypeVar

from . import _native
from ._native import Recovery
from ._types import SchemaLike

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

__all__ = [
    "DAMAGES",
    "Answer",
    "Damaged",
    "Fault",
    "Finding",
    "Findings",
    "Harness",
    "Instances",
    "Mistake",
    "Output",
    "Source",
    "chunks",
    "cross_over",
    "damaged",
    "document",
    "judge",
    "mutate",
    "strategy",
]

_T = TypeVar("_T")
_Input = TypeVar("_Input", str, bytes)

Source: TypeAlias = bytes | int
"""What a generator draws from: a fuzzer's bytes, or a seed. Zero bytes give the simplest result."""

Fault: TypeAlias = Literal[
    "panic", "invalid", "wrong", "lost", "chunking", "unfinished", "unreported", "refused"
]
"""What can be wrong with an answer, the gravest first.

- `panic`: the function raised an exception that is not one of its refusals.
- `invalid`: its output is not JSON.
- `wrong`: a value or key that was never sent, and is not the start of one that was.
- `lost`: a value that had arrived whole is missing, null or called unknown.
- `chunking`: the output depends on how the input was split.
- `unfinished`: the value that the cut fell in is given as far as it got, with no flag.
- `unreported`: the answer has a report, and something is missing that it does not mention.
- `refused`: the function gave nothing.
"""

DAMAGES: Sequence[str] = tuple(_native.Damaged.kinds())
"""`cut`, and the name of each repair that an input can be made to need."""


@dataclass(frozen=True)
class Answer:
    """JSON text with the doubts of a function that reports them, to which it is then held."""

    json: str | bytes
    unknown: Sequence[str] = ()
    """The JSON Pointers of values that were not received whole."""
    open: Sequence[str] = ()
    """The JSON Pointers of containers that may have had more in them."""
    guessed: bool = False
    """Whether damaged text had more than one reading."""


Output: TypeAlias = str | bytes | dict[str, Any] | list[Any] | float | Answer | Recovery | None
"""What a function under test gives. Text is JSON, `None` is a refusal, and the rest is a value."""


class Mistake(NamedTuple):
    """A fault of one answer, and the JSON Pointer of a place that has it."""

    fault: Fault
    path: str


def _given(output: Output) -> Any:
    """An output as the native module takes it."""
    if output is None or isinstance(output, Recovery):
        return output
    if isinstance(output, Answer):
        return output.json, (output.unknown, output.open, output.guessed)
    return output if isinstance(output, str | bytes) else json.dumps(output), None


def _judged(output: Output, judge: Callable[[Any], list[tuple[Any, str]]]) -> list[Mistake]:
    found = [("refused", "")] if output is None else judge(_given(output))
    return [Mistake._make(mistake) for mistake in found]


def document(source: Source, kind: Literal["any", "portable", "plain"] = "any") -> str:
    """Valid JSON with escapes, surrogates, odd numbers, deep nesting and misleading strings.

    A `portable` one is an object or array that every parser reads alike: it has no duplicate key,
    lone surrogate or `1e400`. A `plain` one has only words and small numbers.
    """
    return _native.fuzz_document(source, kind)


def judge(document: str, output: Output, received: int | None = None) -> list[Mistake]:
    """What is wrong with `output` as a reading of `document`, or of its first `received` bytes.

    Spelling, the order of members and a float's rounding do not count.
    """
    size = len(document.encode()) if received is None else received
    return _judged(output, lambda given: _native.fuzz_judge(document, size, given))


@dataclass(frozen=True)
class Damaged:
    """Bytes that are not JSON, and what they came from. `damaged` makes them."""

    data: bytes
    """The input, which need not be UTF-8."""
    damage: str
    """One of `DAMAGES`."""
    offset: int
    """Where `data` first differs from the original."""
    original: str
    expected: str = field(repr=False)
    """The original, with null for a value that the damage destroyed."""
    _made: _native.Damaged = field(repr=False, compare=False)

    def judge(self, output: Output) -> list[Mistake]:
        """What is wrong with `output`. Except at a cut, one with a doubt need only be JSON."""
        return _judged(output, self._made.judge)


def damaged(source: Source, damage: str | None = None, *, document: str | None = None) -> Damaged:
    """A document with a cut or one other of the `DAMAGES`. What is not given is drawn.

    A document with no place for the damage gets a value that has one.
    """
    made = _native.Damaged(source, document, damage)
    return Damaged(*made.fields(), made)


def chunks(source: Source, data: bytes) -> list[bytes]:
    """`data` in chunks, which may be empty and may end inside a character."""
    return _native.fuzz_chunks(source, data)


class Instances:
    """Generates documents that obey a schema, tool or type, often right at its bounds."""

    def __init__(self, schema: SchemaLike, *, tool: str | None = None) -> None:
        self._native = _native.Instances(schema, tool)

    def generate(self, source: Source) -> str:
        """One instance, which a validator has accepted. Raises `ValueError` if none is found."""
        return self._native.generate(source)


def strategy(generate: Callable[[bytes], _T]) -> SearchStrategy[_T]:
    """A Hypothesis strategy for `document`, `damaged`, `Instances(...).generate` or the like."""
    from hypothesis import strategies

    # Left to itself, Hypothesis draws too few bytes for more than a tiny document.
    return strategies.binary(min_size=128, max_size=128).map(generate)


class Finding(NamedTuple):
    """One fault: how many inputs had it, and the smallest that was found."""

    fault: Fault
    inputs: int
    input: bytes
    chunks: list[int]
    """The lengths of the input's chunks, if it fails only when it is split."""
    original: str
    output: bytes | None
    error: str | None
    """The type and message of the exception, for a `panic`."""
    path: str


@dataclass(frozen=True, repr=False)
class Findings:
    """The result of a run. It prints each smallest failing input: `assert it.passed, it`."""

    inputs: int
    failed: int
    faults: Mapping[Fault, Finding]
    _text: str

    @property
    def passed(self) -> bool:
        """Whether there were inputs, and none had a fault."""
        return self.inputs > 0 and self.failed == 0

    def __repr__(self) -> str:
        return self._text

    def __bool__(self) -> bool:
        raise TypeError("`assert findings` could never fail; use `findings.passed`")


class Harness(Generic[_Input]):
    """Runs a function over inputs whose right answer is known. A hang is not caught.

    Args:
        takes: `str` or `bytes`. Only with `bytes` may an input end inside a character.
        generated: How many documents to generate: half plain, and half portable.
        documents: Your own. Every cut is tried, so time grows with the square of their length.
        ignore: Faults that pass, such as `unfinished` in a parser made for display, or `refused`
            in a strict one. Refusing a whole document never passes.
        refusals: The exceptions by which the function refuses an input. Any other is a `panic`.
    """

    def __init__(
        self,
        takes: type[_Input],
        *,
        seed: int = 0,
        generated: int = 200,
        documents: Iterable[str] = (),
        ignore: Iterable[Fault] = (),
        refusals: type[Exception] | tuple[type[Exception], ...] = ValueError,
    ) -> None:
        if takes not in (str, bytes):
            raise TypeError(f"takes must be str or bytes, not {takes!r}")
        if isinstance(documents, str) or isinstance(ignore, str):
            raise TypeError("documents and ignore are lists of strings, not one string")
        self._convert: Callable[[bytes], Any] = bytes.decode if takes is str else bytes
        self._refusals = refusals
        self._native = _native.Harness(seed, generated, [*documents], [*ignore], takes is str)

    def cuts(self, repair: Callable[[_Input], Output]) -> Findings:
        """Checks a function on every cut of each document, and on the whole of it."""
        return self._run(self._native.cuts, lambda data: repair(self._convert(data)))

    def chunkings(self, stream: Callable[[list[_Input]], Output]) -> Findings:
        """As `cuts`, and no chunking may change the answer. `stream` gets one input's chunks."""
        return self._run(self._native.chunkings, lambda all: stream([*map(self._convert, all)]))

    def damage(self, repair: Callable[[_Input], Output]) -> Findings:
        """Checks a function on each document with each of the `DAMAGES` other than a cut."""
        return self._run(self._native.damage, lambda data: repair(self._convert(data)))

    def _run(self, search: Callable[[Any], Any], function: Callable[[Any], Output]) -> Findings:
        def attempt(data: Any) -> Any:
            try:
                output = function(data)
            except self._refusals:
                return None
            return _given(output)

        inputs, failed, found, text = search(attempt)
        return Findings(inputs, failed, {one[0]: Finding(*one) for one in found}, text)


def mutate(
    data: bytes,
    max_size: int,
    seed: int,
    mutate_bytes: Callable[[bytes, int], bytes] | None = None,
) -> bytes:
    """A mutant of `data` that is valid JSON, of at most `max_size` bytes. `seed` has 32 bits.

    `mutate_bytes` is the fuzzer's own mutation, such as `atheris.Mutate`. It is applied to keys and
    scalars, so that the fuzzer's dictionary and the values that it saw compared still take effect.
    """
    return _native.fuzz_mutate(bytes(data), max_size, seed, mutate_bytes)


def cross_over(first: bytes, second: bytes, max_size: int, seed: int) -> bytes:
    """`first` with one value of `second` grafted in, as JSON of at most `max_size` bytes."""
    return _native.fuzz_cross_over(bytes(first), bytes(second), max_size, seed)
