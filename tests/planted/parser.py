"""A strict parser with the bugs that its arguments name. `batch` has it answer many inputs."""

import codecs
import json
import os
import sys
import time

BUGS = sys.argv[1:]


def read(chunks: list[bytes]) -> str:
    if "chunking" in BUGS:
        return "".join(chunk.decode(errors="replace") for chunk in chunks)
    return "".join(codecs.iterdecode(chunks, "utf-8"))


def spoil(value: object) -> object:
    if isinstance(value, list):
        return [spoil(item) for item in value if not ("loses" in BUGS and item is False)]
    if isinstance(value, dict):
        extra = {"invented": 1} if "invents" in BUGS and None in value.values() else {}
        return {key: spoil(item) for key, item in value.items()} | extra
    return value


def parse(chunks: list[bytes]) -> str:
    text = read(chunks)
    if "crashes" in BUGS and "\\u" in text:
        os.abort()
    if "hangs" in BUGS and text.endswith(":"):
        time.sleep(600)
    if "stateful" in BUGS and text == "12" and has_answered:
        return "13"
    return json.dumps(spoil(json.loads(text)))


has_answered = False
if "batch" in BUGS:
    for line in sys.stdin:
        try:
            print(parse([bytes.fromhex(chunk) for chunk in line.split(",")]), flush=True)
        except (ValueError, RecursionError):
            print(flush=True)
        has_answered = True
else:
    print(parse([sys.stdin.buffer.read()]))
