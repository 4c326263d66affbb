"""One picture of how many times better, or worse, Semel does than Kafka on its defaults."""

import math
from collections.abc import Mapping
from html import escape

from benchmark.report import medians_of
from benchmark.targets import DEFAULT, SEMEL, SLOW, TITLES
from benchmark.workloads import Figures

MORE, LESS = 1, -1
BARS = (
    ("produce.mib_per_s", "Bulk produce, rate", MORE),
    ("produce.broker_cpu_s_per_gib", "Bulk produce, CPU", LESS),
    ("sustained.mib_per_s", "Bulk produce, lean client, rate", MORE),
    ("read.mib_per_s", "Reading back, rate", MORE),
    ("read.broker_cpu_s_per_gib", "Reading back, CPU", LESS),
    ("single.per_s", "Small records, rate", MORE),
    ("single.broker_cpu_us", "Small records, CPU", LESS),
    ("lone_record.ms", "A lone record, latency", LESS),
    ("transactions.per_s", "16 clients' transactions, rate", MORE),
    ("transactions.broker_cpu_us", "16 clients' transactions, CPU", LESS),
    ("lone.per_s", "One client's transactions, rate", MORE),
    ("memory.peak_mib", "Memory under load", LESS),
    ("crowd.restart_s", "Restart with 5,000 partitions", LESS),
)
COLOURS = {SEMEL: "#1f6feb", SLOW: "#d9822b"}
WIDTH, LABELS, TOP, ROW, BAR = 820, 230, 64, 32, 12
PARITY, DOUBLING = 470, 42


def chart(runs: Mapping[str, list[Figures]]) -> str:
    """As SVG, on a logarithmic scale."""
    parts, top = [], TOP
    for figure, title, better in BARS:
        medians = medians_of(runs, figure)
        if not {SEMEL, DEFAULT} <= medians.keys():
            continue
        parts.append(_text(LABELS, top + BAR + 4, title, "end"))
        for number, broker in enumerate(name for name in COLOURS if name in medians):
            times = (medians[broker] / medians[DEFAULT]) ** better
            parts.append(_bar(top + number * BAR, times, COLOURS[broker]))
        top += ROW
    for number, broker in enumerate(name for name in COLOURS if name in runs):
        parts.append(_box(20, 12 + number * 18, BAR, COLOURS[broker]))
        parts.append(_text(38, 22 + number * 18, TITLES[broker], "start"))
    parts.append(f'<path d="M{PARITY} {TOP - 22}V{top}" stroke="#57606a"/>')
    parts.append(_text(PARITY - 8, TOP - 12, "Kafka, which does not sync, is better", "end"))
    parts.append(_text(PARITY + 8, TOP - 12, "Semel is better", "start"))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {top + 8}" role="img" '
        'font-family="sans-serif" font-size="12" fill="#1f2328">\n'
        "<title>How many times better Semel or Kafka does</title>\n"
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _bar(top: int, times: float, colour: str) -> str:
    end = PARITY + round(DOUBLING * math.log2(times))
    label = f"{max(times, 1 / times):.1f}\N{MULTIPLICATION SIGN}"
    beyond, anchor = (end + 4, "start") if times >= 1 else (end - 4, "end")
    box = _box(min(end, PARITY), top, abs(end - PARITY), colour)
    return box + _text(beyond, top + BAR - 2, label, anchor)


def _box(left: int, top: int, width: int, colour: str) -> str:
    return f'<rect x="{left}" y="{top}" width="{width}" height="{BAR - 1}" fill="{colour}"/>'


def _text(left: int, base: int, words: str, anchor: str) -> str:
    return f'<text x="{left}" y="{base}" text-anchor="{anchor}">{escape(words)}</text>'
