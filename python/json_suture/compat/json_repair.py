"""The functions of `json_repair`, with its arguments and its forms of result.

A value that was cut is None here too, and a `LossWarning` says so, as it does of a guess.
`skip_json_loads` and `chunk_length` are accepted and change nothing, since there is one parser and
it reads all input.
"""

from __future__ import annotations

import json
import os
import sys
import warnings
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Literal, TypeAlias

from .._check import check
from .._errors import LossWarning, RepairError, StatusError, ValidationError
from .._native import Recovery, repair, repair_all
from .._types import Cut, Options, SchemaLike, Text

if TYPE_CHECKING:
    from types import FrameType

__all__ = ["JSONReturnType", "LossWarning", "from_file", "load", "loads", "repair_json"]

JSONReturnType: TypeAlias = dict[str, Any] | list[Any] | str | float | int | bool | None
SchemaMode: TypeAlias = Literal["standard", "salvage"]


def repair_json(
    json_str: Text = "",
    return_objects: bool = False,
    skip_json_loads: bool = False,
    logging: bool = False,
    json_fd: IO[str] | IO[bytes] | None = None,
    chunk_length: int = 0,
    stream_stable: bool = False,
    strict: bool = False,
    schema: SchemaLike | None = None,
    schema_repair_mode: SchemaMode = "standard",
    **json_dumps_args: Any,
) -> Any:
    """The repaired JSON as `json.dumps` writes it, or its value with `return_objects`.

    Several values come as a list, and no JSON at all as `""`. With `logging` the result is the
    value and a list of what was done.

    With `stream_stable` a cut string keeps its text, but `Live` is much faster for a stream.
    `strict` raises `ValueError` if anything was guessed or lost, or if there is not one value.
    `schema` picks one value, coerces it, and raises if it is not valid. Defaults are not filled in,
    and members are never removed. The mode `"salvage"` leaves out a row that was cut.
    """
    if schema_repair_mode not in ("standard", "salvage"):
        raise ValueError(f"schema_repair_mode is standard or salvage, not {schema_repair_mode!r}")
    cut: Cut = "keep" if stream_stable else "item" if schema_repair_mode == "salvage" else "null"
    options: Options = {"cut": cut, "coerce": True, "ignore_final_newline": json_fd is not None}
    text = json_str if json_fd is None else json_fd.read()
    try:
        found = repair_all(text, **options) if schema is None else [repair(text, schema, **options)]
    except RepairError as error:
        if strict or schema is not None or error.kind not in ("empty", "no_json"):
            raise
        if error.kind == "no_json":
            _warn(str(error))
        return ("", []) if logging else ""

    for recovery in found:
        _vet(recovery, schema, strict, stream_stable)
    if strict and len(found) > 1:
        raise StatusError(f"strict=True, but the text has {len(found)} values")
    value = found[0].value if len(found) == 1 else [recovery.value for recovery in found]
    if logging:
        return value, [entry for recovery in found for entry in _log(recovery)]
    if return_objects:
        return value
    try:
        return json.dumps(value, **{"allow_nan": False, "default": _refuse, **json_dumps_args})
    except ValueError:
        # The longest integers, or a number such as 1e400, which would be written as Infinity.
        texts = ", ".join(recovery.json for recovery in found)
        return texts if len(found) == 1 else f"[{texts}]"


def loads(
    json_str: Text,
    skip_json_loads: bool = False,
    logging: bool = False,
    stream_stable: bool = False,
    strict: bool = False,
    schema: SchemaLike | None = None,
    schema_repair_mode: SchemaMode = "standard",
) -> Any:
    """As `json.loads`, for text that may be cut or damaged."""
    return repair_json(
        json_str,
        return_objects=True,
        logging=logging,
        stream_stable=stream_stable,
        strict=strict,
        schema=schema,
        schema_repair_mode=schema_repair_mode,
    )


def load(
    fd: IO[str] | IO[bytes],
    skip_json_loads: bool = False,
    logging: bool = False,
    chunk_length: int = 0,
    strict: bool = False,
    schema: SchemaLike | None = None,
    schema_repair_mode: SchemaMode = "standard",
) -> Any:
    """As `loads`, for an open file."""
    return repair_json(
        json_fd=fd,
        return_objects=True,
        logging=logging,
        strict=strict,
        schema=schema,
        schema_repair_mode=schema_repair_mode,
    )


def from_file(
    filename: str | os.PathLike[str],
    skip_json_loads: bool = False,
    logging: bool = False,
    chunk_length: int = 0,
    strict: bool = False,
    schema: SchemaLike | None = None,
    schema_repair_mode: SchemaMode = "standard",
) -> Any:
    """As `loads`, for the file at a path."""
    with Path(filename).open("rb") as file:
        return load(
            file,
            logging=logging,
            strict=strict,
            schema=schema,
            schema_repair_mode=schema_repair_mode,
        )


def _refuse(item: object) -> None:
    raise ValueError(f"`json.dumps` cannot write a {type(item).__name__}")


def _vet(recovery: Recovery, schema: SchemaLike | None, strict: bool, growing: bool) -> None:
    """Raises or warns if the caller should not take the value as it is."""
    if strict and not recovery.is_whole:
        raise StatusError(f"strict=True, but the status is {recovery}", recovery)
    if schema is not None and not growing and not (checked := check(recovery.json, schema)):
        problems = "; ".join(defect.message for defect in checked.defects)
        raise ValidationError(f"the value breaks the schema ({recovery}): {problems}", recovery)
    if growing and recovery.truncated:
        # Always the same words, so that Python shows them once and not for each delta.
        _warn("the text ends early, so its last value may be unfinished")
    elif not recovery.is_whole:
        _warn(str(recovery))


def _warn(message: str) -> None:
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals is globals():
        level, frame = level + 1, frame.f_back
    message = f"part of the input was lost or guessed: {message}"
    warnings.warn(message, LossWarning, stacklevel=level)


def _log(recovery: Recovery) -> list[dict[str, str]]:
    entries: list[tuple[str, str]] = [(repair.kind, repair.path) for repair in recovery.repairs]
    entries += [(f"unknown: {unknown.reason}", unknown.path) for unknown in recovery.unknown]
    entries += [(f"inferred: {inferred.by}", inferred.path) for inferred in recovery.inferred]
    entries += [("open", container.path) for container in recovery.open]
    return [{"text": text, "context": path} for text, path in entries]
