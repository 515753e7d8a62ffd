"""The exceptions. Each keeps its fields in `args`, so that it can be pickled."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._native import Recovery


class Error(ValueError):
    """The base of this package's exceptions."""

    def __str__(self) -> str:
        return str(self.args[0]) if self.args else ""


class RepairError(Error):
    """No JSON was found, a repair was not allowed, or a limit was passed."""

    def __init__(self, message: str, kind: str, offset: int) -> None:
        super().__init__(message, kind, offset)
        self.kind = kind
        """`empty`, `no_json`, `syntax`, `depth` or `size`."""
        self.offset = offset
        """The place, in bytes of UTF-8."""


class StatusError(Error):
    """A value was recovered, but it is below `require`, or has a guess that was not allowed."""

    def __init__(self, message: str, recovery: Recovery | None = None) -> None:
        super().__init__(message, recovery)
        self.recovery = recovery
        """What was recovered, unless the input was still arriving."""


class ValidationError(Error):
    """What was recovered is not valid as the type that was asked for."""

    def __init__(self, message: str, recovery: Recovery | None = None) -> None:
        super().__init__(message, recovery)
        self.recovery = recovery
        """What was recovered, unless the input was still arriving."""


class SchemaError(Error):
    """The schema was refused, or has no such tool."""


class RulesError(Error):
    """The rules were refused."""


class LossWarning(UserWarning):
    """A function of `json_suture.compat` gave a value that lacks or guesses part of its input."""
