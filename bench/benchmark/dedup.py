"""What deduplication by message id costs Semel in speed, memory and disk."""

import contextlib
import math
import re
from collections.abc import Callable
from statistics import median

from benchmark import meter
from benchmark.generator import Generator, LoadError, Outcome
from benchmark.workloads import Figures
from harness.brokers import Semel

# Starts a fresh broker.
Fresh = Callable[[], contextlib.AbstractContextManager[Generator]]

SETTINGS = {"log.retention.check.interval.ms": "1000"}
NO_WINDOW, LONG_WINDOW_MS = 0, 86_400_000
ROUNDS, ROUND_RECORDS = 3, 3_000_000
LIVE_IDS = 50_000_000
RESENDS = 1000
SHORT_WINDOW_SECONDS, WINDOWS, STEADY_PER_SECOND = 10, 9, 100_000
LOG_FILES = (".journal", ".segment", ".index")


def speed(fresh: Fresh, scale: float) -> Figures:
    """The same records without a window and with one, in turns."""
    with fresh() as generator:
        rounds = [
            [
                _write(generator, f"speed-{number}-{window}", scale * ROUND_RECORDS, window)
                for window in (NO_WINDOW, LONG_WINDOW_MS)
            ]
            for number in range(1 + ROUNDS)
        ]
    figures = {}
    for name, outcomes in zip(("without_ids", "ids"), zip(*rounds[1:], strict=True), strict=True):
        figures[f"{name}.per_s"] = median(each.count / each.seconds for each in outcomes)
        figures[f"{name}.broker_cpu_us"] = median(
            1e6 * each.broker_cpu_seconds / each.count for each in outcomes
        )
    return figures | {"ids.percent": 100 * figures["ids.per_s"] / figures["without_ids.per_s"]}


def many_ids(fresh: Fresh, scale: float) -> Figures:
    """The broker's peak against that of another, which takes the same records with no window."""
    peaks_mib = []
    for window_ms in (NO_WINDOW, LONG_WINDOW_MS):
        with fresh() as generator:
            # Or a cold client would slow the start, and flatter the end.
            _write(generator, "warm", scale * ROUND_RECORDS, NO_WINDOW)
            outcome = _write(generator, "many", scale * LIVE_IDS, window_ms)
            peaks_mib.append(meter.peak_resident_mib(_node(generator).process.pid))
            stored_bytes = (1 << 20) * meter.stored_mib(_node(generator).data, but=LOG_FILES)
    baseline_mib, peak_mib = peaks_mib
    return {
        "many_ids.millions": outcome.count / 1e6,
        "many_ids.extra_mib": peak_mib - baseline_mib,
        "many_ids.bytes_each": stored_bytes / outcome.count,
        "many_ids.first_per_s": outcome.first_per_s,
        "many_ids.last_per_s": outcome.last_per_s,
        "many_ids.percent": 100 * outcome.last_per_s / outcome.first_per_s,
    }


def full_window(fresh: Fresh, scale: float) -> Figures:
    """A steady load for many windows. Its first third fills the window, and more."""
    seconds = scale * SHORT_WINDOW_SECONDS
    with fresh() as generator:
        sizes: list[float] = []
        load = (round(WINDOWS * seconds * STEADY_PER_SECOND), round(1000 * seconds))
        data = _node(generator).data
        sampling = meter.sampling(lambda: sizes.append(meter.stored_mib(data, but=LOG_FILES)), 0.1)
        generator.run("identified", "full", *load, STEADY_PER_SECOND, 0, during=sampling)
        _expect_dropped(generator, "full", 0)
    third = len(sizes) // 3
    middle, last = max(sizes[third:-third]), max(sizes[-third:])
    return {"full_window.mib": last, "full_window.percent": 100 * last / middle}


def _write(generator: Generator, topic: str, records: float, window_ms: int) -> Outcome:
    count, unpaced = max(RESENDS, math.ceil(records)), "Infinity"
    outcome = generator.run("identified", topic, count, window_ms, unpaced, RESENDS)
    _expect_dropped(generator, topic, RESENDS if window_ms else 0)
    return outcome


def _expect_dropped(generator: Generator, topic: str, expected: int) -> None:
    """More would be false matches, and fewer would be ids that were forgotten."""
    series = f'semel_duplicate_records_total{{topic="{topic}",kind="message_id"}}'
    found = re.search(rf"{re.escape(series)} (\d+)", _node(generator).metrics())
    if (dropped := int(found[1]) if found else 0) != expected:
        raise LoadError(f"{topic}: {expected} records were duplicates, and {dropped} were dropped")


def _node(generator: Generator) -> Semel:
    node = generator.cluster.nodes[1]
    assert isinstance(node, Semel)
    return node


WORKLOADS: dict[str, Callable[[Fresh, float], Figures]] = {
    "ids": speed,
    "many-ids": many_ids,
    "full-window": full_window,
}
