"""Other libraries' interfaces, on this library's parser."""

from . import json_repair

__all__ = ["json_repair"]
