"""Recovers cut and damaged JSON, and never passes off a guess as data.

>>> recovery = repair('{"to": "ada", "cents": 12')
>>> recovery.status, recovery.value, recovery.unknown[0].path
('partial', {'to': 'ada', 'cents': None}, '/cents')
"""

from ._check import Checker, check
from ._errors import (
    Error,
    LossWarning,
    RepairError,
    RulesError,
    SchemaError,
    StatusError,
    ValidationError,
)
from ._http import async_http_client, http_client
from ._logs import LogReader, read_logs, recover_logs
from ._native import Live, LogRecord, Recovery, Schema, __version__, loads, repair, repair_all
from ._recover import Prompt, Reply, arecover, recover
from ._reports import (
    Checked,
    Completion,
    Concern,
    Defect,
    Inferred,
    Open,
    OpenCall,
    Outcome,
    Patch,
    Reject,
    Repair,
    Report,
    Seam,
    Stats,
    Unknown,
    Update,
    Violation,
)
from ._stream import Decoder
from ._typed import Parsed, parse
from ._watch import FinishedCall

__all__ = [
    "Checked",
    "Checker",
    "Completion",
    "Concern",
    "Decoder",
    "Defect",
    "Error",
    "FinishedCall",
    "Inferred",
    "Live",
    "LogReader",
    "LogRecord",
    "LossWarning",
    "Open",
    "OpenCall",
    "Outcome",
    "Parsed",
    "Patch",
    "Prompt",
    "Recovery",
    "Reject",
    "Repair",
    "RepairError",
    "Reply",
    "Report",
    "RulesError",
    "Schema",
    "SchemaError",
    "Seam",
    "Stats",
    "StatusError",
    "Unknown",
    "Update",
    "ValidationError",
    "Violation",
    "__version__",
    "arecover",
    "async_http_client",
    "check",
    "http_client",
    "loads",
    "parse",
    "read_logs",
    "recover",
    "recover_logs",
    "repair",
    "repair_all",
]
