"""Python objects to and from JSON text. The native module calls these too."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import TYPE_CHECKING, Any, get_origin
from uuid import UUID

from ._errors import SchemaError
from ._frameworks import tool_definition
from ._native import Schema

if TYPE_CHECKING:
    from ._types import Adapter

# Tells the library that a schema is a type's, and not a bare one.
_CLOSED = {"x-suture-closed": True}


def _plain(item: Any) -> Any:
    if isinstance(item, Mapping):
        return dict(item)
    if isinstance(item, type):
        return {"name": item.__name__, "parameters": _type_schema(item)}
    if hasattr(item, "model_dump"):
        # Not `model_dump_json`, which refuses half of a surrogate pair.
        return item.model_dump(by_alias=True, exclude_unset=True, warnings=False)
    if isinstance(item, Enum):
        return item.value
    if isinstance(item, bytes):
        return base64.b64encode(item).decode()
    if isinstance(item, date):
        return item.isoformat()
    if isinstance(item, UUID):
        return str(item)
    raise TypeError(f"{type(item).__name__} cannot be written as JSON")


dumps = json.JSONEncoder(default=_plain, ensure_ascii=False, separators=(",", ":")).encode


def json_text(item: Any) -> str | bytes:
    """Text as it is, and anything else as JSON."""
    return item if isinstance(item, str | bytes) else dumps(item)


def _is_type(item: Any) -> bool:
    """A class, or something that stands where one would, such as `list[int]` or `int | None`."""
    is_special = type(item).__module__ in ("typing", "typing_extensions")
    return isinstance(item, type) or is_special or get_origin(item) is not None


def _is_adapter(item: Any) -> bool:
    return hasattr(item, "json_schema") and hasattr(item, "core_schema")


def _is_hashable(item: Any) -> bool:
    try:
        hash(item)
    except TypeError:
        return False
    return True


@lru_cache(maxsize=256)
def _adapter(kind: Any, spelling: str) -> Adapter[Any]:
    """`spelling` keeps apart types that are equal but validate differently: `A | B` and `B | A`."""
    try:
        from pydantic import TypeAdapter
    except ImportError as error:
        raise ImportError("a Python type needs Pydantic 2: pip install pydantic") from error
    return TypeAdapter(kind)


def adapter(kind: Any) -> Adapter[Any]:
    """Pydantic's `TypeAdapter` for a type, made once."""
    if _is_adapter(kind):
        made: Adapter[Any] = kind
        return made
    return (_adapter if _is_hashable(kind) else _adapter.__wrapped__)(kind, repr(kind))


def validator_of(definition: Any, tool: str | None) -> Adapter[Any] | None:
    """The validator of the type that `definition` is, or that is called `tool` in a list."""
    if isinstance(definition, list | tuple):
        named = (one for one in definition if isinstance(one, type) and one.__name__ == tool)
        definition = next(named, None)
    return adapter(definition) if _is_type(definition) or _is_adapter(definition) else None


def _type_schema(kind: Any) -> Any:
    if get_origin(kind) is None and hasattr(kind, "model_json_schema"):
        return kind.model_json_schema()
    return adapter(kind).json_schema()


def schema_json(definition: Any) -> str | bytes:
    try:
        if isinstance(definition, list | tuple):
            definition = [tool_definition(tool) or tool for tool in definition]
        elif _is_type(definition) or _is_adapter(definition):
            definition = _type_schema(definition) | _CLOSED
        elif tool := tool_definition(definition):
            definition = tool
        elif hasattr(definition, "model_json_schema"):
            definition = definition.model_json_schema() | _CLOSED
        return json_text(definition)
    except (TypeError, ValueError, RuntimeError) as error:
        raise SchemaError(f"not a schema, a tool or a type that Pydantic takes: {error}") from None


_compile = lru_cache(maxsize=64)(Schema)


def compiled(definition: Any) -> Schema:
    """A type is remembered as itself. A dict may change, so it is remembered by its text."""
    if isinstance(definition, Schema):
        return definition
    is_fixed = (_is_type(definition) or _is_adapter(definition)) and _is_hashable(definition)
    return _compile(definition if is_fixed else schema_json(definition))


def _integer(digits: str) -> int | Decimal:
    try:
        return int(digits)
    except ValueError:
        # Python limits the digits of an int, whose conversion takes quadratic time.
        return Decimal(digits)


slow_value = json.JSONDecoder(parse_int=_integer).decode
