"""Runs the benches, and rewrites the figures in README.md, docs/performance.md and docs/speed.svg.

Usage: python3 benches/report.py [BENCH...]

By default it runs the Rust benches. `python` needs the wheel and its peers installed, and
`javascript` a built package. The chart is drawn from the tables, whichever of them were run.
"""

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax.saxutils import escape

ROOT = Path(__file__).parents[1]
BENCHES = ["calls", "cut", "valid", "typed", "sloppy", "stream", "text", "check", "logs"]
# The label of each headline, with its bench and a pattern for its row.
HEADLINES = [
    ("Cut tool call", "calls", "cut at random"),
    ("Cut tool call, with its schema", "calls", "with its schema"),
    ("Cut tool call, with its schema and report", "calls", "with both"),
    ("Cut tool call: a verdict under its schema", "calls", "a verdict"),
    ("Cut twitter.json", "cut", "twitter"),
    ("Cut canada.json", "cut", "canada"),
    ("Valid tool call to a struct", "typed", "call to a struct"),
    ("Valid twitter.json to structs", "typed", "twitter"),
    ("Tool call in Python's syntax", "sloppy", "150-byte call as Python"),
    ("Events from streamed small calls", "stream", "events: array"),
    ("Log with 1% of lines cut, one thread", "logs", " 1% cut, --threads 1"),
    ("Log with 20% of lines cut, one thread", "logs", "20% cut, --threads 1"),
    ("Python: cut tool call to objects", "python", "cut at random"),
    ("Python: cut twitter.json to objects", "python", "cut twitter"),
    ("Python: call in Python's syntax to text", "python", "as Python"),
    ("Python: call in a fence to text", "python", "in a fence"),
    ("JavaScript: cut tool call to objects", "javascript", "cut at random"),
    ("JavaScript: streamed file write", "javascript", "delta of a 16 KB file"),
    ("JavaScript: sloppy call to a zod type", "javascript", "zod"),
]
PAGE = "docs/performance.md"


@dataclass
class Race:
    name: str
    time: str
    ratio: float | None
    # Each peer's rate, name and time.
    peers: list[tuple[float, str, str]] = field(default_factory=list)


def measure(bench: str) -> list[Race]:
    command = ["cargo", "bench", "--quiet", "--bench", bench]
    env = {**os.environ, "SUTURE_BENCH_TABLE_ONLY": "1"}
    output = subprocess.check_output(command, cwd=ROOT, env=env, encoding="utf-8")
    print(output)
    races: list[Race] = []
    for line in [line for line in output.splitlines() if line.startswith("|")][2:]:
        name, contender, time, rate, ratio = (cell.strip() for cell in line.split("|")[1:-1])
        if name:
            races.append(Race(name, time, float(ratio[:-1]) if ratio else None))
        else:
            races[-1].peers.append((float(rate), contender, time))
    return races


def times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.{0 if ratio >= 20 else 1 if ratio >= 1 else 2}f}x"


def table(races: list[Race]) -> str:
    rows = ["| Work | suture | Peers, fastest first | Ratio |", "|---|--:|---|--:|"]
    for race in races:
        peers = "; ".join(f"{name} {time}" for _, name, time in sorted(race.peers, reverse=True))
        rows.append(f"| {race.name} | {race.time} | {peers} | {times(race.ratio)} |")
    return "\n".join(rows)


def chart(bars: list[tuple[str, str, float]]) -> str:
    left, span, step, top = 350, 290, 28, 48
    scale, bottom = span / max(ratio for _, _, ratio in bars), top + step * len(bars)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 980 {bottom + 28}" role="img"'
        ' font-family="sans-serif" font-size="13" fill="#1f2328">',
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
        '<text x="16" y="26" font-weight="bold">Speed, as a multiple of the fastest peer</text>',
    ]
    for index, (label, peer, ratio) in enumerate(bars):
        y, width, colour = top + step * index, ratio * scale, "#2b6cb0" if ratio >= 1 else "#c05621"
        parts += [
            f'<text x="{left - 10}" y="{y + 14}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{left}" y="{y}" width="{width:.0f}" height="19" fill="{colour}"/>',
            f'<text x="{left + max(width, scale) + 8:.0f}" y="{y + 14}">{times(ratio)}'
            f' <tspan fill="#656d76">{escape(peer)}</tspan></text>',
        ]
    even = f"{left + scale:.0f}"
    parts += [
        f'<path d="M{even} {top - 6}V{bottom}" stroke="#1f2328" stroke-dasharray="3"/>',
        f'<text x="{even}" y="{bottom + 15}" text-anchor="middle" fill="#656d76">1x</text>',
    ]
    return "\n".join([*parts, "</svg>\n"])


def place(name: str) -> re.Pattern[str]:
    return re.compile(rf"(<!-- bench {name} -->\n)(.*?)(<!-- end -->)", re.DOTALL)


def fill(page: str, name: str, text: str) -> None:
    path = ROOT / page
    old = path.read_text(encoding="utf-8")
    new, count = place(name).subn(lambda m: f"{m[1]}{text}\n{m[3]}", old)
    if count != 1:
        raise SystemExit(f"{page} needs one place for the figures of {name}, and has {count}")
    path.write_text(new, encoding="utf-8")


def run(bench: str) -> str:
    """A bench's table. Those of the bindings print theirs as it is to stand."""
    if bench == "python":
        directory = os.environ.get("SUTURE_BENCH_DOCUMENTS", ROOT / "../shared/data/documents")
        documents = sorted(map(str, Path(directory).glob("*.json")))
        command = [sys.executable, "python/benches/speed.py", *documents]
    elif bench == "javascript":
        command = ["node", "js/bench/speed.js"]
    else:
        return table(measure(bench))
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8").strip()


def bar(page: str, label: str, bench: str, pattern: str) -> tuple[str, str, float]:
    """The label, the fastest peer and the ratio of a row on the page."""
    rows = place(bench).findall(page)[0][1].splitlines()[2:]
    found = [cells for cells in (row.split(" | ") for row in rows) if pattern in cells[0]]
    if not found:
        raise SystemExit(f"the table of {bench} has no row with {pattern!r}")
    _, _, peers, ratio = found[0]
    # The rows of a bench share the kind of input that the first one names.
    label += " (stand-in)" if "stand-in" in rows[0] else ""
    return label, peers.split("; ")[0].rsplit(" ", 2)[0], float(ratio.strip("x |"))


def main() -> None:
    benches = sys.argv[1:] or BENCHES
    # Building them all first keeps the compiler out of the measurements.
    if rust := [f"--bench={bench}" for bench in benches if bench in BENCHES]:
        subprocess.check_call(["cargo", "bench", "--quiet", "--no-run", *rust], cwd=ROOT)
    for bench in benches:
        fill(PAGE, bench, run(bench))
    page = (ROOT / PAGE).read_text(encoding="utf-8")
    bars = [bar(page, *headline) for headline in HEADLINES]
    (ROOT / "docs/speed.svg").write_text(chart(bars), encoding="utf-8")
    words = "; ".join(f"{label}: {times(ratio)} {peer}" for label, peer, ratio in bars)
    fill("README.md", "chart", f"![{words}](docs/speed.svg)")


if __name__ == "__main__":
    main()
