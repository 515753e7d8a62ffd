"""Python objects to and from JSON text. The native module calls these too."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from typing import Any
from uuid import UUID

from ._errors import SchemaError
from ._native import Schema


def _plain(item: Any) -> Any:
    if isinstance(item, Mapping):
        return dict(item)
    if isinstance(item, type) and hasattr(item, "model_json_schema"):
        return {"name": item.__name__, "parameters": item.model_json_schema()}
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


def schema_json(definition: Any) -> str | bytes:
    if hasattr(definition, "model_json_schema"):
        definition = definition.model_json_schema()
    elif hasattr(definition, "json_schema") and hasattr(definition, "core_schema"):
        definition = definition.json_schema()
    try:
        return json_text(definition)
    except (TypeError, ValueError) as error:
        raise SchemaError(f"not a schema, a tool or a Pydantic model: {error}") from None


_compile = lru_cache(maxsize=64)(Schema)


def compiled(definition: Any) -> Schema:
    """A class is remembered as itself. A dict may change, so it is remembered by its text."""
    if isinstance(definition, Schema):
        return definition
    return _compile(definition if isinstance(definition, type) else schema_json(definition))


def _integer(digits: str) -> int | Decimal:
    try:
        return int(digits)
    except ValueError:
        # Python limits the digits of an int, whose conversion takes quadratic time.
        return Decimal(digits)


slow_value = json.JSONDecoder(parse_int=_integer).decode
