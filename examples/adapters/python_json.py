# suture fuzz --batch -- python3 python_json.py
import json
import sys

for line in sys.stdin:
    chunks = [bytes.fromhex(chunk) for chunk in line.split(",")]
    try:
        print(json.dumps(json.loads(b"".join(chunks))), flush=True)
    except (ValueError, RecursionError):
        print(flush=True)
