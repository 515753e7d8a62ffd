"""Values of the caller's own types. Pydantic validates them, and is imported on first use."""

from __future__ import annotations

import dataclasses
import functools
import operator
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar, get_type_hints, overload

from ._convert import adapter, compiled, dumps
from ._errors import SchemaError, ValidationError
from ._native import Recovery, repair
from ._reports import Inferred, Open, Repair, Unknown
from ._types import Adapter, Options, Status, Text

if TYPE_CHECKING:
    from typing_extensions import Unpack

T = TypeVar("T")
_NOTHING = object()


@dataclasses.dataclass(frozen=True)
class Parsed(Generic[T]):
    """A validated value, and the verdict on the text that it came from."""

    value: T
    recovery: Recovery

    @property
    def status(self) -> Status:
        """`partial` if rows or members may be missing from the value."""
        return self.recovery.status

    @property
    def is_whole(self) -> bool:
        return self.recovery.is_whole

    @property
    def truncated(self) -> bool:
        return self.recovery.truncated

    @property
    def unknown(self) -> list[Unknown]:
        return self.recovery.unknown

    @property
    def inferred(self) -> list[Inferred]:
        return self.recovery.inferred

    @property
    def open(self) -> list[Open]:
        return self.recovery.open

    @property
    def repairs(self) -> list[Repair]:
        return self.recovery.repairs

    def is_complete(self, pointer: str = "") -> bool:
        return self.recovery.is_complete(pointer)


@overload
def parse(text: Text, type: type[T] | Adapter[T], **options: Unpack[Options]) -> Parsed[T]: ...
@overload
def parse(text: Text, type: Any, **options: Unpack[Options]) -> Parsed[Any]: ...
def parse(text: Text, type: Any, **options: Unpack[Options]) -> Parsed[Any]:
    """Recovers the JSON in `text`, and validates it as any type that Pydantic takes.

    A row that was cut is left out. Raises `ValidationError` if what is left is not valid, and
    `StatusError` if it has a guess that `require` does not allow.
    """
    validator = adapter(type)
    try:
        schema = compiled(validator)
    except SchemaError:
        # Pydantic validates some types that it has no JSON Schema for.
        schema = None
    options.setdefault("cut", "item")
    recovery = repair(text, schema, **options)
    json = recovery._unguessed_json()
    try:
        return Parsed(validator.validate_json(json), recovery)
    except ValueError as error:
        raise ValidationError(f"no valid value is left ({recovery})\n{error}", recovery) from error


def partial(kind: Any, value: Any, is_complete: Callable[[str], bool]) -> Any:
    """`Live.partial`, given the live value.

    An unfinished string is shown only where the type takes free text, and an unfinished element
    only once it is valid. A model that still lacks required fields has `None` for them, and its own
    validators have not run. A complete but invalid value raises, except inside such a model.
    """
    # The keys and indexes that lead to the innermost value that is not whole.
    path, pointer, inner = [], "", value
    if is_complete(pointer):
        return _typed(kind, value, None)
    while isinstance(inner, dict | list):
        # A key that comes twice keeps its first place, so the latest member may not be the last.
        for key in reversed(inner) if isinstance(inner, dict) else range(len(inner))[-1:]:
            child = f"{pointer}/{str(key).replace('~', '~0').replace('/', '~1')}"
            if not is_complete(child):
                path.append(key)
                pointer, inner = child, inner[key]
                break
        else:
            break
    return None if value is None else _typed(kind, value, path)


def _typed(kind: Any, value: Any, path: list[Any] | None) -> Any:
    """The value as `kind`, or None if it is none yet. `path` is None if the value is whole."""
    validator = adapter(kind)
    try:
        if path is None:
            return validator.validate_json(dumps(value))
        return _without_unfinished(validator, value, path)
    except ValueError as error:
        # An error about the unfinished container itself, such as a missing field, may yet go away.
        problems: list[Any] = getattr(error, "errors", list)()
        if path is None or _whole_children(value, path) not in (one["input"] for one in problems):
            raise ValidationError(f"the value so far is not valid\n{error}") from error
    return _field_by_field(kind, value, path) if isinstance(value, dict) else None


def _without_unfinished(validator: Adapter[Any], value: Any, path: list[Any]) -> Any:
    """Leaves out unfinished values, from the inside, until the rest is valid."""
    innermost = functools.reduce(operator.getitem, path, value)
    with suppress(ValueError):
        if isinstance(innermost, str):
            # `"cat` may become "category", so a string is shown only where any text would do.
            validator.validate_json(dumps(_replaced(value, path, innermost + "\uffff")))
        return validator.validate_json(dumps(value))
    if isinstance(value, str):
        return None
    for depth in range(len(path), 1, -1):
        with suppress(ValueError):
            return validator.validate_json(dumps(_replaced(value, path[:depth], _NOTHING)))
    return validator.validate_json(dumps(_whole_children(value, path)))


def _whole_children(value: Any, path: list[Any]) -> Any:
    return _replaced(value, path[:1], _NOTHING) if path else value


def _replaced(value: Any, path: list[Any], new: Any) -> Any:
    """A copy of `value` with `new` at `path`, or without that member or element."""
    if not path:
        return new
    copy, child = value.copy(), _replaced(value[path[0]], path[1:], new)
    if child is _NOTHING:
        del copy[path[0]]
    else:
        copy[path[0]] = child
    return copy


def _field_by_field(kind: Any, members: dict[str, Any], path: list[Any]) -> Any:
    """A model, dataclass or TypedDict that lacks required fields, with None for those."""

    def field(annotation: Any, key: str) -> Any:
        return _typed(annotation, members[key], path[1:] if path[:1] == [key] else None)

    if hasattr(kind, "model_construct"):
        fields = {}
        for name, info in kind.model_fields.items():
            key = info.validation_alias if isinstance(info.validation_alias, str) else name
            found = None
            # The model's own validators have not run, and may accept what the bare type does not.
            with suppress(ValidationError):
                found = field(info.rebuild_annotation(), key) if key in members else None
            if found is not None or info.is_required() or members.get(key, 0) is None:
                fields[name] = found
        return kind.model_construct(**fields)
    if isinstance(kind, type) and issubclass(kind, dict):
        hints = get_type_hints(kind).items()
        return {name: field(hint, name) if name in members else None for name, hint in hints}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind):
        instance = object.__new__(kind)
        for name, hint in get_type_hints(kind).items():
            found = field(hint, name) if name in members else getattr(kind, name, None)
            object.__setattr__(instance, name, found)
        return instance
    return None
