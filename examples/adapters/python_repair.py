"""Runs the `loads` of a repair library, such as json_repair or partial_json_parser.

suture fuzz --batch --whole-characters -- python3 python_repair.py json_repair
"""

import importlib
import json
import sys

loads = importlib.import_module(sys.argv[1]).loads

for line in sys.stdin:
    text = bytes.fromhex(line.replace(",", "")).decode(errors="replace")
    try:
        print(json.dumps(loads(text)), flush=True)
    # Any other exception is not a refusal. It ends the process, and is reported as a crash.
    except (ValueError, RecursionError):
        print(flush=True)
