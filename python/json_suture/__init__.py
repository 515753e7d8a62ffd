"""Recovers cut and damaged JSON, and never passes off a guess as data.

>>> recovery = repair('{"to": "ada", "cents": 12')
>>> recovery.status, recovery.value, recovery.unknown[0].path
('partial', {'to': 'ada', 'cents': None}, '/cents')
"""

from ._check import Checker, check
from ._errors import Error, RepairError, RulesError, SchemaError, StatusError
from ._logs import LogReader, read_logs, recover_logs
from ._native import Live, LogRecord, Recovery, Schema, __version__, loads, repair, repair_all
from ._recover import Reply, arecover, recover
from ._reports import (
    Checked,
    Completion,
    Concern,
    Defect,
    Inferred,
    Open,
    OpenCall,
    Outcome,
    Reject,
    Repair,
    Report,
    Stats,
    Unknown,
    Update,
    Violation,
)
from ._stream import Decoder

__all__ = [
    "Checked",
    "Checker",
    "Completion",
    "Concern",
    "Decoder",
    "Defect",
    "Error",
    "Inferred",
    "Live",
    "LogReader",
    "LogRecord",
    "Open",
    "OpenCall",
    "Outcome",
    "Recovery",
    "Reject",
    "Repair",
    "RepairError",
    "Reply",
    "Report",
    "RulesError",
    "Schema",
    "SchemaError",
    "Stats",
    "StatusError",
    "Unknown",
    "Update",
    "Violation",
    "__version__",
    "arecover",
    "check",
    "loads",
    "read_logs",
    "recover",
    "recover_logs",
    "repair",
    "repair_all",
]
