"""Measures `finish` and `recover` on a real model's calls, really cut by `max_tokens`.

The server must speak OpenAI chat and decode greedily. Each case is sent through `suture proxy`
with a low limit, and then straight to the server with a high one: that is the uncut call, and
what a plain retry costs. `suture recover` gets the same cut text and the user's query. Results
are appended to STATE, so a run can be stopped and resumed.

    python3 benches/real_model.py SUTURE URL STATE calls CALLS.jsonl [--count N] [--seed N]
    python3 benches/real_model.py SUTURE URL STATE files corpus/long-calls.jsonl
    python3 benches/real_model.py SUTURE URL STATE recover
    python3 benches/real_model.py SUTURE URL STATE report

A case has `id`, `query` and `tool`, and either the labelled `arguments` or a `limit` to cut at.
"""

import argparse
import json
import random
import subprocess
import tempfile
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from running_proxy import running_proxy

Row = dict[str, Any]
COUNTS = ("input_tokens", "cached_tokens", "output_tokens")


def read_rows(path: Path) -> list[Row]:
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return [json.loads(line) for line in lines]


def ask(url: str, case: Row, limit: int) -> Row:
    """The arguments of the reply's first call, if it has one, and its usage."""
    body = {
        "model": "local",
        "max_tokens": limit,
        "messages": [{"role": "user", "content": case["query"]}],
        "tools": [{"type": "function", "function": case["tool"]}],
    }
    headers = {"content-type": "application/json"}
    request = urllib.request.Request(f"{url}/chat/completions", json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request) as response:
            reply = json.load(response)
    except urllib.error.HTTPError as error:
        return {"arguments": None, "error": error.read().decode()}
    choice, usage = reply["choices"][0], reply["usage"]
    calls = choice["message"].get("tool_calls") if choice["finish_reason"] != "length" else None
    cached = usage.get("prompt_tokens_details", {}).get("cached_tokens", 0)
    counts = (usage["prompt_tokens"], cached, usage["completion_tokens"])
    return {
        "arguments": json.loads(calls[0]["function"]["arguments"]) if calls else None,
        "usage": dict(zip(COUNTS, counts, strict=True)),
    }


def finish_all(args: argparse.Namespace, done: list[Row], scratch: Path) -> Iterator[Row]:
    cases, draw = read_rows(args.cases), random.Random(args.seed)
    if args.job == "calls":
        draw.shuffle(cases)
    audit = scratch / "audit.jsonl"
    with running_proxy(args.suture, args.url, "--audit", str(audit)) as (proxy_url, _):
        counted = sum(row["job"] == args.job and is_cut_call(row) for row in latest(done))
        for case in cases:
            # A call's name takes about 16 tokens, and its arguments one for every three bytes.
            length = len(json.dumps(case.get("arguments"))) // 3
            limit = case.get("limit") or 16 + draw.randrange(length)
            if counted >= args.count or any(row["id"] == case["id"] for row in done):
                continue
            audit.write_text("")
            row = {**case, "job": args.job, "finish": ask(proxy_url, case, limit)}
            row["audit"] = next(iter(read_rows(audit)), None)
            if row["audit"]:
                row["uncut"] = ask(args.url, case, 4000 if args.job == "files" else 600)
            counted += is_cut_call(row)
            yield row


def is_cut_call(row: Row) -> bool:
    """Whether the limit cut the reply, and the model makes a call when it is not cut."""
    return bool(row["audit"]) and row["uncut"]["arguments"] is not None


def recover_all(args: argparse.Namespace, done: list[Row], scratch: Path) -> Iterator[Row]:
    for row in latest(done):
        received = row["audit"]["attempts"][0]["received"] if is_cut_call(row) else []
        if "recover" in row or not received or not received[-1].startswith("{"):
            continue
        schema, audit = scratch / "tool.json", scratch / f"{row['id']}.jsonl"
        schema.write_text(json.dumps(row["tool"]))
        command = [args.suture, "recover", "--schema", schema, "--query", row["query"]]
        command += ["--llm-url", args.url, "--model", "local", "--audit", audit]
        command += ["--max-tokens", "2000" if row["job"] == "files" else "300"]
        command += ["--authored", row["authored"]] if "authored" in row else []
        subprocess.run(command, input=received[-1], capture_output=True, text=True, check=False)
        yield {**row, "recover": read_rows(audit)[0]}


def latest(rows: list[Row]) -> list[Row]:
    return list({row["id"]: row for row in rows}.values())


def verdict(row: Row, arguments: Any) -> str:
    if arguments is None:
        return "none"
    if arguments == row["uncut"]["arguments"]:
        return "uncut"
    if arguments == row.get("arguments"):
        return "labelled"
    # Composed text is wrong only if the cut left a defect in it, which takes a reader to judge.
    print(f"{row['id']} differs from the uncut call:\n{json.dumps(arguments)}")
    return "different"


def report(done: list[Row]) -> None:
    for job in ("calls", "files"):
        rows = [row for row in latest(done) if row["job"] == job and is_cut_call(row)]
        finished = Counter(verdict(row, row["finish"]["arguments"]) for row in rows)
        follow_ups = [attempt for row in rows for attempt in row["audit"]["attempts"][1:]]
        print(f"{job}: {len(rows)} cut; finish gave {dict(finished)}")
        print(f"  follow-ups: {dict(Counter(attempt['way'] for attempt in follow_ups))}")
        for name, runs in (("finish", follow_ups), ("retry", [row["uncut"] for row in rows])):
            print(f"  {name}:", {key: sum(run["usage"][key] for run in runs) for key in COUNTS})
        outcomes = [(row, row["recover"]) for row in rows if "recover" in row]
        executed = [(row, one) for row, one in outcomes if one["decision"] == "execute"]
        print("  recover:", dict(Counter(one["decision"] for _, one in outcomes)))
        print("  executed:", dict(Counter(verdict(row, one["arguments"]) for row, one in executed)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suture")
    parser.add_argument("url")
    parser.add_argument("state", type=Path)
    parser.add_argument("job", choices=["calls", "files", "recover", "report"])
    parser.add_argument("cases", type=Path, nargs="?")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    done = read_rows(args.state)
    if args.job == "report":
        return report(done)
    run = recover_all if args.job == "recover" else finish_all
    with tempfile.TemporaryDirectory() as scratch, args.state.open("a", encoding="utf-8") as state:
        for row in run(args, done, Path(scratch)):
            print(json.dumps(row), file=state, flush=True)


if __name__ == "__main__":
    main()
