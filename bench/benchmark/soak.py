"""An hour of mixed load, over which nothing may pile up."""

import sys
import time
from collections.abc import Callable
from statistics import median

from benchmark import meter
from benchmark.lean import Lean
from benchmark.workloads import Figures

SECONDS, SAMPLES = 3600, 360
# Kafka's defaults keep these for days, so that an hour would show nothing but growth.
SETTINGS = {
    "producer.id.expiration.ms": "60000",
    "producer.id.expiration.check.interval.ms": "10000",
    "transactional.id.expiration.ms": "60000",
    "transaction.remove.expired.transaction.cleanup.interval.ms": "10000",
    "offsets.retention.minutes": "1",
    "offsets.retention.check.interval.ms": "10000",
    "log.retention.check.interval.ms": "5000",
    "group.initial.rebalance.delay.ms": "0",
}


def soak(lean: Lean, scale: float) -> Figures:
    """The last quarter against the second. In the first, the windows and the journal fill."""
    pid, data = lean.broker_pid, lean.node.data
    gauges: dict[str, Callable[[], float]] = {
        "resident_mib": lambda: meter.resident_mib(pid),
        "open_files": lambda: meter.open_files(pid),
        "stored_files": lambda: sum(1 for _ in data.rglob("*")),
        "stored_mib": lambda: meter.stored_mib(data),
    }
    samples = []
    lean.ask("mix")
    for number in range(SAMPLES):
        time.sleep(scale * SECONDS / SAMPLES)
        # Fails if the load has.
        lean.ask("connections 0")
        samples.append({name: gauge() for name, gauge in gauges.items()})
        if number % (SAMPLES // 12) == 0:
            print(", ".join(f"{k} {v:.0f}" for k, v in samples[-1].items()), file=sys.stderr)
    lean.ask("stop")
    figures: Figures = {}
    quarter = SAMPLES // 4
    for name in gauges:
        series = [sample[name] for sample in samples]
        early, late = median(series[quarter : 2 * quarter]), median(series[-quarter:])
        figures |= {f"soak.{name}": late, f"soak.{name}_percent": 100 * late / early}
    return figures
